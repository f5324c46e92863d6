//! A query's parallel loops. Each has the result of the plain loop.
//!
//! Loops are cut by position among the rows of the tables that the query spans, whether those rows match or not.

use super::Query;
use super::collect::{collect_in_place, gather_rows};
use super::propagate::propagate;
use super::rows::{Rows, split_rows};
use crate::parallel::LoopPlan;
use crate::world::commands::{Arena, Commands, RangeArena};
use heddle_scheduler::LoopSite;
use heddle_storage::{PresenceFilter, QueryData, QueryFilter};

/// A reduction folds at most this many blocks. Changing it changes float results.
const REDUCTION_BLOCKS: usize = 256;

/// Appends a parallel loop's commands to the arena, even if the loop unwinds.
struct LoopCommands<'a>(&'a mut Arena);

impl Drop for LoopCommands<'_> {
    fn drop(&mut self) {
        self.0.end_loop();
    }
}

/// If the body of a loop panics, the panic of the lowest row continues on the caller once the loop has ended.
impl<D: QueryData, F: QueryFilter> Query<'_, D, F> {
    pub(super) fn spanned_rows(&self) -> usize {
        self.view.cursors().map(|cursor| cursor.rows()).sum()
    }

    /// Calls `visit` on each item, on several threads. To record commands from it, use
    /// [`par_for_each_with`](Self::par_for_each_with).
    #[track_caller]
    pub fn par_for_each<'a, V: Fn(D::Item<'a>) + Sync>(&'a mut self, visit: V) {
        match LoopPlan::new(self.parallel, LoopSite::of::<V>(), self.spanned_rows()) {
            LoopPlan::Inline(_timing) => self.view.reborrow().for_each(&visit),
            LoopPlan::Shared(sharing) => split_rows(sharing, self.view.reborrow(), 1, |rows| rows.for_each(&visit)),
        }
    }

    /// As [`par_for_each`](Self::par_for_each), with commands, which are replayed in the order of a plain loop.
    #[track_caller]
    pub fn par_for_each_with<'a, V>(&'a mut self, commands: &mut Commands<'_>, visit: V)
    where
        V: Fn(D::Item<'a>, &mut Commands<'_>) + Sync,
    {
        match LoopPlan::new(self.parallel, LoopSite::of::<V>(), self.spanned_rows()) {
            LoopPlan::Inline(_timing) => {
                self.view.reborrow().for_each(|item| visit(item, &mut Commands { arena: commands.arena }))
            }
            LoopPlan::Shared(sharing) => {
                let recording = LoopCommands(commands.arena);
                let exchange = recording.0.begin_loop(sharing.threads);
                split_rows(sharing, self.view.reborrow(), 1, |rows| {
                    let arena = &mut RangeArena::take(exchange, rows.position()).arena;
                    rows.for_each(|item| visit(item, &mut Commands { arena }));
                });
            }
        }
    }

    /// Replaces the contents of `out` with what `pick` returns for each item, in iteration order. Reuse `out`: with
    /// room for a value from every row, the threads write straight into it. If `pick` panics, `out` holds some of the
    /// values.
    #[track_caller]
    pub fn par_collect<'a, T: Send, V: Fn(D::Item<'a>) -> Option<T> + Sync>(&'a mut self, out: &mut Vec<T>, pick: V) {
        out.clear();
        let spanned = self.spanned_rows();
        match LoopPlan::new(self.parallel, LoopSite::of::<V>(), spanned) {
            LoopPlan::Inline(_timing) => self.view.reborrow().for_each(|item| {
                if let Some(value) = pick(item) {
                    out.push(value);
                }
            }),
            LoopPlan::Shared(sharing) if out.capacity() >= spanned => {
                collect_in_place(sharing, self.view.reborrow(), out, pick);
            }
            LoopPlan::Shared(sharing) => {
                let fill = |rows: &mut Rows<'a, D, F>, picked: &mut Vec<T>| {
                    rows.for_each(|item| {
                        if let Some(value) = pick(item) {
                            picked.push(value);
                        }
                    });
                };
                gather_rows(sharing, self.view.reborrow(), 1, fill, |mut picked| out.append(&mut picked));
            }
        }
    }

    /// Maps each item to a value and combines the values; `None` if nothing matches.
    ///
    /// The rows are folded in blocks that their number alone decides, and the blocks are combined in order. So a
    /// float sum has one bit pattern at any thread count, though not that of a plain loop.
    #[track_caller]
    pub fn par_reduce<'a, T: Send, V>(&'a mut self, map: V, combine: impl Fn(T, T) -> T + Sync) -> Option<T>
    where
        V: Fn(D::Item<'a>) -> T + Sync,
    {
        let spanned = self.spanned_rows();
        let block = spanned.div_ceil(REDUCTION_BLOCKS).max(1);
        let add_to = |total: &mut Option<T>, value: T| {
            *total = Some(match total.take() {
                Some(earlier) => combine(earlier, value),
                None => value,
            });
        };
        let fold_blocks = |rows: &mut Rows<'a, D, F>, take_sum: &mut dyn FnMut(T)| {
            while !rows.is_empty() {
                let mut sum = None;
                rows.for_next(block, |item| add_to(&mut sum, map(item)));
                if let Some(sum) = sum {
                    take_sum(sum);
                }
            }
        };
        let mut total = None;
        match LoopPlan::new(self.parallel, LoopSite::of::<V>(), spanned.div_ceil(block)) {
            LoopPlan::Inline(_timing) => {
                fold_blocks(&mut Rows::all(self.view.reborrow()), &mut |sum| add_to(&mut total, sum));
            }
            LoopPlan::Shared(sharing) => {
                let fill = |rows: &mut Rows<'a, D, F>, sums: &mut Vec<T>| fold_blocks(rows, &mut |sum| sums.push(sum));
                gather_rows(sharing, self.view.reborrow(), block, fill, |sums| {
                    for sum in sums {
                        add_to(&mut total, sum);
                    }
                });
            }
        }
        total
    }

    /// Calls `visit` on each item, after that of its [parent](crate::World::set_parent), whose item it is handed.
    /// An entity whose parent does not match, or that has none, is handed `None`.
    ///
    /// ```
    /// # use heddle_ecs::prelude::*;
    /// # struct Offset(f32);
    /// # struct Place(f32);
    /// # impl Component for Offset {}
    /// # impl Component for Place {}
    /// let mut world = World::new();
    /// let [ship, turret] = [10.0, 1.0].map(|offset| world.spawn((Offset(offset), Place(0.0))));
    /// world.set_parent(turret, ship)?;
    ///
    /// world.query_mut::<(&Offset, &mut Place)>().par_propagate(|parent, (offset, place)| {
    ///     place.0 = parent.map_or(0.0, |(_, place)| place.0) + offset.0;
    /// });
    /// assert_eq!(world.get::<Place>(turret)?.0, 11.0);
    /// # Ok::<(), heddle_ecs::Error>(())
    /// ```
    #[track_caller]
    pub fn par_propagate<V>(&mut self, visit: V)
    where
        F: PresenceFilter,
        V: for<'a> Fn(Option<<D::ReadOnly as QueryData>::Item<'a>>, D::Item<'a>) + Sync,
    {
        propagate(self.reborrow(), visit);
    }
}
