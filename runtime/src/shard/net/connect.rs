//! Opens one checked socket to each other process, under one deadline.
//!
//! A process dials those before it in the list, then answers those after it. It meets them all before it objects to
//! any, so that each learns the cause at first hand. Whatever else connects is dropped, and holds nothing up.
//!
//! Machines of a cluster come up in any order, and their names with them. So a name that does not resolve is looked up
//! again until the deadline, just as a port that does not answer is dialled again.

use super::Hosts;
use super::address::{self, LookUp};
use super::greeting::{Greeting, Parsed, Terms};
use crate::shard::error::Problem;
use std::collections::VecDeque;
use std::io::{self, ErrorKind, Read, Write};
use std::net::{SocketAddr, TcpListener, TcpStream};
use std::time::{Duration, Instant};

/// How many more connections than processes may be yet to greet. Past that the oldest goes; a peer would dial again.
const STRAYS: usize = 64;

/// The outcome of a meeting at which all processes agreed.
pub(in crate::shard) struct Connections {
    /// One socket for each process, and `None` for this one.
    pub(in crate::shard) sockets: Vec<Option<TcpStream>>,
    /// The ticks that every process can start from.
    pub(in crate::shard) starts: Vec<u64>,
}

pub(in crate::shard) fn connect(hosts: &Hosts, terms: &Terms, timeout: Duration) -> Result<Connections, Problem> {
    connect_with(hosts, terms, timeout, &address::ask_the_system)
}

fn connect_with(hosts: &Hosts, terms: &Terms, timeout: Duration, look_up: LookUp<'_>) -> Result<Connections, Problem> {
    for address in hosts.addresses.iter().chain(&hosts.listen_at) {
        address::check_form(address)?;
    }
    let sockets = hosts.addresses.iter().map(|_| None).collect();
    let connections = Connections { sockets, starts: terms.starts.clone() };
    let mut meeting = Meeting { hosts, terms, look_up, began: Instant::now(), timeout, connections, objection: None };
    let met = meeting.meet_everyone();
    // An objection explains more than the absence of a peer, which may have left because of it.
    match meeting.objection {
        Some(objection) => Err(objection),
        None => met.map(|()| meeting.connections),
    }
}

struct Meeting<'a> {
    hosts: &'a Hosts,
    terms: &'a Terms,
    look_up: LookUp<'a>,
    began: Instant,
    timeout: Duration,
    connections: Connections,
    /// The first reason found not to run with a peer.
    objection: Option<Problem>,
}

impl Meeting<'_> {
    fn meet_everyone(&mut self) -> Result<(), Problem> {
        let listener = self.listen()?;
        for process in 0..self.hosts.own {
            self.dial(process)?;
        }
        self.answer(&listener)
    }

    fn time_left(&self) -> Duration {
        self.timeout.saturating_sub(self.began.elapsed())
    }

    /// The standard library cannot accept under a deadline. A nap adds a sixteenth to the wait so far, at most.
    fn nap(&self) {
        let nap = (self.began.elapsed() / 16).clamp(Duration::from_micros(100), Duration::from_millis(50));
        std::thread::sleep(nap.min(self.time_left()));
    }

    /// A nap that is long enough not to flood a name server.
    fn nap_between_look_ups(&self) {
        let nap = (self.began.elapsed() / 4).clamp(Duration::from_millis(10), Duration::from_secs(1));
        std::thread::sleep(nap.min(self.time_left()));
    }

    fn listen(&self) -> Result<TcpListener, Problem> {
        let entry = self.hosts.listen_at.as_ref().unwrap_or(&self.hosts.addresses[self.hosts.own]);
        let addresses = loop {
            match address::to_listen_at(self.hosts, self.look_up) {
                Ok(addresses) => break addresses,
                Err(cause) if self.time_left().is_zero() => {
                    return Err(Problem::UnknownOwnName { address: entry.clone(), timeout: self.timeout, cause });
                }
                Err(_) => self.nap_between_look_ups(),
            }
        };
        let cannot_listen = |cause| Problem::Listen { address: entry.clone(), cause };
        let listener = TcpListener::bind(&*addresses).map_err(cannot_listen)?;
        listener.set_nonblocking(true).map_err(cannot_listen)?;
        Ok(listener)
    }

    fn dial(&mut self, process: usize) -> Result<(), Problem> {
        let ours = Greeting::new(self.hosts, process, self.terms);
        while !self.time_left().is_zero() {
            // The name is looked up each time, since a machine that restarts may get another address.
            let Ok(addresses) = (self.look_up)(&self.hosts.addresses[process]) else {
                self.nap_between_look_ups();
                continue;
            };
            for address in &addresses {
                if let Ok((socket, theirs)) = self.call(address, &ours) {
                    self.admit(socket, &ours, &theirs);
                    return Ok(());
                }
            }
            self.nap();
        }
        Err(self.absence(&[process]))
    }

    fn call(&self, address: &SocketAddr, ours: &Greeting) -> io::Result<(TcpStream, Greeting)> {
        let socket = TcpStream::connect_timeout(address, self.time_left())?;
        // TCP lets a call to an unused local port be answered by the caller itself.
        if socket.local_addr()? == *address {
            return Err(ErrorKind::ConnectionRefused.into());
        }
        self.greet(&socket, ours)?;
        let mut stranger = Stranger::new(socket);
        loop {
            stranger.socket.set_read_timeout(Some(self.time_left()))?;
            if let Some(theirs) = stranger.read_greeting()? {
                stranger.socket.set_read_timeout(None)?;
                return Ok((stranger.socket, theirs));
            }
        }
    }

    fn greet(&self, mut socket: &TcpStream, ours: &Greeting) -> io::Result<()> {
        socket.set_nonblocking(false)?;
        socket.set_nodelay(true)?;
        socket.set_write_timeout(Some(self.time_left()))?;
        socket.write_all(&ours.to_bytes())?;
        socket.set_write_timeout(None)
    }

    fn answer(&mut self, listener: &TcpListener) -> Result<(), Problem> {
        let mut callers = VecDeque::new();
        // What was wrong with the last caller that was no peer. It may explain an absence, but it ends no run.
        let mut turned_away = None;
        loop {
            let absent: Vec<_> = self.hosts.others().filter(|&process| self.is_awaited(process)).collect();
            if absent.is_empty() {
                return Ok(());
            }
            if self.time_left().is_zero() {
                return Err(turned_away.unwrap_or_else(|| self.absence(&absent)));
            }
            match listener.accept() {
                Ok((socket, _)) if socket.set_nonblocking(true).is_ok() => callers.push_back(Stranger::new(socket)),
                _ => self.nap(),
            }
            for mut caller in std::mem::take(&mut callers) {
                match caller.read_greeting() {
                    Ok(None) => callers.push_back(caller),
                    Ok(Some(theirs)) => turned_away = self.reply(caller.socket, &theirs).or(turned_away),
                    Err(_) => {}
                }
            }
            if callers.len() > self.hosts.addresses.len() + STRAYS {
                callers.pop_front();
            }
        }
    }

    fn is_awaited(&self, process: usize) -> bool {
        process != self.hosts.own && matches!(self.connections.sockets.get(process), Some(None))
    }

    /// The problem of `processes` that never came. A mistyped name is the likeliest cause, if there is one.
    fn absence(&self, processes: &[usize]) -> Problem {
        let mut advice = "start every process with the same list of hosts".to_owned();
        for &process in processes {
            let address = &self.hosts.addresses[process];
            if let Err(cause) = (self.look_up)(address) {
                advice =
                    format!("the name in `{address}` does not resolve ({cause}); correct it, or give an IP address");
                break;
            }
        }
        let peers = processes.iter().map(|&process| self.hosts.peer(process)).collect();
        Problem::Absent { peers, timeout: self.timeout, advice }
    }

    /// Admits a caller that claims the place of an absent process; of any other, returns what is wrong with it.
    fn reply(&mut self, socket: TcpStream, theirs: &Greeting) -> Option<Problem> {
        let ours = Greeting::new(self.hosts, theirs.from, self.terms);
        let has_our_list = theirs.processes == ours.processes && theirs.to == ours.from;
        if has_our_list && !self.is_awaited(theirs.from) {
            return Some(Problem::Settings(format!("two processes claim to be process {}", theirs.from)));
        }
        self.greet(&socket, &ours).ok()?;
        if has_our_list {
            self.admit(socket, &ours, theirs);
            return None;
        }
        let caller = socket.peer_addr().ok()?.ip();
        Some(Problem::Mismatch(format!("a caller at {caller}"), ours.objection(theirs)?))
    }

    fn admit(&mut self, socket: TcpStream, ours: &Greeting, theirs: &Greeting) {
        if let Some(objection) = ours.objection(theirs) {
            self.objection.get_or_insert(Problem::Mismatch(self.hosts.peer(ours.to).to_string(), objection));
        }
        self.connections.starts.retain(|tick| theirs.terms.starts.contains(tick));
        self.connections.sockets[ours.to] = Some(socket);
    }
}

/// A connection whose other end has yet to say who it is.
struct Stranger {
    socket: TcpStream,
    heard: Vec<u8>,
}

impl Stranger {
    fn new(socket: TcpStream) -> Self {
        Self { socket, heard: Vec::new() }
    }

    /// Reads what has come, and returns the greeting once it is whole.
    fn read_greeting(&mut self) -> io::Result<Option<Greeting>> {
        let mut chunk = [0; 1 << 14];
        let Parsed::Needs(more) = Greeting::parse(&self.heard) else { return Err(ErrorKind::InvalidData.into()) };
        let room = more.min(chunk.len());
        match self.socket.read(&mut chunk[..room]) {
            Ok(0) => return Err(ErrorKind::UnexpectedEof.into()),
            Ok(count) => self.heard.extend_from_slice(&chunk[..count]),
            Err(error) if matches!(error.kind(), ErrorKind::WouldBlock | ErrorKind::Interrupted) => {}
            Err(error) => return Err(error),
        }
        Ok(if let Parsed::Whole(greeting) = Greeting::parse(&self.heard) { Some(greeting) } else { None })
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use std::cell::Cell;

    /// Joins a run of two hosts, whose names lead to `ports` once each has failed to resolve `failures` times.
    fn join(own: usize, ports: &[SocketAddr], failures: usize, timeout: Duration) -> Result<Connections, Problem> {
        let hosts = Hosts { addresses: vec!["a.localhost:1".into(), "b.localhost:1".into()], own, listen_at: None };
        let asked = [Cell::new(0), Cell::new(0)];
        let look_up = |name: &str| {
            let host = usize::from(name.starts_with('b'));
            asked[host].update(|times| times + 1);
            if asked[host].get() > failures { Ok(vec![ports[host]]) } else { Err(io::Error::other("no such name")) }
        };
        connect_with(&hosts, &Terms::default(), timeout, &look_up)
    }

    fn free_ports() -> [SocketAddr; 2] {
        [(); 2].map(|()| TcpListener::bind("127.0.0.1:0").unwrap()).map(|port| port.local_addr().unwrap())
    }

    #[test]
    fn names_that_resolve_late_are_waited_for() {
        let ports = free_ports();
        std::thread::scope(|scope| {
            let first = scope.spawn(|| join(0, &ports, 5, Duration::from_secs(60)));
            assert!(join(1, &ports, 3, Duration::from_secs(60)).unwrap().sockets[0].is_some());
            assert!(first.join().unwrap().unwrap().sockets[1].is_some());
        });
    }

    #[test]
    fn a_name_that_never_resolves_is_the_cause_given_at_the_timeout() {
        let timeout = Duration::from_millis(30);
        let own = join(0, &free_ports(), usize::MAX, timeout).err().unwrap().to_string();
        assert!(own.contains("a.localhost:1: the name did not resolve within 30ms (no such name)"), "{own}");

        let only_numbers = |name: &str| name.parse().map(|found| vec![found]).map_err(io::Error::other);
        for own in [0, 1] {
            let mut addresses = vec!["mistyped:1".to_owned(); 2];
            addresses[own] = free_ports()[0].to_string();
            let hosts = Hosts { addresses, own, listen_at: None };
            let peer = connect_with(&hosts, &Terms::default(), timeout, &only_numbers).err().unwrap().to_string();
            assert!(peer.contains("the name in `mistyped:1` does not resolve"), "{peer}");
        }
    }
}
