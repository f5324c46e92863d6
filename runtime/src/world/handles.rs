//! Handles that know their world: sealed entities, and references to components.
//!
//! The world's identity differs from run to run, so none of them has `Ord` or `Hash`.

use super::entities::about;
use super::{World, WorldId};
use crate::base::Error;
use heddle_storage::{Component, ComponentType, Entity};
use std::any::type_name;
use std::fmt;
use std::marker::PhantomData;

/// An [`Entity`] that knows its world, to keep outside it. In any other world it is not alive.
///
/// A restore can give its id to another entity. [`World::track`] makes a handle that is safe from that.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct SealedEntity {
    pub(crate) world: WorldId,
    pub(crate) entity: Entity,
}

impl SealedEntity {
    fn open(self, world: &World) -> Result<Entity, Error> {
        if self.world == world.id() { Ok(self.entity) } else { Err(Error::WrongWorld) }
    }
}

/// Names one entity's `T`. It stays good however rows move, and reads whichever `T` the entity has when it is used.
pub struct ComponentRef<T> {
    owner: SealedEntity,
    component: PhantomData<fn() -> T>,
}

/// A [`ComponentRef`] whose type is known only at run time.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct AnyComponentRef {
    owner: SealedEntity,
    ty: ComponentType,
}

impl<T: Component> ComponentRef<T> {
    /// The entity that the component belongs to.
    pub fn owner(self) -> Entity {
        self.owner.entity
    }

    /// As [`World::get`].
    pub fn get(self, world: &World) -> Result<&T, Error> {
        world.get(self.owner.open(world)?)
    }

    /// As [`World::get_mut`].
    pub fn get_mut(self, world: &mut World) -> Result<&mut T, Error> {
        world.get_mut(self.owner.open(world)?)
    }
}

impl AnyComponentRef {
    /// The entity that the component belongs to.
    pub fn owner(self) -> Entity {
        self.owner.entity
    }

    /// The component's type, with its id and name.
    pub fn component_type(self) -> ComponentType {
        self.ty
    }

    /// The typed reference, if the component is a `T`.
    pub fn downcast<T: Component>(self) -> Result<ComponentRef<T>, Error> {
        if self.ty != ComponentType::of::<T>() {
            return Err(Error::WrongType { expected: type_name::<T>(), actual: self.ty.name() });
        }
        Ok(ComponentRef { owner: self.owner, component: PhantomData })
    }
}

impl World {
    /// Ties `entity` to this world.
    pub fn seal(&self, entity: Entity) -> SealedEntity {
        SealedEntity { world: self.id(), entity }
    }

    /// The entity of `sealed`, if it is this world's and alive.
    pub fn unseal(&self, sealed: SealedEntity) -> Option<Entity> {
        sealed.open(self).ok().filter(|&entity| self.is_alive(entity))
    }

    /// A reference to the `T` of `entity`, which must have one.
    pub fn reference<T: Component>(&self, entity: Entity) -> Result<ComponentRef<T>, Error> {
        self.get::<T>(entity)?;
        Ok(ComponentRef { owner: self.seal(entity), component: PhantomData })
    }

    /// A reference to each component of `entity`, in type-name order.
    pub fn components(&self, entity: Entity) -> Result<Vec<AnyComponentRef>, Error> {
        let types = self.store.types_of(entity).map_err(about(entity))?;
        Ok(types.into_iter().map(|ty| AnyComponentRef { owner: self.seal(entity), ty }).collect())
    }

    /// Removes and drops the component of `entity` that `reference` names. It must be that entity's.
    pub fn remove_ref(&mut self, entity: Entity, reference: impl Into<AnyComponentRef>) -> Result<(), Error> {
        let AnyComponentRef { owner, ty } = reference.into();
        let owner = owner.open(self)?;
        if owner != entity {
            return Err(Error::WrongOwner { entity, owner });
        }
        self.store.remove_type(entity, ty).map_err(|refusal| Error::refused(refusal, entity, ty.name()))?;
        self.settle()
    }
}

impl<T: Component> From<ComponentRef<T>> for AnyComponentRef {
    fn from(reference: ComponentRef<T>) -> Self {
        Self { owner: reference.owner, ty: ComponentType::of::<T>() }
    }
}

impl<T> Clone for ComponentRef<T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> Copy for ComponentRef<T> {}

impl<T> PartialEq for ComponentRef<T> {
    fn eq(&self, other: &Self) -> bool {
        self.owner == other.owner
    }
}

impl<T> Eq for ComponentRef<T> {}

impl<T> fmt::Debug for ComponentRef<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "ComponentRef<{}>({})", type_name::<T>(), self.owner.entity)
    }
}
