//! Opens one checked socket to each other process, under one deadline.
//!
//! A process dials those before it in the list, then answers those after it. It meets them all before it objects to
//! any, so that each learns the cause at first hand. Whatever else connects is dropped, and holds nothing up.

use super::Hosts;
use super::greeting::{Greeting, Parsed, Terms};
use crate::shard::error::Problem;
use std::collections::VecDeque;
use std::io::{self, ErrorKind, Read, Write};
use std::net::{SocketAddr, TcpListener, TcpStream, ToSocketAddrs};
use std::time::{Duration, Instant};

/// How many more connections than processes may be yet to greet. Past that the oldest goes; a peer would dial again.
const STRAYS: usize = 64;

/// Returns the sockets by process, and the ticks that every process can start from.
pub(in crate::shard) fn connect(
    hosts: &Hosts,
    terms: &Terms,
    timeout: Duration,
) -> Result<(Vec<Option<TcpStream>>, Vec<u64>), Problem> {
    let began = Instant::now();
    let addresses = hosts.addresses.iter().map(|address| resolve(address)).collect::<Result<Vec<_>, _>>()?;
    let listener = TcpListener::bind(&*addresses[hosts.own])
        .and_then(|listener| listener.set_nonblocking(true).map(|()| listener))
        .map_err(|cause| Problem::Listen(hosts.addresses[hosts.own].clone(), cause))?;

    let sockets = addresses.iter().map(|_| None).collect();
    let starts = terms.starts.clone();
    let mut meeting = Meeting { hosts, terms, began, timeout, sockets, starts, objection: None };
    let met = (0..hosts.own).try_for_each(|process| meeting.dial(process, &addresses[process]));
    let met = met.and_then(|()| meeting.answer(&listener));
    meeting.objection.map_or(met, Err).map(|()| (meeting.sockets, meeting.starts))
}

fn resolve(address: &str) -> Result<Vec<SocketAddr>, Problem> {
    let invalid = |cause: &dyn std::fmt::Display| Problem::Settings(format!("`{address}` is not a HOST:PORT: {cause}"));
    let found: Vec<_> = address.to_socket_addrs().map_err(|cause| invalid(&cause))?.collect();
    if found.iter().all(|found| found.port() == 0) { Err(invalid(&"no peer can dial port 0")) } else { Ok(found) }
}

struct Meeting<'a> {
    hosts: &'a Hosts,
    terms: &'a Terms,
    began: Instant,
    timeout: Duration,
    sockets: Vec<Option<TcpStream>>,
    starts: Vec<u64>,
    /// The first reason found not to run with a peer.
    objection: Option<Problem>,
}

impl Meeting<'_> {
    fn time_left(&self) -> Duration {
        self.timeout.saturating_sub(self.began.elapsed())
    }

    /// The standard library cannot accept under a deadline. A nap adds a sixteenth to the wait so far, at most.
    fn nap(&self) {
        let nap = (self.began.elapsed() / 16).clamp(Duration::from_micros(100), Duration::from_millis(50));
        std::thread::sleep(nap.min(self.time_left()));
    }

    fn dial(&mut self, process: usize, addresses: &[SocketAddr]) -> Result<(), Problem> {
        let ours = Greeting::new(self.hosts, process, self.terms);
        while !self.time_left().is_zero() {
            if let Some((socket, theirs)) = addresses.iter().find_map(|address| self.call(address, &ours).ok()) {
                self.admit(socket, &ours, &theirs);
                return Ok(());
            }
            self.nap();
        }
        Err(Problem::Absent(vec![self.hosts.peer(process)], self.timeout))
    }

    fn call(&self, address: &SocketAddr, ours: &Greeting) -> io::Result<(TcpStream, Greeting)> {
        let socket = TcpStream::connect_timeout(address, self.time_left())?;
        // TCP lets a call to an unused local port be answered by the caller itself.
        if socket.local_addr()? == *address {
            return Err(ErrorKind::ConnectionRefused.into());
        }
        self.greet(&socket, ours)?;
        let mut caller = Caller { socket, heard: Vec::new() };
        loop {
            caller.socket.set_read_timeout(Some(self.time_left()))?;
            if let Some(theirs) = caller.listen()? {
                caller.socket.set_read_timeout(None)?;
                return Ok((caller.socket, theirs));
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
        // From a process that is no peer by its own account. It explains an absence, but ends no run.
        let mut misfit = None;
        loop {
            let absent: Vec<_> = self.hosts.others().filter(|&process| self.sockets[process].is_none()).collect();
            if absent.is_empty() {
                return Ok(());
            } else if self.time_left().is_zero() {
                let absent = absent.into_iter().map(|process| self.hosts.peer(process)).collect();
                return Err(misfit.unwrap_or(Problem::Absent(absent, self.timeout)));
            }
            match listener.accept().and_then(|(socket, _)| socket.set_nonblocking(true).map(|()| socket)) {
                Ok(socket) => callers.push_back(Caller { socket, heard: Vec::new() }),
                Err(_) => self.nap(),
            }
            for mut caller in std::mem::take(&mut callers) {
                match caller.listen() {
                    Ok(None) => callers.push_back(caller),
                    Ok(Some(theirs)) => misfit = self.reply(caller.socket, &theirs).or(misfit),
                    Err(_) => {}
                }
            }
            if callers.len() > self.sockets.len() + STRAYS {
                callers.pop_front();
            }
        }
    }

    /// Admits a caller that claims the place of an absent process; of any other, returns what is wrong with it.
    fn reply(&mut self, socket: TcpStream, theirs: &Greeting) -> Option<Problem> {
        let ours = Greeting::new(self.hosts, theirs.from, self.terms);
        let fits = (theirs.processes, theirs.to) == (ours.processes, ours.from);
        if fits && !self.hosts.others().any(|process| process == theirs.from && self.sockets[process].is_none()) {
            return Some(Problem::Settings(format!("two processes claim to be process {}", theirs.from)));
        }
        self.greet(&socket, &ours).ok()?;
        if fits {
            self.admit(socket, &ours, theirs);
            return None;
        }
        Some(Problem::Mismatch(format!("a caller at {}", socket.peer_addr().ok()?.ip()), ours.objection(theirs)?))
    }

    fn admit(&mut self, socket: TcpStream, ours: &Greeting, theirs: &Greeting) {
        if let Some(objection) = ours.objection(theirs) {
            self.objection.get_or_insert(Problem::Mismatch(self.hosts.peer(ours.to).to_string(), objection));
        }
        self.starts.retain(|tick| theirs.terms.starts.contains(tick));
        self.sockets[ours.to] = Some(socket);
    }
}

/// A connection that has yet to say who it is.
struct Caller {
    socket: TcpStream,
    heard: Vec<u8>,
}

impl Caller {
    /// Reads what has come, and returns the greeting once it is whole.
    fn listen(&mut self) -> io::Result<Option<Greeting>> {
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
