//! Moving, ordering and removing nodes. An edit that is refused changes nothing.

use super::labels::NodeLabels;
use super::{MAX_DEPTH, Tree};
use crate::base::{Error, discard};
use crate::system::{Label, Runnable, SystemId};

impl Tree {
    /// `leaving` is a node that is about to leave its group, and so does not count.
    pub(super) fn check_index(
        &mut self,
        group: SystemId,
        index: usize,
        leaving: Option<SystemId>,
    ) -> Result<(), Error> {
        let mut len = self.group_mut(group)?.members.len();
        if leaving.is_some_and(|id| self[id].parent == Some(group)) {
            len -= 1;
        }
        if index > len {
            return Err(Error::IndexPastEnd { group: self[group].name.clone(), index, len });
        }
        Ok(())
    }

    /// Makes `id`, which is in no group's list, the member `index` of `group`.
    pub(super) fn link(&mut self, id: SystemId, group: SystemId, index: usize) {
        self.node_mut(id).parent = Some(group);
        self.with_labels(id, |tree, labels| {
            let group = tree.group_mut(group).expect("the group was checked");
            group.members.insert(index, id);
            group.labels.add(id, labels);
        });
        self.revision = self.revision.next();
    }

    /// Takes `id` out of its group's list, and tells where it was.
    fn unlink(&mut self, id: SystemId) -> (SystemId, usize) {
        let parent = self[id].parent.expect("the root is never moved or removed");
        self.revision = self.revision.next();
        self.with_labels(id, |tree, labels| {
            let group = tree.group_mut(parent).expect("a parent is a group");
            let members = &mut group.members;
            let index = if members[0] == id { Some(0) } else { members.iter().rposition(|&member| member == id) };
            let index = index.expect("a node is among its parent's members");
            members.remove(index);
            group.labels.remove(id, labels);
            (parent, index)
        })
    }

    /// Lends the labels of `id` beside the rest of the tree.
    fn with_labels<R>(&mut self, id: SystemId, work: impl FnOnce(&mut Self, &NodeLabels) -> R) -> R {
        let labels = std::mem::take(&mut self.node_mut(id).labels);
        let result = work(self, &labels);
        self.node_mut(id).labels = labels;
        result
    }

    /// Drops `id` and all below it, and runs no hook.
    pub(crate) fn remove(&mut self, id: SystemId) {
        discard(self.take(id));
    }

    /// As [`Self::remove`], but if `id` is a system, its code is returned.
    pub(crate) fn take(&mut self, id: SystemId) -> Option<Runnable> {
        let wanted = self[id].system();
        let mut taken = None;
        let (parent, _) = self.unlink(id);
        // No node will have this id again, so the constraints that name it would only pile up.
        let dead = Label::Id(id);
        for namer in self.group_mut(parent).expect("a parent is a group").labels.retire(&dead) {
            let labels = &mut self.node_mut(namer).labels;
            labels.before.retain(|label| *label != dead);
            labels.after.retain(|label| *label != dead);
        }
        for id in self.walk(id).collect::<Vec<_>>() {
            let node = self.nodes.remove(&id).expect("it was walked");
            self.newcomers.remove(&id);
            self.dropping_events.remove(&id);
            for id in node.runnables() {
                let runnable = self.runnables.remove(id);
                if self.streams.get(runnable.name()) == Some(&id) {
                    self.streams.remove(runnable.name());
                }
                if Some(id) == wanted {
                    taken = Some(runnable);
                } else {
                    discard(runnable);
                }
            }
            discard(node);
        }
        taken
    }

    /// Makes `id` the member `index` of `group`.
    pub(crate) fn relocate(&mut self, id: SystemId, group: SystemId, index: usize) -> Result<(), Error> {
        let node = self.get(id)?.name.clone();
        self.check_index(group, index, Some(id))?;
        if self.lineage(group).any(|above| above == id) {
            return Err(Error::WrongNode { node, reason: "cannot be moved into itself" });
        }
        let groups_below = self.walk(id).filter(|&below| self[below].system().is_none());
        let height = groups_below.map(|below| self.lineage(below).take_while(|&above| above != id).count()).max();
        if height.is_some_and(|height| self.lineage(group).count() + height >= MAX_DEPTH) {
            return Err(Error::WrongNode { node, reason: "cannot be moved there: groups nest at most 256 deep" });
        }
        let stepped: Vec<_> = self.walk(id).filter(|&below| self[below].fixed_step().is_some()).collect();
        for below in stepped {
            self.moved_clocks.insert(below, self.goes_by_own_clock(below));
        }
        let (old_group, old_index) = self.unlink(id);
        self.link(id, group, index);
        let checked = self.check_place(id);
        if checked.is_err() {
            self.unlink(id);
            self.link(id, old_group, old_index);
        }
        checked
    }

    /// Has `then` run after `first`.
    pub(crate) fn order(&mut self, first: SystemId, then: SystemId) -> Result<(), Error> {
        let parent = self.get(first)?.parent;
        let node = self.get(then)?;
        let Some(group) = parent.filter(|_| node.parent == parent) else {
            let reason = "can be ordered only against members of its own group";
            return Err(Error::WrongNode { node: node.name.clone(), reason });
        };
        let label = Label::Id(first);
        let already_after =
            self[group].group().and_then(|group| group.labels.get(&label)).map_or(&[][..], |it| &it.after);
        // Either list tells whether the constraint is there already, so the shorter one is searched.
        let is_known = if already_after.len() < node.labels.after.len() {
            already_after.contains(&then)
        } else {
            node.labels.after.contains(&label)
        };
        if is_known {
            return Ok(());
        }
        self.node_mut(then).labels.after.push(label.clone());
        self.group_mut(group)?.labels.add_after(then, label.clone());
        self.revision = self.revision.next();
        let checked = self.check_place(then);
        if checked.is_err() {
            self.node_mut(then).labels.after.pop();
            self.group_mut(group)?.labels.remove_after(then, &label);
        }
        checked
    }
}
