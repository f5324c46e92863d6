//! The recording methods, written once for [`Commands`] and [`CommandBuffer`].

use super::Commands;
use super::buffer::CommandBuffer;
use super::deferred::{DeferredEntity, Handles, Target};
use super::kinds::{
    Call, CallAndSpawn, Command, Despawn, DespawnTree, Edit, Insert, Remove, RemoveBundle, SendEvent, SetEnabled,
    SetMask, SetParent, Spawn, SpawnAs, SpawnSeveral,
};
use crate::base::Error;
use crate::world::{SpawnOptions, World};
use heddle_storage::{Bundle, Component, Mask, flatten};
use std::any::Any;
use std::marker::PhantomData;

/// A system's handles may be another system's, so they are judged only at replay.
impl Commands<'_> {
    /// Records a function that spawns `count` entities, lists them, and leaves the world unsettled. Returns the handle
    /// of the first.
    pub(crate) fn spawn_several(
        &mut self,
        count: usize,
        function: impl FnOnce(&mut World, &mut [heddle_storage::Entity]) -> Result<(), Error> + Send + 'static,
    ) -> DeferredEntity {
        self.arena.push_spawns(count, SpawnSeveral { count, function })
    }

    #[inline]
    fn record<H: Handles, C: Command>(&mut self, handles: H, command: impl FnOnce(H) -> C) {
        self.arena.push(command(handles));
    }

    #[inline]
    fn record_spawn<H: Handles, C: Command>(&mut self, handles: H, command: impl FnOnce(H) -> C) -> DeferredEntity {
        self.arena.push_spawn(command(handles))
    }
}

/// A free-standing buffer takes only its own handles.
impl CommandBuffer {
    #[inline]
    fn check(&self, handles: &impl Handles) -> Result<(), Error> {
        if handles.all_deferred(&|handle| self.arena.made(handle)) { Ok(()) } else { Err(Error::InvalidDeferred) }
    }

    #[inline]
    fn record<H: Handles, C: Command>(&mut self, handles: H, command: impl FnOnce(H) -> C) -> Result<(), Error> {
        self.check(&handles)?;
        self.arena.push(command(handles));
        Ok(())
    }

    #[inline]
    fn record_spawn<H: Handles, C: Command>(
        &mut self,
        handles: H,
        command: impl FnOnce(H) -> C,
    ) -> Result<DeferredEntity, Error> {
        self.check(&handles)?;
        Ok(self.arena.push_spawn(command(handles)))
    }
}

/// `$Done` and `$Spawned` are the results of the methods that take handles.
macro_rules! recording_methods {
    ($Recorder:ty, $Done:ty, $Spawned:ty) => {
        impl $Recorder {
            /// Records a closure that needs the real ids of `handles`.
            #[inline]
            pub(crate) fn call<H: Handles>(
                &mut self,
                handles: H,
                call: impl FnOnce(&mut World, H::Resolved) -> Result<(), Error> + Send + 'static,
            ) -> $Done {
                self.record(handles, |handles| Call { handles, function: call })
            }

            /// Records a closure that names no entity.
            #[inline]
            pub(crate) fn push(&mut self, call: impl FnOnce(&mut World) -> Result<(), Error> + Send + 'static) {
                self.arena.push(Call { handles: (), function: move |world: &mut World, ()| call(world) });
            }

            /// Records [`World::spawn`].
            #[inline]
            pub fn spawn<B: Bundle>(&mut self, bundle: B) -> DeferredEntity {
                self.arena.push_spawn(Spawn { bundle: flatten(bundle) })
            }

            /// Records [`World::spawn_batch`].
            pub fn spawn_batch<B: Bundle>(&mut self, bundles: impl IntoIterator<Item = B>) {
                for bundle in bundles {
                    self.spawn(bundle);
                }
            }

            /// Records [`World::spawn_named`].
            pub fn spawn_named<B: Bundle>(&mut self, name: &str, bundle: B) -> DeferredEntity {
                let name = name.to_owned();
                let function = move |world: &mut World, ()| world.spawn_named_unsettled(&name, bundle);
                self.arena.push_spawn(CallAndSpawn { handles: (), function })
            }

            /// Records [`World::spawn_as`]. If the parent is dead by then, nothing is spawned.
            #[inline]
            pub fn spawn_as<B: Bundle>(&mut self, options: SpawnOptions<impl Target>, bundle: B) -> $Spawned {
                self.record_spawn(options.parent(), |_| SpawnAs { options, bundle })
            }

            /// Records [`World::spawn_child`]. If the parent is dead by then, nothing is spawned.
            #[inline]
            pub fn spawn_child<B: Bundle>(&mut self, parent: impl Target, bundle: B) -> $Spawned {
                self.spawn_as(SpawnOptions::new().child_of(parent), bundle)
            }

            /// Records the spawn of a bundle that `build` makes, at replay, from the real ids of `handles`.
            pub fn spawn_with<H: Handles, B: Bundle>(
                &mut self,
                handles: H,
                build: impl FnOnce(H::Resolved) -> B + Send + 'static,
            ) -> $Spawned {
                let function = move |world: &mut World, entities| world.spawn_unsettled(build(entities));
                self.record_spawn(handles, |handles| CallAndSpawn { handles, function })
            }

            /// Records [`World::despawn`].
            #[inline]
            pub fn despawn(&mut self, entity: impl Target) -> $Done {
                self.record(entity, |entity| Despawn { entity })
            }

            /// Records [`World::despawn_tree`].
            pub fn despawn_tree(&mut self, entity: impl Target) -> $Done {
                self.record(entity, |entity| DespawnTree { entity })
            }

            /// Records [`World::insert`].
            #[inline]
            pub fn insert<B: Bundle>(&mut self, entity: impl Target, bundle: B) -> $Done {
                self.record(entity, |entity| Insert { entity, bundle })
            }

            /// Records the insertion of a bundle that `build` makes, at replay, from the real ids of `handles`.
            pub fn insert_with<H: Handles, B: Bundle>(
                &mut self,
                entity: impl Target,
                handles: H,
                build: impl FnOnce(H::Resolved) -> B + Send + 'static,
            ) -> $Done {
                self.call((entity, handles), move |world, (entity, entities)| world.insert(entity, build(entities)))
            }

            /// Records [`World::remove`]. The value is dropped.
            #[inline]
            pub fn remove<T: Component>(&mut self, entity: impl Target) -> $Done {
                self.record(entity, |entity| Remove::<_, T> { entity, component: PhantomData })
            }

            /// Records [`World::remove_bundle`].
            #[inline]
            pub fn remove_bundle<B: Bundle>(&mut self, entity: impl Target) -> $Done {
                self.record(entity, |entity| RemoveBundle::<_, B> { entity, bundle: PhantomData })
            }

            /// Records a call of `edit` on what [`World::get_mut`] returns.
            #[inline]
            pub fn edit<T: Component>(
                &mut self,
                entity: impl Target,
                edit: impl FnOnce(&mut T) + Send + 'static,
            ) -> $Done {
                self.record(entity, |entity| Edit { entity, edit, component: PhantomData })
            }

            /// Records [`World::announce`].
            pub fn announce<T: Component>(&mut self, entity: impl Target) -> $Done {
                self.call(entity, World::announce::<T>)
            }

            /// Records [`World::set_name`].
            pub fn set_name(&mut self, entity: impl Target, name: &str) -> $Done {
                let name = name.to_owned();
                self.call(entity, move |world, entity| world.set_name(entity, &name))
            }

            /// Records [`World::remove_name`].
            pub fn remove_name(&mut self, entity: impl Target) -> $Done {
                self.call(entity, World::remove_name)
            }

            /// Records [`World::set_mask`].
            pub fn set_mask(&mut self, entity: impl Target, mask: Mask) -> $Done {
                self.record(entity, |entity| SetMask { entity, mask })
            }

            /// Records [`World::set_enabled`].
            pub fn set_enabled(&mut self, entity: impl Target, enabled: bool) -> $Done {
                self.record(entity, |entity| SetEnabled { entity, enabled })
            }

            /// Records [`World::set_parent`].
            pub fn set_parent(&mut self, child: impl Target, parent: impl Target) -> $Done {
                self.record((child, parent), |(child, parent)| SetParent { child, parent })
            }

            /// Records [`World::remove_parent`].
            pub fn remove_parent(&mut self, child: impl Target) -> $Done {
                self.call(child, World::remove_parent)
            }

            /// Records [`World::set_singleton`].
            pub fn set_singleton<T: Any + Send + Sync>(&mut self, value: T) {
                self.run(move |world| drop(world.set_singleton(value)));
            }

            /// Records [`World::remove_singleton`]. The value, if there is one, is dropped.
            pub fn remove_singleton<T: Any + Send + Sync>(&mut self) {
                self.run(|world| drop(world.remove_singleton::<T>()));
            }

            /// Records [`World::send`].
            #[inline]
            pub fn send<E: Any + Send + Sync>(&mut self, event: E) {
                self.arena.push(SendEvent { event });
            }

            /// Records [`World::send_at`].
            pub fn send_at<E: Any + Send + Sync>(&mut self, tick: u64, event: E) {
                self.push(move |world| world.send_at(tick, event));
            }

            /// Records [`World::send_after`]. The delay counts from the tick in which the command is applied.
            pub fn send_after<E: Any + Send + Sync>(&mut self, ticks: u64, event: E) {
                self.push(move |world| world.send_after(ticks, event));
            }

            /// Records a call of `run` with the whole world.
            pub fn run(&mut self, run: impl FnOnce(&mut World) + Send + 'static) {
                self.push(move |world| {
                    run(world);
                    Ok(())
                });
            }

            /// Records a call of `run` with the whole world and the real ids of `handles`.
            pub fn run_with<H: Handles>(
                &mut self,
                handles: H,
                run: impl FnOnce(&mut World, H::Resolved) + Send + 'static,
            ) -> $Done {
                self.call(handles, move |world, entities| {
                    run(world, entities);
                    Ok(())
                })
            }
        }
    };
}

recording_methods!(Commands<'_>, (), DeferredEntity);
recording_methods!(CommandBuffer, Result<(), Error>, Result<DeferredEntity, Error>);
