//! What makes a type a relation, and the little that storage knows of edges: which entities have any.
//!
//! The edges themselves are kept by the runtime. It keeps one bit for each entity and direction up to date here, so
//! that queries can filter on it.

use super::{Change, Store};
use crate::Entity;
use std::any::TypeId;

/// A kind of edge from one entity, the *source*, to another, the *target*. A value of the type is one edge's data.
///
/// `impl Relation for Likes {}` is all it takes. The constants set the rules that the world keeps for the edges.
/// Two entities have at most one edge of a kind in each direction.
///
/// ```
/// # use heddle_ecs::prelude::*;
/// use heddle_ecs::{Relation, Targets};
///
/// struct MemberOf;
/// impl Relation for MemberOf {
///     const TARGETS: Targets = Targets::One;
/// }
///
/// let mut world = World::new();
/// let [squad, tank] = [(); 2].map(|()| world.spawn(()));
/// world.relate(tank, squad, MemberOf)?;
/// assert_eq!(world.related::<MemberOf>().target(tank), Some(squad));
/// # Ok::<(), heddle_ecs::Error>(())
/// ```
#[diagnostic::on_unimplemented(message = "`{Self}` is not a relation", note = "add `impl Relation for {Self} {{}}`")]
pub trait Relation: Send + Sync + Sized + 'static {
    /// How many targets a source may have. A target may always have many sources.
    const TARGETS: Targets = Targets::Many;

    /// What becomes of a source when one of its targets is despawned.
    const ON_TARGET_GONE: OnTargetGone = OnTargetGone::Unlink;

    /// Whether an edge holds both ways. Each end is then both a source and a target of the other, and the two share one
    /// value.
    const SYMMETRIC: bool = false;

    /// Whether an edge that would close a cycle is refused.
    const ACYCLIC: bool = false;
}

/// How many targets a source of a [`Relation`] may have.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Targets {
    /// At most one: an edge to another target takes the place of the old edge.
    One,
    /// Any number.
    Many,
}

/// What becomes of the source of an edge when its target is despawned. The edge goes in either case.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum OnTargetGone {
    /// The source lives on.
    Unlink,
    /// The source is despawned too, with its children and whatever depends on those in turn.
    Despawn,
}

/// Which way edges are followed from an entity.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Direction {
    /// From a source to its targets.
    Outgoing = 0,
    /// From a target to its sources.
    Incoming = 1,
}

impl Direction {
    /// The direction under which `R` files such edges. A symmetric relation files all of them as outgoing.
    #[inline(always)]
    pub fn filed_by<R: Relation>(self) -> Self {
        if R::SYMMETRIC { Self::Outgoing } else { self }
    }
}

/// A relation's place in one store.
#[derive(Clone, Copy, Debug)]
pub struct RelationId(usize);

/// The entities that have an edge of one relation in one direction, as one bit for each slot.
#[derive(Default)]
pub struct EdgeHolders(Vec<u64>);

static NO_HOLDERS: EdgeHolders = EdgeHolders(Vec::new());

impl EdgeHolders {
    /// Whether the entity that lives in the slot of `entity` has such an edge.
    #[inline]
    pub(crate) fn contains(&self, entity: Entity) -> bool {
        self.0.get(entity.index() / 64).is_some_and(|word| word >> (entity.index() % 64) & 1 == 1)
    }

    #[inline]
    fn set(&mut self, entity: Entity, has_edge: bool) {
        let word = entity.index() / 64;
        if word >= self.0.len() {
            self.0.resize(word + 1, 0);
        }
        let bit = 1 << (entity.index() % 64);
        if has_edge {
            self.0[word] |= bit;
        } else {
            self.0[word] &= !bit;
        }
    }
}

/// For each relation that a store has met, its type and who holds its edges in each [`Direction`].
pub(super) type RelationHolders = Vec<(TypeId, [EdgeHolders; 2])>;

impl Store {
    /// Makes a place for `R`, which has none yet.
    pub fn add_relation<R: Relation>(&mut self) -> RelationId {
        self.relations.push((TypeId::of::<R>(), Default::default()));
        RelationId(self.relations.len() - 1)
    }

    pub(crate) fn edge_holders(&self, relation: TypeId, direction: Direction) -> &EdgeHolders {
        let found = self.relations.iter().find(|(ty, _)| *ty == relation);
        found.map_or(&NO_HOLDERS, |(_, holders)| &holders[direction as usize])
    }

    /// Records whether `entity` has an edge in `direction`, without telling collectors.
    #[inline]
    pub fn set_has_edge(&mut self, relation: RelationId, direction: Direction, entity: Entity, has_edge: bool) {
        self.relations[relation.0].1[direction as usize].set(entity, has_edge);
    }

    /// Tells collectors that `entity` has got its first edge of some kind, or lost its last.
    #[inline]
    pub fn note_edges(&mut self, entity: Entity) {
        self.note(entity, Change::Standing);
    }

    /// Records that no entity has an edge of `relation`, without telling collectors.
    pub fn forget_edges(&mut self, relation: RelationId) {
        for holders in &mut self.relations[relation.0].1 {
            holders.0.clear();
        }
    }

    pub(super) fn shrink_edge_holders(&mut self) {
        for holders in self.relations.iter_mut().flat_map(|(_, holders)| holders) {
            let used = holders.0.iter().rposition(|&word| word != 0).map_or(0, |last| last + 1);
            holders.0.truncate(used);
            holders.0.shrink_to_fit();
        }
    }
}
