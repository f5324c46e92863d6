//! One of two players, over UDP. ggrs exchanges the orders and says when to rewind, and a timeline does as it says.

use super::spectators::Broadcast;
use crate::game::{FIRST_TICK, Order, Orders, Side, TICK};
use crate::screen::Screen;
use crate::script::blind_order;
use ggrs::{DesyncDetection, GgrsEvent, P2PSession, PlayerType, SessionBuilder, SessionState, UdpNonBlockingSocket};
use heddle_ecs::rollback::Timeline;
use heddle_examples::cli::Outcome;
use std::net::SocketAddr;
use std::thread::sleep;
use std::time::{Duration, Instant};

/// How long the other player may be silent in a game.
const SILENCE: Duration = Duration::from_secs(3);
/// How long a script waits for the other player to start. A person can give up when they like.
const PATIENCE: Duration = Duration::from_secs(10);
/// How long a script stays once it is done, in case its last orders were lost and must be sent again.
const FAREWELL: Duration = Duration::from_millis(600);
const POLL: Duration = Duration::from_millis(1);
/// The players compare hashes once in so many ticks.
const CHECK_INTERVAL: u32 = 10;

struct Config;

impl ggrs::Config for Config {
    type Input = Order;
    /// An order is given once, so the best guess is that the other side waits.
    type InputPredictor = ggrs::PredictDefault;
    type State = ();
    type Address = SocketAddr;
}

pub struct Connection {
    session: P2PSession<Config>,
    peer: SocketAddr,
    side: Side,
    broadcast: Broadcast,
    /// How many frames to sit out, so that the other player can catch up.
    frames_ahead: u32,
}

impl Connection {
    /// Takes `port` for the game and for spectators.
    pub fn open(port: u16, peer: &str, side: Side) -> Outcome<Self> {
        let peer = super::resolve(peer)?;
        if peer.ip().is_loopback() && peer.port() == port {
            return Err("--peer names this player's own port; give each player another".into());
        }
        let socket = UdpNonBlockingSocket::bind_to_port(port)
            .map_err(|error| format!("cannot listen on port {port}: {error}"))?;
        let session = SessionBuilder::new()
            .with_fps((1000 / TICK.as_millis()) as usize)?
            .with_disconnect_timeout(SILENCE)
            .with_desync_detection_mode(DesyncDetection::On { interval: CHECK_INTERVAL })
            .add_player(PlayerType::Local, side as usize)?
            .add_player(PlayerType::Remote(peer), side.enemy() as usize)?
            .start_p2p_session(socket)?;
        Ok(Self { session, peer, side, broadcast: Broadcast::open(port, peer), frames_ahead: 0 })
    }

    /// Lets the script play `ticks` ticks, as fast as the other player does.
    pub fn play_script(mut self, timeline: &mut Timeline<Orders>, ticks: u64) -> Outcome {
        let start = Instant::now();
        while !self.is_running()? {
            if start.elapsed() > PATIENCE {
                return Err(format!("the other player at {} does not answer", self.peer).into());
            }
            sleep(POLL);
        }
        let end = FIRST_TICK.saturating_add(ticks);
        // ggrs corrects a guess only on its way to a new tick, so this runs a few ticks past the end.
        while timeline.unconfirmed().start < end {
            let order = blind_order(timeline.world().seed(), timeline.next_tick(), self.side);
            if !self.step(timeline, order, end)? {
                sleep(POLL);
            }
        }
        timeline.rewind(end)?;
        let done = Instant::now();
        while done.elapsed() < FAREWELL {
            self.session.poll_remote_clients();
            sleep(POLL);
        }
        self.broadcast.end(timeline)
    }

    /// Lets a person play until they quit.
    pub fn play(mut self, timeline: &mut Timeline<Orders>) -> Outcome {
        let mut screen = Screen::open(self.side)?;
        let mut explosions = timeline.watch();
        let mut order = None;
        while !screen.should_quit() {
            if self.frames_ahead > 0 {
                self.frames_ahead -= 1;
            } else if self.is_running()? {
                // If the tick must wait for the other player, so does its order.
                let given = *order.get_or_insert_with(|| screen.controls.next_order());
                if self.step(timeline, given, u64::MAX)? {
                    order = None;
                }
            }
            screen.show_for_a_tick(timeline.world(), &explosions.take())?;
        }
        self.broadcast.end(timeline)
    }

    fn is_running(&mut self) -> Outcome<bool> {
        self.session.poll_remote_clients();
        self.heed_events()?;
        Ok(self.session.current_state() == SessionState::Running)
    }

    /// Tries to run the next tick with `order`, and says whether it did. No tick from `end` on is confirmed.
    fn step(&mut self, timeline: &mut Timeline<Orders>, order: Order, end: u64) -> Outcome<bool> {
        let tick = timeline.next_tick();
        self.session.add_local_input(self.side as usize, order)?;
        let requests = self.session.advance_frame()?;
        self.heed_events()?;
        timeline.answer(requests)?;
        timeline.confirm(timeline.confirmable(&self.session).min(end))?;
        self.broadcast.send(timeline)?;
        Ok(timeline.next_tick() > tick)
    }

    fn heed_events(&mut self) -> Outcome {
        for event in self.session.events() {
            match event {
                GgrsEvent::Disconnected { addr } => {
                    return Err(format!("the other player at {addr} has vanished").into());
                }
                GgrsEvent::DesyncDetected { frame, .. } => {
                    let remedy = "both need the same --seed and --units, and each another --player";
                    return Err(format!("the two players' games differ after {frame} ticks; {remedy}").into());
                }
                GgrsEvent::WaitRecommendation { skip_frames } => self.frames_ahead = skip_frames,
                _ => {}
            }
        }
        Ok(())
    }
}
