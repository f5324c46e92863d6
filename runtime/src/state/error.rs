//! Why state could not be copied, compared, saved or loaded.

use super::{Difference, StateReport};
use crate::base::{Error, printable, short};
use std::fmt;
use std::path::PathBuf;

/// Why a snapshot, hash, save or load failed. Unless a variant says otherwise, the call changed nothing.
///
/// `Debug` prints the same sentence as `Display`, so an error returned from `main` reads well.
#[derive(thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each message names the fields of its variant")]
pub enum StateError {
    /// The world holds a value of a type that the registry does not know in that role.
    #[error("the {kind} `{}` is not in the registry; add it with `Registry::{kind}`, or use `leave_out`", short(ty))]
    #[non_exhaustive]
    Unregistered { kind: &'static str, ty: &'static str },

    /// The registry does not say how to hash the type.
    #[error("cannot hash `{}`; register it with `hashed`, `hashed_by` or `unhashed`", short(ty))]
    #[non_exhaustive]
    NotHashable { ty: &'static str },

    /// The registry does not say how to save the type.
    #[error("cannot save `{}`; register it with `saved` or `unsaved`", short(ty))]
    #[non_exhaustive]
    NotSavable { ty: &'static str },

    /// Nothing says whether the type holds entities, which a prefab or a clone would have to redirect.
    #[error(
        "cannot copy `{}`, since it may hold entities that cannot be found; register it with `mapped` or `unmapped`",
        short(ty)
    )]
    #[non_exhaustive]
    NotMappable { ty: &'static str },

    /// serde found a reference to an entity of the same prefab or clone, which `MapEntities` does not reach.
    #[error(
        "cannot copy `{}`: it refers to an entity that is copied too, and would go on referring to the original; derive `MapEntities` for each type on the way to that entity, and register a component that is not derived with `mapped`",
        short(ty)
    )]
    #[non_exhaustive]
    HiddenReference { ty: &'static str },

    /// A prefab's description is wrong. `line` counts from 1, if the description is text.
    #[error("cannot make the prefab: {}{}", line.map(|line| format!("line {line}: ")).unwrap_or_default(), printable(reason))]
    #[non_exhaustive]
    BadPrefab { line: Option<usize>, reason: String },

    /// The snapshot was never filled, or a panic interrupted that.
    #[error("the snapshot is empty; fill it with `snapshot_into` first")]
    EmptySnapshot,

    /// There is state for a system that the schedule lacks, or that is now of another kind.
    #[error("there is state for the system `{}`, but the schedule has no such system to take it", printable(system))]
    #[non_exhaustive]
    UnknownSystem { system: String },

    /// A call with [`OnMismatch::Refuse`](crate::OnMismatch::Refuse) found something amiss.
    #[error("the state does not match the program:\n{report}")]
    #[non_exhaustive]
    Mismatch { report: StateReport },

    /// The file names a type that the registry cannot read.
    #[error(
        "the save holds the {kind} `{}`, which is not registered as saved; register it, or use `renamed_from` or `ignore_saved`",
        printable(name)
    )]
    #[non_exhaustive]
    UnknownType { kind: &'static str, name: String },

    /// A saved value does not fit the type, or the system, that it is for.
    #[error("cannot load `{}`: {}", printable(name), printable(reason))]
    #[non_exhaustive]
    BadValue { name: String, reason: String },

    /// A value could not be written in the chosen format.
    #[error("cannot save `{}`: {}", printable(name), printable(reason))]
    #[non_exhaustive]
    Unwritable { name: String, reason: String },

    /// The bytes are some other kind of file.
    #[error("this is not {expected}")]
    #[non_exhaustive]
    WrongFile { expected: &'static str },

    /// The file ends early.
    #[error("the save is cut short")]
    Truncated,

    /// The checksum is wrong, or the contents are malformed or contradict each other.
    #[error("the save is damaged: {}", printable(reason))]
    #[non_exhaustive]
    Damaged { reason: String },

    /// The bytes of a delta or a replay are of another kind, damaged or too large.
    #[error("cannot read the {what}: {}", printable(reason))]
    #[non_exhaustive]
    Unreadable { what: &'static str, reason: String },

    /// A delta was applied to a world that does not equal its base.
    #[error(
        "the delta is for another state: its base is at tick {base_tick}, and the world is at tick {world_tick}{}",
        if base_tick == world_tick { " with other contents" } else { "" }
    )]
    #[non_exhaustive]
    WrongBase { base_tick: u64, world_tick: u64 },

    /// A delta could not keep the order of the entities, since that follows from a type which it does not carry.
    #[error(
        "a delta cannot carry the order of the entities, since only some of a kind have {}, a table component that is not saved; save it, or make it packed", ty.map_or_else(|| "a left-out type".to_owned(), |ty| format!("`{}`", short(ty)))
    )]
    #[non_exhaustive]
    DividedTable { ty: Option<&'static str> },

    /// [`check_rollback`](crate::check_rollback) got two results.
    #[error("tick {tick} comes out differently after a rewind, {}: {}; keep what a system remembers in a singleton, a component or a registered system, not in a `Local` or a closure", place(system.as_deref()), printable(format_args!("{difference:#}")))]
    #[non_exhaustive]
    NotRepeatable { tick: u64, system: Option<String>, difference: Difference },

    /// A replay gave another state than the recorded one. The world is left as that tick made it.
    #[error("the replay diverges in tick {tick}{}", difference.as_ref().map(|difference| format!(", recorded against replayed: {difference:#}")).unwrap_or_default())]
    #[non_exhaustive]
    ReplayDiverged { tick: u64, difference: Option<Difference> },

    /// A timeline or a replay was asked about a tick that it does not hold.
    #[error("cannot {action} tick {tick}: {}", reach(ticks))]
    #[non_exhaustive]
    OutOfReach { action: &'static str, tick: u64, ticks: std::ops::Range<u64> },

    /// A tick that may have to be taken back changed the tree of systems. The tick counts all the same.
    #[error(
        "tick {tick} added, removed or moved a system, which a rewind cannot undo; add every system at the start, and switch them on and off"
    )]
    #[non_exhaustive]
    ScheduleChanged { tick: u64 },

    /// The type of a timeline's input is also that of a singleton in its state.
    #[error(
        "`{}` is both the timeline's input and a registered singleton; give the input a type of its own",
        short(ty)
    )]
    #[non_exhaustive]
    InputIsState { ty: &'static str },

    /// A timeline holds as many predicted ticks as it may.
    #[error("{ticks} ticks are predicted already; confirm some, or allow more with `Timeline::set_max_prediction`")]
    #[non_exhaustive]
    TooFarAhead { ticks: usize },

    /// A later release wrote the file.
    #[error("the {what} has format version {version}, and this program reads up to {supported}; use a newer program")]
    #[non_exhaustive]
    Newer { what: &'static str, version: u32, supported: u32 },

    /// The file could not be read or written.
    #[error("cannot {action} `{}`: {source}", printable(path.display()))]
    #[non_exhaustive]
    Io { action: &'static str, path: PathBuf, source: std::io::Error },

    /// [`check_determinism`](crate::check_determinism) got two results.
    #[error("the serial and parallel runs diverge in tick {tick}, {}: {}", place(system.as_deref()), printable(difference))]
    #[non_exhaustive]
    Diverged { tick: u64, system: Option<String>, difference: Difference },

    /// The world or schedule refused. After [`Error::Systems`] or [`Error::EventChain`], the work is done all the same.
    #[error(transparent)]
    World(#[from] Error),
}

fn reach(ticks: &std::ops::Range<u64>) -> String {
    if ticks.is_empty() {
        return "no tick is within reach".to_owned();
    }
    format!("only the ticks from {} to {} are within reach", ticks.start, ticks.end - 1)
}

fn place(system: Option<&str>) -> String {
    system.map_or_else(|| "outside any system".to_owned(), |system| format!("in the system `{}`", printable(system)))
}

impl fmt::Debug for StateError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}
