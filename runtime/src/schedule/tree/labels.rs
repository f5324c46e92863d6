//! Who in a group has which label, and who is ordered against it.

use crate::system::{Label, SystemId};
use rustc_hash::FxHashMap;

/// The labels of one node.
#[derive(Default)]
pub(super) struct NodeLabels {
    /// What it answers to, its id and name included.
    pub(super) own: Vec<Label>,
    pub(super) before: Vec<Label>,
    pub(super) after: Vec<Label>,
}

/// The members of one group that have to do with one label.
#[derive(Default)]
pub(super) struct LabelUsers {
    pub(super) holders: Vec<SystemId>,
    /// The members that run before the holders.
    pub(super) before: Vec<SystemId>,
    pub(super) after: Vec<SystemId>,
}

impl LabelUsers {
    /// Whether any member is ordered against the label.
    pub(super) fn is_named(&self) -> bool {
        !self.before.is_empty() || !self.after.is_empty()
    }
}

/// Has an entry for exactly the labels that a group's members have or name.
#[derive(Default)]
pub(super) struct LabelIndex(FxHashMap<Label, LabelUsers>);

impl LabelIndex {
    pub(super) fn get(&self, label: &Label) -> Option<&LabelUsers> {
        self.0.get(label)
    }

    pub(super) fn add(&mut self, id: SystemId, labels: &NodeLabels) {
        for label in &labels.own {
            self.0.entry(label.clone()).or_default().holders.push(id);
        }
        for label in &labels.before {
            self.0.entry(label.clone()).or_default().before.push(id);
        }
        for label in &labels.after {
            self.0.entry(label.clone()).or_default().after.push(id);
        }
    }

    pub(super) fn remove(&mut self, id: SystemId, labels: &NodeLabels) {
        for label in &labels.own {
            self.remove_from(label, id, |users| &mut users.holders);
        }
        for label in &labels.before {
            self.remove_from(label, id, |users| &mut users.before);
        }
        for label in &labels.after {
            self.remove_from(label, id, |users| &mut users.after);
        }
    }

    pub(super) fn add_after(&mut self, id: SystemId, label: Label) {
        self.0.entry(label).or_default().after.push(id);
    }

    pub(super) fn remove_after(&mut self, id: SystemId, label: &Label) {
        self.remove_from(label, id, |users| &mut users.after);
    }

    /// Forgets a label that nothing can ever have again, and returns the members that named it.
    pub(super) fn retire(&mut self, label: &Label) -> impl Iterator<Item = SystemId> + use<> {
        let users = self.0.remove(label).unwrap_or_default();
        users.before.into_iter().chain(users.after)
    }

    fn remove_from(&mut self, label: &Label, id: SystemId, list: fn(&mut LabelUsers) -> &mut Vec<SystemId>) {
        let Some(users) = self.0.get_mut(label) else { return };
        let list = list(users);
        // Members mostly leave in the order they came, or in the reverse order.
        let place = if list.first() == Some(&id) { Some(0) } else { list.iter().rposition(|&other| other == id) };
        if let Some(place) = place {
            list.swap_remove(place);
        }
        if users.holders.is_empty() && !users.is_named() {
            self.0.remove(label);
        }
    }
}
