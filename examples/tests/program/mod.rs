//! Runs a built program as a user would.

use std::collections::BTreeMap;
use std::process::{Command, Output};

/// The `key value` lines of a run.
pub type Report = BTreeMap<String, String>;

/// The path of a built program.
pub struct Program(pub &'static str);

impl Program {
    fn output(&self, args: &[&str]) -> Output {
        Command::new(self.0).args(args).output().expect("the program starts")
    }

    /// The report of a run that must succeed and leave stderr empty.
    #[track_caller]
    pub fn run(&self, args: &[&str]) -> Report {
        let output = self.output(args);
        assert_eq!((output.status.code(), &*String::from_utf8_lossy(&output.stderr)), (Some(0), ""), "{args:?}");
        let lines = String::from_utf8(output.stdout).expect("the output is text");
        let pairs = lines.lines().map(|line| line.split_once(' ').expect("a `key value` line"));
        pairs.map(|(key, value)| (key.to_owned(), value.to_owned())).collect()
    }

    /// The reports at 1, 2, 3 and 8 threads.
    pub fn run_on_each_thread_count(&self, args: &[&str]) -> [Report; 4] {
        ["1", "2", "3", "8"].map(|threads| self.run(&[args, &["--threads", threads]].concat()))
    }

    /// Checks that the program gives status 2, no result, and one line that holds `cause`.
    #[track_caller]
    pub fn refuses(&self, args: &[&str], cause: &str) {
        let output = self.output(args);
        let message = String::from_utf8_lossy(&output.stderr);
        assert_eq!((output.status.code(), message.lines().count()), (Some(2), 1), "{args:?}: {message}");
        assert!(message.starts_with("error: ") && message.contains(cause), "{args:?}: {message}");
        assert!(output.stdout.is_empty(), "{args:?}");
    }

    /// Checks `--help`, and the refusal of the bad flags that every program can be given.
    pub fn has_good_manners(&self) {
        let help = self.output(&["--help"]);
        assert!(help.status.success() && String::from_utf8_lossy(&help.stdout).contains("--threads"));
        self.refuses(&["--bogus"], "--bogus");
        self.refuses(&["--threads", "many"], "many");
        self.refuses(&["--threads", "0"], "thread");
    }
}
