//! Settles the serial order: the given order, adjusted by constraints.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

/// Constraints on the items `0..len`.
///
/// Extra *junction* points let many items follow many others with a linear number of constraints.
#[derive(Debug)]
pub struct Ordering {
    items: usize,
    /// For each point, those that must come after it. The items are the first points.
    followers: Vec<Vec<usize>>,
    /// For each point, those that move up to its place.
    pulled: Vec<Vec<usize>>,
}

/// Items of which each must come after the next, and the last after the first.
#[derive(Debug, PartialEq, Eq)]
pub struct Cycle(pub Vec<usize>);

impl Ordering {
    /// `items` items and no constraint.
    pub fn new(items: usize) -> Self {
        Self { items, followers: vec![Vec::new(); items], pulled: vec![Vec::new(); items] }
    }

    /// Adds a point that takes part in constraints but not in the result.
    pub fn junction(&mut self) -> usize {
        self.followers.push(Vec::new());
        self.pulled.push(Vec::new());
        self.followers.len() - 1
    }

    /// Puts `first` somewhere before `then`.
    pub fn require(&mut self, first: usize, then: usize) {
        self.followers[first].push(then);
    }

    /// Puts `first` before `then` by moving it up to the place of `then`, rather than by making `then` wait for it.
    pub fn pull(&mut self, first: usize, then: usize) {
        self.require(first, then);
        self.pulled[then].push(first);
    }

    /// For each point, the lowest item among itself and those that it is pulled to.
    fn places(&self) -> Vec<usize> {
        const UNPLACED: usize = usize::MAX;
        let mut places = vec![UNPLACED; self.followers.len()];
        let mut reached = Vec::new();
        for item in 0..self.items {
            reached.push(item);
            while let Some(point) = reached.pop() {
                if places[point] == UNPLACED {
                    places[point] = item;
                    reached.extend(&self.pulled[point]);
                }
            }
        }
        places
    }

    /// At each step, takes the item with the lowest place whose constraints are met.
    pub fn solve(&self) -> Result<Vec<usize>, Cycle> {
        let places = self.places();
        let mut unmet = vec![0usize; self.followers.len()];
        for &then in self.followers.iter().flatten() {
            unmet[then] += 1;
        }
        // Junctions go first, so that they delay nothing.
        let entry = |point: usize| Reverse((point < self.items, places[point], point));
        let mut free: BinaryHeap<_> = (0..unmet.len()).filter(|&point| unmet[point] == 0).map(entry).collect();
        let mut order = Vec::with_capacity(self.items);
        while let Some(Reverse((is_item, _, point))) = free.pop() {
            if is_item {
                order.push(point);
            }
            for &then in &self.followers[point] {
                unmet[then] -= 1;
                if unmet[then] == 0 {
                    free.push(entry(then));
                }
            }
        }
        match unmet[..self.items].iter().position(|&count| count > 0) {
            None => Ok(order),
            Some(stuck) => Err(self.cycle_behind(stuck, &unmet)),
        }
    }

    /// Every stuck point follows another, so walking backwards must close a loop.
    fn cycle_behind(&self, mut point: usize, unmet: &[usize]) -> Cycle {
        let mut leader = vec![0; unmet.len()];
        for first in (0..unmet.len()).filter(|&first| unmet[first] > 0) {
            for &then in &self.followers[first] {
                leader[then] = first;
            }
        }
        let mut path = Vec::new();
        let mut seen_at = vec![None; unmet.len()];
        loop {
            if let Some(start) = seen_at[point] {
                return Cycle(path.drain(start..).filter(|&point| point < self.items).collect());
            }
            seen_at[point] = Some(path.len());
            path.push(point);
            point = leader[point];
        }
    }
}
