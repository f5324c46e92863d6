//! Finds the system that each record is for, and reports those that have none.
//!
//! In the schedule that they came from, records go back to their own systems. In any other, a name that only one system
//! has is enough, and namesakes are told apart by their group and then their order. Only the tree is looked at, never a
//! world, so all of this is known before anything changes.

mod parameters;

use super::registry::{Key, Kind, Purpose};
use super::systems::{ReaderAddress, SystemRecord, Systems, instance};
use super::{MismatchKind, Registry, StateError, StateReport};
use crate::schedule::tree::Tree;
use crate::system::{RunnableId, SystemId};
use std::any::Any;
use std::collections::{HashMap, HashSet, VecDeque};

const SAME_TREE: &str = "the shape of the tree is not state, so add such systems at the start and switch them with \
                         `set_enabled` or `run_if`";

/// Records, with the systems of one schedule that they belong to.
pub(super) struct Matched<'s> {
    pub(super) systems: &'s Systems,
    /// Whether each record has a system, and each system a record.
    pub(super) is_complete: bool,
    /// `None` in the schedule that the records came from, where their ids and addresses hold as they are.
    pub(super) by_name: Option<ByName>,
}

/// Where the records go in another schedule. The maps use the standard hasher, since their keys come from files.
#[derive(Default)]
pub(super) struct ByName {
    /// The system of each record.
    ids: Vec<Option<SystemId>>,
    pub(super) readers: HashMap<(Key, ReaderAddress), Parameter>,
    pub(super) collectors: HashMap<ReaderAddress, Parameter>,
}

/// One of the readers, or one of the collectors, of a system or run condition.
#[derive(Clone, Copy, PartialEq)]
pub(super) struct Parameter {
    pub(super) runnable: RunnableId,
    pub(super) index: usize,
}

impl ByName {
    /// The runnables that get a recorded reader's or collector's state, in an order that the tree decides.
    pub(super) fn receivers(&self) -> Vec<RunnableId> {
        let parameters = self.readers.values().chain(self.collectors.values());
        let mut runnables: Vec<_> = parameters.map(|parameter| parameter.runnable).collect();
        runnables.sort_unstable_by_key(|runnable| runnable.index());
        runnables
    }
}

impl Systems {
    /// The records, with the systems that they were just captured from.
    pub(super) fn as_captured(&self) -> Matched<'_> {
        Matched { systems: self, is_complete: true, by_name: None }
    }

    /// Finds each record's system in `tree`. In another schedule, it is an error if one that `must_match` has none.
    pub(super) fn match_to(
        &self,
        tree: &Tree,
        registry: &Registry,
        purpose: Purpose,
        must_match: fn(&SystemRecord) -> bool,
        report: &mut StateReport,
    ) -> Result<Matched<'_>, StateError> {
        let Some(root) = self.0.first() else {
            if !tree[tree.root()].members().is_empty() {
                let problem = "and all below it are not in the saved state, so they meet the world anew";
                let remedy = "take the snapshot or save through the schedule, not the world";
                report.add(MismatchKind::System, &tree[tree.root()].name, problem, remedy);
            }
            return Ok(Matched { systems: self, is_complete: false, by_name: None });
        };
        if root.id == Some(tree.root()) {
            let is_complete = self.has_shape_of(tree);
            if !is_complete {
                self.report_edits(tree, report);
            }
            return Ok(Matched { systems: self, is_complete, by_name: None });
        }

        let ids = self.find_by_name(tree);
        for (record, &id) in self.0.iter().zip(&ids) {
            let is_unknown = match id {
                Some(id) => record.fixed.is_some() && tree[id].fixed_step().is_none(),
                None => must_match(record) && !registry.ignores(&record.name),
            };
            if is_unknown {
                return Err(StateError::UnknownSystem { system: record.name.clone() });
            }
        }
        self.report_unpaired(&ids, tree, registry, purpose, report);
        Ok(Matched { systems: self, is_complete: false, by_name: Some(ByName { ids, ..ByName::default() }) })
    }

    /// Whether `tree` has exactly the recorded systems, in their recorded places. It allocates nothing.
    fn has_shape_of(&self, tree: &Tree) -> bool {
        let mut records = self.0.iter();
        let mut compare = |id, depth| match records.next() {
            Some(record) if record.id == Some(id) && record.depth == depth => Ok(()),
            _ => Err(()),
        };
        tree.visit(tree.root(), 0, &mut compare).is_ok() && records.next().is_none()
    }

    /// The index of each record's group. The root is given as its own.
    fn groups(&self) -> Vec<usize> {
        let mut path = Vec::new();
        let mut groups = Vec::new();
        for (index, record) in self.0.iter().enumerate() {
            path.truncate(record.depth);
            groups.push(path.last().copied().unwrap_or(index));
            path.push(index);
        }
        groups
    }

    /// Reports how the very tree that was recorded has been edited since.
    fn report_edits(&self, tree: &Tree, report: &mut StateReport) {
        let mut add = |name: &str, problem| report.add(MismatchKind::System, name, problem, SAME_TREE);
        let index_of: HashMap<_, _> = self.0.iter().enumerate().map(|(index, record)| (record.id, index)).collect();
        let groups = self.groups();
        for record in self.0.iter().filter(|record| record.id.is_none_or(|id| tree.get(id).is_err())) {
            add(&record.name, "was removed since the snapshot, and stays removed");
        }
        for group in tree.walk(tree.root()) {
            let mut previous = 0;
            for &id in tree[group].members() {
                let Some(&index) = index_of.get(&Some(id)) else {
                    add(&tree[id].name, "was added since the snapshot, and stays");
                    continue;
                };
                if self.0[groups[index]].id != Some(group) {
                    add(&tree[id].name, "was moved to another group since the snapshot, and stays there");
                    continue;
                }
                if index < previous {
                    add(&tree[group].name, "has had its members reordered since the snapshot, and they stay so");
                }
                previous = index;
            }
        }
    }

    /// The system of each record in a tree that it did not come from.
    fn find_by_name(&self, tree: &Tree) -> Vec<Option<SystemId>> {
        let mut anywhere: HashMap<&str, Vec<SystemId>> = HashMap::new();
        let mut in_group: HashMap<_, VecDeque<SystemId>> = HashMap::new();
        for id in tree.walk(tree.root()).skip(1) {
            anywhere.entry(&tree[id].name).or_default().push(id);
            in_group.entry((tree[id].parent, tree[id].name.as_str())).or_default().push_back(id);
        }
        let mut times_recorded: HashMap<&str, usize> = HashMap::new();
        for record in &self.0[1..] {
            *times_recorded.entry(&record.name).or_default() += 1;
        }

        let mut ids = vec![Some(tree.root())];
        for (record, group) in self.0.iter().zip(self.groups()).skip(1) {
            let name = record.name.as_str();
            let fields = record.fields.as_ref().map(|fields| fields.as_slice().item_type());
            let fits = |&id: &SystemId| fields.is_none() || fields == instance(tree, id).map(Any::type_id);
            let id = match anywhere.get(name).map(Vec::as_slice) {
                Some(&[only]) if times_recorded[name] == 1 => Some(only).filter(fits),
                _ => in_group.get_mut(&(ids[group], name)).and_then(|ids| ids.remove(ids.iter().position(fits)?)),
            };
            ids.push(id);
        }
        ids
    }

    /// Reports the records that have no system, the systems that have no record, and the records that say too little.
    fn report_unpaired(
        &self,
        ids: &[Option<SystemId>],
        tree: &Tree,
        registry: &Registry,
        purpose: Purpose,
        report: &mut StateReport,
    ) {
        let mut add = |name: &str, problem: &str, remedy: &str| report.add(MismatchKind::System, name, problem, remedy);
        for (record, &id) in self.0.iter().zip(ids) {
            let Some(id) = id else {
                // A group with no clock, switch or run condition has nothing to lose.
                if (record.is_notable() || !record.last_runs.is_empty()) && !registry.ignores(&record.name) {
                    let remedy = "give it its old name with `named`, and one that no other system has, or pass \
                                  over it with `Registry::ignore_saved`";
                    add(&record.name, "of the saved state is not in the schedule, so its state is dropped", remedy);
                }
                continue;
            };
            let has_fields = instance(tree, id).is_some_and(|system| {
                matches!(registry.find((Kind::System, system.type_id()), "", purpose), Ok(Some(_)))
            });
            if has_fields && record.fields.is_none() {
                add(&record.name, "has no fields in the saved state, so it keeps its own", "set them after the load");
            }
            if record.fixed.is_none() && tree[id].fixed_step().is_some() {
                let problem = "had no fixed step in the saved state, so its clock starts at zero";
                add(&record.name, problem, "nothing is lost, and the next save will hold the clock");
            }
        }
        let paired: HashSet<_> = ids.iter().flatten().collect();
        for id in tree.walk(tree.root()).filter(|id| !paired.contains(id)) {
            if tree.recorded_runnables(id).next().is_some() || tree[id].fixed_step().is_some() {
                let remedy = "if it is not new, give it its old name with `named`, and one that no other system has";
                add(&tree[id].name, "is not in the saved state, so it gets nothing from it", remedy);
            }
        }
    }
}

impl Matched<'_> {
    /// The system of the record at `index`.
    pub(super) fn id(&self, tree: &Tree, index: usize) -> Option<SystemId> {
        let id = match &self.by_name {
            Some(by_name) => *by_name.ids.get(index)?,
            None => self.systems.0.get(index)?.id,
        };
        id.filter(|&id| self.is_complete || tree.get(id).is_ok())
    }
}
