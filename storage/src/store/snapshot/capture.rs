//! Copies a store into an image.

use super::{ColumnImage, ColumnRef, Image, Values};
use crate::{ComponentType, Store};

impl Store {
    /// Makes `image` a copy of the entities, and of the components for whose type `copier` gives an empty vector.
    ///
    /// If a clone or destructor panics, the image cannot be restored until it is captured again.
    pub fn capture(&self, image: &mut Image, copier: impl Fn(ComponentType) -> Option<fn() -> Values>) {
        image.clear();
        image.meets_requirements = true;
        let copy = |image: &mut Image, column: ColumnRef<'_>| {
            let Some(empty) = copier(column.ty()) else {
                image.meets_requirements &= self.types.required_by(column.id()).is_empty();
                return None;
            };
            Some(image.copy_column(column, empty))
        };
        for table in self.filled_tables() {
            for column in table.columns() {
                if let Some(copied) = copy(image, column) {
                    image.columns.push(copied);
                }
            }
            image.end_table(table.entities(), table.mask(), table.is_enabled());
        }
        for set in self.filled_sets() {
            for column in set.columns() {
                if let Some(copied) = copy(image, column) {
                    image.stocks[copied.stock].owners.extend_from_slice(set.entities());
                }
            }
        }
        image.vacancies.free.extend(self.free_handles());
        image.vacancies.retired.extend(self.retired_slots());
        image.stamp = self.stamp;
        image.is_whole = true;
    }
}

impl Image {
    fn clear(&mut self) {
        self.is_whole = false;
        self.entities.clear();
        self.vacancies.free.clear();
        self.vacancies.retired.clear();
        self.tables.clear();
        self.columns.clear();
        for stock in &mut self.stocks {
            stock.owners.clear();
            stock.marks.clear();
            stock.values.clear();
        }
    }

    fn copy_column(&mut self, column: ColumnRef<'_>, empty: fn() -> Values) -> ColumnImage {
        let index = self.stock_of.get(&column.ty()).copied().unwrap_or_else(|| self.add_stock(column.ty(), empty()));
        let stock = &mut self.stocks[index];
        let first = stock.values.len();
        stock.values.extend(column.values());
        stock.marks.extend(column.marks());
        ColumnImage { stock: index, first }
    }
}
