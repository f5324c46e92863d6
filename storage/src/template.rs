//! Entities that are kept outside any store, to be copied into one.
//!
//! A value in a template refers to another of its rows by a *stand-in*: a handle that is never alive, and that carries
//! the row's number. Each copy replaces the stand-ins with its own entities.

use crate::{ComponentType, Entity, EntityMapper, Mask};
use std::any::{Any, TypeId};
use std::num::NonZeroU32;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

/// The version of the first row's stand-in. Later rows count down, away from the handles that a merge makes up.
const FIRST_STAND_IN: u32 = u32::MAX - 1;

/// The handle that stands for row `row` of a template.
pub fn stand_in(row: usize) -> Entity {
    let version = u32::try_from(row).ok().and_then(|row| FIRST_STAND_IN.checked_sub(row)).and_then(NonZeroU32::new);
    Entity { slot: Entity::NULL.slot, version: version.expect("a template has fewer rows than a world has slots") }
}

/// The row that `entity` stands for, if it is the stand-in of one of the first `rows`.
#[inline]
pub fn row_of(entity: Entity, rows: usize) -> Option<usize> {
    let row = FIRST_STAND_IN.checked_sub(entity.version.get())? as usize;
    (entity.slot == Entity::NULL.slot && row < rows).then_some(row)
}

/// A value to be cloned, of any type.
#[derive(Clone)]
pub struct Prototype {
    original: Arc<dyn AnyOriginal>,
    /// The row that the value's first stand-in means. It is not zero once the value's template is nested in another.
    first_row: usize,
}

struct Original<T> {
    value: T,
    /// `None` if the value holds no stand-in.
    mapper: Option<EntityMapper<T>>,
}

trait AnyOriginal: Any + Send + Sync {
    fn value_type(&self) -> TypeId;

    /// # Safety
    /// `place` is valid for a write of the value's type.
    unsafe fn write_copy(&self, place: *mut u8, entities: &[Entity]);
}

impl<T: Clone> Original<T> {
    #[inline]
    fn copy(&self, entities: &[Entity]) -> T {
        let mut copy = self.value.clone();
        if let Some(mapper) = self.mapper {
            mapper(&mut copy, &mut |entity| row_of(entity, entities.len()).map_or(entity, |row| entities[row]));
        }
        copy
    }
}

impl<T: Any + Clone + Send + Sync> AnyOriginal for Original<T> {
    fn value_type(&self) -> TypeId {
        TypeId::of::<T>()
    }

    unsafe fn write_copy(&self, place: *mut u8, entities: &[Entity]) {
        // SAFETY: the caller says that `place` can hold a `T`.
        unsafe { place.cast::<T>().write(self.copy(entities)) }
    }
}

impl Prototype {
    /// `mapper` finds the stand-ins in `value`, if it has any.
    pub fn new<T: Any + Clone + Send + Sync>(value: T, mapper: Option<EntityMapper<T>>) -> Self {
        Self { original: Arc::new(Original { value, mapper }), first_row: 0 }
    }

    /// The same value, for a template that has `rows` more rows before those that it refers to.
    pub fn shifted(&self, rows: usize) -> Self {
        Self { original: self.original.clone(), first_row: self.first_row + rows }
    }

    /// A clone of the value, which must be a `T`, for the copy whose rows became `entities`. This runs user code.
    pub fn copy<T: Any + Clone>(&self, entities: &[Entity]) -> T {
        let original: &Original<T> = (&*self.original as &dyn Any).downcast_ref().expect("the value has this type");
        original.copy(&entities[self.first_row..])
    }

    /// As [`Self::copy`], into `place`. If that panics, nothing is written.
    ///
    /// # Safety
    /// `place` is valid for a write of the value's type.
    #[inline]
    pub(crate) unsafe fn write_copy(&self, place: *mut u8, entities: &[Entity]) {
        // SAFETY: the caller says that `place` can hold the value's type, which is the original's.
        unsafe { self.original.write_copy(place, &entities[self.first_row..]) }
    }
}

/// One entity of a template.
#[derive(Clone)]
pub struct TemplateRow {
    /// The mask of each copy.
    pub mask: Mask,
    /// Whether each copy is enabled.
    pub enabled: bool,
    /// No type is here twice, and each prototype is of the type beside it.
    values: Vec<(ComponentType, Prototype)>,
}

impl Default for TemplateRow {
    fn default() -> Self {
        Self { mask: Mask::ALL, enabled: true, values: Vec::new() }
    }
}

impl TemplateRow {
    /// Gives the row a component, in place of any of that type. `value` must be of type `ty`.
    pub fn insert(&mut self, ty: ComponentType, value: Prototype) {
        assert!(value.original.value_type() == ty.id(), "the value is not a `{}`", ty.name());
        self.values.retain(|(held, _)| *held != ty);
        self.values.push((ty, value));
    }

    /// The same row, for a template that has `rows` more rows before it.
    pub fn shifted(&self, rows: usize) -> Self {
        let values = self.values.iter().map(|(ty, value)| (*ty, value.shifted(rows))).collect();
        Self { values, ..*self }
    }

    pub(crate) fn values(&self) -> &[(ComponentType, Prototype)] {
        &self.values
    }
}

/// Rows that never change, so that a store can remember where their copies go.
pub struct Template {
    /// No other template of this process has it.
    id: u64,
    rows: Vec<TemplateRow>,
}

impl Template {
    /// There must be at least one row.
    pub fn new(rows: Vec<TemplateRow>) -> Self {
        static NEXT_ID: AtomicU64 = AtomicU64::new(0);
        assert!(!rows.is_empty(), "a template needs a row");
        Self { id: NEXT_ID.fetch_add(1, Ordering::Relaxed), rows }
    }

    /// The rows, in the order in which their copies are spawned.
    #[inline]
    pub fn rows(&self) -> &[TemplateRow] {
        &self.rows
    }

    #[inline]
    pub(crate) fn id(&self) -> u64 {
        self.id
    }
}
