//! Saving a run with its messages in flight, and going on from there.

use crate::cluster::{assert_fails, cluster};
use crate::drift::{SHARDS, hash_at, sharding, sharding_of, start};
use heddle_ecs::shard::ShardErrorKind;
use std::fs;
use std::path::{Path, PathBuf};

/// The checkpoints of ticks 10 and 15, left by a run that ended at 17.
fn saved(test: &str) -> PathBuf {
    let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join("shard").join(test);
    _ = fs::remove_dir_all(&folder);
    hash_at(17, start(sharding(1).checkpoints(&folder, 5)).unwrap()).unwrap();
    folder
}

fn file(folder: &Path, tick: u64, shard: usize) -> PathBuf {
    folder.join(format!("tick-{tick:010}.shard-{shard}.world"))
}

fn unbroken(end: u64) -> u64 {
    hash_at(end, start(sharding(1)).unwrap()).unwrap()
}

/// One process saves, and three go on, then two, then one. Only the last two checkpoints stay.
#[test]
fn a_run_resumes_on_other_numbers_of_processes() {
    let folder = saved("resumes");
    for (processes, from, end) in [(3, 15, 15), (3, 15, 28), (2, 25, 66), (1, 65, 72)] {
        let hashes = cluster(processes, |place| {
            let run = start(place.join(sharding(2).checkpoints(&folder, 5).resume())).unwrap();
            assert_eq!(run.tick_count(), from);
            hash_at(end, run).unwrap()
        });
        assert_eq!(hashes, vec![unbroken(end); processes]);
    }
    assert_eq!(fs::read_dir(&folder).unwrap().count(), 2 * SHARDS);
    assert!(file(&folder, 65, 0).exists() && file(&folder, 70, 0).exists());
}

/// The last shard never wrote tick 15, so both processes go back to 10; with that gone too, neither starts.
#[test]
fn a_checkpoint_that_one_shard_missed_is_passed_over() {
    let folder = saved("missed");
    let resume = || {
        cluster(2, |place| {
            start(place.join(sharding(1).checkpoints(&folder, 100).resume())).and_then(|run| {
                assert_eq!(run.tick_count(), 10);
                hash_at(20, run)
            })
        })
    };
    fs::remove_file(file(&folder, 15, SHARDS - 1)).unwrap();
    resume().into_iter().for_each(|hash| assert_eq!(hash.unwrap(), unbroken(20)));
    assert_eq!(fs::read_dir(&folder).unwrap().count(), SHARDS, "no later crash can complete tick 15 with old files");
    fs::remove_file(file(&folder, 10, 0)).unwrap();
    resume().iter().for_each(|result| assert_fails(result, ShardErrorKind::Checkpoint, "no tick has a file for each"));
}

/// Files of another run, another shard or half a shard are refused by name, and a new run will not mix with them.
#[test]
fn a_checkpoint_that_does_not_fit_is_refused() {
    let folder = saved("refused");
    let resume = |seed| start(sharding(1).seed(seed).checkpoints(&folder, 5).resume());
    assert_fails(&start(sharding(1).checkpoints(&folder, 5)), ShardErrorKind::Checkpoint, "an earlier run's files");
    assert_fails(&resume(9), ShardErrorKind::Mismatch, "it has the seed 0, and this process has the seed 9");

    let (path, whole) = (file(&folder, 15, 2), fs::read(file(&folder, 15, 2)).unwrap());
    fs::copy(file(&folder, 10, 3), &path).unwrap();
    assert_fails(&resume(0), ShardErrorKind::Checkpoint, "it holds shard 3 at tick 10");
    fs::write(&path, &whole[..whole.len() / 2]).unwrap();
    assert_fails(&resume(0), ShardErrorKind::Checkpoint, "tick-0000000015.shard-2.world");
}

/// The files that version 1 wrote at tick 15 still lead to the unbroken run's state.
#[test]
fn a_checkpoint_of_version_1_still_loads() {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/shard/checkpoint-v1");
    let run = start(sharding(1).checkpoints(folder, u64::MAX).resume()).unwrap();
    assert_eq!((run.tick_count(), hash_at(20, run).unwrap()), (15, unbroken(20)));
}

#[test]
fn a_resume_with_another_shard_count_names_both_counts() {
    let folder = saved("count");
    for shards in [SHARDS - 1, SHARDS + 1, 4 * SHARDS] {
        let settings = || sharding_of(shards, 1).checkpoints(&folder, 5);
        let words = format!("it has a shard count of {SHARDS}, and this process has a shard count of {shards}");
        let mut results = vec![start(settings().resume()).map(drop)];
        results.extend(cluster(2, |place| start(place.join(settings().resume())).map(drop)));
        for result in &results {
            assert_fails(result, ShardErrorKind::Mismatch, &words);
            assert_fails(result, ShardErrorKind::Mismatch, "resume with the settings that it was written with");
        }
        assert_fails(&settings().start(|_, _, _| Ok(())), ShardErrorKind::Checkpoint, &words);
    }
}

#[test]
fn after_a_failed_first_checkpoint_both_starts_give_the_same_way_out() {
    let folder = saved("first");
    fs::remove_dir_all(&folder).unwrap();
    let settings = || sharding(1).checkpoints(&folder, 5);
    let run = start(settings()).unwrap();
    fs::create_dir(file(&folder, 5, 3)).unwrap();
    assert_fails(&hash_at(6, run), ShardErrorKind::Checkpoint, "tick-0000000005.shard-3.world");

    for result in [start(settings()), start(settings().resume())] {
        assert_fails(&result, ShardErrorKind::Checkpoint, "(tick 5, the newest, lacks shard 3 and 1 more)");
        assert_fails(&result, ShardErrorKind::Checkpoint, "delete the");
        assert!(!result.unwrap_err().to_string().contains("resume that run"));
    }
    fs::remove_dir_all(&folder).unwrap();
    fs::create_dir(&folder).unwrap();
    assert_fails(&start(settings().resume()), ShardErrorKind::Checkpoint, "the folder holds none");
    assert_eq!(hash_at(6, start(settings()).unwrap()).unwrap(), unbroken(6));
}
