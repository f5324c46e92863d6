//! Flattens a tree into steps. Between two steps every thread stops; within a segment, nothing does.

#[allow(unsafe_code)]
mod member;
mod plan;
#[allow(unsafe_code)]
mod segment;
#[allow(unsafe_code)]
mod tile;

pub use plan::Plan;
use segment::Segment;
pub(crate) use segment::{Entry, run_alone};
pub use tile::Tiling;

use crate::base::Error;
use crate::schedule::tree::{Kind, Tree};
use crate::system::{Gate, HookPoint, RunnableId, SystemId, WorldUse};

pub(crate) enum Step {
    /// Systems and conditions that may overlap.
    Jobs(Segment),
    /// A system that takes the whole world.
    Alone(Entry),
    Hook {
        node: SystemId,
        point: HookPoint,
        behind: Option<Gate>,
    },
    /// Applies the commands of a group's own systems, given in serial order.
    Replay {
        group: SystemId,
        recorders: Vec<RunnableId>,
    },
    /// The steps of a fixed-step group, to be repeated.
    Fixed {
        group: SystemId,
        behind: Option<Gate>,
        steps: Vec<Step>,
    },
}

#[derive(Default)]
pub(crate) struct Program {
    pub(crate) steps: Vec<Step>,
    pub(crate) gates: usize,
}

struct Builder<'a> {
    tree: &'a Tree,
    tiling: Tiling,
    program: Program,
    /// The segment that is being gathered.
    entries: Vec<Entry>,
}

impl Program {
    pub(crate) fn new(tree: &Tree, tiling: Tiling) -> Result<Self, Error> {
        tree.check_labels()?;
        let mut builder = Builder { tree, tiling, program: Self::default(), entries: Vec::new() };
        builder.group(tree.root, None)?;
        builder.end_segment();
        Ok(builder.program)
    }
}

impl Builder<'_> {
    fn end_segment(&mut self) {
        if !self.entries.is_empty() {
            let segment = Segment::new(std::mem::take(&mut self.entries), &self.tree.units, self.tiling);
            self.program.steps.push(Step::Jobs(segment));
        }
    }

    fn barrier(&mut self, step: Step) {
        self.end_segment();
        self.program.steps.push(step);
    }

    fn hooks(&mut self, members: &[SystemId], point: HookPoint, behind: Option<Gate>) {
        for &node in members {
            let has_hook = match (&self.tree[node].kind, point) {
                (Kind::System(_), _) => self.tree.instance(node).is_some_and(|system| system.has_hook(point)),
                (Kind::Group(group), HookPoint::Begin) => group.on_begin.is_some(),
                (Kind::Group(group), HookPoint::End) => group.on_end.is_some(),
            };
            if has_hook {
                self.barrier(Step::Hook { node, point, behind });
            }
        }
    }

    fn group(&mut self, group: SystemId, behind: Option<Gate>) -> Result<(), Error> {
        let members = self.tree.serial_order(group)?;
        self.hooks(&members, HookPoint::Begin, behind);
        members.iter().try_for_each(|&member| self.member(member, behind))?;
        let systems = members.iter().filter_map(|&member| self.tree[member].system());
        let recorders: Vec<_> = systems.filter(|unit| unit.of(&self.tree.units).needs.records).collect();
        if !recorders.is_empty() {
            self.barrier(Step::Replay { group, recorders });
        }
        self.hooks(&members, HookPoint::End, behind);
        Ok(())
    }

    fn member(&mut self, id: SystemId, mut behind: Option<Gate>) -> Result<(), Error> {
        let node = &self.tree[id];
        for &unit in &node.conditions {
            let opens = Some(Gate(self.program.gates));
            self.program.gates += 1;
            self.entries.push(Entry { unit, behind, opens });
            behind = opens;
        }
        match &node.kind {
            &Kind::System(unit) if unit.of(&self.tree.units).needs.reach == WorldUse::Whole => {
                self.barrier(Step::Alone(Entry { unit, behind, opens: None }));
            }
            &Kind::System(unit) => self.entries.push(Entry { unit, behind, opens: None }),
            Kind::Group(group) if group.fixed.is_none() => self.group(id, behind)?,
            Kind::Group(_) => {
                self.end_segment();
                let first = self.program.steps.len();
                self.group(id, behind)?;
                self.end_segment();
                let steps = self.program.steps.split_off(first);
                self.program.steps.push(Step::Fixed { group: id, behind, steps });
            }
        }
        Ok(())
    }
}
