//! Taking snapshots and going back to them.

use super::collectors::{CollectorRecords, Pairing};
use super::later_events::LaterRecord;
use super::logs::Logs;
use super::registry::{Kind, Purpose};
use super::side_tables::SideRecord;
use super::systems::{Matched, Seating, SystemRecord, Systems, has_setup_hook};
use super::{Registry, StateError};
use crate::base::FirstPanic;
use crate::schedule::Schedule;
use crate::schedule::tick::TickPhase;
use crate::world::{Clock, World, WorldId};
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
    pub(super) scratch: SharedScratch,
}

/// Memory that a restore works in. It is kept with the snapshot, so that a warm restore allocates nothing.
#[derive(Default)]
pub(super) struct RestoreScratch {
    pub(super) pairing: Pairing,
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
    /// `None` in what was loaded.
    pub(super) world: Option<WorldId>,
    pub(super) seed: u64,
    pub(super) ticks: u64,
    pub(super) elapsed: f64,
    /// One value each, or none where only the memory is kept.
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
        (self.purpose, self.world) = (purpose, Some(world.id()));
        (self.seed, self.ticks, self.elapsed) = (world.seed, world.clock.ticks, world.clock.elapsed);
        self.capture_singletons(world, registry)?;
        self.side.capture(world, registry, purpose)?;
        self.later.capture(world, registry, purpose)?;
        self.systems.0.clear();
        if let Some(schedule) = schedule {
            self.systems.capture(schedule, Some(world), registry, purpose)?;
        }
        let matched = &self.systems.as_captured();
        let seating = schedule.and_then(|schedule| Seating::of(matched, schedule, world));
        self.collectors.capture(world, seating);
        self.logs.capture(world, seating, registry, purpose)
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
            self.singletons.extend(known.is_none().then(entry.empty));
            let index = known.unwrap_or(self.singletons.len() - 1);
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
        schedule.map_or(Ok(()), |schedule| schedule.expect(TickPhase::Between, "take a snapshot"))?;
        let mut columns = world.store.filled_tables().chain(world.store.filled_sets()).flat_map(|rows| rows.columns());
        columns.try_for_each(|column| registry.find_component(column.ty(), Purpose::Copy).map(drop))?;
        self.records.capture(world, schedule, registry, Purpose::Copy)?;
        world.store.capture(&mut self.image, |ty| Some(registry.find_component(ty, Purpose::Copy).ok()??.empty));
        self.is_whole = true;
        Ok(())
    }

    /// Whatever can be refused is refused here, before anything changes.
    fn check(&self, world: &World, registry: &Registry) -> Result<(), StateError> {
        if !self.is_whole {
            return Err(StateError::EmptySnapshot);
        }
        world.check_open()?;
        registry.singletons(world, self.records.purpose).try_for_each(|singleton| singleton.map(drop))
    }

    fn apply(&self, world: &mut World, mut schedule: Option<(&mut Schedule, &Matched<'_>)>, registry: &Registry) {
        let (records, mut panic) = (&self.records, FirstPanic::default());
        let (omits, is_same_world) = (|key| registry.omits(key, records.purpose), records.world == Some(world.id()));
        // PerWorldState comes first, since it opens the logs and starts the marks that are to be restored.
        if let Some((schedule, matched)) = &mut schedule {
            matched.restore_settings(schedule, Some(world), &mut panic);
            matched.restore_bindings(schedule, world);
        }
        let seating = schedule.as_ref().and_then(|(schedule, matched)| Seating::of(matched, schedule, world));

        // In another world, equal handles say nothing of whose a left-out value is.
        if world.store.restore(&self.image, |ty| is_same_world && omits((Kind::Component, ty.id()))) {
            records.side.restore(world, |key| is_same_world && omits(key));
        } else {
            world.side.clear(&mut world.store);
        }
        let is_held = |ty| records.singletons.iter().any(|held| !held.is_empty() && held.as_slice().item_type() == ty);
        world.store.retain_singletons(|ty| is_held(ty) || registry.leaves_singleton_alone(ty, records.purpose));
        if let Some(payload) = world.store.take_panic() {
            panic.guard(|| std::panic::resume_unwind(payload));
        }
        records.singletons.iter().for_each(|value| panic.guard(|| value.set_singleton(&mut world.store.singletons)));
        records.later.restore(world, omits, &mut panic);
        records.logs.restore(world, seating, omits, &mut panic);
        let mut report = super::StateReport::default();
        self.scratch.with(|scratch| {
            records.collectors.restore(world, seating, is_same_world, &mut scratch.pairing, &mut report);
        });
        report.warn();

        world.seed = records.seed;
        world.clock = Clock { ticks: records.ticks, begun: records.ticks, elapsed: records.elapsed };
        world.inbox.get().inspect(|inbox| inbox.set_next_tick(records.ticks));
        panic.resume();
    }
}

impl World {
    /// A copy of the world alone. What a schedule keeps, unread events included, takes [`Schedule::snapshot`].
    pub fn snapshot(&self, registry: &Registry) -> Result<Snapshot, StateError> {
        let mut snapshot = Snapshot::new();
        self.snapshot_into(registry, &mut snapshot).map(|()| snapshot)
    }

    /// As [`snapshot`](Self::snapshot), in the memory of an earlier one. If it fails, `snapshot` is left empty.
    pub fn snapshot_into(&self, registry: &Registry, snapshot: &mut Snapshot) -> Result<(), StateError> {
        snapshot.capture(self, None, registry)
    }

    /// Makes the world what it was in `snapshot`. No hook runs and no event is raised; unread events are dropped.
    ///
    /// Schedules are not told, so their change filters do not see a restore as a change.
    ///
    /// # Panics
    /// If a `Clone` or `Drop` panics, the rest is restored and then the panic continues. After a component's `Clone`
    /// the world has no entities. It stays usable, and can be restored again.
    pub fn restore(&mut self, registry: &Registry, snapshot: &Snapshot) -> Result<(), StateError> {
        snapshot.check(self, registry)?;
        snapshot.apply(self, None, registry);
        Ok(())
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

    /// Makes `world` and this schedule what they were in `snapshot`, so that the same ticks give the same results.
    ///
    /// A system that the snapshot lacks meets the world anew at the next tick. A system of a fresh schedule runs its
    /// awake and add-world hooks now, and the snapshot replaces whatever they do to the state. No other hook runs.
    ///
    /// # Panics
    /// As [`World::restore`].
    pub fn restore(&mut self, world: &mut World, registry: &Registry, snapshot: &Snapshot) -> Result<(), StateError> {
        self.expect(TickPhase::Between, "restore a snapshot")?;
        snapshot.check(world, registry)?;
        let matched = snapshot.records.systems.match_to(self.tree(), SystemRecord::is_notable)?;
        self.build()?;
        let sleepers = matched.needing_setup(self, world);
        if sleepers.iter().any(|&id| has_setup_hook(self.tree(), id)) {
            // The hooks may need the snapshot's singletons.
            snapshot.apply(world, Some((self, &matched)), registry);
        }
        self.set_up(&sleepers, std::slice::from_mut(world));
        snapshot.apply(world, Some((self, &matched)), registry);
        Ok(self.report_failures()?)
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
