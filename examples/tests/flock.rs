//! The `flock` program.

mod program;

use program::{Program, Report};
use std::fs;
use std::process::Command;
use tempfile::TempDir;

const FLOCK: Program = Program(env!("CARGO_BIN_EXE_flock"));

/// The report of a run, without the one line that depends on the machine.
#[track_caller]
fn results(args: &[&str]) -> Report {
    let mut report = FLOCK.run(args);
    assert!(report.remove("ticks_per_second").unwrap().parse::<f64>().unwrap().is_finite());
    report
}

/// A path in a new folder, which lasts as long as the first of the pair.
fn scratch(name: &str) -> (TempDir, String) {
    let folder = TempDir::new().unwrap();
    let path = folder.path().join(name).to_str().unwrap().to_owned();
    (folder, path)
}

#[test]
fn a_run_is_the_same_at_any_thread_count() {
    let reports = FLOCK.run_on_each_thread_count(&["--entities", "2500", "--ticks", "30"]);
    assert!(reports.iter().all(|report| report["hash"] == reports[0]["hash"]), "{reports:#?}");
    assert!(reports[0]["spawned"] != "0" && reports[0]["despawned"] != "0");
}

#[test]
fn the_hash_follows_the_seed_and_the_ticks() {
    let hash = |seed, ticks| results(&["--entities", "100", "--seed", seed, "--ticks", ticks])["hash"].clone();
    assert_ne!(hash("1", "5"), hash("2", "5"));
    assert_ne!(hash("1", "5"), hash("1", "6"));
}

#[test]
fn the_population_turns_over_and_keeps_its_size() {
    for (start, sizes) in [(2, 1..=6), (150, 110..=170)] {
        let report = results(&["--entities", &start.to_string(), "--ticks", "3000"]);
        let [entities, spawned, despawned] =
            ["entities", "spawned", "despawned"].map(|key| report[key].parse::<u64>().unwrap());
        assert!(sizes.contains(&entities) && despawned > start, "{report:?}");
        assert_eq!(start + spawned - despawned, entities);
    }
}

#[test]
fn a_hundred_ticks_saved_and_a_hundred_more_are_two_hundred() {
    let (_folder, save) = scratch("flock.save");
    let halfway = results(&["--entities", "700", "--seed", "7", "--ticks", "100", "--threads", "3", "--save", &save]);
    assert_eq!(results(&["--load", &save, "--ticks", "0"]), halfway);
    assert_eq!(
        results(&["--load", &save, "--ticks", "100", "--threads", "2", "--save", &save]),
        results(&["--entities", "700", "--seed", "7", "--ticks", "200", "--threads", "1"])
    );
}

#[test]
fn a_save_that_is_missing_cut_damaged_or_foreign_is_refused() {
    let (_folder, save) = scratch("flock.save");
    FLOCK.refuses(&["--load", &save], "flock.save");
    results(&["--entities", "50", "--ticks", "1", "--save", &save]);
    let good = fs::read(&save).unwrap();
    let mut damaged = good.clone();
    damaged[good.len() / 2] ^= 1;
    for bytes in [&good[..good.len() / 2], &damaged, b"not a save", b""] {
        fs::write(&save, bytes).unwrap();
        FLOCK.refuses(&["--load", &save], "flock.save");
    }
}

#[test]
fn the_picture_shows_birds_of_many_colours_on_a_dark_sky() {
    let (_folder, path) = scratch("flock.png");
    results(&["--entities", "1000", "--ticks", "2", "--png", &path]);
    let mut reader = png::Decoder::new(std::io::Cursor::new(fs::read(path).unwrap())).read_info().unwrap();
    let mut pixels = vec![0; reader.output_buffer_size().unwrap()];
    reader.next_frame(&mut pixels).unwrap();
    let mut uses = [0; 256];
    for &colour in &pixels {
        uses[usize::from(colour)] += 1;
    }
    assert!(uses[0] > pixels.len() / 2 && uses.iter().filter(|&&count| count > 0).count() > 50, "{uses:?}");
}

#[test]
fn perf_and_dot_name_the_systems_and_change_no_result() {
    let (_folder, dot) = scratch("flock.dot");
    let output = Command::new(FLOCK.0).args(["--entities", "200", "--ticks", "5", "--perf", "--dot", &dot]).output();
    let text = String::from_utf8(output.unwrap().stdout).unwrap();
    let graph = fs::read_to_string(dot).unwrap();
    for system in ["fill_grid<Prey>", "flock", "flee", "chase", "wander", "bite", "age", "breed<Hunter>"] {
        assert!(text.contains(system) && graph.contains(system), "{system}\n{text}\n{graph}");
    }
    assert!(text.contains("critical path") && graph.starts_with("digraph"), "{text}\n{graph}");
    assert!(text.contains(&results(&["--entities", "200", "--ticks", "5"])["hash"]));
}

#[cfg(feature = "trace")]
#[test]
fn the_trace_is_json_with_a_span_for_each_tick_and_update() {
    let (_folder, path) = scratch("flock.json");
    results(&["--entities", "200", "--ticks", "3", "--threads", "1", "--trace", &path]);
    let events: Vec<serde_json::Value> = serde_json::from_slice(&fs::read(path).unwrap()).unwrap();
    let begun = |name: &str| events.iter().filter(|event| event["ph"] == "B" && event["name"] == name).count();
    assert_eq!([begun("tick"), begun("system chase")], [3, 3]);
    FLOCK.refuses(&["--entities", "2", "--trace", &format!("{}/flock.json", scratch("gone").1)], "flock.json");
}

#[cfg(feature = "monitor")]
#[test]
fn the_monitor_prints_its_address_and_refuses_a_port_in_use() {
    let report = results(&["--entities", "200", "--ticks", "3", "--monitor", "0"]);
    assert!(report["monitor"].starts_with("http://127.0.0.1:"), "{report:?}");
    let taken = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    let port = taken.local_addr().unwrap().port().to_string();
    FLOCK.refuses(&["--entities", "200", "--monitor", &port], &port);
}

#[test]
fn bad_flags_are_refused_before_the_run() {
    let (folder, missing) = scratch("gone/out");
    FLOCK.has_good_manners();
    FLOCK.refuses(&["--entities", "0"], "--entities");
    FLOCK.refuses(&["--entities", "99999999999"], "--entities");
    FLOCK.refuses(&["--load", "a.save", "--seed", "2"], "--seed");
    for flag in ["--png", "--save", "--dot"] {
        FLOCK.refuses(&[flag, &missing], "its folder does not exist");
        FLOCK.refuses(&[flag, folder.path().to_str().unwrap()], "it is a folder");
    }
}

#[cfg(all(feature = "trace", target_os = "linux"))]
#[test]
fn output_to_a_full_disk_is_an_error() {
    let full_disk = || fs::File::options().write(true).open("/dev/full").unwrap();
    let flock = || {
        let mut command = Command::new(FLOCK.0);
        command.args(["--entities", "200", "--ticks", "30"]);
        command
    };
    for output in [flock().args(["--trace", "/dev/full"]).output(), flock().stdout(full_disk()).output()] {
        let output = output.unwrap();
        let message = String::from_utf8(output.stderr).unwrap();
        assert_eq!((output.status.code(), message.lines().count()), (Some(2), 1), "{message}");
        assert!(message.starts_with("error: cannot write") && message.contains("No space left"), "{message}");
    }
}
