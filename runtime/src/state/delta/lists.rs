//! A state as a set of named lists. A list that is absent counts as empty.

use super::ContentId;
use crate::state::choice::Choice;
use crate::state::codec::{Codec, Fingerprint};
use crate::state::registry::{Key, Kind, Purpose};
use crate::state::snapshot::Records;
use crate::state::{Registry, Snapshot, StateError};
use crate::world::World;
use heddle_storage::snapshot::{AnySlice, ColumnRef, ImageTable, TableRef, Values};
use heddle_storage::{ComponentType, Entity, Mask};
use serde::{Deserialize, Serialize};
use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;
use std::sync::LazyLock;

/// What tells one table from the others of a state.
#[derive(Clone, Serialize, Deserialize)]
pub(super) struct TableShape {
    /// The names of its saved types, in order.
    pub(super) types: Vec<String>,
    pub(super) mask: Mask,
    pub(super) enabled: bool,
}

/// The fingerprint of a [`TableShape`].
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(super) struct TableKey(u64);

/// Which part of a state a list is. A `String` is the registered name of a type. The order of the variants is part of
/// the format.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum ListName {
    /// The seed, the tick count and the bits of the elapsed time.
    Clock,
    Free,
    Retired,
    Tables,
    Entities(TableKey),
    Column(TableKey, String),
    Owners(String),
    Packed(String),
    Singleton(String),
    Names,
    Links,
    Edges(String),
    EdgeData(String),
    LaterEvents(String),
    LaterTicks(String),
}

/// The values of one list.
enum Items<'a> {
    Borrowed(AnySlice<'a>),
    Owned(Values),
}

/// Where the entities of a table lie, which may save comparing them.
#[derive(Clone, Copy)]
pub(super) enum TableSource<'a> {
    World(TableRef<'a>),
    Snapshot(ImageTable<'a>),
}

/// One state.
pub(super) struct Lists<'a> {
    pub(super) tick: u64,
    pub(super) registry: &'a Registry,
    lists: BTreeMap<ListName, Items<'a>>,
    pub(super) tables: BTreeMap<TableKey, TableSource<'a>>,
    /// The columns of a world, which know the rows that were written.
    pub(super) columns: BTreeMap<ListName, ColumnRef<'a>>,
}

fn fingerprint_of(record: &impl Serialize) -> Fingerprint {
    Fingerprint::of(record).expect("the library's own records can be serialized")
}

/// Differs between registries that save other types, or save them under other names.
pub(super) fn saved_types(registry: &Registry) -> Fingerprint {
    let saved = registry.names.iter().filter(|(_, key)| matches!(registry.entries[key].saving.codec, Choice::By(_)));
    fingerprint_of(&Vec::from_iter(
        saved.map(|((kind, name), key)| (*kind as u8, name, registry.entries[key].rust_name)),
    ))
}

impl TableShape {
    pub(super) fn key(&self) -> TableKey {
        TableKey(fingerprint_of(self).0)
    }
}

impl<'a> TableSource<'a> {
    fn columns(self) -> Vec<(ComponentType, AnySlice<'a>)> {
        match self {
            Self::Snapshot(table) => table.columns().collect(),
            Self::World(table) => table.columns().map(|column| (column.ty(), column.values())).collect(),
        }
    }
}

impl ListName {
    pub(super) fn fingerprint(&self) -> Fingerprint {
        fingerprint_of(self)
    }

    /// The role and name of the user's type that the list holds, if it holds one.
    pub(super) fn users_type(&self) -> Option<(Kind, &str)> {
        match self {
            Self::Column(_, name) | Self::Packed(name) => Some((Kind::Component, name)),
            Self::Singleton(name) => Some((Kind::Singleton, name)),
            Self::EdgeData(name) => Some((Kind::Relation, name)),
            Self::LaterEvents(name) => Some((Kind::Event, name)),
            _ => None,
        }
    }

    /// What errors call the values.
    pub(super) fn title(&self) -> &str {
        self.users_type().map_or("the world", |(_, name)| name)
    }

    pub(super) fn codec<'r>(&self, registry: &'r Registry) -> Result<&'r Codec, StateError> {
        static NUMBERS: LazyLock<Codec> = LazyLock::new(Codec::of::<u64>);
        static SLOTS: LazyLock<Codec> = LazyLock::new(Codec::of::<u32>);
        static ENTITIES: LazyLock<Codec> = LazyLock::new(Codec::of::<Entity>);
        static PAIRS: LazyLock<Codec> = LazyLock::new(Codec::of::<(Entity, Entity)>);
        static NAMES: LazyLock<Codec> = LazyLock::new(Codec::of::<(String, Entity)>);
        static SHAPES: LazyLock<Codec> = LazyLock::new(Codec::of::<TableShape>);
        static TICKS: LazyLock<Codec> = LazyLock::new(Codec::of::<(u64, u64)>);
        if let Some((kind, name)) = self.users_type() {
            return saved_type(registry, kind, name).map(|(_, codec)| codec);
        }
        Ok(match self {
            Self::Clock => &NUMBERS,
            Self::Retired => &SLOTS,
            Self::Tables => &SHAPES,
            Self::Names => &NAMES,
            Self::Links | Self::Edges(_) => &PAIRS,
            Self::LaterTicks(_) => &TICKS,
            _ => &ENTITIES,
        })
    }
}

/// The saved type whose present name is `name`.
pub(super) fn saved_type<'r>(registry: &'r Registry, kind: Kind, name: &str) -> Result<(Key, &'r Codec), StateError> {
    if let Some(key) = registry.names.get(&(kind, name.to_owned()))
        && registry.entries[key].name == name
        && let Choice::By(codec) = &registry.entries[key].saving.codec
    {
        return Ok((*key, codec));
    }
    let reason = format!("it holds the {} `{name}`, which is not registered as saved", kind.word());
    Err(super::bytes::DELTA.fault(reason))
}

impl<'a> Lists<'a> {
    pub(super) fn empty(tick: u64, registry: &'a Registry) -> Self {
        Self { tick, registry, lists: BTreeMap::new(), tables: BTreeMap::new(), columns: BTreeMap::new() }
    }

    pub(super) fn of_snapshot(snapshot: &'a Snapshot, registry: &'a Registry) -> Result<Self, StateError> {
        if !snapshot.is_whole {
            return Err(StateError::EmptySnapshot);
        }
        let mut lists = Self::of_records(&snapshot.records, registry)?;
        let image = &snapshot.image;
        lists.borrow(ListName::Free, AnySlice::of(&image.vacancies().free));
        lists.borrow(ListName::Retired, AnySlice::of(&image.vacancies().retired));
        let mut shapes = Vec::new();
        for table in image.tables() {
            shapes.push(lists.add_table(TableSource::Snapshot(table))?);
        }
        lists.own(ListName::Tables, shapes.into());
        for (ty, owners, values) in image.sets() {
            lists.add_set(ty, owners, values)?;
        }
        Ok(lists)
    }

    /// `records` were just captured from `world`.
    pub(super) fn of_world(world: &'a World, records: &'a Records, registry: &'a Registry) -> Result<Self, StateError> {
        let mut lists = Self::of_records(records, registry)?;
        let store = &world.store;
        lists.own(ListName::Free, Vec::from_iter(store.free_handles()).into());
        lists.own(ListName::Retired, Vec::from_iter(store.retired_slots()).into());
        let mut shapes = Vec::new();
        for table in store.filled_tables() {
            let shape = lists.add_table(TableSource::World(table))?;
            for (entry, _, column) in registry.columns([table], Purpose::Delta)? {
                lists.columns.insert(ListName::Column(shape.key(), entry.name.clone()), column);
            }
            shapes.push(shape);
        }
        lists.own(ListName::Tables, shapes.into());
        for (entry, set, column) in registry.columns(store.filled_sets(), Purpose::Delta)? {
            lists.add_set(column.ty(), set.entities(), column.values())?;
            lists.columns.insert(ListName::Packed(entry.name.clone()), column);
        }
        Ok(lists)
    }

    fn of_records(records: &'a Records, registry: &'a Registry) -> Result<Self, StateError> {
        let mut lists = Self::empty(records.ticks, registry);
        lists.own(ListName::Clock, vec![records.seed, records.ticks, records.elapsed.to_bits()].into());
        for value in &records.singletons {
            if let Some(name) = lists.name_if_saved(Kind::Singleton, value.as_slice())? {
                lists.borrow(ListName::Singleton(name), value.as_slice());
            }
        }
        let names = records.side.names.iter().map(|(name, entity)| (name.to_string(), *entity));
        lists.own(ListName::Names, Vec::from_iter(names).into());
        // A snapshot may list the parents in the order of an earlier moment.
        let mut links = records.side.links.clone();
        links.sort_by_key(|(parent, _)| parent.to_raw());
        lists.own(ListName::Links, links.into());
        for edges in &records.side.edges {
            if let Some(name) = lists.name_if_saved(Kind::Relation, edges.values())? {
                lists.borrow(ListName::Edges(name.clone()), AnySlice::of(edges.pairs()));
                lists.borrow(ListName::EdgeData(name), edges.values());
            }
        }
        for later in &records.later.0 {
            if let Some(name) = lists.name_if_saved(Kind::Event, later.events.as_slice())? {
                lists.borrow(ListName::LaterEvents(name.clone()), later.events.as_slice());
                lists.borrow(ListName::LaterTicks(name), AnySlice::of(&later.due));
            }
        }
        lists.number_later_events_without_gaps();
        Ok(lists)
    }

    /// A snapshot counts the waiting events that are not saved too, and a world that lacks those must be equal to it.
    fn number_later_events_without_gaps(&mut self) {
        let names = Vec::from_iter(self.names().filter(|name| matches!(name, ListName::LaterTicks(_))).cloned());
        let mut all = Vec::from_iter(names.iter().flat_map(|name| self.typed::<(u64, u64)>(name)).copied());
        all.sort_unstable();
        for name in names {
            let renumber = |due: &(u64, u64)| (due.0, all.partition_point(|other| other < due) as u64);
            let renumbered = Vec::from_iter(self.typed(&name).iter().map(renumber));
            self.own(name, renumbered.into());
        }
    }

    /// The registered name of the type of `values`, if there are any and it is saved.
    fn name_if_saved(&self, kind: Kind, values: AnySlice<'_>) -> Result<Option<String>, StateError> {
        if values.is_empty() {
            return Ok(None);
        }
        let entry = self.registry.find((kind, values.item_type()), "of the snapshot", Purpose::Delta)?;
        Ok(entry.map(|entry| entry.name.clone()))
    }

    fn add_table(&mut self, table: TableSource<'a>) -> Result<TableShape, StateError> {
        let (entities, mask, enabled) = match table {
            TableSource::Snapshot(table) => (table.entities(), table.mask(), table.is_enabled()),
            TableSource::World(table) => (table.entities(), table.mask(), table.is_enabled()),
        };
        let mut saved = BTreeMap::new();
        for (ty, values) in table.columns() {
            if let Some(entry) = self.registry.find_component(ty, Purpose::Delta)? {
                saved.insert(entry.name.clone(), values);
            }
        }
        let shape = TableShape { types: saved.keys().cloned().collect(), mask, enabled };
        let key = shape.key();
        if let Some(other) = self.tables.insert(key, table) {
            let [ours, theirs] =
                [table, other].map(|table| BTreeSet::from_iter(table.columns().into_iter().map(|(ty, _)| ty.name())));
            // A snapshot has no record of the types that are left out.
            let ty = ours.symmetric_difference(&theirs).next().copied();
            return Err(StateError::DividedTable { ty });
        }
        self.borrow(ListName::Entities(key), AnySlice::of(entities));
        for (name, values) in saved {
            self.borrow(ListName::Column(key, name), values);
        }
        Ok(shape)
    }

    fn add_set(&mut self, ty: ComponentType, owners: &'a [Entity], values: AnySlice<'a>) -> Result<(), StateError> {
        if let Some(entry) = self.registry.find_component(ty, Purpose::Delta)? {
            self.borrow(ListName::Owners(entry.name.clone()), AnySlice::of(owners));
            self.borrow(ListName::Packed(entry.name.clone()), values);
        }
        Ok(())
    }

    pub(super) fn borrow(&mut self, name: ListName, values: AnySlice<'a>) {
        self.lists.insert(name, Items::Borrowed(values));
    }

    pub(super) fn own(&mut self, name: ListName, values: Values) {
        self.lists.insert(name, Items::Owned(values));
    }

    /// The names of the lists that are not empty, in order.
    pub(super) fn names(&self) -> impl Iterator<Item = &ListName> {
        self.lists.iter().filter(|(_, items)| !items.as_slice().is_empty()).map(|(name, _)| name)
    }

    pub(super) fn get(&self, name: &ListName) -> Result<AnySlice<'_>, StateError> {
        match self.lists.get(name) {
            Some(items) => Ok(items.as_slice()),
            None => Ok(name.codec(self.registry)?.no_values()),
        }
    }

    /// A list of the library's own, whose items must be of type `T`.
    pub(super) fn typed<T: 'static>(&self, name: &ListName) -> &[T] {
        self.lists.get(name).map_or(&[], |items| items.as_slice().typed())
    }

    pub(super) fn fingerprints(&self, name: &ListName, rows: &[Range<usize>]) -> Result<Vec<Fingerprint>, StateError> {
        let fingerprints = name.codec(self.registry)?.fingerprints(self.get(name)?, rows);
        fingerprints.map_err(|reason| StateError::Unwritable { name: name.title().to_owned(), reason })
    }

    pub(super) fn all_fingerprints(&self, name: &ListName) -> Result<Vec<Fingerprint>, StateError> {
        self.fingerprints(name, std::slice::from_ref(&(0..self.get(name)?.len())))
    }

    pub(super) fn content_id(&self) -> Result<ContentId, StateError> {
        let mut id = ContentId::default();
        for name in self.names() {
            let list = name.fingerprint();
            for (row, value) in self.all_fingerprints(name)?.into_iter().enumerate() {
                id.add_row(list, row, value);
            }
        }
        Ok(id)
    }
}

impl Items<'_> {
    fn as_slice(&self) -> AnySlice<'_> {
        match self {
            Self::Borrowed(values) => *values,
            Self::Owned(values) => values.as_slice(),
        }
    }
}
