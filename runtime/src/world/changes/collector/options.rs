//! What a collector collects, and when it says so.

use heddle_storage::{Bundle, ComponentType, Filter, Store};

/// When a collector's members follow a change.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Timing {
    /// At the next flush, so the members stay as they are between flushes.
    #[default]
    Lazy,
    /// With the operation itself.
    Immediate,
}

/// What puts an entity in a collector's [`changed`](crate::Collection::changed) list. Combine them with `|`.
///
/// Entering or leaving first erases the entity's earlier mark.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct ChangedOn(u8);

impl ChangedOn {
    /// Nothing: the list stays empty.
    pub const NOTHING: Self = Self(0);
    /// A watched component is borrowed mutably, replaced, added or removed while the entity keeps matching.
    pub const REVISION: Self = Self(1);
    /// The entity starts to match.
    pub const MATCHING: Self = Self(2);
    /// The entity stops matching.
    pub const LEAVING: Self = Self(4);

    /// Whether every cause in `other` is in this set.
    pub const fn contains(self, other: Self) -> bool {
        self.0 & other.0 == other.0
    }
}

/// Revision and matching.
impl Default for ChangedOn {
    fn default() -> Self {
        Self::REVISION | Self::MATCHING
    }
}

impl std::ops::BitOr for ChangedOn {
    type Output = Self;

    fn bitor(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }
}

/// A collector's filter and flags. A [`Filter`] converts into one with the default flags.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[must_use]
pub struct CollectorOptions {
    pub(crate) filter: Filter,
    name: Option<String>,
    pub(super) enter_timing: Timing,
    pub(super) leave_timing: Timing,
    pub(super) changed_on: ChangedOn,
    also_watched: Vec<ComponentType>,
    watches_all: bool,
}

/// The types whose writes count as revisions.
pub(crate) enum WatchedTypes {
    Types(Vec<ComponentType>),
    All,
}

impl CollectorOptions {
    /// Collects what matches `filter`: lazily, and with changes on revision and on matching.
    pub fn new(filter: Filter) -> Self {
        Self { filter, ..Self::default() }
    }

    /// Names it, so that a load gives it its own saved lists, however many collectors were made before it. Collectors
    /// with no name, and those that share one, are paired with the saved ones in the order they were made.
    pub fn named(self, name: impl Into<String>) -> Self {
        Self { name: Some(name.into()), ..self }
    }

    /// When an entity that starts to match becomes a member.
    pub fn enter_timing(self, timing: Timing) -> Self {
        Self { enter_timing: timing, ..self }
    }

    /// When a member that stops matching ceases to be one.
    pub fn leave_timing(self, timing: Timing) -> Self {
        Self { leave_timing: timing, ..self }
    }

    /// What counts as a change.
    pub fn changed_on(self, changed_on: ChangedOn) -> Self {
        Self { changed_on, ..self }
    }

    /// Watches the types of `B`, beside those in the filter's all-of and any-of rules.
    pub fn watch<B: Bundle>(mut self) -> Self {
        B::types(&mut |ty| self.also_watched.push(ty));
        self
    }

    /// Watches every type. Then every component of the world keeps change marks, and a system with this collector
    /// waits for every earlier writer.
    pub fn watch_all(self) -> Self {
        Self { watches_all: true, ..self }
    }

    pub(crate) fn name(&self) -> Option<&str> {
        self.name.as_deref()
    }

    /// The types that its filter names, and those that it was told to watch.
    pub(crate) fn named_types(&self) -> Vec<ComponentType> {
        let mut types = self.also_watched.clone();
        Store::types_named(&self.filter, |ty, _| types.push(ty));
        types
    }

    pub(crate) fn watched(&self) -> WatchedTypes {
        if !self.changed_on.contains(ChangedOn::REVISION) {
            return WatchedTypes::Types(Vec::new());
        }
        if self.watches_all {
            return WatchedTypes::All;
        }
        let mut types = self.also_watched.clone();
        Store::types_named(&self.filter, |ty, is_wanted| {
            if is_wanted {
                types.push(ty);
            }
        });
        WatchedTypes::Types(types)
    }
}

impl From<Filter> for CollectorOptions {
    fn from(filter: Filter) -> Self {
        Self::new(filter)
    }
}
