//! One system or run condition in a schedule, with what it keeps for each world.

use super::access::{DeclaredAccess, WorldUse};
use super::body::Body;
use super::id::SystemId;
use super::run::Setup;
use crate::base::{Cause, Failures};
use crate::world::World;
use crate::world::changes::collector::{Collector, CollectorOptions};
use crate::world::changes::events::Position;
use crate::world::commands::Arena;
use heddle_storage::{Interest, Stamp};
use std::ops::{Index, IndexMut};

/// Stands for one of the worlds that a schedule has met.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct WorldIndex(pub(crate) usize);

impl WorldIndex {
    /// The slot of systems that use no world.
    pub(crate) const NO_WORLD: Self = Self(0);
    const FIRST_WORLD: Self = Self(1);
}

/// A value for each of some slots.
pub(crate) struct PerWorld<T> {
    /// Most schedules meet one world, and a small system's run costs little but the pointers that it follows.
    first_world: Option<T>,
    others: Vec<Option<T>>,
}

impl<T> Default for PerWorld<T> {
    fn default() -> Self {
        Self { first_world: None, others: Vec::new() }
    }
}

impl<T> PerWorld<T> {
    #[inline]
    fn place(&mut self, slot: WorldIndex) -> &mut Option<T> {
        if slot == WorldIndex::FIRST_WORLD {
            return &mut self.first_world;
        }
        if slot.0 >= self.others.len() {
            self.others.resize_with(slot.0 + 1, || None);
        }
        &mut self.others[slot.0]
    }

    #[inline]
    pub(crate) fn get(&self, slot: WorldIndex) -> Option<&T> {
        if slot == WorldIndex::FIRST_WORLD { &self.first_world } else { self.others.get(slot.0)? }.as_ref()
    }

    #[inline]
    pub(crate) fn get_mut(&mut self, slot: WorldIndex) -> Option<&mut T> {
        if slot == WorldIndex::FIRST_WORLD { &mut self.first_world } else { self.others.get_mut(slot.0)? }.as_mut()
    }

    #[inline]
    pub(crate) fn get_or_default(&mut self, slot: WorldIndex) -> &mut T
    where
        T: Default,
    {
        self.place(slot).get_or_insert_default()
    }

    pub(crate) fn set(&mut self, slot: WorldIndex, value: T) {
        *self.place(slot) = Some(value);
    }

    pub(crate) fn remove(&mut self, slot: WorldIndex) {
        if self.get(slot).is_some() {
            crate::base::discard(self.place(slot).take());
        }
    }
}

impl<T> Index<WorldIndex> for PerWorld<T> {
    type Output = T;

    #[inline]
    fn index(&self, slot: WorldIndex) -> &T {
        self.get(slot).expect("a system is bound to a world before it runs there")
    }
}

impl<T> IndexMut<WorldIndex> for PerWorld<T> {
    #[inline]
    fn index_mut(&mut self, slot: WorldIndex) -> &mut T {
        self.get_mut(slot).expect("a system is bound to a world before it runs there")
    }
}

/// What a unit keeps for one world, whatever its parameters' types.
#[derive(Default)]
pub(crate) struct PerWorldState {
    /// Change filters pass what was marked after this.
    pub(crate) last_run: Stamp,
    /// The hash of the unit's name, which keys its random numbers.
    pub(crate) stream: u64,
    /// A tick of the schedule, and how often the unit has run in it.
    pub(crate) runs: (u64, u64),
    pub(crate) arena: Arena,
    /// Of its readers of events and removals, in the order of its parameters.
    pub(crate) positions: Vec<Position>,
    /// In the order of its parameters.
    pub(crate) collectors: Vec<Collector>,
    pub(crate) interests: Vec<Interest>,
}

impl PerWorldState {
    pub(crate) fn keep_position(&mut self, position: Position) -> Position {
        self.positions.push(position.clone());
        position
    }

    /// How often the unit has already run in `tick`.
    #[inline]
    pub(crate) fn repeat_in(&self, tick: u64) -> u64 {
        if self.runs.0 == tick { self.runs.1 } else { 0 }
    }

    /// Counts an update in the schedule's `tick`, whose writes were marked `now`.
    #[inline]
    pub(crate) fn ran(&mut self, tick: u64, now: Stamp) {
        (self.runs, self.last_run) = ((tick, self.repeat_in(tick) + 1), now);
    }
}

/// A unit's place in its schedule's list.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct RunnableId(pub(crate) usize);

impl RunnableId {
    #[inline]
    pub(crate) fn of(self, units: &[Option<Runnable>]) -> &Runnable {
        units[self.0].as_ref().expect("a node's units exist")
    }

    #[inline]
    pub(crate) fn of_mut(self, units: &mut [Option<Runnable>]) -> &mut Runnable {
        units[self.0].as_mut().expect("a node's units exist")
    }
}

/// A unit's part in the current run.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Part {
    Skipped,
    Runs,
    /// A run condition that counts as true without being asked.
    Waived,
}

pub(crate) struct Runnable {
    pub(crate) body: Body,
    pub(crate) bindings: PerWorld<PerWorldState>,
    pub(crate) part: Part,
    /// Left by the thread that ran it, for the owner to report.
    pub(crate) failure: Option<Cause>,
    /// With no world to use, it runs once a step: the latest, and what it said.
    pub(crate) last_step: u64,
    pub(crate) verdict: bool,
    pub(crate) node: SystemId,
    pub(crate) name: String,
    pub(crate) needs: Box<DeclaredAccess>,
}

impl Runnable {
    pub(crate) fn new(node: SystemId, name: String, mut body: Body, collectors: Vec<CollectorOptions>) -> Self {
        let mut needs = Box::new(DeclaredAccess::with_collectors(collectors));
        body.binds().declare(&mut needs);
        let bindings = PerWorld::default();
        Self { body, bindings, part: Part::Skipped, failure: None, last_step: 0, verdict: false, node, name, needs }
    }

    /// Where it keeps its state while it runs on the world of `slot`.
    #[inline]
    pub(crate) fn slot(&self, slot: WorldIndex) -> WorldIndex {
        if self.needs.reach == WorldUse::Nothing { WorldIndex::NO_WORLD } else { slot }
    }

    /// Sets its parameters up for `world`, whose slot is `slot`, unless that is done.
    pub(crate) fn bind(&mut self, slot: WorldIndex, world: Option<&mut World>) {
        let slot = self.slot(slot);
        if self.bindings.get(slot).is_none() && (world.is_some() || self.needs.reach == WorldUse::Nothing) {
            let mut binding =
                PerWorldState { stream: xxhash_rust::xxh3::xxh3_64(self.name.as_bytes()), ..PerWorldState::default() };
            self.body
                .binds()
                .bind(slot, &mut Setup { world, binding: &mut binding, collectors: &self.needs.collectors });
            self.bindings.set(slot, binding);
        }
    }

    pub(crate) fn unbind(&mut self, slot: WorldIndex) {
        self.bindings.remove(slot);
        self.body.binds().unbind(slot);
    }

    pub(crate) fn report(&mut self, failures: &mut Failures) {
        if let Some(cause) = self.failure.take() {
            failures.push(&self.name, cause);
        }
    }
}
