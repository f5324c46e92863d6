//! What a schedule's systems keep: switches, fixed-step clocks, fields, and their place in one world's history.
//!
//! The shape of the tree is not state. `matching/` finds the system that each record goes back to.

use super::matching::{Matched, Parameter};
use super::registry::{Key, Kind, Purpose};
use super::{Recycled, Registry, StateError, refill};
use crate::base::FirstPanic;
use crate::schedule::tree::{Presence, StepClock, Tree};
use crate::schedule::worlds::KnownWorld;
use crate::schedule::{NodeProgress, Schedule};
use crate::system::{CallPoint, PerWorldState, ReadLog, RunnableId, SystemId};
use crate::world::World;
use crate::world::changes::collector::Collector;
use crate::world::changes::events::Position;
use heddle_storage::snapshot::{AnySlice, Values};
use heddle_storage::{Mask, Stamp};
use rustc_hash::FxHashSet;
use std::any::Any;

/// Every system and group, in tree order from the root. It is empty for a world alone.
#[derive(Clone, Default)]
pub(super) struct Systems(pub(super) Recycled<SystemRecord>);

#[derive(Clone, Default)]
pub(super) struct SystemRecord {
    /// It is `None` in what was loaded.
    pub(super) id: Option<SystemId>,
    pub(super) depth: usize,
    pub(super) name: String,
    pub(super) enabled: bool,
    pub(super) mask: Mask,
    /// A fixed-step group's remainder in seconds, and the steps that it has taken.
    pub(super) fixed: Option<(f64, u64)>,
    /// The user's struct, as a list of one.
    pub(super) fields: Option<Values>,
    pub(super) is_awake: bool,
    pub(super) has_met_world: bool,
    /// When each of its [`Tree::recorded_runnables`] last ran, or `None` if that one is not bound to the world.
    pub(super) last_runs: Vec<Option<Stamp>>,
}

/// Where one reader or collector stood in the schedule that was recorded. Files hold it under these field names.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize), serde(deny_unknown_fields))]
pub(super) struct ReaderAddress {
    /// The index of its system's record.
    pub(super) system: usize,
    /// Which of that system's [`Tree::recorded_runnables`] it is in.
    pub(super) unit: usize,
    /// Which of that runnable's readers, or of its collectors, it is.
    pub(super) index: usize,
}

/// A schedule's readers and collectors on one world, found by their recorded addresses.
#[derive(Clone, Copy)]
pub(super) struct BoundSystems<'a> {
    matched: &'a Matched<'a>,
    tree: &'a Tree,
    known: &'a KnownWorld,
}

/// The user's struct, if `id` is such a system.
pub(super) fn instance(tree: &Tree, id: SystemId) -> Option<&dyn Any> {
    Some(tree.instance(id)?)
}

/// Whether the system has a hook that runs as it meets a world.
pub(super) fn has_setup_hook(tree: &Tree, id: SystemId) -> bool {
    tree.instance(id).is_some_and(|system| system.has_setup(CallPoint::Awake) || system.has_setup(CallPoint::AddWorld))
}

impl SystemRecord {
    /// Whether it holds more than a place in the world's history.
    pub(super) fn is_notable(&self) -> bool {
        !self.enabled || self.mask != Mask::ALL || self.fixed.is_some() || self.fields.is_some()
    }

    fn progress(&self) -> NodeProgress<'_> {
        NodeProgress { is_awake: self.is_awake, has_met_world: self.has_met_world, last_runs: &self.last_runs }
    }

    /// Copies the fields of `system`, if its type takes part in `purpose`, into the memory of those that were here.
    fn capture_fields(
        &mut self,
        system: Option<&dyn Any>,
        registry: &Registry,
        purpose: Purpose,
    ) -> Result<(), StateError> {
        let old = self.fields.take();
        let Some(fields) = system.map(AnySlice::one) else { return Ok(()) };
        if let Some(entry) = registry.find((Kind::System, fields.item_type()), "", purpose)? {
            let old = old.filter(|old| old.as_slice().item_type() == fields.item_type());
            self.fields.insert(old.unwrap_or_else(entry.empty)).assign(fields);
        }
        Ok(())
    }
}

impl Systems {
    /// Records the tree, and how far its systems have got on `world`.
    pub(super) fn capture(
        &mut self,
        schedule: &Schedule,
        world: Option<&World>,
        registry: &Registry,
        purpose: Purpose,
    ) -> Result<(), StateError> {
        let tree = schedule.tree();
        let known = world.and_then(|world| schedule.known_world(world));
        self.0.clear();
        tree.visit(tree.root(), 0, &mut |id, depth| {
            let node = &tree[id];
            let record = self.0.reuse();
            record.id = Some(id);
            record.depth = depth;
            record.name.clone_from(&node.name);
            record.enabled = node.enabled;
            record.mask = node.mask;
            record.fixed = schedule.step_clock(id, world).map(|clock| (clock.remainder, clock.steps_taken));
            record.is_awake = node.presence == Presence::Awake;
            record.has_met_world = known.is_some_and(|known| known.has_set_up(id));
            let last_run = |runnable| Some(known?.state(runnable)?.last_run());
            refill(&mut record.last_runs, tree.recorded_runnables(id).map(last_run));
            record.capture_fields(instance(tree, id), registry, purpose)
        })
    }

    /// The name of the system that `address` is in. A file may give an address that is in none.
    pub(super) fn name_at(&self, address: ReaderAddress) -> &str {
        self.0.get(address.system).map_or("?", |record| &record.name)
    }
}

impl Matched<'_> {
    /// Each record that has a system, with that system.
    fn pairs<'a>(&'a self, tree: &'a Tree) -> impl Iterator<Item = (&'a SystemRecord, SystemId)> {
        self.systems.0.iter().enumerate().filter_map(|(index, record)| Some((record, self.id(tree, index)?)))
    }

    /// Gives the systems their switches and fields, and their clocks on `world`. With no world, that is on every world.
    pub(super) fn restore_settings(&self, schedule: &mut Schedule, world: Option<&World>, panic: &mut FirstPanic) {
        for (index, record) in self.systems.0.iter().enumerate() {
            let Some(id) = self.id(schedule.tree(), index) else { continue };
            schedule.set_enabled(id, record.enabled).expect("the system was matched");
            schedule.set_mask(id, record.mask).expect("the system was matched");
            let (remainder, steps_taken) = record.fixed.unwrap_or_default();
            schedule.set_step_clock(id, world, StepClock { remainder, steps_taken });
            if let Some(fields) = &record.fields
                && let Some(system) = schedule.instance_mut(id)
            {
                panic.guard(|| fields.clone_first_onto(system));
            }
        }
    }

    /// The systems that had met the world when they were recorded, and now have yet to.
    pub(super) fn needing_setup(&self, schedule: &Schedule, world: &World) -> Vec<SystemId> {
        let known = schedule.known_world(world);
        let mut ids = Vec::new();
        for (record, id) in self.pairs(schedule.tree()) {
            if record.has_met_world && !known.is_some_and(|known| known.has_set_up(id)) {
                ids.push(id);
            }
        }
        ids
    }

    /// Binds the systems to `world` as they were bound. Those without a record will meet it anew.
    pub(super) fn restore_bindings(&self, schedule: &mut Schedule, world: &mut World) {
        schedule.expire_deferred(world);
        for (index, record) in self.systems.0.iter().enumerate() {
            if let Some(id) = self.id(schedule.tree(), index) {
                schedule.rewind_node(id, world, record.progress());
            }
        }
        let tree = schedule.tree();
        if !self.is_complete && self.pairs(tree).count() < tree.len() {
            let recorded: FxHashSet<_> = self.pairs(tree).map(|(_, id)| id).collect();
            let unrecorded: Vec<_> = tree.walk(tree.root()).filter(|id| !recorded.contains(id)).collect();
            // A snapshot of a world alone does not say that any system had yet to awaken.
            let blank = NodeProgress { is_awake: false, has_met_world: self.systems.0.is_empty(), last_runs: &[] };
            for id in unrecorded {
                schedule.rewind_node(id, world, blank);
            }
        }
        // A reader or collector may have moved to a system or run condition that has no record of its own.
        for runnable in self.by_name.iter().flat_map(|by_name| by_name.receivers()) {
            schedule.bind_runnable(runnable, world);
        }
    }
}

impl<'a> BoundSystems<'a> {
    /// It is `None` if the schedule has not met the world.
    pub(super) fn of(matched: &'a Matched<'a>, schedule: &'a Schedule, world: &World) -> Option<Self> {
        Some(Self { matched, tree: schedule.tree(), known: schedule.known_world(world)? })
    }

    pub(super) fn records(self) -> &'a Systems {
        self.matched.systems
    }

    /// The parameter at `address` in the schedule that was recorded.
    fn own_parameter(self, address: ReaderAddress) -> Option<Parameter> {
        let id = self.matched.id(self.tree, address.system)?;
        Some(Parameter { runnable: self.tree.recorded_runnables(id).nth(address.unit)?, index: address.index })
    }

    /// The reader that takes the place in the log `key` that was recorded for `address`.
    pub(super) fn reader(self, key: Key, address: ReaderAddress) -> Option<&'a Position> {
        let parameter = match &self.matched.by_name {
            Some(by_name) => *by_name.readers.get(&(key, address))?,
            None => self.own_parameter(address)?,
        };
        self.known.state(parameter.runnable)?.positions().get(parameter.index)
    }

    /// The collector that takes the lists that were recorded for `address`.
    pub(super) fn collector(self, address: ReaderAddress) -> Option<&'a Collector> {
        let parameter = match &self.matched.by_name {
            Some(by_name) => *by_name.collectors.get(&address)?,
            None => self.own_parameter(address)?,
        };
        self.known.state(parameter.runnable)?.collectors().get(parameter.index)
    }

    /// Each runnable that is bound to the world, with its state there and the address of its first parameter.
    fn states(self) -> impl Iterator<Item = (ReaderAddress, RunnableId, &'a PerWorldState)> {
        let ids = self.matched.systems.0.iter().enumerate().filter_map(|(system, record)| Some((system, record.id?)));
        ids.flat_map(move |(system, id)| {
            self.tree.recorded_runnables(id).enumerate().filter_map(move |(unit, runnable)| {
                Some((ReaderAddress { system, unit, index: 0 }, runnable, self.known.state(runnable)?))
            })
        })
    }

    /// Every reader of the systems that were just captured, with its address and the log that it reads.
    pub(super) fn readers(self) -> impl Iterator<Item = (ReaderAddress, ReadLog, &'a Position)> {
        self.states().flat_map(move |(first, runnable, state)| {
            let declared = self.tree.runnables()[runnable].access().readers();
            debug_assert_eq!(declared.len(), state.positions().len(), "each reader declares its log");
            let readers = declared.iter().zip(state.positions()).enumerate();
            readers.map(move |(index, (&log, position))| (ReaderAddress { index, ..first }, log, position))
        })
    }

    /// The log that the reader at `address`, of the systems that were just captured, reads.
    pub(super) fn log_at(self, address: ReaderAddress) -> ReadLog {
        let parameter = self.own_parameter(address).expect("the address was just captured");
        self.tree.runnables()[parameter.runnable].access().readers()[parameter.index]
    }

    /// Every collector of the systems that were just captured, with its address.
    pub(super) fn collectors(self) -> impl Iterator<Item = (ReaderAddress, &'a Collector)> {
        self.states().flat_map(|(first, _, state)| {
            let collectors = state.collectors().iter().enumerate();
            collectors.map(move |(index, collector)| (ReaderAddress { index, ..first }, collector))
        })
    }
}
