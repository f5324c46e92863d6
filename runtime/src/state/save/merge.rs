//! Loads a save beside the entities that a world has.

use super::read::Reader;
use super::{damaged, side_tables};
use crate::base::{Error, FirstPanic};
use crate::state::save::envelope;
use crate::state::{OnMismatch, Registry, StateError, StateReport};
use crate::world::World;
use heddle_storage::{Entity, OutsideReferences, Remapping};
use std::collections::HashMap;

/// Which entities a [merge](World::merge) spawned for those of the save.
#[derive(Clone, Debug)]
pub struct Merged {
    /// The saved handles, in the order of the spawns.
    saved: Vec<Entity>,
    spawned: HashMap<Entity, Entity>,
    unnamed: Vec<(Entity, String)>,
    report: StateReport,
}

impl Merged {
    /// The entity that was spawned for `saved`, a handle of the world that was saved.
    pub fn get(&self, saved: Entity) -> Option<Entity> {
        self.spawned.get(&saved).copied()
    }

    /// Each saved handle with the entity spawned for it, in the order of the spawns.
    pub fn iter(&self) -> impl ExactSizeIterator<Item = (Entity, Entity)> {
        self.saved.iter().map(|saved| (*saved, self.spawned[saved]))
    }

    /// The new entities that have no name because another entity had theirs, each with that name.
    pub fn unnamed(&self) -> impl ExactSizeIterator<Item = (Entity, &str)> {
        self.unnamed.iter().map(|(entity, name)| (*entity, name.as_str()))
    }

    /// The fields and the references to outside entities that the merge lost.
    pub fn report(&self) -> &StateReport {
        &self.report
    }
}

impl World {
    /// Spawns the entities of `save` under new handles, with their names, links and edges, and sets its singletons.
    ///
    /// Every [`Entity`] in their components and in those singletons is changed to match, and one that was not saved
    /// becomes [`Entity::NULL`]. Create hooks run and events are raised, as for any spawn, once all the entities are
    /// there. Other entities and singletons, the clock and the seed stay as they are. What is lost is logged as a
    /// warning; [`Self::merge_checked`] can keep outside references, or refuse to lose anything.
    pub fn merge(&mut self, registry: &Registry, save: &[u8]) -> Result<Merged, StateError> {
        let merged = self.merge_with(registry, save, |_, _| {})?;
        merged.report.warn();
        Ok(merged)
    }

    /// As [`Self::merge`], with a choice of what references to entities outside the save become, and of what to do
    /// if a reference or a field would be lost.
    ///
    /// ```
    /// # use heddle_ecs::{Format, OnMismatch, OutsideReferences, prelude::*};
    /// #[derive(Clone, serde::Serialize, serde::Deserialize)]
    /// struct Owner(Entity);
    /// impl Component for Owner {}
    ///
    /// let (mut world, mut registry) = (World::new(), Registry::new());
    /// registry.component::<Owner>("owner").saved();
    /// let player = world.spawn(());
    /// let sword = world.spawn(Owner(player));
    /// let save = world.save_entities(&registry, &[sword], Format::Binary)?;
    ///
    /// let merged = world.merge_checked(&registry, &save, OutsideReferences::Keep, OnMismatch::Refuse)?;
    /// assert_eq!(world.get::<Owner>(merged.get(sword).unwrap())?.0, player);
    /// # Ok::<(), heddle_ecs::StateError>(())
    /// ```
    pub fn merge_checked(
        &mut self,
        registry: &Registry,
        save: &[u8],
        outside: OutsideReferences,
        on_mismatch: OnMismatch,
    ) -> Result<Merged, StateError> {
        self.merge_in_full(registry, save, outside, on_mismatch, |_, _| {})
    }

    /// As [`Self::merge`], but it logs nothing, and `prepare` may add to the store and the side tables before handlers
    /// and collectors hear of the entities.
    pub(crate) fn merge_with(
        &mut self,
        registry: &Registry,
        save: &[u8],
        prepare: impl FnOnce(&mut World, &Merged),
    ) -> Result<Merged, StateError> {
        self.merge_in_full(registry, save, OutsideReferences::Null, OnMismatch::Report, prepare)
    }

    fn merge_in_full(
        &mut self,
        registry: &Registry,
        save: &[u8],
        outside: OutsideReferences,
        on_mismatch: OnMismatch,
        prepare: impl FnOnce(&mut World, &Merged),
    ) -> Result<Merged, StateError> {
        self.check_open()?;
        let (document, payloads) = envelope::open(save)?;
        if let Some(migration) = registry.migration_for(&document) {
            let reason = "only a load can migrate it; merge it into an empty world with a registry that has no \
                          migration, change it there, and save it again";
            return Err(StateError::BadValue {
                name: crate::base::short(migration.old_name),
                reason: reason.to_owned(),
            });
        }
        let saved: Vec<_> = document.tables.iter().flat_map(|table| &table.entities).copied().collect();
        if !self.store.has_room(saved.len()) {
            return Err(Error::WorldFull.into());
        }
        let spawned = saved.iter().copied().zip(self.store.next_handles()).collect();
        let reader = Reader::new(registry, payloads);
        reader.remapping.replace(Some(Remapping::new(spawned, outside)));
        let image = reader.draft(&document)?.finish_renumbered().map_err(damaged)?;
        let mut singletons = reader.singletons(&document)?;
        registry.drop_outlasted(&mut singletons, self, &mut reader.report.borrow_mut());
        let side = side_tables::read(&reader, &document, &saved)?;
        let spawned = reader.remapping.take().unwrap_or_default().into_spawned();
        let report = reader.report.take().conclude(on_mismatch)?;

        // The singletons go first, since the entities' hooks may need them.
        let mut panic = FirstPanic::default();
        for value in &singletons {
            panic.guard(|| value.set_singleton(&mut self.store.singletons));
        }
        self.store.merge(image).map_err(|_| Error::WorldFull)?;
        let unnamed = side.merge(self, |saved| spawned[&saved]);
        let merged = Merged { saved, spawned, unnamed, report };
        prepare(self, &merged);
        let mut settled = Ok(());
        panic.guard(|| settled = self.settle());
        panic.resume();
        Ok(settled.map(|()| merged)?)
    }
}
