//! Every two entities of a query.

use super::{Query, ReadItem};
use heddle_storage::{QueryData, QueryFilter};

impl<D: QueryData, F: QueryFilter> Query<'_, D, F> {
    /// Each item with each later one, to read. Of `a`, `b` and `c` that is `(a, b)`, `(a, c)`, `(b, c)`.
    #[inline]
    pub fn pairs<'a>(&'a self) -> impl Iterator<Item = (ReadItem<'a, D>, ReadItem<'a, D>)>
    where
        ReadItem<'a, D>: Clone,
    {
        let mut rest = self.iter();
        let with_later = std::iter::from_fn(move || Some((rest.next()?, rest.clone())));
        with_later.flat_map(|(first, later)| later.map(move |second| (first.clone(), second)))
    }

    /// Calls `visit` on each item with each later one, in the order of [`pairs`](Self::pairs). It may write both.
    ///
    /// ```
    /// # use heddle_ecs::prelude::*;
    /// # struct Pos(f32);
    /// # struct Push(f32);
    /// # impl Component for Pos {}
    /// # impl Component for Push {}
    /// let mut world = World::new();
    /// let [left, _, _] = [0.0, 1.0, 3.0].map(|pos| world.spawn((Pos(pos), Push(0.0))));
    ///
    /// world.query_mut::<(&Pos, &mut Push)>().for_each_pair(|(here, push), (there, other_push)| {
    ///     push.0 += there.0 - here.0;
    ///     other_push.0 -= there.0 - here.0;
    /// });
    /// assert_eq!(world.get::<Push>(left)?.0, 4.0);
    /// # Ok::<(), heddle_ecs::Error>(())
    /// ```
    #[inline]
    pub fn for_each_pair(&mut self, visit: impl for<'a> FnMut(D::Item<'a>, D::Item<'a>)) {
        self.view.reborrow().for_each_pair(visit);
    }
}
