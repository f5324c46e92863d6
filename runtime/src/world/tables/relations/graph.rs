//! The edges of one relation, without their data.
//!
//! Edges lie in one array in the order they were made. A removed edge leaves a hole, and holes are closed in one pass
//! once they outnumber the edges. Each edge has two *ends*: one in a doubly linked list of its source, and one in such a
//! list of its target. So both directions keep the order of making, and a removal costs the same at any degree.

use super::flat::FlatCopy;
use crate::world::tables::revision::{CurrentRevision, Revision};
use heddle_storage::{Direction, Entity, prefer_huge_pages, reserve_large};
use rustc_hash::{FxBuildHasher, FxHashMap};

/// An outgoing list up to this long is searched. The edges of a longer one are in a hash table too.
const LONGEST_SEARCHED: u32 = 16;

/// So few holes are not worth closing.
const TOLERATED_HOLES: usize = 16;

/// An edge's place in the order of making. It holds until holes are next closed.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct EdgeIndex(u32);

impl EdgeIndex {
    #[inline]
    pub(crate) fn get(self) -> usize {
        self.0 as usize
    }

    #[inline]
    fn source_end(self) -> EndIndex {
        EndIndex(self.0 * 2)
    }
}

/// The place of an end. That of an edge's source is even, and that of its target comes next.
#[derive(Clone, Copy, PartialEq, Eq)]
struct EndIndex(u32);

impl EndIndex {
    const NONE: Self = Self(u32::MAX);

    #[inline]
    fn edge(self) -> EdgeIndex {
        EdgeIndex(self.0 / 2)
    }

    #[inline]
    fn opposite(self) -> Self {
        Self(self.0 ^ 1)
    }

    #[inline]
    fn direction(self) -> Direction {
        if self.0 & 1 == 0 { Direction::Outgoing } else { Direction::Incoming }
    }
}

/// An edge, as one of its two entities sees it.
#[derive(Clone, Copy)]
struct End {
    /// The entity at the other end, or [`Entity::NULL`] in a hole.
    other: Entity,
    previous: EndIndex,
    next: EndIndex,
}

/// One entity's ends in one direction.
#[derive(Clone, Copy)]
struct List {
    first: EndIndex,
    last: EndIndex,
    len: u32,
}

impl List {
    const EMPTY: Self = Self { first: EndIndex::NONE, last: EndIndex::NONE, len: 0 };
}

pub(crate) struct EdgeGraph {
    /// If so, both ends of an edge are in outgoing lists, and an edge from an entity to itself is listed once.
    is_symmetric: bool,
    ends: Vec<End>,
    /// By direction and then by entity slot, as far as the last slot that has had an edge.
    lists: [Vec<List>; 2],
    /// The edges of each outgoing list that is longer than [`LONGEST_SEARCHED`], by its owner and their other entity.
    crowded: FxHashMap<(Entity, Entity), EdgeIndex>,
    len: usize,
    revision: CurrentRevision,
    pub(super) flat: FlatCopy,
}

/// The edges of one entity in one direction, each with its other entity, in the order they were made.
#[derive(Clone)]
pub(crate) struct Adjacent<'g> {
    ends: &'g [End],
    remaining: List,
}

impl EdgeGraph {
    pub(crate) const fn new(is_symmetric: bool) -> Self {
        Self {
            is_symmetric,
            ends: Vec::new(),
            lists: [Vec::new(), Vec::new()],
            crowded: FxHashMap::with_hasher(FxBuildHasher),
            len: 0,
            revision: CurrentRevision::new(),
            flat: FlatCopy::new(),
        }
    }

    pub(crate) fn is_symmetric(&self) -> bool {
        self.is_symmetric
    }

    pub(crate) fn len(&self) -> usize {
        self.len
    }

    /// It stays the same for as long as no edge is made or removed.
    pub(crate) fn revision(&self) -> Revision {
        self.revision.get()
    }

    #[inline]
    fn note_edit(&mut self) {
        self.revision.expire();
        self.flat.expire();
    }

    /// The length of each slot's list, as far as the last slot that has had an edge.
    pub(super) fn degrees(&self, direction: Direction) -> impl Iterator<Item = u32> {
        self.lists[self.side(direction)].iter().map(|list| list.len)
    }

    #[inline]
    fn end(&self, at: EndIndex) -> &End {
        &self.ends[at.0 as usize]
    }

    #[inline]
    fn end_mut(&mut self, at: EndIndex) -> &mut End {
        &mut self.ends[at.0 as usize]
    }

    /// The entity in whose list the end at `at` belongs.
    #[inline]
    fn owner(&self, at: EndIndex) -> Entity {
        self.end(at.opposite()).other
    }

    /// Which of `lists` holds the ends that point in `direction`.
    #[inline]
    fn side(&self, direction: Direction) -> usize {
        if self.is_symmetric { Direction::Outgoing as usize } else { direction as usize }
    }

    /// How many edges the entity that lives in the slot of `entity` has in `direction`.
    #[inline]
    pub(crate) fn degree_in_slot(&self, entity: Entity, direction: Direction) -> usize {
        self.lists[self.side(direction)].get(entity.slot() as usize).map_or(0, |list| list.len as usize)
    }

    /// An entity that is not alive has no edges, even if its slot's present entity has.
    #[inline]
    pub(crate) fn adjacent(&self, entity: Entity, direction: Direction) -> Adjacent<'_> {
        let remaining = match self.lists[self.side(direction)].get(entity.slot() as usize) {
            Some(&list) if list.len > 0 && self.owner(list.first) == entity => list,
            _ => List::EMPTY,
        };
        Adjacent { ends: &self.ends, remaining }
    }

    /// The source and target of `edge`, as it was made.
    #[inline]
    pub(crate) fn pair(&self, edge: EdgeIndex) -> (Entity, Entity) {
        let at = edge.source_end();
        (self.owner(at), self.end(at).other)
    }

    /// Every edge with its source and target, in the order they were made.
    pub(crate) fn iter(&self) -> impl DoubleEndedIterator<Item = (EdgeIndex, Entity, Entity)> + Clone {
        let places = self.ends.as_chunks::<2>().0.iter().enumerate();
        let edges =
            places.map(|(index, [outgoing, incoming])| (EdgeIndex(index as u32), incoming.other, outgoing.other));
        edges.filter(|&(_, source, _)| source != Entity::NULL)
    }

    /// One more than the last slot that may hold a source.
    pub(crate) fn source_slots(&self) -> usize {
        self.lists[Direction::Outgoing as usize].len()
    }

    /// The entity in `slot` with its outgoing edges, if it has any.
    #[inline]
    pub(crate) fn source_in_slot(&self, slot: usize) -> Option<(Entity, Adjacent<'_>)> {
        let list = self.lists[Direction::Outgoing as usize][slot];
        (list.len > 0).then(|| (self.owner(list.first), Adjacent { ends: &self.ends, remaining: list }))
    }

    /// The edge from `source` to `target`.
    #[inline]
    pub(crate) fn find(&self, source: Entity, target: Entity) -> Option<EdgeIndex> {
        let mut edges = self.adjacent(source, Direction::Outgoing);
        if edges.remaining.len > LONGEST_SEARCHED {
            return self.crowded.get(&(source, target)).copied();
        }
        edges.find(|&(_, other)| other == target).map(|(edge, _)| edge)
    }

    pub(crate) fn reserve(&mut self, edges: usize) {
        // The count may come from a size hint that lies, so a failure is no error yet.
        if self.ends.try_reserve(edges.saturating_mul(2)).is_ok() {
            let spare = self.ends.spare_capacity_mut();
            prefer_huge_pages(spare.as_ptr().cast(), size_of_val(spare));
        }
    }

    /// Adds an edge after all others. The two entities are alive, and have no such edge yet.
    #[inline]
    pub(crate) fn push(&mut self, source: Entity, target: Entity) {
        assert!(self.ends.len() < u32::MAX as usize - 2, "a relation holds at most 2,147,483,647 edges");
        let at = EndIndex(self.ends.len() as u32);
        let unlinked = |other| End { other, previous: EndIndex::NONE, next: EndIndex::NONE };
        self.ends.extend([unlinked(target), unlinked(source)]);
        self.link_edge(at.edge());
        self.len += 1;
        self.note_edit();
    }

    /// Leaves a hole in the place of `edge`.
    #[inline]
    pub(crate) fn remove(&mut self, edge: EdgeIndex) {
        let (source, target) = self.pair(edge);
        let at = edge.source_end();
        self.unlink(at, source);
        if !(self.is_symmetric && source == target) {
            self.unlink(at.opposite(), target);
        }
        self.end_mut(at).other = Entity::NULL;
        self.end_mut(at.opposite()).other = Entity::NULL;
        self.len -= 1;
        self.note_edit();
    }

    #[inline(always)]
    fn link_edge(&mut self, edge: EdgeIndex) {
        let (source, target) = self.pair(edge);
        self.link(edge.source_end(), source);
        if !(self.is_symmetric && source == target) {
            self.link(edge.source_end().opposite(), target);
        }
    }

    /// Puts the end at `at` last in the list of `owner`.
    #[inline(always)]
    fn link(&mut self, at: EndIndex, owner: Entity) {
        let side = self.side(at.direction());
        let lists = &mut self.lists[side];
        let slot = owner.slot() as usize;
        if slot >= lists.len() {
            reserve_large(lists, slot + 1 - lists.len());
            lists.resize(slot + 1, List::EMPTY);
        }
        let list = &mut lists[slot];
        let previous = std::mem::replace(&mut list.last, at);
        list.len += 1;
        let len = list.len;
        if previous == EndIndex::NONE {
            list.first = at;
        } else {
            self.end_mut(previous).next = at;
        }
        let end = self.end_mut(at);
        end.previous = previous;
        end.next = EndIndex::NONE;
        if side == Direction::Outgoing as usize && len > LONGEST_SEARCHED {
            self.add_to_crowded(at, owner, len);
        }
    }

    /// Takes the end at `at` out of the list of `owner`.
    #[inline(always)]
    fn unlink(&mut self, at: EndIndex, owner: Entity) {
        let side = self.side(at.direction());
        let End { other, previous, next } = *self.end(at);
        let list = &mut self.lists[side][owner.slot() as usize];
        list.len -= 1;
        if previous == EndIndex::NONE {
            list.first = next;
        } else {
            self.ends[previous.0 as usize].next = next;
        }
        if next == EndIndex::NONE {
            list.last = previous;
        } else {
            self.ends[next.0 as usize].previous = previous;
        }
        let remaining = *list;
        if side == Direction::Outgoing as usize && remaining.len >= LONGEST_SEARCHED {
            self.remove_from_crowded(owner, other, remaining);
        }
    }

    /// Follows up the linking of `at`, which made the list of `owner` `len` long.
    #[inline(never)]
    fn add_to_crowded(&mut self, at: EndIndex, owner: Entity, len: u32) {
        if len > LONGEST_SEARCHED + 1 {
            self.crowded.insert((owner, self.end(at).other), at.edge());
            return;
        }
        let remaining = self.lists[Direction::Outgoing as usize][owner.slot() as usize];
        for (edge, other) in (Adjacent { ends: &self.ends, remaining }) {
            self.crowded.insert((owner, other), edge);
        }
    }

    /// Follows up the unlinking of the edge from `owner` to `other`, which left `remaining`.
    #[inline(never)]
    fn remove_from_crowded(&mut self, owner: Entity, other: Entity, remaining: List) {
        self.crowded.remove(&(owner, other));
        if remaining.len == LONGEST_SEARCHED {
            for (_, other) in (Adjacent { ends: &self.ends, remaining }) {
                self.crowded.remove(&(owner, other));
            }
        }
    }

    /// Whether there are so many holes that the removals which left them have paid for closing them.
    #[inline]
    pub(crate) fn is_sparse(&self) -> bool {
        self.ends.len() / 2 > 2 * self.len + TOLERATED_HOLES
    }

    /// Moves the edges together, in their order, which gives them new indices.
    pub(crate) fn close_holes(&mut self) {
        let mut kept = 0;
        let mut place = 0;
        while kept < self.len {
            let edge = EdgeIndex(place);
            let (source, target) = self.pair(edge);
            if source != Entity::NULL {
                let incoming = self.side(Direction::Incoming);
                self.lists[Direction::Outgoing as usize][source.slot() as usize] = List::EMPTY;
                self.lists[incoming][target.slot() as usize] = List::EMPTY;
                self.ends.copy_within(edge.get() * 2..edge.get() * 2 + 2, kept * 2);
                kept += 1;
            }
            place += 1;
        }
        self.ends.truncate(kept * 2);
        self.crowded.clear();
        for index in 0..kept {
            self.link_edge(EdgeIndex(index as u32));
        }
    }

    /// Makes the graph hold `pairs`, which were listed at `revision`.
    pub(crate) fn restore(&mut self, pairs: &[(Entity, Entity)], revision: Option<Revision>) {
        self.clear();
        for &(source, target) in pairs {
            self.push(source, target);
        }
        self.revision.return_to(revision);
    }

    pub(crate) fn clear(&mut self) {
        self.ends.clear();
        for lists in &mut self.lists {
            lists.clear();
        }
        self.crowded.clear();
        self.len = 0;
        self.note_edit();
    }

    /// Frees spare memory. Holes should be closed first.
    pub(crate) fn shrink(&mut self) {
        self.flat = FlatCopy::new();
        self.ends.shrink_to_fit();
        for lists in &mut self.lists {
            let used = lists.iter().rposition(|list| list.len > 0).map_or(0, |last| last + 1);
            lists.truncate(used);
            lists.shrink_to_fit();
        }
        self.crowded.shrink_to_fit();
    }
}

impl Iterator for Adjacent<'_> {
    type Item = (EdgeIndex, Entity);

    #[inline]
    fn next(&mut self) -> Option<Self::Item> {
        self.remaining.len = self.remaining.len.checked_sub(1)?;
        let at = self.remaining.first;
        let end = &self.ends[at.0 as usize];
        self.remaining.first = end.next;
        Some((at.edge(), end.other))
    }

    #[inline]
    fn size_hint(&self) -> (usize, Option<usize>) {
        let len = self.remaining.len as usize;
        (len, Some(len))
    }
}

impl DoubleEndedIterator for Adjacent<'_> {
    #[inline]
    fn next_back(&mut self) -> Option<Self::Item> {
        self.remaining.len = self.remaining.len.checked_sub(1)?;
        let at = self.remaining.last;
        let end = &self.ends[at.0 as usize];
        self.remaining.last = end.previous;
        Some((at.edge(), end.other))
    }
}

impl ExactSizeIterator for Adjacent<'_> {}
