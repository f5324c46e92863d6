//! Decides which nodes take part in a run.
//!
//! Enabled flags and masks are read once, as a tick begins, so a change in mid-tick shows only in the next.

use super::{Presence, Tree};
use crate::base::Error;
use crate::system::{Participation, SystemId};
use heddle_storage::Mask;

/// Which systems a run is for.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum RunSelection {
    Mask(Mask),
    /// This node and all below it, whatever its own switches and conditions say.
    Only(SystemId),
}

impl RunSelection {
    pub(crate) fn mask(self) -> Mask {
        match self {
            Self::Mask(mask) => mask,
            Self::Only(_) => Mask::ALL,
        }
    }
}

/// A node's place and switches, fixed for one tick.
#[derive(Clone, Copy)]
struct LatchedNode {
    id: SystemId,
    parent: Option<SystemId>,
    /// It has no layer if the node is disabled.
    mask: Mask,
}

#[derive(Default)]
pub(super) struct Switches {
    /// The nodes as they were when the tick began, in tree order.
    latched: Vec<LatchedNode>,
    /// The revision of the tree that `latched` shows. `None` after a switch has changed.
    latched_at: Option<super::TreeRevision>,
    /// What the nodes' `active` flags were last worked out for.
    selected: Option<RunSelection>,
}

impl Tree {
    pub(crate) fn set_enabled(&mut self, id: SystemId, enabled: bool) -> Result<(), Error> {
        self.nodes.get_mut(&id).ok_or(Error::UnknownSystem)?.enabled = enabled;
        self.switches.latched_at = None;
        Ok(())
    }

    pub(crate) fn set_mask(&mut self, id: SystemId, mask: Mask) -> Result<(), Error> {
        self.nodes.get_mut(&id).ok_or(Error::UnknownSystem)?.mask = mask;
        self.switches.latched_at = None;
        Ok(())
    }

    pub(crate) fn set_presence(&mut self, id: SystemId, presence: Presence) {
        self.node_mut(id).presence = presence;
        self.switches.latched_at = None;
    }

    /// Fixes the switches for the tick that is beginning.
    #[inline]
    pub(crate) fn latch_switches(&mut self) {
        if self.switches.latched_at == Some(self.revision) {
            return;
        }
        let latch = |id| {
            let node = &self[id];
            LatchedNode { id, parent: node.parent, mask: if node.enabled { node.mask } else { Mask::NONE } }
        };
        let latched = self.walk(self.root).map(latch).collect();
        self.switches = Switches { latched, latched_at: Some(self.revision), selected: None };
    }

    /// Works out which nodes and runnables take part in a run.
    #[inline]
    pub(crate) fn select(&mut self, selection: RunSelection) {
        if self.switches.selected != Some(selection) {
            self.switches.selected = Some(selection);
            self.mark_selected(selection);
        }
    }

    fn mark_selected(&mut self, selection: RunSelection) {
        for &LatchedNode { id, parent, mask } in &self.switches.latched {
            let is_reached = match parent {
                Some(parent) => self.nodes[&parent].active,
                None => matches!(selection, RunSelection::Mask(_)),
            };
            let is_wanted = selection == RunSelection::Only(id) || (is_reached && mask.intersects(selection.mask()));
            let node = self.nodes.get_mut(&id).expect("nodes are removed only between ticks");
            node.active = node.presence == Presence::Awake && is_wanted;
            let participation = if node.active { Participation::Runs } else { Participation::Skipped };
            for runnable in node.runnables() {
                self.runnables[runnable].set_participation(participation);
            }
        }
        if let RunSelection::Only(chosen) = selection {
            for id in self.lineage(chosen).collect::<Vec<_>>() {
                for &condition in &self.nodes[&id].conditions {
                    self.runnables[condition].set_participation(Participation::Waived);
                }
            }
        }
    }

    /// Whether the current run is only for something at or below `group`.
    pub(crate) fn is_chosen_within(&self, group: SystemId) -> bool {
        match self.switches.selected {
            Some(RunSelection::Only(chosen)) => self.lineage(chosen).any(|above| above == group),
            _ => false,
        }
    }
}
