//! What the systems that each exercise one feature do.

use super::systems::{Turn, unread};
use super::{Model, Time, random};
use crate::program::*;
use std::collections::BTreeMap;

impl Model<'_> {
    /// Returns the first row that fails, if it is a row system.
    pub(super) fn use_feature(&mut self, feature: Feature, turn: &mut Turn<'_>, time: Time) -> Option<Id> {
        let rows = self.rows(turn);
        match feature {
            Feature::Draw => {
                let earlier_runs = turn.memory.count_run(self.world.tick);
                let moment = time.own_step.map_or((self.world.tick, earlier_runs), |step| (step, 0));
                let (seed, name) = (self.seed, turn.name);
                return self.write_rows(turn, rows, |_, id, _| random::first_draw(seed, moment, name, id));
            }
            Feature::Follow => return self.write_rows(turn, rows, |model, id, _| model.follow(id)),
            Feature::Search => return self.write_rows(turn, rows, |model, _, bits| model.search(bits)),
            Feature::Weigh => return self.weigh(turn, rows),
            Feature::Sum => {
                let lines = rows.iter().map(|&(id, bits)| line(turn.script.value(id, bits, 0)));
                let (slope, offset) = lines.reduce(chain).unwrap_or_default();
                self.notes.push((turn.name.to_owned(), vec![slope, offset]));
            }
            Feature::Emit => {
                for (id, bits) in rows {
                    let value = turn.script.value(id, bits, 0);
                    self.flows.push((pick(&self.founders, value), float(value)));
                }
            }
            Feature::Absorb => self.absorb(turn, rows),
            Feature::Propagate => {
                let (rows, mut done) = (BTreeMap::from_iter(rows), BTreeMap::new());
                for &id in rows.keys() {
                    self.propagate_to(id, turn, &rows, &mut done);
                }
            }
            Feature::WatchTies => {
                for (log, read) in self.world.ties.events.iter().zip(&mut turn.memory.tie_events_read) {
                    self.notes.push((turn.name.to_owned(), unread(log, read)));
                }
            }
            Feature::Claim => self.claim(turn, rows),
            Feature::TakeTurns => {
                let mut ids = Vec::from_iter(rows.iter().map(|row| row.0));
                ids.sort_unstable();
                self.notes.push((turn.name.to_owned(), ids));
            }
        }
        None
    }

    fn write_own(&mut self, turn: &Turn<'_>, id: Id, bits: u64) {
        self.world.write(id, SIGNATURES[turn.script.signature].own, bits, turn.now);
    }

    fn write_rows(
        &mut self,
        turn: &Turn<'_>,
        rows: Vec<(Id, u64)>,
        input: impl Fn(&Self, Id, u64) -> u64,
    ) -> Option<Id> {
        let mut failure = None;
        for (id, bits) in rows {
            let value = turn.script.value(id, bits, input(self, id, bits));
            self.write_own(turn, id, value);
            failure = failure.or(turn.script.fails(value).then_some(id));
        }
        failure
    }

    fn follow(&self, id: Id) -> u64 {
        let ties = &self.world.ties;
        let mut seen = vec![ties.parent(id).unwrap_or(0)];
        for (target, weight) in ties.edges_from(PLAIN, id).chain(ties.edges_from(PAIRING, id)) {
            seen.extend([target, weight.to_bits().into()]);
        }
        seen.extend(ties.edges_to(PLAIN, id));
        digest(seen)
    }

    fn search(&self, bits: u64) -> u64 {
        if !bits.is_multiple_of(SEARCHES_ONE_IN) {
            return 0;
        }
        let wanted = bits / SEARCHES_ONE_IN;
        let mut indexed = Vec::from_iter(self.world.column(2));
        indexed.sort_by_key(|&(id, _)| id as u32);
        let mut placed = Vec::new();
        for &(id, other) in &indexed {
            let distance = self.distance_squared(point(wanted), point(other));
            if !distance.is_nan() {
                placed.push((id, distance));
            }
        }

        let mut seen = Vec::from_iter(indexed.iter().filter(|other| key(other.1) == key(wanted)).map(|other| other.0));
        seen.extend(placed.iter().filter(|other| other.1 <= SEARCH_RADIUS * SEARCH_RADIUS).map(|other| other.0));
        placed.sort_by(|a, b| a.1.total_cmp(&b.1));
        seen.extend(placed.iter().take(SEARCH_COUNT).map(|other| other.0));
        digest(seen)
    }

    fn distance_squared(&self, from: [f32; 2], to: [f32; 2]) -> f32 {
        let mut sum = 0.0;
        for axis in 0..2 {
            let straight = (from[axis] - to[axis]).abs();
            let shortest = if self.program.is_wrapped && straight > SIDE / 2.0 { SIDE - straight } else { straight };
            sum += shortest * shortest;
        }
        sum
    }

    fn weigh(&mut self, turn: &Turn<'_>, rows: Vec<(Id, u64)>) -> Option<Id> {
        let mut failure = None;
        for (id, bits) in rows {
            let value = turn.script.value(id, bits, 0);
            for edge in self.world.ties.edges[PLAIN].iter_mut().filter(|edge| edge.source == id) {
                edge.weight = reweighed(edge.weight, value);
            }
            failure = failure.or(turn.script.fails(value).then_some(id));
        }
        failure
    }

    fn absorb(&mut self, turn: &Turn<'_>, rows: Vec<(Id, u64)>) {
        let mut rows = BTreeMap::from_iter(rows);
        let mut dropped = 0;
        for (target, flow) in std::mem::take(&mut self.flows) {
            match rows.get_mut(&target) {
                Some(bits) => {
                    *bits = absorbed(*bits, flow);
                    self.write_own(turn, target, *bits);
                }
                None => dropped += 1,
            }
        }
        self.notes.push((turn.name.to_owned(), vec![dropped]));
    }

    /// Writes the row of `id`, after that of its parent, and returns its new value.
    fn propagate_to(&mut self, id: Id, turn: &Turn<'_>, rows: &BTreeMap<Id, u64>, done: &mut BTreeMap<Id, u64>) -> u64 {
        if let Some(&value) = done.get(&id) {
            return value;
        }
        let parent = self.world.ties.parent(id).filter(|parent| rows.contains_key(parent));
        let above = parent.map_or(0, |parent| self.propagate_to(parent, turn, rows, done));
        let value = turn.script.value(id, rows[&id], above);
        self.write_own(turn, id, value);
        done.insert(id, value);
        value
    }

    fn claim(&mut self, turn: &Turn<'_>, mut rows: Vec<(Id, u64)>) {
        rows.sort_by_key(|&(id, bits)| std::cmp::Reverse(turn.script.value(id, bits, 0)));
        let mut taken = [0; SEATS as usize];
        for (id, bits) in rows {
            let seat = bits % SEATS;
            let has_won = taken[seat as usize] < seat_capacity(seat);
            taken[seat as usize] += 1;
            self.write_own(turn, id, turn.script.value(id, bits, has_won.into()));
        }
    }
}
