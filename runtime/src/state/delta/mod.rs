//! What differs between two states.
//!
//! A state is taken as a set of named [lists](lists): the entities of each table, each column, the names, and so on. A
//! delta holds a [patch] for each list that differs. It names its base and its result by a [`ContentId`], which is a sum
//! over all rows, so that the result's follows from the base's and from the rows that changed.

mod apply;
mod bytes;
mod lists;
mod patch;

use super::codec::Fingerprint;
use super::registry::Purpose;
use super::snapshot::Records;
use super::{Registry, Snapshot, StateError};
use crate::world::World;
use heddle_storage::snapshot::WritesSince;
use lists::{ListName, Lists};
use parking_lot::Mutex;
use patch::Patch;
use std::collections::BTreeSet;
use std::fmt;

/// What differs between two states of a world, by value.
///
/// It covers what [`World::save`] does, less change marks and collectors. [Applied](World::apply_delta) to a world that
/// equals its base, it gives the same ids, order and hash as the original. Any other world refuses it.
///
/// ```
/// use heddle_ecs::{Delta, prelude::*};
///
/// let (mut game, mut spectator, mut registry) = (World::new(), World::new(), Registry::new());
/// registry.singleton::<u32>("score").saved();
/// let mut sent = game.snapshot(&registry)?;
///
/// game.set_singleton(7u32);
/// let bytes = sent.catch_up(&game, &registry)?.to_bytes(&registry)?;
///
/// spectator.apply_delta(&registry, &Delta::from_bytes(&registry, &bytes)?)?;
/// assert_eq!(*spectator.singleton::<u32>()?, 7);
/// # Ok::<(), heddle_ecs::StateError>(())
/// ```
#[derive(Clone)]
pub struct Delta {
    base: End,
    result: End,
    /// In the order of their names.
    patches: Vec<(ListName, Patch)>,
}

/// One of the two states that a delta lies between.
#[derive(Clone, Copy, serde::Serialize, serde::Deserialize)]
struct End {
    tick: u64,
    id: ContentId,
}

/// Equal for equal states. It is the wrapping sum of a term for each row of each list.
#[derive(Clone, Copy, Default, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
struct ContentId(u64);

impl ContentId {
    #[inline]
    fn add_row(&mut self, list: Fingerprint, row: usize, value: Fingerprint) {
        self.0 = self.0.wrapping_add(list.with(row as u64).with(value.0).0);
    }

    #[inline]
    fn remove_row(&mut self, list: Fingerprint, row: usize, value: Fingerprint) {
        self.0 = self.0.wrapping_sub(list.with(row as u64).with(value.0).0);
    }
}

/// The id of a snapshot's contents, once a delta has needed it, with the types that it was worked out for.
#[derive(Default)]
pub(super) struct KnownId(Mutex<Option<(Fingerprint, ContentId)>>);

impl Clone for KnownId {
    fn clone(&self) -> Self {
        Self(Mutex::new(*self.0.lock()))
    }
}

impl KnownId {
    pub(super) fn forget(&mut self) {
        *self.0.get_mut() = None;
    }

    fn set(&self, registry: &Registry, id: ContentId) {
        *self.0.lock() = Some((lists::saved_types(registry), id));
    }

    fn get_or_compute(&self, lists: &Lists<'_>, registry: &Registry) -> Result<ContentId, StateError> {
        let known = *self.0.lock();
        if let Some((types, id)) = known
            && types == lists::saved_types(registry)
        {
            return Ok(id);
        }
        let id = lists.content_id()?;
        self.set(registry, id);
        Ok(id)
    }
}

impl Delta {
    /// The way from `base` to `result`. It compares every value.
    pub fn between(base: &Snapshot, result: &Snapshot, registry: &Registry) -> Result<Self, StateError> {
        let delta = Self::compare(base, &Lists::of_snapshot(result, registry)?, None, registry)?;
        result.known_id.set(registry, delta.result.id);
        Ok(delta)
    }

    /// The way from `base` to what `world` is now.
    ///
    /// If `base` is of this world, which has [tracked its writes](World::set_write_tracking) since, only those are compared.
    /// The first delta from a snapshot also reads all of it once; [`Snapshot::catch_up`] saves that.
    pub fn since(base: &Snapshot, world: &World, registry: &Registry) -> Result<Self, StateError> {
        let mut records = Records::default();
        records.capture(world, None, registry, Purpose::Delta)?;
        let present = Lists::of_world(world, &records, registry)?;
        Self::compare(base, &present, world.store.writes_since(&base.image), registry)
    }

    /// The way back, as for an undo. It is `None` for a delta that was read from bytes, which hold only the new values.
    pub fn reversed(&self) -> Option<Self> {
        let patches = self.patches.iter().map(|(name, patch)| Some((name.clone(), patch.reversed()?)));
        Some(Self { base: self.result, result: self.base, patches: patches.collect::<Option<_>>()? })
    }

    /// Whether the two states are equal, in their tick counts too.
    pub fn is_empty(&self) -> bool {
        self.patches.is_empty()
    }

    /// The [tick count](World::tick_count) of the state that it applies to.
    pub fn base_tick(&self) -> u64 {
        self.base.tick
    }

    /// The tick count of the state that it leads to.
    pub fn result_tick(&self) -> u64 {
        self.result.tick
    }

    fn compare(
        base: &Snapshot,
        new: &Lists<'_>,
        writes: Option<WritesSince>,
        registry: &Registry,
    ) -> Result<Self, StateError> {
        let old = Lists::of_snapshot(base, registry)?;
        let base_id = base.known_id.get_or_compute(&old, registry)?;
        let mut id = base_id;
        let mut patches = Vec::new();
        for name in BTreeSet::from_iter(old.names().chain(new.names())) {
            let patch = patch::find(name, &old, new, writes, &mut id)?;
            if !patch.splices.is_empty() {
                patches.push((name.clone(), patch));
            }
        }
        Ok(Self { base: End { tick: old.tick, id: base_id }, result: End { tick: new.tick, id }, patches })
    }
}

impl Snapshot {
    /// Becomes a snapshot of `world` alone, and returns the way from what it was. If that fails, it stays as it was.
    ///
    /// For a stream of deltas from a world that [tracks its writes](World::set_write_tracking), the cost follows what changed.
    pub fn catch_up(&mut self, world: &World, registry: &Registry) -> Result<Delta, StateError> {
        let delta = Delta::since(self, world, registry)?;
        world.snapshot_into(registry, self)?;
        self.known_id.set(registry, delta.result.id);
        Ok(delta)
    }
}

impl fmt::Debug for Delta {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let ticks = self.base.tick..self.result.tick;
        let values: usize = self.patches.iter().map(|(_, patch)| patch.inserted.len()).sum();
        f.debug_struct("Delta").field("ticks", &ticks).field("values", &values).finish_non_exhaustive()
    }
}
