//! Rollback netcode: a peer never waits for the other's input. It guesses, and replays what it guessed wrong.

use crate::battle::Battle;
use crate::input::{Input, Inputs, Player};
use heddle_ecs::{Snapshot, StateError};
use std::collections::VecDeque;

/// A tick that ran on a guess.
struct Guessed {
    before: Snapshot,
    local: Input,
}

pub struct Peer {
    pub battle: Battle,
    pub rollbacks: u64,
    player: Player,
    /// The latest remote input that was used. The guess is always that it is still held.
    remote: Input,
    /// Oldest first.
    guessed: VecDeque<Guessed>,
    /// Remote inputs that came before their tick.
    early: VecDeque<Input>,
    /// Snapshots whose memory can be used again.
    spare: Vec<Snapshot>,
}

impl Peer {
    pub fn new(player: Player, battle: Battle) -> Self {
        Self {
            battle,
            rollbacks: 0,
            player,
            remote: Input::default(),
            guessed: VecDeque::new(),
            early: VecDeque::new(),
            spare: Vec::new(),
        }
    }

    /// Runs the next tick.
    pub fn advance(&mut self, local: Input) -> Result<(), StateError> {
        if let Some(remote) = self.early.pop_front() {
            self.remote = remote;
        } else {
            let Battle { world, schedule, registry } = &self.battle;
            let mut before = self.spare.pop().unwrap_or_default();
            schedule.snapshot_into(world, registry, &mut before)?;
            self.guessed.push_back(Guessed { before, local });
        }
        self.tick(local)
    }

    /// Takes the other player's next input. They arrive in order.
    pub fn receive(&mut self, remote: Input) -> Result<(), StateError> {
        let Some(Guessed { before, local }) = self.guessed.pop_front() else {
            self.early.push_back(remote);
            return Ok(());
        };
        if remote != self.remote {
            self.rollbacks += 1;
            self.remote = remote;
            let Battle { world, schedule, registry } = &mut self.battle;
            schedule.restore(world, registry, &before)?;
            self.tick(local)?;
            // The later ticks run again on the new guess.
            for _ in 0..self.guessed.len() {
                let Guessed { before, local } = self.guessed.pop_front().expect("counted above");
                self.spare.push(before);
                self.advance(local)?;
            }
        }
        self.spare.push(before);
        Ok(())
    }

    fn tick(&mut self, local: Input) -> Result<(), StateError> {
        Ok(self.battle.tick(match self.player {
            Player::A => Inputs { a: local, b: self.remote },
            Player::B => Inputs { a: self.remote, b: local },
        })?)
    }
}
