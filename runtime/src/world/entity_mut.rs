//! A view of one entity, for chained calls.

use super::tables::relations::RelatedEntities;
use super::{AnyComponentRef, ComponentRef, Origin, SealedEntity, TrackedEntity, World};
use crate::base::Error;
use heddle_storage::{Bundle, Component, Entity, Mask, Relation};

/// One entity of a world. It has every [`World`] method that is about one entity, under the same name.
///
/// ```
/// # use heddle_ecs::prelude::*;
/// # struct Hp(u32);
/// # struct Boss;
/// # impl Component for Hp {}
/// # impl Component for Boss {}
/// let mut world = World::new();
/// let dragon = world.spawn(());
/// let hp = world.entity_mut(dragon)?.set_name("Smaug")?.insert((Hp(900), Boss))?.get::<Hp>()?.0;
/// assert_eq!(hp, 900);
/// # Ok::<(), heddle_ecs::Error>(())
/// ```
#[derive(Debug)]
pub struct EntityMut<'w> {
    world: &'w mut World,
    entity: Entity,
}

impl World {
    /// A view of `entity`, for chained calls.
    pub fn entity_mut(&mut self, entity: Entity) -> Result<EntityMut<'_>, Error> {
        self.check_alive(entity)?;
        Ok(EntityMut { world: self, entity })
    }
}

impl EntityMut<'_> {
    pub(crate) fn world(&self) -> &World {
        self.world
    }

    fn chain<T>(&mut self, call: impl FnOnce(&mut World, Entity) -> Result<T, Error>) -> Result<&mut Self, Error> {
        call(self.world, self.entity)?;
        Ok(self)
    }

    /// For the methods that later floors add.
    pub(crate) fn world_mut(&mut self) -> &mut World {
        self.world
    }

    /// The entity's handle.
    pub fn id(&self) -> Entity {
        self.entity
    }

    /// See [`World::insert`].
    pub fn insert<B: Bundle>(&mut self, bundle: B) -> Result<&mut Self, Error> {
        self.chain(|world, entity| world.insert(entity, bundle))
    }

    /// See [`World::remove`]. The value is dropped.
    pub fn remove<T: Component>(&mut self) -> Result<&mut Self, Error> {
        self.chain(World::remove::<T>)
    }

    /// See [`World::remove_bundle`].
    pub fn remove_bundle<B: Bundle>(&mut self) -> Result<&mut Self, Error> {
        self.chain(World::remove_bundle::<B>)
    }

    /// See [`World::take_bundle`]. With one component as the bundle, this removes it and returns its value.
    pub fn take_bundle<B: Bundle>(&mut self) -> Result<B, Error> {
        self.world.take_bundle(self.entity)
    }

    /// See [`World::remove_ref`].
    pub fn remove_ref(&mut self, reference: impl Into<AnyComponentRef>) -> Result<&mut Self, Error> {
        self.chain(|world, entity| world.remove_ref(entity, reference))
    }

    /// See [`World::spawn_child`]. It returns the child.
    pub fn spawn_child<B: Bundle>(&mut self, bundle: B) -> Result<Entity, Error> {
        self.world.spawn_child(self.entity, bundle)
    }

    /// See [`World::set_name`].
    pub fn set_name(&mut self, name: &str) -> Result<&mut Self, Error> {
        self.chain(|world, entity| world.set_name(entity, name))
    }

    /// See [`World::remove_name`].
    pub fn remove_name(&mut self) -> Result<&mut Self, Error> {
        self.chain(World::remove_name)
    }

    /// See [`World::set_mask`].
    pub fn set_mask(&mut self, mask: Mask) -> Result<&mut Self, Error> {
        self.chain(|world, entity| world.set_mask(entity, mask))
    }

    /// See [`World::set_enabled`].
    pub fn set_enabled(&mut self, enabled: bool) -> Result<&mut Self, Error> {
        self.chain(|world, entity| world.set_enabled(entity, enabled))
    }

    /// See [`World::set_parent`].
    pub fn set_parent(&mut self, parent: Entity) -> Result<&mut Self, Error> {
        self.chain(|world, entity| world.set_parent(entity, parent))
    }

    /// See [`World::remove_parent`].
    pub fn remove_parent(&mut self) -> Result<&mut Self, Error> {
        self.chain(World::remove_parent)
    }

    /// See [`World::relate`]. This entity is the source.
    pub fn relate<R: Relation>(&mut self, target: Entity, data: R) -> Result<&mut Self, Error> {
        self.chain(|world, entity| world.relate(entity, target, data))
    }

    /// See [`World::unrelate`]. This entity is the source, and the data is dropped.
    pub fn unrelate<R: Relation>(&mut self, target: Entity) -> Result<&mut Self, Error> {
        self.chain(|world, entity| world.unrelate::<R>(entity, target))
    }

    /// See [`World::unrelate_targets`].
    pub fn unrelate_targets<R: Relation>(&mut self) -> Result<&mut Self, Error> {
        self.chain(World::unrelate_targets::<R>)
    }

    /// See [`World::unrelate_sources`].
    pub fn unrelate_sources<R: Relation>(&mut self) -> Result<&mut Self, Error> {
        self.chain(World::unrelate_sources::<R>)
    }

    /// See [`World::announce`].
    pub fn announce<T: Component>(&mut self) -> Result<&mut Self, Error> {
        self.chain(World::announce::<T>)
    }

    /// See [`World::has`].
    pub fn has<T: Component>(&self) -> bool {
        self.world.has::<T>(self.entity)
    }

    /// See [`World::get`].
    pub fn get<T: Component>(&self) -> Result<&T, Error> {
        self.world.get(self.entity)
    }

    /// See [`World::get_mut`].
    pub fn get_mut<T: Component>(&mut self) -> Result<&mut T, Error> {
        self.world.get_mut(self.entity)
    }

    /// See [`World::get_or_insert_with`].
    pub fn get_or_insert_with<T: Component>(&mut self, make: impl FnOnce() -> T) -> Result<(Origin, &mut T), Error> {
        self.world.get_or_insert_with(self.entity, make)
    }

    /// See [`World::is_alive`]. A handler may have despawned the entity since this view was made.
    pub fn is_alive(&self) -> bool {
        self.world.is_alive(self.entity)
    }

    /// See [`World::reference`].
    pub fn reference<T: Component>(&self) -> Result<ComponentRef<T>, Error> {
        self.world.reference(self.entity)
    }

    /// See [`World::components`].
    pub fn components(&self) -> Result<Vec<AnyComponentRef>, Error> {
        self.world.components(self.entity)
    }

    /// See [`World::seal`].
    pub fn seal(&self) -> SealedEntity {
        self.world.seal(self.entity)
    }

    /// See [`World::mask`].
    pub fn mask(&self) -> Result<Mask, Error> {
        self.world.mask(self.entity)
    }

    /// See [`World::is_enabled`].
    pub fn is_enabled(&self) -> bool {
        self.world.is_enabled(self.entity)
    }

    /// See [`World::parent`].
    pub fn parent(&self) -> Option<Entity> {
        self.world.parent(self.entity)
    }

    /// See [`World::children`].
    pub fn children(&self) -> impl Iterator<Item = Entity> {
        self.world.children(self.entity)
    }

    /// See [`World::ancestors`].
    pub fn ancestors(&self) -> impl Iterator<Item = Entity> {
        self.world.ancestors(self.entity)
    }

    /// See [`World::descendants`].
    pub fn descendants(&self) -> impl Iterator<Item = Entity> {
        self.world.descendants(self.entity)
    }

    /// See [`World::targets`].
    pub fn targets<R: Relation>(&self) -> RelatedEntities<'_> {
        self.world.targets::<R>(self.entity)
    }

    /// See [`World::sources`].
    pub fn sources<R: Relation>(&self) -> RelatedEntities<'_> {
        self.world.sources::<R>(self.entity)
    }

    /// See [`World::track`].
    pub fn track(&self) -> Result<TrackedEntity, Error> {
        self.world.track(self.entity)
    }

    /// See [`World::name`].
    pub fn name(&self) -> Option<&str> {
        self.world.name(self.entity)
    }

    /// See [`World::despawn`].
    pub fn despawn(self) -> Result<(), Error> {
        self.world.despawn(self.entity)
    }

    /// See [`World::despawn_tree`].
    pub fn despawn_tree(self) -> Result<(), Error> {
        self.world.despawn_tree(self.entity)
    }
}
