//! The side tables' part of a saved file.

use super::damaged;
use super::document::{Document, SavedEdges};
use super::read::{Reader, ensure};
use crate::state::codec::{Count, Part, Writer};
use crate::state::edges::AnyEdgeList;
use crate::state::registry::Kind;
use crate::state::side_tables::SideRecord;
use crate::state::{Registry, StateError};
use heddle_storage::Entity;
use std::collections::{HashMap, HashSet};

pub(super) fn write(
    record: SideRecord,
    registry: &Registry,
    writer: &mut Writer,
    document: &mut Document,
) -> Result<(), StateError> {
    document.names = record.names.iter().map(|(name, entity)| (name.to_string(), *entity)).collect();
    document.links = record.links;
    let with_entry = record.edges.iter().map(|list| (&registry.entries[&(Kind::Relation, list.relation())], list));
    let mut relations: Vec<_> = with_entry.collect();
    relations.sort_by_key(|(entry, _)| &entry.name);
    for (entry, list) in relations {
        writer.require_version(2);
        let values = entry.write(Part::List(list.values()), writer)?;
        document.relations.push(SavedEdges { name: entry.name.clone(), edges: list.pairs().to_vec(), values });
    }
    Ok(())
}

/// The record that `document` holds, if a world whose entities are `living` could have written it.
pub(super) fn read(reader: &Reader<'_>, document: &Document, living: &[Entity]) -> Result<SideRecord, StateError> {
    let mut record = SideRecord::default();
    record.names = document.names.iter().map(|(name, entity)| (name.as_str().into(), *entity)).collect();
    record.names.sort();
    record.links = document.links.clone();

    check_names_and_links(&record, document.relations.iter().flat_map(|saved| &saved.edges), living)?;
    for saved in &document.relations {
        let Some(list) = read_edges(reader, saved)? else { continue };
        let is_first = record.edges.iter().all(|earlier| earlier.relation() != list.relation());
        ensure(is_first, format_args!("the relation `{}` is listed twice", saved.name))?;
        record.edges.push(list);
    }
    Ok(record)
}

/// Refuses names, links and ends of `edges` that no world whose entities are `living` could have.
pub(in crate::state) fn check_names_and_links<'a>(
    record: &SideRecord,
    edges: impl Iterator<Item = &'a (Entity, Entity)>,
    living: &[Entity],
) -> Result<(), StateError> {
    let mut mentioned: HashSet<_> = record.names.iter().map(|&(_, entity)| entity).collect();
    ensure(mentioned.len() == record.names.len(), format_args!("an entity has two names"))?;
    mentioned.extend(record.links.iter().flat_map(|&(parent, child)| [parent, child]));
    mentioned.extend(edges.flat_map(|&(source, target)| [source, target]));
    if let Some(entity) = first_stranger(mentioned, living) {
        return Err(damaged(format_args!("entity {entity} has a name, a link or an edge, but is not alive")));
    }
    if let Some(pair) = record.names.windows(2).find(|pair| pair[0].0 == pair[1].0) {
        return Err(damaged(format_args!("two entities are named `{}`", pair[0].0)));
    }
    check_forest(&record.links)
}

/// The edges of one relation, whose entities are alive, unless the user chose not to load them.
fn read_edges(reader: &Reader<'_>, saved: &SavedEdges) -> Result<Option<Box<dyn AnyEdgeList>>, StateError> {
    let Some((_, values)) = reader.values(Kind::Relation, &saved.name, &saved.values, Count::List)? else {
        return Ok(None);
    };
    let mut list = reader.registry.entries[&(Kind::Relation, values.as_slice().item_type())].edge_list();
    list.fill(&saved.edges, &values).map_err(|reason| StateError::BadValue { name: saved.name.clone(), reason })?;
    Ok(Some(list))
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
