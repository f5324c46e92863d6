//! A generated program, as plain data, and the arithmetic that its systems do.

/// An entity: its version in the high half, its slot in the low.
pub type Id = u64;

/// A component type, by number: 0 to 2 are table types, 3 is packed, and 4 and 5 are tags, the second packed
/// and with hooks.
pub type Kind = usize;

pub const KINDS: usize = 6;
pub const VALUE_KINDS: usize = 4;
pub const TABLE_KINDS: [Kind; 4] = [0, 1, 2, 4];
pub const BUNDLES: [&[Kind]; 5] = [&[0, 1], &[0, 1, 2, 3], &[0, 1, 2, 4], &[2, 3, 5], &[]];
pub const ORDER_KINDS: u8 = 9;
pub const FIXED_STEP: f32 = 0.25;

#[derive(Clone, Debug)]
pub struct Program {
    /// Batches to spawn first: a bundle and a count.
    pub population: Vec<(usize, u64)>,
    pub root: Vec<Node>,
    pub ticks: Vec<Tick>,
    /// Handlers turn some bulk replays into single ones.
    pub has_handlers: bool,
}

#[derive(Clone, Debug)]
pub struct Tick {
    pub delta: f32,
    /// The mask of each run.
    pub runs: Vec<u64>,
}

#[derive(Clone, Debug)]
pub struct Node {
    pub body: Body,
    /// Siblings of one rank share a label. Constraints only put lower ranks first, so they make no cycle.
    pub rank: u8,
    pub after: Option<u8>,
    pub before: Option<u8>,
    pub mask: u64,
    pub condition: Option<Condition>,
    pub disabled_in_tick: Option<u64>,
}

#[derive(Clone, Debug)]
pub enum Body {
    System(Script),
    Group { members: Vec<Node>, is_fixed: bool, has_end_hook: bool },
}

#[derive(Clone, Copy, Debug)]
pub enum Condition {
    /// The first singleton is no multiple of three.
    Singleton,
    /// Nor is the XOR of every enabled value of kind 1.
    Column,
    EvenTick,
}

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

/// `systems::build` spells the same list as types.
pub static SIGNATURES: [Signature; 10] = [
    signature([0, 1, 2], 0, Rule::All(&[])),
    signature([1, 0, 3], 1, Rule::All(&[])),
    signature([0, 2, 1], 1, Rule::With(4)),
    signature([0, 3, 1], 0, Rule::Without(4)),
    signature([2, 1, 0], 0, Rule::Changed(1)),
    signature([3, 0, 2], 0, Rule::With(5)),
    signature([3, 1, 0], 1, Rule::Without(5)),
    signature([1, 2, 0], 1, Rule::Any(&[Rule::Changed(3), Rule::Added(0)])),
    signature([2, 0, 3], 1, Rule::All(&[Rule::Changed(2), Rule::Without(5)])),
    signature([0, 3, 2], 0, Rule::Any(&[Rule::With(4), Rule::Without(2)])),
];

/// What a system asks for, on entities of type `E`.
#[derive(Clone, Copy)]
pub enum Order<E> {
    Spawn {
        bundle: usize,
        value: u64,
    },
    /// Spawns an entity, then a second that holds the first's id, and then inserts on the first.
    SpawnPair(u64),
    Insert(E, Kind, u64),
    Edit(E, Kind, u64),
    Remove(E, Kind),
    Despawn(E),
    Enable(E, bool),
    Mask(E, u64),
    Send(u64),
}

/// Every input, and their order, shows in the result.
pub fn mix(first: u64, second: u64) -> u64 {
    let product = (first.rotate_left(23) ^ second).wrapping_add(1).wrapping_mul(0x9E37_79B9_7F4A_7C15);
    product ^ (product >> 29)
}

pub fn pick<E: Copy>(items: &[E], hash: u64) -> E {
    items[(hash % items.len() as u64) as usize]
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

    /// What the row of `own` records, if anything. `founders` are the first entities, some of which will be dead.
    pub fn order<E: Copy>(&self, value: u64, own: E, founders: &[E]) -> Option<Order<E>> {
        value.is_multiple_of(self.records_one_in).then(|| self.any_order(value, own, founders))
    }

    pub fn any_order<E: Copy>(&self, value: u64, own: E, founders: &[E]) -> Order<E> {
        let draw = |stream: u64| mix(value, stream);
        let target = pick(&[own, pick(founders, draw(0))], draw(1));
        match pick(&self.menu, draw(2)) {
            // One bundle a system, so that its spawns form runs.
            0 => Order::Spawn { bundle: (self.salt % BUNDLES.len() as u64) as usize, value },
            1 => Order::SpawnPair(value),
            2 => Order::Insert(target, draw(3) as usize % KINDS, value),
            3 => Order::Edit(target, draw(3) as usize % VALUE_KINDS, value),
            4 => Order::Remove(target, draw(3) as usize % KINDS),
            5 => Order::Despawn(target),
            6 => Order::Enable(target, draw(3).is_multiple_of(2)),
            7 => Order::Mask(target, pick(&[1, 2, u64::MAX], draw(3))),
            _ => Order::Send(value),
        }
    }

    /// What a whole-world system does when `len` entities are alive.
    pub fn direct_orders<E: Copy>(&self, len: usize, founders: &[E]) -> [Order<E>; 3] {
        [0, 1, 2].map(|turn| self.value(turn, len as u64, 0)).map(|value| self.any_order(value, founders[0], founders))
    }
}

/// Gives a third of the founders the packed tag, so that it splits every table.
pub fn decorations<E: Copy>(founders: &[E]) -> impl Iterator<Item = Order<E>> {
    founders.iter().step_by(3).map(|&founder| Order::Insert(founder, 5, 0))
}

/// Something that a run shows. Each tick adds its facts in this order.
#[derive(Clone, Debug, PartialEq)]
pub enum Fact {
    Tick(u64),
    Failure(String),
    /// What a system, hook or handler saw.
    Note(String, Vec<u64>),
    Singletons([u64; 2]),
    SkippedCommands(usize),
    /// In iteration order.
    Entity {
        id: Id,
        values: [Option<u64>; KINDS],
        enabled: bool,
        mask: u64,
    },
}
