//! What a schedule's systems keep: switches, fixed-step clocks, fields, and their place in one world's history.
//!
//! The shape of the tree is not state. Records go back to their own systems in the schedule that they came from, and
//! to those of the same name and group in any other.

use super::registry::{Kind, Purpose};
use super::{Recycled, Registry, StateError, refill};
use crate::base::FirstPanic;
use crate::schedule::tree::{Presence, StepClock, Tree};
use crate::schedule::worlds::KnownWorld;
use crate::schedule::{NodeProgress, Schedule};
use crate::system::{CallPoint, PerWorldState, RunnableId, SystemId};
use crate::world::World;
use crate::world::changes::collector::Collector;
use heddle_storage::snapshot::{AnySlice, Values};
use heddle_storage::{Mask, Stamp};
use rustc_hash::FxHashSet;
use std::any::Any;
use std::collections::{HashMap, VecDeque};

/// Every system and group, in tree order from the root. Empty for a world alone.
#[derive(Clone, Default)]
pub(super) struct Systems(pub(super) Recycled<SystemRecord>);

#[derive(Clone, Default)]
pub(super) struct SystemRecord {
    /// `None` in what was loaded.
    pub(super) id: Option<SystemId>,
    pub(super) depth: usize,
    pub(super) name: String,
    pub(super) enabled: bool,
    pub(super) mask: Mask,
    /// The remainder in seconds, and the steps taken.
    pub(super) fixed: Option<(f64, u64)>,
    /// One value.
    pub(super) fields: Option<Values>,
    pub(super) is_awake: bool,
    pub(super) has_met_world: bool,
    /// For each of its [`Tree::recorded_runnables`]; `None` if that is not bound to the world.
    pub(super) last_runs: Vec<Option<Stamp>>,
}

/// One reader or collector of one recorded system.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize), serde(deny_unknown_fields))]
pub(super) struct ReaderAddress {
    pub(super) system: usize,
    pub(super) unit: usize,
    /// Among the unit's readers, or among its collectors.
    pub(super) index: usize,
}

/// Records, with the systems of one schedule that they belong to.
pub(super) struct Matched<'s> {
    systems: &'s Systems,
    /// By record. `None` if their own ids hold.
    by_name: Option<Vec<Option<SystemId>>>,
}

/// A schedule's bindings to one world, by the places of their records.
#[derive(Clone, Copy)]
pub(super) struct Seating<'a> {
    pub(super) matched: &'a Matched<'a>,
    pub(super) tree: &'a Tree,
    pub(super) known: &'a KnownWorld,
}

fn instance(tree: &Tree, id: SystemId) -> Option<&dyn Any> {
    Some(tree.instance(id)?)
}

impl SystemRecord {
    fn progress(&self) -> NodeProgress<'_> {
        NodeProgress { is_awake: self.is_awake, has_met_world: self.has_met_world, last_runs: &self.last_runs }
    }

    /// Whether it holds more than a place in the world's history.
    pub(super) fn is_notable(&self) -> bool {
        !self.enabled || self.mask != Mask::ALL || self.fixed.is_some() || self.fields.is_some()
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
            let (node, record) = (&tree[id], self.0.reuse());
            (record.id, record.depth, record.enabled, record.mask) = (Some(id), depth, node.enabled, node.mask);
            record.name.clone_from(&node.name);
            record.fixed = schedule.step_clock(id, world).map(|clock| (clock.remainder, clock.steps_taken));
            record.is_awake = node.presence == Presence::Awake;
            record.has_met_world = known.is_some_and(|known| known.has_set_up(id));
            let last_run = |unit: RunnableId| Some(known?.state(unit)?.last_run());
            refill(&mut record.last_runs, tree.recorded_runnables(id).map(last_run));

            let old = record.fields.take();
            let Some(fields) = instance(tree, id).map(AnySlice::one) else { return Ok(()) };
            if let Some(entry) = registry.find((Kind::System, fields.item_type()), "", purpose)? {
                let old = old.filter(|old| old.as_slice().item_type() == fields.item_type());
                record.fields.insert(old.unwrap_or_else(entry.empty)).assign(fields);
            }
            Ok(())
        })
    }

    /// The name of the system that `address` is in. A file may give an address that is in none.
    pub(super) fn name_at(&self, address: ReaderAddress) -> &str {
        self.0.get(address.system).map_or("?", |record| &record.name)
    }

    /// The records, with the systems that they were just captured from.
    pub(super) fn as_captured(&self) -> Matched<'_> {
        Matched { systems: self, by_name: None }
    }

    /// Finds each record's system in `tree`. It is an error if one that `must_match` has none.
    pub(super) fn match_to(
        &self,
        tree: &Tree,
        must_match: fn(&SystemRecord) -> bool,
    ) -> Result<Matched<'_>, StateError> {
        if self.0.first().is_none_or(|root| root.id == Some(tree.root())) {
            return Ok(self.as_captured());
        }
        let mut namesakes: HashMap<_, VecDeque<_>> = HashMap::new();
        for id in tree.walk(tree.root()).skip(1) {
            namesakes.entry((tree[id].parent, tree[id].name.as_str())).or_default().push_back(id);
        }
        let (mut ids, mut groups) = (vec![Some(tree.root())], vec![Some(tree.root())]);
        for record in &self.0[1..] {
            groups.truncate(record.depth);
            let group = groups.last().copied().flatten();
            let fields = record.fields.as_ref().map(|fields| fields.as_slice().item_type());
            let fits = |&id: &SystemId| fields.is_none() || fields == instance(tree, id).map(Any::type_id);
            let candidates = namesakes.get_mut(&(group, record.name.as_str()));
            let id = candidates.and_then(|ids| ids.remove(ids.iter().position(fits)?));
            if id.is_none() && must_match(record) {
                return Err(StateError::UnknownSystem { system: record.name.clone() });
            }
            ids.push(id);
            groups.push(id);
        }
        for (record, id) in self.0.iter().zip(&ids).filter_map(|(record, &id)| Some((record, id?))) {
            if record.fixed.is_some() && tree[id].fixed_step().is_none() {
                return Err(StateError::UnknownSystem { system: record.name.clone() });
            }
        }
        Ok(Matched { systems: self, by_name: Some(ids) })
    }
}

impl Matched<'_> {
    fn id(&self, tree: &Tree, index: usize) -> Option<SystemId> {
        let id = self.by_name.as_ref().map_or(self.systems.0.get(index)?.id, |ids| ids[index]);
        id.filter(|&id| tree.get(id).is_ok())
    }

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
            if let (Some(fields), Some(system)) = (&record.fields, schedule.instance_mut(id)) {
                panic.guard(|| fields.clone_first_onto(system));
            }
        }
    }

    /// The systems that had met the world when they were recorded, and now have yet to.
    pub(super) fn needing_setup(&self, schedule: &Schedule, world: &World) -> Vec<SystemId> {
        let known = schedule.known_world(world);
        let is_late =
            |&(record, id): &(&SystemRecord, _)| record.has_met_world && !known.is_some_and(|it| it.has_set_up(id));
        self.pairs(schedule.tree()).filter(is_late).map(|(_, id)| id).collect()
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
        if self.pairs(tree).count() < tree.len() {
            let recorded: FxHashSet<_> = self.pairs(tree).map(|(_, id)| id).collect();
            // A snapshot of a world alone does not say that any system had yet to awaken.
            let blank = NodeProgress { is_awake: false, has_met_world: self.systems.0.is_empty(), last_runs: &[] };
            for id in tree.walk(tree.root()).filter(|id| !recorded.contains(id)).collect::<Vec<_>>() {
                schedule.rewind_node(id, world, blank);
            }
        }
    }
}

/// Whether the system has a hook that runs as it meets a world.
pub(super) fn has_setup_hook(tree: &Tree, id: SystemId) -> bool {
    tree.instance(id).is_some_and(|system| system.has_setup(CallPoint::Awake) || system.has_setup(CallPoint::AddWorld))
}

impl<'a> Seating<'a> {
    /// `None` if the schedule has not met the world.
    pub(super) fn of(matched: &'a Matched<'a>, schedule: &'a Schedule, world: &World) -> Option<Self> {
        Some(Self { matched, tree: schedule.tree(), known: schedule.known_world(world)? })
    }

    pub(super) fn binding(self, seat: ReaderAddress) -> Option<&'a PerWorldState> {
        let unit = self.tree.recorded_runnables(self.matched.id(self.tree, seat.system)?).nth(seat.unit)?;
        self.known.state(unit)
    }

    pub(super) fn systems(self) -> &'a Systems {
        self.matched.systems
    }

    /// The collector that takes the record from `address`.
    pub(super) fn collector(self, address: ReaderAddress) -> Option<&'a Collector> {
        self.binding(address)?.collectors().get(address.index)
    }

    /// Each item that `list` finds in a binding, with its seat.
    pub(super) fn seats<T: 'a>(self, list: fn(&PerWorldState) -> &[T]) -> impl Iterator<Item = (ReaderAddress, &'a T)> {
        let records = self.matched.systems.0.iter().enumerate();
        let units = records.flat_map(|(system, record)| (0..record.last_runs.len()).map(move |unit| (system, unit)));
        units.flat_map(move |(system, unit)| {
            let items = self.binding(ReaderAddress { system, unit, index: 0 }).map_or(&[][..], list);
            items.iter().enumerate().map(move |(index, item)| (ReaderAddress { system, unit, index }, item))
        })
    }
}
