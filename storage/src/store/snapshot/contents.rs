//! Reads an image's contents without knowing their types.

use super::{AnySlice, Image, TableImage, Vacancies};
use crate::table::FillTime;
use crate::{ComponentType, Entity, Mask};
use std::any::TypeId;

/// One table of an [`Image`].
#[derive(Clone, Copy)]
pub struct ImageTable<'a> {
    image: &'a Image,
    table: &'a TableImage,
}

impl Image {
    /// The tables, in iteration order.
    pub fn tables(&self) -> impl Iterator<Item = ImageTable<'_>> {
        self.tables.iter().map(|table| ImageTable { image: self, table })
    }

    /// The owners and values of each packed type that has any, in an order that must not reach a result.
    pub fn sets(&self) -> impl Iterator<Item = (ComponentType, &[Entity], AnySlice<'_>)> {
        let packed = self.stocks.iter().filter(|stock| !stock.owners.is_empty());
        packed.map(|stock| (stock.ty, &stock.owners[..], stock.values.as_slice()))
    }

    /// The value of the type `ty` that `entity` has, by a search of the entities that have that type.
    pub fn value_of(&self, entity: Entity, ty: TypeId) -> Option<AnySlice<'_>> {
        let in_tables =
            self.tables().flat_map(|table| table.columns().map(move |(ty, values)| (ty, table.entities(), values)));
        in_tables.chain(self.sets()).filter(|(held, ..)| held.id() == ty).find_map(|(_, owners, values)| {
            let row = owners.iter().position(|&owner| owner == entity)?;
            Some(values.range(row..row + 1))
        })
    }

    /// The memory that the entities and their values take, less what the values own.
    pub fn bytes(&self) -> usize {
        let of_stock = |stock: &super::Stock| {
            stock.values.len() * stock.ty.size() + size_of_val(&stock.owners[..]) + size_of_val(&stock.marks[..])
        };
        self.slot_count() * size_of::<Entity>() + self.stocks.iter().map(of_stock).sum::<usize>()
    }

    /// The slots in which no entity lives.
    pub fn vacancies(&self) -> &Vacancies {
        &self.vacancies
    }
}

impl<'a> ImageTable<'a> {
    /// The owner of each row.
    pub fn entities(self) -> &'a [Entity] {
        &self.image.entities[self.table.rows.clone()]
    }

    /// The mask of every row.
    pub fn mask(self) -> Mask {
        self.table.mask
    }

    /// Whether the rows are enabled.
    pub fn is_enabled(self) -> bool {
        self.table.enabled
    }

    /// The type and the values of each column.
    pub fn columns(self) -> impl Iterator<Item = (ComponentType, AnySlice<'a>)> {
        self.image.columns[self.table.columns.clone()].iter().map(move |column| {
            let stock = &self.image.stocks[column.stock];
            (stock.ty, stock.values.as_slice().range(column.first..column.first + self.table.rows.len()))
        })
    }

    pub(super) fn filled_at(self) -> Option<FillTime> {
        self.table.filled_at
    }
}
