//! Loads a save beside the entities that a world has.

use super::document::Document;
use super::envelope::{self, Payloads};
use super::migrate::SpareWorld;
use super::read::Reader;
use super::{damaged, side_tables};
use crate::base::{Error, FirstPanic, short};
use crate::state::side_tables::SideRecord;
use crate::state::{Format, OnMismatch, Registry, StateError, StateReport};
use crate::world::World;
use heddle_storage::snapshot::{Image, Values};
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

/// A save that is decoded for one world, as that world is now.
struct Incoming {
    image: Image,
    singletons: Vec<Values>,
    side: SideRecord,
    /// The handle that each entity of the decoded file will get.
    new_handles: HashMap<Entity, Entity>,
    originals: Originals,
    report: StateReport,
}

/// The handles that the user knows the entities by, in the order of the spawns.
enum Originals {
    /// They are those of the decoded file.
    Same(Vec<Entity>),
    /// Each comes with its handle in the migrated file. An entity that a migration spawned or despawned is not listed.
    Migrated(Vec<(Entity, Entity)>),
}

impl Incoming {
    fn decode(
        world: &World,
        registry: &Registry,
        document: &Document,
        payloads: Payloads<'_>,
        outside: OutsideReferences,
    ) -> Result<Self, StateError> {
        let saved: Vec<_> = document.tables.iter().flat_map(|table| &table.entities).copied().collect();
        if !world.store.has_room(saved.len()) {
            return Err(Error::WorldFull.into());
        }
        let new_handles = saved.iter().copied().zip(world.store.next_handles()).collect();
        let reader = Reader::new(registry, payloads);
        reader.remapping.replace(Some(Remapping::new(new_handles, outside)));
        let image = reader.draft(document)?.finish_renumbered().map_err(damaged)?;
        let mut singletons = reader.singletons(document)?;
        registry.drop_outlasted(&mut singletons, world, &mut reader.report.borrow_mut());
        let side = side_tables::read(&reader, document, &saved)?;
        let new_handles = reader.remapping.take().unwrap_or_default().into_spawned();
        let report = reader.report.take();
        Ok(Self { image, singletons, side, new_handles, originals: Originals::Same(saved), report })
    }

    /// Puts the save into a spare world, migrates that, and decodes a save of the result.
    fn decode_migrated(
        world: &World,
        registry: &Registry,
        document: &Document,
        payloads: Payloads<'_>,
        outside: OutsideReferences,
    ) -> Result<Self, StateError> {
        let mut spare = SpareWorld(World::new());
        let spare = &mut spare.0;
        let old = Self::decode(spare, registry, document, payloads, outside)?;
        // An empty world gives out the very handles that the image has, so a restore can stand in for a merge. That
        // keeps the create hooks for the real world.
        let is_whole = spare.store.restore(&old.image, |_| false);
        if let Some(payload) = spare.store.take_panic() {
            std::panic::resume_unwind(payload);
        }
        debug_assert!(is_whole, "only a panic leaves a restore incomplete");
        for value in &old.singletons {
            value.set_singleton(&mut spare.store.singletons);
        }
        old.side.merge(spare, |saved| old.new_handles[&saved]);
        spare.settle()?;
        registry.migrate_world(spare)?;

        let migrated = spare.save(registry, Format::Binary)?;
        let (document, payloads) = envelope::open(&migrated)?;
        let mut incoming = Self::decode(world, registry, &document, payloads, outside)?;
        let original_of: HashMap<_, _> = old.new_handles.iter().map(|(&saved, &in_spare)| (in_spare, saved)).collect();
        let pairs = spare.entities().filter_map(|entity| Some((*original_of.get(&entity)?, entity)));
        incoming.originals = Originals::Migrated(pairs.collect());
        incoming.report.absorb(old.report);
        Ok(incoming)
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
        let merged = self.merge_checked(registry, save, OutsideReferences::Null, OnMismatch::Report)?;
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
        self.check_open()?;
        let (document, payloads) = envelope::open(save)?;
        let incoming = match registry.migration_for(&document) {
            None => Incoming::decode(self, registry, &document, payloads, outside)?,
            Some(migration) if outside == OutsideReferences::Keep => {
                let reason = "a migration gives its entities other handles, so outside references cannot be kept; \
                              merge it with `OutsideReferences::Distinct`";
                return Err(StateError::BadValue { name: short(migration.old_name), reason: reason.to_owned() });
            }
            Some(_) => Incoming::decode_migrated(self, registry, &document, payloads, outside)?,
        };
        self.take_in(incoming, on_mismatch, |_, _| {})
    }

    /// As [`Self::merge`], but it logs nothing, runs no migration, and `prepare` may add to the store and the side tables before handlers
    /// and collectors hear of the entities.
    #[cfg(feature = "shard")]
    pub(crate) fn merge_with(
        &mut self,
        registry: &Registry,
        save: &[u8],
        prepare: impl FnOnce(&mut World, &Merged),
    ) -> Result<Merged, StateError> {
        self.check_open()?;
        let (document, payloads) = envelope::open(save)?;
        let incoming = Incoming::decode(self, registry, &document, payloads, OutsideReferences::Null)?;
        self.take_in(incoming, OnMismatch::Report, prepare)
    }

    fn take_in(
        &mut self,
        incoming: Incoming,
        on_mismatch: OnMismatch,
        prepare: impl FnOnce(&mut World, &Merged),
    ) -> Result<Merged, StateError> {
        let Incoming { image, singletons, side, new_handles, originals, report } = incoming;
        let report = report.conclude(on_mismatch)?;

        // The singletons go first, since the entities' hooks may need them.
        let mut panic = FirstPanic::default();
        for value in &singletons {
            panic.guard(|| value.set_singleton(&mut self.store.singletons));
        }
        self.store.merge(image).map_err(|_| Error::WorldFull)?;
        let unnamed = side.merge(self, |saved| new_handles[&saved]);
        let (saved, spawned) = match originals {
            Originals::Same(saved) => (saved, new_handles),
            Originals::Migrated(pairs) => {
                let saved = pairs.iter().map(|&(original, _)| original).collect();
                (saved, pairs.iter().map(|(original, migrated)| (*original, new_handles[migrated])).collect())
            }
        };
        let merged = Merged { saved, spawned, unnamed, report };
        prepare(self, &merged);
        let mut settled = Ok(());
        panic.guard(|| settled = self.settle());
        panic.resume();
        Ok(settled.map(|()| merged)?)
    }
}
