//! The members and lists of a world's collectors.
//!
//! A record goes back to the very collector that it came from. Failing that, a system's goes to the same parameter of
//! that system, and in another world the others are paired in the order they were made.

use super::systems::{ReaderAddress, Seating};
use super::{Recycled, refill};
use crate::world::World;
use crate::world::changes::collector::{Collection, Contents, Pending, Tracker, Transition};
use heddle_storage::{Entity, Stamp};
use std::sync::Weak;

#[derive(Default)]
pub(super) struct Collectors(pub(super) Recycled<CollectorRecord>);

#[derive(Default)]
pub(super) struct CollectorRecord {
    /// Dangling in what was loaded.
    pub(super) identity: Weak<()>,
    /// `None` for a collector that the user holds, or that another schedule does.
    pub(super) seat: Option<ReaderAddress>,
    pub(super) is_users: bool,
    pub(super) members: Vec<Entity>,
    pub(super) pending: Vec<(Entity, Pending)>,
    pub(super) entered: Vec<Entity>,
    pub(super) left: Vec<Entity>,
    pub(super) changed: Vec<Entity>,
    pub(super) flushed_at: Stamp,
}

/// The living collectors with their places, oldest first. It allocates nothing.
fn trackers(world: &World) -> impl Iterator<Item = (usize, &Tracker)> {
    let oldest_from = |serial: u64| {
        let present =
            world.collectors.0.iter().enumerate().filter_map(|(index, tracker)| Some((index, tracker.as_ref()?)));
        let later = present.filter(|(_, tracker)| tracker.alive.strong_count() > 0 && tracker.serial >= serial);
        later.min_by_key(|(_, tracker)| tracker.serial)
    };
    std::iter::successors(oldest_from(0), move |(_, tracker)| oldest_from(tracker.serial + 1))
}

impl CollectorRecord {
    fn capture(&mut self, collection: &Collection) {
        self.members.clone_from(&collection.members.entities);
        let pending = &collection.pending;
        refill(&mut self.pending, pending.entities.iter().copied().zip(pending.values.iter().copied()));
        self.entered.clone_from(&collection.entered);
        self.left.clone_from(&collection.left);
        self.changed.clone_from(&collection.changed);
        self.flushed_at = collection.flushed_at;
    }

    fn restore(&self, collection: &mut Collection) {
        if collection.members.entities != self.members {
            collection.members.clear();
            self.members.iter().for_each(|&entity| *collection.members.entry(entity, ()));
        }
        collection.pending.clear();
        self.pending.iter().for_each(|&(entity, pending)| _ = collection.pending.entry(entity, pending));
        collection.entered.clone_from(&self.entered);
        collection.left.clone_from(&self.left);
        collection.changed.clone_from(&self.changed);
        collection.flushed_at = self.flushed_at;
    }
}

impl Collectors {
    pub(super) fn capture(&mut self, world: &World, seating: Option<Seating<'_>>) {
        self.0.clear();
        for (index, tracker) in trackers(world) {
            let record = self.0.reuse();
            record.identity = tracker.alive.clone();
            record.is_users = matches!(tracker.contents, Contents::Bare(_));
            let mut seats = seating.into_iter().flat_map(|seating| seating.seats(|binding| &binding.collectors));
            record.seat = seats.find(|(_, collector)| collector.index == index).map(|(seat, _)| seat);
            match &tracker.contents {
                Contents::Bare(collection) => record.capture(collection),
                // The lock is held only if a system leaked its parameter.
                Contents::OfSystem(shared) => {
                    record.capture(shared.try_lock().as_deref().unwrap_or(&Collection::default()))
                }
            }
        }
    }

    /// A collector with no record, or whose record disagrees with its filter, starts anew.
    pub(super) fn restore(&self, world: &mut World, seating: Option<Seating<'_>>, is_same_world: bool) {
        world.collectors.sweep();
        let users = self.0.iter().filter(|record| record.is_users && !is_same_world);
        for index in 0..world.collectors.0.len() {
            let Some(mut tracker) = world.collectors.0[index].take() else { continue };
            let is_seated = |record: &&CollectorRecord| {
                let held = || seating?.binding(record.seat?)?.collectors.get(record.seat?.index);
                held().is_some_and(|collector| collector.index == index)
            };
            let is_older_user =
                |other: &&Tracker| other.serial < tracker.serial && matches!(other.contents, Contents::Bare(_));
            let rank = world.collectors.0.iter().flatten().filter(is_older_user).count();
            let record = self.0.iter().find(|record| record.identity.ptr_eq(&tracker.alive)).or_else(|| {
                if matches!(tracker.contents, Contents::Bare(_)) {
                    users.clone().nth(rank)
                } else {
                    self.0.iter().find(is_seated)
                }
            });
            record.inspect(|record| record.restore(tracker.contents.get_mut()));
            if record.is_none() || !agrees(world, &mut tracker) {
                *tracker.contents.get_mut() = world.collect_matches(&tracker.options);
            }
            world.collectors.0[index] = Some(tracker);
        }
    }
}

/// Whether a flush would leave the collector with exactly the entities that match.
fn agrees(world: &World, tracker: &mut Tracker) -> bool {
    let (filter, collection) = (&tracker.options.filter, &*tracker.contents.get_mut());
    let transition = |entity| collection.pending.get(entity).map(|pending| pending.transition);
    let staying = collection.members().iter().filter(|&&entity| transition(entity) != Some(Transition::Left));
    let is_joining = |&&entity: &&Entity| {
        matches!(transition(entity), Some(Transition::Entered { .. })) && !collection.contains(entity)
    };
    let mut members = staying.chain(collection.pending.entities.iter().filter(is_joining));
    let count = members.try_fold(0, |count, &entity| world.store.matches(entity, filter).then_some(count + 1));
    count == Some(world.query::<Entity>().matching(filter).count())
}
