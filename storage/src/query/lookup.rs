//! Lends the items of given entities.

use super::{Cursor, QueryData, QueryFilter, View, rarely};
use crate::{Entity, Refusal};
use rustc_hash::{FxBuildHasher, FxHashSet};

/// Why several entities cannot be lent at once. It names the first that is at fault.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum DisjointRefusal {
    /// The entity is dead, or does not match.
    Unmatched(Entity, Refusal),
    /// The entity is listed twice.
    Repeated(Entity),
}

impl<'w, D: QueryData, F: QueryFilter> View<'w, D, F> {
    /// Calls `found` with the cursor and row of `entity`, if it matches.
    ///
    /// A run-time filter takes a path of its own, out of line. Otherwise every loop of lookups would have to save its
    /// registers for the calls that such a filter makes.
    #[inline(always)]
    pub(super) fn find<R>(&self, entity: Entity, found: impl FnOnce(Cursor<'w, D, F>, usize) -> R) -> Option<R> {
        #[cold]
        #[inline(never)]
        fn find_filtered<'w, D: QueryData, F: QueryFilter, R>(
            view: View<'w, D, F>,
            entity: Entity,
            found: impl FnOnce(Cursor<'w, D, F>, usize) -> R,
        ) -> Option<R> {
            let at = view.store.slots.locate(entity)?;
            let cursor = view.cursor(at.table)?;
            let row = at.row as usize;
            cursor.accepts(row).then(|| found(cursor, row))
        }

        // A view with such a filter has no slots, so that the others need not test for one.
        let Some(at) = self.slots.locate_or_nowhere(entity) else {
            rarely();
            self.run_time_filter?;
            return find_filtered(Self { ..*self }, entity, found);
        };
        // SAFETY: every slot names a table that exists.
        let table = unsafe { self.store.tables.all().get_unchecked(at.table.index()) };
        let cursor = self.enabled_cursor(at.table, table, Self::SHARING)?;
        let row = at.row as usize;
        if cursor.accepts(row) { Some(found(cursor, row)) } else { None }
    }

    #[inline(always)]
    fn why_unmatched(&self, entity: Entity) -> Refusal {
        if self.store.is_alive(entity) { Refusal::NotFound } else { Refusal::NotAlive }
    }

    /// Whether `entity` matches.
    #[inline(always)]
    pub fn contains(&self, entity: Entity) -> bool {
        self.find(entity, |_, _| ()).is_some()
    }

    /// The item of `entity`, if it matches.
    #[inline(always)]
    pub fn lend(self, entity: Entity) -> Option<D::Item<'w>> {
        self.find(
            entity,
            // SAFETY: the row matches, and the view is spent on this one item.
            #[inline(always)]
            |cursor, row| unsafe { cursor.take(row) },
        )
    }

    /// The item of `entity`, or why it has none.
    #[inline(always)]
    pub fn get(self, entity: Entity) -> Result<D::Item<'w>, Refusal> {
        match (Self { ..self }).lend(entity) {
            Some(item) => Ok(item),
            None => {
                rarely();
                Err(self.why_unmatched(entity))
            }
        }
    }

    /// The item of the one entity that matches. The error is how many do, and then none is marked.
    #[inline]
    pub fn single(self) -> Result<D::Item<'w>, usize> {
        match self.count() {
            1 => Ok(self.iter().next().expect("one entity matches")),
            count => Err(count),
        }
    }

    /// The items of those of `entities` that match, in their order. The error is the first of them to be repeated.
    pub fn lend_many(
        self,
        mut entities: Vec<Entity>,
    ) -> Result<impl ExactSizeIterator<Item = D::Item<'w>> + use<'w, D, F>, Entity> {
        entities.retain(|&entity| self.contains(entity));
        let mut seen = FxHashSet::with_capacity_and_hasher(entities.len(), FxBuildHasher);
        for &entity in &entities {
            if !seen.insert(entity) {
                return Err(entity);
            }
        }
        // SAFETY: the entities differ, and the view is spent on their items.
        Ok(entities.into_iter().map(move |entity| unsafe { self.alias() }.lend(entity).expect("it was found above")))
    }

    /// The items of several different entities. If any is refused, none is marked.
    #[inline]
    pub fn get_disjoint<const N: usize>(self, entities: [Entity; N]) -> Result<[D::Item<'w>; N], DisjointRefusal> {
        for (index, &entity) in entities.iter().enumerate() {
            if !self.contains(entity) {
                return Err(DisjointRefusal::Unmatched(entity, self.why_unmatched(entity)));
            }
            if entities[..index].contains(&entity) {
                return Err(DisjointRefusal::Repeated(entity));
            }
        }
        // SAFETY: the entities differ, and the view is spent on their items.
        Ok(entities.map(|entity| unsafe { self.alias() }.lend(entity).expect("it was found above")))
    }
}
