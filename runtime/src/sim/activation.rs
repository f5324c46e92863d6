//! Agents that act one at a time, in a new random order each step.

use crate::base::Rng;
use crate::query::Query;
use heddle_storage::{QueryData, QueryFilter};

impl<D: QueryData, F: QueryFilter> Query<'_, D, F> {
    /// The items, in an order drawn from `rng`. Every order is as likely as another.
    ///
    /// The order is drawn at once, so `rng` is free again inside the loop. Whatever is lent as `&mut T` counts as changed
    /// from then, even if the loop ends early.
    ///
    /// ```
    /// # use heddle_ecs::prelude::*;
    /// # struct Fed(bool);
    /// # impl Component for Fed {}
    /// # struct Loaves(u32);
    /// fn queue_for_bread(mut people: Query<&mut Fed>, mut loaves: ResMut<Loaves>, mut rng: Rng) {
    ///     for fed in people.in_random_order(&mut rng) {
    ///         fed.0 = loaves.0 > 0;
    ///         loaves.0 = loaves.0.saturating_sub(1);
    ///     }
    /// }
    /// # Schedule::new().add(queue_for_bread).unwrap();
    /// ```
    #[inline]
    pub fn in_random_order<'a>(
        &'a mut self,
        rng: &mut Rng,
    ) -> impl ExactSizeIterator<Item = D::Item<'a>> + use<'a, D, F> {
        // Shuffling the items themselves, which are references, saves a lookup by handle for each.
        let mut items = Vec::with_capacity(self.count());
        self.for_each(|item| items.push(item));
        rng.shuffle(&mut items);
        items.into_iter()
    }
}
