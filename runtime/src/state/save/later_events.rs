//! The part of a saved file that holds the events that wait for a later tick.

use super::document::SavedLaterEvents;
use super::read::{Reader, ensure};
use crate::state::codec::{Count, Part, Writer};
use crate::state::later_events::{LaterList, LaterRecord};
use crate::state::registry::Kind;
use crate::state::{Registry, StateError};

pub(super) fn write(
    record: &LaterRecord,
    registry: &Registry,
    writer: &mut Writer,
) -> Result<Vec<SavedLaterEvents>, StateError> {
    let mut lists: Vec<_> = record.0.iter().filter(|list| !list.due.is_empty()).collect();
    lists.sort_by_key(|list| &registry.entries[&list.key()].name);
    let mut saved = Vec::new();
    for list in lists {
        let entry = &registry.entries[&list.key()];
        let events = entry.write(Part::List(list.events.as_slice()), writer)?;
        saved.push(SavedLaterEvents { name: entry.name.clone(), events, due: list.due.clone() });
        writer.require_version(2);
    }
    Ok(saved)
}

pub(super) fn read(saved: &[SavedLaterEvents], reader: &Reader<'_>) -> Result<LaterRecord, StateError> {
    let mut record = LaterRecord::default();
    for list in saved {
        let Some((_, events)) = reader.values(Kind::Event, &list.name, &list.events, Count::List)? else { continue };
        let is_paired = events.len() == list.due.len();
        ensure(is_paired, format_args!("the waiting `{}` events and their ticks differ in number", list.name))?;
        record.0.push(LaterList::new(events, list.due.clone(), reader.registry));
    }
    Ok(record)
}
