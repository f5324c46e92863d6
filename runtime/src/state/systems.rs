//! What a schedule's systems keep: switches, fixed-step clocks, fields, and their place in one world's history.
//!
//! The shape of the tree is not state. Records go back to their own systems in the schedule that they came from, and
//! to those of the same name and group in any other.

use super::registry::{Kind, Purpose};
use super::{Recycled, Registry, StateError, refill};
use crate::base::FirstPanic;
use crate::schedule::Schedule;
use crate::schedule::tree::{Kind as NodeKind, Presence, Tree};
use crate::system::{CallPoint, PerWorldState, RunnableId, SystemId, WorldIndex};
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
    /// For each of its [`units`]; `None` if that is not bound to the world.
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
    pub(super) slot: WorldIndex,
}

/// The system first, so that a new run condition does not take its place.
fn units(tree: &Tree, id: SystemId) -> impl Iterator<Item = RunnableId> {
    tree[id].system().into_iter().chain(tree[id].conditions.iter().copied())
}

fn instance(tree: &Tree, id: SystemId) -> Option<&dyn Any> {
    Some(tree.instance(id)?)
}

fn fixed_clock(tree: &Tree, id: SystemId) -> Option<(f64, u64)> {
    let NodeKind::Group(group) = &tree[id].kind else { return None };
    group.fixed.map(|fixed| (fixed.remainder, fixed.steps_taken))
}

impl SystemRecord {
    /// Whether it holds more than a place in the world's history.
    pub(super) fn is_notable(&self) -> bool {
        !self.enabled || self.mask != Mask::ALL || self.fixed.is_some() || self.fields.is_some()
    }
}

impl Systems {
    /// Records the tree, and its bindings in `slot` if it has met the world.
    pub(super) fn capture(
        &mut self,
        tree: &Tree,
        slot: Option<WorldIndex>,
        registry: &Registry,
        purpose: Purpose,
    ) -> Result<(), StateError> {
        self.0.clear();
        tree.visit(tree.root, 0, &mut |id, depth| {
            let (node, record) = (&tree[id], self.0.reuse());
            (record.id, record.depth, record.enabled, record.mask) = (Some(id), depth, node.enabled, node.mask);
            record.name.clone_from(&node.name);
            record.fixed = fixed_clock(tree, id);
            record.is_awake = node.presence == Presence::Awake;
            record.has_met_world = slot.is_some_and(|slot| node.set_up_for.contains(&slot));
            let last_run = |unit: RunnableId| Some(unit.of(&tree.units).bindings.get(slot?)?.last_run);
            refill(&mut record.last_runs, units(tree, id).map(last_run));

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
        if self.0.first().is_none_or(|root| root.id == Some(tree.root)) {
            return Ok(self.as_captured());
        }
        let mut namesakes: HashMap<_, VecDeque<_>> = HashMap::new();
        for id in tree.walk(tree.root).skip(1) {
            namesakes.entry((tree[id].parent, tree[id].name.as_str())).or_default().push_back(id);
        }
        let (mut ids, mut groups) = (vec![Some(tree.root)], vec![Some(tree.root)]);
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
            if record.fixed.is_some() && fixed_clock(tree, id).is_none() {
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

    /// Gives the systems their switches, clocks and fields.
    pub(super) fn restore_settings(&self, tree: &mut Tree, panic: &mut FirstPanic) {
        for (index, record) in self.systems.0.iter().enumerate() {
            let Some(id) = self.id(tree, index) else { continue };
            (tree[id].enabled, tree[id].mask) = (record.enabled, record.mask);
            if let NodeKind::Group(group) = &mut tree[id].kind
                && let Some(fixed) = &mut group.fixed
            {
                (fixed.remainder, fixed.steps_taken) = record.fixed.unwrap_or_default();
            }
            if let (Some(fields), Some(system)) = (&record.fields, tree.instance_mut(id)) {
                panic.guard(|| fields.clone_first_onto(system));
            }
        }
        tree.touch_switches();
    }

    /// The systems that had met the world when they were recorded, and now have yet to.
    pub(super) fn needing_setup(&self, tree: &Tree, slot: WorldIndex) -> Vec<SystemId> {
        let is_late = |&(record, id): &(&SystemRecord, _)| record.has_met_world && !tree[id].set_up_for.contains(&slot);
        self.pairs(tree).filter(is_late).map(|(_, id)| id).collect()
    }

    /// Binds the systems to `world` as they were bound. Those without a record will meet it anew.
    pub(super) fn restore_bindings(&self, schedule: &mut Schedule, world: &mut World) -> WorldIndex {
        let slot = schedule.attach(Some(world));
        schedule.expire_deferred(slot);
        let tree = &mut schedule.tree;
        for (index, record) in self.systems.0.iter().enumerate() {
            self.id(tree, index).into_iter().for_each(|id| rewind(tree, id, slot, record));
        }
        if self.pairs(tree).count() < tree.nodes.len() {
            let recorded: FxHashSet<_> = self.pairs(tree).map(|(_, id)| id).collect();
            // A snapshot of a world alone does not say that any system had yet to awaken.
            let has_met_world = self.systems.0.is_empty();
            let blank = SystemRecord { has_met_world, ..SystemRecord::default() };
            for id in tree.walk(tree.root).filter(|id| !recorded.contains(id)).collect::<Vec<_>>() {
                rewind(tree, id, slot, &blank);
            }
        }
        slot
    }
}

/// Takes back what the system has done on the world of `slot` since `record`. The world's side of its set-up hooks is
/// undone too, so those will run again.
fn rewind(tree: &mut Tree, id: SystemId, slot: WorldIndex, record: &SystemRecord) {
    let mut is_reshaped = false;
    for index in 0.. {
        let Some(unit) = units(tree, id).nth(index) else { break };
        let unit = unit.of_mut(&mut tree.units);
        match (unit.bindings.get_mut(slot), record.last_runs.get(index).copied().flatten()) {
            (Some(binding), Some(last_run)) => binding.last_run = last_run,
            (Some(_), None) => {
                unit.unbind(slot);
                is_reshaped = true;
            }
            (None, _) => {}
        }
    }
    let node = &mut tree[id];
    if !record.has_met_world && node.set_up_for.contains(&slot) {
        node.set_up_for.retain(|&other| other != slot);
        if !record.is_awake && node.set_up_for.is_empty() && node.presence == Presence::Awake {
            node.presence = Presence::Asleep;
        }
        is_reshaped = true;
    }
    // A new revision has the next tick bind and awaken what is missing.
    tree.revision += u64::from(is_reshaped);
}

/// Whether the system has a hook that runs as it meets a world.
pub(super) fn has_setup_hook(tree: &Tree, id: SystemId) -> bool {
    tree.instance(id).is_some_and(|system| system.has_setup(CallPoint::Awake) || system.has_setup(CallPoint::AddWorld))
}

impl<'a> Seating<'a> {
    pub(super) fn binding(self, seat: ReaderAddress) -> Option<&'a PerWorldState> {
        let unit = units(self.tree, self.matched.id(self.tree, seat.system)?).nth(seat.unit)?;
        unit.of(&self.tree.units).bindings.get(self.slot)
    }

    pub(super) fn systems(self) -> &'a Systems {
        self.matched.systems
    }

    /// The collector that takes the record from `address`.
    pub(super) fn collector(self, address: ReaderAddress) -> Option<&'a Collector> {
        self.binding(address)?.collectors.get(address.index)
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
