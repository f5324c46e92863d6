//! Finding a schedule's systems and groups.

use super::Schedule;
use super::tree::Presence;
use crate::base::Error;
use crate::system::{System, SystemId};
use std::any::Any;

impl Schedule {
    /// The name of a system or group.
    pub fn name(&self, id: SystemId) -> Result<&str, Error> {
        Ok(&self.tree.get(id)?.name)
    }

    /// The members of `group`, in tree order. A system has none.
    pub fn members(&self, group: SystemId) -> Result<&[SystemId], Error> {
        Ok(self.tree.get(group)?.members())
    }

    /// How much of a step, from 0 up to 1, a group with an [own clock](crate::Group::own_clock) or a fixed step has left
    /// over, on the world that was ticked or restored last.
    pub fn leftover(&self, group: SystemId) -> Result<f32, Error> {
        let fixed = self.tree.fixed_step(group)?;
        Ok(fixed.leftover(fixed.latest()))
    }

    fn visible(&self) -> impl Iterator<Item = SystemId> {
        self.tree.walk(self.root()).filter(|&id| self.tree[id].presence != Presence::Arriving)
    }

    /// The first system or group named `name`, in tree order.
    pub fn id_by_name(&self, name: &str) -> Option<SystemId> {
        self.visible().find(|&id| self.tree[id].name == name)
    }

    /// The first system of type `S`, in tree order.
    pub fn id_by_type<S: System>(&self) -> Option<SystemId> {
        self.visible().find(|&id| self.is_instance::<S>(id))
    }

    fn is_instance<S: System>(&self, id: SystemId) -> bool {
        self.tree.instance(id).is_some_and(|instance| (instance as &dyn Any).is::<S>())
    }

    /// Refuses an `id` that does not name a struct system of type `S`.
    pub(super) fn check_instance<S: System>(&self, id: SystemId) -> Result<(), Error> {
        let node = self.tree.get(id)?;
        if self.is_instance::<S>(id) {
            return Ok(());
        }
        Err(Error::WrongNode {
            node: node.name.clone(),
            reason: "is not a struct system of the type that was asked for",
        })
    }

    /// The first system of type `S`, in tree order.
    pub fn system<S: System>(&self) -> Option<&S> {
        self.system_by_id(self.id_by_type::<S>()?).ok()
    }

    /// The first system of type `S`, in tree order, to change.
    pub fn system_mut<S: System>(&mut self) -> Option<&mut S> {
        self.system_by_id_mut(self.id_by_type::<S>()?).ok()
    }

    /// The struct system `id`, which must be of type `S`. Use it where a schedule has several of one type.
    pub fn system_by_id<S: System>(&self, id: SystemId) -> Result<&S, Error> {
        self.check_instance::<S>(id)?;
        Ok(self.tree.instance(id).and_then(|it| (it as &dyn Any).downcast_ref()).expect("its type was checked"))
    }

    /// As [`system_by_id`](Self::system_by_id), to change.
    pub fn system_by_id_mut<S: System>(&mut self, id: SystemId) -> Result<&mut S, Error> {
        self.check_instance::<S>(id)?;
        Ok(self.tree.instance_mut(id).and_then(|it| (it as &mut dyn Any).downcast_mut()).expect("its type was checked"))
    }
}
