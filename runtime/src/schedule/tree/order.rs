//! The serial order of a group: tree order, adjusted by `before` and `after`.

use super::Tree;
use crate::base::Error;
use crate::system::{Label, SystemId};
use heddle_scheduler::{Cycle, Ordering};
use rustc_hash::FxHashMap;

/// The points of an ordering that lie before and after all the holders of one label.
#[derive(Clone, Copy)]
struct LabelBounds {
    start: usize,
    end: usize,
}

impl Tree {
    /// The members of `group`, in the order they run.
    pub(crate) fn serial_order(&self, group: SystemId) -> Result<Vec<SystemId>, Error> {
        let members = self[group].members();
        let mut ordering = Ordering::new(members.len());
        let mut bounds = FxHashMap::default();
        for (index, &id) in members.iter().enumerate() {
            let labels = &self[id].labels;
            for label in labels.before.iter().chain(&labels.after) {
                bounds
                    .entry(label)
                    .or_insert_with(|| LabelBounds { start: ordering.junction(), end: ordering.junction() });
            }
            for label in &labels.before {
                ordering.pull(index, bounds[label].start);
            }
            for label in &labels.after {
                ordering.require(bounds[label].end, index);
            }
        }
        for (index, &id) in members.iter().enumerate() {
            for label in &self[id].labels.own {
                if let Some(&LabelBounds { start, end }) = bounds.get(label) {
                    ordering.pull(start, index);
                    ordering.require(index, end);
                }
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
        for id in self.serial_order(group)? {
            if !self[id].enabled {
                continue;
            }
            match self[id].system() {
                Some(_) => systems.push(id),
                None => systems.extend(self.serial_systems(id)?),
            }
        }
        Ok(systems)
    }

    /// Refuses a cycle through `id`, whose constraints or group have just changed.
    pub(super) fn check_place(&self, id: SystemId) -> Result<(), Error> {
        match self[id].parent {
            // Ordering the whole group is slow, but it names the cycle.
            Some(group) if self.closes_cycle(id) => self.serial_order(group).map(drop),
            _ => Ok(()),
        }
    }

    /// Refuses a cycle that the new subtree `id` brings.
    pub(super) fn check_new_order(&self, id: SystemId) -> Result<(), Error> {
        for below in self.walk(id) {
            if !self[below].members().is_empty() {
                self.serial_order(below)?;
            }
        }
        self.check_place(id)
    }

    /// Each `before` or `after` that no member of its own group answers to, in tree order, with the node that gives it.
    pub(crate) fn unanswered_constraints(&self) -> impl Iterator<Item = (SystemId, &Label)> {
        self.walk(self.root).flat_map(move |id| {
            let group = self[id].parent.and_then(|parent| self[parent].group());
            let is_answered =
                move |label| group.and_then(|group| group.labels.get(label)).is_some_and(|it| !it.holders.is_empty());
            let labels = &self[id].labels;
            labels.before.iter().chain(&labels.after).filter(move |label| !is_answered(label)).map(move |it| (id, it))
        })
    }

    /// The first node, in tree order, that has each label.
    fn first_holders(&self) -> FxHashMap<&Label, SystemId> {
        let mut holders = FxHashMap::default();
        for id in self.walk(self.root) {
            for label in &self[id].labels.own {
                holders.entry(label).or_insert(id);
            }
        }
        holders
    }

    /// Each label that a `before` or `after` gives and nothing in the tree has, after the name of the node that gives it.
    pub(crate) fn idle_constraints(&self) -> impl Iterator<Item = (&str, &Label)> {
        let holders = self.first_holders();
        let idle = self.unanswered_constraints().filter(move |(_, label)| !holders.contains_key(label));
        idle.map(|(id, label)| (self[id].name.as_str(), label))
    }

    /// Refuses a constraint that only another group's members answer to. The label may yet be added to the right
    /// group, so this waits until the tree is run.
    pub(crate) fn check_labels(&self) -> Result<(), Error> {
        let mut holders = None;
        let name_of_group = |id: SystemId| self[self[id].parent.unwrap_or(self.root)].name.clone();
        for (id, label) in self.unanswered_constraints() {
            let Some(&holder) = holders.get_or_insert_with(|| self.first_holders()).get(label) else { continue };
            return Err(Error::ForeignLabel {
                system: self[id].name.clone(),
                group: name_of_group(id),
                label: if let Label::Text(text) = label { text.clone() } else { self[holder].name.clone() },
                other_group: name_of_group(holder),
            });
        }
        Ok(())
    }
}
