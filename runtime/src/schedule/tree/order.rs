//! The serial order of a group: tree order, adjusted by `before` and `after`.

use super::Tree;
use crate::base::Error;
use crate::system::{Label, SystemId};
use heddle_scheduler::{Cycle, Ordering};
use rustc_hash::{FxHashMap, FxHashSet};

impl Tree {
    /// The members of `group`, in the order they run.
    pub(crate) fn serial_order(&self, group: SystemId) -> Result<Vec<SystemId>, Error> {
        let members = self[group].members();
        let mut ordering = Ordering::new(members.len());
        // A label that is named gets one point before all its holders, and one after.
        let mut bounds = FxHashMap::default();
        for (index, node) in members.iter().map(|&id| &self[id]).enumerate() {
            for label in node.before.iter().chain(&node.after) {
                bounds.entry(label).or_insert_with(|| (ordering.junction(), ordering.junction()));
            }
            node.before.iter().for_each(|label| ordering.pull(index, bounds[label].0));
            node.after.iter().for_each(|label| ordering.require(bounds[label].1, index));
        }
        for (index, &id) in members.iter().enumerate() {
            for &(start, end) in self[id].labels.iter().filter_map(|label| bounds.get(label)) {
                ordering.pull(start, index);
                ordering.require(index, end);
            }
        }
        match ordering.solve() {
            Ok(order) => Ok(order.into_iter().map(|index| members[index]).collect()),
            Err(Cycle(cycle)) => Err(Error::OrderCycle {
                group: self[group].name.clone(),
                systems: cycle.into_iter().map(|index| self[members[index]].name.clone()).collect(),
            }),
        }
    }

    /// The enabled systems below `group`, in serial order.
    pub(crate) fn serial_systems(&self, group: SystemId) -> Result<Vec<SystemId>, Error> {
        let mut systems = Vec::new();
        for id in self.serial_order(group)?.into_iter().filter(|&id| self[id].enabled) {
            match self[id].system() {
                Some(_) => systems.push(id),
                None => systems.extend(self.serial_systems(id)?),
            }
        }
        Ok(systems)
    }

    /// Refuses a cycle that the new subtree `id` brings.
    pub(crate) fn check_new_order(&self, id: SystemId) -> Result<(), Error> {
        let node = &self[id];
        // A cycle through the node needs a way in and a way out. Testing that first keeps long chains linear.
        let follows = !node.after.is_empty() || node.labels.iter().any(|label| self.named_by_before.contains(label));
        let leads = !node.before.is_empty() || node.labels.iter().any(|label| self.named_by_after.contains(label));
        let groups = self.walk(id).filter(|&id| !self[id].members().is_empty());
        groups.chain(node.parent.filter(|_| follows && leads)).try_for_each(|group| self.serial_order(group).map(drop))
    }

    /// Each label that a `before` or `after` gives and nothing answers to, after the name of the node that gives it.
    pub(crate) fn idle_constraints(&self) -> impl Iterator<Item = (&str, &Label)> {
        let held: FxHashSet<_> = self.nodes.values().flat_map(|node| &node.labels).collect();
        let nodes = self.walk(self.root).map(|id| &self[id]);
        let named = nodes.flat_map(|node| node.before.iter().chain(&node.after).map(|label| (&*node.name, label)));
        named.filter(move |(_, label)| !held.contains(label))
    }

    /// Refuses a constraint that only another group's members answer to. The label may yet be added to the right
    /// group, so this waits until the tree is run.
    pub(crate) fn check_labels(&self) -> Result<(), Error> {
        let is_named = |label: &&Label| self.named_by_before.contains(*label) || self.named_by_after.contains(*label);
        let (mut first_holder, mut held_in) = (FxHashMap::default(), FxHashSet::default());
        for node in self.walk(self.root).map(|id| &self[id]) {
            for label in node.labels.iter().filter(is_named) {
                first_holder.entry(label).or_insert(node);
                held_in.insert((label, node.parent));
            }
        }
        let name_of = |group: Option<SystemId>| self[group.unwrap_or(self.root)].name.clone();
        for node in self.walk(self.root).map(|id| &self[id]) {
            for label in node.before.iter().chain(&node.after).filter(|&label| !held_in.contains(&(label, node.parent)))
            {
                let Some(holder) = first_holder.get(label) else { continue };
                let label = if let Label::Text(text) = label { text.clone() } else { holder.name.clone() };
                let (system, group, other_group) = (node.name.clone(), name_of(node.parent), name_of(holder.parent));
                return Err(Error::ForeignLabel { system, group, label, other_group });
            }
        }
        Ok(())
    }
}
