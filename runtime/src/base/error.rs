//! What can go wrong, in words that name the user's own things and the way out.

use super::failure::{Failure, SharedError};
use super::text::printable;
use super::type_name::short;
use heddle_storage::{Entity, Refusal};
use std::fmt;

/// Why a call failed. Unless a variant says otherwise, the call changed nothing.
///
/// `Debug` prints the same sentence as `Display`, so an error returned from `main` reads well. In that sentence,
/// control characters from names and from users' own errors are escaped. The fields keep the text as it was given.
///
/// ```
/// # use heddle_ecs::{Error, prelude::*};
/// #[derive(Component, Debug)]
/// struct Hp(u32);
///
/// let mut world = World::new();
/// let ghost = world.spawn(());
/// let error = world.get::<Hp>(ghost).unwrap_err();
/// assert!(matches!(error, Error::MissingComponent { entity, .. } if entity == ghost));
/// assert_eq!(error.to_string(), "entity 0v1 has no `Hp`");
/// ```
#[derive(thiserror::Error)]
#[non_exhaustive]
// With a tag of its own, `Ok` is a small constant. Hidden in a `String`, it takes two more instructions to make or test.
#[repr(u8)]
#[allow(missing_docs, reason = "each message names the fields of its variant")]
pub enum Error {
    /// The entity was despawned, or never lived in this world.
    #[error("entity {entity} is not alive")]
    #[non_exhaustive]
    NotAlive { entity: Entity },

    /// The entity lacks the component.
    #[error("entity {entity} has no `{}`", short(component))]
    #[non_exhaustive]
    MissingComponent { entity: Entity, component: &'static str },

    /// The entity is alive, but not among the query's.
    #[error(
        "entity {entity} does not match the query for `{}`: it lacks a component, is filtered out or is disabled",
        short(query)
    )]
    #[non_exhaustive]
    NoMatch { entity: Entity, query: &'static str },

    /// A query that was to match one entity matches none, or several.
    #[error(
        "the query `{}` matches {found} entities, not one; narrow it with a filter, or iterate over it",
        short(query)
    )]
    #[non_exhaustive]
    NotSingle { query: &'static str, found: usize },

    /// Mutable access to one entity was asked for twice.
    #[error("entity {entity} is asked for twice; mutable lookups must name different entities")]
    #[non_exhaustive]
    RepeatedEntity { entity: Entity },

    /// A bundle holds one type twice.
    #[error("the bundle holds `{}` twice; an entity has at most one component of a type", short(component))]
    #[non_exhaustive]
    DuplicateType { component: &'static str },

    /// The entity would keep a component that [requires](heddle_storage::Component::REQUIRES) the one to be removed.
    #[error(
        "cannot remove `{}` from entity {entity}: its `{}` requires it; remove that first, or both as one bundle",
        short(component),
        short(required_by)
    )]
    #[non_exhaustive]
    Required { entity: Entity, component: &'static str, required_by: &'static str },

    /// Every entity slot is taken.
    #[error("the world is full: it has 4,294,967,295 entity slots")]
    WorldFull,

    /// Another entity has the name.
    #[error("the name {name:?} belongs to entity {owner}; names are unique in a world")]
    #[non_exhaustive]
    DuplicateName { name: String, owner: Entity },

    /// No entity has the name.
    #[error("no entity is named {name:?}")]
    #[non_exhaustive]
    UnknownName { name: String },

    /// The link would make an entity its own ancestor.
    #[error("cannot make {parent} the parent of {child}: {child} would be its own ancestor")]
    #[non_exhaustive]
    HierarchyCycle { child: Entity, parent: Entity },

    /// The edge would close a cycle in a relation that is acyclic.
    #[error("cannot relate {from} to {to}: `{}` is acyclic, and the edge would close a cycle", short(relation))]
    #[non_exhaustive]
    RelationCycle { relation: &'static str, from: Entity, to: Entity },

    /// A sealed handle, reference or collector was used with a world that did not make it.
    #[error("this handle belongs to another world")]
    WrongWorld,

    /// An untyped reference was viewed as a type that is not its own.
    #[error("the reference is to a `{}`, not a `{}`", short(actual), short(expected))]
    #[non_exhaustive]
    WrongType { expected: &'static str, actual: &'static str },

    /// A reference to one entity's component was used on another entity.
    #[error("the reference is to a component of entity {owner}, not of entity {entity}")]
    #[non_exhaustive]
    WrongOwner { entity: Entity, owner: Entity },

    /// The singleton is not set.
    #[error(
        "the singleton `{}` is not set; call `set_singleton` (or `set_non_send`) on the world first",
        short(singleton)
    )]
    #[non_exhaustive]
    MissingSingleton { singleton: &'static str },

    /// A singleton that is not `Send` was asked for on a thread that did not set it.
    #[error("the singleton `{}` is not `Send`, and was set on another thread; use the world there", short(singleton))]
    #[non_exhaustive]
    WrongThread { singleton: &'static str },

    /// The world was shut down.
    #[error("the world has been shut down")]
    ShutDown,

    /// Handlers kept raising events. The operation that began the chain is done, though its result is lost, and
    /// undelivered events are dropped.
    #[error(
        "handlers raised more than {limit} events in one chain, the last a `{}`; break the loop, or raise the limit with `World::set_event_chain_limit`",
        short(event)
    )]
    #[non_exhaustive]
    EventChain { event: &'static str, limit: usize },

    /// The deferred handle is from another buffer or an earlier flush, or its spawn was not applied.
    #[error("this deferred entity is from another buffer or an earlier flush; resolve it to an `Entity` first")]
    InvalidDeferred,

    /// A flush stopped at the command `index`. Those before it are applied, and the rest are dropped.
    #[error("command {index} failed: {cause}")]
    #[non_exhaustive]
    Command {
        index: usize,
        #[source]
        cause: Box<Error>,
    },

    /// The inbox already holds a buffer under this key for this tick.
    #[error("a buffer with the key {key} already waits for tick {tick}; give each buffer its own key")]
    #[non_exhaustive]
    DuplicateKey { key: u64, tick: u64 },

    /// The buffer was submitted, or the event sent, for a tick that has begun.
    #[error("tick {tick} has already begun; the next is tick {next}")]
    #[non_exhaustive]
    TickPassed { tick: u64, next: u64 },

    /// One system's parameters would give two live borrows of the same data, one of them mutable.
    #[error("system `{}` asks for `{data}` twice, at least once mutably; {remedy}", printable(system))]
    #[non_exhaustive]
    AccessConflict { system: String, data: String, remedy: &'static str },

    /// A system's settings do not fit it.
    #[error("cannot add `{}`: {reason}", printable(system))]
    #[non_exhaustive]
    InvalidSystem { system: String, reason: &'static str },

    /// A provided value or manager was asked for, and the runtime has none.
    #[error(
        "`{}` needs `{}`, which nobody provided; before startup, call `Runtime::provide` for a `Provided` value, or `add_manager` for a manager",
        printable(system),
        short(needed)
    )]
    #[non_exhaustive]
    NotProvided { system: String, needed: &'static str },

    /// The runtime already has a manager or provided value of this type.
    #[error("the runtime already has a `{}`; it holds one of each type", short(provided))]
    #[non_exhaustive]
    AlreadyProvided { provided: &'static str },

    /// `before` and `after` contradict each other. Each of `systems` runs after the next, and the last after the first.
    #[error("cannot order group `{}`: {}; remove one of these constraints", printable(group), cycle(systems))]
    #[non_exhaustive]
    OrderCycle { group: String, systems: Vec<String> },

    /// `before` or `after` names something that only another group has.
    #[error(
        "`{}` in group `{}` is ordered against `{}`, which is in group `{}`; order the group that holds it instead, or move one system",
        printable(system),
        printable(group),
        printable(label),
        printable(other_group)
    )]
    #[non_exhaustive]
    ForeignLabel { system: String, group: String, label: String, other_group: String },

    /// The id was removed, or belongs to another schedule.
    #[error("the schedule has no such system or group: it was removed, or belongs to another schedule")]
    UnknownSystem,

    /// The runtime does not host this world.
    #[error("the runtime has no such world")]
    UnknownWorld,

    /// An edit or run does not fit this node of the tree.
    #[error("`{}` {reason}", printable(node))]
    #[non_exhaustive]
    WrongNode { node: String, reason: &'static str },

    /// An index is past the end of a group.
    #[error("index {index} is past the end of group `{}`, which has {len} other members", printable(group))]
    #[non_exhaustive]
    IndexPastEnd { group: String, index: usize, len: usize },

    /// Copying a value for a prefab or a clone panicked, in its `Clone`, its `MapEntities` or its default.
    #[error("cannot copy `{}`, which panicked: {}; nothing was spawned", short(ty), printable(message))]
    #[non_exhaustive]
    CopyPanicked { ty: &'static str, message: String },

    /// A call came at the wrong point of a tick or of the runtime's life.
    #[error("cannot {action}: {reason}")]
    #[non_exhaustive]
    Lifecycle { action: &'static str, reason: &'static str },

    /// A tick's length is negative or not finite.
    #[error("a tick cannot last {delta} seconds; pass a finite number that is not negative")]
    #[non_exhaustive]
    InvalidDelta { delta: f32 },

    /// The corners of a [`Space`](crate::Space) enclose no room, or are not finite.
    #[error("a space cannot reach from {min} to {max}; give finite corners, the first below the second on every axis")]
    #[non_exhaustive]
    InvalidSpace { min: String, max: String },

    /// The threads could not be started.
    #[error("cannot run on {threads} threads: {reason}")]
    #[non_exhaustive]
    Threads { threads: usize, reason: String },

    /// Systems or hooks failed, listed in the order they ran. Everything else in the call was done.
    ///
    /// Its [source](std::error::Error::source) is the first error that one of them returned.
    #[error("{}", list(failures))]
    #[non_exhaustive]
    Systems {
        failures: Vec<Failure>,
        #[doc(hidden)]
        #[source]
        first_error: Option<SharedError>,
    },
}

impl fmt::Debug for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

fn cycle(systems: &[String]) -> String {
    let names: Vec<_> = systems.iter().cycle().skip(1).take(systems.len()).map(|name| format!("`{name}`")).collect();
    let first = systems.first().map_or("", String::as_str);
    printable(format_args!("`{first}` runs after {}", names.join(", which runs after ")))
}

fn list(failures: &[Failure]) -> String {
    failures.iter().map(Failure::to_string).collect::<Vec<_>>().join("; ")
}

impl Error {
    /// The refusal of an operation on the `component` of `entity`.
    #[inline]
    pub(crate) fn refused(refusal: Refusal, entity: Entity, component: &'static str) -> Self {
        match refusal {
            Refusal::NotAlive => Self::NotAlive { entity },
            Refusal::NotFound => Self::MissingComponent { entity, component },
            Refusal::DuplicateType(ty) => Self::DuplicateType { component: ty.name() },
            Refusal::Lacks(ty) => Self::MissingComponent { entity, component: ty.name() },
            Refusal::Required { required, by } => {
                Self::Required { entity, component: required.name(), required_by: by.name() }
            }
            Refusal::Full => Self::WorldFull,
        }
    }

    pub(crate) fn not_provided<T>(system: &str) -> Self {
        Self::NotProvided { system: system.to_owned(), needed: std::any::type_name::<T>() }
    }
}
