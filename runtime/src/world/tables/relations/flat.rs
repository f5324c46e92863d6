//! A copy of a large relation in which each entity's targets lie side by side.
//!
//! Following a linked list waits out one cache miss after another, which in a graph of millions of edges is most of the
//! time that a system takes. So a large relation that systems read again and again, with no edit between, gets a flat
//! copy. It has the order of the lists, so it changes no result.

use super::graph::EdgeGraph;
use heddle_storage::{Direction, Entity, reserve_large};
use std::sync::OnceLock;
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

/// A smaller graph stays in the cache.
const FEWEST_EDGES: usize = 1 << 15;

/// How many runs of systems read a graph before its first copy is made.
const FIRST_PATIENCE: u32 = 3;
const MOST_PATIENCE: u32 = 1 << 24;

/// The flat copy of one graph, if it has one.
pub(super) struct FlatCopy {
    targets: OnceLock<FlatTargets>,
    /// How many runs have read the graph since its last edit.
    reads: AtomicU32,
    /// How many it takes. It doubles with each copy that an edit spoils, which bounds the time that copies can waste.
    patience: u32,
}

struct FlatTargets {
    /// By slot, and one more to say where the last one's targets end.
    sources: Vec<Source>,
    targets: Vec<Entity>,
}

#[derive(Clone, Copy)]
struct Source {
    /// The version of the entity in this slot, if it has targets.
    version: u32,
    first_target: u32,
}

impl FlatCopy {
    pub(super) const fn new() -> Self {
        Self { targets: OnceLock::new(), reads: AtomicU32::new(0), patience: FIRST_PATIENCE }
    }

    /// Notes that the graph has been edited.
    #[inline]
    pub(super) fn expire(&mut self) {
        if *self.reads.get_mut() > 0 {
            self.discard();
        }
    }

    #[cold]
    fn discard(&mut self) {
        *self.reads.get_mut() = 0;
        if self.targets.take().is_some() {
            self.patience = MOST_PATIENCE.min(2 * self.patience);
        }
    }

    /// Notes that a system is about to read `graph`, and makes the copy if that has happened often enough.
    #[inline]
    pub(super) fn note_read(&self, graph: &EdgeGraph) {
        if graph.len() >= FEWEST_EDGES
            && self.targets.get().is_none()
            && self.reads.fetch_add(1, Relaxed) >= self.patience
        {
            self.targets.get_or_init(|| FlatTargets::of(graph));
        }
    }

    /// The targets of `source`, if there is a copy.
    #[inline]
    pub(super) fn targets(&self, source: Entity) -> Option<&[Entity]> {
        let flat = self.targets.get()?;
        let slot = source.slot() as usize;
        Some(match flat.sources.get(slot..).and_then(<[_]>::first_chunk) {
            Some([own, next]) if own.version == source.version() => {
                &flat.targets[own.first_target as usize..next.first_target as usize]
            }
            _ => &[],
        })
    }
}

impl FlatTargets {
    #[cold]
    fn of(graph: &EdgeGraph) -> Self {
        // At first each source says where its targets end. They are then filled in backwards, in one pass over the edges.
        let mut sources = Vec::new();
        reserve_large(&mut sources, graph.source_slots() + 1);
        let mut total = 0;
        for degree in graph.degrees(Direction::Outgoing).chain([0]) {
            total += degree;
            sources.push(Source { version: 0, first_target: total });
        }
        let mut targets = Vec::new();
        reserve_large(&mut targets, total as usize);
        targets.resize(total as usize, Entity::NULL);
        let mut prepend = |source: Entity, target| {
            let own = &mut sources[source.slot() as usize];
            *own = Source { version: source.version(), first_target: own.first_target - 1 };
            targets[own.first_target as usize] = target;
        };
        for (_, source, target) in graph.iter().rev() {
            prepend(source, target);
            if graph.is_symmetric() && source != target {
                prepend(target, source);
            }
        }
        Self { sources, targets }
    }
}
