//! Spawning an entity that has its mask, enabled flag, parent and name from the start.

use super::World;
use super::commands::Target;
use super::entities::about;
use crate::base::Error;
use heddle_storage::{Bundle, Entity, Mask};

/// What an entity starts with besides its components, for [`World::spawn_as`].
///
/// All of it holds before any handler or collector hears of the entity. `Parent` is an [`Entity`] or, in a command,
/// a [`DeferredEntity`](crate::DeferredEntity).
///
/// ```
/// # use heddle_ecs::prelude::*;
/// use heddle_ecs::SpawnOptions;
///
/// let mut world = World::new();
/// let tank = world.spawn(());
/// let shield = world.spawn_as(SpawnOptions::new().child_of(tank).named("shield").enabled(false), ())?;
/// assert_eq!(world.parent(shield), Some(tank));
/// assert!(!world.is_enabled(shield));
/// # Ok::<(), heddle_ecs::Error>(())
/// ```
#[derive(Clone, Debug)]
#[must_use = "options do nothing until they are passed to `spawn_as`"]
pub struct SpawnOptions<Parent = Entity> {
    mask: Mask,
    enabled: bool,
    parent: Option<Parent>,
    name: Option<String>,
}

impl SpawnOptions {
    /// What [`World::spawn`] gives: [`Mask::ALL`], enabled, no parent and no name.
    pub fn new() -> Self {
        Self { mask: Mask::ALL, enabled: true, parent: None, name: None }
    }
}

impl Default for SpawnOptions {
    fn default() -> Self {
        Self::new()
    }
}

impl<Parent> SpawnOptions<Parent> {
    /// Gives the entity this [mask](World::set_mask).
    pub fn mask(self, mask: Mask) -> Self {
        Self { mask, ..self }
    }

    /// Has the entity start [enabled or disabled](World::set_enabled).
    pub fn enabled(self, enabled: bool) -> Self {
        Self { enabled, ..self }
    }

    /// Gives the entity this [name](World::set_name).
    pub fn named(self, name: impl Into<String>) -> Self {
        Self { name: Some(name.into()), ..self }
    }

    /// Makes the entity the last child of `parent`. If that is dead, nothing is spawned.
    pub fn child_of<P: Target>(self, parent: P) -> SpawnOptions<P> {
        self.with_parent(Some(parent))
    }

    pub(super) fn parent(&self) -> Option<Parent>
    where
        Parent: Copy,
    {
        self.parent
    }

    pub(super) fn with_parent<P>(self, parent: Option<P>) -> SpawnOptions<P> {
        SpawnOptions { mask: self.mask, enabled: self.enabled, parent, name: self.name }
    }
}

impl World {
    /// As [`try_spawn`](Self::try_spawn), with all that `options` asks for from the start. A dead parent or a name
    /// that is taken is an error, and then nothing is spawned.
    pub fn spawn_as<B: Bundle>(&mut self, options: SpawnOptions, bundle: B) -> Result<Entity, Error> {
        let entity = self.spawn_as_unsettled(options, bundle)?;
        self.settle()?;
        Ok(entity)
    }

    /// Spawns `bundle` as the last child of `parent`. If that is dead, it is an error, and nothing is spawned.
    pub fn spawn_child<B: Bundle>(&mut self, parent: Entity, bundle: B) -> Result<Entity, Error> {
        self.spawn_as(SpawnOptions::new().child_of(parent), bundle)
    }

    #[inline]
    pub(super) fn spawn_as_unsettled<B: Bundle>(&mut self, options: SpawnOptions, bundle: B) -> Result<Entity, Error> {
        self.check_open()?;
        if let Some(parent) = options.parent {
            self.check_alive(parent)?;
        }
        if let Some(name) = &options.name {
            self.side.names.check_free(name, Entity::NULL)?;
        }
        let entity = self.store.spawn_as(bundle, options.mask, options.enabled).map_err(about(Entity::NULL))?;
        if let Some(name) = options.name {
            self.side.names.give(entity, name.into());
        }
        if let Some(parent) = options.parent {
            let (side, mut effects) = self.side_with_effects();
            side.hierarchy.relink(entity, Some(parent), &mut effects);
        }
        Ok(entity)
    }
}
