//! Writes a world as a document. Components are read where they lie.

use super::document::{self, Document, ENTITIES, WORLD};
use super::{Format, Save, side_tables};
use crate::schedule::Schedule;
use crate::state::codec::{Part, Writer};
use crate::state::collectors::{CollectorOwner, CollectorRecord};
use crate::state::logs::LogRecord;
use crate::state::registry::{Entry, Kind, Purpose};
use crate::state::side_tables::SideRecord;
use crate::state::snapshot::Records;
use crate::state::systems::SystemRecord;
use crate::state::{Registry, StateError};
use crate::world::World;
use crate::world::changes::collector::Transition;
use heddle_storage::snapshot::{AnySlice, ColumnRef, Values};
use heddle_storage::{Entity, Storage};
use std::collections::BTreeMap;

pub(super) fn world(
    world: &World,
    schedule: Option<&Schedule>,
    registry: &Registry,
    format: Format,
) -> Result<Save, StateError> {
    let mut records = Records::default();
    let mut writer = Writer::new(format);
    records.capture(world, schedule, registry, Purpose::Save)?;
    let mut document = Document { format: WORLD.to_owned(), ..Document::default() };
    for table in world.store.filled_tables() {
        let columns = registry.columns([table], Purpose::Save)?.into_iter();
        document.tables.push(document::SavedTable {
            mask: table.mask(),
            disabled: !table.is_enabled(),
            entities: table.entities().to_vec(),
            columns: columns.map(|(entry, _, column)| writer.column(entry, column)).collect::<Result<_, _>>()?,
        });
    }
    for (entry, set, column) in registry.columns(world.store.filled_sets(), Purpose::Save)? {
        let entities = set.entities().to_vec();
        let column = writer.column(entry, column)?;
        document.packed.push(document::SavedPackedSet { entities, column });
    }
    records.singletons.sort_by_key(|value| &registry.entries[&(Kind::Singleton, value.as_slice().item_type())].name);
    for value in &records.singletons {
        document.singletons.push(writer.single(registry, Kind::Singleton, value)?);
    }
    document.history = Some(writer.history(world, &records, registry)?);
    side_tables::write(records.side, registry, &mut writer, &mut document)?;
    writer.finish_document(document)
}

/// Takes time in proportion to `chosen`, not to the world, unless they have many children.
pub(super) fn entities(
    world: &World,
    chosen: &[Entity],
    registry: &Registry,
    format: Format,
) -> Result<Save, StateError> {
    for &entity in chosen {
        world.check_alive(entity)?;
    }
    let mut writer = Writer::new(format);
    let mut document = Document { format: ENTITIES.to_owned(), ..Document::default() };
    let mut packed = Gathered::new();
    for entities in world.store.group_by_table(chosen) {
        let mut columns = Gathered::new();
        for &entity in &entities {
            for (ty, value) in world.store.values_of(entity) {
                let Some(entry) = registry.find_component(ty, Purpose::Save)? else { continue };
                let gathered = if ty.storage() == Storage::Packed { &mut packed } else { &mut columns };
                let (_, owners, values) = gathered.entry(&entry.name).or_insert((entry, Vec::new(), Vec::new()));
                owners.push(entity);
                values.push(value);
            }
        }
        let columns = columns.values().map(|(entry, _, values)| writer.scattered(entry, values));
        let mask = world.mask(entities[0])?;
        let disabled = !world.is_enabled(entities[0]);
        document.tables.push(document::SavedTable {
            mask,
            disabled,
            entities,
            columns: columns.collect::<Result<_, _>>()?,
        });
    }
    for (entry, entities, values) in packed.into_values() {
        document.packed.push(document::SavedPackedSet { entities, column: writer.scattered(entry, &values)? });
    }
    let saved: Vec<_> = document.tables.iter().flat_map(|table| &table.entities).copied().collect();
    let side = SideRecord::of_entities(world, &saved, registry, Purpose::Save)?;
    side_tables::write(side, registry, &mut writer, &mut document)?;
    writer.finish_document(document)
}

/// Values with their owners, by stable name.
type Gathered<'a> = BTreeMap<&'a str, (&'a Entry, Vec<Entity>, Vec<AnySlice<'a>>)>;

impl Writer {
    fn column(&mut self, entry: &Entry, column: ColumnRef<'_>) -> Result<document::SavedColumn, StateError> {
        let mut marks: Vec<(usize, u64, u64)> = Vec::new();
        let mut enabled = Vec::new();
        for (index, row) in column.marks().enumerate() {
            match marks.last_mut() {
                Some((count, added, changed)) if *added == row.added.0 && *changed == row.changed.0 => *count += 1,
                _ => marks.push((1, row.added.0, row.changed.0)),
            }
            if row.appeared > row.added {
                enabled.push((index, row.appeared.0));
            }
        }
        if !enabled.is_empty() {
            self.require_version(2);
        }
        Ok(document::SavedColumn {
            name: entry.name.clone(),
            values: entry.write(Part::List(column.values()), self)?,
            marks,
            enabled,
        })
    }

    fn scattered(&mut self, entry: &Entry, values: &[AnySlice<'_>]) -> Result<document::SavedColumn, StateError> {
        let values = entry.write(Part::Scattered(values), self)?;
        Ok(document::SavedColumn { name: entry.name.clone(), values, marks: Vec::new(), enabled: Vec::new() })
    }

    fn single(&mut self, registry: &Registry, kind: Kind, value: &Values) -> Result<document::Single, StateError> {
        let entry = &registry.entries[&(kind, value.as_slice().item_type())];
        Ok(document::Single { name: entry.name.clone(), value: entry.write(Part::One(value.as_slice()), self)? })
    }

    pub(super) fn system(
        &mut self,
        record: &SystemRecord,
        registry: &Registry,
    ) -> Result<document::SavedSystem, StateError> {
        Ok(document::SavedSystem {
            name: record.name.clone(),
            depth: record.depth,
            enabled: record.enabled,
            mask: record.mask,
            fixed_step: record.fixed.map(|(remainder, steps)| document::SavedFixedStep { remainder, steps }),
            fields: record.fields.as_ref().map(|fields| self.single(registry, Kind::System, fields)).transpose()?,
            awake: record.is_awake,
            met_world: record.has_met_world,
            last_runs: record.last_runs.iter().map(|stamp| stamp.map(|stamp| stamp.0)).collect(),
        })
    }

    fn history(
        &mut self,
        world: &World,
        records: &Records,
        registry: &Registry,
    ) -> Result<document::History, StateError> {
        let collectors = records.collectors.0.iter().filter(|record| record.owner != CollectorOwner::OtherSchedule);
        let mut history = document::History {
            seed: records.seed,
            ticks: records.ticks,
            elapsed: records.elapsed,
            now: world.store.stamp().0,
            free: world.store.free_handles().collect(),
            retired: world.store.retired_slots().collect(),
            collectors: collectors.map(collector).collect(),
            systems: records.systems.0.iter().map(|record| self.system(record, registry)).collect::<Result<_, _>>()?,
            events: Vec::new(),
            removals: Vec::new(),
            later: super::later_events::write(&records.later, registry, self)?,
        };
        if history.collectors.iter().any(|collector| collector.name.is_some()) {
            self.require_version(2);
        }
        let mut logs: Vec<_> = records.logs.unread().map(|record| (&registry.entries[&record.key], record)).collect();
        logs.sort_by_key(|(entry, _)| &entry.name);
        for (entry, record) in logs {
            let items = record.items.as_slice();
            match record.key.0 {
                Kind::Event => history.events.push(log(entry, record, entry.write(Part::List(items), self)?)),
                _ => history.removals.push(log(entry, record, items.typed().to_vec())),
            }
        }
        Ok(history)
    }
}

fn log<Items>(entry: &Entry, record: &LogRecord, items: Items) -> document::SavedLog<Items> {
    document::SavedLog { name: entry.name.clone(), items, recent: record.recent, readers: record.readers.clone() }
}

fn collector(record: &CollectorRecord) -> document::SavedCollector {
    let lists = &record.lists;
    let pending = lists.pending.iter().map(|&(entity, pending)| {
        let transition = match pending.transition {
            Transition::Stayed => document::SavedTransition::Stayed,
            Transition::Entered { at, was_member } => document::SavedTransition::Entered { at: at.0, was_member },
            Transition::Left => document::SavedTransition::Left,
        };
        (entity, transition, pending.changed)
    });
    document::SavedCollector {
        name: record.name.clone(),
        seat: if let CollectorOwner::System(address) = record.owner { Some(address) } else { None },
        members: lists.members.clone(),
        pending: pending.collect(),
        entered: lists.entered.clone(),
        left: lists.left.clone(),
        changed: lists.changed.clone(),
        flushed_at: lists.flushed_at.0,
    }
}
