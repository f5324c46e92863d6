//! Flattens a tree into steps. Between two steps every thread stops; within a segment, nothing does.
//!
//! The `unsafe` code here rests on one guarantee of the executor: it runs each job of a segment once, and never beside
//! a job that it conflicts with.

mod batches;
#[allow(unsafe_code)]
mod jobs;
#[allow(unsafe_code)]
mod member;
mod outline;
mod plan;
#[allow(unsafe_code)]
mod segment;
#[allow(unsafe_code)]
mod side_by_side;
#[allow(unsafe_code)]
mod tile;
mod tile_meter;

pub(crate) use jobs::{ProgramEntry, StepResources, run_alone};
pub use outline::Wait;
pub(crate) use outline::{TaskGraph, TaskId};
pub use plan::Plan;
pub(crate) use segment::Segment;
pub use tile::Tiling;

use super::tree::{Tree, TreeRevision};
use super::worlds::ProgramLayout;
use crate::base::Error;
use crate::system::{Gate, HookPoint, RunnableId, SystemId, WorldUse};

pub(crate) enum ProgramStep {
    /// Systems and conditions that may overlap.
    Jobs(Box<Segment>),
    /// A system that takes the whole world.
    Alone(ProgramEntry),
    Hook {
        node: SystemId,
        point: HookPoint,
        behind: Option<Gate>,
    },
    /// Applies the commands of a group's own systems, which are given in serial order.
    Replay {
        group: SystemId,
        recorders: Vec<RunnableId>,
    },
    /// The steps of a fixed-step group, to be repeated.
    Fixed {
        group: SystemId,
        behind: Option<Gate>,
        steps: Vec<ProgramStep>,
    },
}

#[derive(Default)]
pub(crate) struct Program {
    steps: Vec<ProgramStep>,
    layout: ProgramLayout,
    built_for: Option<(TreeRevision, Tiling)>,
}

impl Program {
    /// A program to look at, not to run.
    pub(crate) fn untiled(tree: &Tree) -> Result<Self, Error> {
        let mut program = Self::default();
        program.update(tree, Tiling::Off)?;
        Ok(program)
    }

    /// Builds the program again, if the tree or the tiling has changed.
    #[inline]
    pub(crate) fn update(&mut self, tree: &Tree, tiling: Tiling) -> Result<(), Error> {
        if self.built_for == Some((tree.revision(), tiling)) { Ok(()) } else { self.rebuild(tree, tiling) }
    }

    #[cold]
    fn rebuild(&mut self, tree: &Tree, tiling: Tiling) -> Result<(), Error> {
        tree.check_labels()?;
        let layout = ProgramLayout { build: self.layout.build + 1, gates: 0, tiles: 0 };
        let mut builder = ProgramBuilder { tree, tiling, steps: Vec::new(), layout, entries: Vec::new() };
        builder.add_group(tree.root(), None)?;
        builder.end_segment();
        *self = Self { steps: builder.steps, layout: builder.layout, built_for: Some((tree.revision(), tiling)) };
        Ok(())
    }

    /// How many times it has been built.
    pub(crate) fn builds(&self) -> u64 {
        self.layout.build
    }

    #[inline]
    pub(crate) fn layout(&self) -> ProgramLayout {
        self.layout
    }

    #[inline]
    pub(crate) fn steps_mut(&mut self) -> &mut [ProgramStep] {
        &mut self.steps
    }
}

struct ProgramBuilder<'a> {
    tree: &'a Tree,
    tiling: Tiling,
    steps: Vec<ProgramStep>,
    layout: ProgramLayout,
    /// The segment that is being gathered.
    entries: Vec<ProgramEntry>,
}

impl ProgramBuilder<'_> {
    fn end_segment(&mut self) {
        if !self.entries.is_empty() {
            let entries = std::mem::take(&mut self.entries);
            let segment = Segment::new(entries, self.tree.runnables(), self.tiling, &mut self.layout);
            self.steps.push(ProgramStep::Jobs(Box::new(segment)));
        }
    }

    fn add_barrier(&mut self, step: ProgramStep) {
        self.end_segment();
        self.steps.push(step);
    }

    fn add_hooks(&mut self, members: &[SystemId], point: HookPoint, behind: Option<Gate>) {
        for &node in members {
            if self.tree.has_hook(node, point) {
                self.add_barrier(ProgramStep::Hook { node, point, behind });
            }
        }
    }

    fn add_group(&mut self, group: SystemId, behind: Option<Gate>) -> Result<(), Error> {
        let members = self.tree.serial_order(group)?;
        self.add_hooks(&members, HookPoint::Begin, behind);
        for &member in &members {
            self.add_member(member, behind)?;
        }
        let systems = members.iter().filter_map(|&member| self.tree[member].system());
        let recorders: Vec<_> = systems.filter(|&id| self.tree.runnables()[id].records_commands()).collect();
        if !recorders.is_empty() {
            self.add_barrier(ProgramStep::Replay { group, recorders });
        }
        self.add_hooks(&members, HookPoint::End, behind);
        Ok(())
    }

    fn add_member(&mut self, id: SystemId, mut behind: Option<Gate>) -> Result<(), Error> {
        let node = &self.tree[id];
        for &runnable in &node.conditions {
            let opens = Some(Gate::after(self.layout.gates));
            self.layout.gates += 1;
            self.entries.push(ProgramEntry { runnable, behind, opens });
            behind = opens;
        }
        if let Some(runnable) = node.system() {
            let entry = ProgramEntry { runnable, behind, opens: None };
            if self.tree.runnables()[runnable].access().world_use() == WorldUse::Whole {
                self.add_barrier(ProgramStep::Alone(entry));
            } else {
                self.entries.push(entry);
            }
        } else if node.fixed_step().is_some() {
            self.end_segment();
            let first = self.steps.len();
            self.add_group(id, behind)?;
            self.end_segment();
            let steps = self.steps.split_off(first);
            self.steps.push(ProgramStep::Fixed { group: id, behind, steps });
        } else {
            self.add_group(id, behind)?;
        }
        Ok(())
    }
}
