//! Despawning: one entity, a tree, a cascade along edges, or everything.
//!
//! All that will die is gathered before anything does. The entities then die one at a time, each after those that
//! depend on it, and handlers run between them.

use super::World;
use super::entities::about;
use super::tables::SideTable;
use crate::base::Error;
use heddle_storage::{Entity, FirstPanic};
use rustc_hash::FxHashSet;

/// What becomes of the children of a despawned entity.
#[derive(Clone, Copy, PartialEq)]
enum Children {
    Stay,
    Die,
}

/// Carries a series of despawns through whatever fails, and keeps the first error and the first panic.
#[derive(Default)]
struct Series {
    error: Option<Error>,
    panic: FirstPanic,
}

impl Series {
    fn attempt(&mut self, despawn: impl FnOnce() -> Result<(), Error>) {
        self.panic.guard(|| {
            if let Err(error) = despawn() {
                self.error.get_or_insert(error);
            }
        });
    }

    fn finish(self) -> Result<(), Error> {
        self.panic.resume();
        self.error.map_or(Ok(()), Err)
    }
}

/// A step of the depth-first search for what dies with an entity.
enum SearchStep {
    Enter(Entity),
    Leave(Entity),
}

impl World {
    /// Destroys `entity`, its components and its edges. Its children lose their parent; see
    /// [`despawn_tree`](Self::despawn_tree).
    ///
    /// The sources of its edges die first if their relation [says so](crate::OnTargetGone::Despawn).
    #[inline]
    pub fn despawn(&mut self, entity: Entity) -> Result<(), Error> {
        if self.side.holds(entity) {
            return self.despawn_with_dependants(entity);
        }
        self.store.despawn(entity).map_err(about(entity))?;
        self.settle()
    }

    #[inline(never)]
    fn despawn_with_dependants(&mut self, entity: Entity) -> Result<(), Error> {
        if self.side.relations.holds(entity) && self.side.relations.dependants(entity).next().is_some() {
            return self.cascade(entity, Children::Stay);
        }
        self.despawn_alone(entity)
    }

    /// Despawns `entity` and no other. This is the one place where the side tables hear of a despawn.
    #[inline]
    pub(crate) fn despawn_alone(&mut self, entity: Entity) -> Result<(), Error> {
        self.store.despawn(entity).map_err(about(entity))?;
        self.raise_removals();
        let (side, mut effects) = self.side_with_effects();
        side.despawned(entity, &mut effects);
        self.settle()
    }

    /// Despawns `entity` and everything below it, each entity after its children. Edges cascade as in
    /// [`despawn`](Self::despawn).
    pub fn despawn_tree(&mut self, entity: Entity) -> Result<(), Error> {
        if self.side.relations.has_cascades() {
            return self.cascade(entity, Children::Die);
        }
        // Links alone form a tree, so no entity can be met twice.
        self.check_alive(entity)?;
        let mut doomed: Vec<_> = std::iter::once(entity).chain(self.descendants(entity)).collect();
        doomed.reverse();
        self.despawn_each(doomed, Self::despawn)
    }

    /// Despawns every entity, in iteration order. Singletons stay, and so do entities that handlers spawn meanwhile.
    pub fn clear(&mut self) -> Result<(), Error> {
        if self.bus.has_component_handlers() || self.has_removal_handlers() || self.side.is_watched(&self.bus) {
            // A cascade would change the order, and so make later ids depend on whether anything watches.
            return self.despawn_each(self.entities().collect(), Self::despawn_alone);
        }
        self.store.clear();
        self.side.clear(&mut self.store);
        self.settle()
    }

    /// Calls `despawn` on those of `entities` that are still alive when their turn comes.
    pub(crate) fn despawn_each(
        &mut self,
        entities: Vec<Entity>,
        despawn: impl Fn(&mut Self, Entity) -> Result<(), Error>,
    ) -> Result<(), Error> {
        let mut series = Series::default();
        for entity in entities {
            if self.is_alive(entity) {
                series.attempt(|| despawn(self, entity));
            }
        }
        series.finish()
    }

    /// Despawns `root`, after all that dies with it.
    fn cascade(&mut self, root: Entity, children: Children) -> Result<(), Error> {
        self.check_alive(root)?;
        let mut met = FxHashSet::default();
        met.insert(root);
        let mut starts = Vec::new();
        if children == Children::Die {
            starts.extend(self.children(root));
        }
        starts.extend(self.side.relations.dependants(root));
        // The last of these dies first.
        let mut doomed = vec![root];
        self.gather_victims(starts, &mut met, &mut doomed);

        let mut series = Series::default();
        while let Some(&entity) = doomed.last() {
            // A handler may have given it new dependants since the gathering.
            let late: Vec<_> = self.side.relations.dependants(entity).filter(|source| !met.contains(source)).collect();
            if late.is_empty() {
                doomed.pop();
                if self.is_alive(entity) {
                    series.attempt(|| self.despawn_alone(entity));
                }
            } else {
                self.gather_victims(late, &mut met, &mut doomed);
            }
        }
        series.finish()
    }

    /// Appends `starts` to `doomed`, with their children and dependants, and theirs in turn, but none that is in `met`.
    /// Each entity comes before those that die with it, unless they lie on a cycle.
    fn gather_victims(&self, starts: Vec<Entity>, met: &mut FxHashSet<Entity>, doomed: &mut Vec<Entity>) {
        let first = doomed.len();
        let mut steps: Vec<_> = starts.into_iter().map(SearchStep::Enter).collect();
        while let Some(step) = steps.pop() {
            match step {
                SearchStep::Enter(entity) if met.insert(entity) => {
                    steps.push(SearchStep::Leave(entity));
                    steps.extend(self.side.hierarchy.children(entity).map(SearchStep::Enter));
                    steps.extend(self.side.relations.dependants(entity).map(SearchStep::Enter));
                }
                SearchStep::Enter(_) => {}
                SearchStep::Leave(entity) => doomed.push(entity),
            }
        }
        doomed[first..].reverse();
    }
}
