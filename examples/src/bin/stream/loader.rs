//! A loader: builds sectors of the sky on its own thread, with no access to the world.

use crate::sky::{Catalogue, Orbit, Pos, Star};
use heddle_ecs::Inbox;
use heddle_ecs::prelude::*;
use heddle_examples::cli::Outcome;
use std::sync::mpsc::{Receiver, channel};

/// A star and its planets.
const SYSTEM_SIZE: u64 = 8;
/// The entities of one buffer. A tick applies at most one buffer from each loader, so this bounds the delay.
const SECTOR_SIZE: u64 = 256 * SYSTEM_SIZE;

/// What there is to load.
#[derive(Clone, Copy)]
pub struct Survey {
    pub entities: u64,
    pub seed: u64,
}

impl Survey {
    pub fn sectors(self) -> u64 {
        self.entities.div_ceil(SECTOR_SIZE)
    }

    /// Builds each of `sectors` while the one before it waits for a tick, and returns once the last is in the world.
    pub fn load(self, sectors: impl Iterator<Item = u64>, inbox: &Inbox) -> Outcome {
        let mut in_flight: Option<Receiver<()>> = None;
        for sector in sectors {
            let mut buffer = self.build(sector)?;
            // The buffer's last command signs for it. If the world is dropped first, so is the sender.
            let (sign, receipt) = channel();
            buffer.run(move |_| _ = sign.send(()));
            if let Some(previous) = in_flight.replace(receipt) {
                previous.recv()?;
            }
            inbox.submit(sector, buffer)?;
        }
        Ok(in_flight.map_or(Ok(()), |last| last.recv())?)
    }

    fn build(self, sector: u64) -> Outcome<CommandBuffer> {
        let mut buffer = CommandBuffer::new();
        let mut rng = Rng::from_seed(self.seed).for_key(sector);
        let start = sector * SECTOR_SIZE;
        let end = self.entities.min(start.saturating_add(SECTOR_SIZE));
        for first in (start..end).step_by(SYSTEM_SIZE as usize) {
            let number = Catalogue(first / SYSTEM_SIZE);
            let place = [rng.range(-1e4..1e4), rng.range(-1e4..1e4)];
            let velocity = [rng.range(-1.0..1.0), rng.range(-1.0..1.0)];
            let star = buffer.spawn((number, Pos(place), Star { velocity }));
            for _ in 1..SYSTEM_SIZE.min(end - first) {
                let radius = rng.range(1.0..50.0);
                let angle = rng.range(0.0..std::f32::consts::TAU);
                // The star has no id yet. The closure is given it when the buffer is applied.
                buffer.spawn_with(star, move |star| (number, Pos(place), Orbit { star, radius, angle }))?;
            }
        }
        Ok(buffer)
    }
}
