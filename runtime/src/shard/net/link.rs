//! A socket that never fails, as far as timely can tell.
//!
//! Timely's network threads panic on any I/O error, and the poison that they spread can panic again in a destructor,
//! which aborts. So this passes on whole frames only, turns a broken connection into timely's own end-of-stream
//! frame, and drops what can no longer be written. The worker learns of it from [`ClosedPeers`].

use super::Hosts;
use parking_lot::{Condvar, Mutex};
use std::io::{self, ErrorKind, Read, Write};
use std::net::{Shutdown, TcpStream};
use std::sync::Arc;
use std::time::Instant;
use timely::communication::allocator::zero_copy::stream::Stream;
use timely::communication::networking::MessageHeader;

const END_OF_STREAM: MessageHeader =
    MessageHeader { channel: 0, source: 0, target_lower: 0, target_upper: 0, length: 0, seqno: 0 };

/// The least room that a read from the socket is given.
const READ_SIZE: usize = 1 << 16;

/// Which processes will send nothing more. All that they did send is with the worker by then.
pub(super) struct ClosedPeers {
    closed: Mutex<Vec<usize>>,
    changed: Condvar,
    peers: usize,
}

impl ClosedPeers {
    pub(super) fn new(hosts: &Hosts) -> Self {
        Self { closed: Mutex::default(), changed: Condvar::new(), peers: hosts.others().count() }
    }

    /// The processes, in the order that their connections closed.
    pub(super) fn list(&self) -> Vec<usize> {
        self.closed.lock().clone()
    }

    pub(super) fn await_all(&self, deadline: Instant) {
        self.changed.wait_while_until(&mut self.closed.lock(), |closed| closed.len() < self.peers, deadline);
    }

    fn add(&self, process: usize) {
        self.closed.lock().push(process);
        self.changed.notify_all();
    }
}

pub(super) struct ShieldedSocket {
    socket: Arc<TcpStream>,
    process: usize,
    closed_peers: Arc<ClosedPeers>,
    /// `..given` is with timely, `given..whole` is whole frames, and `whole..filled` is the start of the next.
    buffer: Vec<u8>,
    given: usize,
    whole: usize,
    filled: usize,
    ended: bool,
}

impl ShieldedSocket {
    pub(super) fn new(socket: impl Into<Arc<TcpStream>>, process: usize, closed_peers: Arc<ClosedPeers>) -> Self {
        let socket = socket.into();
        Self { socket, process, closed_peers, buffer: Vec::new(), given: 0, whole: 0, filled: 0, ended: false }
    }

    /// Waits for at least one frame. Timely has passed on all earlier ones by now.
    fn refill(&mut self) {
        self.buffer.copy_within(self.whole..self.filled, 0);
        self.filled -= self.whole;
        self.given = 0;
        self.whole = 0;
        loop {
            let next = MessageHeader::try_read(&self.buffer[self.whole..self.filled]);
            if let Some(frame) = next.filter(|frame| frame.length > 0) {
                self.whole += frame.required_bytes();
                continue;
            }
            if self.whole > 0 {
                return;
            }
            // A frame of no length is the peer's own end of stream.
            if next.is_some() || !self.receive() {
                return self.end();
            }
        }
    }

    /// Reads what has come, and returns whether the connection still stands.
    fn receive(&mut self) -> bool {
        self.buffer.resize(self.buffer.len().max(self.filled + READ_SIZE), 0);
        match (&*self.socket).read(&mut self.buffer[self.filled..]) {
            Ok(count) => {
                self.filled += count;
                count > 0
            }
            Err(error) => error.kind() == ErrorKind::Interrupted,
        }
    }

    /// Timely's thread exits at the frame that this leaves, and wakes the worker as it does.
    fn end(&mut self) {
        self.buffer.clear();
        END_OF_STREAM.write_to(&mut self.buffer).expect("a vector takes any write");
        self.whole = self.buffer.len();
        self.filled = self.buffer.len();
        self.ended = true;
        // A peer that is leaving waits for this, as proof that its last words arrived.
        _ = self.socket.shutdown(Shutdown::Both);
        self.closed_peers.add(self.process);
    }
}

impl Read for ShieldedSocket {
    fn read(&mut self, out: &mut [u8]) -> io::Result<usize> {
        if self.given == self.whole && !self.ended {
            self.refill();
        }
        let count = (&self.buffer[self.given..self.whole]).read(out)?;
        self.given += count;
        Ok(count)
    }
}

impl Write for ShieldedSocket {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        if (&*self.socket).write_all(bytes).is_err() {
            // Nothing may follow a gap, and the reading half must notice.
            _ = self.socket.shutdown(Shutdown::Both);
        }
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

impl Stream for ShieldedSocket {
    fn try_clone(&self) -> io::Result<Self> {
        Ok(Self::new(self.socket.clone(), self.process, self.closed_peers.clone()))
    }

    fn set_nonblocking(&self, nonblocking: bool) -> io::Result<()> {
        self.socket.set_nonblocking(nonblocking)
    }

    fn shutdown(&self, how: Shutdown) -> io::Result<()> {
        _ = self.socket.shutdown(how);
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use std::net::TcpListener;

    #[test]
    fn a_stream_cut_at_any_byte_yields_its_whole_frames_and_a_clean_end() {
        let frame = |length| {
            let mut bytes = Vec::new();
            MessageHeader { length, ..END_OF_STREAM }.write_to(&mut bytes).unwrap();
            [bytes, vec![7; length]].concat()
        };
        let first = frame(8);
        let end = frame(0);
        let sent = [first.clone(), frame(16), end.clone()].concat();
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        for cut in 0..=sent.len() {
            TcpStream::connect(listener.local_addr().unwrap()).unwrap().write_all(&sent[..cut]).unwrap();
            let closed_peers =
                Arc::new(ClosedPeers::new(&Hosts { addresses: vec![String::new(); 2], own: 0, listen_at: None }));
            let mut read = Vec::new();
            ShieldedSocket::new(listener.accept().unwrap().0, 1, closed_peers.clone()).read_to_end(&mut read).unwrap();

            let whole = [sent.len() - end.len(), first.len(), 0].into_iter().find(|&whole| whole <= cut).unwrap();
            assert_eq!(read, [&sent[..whole], &end].concat(), "cut at {cut}");
            assert_eq!(closed_peers.list(), [1]);
        }
    }
}
