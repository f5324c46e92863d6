//! Many writers, one target: a loop emits (entity, value) pairs, and another folds them into their targets.

use super::Query;
use super::buckets::{BUCKETS, absorb, absorb_buckets, bucket_of};
use super::rows::{Rows, split_rows};
use crate::parallel::LoopPlan;
use heddle_scheduler::{Exchange, FreeListId, LoopSite};
use heddle_storage::{Entity, QueryData, QueryFilter};

/// Takes the pairs of one range of [`Query::par_emit`].
pub struct Emitter<V> {
    /// Each holds only pairs whose target is of that bucket.
    buckets: [Vec<(Entity, V)>; BUCKETS],
}

impl<V> Emitter<V> {
    /// Addresses `value` to `target`.
    #[inline]
    pub fn emit(&mut self, target: Entity, value: V) {
        self.buckets[bucket_of(target)].push((target, value));
    }

    fn new() -> Box<Self> {
        Box::new(Self { buckets: std::array::from_fn(|_| Vec::new()) })
    }
}

/// Values on their way from [`Query::par_emit`] to [`Query::par_absorb`]. Keep it in a [`Local`](crate::Local) or a
/// singleton, so that its memory is reused. A singleton one can be [registered](crate::Registry::singleton), and then
/// the values that wait in it are part of snapshots, hashes and saves.
///
/// ```
/// # use heddle_ecs::prelude::*;
/// # use heddle_ecs::Scatter;
/// # struct Attack { target: Entity, damage: u32 }
/// # struct Hp(u32);
/// # impl Component for Attack {}
/// # impl Component for Hp {}
/// fn strike(mut attacks: Query<&Attack>, mut victims: Query<&mut Hp>, mut hits: Local<Scatter<u32>>) {
///     attacks.par_emit(&mut hits, |attack, hits| hits.emit(attack.target, attack.damage));
///     victims.par_absorb(&mut hits, |hp, damage| hp.0 = hp.0.saturating_sub(damage));
/// }
///
/// let (mut world, mut schedule) = (World::new(), Schedule::new());
/// let boss = world.spawn(Hp(1000));
/// world.spawn_batch((0..100).map(|_| Attack { target: boss, damage: 3 }));
/// schedule.add(strike)?;
/// schedule.tick(&mut world, 1.0)?;
/// assert_eq!(world.get::<Hp>(boss)?.0, 700);
/// # Ok::<(), heddle_ecs::Error>(())
/// ```
pub struct Scatter<V> {
    /// In the order of the rows that filled them.
    filled: Vec<(FreeListId, Option<Box<Emitter<V>>>)>,
    exchange: Option<Exchange<Option<Box<Emitter<V>>>>>,
}

impl<V> Scatter<V> {
    /// An empty one.
    pub fn new() -> Self {
        Self { filled: Vec::new(), exchange: None }
    }

    fn emitters(&mut self) -> impl Iterator<Item = &mut Emitter<V>> {
        self.filled.iter_mut().filter_map(|(_, emitter)| emitter.as_deref_mut())
    }

    /// Every list of pairs. Those of one bucket come in the order they were emitted.
    fn lists(&self) -> impl Iterator<Item = &Vec<(Entity, V)>> {
        self.filled.iter().flat_map(|(_, emitter)| emitter).flat_map(|emitter| &emitter.buckets)
    }

    /// The values that wait, by target and then in the order they were emitted. Unlike the way that they are spread
    /// over emitters, this does not depend on the threads.
    pub(crate) fn waiting(&self) -> Vec<&(Entity, V)> {
        let mut pairs: Vec<_> = self.lists().flatten().collect();
        pairs.sort_by_key(|(target, _)| *target);
        pairs
    }

    /// A scatter in which `pairs` wait.
    fn of(pairs: impl Iterator<Item = (Entity, V)>) -> Self {
        let mut emitter = Emitter::new();
        for (target, value) in pairs {
            emitter.emit(target, value);
        }
        Self { filled: vec![(FreeListId::current(), Some(emitter))], exchange: None }
    }

    /// How many values wait.
    pub fn len(&self) -> usize {
        self.lists().map(Vec::len).sum()
    }

    /// Whether no value waits.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// Drops the values that wait.
    pub fn clear(&mut self) {
        for pairs in self.emitters().flat_map(|emitter| &mut emitter.buckets) {
            pairs.clear();
        }
        for (free_list, emitter) in self.filled.drain(..) {
            if let Some(exchange) = &mut self.exchange {
                exchange.recycle(free_list, emitter);
            }
        }
    }
}

/// The copy has the values that wait, and none of the spare memory.
impl<V: Clone> Clone for Scatter<V> {
    fn clone(&self) -> Self {
        if self.is_empty() { Self::new() } else { Self::of(self.lists().flatten().cloned()) }
    }
}

/// A list of (target, value) pairs, sorted by target.
#[cfg(feature = "serde")]
impl<V: serde::Serialize> serde::Serialize for Scatter<V> {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.waiting().serialize(serializer)
    }
}

#[cfg(feature = "serde")]
impl<'de, V: serde::Deserialize<'de>> serde::Deserialize<'de> for Scatter<V> {
    fn deserialize<D: serde::Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Ok(Self::of(Vec::deserialize(deserializer)?.into_iter()))
    }
}

impl<V> Default for Scatter<V> {
    fn default() -> Self {
        Self::new()
    }
}

/// Empties a scatter whose absorption ended, by panic too: which values it had reached depends on the threads.
struct Clearing<'a, V>(&'a mut Scatter<V>);

impl<V> Drop for Clearing<'_, V> {
    fn drop(&mut self) {
        self.0.clear();
    }
}

impl<D: QueryData, F: QueryFilter> Query<'_, D, F> {
    /// Calls `visit` on each item, on several threads, and adds what it emits to `scatter`.
    #[track_caller]
    pub fn par_emit<'a, V: Send, B>(&'a mut self, scatter: &mut Scatter<V>, visit: B)
    where
        B: Fn(D::Item<'a>, &mut Emitter<V>) + Sync,
    {
        let threads = self.parallel.map_or(1, crate::parallel::Parallel::threads);
        let exchange = scatter.exchange.get_or_insert_with(|| Exchange::new(threads));
        // This drops what a loop that panicked has left.
        drop(exchange.finish());
        let fill = |rows: &mut Rows<'a, D, F>| {
            let first_row = rows.position();
            let free_list = FreeListId::current();
            let mut emitter = exchange.take(free_list).unwrap_or_else(Emitter::new);
            rows.for_each(|item| visit(item, &mut emitter));
            exchange.hand_back(first_row, free_list, Some(emitter));
        };
        match LoopPlan::new(self.parallel, LoopSite::of::<B>(), self.spanned_rows()) {
            LoopPlan::Inline(_timing) => fill(&mut Rows::all(self.view.reborrow())),
            LoopPlan::Shared(sharing) => split_rows(sharing, self.view.reborrow(), 1, fill),
        }
        scatter.filled.extend(exchange.finish());
    }

    /// Calls `fold` with each value of `scatter` and its target's item, on several threads. Each target gets its
    /// values in the order that a plain loop would have emitted them.
    ///
    /// It leaves `scatter` empty, and returns how many values were dropped because their target does not match.
    #[track_caller]
    pub fn par_absorb<V: Send, B: Fn(D::Item<'_>, V) + Sync>(&mut self, scatter: &mut Scatter<V>, fold: B) -> usize {
        let scatter = Clearing(scatter);
        match LoopPlan::new(self.parallel, LoopSite::of::<B>(), scatter.0.len()) {
            LoopPlan::Inline(_timing) => {
                let lists = scatter.0.emitters().flat_map(|emitter| &mut emitter.buckets);
                lists.map(|pairs| absorb(self.view.reborrow(), pairs.drain(..), &fold)).sum()
            }
            LoopPlan::Shared(sharing) => {
                let mut buckets: [Vec<_>; BUCKETS] = std::array::from_fn(|_| Vec::new());
                for emitter in scatter.0.emitters() {
                    for (bucket, pairs) in buckets.iter_mut().zip(&mut emitter.buckets) {
                        bucket.push(pairs);
                    }
                }
                absorb_buckets(sharing, self.view.reborrow(), buckets, fold)
            }
        }
    }
}

crate::base::opaque_debug!([V] Scatter<V>);
crate::base::opaque_debug!([V] Emitter<V>);
