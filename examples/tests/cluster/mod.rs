//! Starts, disturbs and hears out the processes of one `sharded_life` run. None outlives its test.

use crate::program::Program;
use std::io::read_to_string;
use std::net::{Ipv4Addr, TcpListener};
use std::process::{Child, Command, Stdio};
use std::sync::atomic::{AtomicU8, Ordering};
use std::time::{Duration, Instant};

pub const SHARDED_LIFE: Program = Program(env!("CARGO_BIN_EXE_sharded_life"));

/// Less than the default `--timeout`, so that an error which should come at once cannot come from that.
const PATIENCE_FOR_ERRORS: Duration = Duration::from_secs(30);
const PATIENCE: Duration = Duration::from_secs(300);

pub struct Cluster {
    pub hosts: Vec<String>,
    children: Vec<Option<Child>>,
}

impl Cluster {
    /// Picks free ports. Where all of 127/8 is loopback each cluster has an IP of its own, so they stay free.
    pub fn new(processes: usize) -> Self {
        static CLUSTERS: AtomicU8 = AtomicU8::new(2);
        let pid = std::process::id();
        let ip =
            Ipv4Addr::from_bits(127 << 24 | (pid & 0xffff) << 8 | u32::from(CLUSTERS.fetch_add(1, Ordering::SeqCst)));
        let ip = if TcpListener::bind((ip, 0)).is_ok() { ip } else { Ipv4Addr::LOCALHOST };
        let held: Vec<_> = (0..processes).map(|_| TcpListener::bind((ip, 0)).unwrap()).collect();
        let (hosts, children) = held.iter().map(|port| (port.local_addr().unwrap().to_string(), None)).unzip();
        Self { hosts, children }
    }

    pub fn start(processes: usize, flags: &str) -> Self {
        let mut cluster = Self::new(processes);
        for process in 0..processes {
            cluster.launch(process, flags);
        }
        cluster
    }

    pub fn launch(&mut self, process: usize, flags: &str) {
        let mut command = Command::new(SHARDED_LIFE.0);
        command.args(flags.split(' ')).args(["--hosts", &self.hosts.join(","), "--process", &process.to_string()]);
        self.children[process] = Some(command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap());
    }

    fn child(&mut self, process: usize) -> &mut Child {
        self.children[process].as_mut().expect("it was launched")
    }

    pub fn kill(&mut self, process: usize) {
        self.child(process).kill().unwrap();
        self.child(process).wait().unwrap();
    }

    #[cfg(unix)]
    pub fn signal(&mut self, process: usize, signal: &str) {
        let line = format!("kill -s {signal} {}", self.child(process).id());
        assert!(Command::new("sh").args(["-c", &line]).status().unwrap().success());
    }

    /// The exit status, stdout and stderr.
    fn outcome(&mut self, process: usize, patience: Duration) -> (Option<i32>, String, String) {
        let child = self.child(process);
        poll(patience, || child.try_wait().unwrap().is_some());
        let out = read_to_string(child.stdout.take().unwrap());
        let err = read_to_string(child.stderr.take().unwrap());
        (child.wait().unwrap().code(), out.unwrap(), err.unwrap())
    }

    /// What process 0 prints. All must succeed, and print nothing else.
    pub fn result(mut self) -> String {
        let (status, result, errors) = self.outcome(0, PATIENCE);
        assert_eq!((status, &*errors), (Some(0), ""));
        for process in 1..self.hosts.len() {
            assert_eq!(self.outcome(process, PATIENCE), (Some(0), String::new(), String::new()));
        }
        result
    }

    /// Checks that `process` soon ends with status 2, no result, and one line that holds `cause`.
    #[track_caller]
    pub fn fails(&mut self, process: usize, cause: &str) {
        let (status, result, errors) = self.outcome(process, PATIENCE_FOR_ERRORS);
        assert_eq!((status, &*result, errors.lines().count()), (Some(2), "", 1), "process {process}: {errors}");
        assert!(errors.contains(cause), "process {process}: {errors}");
    }
}

impl Drop for Cluster {
    fn drop(&mut self) {
        for child in self.children.iter_mut().flatten() {
            _ = child.kill().and_then(|()| child.wait());
        }
    }
}

/// Waits for something that another process does.
pub fn wait_until(condition: impl FnMut() -> bool) {
    poll(PATIENCE, condition);
}

fn poll(patience: Duration, mut condition: impl FnMut() -> bool) {
    let deadline = Instant::now() + patience;
    while !condition() {
        assert!(Instant::now() < deadline, "a process hangs");
        std::thread::sleep(Duration::from_millis(5));
    }
}

/// The path of a folder that does not exist. It is relative if it can be, since flags are split at spaces.
pub fn folder(name: &str) -> String {
    let path = format!("{}/sharded_life-{name}", env!("CARGO_TARGET_TMPDIR"));
    _ = std::fs::remove_dir_all(&path);
    let root = std::path::Path::new(env!("CARGO_MANIFEST_DIR")).parent().and_then(|root| root.to_str()).unwrap();
    path.strip_prefix(root).map_or(path.clone(), |inside| format!("..{inside}"))
}

/// The newest generation that `shard` has saved, or 0.
pub fn newest_checkpoint(folder: &str, shard: usize) -> u64 {
    let names = std::fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.file_name());
    let suffix = format!(".shard-{shard}.world");
    names
        .filter_map(|name| name.to_str()?.strip_prefix("tick-")?.strip_suffix(&suffix)?.parse().ok())
        .max()
        .unwrap_or(0)
}
