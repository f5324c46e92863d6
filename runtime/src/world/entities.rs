//! Spawning, masks and enabled flags.

use super::World;
use crate::base::Error;
use heddle_storage::{Bundle, Entity, Mask, Refusal, Store};

/// Maps the refusal of an operation that names no component.
#[inline]
pub(super) fn about(entity: Entity) -> impl FnOnce(Refusal) -> Error {
    move |refusal| Error::refused(refusal, entity, "")
}

#[cold]
#[track_caller]
fn cannot_spawn(error: Error) -> ! {
    match error {
        Error::EventChain { .. } => panic!("after a spawn, {error}"),
        error => panic!("cannot spawn: {error}"),
    }
}

impl World {
    /// Creates an entity with the components of `bundle`: one component, a tuple of them, or `()`.
    ///
    /// # Panics
    /// Where [`try_spawn`](Self::try_spawn) returns an error.
    #[inline]
    #[track_caller]
    pub fn spawn<B: Bundle>(&mut self, bundle: B) -> Entity {
        match self.try_spawn(bundle) {
            Ok(entity) => entity,
            Err(error) => cannot_spawn(error),
        }
    }

    /// As [`spawn`](Self::spawn), but a bundle with one type twice, or a world that is full or shut down, is an
    /// error that changes nothing. After [`Error::EventChain`], the entity exists.
    #[inline]
    pub fn try_spawn<B: Bundle>(&mut self, bundle: B) -> Result<Entity, Error> {
        let entity = self.spawn_unsettled(bundle)?;
        self.settle()?;
        Ok(entity)
    }

    /// Spawns, and leaves it to the caller to [`settle`](Self::settle) once it has finished the entity.
    #[inline(always)]
    pub(crate) fn spawn_unsettled<B: Bundle>(&mut self, bundle: B) -> Result<Entity, Error> {
        self.check_open()?;
        self.store.spawn(bundle).map_err(about(Entity::NULL))
    }

    /// As [`spawn`](Self::spawn) for each of `bundles`, but faster.
    ///
    /// # Panics
    /// As `spawn`. If the iterator panics, the entities so far stay.
    #[track_caller]
    pub fn spawn_batch<B: Bundle>(&mut self, bundles: impl IntoIterator<Item = B>) -> Vec<Entity> {
        let mut entities = Vec::new();
        match self.spawn_each(bundles.into_iter(), |spawned| entities.extend_from_slice(spawned)) {
            Ok(()) => entities,
            Err(error) => cannot_spawn(error),
        }
    }

    /// Spawns each of `bundles`, and passes the new handles to `spawned`, some at a time.
    pub(crate) fn spawn_each<B: Bundle>(
        &mut self,
        mut bundles: impl Iterator<Item = B>,
        mut spawned: impl FnMut(&[Entity]),
    ) -> Result<(), Error> {
        self.check_open()?;
        if !self.spawns_in_bulk::<B>() {
            for bundle in bundles {
                spawned(&[self.try_spawn(bundle)?]);
            }
            return Ok(());
        }
        let result = self.store.spawn_batch(&mut bundles, spawned);
        self.settle()?;
        result.map_err(about(Entity::NULL))
    }

    /// Whether spawning a `B` runs no user code, which could tell one spawn from the next.
    pub(crate) fn spawns_in_bulk<B: Bundle>(&self) -> bool {
        let mut handled = false;
        if self.bus.has_component_handlers() {
            B::types(&mut |ty| handled |= self.store.component_id(ty).is_some_and(|id| self.bus.handles(id)));
        }
        !B::HAS_HOOKS && !handled
    }

    /// Whether `entity` is alive.
    #[inline]
    pub fn is_alive(&self, entity: Entity) -> bool {
        self.store.is_alive(entity)
    }

    #[inline]
    pub(crate) fn check_alive(&self, entity: Entity) -> Result<(), Error> {
        if self.is_alive(entity) { Ok(()) } else { Err(Error::NotAlive { entity }) }
    }

    /// How many entities are alive, disabled ones included.
    pub fn len(&self) -> usize {
        self.store.len()
    }

    /// Whether no entity is alive.
    pub fn is_empty(&self) -> bool {
        self.store.is_empty()
    }

    /// Every living entity, disabled ones included, in iteration order.
    pub fn entities(&self) -> impl Iterator<Item = Entity> {
        self.store.entities()
    }

    /// The living entity whose [`Entity::to_raw`] is `raw`.
    pub fn entity_from_raw(&self, raw: u64) -> Option<Entity> {
        Store::handle_from_raw(raw).filter(|&entity| self.is_alive(entity))
    }

    /// The mask of `entity`: [`Mask::ALL`] unless it was set.
    pub fn mask(&self, entity: Entity) -> Result<Mask, Error> {
        self.store.mask(entity).map_err(about(entity))
    }

    /// Gives `entity` a mask, for [`Filter::mask`](crate::Filter::mask). Each distinct mask makes its own tables.
    pub fn set_mask(&mut self, entity: Entity, mask: Mask) -> Result<(), Error> {
        self.store.set_mask(entity, mask).map_err(about(entity))?;
        self.settle()
    }

    /// Whether `entity` is alive and enabled.
    pub fn is_enabled(&self, entity: Entity) -> bool {
        self.store.is_enabled(entity) == Ok(true)
    }

    /// Enables or disables `entity`. Queries and collectors pass over a disabled entity; its handle works as before.
    pub fn set_enabled(&mut self, entity: Entity, enabled: bool) -> Result<(), Error> {
        self.store.set_enabled(entity, enabled).map_err(about(entity))?;
        self.settle()
    }
}

/// As [`World::spawn_batch`], for those who do not need the handles.
impl<B: Bundle> Extend<B> for World {
    #[track_caller]
    fn extend<I: IntoIterator<Item = B>>(&mut self, bundles: I) {
        if let Err(error) = self.spawn_each(bundles.into_iter(), |_| {}) {
            cannot_spawn(error);
        }
    }
}
