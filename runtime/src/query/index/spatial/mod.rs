//! The index from a place to the entities near it.

mod around;
mod contents;
mod geometry;
mod hits;
mod point;
mod space;
mod strip;
mod strips;

pub use around::{Around, Neighbour};
pub(crate) use contents::SpatialContents;
pub use point::Point;
pub use space::Space;

use super::shared::IndexLoan;
use crate::world::World;
use heddle_storage::{Component, Entity, PresenceFilter};
use hits::Hits;
use std::marker::PhantomData;

/// A component that a [`SpatialIndex`] can find entities by.
///
/// [`SpatialIndex`] has an example.
pub trait Located: Component {
    /// `[f32; 2]`, `[f32; 3]`, `[f64; 2]` or `[f64; 3]`.
    type Point: Point;

    /// Where this value is. It must change only when the value is written through `&mut`.
    fn point(&self) -> Self::Point;
}

/// Finds the enabled entities that pass `F` by the [place](Located) of their `T`. It needs no set-up, and is never stale.
///
/// It is a parameter of systems, row systems and run conditions, and counts as reading `T` and the singleton
/// [`Space<T>`]. Outside a system, [`World::spatial_index`] gives one.
///
/// ```
/// use heddle_ecs::prelude::*;
/// use heddle_ecs::{Located, SpatialIndex};
///
/// struct Pos([f32; 2]);
/// struct Enemy;
/// struct Gun { target: Option<Entity> }
/// # impl Component for Pos {}
/// # impl Component for Enemy {}
/// # impl Component for Gun {}
/// impl Located for Pos {
///     type Point = [f32; 2];
///     fn point(&self) -> [f32; 2] {
///         self.0
///     }
/// }
///
/// fn aim(gun: &mut Gun, pos: &Pos, enemies: SpatialIndex<Pos, With<Enemy>>) {
///     gun.target = enemies.around(pos.0).nearest().map(|enemy| enemy.entity);
/// }
///
/// let mut world = World::new();
/// let tower = world.spawn((Pos([0.0, 0.0]), Gun { target: None }));
/// let [_far, near] = [9.0, 4.0].map(|x| world.spawn((Pos([x, 1.0]), Enemy)));
///
/// let mut schedule = Schedule::new();
/// schedule.add(each(aim))?;
/// schedule.tick(&mut world, 1.0)?;
/// assert_eq!(world.get::<Gun>(tower)?.target, Some(near));
/// # Ok::<(), heddle_ecs::Error>(())
/// ```
pub struct SpatialIndex<'w, T: Located, F = ()> {
    contents: IndexLoan<'w, SpatialContents<T>>,
    filter: PhantomData<fn() -> F>,
}

impl World {
    /// The index of the entities that pass `F` by the place of their `T`. Give `()` for no filter.
    ///
    /// The first call builds it, and later ones take in what has changed. It is kept until [`shrink`](Self::shrink).
    pub fn spatial_index<T: Located, F: PresenceFilter>(&mut self) -> SpatialIndex<'_, T, F> {
        SpatialIndex::new(self.read_index::<_, F>())
    }
}

impl<'w, T: Located, F> SpatialIndex<'w, T, F> {
    #[inline]
    pub(crate) fn new(contents: IndexLoan<'w, SpatialContents<T>>) -> Self {
        Self { contents, filter: PhantomData }
    }

    /// This index for a shorter time, to pass to something that takes one by value.
    #[inline]
    pub fn reborrow(&self) -> SpatialIndex<'_, T, F> {
        SpatialIndex::new(IndexLoan::Borrowed(&self.contents))
    }

    /// Begins a search from `centre`, which may be anything that converts to the point type, such as a glam vector.
    ///
    /// Nothing is found around a centre that is not finite.
    #[inline]
    pub fn around(&self, centre: impl Into<T::Point>) -> Around<'_, T> {
        Around::new(&self.contents, centre.into())
    }

    /// The entities from `min` to `max` on every axis, both included, in the order of their handles.
    ///
    /// In a wrapped space, what sticks out on one side comes in on the other. A box that runs backwards is empty.
    pub fn in_box(&self, min: impl Into<T::Point>, max: impl Into<T::Point>) -> impl ExactSizeIterator<Item = Entity> {
        let contents: &SpatialContents<T> = &self.contents;
        let mut hits = Hits::default();
        if let Some(region) = contents.geometry().box_region(min.into(), max.into()) {
            contents.find(&mut hits, &region, |placed| region.contains(placed.point));
        }
        hits.into_iter().map(|placed| placed.entity)
    }

    /// The entities with a coordinate that is NaN or infinite, in the order of their handles. No search finds them.
    pub fn unplaced(&self) -> &[Entity] {
        self.contents.unplaced()
    }

    /// The space that distances are measured in.
    pub fn space(&self) -> Space<T> {
        Space::from_geometry(*self.contents.geometry())
    }
}

crate::base::opaque_debug!([T: Located, F] SpatialIndex<'_, T, F>);
