//! What a spatial index holds, and how it follows the world.
//!
//! When most points move, all are sorted into strips again, in parallel. When few do, those go into a second, small set of
//! strips, and searches pass over their old places in the first.

use super::geometry::{Geometry, Region};
use super::hits::Hits;
use super::strip::Placed;
use super::strips::Strips;
use super::{Located, Point, Space};
use crate::parallel::Parallel;
use crate::query::index::shared::{IndexContents, IndexUpdate, IndexedQuery};
use heddle_storage::{Entity, PresenceFilter};

/// Once one point in this many has moved, sorting all again is about as fast as sorting those.
const MOVED_SHARE: usize = 8;

/// What a spatial index holds.
pub struct SpatialContents<T: Located> {
    geometry: Geometry<T::Point>,
    /// The points as they were at the last rebuild.
    settled: Strips<T::Point>,
    settled_count: usize,
    /// The entities that were written, added or removed since, each once.
    moved: Vec<Entity>,
    /// By slot, whether `settled` is out of date. It is empty if nothing has moved.
    has_moved: Vec<bool>,
    /// The present points of the moved entities. It means nothing if there are none.
    recent: Strips<T::Point>,
    /// How many points have gone into `recent` since the last rebuild, repeats included.
    recent_work: usize,
    unplaced: Vec<Entity>,
    /// Kept for its capacity.
    gathered: Vec<Placed<T::Point>>,
}

impl<T: Located> Default for SpatialContents<T> {
    fn default() -> Self {
        Self {
            geometry: Geometry::open(),
            settled: Strips::default(),
            settled_count: 0,
            moved: Vec::new(),
            has_moved: Vec::new(),
            recent: Strips::default(),
            recent_work: 0,
            unplaced: Vec::new(),
            gathered: Vec::new(),
        }
    }
}

impl<T: Located> IndexContents for SpatialContents<T> {
    type Indexed = T;

    fn update<F: PresenceFilter>(&mut self, update: IndexUpdate<'_, T, F>) {
        let IndexUpdate { all, written, touched, singletons, parallel } = update;
        let geometry = singletons.get::<Space<T>>().map_or_else(Geometry::open, Space::geometry);
        let Some(touched) = touched.filter(|_| geometry == self.geometry) else {
            self.geometry = geometry;
            return self.rebuild(all, parallel);
        };

        let most_moved = self.settled_count / MOVED_SHARE;
        let known = self.moved.len();
        let written = written.iter().map(|(entity, _)| entity);
        self.moved.extend(touched.iter().copied().chain(written).take(most_moved + 1));
        let news = self.moved.len() - known;
        if news == 0 {
            return;
        }
        if news <= most_moved {
            self.moved.sort();
            self.moved.dedup();
        }
        // Many small updates add up to the cost of a rebuild, which then makes the next ones cheap again.
        self.recent_work += self.moved.len();
        if self.moved.len() > most_moved || self.recent_work > 2 * self.settled_count {
            self.rebuild(all, parallel);
        } else {
            self.refill_recent(&all, parallel);
        }
    }
}

impl<T: Located> SpatialContents<T> {
    fn rebuild<F: PresenceFilter>(&mut self, all: IndexedQuery<'_, T, F>, parallel: &Parallel) {
        let geometry = self.geometry;
        let mut all = all.on(parallel);
        all.par_collect(&mut self.gathered, |(entity, value)| {
            Some(Placed { point: geometry.wrap(value.point()), entity })
        });
        self.unplaced.clear();
        self.unplaced.extend(self.settled.fill(&self.gathered, parallel).iter().map(|placed| placed.entity));
        self.unplaced.sort_unstable();
        self.settled_count = self.gathered.len();
        self.moved.clear();
        self.has_moved.clear();
        self.recent_work = 0;
    }

    fn refill_recent<F: PresenceFilter>(&mut self, all: &IndexedQuery<'_, T, F>, parallel: &Parallel) {
        self.gathered.clear();
        for &entity in &self.moved {
            let slot = entity.slot() as usize;
            if slot >= self.has_moved.len() {
                self.has_moved.resize(slot + 1, false);
            }
            self.has_moved[slot] = true;
            if let Ok((_, value)) = all.get(entity) {
                self.gathered.push(Placed { point: self.geometry.wrap(value.point()), entity });
            }
        }
        self.unplaced.retain(|&entity| !is_listed(&self.has_moved, entity));
        self.unplaced.extend(self.recent.fill(&self.gathered, parallel).iter().map(|placed| placed.entity));
        self.unplaced.sort();
    }

    #[inline]
    pub(super) fn geometry(&self) -> &Geometry<T::Point> {
        &self.geometry
    }

    pub(super) fn unplaced(&self) -> &[Entity] {
        &self.unplaced
    }

    /// Fills `hits` with the points that `is_hit` accepts, in the order of their handles. It must accept none outside
    /// `region`.
    #[inline(always)]
    pub(super) fn find<'a>(
        &'a self,
        hits: &mut Hits<'a, T::Point>,
        region: &Region<T::Point>,
        is_hit: impl Fn(&Placed<T::Point>) -> bool,
    ) {
        if self.moved.is_empty() {
            self.settled.scan(region, |candidates| hits.gather(candidates, &is_hit));
        } else {
            for (strips, outdated) in self.parts() {
                let is_hit = |placed: &Placed<_>| !is_listed(outdated, placed.entity) && is_hit(placed);
                strips.scan(region, |candidates| hits.gather(candidates, is_hit));
            }
        }
        hits.sort();
    }

    /// Calls `visit` on at least the points whose squared distance from `centre` is within `limit`, which it may lower.
    #[inline(always)]
    pub(super) fn search_outwards(
        &self,
        centre: T::Point,
        mut limit: <T::Point as Point>::Scalar,
        mut visit: impl FnMut(&Placed<T::Point>, &mut <T::Point as Point>::Scalar),
    ) {
        for (strips, outdated) in self.parts() {
            strips.search_outwards(&self.geometry, centre, &mut limit, |placed, limit| {
                if !is_listed(outdated, placed.entity) {
                    visit(placed, limit);
                }
            });
        }
    }

    /// Each set of strips in use, with the slots whose points in it are out of date.
    #[inline(always)]
    fn parts(&self) -> impl Iterator<Item = (&Strips<T::Point>, &[bool])> {
        let in_use = if self.moved.is_empty() { 1 } else { 2 };
        [(&self.settled, &self.has_moved[..]), (&self.recent, &[][..])].into_iter().take(in_use)
    }
}

#[inline(always)]
fn is_listed(by_slot: &[bool], entity: Entity) -> bool {
    by_slot.get(entity.slot() as usize) == Some(&true)
}
