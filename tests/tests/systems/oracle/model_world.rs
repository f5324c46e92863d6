//! The plainest world that has Heddle's documented ids and order. It uses nothing of Heddle.

use super::program::*;
use std::collections::BTreeSet;

#[derive(Clone, Copy)]
pub struct Value {
    pub bits: u64,
    added_at: u64,
    pub changed_at: u64,
}

pub struct Record {
    pub values: [Option<Value>; KINDS],
    pub enabled: bool,
    pub mask: u64,
}

/// What the entities of one table share.
type Shape = ([bool; TABLE_KINDS.len()], bool, u64);

#[derive(Default)]
pub struct ModelWorld {
    /// Each slot's version, and its entity if that is alive.
    slots: Vec<(u64, Option<Record>)>,
    free: Vec<usize>,
    /// None is empty; they stand in the order they were filled.
    tables: Vec<(Shape, Vec<Id>)>,
    clock: u64,
    pub events: Vec<u64>,
    pub removals: [Vec<Id>; KINDS],
    /// By kind: each entity, every time an operation leaves it unwanted by that kind's collectors.
    pub lapses: [Vec<Id>; VALUE_KINDS],
    /// What handlers of kind 0 and of events would be told.
    pub handled: Vec<Vec<u64>>,
    /// The calls of the hooks of kind 5: an entity, and whether it has gained the tag.
    pub hooked: Vec<Vec<u64>>,
}

fn slot_of(id: Id) -> usize {
    id as u32 as usize
}

impl Record {
    pub fn bits(&self, kind: Kind) -> Option<u64> {
        self.values[kind].map(|value| value.bits)
    }

    fn shape(&self) -> Shape {
        (TABLE_KINDS.map(|kind| self.values[kind].is_some()), self.enabled, self.mask)
    }

    pub fn passes(&self, rule: &Rule, since: u64) -> bool {
        match *rule {
            Rule::With(kind) => self.values[kind].is_some(),
            Rule::Without(kind) => self.values[kind].is_none(),
            Rule::Added(kind) => self.values[kind].is_some_and(|value| value.added_at > since),
            Rule::Changed(kind) => self.values[kind].is_some_and(|value| value.changed_at > since),
            Rule::All(rules) => rules.iter().all(|rule| self.passes(rule, since)),
            Rule::Any(rules) => rules.iter().any(|rule| self.passes(rule, since)),
        }
    }

    pub fn fits(&self, narrowing: Narrowing) -> bool {
        (self.enabled || narrowing.includes_disabled)
            && narrowing.mask.is_none_or(|mask| mask & self.mask != 0)
            && narrowing.none_of.is_none_or(|kind| self.values[kind].is_none())
    }

    /// Whether a collector of `kind` wants it.
    pub fn is_collected(&self, kind: Kind) -> bool {
        self.enabled && self.values[kind].is_some() && self.values[4].is_none()
    }
}

impl ModelWorld {
    /// A moment later than every one before.
    pub fn now(&mut self) -> u64 {
        self.clock += 1;
        self.clock
    }

    pub fn ids(&self) -> impl Iterator<Item = Id> {
        self.tables.iter().flat_map(|(_, rows)| rows).copied()
    }

    pub fn get(&self, id: Id) -> Option<&Record> {
        let (version, record) = &self.slots[slot_of(id)];
        record.as_ref().filter(|_| *version == id >> 32)
    }

    pub fn collected(&self, kind: Kind) -> BTreeSet<Id> {
        self.ids().filter(|&id| self.get(id).unwrap().is_collected(kind)).collect()
    }

    pub fn write(&mut self, id: Id, kind: Kind, bits: u64, now: u64) {
        let value = self.slots[slot_of(id)].1.as_mut().unwrap().values[kind].as_mut().unwrap();
        (value.bits, value.changed_at) = (bits, now);
    }

    fn enter_table(&mut self, id: Id, shape: Shape) {
        match self.tables.iter_mut().find(|table| table.0 == shape) {
            Some((_, rows)) => rows.push(id),
            None => self.tables.push((shape, vec![id])),
        }
    }

    fn leave_table(&mut self, id: Id, shape: Shape) {
        let (_, rows) = self.tables.iter_mut().find(|table| table.0 == shape).unwrap();
        rows.swap_remove(rows.iter().position(|&other| other == id).unwrap());
        self.tables.retain(|(_, rows)| !rows.is_empty());
    }

    /// Changes a living entity, moves it to the table that now fits, and notes what observers would see.
    fn change(&mut self, id: Id, edit: impl FnOnce(&mut Record)) -> Option<()> {
        let (old_shape, old_values) = self.get(id).map(|record| (record.shape(), record.values))?;
        let record = self.slots[slot_of(id)].1.as_mut().unwrap();
        edit(record);
        for (kind, lapses) in self.lapses.iter_mut().enumerate() {
            lapses.extend((!record.is_collected(kind)).then_some(id));
        }
        for (kind, removals) in self.removals.iter_mut().enumerate() {
            removals.extend((old_values[kind].is_some() && record.values[kind].is_none()).then_some(id));
        }
        match (old_values[0], record.values[0]) {
            (None, Some(_)) => self.handled.push(vec![id, 0]),
            (Some(old), Some(new)) if old.changed_at != new.changed_at => self.handled.push(vec![id, 1]),
            (Some(_), None) => self.handled.push(vec![id, 2]),
            _ => {}
        }
        if old_values[5].is_some() != record.values[5].is_some() {
            self.hooked.push(vec![id, u64::from(old_values[5].is_none())]);
        }
        let shape = record.shape();
        if shape != old_shape {
            self.leave_table(id, old_shape);
            self.enter_table(id, shape);
        }
        Some(())
    }

    pub fn spawn(&mut self, kinds: &[Kind], bits: u64) -> Id {
        let slot = self.free.pop().unwrap_or_else(|| {
            self.slots.push((1, None));
            self.slots.len() - 1
        });
        let (id, now) = (self.slots[slot].0 << 32 | slot as u64, self.now());
        let mut record = Record { values: [None; KINDS], enabled: true, mask: u64::MAX };
        kinds.iter().for_each(|&kind| set(&mut record, kind, bits, now));
        self.handled.extend(kinds.contains(&0).then(|| vec![id, 0]));
        self.hooked.extend(kinds.contains(&5).then(|| vec![id, 1]));
        self.enter_table(id, record.shape());
        self.slots[slot].1 = Some(record);
        id
    }

    fn despawn(&mut self, id: Id) -> Option<()> {
        // Passing through the table of no types leaves that table as it was.
        self.change(id, |record| record.values = [None; KINDS])?;
        let record = self.slots[slot_of(id)].1.take().unwrap();
        self.leave_table(id, record.shape());
        self.slots[slot_of(id)].0 += 1;
        self.free.push(slot_of(id));
        Some(())
    }

    /// `None` if the order counts as skipped.
    pub fn apply(&mut self, order: Order<Id>) -> Option<()> {
        let now = self.now();
        match order {
            Order::Spawn { bundle, value } => _ = self.spawn(BUNDLES[bundle], value),
            Order::SpawnPair(value) => {
                let first = self.spawn(BUNDLES[0], value);
                self.spawn(&[2], first);
                self.apply(Order::Insert(first, 3, value))?;
            }
            Order::Insert(id, kind, bits) => self.change(id, |record| set(record, kind, bits, now))?,
            Order::Edit(id, kind, bits) => self.write(id, kind, mix(self.get(id)?.bits(kind)?, bits), now),
            Order::Remove(id, kind) => self.change(id, |record| record.values[kind] = None)?,
            Order::Despawn(id) => self.despawn(id)?,
            Order::Enable(id, enabled) => self.change(id, |record| record.enabled = enabled)?,
            Order::Mask(id, mask) => self.change(id, |record| record.mask = mask)?,
            Order::Send(event) => {
                self.events.push(event);
                self.handled.push(vec![event]);
            }
        }
        Some(())
    }
}

fn set(record: &mut Record, kind: Kind, bits: u64, now: u64) {
    let added_at = record.values[kind].map_or(now, |value| value.added_at);
    record.values[kind] = Some(Value { bits: if kind < VALUE_KINDS { bits } else { 0 }, added_at, changed_at: now });
}
