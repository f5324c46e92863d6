//! The systems and groups of a schedule, as the user arranged them.

mod fixed_step;
mod order;

use fixed_step::FixedStep;
pub(crate) use fixed_step::TickStart;

use crate::base::{Error, discard};
use crate::system::{Code, GroupHook, Hooked, Label, Runnable, RunnableId, Source, SystemConfig, SystemId, WorldIndex};
use heddle_storage::Mask;
use rustc_hash::{FxHashMap, FxHashSet};
use std::ops::{Index, IndexMut};

/// How deep groups may nest.
pub(crate) const MAX_DEPTH: usize = 256;

/// Where a node stands in its life.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Presence {
    /// Added during a tick: unseen until the next begins.
    Arriving,
    /// In the tree, and yet to awaken.
    Asleep,
    Awake,
    /// It never runs: it needs something that nobody provided, or it was destroyed.
    Dormant,
}

#[derive(Default)]
pub(crate) struct GroupNode {
    /// In tree order.
    pub(crate) members: Vec<SystemId>,
    pub(crate) on_begin: Option<GroupHook>,
    pub(crate) on_end: Option<GroupHook>,
    pub(crate) fixed: Option<FixedStep>,
    pub(crate) tick_start: Option<TickStart>,
}

pub(crate) enum Kind {
    System(RunnableId),
    Group(GroupNode),
}

pub(crate) struct Node {
    pub(crate) name: String,
    pub(crate) parent: Option<SystemId>,
    pub(crate) kind: Kind,
    pub(crate) conditions: Vec<RunnableId>,
    /// After changing this or the mask, call [`Tree::touch_switches`].
    pub(crate) enabled: bool,
    pub(crate) mask: Mask,
    /// Whether it takes part in the current run.
    pub(crate) active: bool,
    pub(crate) presence: Presence,
    /// The worlds that its add-world hook has run for.
    pub(crate) set_up_for: Vec<WorldIndex>,
    pub(crate) labels: Vec<Label>,
    pub(crate) before: Vec<Label>,
    pub(crate) after: Vec<Label>,
}

impl Node {
    pub(crate) fn members(&self) -> &[SystemId] {
        match &self.kind {
            Kind::Group(group) => &group.members,
            Kind::System(_) => &[],
        }
    }

    pub(crate) fn system(&self) -> Option<RunnableId> {
        match self.kind {
            Kind::System(unit) => Some(unit),
            Kind::Group(_) => None,
        }
    }

    /// Its conditions, then its system.
    pub(crate) fn units(&self) -> impl Iterator<Item = RunnableId> {
        self.conditions.iter().copied().chain(self.system())
    }
}

pub(crate) struct Tree {
    pub(crate) root: SystemId,
    pub(crate) nodes: FxHashMap<SystemId, Node>,
    pub(crate) units: Vec<Option<Runnable>>,
    free_units: Vec<RunnableId>,
    /// The names of the units that draw random numbers.
    streams: FxHashSet<String>,
    /// Every label that a `before`, and an `after`, has ever named.
    pub(crate) named_by_before: FxHashSet<Label>,
    pub(crate) named_by_after: FxHashSet<Label>,
    /// Advances with every change of shape.
    pub(crate) revision: u64,
    pub(crate) switches_changed: bool,
}

impl Tree {
    pub(crate) fn new() -> Self {
        let (nodes, units, free_units, streams, named_by_before, named_by_after) = Default::default();
        let root = SystemId::fresh();
        let mut tree = Self {
            root,
            nodes,
            units,
            free_units,
            streams,
            named_by_before,
            named_by_after,
            revision: 1,
            switches_changed: true,
        };
        let config = crate::system::IntoSystem::into_system(crate::system::Group::new("root"));
        tree.build(root, None, config, Presence::Asleep, 0).expect("an empty group is valid");
        tree
    }

    pub(crate) fn touch_switches(&mut self) {
        self.switches_changed = true;
    }

    pub(crate) fn get(&self, id: SystemId) -> Result<&Node, Error> {
        self.nodes.get(&id).ok_or(Error::UnknownSystem)
    }

    pub(crate) fn get_mut(&mut self, id: SystemId) -> Result<&mut Node, Error> {
        self.nodes.get_mut(&id).ok_or(Error::UnknownSystem)
    }

    pub(crate) fn group_mut(&mut self, id: SystemId) -> Result<&mut GroupNode, Error> {
        match self.get_mut(id)? {
            Node { kind: Kind::Group(group), .. } => Ok(group),
            node => Err(Error::WrongNode { node: node.name.clone(), reason: "is a system, not a group" }),
        }
    }

    /// `id` and all below it, in tree order.
    pub(crate) fn walk(&self, id: SystemId) -> impl Iterator<Item = SystemId> {
        let mut stack = vec![id];
        std::iter::from_fn(move || stack.pop().inspect(|&id| stack.extend(self[id].members().iter().rev())))
    }

    /// Calls `visit` with `id` and all below it, in tree order and with their depths. It allocates nothing.
    pub(crate) fn visit<E>(
        &self,
        id: SystemId,
        depth: usize,
        visit: &mut impl FnMut(SystemId, usize) -> Result<(), E>,
    ) -> Result<(), E> {
        visit(id, depth)?;
        self[id].members().iter().try_for_each(|&member| self.visit(member, depth + 1, visit))
    }

    /// The user's struct, if `id` is such a system.
    pub(crate) fn instance(&self, id: SystemId) -> Option<&dyn Hooked> {
        self[id].system()?.of(&self.units).body.instance()
    }

    pub(crate) fn instance_mut(&mut self, id: SystemId) -> Option<&mut dyn Hooked> {
        self[id].system()?.of_mut(&mut self.units).body.instance_mut()
    }

    /// `id`, then its parent, and so on up to the root.
    pub(crate) fn lineage(&self, id: SystemId) -> impl Iterator<Item = SystemId> {
        std::iter::successors(Some(id), |&id| self[id].parent)
    }

    fn check_index(&mut self, group: SystemId, index: usize, leaving: Option<SystemId>) -> Result<(), Error> {
        let len = self.group_mut(group)?.members.len()
            - usize::from(leaving.is_some_and(|id| self[id].parent == Some(group)));
        if index <= len { Ok(()) } else { Err(Error::IndexPastEnd { group: self[group].name.clone(), index, len }) }
    }

    /// Adds `config` as the member `index` of `group`, or changes nothing.
    pub(crate) fn insert(
        &mut self,
        group: SystemId,
        index: usize,
        config: SystemConfig,
        presence: Presence,
    ) -> Result<SystemId, Error> {
        self.check_index(group, index, None)?;
        let (id, depth) = (SystemId::fresh(), self.lineage(group).count());
        let built = self.build(id, Some(group), config, presence, depth);
        self.group_mut(group)?.members.insert(index, id);
        self.revision += 1;
        built.and_then(|()| self.check_new_order(id)).map(|()| id).inspect_err(|_| self.remove(id))
    }

    /// Makes the node `id` and all below it. Even after an error they form a subtree, which can be removed.
    fn build(
        &mut self,
        id: SystemId,
        parent: Option<SystemId>,
        config: SystemConfig,
        presence: Presence,
        depth: usize,
    ) -> Result<(), Error> {
        let SystemConfig { source, name, mut labels, before, after, conditions, collectors, mask } = config;
        let mut result = Ok(());
        let mut refuse = |error| result = std::mem::replace(&mut result, Ok(())).and(error);
        let invalid = |reason| Err(Error::InvalidSystem { system: name.clone(), reason });
        let mut namesakes = FxHashMap::default();
        let conditions = conditions.into_iter().map(|Code { name: condition, body, .. }| {
            // Closures of one function have one name, and a name is also a stream of random numbers.
            let count = namesakes.entry(condition.clone()).and_modify(|count| *count += 1).or_insert(1);
            let number = if *count > 1 { format!(" {count}") } else { String::new() };
            let unit = Runnable::new(id, format!("{name} (if {condition}{number})"), body, Vec::new());
            self.add_unit(unit, &mut refuse)
        });
        let conditions = conditions.collect();
        let kind = match source {
            Source::System(body) => {
                Kind::System(self.add_unit(Runnable::new(id, name.clone(), body, collectors), &mut refuse))
            }
            Source::Group(mut group) => {
                if group.step.is_some_and(|step| !(step > 0.0 && step.is_finite()) || group.max_steps == 0) {
                    refuse(invalid("a fixed step must be a finite time above zero, and `max_steps` at least 1"));
                }
                if !collectors.is_empty() {
                    refuse(invalid("`collecting` is for a system, not a group"));
                }
                if depth >= MAX_DEPTH {
                    refuse(invalid("groups nest at most 256 deep"));
                    group.members.clear();
                }
                let members = group.members.into_iter().map(|member| {
                    let member_id = SystemId::fresh();
                    refuse(self.build(member_id, Some(id), member, presence, depth + 1));
                    member_id
                });
                let fixed = group.step.map(|step| FixedStep {
                    step,
                    max_steps: group.max_steps,
                    remainder: 0.0,
                    steps_taken: 0,
                });
                Kind::Group(GroupNode {
                    members: members.collect(),
                    on_begin: group.on_begin,
                    on_end: group.on_end,
                    tick_start: None,
                    fixed,
                })
            }
        };
        labels.extend([Label::Id(id), Label::Text(name.clone())]);
        self.named_by_before.extend(before.iter().cloned());
        self.named_by_after.extend(after.iter().cloned());
        let (enabled, active, set_up_for) = (true, false, Vec::new());
        let node =
            Node { name, parent, kind, conditions, enabled, mask, active, presence, set_up_for, labels, before, after };
        self.nodes.insert(id, node);
        result
    }

    fn add_unit(&mut self, mut unit: Runnable, refuse: &mut impl FnMut(Result<(), Error>)) -> RunnableId {
        refuse(unit.needs.check(&unit.name));
        if unit.needs.draws && !self.streams.insert(unit.name.clone()) {
            // The stream stays the other unit's when this one is removed.
            unit.needs.draws = false;
            let reason = "another system with an `Rng` has this name, and would draw the same numbers; rename one with `.named(..)`";
            refuse(Err(Error::InvalidSystem { system: unit.name.clone(), reason }));
        }
        let id = self.free_units.pop().unwrap_or(RunnableId(self.units.len()));
        self.units.resize_with(self.units.len().max(id.0 + 1), || None);
        self.units[id.0] = Some(unit);
        id
    }

    /// Takes `id` out of its group, and tells where it was.
    fn unlink(&mut self, id: SystemId) -> Option<(SystemId, usize)> {
        let parent = self[id].parent?;
        let members = &mut self.group_mut(parent).ok()?.members;
        let index = members.iter().rposition(|&member| member == id)?;
        members.remove(index);
        self.revision += 1;
        Some((parent, index))
    }

    /// Drops `id` and all below it, running no hook.
    pub(crate) fn remove(&mut self, id: SystemId) {
        self.unlink(id);
        for id in self.walk(id).collect::<Vec<_>>() {
            let node = self.nodes.remove(&id).expect("it was walked");
            self.named_by_before.remove(&Label::Id(id));
            self.named_by_after.remove(&Label::Id(id));
            for id in node.units() {
                let unit = self.units[id.0].take().expect("a node's units exist");
                if unit.needs.draws {
                    self.streams.remove(&unit.name);
                }
                self.free_units.push(id);
                discard(unit);
            }
            discard(node);
        }
    }

    /// Makes `id` the member `index` of `group`, or changes nothing.
    pub(crate) fn relocate(&mut self, id: SystemId, group: SystemId, index: usize) -> Result<(), Error> {
        let node = self.get(id)?.name.clone();
        self.check_index(group, index, Some(id))?;
        if self.lineage(group).any(|above| above == id) {
            return Err(Error::WrongNode { node, reason: "cannot be moved into itself" });
        }
        let height = self
            .walk(id)
            .filter(|&below| self[below].system().is_none())
            .map(|below| self.lineage(below).take_while(|&up| up != id).count());
        if height.max().is_some_and(|height| self.lineage(group).count() + height >= MAX_DEPTH) {
            return Err(Error::WrongNode { node, reason: "cannot be moved there: groups nest at most 256 deep" });
        }
        let (old_group, old_index) = self.place(id, group, index);
        self.serial_order(group).map(drop).inspect_err(|_| _ = self.place(id, old_group, old_index))
    }

    fn place(&mut self, id: SystemId, group: SystemId, index: usize) -> (SystemId, usize) {
        let old = self.unlink(id).expect("only the root has no parent, and every group is inside it");
        self.group_mut(group).expect("checked").members.insert(index, id);
        self[id].parent = Some(group);
        old
    }
}

impl Index<SystemId> for Tree {
    type Output = Node;

    fn index(&self, id: SystemId) -> &Node {
        &self.nodes[&id]
    }
}

impl IndexMut<SystemId> for Tree {
    fn index_mut(&mut self, id: SystemId) -> &mut Node {
        self.nodes.get_mut(&id).expect("the node exists")
    }
}
