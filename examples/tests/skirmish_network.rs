//! The `skirmish` program for two: simulated duels, replays, and real processes on loopback.

#[allow(dead_code, reason = "the manners that every program shares are tested in `skirmish.rs`")]
mod program;

use program::{Program, Report};
use std::fs;
use std::io::Read;
use std::net::{TcpStream, UdpSocket};
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

const SKIRMISH: Program = Program(env!("CARGO_BIN_EXE_skirmish"));

fn duel(args: &str) -> Report {
    SKIRMISH.run(&Vec::from_iter(format!("--duel --headless --units 16 {args}").split(' ')))
}

fn number(report: &Report, key: &str) -> u64 {
    report[key].parse().unwrap()
}

#[test]
fn both_players_and_the_spectator_end_as_the_game_with_no_rollback_on_any_network() {
    let perfect = duel("--ticks 260 --delay 0");
    for network in ["--delay 0", "--delay 4 --loss 30 --threads 3", "--delay 9 --loss 90 --threads 1"] {
        let report = duel(&format!("--ticks 260 {network}"));
        for key in ["hash_a", "hash_b", "hash_spectator", "hash_reference"] {
            assert_eq!(report[key], perfect["hash_reference"], "{key} with {network}");
        }
        assert_eq!([number(&report, "view_mismatches"), number(&report, "repeated_events")], [0, 0]);
        assert!(number(&report, "rollbacks") > 10);
        assert!(number(&report, "delta_bytes") * 3 < number(&report, "save_bytes"));
    }
}

#[test]
fn a_duel_of_no_ticks_ends_at_once() {
    let report = duel("--ticks 0 --loss 50");
    assert_eq!(report["hash_spectator"], report["hash_reference"]);
}

#[test]
fn a_replay_gives_the_recorded_hash_and_a_damaged_one_is_refused() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("duel.replay");
    let path = path.to_str().unwrap();
    let solo = SKIRMISH.run(&["--headless", "--ticks", "30", "--record", path]);
    assert_eq!(solo, SKIRMISH.run(&["--headless", "--ticks", "30"]));
    assert_eq!(SKIRMISH.run(&["--replay", path]), solo);

    let report = duel(&format!("--ticks 400 --seed 7 --loss 20 --record {path}"));
    let replayed = SKIRMISH.run(&["--replay", path]);
    assert_eq!(replayed["hash"], report["hash_a"]);
    assert_ne!(replayed["kills"], "0");

    let good = fs::read(path).unwrap();
    let mut flipped = good.clone();
    flipped[good.len() / 2] ^= 1;
    for bad in [&flipped, &good[..good.len() / 2], b"", b"hello"] {
        fs::write(path, bad).unwrap();
        SKIRMISH.refuses(&["--replay", path], "duel.replay");
    }
}

/// A process that is killed if the test ends first.
struct Running(Child);

impl Running {
    fn start(args: &str) -> Self {
        let mut command = Command::new(SKIRMISH.0);
        command.args(["--headless", "--units", "16", "--threads", "1"]).args(args.split(' '));
        Self(command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap())
    }

    /// The exit status, and all that was printed.
    fn finish(&mut self) -> (Option<i32>, String) {
        let mut text = String::new();
        self.0.stdout.take().unwrap().read_to_string(&mut text).unwrap();
        self.0.stderr.take().unwrap().read_to_string(&mut text).unwrap();
        (self.0.wait().unwrap().code(), text)
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        _ = self.0.kill();
        _ = self.0.wait();
    }
}

/// Two players with these flags, and the port of the first.
fn start_players(flags: [&str; 2]) -> ([Running; 2], u16) {
    let ports =
        [(); 2].map(|()| UdpSocket::bind("127.0.0.1:0").unwrap()).map(|socket| socket.local_addr().unwrap().port());
    let start = |own: usize| {
        Running::start(&format!(
            "--listen {} --peer 127.0.0.1:{} --player {own} {}",
            ports[own],
            ports[1 - own],
            flags[own]
        ))
    };
    ([start(0), start(1)], ports[0])
}

/// Spectates until the game has sent `bytes` bytes, and so is well under way.
fn wait_for_battle(port: u16, bytes: usize) {
    let start = Instant::now();
    loop {
        match TcpStream::connect(("127.0.0.1", port)) {
            Ok(mut stream) => return stream.read_exact(&mut vec![0; bytes]).unwrap(),
            Err(error) => assert!(start.elapsed() < Duration::from_secs(30), "{error}"),
        }
        std::thread::sleep(Duration::from_millis(10));
    }
}

#[test]
fn two_processes_and_a_late_spectator_reach_the_hash_of_the_simulated_duel() {
    let expected = format!("hash {}\n", duel("--ticks 400 --seed 3 --delay 0")["hash_reference"]);
    let (players, port) = start_players(["--ticks 400 --seed 3"; 2]);
    wait_for_battle(port, 2000);
    let spectator = Running::start(&format!("--spectate localhost:{port}"));
    for mut process in players.into_iter().chain([spectator]) {
        let (status, text) = process.finish();
        assert!(status == Some(0) && text.starts_with(&expected), "{text}");
    }
}

#[test]
fn a_player_who_vanishes_is_an_error_for_the_other() {
    let ([mut first, second], port) = start_players(["--ticks 100000000"; 2]);
    wait_for_battle(port, 2000);
    drop(second);
    let (status, text) = first.finish();
    assert!(status == Some(2) && text.starts_with("error: the other player at") && text.contains("vanished"), "{text}");
}

#[test]
fn players_with_different_seeds_are_told_so() {
    let (mut players, _) = start_players(["--seed 1", "--seed 2"]);
    let results = players.each_mut().map(Running::finish);
    assert!(results.iter().all(|(status, _)| *status == Some(2)), "{results:?}");
    assert!(results.iter().any(|(_, text)| text.contains("the same --seed")), "{results:?}");
}

#[test]
fn flags_that_make_no_game_are_refused() {
    for (args, cause) in [
        ("--duel", "--headless"),
        ("--duel --headless --loss 100", "0 to 99"),
        ("--headless --delay 2", "--duel"),
        ("--headless --listen 7000", "--peer"),
        ("--headless --listen 7000 --peer 127.0.0.1:7001 --player 2", "--player"),
        ("--headless --listen 7000 --peer 127.0.0.1 --player 0", "HOST:PORT"),
        ("--headless --listen 7000 --peer 127.0.0.1:7000 --player 0", "own port"),
        ("--duel --headless --replay x", "--replay"),
    ] {
        SKIRMISH.refuses(&Vec::from_iter(args.split(' ')), cause);
    }
}
