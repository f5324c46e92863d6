//! A simulated network, which delays packets and loses some.

use heddle_ecs::Rng;
use std::collections::VecDeque;

/// How bad the network is.
#[derive(Clone, Copy)]
pub struct Weather {
    /// How many frames a packet takes.
    pub delay: u64,
    /// The share of packets that are lost, below 1.
    pub loss: f64,
}

/// Packets on their way in one direction.
struct Wire<T> {
    weather: Weather,
    rng: Rng,
    /// Each with the frame in which it arrives.
    packets: VecDeque<(u64, T)>,
}

impl<T> Wire<T> {
    fn send(&mut self, frame: u64, packet: T) {
        if !self.rng.chance(self.weather.loss) {
            self.packets.push_back((frame + self.weather.delay, packet));
        }
    }

    fn receive(&mut self, frame: u64) -> Option<T> {
        let has_arrived = self.packets.front()?.0 <= frame;
        if has_arrived { self.packets.pop_front().map(|(_, packet)| packet) } else { None }
    }
}

/// Carries messages one way, in order. Each packet repeats all that the other end has not yet acknowledged.
pub struct Link<T> {
    /// The number of the first message of `unacknowledged`.
    acknowledged: usize,
    unacknowledged: Vec<T>,
    /// How many messages the other end has.
    delivered: usize,
    outward: Wire<(usize, Vec<T>)>,
    homeward: Wire<usize>,
}

impl<T: Clone> Link<T> {
    pub fn new(weather: Weather, rng: &Rng) -> Self {
        Self {
            acknowledged: 0,
            unacknowledged: Vec::new(),
            delivered: 0,
            outward: Wire { weather, rng: rng.for_key(0), packets: VecDeque::new() },
            homeward: Wire { weather, rng: rng.for_key(1), packets: VecDeque::new() },
        }
    }

    pub fn send(&mut self, message: T) {
        self.unacknowledged.push(message);
    }

    /// Lets one frame pass, in which each end sends a packet. Returns the messages that arrive for the first time.
    pub fn carry(&mut self, frame: u64) -> Vec<T> {
        while let Some(count) = self.homeward.receive(frame) {
            self.unacknowledged.drain(..count - self.acknowledged);
            self.acknowledged = count;
        }
        self.outward.send(frame, (self.acknowledged, self.unacknowledged.clone()));
        let mut arrived = Vec::new();
        while let Some((first, messages)) = self.outward.receive(frame) {
            arrived.extend(messages.into_iter().skip(self.delivered + arrived.len() - first));
        }
        self.delivered += arrived.len();
        self.homeward.send(frame, self.delivered);
        arrived
    }
}
