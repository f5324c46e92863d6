//! Going back to a snapshot. Every restore and load ends here.
//!
//! It has two halves. The first looks, changes nothing, and may refuse. The second changes the world and the schedule,
//! and completes whatever user code panics.

use super::collectors::{CollectorOwner, Pairing};
use super::left_out::DroppedValues;
use super::matching::Matched;
use super::registry::{Kind, Purpose};
use super::systems::{BoundSystems, SystemRecord, has_setup_hook};
use super::{MismatchKind, OnMismatch, Registry, Snapshot, StateError, StateReport};
use crate::base::{FirstPanic, discard};
use crate::schedule::Schedule;
use crate::schedule::tick::TickPhase;
use crate::schedule::tree::Tree;
use crate::world::changes::collector::Collection;
use crate::world::{Clock, World};
use heddle_storage::{Entity, Filter, Store};
use std::any::TypeId;

/// Memory that a restore works in. It is kept with the snapshot, so that a warm restore allocates nothing.
#[derive(Default)]
pub(super) struct RestoreScratch {
    pairing: Pairing,
    dropped: DroppedValues,
}

/// One restore, from its first check to its report.
pub(super) struct RestoreCall<'a> {
    snapshot: &'a Snapshot,
    registry: &'a Registry,
    /// `None` in a plain call, which logs the report rather than return it.
    on_mismatch: Option<OnMismatch>,
    report: StateReport,
}

impl World {
    /// Makes the world what it was in `snapshot`. No hook runs and no event is raised; unread events are dropped.
    ///
    /// Schedules are not told, so their change filters do not see a restore as a change. What does not match is logged
    /// as a `tracing` warning; [`restore_checked`](Self::restore_checked) returns it, or refuses.
    ///
    /// # Panics
    /// If a `Clone` or `Drop` panics, the rest is restored and then the panic continues. After a component's `Clone`
    /// the world has no entities. It stays usable, and can be restored again.
    pub fn restore(&mut self, registry: &Registry, snapshot: &Snapshot) -> Result<(), StateError> {
        RestoreCall::new(snapshot, registry, None, StateReport::default()).of_world(self).map(drop)
    }

    /// As [`restore`](Self::restore), but returns the report of what does not match, or refuses if there is any.
    pub fn restore_checked(
        &mut self,
        registry: &Registry,
        snapshot: &Snapshot,
        on_mismatch: OnMismatch,
    ) -> Result<StateReport, StateError> {
        RestoreCall::new(snapshot, registry, Some(on_mismatch), StateReport::default()).of_world(self)
    }
}

impl Schedule {
    /// Makes `world` and this schedule what they were in `snapshot`, so that the same ticks give the same results.
    ///
    /// A system that the snapshot lacks meets the world anew at the next tick. A system of a fresh schedule runs its
    /// awake and add-world hooks now, and the snapshot replaces whatever they do to the state. No other hook runs.
    ///
    /// What does not match is logged as a `tracing` warning; [`restore_checked`](Self::restore_checked) returns it, or
    /// refuses.
    ///
    /// # Panics
    /// As [`World::restore`].
    pub fn restore(&mut self, world: &mut World, registry: &Registry, snapshot: &Snapshot) -> Result<(), StateError> {
        RestoreCall::new(snapshot, registry, None, StateReport::default()).of_schedule(self, world).map(drop)
    }

    /// As [`restore`](Self::restore), but returns the report of what does not match, or refuses if there is any.
    pub fn restore_checked(
        &mut self,
        world: &mut World,
        registry: &Registry,
        snapshot: &Snapshot,
        on_mismatch: OnMismatch,
    ) -> Result<StateReport, StateError> {
        RestoreCall::new(snapshot, registry, Some(on_mismatch), StateReport::default()).of_schedule(self, world)
    }
}

/// Reports that a world is restored alone, although its schedule's state was taken with it.
pub(super) fn report_passed_over_schedule(report: &mut StateReport) {
    let problem = "and all below it are passed over, with their fields, switches, clocks and unread events";
    report.add(MismatchKind::System, "root", problem, "restore or load through the schedule, not the world");
}

impl<'a> RestoreCall<'a> {
    /// `report` holds what was found while the snapshot was decoded, if it was.
    pub(super) fn new(
        snapshot: &'a Snapshot,
        registry: &'a Registry,
        on_mismatch: Option<OnMismatch>,
        report: StateReport,
    ) -> Self {
        Self { snapshot, registry, on_mismatch, report }
    }

    pub(super) fn of_world(mut self, world: &mut World) -> Result<StateReport, StateError> {
        let snapshot = self.snapshot;
        snapshot.scratch.with(|scratch| {
            self.look_at_world(world, scratch)?;
            let records = &snapshot.records;
            if records.systems.0.iter().any(SystemRecord::is_notable) || records.logs.unread().next().is_some() {
                report_passed_over_schedule(&mut self.report);
            }
            self.refuse_if_strict(world, None, scratch)?;

            let former_entities = self.leave_present(world, scratch);
            self.apply(world, None, scratch);
            Ok(self.finish(world, former_entities))
        })
    }

    pub(super) fn of_schedule(mut self, schedule: &mut Schedule, world: &mut World) -> Result<StateReport, StateError> {
        schedule.expect(TickPhase::Between, "restore a snapshot")?;
        let snapshot = self.snapshot;
        snapshot.scratch.with(|scratch| {
            self.look_at_world(world, scratch)?;
            let matched = self.look_at_tree(schedule.tree())?;
            self.refuse_if_strict(world, Some((schedule.tree(), &matched)), scratch)?;
            schedule.build()?;

            let former_entities = self.leave_present(world, scratch);
            let needing_setup = matched.needing_setup(schedule, world);
            if needing_setup.iter().any(|&id| has_setup_hook(schedule.tree(), id)) {
                // The hooks may need the snapshot's singletons. They may also make the collectors that it has records
                // for, so only what the second pass finds is reported.
                let so_far = self.report.clone();
                self.apply(world, Some((schedule, &matched)), scratch);
                self.report = so_far;
            }
            schedule.set_up(&needing_setup, std::slice::from_mut(world));
            self.apply(world, Some((schedule, &matched)), scratch);

            if let Err(failures) = schedule.report_failures() {
                // The restore is done all the same, and the error has no room for its report.
                self.report.warn();
                return Err(failures.into());
            }
            Ok(self.finish(world, former_entities))
        })
    }

    fn is_of(&self, world: &World) -> bool {
        self.snapshot.records.world == Some(world.id())
    }

    /// Refuses what no restore can do, and reports what the world will lose.
    fn look_at_world(&mut self, world: &World, scratch: &mut RestoreScratch) -> Result<(), StateError> {
        if !self.snapshot.is_whole {
            return Err(StateError::EmptySnapshot);
        }
        world.check_open()?;
        let purpose = self.snapshot.records.purpose;
        let is_same_world = self.is_of(world);
        for singleton in self.registry.singletons(world, purpose) {
            let (entry, value) = singleton?;
            // In the world's own past, a singleton that was set since is simply part of what is taken back.
            if !is_same_world && !self.keeps_singleton(value.item_type()) {
                let remedy = match purpose {
                    Purpose::Copy => "remove it first, or leave it out",
                    _ => "register it with `or_insert_with` or `or_keep`, or remove it before the load",
                };
                self.report.add(
                    MismatchKind::Singleton,
                    &entry.name,
                    "is not in the saved state, so it is removed",
                    remedy,
                );
            }
        }
        let survivors = is_same_world.then(|| self.snapshot.image.entities());
        scratch.dropped.find(world, survivors, self.registry, purpose, &mut self.report);

        let kept_edits = self.kept_edits(world);
        let remedy = "tick the world before its state is taken or replaced";
        if kept_edits < self.snapshot.waiting_edits.count {
            let problem = "had edits waiting from `World::edit_schedule`, which a snapshot cannot hold";
            self.report.add(MismatchKind::System, "root", problem, remedy);
        }
        if !is_same_world && !world.edits.lock().is_empty() {
            let problem = "has edits waiting from `World::edit_schedule`, which are dropped";
            self.report.add(MismatchKind::System, "root", problem, remedy);
        }
        Ok(())
    }

    fn look_at_tree(&mut self, tree: &Tree) -> Result<Matched<'a>, StateError> {
        let records = &self.snapshot.records;
        let report = &mut self.report;
        let mut matched =
            records.systems.match_to(tree, self.registry, records.purpose, SystemRecord::is_notable, report)?;
        matched.match_readers(&records.logs, tree, self.registry, report);
        matched.match_collectors(&records.collectors, tree, self.registry, report);
        Ok(matched)
    }

    /// Whether the world will have the singleton `ty` afterwards, if it has it now.
    fn keeps_singleton(&self, ty: TypeId) -> bool {
        let records = &self.snapshot.records;
        records.singletons.iter().any(|held| !held.is_empty() && held.as_slice().item_type() == ty)
            || self.registry.leaves_singleton_alone(ty, records.purpose)
    }

    /// How many of the world's waiting schedule edits were waiting already when the snapshot was taken.
    fn kept_edits(&self, world: &World) -> usize {
        let waiting = self.snapshot.waiting_edits;
        let is_same_queue = waiting.count > 0
            && self.is_of(world)
            && waiting.batch == world.lineage.edit_batch
            && self.snapshot.moment.is_in_past_of(world.id());
        if is_same_queue { waiting.count.min(world.edits.lock().len()) } else { 0 }
    }

    fn refuse_if_strict(
        &mut self,
        world: &World,
        schedule: Option<(&Tree, &Matched<'_>)>,
        scratch: &mut RestoreScratch,
    ) -> Result<(), StateError> {
        if self.on_mismatch == Some(OnMismatch::Refuse) {
            self.rehearse_collectors(world, schedule, &mut scratch.pairing);
            self.report = std::mem::take(&mut self.report).conclude(OnMismatch::Refuse)?;
        }
        Ok(())
    }

    /// Finds now what [`apply`](Self::apply) would find about the collectors. Where a record goes to another collector
    /// than it came from, only the restored entities can show whether it fits, so they are restored to a spare store.
    fn rehearse_collectors(&mut self, world: &World, schedule: Option<(&Tree, &Matched<'_>)>, pairing: &mut Pairing) {
        let records = &self.snapshot.records.collectors;
        records.pair(world, self.is_of(world), pairing, &mut self.report);
        let mut strangers: Vec<(usize, &Filter)> = Vec::new();
        if !self.is_of(world) {
            for (index, tracker) in world.collectors.by_age() {
                if let Some(number) = pairing[index] {
                    strangers.push((number, &tracker.options().filter));
                }
            }
        }
        if let Some((tree, Matched { by_name: Some(by_name), .. })) = schedule {
            for (number, record) in records.0.iter().enumerate() {
                if let CollectorOwner::System(address) = record.owner
                    && let Some(parameter) = by_name.collectors.get(&address)
                {
                    let options = &tree.runnables()[parameter.runnable].access().collectors()[parameter.index];
                    strangers.push((number, &options.filter));
                }
            }
        }
        if strangers.is_empty() {
            return;
        }
        let mut spare = Store::default();
        if spare.restore(&self.snapshot.image, |_| false) {
            let mut collection = Collection::default();
            for (number, filter) in strangers {
                collection.restore(&records.0[number].lists);
                if !collection.agrees_with(&spare, filter) {
                    records.report_disagreement(number, Some(&self.snapshot.records.systems), &mut self.report);
                }
            }
        }
        spare.clear_without_hooks();
    }

    /// Drops what belongs to the future that is abandoned. For a checked call, returns the entities as they were.
    fn leave_present(&self, world: &mut World, scratch: &mut RestoreScratch) -> Vec<Entity> {
        let kept_edits = self.kept_edits(world);
        for edit in world.edits.get_mut().drain(kept_edits..) {
            discard(edit);
        }
        let moment = self.is_of(world).then_some(&self.snapshot.moment);
        let id = world.id();
        world.lineage.go_to(id, moment);
        scratch.dropped.run_hooks(world);
        if self.on_mismatch.is_some() { world.entities().collect() } else { Vec::new() }
    }

    fn apply(
        &mut self,
        world: &mut World,
        mut schedule: Option<(&mut Schedule, &Matched<'_>)>,
        scratch: &mut RestoreScratch,
    ) {
        let records = &self.snapshot.records;
        let registry = self.registry;
        let omits = |key| registry.omits(key, records.purpose);
        let is_same_world = self.is_of(world);
        let mut panic = FirstPanic::default();

        // The systems are bound first, since that opens the logs and starts the marks that are to be restored.
        if let Some((schedule, matched)) = &mut schedule {
            matched.restore_settings(schedule, Some(world), &mut panic);
            matched.restore_bindings(schedule, world);
        }
        let bound = schedule.as_ref().and_then(|(schedule, matched)| BoundSystems::of(matched, schedule, world));

        world.indexes.lose_track();
        // In another world, equal handles say nothing of whose a left-out value is.
        if world.store.restore(&self.snapshot.image, |ty| is_same_world && omits((Kind::Component, ty.id()))) {
            records.side.restore(world, |key| is_same_world && omits(key));
        } else {
            world.side.clear(&mut world.store);
        }
        world.lineage.end_unborn(&world.store);
        world.store.retain_singletons(|ty| self.keeps_singleton(ty));
        if let Some(payload) = world.store.take_panic() {
            panic.guard(|| std::panic::resume_unwind(payload));
        }
        for value in &records.singletons {
            panic.guard(|| value.set_singleton(&mut world.store.singletons));
        }
        records.later.restore(world, omits, &mut panic);
        records.logs.restore(world, bound, omits, &mut panic);
        records.collectors.restore(world, bound, is_same_world, &mut scratch.pairing, &mut self.report);

        world.seed = records.seed;
        world.clock = Clock { ticks: records.ticks, begun: records.ticks, elapsed: records.elapsed };
        if let Some(inbox) = world.inbox.get() {
            inbox.set_next_tick(records.ticks);
        }
        panic.resume();
    }

    fn finish(mut self, world: &World, mut former_entities: Vec<Entity>) -> StateReport {
        if self.on_mismatch.is_none() {
            self.report.warn();
        }
        if self.is_of(world) {
            former_entities.retain(|&entity| !world.is_alive(entity));
        }
        self.report.set_removed(former_entities);
        self.report
    }
}
