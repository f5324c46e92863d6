//! Turns a configured system or group into nodes.

use super::fixed_step::FixedStep;
use super::labels::{LabelIndex, NodeLabels};
use super::node::{GroupNode, NodeKind, Presence, TreeNode};
use super::{MAX_DEPTH, Tree};
use crate::base::Error;
use crate::system::{Code, Group, Label, Runnable, RunnableId, SystemConfig, SystemId, SystemOrGroup};
use rustc_hash::FxHashMap;
use std::collections::hash_map::Entry;

/// Builds one subtree. It goes on after an error, so that the result is always a whole subtree that can be removed.
pub(super) struct SubtreeBuilder<'t> {
    tree: &'t mut Tree,
    presence: Presence,
    first_error: Option<Error>,
}

impl Tree {
    /// Adds `config` as the member `index` of `group`, or changes nothing.
    pub(crate) fn insert(
        &mut self,
        group: SystemId,
        index: usize,
        config: SystemConfig,
        presence: Presence,
    ) -> Result<SystemId, Error> {
        self.check_index(group, index, None)?;
        let depth = self.lineage(group).count();
        let mut builder = SubtreeBuilder::new(self, presence);
        let id = builder.add_node(Some(group), config, depth);
        let refusal = builder.first_error;
        self.link(id, group, index);
        self.roster = self.roster.next();
        if let Some(error) = refusal.or_else(|| self.check_new_order(id).err()) {
            self.remove(id);
            return Err(error);
        }
        Ok(id)
    }
}

impl<'t> SubtreeBuilder<'t> {
    pub(super) fn new(tree: &'t mut Tree, presence: Presence) -> Self {
        Self { tree, presence, first_error: None }
    }

    fn refuse(&mut self, system: &str, reason: &'static str) {
        self.first_error.get_or_insert_with(|| Error::InvalidSystem { system: system.to_owned(), reason });
    }

    pub(super) fn add_node(&mut self, parent: Option<SystemId>, config: SystemConfig, depth: usize) -> SystemId {
        let SystemConfig {
            source,
            name,
            mut labels,
            before,
            after,
            conditions,
            collectors,
            mask,
            drops_events_while_skipped,
        } = config;
        let id = SystemId::fresh(self.tree.nodes_made, &name);
        self.tree.nodes_made = self.tree.nodes_made.wrapping_add(1);
        let conditions = self.add_conditions(id, &name, conditions);
        let kind = match source {
            SystemOrGroup::System(body) => {
                NodeKind::System(self.add_runnable(Runnable::new(id, name.clone(), body, collectors)))
            }
            SystemOrGroup::Group(group) => {
                if !collectors.is_empty() {
                    self.refuse(&name, "`collecting` is for a system, not a group");
                }
                NodeKind::Group(Box::new(self.add_group(id, &name, *group, depth)))
            }
        };
        labels.extend([Label::Id(id), Label::Text(name.clone())]);
        let labels = NodeLabels { own: labels, before, after };
        let presence = self.presence;
        let node = TreeNode { name, parent, conditions, enabled: true, mask, presence, active: false, kind, labels };
        self.tree.nodes.insert(id, node);
        self.tree.newcomers.insert(id);
        if drops_events_while_skipped {
            self.tree.dropping_events.insert(id);
        }
        id
    }

    fn add_conditions(&mut self, id: SystemId, node_name: &str, conditions: Vec<Code>) -> Vec<RunnableId> {
        // Closures of one function have one name, and a name keys a stream of random numbers, so repeats are numbered.
        let mut counts = FxHashMap::<String, usize>::default();
        let mut added = Vec::new();
        for Code { name, body, .. } in conditions {
            let count = counts.entry(name.clone()).or_default();
            *count += 1;
            let number = if *count > 1 { format!(" {count}") } else { String::new() };
            let name = format!("{node_name} (if {name}{number})");
            added.push(self.add_runnable(Runnable::new(id, name, body, Vec::new())));
        }
        added
    }

    fn add_group(&mut self, id: SystemId, name: &str, mut group: Group, depth: usize) -> GroupNode {
        if group.pace.is_some_and(|pace| !pace.is_valid() || group.max_steps == Some(0)) {
            self.refuse(name, "a fixed step must be a finite time above zero, and `max_steps` at least 1");
        }
        if depth >= MAX_DEPTH {
            self.refuse(name, "groups nest at most 256 deep");
            group.members.clear();
        }
        let mut members = Vec::new();
        let mut labels = LabelIndex::default();
        for config in group.members {
            let member = self.add_node(Some(id), config, depth + 1);
            labels.add(member, &self.tree[member].labels);
            members.push(member);
        }
        let fixed = group.pace.map(|pace| FixedStep::new(pace, group.max_steps));
        GroupNode { members, labels, on_begin: group.on_begin, on_end: group.on_end, fixed }
    }

    fn add_runnable(&mut self, runnable: Runnable) -> RunnableId {
        let name = runnable.name().to_owned();
        let draws_numbers = runnable.access().draws_numbers();
        if let Err(error) = runnable.access().check(&name) {
            self.first_error.get_or_insert(error);
        }
        let id = self.tree.runnables.insert(runnable);
        if draws_numbers {
            match self.tree.streams.entry(name.clone()) {
                Entry::Vacant(stream) => _ = stream.insert(id),
                Entry::Occupied(_) => self.refuse(
                    &name,
                    "another system with an `Rng` has this name, and would draw the same numbers; rename one with `.named(..)`",
                ),
            }
        }
        id
    }
}
