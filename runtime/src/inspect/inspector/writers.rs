//! Finds what changed a value.
//!
//! Marks cannot say, since they show who borrowed a value and not who changed it. So while an entity or a singleton is
//! selected, its fields are compared after every system. For earlier changes, only the systems' declarations are known.

use super::fields;
use super::request::FieldKey;
use crate::schedule::Schedule;
use crate::state::Registry;
use crate::system::AccessKey;
use crate::world::World;
use heddle_scheduler::Mode;
use heddle_storage::Entity;
use std::any::TypeId;
use std::collections::BTreeMap;

/// What is selected.
#[derive(Clone, PartialEq)]
pub(super) enum Subject {
    Entity(Entity),
    Singleton(String),
}

/// Follows the fields of one subject.
pub(super) struct Watch {
    pub(super) subject: Subject,
    texts: BTreeMap<FieldKey, String>,
    /// For each field, the ticks in which it changed and what changed it, oldest first.
    changes: BTreeMap<FieldKey, Vec<(u64, String)>>,
}

/// The changes of one field beyond this many are forgotten.
const MOST_CHANGES: usize = 2000;

impl Watch {
    pub(super) fn new(subject: Subject, world: &World, registry: &Registry) -> Self {
        Self { texts: texts(&subject, world, registry), subject, changes: BTreeMap::new() }
    }

    /// Puts down to `writer` whatever has changed since the last call.
    pub(super) fn compare(&mut self, world: &World, registry: &Registry, writer: &str) {
        let present = texts(&self.subject, world, registry);
        for (key, text) in &present {
            if self.texts.get(key) != Some(text) {
                let changes = self.changes.entry(key.clone()).or_default();
                if changes.len() == MOST_CHANGES {
                    changes.drain(..MOST_CHANGES / 2);
                }
                changes.push((world.tick_count(), writer.to_owned()));
            }
        }
        self.texts = present;
    }

    /// Takes note that the world has gone back to the start of its present tick.
    pub(super) fn rewind(&mut self, world: &World, registry: &Registry) {
        self.texts = texts(&self.subject, world, registry);
        for changes in self.changes.values_mut() {
            changes.retain(|(tick, _)| *tick < world.tick_count());
        }
    }

    /// The tick and the writer of the latest change of `field` that was seen, before the tick `before` if there is one.
    pub(super) fn last_change(&self, field: &FieldKey, before: Option<u64>) -> Option<&(u64, String)> {
        self.changes.get(field)?.iter().rfind(|(tick, _)| before.is_none_or(|before| *tick < before))
    }
}

fn texts(subject: &Subject, world: &World, registry: &Registry) -> BTreeMap<FieldKey, String> {
    let values = match subject {
        Subject::Entity(entity) => registry.components_of(world, *entity),
        Subject::Singleton(name) => {
            registry.singletons_of(world).into_iter().filter(|seen| seen.name == *name).collect()
        }
    };
    values.iter().flat_map(fields::of).map(|field| (field.key, field.text)).collect()
}

/// The names of the systems that declare a write of each type.
#[derive(Default)]
pub(super) struct DeclaredWriters(Vec<(TypeId, String)>);

impl DeclaredWriters {
    pub(super) fn of(schedule: &Schedule) -> Self {
        let tree = schedule.tree();
        let mut writers = Vec::new();
        for id in tree.walk(tree.root()) {
            let Some(runnable) = tree[id].system() else { continue };
            for claim in
                tree.runnables()[runnable].access().claims().claims().iter().filter(|claim| claim.mode == Mode::Write)
            {
                match claim.key {
                    AccessKey::Component(ty) => writers.push((ty.id(), tree[id].name.clone())),
                    AccessKey::Singleton(ty) => writers.push((ty.id, tree[id].name.clone())),
                    _ => {}
                }
            }
        }
        writers.dedup();
        Self(writers)
    }

    pub(super) fn of_type(&self, ty: TypeId) -> impl Iterator<Item = &str> {
        self.0.iter().filter(move |(written, _)| *written == ty).map(|(_, name)| &**name)
    }
}
