//! Spawns copies of a template.
//!
//! Every value is cloned into the spare row that it will occupy before any entity exists. So a clone that panics leaves
//! the store as it was, and each entity is born in its final table.

use super::bundles::BundleId;
use super::{Change, Refusal, Store};
use crate::component::{Flat, flatten};
use crate::slots::Location;
use crate::table::Shape;
use crate::template::{Template, TemplateRow};
use crate::{Bundle, ComponentId, ComponentType, Entity, PanicPayload, Requirement, TableId, discard};
use rustc_hash::FxHashMap;
use std::ops::Range;
use std::panic::{AssertUnwindSafe, catch_unwind};

/// How many plans a store remembers.
const REMEMBERED: usize = 32;

/// Why no copy was spawned.
pub enum CopyFailure {
    /// The store refused.
    Refused(Refusal),
    /// The clone or the default of a value of this type panicked.
    Panicked(ComponentType, PanicPayload),
}

/// Where one store puts the copies of one template whose first row gets one type of bundle.
pub(super) struct CopyPlan {
    key: (u64, BundleId),
    rows: Vec<RowPlace>,
    /// Row after row, and within a row in the order of the types' names, which is the order of hooks and notes.
    values: Vec<ValuePlace>,
    /// How many rows a copy adds to each table.
    tables: Vec<(TableId, usize)>,
    /// How many rows a copy adds to each packed set.
    sets: Vec<(ComponentId, usize)>,
}

struct RowPlace {
    table: TableId,
    /// Of [`CopyPlan::values`].
    values: Range<usize>,
    /// Whether a value has a create hook, or is packed. Otherwise only an observed table needs more than the write.
    needs_visit: bool,
}

struct ValuePlace {
    id: ComponentId,
    /// `None` for a packed type.
    table: Option<TableId>,
    /// Which of the spare rows of that table, or of the packed set, it takes.
    spare_row: usize,
    source: ValueSource,
}

#[derive(Clone, Copy)]
enum ValueSource {
    /// It is cloned from this value of this row of the template.
    Template { row: usize, value: usize },
    /// It is required, and nothing gives it.
    Default(Requirement),
    /// The bundle holds it.
    Given,
}

impl Store {
    /// Spawns a copy of each row of `template`, in order. The first has the components of `overrides` in place of its
    /// own, or besides them. Once all are there, their hooks run and their notes are written.
    ///
    /// `entities` must be the [next handles](Self::next_handles), one for each row.
    pub fn spawn_copy<B: Bundle>(
        &mut self,
        template: &Template,
        overrides: B,
        entities: &[Entity],
    ) -> Result<(), CopyFailure> {
        let overrides = flatten(overrides);
        let bundle = self.bundle_id::<Flat<B>>().map_err(CopyFailure::Refused)?;
        if !self.has_room(template.rows().len()) {
            return Err(CopyFailure::Refused(Refusal::Full));
        }
        // The overrides are written to the first entity's row, so only that handle bears on safety.
        assert!(entities.len() == template.rows().len() && self.next_handles().next() == Some(entities[0]));
        debug_assert!(self.next_handles().take(entities.len()).eq(entities.iter().copied()));

        // The list is taken out, so that one of its plans can be read while the store changes.
        let mut plans = std::mem::take(&mut self.routes.copy_plans);
        let plan = self.find_plan(&mut plans, template, bundle);
        // SAFETY: a shrink forgets the plans, so this one is current. The handles and the room were checked above.
        let result = unsafe { self.add_rows(plan, template, entities) };
        if result.is_ok() {
            let at = self.slots.locate(entities[0]).expect("it was just spawned");
            // SAFETY: `bundle` is the id of the overrides. The first row's table has all their table types, and it has
            // a row in the set of each packed one. Those places were left vacant.
            unsafe {
                let columns = self.columns_of::<Flat<B>>(at.table, bundle);
                self.write(entities[0], at, bundle, columns, overrides);
            }
            self.after_copy(plan, entities);
        }
        self.routes.copy_plans = plans;
        result
    }

    fn find_plan<'p>(&mut self, plans: &'p mut Vec<CopyPlan>, template: &Template, bundle: BundleId) -> &'p CopyPlan {
        if let Some(index) = plans.iter().rposition(|plan| plan.key == (template.id(), bundle)) {
            return &plans[index];
        }
        if plans.len() == REMEMBERED {
            plans.remove(0);
        }
        plans.push(self.make_plan(template, bundle));
        &plans[plans.len() - 1]
    }

    #[cold]
    fn make_plan(&mut self, template: &Template, bundle: BundleId) -> CopyPlan {
        let mut rows = Vec::new();
        let mut values = Vec::new();
        let mut tables = FxHashMap::default();
        let mut sets = FxHashMap::default();
        for (index, row) in template.rows().iter().enumerate() {
            let given = if index == 0 { &self.bundles[bundle].written[..] } else { &[] };
            let sources = sources(index, row, given.iter().map(|&id| self.component_type(id)).collect());
            let mut shape = Shape { types: Vec::new(), mask: row.mask, enabled: row.enabled };
            for &(ty, _) in &sources {
                if !ty.storage().is_packed() {
                    shape.types.push(self.register(ty));
                }
            }
            shape.types.sort_unstable();
            let table = self.table_of(&shape);
            let table_row = take_row(tables.entry(table).or_default());

            let first_value = values.len();
            let mut needs_visit = false;
            for (ty, source) in sources {
                let id = self.register(ty);
                needs_visit |= ty.storage().is_packed() || ty.on_create().is_some();
                values.push(if ty.storage().is_packed() {
                    ValuePlace { id, table: None, spare_row: take_row(sets.entry(id).or_default()), source }
                } else {
                    ValuePlace { id, table: Some(table), spare_row: table_row, source }
                });
            }
            rows.push(RowPlace { table, values: first_value..values.len(), needs_visit });
        }
        // These two decide only the order in which memory is reserved.
        let tables = tables.into_iter().collect();
        let sets = sets.into_iter().collect();
        CopyPlan { key: (template.id(), bundle), rows, values, tables, sets }
    }

    /// Spawns the entities with all their values but the given ones, whose places the caller must fill at once.
    ///
    /// # Safety
    /// This store made `plan` for `template`, and has not renumbered its tables since. `entities` has one
    /// handle for each row, and the store has room for them.
    unsafe fn add_rows(
        &mut self,
        plan: &CopyPlan,
        template: &Template,
        entities: &[Entity],
    ) -> Result<(), CopyFailure> {
        for &(table, count) in &plan.tables {
            let table = &mut self.tables[table];
            assert!(table.spare() >= count || table.try_reserve(count), "out of memory for {count} more rows");
        }
        for &(id, count) in &plan.sets {
            let set = self.types.packed_mut(id).expect("the type is packed");
            set.reserve(self.slots.count() + entities.len());
            assert!(set.table.spare() >= count || set.table.try_reserve(count), "out of memory for {count} more rows");
        }
        // SAFETY: the plan is the template's, and its rows were just reserved.
        unsafe { self.write_copies(plan, template, entities) }?;

        for row in &plan.rows {
            let table = &mut self.tables[row.table];
            let at = Location { table: row.table, row: table.len() as u32 };
            let entity = self.slots.allocate(at);
            table.entities.push(entity);
            if at.row == 0 {
                self.tables.enlist(row.table);
            }
            if row.needs_visit {
                for value in &plan.values[row.values.clone()] {
                    if let Some(set) = self.types.packed_mut(value.id) {
                        set.push(entity);
                    }
                }
            }
        }
        Ok(())
    }

    /// Writes every value but the given ones to its spare row, or none if one panics.
    ///
    /// # Safety
    /// This store made `plan` for `template`, and all the spare rows that it names are reserved.
    #[inline]
    unsafe fn write_copies(
        &self,
        plan: &CopyPlan,
        template: &Template,
        entities: &[Entity],
    ) -> Result<(), CopyFailure> {
        let mut done = 0;
        let write_all = || {
            for value in &plan.values {
                let place = self.spare_place(value);
                // SAFETY: `place` is a reserved row, which no other value has, of the column of this source's type.
                unsafe {
                    match value.source {
                        ValueSource::Template { row, value } => {
                            template.rows()[row].values()[value].1.write_copy(place, entities);
                        }
                        ValueSource::Default(requirement) => requirement.write(place),
                        ValueSource::Given => {}
                    }
                }
                done += 1;
            }
        };
        let Err(payload) = catch_unwind(AssertUnwindSafe(write_all)) else { return Ok(()) };

        for value in plan.values[..done].iter().filter(|value| !matches!(value.source, ValueSource::Given)) {
            if let Some(drop) = self.component_type(value.id).destructor() {
                // SAFETY: the value was written above, and its row stays spare.
                discard(catch_unwind(AssertUnwindSafe(|| unsafe { drop(self.spare_place(value)) })));
            }
        }
        Err(CopyFailure::Panicked(self.component_type(plan.values[done].id), payload))
    }

    #[inline]
    fn spare_place(&self, value: &ValuePlace) -> *mut u8 {
        let (rows, column) = match value.table {
            Some(table) => (&self.tables[table], self.tables.column(table, value.id).expect("the table has the type")),
            None => self.types.packed(value.id).map(|set| (&set.table, set.column())).expect("the type is packed"),
        };
        debug_assert!(value.spare_row < rows.spare());
        column.at(rows.len() + value.spare_row)
    }

    /// Marks, notes and runs the hooks of the new entities' components.
    fn after_copy(&mut self, plan: &CopyPlan, entities: &[Entity]) {
        for (row, &entity) in plan.rows.iter().zip(entities) {
            if row.needs_visit || !self.tables[row.table].unobserved {
                let at = self.slots.locate(entity).expect("it was just spawned");
                for value in &plan.values[row.values.clone()] {
                    self.after_write(entity, at, Change::Added(value.id));
                }
                self.note(entity, Change::Standing);
            }
        }
    }
}

/// Counts one more row, and returns how many came before it.
fn take_row(count: &mut usize) -> usize {
    *count += 1;
    *count - 1
}

/// Each type that the copy of `row` has, in name order, with where its value comes from.
fn sources(index: usize, row: &TemplateRow, given: Vec<ComponentType>) -> Vec<(ComponentType, ValueSource)> {
    let mut sources: Vec<_> = given.iter().map(|&ty| (ty, ValueSource::Given)).collect();
    let mut held = given;
    for (value, &(ty, _)) in row.values().iter().enumerate() {
        if !held.contains(&ty) {
            held.push(ty);
            sources.push((ty, ValueSource::Template { row: index, value }));
        }
    }
    for requirement in Requirement::missing_from(&held) {
        sources.push((requirement.component_type(), ValueSource::Default(requirement)));
    }
    sources.sort_by_key(|(ty, _)| ty.name());
    sources
}
