//! Runs one closure as each process of a run, over real sockets.

use heddle_ecs::shard::{ShardError, ShardErrorKind, Sharding};
use std::net::{Ipv4Addr, TcpListener};
use std::sync::atomic::{AtomicU8, Ordering};

/// Addresses that are free now. Where all of 127/8 is loopback each call gets an IP of its own, so they stay free.
pub fn free_hosts(count: usize) -> Vec<String> {
    static CALLS: AtomicU8 = AtomicU8::new(2);
    let [.., high, low] = std::process::id().to_be_bytes();
    let own = Ipv4Addr::new(127, high, low, CALLS.fetch_add(1, Ordering::Relaxed));
    let bind = |_| TcpListener::bind((own, 0)).or_else(|_| TcpListener::bind((Ipv4Addr::LOCALHOST, 0))).unwrap();
    let listeners: Vec<_> = (0..count).map(bind).collect();
    listeners.iter().map(|listener| listener.local_addr().unwrap().to_string()).collect()
}

/// One member of a run.
pub struct Place<'a> {
    pub process: usize,
    pub hosts: &'a [String],
}

impl Place<'_> {
    pub fn join(&self, sharding: Sharding) -> Sharding {
        sharding.hosts(self.hosts, self.process)
    }
}

/// What `member` returns in each place, on a thread each.
pub fn cluster<T: Send>(processes: usize, member: impl Fn(Place) -> T + Sync) -> Vec<T> {
    let (hosts, member) = (&free_hosts(processes), &member);
    std::thread::scope(|scope| {
        let threads: Vec<_> =
            (0..processes).map(|process| scope.spawn(move || member(Place { process, hosts }))).collect();
        threads.into_iter().map(|thread| thread.join().unwrap()).collect()
    })
}

#[track_caller]
pub fn assert_fails<T: std::fmt::Debug>(result: &Result<T, ShardError>, kind: ShardErrorKind, words: &str) {
    let error = result.as_ref().unwrap_err();
    assert!(error.kind() == kind && error.to_string().contains(words), "{:?}: {error}", error.kind());
}
