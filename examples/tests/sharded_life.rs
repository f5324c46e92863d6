//! The `sharded_life` program, as real processes on loopback.

mod cluster;
#[allow(dead_code, reason = "each program's tests use a part of it")]
mod program;

use cluster::{Cluster, SHARDED_LIFE, folder, newest_checkpoint, wait_until};
use std::io::Write;
use std::net::TcpStream;

const SOUP: &str = "--soup 150 --seed 3 --shards 5";
/// More generations than any test waits for.
const ENDLESS: &str = "--generations 1000000000";

fn alone(flags: &str) -> program::Report {
    SHARDED_LIFE.run(&flags.split(' ').collect::<Vec<_>>())
}

/// What process 0 of an unbroken run of the soup prints.
fn unbroken(generations: u64) -> String {
    let report = alone(&format!("{SOUP} --generations {generations} --threads 1"));
    format!("population {}\nhash {}\n", report["population"], report["hash"])
}

fn acorn(shards: usize, processes: usize) {
    let flags = format!("--pattern patterns/acorn.rle --generations 5206 --shards {shards} --threads 1");
    assert!(Cluster::start(processes, &flags).result().starts_with("population 633\n"));
}

#[test]
fn the_acorn_has_633_cells_at_generation_5206_on_1_shard() {
    acorn(1, 1);
}

#[test]
fn the_acorn_has_633_cells_at_generation_5206_on_4_shards() {
    acorn(4, 2);
}

#[test]
fn the_acorn_has_633_cells_at_generation_5206_on_7_shards() {
    acorn(7, 1);
}

#[test]
fn one_hash_for_1_2_and_3_processes_and_any_threads() {
    let expected = unbroken(30);
    for (processes, threads) in [(1, 3), (2, 1), (3, 2)] {
        let cluster = Cluster::start(processes, &format!("{SOUP} --generations 30 --threads {threads}"));
        assert_eq!(cluster.result(), expected, "{processes} processes");
    }
    assert_ne!(unbroken(29), expected);
}

/// One shard has no borders, so it is the model for the others.
#[test]
fn a_soup_lives_the_same_life_on_any_number_of_shards() {
    let population = |shards| alone(&format!("--soup 200 --generations 12 --shards {shards}"))["population"].clone();
    assert_eq!([population(2), population(3)], [population(1), population(1)]);
}

#[test]
fn a_killed_process_is_reported_and_a_resume_ends_as_an_unbroken_run() {
    let folder = folder("killed");
    let flags = format!("{SOUP} --threads 1 --checkpoint {folder} --every 4");
    let mut cluster = Cluster::start(3, &format!("{flags} {ENDLESS}"));
    wait_until(|| newest_checkpoint(&folder, 2) >= 8);
    cluster.kill(1);
    for process in [0, 2] {
        cluster.fails(process, "lost the connection to process 1");
    }

    let complete = (0..5).map(|shard| newest_checkpoint(&folder, shard)).min().unwrap();
    let end = complete + 10;
    let resumed = Cluster::start(2, &format!("{flags} --generations {end} --resume")).result();
    assert_eq!(resumed, format!("resumed {complete}\n{}", unbroken(end)));
}

#[test]
fn an_absent_process_is_reported_by_the_others() {
    for absent in 0..3 {
        let mut cluster = Cluster::new(3);
        let present = (0..3).filter(|&process| process != absent);
        for process in present.clone() {
            cluster.launch(process, &format!("{SOUP} --timeout 1.5"));
        }
        let words = format!("process {absent} ({}) did not join within 1.5s", cluster.hosts[absent]);
        for process in present {
            cluster.fails(process, &words);
        }
    }
}

/// The others must also stay within a tick of it, so that nothing piles up.
#[test]
#[cfg(unix)]
fn a_paused_process_is_reported_by_the_others() {
    let folder = folder("paused");
    let mut cluster = Cluster::start(3, &format!("--soup 20 {ENDLESS} --timeout 3 --checkpoint {folder} --every 1"));
    wait_until(|| newest_checkpoint(&folder, 3) >= 3);
    cluster.signal(2, "STOP");
    for process in [0, 1] {
        cluster.fails(process, &format!("no answer from process 2 ({}) within 3s", cluster.hosts[2]));
    }
    assert!(newest_checkpoint(&folder, 0) <= newest_checkpoint(&folder, 3) + 1);

    // It wakes to find itself alone, and learns that it was the cause.
    cluster.signal(2, "CONT");
    cluster.fails(2, "gave up: ");
}

/// With no work to do, a process is nearly always in the middle of a round, where it holds each peer at another point.
#[test]
#[cfg(unix)]
fn a_process_paused_in_the_middle_of_a_round_takes_the_blame_alone() {
    for paused in 0..4 {
        let folder = folder("blamed");
        let mut cluster =
            Cluster::start(4, &format!("--soup 1 {ENDLESS} --threads 1 --timeout 2 --checkpoint {folder} --every 200"));
        wait_until(|| newest_checkpoint(&folder, 3) > 0);
        std::thread::sleep(std::time::Duration::from_millis(30));
        cluster.signal(paused, "STOP");
        for process in (0..4).filter(|&process| process != paused) {
            cluster.fails(process, &format!("no answer from process {paused} ({}) within", cluster.hosts[paused]));
        }
    }
}

#[test]
fn a_process_with_other_settings_is_refused_by_all() {
    for (other, words) in [("--seed 4 --shards 5", "--seed 4"), ("--seed 3 --shards 6", "a shard count of 6")] {
        let mut cluster = Cluster::new(3);
        for process in [0, 2] {
            cluster.launch(process, SOUP);
        }
        cluster.launch(1, &format!("--soup 150 {other}"));
        for process in 0..3 {
            cluster.fails(process, words);
        }
    }
}

/// Before its peer comes, process 0 gets many callers that say nothing, and some that talk nonsense or hang up.
#[test]
fn stray_connections_do_not_end_a_run() {
    let mut cluster = Cluster::new(2);
    let flags = format!("{SOUP} --generations 10 --threads 1");
    cluster.launch(0, &flags);
    let host = cluster.hosts[0].clone();
    wait_until(|| TcpStream::connect(&host).is_ok());
    let mut strays: Vec<_> = (0..100).map(|_| TcpStream::connect(&host).unwrap()).collect();
    for words in [&b"GET / HTTP/1.1\r\n\r\n"[..], b"HEDDLE\0S\x01", &[b"HEDDLE\0S", &[0xff; 40][..]].concat(), &[0; 8]]
    {
        strays.push(TcpStream::connect(&host).unwrap());
        strays.last().unwrap().write_all(words).unwrap();
    }
    cluster.launch(1, &flags);
    assert_eq!(cluster.result(), unbroken(10));
}

#[test]
fn bad_flags_get_one_clear_line() {
    let help = std::process::Command::new(SHARDED_LIFE.0).arg("--help").output().unwrap();
    assert!(help.status.success() && String::from_utf8_lossy(&help.stdout).contains("--hosts"));
    let folder = folder("flags");
    alone(&format!("--soup 9 --generations 4 --checkpoint {folder} --every 2"));
    for (flags, cause) in [
        ("--shards 2", "--pattern FILE or --soup SIDE"),
        ("--soup 9 --pattern patterns/acorn.rle", "cannot be used with"),
        ("--pattern missing.rle", "missing.rle"),
        ("--soup 0", "--soup"),
        ("--soup 9 --threads 0", "thread"),
        ("--soup 9 --shards 0", "shards, not 0"),
        ("--soup 9 --timeout nan", "--timeout"),
        ("--soup 9 --process 1", "--hosts"),
        ("--soup 9 --hosts 127.0.0.1:0", "--process"),
        ("--soup 9 --resume", "--checkpoint"),
        ("--soup 9 --every 5", "--checkpoint"),
        (&format!("--soup 9 --checkpoint {folder}"), "an earlier run's files"),
        (&format!("--soup 8 --checkpoint {folder} --resume"), "it has the inputs `--soup 9 --seed 0`"),
        (&format!("--soup 9 --checkpoint {folder} --resume --generations 3"), "generation 4, which is past 3"),
        (&format!("--soup 9 --checkpoint {folder}/none --resume"), "none"),
    ] {
        SHARDED_LIFE.refuses(&flags.split(' ').collect::<Vec<_>>(), cause);
    }
}
