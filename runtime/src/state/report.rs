//! The one report of what a restore, a load or a check found amiss.
//!
//! Everything is found before anything changes, so that [`OnMismatch::Refuse`] can leave the world as it was. A report
//! with nothing in it owns no memory, which keeps a warm restore free of allocation.

use super::StateError;
use super::registry::Kind;
use crate::base::printable;
use heddle_storage::Entity;
use std::collections::BTreeSet;
use std::fmt;

/// What a checked restore or load does when the state does not fit the program exactly.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum OnMismatch {
    /// Go on as the plain call does, and return the report.
    Report,
    /// Change nothing, and fail with [`StateError::Mismatch`], which holds the report.
    Refuse,
}

/// All that did not match, or was dropped, in one restore, load or check. It prints one line for each.
///
/// ```
/// # use heddle_ecs::prelude::*;
/// # use heddle_ecs::{MismatchKind, OnMismatch};
/// fn intro() {}
///
/// let (mut world, mut schedule, registry) = (World::new(), Schedule::new(), Registry::new());
/// let id = schedule.add(intro)?;
/// let snapshot = schedule.snapshot(&world, &registry)?;
/// schedule.remove(id)?;
///
/// let report = schedule.restore_checked(&mut world, &registry, &snapshot, OnMismatch::Report)?;
/// let mismatch = report.mismatches().next().unwrap();
/// assert_eq!((mismatch.kind(), mismatch.name()), (MismatchKind::System, "intro"));
/// assert!(schedule.restore_checked(&mut world, &registry, &snapshot, OnMismatch::Refuse).is_err());
/// # Ok::<(), heddle_ecs::StateError>(())
/// ```
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct StateReport {
    /// A set, so that each is listed once, in an order that does not depend on how it was found.
    mismatches: BTreeSet<Mismatch>,
    removed: Vec<Entity>,
}

/// One line of a [`StateReport`]: what is amiss, and the way out.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Mismatch {
    kind: MismatchKind,
    name: String,
    problem: String,
    remedy: String,
}

/// What a [`Mismatch`] is about, and so what its [name](Mismatch::name) is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub enum MismatchKind {
    /// A system or group, by its name.
    System,
    /// A reader of events or removals, by the name of its system.
    Reader,
    /// A collector, by its own name or its system's, or else by its number in the order of creation.
    Collector,
    /// A component, by its registered name if it has one, or else its Rust name.
    Component,
    /// A singleton, named as a component is.
    Singleton,
    /// An event type, named as a component is.
    Event,
    /// A relation, named as a component is.
    Relation,
    /// A field of a saved value, by the registered name of the value's type.
    Field,
    /// A reference to an entity, by the registered name of the type that holds it.
    Reference,
    /// A label in a `before` or an `after`.
    Label,
}

impl StateReport {
    /// Whether nothing is amiss.
    pub fn is_clean(&self) -> bool {
        self.mismatches.is_empty()
    }

    /// What is amiss, in the order of kinds and then of names.
    pub fn mismatches(&self) -> impl ExactSizeIterator<Item = &Mismatch> {
        self.mismatches.iter()
    }

    /// The entities that the restore or load removed, with no hook and no event, in their former iteration order.
    ///
    /// That is what a restore is for, so they are no mismatch. A file, or a snapshot of another world, replaces every
    /// entity, even one whose handle it uses again.
    pub fn removed(&self) -> &[Entity] {
        &self.removed
    }

    /// Lists a mismatch, unless it is listed already. It reads "the {kind} `{name}` {problem}; {remedy}".
    pub(crate) fn add(
        &mut self,
        kind: MismatchKind,
        name: &str,
        problem: impl fmt::Display,
        remedy: impl fmt::Display,
    ) {
        let name = name.to_owned();
        self.mismatches.insert(Mismatch { kind, name, problem: problem.to_string(), remedy: remedy.to_string() });
    }

    /// Lists the mismatches of `other` too.
    #[cfg(feature = "serde")]
    pub(super) fn absorb(&mut self, other: Self) {
        self.mismatches.extend(other.mismatches);
    }

    pub(super) fn set_removed(&mut self, removed: Vec<Entity>) {
        self.removed = removed;
    }

    /// Ends the search for mismatches. After an error, the caller must change nothing.
    pub(crate) fn conclude(self, on_mismatch: OnMismatch) -> Result<Self, StateError> {
        if on_mismatch == OnMismatch::Refuse && !self.is_clean() {
            return Err(StateError::Mismatch { report: self });
        }
        Ok(self)
    }

    /// How the plain calls, which return no report, make it known.
    pub(crate) fn warn(&self) {
        if !self.is_clean() {
            tracing::warn!(target: "heddle_ecs::state", "the state does not match the program:\n{self}");
        }
    }
}

impl Mismatch {
    /// What it is about.
    pub fn kind(&self) -> MismatchKind {
        self.kind
    }

    /// Which one it is about.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// What to do about it.
    pub fn remedy(&self) -> &str {
        &self.remedy
    }
}

impl From<Kind> for MismatchKind {
    fn from(kind: Kind) -> Self {
        match kind {
            Kind::Singleton => Self::Singleton,
            Kind::Event => Self::Event,
            Kind::System => Self::System,
            Kind::Component => Self::Component,
            Kind::Relation => Self::Relation,
        }
    }
}

impl MismatchKind {
    /// The words that go before the name.
    fn subject(self) -> &'static str {
        match self {
            Self::System => "the system",
            Self::Reader => "a reader in",
            Self::Collector => "the collector",
            Self::Component => "the component",
            Self::Singleton => "the singleton",
            Self::Event => "the event",
            Self::Relation => "the relation",
            Self::Field => "a field of",
            Self::Reference => "a reference in",
            Self::Label => "the label",
        }
    }
}

impl fmt::Display for Mismatch {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        // Names may come from a file, and must neither start a line of their own nor drive a terminal.
        let subject = self.kind.subject();
        f.write_str(&printable(format_args!("{subject} `{}` {}; {}", self.name, self.problem, self.remedy)))
    }
}

impl fmt::Display for StateReport {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.is_clean() {
            return f.write_str("nothing is amiss");
        }
        let mut separator = "";
        for mismatch in &self.mismatches {
            write!(f, "{separator}- {mismatch}")?;
            separator = "\n";
        }
        Ok(())
    }
}
