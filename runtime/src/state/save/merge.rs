//! Loads a save beside the entities that a world has.

use super::read::Reader;
use super::{damaged, side_tables};
use crate::base::{Error, FirstPanic};
use crate::state::save::envelope;
use crate::state::{Registry, StateError};
use crate::world::World;
use heddle_storage::{Entity, with_remapping};
use std::collections::HashMap;

/// Which entities a [merge](World::merge) spawned for those of the save.
#[derive(Clone, Debug)]
pub struct Merged {
    /// The saved handles, in the order of the spawns.
    saved: Vec<Entity>,
    spawned: HashMap<Entity, Entity>,
    unnamed: Vec<(Entity, String)>,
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
}

impl World {
    /// Spawns the entities of `save` under new handles, with their names and links, and sets its singletons.
    ///
    /// Every [`Entity`] in their components and in those singletons is changed to match, and one that was not saved
    /// becomes [`Entity::NULL`]. Create hooks run and events are raised, as for any spawn, once all the entities are
    /// there. Other entities and singletons, the clock and the seed stay as they are.
    pub fn merge(&mut self, registry: &Registry, save: &[u8]) -> Result<Merged, StateError> {
        self.merge_with(registry, save, |_, _| {})
    }

    /// As [`Self::merge`], but `prepare` may add to the store and the side tables before handlers and collectors hear of the entities.
    pub(crate) fn merge_with(
        &mut self,
        registry: &Registry,
        save: &[u8],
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
        let mut spawned: HashMap<_, _> = saved.iter().copied().zip(self.store.next_handles()).collect();
        let reader = Reader::new(registry, payloads);
        let decode = || Ok::<_, StateError>((reader.draft(&document)?, reader.singletons(&document)?));
        let (draft, singletons) = with_remapping(&mut spawned, decode)?;
        let image = draft.finish_renumbered().map_err(damaged)?;
        let side = side_tables::read(&document, &saved)?;

        // Before the entities, whose hooks may need them.
        let mut panic = FirstPanic::default();
        singletons.iter().for_each(|value| panic.guard(|| value.set_singleton(&mut self.store.singletons)));
        self.store.merge(image).map_err(|_| Error::WorldFull)?;
        let unnamed = side.merge(self, |saved| spawned[&saved]);
        let merged = Merged { saved, spawned, unnamed };
        prepare(self, &merged);
        let mut settled = Ok(());
        panic.guard(|| settled = self.settle());
        panic.resume();
        Ok(settled.map(|()| merged)?)
    }
}
