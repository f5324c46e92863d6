//! The dependency graph in Graphviz's DOT language.

use super::report::TickReport;
use super::text::millis;
use crate::base::{Error, printable};
use crate::schedule::Schedule;
use crate::schedule::program::Program;
use crate::schedule::program::{TaskGraph, TaskId, Wait};
use crate::schedule::tick::observer::Activity;
use crate::schedule::tree::Tree;
use crate::system::SystemId;
use rustc_hash::FxHashMap;
use std::fmt;
use std::sync::Arc;

const CRITICAL: &str = r##", color="#d9480f", penwidth=2.5"##;

impl Schedule {
    /// The dependency graph in Graphviz's DOT language: a cluster for each group, and an edge for each wait, labelled
    /// with the type that causes it. Draw it with `dot -Tsvg`.
    ///
    /// If ticks of this very tree were [profiled](Self::set_profiling), it is the graph that they ran, with their tiles,
    /// mean times and critical path. It fails as a tick would if the systems cannot be ordered.
    ///
    /// ```
    /// # use heddle_ecs::prelude::*;
    /// fn earn(mut gold: ResMut<u32>) { *gold += 2 }
    /// fn spend(mut gold: ResMut<u32>) { *gold -= 1 }
    ///
    /// let mut schedule = Schedule::new();
    /// schedule.add(earn)?;
    /// schedule.add(spend)?;
    /// assert!(schedule.to_dot()?.contains(r#"n0 -> n1 [label="u32"]"#));
    /// # Ok::<(), heddle_ecs::Error>(())
    /// ```
    pub fn to_dot(&self) -> Result<String, Error> {
        let tree = self.tree();
        let is_profiled = self.inspection().is_some_and(|inspection| inspection.profiler.is_current(tree));
        let report = if is_profiled { self.tick_report() } else { None };
        let graph = match &report {
            Some(report) => report.graph.clone(),
            None => Arc::new(TaskGraph::new(tree, &Program::untiled(tree)?)),
        };
        let path = report.iter().flat_map(TickReport::critical_path).map(|step| step.task).collect();
        let mut by_group = FxHashMap::<_, Vec<_>>::default();
        for id in graph.ids() {
            let group = match graph[id].activity {
                Some(Activity::Replay(group)) => Some(group),
                activity => activity.and_then(|activity| tree[activity.node()].parent),
            };
            by_group.entry(group.unwrap_or(tree.root())).or_default().push(id);
        }
        Ok(Dot { tree, graph, report, path, by_group }.to_string())
    }
}

struct Dot<'a> {
    tree: &'a Tree,
    graph: Arc<TaskGraph>,
    report: Option<TickReport>,
    /// The critical path, in rising order.
    path: Vec<TaskId>,
    by_group: FxHashMap<SystemId, Vec<TaskId>>,
}

/// `text` for use between quotes. Graphviz reads backslashes and HTML entities there.
fn escaped(text: &str) -> String {
    printable(text).replace('\\', r"\\").replace('"', r#"\""#).replace('&', "&amp;")
}

impl fmt::Display for Dot<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, "digraph schedule {{")?;
        writeln!(f, r#"  graph [fontname="sans-serif", labeljust=l, style=rounded, color=gray60];"#)?;
        writeln!(f, r#"  node [fontname="sans-serif", shape=box, style=rounded];"#)?;
        writeln!(f, r#"  edge [fontname="sans-serif", fontsize=11, color=gray40];"#)?;
        self.group(f, self.tree.root(), "  ", &mut 0)?;
        // A stage waits for all of the one before it. That is drawn from each task that nothing else waits for, to each
        // task of the next stage that waits for nothing else.
        let mut last_of_stage = Vec::new();
        for stage in self.graph.stages() {
            let last_of_previous = std::mem::take(&mut last_of_stage);
            for id in stage.map(TaskId) {
                let waits = &self.graph[id].waits;
                for (on, wait) in waits {
                    self.edge(f, *on, id, wait)?;
                }
                if waits.is_empty() {
                    for &on in &last_of_previous {
                        self.edge(f, on, id, &Wait::Barrier)?;
                    }
                }
                last_of_stage.retain(|task| waits.iter().all(|(on, _)| on != task));
                last_of_stage.push(id);
            }
        }
        writeln!(f, "}}")
    }
}

impl Dot<'_> {
    fn group(&self, f: &mut fmt::Formatter<'_>, group: SystemId, indent: &str, clusters: &mut usize) -> fmt::Result {
        for &id in self.by_group.get(&group).into_iter().flatten() {
            self.node(f, id, indent)?;
        }
        for &member in self.tree[group].members().iter().filter(|&&member| self.tree[member].system().is_none()) {
            *clusters += 1;
            writeln!(f, "{indent}subgraph cluster_{clusters} {{")?;
            writeln!(f, r#"{indent}  label="{}";"#, escaped(&self.tree[member].name))?;
            self.group(f, member, &format!("{indent}  "), clusters)?;
            writeln!(f, "{indent}}}")?;
        }
        Ok(())
    }

    fn node(&self, f: &mut fmt::Formatter<'_>, id: TaskId, indent: &str) -> fmt::Result {
        let task = &self.graph[id];
        let time = self.report.as_ref().and_then(|report| report.time_of(id));
        let time = time.map(|time| format!(r"\n{} ms", millis(time))).unwrap_or_default();
        let style = if task.is_barrier { ", style=filled, fillcolor=gray90" } else { "" };
        let is_off = task.activity.is_some_and(|it| self.tree.lineage(it.node()).any(|up| !self.tree[up].enabled));
        let ink = if is_off { ", fontcolor=gray60" } else { "" };
        let mark = if self.path.binary_search(&id).is_ok() { CRITICAL } else { "" };
        writeln!(f, r#"{indent}n{} [label="{}{time}"{style}{ink}{mark}];"#, id.0, escaped(&task.name))
    }

    fn edge(&self, f: &mut fmt::Formatter<'_>, from: TaskId, to: TaskId, wait: &Wait) -> fmt::Result {
        let look = match wait {
            Wait::Barrier => "style=dashed".to_owned(),
            wait => format!(r#"label="{}""#, escaped(&wait.to_string())),
        };
        let is_critical = self.path.binary_search(&from).is_ok_and(|place| self.path.get(place + 1) == Some(&to));
        writeln!(f, "  n{} -> n{} [{look}{}];", from.0, to.0, if is_critical { CRITICAL } else { "" })
    }
}
