//! The tree of systems, and the edits that change it between ticks.

use super::Script;
use std::collections::BTreeMap;

pub const ROOT: &str = "root";

#[derive(Clone, Debug)]
pub struct Node {
    pub body: Body,
    /// Siblings of one rank share a label. Constraints only put lower ranks first, so they make no cycle. A node with
    /// no rank has no constraints either, so it can move to another group.
    pub rank: Option<u8>,
    pub after: Option<u8>,
    pub before: Option<u8>,
    pub mask: u64,
    pub condition: Option<Condition>,
    pub disabled_in_tick: Option<u64>,
}

#[derive(Clone, Debug)]
pub enum Body {
    System(Script),
    Group { members: Vec<Node>, pace: Pace, has_end_hook: bool },
}

/// How often a group runs its members.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Pace {
    Once,
    FixedStep,
    OwnClock,
}

#[derive(Clone, Copy, Debug)]
pub enum Condition {
    /// The first singleton is no multiple of three.
    Singleton,
    /// Nor is the XOR of every enabled value of kind 1.
    Column,
    EvenTick,
    InFirstPhase,
}

/// An edit as it is drawn. Its numbers choose among the nodes, groups and places that there are by then.
#[derive(Clone, Debug)]
pub enum Edit {
    Add { node: Node, group: usize, index: usize },
    Remove { node: usize },
    Move { node: usize, group: usize, index: usize },
}

/// An edit with its choices made.
#[derive(Clone)]
pub enum TreeChange<'p> {
    Add { name: String, node: &'p Node, group: String, index: usize },
    Remove { name: String },
    Move { name: String, group: String, index: usize },
}

/// The tree as it stands. A node keeps the name that it got when it was added.
pub struct Tree<'p> {
    pub nodes: BTreeMap<String, &'p Node>,
    pub members: BTreeMap<String, Vec<String>>,
    additions: usize,
}

/// The name of the member that a group was made with at `index`.
pub fn member_name(group: &str, index: usize) -> String {
    format!("{group}.{index}")
}

impl<'p> Tree<'p> {
    pub fn new(root: &'p [Node]) -> Self {
        let mut tree = Self { nodes: BTreeMap::new(), members: BTreeMap::new(), additions: 0 };
        tree.fill(ROOT, root);
        tree
    }

    /// Makes `edit`, unless there is nothing for it to choose.
    pub fn edit(&mut self, edit: &'p Edit) -> Option<TreeChange<'p>> {
        match *edit {
            Edit::Add { ref node, group, index } => {
                self.additions += 1;
                let name = format!("added {}", self.additions);
                let group = choose(self.members.keys(), group)?;
                self.define(&name, node);
                let index = self.link(&name, &group, index);
                Some(TreeChange::Add { name, node, group, index })
            }
            Edit::Remove { node } => {
                let name = choose(self.nodes.keys(), node)?;
                self.unlink(&name);
                for gone in self.branch(&name) {
                    self.nodes.remove(&gone);
                    self.members.remove(&gone);
                }
                Some(TreeChange::Remove { name })
            }
            Edit::Move { node, group, index } => {
                let name = choose(self.nodes.keys(), node)?;
                let old_group = self.unlink(&name);
                let below = self.branch(&name);
                let group = match self.nodes[&name].rank {
                    Some(_) => old_group,
                    None => choose(self.members.keys().filter(|group| !below.contains(group)), group)?,
                };
                let index = self.link(&name, &group, index);
                Some(TreeChange::Move { name, group, index })
            }
        }
    }

    fn fill(&mut self, group: &str, members: &'p [Node]) {
        let names = Vec::from_iter((0..members.len()).map(|index| member_name(group, index)));
        for (name, node) in names.iter().zip(members) {
            self.define(name, node);
        }
        self.members.insert(group.to_owned(), names);
    }

    fn define(&mut self, name: &str, node: &'p Node) {
        self.nodes.insert(name.to_owned(), node);
        if let Body::Group { members, .. } = &node.body {
            self.fill(name, members);
        }
    }

    /// Returns the place that `choice` stands for.
    fn link(&mut self, name: &str, group: &str, choice: usize) -> usize {
        let members = self.members.get_mut(group).unwrap();
        let index = choice % (members.len() + 1);
        members.insert(index, name.to_owned());
        index
    }

    /// Returns the group that held it.
    fn unlink(&mut self, name: &String) -> String {
        let (group, members) = self.members.iter_mut().find(|(_, members)| members.contains(name)).unwrap();
        members.retain(|member| member != name);
        group.clone()
    }

    /// A node and all below it.
    fn branch(&self, name: &str) -> Vec<String> {
        let mut names = vec![name.to_owned()];
        for member in self.members.get(name).into_iter().flatten() {
            names.extend(self.branch(member));
        }
        names
    }
}

fn choose<'a>(names: impl Iterator<Item = &'a String>, choice: usize) -> Option<String> {
    let names = Vec::from_iter(names);
    Some(names[choice.checked_rem(names.len())?].clone())
}
