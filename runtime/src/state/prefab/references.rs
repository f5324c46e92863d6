//! Makes sure that a copy never refers to its original by oversight.
//!
//! Rust cannot look inside a type, so each must tell which entities it holds. A derived component does. For a saved
//! type, serde shows every entity too, which finds one that was not told. Any other type needs a word in the registry.

use crate::base::{Error, panic_message};
use crate::state::copying::{Copying, References, RelationType, RowOf};
use crate::state::registry::Entry;
use crate::state::{Registered, StateError};
use heddle_storage::MapEntities;
use heddle_storage::snapshot::AnySlice;
use heddle_storage::template::Prototype;
use std::any::Any;
use std::panic::{AssertUnwindSafe, catch_unwind};

impl<T: Any + Clone + Send + Sync> Registered<'_, T> {
    /// Has prefabs and clones point the entities in each value at the copies, through [`MapEntities`]. A derived
    /// component needs no such call.
    pub fn mapped(mut self) -> Self
    where
        T: MapEntities,
    {
        self.entry().copying = Some(Copying::of::<T>(Some(T::map_entities)));
        self
    }

    /// Has prefabs and clones copy each value as it is. That suits a type that holds no entity, and one whose entities
    /// should stay the originals.
    pub fn unmapped(mut self) -> Self {
        self.entry().copying = Some(Copying::verbatim::<T>());
        self
    }
}

impl Entry {
    /// The entry must be a relation's.
    pub(super) fn relation_type(&self) -> RelationType {
        self.relation.expect("only relations have edges")
    }

    /// A prototype of `value`, which is of this component or relation, with stand-ins for the entities that have a row.
    pub(super) fn prototype(&self, value: AnySlice<'_>, row_of: RowOf<'_>) -> Result<Prototype, StateError> {
        let copying = self.copying.as_ref().expect("every component and relation can be copied");
        let ty = self.rust_name;
        let made = catch_unwind(AssertUnwindSafe(|| copying.prototype(value, row_of)));
        let (prototype, stand_ins) = made.map_err(|panic| Error::CopyPanicked { ty, message: panic_message(panic) })?;
        if copying.references() == References::Ignored {
            return Ok(prototype);
        }
        match self.count_inner_references(value, row_of) {
            Some(seen) if seen > stand_ins => Err(StateError::HiddenReference { ty }),
            None if copying.references() == References::Unknown => Err(StateError::NotMappable { ty }),
            _ => Ok(prototype),
        }
    }

    /// How many of the entities that serde finds in `value` have a row. `None` if it cannot look.
    #[cfg(feature = "serde")]
    fn count_inner_references(&self, value: AnySlice<'_>, row_of: RowOf<'_>) -> Option<usize> {
        let crate::state::choice::Choice::By(codec) = &self.saving.codec else { return None };
        Some(codec.entities_in(value)?.into_iter().filter_map(row_of).count())
    }

    #[cfg(not(feature = "serde"))]
    fn count_inner_references(&self, _: AnySlice<'_>, _: RowOf<'_>) -> Option<usize> {
        None
    }
}
