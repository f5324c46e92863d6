//! One generated system: its parameters, its filters, and what it computes.

use super::*;

/// A system's parameters, and what it does with them.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Form {
    /// A row system that writes one type from another.
    Row,
    /// A row system that also looks an entity up, reads a singleton and records.
    RecordingRow,
    /// A row system that only reads and records, so that it may panic without leaving rows half done.
    ReadingRow,
    /// A query system whose loop writes and records.
    Loop {
        is_parallel: bool,
    },
    /// A query system that collects in parallel and folds the list into a singleton.
    Gather,
    /// Reads events, removals and a collector.
    Observer,
    /// Records on the deferred handle that it finds in a singleton, and leaves one of its own there.
    Relay,
    WholeWorld,
    Feature(Feature),
}

/// A system that exercises one feature. Its signature is one of [`FEATURE_SIGNATURES`].
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Feature {
    /// A row system that writes a random number.
    Draw,
    /// A row system that writes what it reads of its entity's edges and parent.
    Follow,
    /// A row system that writes what it finds in both indexes.
    Search,
    /// A row system that writes the data of its entity's edges.
    Weigh,
    /// Reduces in parallel, both floats and something whose order shows.
    Sum,
    /// Emits floats into a scatter that the world holds, where they may wait for several ticks.
    Emit,
    Absorb,
    /// Writes each row from its parent.
    Propagate,
    /// Reads the events of links and edges.
    WatchTies,
    /// Bids for a few seats, and writes the outcome.
    Claim,
    /// Visits its rows in a random order.
    TakeTurns,
}

impl Form {
    pub fn is_row_system(self) -> bool {
        use Feature::{Draw, Follow, Search, Weigh};
        matches!(
            self,
            Self::Row | Self::RecordingRow | Self::ReadingRow | Self::Feature(Draw | Follow | Search | Weigh)
        )
    }
}

#[derive(Clone, Debug)]
pub struct Script {
    pub form: Form,
    /// Indexes [`SIGNATURES`].
    pub signature: usize,
    pub narrowing: Narrowing,
    pub salt: u64,
    pub records_one_in: u64,
    /// The kinds of order that it picks from.
    pub menu: Vec<u8>,
    pub fails_one_in: Option<u64>,
    pub panics: bool,
}

/// A run-time filter.
#[derive(Clone, Copy, Debug, Default)]
pub struct Narrowing {
    pub none_of: Option<Kind>,
    pub mask: Option<u64>,
    pub includes_disabled: bool,
}

/// A filter that is part of a query's type.
pub enum Rule {
    With(Kind),
    Without(Kind),
    Added(Kind),
    Changed(Kind),
    HasTarget(Tie),
    HasSource(Tie),
    All(&'static [Rule]),
    Any(&'static [Rule]),
}

/// The types that a system names.
pub struct Signature {
    pub own: Kind,
    pub other: Kind,
    pub looked_up: Kind,
    pub singleton: usize,
    pub rule: Rule,
}

const fn signature([own, other, looked_up]: [Kind; 3], singleton: usize, rule: Rule) -> Signature {
    Signature { own, other, looked_up, singleton, rule }
}

/// `subject::systems::build` spells the same list as types.
pub static SIGNATURES: [Signature; 11] = [
    signature([0, 1, 2], 0, Rule::All(&[])),
    signature([1, 0, 3], 1, Rule::All(&[])),
    signature([0, 2, 1], 1, Rule::With(TAG)),
    signature([0, 3, 1], 0, Rule::Without(TAG)),
    signature([2, 1, 0], 0, Rule::Changed(1)),
    signature([3, 0, 2], 0, Rule::With(HOOKED)),
    signature([3, 1, 0], 1, Rule::Without(HOOKED)),
    signature([1, 2, 0], 1, Rule::Any(&[Rule::Changed(3), Rule::Added(0)])),
    signature([2, 0, 3], 1, Rule::All(&[Rule::Changed(2), Rule::Without(HOOKED)])),
    signature([0, 3, 2], 0, Rule::Any(&[Rule::With(TAG), Rule::Without(2)])),
    signature([1, 2, 0], 1, Rule::Any(&[Rule::HasTarget(PLAIN), Rule::HasSource(CASCADING)])),
];

/// A table type, a packed one, and a filter on edges. None has a change filter, or writes the indexed kind.
pub const FEATURE_SIGNATURES: [usize; 3] = [0, 5, 10];

/// What [`Feature::Search`] asks for. Only some rows search, since the model looks at every point.
pub const SEARCHES_ONE_IN: u64 = 16;
pub const SEARCH_RADIUS: f32 = 1.5;
pub const SEARCH_COUNT: usize = 3;

/// What [`Feature::Claim`] bids for.
pub const SEATS: u64 = 7;

pub fn seat_capacity(seat: u64) -> usize {
    seat as usize % 3
}

/// A function `x -> a * x + b`, as `(a, b)`. Chaining such functions is associative, and not commutative.
pub type Line = (u64, u64);

pub fn line(value: u64) -> Line {
    (value | 1, value >> 7)
}

pub fn chain(first: Line, then: Line) -> Line {
    (first.0.wrapping_mul(then.0), first.1.wrapping_mul(then.0).wrapping_add(then.1))
}

impl Script {
    /// The new value of a row, which also decides what the row records and whether it fails.
    pub fn value(&self, id: Id, own: u64, input: u64) -> u64 {
        mix(mix(self.salt ^ id, own), input)
    }

    pub fn fails(&self, value: u64) -> bool {
        self.fails_one_in.is_some_and(|odds| (value >> 20).is_multiple_of(odds))
    }

    /// Whether a system that is not about rows fails in `tick`.
    pub fn fails_in(&self, tick: u64) -> bool {
        self.fails_one_in.is_some() && mix(self.salt, tick).is_multiple_of(2)
    }
}

/// A value after a float is absorbed into it.
pub fn absorbed(bits: u64, flow: f32) -> u64 {
    mix(bits, (float(bits) + flow).to_bits().into())
}

/// An edge's float after its source's row has written it.
pub fn reweighed(weight: f32, value: u64) -> f32 {
    weight * 0.3 + float(value)
}
