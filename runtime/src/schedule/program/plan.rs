//! A schedule's serial order and waits, as text.

use super::segment::Entry;
use super::tile::Tiling;
use super::{Program, Step};
use crate::base::Error;
use crate::schedule::Schedule;
use crate::schedule::tree::Tree;
use crate::system::{HookPoint, Label};
use std::fmt;

/// The order in which a schedule's systems count as running, and what each waits for. Print it.
///
/// ```
/// # use heddle_ecs::prelude::*;
/// # struct Pos(f32);
/// # impl Component for Pos {}
/// fn push(pos: &mut Pos) { pos.0 += 1.0 }
/// fn clamp(pos: &mut Pos) { pos.0 = pos.0.min(9.0) }
///
/// let mut schedule = Schedule::new();
/// schedule.add(each(push))?;
/// schedule.add(each(clamp))?;
/// assert_eq!(schedule.plan()?.to_string(), "1. push\n2. clamp: waits for push (Pos)\n");
/// # Ok::<(), heddle_ecs::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Plan {
    lines: Vec<String>,
    systems: Vec<String>,
}

impl Schedule {
    /// The serial order and, for each wait, the type that causes it. Waits that others imply are left out, and a line
    /// that starts with `--` is a barrier, for which everything before it ends. Notes at the end point out labels that
    /// nothing has, in case they are mistyped.
    pub fn plan(&self) -> Result<Plan, Error> {
        let mut plan = Plan { lines: Vec::new(), systems: Vec::new() };
        plan.describe(&self.tree, &Program::new(&self.tree, Tiling::Off)?.steps, "");
        for (system, label) in self.tree.idle_constraints() {
            let what = match label {
                Label::Text(text) => format!("{text:?}, but nothing has that label or name"),
                Label::Code(_) | Label::Id(_) => "a system that is not in the schedule".to_owned(),
            };
            plan.lines.push(format!("note: {system} is ordered against {what}"));
        }
        Ok(plan)
    }
}

impl Plan {
    /// The names of the systems, in serial order.
    pub fn order(&self) -> impl ExactSizeIterator<Item = &str> {
        self.systems.iter().map(String::as_str)
    }

    fn describe(&mut self, tree: &Tree, steps: &[Step], indent: &str) {
        let name = |entry: &Entry| entry.unit.of(&tree.units).name.as_str();
        for step in steps {
            let barrier = match step {
                Step::Jobs(segment) => {
                    for (job, entry) in segment.graph.jobs().zip(&segment.entries) {
                        let waits = segment.graph.waits(job).iter();
                        let waits: Vec<_> =
                            waits.map(|wait| format!("{} ({})", name(&segment.entries[wait.on.0]), wait.key)).collect();
                        let note =
                            if waits.is_empty() { String::new() } else { format!(": waits for {}", waits.join(", ")) };
                        self.list(indent, entry, name(entry), &note);
                    }
                    continue;
                }
                Step::Alone(entry) => {
                    self.list(indent, entry, name(entry), ": runs alone (World)");
                    continue;
                }
                Step::Hook { node, point: HookPoint::Begin, .. } => format!("begin hook of {}", tree[*node].name),
                Step::Hook { node, point: HookPoint::End, .. } => format!("end hook of {}", tree[*node].name),
                Step::Replay { group, .. } => format!("replay the commands of {}", tree[*group].name),
                Step::Fixed { group, steps, .. } => {
                    self.lines.push(format!("{indent}-- each fixed step of {}:", tree[*group].name));
                    self.describe(tree, steps, &format!("{indent}   "));
                    format!("end of {}", tree[*group].name)
                }
            };
            self.lines.push(format!("{indent}-- {barrier}"));
        }
    }

    fn list(&mut self, indent: &str, entry: &Entry, name: &str, note: &str) {
        self.systems.extend(entry.opens.is_none().then(|| name.to_owned()));
        let number = if entry.opens.is_none() { format!("{}.", self.systems.len()) } else { "? ".to_owned() };
        self.lines.push(format!("{indent}{number} {name}{note}"));
    }
}

impl fmt::Display for Plan {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.lines.iter().try_for_each(|line| writeln!(f, "{line}"))
    }
}
