//! Relations: typed edges between entities, with data.
//!
//! Each relation has one [`EdgeTable`] beside storage, so relating moves no row and makes no table. Edges come and go
//! only under `&mut World`. While systems run, they can change nothing but the edges' data.

#[allow(unsafe_code)]
mod data;
mod event;
mod flat;
mod graph;
mod related;
#[allow(unsafe_code)]
mod related_mut;
mod table;
mod walk;

pub use event::{EdgeChange, EdgeEvent};
pub(crate) use graph::EdgeIndex;
pub use related::{Edges, Related, RelatedEntities};
pub use related_mut::{EdgesMut, RelatedMut};
pub(crate) use table::check_edges;
pub(crate) use table::{AnyEdgeTable, EdgeTable};
pub use walk::EdgeWalk;

use super::{Effects, SideTable};
use crate::base::Error;
use crate::world::World;
use heddle_storage::{Direction, Entity, Relation, Store};
use std::any::{Any, TypeId, type_name};

/// The table of each relation that has had an edge. They are in the order of their types' names, which is the order in
/// which a despawn goes through them.
#[derive(Default)]
pub(crate) struct Relations(Vec<(TypeId, Box<dyn AnyEdgeTable>)>);

impl Relations {
    pub(crate) fn iter(&self) -> impl Iterator<Item = (TypeId, &dyn AnyEdgeTable)> {
        self.0.iter().map(|(ty, table)| (*ty, &**table))
    }

    pub(crate) fn iter_mut(&mut self) -> impl Iterator<Item = (TypeId, &mut dyn AnyEdgeTable)> {
        self.0.iter_mut().map(|(ty, table)| (*ty, &mut **table))
    }

    #[inline]
    fn position<R: Relation>(&self) -> Option<usize> {
        self.0.iter().position(|(ty, _)| *ty == TypeId::of::<R>())
    }

    #[inline]
    pub(crate) fn get<R: Relation>(&self) -> Option<&EdgeTable<R>> {
        (&*self.0[self.position::<R>()?].1 as &dyn Any).downcast_ref()
    }

    /// The table of `R`, made if need be.
    #[inline]
    pub(crate) fn open<R: Relation>(&mut self, store: &mut Store) -> &mut EdgeTable<R> {
        let index = self.position::<R>().unwrap_or_else(|| self.add::<R>(store));
        (&mut *self.0[index].1 as &mut dyn Any).downcast_mut().expect("a table is filed under its relation")
    }

    #[cold]
    fn add<R: Relation>(&mut self, store: &mut Store) -> usize {
        let index = self.0.partition_point(|(_, table)| table.name() <= type_name::<R>());
        self.0.insert(index, (TypeId::of::<R>(), Box::new(EdgeTable::<R>::new(store))));
        index
    }

    /// Whether any entity would die with another.
    pub(crate) fn has_cascades(&self) -> bool {
        self.iter().any(|(_, table)| table.cascades() && table.graph().len() > 0)
    }

    /// The sources that die with `entity`. One with several edges to it comes as often.
    pub(crate) fn dependants(&self, entity: Entity) -> impl Iterator<Item = Entity> {
        let cascading = self.iter().filter(|(_, table)| table.cascades());
        cascading
            .flat_map(move |(_, table)| table.graph().adjacent(entity, Direction::Incoming).map(|(_, other)| other))
    }
}

impl SideTable for Relations {
    #[inline]
    fn holds(&self, entity: Entity) -> bool {
        self.0.iter().any(|(_, table)| table.holds(entity))
    }

    fn despawned(&mut self, entity: Entity, effects: &mut Effects<'_>) {
        for (_, table) in &mut self.0 {
            table.despawned(entity, effects);
        }
    }

    fn clear(&mut self, store: &mut Store) {
        for (_, table) in &mut self.0 {
            table.clear(store);
        }
    }

    fn shrink(&mut self) {
        for (_, table) in &mut self.0 {
            table.shrink();
        }
    }
}

impl World {
    /// The table of `R`, and what a change to it must keep in step.
    #[inline]
    pub(crate) fn edge_table<R: Relation>(&mut self) -> (&mut EdgeTable<R>, Effects<'_>) {
        let (side, effects) = self.side_with_effects();
        (side.relations.open(effects.store), effects)
    }

    /// Makes an edge of the relation `R` from `source` to `target`, with `data`. No row moves.
    ///
    /// If the edge is there already, it gets the new data and keeps its place. If `R` allows
    /// [one target](crate::Targets::One), an edge to another is removed. If `R` is [acyclic](Relation::ACYCLIC), an edge
    /// that would close a cycle is refused.
    ///
    /// ```
    /// # use heddle_ecs::prelude::*;
    /// use heddle_ecs::{Relation, Targets};
    ///
    /// struct MemberOf { rank: u8 }
    /// impl Relation for MemberOf {
    ///     const TARGETS: Targets = Targets::One;
    /// }
    ///
    /// let mut world = World::new();
    /// let [squad, tank, scout] = [(); 3].map(|()| world.spawn(()));
    /// world.relate(tank, squad, MemberOf { rank: 2 })?;
    /// world.relate(scout, squad, MemberOf { rank: 1 })?;
    ///
    /// let members = world.related::<MemberOf>();
    /// assert_eq!(members.target(tank), Some(squad));
    /// assert!(members.sources(squad).eq([tank, scout]));
    /// # Ok::<(), heddle_ecs::Error>(())
    /// ```
    #[inline]
    pub fn relate<R: Relation>(&mut self, source: Entity, target: Entity, data: R) -> Result<(), Error> {
        self.check_alive(source)?;
        self.check_alive(target)?;
        let (table, mut effects) = self.edge_table();
        table.relate(source, target, data, &mut effects)?;
        self.settle()
    }

    /// As [`relate`](Self::relate) for each source, target and data of `edges`. It stops at the first error, and the
    /// edges before that stay.
    pub fn relate_batch<R: Relation>(
        &mut self,
        edges: impl IntoIterator<Item = (Entity, Entity, R)>,
    ) -> Result<(), Error> {
        let mut edges = edges.into_iter();
        self.edge_table::<R>().0.reserve(edges.size_hint().0);
        loop {
            // The table stays at hand until there is something to deliver, as a handler may change anything.
            let (table, mut effects) = self.edge_table();
            while !effects.store.is_unsettled() {
                let Some((source, target, data)) = edges.next() else { return Ok(()) };
                if let Some(entity) = [source, target].into_iter().find(|&entity| !effects.store.is_alive(entity)) {
                    return Err(Error::NotAlive { entity });
                }
                table.relate(source, target, data, &mut effects)?;
            }
            self.settle()?;
        }
    }

    /// Removes the edge of the relation `R` from `source` to `target`, and returns its data if there was one.
    ///
    /// Only `source` must be alive: an edge to a target that has died is already gone.
    pub fn unrelate<R: Relation>(&mut self, source: Entity, target: Entity) -> Result<Option<R>, Error> {
        self.check_alive(source)?;
        let (table, mut effects) = self.edge_table();
        let data = table.unrelate(source, target, &mut effects);
        if self.store.is_unsettled() { self.settle_holding(data) } else { Ok(data) }
    }

    /// Removes every edge of the relation `R` that comes from `source`.
    pub fn unrelate_targets<R: Relation>(&mut self, source: Entity) -> Result<(), Error> {
        self.unrelate_all::<R>(source, Direction::Outgoing)
    }

    /// Removes every edge of the relation `R` that goes to `target`. The sources live on, whatever `R` says of despawns.
    pub fn unrelate_sources<R: Relation>(&mut self, target: Entity) -> Result<(), Error> {
        self.unrelate_all::<R>(target, Direction::Incoming)
    }

    fn unrelate_all<R: Relation>(&mut self, entity: Entity, direction: Direction) -> Result<(), Error> {
        self.check_alive(entity)?;
        let (table, mut effects) = self.edge_table::<R>();
        table.remove_all(entity, direction, &mut effects);
        self.settle()
    }
}
