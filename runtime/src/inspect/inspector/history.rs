//! Snapshots of the recent ticks, within a budget of memory.

use crate::schedule::Schedule;
use crate::state::{OnMismatch, Registry, Snapshot};
use crate::world::World;
use std::collections::VecDeque;

const MOST_TICKS: usize = 1000;

pub(super) struct History {
    budget: usize,
    /// Each with the tick that was about to begin, oldest first.
    snapshots: VecDeque<(u64, Snapshot)>,
    /// Why the latest tick was not kept, if it was not.
    problem: Option<String>,
    /// The latest ticks that were looked at. Two are enough to compare one with another.
    past_worlds: Vec<PastWorld>,
}

/// A world that was made from a snapshot, only to be looked at.
struct PastWorld {
    tick: u64,
    world: World,
}

impl Drop for PastWorld {
    /// No hook ran as its components were made, so none may run as they are dropped.
    fn drop(&mut self) {
        self.world.store.clear_without_hooks();
    }
}

impl History {
    pub(super) fn new(budget: usize) -> Self {
        Self { budget, snapshots: VecDeque::new(), problem: None, past_worlds: Vec::new() }
    }

    pub(super) fn clear(&mut self) {
        *self = Self::new(self.budget);
    }

    /// Keeps the present. Any later ticks that are held are of a future that was abandoned, and are dropped.
    pub(super) fn record(&mut self, schedule: &Schedule, world: &World, registry: &Registry) {
        let tick = world.tick_count();
        self.past_worlds.retain(|past| past.tick < tick);
        let mut spare = None;
        while self.snapshots.back().is_some_and(|(held, _)| *held >= tick) {
            spare = self.snapshots.pop_back();
        }
        let expected = self.snapshots.back().map_or(0, |(_, snapshot)| snapshot.bytes());
        if spare.is_none() && (self.snapshots.len() == MOST_TICKS || self.bytes() + expected > self.budget) {
            spare = self.snapshots.pop_front();
        }
        // This spares a world that is far too large the copy that would show it.
        if world.len() * size_of::<heddle_storage::Entity>() >= self.budget {
            return self.give_up(self.too_large());
        }
        let (_, mut snapshot) = spare.unwrap_or_default();
        if let Err(error) = schedule.snapshot_into(world, registry, &mut snapshot) {
            return self.give_up(error.to_string());
        }
        self.problem = None;
        self.snapshots.push_back((tick, snapshot));
        while self.bytes() > self.budget {
            self.snapshots.pop_front();
        }
        if self.snapshots.is_empty() {
            self.give_up(self.too_large());
        }
    }

    fn too_large(&self) -> String {
        format!(
            "one tick takes more than the budget of {} bytes; raise it with `Inspector::history_bytes`",
            self.budget
        )
    }

    fn give_up(&mut self, problem: String) {
        self.clear();
        self.problem = Some(problem);
    }

    fn bytes(&self) -> usize {
        self.snapshots.iter().map(|(_, snapshot)| snapshot.bytes()).sum()
    }

    pub(super) fn snapshots(&self) -> impl DoubleEndedIterator<Item = (u64, &Snapshot)> {
        self.snapshots.iter().map(|(tick, snapshot)| (*tick, snapshot))
    }

    pub(super) fn snapshot(&self, tick: u64) -> Result<&Snapshot, String> {
        let found = self.snapshots().find(|&(held, _)| held == tick);
        found
            .map(|(_, snapshot)| snapshot)
            .ok_or_else(|| self.problem.clone().unwrap_or(format!("tick {tick} is not kept")))
    }

    /// Makes the worlds that [`Self::world`] gives for `ticks`, where their snapshots are kept.
    pub(super) fn revive(&mut self, ticks: &[u64], registry: &Registry) {
        self.past_worlds.retain(|past| ticks.contains(&past.tick));
        for &tick in ticks {
            if self.world(tick).is_err()
                && let Ok(snapshot) = self.snapshot(tick)
            {
                let mut past = PastWorld { tick, world: World::new() };
                if past.world.restore_checked(registry, snapshot, OnMismatch::Report).is_ok() {
                    self.past_worlds.push(past);
                }
            }
        }
    }

    /// The world as it was before `tick`, which was [revived](Self::revive).
    pub(super) fn world(&self, tick: u64) -> Result<&World, String> {
        self.snapshot(tick)?;
        let found = self.past_worlds.iter().find(|past| past.tick == tick);
        found.map(|past| &past.world).ok_or_else(|| format!("tick {tick} cannot be restored"))
    }

    /// What the page's slider shows.
    pub(super) fn summary(&self) -> serde_json::Value {
        let first = self.snapshots.front().map(|(tick, _)| tick);
        serde_json::json!({"first": first, "bytes": self.bytes(), "budget": self.budget, "problem": self.problem})
    }
}
