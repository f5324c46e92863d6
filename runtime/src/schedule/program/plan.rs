//! A schedule's serial order and waits, as text.

use super::Program;
use super::outline::{FIXED_STEP_OPENING, Task, TaskGraph};
use crate::base::{Error, printable};
use crate::schedule::Schedule;
use crate::schedule::tick::observer::Activity;
use crate::schedule::tree::Tree;
use crate::system::Label;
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
        let graph = TaskGraph::new(&self.tree, &Program::untiled(&self.tree)?);
        for task in &graph.tasks {
            plan.add_line(task, &graph, &self.tree);
        }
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

    fn add_line(&mut self, task: &Task, graph: &TaskGraph, tree: &Tree) {
        let name = &task.name;
        let text = match task.activity {
            Some(Activity::Update(_)) => {
                self.systems.push(name.clone());
                let note = if task.is_barrier { ": runs alone (World)".to_owned() } else { waits_note(task, graph) };
                format!("{}. {name}{note}", self.systems.len())
            }
            Some(Activity::Condition(..)) => format!("?  {name}{}", waits_note(task, graph)),
            Some(Activity::Replay(group)) => format!("-- replay the commands of {}", tree[group].name),
            None if name.starts_with(FIXED_STEP_OPENING) => format!("-- {name}:"),
            Some(Activity::Hook(..)) | None => format!("-- {name}"),
        };
        self.lines.push(format!("{}{text}", "   ".repeat(task.depth)));
    }
}

fn waits_note(task: &Task, graph: &TaskGraph) -> String {
    let waits = task.waits.iter().zip(&task.contested);
    let waits: Vec<_> = waits.map(|(&(earlier, _), key)| format!("{} ({key})", graph[earlier].name)).collect();
    if waits.is_empty() { String::new() } else { format!(": waits for {}", waits.join(", ")) }
}

impl fmt::Display for Plan {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for line in &self.lines {
            writeln!(f, "{}", printable(line))?;
        }
        Ok(())
    }
}
