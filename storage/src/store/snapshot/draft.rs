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
        self.0.end_table(entities, mask, enabled, None);
        let result = check_last_table(&self.0);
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
        let image = &mut self.0;
        let column = match image.stock_of.get(&ty) {
            Some(&stock) => {
                let first = image.stocks[stock].values.len();
                image.stocks[stock].values.append(values);
                ColumnImage { stock, first }
            }
            None => ColumnImage { stock: image.add_stock(ty, values), first: 0 },
        };
        image.stocks[column.stock].marks.extend(marks);
        column
    }

    /// The image, with its entities under their own handles. No mark may be later than `stamp`.
    pub fn finish(self, vacancies: Vacancies, stamp: Stamp) -> Result<Image, Flaw> {
        let mut image = Image { vacancies, stamp, ..self.0 };
        let first_unused = image.tables.last().map_or(0, |table| table.columns.end);
        ensure(image.is_whole && first_unused == image.columns.len(), format_args!("a table is incomplete"))?;
        image.tables.retain(|table| !table.rows.is_empty());
        let living = check_slots(&image)?;
        check_owners(&image, &living)?;
        for stock in &image.stocks {
            let in_order = stock.marks.iter().all(|marks| marks.added.max(marks.changed).max(marks.appeared) <= stamp);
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

/// Checks that the table that was made last has each type once, and a value of it for each entity.
fn check_last_table(image: &Image) -> Result<(), Flaw> {
    let table = image.tables.last().expect("a table was just made");
    let mut seen = FxHashSet::default();
    // From the last, so that a type's second column is met before the count of its first goes wrong.
    for column in image.columns[table.columns.clone()].iter().rev() {
        let stock = &image.stocks[column.stock];
        ensure(seen.insert(column.stock), format_args!("a table lists `{:?}` twice", stock.ty))?;
        check_count(stock.ty, stock.values.len() - column.first, table.rows.len())?;
    }
    Ok(())
}

/// Checks that the owners of each packed type are alive and distinct. `living` is what [`check_slots`] returned.
fn check_owners(image: &Image, living: &[u32]) -> Result<(), Flaw> {
    if image.stocks.iter().all(|stock| stock.owners.is_empty()) {
        return Ok(());
    }
    // By slot, the last stock in which its entity was met.
    let mut last_stock = vec![usize::MAX; living.len()];
    for (index, stock) in image.stocks.iter().enumerate() {
        for &owner in &stock.owners {
            let is_alive = living.get(owner.index()) == Some(&owner.version());
            ensure(is_alive, format_args!("entity {owner} has a `{:?}`, but is not alive", stock.ty))?;
            ensure(last_stock[owner.index()] != index, format_args!("entity {owner} has `{:?}` twice", stock.ty))?;
            last_stock[owner.index()] = index;
        }
    }
    Ok(())
}

/// Checks that each slot is named once, and returns the version of the entity that lives in each, or 0.
fn check_slots(image: &Image) -> Result<Vec<u32>, Flaw> {
    let count = image.slot_count();
    ensure(u32::try_from(count).is_ok(), format_args!("there are more entities than a world can hold"))?;
    let mut is_named = vec![false; count];
    let retired = image.vacancies.retired.iter().map(|&slot| Entity { slot, version: NonZeroU32::MAX });
    for entity in image.entities.iter().chain(&image.vacancies.free).copied().chain(retired) {
        match is_named.get_mut(entity.index()) {
            Some(true) => return Err(Flaw(format!("the slot of entity {entity} is listed twice"))),
            Some(is_named) => *is_named = true,
            None => return Err(Flaw(format!("entity {entity} is past the {count} slots that are listed"))),
        }
    }
    let mut living = vec![0; count];
    for entity in &image.entities {
        living[entity.index()] = entity.version();
    }
    Ok(living)
}

impl fmt::Display for Flaw {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}
