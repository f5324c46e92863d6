//! The systems and groups of a schedule, as the user arranged them.

mod cycles;
mod exact_time;
mod fixed_step;
mod insert;
mod labels;
mod newcomers;
mod node;
mod order;
mod reshape;
mod switches;

pub(crate) use fixed_step::{ClockAtTickStart, DueSteps, FixedStep, StepClock};
pub(crate) use node::{Presence, TreeNode};
pub(crate) use switches::RunSelection;

use crate::base::{Error, SystemResult};
use crate::system::{Context, Group, HookPoint, Hooked, IntoSystem, RunnableId, Runnables, SystemId};
use insert::SubtreeBuilder;
use node::{GroupNode, NodeKind};
use rustc_hash::{FxHashMap, FxHashSet};
use std::ops::Index;
use switches::Switches;

/// How deep groups may nest.
pub(crate) const MAX_DEPTH: usize = 256;

/// Counts the changes of one kind to a tree, so that what was worked out from it can tell that it is out of date.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(crate) struct TreeRevision(u64);

impl TreeRevision {
    fn next(self) -> Self {
        Self(self.0 + 1)
    }
}

pub(crate) struct Tree {
    root: SystemId,
    nodes: FxHashMap<SystemId, TreeNode>,
    runnables: Runnables,
    /// The runnables that draw random numbers, by the name that keys their stream.
    streams: FxHashMap<String, RunnableId>,
    nodes_made: u32,
    /// The nodes that were added since the last tick began, and are not yet set up.
    newcomers: FxHashSet<SystemId>,
    /// The nodes whose readers drop events while they are skipped.
    dropping_events: FxHashSet<SystemId>,
    /// The fixed-step groups that were moved in this tick, each with whether it went by an own clock before.
    moved_clocks: FxHashMap<SystemId, bool>,
    /// Advances with every change of shape.
    revision: TreeRevision,
    /// Advances whenever there may be a new runnable to bind to the worlds.
    roster: TreeRevision,
    switches: Switches,
}

impl Tree {
    pub(crate) fn new() -> Self {
        let mut tree = Self {
            root: SystemId::fresh(0, ""),
            nodes: FxHashMap::default(),
            runnables: Runnables::default(),
            streams: FxHashMap::default(),
            nodes_made: 0,
            newcomers: FxHashSet::default(),
            dropping_events: FxHashSet::default(),
            moved_clocks: FxHashMap::default(),
            revision: TreeRevision::default(),
            roster: TreeRevision::default(),
            switches: Switches::default(),
        };
        tree.root =
            SubtreeBuilder::new(&mut tree, Presence::Asleep).add_node(None, Group::new("root").into_system(), 0);
        tree
    }

    #[inline]
    pub(crate) fn root(&self) -> SystemId {
        self.root
    }

    /// How many systems and groups there are, the root included.
    pub(crate) fn len(&self) -> usize {
        self.nodes.len()
    }

    #[inline]
    pub(crate) fn revision(&self) -> TreeRevision {
        self.revision
    }

    #[inline]
    pub(crate) fn roster(&self) -> TreeRevision {
        self.roster
    }

    #[inline]
    pub(crate) fn runnables(&self) -> &Runnables {
        &self.runnables
    }

    #[inline]
    pub(crate) fn runnables_mut(&mut self) -> &mut Runnables {
        &mut self.runnables
    }

    pub(crate) fn get(&self, id: SystemId) -> Result<&TreeNode, Error> {
        self.nodes.get(&id).ok_or(Error::UnknownSystem)
    }

    /// The nodes whose readers drop events while they are skipped, in no fixed order.
    #[inline]
    pub(crate) fn dropping_events(&self) -> impl ExactSizeIterator<Item = SystemId> {
        self.dropping_events.iter().copied()
    }

    fn node_mut(&mut self, id: SystemId) -> &mut TreeNode {
        self.nodes.get_mut(&id).expect("the node exists")
    }

    fn group_mut(&mut self, id: SystemId) -> Result<&mut GroupNode, Error> {
        match self.nodes.get_mut(&id).ok_or(Error::UnknownSystem)? {
            TreeNode { kind: NodeKind::Group(group), .. } => Ok(group),
            node => Err(Error::WrongNode { node: node.name.clone(), reason: "is a system, not a group" }),
        }
    }

    pub(crate) fn fixed_step(&self, group: SystemId) -> Result<&FixedStep, Error> {
        let node = self.get(group)?;
        node.fixed_step()
            .ok_or_else(|| Error::WrongNode { node: node.name.clone(), reason: "is not a fixed-step group" })
    }

    /// Whether `id` is, or is within, a group with its own clock. A move in mid-tick counts from the tick's end.
    pub(crate) fn goes_by_own_clock(&self, id: SystemId) -> bool {
        if let Some(&before_move) = self.moved_clocks.get(&id) {
            return before_move;
        }
        self.lineage(id).any(|above| self[above].fixed_step().is_some_and(FixedStep::has_own_clock))
    }

    /// Has the moves so far count, and returns the fixed-step groups that they brought below an own clock.
    pub(crate) fn finish_moves(&mut self) -> Vec<SystemId> {
        let mut newly_below = Vec::new();
        for (group, before_move) in std::mem::take(&mut self.moved_clocks) {
            if !before_move && self.nodes.contains_key(&group) && self.goes_by_own_clock(group) {
                newly_below.push(group);
            }
        }
        newly_below
    }

    pub(crate) fn fixed_step_mut(&mut self, group: SystemId) -> Option<&mut FixedStep> {
        match &mut self.nodes.get_mut(&group)?.kind {
            NodeKind::Group(group) => group.fixed.as_mut(),
            NodeKind::System(_) => None,
        }
    }

    /// `id` and all below it, in tree order.
    pub(crate) fn walk(&self, id: SystemId) -> impl Iterator<Item = SystemId> {
        let mut waiting = vec![id];
        std::iter::from_fn(move || {
            let id = waiting.pop()?;
            waiting.extend(self[id].members().iter().rev());
            Some(id)
        })
    }

    /// Calls `visit` with `id` and all below it, in tree order and with their depths. It allocates nothing.
    pub(crate) fn visit<E>(
        &self,
        id: SystemId,
        depth: usize,
        visit: &mut impl FnMut(SystemId, usize) -> Result<(), E>,
    ) -> Result<(), E> {
        visit(id, depth)?;
        for &member in self[id].members() {
            self.visit(member, depth + 1, visit)?;
        }
        Ok(())
    }

    /// `id`, then its parent, and so on up to the root.
    pub(crate) fn lineage(&self, id: SystemId) -> impl Iterator<Item = SystemId> {
        std::iter::successors(Some(id), |&id| self[id].parent)
    }

    /// The user's struct, if `id` is such a system.
    pub(crate) fn instance(&self, id: SystemId) -> Option<&dyn Hooked> {
        self.runnables[self[id].system()?].instance()
    }

    pub(crate) fn instance_mut(&mut self, id: SystemId) -> Option<&mut dyn Hooked> {
        let system = self[id].system()?;
        self.runnables[system].instance_mut()
    }

    pub(crate) fn has_hook(&self, id: SystemId, point: HookPoint) -> bool {
        match (self[id].group(), point) {
            (Some(group), HookPoint::Begin) => group.on_begin.is_some(),
            (Some(group), HookPoint::End) => group.on_end.is_some(),
            (None, _) => self.instance(id).is_some_and(|system| system.has_hook(point)),
        }
    }

    /// The name of `id`, and a call of its begin or end hook.
    pub(crate) fn hook(
        &mut self,
        id: SystemId,
        point: HookPoint,
    ) -> (&str, impl FnOnce(&mut Context<'_>) -> SystemResult) {
        let TreeNode { name, kind, .. } = self.nodes.get_mut(&id).expect("the node exists");
        let runnables = &mut self.runnables;
        let call = move |context: &mut Context<'_>| match kind {
            NodeKind::System(system) => runnables[*system].instance_mut().map_or(Ok(()), |it| it.hook(point, context)),
            NodeKind::Group(group) => group.hook(point).map_or(Ok(()), |hook| hook(context)),
        };
        (name, call)
    }
}

impl Index<SystemId> for Tree {
    type Output = TreeNode;

    fn index(&self, id: SystemId) -> &TreeNode {
        &self.nodes[&id]
    }
}
