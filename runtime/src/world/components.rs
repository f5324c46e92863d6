//! Reading and changing the components of one entity, and sorting.

use super::World;
use super::entities::about;
use crate::base::Error;
use heddle_storage::{Bundle, BundleParts, Component, ComponentType, Entity, Flat, Packed, PackedMut, Refusal, Sorted};
use std::any::type_name;
use std::cmp::Ordering;

/// Whether [`World::get_or_insert_with`] found the component or made it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Origin {
    /// It was inserted by this call.
    Created,
    /// The entity already had it.
    Existed,
}

#[inline]
fn about_component<T>(entity: Entity) -> impl FnOnce(Refusal) -> Error {
    move |refusal| Error::refused(refusal, entity, type_name::<T>())
}

/// Asks for each key once. It is faster than `sort_by_cached_key`, which compares indices too and then follows cycles.
fn sort_by_key<T, K: Ord>(values: &mut Vec<Sorted<'_, T>>, key: &mut impl FnMut(&T) -> K) {
    let mut keyed: Vec<_> = values.drain(..).map(|value| (key(&value), value)).collect();
    keyed.sort_by(|a, b| a.0.cmp(&b.0));
    values.extend(keyed.into_iter().map(|(_, value)| value));
}

impl World {
    /// Gives `entity` the components of `bundle`, replacing those it has. Inserting a tag again does nothing.
    #[inline]
    pub fn insert<B: Bundle>(&mut self, entity: Entity, bundle: B) -> Result<(), Error> {
        self.store.insert(entity, bundle).map_err(about(entity))?;
        self.settle()
    }

    /// Takes the `T` off `entity`, after its destroy hook, and returns it.
    #[inline]
    pub fn remove<T: Component>(&mut self, entity: Entity) -> Result<T, Error> {
        let value = self.store.remove(entity).map_err(about_component::<T>(entity))?;
        if self.store.is_unsettled() { self.settle_holding(value) } else { Ok(value) }
    }

    /// Drops those of the bundle's components that `entity` has, in one move between tables. Returns how many it had.
    ///
    /// ```
    /// # use heddle_ecs::prelude::*;
    /// # struct Burning;
    /// # struct Frozen;
    /// # struct Poisoned;
    /// # impl Component for Burning {}
    /// # impl Component for Frozen {}
    /// # impl Component for Poisoned {}
    /// let mut world = World::new();
    /// let knight = world.spawn((Burning, Poisoned));
    /// assert_eq!(world.remove_bundle::<(Burning, Frozen, Poisoned)>(knight)?, 2);
    /// # Ok::<(), heddle_ecs::Error>(())
    /// ```
    #[inline]
    pub fn remove_bundle<B: Bundle>(&mut self, entity: Entity) -> Result<usize, Error> {
        let removed = self.store.remove_bundle::<B>(entity).map_err(about(entity))?;
        self.settle()?;
        Ok(removed)
    }

    /// Takes all of the bundle's components off `entity`, after their destroy hooks, and returns them. If it lacks
    /// one, that is an error, and nothing changes.
    pub fn take_bundle<B: Bundle>(&mut self, entity: Entity) -> Result<B, Error> {
        // The bundle is put together last, since that runs user code, which must find the world settled.
        let parts = self.store.take_bundle::<Flat<B>>(entity).map_err(about(entity))?;
        let parts = if self.store.is_unsettled() { self.settle_holding(parts)? } else { parts };
        Ok(B::from_parts(BundleParts::unflatten(parts)))
    }

    /// Whether `entity` is alive and has a `T`.
    #[inline]
    pub fn has<T: Component>(&self, entity: Entity) -> bool {
        self.store.has(entity, ComponentType::of::<T>())
    }

    /// The `T` of `entity`. For many lookups, [`Query::get`](crate::Query::get) is faster.
    #[inline]
    pub fn get<T: Component>(&self, entity: Entity) -> Result<&T, Error> {
        self.store.get(entity).map_err(about_component::<T>(entity))
    }

    /// The `T` of `entity`, which counts as changed. It runs no hook and raises no event.
    #[inline]
    pub fn get_mut<T: Component>(&mut self, entity: Entity) -> Result<&mut T, Error> {
        self.store.get_mut(entity).map_err(about_component::<T>(entity))
    }

    /// The `T` of `entity`, inserted from `make` if it has none. Pass `T::default` for the default value.
    pub fn get_or_insert_with<T: Component>(
        &mut self,
        entity: Entity,
        make: impl FnOnce() -> T,
    ) -> Result<(Origin, &mut T), Error> {
        self.check_alive(entity)?;
        let origin = if self.has::<T>(entity) { Origin::Existed } else { Origin::Created };
        if origin == Origin::Created {
            self.insert(entity, make())?;
        }
        Ok((origin, self.get_mut(entity)?))
    }

    /// Tells subscribers, and whatever tracks changes, that the `T` of `entity` was edited in place.
    pub fn announce<T: Component>(&mut self, entity: Entity) -> Result<(), Error> {
        self.store.announce::<T>(entity).map_err(about_component::<T>(entity))?;
        self.settle()
    }

    /// Every component type that this world has met, in name order.
    pub fn component_types(&self) -> Vec<ComponentType> {
        self.store.component_types()
    }

    /// Every value of a packed type, as one slice. It does not compile for a table type.
    pub fn packed<T: Component>(&self) -> Packed<'_, T> {
        self.store.packed()
    }

    /// Every value of a packed type, as one slice to change.
    pub fn packed_mut<T: Component>(&mut self) -> PackedMut<'_, T> {
        self.store.packed_mut()
    }

    /// Sorts the [packed view](Self::packed) of `T`, stably. Queries keep their order, and nothing counts as changed.
    pub fn sort_packed_by_key<T: Component, K: Ord>(&mut self, mut key: impl FnMut(&T) -> K) {
        self.store.sort_packed::<T>(|values| sort_by_key(values, &mut key));
    }

    /// As [`sort_packed_by_key`](Self::sort_packed_by_key), with a comparison such as [`f32::total_cmp`].
    pub fn sort_packed_by<T: Component>(&mut self, mut compare: impl FnMut(&T, &T) -> Ordering) {
        self.store.sort_packed::<T>(|values| values.sort_by(|a, b| compare(a, b)));
    }

    /// Sorts the rows of each table that holds a `T`, stably, so that queries visit each table in key order.
    ///
    /// Handles, other components and change marks follow their rows. If `T` is packed, rows that lack it go last.
    pub fn sort_rows_by_key<T: Component, K: Ord>(&mut self, mut key: impl FnMut(&T) -> K) {
        self.store.sort_rows::<T>(|values| sort_by_key(values, &mut key));
    }

    /// As [`sort_rows_by_key`](Self::sort_rows_by_key), with a comparison such as [`f32::total_cmp`].
    pub fn sort_rows_by<T: Component>(&mut self, mut compare: impl FnMut(&T, &T) -> Ordering) {
        self.store.sort_rows::<T>(|values| values.sort_by(|a, b| compare(a, b)));
    }
}
