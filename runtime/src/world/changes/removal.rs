//! Handlers that are told what a removed component was, and whose child its entity was.

use super::events::Subscription;
use crate::world::World;
use heddle_storage::{Component, Entity};
use std::any::Any;

/// What a handler of [`World::subscribe_removal`] is told.
#[derive(Debug)]
#[non_exhaustive]
pub struct Removal<'a, T> {
    /// The entity that lost the component. It is dead if it was despawned.
    pub entity: Entity,
    /// The parent that the entity had at that moment.
    pub parent: Option<Entity>,
    /// A clone of the component, made before its destroy hook ran.
    pub value: &'a T,
}

/// The event behind a [`Removal`] of any type.
struct AnyRemoval {
    entity: Entity,
    parent: Option<Entity>,
    value: Box<dyn Any + Send + Sync>,
}

impl World {
    /// Calls `handler` each time a `T` is removed or despawned, with its value and its entity's parent, until the
    /// subscription is dropped. By then the operation and its hooks are done.
    ///
    /// ```
    /// # use heddle_ecs::prelude::*;
    /// #[derive(Clone)]
    /// struct Mass(u32);
    /// impl Component for Mass {}
    ///
    /// let mut world = World::new();
    /// let _unloading = world.subscribe_removal::<Mass>(|world, removal| {
    ///     if let Some(Ok(total)) = removal.parent.map(|parent| world.get_mut::<Mass>(parent)) {
    ///         total.0 -= removal.value.0;
    ///     }
    /// });
    /// let [truck, cargo] = [Mass(100), Mass(30)].map(|mass| world.spawn(mass));
    /// world.set_parent(cargo, truck)?;
    /// world.despawn(cargo)?;
    /// assert_eq!(world.get::<Mass>(truck)?.0, 70);
    /// # Ok::<(), heddle_ecs::Error>(())
    /// ```
    pub fn subscribe_removal<T: Component + Clone>(
        &mut self,
        mut handler: impl FnMut(&mut World, Removal<'_, T>) + Send + 'static,
    ) -> Subscription {
        let copying = self.store.copy_removed::<T>();
        self.subscribe(move |world, removal: &AnyRemoval| {
            // The store makes copies for as long as this handler lives.
            let _copying = &copying;
            if let Some(value) = removal.value.downcast_ref() {
                handler(world, Removal { entity: removal.entity, parent: removal.parent, value });
            }
        })
    }

    pub(in crate::world) fn has_removal_handlers(&self) -> bool {
        self.bus.is_heard::<AnyRemoval>()
    }

    /// Queues an event for each value that the store has copied. After a despawn, the links must still be as they were.
    #[inline]
    pub(in crate::world) fn raise_removals(&mut self) {
        if self.store.copies_removed_values() {
            self.raise_copied_removals();
        }
    }

    #[inline(never)]
    fn raise_copied_removals(&mut self) {
        for (entity, value) in self.store.take_removed() {
            let parent = self.side.hierarchy.parent(entity);
            // With no handler left, this drops the value.
            self.store.guard(|| _ = self.bus.enqueue(AnyRemoval { entity, parent, value }));
        }
    }
}
