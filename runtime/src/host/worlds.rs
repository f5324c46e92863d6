//! The worlds of a runtime, in the order they were added, and found by id without a search.

use crate::base::{Error, WorldPlace};
use crate::world::{World, WorldId};
use rustc_hash::FxHashMap;
use std::collections::VecDeque;

/// Counts the worlds that a runtime has been given.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
struct Arrival(u64);

/// Both queues have the same order. They are queues so that the oldest world leaves as cheaply as the newest.
#[derive(Default)]
pub(super) struct HostedWorlds {
    worlds: VecDeque<World>,
    /// When each place was filled, and with which world.
    arrivals: VecDeque<(Arrival, WorldId)>,
    /// Only a hint, because user code with `&mut World` can put another world in a place.
    by_id: FxHashMap<WorldId, Arrival>,
    next: Arrival,
}

impl HostedWorlds {
    pub(super) fn push(&mut self, world: World) {
        self.by_id.insert(world.id(), self.next);
        self.arrivals.push_back((self.next, world.id()));
        self.worlds.push_back(world);
        self.next.0 += 1;
    }

    fn place_of(&self, id: WorldId) -> Result<usize, Error> {
        if let Some(arrival) = self.by_id.get(&id)
            && let Ok(place) = self.arrivals.binary_search_by_key(arrival, |&(arrival, _)| arrival)
            && self.worlds[place].id() == id
        {
            return Ok(place);
        }
        self.worlds.iter().position(|world| world.id() == id).ok_or(Error::UnknownWorld)
    }

    /// `None` if there is no other world to tell it from.
    pub(super) fn place_among_several(&self, id: WorldId) -> Option<WorldPlace> {
        let worlds = self.worlds.len();
        self.place_of(id).ok().filter(|_| worlds > 1).map(|place| WorldPlace { place, worlds })
    }

    pub(super) fn get(&self, id: WorldId) -> Result<&World, Error> {
        Ok(&self.worlds[self.place_of(id)?])
    }

    pub(super) fn get_mut(&mut self, id: WorldId) -> Result<&mut World, Error> {
        let place = self.place_of(id)?;
        Ok(&mut self.worlds[place])
    }

    pub(super) fn remove(&mut self, id: WorldId) -> Result<World, Error> {
        let place = self.place_of(id)?;
        if let Some((_, first_holder)) = self.arrivals.remove(place) {
            self.by_id.remove(&first_holder);
        }
        Ok(self.worlds.remove(place).expect("the place was found"))
    }

    pub(super) fn iter(&self) -> impl ExactSizeIterator<Item = &World> {
        self.worlds.iter()
    }

    pub(super) fn iter_mut(&mut self) -> impl ExactSizeIterator<Item = &mut World> {
        self.worlds.iter_mut()
    }

    pub(super) fn as_mut_slice(&mut self) -> &mut [World] {
        self.worlds.make_contiguous()
    }
}
