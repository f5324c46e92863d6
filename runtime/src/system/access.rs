//! What a system's parameters declare, and whether they can be lent together.
//!
//! Every borrow that a running system holds rests on this declaration: the graph keeps conflicting systems apart, and
//! [`DeclaredAccess::check`] refuses a system whose own parameters conflict.

use super::gate::Gate;
use crate::base::{Error, short};
use crate::world::changes::collector::{CollectorOptions, WatchedTypes};
use heddle_scheduler::{Access, Affinity, Mode, Scope};
use heddle_storage::{ComponentType, Declaration, Filter, MarkReaders};
use std::any::{Any, TypeId, type_name};
use std::fmt;

/// A type that is not a component.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct TypeKey {
    pub(crate) id: TypeId,
    pub(crate) name: &'static str,
}

impl TypeKey {
    pub(crate) fn of<T: Any>() -> Self {
        Self { id: TypeId::of::<T>(), name: type_name::<T>() }
    }
}

/// Something that systems can conflict over.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum AccessKey {
    Component(ComponentType),
    Singleton(TypeKey),
    /// The data on the edges of a relation.
    Relation(TypeKey),
    Manager(TypeKey),
    /// The result of a run condition.
    Gate(Gate),
}

impl fmt::Display for AccessKey {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Component(ty) => f.write_str(&short(ty.name())),
            Self::Singleton(ty) | Self::Relation(ty) | Self::Manager(ty) => f.write_str(&short(ty.name)),
            Self::Gate(_) => f.write_str("run condition"),
        }
    }
}

/// The log that one reader parameter reads.
#[derive(Clone, Copy)]
pub(crate) enum ReadLog {
    Events(TypeKey),
    Removals(ComponentType),
}

/// How much of a world a system uses.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum WorldUse {
    /// The system uses no world, so it runs once however many there are.
    #[default]
    Nothing,
    /// It uses a world's seed or records commands for it, but borrows nothing from it.
    Outside,
    /// It borrows what it has declared, beside other systems.
    Shared,
    /// It borrows the whole world, and so runs alone.
    Whole,
}

/// How a row system's access divides between its own row and everything else.
#[derive(Clone, Default)]
pub(crate) struct RowAccess {
    pub(crate) own_row: Access<AccessKey>,
    pub(crate) lookups: Access<AccessKey>,
    /// The types that it takes from every row of its tables, which are worth prefetching.
    pub(crate) swept: Vec<ComponentType>,
}

/// Two parameters of one system that cannot be lent together.
struct OwnConflict {
    data: String,
    remedy: &'static str,
}

/// Why a look-only pass refuses a system.
pub(super) const CHANGES_THE_WORLD: &str =
    "it can change the world, which a `Pass` may not; take `&T` and `Res`, and write to its `Output`";
const READS_HISTORY: &str = "it asks what has happened since its last run, and a `Pass` sees only the present; \
    put it in a schedule, on a `Mirror` if the world can be rewound";

/// All that one system declares.
#[derive(Default)]
pub struct DeclaredAccess {
    claims: Access<AccessKey>,
    rows: RowAccess,
    /// The types whose marks its collectors read.
    watched: Vec<ComponentType>,
    watches_every_type: bool,
    world_use: WorldUse,
    affinity: Affinity,
    records_commands: bool,
    draws_numbers: bool,
    provided: Vec<TypeKey>,
    managers: Vec<TypeKey>,
    /// The system's settings give these, and its collector parameters then complete them in turn.
    collectors: Vec<CollectorOptions>,
    collector_params: usize,
    /// One for each position that its parameters keep, in their order.
    readers: Vec<ReadLog>,
    /// Every type that its queries name, whether or not they claim it.
    queried_types: Vec<ComponentType>,
    /// Singletons that a parameter consults if they are set, and that the program may never have heard of.
    settings: Vec<TypeKey>,
    /// The types of its `Output` parameters.
    outputs: Vec<TypeKey>,
    /// Why it cannot be in a look-only pass, if its claims do not show that.
    needs_schedule: Option<&'static str>,
    conflict: Option<OwnConflict>,
}

/// What parameters call to declare themselves.
impl DeclaredAccess {
    pub(super) fn with_collectors(collectors: Vec<CollectorOptions>) -> Self {
        Self { collectors, ..Self::default() }
    }

    /// Has [`Self::check`] refuse the system for asking for `data` twice, unless it has an earlier reason.
    pub(super) fn refuse(&mut self, data: impl fmt::Display, remedy: &'static str) {
        self.conflict.get_or_insert_with(|| OwnConflict { data: data.to_string(), remedy });
    }

    pub(super) fn use_world(&mut self, world_use: WorldUse) {
        let both_borrow = self.world_use.min(world_use) >= WorldUse::Shared;
        self.world_use = self.world_use.max(world_use);
        if both_borrow && self.world_use == WorldUse::Whole {
            self.refuse("World", "a system with `&mut World` takes its queries and singletons from that world");
        }
    }

    /// Adds the claims of one parameter.
    pub(super) fn add(&mut self, claims: &Access<AccessKey>) {
        match self.claims.conflict(claims) {
            Some(key @ AccessKey::Component(_)) => {
                self.refuse(key, "separate the queries with `With` and `Without`, or take them in an `InTurn`");
            }
            Some(key) => self.refuse(key, "ask for it once"),
            None => {}
        }
        self.claims.merge(claims);
    }

    fn claim(&mut self, key: AccessKey, mode: Mode) {
        let mut claims = Access::default();
        claims.claim(key, mode);
        self.add(&claims);
    }

    /// Claims the whole of something that a world holds.
    pub(super) fn claim_in_world(&mut self, key: AccessKey, mode: Mode) {
        self.use_world(WorldUse::Shared);
        self.claim(key, mode);
    }

    /// Claims a singleton that a parameter consults if it is set, as a spatial index does its space.
    pub(super) fn read_setting<T: Any>(&mut self) {
        self.settings.push(TypeKey::of::<T>());
        self.claim_in_world(AccessKey::Singleton(TypeKey::of::<T>()), Mode::Read);
    }

    pub(super) fn claim_manager<M: Any>(&mut self, mode: Mode) {
        self.managers.push(TypeKey::of::<M>());
        self.claim(AccessKey::Manager(TypeKey::of::<M>()), mode);
    }

    pub(super) fn write_output<T: Any>(&mut self) {
        self.outputs.push(TypeKey::of::<T>());
        self.claim(AccessKey::Manager(TypeKey::of::<T>()), Mode::Write);
    }

    /// Has a look-only pass refuse the system for `reason`.
    pub(super) fn need_schedule(&mut self, reason: &'static str) {
        self.needs_schedule.get_or_insert(reason);
    }

    pub(super) fn add_reader(&mut self, log: ReadLog) {
        self.use_world(WorldUse::Shared);
        self.need_schedule(READS_HISTORY);
        self.readers.push(log);
    }

    pub(super) fn need_provided<T: Any>(&mut self) {
        self.provided.push(TypeKey::of::<T>());
    }

    pub(super) fn stay_on_owning_thread(&mut self) {
        self.affinity = Affinity::Owner;
    }

    pub(super) fn record_commands(&mut self) {
        self.use_world(WorldUse::Outside);
        if self.records_commands {
            self.refuse("Commands", "ask for it once");
        }
        self.records_commands = true;
    }

    pub(super) fn draw_numbers(&mut self) {
        self.use_world(WorldUse::Outside);
        if self.draws_numbers {
            self.refuse("Rng", "both would give the same numbers, so ask for it once");
        }
        self.draws_numbers = true;
    }

    /// The claims of one query, for the caller to [add](Self::add). A query that aliases itself is refused.
    pub(super) fn query_claims(&mut self, declaration: &Declaration) -> Access<AccessKey> {
        self.use_world(WorldUse::Shared);
        let Declaration { reads, writes, watches, with, without, .. } = declaration;
        self.queried_types.extend(&declaration.named);
        if !watches.is_empty() {
            self.need_schedule(READS_HISTORY);
        }
        for &written in writes {
            if writes.iter().chain(reads).filter(|&&other| other == written).count() > 1 {
                self.refuse(AccessKey::Component(written), "ask for it once");
            }
        }
        let keys = |types: &[ComponentType]| types.iter().copied().map(AccessKey::Component).collect();
        let scope = Scope { with: keys(with), without: keys(without) };
        let mut claims = Access::default();
        for &ty in writes {
            claims.claim_within(AccessKey::Component(ty), Mode::Write, scope.clone());
        }
        for &ty in reads.iter().chain(watches) {
            claims.claim_within(AccessKey::Component(ty), Mode::Read, scope.clone());
        }
        claims
    }

    /// Claims to write the part of something that belongs to each row's entity, beside the row's components.
    pub(super) fn write_in_own_row(&mut self, key: AccessKey) {
        let mut claims = Access::default();
        claims.claim(key, Mode::Write);
        if self.rows.own_row.conflict(&claims).is_some() {
            self.refuse(key, "ask for it once");
        }
        self.rows.own_row.merge(&claims);
    }

    /// Adds a row system's own query. It comes last, since all that was declared before counts as a lookup.
    pub(super) fn add_own_row(&mut self, declaration: &Declaration, swept: Vec<ComponentType>) {
        let mut own_row = self.query_claims(declaration);
        own_row.merge(&self.rows.own_row);
        if let Some(key) = own_row.conflict(&self.claims) {
            let remedy = match key {
                AccessKey::Relation(_) => {
                    "a row system cannot look up the edge data that it writes; `Entities` gives the edges without it"
                }
                _ => {
                    "a row system cannot look up what it writes; separate the two with `With` and `Without`, or write another component"
                }
            };
            self.refuse(key, remedy);
        }
        let lookups = self.claims.clone();
        self.claims.merge(&own_row);
        self.rows = RowAccess { own_row, lookups, swept };
    }

    /// Completes the options of the next collector parameter with that parameter's own filter.
    pub(super) fn add_collector(&mut self, narrow: fn(Filter) -> Filter) {
        self.use_world(WorldUse::Shared);
        self.need_schedule(READS_HISTORY);
        if self.collector_params == self.collectors.len() {
            self.collectors.push(CollectorOptions::default());
        }
        let options = &mut self.collectors[self.collector_params];
        self.collector_params += 1;
        options.filter = narrow(std::mem::take(&mut options.filter));
        // The system's own writes are no conflict, since `mark_readers` has them use only atomic marks.
        match options.watched() {
            WatchedTypes::All => self.watches_every_type = true,
            WatchedTypes::Types(types) => self.watched.extend(types),
        }
    }
}

/// What a schedule asks.
impl DeclaredAccess {
    /// Whether the system can be run at all.
    pub(crate) fn check(&self, system: &str) -> Result<(), Error> {
        if let Some(OwnConflict { data, remedy }) = &self.conflict {
            return Err(Error::AccessConflict { system: system.to_owned(), data: data.clone(), remedy });
        }
        if self.collectors.len() > self.collector_params {
            let reason = "`collecting` is called more often than it has `Collected` parameters";
            return Err(Error::InvalidSystem { system: system.to_owned(), reason });
        }
        Ok(())
    }

    /// Whether the system could write a value of the world, or change its structure.
    pub(crate) fn can_change_world(&self) -> bool {
        let mut writes = self.claims.claims().iter().filter(|claim| claim.mode == Mode::Write);
        self.world_use == WorldUse::Whole
            || self.records_commands
            || writes.any(|claim| !matches!(claim.key, AccessKey::Manager(_)))
    }

    /// Why the system cannot be in a look-only pass whose output has the type `output`, if it cannot.
    pub(crate) fn unfit_for_pass(&self, output: TypeKey) -> Option<&'static str> {
        if self.can_change_world() {
            Some(CHANGES_THE_WORLD)
        } else if self.outputs.iter().any(|&wanted| wanted != output) {
            Some("its `Output` is not of the type that was given to `Pass::new`")
        } else if !self.provided.is_empty() || !self.managers.is_empty() {
            Some("a `Pass` has no provided values or managers; keep the value in its `Output`")
        } else {
            self.needs_schedule
        }
    }

    pub(crate) fn claims(&self) -> &Access<AccessKey> {
        &self.claims
    }

    /// Empty unless the system is a row system.
    pub(crate) fn rows(&self) -> &RowAccess {
        &self.rows
    }

    /// The types whose marks its collectors read. `written` is every type that could be marked meanwhile.
    pub(crate) fn watched<'a>(&'a self, written: &'a [ComponentType]) -> impl Iterator<Item = &'a ComponentType> {
        self.watched.iter().chain(if self.watches_every_type { written } else { &[] })
    }

    /// Whether the system's collectors may read marks that its queries write.
    pub(super) fn mark_readers(&self) -> MarkReaders {
        let is_watched =
            |key| matches!(key, AccessKey::Component(ty) if self.watches_every_type || self.watched.contains(&ty));
        if self.claims.claims().iter().any(|claim| claim.mode == Mode::Write && is_watched(claim.key)) {
            MarkReaders::OwnCollector
        } else {
            MarkReaders::None
        }
    }

    pub(crate) fn world_use(&self) -> WorldUse {
        self.world_use
    }

    pub(crate) fn affinity(&self) -> Affinity {
        self.affinity
    }

    pub(super) fn records_commands(&self) -> bool {
        self.records_commands
    }

    pub(crate) fn draws_numbers(&self) -> bool {
        self.draws_numbers
    }

    pub(crate) fn provided(&self) -> &[TypeKey] {
        &self.provided
    }

    pub(crate) fn managers(&self) -> &[TypeKey] {
        &self.managers
    }

    pub(crate) fn readers(&self) -> &[ReadLog] {
        &self.readers
    }

    pub(crate) fn queried_types(&self) -> &[ComponentType] {
        &self.queried_types
    }

    /// Whether a parameter consults `singleton` as a setting, which need not exist.
    pub(crate) fn is_setting(&self, singleton: TypeKey) -> bool {
        self.settings.contains(&singleton)
    }

    pub(crate) fn collectors(&self) -> &[CollectorOptions] {
        &self.collectors
    }
}
