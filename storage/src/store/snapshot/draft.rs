//! Builds an image from parts that nobody vouches for.

use super::{ColumnImage, Image, RowMarks, Vacancies, Values};
use crate::{ComponentType, Entity, Mask, Stamp};
use rustc_hash::FxHashSet;
use std::collections::HashMap;
use std::fmt;
use std::num::NonZeroU32;

/// An [`Image`] that is not yet checked.
///
/// Its `is_whole` says only that no table has been refused.
pub struct Draft(Image);

/// Why parts do not make an image.
#[derive(Debug)]
pub struct Flaw(String);

fn ensure(holds: bool, flaw: fmt::Arguments<'_>) -> Result<(), Flaw> {
    if holds { Ok(()) } else { Err(Flaw(flaw.to_string())) }
}

impl Draft {
    /// Adds a column to the table that [`end_table`](Self::end_table) will make.
    pub fn add_column(&mut self, ty: ComponentType, values: Values, marks: Vec<RowMarks>) -> Result<(), Flaw> {
        ensure(!ty.storage().is_packed(), format_args!("`{ty:?}` is a packed type, but is listed in a table"))?;
        let column = self.add_values(ty, values, marks);
        self.0.columns.push(column);
        Ok(())
    }

    /// Makes a table of `entities` and the columns that were added since the last one.
    pub fn end_table(&mut self, entities: &[Entity], mask: Mask, enabled: bool) -> Result<(), Flaw> {
        self.0.end_table(entities, mask, enabled);
        let (table, mut seen) = (&self.0.tables[self.0.tables.len() - 1], FxHashSet::default());
        // From the last, so that a type's second column is met before the count of its first goes wrong.
        let result = self.0.columns[table.columns.clone()].iter().rev().try_for_each(|column| {
            let stock = &self.0.stocks[column.stock];
            ensure(seen.insert(column.stock), format_args!("a table lists `{:?}` twice", stock.ty))?;
            check_count(stock.ty, stock.values.len() - column.first, entities.len())
        });
        self.0.is_whole &= result.is_ok();
        result
    }

    /// Adds the values of a packed type, in their dense order.
    pub fn add_set(
        &mut self,
        ty: ComponentType,
        owners: Vec<Entity>,
        values: Values,
        marks: Vec<RowMarks>,
    ) -> Result<(), Flaw> {
        ensure(ty.storage().is_packed(), format_args!("`{ty:?}` is a table type, but is listed as packed"))?;
        check_count(ty, values.len(), owners.len())?;
        let stock = self.add_values(ty, values, marks).stock;
        self.0.stocks[stock].owners.extend(owners);
        Ok(())
    }

    fn add_values(&mut self, ty: ComponentType, values: Values, marks: Vec<RowMarks>) -> ColumnImage {
        let mut values = Some(values);
        let index = self.0.stock_index(ty, || values.take().expect("taken once"));
        let stock = &mut self.0.stocks[index];
        let first = values.map_or(0, |values| {
            let first = stock.values.len();
            stock.values.append(values);
            first
        });
        stock.marks.extend(marks);
        ColumnImage { stock: index, first }
    }

    /// The image, with its entities under their own handles. No mark may be later than `tick`.
    pub fn finish(self, vacancies: Vacancies, tick: Stamp) -> Result<Image, Flaw> {
        let mut image = Image { vacancies, tick, ..self.0 };
        let first_unused = image.tables.last().map_or(0, |table| table.columns.end);
        ensure(image.is_whole && first_unused == image.columns.len(), format_args!("a table is incomplete"))?;
        image.tables.retain(|table| !table.rows.is_empty());
        let living = check_slots(&image)?;
        let mut owns =
            vec![usize::MAX; if image.stocks.iter().all(|s| s.owners.is_empty()) { 0 } else { living.len() }];
        for (index, stock) in image.stocks.iter().enumerate() {
            for &owner in &stock.owners {
                let is_alive = living.get(owner.index()) == Some(&owner.version());
                ensure(is_alive, format_args!("entity {owner} has a `{:?}`, but is not alive", stock.ty))?;
                let is_first = std::mem::replace(&mut owns[owner.index()], index) != index;
                ensure(is_first, format_args!("entity {owner} has `{:?}` twice", stock.ty))?;
            }
            let in_order = stock.marks.iter().all(|marks| marks.added.max(marks.changed) <= tick);
            let is_sound = in_order && [0, stock.values.len()].contains(&stock.marks.len());
            ensure(is_sound, format_args!("the change marks of `{:?}` are impossible", stock.ty))?;
        }
        Ok(image)
    }

    /// The image, with its entities numbered anew in iteration order, and no marks.
    pub fn finish_renumbered(mut self) -> Result<Image, Flaw> {
        // The standard hasher, since the handles may be chosen to collide.
        let mut numbers = HashMap::with_capacity(self.0.entities.len());
        for (slot, entity) in (0..u32::MAX).zip(&mut self.0.entities) {
            let new = Entity { slot, version: NonZeroU32::MIN };
            let old = std::mem::replace(entity, new);
            ensure(old != Entity::NULL, format_args!("the null entity is listed as alive"))?;
            ensure(numbers.insert(old, new).is_none(), format_args!("entity {old} is listed twice"))?;
        }
        for stock in &mut self.0.stocks {
            stock.marks.clear();
            for owner in &mut stock.owners {
                let flaw = || Flaw(format!("entity {owner} has a `{:?}`, but is not alive", stock.ty));
                *owner = numbers.get(owner).copied().ok_or_else(flaw)?;
            }
        }
        self.finish(Vacancies::default(), Stamp::default())
    }
}

impl Default for Draft {
    fn default() -> Self {
        Self(Image { is_whole: true, ..Image::default() })
    }
}

fn check_count(ty: ComponentType, values: usize, entities: usize) -> Result<(), Flaw> {
    ensure(values == entities, format_args!("there are {values} values of `{ty:?}` for {entities} entities"))
}

/// Checks that each slot is named once, and returns the version of the entity that lives in each, or 0.
fn check_slots(image: &Image) -> Result<Vec<u32>, Flaw> {
    let count = image.slot_count();
    ensure(u32::try_from(count).is_ok(), format_args!("there are more entities than a world can hold"))?;
    let (mut is_named, mut living) = (vec![false; count], vec![0; count]);
    let retired = image.vacancies.retired.iter().map(|&slot| Entity { slot, version: NonZeroU32::MAX });
    for entity in image.entities.iter().chain(&image.vacancies.free).copied().chain(retired) {
        match is_named.get_mut(entity.index()) {
            Some(true) => return Err(Flaw(format!("the slot of entity {entity} is listed twice"))),
            Some(is_named) => *is_named = true,
            None => return Err(Flaw(format!("entity {entity} is past the {count} slots that are listed"))),
        }
    }
    image.entities.iter().for_each(|entity| living[entity.index()] = entity.version());
    Ok(living)
}

impl fmt::Display for Flaw {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}
