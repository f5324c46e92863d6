//! Decodes a document's tables and packed sets, and moves the values of a type whose storage kind has changed.

use super::damaged;
use super::document::{self, Document};
use super::read::{Reader, ensure};
use crate::state::StateError;
use crate::state::registry::Kind;
use heddle_storage::snapshot::{Draft, RowMarks, Values};
use heddle_storage::{ComponentType, Entity, Storage};
use std::collections::HashMap;
use std::ops::Range;

/// The values of one type in one table or packed set.
struct DecodedColumn {
    ty: ComponentType,
    values: Values,
    /// One for each value, or none.
    marks: Vec<RowMarks>,
}

/// A packed set of the file whose type now belongs in tables.
struct FormerSet {
    column: DecodedColumn,
    /// The row of each owner that has yet to be met in a table. The hasher is the standard one, as for any file's keys.
    rows: HashMap<Entity, usize>,
}

impl DecodedColumn {
    /// A copy of the given rows, in that order.
    fn gather(&self, rows: impl Iterator<Item = usize>) -> Self {
        let mut gathered = Self { ty: self.ty, values: self.values.clone_range(0..0), marks: Vec::new() };
        for row in rows {
            gathered.values.extend(self.values.as_slice().range(row..row + 1));
            gathered.marks.extend(self.marks.get(row));
        }
        gathered
    }

    fn check_count(&self, entities: &[Entity]) -> Result<(), StateError> {
        let values = self.values.len();
        let entities = entities.len();
        ensure(values == entities, format_args!("there are {values} values of `{:?}` for {entities} entities", self.ty))
    }

    fn add_to_table(self, draft: &mut Draft) -> Result<(), StateError> {
        draft.add_column(self.ty, self.values, self.marks).map_err(damaged)
    }

    fn add_to_set(self, owners: &[Entity], draft: &mut Draft) -> Result<(), StateError> {
        draft.add_set(self.ty, owners.to_vec(), self.values, self.marks).map_err(damaged)
    }
}

impl Reader<'_> {
    /// The entities and components of `document`. The entities keep the order in which its tables list them.
    pub(super) fn draft(&self, document: &Document) -> Result<Draft, StateError> {
        let mut draft = Draft::default();
        let mut former_sets = Vec::new();
        for set in &document.packed {
            let Some(column) = self.column_from(Storage::Packed, &set.column)? else { continue };
            if column.ty.storage() == Storage::Packed {
                column.add_to_set(&set.entities, &mut draft)?;
                continue;
            }
            column.check_count(&set.entities)?;
            let rows: HashMap<_, _> = set.entities.iter().copied().zip(0..).collect();
            ensure(rows.len() == set.entities.len(), format_args!("an entity has `{:?}` twice", column.ty))?;
            former_sets.push(FormerSet { column, rows });
        }
        for table in &document.tables {
            let mut columns = Vec::new();
            for saved in &table.columns {
                let Some(column) = self.column_from(Storage::Table, saved)? else { continue };
                if column.ty.storage() == Storage::Packed {
                    column.add_to_set(&table.entities, &mut draft)?;
                } else {
                    columns.push(column);
                }
            }
            if former_sets.is_empty() {
                add_table(table, 0..table.entities.len(), columns, &mut draft)?;
            } else {
                add_divided_table(table, &columns, &mut former_sets, &mut draft)?;
            }
        }
        for FormerSet { column, rows } in former_sets {
            if let Some(entity) = rows.keys().min() {
                return Err(damaged(format_args!("entity {entity} has a `{:?}`, but is not alive", column.ty)));
            }
        }
        Ok(draft)
    }

    /// A column that the file keeps in `storage`, unless the user chose not to load its type.
    fn column_from(
        &self,
        storage: Storage,
        saved: &document::SavedColumn,
    ) -> Result<Option<DecodedColumn>, StateError> {
        let Some((ty, values, marks)) = self.column(saved)? else { return Ok(None) };
        if ty.storage() != storage && !self.registry.entries[&(Kind::Component, ty.id())].loads_from_any_storage {
            let problem = match storage {
                Storage::Packed => "is a table type, but is listed as packed",
                _ => "is a packed type, but is listed in a table",
            };
            let remedy = "if its storage kind has changed, register it with `storage_changed`";
            return Err(damaged(format_args!("`{ty:?}` {problem}; {remedy}")));
        }
        Ok(Some(DecodedColumn { ty, values, marks }))
    }
}

fn add_table(
    table: &document::SavedTable,
    rows: Range<usize>,
    columns: Vec<DecodedColumn>,
    draft: &mut Draft,
) -> Result<(), StateError> {
    for column in columns {
        column.add_to_table(draft)?;
    }
    draft.end_table(&table.entities[rows], table.mask, !table.disabled).map_err(damaged)
}

/// Adds `table` as one table for each run of rows that are in the same `former_sets`. Runs of one shape are joined
/// again when they are restored or merged.
fn add_divided_table(
    table: &document::SavedTable,
    columns: &[DecodedColumn],
    former_sets: &mut [FormerSet],
    draft: &mut Draft,
) -> Result<(), StateError> {
    for column in columns {
        column.check_count(&table.entities)?;
    }
    let are_in_same_sets =
        |a: &Entity, b: &Entity| former_sets.iter().all(|set| set.rows.contains_key(a) == set.rows.contains_key(b));
    let runs: Vec<_> = table.entities.chunk_by(are_in_same_sets).collect();
    let mut start = 0;
    for run in runs {
        let rows = start..start + run.len();
        start = rows.end;
        let mut parts: Vec<_> = columns.iter().map(|column| column.gather(rows.clone())).collect();
        for set in former_sets.iter_mut().filter(|set| set.rows.contains_key(&run[0])) {
            parts.push(set.column.gather(run.iter().filter_map(|entity| set.rows.remove(entity))));
        }
        add_table(table, rows, parts, draft)?;
    }
    Ok(())
}
