//! The world: storage, with side tables, events and collectors kept in step with it.
//!
//! Each structural operation is the store's, followed by [`World::settle`], which costs one test unless something
//! observes the change.

pub(crate) mod changes;
pub(crate) mod commands;
mod components;
mod despawn;
mod entities;
mod entity_mut;
mod handles;
mod lineage;
mod settle;
mod singletons;
mod spawn_options;
pub(crate) mod tables;

pub use crate::base::WorldId;
pub use components::Origin;
pub use entity_mut::EntityMut;
pub use handles::{AnyComponentRef, ComponentRef, SealedEntity};
pub(crate) use lineage::Moment;
pub use lineage::TrackedEntity;
pub(crate) use singletons::{ThreadBound, missing};
pub use spawn_options::SpawnOptions;

use crate::base::{Error, SystemResult};
use crate::world::changes::collector::Collectors;
use crate::world::changes::events::Bus;
use crate::world::changes::indexes::Indexes;
use crate::world::commands::Inbox;
use crate::world::tables::SideTables;
use heddle_storage::{InstructionSet, Note, Store};
use parking_lot::Mutex;
use std::fmt;
use std::sync::{Arc, OnceLock};

/// A change to a schedule. The world knows nothing of schedules, so the argument has its type erased.
pub(crate) type ScheduleEdit = Box<dyn FnOnce(&mut dyn std::any::Any) -> SystemResult + Send>;

/// How far a world has run.
#[derive(Clone, Copy, Default)]
pub(crate) struct Clock {
    pub(crate) ticks: u64,
    /// One more than `ticks` while a tick runs.
    pub(crate) begun: u64,
    pub(crate) elapsed: f64,
}

/// Entities, their components, and singletons.
///
/// A world needs no set-up. It is `Send` and `Sync`, and reading needs only `&World`.
///
/// ```
/// use heddle_ecs::prelude::*;
///
/// struct Hp(u32);
/// impl Component for Hp {}
///
/// let mut world = World::new();
/// let knight = world.spawn(Hp(10));
/// world.get_mut::<Hp>(knight)?.0 -= 2;
///
/// let total: u32 = world.query::<&Hp>().iter().map(|hp| hp.0).sum();
/// assert_eq!(total, 8);
/// # Ok::<(), heddle_ecs::Error>(())
/// ```
///
/// # Panics in user code
/// If a hook, destructor or handler panics, the operation still completes, and then the first panic continues.
/// The world stays consistent and usable.
pub struct World {
    pub(crate) store: Store,
    id: WorldId,
    /// Lets a schedule free what it keeps for this world, once the world is gone.
    pub(crate) alive: Arc<()>,
    pub(crate) seed: u64,
    pub(crate) clock: Clock,
    shut_down: bool,
    pub(crate) side: SideTables,
    pub(crate) bus: Bus,
    pub(crate) collectors: Collectors,
    pub(crate) indexes: Indexes,
    pub(crate) inbox: OnceLock<Inbox>,
    /// Left for the schedule that is ticking this world. The mutex only makes the world `Sync`.
    pub(crate) edits: Mutex<Vec<ScheduleEdit>>,
    pub(crate) lineage: lineage::Lineage,
    /// Kept for its capacity.
    notes: Vec<Note>,
}

impl World {
    /// An empty world, with the seed 0.
    pub fn new() -> Self {
        Self::with_seed(0)
    }

    /// An empty world whose systems draw their [`Rng`](crate::Rng) streams from `seed`.
    pub fn with_seed(seed: u64) -> Self {
        Self {
            store: Store::default(),
            id: WorldId::fresh(),
            alive: Arc::default(),
            seed,
            clock: Clock::default(),
            shut_down: false,
            side: SideTables::default(),
            bus: Bus::default(),
            collectors: Collectors::default(),
            indexes: Indexes::default(),
            inbox: OnceLock::new(),
            edits: Mutex::default(),
            lineage: lineage::Lineage::default(),
            notes: Vec::new(),
        }
    }

    /// What tells this world from others.
    #[inline]
    pub fn id(&self) -> WorldId {
        self.id
    }

    /// The seed of the world's random streams.
    pub fn seed(&self) -> u64 {
        self.seed
    }

    /// Changes the seed, so that the systems which run from now on draw other numbers.
    ///
    /// A restore or a load brings the old seed back. To run several futures from one snapshot, call this after each.
    pub fn set_seed(&mut self, seed: u64) {
        self.seed = seed;
    }

    /// How many ticks have ended on this world. It is also the number of the current or next tick.
    pub fn tick_count(&self) -> u64 {
        self.clock.ticks
    }

    /// Frees empty tables, spare capacity, and what dropped collectors and subscriptions held. No result changes.
    pub fn shrink(&mut self) {
        self.indexes.shrink();
        self.sweep();
        self.store.shrink();
        self.bus.shrink();
        self.side.shrink();
        self.collectors.shrink();
        self.notes = Vec::new();
    }

    /// Despawns every entity, with hooks and events, and refuses spawns, flushes and ticks from then on.
    pub fn shut_down(&mut self) -> Result<(), Error> {
        self.check_open()?;
        self.shut_down = true;
        if let Some(inbox) = self.inbox.get() {
            inbox.close();
        }
        self.clear()
    }

    /// Whether [`shut_down`](Self::shut_down) was called.
    pub fn is_shut_down(&self) -> bool {
        self.shut_down
    }

    #[inline]
    pub(crate) fn check_open(&self) -> Result<(), Error> {
        if self.shut_down { Err(Error::ShutDown) } else { Ok(()) }
    }

    /// The instructions that this world's inner loops use. At first, the best that the CPU has.
    pub fn instruction_set(&self) -> InstructionSet {
        self.store.instruction_set()
    }

    /// Chooses the instructions for inner loops; the baseline, if the CPU lacks them. No result changes.
    pub fn set_instruction_set(&mut self, instructions: InstructionSet) {
        self.store.set_instruction_set(instructions);
    }

    /// Stops the tracking that only dropped collectors, subscriptions and systems wanted.
    #[inline]
    pub(crate) fn sweep(&mut self) {
        self.collectors.sweep();
        self.indexes.sweep();
        self.bus.sweep();
        self.store.sweep_interests();
    }
}

impl Default for World {
    fn default() -> Self {
        Self::new()
    }
}

impl Drop for World {
    fn drop(&mut self) {
        if let Some(inbox) = self.inbox.get() {
            inbox.close();
        }
    }
}

impl fmt::Debug for World {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("World").field("entities", &self.len()).field("ticks", &self.clock.ticks).finish_non_exhaustive()
    }
}
