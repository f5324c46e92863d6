//! The side tables' part of a saved file.

use super::damaged;
use super::document::Document;
use super::read::ensure;
use crate::state::StateError;
use crate::state::side_tables::SideRecord;
use heddle_storage::Entity;
use std::collections::{HashMap, HashSet};

pub(super) fn write(record: SideRecord, document: &mut Document) {
    document.names = record.names.iter().map(|(name, entity)| (name.to_string(), *entity)).collect();
    document.links = record.links;
}

/// The record that `document` holds, if a world whose entities are `living` could have written it.
pub(super) fn read(document: &Document, living: &[Entity]) -> Result<SideRecord, StateError> {
    let mut record = SideRecord::default();
    record.names = document.names.iter().map(|(name, entity)| (name.as_str().into(), *entity)).collect();
    record.names.sort();
    record.links = document.links.clone();

    let mut mentioned: HashSet<_> = record.names.iter().map(|&(_, entity)| entity).collect();
    ensure(mentioned.len() == record.names.len(), format_args!("an entity has two names"))?;
    mentioned.extend(record.links.iter().flat_map(|&(parent, child)| [parent, child]));
    if let Some(entity) = first_stranger(mentioned, living) {
        return Err(damaged(format_args!("entity {entity} has a name or a link, but is not alive")));
    }
    if let Some(pair) = record.names.windows(2).find(|pair| pair[0].0 == pair[1].0) {
        return Err(damaged(format_args!("two entities are named `{}`", pair[0].0)));
    }
    check_forest(&record.links)?;
    Ok(record)
}

/// The least of `mentioned` that is not among `living`.
fn first_stranger(mut mentioned: HashSet<Entity>, living: &[Entity]) -> Option<Entity> {
    if !mentioned.is_empty() {
        for entity in living {
            mentioned.remove(entity);
        }
    }
    mentioned.into_iter().min()
}

/// Refuses links that give an entity two parents, or form a cycle.
fn check_forest(links: &[(Entity, Entity)]) -> Result<(), StateError> {
    // This maps each child to its parent, and to the first upward walk that passed it.
    let mut above = HashMap::with_capacity(links.len());
    for &(parent, child) in links {
        ensure(above.insert(child, (parent, None)).is_none(), format_args!("entity {child} has two parents"))?;
    }
    for (walk, &(_, mut entity)) in links.iter().enumerate() {
        while let Some((parent, passed)) = above.get_mut(&entity) {
            if let Some(earlier) = *passed {
                ensure(earlier != walk, format_args!("entity {entity} is its own ancestor"))?;
                break;
            }
            *passed = Some(walk);
            entity = *parent;
        }
    }
    Ok(())
}
