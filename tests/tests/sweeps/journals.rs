use crate::walk::{self, Walk, expected, into, model, sweep};
use heddle_ecs::prelude::*;
use heddle_ecs::sim::{Ensemble, EnsembleError, EnsembleErrorKind as Kind};
use serde::{Deserialize, Serialize};
use std::cell::Cell;
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Mutex;
use tempfile::TempDir;

fn scratch() -> (TempDir, PathBuf) {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("sweep.journal");
    (folder, path)
}

/// Resumes the sweep, and lists the runs that were done.
fn resume(ensemble: Ensemble<'_, Walk>, path: &Path) -> Result<Vec<usize>, EnsembleError> {
    let done = Mutex::new(Vec::new());
    ensemble.run_to_journal(path, |run| {
        done.lock().unwrap().push(run.number());
        model(run)
    })?;
    let mut done = done.into_inner().unwrap();
    done.sort();
    Ok(done)
}

pub fn read(paths: &[impl AsRef<Path>]) -> Result<Vec<(usize, u64)>, EnsembleError> {
    let mut results = Vec::new();
    sweep().read_journals(paths, into(&mut results))?;
    Ok(results)
}

#[track_caller]
fn assert_refused<T: std::fmt::Debug>(outcome: Result<T, EnsembleError>, kind: Kind, cause: &str) {
    let error = outcome.unwrap_err();
    assert!(error.kind() == kind && error.to_string().contains(cause), "{:?}: {error}", error.kind());
}

#[test]
fn parts_join_in_any_order_and_may_overlap() {
    let (folder, _) = scratch();
    let part = |index: usize, count: usize| {
        let path = folder.path().join(format!("{index}-of-{count}"));
        resume(sweep().part(index, count).threads(1 + index), &path).unwrap();
        path
    };
    assert_eq!(read(&[part(2, 3), part(0, 3), part(1, 3)]).unwrap(), expected());
    assert_eq!(read(&[part(3, 4), part(0, 2), part(1, 3), part(1, 4)]).unwrap(), expected());
    assert_refused(read(&[part(0, 3), part(2, 3)]), Kind::Incomplete, "lack 8 of 24 runs, first run 1");
    assert_refused(read(&[folder.path().join("absent")]), Kind::Io, "absent");
}

#[test]
fn failed_runs_are_kept_as_failures_and_tried_again() {
    let (_folder, path) = scratch();
    let failing = sweep().run_to_journal(&path, |run| if run.number() == 3 { panic!("no memory") } else { model(run) });
    let failing = failing.unwrap_err();
    assert_eq!(failing.failures().len(), 1);
    assert_eq!(read(&[&path]).unwrap_err().failures(), failing.failures());

    let first_told = Cell::new(None);
    let ensemble = sweep().on_progress(|progress| first_told.set(first_told.get().or(Some(progress.done()))));
    assert_eq!(resume(ensemble, &path).unwrap(), [3]);
    assert_eq!(first_told.get(), Some(23));
    assert_eq!(resume(sweep(), &path).unwrap(), [0; 0]);
    assert_eq!(read(&[&path]).unwrap(), expected());
}

#[test]
fn a_journal_cut_at_any_byte_resumes_to_the_same_bytes() {
    let (_folder, path) = scratch();
    let ensemble = Ensemble::new([()]).seeds(0..2).threads(1);
    let lengths = Mutex::new(Vec::new());
    let complete = || {
        lengths.lock().unwrap().clear();
        let outcome = ensemble.run_to_journal(&path, |run| {
            lengths.lock().unwrap().push(fs::metadata(&path)?.len() as usize);
            Ok(format!("result {}", run.seed()))
        });
        outcome.unwrap();
        lengths.lock().unwrap().clone()
    };
    let end_of_first = complete()[1];
    let whole = fs::read(&path).unwrap();
    for cut in 0..whole.len() {
        fs::write(&path, &whole[..cut]).unwrap();
        assert_eq!(complete().len(), if cut < end_of_first { 2 } else { 1 }, "cut at {cut}");
        assert_eq!(fs::read(&path).unwrap(), whole, "cut at {cut}");
    }

    // What a power cut may leave.
    fs::write(&path, [&whole[..end_of_first], &[0; 5000]].concat()).unwrap();
    assert_eq!(complete().len(), 1);
    assert_eq!(fs::read(&path).unwrap(), whole);
}

#[test]
fn no_damaged_byte_gives_a_wrong_result() {
    let (_folder, path) = scratch();
    resume(sweep().threads(1), &path).unwrap();
    let whole = fs::read(&path).unwrap();
    for byte in 0..whole.len() {
        let mut damaged = whole.clone();
        damaged[byte] ^= 0x10;
        fs::write(&path, &damaged).unwrap();
        let kind = read(&[&path]).unwrap_err().kind();
        // No checksum covers the version, so damage there can look like a later one.
        let seems_newer = (8..12).contains(&byte) && kind == Kind::Newer;
        assert!(seems_newer || matches!(kind, Kind::Damaged | Kind::Incomplete), "byte {byte}: {kind:?}");
    }
    // The last byte is in the last result, and only that run is repeated.
    assert_eq!(resume(sweep(), &path).unwrap(), [23]);
    assert_eq!(read(&[&path]).unwrap(), expected());
}

#[test]
fn the_journal_of_a_different_sweep_is_refused_and_left_alone() {
    let (_folder, path) = scratch();
    resume(sweep().part(0, 2), &path).unwrap();
    let before = fs::read(&path).unwrap();
    let registry = walk::registry();
    let others = [
        (sweep().label("v2"), "its label is ``, not `v2`"),
        (sweep().vary([1, 2], |_, _| {}), "it has 6 cases, not 12"),
        (sweep().vary([7], |walk, drift| walk.drift = drift), "other parameters"),
        (sweep().seeds(5..10), "it has 4 seeds, not 5"),
        (sweep().seeds(6..10), "other seeds"),
        (sweep().branch_from(&World::new(), &Schedule::new(), &registry).unwrap(), "burn-in differs"),
    ];
    for (other, cause) in others {
        assert_refused(other.read_journals([&path], |_, _: u64| unreachable!()), Kind::Mismatch, cause);
        assert_refused(resume(other, &path), Kind::Mismatch, cause);
    }
    assert_refused(sweep().run_to_journal(&path, |_| Ok(String::new())), Kind::Mismatch, "another type");
    assert_eq!(fs::read(&path).unwrap(), before);
}

#[test]
fn a_burn_in_is_known_by_its_state() {
    let (_folder, path) = scratch();
    let registry = walk::registry();
    let branching = |place| {
        let mut world = World::new();
        world.spawn(walk::Place(place));
        sweep().part(0, 24).branch_from(&world, &Schedule::new(), &registry).unwrap()
    };
    assert_eq!(resume(branching(1), &path).unwrap(), [0]);
    assert_eq!(resume(branching(1), &path).unwrap(), [0; 0]);
    assert_refused(resume(branching(2), &path), Kind::Mismatch, "burn-in");
}

#[test]
fn other_files_are_refused_and_left_alone() {
    let (_folder, path) = scratch();
    let table = (&b"run,step\n"[..], Kind::Damaged, "other kind of file");
    let later_journal = (&b"\x89HEDDLJ\n\x02\0\0\0"[..], Kind::Newer, "version 2");
    for (contents, kind, cause) in [table, later_journal] {
        fs::write(&path, contents).unwrap();
        assert_refused(resume(sweep(), &path), kind, cause);
        assert_eq!(fs::read(&path).unwrap(), contents);
    }
}

#[test]
fn two_sweeps_cannot_write_one_journal_at_once() {
    let (_folder, path) = scratch();
    let outer = sweep().part(0, 24).run_to_journal(&path, |run| {
        assert_refused(resume(sweep(), &path), Kind::Io, "another sweep is writing it");
        model(run)
    });
    outer.unwrap();
}

#[test]
fn a_result_that_would_not_read_back_fails_its_run() {
    #[derive(Serialize, Deserialize)]
    struct Nested(Vec<Nested>);
    let (_folder, path) = scratch();
    let nested = |depth| (1..depth).fold(Nested(Vec::new()), |inner, _| Nested(vec![inner]));
    let error = Ensemble::new([128, 129]).run_to_journal(&path, |run| Ok(nested(*run.case()))).unwrap_err();
    assert_eq!(Vec::from_iter(error.failures().iter().map(|failure| failure.number())), [1]);
    assert!(error.to_string().contains("depth limit"), "{error}");
}

#[test]
fn version_1_is_still_read_and_written() {
    let fixture = Path::new(env!("CARGO_MANIFEST_DIR")).join("fixtures/sweep-v1.journal");
    let ensemble = Ensemble::new([(1.5, "a"), (f64::INFINITY, "b")]).seeds([7, u64::MAX]).label("fixture").threads(1);
    let mut results: Vec<(usize, (f64, u64))> = Vec::new();

    let (_folder, path) = scratch();
    let written = ensemble.run_to_journal(&path, |run| match run.number() {
        2 => Err("extinct".into()),
        _ => Ok((run.case().0, run.seed())),
    });
    assert_eq!(fs::read(&path).unwrap(), fs::read(&fixture).unwrap());

    let error = ensemble.read_journals([&fixture], into(&mut results)).unwrap_err();
    assert_eq!(error.failures(), written.unwrap_err().failures());
    assert_eq!(results, [(0, (1.5, 7)), (1, (1.5, u64::MAX)), (3, (f64::INFINITY, u64::MAX))]);
}

#[test]
fn cases_that_hold_hash_maps_are_known_again() {
    let sweep = || Ensemble::new([std::collections::HashMap::<_, _>::from_iter((0..50).map(|n| (n, n)))]);
    let (_folder, path) = scratch();
    sweep().run_to_journal(&path, |_| Ok(1)).unwrap();
    sweep().run_to_journal::<u8>(&path, |_| Err("it is run again".into())).unwrap();
}
