//! The parameter that is a system's own value.

use super::borrow::borrow_type;
use super::{ReadOnlyParam, SealedParam, SpareArena, SystemParam};
use crate::base::Error;
use crate::system::access::DeclaredAccess;
use crate::system::per_world::Setup;
use crate::system::run::SystemRun;

borrow_type! {
    /// A system parameter that is the system's own value, kept between its runs. It starts as `T::default()`.
    ///
    /// A system that uses a world has one for each world. Snapshots do not hold it: a restore leaves it alone, or
    /// resets it if the system had not met the world. So it suits buffers and caches; state that must rewind belongs in
    /// a singleton or a [`System`](crate::System)'s fields.
    ///
    /// ```
    /// # use heddle_ecs::prelude::*;
    /// #[derive(Component)]
    /// struct Score(u32);
    /// struct Median(u32);
    ///
    /// // The vector keeps its memory from one tick to the next.
    /// fn find_median(scores: Query<&Score>, mut sorted: Local<Vec<u32>>, mut median: ResMut<Median>) {
    ///     sorted.clear();
    ///     sorted.extend(scores.iter().map(|score| score.0));
    ///     sorted.sort();
    ///     median.0 = sorted[sorted.len() / 2];
    /// }
    ///
    /// let (mut world, mut schedule) = (World::new(), Schedule::new());
    /// world.spawn_batch([Score(9), Score(1), Score(4)]);
    /// world.set_singleton(Median(0));
    /// schedule.add(find_median)?;
    /// schedule.tick(&mut world, 1.0)?;
    /// assert_eq!(world.singleton::<Median>()?.0, 4);
    /// # Ok::<(), heddle_ecs::Error>(())
    /// ```
    Local(&mut T)
}

impl<T: Default + Send + 'static> SealedParam for Local<'_, T> {}
impl<T: Default + Send + 'static> ReadOnlyParam for Local<'_, T> {}

impl<T: Default + Send + 'static> SystemParam for Local<'_, T> {
    type Item<'w> = Local<'w, T>;
    type State = Option<T>;

    fn declare(access: &mut DeclaredAccess) {
        access.need_schedule(
            "a `Pass` keeps no `Local`; keep the value in its `Output`, or in a closure or struct system",
        );
    }

    fn init(_: &mut Setup<'_>) -> Option<T> {
        None
    }

    #[inline]
    unsafe fn fetch<'w>(
        value: &'w mut Option<T>,
        _: SystemRun<'w>,
        _: &mut SpareArena<'w>,
    ) -> Result<Local<'w, T>, Error> {
        // It is made on first use, where a panic in `default` is caught as the system's.
        Ok(Local(value.get_or_insert_with(T::default)))
    }
}
