//! Unique names for entities.

use crate::base::Error;
use crate::world::World;
use heddle_storage::{Bundle, Entity};
use rustc_hash::FxHashMap;
use std::collections::BTreeMap;
use std::sync::Arc;

#[derive(Clone, Default)]
pub(crate) struct Names {
    pub(crate) owners: BTreeMap<Arc<str>, Entity>,
    pub(crate) names: FxHashMap<Entity, Arc<str>>,
}

impl Names {
    /// The name must be free.
    pub(crate) fn give(&mut self, entity: Entity, name: Arc<str>) {
        self.forget(entity);
        self.owners.insert(name.clone(), entity);
        self.names.insert(entity, name);
    }

    #[inline]
    pub(crate) fn forget(&mut self, entity: Entity) {
        if !self.names.is_empty() {
            self.names.remove(&entity).and_then(|name| self.owners.remove(&name));
        }
    }

    pub(crate) fn clear(&mut self) {
        self.owners.clear();
        self.names.clear();
    }

    pub(crate) fn shrink(&mut self) {
        self.names.shrink_to_fit();
    }

    fn check_free(&self, name: &str, taker: Entity) -> Result<(), Error> {
        match self.owners.get(name) {
            Some(&owner) if owner != taker => Err(Error::DuplicateName { name: name.to_owned(), owner }),
            _ => Ok(()),
        }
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
        self.names.check_free(name, Entity::NULL)?;
        let entity = self.spawn_unsettled(bundle)?;
        self.names.give(entity, name.into());
        Ok(entity)
    }

    /// Gives `entity` a name that no other has, in place of its old one.
    pub fn set_name(&mut self, entity: Entity, name: &str) -> Result<(), Error> {
        self.check_alive(entity)?;
        self.names.check_free(name, entity)?;
        self.names.give(entity, name.into());
        Ok(())
    }

    /// Frees the name of `entity`, if it has one.
    pub fn remove_name(&mut self, entity: Entity) -> Result<(), Error> {
        self.check_alive(entity)?;
        self.names.forget(entity);
        Ok(())
    }

    /// The name of `entity`, if it is alive and has one.
    pub fn name(&self, entity: Entity) -> Option<&str> {
        self.names.names.get(&entity).map(|name| &**name)
    }

    /// The entity named `name`.
    pub fn find(&self, name: &str) -> Result<Entity, Error> {
        self.names.owners.get(name).copied().ok_or_else(|| Error::UnknownName { name: name.to_owned() })
    }
}
