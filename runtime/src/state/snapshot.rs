//! Taking snapshots. `restore.rs` goes back to them.

use super::collectors::CollectorRecords;
use super::later_events::LaterRecord;
use super::logs::Logs;
use super::registry::{Kind, Purpose};
use super::restore::RestoreScratch;
use super::side_tables::SideRecord;
use super::systems::{BoundSystems, Systems};
use super::{Registry, StateError, component_types};
use crate::schedule::Schedule;
use crate::schedule::tick::TickPhase;
use crate::world::{Moment, World, WorldId};
use heddle_storage::snapshot::{Image, Values};
use parking_lot::Mutex;
use std::fmt;

/// A world at one moment, with or without its schedule. It can be restored any number of times, to any world.
///
/// ```
/// # use heddle_ecs::prelude::*;
/// let (mut world, mut schedule, mut registry) = (World::new(), Schedule::new(), Registry::new());
/// registry.singleton::<u32>("score");
/// world.set_singleton(0u32);
/// schedule.add(|mut score: ResMut<u32>| *score += 1)?;
///
/// let before = schedule.snapshot(&world, &registry)?;
/// schedule.tick(&mut world, 1.0)?;
/// schedule.restore(&mut world, &registry, &before)?;
/// assert_eq!((*world.singleton::<u32>()?, world.tick_count()), (0, 0));
/// # Ok::<(), heddle_ecs::StateError>(())
/// ```
#[derive(Clone, Default)]
pub struct Snapshot {
    pub(super) is_whole: bool,
    pub(super) image: Image,
    pub(super) records: Records,
    pub(super) moment: Moment,
    pub(super) waiting_edits: WaitingEdits,
    pub(super) scratch: SharedScratch,
    #[cfg(feature = "serde")]
    pub(super) known_id: super::delta::KnownId,
}

/// The schedule edits that waited in the world. They cannot be copied, but a restore can keep those that still wait.
#[derive(Clone, Copy, Default)]
pub(super) struct WaitingEdits {
    pub(super) batch: u64,
    pub(super) count: usize,
}

/// A snapshot can be restored on several threads at once. One that finds the scratch in use makes its own.
#[derive(Default)]
pub(super) struct SharedScratch(Mutex<RestoreScratch>);

impl SharedScratch {
    pub(super) fn with<R>(&self, work: impl FnOnce(&mut RestoreScratch) -> R) -> R {
        match self.0.try_lock() {
            Some(mut scratch) => work(&mut scratch),
            None => work(&mut RestoreScratch::default()),
        }
    }
}

impl Clone for SharedScratch {
    fn clone(&self) -> Self {
        Self::default()
    }
}

/// All of the state but entities and components.
#[derive(Clone, Default)]
pub(super) struct Records {
    pub(super) purpose: Purpose,
    /// It is `None` in what was loaded.
    pub(super) world: Option<WorldId>,
    pub(super) seed: u64,
    pub(super) ticks: u64,
    pub(super) elapsed: f64,
    /// Each holds one value, or none where only its memory is kept.
    pub(super) singletons: Vec<Values>,
    pub(super) side: SideRecord,
    pub(super) systems: Systems,
    pub(super) logs: Logs,
    pub(super) later: LaterRecord,
    pub(super) collectors: CollectorRecords,
}

impl Records {
    pub(super) fn capture(
        &mut self,
        world: &World,
        schedule: Option<&Schedule>,
        registry: &Registry,
        purpose: Purpose,
    ) -> Result<(), StateError> {
        self.purpose = purpose;
        self.world = Some(world.id());
        self.seed = world.seed;
        self.ticks = world.clock.ticks;
        self.elapsed = world.clock.elapsed;
        self.capture_singletons(world, registry)?;
        self.side.capture(world, registry, purpose)?;
        self.later.capture(world, registry, purpose)?;
        self.systems.0.clear();
        if let Some(schedule) = schedule {
            self.systems.capture(schedule, Some(world), registry, purpose)?;
        }
        let matched = &self.systems.as_captured();
        let bound = schedule.and_then(|schedule| BoundSystems::of(matched, schedule, world));
        self.collectors.capture(world, bound);
        self.logs.capture(world, bound, registry, purpose)
    }

    fn capture_singletons(&mut self, world: &World, registry: &Registry) -> Result<(), StateError> {
        for values in &mut self.singletons {
            let ty = values.as_slice().item_type();
            if !world.store.singletons.contains(ty) || registry.omits((Kind::Singleton, ty), self.purpose) {
                values.clear();
            }
        }
        for singleton in registry.singletons(world, self.purpose) {
            let (entry, value) = singleton?;
            let known = self.singletons.iter().position(|values| values.as_slice().item_type() == value.item_type());
            let index = known.unwrap_or(self.singletons.len());
            if index == self.singletons.len() {
                self.singletons.push((entry.empty)());
            }
            self.singletons[index].assign(value);
        }
        Ok(())
    }
}

impl Snapshot {
    /// An empty snapshot, for `snapshot_into` to fill.
    pub fn new() -> Self {
        Self::default()
    }

    /// The world's [tick count](World::tick_count) when it was taken. `None` if it is empty.
    pub fn tick_count(&self) -> Option<u64> {
        self.is_whole.then_some(self.records.ticks)
    }

    fn capture(&mut self, world: &World, schedule: Option<&Schedule>, registry: &Registry) -> Result<(), StateError> {
        self.is_whole = false;
        #[cfg(feature = "serde")]
        self.known_id.forget();
        if let Some(schedule) = schedule {
            schedule.expect(TickPhase::Between, "take a snapshot")?;
        }
        for ty in component_types(world) {
            registry.find_component(ty, Purpose::Copy)?;
        }
        self.records.capture(world, schedule, registry, Purpose::Copy)?;
        world.store.capture(&mut self.image, |ty| Some(registry.find_component(ty, Purpose::Copy).ok()??.empty));
        // Within a tick, a system that has yet to run may write with an earlier stamp than the store's.
        if world.clock.begun == world.clock.ticks {
            world.store.set_baseline(&mut self.image);
        }
        self.moment.capture(world);
        self.waiting_edits = WaitingEdits { batch: world.lineage.edit_batch, count: world.edits.lock().len() };
        self.is_whole = true;
        Ok(())
    }
}

impl World {
    /// Starts or stops noting which rows are written, so that filling a snapshot again copies only those, and a
    /// delta compares only those. No result changes.
    ///
    /// It costs 18 bytes for each value, and what a [`Changed`](crate::Changed) filter costs each writer. It cannot see a
    /// change that is made through `&T`, as in a `Mutex` or an atomic.
    pub fn set_write_tracking(&mut self, is_wanted: bool) {
        self.store.track_writes(is_wanted);
    }

    /// A copy of the world alone. What a schedule keeps, unread events included, takes [`Schedule::snapshot`].
    pub fn snapshot(&self, registry: &Registry) -> Result<Snapshot, StateError> {
        let mut snapshot = Snapshot::new();
        self.snapshot_into(registry, &mut snapshot).map(|()| snapshot)
    }

    /// As [`snapshot`](Self::snapshot), in the memory of an earlier one. If it fails, `snapshot` is left empty.
    pub fn snapshot_into(&self, registry: &Registry, snapshot: &mut Snapshot) -> Result<(), StateError> {
        snapshot.capture(self, None, registry)
    }
}

impl Schedule {
    /// A copy of `world`, and of what this schedule keeps for it. It must be taken between ticks.
    pub fn snapshot(&self, world: &World, registry: &Registry) -> Result<Snapshot, StateError> {
        let mut snapshot = Snapshot::new();
        self.snapshot_into(world, registry, &mut snapshot).map(|()| snapshot)
    }

    /// As [`snapshot`](Self::snapshot), in the memory of an earlier one. If it fails, `snapshot` is left empty.
    pub fn snapshot_into(&self, world: &World, registry: &Registry, snapshot: &mut Snapshot) -> Result<(), StateError> {
        snapshot.capture(world, Some(self), registry)
    }
}

impl fmt::Debug for Snapshot {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let entities = self.image.entities().len();
        f.debug_struct("Snapshot")
            .field("entities", &entities)
            .field("ticks", &self.tick_count())
            .finish_non_exhaustive()
    }
}
