//! The dataflow: one input, exchanged by destination, into one sink. Timestamps number the rounds.
//!
//! In a round each process sends one parcel to each other, and then waits for the sink's frontier to pass. Nobody
//! starts a round before everybody has sent the last, so the queues hold two rounds at most, however slow a peer is.

use super::Hosts;
use super::link::Closures;
use crate::shard::error::Problem;
use serde::{Deserialize, Serialize};
use std::cell::RefCell;
use std::collections::BTreeMap;
use std::rc::Rc;
use std::sync::mpsc::{Receiver, Sender};
use std::time::{Duration, Instant};
use timely::container::CapacityContainerBuilder;
use timely::dataflow::InputHandle;
use timely::dataflow::channels::pact::Exchange;
use timely::dataflow::operators::generic::Operator;
use timely::worker::Worker;

type Round = u64;

pub(super) enum Request {
    Exchange(Vec<Vec<u8>>),
    /// With the reason, if it is a failure.
    Leave(Option<String>),
}

#[derive(Clone, Serialize, Deserialize)]
struct Envelope {
    from: usize,
    to: usize,
    /// The first round that the sender has not completed.
    round: Round,
    contents: Contents,
}

#[derive(Clone, Serialize, Deserialize)]
enum Contents {
    Parcel(#[serde(with = "serde_bytes")] Vec<u8>),
    Farewell(Option<String>),
}

/// What the sink has seen.
#[derive(Default)]
struct Arrivals {
    /// By round and sender.
    parcels: BTreeMap<(Round, usize), Vec<u8>>,
    /// The sender, the first round that it misses, and its failure.
    farewells: Vec<(usize, Round, Option<String>)>,
    /// Every round before this one is complete.
    frontier: Round,
}

struct Dataflow<'a> {
    worker: &'a mut Worker,
    input: InputHandle<Round, CapacityContainerBuilder<Vec<Envelope>>>,
    arrivals: Rc<RefCell<Arrivals>>,
    round: Round,
    hosts: &'a Hosts,
    closures: &'a Closures,
}

/// Answers `requests` until one says to leave.
pub(super) fn serve(
    worker: &mut Worker,
    hosts: &Hosts,
    closures: &Closures,
    timeout: Duration,
    requests: &Receiver<Request>,
    replies: &Sender<Result<Vec<Vec<u8>>, Problem>>,
) {
    let mut dataflow = Dataflow::new(worker, hosts, closures);
    let failure = loop {
        match requests.recv().unwrap_or(Request::Leave(None)) {
            Request::Exchange(parcels) => _ = replies.send(dataflow.exchange(parcels, timeout)),
            Request::Leave(failure) => break failure,
        }
    };
    dataflow.leave(failure);
}

impl<'a> Dataflow<'a> {
    fn new(worker: &'a mut Worker, hosts: &'a Hosts, closures: &'a Closures) -> Self {
        let (mut input, arrivals) = (InputHandle::new(), Rc::new(RefCell::new(Arrivals::default())));
        let seen = arrivals.clone();
        worker.dataflow(|scope| {
            let by_destination = Exchange::new(|envelope: &Envelope| envelope.to as u64);
            input.to_stream(scope).sink(by_destination, "Arrivals", move |(input, frontier)| {
                let seen = &mut *seen.borrow_mut();
                input.for_each(|_, envelopes: &mut Vec<Envelope>| {
                    for Envelope { from, round, contents, .. } in envelopes.drain(..) {
                        match contents {
                            Contents::Parcel(bytes) => _ = seen.parcels.insert((round, from), bytes),
                            Contents::Farewell(failure) => seen.farewells.push((from, round, failure)),
                        }
                    }
                });
                seen.frontier = frontier.frontier().first().copied().unwrap_or(Round::MAX);
            });
        });
        Self { worker, input, arrivals, round: 0, hosts, closures }
    }

    fn send(&mut self, to: usize, contents: Contents) {
        self.input.send(Envelope { from: self.hosts.own, to, round: self.round, contents });
    }

    fn exchange(&mut self, mut parcels: Vec<Vec<u8>>, timeout: Duration) -> Result<Vec<Vec<u8>>, Problem> {
        for to in self.hosts.others() {
            self.send(to, Contents::Parcel(std::mem::take(&mut parcels[to])));
        }
        self.input.advance_to(self.round + 1);
        self.await_frontier(timeout)?;
        for from in self.hosts.others() {
            let parcel = self.arrivals.borrow_mut().parcels.remove(&(self.round, from));
            parcels[from] = parcel.ok_or_else(|| Problem::Lost(self.hosts.peer(from)))?;
        }
        self.round += 1;
        Ok(parcels)
    }

    fn await_frontier(&mut self, timeout: Duration) -> Result<(), Problem> {
        let deadline = Instant::now() + timeout;
        let mut closed = Vec::new();
        loop {
            // Read before the step, which then takes in all that these peers sent.
            let (known, left) = (closed.len(), deadline.saturating_duration_since(Instant::now()));
            closed = self.closures.list();
            self.worker.step_or_park(Some(if closed.len() > known { Duration::ZERO } else { left }));
            if self.arrivals.borrow().frontier > self.round {
                return Ok(());
            }
            self.check_peers(&closed)?;
            if left.is_zero() {
                return Err(self.silence(timeout));
            }
        }
    }

    /// Fails if a peer has gone without completing this round.
    fn check_peers(&self, closed: &[usize]) -> Result<(), Problem> {
        let farewells = &self.arrivals.borrow().farewells;
        if let Some(&lost) = closed.iter().find(|&&peer| farewells.iter().all(|(from, ..)| *from != peer)) {
            return Err(Problem::Lost(self.hosts.peer(lost)));
        }
        match farewells.iter().find(|(_, missed, _)| *missed <= self.round) {
            Some((from, _, Some(failure))) => Err(Problem::PeerFailed(self.hosts.peer(*from), failure.clone())),
            Some((from, _, None)) => Err(Problem::PeerFinished(self.hosts.peer(*from))),
            None => Ok(()),
        }
    }

    /// Blames those whose parcel is missing. If none is, any peer may be the one that holds the frontier back.
    fn silence(&self, timeout: Duration) -> Problem {
        let parcels = &self.arrivals.borrow().parcels;
        let has_sent = |from| parcels.contains_key(&(self.round, from));
        let all_sent = self.hosts.others().all(has_sent);
        let suspects = self.hosts.others().filter(|&from| all_sent || !has_sent(from));
        Problem::Silent(suspects.map(|process| self.hosts.peer(process)).collect(), timeout)
    }

    /// Ends the dataflow without another step, so that no peer takes this process's silence for an empty round.
    fn leave(mut self, failure: Option<String>) {
        for to in self.hosts.others() {
            self.send(to, Contents::Farewell(failure.clone()));
        }
        self.input.close();
        self.worker.installed_dataflows().into_iter().for_each(|dataflow| self.worker.drop_dataflow(dataflow));
    }
}
