//! Entities and their components, and every operation that changes them.
//!
//! Hooks and destructors never unwind through an operation. Their first panic is kept while the operation
//! completes, so the store is always whole; the caller collects it with [`Store::take_panic`]. A bundle's `into_parts`
//! and a required component's default run before anything changes, so their panics simply unwind.

mod bundles;
mod copies;
mod despawn;
mod insert;
mod interest;
mod journal;
mod relations;
mod remove;
mod removed;
mod required;
mod routes;
pub mod snapshot;
mod sort;
mod spawn;
mod turnover;
mod types;

pub use copies::CopyFailure;
pub use interest::{Interest, Topic};
pub use journal::{Change, Note};
pub(crate) use relations::EdgeHolders;
pub use relations::{Direction, OnTargetGone, Relation, RelationId, Targets};
pub use sort::Sorted;

use crate::short_sort::sort_short;
use crate::slots::{Location, Slots};
use crate::table::{Column, Sharing, Tables};
use crate::{Component, ComponentId, ComponentType, Entity, InstructionSet, Mask, Singletons, Stamp, discard};
use bundles::Bundles;
use interest::Interests;
use journal::Journal;
use routes::Routes;
use types::Types;

/// Why an operation changed nothing.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Refusal {
    /// The entity is not alive.
    NotAlive,
    /// The entity lacks the component, or does not match the query.
    NotFound,
    /// The entity lacks this type of the bundle.
    Lacks(ComponentType),
    /// The entity would keep a component that requires the one to be removed.
    Required {
        /// The type that was to be removed.
        required: ComponentType,
        /// The type that needs it.
        by: ComponentType,
    },
    /// The bundle holds this type twice.
    DuplicateType(ComponentType),
    /// Every entity slot is taken.
    Full,
}

/// The entities, components and singletons of one world.
pub struct Store {
    pub(crate) slots: Slots,
    pub(crate) tables: Tables,
    pub(crate) types: Types,
    pub(crate) stamp: Stamp,
    interests: Interests,
    bundles: Bundles,
    routes: Routes,
    journal: Journal,
    relations: relations::RelationHolders,
    removed: removed::RemovedValues,
    /// What the current operation does to each type. It is a field only to keep its capacity.
    changes: Vec<Change>,
    /// The world's singletons.
    pub singletons: Singletons,
    pub(crate) instructions: InstructionSet,
}

impl Default for Store {
    fn default() -> Self {
        Self {
            slots: Slots::default(),
            tables: Tables::default(),
            types: Types::default(),
            // Later than a reader that has never looked.
            stamp: Stamp(1),
            interests: Interests::default(),
            journal: Journal::default(),
            relations: Vec::new(),
            removed: removed::RemovedValues::default(),
            bundles: Bundles::default(),
            routes: Routes::default(),
            changes: Vec::new(),
            singletons: Singletons::default(),
            instructions: InstructionSet::best(),
        }
    }
}

impl Store {
    /// How many entities are alive.
    pub fn len(&self) -> usize {
        self.slots.living()
    }

    /// Whether no entity is alive.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// Whether `count` more entities fit.
    pub fn has_room(&self, count: usize) -> bool {
        self.slots.room() >= count
    }

    /// Whether `entity` is alive.
    #[inline]
    pub fn is_alive(&self, entity: Entity) -> bool {
        self.slots.locate(entity).is_some()
    }

    /// The handle whose [`Entity::to_raw`] is `raw`, alive or not.
    pub fn handle_from_raw(raw: u64) -> Option<Entity> {
        Entity::from_raw(raw)
    }

    /// Every living entity, disabled ones too, in iteration order.
    pub fn entities(&self) -> impl Iterator<Item = Entity> {
        self.tables.order().iter().flat_map(|&id| self.tables[id].entities.iter().copied())
    }

    #[inline]
    pub(crate) fn locate(&self, entity: Entity) -> Result<Location, Refusal> {
        self.slots.locate(entity).ok_or(Refusal::NotAlive)
    }

    /// The column and row of a living entity's component.
    #[inline]
    pub(crate) fn place(&self, entity: Entity, at: Location, id: ComponentId) -> Option<(&Column, usize)> {
        if let Some(column) = self.tables.column(at.table, id) {
            return Some((column, at.row as usize));
        }
        let set = self.types.packed(id)?;
        Some((set.column(), set.row(entity)?))
    }

    #[inline]
    fn find(&self, entity: Entity, id: ComponentId) -> Result<(&Column, usize), Refusal> {
        self.place(entity, self.locate(entity)?, id).ok_or(Refusal::NotFound)
    }

    /// Whether `entity` is alive and has a component of type `ty`.
    #[inline]
    pub fn has(&self, entity: Entity, ty: ComponentType) -> bool {
        self.find(entity, self.types.id(ty.id())).is_ok()
    }

    /// The `T` of `entity`.
    #[inline]
    pub fn get<T: Component>(&self, entity: Entity) -> Result<&T, Refusal> {
        let (column, row) = self.find(entity, self.types.id_of::<T>())?;
        // SAFETY: the column of `T`'s id holds `T`s, and `row` is live. Whoever writes through `&Store` has
        // promised that no such read happens meanwhile.
        Ok(unsafe { &*column.data().cast::<T>().add(row) })
    }

    /// The `T` of `entity`, marked as changed.
    #[inline]
    pub fn get_mut<T: Component>(&mut self, entity: Entity) -> Result<&mut T, Refusal> {
        let (column, row) = self.find(entity, self.types.id_of::<T>())?;
        if let Some(marks) = &column.marks {
            marks.changed.set(row, self.stamp, Sharing::SameStamp);
        }
        // SAFETY: the column of `T`'s id holds `T`s, `row` is live, and `self` is borrowed exclusively.
        Ok(unsafe { &mut *column.data().cast::<T>().add(row) })
    }

    /// The types that `entity` holds, in name order.
    pub fn types_of(&self, entity: Entity) -> Result<Vec<ComponentType>, Refusal> {
        let at = self.locate(entity)?;
        let mut types: Vec<_> = self.held(entity, at).map(|column| column.ty).collect();
        sort_short(&mut types, |ty| ty.name());
        Ok(types)
    }

    /// The columns that hold a value of a living entity: its table's, then the packed ones.
    fn held(&self, entity: Entity, at: Location) -> impl Iterator<Item = &Column> {
        let packed = self.types.packed_sets().filter(move |set| set.row(entity).is_some());
        self.tables[at.table].columns().iter().chain(packed.map(|set| set.column()))
    }

    /// The mask of `entity`.
    pub fn mask(&self, entity: Entity) -> Result<Mask, Refusal> {
        Ok(self.tables[self.locate(entity)?.table].mask)
    }

    /// Whether `entity` is enabled.
    pub fn is_enabled(&self, entity: Entity) -> Result<bool, Refusal> {
        Ok(self.tables[self.locate(entity)?.table].enabled)
    }

    /// The stamp that direct writes are marked with.
    #[inline]
    pub fn stamp(&self) -> Stamp {
        self.stamp
    }

    /// Returns the current stamp, and moves `by` stamps on.
    #[inline]
    pub fn advance_stamp(&mut self, by: u64) -> Stamp {
        let now = self.stamp;
        self.stamp.0 += by;
        now
    }

    /// The instructions that inner loops use.
    pub fn instruction_set(&self) -> InstructionSet {
        self.instructions
    }

    /// Has inner loops use `wanted` if the CPU has it, and the baseline otherwise.
    pub fn set_instruction_set(&mut self, wanted: InstructionSet) {
        self.instructions = if wanted == InstructionSet::best() { wanted } else { InstructionSet::Baseline };
    }

    /// Frees empty tables and spare capacity. No result changes.
    pub fn shrink(&mut self) {
        self.tables.shrink();
        for &table in self.tables.order() {
            for (row, &entity) in (0..).zip(&self.tables[table].entities) {
                self.slots.relocate(entity, Location { table, row });
            }
        }
        self.routes.forget_tables();
        for set in self.types.packed_sets_mut() {
            set.shrink();
        }
        self.slots.shrink();
        self.journal.shrink();
        self.shrink_edge_holders();
    }
}

impl Drop for Store {
    fn drop(&mut self) {
        // Nobody is left to take copies of what is destroyed now.
        self.removed = removed::RemovedValues::default();
        self.destroy_all();
        let Some(payload) = self.take_panic() else { return };
        // A second panic while one unwinds would abort.
        if std::thread::panicking() {
            discard(payload);
        } else {
            std::panic::resume_unwind(payload);
        }
    }
}
