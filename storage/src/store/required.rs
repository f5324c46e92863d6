//! Keeps the rule that an entity has every component that its components require.
//!
//! A missing value is made in the spare row that it will occupy, before the operation changes anything. So a default
//! that panics leaves the store as it was, and the entity still moves only once.

use super::bundles::{BundleEntry, BundleId};
use super::{Refusal, Store};
use crate::slots::Location;
use crate::{ComponentId, Entity, FirstPanic, Requirement, TableId};

impl Store {
    /// Makes the values that `bundle` requires and `entity` lacks, in the first spare row of `table` or of their packed
    /// sets. `entity` is `None` for one that is about to be spawned.
    ///
    /// If a default panics, the values so far are dropped and the panic continues.
    ///
    /// # Safety
    /// `table` is where the bundle takes the entity. It has a spare row unless the entity is in it already, and so has
    /// each packed set of the bundle. The caller must make those rows the entity's, or the values leak.
    pub(super) unsafe fn make_defaults(&self, bundle: BundleId, entity: Option<Entity>, table: TableId) {
        let entries = &self.bundles[bundle].entries;
        let mut panic = FirstPanic::default();
        for (done, &entry) in entries.iter().enumerate() {
            let Some((default, place)) = self.missing_default(entry, entity, table) else { continue };
            // SAFETY: `place` is a spare row of a column of the required type.
            if panic.catch(|| unsafe { default.write(place) }).is_some() {
                continue;
            }
            for &earlier in &entries[..done] {
                if let Some((default, place)) = self.missing_default(earlier, entity, table)
                    && let Some(drop) = default.component_type().destructor()
                {
                    // SAFETY: the outer loop wrote this value, and its row stays spare.
                    panic.guard(|| unsafe { drop(place) });
                }
            }
            break;
        }
        panic.resume();
    }

    /// How to make the value of `entry` and where it goes, unless the bundle or the entity has one.
    #[inline]
    fn missing_default(
        &self,
        entry: BundleEntry,
        entity: Option<Entity>,
        table: TableId,
    ) -> Option<(Requirement, *mut u8)> {
        let default = entry.default?;
        if entity.is_some_and(|entity| self.find(entity, entry.id).is_ok()) {
            return None;
        }
        let (rows, column) = match self.types.packed(entry.id) {
            Some(set) => (&set.table, set.column()),
            None => {
                (&self.tables[table], self.tables.column(table, entry.id).expect("the table has the bundle's types"))
            }
        };
        debug_assert!(rows.spare() > 0);
        Some((default, column.at(rows.len())))
    }

    /// Gives `entity` the packed values that [`Self::make_defaults`] made for it.
    ///
    /// # Safety
    /// `make_defaults` ran for this bundle and entity, and the sets of the required types have not changed since.
    pub(super) unsafe fn adopt_packed_defaults(&mut self, bundle: BundleId, entity: Entity) {
        for entry in &self.bundles[bundle].entries {
            if entry.default.is_some()
                && let Some(set) = self.types.packed_mut(entry.id)
                && set.row(entity).is_none()
            {
                set.push(entity);
            }
        }
    }

    /// Refuses to take `removed` off the entity at `at` if it would keep a type that requires one of them.
    #[inline(never)]
    pub(super) fn check_not_required(
        &self,
        entity: Entity,
        at: Location,
        removed: &[ComponentId],
    ) -> Result<(), Refusal> {
        for &id in removed {
            for &by in self.types.required_by(id) {
                if !removed.contains(&by) && self.place(entity, at, by).is_some() {
                    return Err(Refusal::Required { required: self.component_type(id), by: self.component_type(by) });
                }
            }
        }
        Ok(())
    }
}
