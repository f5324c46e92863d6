//! The documented rules of storage, in plain vectors.

use crate::kinds::{Dense, Parts, Traits};
use crate::survey::{Row, Survey};
use heddle_ecs::Mask;
use std::collections::BTreeMap;

pub type Id = (u32, u32);

const DENSE: Traits = Dense::TRAITS[0];

#[derive(Default)]
pub struct Model {
    /// The tables that have rows, in the order they got their first.
    tables: Vec<Vec<Row>>,
    /// The handles that freed slots will give; the last goes first.
    free: Vec<Id>,
    slots: u32,
    dense: Vec<u32>,
}

fn shape(row: &Row) -> (Mask, bool, Vec<Traits>) {
    (row.mask, row.enabled, row.values.keys().copied().filter(|traits| !traits.is_packed).collect())
}

/// Gives `row` a value of each of `parts`.
pub fn put(row: &mut Row, parts: &[Traits], value: u32) {
    row.values.extend(parts.iter().map(|&traits| (traits, if traits.is_tag { 0 } else { value })));
}

impl Model {
    pub fn survey(&self) -> Survey {
        Survey { rows: self.tables.concat(), dense: self.dense.clone() }
    }

    fn find(&self, id: Id) -> Option<(usize, usize)> {
        let mut tables = self.tables.iter().enumerate();
        tables.find_map(|(table, rows)| Some((table, rows.iter().position(|row| row.id == id)?)))
    }

    pub fn has(&self, id: Id, traits: Traits) -> bool {
        self.find(id).is_some_and(|(table, row)| self.tables[table][row].values.contains_key(&traits))
    }

    fn push(&mut self, row: Row) {
        match self.tables.iter_mut().find(|rows| shape(&rows[0]) == shape(&row)) {
            Some(rows) => rows.push(row),
            None => self.tables.push(vec![row]),
        }
    }

    fn take(&mut self, (table, row): (usize, usize)) -> Row {
        let row = self.tables[table].swap_remove(row);
        self.tables.retain(|rows| !rows.is_empty());
        row
    }

    fn set_dense(&mut self, slot: u32, has: bool) {
        match self.dense.iter().position(|&owner| owner == slot) {
            None if has => self.dense.push(slot),
            Some(index) if !has => _ = self.dense.swap_remove(index),
            _ => {}
        }
    }

    pub fn spawn(&mut self, parts: &[Traits], value: u32) {
        let id = self.free.pop().unwrap_or((self.slots, 1));
        self.slots = self.slots.max(id.0 + 1);
        let mut row = Row { id, mask: Mask::ALL, enabled: true, values: BTreeMap::new() };
        put(&mut row, parts, value);
        self.set_dense(id.0, parts.contains(&DENSE));
        self.push(row);
    }

    /// Changes a row, which moves if its shape changes. False if the entity is dead.
    pub fn edit(&mut self, id: Id, edit: impl FnOnce(&mut Row)) -> bool {
        let Some((table, index)) = self.find(id) else { return false };
        let mut row = self.tables[table][index].clone();
        edit(&mut row);
        self.set_dense(id.0, row.values.contains_key(&DENSE));
        if shape(&row) == shape(&self.tables[table][index]) {
            self.tables[table][index] = row;
        } else {
            self.take((table, index));
            self.push(row);
        }
        true
    }

    pub fn despawn(&mut self, id: Id) -> bool {
        let Some(place) = self.find(id) else { return false };
        self.take(place);
        self.set_dense(id.0, false);
        self.free.push((id.0, id.1 + 1));
        true
    }

    pub fn clear(&mut self) {
        self.tables.concat().iter().for_each(|row| _ = self.despawn(row.id));
    }

    pub fn sort_rows(&mut self, traits: Traits, key: fn(u32) -> u32) {
        let key = |row: &Row| row.values.get(&traits).map_or(u32::MAX, |&value| key(value));
        self.tables.iter_mut().for_each(|rows| rows.sort_by_key(key));
    }

    pub fn sort_dense(&mut self, key: fn(u32) -> u32) {
        let rows = self.tables.concat();
        self.dense.sort_by_key(|&slot| rows.iter().find(|row| row.id.0 == slot).map(|row| key(row.values[&DENSE])));
    }
}
