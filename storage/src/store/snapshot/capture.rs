//! Copies a store into an image.

use super::{ColumnImage, ColumnRef, Image, Values};
use crate::{ComponentType, Store};

impl Store {
    /// Makes `image` a copy of the entities, and of the components for whose type `copier` gives an empty vector.
    ///
    /// If a clone or destructor panics, the image cannot be restored until it is captured again.
    pub fn capture(&self, image: &mut Image, copier: impl Fn(ComponentType) -> Option<fn() -> Values>) {
        image.clear();
        for table in self.filled_tables() {
            for column in table.columns() {
                let copied = copier(column.ty()).map(|empty| image.copy_column(column, empty));
                image.columns.extend(copied);
            }
            image.end_table(table.entities(), table.mask(), table.is_enabled());
        }
        for (set, column) in self.filled_sets().flat_map(|set| set.columns().map(move |column| (set, column))) {
            if let Some(copied) = copier(column.ty()).map(|empty| image.copy_column(column, empty)) {
                image.stocks[copied.stock].owners.extend_from_slice(set.entities());
            }
        }
        image.vacancies.free.extend(self.free_handles());
        image.vacancies.retired.extend(self.retired_slots());
        (image.tick, image.is_whole) = (self.tick, true);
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
        let index = self.stock_index(column.ty(), empty);
        let stock = &mut self.stocks[index];
        let first = stock.values.len();
        stock.values.extend(column.values());
        column.marks().for_each(|marks| stock.marks.push(marks));
        ColumnImage { stock: index, first }
    }
}
