//! Carries bytes between the processes of a run, in rounds. It knows nothing of worlds.
//!
//! [`address`] says where to listen, [`connect`] opens and checks the sockets, [`link`] shields timely from their
//! failures, and [`worker`] runs the dataflow on a thread of its own.
//! No call here waits longer than the run's timeout.

mod address;
mod connect;
mod greeting;
mod link;
mod worker;

pub(super) use connect::connect;
pub(super) use greeting::Terms;
#[cfg(heddle_fuzz)]
pub(super) use greeting::objection_to;

use super::error::{Peer, Problem};
use link::{ClosedPeers, ShieldedSocket};
use std::net::{Shutdown, TcpStream};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::{Arc, mpsc};
use std::time::{Duration, Instant};
use timely::communication::allocator::zero_copy::initialize::initialize_networking_from_sockets;
use timely::communication::allocator::{AllocatorBuilder, ProcessBuilder};
use timely::communication::{Hooks, WorkerGuards};
use worker::WorkerRequest;

/// How long a process that has failed waits for the others to hear why.
const GRACE: Duration = Duration::from_millis(250);

/// The processes of a run, as one of them sees them.
#[derive(Clone, Debug)]
pub(super) struct Hosts {
    pub(super) addresses: Vec<String>,
    pub(super) own: usize,
    /// Where to listen, if not at this process's entry in `addresses`.
    pub(super) listen_at: Option<String>,
}

impl Hosts {
    pub(super) fn peer(&self, process: usize) -> Peer {
        Peer { process, address: self.addresses[process].clone() }
    }

    pub(super) fn others(&self) -> impl Iterator<Item = usize> {
        (0..self.addresses.len()).filter(|&process| process != self.own)
    }
}

/// One process's end of a running dataflow.
pub(super) struct Network {
    requests: mpsc::Sender<WorkerRequest>,
    replies: mpsc::Receiver<Result<Vec<Vec<u8>>, Problem>>,
    /// Kept to free the threads that block on them.
    sockets: Vec<TcpStream>,
    closed_peers: Arc<ClosedPeers>,
    timeout: Duration,
    /// `None` once this process has left.
    threads: Option<WorkerGuards<()>>,
}

impl Network {
    /// Hands `sockets`, one for each other process, to timely.
    pub(super) fn start(hosts: Hosts, sockets: Vec<Option<TcpStream>>, timeout: Duration) -> Result<Self, Problem> {
        let failed = |cause: std::io::Error| Problem::Transport(cause.to_string());
        let kept = sockets.iter().flatten().map(TcpStream::try_clone).collect::<Result<_, _>>().map_err(failed)?;
        let closed_peers = Arc::new(ClosedPeers::new(&hosts));
        let mut links = Vec::new();
        for (process, socket) in sockets.into_iter().enumerate() {
            links.push(socket.map(|socket| ShieldedSocket::new(socket, process, closed_peers.clone())));
        }

        let hooks = Hooks::default();
        let local = ProcessBuilder::new_typed_vector(1, hooks.refill.clone(), None);
        let (builders, guard) =
            initialize_networking_from_sockets(local, links, hosts.own, 1, hooks).map_err(failed)?;
        let builders = builders.into_iter().map(AllocatorBuilder::Tcp).collect();

        let (requests, inbox) = mpsc::channel();
        let (outbox, replies) = mpsc::channel();
        // Timely wants a function for many workers; there is one, and its end must close the channels.
        let ends = parking_lot::Mutex::new(Some((inbox, outbox, closed_peers.clone())));
        let threads = timely::execute::execute_from(builders, Box::new(guard), Default::default(), move |worker| {
            let (inbox, outbox, closed_peers) = ends.lock().take().expect("a process has one worker");
            worker::serve(worker, &hosts, &closed_peers, timeout, &inbox, &outbox);
        });
        let threads = Some(threads.map_err(Problem::Transport)?);
        Ok(Self { requests, replies, sockets: kept, closed_peers, timeout, threads })
    }

    /// Sends each other process its parcel, and returns theirs once every process has had all of its own. Both lists
    /// are by process; this process's parcel stays as it is.
    pub(super) fn exchange(&mut self, parcels: Vec<Vec<u8>>) -> Result<Vec<Vec<u8>>, Problem> {
        _ = self.requests.send(WorkerRequest::Exchange(parcels));
        self.replies.recv().unwrap_or_else(|_| Err(Problem::Transport("the dataflow's thread panicked".into())))
    }

    /// Tells the others that this process takes part in no more rounds, and ends its threads.
    pub(super) fn leave(&mut self, failure: Option<String>) {
        let Some(threads) = self.threads.take() else { return };
        // After a good run the others may still need what is queued for them.
        let patience = if failure.is_some() { GRACE.min(self.timeout) } else { self.timeout };
        _ = self.requests.send(WorkerRequest::Leave(failure));
        self.closed_peers.await_all(Instant::now() + patience);
        for socket in &self.sockets {
            _ = socket.shutdown(Shutdown::Both);
        }
        _ = catch_unwind(AssertUnwindSafe(|| threads.join()));
    }
}

impl Drop for Network {
    fn drop(&mut self) {
        self.leave(std::thread::panicking().then(|| "it panicked".into()));
    }
}
