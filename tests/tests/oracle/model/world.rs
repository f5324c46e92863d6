//! The plainest world that has Heddle's documented ids and order. It uses nothing of Heddle.

use super::phases::Phases;
use super::ties::Ties;
use crate::program::*;
use std::array::from_fn;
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
type Shape = ([bool; KINDS], bool, u64);

#[derive(Default)]
pub struct ModelWorld {
    /// Each slot's version, and its entity if that is alive.
    slots: Vec<(u64, Option<Record>)>,
    free: Vec<usize>,
    /// None is empty; they stand in the order they were filled.
    tables: Vec<(Shape, Vec<Id>)>,
    clock: u64,
    pub tick: u64,
    pub ties: Ties,
    pub phases: Phases,
    pub events: Vec<u64>,
    /// The events that wait, each with the tick that it is due in.
    later_events: Vec<(u64, u64)>,
    /// How many removals of a required kind were refused.
    pub refusals: usize,
    pub removals: [Vec<Id>; KINDS],
    /// By kind: each entity, every time an operation leaves it unwanted by that kind's collectors.
    pub lapses: [Vec<Id>; VALUE_KINDS],
    /// What handlers of kind 0 and of events would be told.
    pub handled: Vec<Vec<u64>>,
    /// The calls of the hooks of [`HOOKED`]: an entity, and whether it has gained the tag.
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
        (from_fn(|kind| self.values[kind].is_some() && !PACKED_KINDS.contains(&kind)), self.enabled, self.mask)
    }

    pub fn fits(&self, narrowing: Narrowing) -> bool {
        (self.enabled || narrowing.includes_disabled)
            && narrowing.mask.is_none_or(|mask| mask & self.mask != 0)
            && narrowing.none_of.is_none_or(|kind| self.values[kind].is_none())
    }

    /// Whether a collector of `kind` wants it.
    pub fn is_collected(&self, kind: Kind) -> bool {
        self.enabled && self.values[kind].is_some() && self.values[TAG].is_none()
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

    pub fn passes(&self, id: Id, rule: &Rule, since: u64) -> bool {
        let values = &self.get(id).unwrap().values;
        match *rule {
            Rule::With(kind) => values[kind].is_some(),
            Rule::Without(kind) => values[kind].is_none(),
            Rule::Added(kind) => values[kind].is_some_and(|value| value.added_at > since),
            Rule::Changed(kind) => values[kind].is_some_and(|value| value.changed_at > since),
            Rule::HasTarget(tie) => self.ties.edges_from(tie, id).next().is_some(),
            Rule::HasSource(tie) => self.ties.edges_to(tie, id).next().is_some(),
            Rule::All(rules) => rules.iter().all(|rule| self.passes(id, rule, since)),
            Rule::Any(rules) => rules.iter().any(|rule| self.passes(id, rule, since)),
        }
    }

    /// The enabled entities that have `kind`, with their values, in iteration order.
    pub fn column(&self, kind: Kind) -> impl Iterator<Item = (Id, u64)> {
        self.ids().filter_map(move |id| Some((id, self.get(id).filter(|record| record.enabled)?.bits(kind)?)))
    }

    pub fn begin_tick(&mut self, tick: u64) {
        self.tick = tick;
        for (due, event) in std::mem::take(&mut self.later_events) {
            self.apply(Order::Send { event, delay: due - tick });
        }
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
        if old_values[HOOKED].is_some() != record.values[HOOKED].is_some() {
            self.hooked.push(vec![id, u64::from(old_values[HOOKED].is_none())]);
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
        for &kind in kinds {
            set(&mut record, kind, bits, now);
        }
        self.handled.extend(kinds.contains(&0).then(|| vec![id, 0]));
        self.hooked.extend(kinds.contains(&HOOKED).then(|| vec![id, 1]));
        self.enter_table(id, record.shape());
        self.slots[slot].1 = Some(record);
        id
    }

    pub fn despawn(&mut self, root: Id, with_children: bool) -> Option<()> {
        self.get(root)?;
        for id in self.ties.deaths(root, with_children) {
            // Passing through the table of no types leaves that table as it was.
            self.change(id, |record| record.values = [None; KINDS])?;
            let record = self.slots[slot_of(id)].1.take().unwrap();
            self.leave_table(id, record.shape());
            self.slots[slot_of(id)].0 += 1;
            self.free.push(slot_of(id));
            self.ties.forget(id);
        }
        Some(())
    }

    fn alive(&self, id: Id) -> Option<Id> {
        self.get(id).map(|_| id)
    }

    /// What `subject::orders::PREFAB` holds.
    fn instantiate(&mut self, value: u64) -> Option<()> {
        let root = self.spawn(&[0, 1], DEFAULT_BITS);
        self.write(root, 0, value, self.clock);
        let limb = self.spawn(&[DEMANDING], 0);
        let tip = self.spawn(&[HOOKED, REFERENCE], limb);
        self.ties.link(limb, Some(root))?;
        self.ties.link(tip, Some(limb))?;
        self.ties.relate(PLAIN, root, tip, 0.5)?;
        self.ties.relate(CASCADING, tip, root, 1.5)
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
            Order::Remove(id, kind) if REQUIRED.contains(&kind) && self.get(id)?.bits(DEMANDING).is_some() => {
                self.refusals += 1;
            }
            Order::Remove(id, kind) => self.change(id, |record| record.values[kind] = None)?,
            Order::Despawn(id) => self.despawn(id, false)?,
            Order::Enable(id, enabled) => self.change(id, |record| record.enabled = enabled)?,
            Order::Mask(id, mask) => self.change(id, |record| record.mask = mask)?,
            Order::Send { event, delay: 0 } => {
                self.events.push(event);
                self.handled.push(vec![event]);
            }
            Order::Send { event, delay } => self.later_events.push((self.tick + delay, event)),
            Order::SpawnChild { parent, value } => {
                self.alive(parent)?;
                let child = self.spawn(BUNDLES[0], value);
                self.ties.link(child, Some(parent))?;
            }
            Order::SetParent { child, parent: None } => self.ties.link(self.alive(child)?, None)?,
            Order::SetParent { child, parent: Some(parent) } => {
                self.ties.link(self.alive(child)?, Some(self.alive(parent)?))?;
            }
            Order::DespawnTree(id) => self.despawn(id, true)?,
            Order::Relate { tie, source, target, weight } => {
                self.ties.relate(tie, self.alive(source)?, self.alive(target)?, weight)?;
            }
            Order::Unrelate { tie, source, target } => self.ties.unrelate(tie, self.alive(source)?, target),
            Order::UnrelateSources { tie, target } => self.ties.unrelate_sources(tie, self.alive(target)?),
            Order::Instantiate(value) => self.instantiate(value)?,
            Order::ChangePhase(change) => self.phases.requested = Some(change),
        }
        Some(())
    }
}

fn set(record: &mut Record, kind: Kind, bits: u64, now: u64) {
    let added_at = record.values[kind].map_or(now, |value| value.added_at);
    let bits = match kind {
        TAG | HOOKED | DEMANDING => 0,
        SCOPE => bits % PHASES,
        _ => bits,
    };
    record.values[kind] = Some(Value { bits, added_at, changed_at: now });
    if kind == DEMANDING {
        for required in REQUIRED {
            record.values[required].get_or_insert(Value { bits: DEFAULT_BITS, added_at: now, changed_at: now });
        }
    }
}
