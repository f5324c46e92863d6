//! Unique names for entities.

use super::revision::{CurrentRevision, Revision};
use super::{Effects, SideTable};
use crate::base::Error;
use crate::world::World;
use heddle_storage::{Bundle, Entity, Store};
use rustc_hash::FxHashMap;
use std::collections::BTreeMap;
use std::sync::Arc;

/// The two maps always hold the same pairs.
#[derive(Default)]
pub(crate) struct Names {
    owners: BTreeMap<Arc<str>, Entity>,
    names: FxHashMap<Entity, Arc<str>>,
    revision: CurrentRevision,
}

impl Names {
    pub(crate) fn of(&self, entity: Entity) -> Option<&Arc<str>> {
        self.names.get(&entity)
    }

    pub(crate) fn owner(&self, name: &str) -> Option<Entity> {
        self.owners.get(name).copied()
    }

    /// Every name with its owner, in name order.
    pub(crate) fn iter(&self) -> impl ExactSizeIterator<Item = (&Arc<str>, Entity)> {
        self.owners.iter().map(|(name, &owner)| (name, owner))
    }

    pub(crate) fn revision(&self) -> Revision {
        self.revision.get()
    }

    /// Gives `entity` a name that no other entity has, in place of its old one.
    pub(crate) fn give(&mut self, entity: Entity, name: Arc<str>) {
        self.remove(entity);
        self.owners.insert(name.clone(), entity);
        self.names.insert(entity, name);
        self.revision.expire();
    }

    fn remove(&mut self, entity: Entity) {
        if let Some(name) = self.names.remove(&entity) {
            self.owners.remove(&name);
            self.revision.expire();
        }
    }

    /// Makes the table hold `wanted`, which is in name order and was listed at `revision`.
    pub(crate) fn restore(&mut self, wanted: &[(Arc<str>, Entity)], revision: Option<Revision>) {
        if revision == Some(self.revision()) {
            return;
        }
        // Both sides are in name order, so one walk finds the differences. Only those touch the maps.
        let mut stale = Vec::new();
        let mut missing = Vec::new();
        let mut wanted = wanted.iter().peekable();
        for (name, &owner) in &self.owners {
            // Comparing addresses first saves reading the text of most names.
            let is_same = |other: &Arc<str>| Arc::ptr_eq(other, name) || other == name;
            while let Some(earlier) = wanted.next_if(|(other, _)| !Arc::ptr_eq(other, name) && other < name) {
                missing.push(earlier);
            }
            if wanted.next_if(|(other, entity)| *entity == owner && is_same(other)).is_none() {
                stale.push(owner);
            }
        }
        for entity in stale {
            self.remove(entity);
        }
        for (name, entity) in missing.into_iter().chain(wanted) {
            self.give(*entity, name.clone());
        }
        self.revision.return_to(revision);
    }

    pub(crate) fn check_free(&self, name: &str, taker: Entity) -> Result<(), Error> {
        match self.owner(name) {
            Some(owner) if owner != taker => Err(Error::DuplicateName { name: name.to_owned(), owner }),
            _ => Ok(()),
        }
    }
}

impl SideTable for Names {
    #[inline]
    fn holds(&self, entity: Entity) -> bool {
        !self.names.is_empty() && self.names.contains_key(&entity)
    }

    fn despawned(&mut self, entity: Entity, _: &mut Effects<'_>) {
        if !self.names.is_empty() {
            self.remove(entity);
        }
    }

    fn clear(&mut self, _: &mut Store) {
        self.owners.clear();
        self.names.clear();
        self.revision.expire();
    }

    fn shrink(&mut self) {
        self.names.shrink_to_fit();
    }
}

impl World {
    /// As [`try_spawn`](Self::try_spawn), with a name that no living entity may have.
    pub fn spawn_named<B: Bundle>(&mut self, name: &str, bundle: B) -> Result<Entity, Error> {
        let entity = self.spawn_named_unsettled(name, bundle)?;
        self.settle()?;
        Ok(entity)
    }

    pub(crate) fn spawn_named_unsettled<B: Bundle>(&mut self, name: &str, bundle: B) -> Result<Entity, Error> {
        self.side.names.check_free(name, Entity::NULL)?;
        let entity = self.spawn_unsettled(bundle)?;
        self.side.names.give(entity, name.into());
        Ok(entity)
    }

    /// Gives `entity` a name that no other has, in place of its old one.
    pub fn set_name(&mut self, entity: Entity, name: &str) -> Result<(), Error> {
        self.check_alive(entity)?;
        self.side.names.check_free(name, entity)?;
        self.side.names.give(entity, name.into());
        Ok(())
    }

    /// Frees the name of `entity`, if it has one.
    pub fn remove_name(&mut self, entity: Entity) -> Result<(), Error> {
        self.check_alive(entity)?;
        self.side.names.remove(entity);
        Ok(())
    }

    /// The name of `entity`, if it is alive and has one.
    pub fn name(&self, entity: Entity) -> Option<&str> {
        self.side.names.of(entity).map(|name| &**name)
    }

    /// The entity named `name`.
    pub fn find(&self, name: &str) -> Result<Entity, Error> {
        self.side.names.owner(name).ok_or_else(|| Error::UnknownName { name: name.to_owned() })
    }
}
