//! What a system's parameters declare, and whether they can be lent together.

use super::gate::Gate;
use crate::base::{Error, short};
use crate::world::changes::collector::CollectorOptions;
use heddle_scheduler::{Access, Affinity, Mode, Scope};
use heddle_storage::{ComponentType, Declaration, Filter};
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
pub(crate) enum Key {
    Component(ComponentType),
    Singleton(TypeKey),
    Manager(TypeKey),
    /// The result of a run condition.
    Gate(Gate),
}

impl fmt::Display for Key {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Component(ty) => f.write_str(&short(ty.name())),
            Self::Singleton(ty) | Self::Manager(ty) => f.write_str(&short(ty.name)),
            Self::Gate(_) => f.write_str("run condition"),
        }
    }
}

/// How much of a world a system uses.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum WorldUse {
    /// None: it runs once, however many worlds there are.
    #[default]
    Nothing,
    /// Its seed, or its queue of commands, but no borrow of it.
    Outside,
    /// What its access says.
    Shared,
    /// All of it, alone.
    Whole,
}

/// All that one system declares.
#[derive(Default)]
pub struct DeclaredAccess {
    pub(crate) access: Access<Key>,
    /// For a row system, the part of `access` that is to its own row.
    pub(crate) own_row: Access<Key>,
    /// The types that a row system takes from every row of its tables.
    pub(crate) swept: Vec<ComponentType>,
    /// For a row system, the rest.
    pub(crate) lookups: Access<Key>,
    /// The types whose marks its collectors read.
    pub(crate) watched: Vec<ComponentType>,
    /// It reads the marks of every component type.
    pub(crate) watches_all: bool,
    pub(crate) reach: WorldUse,
    pub(crate) affinity: Affinity,
    pub(crate) records: bool,
    pub(crate) draws: bool,
    pub(crate) provided: Vec<TypeKey>,
    pub(crate) managers: Vec<TypeKey>,
    /// Given by the system's settings, then completed by its collector parameters in turn.
    pub(crate) collectors: Vec<CollectorOptions>,
    pub(crate) collectors_declared: usize,
    conflict: Option<(String, &'static str)>,
}

impl DeclaredAccess {
    pub(crate) fn with_collectors(collectors: Vec<CollectorOptions>) -> Self {
        Self { collectors, ..Self::default() }
    }

    pub(crate) fn refuse(&mut self, data: impl fmt::Display, remedy: &'static str) {
        self.conflict.get_or_insert_with(|| (data.to_string(), remedy));
    }

    pub(crate) fn reach(&mut self, reach: WorldUse) {
        if self.reach.min(reach) >= WorldUse::Shared && self.reach.max(reach) == WorldUse::Whole {
            self.refuse("World", "a system with `&mut World` takes its queries and singletons from that world");
        }
        self.reach = self.reach.max(reach);
    }

    /// Adds the access of one parameter.
    pub(crate) fn add(&mut self, access: &Access<Key>) {
        match self.access.conflict(access) {
            Some(key @ Key::Component(_)) => {
                self.refuse(key, "separate the queries with `With` and `Without`, or take them in an `InTurn`");
            }
            Some(key) => self.refuse(key, "ask for it once"),
            None => {}
        }
        self.access.merge(access);
    }

    pub(crate) fn claim(&mut self, key: Key, mode: Mode) {
        let mut access = Access::default();
        access.claim(key, mode);
        self.add(&access);
    }

    /// The access of one query, which is refused if it aliases itself.
    pub(crate) fn query_access(&mut self, declaration: &Declaration) -> Access<Key> {
        self.reach(WorldUse::Shared);
        let Declaration { reads, writes, watches, with, without, .. } = declaration;
        let uses = |ty: &ComponentType| writes.iter().chain(reads).filter(|&other| other == ty).count();
        if let Some(&twice) = writes.iter().find(|ty| uses(ty) > 1) {
            self.refuse(Key::Component(twice), "ask for it once");
        }
        let keys = |types: &[ComponentType]| types.iter().copied().map(Key::Component).collect();
        let scope = Scope { with: keys(with), without: keys(without) };
        let mut access = Access::default();
        let reads = reads.iter().chain(watches).map(|&ty| (ty, Mode::Read));
        for (ty, mode) in writes.iter().map(|&ty| (ty, Mode::Write)).chain(reads) {
            access.claim_within(Key::Component(ty), mode, scope.clone());
        }
        access
    }

    /// The options of the next collector parameter, narrowed by its own filter.
    pub(crate) fn next_collector(&mut self, narrow: fn(Filter) -> Filter) -> &CollectorOptions {
        let index = self.collectors_declared;
        self.collectors_declared += 1;
        self.collectors.resize_with(self.collectors.len().max(index + 1), CollectorOptions::default);
        let options = &mut self.collectors[index];
        options.filter = narrow(std::mem::take(&mut options.filter));
        options
    }

    /// Whether the system can be run at all.
    pub(crate) fn check(&self, system: &str) -> Result<(), Error> {
        let system = || system.to_owned();
        if let Some((data, remedy)) = self.conflict.clone() {
            return Err(Error::AccessConflict { system: system(), data, remedy });
        }
        if self.collectors.len() > self.collectors_declared {
            let reason = "`collecting` is called more often than it has `Collected` parameters";
            return Err(Error::InvalidSystem { system: system(), reason });
        }
        Ok(())
    }
}
