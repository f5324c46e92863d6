//! The dataflow: an input, exchanged by destination, into a sink. Timestamps number the rounds.
//!
//! In a round each process sends one parcel to each other, and then waits for the sink's frontier to pass. Nobody
//! starts a round before everybody has sent the last, so the queues hold two rounds at most, however slow a peer is.
//!
//! One stalled process holds up all the others, each at another point, so a missing parcel does not show who is at
//! fault. Shortly before a wait times out, the process calls the roll. Those that are only waiting too answer it.

use super::Hosts;
use super::link::ClosedPeers;
use crate::shard::error::Problem;
use serde::{Deserialize, Serialize};
use std::cell::RefCell;
use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;
use std::sync::mpsc::{Receiver, Sender};
use std::time::{Duration, Instant};
use timely::container::CapacityContainerBuilder;
use timely::dataflow::InputHandle;
use timely::dataflow::channels::pact::Exchange;
use timely::dataflow::operators::generic::Operator;
use timely::worker::Worker;

type RoundNumber = u64;

/// How long before the timeout the roll is called, or half the timeout if that is less.
const TIME_TO_ANSWER: Duration = Duration::from_secs(2);
/// The longest that a wait sleeps at a time.
const NAP: Duration = Duration::from_millis(50);
/// A nap that took longer than this counts as this long. The rest is time in which this process did not run, as when
/// it was paused, and the others are not to blame for that.
const LONGEST_NAP: Duration = Duration::from_millis(250);

pub(super) enum WorkerRequest {
    Exchange(Vec<Vec<u8>>),
    /// With the reason, if it is a failure.
    Leave(Option<String>),
}

#[derive(Clone, Serialize, Deserialize)]
struct Packet {
    from: usize,
    to: usize,
    /// The first round that the sender has not completed.
    round: RoundNumber,
    body: PacketBody,
}

#[derive(Clone, Serialize, Deserialize)]
enum PacketBody {
    Parcel(#[serde(with = "serde_bytes")] Vec<u8>),
    Farewell(Option<String>),
    RollCall,
    /// The answer to a roll call, with the round in which it was called.
    Present(RoundNumber),
}

/// What the sink has seen.
#[derive(Default)]
struct Received {
    /// By round and sender.
    parcels: BTreeMap<(RoundNumber, usize), Vec<u8>>,
    farewells: Vec<Farewell>,
    /// The roll calls that are yet to be answered, by round and sender.
    roll_calls: Vec<(RoundNumber, usize)>,
    /// The answers to this process's roll calls, by round and sender.
    present: BTreeSet<(RoundNumber, usize)>,
    /// Every round before this one is complete.
    frontier: RoundNumber,
}

/// A peer's word that it has left the run.
struct Farewell {
    from: usize,
    first_missed_round: RoundNumber,
    failure: Option<String>,
}

impl Received {
    fn add_all(&mut self, packets: &mut Vec<Packet>) {
        for packet in packets.drain(..) {
            self.add(packet);
        }
    }

    fn add(&mut self, Packet { from, round, body, .. }: Packet) {
        match body {
            PacketBody::Parcel(bytes) => _ = self.parcels.insert((round, from), bytes),
            PacketBody::Farewell(failure) => self.farewells.push(Farewell { from, first_missed_round: round, failure }),
            PacketBody::RollCall => self.roll_calls.push((round, from)),
            PacketBody::Present(called_in) => _ = self.present.insert((called_in, from)),
        }
    }

    fn has_left(&self, process: usize) -> bool {
        self.farewells.iter().any(|farewell| farewell.from == process)
    }
}

type PacketInput = InputHandle<RoundNumber, CapacityContainerBuilder<Vec<Packet>>>;

struct Dataflow<'a> {
    worker: &'a mut Worker,
    input: PacketInput,
    /// For roll calls and their answers. An input sends only as its time advances, and that of `input` is the round.
    side_input: PacketInput,
    received: Rc<RefCell<Received>>,
    round: RoundNumber,
    hosts: &'a Hosts,
    closed_peers: &'a ClosedPeers,
}

/// Answers `requests` until one says to leave.
pub(super) fn serve(
    worker: &mut Worker,
    hosts: &Hosts,
    closed_peers: &ClosedPeers,
    timeout: Duration,
    requests: &Receiver<WorkerRequest>,
    replies: &Sender<Result<Vec<Vec<u8>>, Problem>>,
) {
    let mut dataflow = Dataflow::new(worker, hosts, closed_peers);
    let failure = loop {
        match requests.recv().unwrap_or(WorkerRequest::Leave(None)) {
            WorkerRequest::Exchange(parcels) => _ = replies.send(dataflow.exchange(parcels, timeout)),
            WorkerRequest::Leave(failure) => break failure,
        }
    };
    dataflow.leave(failure);
}

impl<'a> Dataflow<'a> {
    fn new(worker: &'a mut Worker, hosts: &'a Hosts, closed_peers: &'a ClosedPeers) -> Self {
        let mut input = InputHandle::new();
        let mut side_input = InputHandle::new();
        let received = Rc::new(RefCell::new(Received::default()));
        let seen = received.clone();
        let seen_aside = received.clone();
        worker.dataflow(|scope| {
            let by_destination = || Exchange::new(|packet: &Packet| packet.to as u64);
            side_input.to_stream(scope).sink(by_destination(), "Roll calls", move |(input, _)| {
                input.for_each(|_, packets| seen_aside.borrow_mut().add_all(packets));
            });
            input.to_stream(scope).sink(by_destination(), "Received", move |(input, frontier)| {
                let seen = &mut *seen.borrow_mut();
                input.for_each(|_, packets| seen.add_all(packets));
                seen.frontier = frontier.frontier().first().copied().unwrap_or(RoundNumber::MAX);
            });
        });
        Self { worker, input, side_input, received, round: 0, hosts, closed_peers }
    }

    fn send(&mut self, to: usize, body: PacketBody) {
        self.input.send(Packet { from: self.hosts.own, to, round: self.round, body });
    }

    fn send_at_once(&mut self, to: usize, body: PacketBody) {
        self.side_input.send(Packet { from: self.hosts.own, to, round: self.round, body });
        self.side_input.advance_to(self.side_input.time() + 1);
    }

    fn exchange(&mut self, mut parcels: Vec<Vec<u8>>, timeout: Duration) -> Result<Vec<Vec<u8>>, Problem> {
        for to in self.hosts.others() {
            self.send(to, PacketBody::Parcel(std::mem::take(&mut parcels[to])));
        }
        self.input.advance_to(self.round + 1);
        self.await_frontier(timeout)?;
        for from in self.hosts.others() {
            let parcel = self.received.borrow_mut().parcels.remove(&(self.round, from));
            parcels[from] = parcel.ok_or_else(|| Problem::Lost(self.hosts.peer(from)))?;
        }
        self.received.borrow_mut().present.clear();
        self.round += 1;
        Ok(parcels)
    }

    fn await_frontier(&mut self, timeout: Duration) -> Result<(), Problem> {
        let roll_call_at = timeout - TIME_TO_ANSWER.min(timeout / 2);
        let mut called_the_roll = false;
        let mut waited = Duration::ZERO;
        let mut closed = Vec::new();
        loop {
            // The list is read before the step, which then takes in all that those peers sent.
            let known = closed.len();
            closed = self.closed_peers.list();
            let nap = if closed.len() > known { Duration::ZERO } else { NAP.min(timeout - waited) };
            let began = Instant::now();
            self.worker.step_or_park(Some(nap));
            if self.received.borrow().frontier > self.round {
                return Ok(());
            }
            self.check_peers(&closed)?;
            self.answer_roll_calls();
            if waited == timeout {
                return Err(self.silence(timeout));
            }
            waited = timeout.min(waited + began.elapsed().min(LONGEST_NAP));
            if waited >= roll_call_at && !called_the_roll {
                self.call_the_roll();
                called_the_roll = true;
            }
        }
    }

    fn call_the_roll(&mut self) {
        for to in self.hosts.others() {
            self.send_at_once(to, PacketBody::RollCall);
        }
    }

    fn answer_roll_calls(&mut self) {
        let roll_calls = std::mem::take(&mut self.received.borrow_mut().roll_calls);
        for (round, caller) in roll_calls {
            self.send_at_once(caller, PacketBody::Present(round));
        }
    }

    /// Fails if a peer has gone without completing this round.
    fn check_peers(&self, closed: &[usize]) -> Result<(), Problem> {
        let received = self.received.borrow();
        if let Some(&lost) = closed.iter().find(|&&peer| !received.has_left(peer)) {
            return Err(Problem::Lost(self.hosts.peer(lost)));
        }
        let Some(farewell) = received.farewells.iter().find(|farewell| farewell.first_missed_round <= self.round)
        else {
            return Ok(());
        };
        let peer = self.hosts.peer(farewell.from);
        Err(match &farewell.failure {
            Some(failure) => Problem::PeerFailed(peer, failure.clone()),
            None => Problem::PeerFinished(peer),
        })
    }

    /// Blames the peers that missed the roll call.
    fn silence(&self, timeout: Duration) -> Problem {
        let received = self.received.borrow();
        let is_missing = |&peer: &usize| !received.present.contains(&(self.round, peer)) && !received.has_left(peer);
        let missing: Vec<_> = self.hosts.others().filter(is_missing).map(|peer| self.hosts.peer(peer)).collect();
        if missing.is_empty() { Problem::Stalled(timeout) } else { Problem::Silent(missing, timeout) }
    }

    /// Ends the dataflow without another step, so that no peer takes this process's silence for an empty round.
    fn leave(mut self, failure: Option<String>) {
        for to in self.hosts.others() {
            self.send(to, PacketBody::Farewell(failure.clone()));
        }
        self.input.close();
        self.side_input.close();
        for dataflow in self.worker.installed_dataflows() {
            self.worker.drop_dataflow(dataflow);
        }
    }
}
