//! Copies a store into an image.

use super::{ColumnImage, ColumnRef, Image, Values};
use crate::{ComponentType, Store};

impl Store {
    /// Makes `image` a copy of the entities, and of the components for whose type `copier` gives an empty vector.
    /// If the [writes since](Self::writes_since) the image are known, only those are copied.
    ///
    /// If a clone or destructor panics, the image cannot be restored until it is captured again.
    pub fn capture(&self, image: &mut Image, copier: impl Fn(ComponentType) -> Option<fn() -> Values>) {
        let writes = self.writes_since(image);
        image.is_whole = false;
        image.baseline = None;
        let mut meets_requirements = true;
        let mut column_copier = |column: ColumnRef<'_>| {
            let empty = copier(column.ty());
            meets_requirements &= empty.is_some() || self.types.required_by(column.id()).is_empty();
            empty
        };
        match writes {
            Some(writes) => self.update(image, writes, &mut column_copier),
            None => self.copy_all(image, &mut column_copier),
        }
        image.meets_requirements = meets_requirements;
        image.vacancies.free.clear();
        image.vacancies.free.extend(self.free_handles());
        image.vacancies.retired.clear();
        image.vacancies.retired.extend(self.retired_slots());
        image.stamp = self.stamp;
        image.is_whole = true;
    }

    fn copy_all(&self, image: &mut Image, copier: &mut impl FnMut(ColumnRef<'_>) -> Option<fn() -> Values>) {
        image.clear();
        for table in self.filled_tables() {
            for column in table.columns() {
                if let Some(empty) = copier(column) {
                    let copied = image.copy_column(column, empty);
                    image.columns.push(copied);
                }
            }
            image.end_table(table.entities(), table.mask(), table.is_enabled(), Some(table.filled_at()));
        }
        for set in self.filled_sets() {
            for column in set.columns() {
                if let Some(empty) = copier(column) {
                    let copied = image.copy_column(column, empty);
                    image.stocks[copied.stock].owners.extend_from_slice(set.entities());
                }
            }
        }
    }
}

impl Image {
    fn clear(&mut self) {
        self.entities.clear();
        self.tables.clear();
        self.columns.clear();
        for stock in &mut self.stocks {
            stock.owners.clear();
            stock.marks.clear();
            stock.values.clear();
        }
    }

    /// The index of the stock of `ty`, which `empty` starts if there is none.
    pub(super) fn stock_for(&mut self, ty: ComponentType, empty: fn() -> Values) -> usize {
        self.stock_of.get(&ty).copied().unwrap_or_else(|| self.add_stock(ty, empty()))
    }

    fn copy_column(&mut self, column: ColumnRef<'_>, empty: fn() -> Values) -> ColumnImage {
        let index = self.stock_for(column.ty(), empty);
        let stock = &mut self.stocks[index];
        let first = stock.values.len();
        stock.values.extend(column.values());
        stock.marks.extend(column.marks());
        ColumnImage { stock: index, first }
    }
}
