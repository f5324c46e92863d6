//! Spectators, over TCP. A player sends deltas of its confirmed ticks, and a spectator runs no system at all.
//!
//! Each message is its length in four bytes, and then a delta. The first leads from an empty world to the game, so a
//! spectator can join at any time. An empty message ends the game.

use crate::game::{self, Orders, Side};
use crate::screen::Screen;
use heddle_ecs::rollback::Timeline;
use heddle_ecs::{Delta, Snapshot, World};
use heddle_examples::cli::{self, Outcome};
use std::io::{self, Read, Write};
use std::net::{Ipv4Addr, SocketAddr, TcpListener, TcpStream};
use std::sync::Arc;
use std::sync::mpsc::{SyncSender, sync_channel};
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

const MAX_SPECTATORS: usize = 16;
/// A spectator that falls this many messages behind is dropped, so that it never holds the players up.
const MAX_BACKLOG: usize = 4096;
/// How long one end waits for the other.
const PATIENCE: Duration = Duration::from_secs(10);

/// A player's end.
pub struct Broadcast {
    listener: Option<TcpListener>,
    /// Each spectator has a thread that writes to it.
    spectators: Vec<(SyncSender<Arc<[u8]>>, JoinHandle<io::Result<()>>)>,
    /// The state that they all have.
    sent: Snapshot,
}

impl Broadcast {
    /// Takes spectators on `port`. If the other player is on this machine, so must they be.
    pub fn open(port: u16, peer: SocketAddr) -> Self {
        let interface = if peer.ip().is_loopback() { Ipv4Addr::LOCALHOST } else { Ipv4Addr::UNSPECIFIED };
        let listener =
            TcpListener::bind((interface, port)).and_then(|listener| listener.set_nonblocking(true).map(|()| listener));
        if let Err(error) = &listener {
            cli::warn(format_args!("nobody can spectate, since TCP port {port} cannot be used: {error}"));
        }
        Self { listener: listener.ok(), spectators: Vec::new(), sent: Snapshot::new() }
    }

    /// Sends what has been confirmed since the last call, and lets new spectators in.
    pub fn send(&mut self, timeline: &Timeline<Orders>) -> Outcome {
        let registry = timeline.registry();
        let confirmed = timeline.confirmed();
        if !self.spectators.is_empty() && self.sent.tick_count() != confirmed.tick_count() {
            let message: Arc<[u8]> = Delta::between(&self.sent, confirmed, registry)?.to_bytes(registry)?.into();
            self.spectators.retain(|(queue, _)| queue.try_send(message.clone()).is_ok());
            self.sent.clone_from(confirmed);
        }
        while self.spectators.len() < MAX_SPECTATORS
            && let Some(Ok((stream, _))) = self.listener.as_ref().map(TcpListener::accept)
        {
            let whole = Delta::between(&World::new().snapshot(registry)?, confirmed, registry)?;
            let (queue, messages) = sync_channel(MAX_BACKLOG);
            queue.send(whole.to_bytes(registry)?.into())?;
            self.spectators.push((queue, thread::spawn(move || write_all(stream, messages))));
            self.sent.clone_from(confirmed);
        }
        Ok(())
    }

    /// Tells the spectators that the game is over, and waits until they have been told.
    pub fn end(mut self, timeline: &Timeline<Orders>) -> Outcome {
        self.send(timeline)?;
        for (queue, writer) in self.spectators {
            _ = queue.try_send(Arc::default());
            drop(queue);
            // A spectator that has left is no concern of the player's.
            _ = writer.join();
        }
        Ok(())
    }
}

fn write_all(mut stream: TcpStream, messages: impl IntoIterator<Item = Arc<[u8]>>) -> io::Result<()> {
    stream.set_nonblocking(false)?;
    stream.set_nodelay(true)?;
    stream.set_write_timeout(Some(PATIENCE))?;
    for message in messages {
        stream.write_all(&[&(message.len() as u32).to_le_bytes(), &message[..]].concat())?;
    }
    Ok(())
}

fn read_message(stream: &mut TcpStream) -> io::Result<Vec<u8>> {
    let mut length = [0; 4];
    stream.read_exact(&mut length)?;
    // Memory is taken as the bytes come, so a false length costs none.
    let mut message = Vec::new();
    let length = u32::from_le_bytes(length);
    let read = stream.take(length.into()).read_to_end(&mut message)?;
    if read == length as usize { Ok(message) } else { Err(io::ErrorKind::UnexpectedEof.into()) }
}

/// The player may be started a moment after the spectator.
fn connect(player: SocketAddr) -> Outcome<TcpStream> {
    let start = Instant::now();
    loop {
        match TcpStream::connect_timeout(&player, PATIENCE) {
            Ok(stream) => return Ok(stream),
            Err(error) if start.elapsed() > PATIENCE / 2 => {
                return Err(format!("no game at {player} answers: {error}").into());
            }
            Err(_) => thread::sleep(Duration::from_millis(20)),
        }
    }
}

/// Follows the game of the player at `address` until it ends, and returns its last state.
pub fn watch(address: &str, is_headless: bool) -> Outcome<World> {
    let player = super::resolve(address)?;
    let mut screen = if is_headless { None } else { Some(Screen::open(Side::Blue)?) };
    let mut stream = connect(player)?;
    stream.set_read_timeout(Some(PATIENCE))?;
    let registry = game::registry();
    let mut world = World::new();
    while !screen.as_ref().is_some_and(Screen::should_quit) {
        let message =
            read_message(&mut stream).map_err(|error| format!("the player at {player} has vanished: {error}"))?;
        if message.is_empty() {
            break;
        }
        world.apply_delta(&registry, &Delta::from_bytes(&registry, &message)?)?;
        if let Some(screen) = &mut screen {
            screen.show(&world, &[], Instant::now())?;
        }
    }
    Ok(world)
}
