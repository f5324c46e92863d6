//! Which snapshots are of a world's own past, and the handles that die with an abandoned future.
//!
//! A restore makes a world give out the same handles again, so a plain handle cannot tell its entity from the one that
//! took its place. A tracked handle can, because each restore ends those whose entities it has made unborn.

use super::{World, WorldId};
use crate::base::Error;
use heddle_storage::{Entity, Store};
use parking_lot::Mutex;
use rustc_hash::FxHashMap;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, Weak};

/// A handle, to keep outside the world, that never names another entity than the one it was made for.
///
/// It ends for good when a restore goes back to before its entity was spawned. So it does at a load, and at a restore
/// of another world's snapshot, or of one from a future that was abandoned before the handle was made: the entity that
/// has the same id there may be another.
///
/// ```
/// # use heddle_ecs::prelude::*;
/// let (mut world, registry) = (World::new(), Registry::new());
/// let before = world.snapshot(&registry)?;
/// let predicted = world.spawn(());
/// let tracked = world.track(predicted)?;
///
/// world.restore(&registry, &before)?;
/// assert_eq!(world.spawn(()), predicted);
/// assert_eq!(tracked.get(&world), None);
/// # Ok::<(), heddle_ecs::StateError>(())
/// ```
#[derive(Clone, Debug)]
pub struct TrackedEntity(Arc<Tracked>);

#[derive(Debug)]
struct Tracked {
    world: WorldId,
    entity: Entity,
    /// How many snapshots had been taken of the world when the handle was made.
    snapshots_before: u64,
    has_ended: AtomicBool,
}

/// What a world knows of its snapshots and tracked handles. Both are made through `&World`, hence the locks.
#[derive(Default)]
pub(crate) struct Lineage {
    snapshots_taken: AtomicU64,
    snapshots: Mutex<Vec<Weak<MomentCell>>>,
    handles: Mutex<Vec<Weak<Tracked>>>,
    /// How often a schedule edit has been queued with none waiting. With the length of the queue, it names its contents.
    pub(crate) edit_batch: u64,
}

/// When in the life of a world a snapshot was taken.
#[derive(Clone, Default)]
pub(crate) struct Moment {
    /// A cell for each world that has filled the snapshot, so that filling it again allocates nothing.
    cells: FxHashMap<WorldId, Arc<MomentCell>>,
}

#[derive(Default)]
struct MomentCell {
    /// Which snapshot of its world this is, from 1.
    number: AtomicU64,
    /// A restore has since left the line of states that it is on.
    is_abandoned: AtomicBool,
}

/// Appends `item`. Dropped entries are cleared out only before the list grows, which keeps the cost constant on average.
fn push_weak<T>(list: &mut Vec<Weak<T>>, item: &Arc<T>) {
    if list.len() == list.capacity() {
        list.retain(|entry| entry.strong_count() > 0);
        list.reserve(list.len());
    }
    list.push(Arc::downgrade(item));
}

impl TrackedEntity {
    /// The entity, if `world` is its world and it is alive there.
    pub fn get(&self, world: &World) -> Option<Entity> {
        let Tracked { entity, has_ended, .. } = &*self.0;
        (self.0.world == world.id() && !has_ended.load(Relaxed) && world.is_alive(*entity)).then_some(*entity)
    }
}

impl World {
    /// A handle to `entity` that, unlike a [sealed](Self::seal) one, dies if a restore takes back the entity's spawn.
    pub fn track(&self, entity: Entity) -> Result<TrackedEntity, Error> {
        self.check_alive(entity)?;
        let snapshots_before = self.lineage.snapshots_taken.load(Relaxed);
        let tracked = Arc::new(Tracked { world: self.id(), entity, snapshots_before, has_ended: false.into() });
        push_weak(&mut self.lineage.handles.lock(), &tracked);
        Ok(TrackedEntity(tracked))
    }
}

impl Moment {
    /// Becomes the present moment of `world`.
    pub(crate) fn capture(&mut self, world: &World) {
        // A cell that a clone of the snapshot shares must go on describing that clone.
        if self.cells.get(&world.id()).is_none_or(|cell| Arc::strong_count(cell) > 1) {
            if self.cells.len() == self.cells.capacity() {
                // Only its world holds a cell weakly.
                self.cells.retain(|_, cell| Arc::weak_count(cell) > 0);
            }
            let cell = Arc::default();
            push_weak(&mut world.lineage.snapshots.lock(), &cell);
            self.cells.insert(world.id(), cell);
        }
        let cell = &self.cells[&world.id()];
        cell.number.store(world.lineage.snapshots_taken.fetch_add(1, Relaxed) + 1, Relaxed);
        cell.is_abandoned.store(false, Relaxed);
    }

    /// Whether `world`, which it was captured from, came to its present state by way of this moment.
    pub(crate) fn is_in_past_of(&self, world: WorldId) -> bool {
        self.cells.get(&world).is_some_and(|cell| !cell.is_abandoned.load(Relaxed))
    }
}

impl Lineage {
    /// Takes note that the world `id` is about to go to `moment`, or with `None` to a state that was never its own.
    pub(crate) fn go_to(&mut self, id: WorldId, moment: Option<&Moment>) {
        let cell = moment.and_then(|moment| moment.cells.get(&id));
        let number = cell.map_or(0, |cell| cell.number.load(Relaxed));
        let is_in_past = moment.is_some_and(|moment| moment.is_in_past_of(id));
        for other in self.snapshots.get_mut().iter().filter_map(Weak::upgrade) {
            let other_number = other.number.load(Relaxed);
            if other_number > number || !is_in_past {
                other.is_abandoned.store(other_number != number, Relaxed);
            }
        }
        if !is_in_past {
            // A handle that is older than the snapshot, and has not ended, was good when the snapshot was taken.
            self.end_handles(|handle| handle.snapshots_before >= number);
        }
    }

    /// Takes note that the world may have left the line of states that its snapshots so far are on.
    #[cfg(feature = "serde")]
    pub(crate) fn abandon_snapshots(&mut self) {
        for snapshot in self.snapshots.get_mut().iter().filter_map(Weak::upgrade) {
            snapshot.is_abandoned.store(true, Relaxed);
        }
    }

    /// Ends the handles whose entities the restored `store` has yet to spawn.
    pub(crate) fn end_unborn(&mut self, store: &Store) {
        self.end_handles(|handle| !store.has_spawned(handle.entity));
    }

    fn end_handles(&mut self, must_end: impl Fn(&Tracked) -> bool) {
        self.handles.get_mut().retain(|handle| {
            let Some(handle) = handle.upgrade() else { return false };
            let ends = must_end(&handle);
            handle.has_ended.store(ends, Relaxed);
            !ends
        });
    }
}
