//! What a run shows, in a form that the model and Heddle can both give.

use super::{Id, KINDS, Tie};

/// Each tick adds its facts about one world in this order.
#[derive(Clone, Debug, PartialEq)]
pub enum Fact {
    Tick(u64),
    /// What a system, hook or handler saw.
    Note(String, Vec<u64>),
    Singletons([u64; 2]),
    Phase(u64),
    /// In iteration order.
    Entity {
        id: Id,
        values: [Option<u64>; KINDS],
        enabled: bool,
        mask: u64,
        children: Vec<Id>,
    },
    /// In the order they were made, with the bits of the edge's float.
    Edge {
        tie: Tie,
        source: Id,
        target: Id,
        weight: u32,
    },
}

/// All that one run of a program shows.
#[derive(Default)]
pub struct Outcome {
    /// By world.
    pub facts: Vec<Vec<Fact>>,
    /// By tick, over all worlds.
    pub troubles: Vec<Troubles>,
}

/// What went wrong in one tick.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Troubles {
    pub failures: Vec<String>,
    pub skipped_commands: usize,
    /// Whether a command tried to remove a required component.
    pub has_refusals: bool,
}

/// Systems that overlap take notes in any order, but each one's own are in order.
pub fn by_name(mut notes: Vec<(String, Vec<u64>)>) -> impl Iterator<Item = Fact> {
    notes.sort_by(|a, b| a.0.cmp(&b.0));
    notes.into_iter().map(|(name, seen)| Fact::Note(name, seen))
}
