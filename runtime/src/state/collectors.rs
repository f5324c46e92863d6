//! The members and lists of a world's collectors.
//!
//! In the world that it came from, a record goes back to its very collector. Otherwise a system's record goes to that
//! system, and the user's own are paired by name, or in the order they were made.

use super::systems::{BoundSystems, ReaderAddress, Systems};
use super::{MismatchKind, Recycled, StateReport};
use crate::world::World;
use crate::world::changes::collector::{Collection, CollectionLists, Contents};
use std::collections::{HashMap, HashSet, VecDeque};

const NAME_THEM: &str = "give each collector a name with `CollectorOptions::named`, and make them before the load";

/// One record for each living collector, oldest first.
#[derive(Clone, Default)]
pub(super) struct CollectorRecords(pub(super) Recycled<CollectorRecord>);

#[derive(Clone, Default)]
pub(super) struct CollectorRecord {
    /// The index and the serial number of its tracker, which mean something only in the world that it came from.
    pub(super) origin: (usize, u64),
    pub(super) name: Option<String>,
    pub(super) owner: CollectorOwner,
    pub(super) lists: CollectionLists,
}

#[derive(Clone, Copy, Default, PartialEq)]
pub(super) enum CollectorOwner {
    #[default]
    User,
    System(ReaderAddress),
    /// A system of a schedule that was not recorded.
    OtherSchedule,
}

/// For each tracker of a world, by its index, the index of the record that it gets.
pub(super) type Pairing = Vec<Option<usize>>;

/// Pairs two lists by their names, and those of one name in order. Gives each of `present` its index in `saved`.
///
/// If nothing saved has a name, names are not looked at: a program may have named its collectors since.
pub(super) fn pair_by_name(saved: &[Option<&str>], present: &[Option<&str>]) -> Vec<Option<usize>> {
    let uses_names = saved.iter().any(Option::is_some);
    let mut waiting: HashMap<Option<&str>, VecDeque<usize>> = HashMap::new();
    for (index, &name) in saved.iter().enumerate() {
        waiting.entry(name).or_default().push_back(index);
    }
    present.iter().map(|name| waiting.get_mut(&name.filter(|_| uses_names))?.pop_front()).collect()
}

/// What a report calls the user's collector that was made at `rank`, from 0.
fn title(name: Option<&str>, rank: usize) -> String {
    name.map_or_else(|| format!("#{}", rank + 1), str::to_owned)
}

impl CollectorRecords {
    pub(super) fn capture(&mut self, world: &World, bound: Option<BoundSystems<'_>>) {
        self.0.clear();
        for (index, tracker) in world.collectors.by_age() {
            let record = self.0.reuse();
            record.origin = (index, tracker.serial());
            match tracker.options().name() {
                Some(name) => name.clone_into(record.name.get_or_insert_default()),
                None => record.name = None,
            }
            record.owner = if tracker.is_users() { CollectorOwner::User } else { CollectorOwner::OtherSchedule };
            match &tracker.contents {
                Contents::Bare(collection) => collection.capture(&mut record.lists),
                Contents::OfSystem(shared) => match shared.try_lock() {
                    Some(collection) => collection.capture(&mut record.lists),
                    // The lock is held only if a system leaked its parameter.
                    None => Collection::default().capture(&mut record.lists),
                },
            }
        }
        let Some(bound) = bound.filter(|_| !self.0.is_empty()) else { return };
        for (address, collector) in bound.collectors() {
            let serial = world.collectors[collector.index].serial();
            if let Ok(index) = self.0.binary_search_by_key(&serial, |record| record.origin.1) {
                self.0[index].owner = CollectorOwner::System(address);
            }
        }
    }

    /// The records of the user's own collectors, each after its index.
    fn of_user(&self) -> impl Iterator<Item = (usize, &CollectorRecord)> + Clone {
        self.0.iter().enumerate().filter(|(_, record)| record.owner == CollectorOwner::User)
    }

    /// Finds the records of the collectors that exist whether or not a schedule has met the world.
    pub(super) fn pair(&self, world: &World, is_same_world: bool, pairing: &mut Pairing, report: &mut StateReport) {
        pairing.clear();
        pairing.resize(world.collectors.index_bound(), None);
        if is_same_world {
            for (number, record) in self.0.iter().enumerate() {
                let (index, serial) = record.origin;
                if world.collectors.get(index).is_some_and(|tracker| tracker.serial() == serial) {
                    pairing[index] = Some(number);
                }
            }
        } else {
            self.pair_with_other_world(world, pairing, report);
        }
        let users = world.collectors.by_age().filter(|(_, tracker)| tracker.is_users());
        for (rank, (index, tracker)) in users.enumerate() {
            if pairing[index].is_none() {
                let remedy = if is_same_world { "make it before the snapshot is taken" } else { NAME_THEM };
                let problem = "is not in the saved state, so all that match will enter it again";
                report.add(MismatchKind::Collector, &title(tracker.options().name(), rank), problem, remedy);
            }
        }
    }

    fn pair_with_other_world(&self, world: &World, pairing: &mut Pairing, report: &mut StateReport) {
        let users = world.collectors.by_age().filter(|(_, tracker)| tracker.is_users());
        let saved_names = self.of_user().map(|(_, record)| record.name.as_deref());
        let present_names = users.clone().map(|(_, tracker)| tracker.options().name());
        // The usual case needs no memory.
        if saved_names.clone().eq(present_names.clone()) {
            for ((index, _), (number, _)) in users.zip(self.of_user()) {
                pairing[index] = Some(number);
            }
            return;
        }
        let saved_names: Vec<_> = saved_names.collect();
        let present_names: Vec<_> = present_names.collect();
        let numbers: Vec<_> = self.of_user().map(|(number, _)| number).collect();
        let partners = pair_by_name(&saved_names, &present_names);
        let mut is_taken = vec![false; saved_names.len()];
        for ((index, _), partner) in users.zip(&partners) {
            if let &Some(rank) = partner {
                pairing[index] = Some(numbers[rank]);
                is_taken[rank] = true;
            }
        }

        // Where either side has some of a name left over, the order of that name's collectors proves nothing.
        let mut uneven = HashSet::new();
        for (rank, &name) in saved_names.iter().enumerate().filter(|&(rank, _)| !is_taken[rank]) {
            uneven.insert(name);
            let problem = "of the saved state has no counterpart, so its lists are dropped";
            report.add(MismatchKind::Collector, &title(name, rank), problem, NAME_THEM);
        }
        let uses_names = saved_names.iter().any(Option::is_some);
        for (name, _) in present_names.iter().zip(&partners).filter(|(_, partner)| partner.is_none()) {
            uneven.insert(name.filter(|_| uses_names));
        }
        for (rank, (&name, partner)) in present_names.iter().zip(&partners).enumerate() {
            if partner.is_some_and(|partner| uneven.contains(&saved_names[partner])) {
                let problem =
                    "is paired by the order of creation, but the saved state has another number of collectors";
                report.add(MismatchKind::Collector, &title(name, rank), problem, NAME_THEM);
            }
        }
    }

    /// Gives each collector its lists. One with no record, or whose record disagrees with its filter, starts anew.
    pub(super) fn restore(
        &self,
        world: &mut World,
        bound: Option<BoundSystems<'_>>,
        is_same_world: bool,
        pairing: &mut Pairing,
        report: &mut StateReport,
    ) {
        world.collectors.sweep();
        self.pair(world, is_same_world, pairing, report);
        for (number, record) in self.0.iter().enumerate() {
            if let CollectorOwner::System(address) = record.owner
                && let Some(collector) = bound.and_then(|bound| bound.collector(address))
            {
                pairing[collector.index].get_or_insert(number);
            }
        }
        for (index, &number) in pairing.iter().enumerate() {
            if world.collectors.get(index).is_none() {
                continue;
            }
            let tracker = &mut world.collectors[index];
            let Some(number) = number else {
                tracker.restart(&mut world.store);
                continue;
            };
            tracker.contents.get_mut().restore(&self.0[number].lists);
            if !tracker.agrees_with(&world.store) {
                tracker.restart(&mut world.store);
                self.report_disagreement(number, bound.map(BoundSystems::records), report);
            }
        }
    }

    /// Reports that the members in the record `number` are not those that its collector's filter gives.
    pub(super) fn report_disagreement(&self, number: usize, systems: Option<&Systems>, report: &mut StateReport) {
        let record = &self.0[number];
        let name = match (record.owner, systems) {
            (CollectorOwner::User, _) => {
                title(record.name.as_deref(), self.of_user().take_while(|&(other, _)| other < number).count())
            }
            (CollectorOwner::System(address), Some(systems)) => systems.name_at(address).to_owned(),
            // A schedule that is not restored is not told, and so neither is the user.
            _ => return,
        };
        let problem = "of the saved state has members that its filter does not give, so it starts anew";
        let remedy =
            "keep its filter as it was, on registered types, and tell it from others with `CollectorOptions::named`";
        report.add(MismatchKind::Collector, &name, problem, remedy);
    }
}
