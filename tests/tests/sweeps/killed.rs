//! A sweep in a process of its own, which is killed.

use crate::walk::{expected, model, sweep};
use std::io::{BufRead, BufReader, Read};
use std::process::{Command, Stdio};
use std::sync::Mutex;

const JOURNAL: &str = "HEDDLE_TEST_JOURNAL";
/// The child never ends these runs, one on each of its threads.
const STUCK: [usize; 2] = [4, 15];

#[test]
fn a_killed_sweep_resumes_without_repeating_finished_runs() {
    if let Some(path) = std::env::var_os(JOURNAL) {
        let ensemble = sweep().threads(2).on_progress(|progress| println!("\ndone {}", progress.done()));
        let outcome = ensemble.run_to_journal(path, |run| {
            if STUCK.contains(&run.number()) {
                // Nothing comes, and should the parent die first, so does the child.
                _ = std::io::stdin().read(&mut [0]);
                std::process::exit(1);
            }
            model(run)
        });
        return outcome.unwrap();
    }

    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("sweep.journal");
    let mut child = Command::new(std::env::current_exe().unwrap())
        .args(["a_killed_sweep_resumes", "--nocapture"])
        .env(JOURNAL, &path)
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .spawn()
        .unwrap();
    let mut lines = BufReader::new(child.stdout.take().unwrap()).lines();
    assert!(lines.any(|line| line.unwrap() == "done 14"));
    child.kill().unwrap();
    assert!(!child.wait().unwrap().success());

    let repeated = Mutex::new(Vec::new());
    let outcome = sweep().threads(1).run_to_journal(&path, |run| {
        repeated.lock().unwrap().push(run.number());
        model(run)
    });
    outcome.unwrap();
    assert_eq!(repeated.into_inner().unwrap(), Vec::from_iter([4].into_iter().chain(15..24)));
    assert_eq!(crate::journals::read(&[path]).unwrap(), expected());
}
