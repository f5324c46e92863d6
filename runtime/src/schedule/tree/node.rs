//! One system or group of a tree.

use super::fixed_step::FixedStep;
use super::labels::{LabelIndex, NodeLabels};
use crate::system::{GroupHook, HookPoint, Label, RunnableId, SystemId};
use heddle_storage::Mask;

/// Where a node stands in its life.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Presence {
    /// It was added during a tick, and is unseen until the next one begins.
    Arriving,
    /// It is in the tree, and has yet to awaken.
    Asleep,
    Awake,
    /// It never runs, because it needs something that nobody provided or because it was destroyed.
    Dormant,
}

pub(crate) struct GroupNode {
    /// In tree order.
    pub(super) members: Vec<SystemId>,
    pub(super) labels: LabelIndex,
    pub(super) on_begin: Option<GroupHook>,
    pub(super) on_end: Option<GroupHook>,
    pub(super) fixed: Option<FixedStep>,
}

impl GroupNode {
    pub(super) fn hook(&mut self, point: HookPoint) -> Option<&mut GroupHook> {
        match point {
            HookPoint::Begin => self.on_begin.as_mut(),
            HookPoint::End => self.on_end.as_mut(),
        }
    }
}

pub(super) enum NodeKind {
    System(RunnableId),
    Group(Box<GroupNode>),
}

/// Anything may read a node. Only the [`Tree`](super::Tree) hands one out to be changed.
pub(crate) struct TreeNode {
    pub(crate) name: String,
    pub(crate) parent: Option<SystemId>,
    pub(crate) conditions: Vec<RunnableId>,
    pub(crate) enabled: bool,
    pub(crate) mask: Mask,
    pub(crate) presence: Presence,
    /// Whether it takes part in the current run.
    pub(crate) active: bool,
    pub(super) kind: NodeKind,
    pub(super) labels: NodeLabels,
}

impl TreeNode {
    pub(super) fn group(&self) -> Option<&GroupNode> {
        match &self.kind {
            NodeKind::Group(group) => Some(group),
            NodeKind::System(_) => None,
        }
    }

    pub(crate) fn members(&self) -> &[SystemId] {
        self.group().map_or(&[], |group| &group.members)
    }

    /// Whether it answers to `label`.
    pub(crate) fn has_label(&self, label: &Label) -> bool {
        self.labels.own.contains(label)
    }

    pub(crate) fn fixed_step(&self) -> Option<&FixedStep> {
        self.group()?.fixed.as_ref()
    }

    pub(crate) fn system(&self) -> Option<RunnableId> {
        match self.kind {
            NodeKind::System(system) => Some(system),
            NodeKind::Group(_) => None,
        }
    }

    /// Its run conditions, and then its system.
    pub(crate) fn runnables(&self) -> impl Iterator<Item = RunnableId> {
        self.conditions.iter().copied().chain(self.system())
    }
}
