//! The entities that hold one key of a value index, in the order of their handles.

use heddle_storage::Entity;
use std::collections::{BTreeSet, btree_set};
use std::slice;

/// Beyond this many, shifting an array for each change costs more than a tree does.
const MOST_IN_ARRAY: usize = 256;

/// A unique key needs no allocation, and a key that half the world holds still changes in logarithmic time.
pub(super) enum KeyHolders {
    One(Entity),
    Array(Vec<Entity>),
    Tree(BTreeSet<Entity>),
}

impl KeyHolders {
    /// Adds an entity that is not among them.
    pub(super) fn insert(&mut self, entity: Entity) {
        match self {
            Self::One(other) => *self = Self::Array(vec![entity.min(*other), entity.max(*other)]),
            Self::Array(array) if array.len() < MOST_IN_ARRAY => {
                array.insert(array.partition_point(|&other| other < entity), entity);
            }
            Self::Array(array) => *self = Self::Tree(array.iter().copied().chain([entity]).collect()),
            Self::Tree(tree) => _ = tree.insert(entity),
        }
    }

    /// Takes out an entity that is among them, and tells whether any is left.
    pub(super) fn remove(&mut self, entity: Entity) -> bool {
        match self {
            Self::One(_) => false,
            Self::Array(array) => {
                if let Ok(place) = array.binary_search(&entity) {
                    array.remove(place);
                }
                !array.is_empty()
            }
            Self::Tree(tree) => {
                tree.remove(&entity);
                !tree.is_empty()
            }
        }
    }

    #[inline]
    pub(super) fn iter(&self) -> HoldersIter<'_> {
        match self {
            Self::One(entity) => HoldersIter::Array(slice::from_ref(entity).iter()),
            Self::Array(array) => HoldersIter::Array(array.iter()),
            Self::Tree(tree) => HoldersIter::Tree(tree.iter()),
        }
    }
}

#[derive(Clone)]
pub(super) enum HoldersIter<'a> {
    Array(slice::Iter<'a, Entity>),
    Tree(btree_set::Iter<'a, Entity>),
}

impl Default for HoldersIter<'_> {
    #[inline]
    fn default() -> Self {
        Self::Array([].iter())
    }
}

impl Iterator for HoldersIter<'_> {
    type Item = Entity;

    #[inline]
    fn next(&mut self) -> Option<Entity> {
        match self {
            Self::Array(rest) => rest.next().copied(),
            Self::Tree(rest) => rest.next().copied(),
        }
    }

    #[inline]
    fn size_hint(&self) -> (usize, Option<usize>) {
        match self {
            Self::Array(rest) => rest.size_hint(),
            Self::Tree(rest) => rest.size_hint(),
        }
    }
}

impl DoubleEndedIterator for HoldersIter<'_> {
    #[inline]
    fn next_back(&mut self) -> Option<Entity> {
        match self {
            Self::Array(rest) => rest.next_back().copied(),
            Self::Tree(rest) => rest.next_back().copied(),
        }
    }
}

impl ExactSizeIterator for HoldersIter<'_> {}
