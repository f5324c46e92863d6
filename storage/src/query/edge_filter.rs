//! Filters on whether an entity has an edge of some relation.

use super::dynamic::{EdgeRule, Rule};
use super::{Declaration, PresenceFilter, QueryFilter};
use crate::store::EdgeHolders;
use crate::table::Listing;
use crate::{Direction, Entity, Relation, Stamp, Store, sealed};
use std::any::TypeId;
use std::marker::PhantomData;

/// Defines a filter that keeps an entity if `$wanted` says whether it has an edge in `$direction`.
macro_rules! edge_filter {
    ($(#[$doc:meta])* $Filter:ident, $direction:ident, $wanted:literal) => {
        $(#[$doc])*
        #[derive(Debug)]
        pub struct $Filter<R>(PhantomData<R>);

        impl<R: Relation> sealed::Filter for $Filter<R> {}

        impl<R: Relation> QueryFilter for $Filter<R> {
            type Ids = ();
            type Cursor<'w> = (&'w EdgeHolders, &'w [Entity]);
            const PACKED: bool = false;
            const PER_ROW: bool = true;

            // Edges come and go only while no system runs, so there is nothing to conflict over.
            fn declare(_: &mut Declaration) {}

            fn ids(_: &Store) {}

            fn renew((): (), _: &Store) {}

            #[inline]
            fn cursor<'w>((): (), store: &'w Store, table: Listing) -> Option<Self::Cursor<'w>> {
                let holders = store.edge_holders(TypeId::of::<R>(), Direction::$direction.filed_by::<R>());
                Some((holders, &store.tables[table.id()].entities))
            }

            #[inline(always)]
            fn accepts((holders, entities): Self::Cursor<'_>, row: usize, _: Stamp) -> bool {
                holders.contains(entities[row]) == $wanted
            }
        }

        impl<R: Relation> PresenceFilter for $Filter<R> {
            fn rule() -> Rule {
                let direction = Direction::$direction.filed_by::<R>();
                Rule::Edge(EdgeRule { relation: TypeId::of::<R>(), direction, wanted: $wanted })
            }
        }
    };
}

edge_filter! {
    /// Keeps the entities that have an edge of the relation `R` to some target.
    HasTarget, Outgoing, true
}

edge_filter! {
    /// Keeps the entities that have no edge of the relation `R` to any target.
    NoTarget, Outgoing, false
}

edge_filter! {
    /// Keeps the entities that some source has an edge of the relation `R` to.
    HasSource, Incoming, true
}

edge_filter! {
    /// Keeps the entities that no source has an edge of the relation `R` to.
    NoSource, Incoming, false
}
