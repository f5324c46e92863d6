//! All the values of a packed type, as one slice.

use crate::table::{PackedSet, Sharing};
use crate::{Component, Entity, Stamp, Store};
use std::marker::PhantomData;
use std::ops::{Deref, Range};
use std::{fmt, slice};

/// Every value of a packed type, disabled entities' too, as one slice. Also a system parameter.
///
/// The order is the type's own. It holds until a value is added or removed, and `World::sort_packed_by_key` sets it.
pub struct Packed<'w, T> {
    set: Option<&'w PackedSet>,
    values: PhantomData<&'w [T]>,
}

/// A [`Packed`] view that can write. Also a system parameter.
pub struct PackedMut<'w, T> {
    view: Packed<'w, T>,
    now: Stamp,
    values: PhantomData<&'w mut [T]>,
}

impl Store {
    /// The values of the packed type `T`.
    pub fn packed<T: Component>(&self) -> Packed<'_, T> {
        const { assert!(T::STORAGE.is_packed(), "only a type with `Storage::Packed` has a packed view") };
        Packed { set: self.types.packed(self.types.id_of::<T>()), values: PhantomData }
    }

    /// The values of the packed type `T`, to change.
    pub fn packed_mut<T: Component>(&mut self) -> PackedMut<'_, T> {
        // SAFETY: the store is borrowed exclusively.
        unsafe { self.packed_unchecked(self.stamp) }
    }

    /// The values of the packed type `T`, to change with the mark `now`.
    ///
    /// # Safety
    /// Nothing else accesses any `T` while the view lives.
    pub unsafe fn packed_unchecked<T: Component>(&self, now: Stamp) -> PackedMut<'_, T> {
        PackedMut { view: self.packed(), now, values: PhantomData }
    }
}

impl<T: Component> Packed<'_, T> {
    /// This view for a shorter time, to pass to something that takes one by value.
    pub fn reborrow(&self) -> Packed<'_, T> {
        Packed { ..*self }
    }

    fn data(&self) -> *mut T {
        self.set.map_or(std::ptr::dangling_mut(), |set| set.column().data().cast())
    }

    /// The values.
    pub fn values(&self) -> &[T] {
        // SAFETY: the set holds one live `T` for each owner, and a `PackedMut` that could write them is borrowed.
        unsafe { slice::from_raw_parts(self.data(), self.owners().len()) }
    }

    /// The entity that each value belongs to.
    pub fn owners(&self) -> &[Entity] {
        self.set.map_or(&[], |set| &set.table.entities)
    }

    /// Where the value of `entity` is.
    pub fn index_of(&self, entity: Entity) -> Option<usize> {
        self.set?.row(entity).filter(|&index| self.owners()[index] == entity)
    }

    /// The value of `entity`.
    pub fn get(&self, entity: Entity) -> Option<&T> {
        self.index_of(entity).map(|index| &self.values()[index])
    }
}

impl<T: Component> PackedMut<'_, T> {
    /// The values, which all count as changed.
    pub fn values_mut(&mut self) -> &mut [T] {
        self.range_mut(0..self.owners().len())
    }

    /// Some of the values, which count as changed.
    ///
    /// # Panics
    /// If `range` is not within [`values`](Packed::values).
    pub fn range_mut(&mut self, range: Range<usize>) -> &mut [T] {
        // SAFETY: the set holds one live `T` for each owner, and this view has the only access to them.
        let all = unsafe { slice::from_raw_parts_mut(self.data(), self.owners().len()) };
        let values = &mut all[range.clone()];
        match self.view.set.and_then(|set| set.column().marks.as_ref()) {
            Some(marks) if range.len() == 1 => marks.changed.set(range.start, self.now, Sharing::SameStamp),
            Some(marks) => marks.changed.set_range(range, self.now),
            None => {}
        }
        values
    }

    /// The value of `entity`, which counts as changed.
    pub fn get_mut(&mut self, entity: Entity) -> Option<&mut T> {
        let index = self.index_of(entity)?;
        self.range_mut(index..index + 1).first_mut()
    }
}

impl<'w, T> Deref for PackedMut<'w, T> {
    type Target = Packed<'w, T>;

    fn deref(&self) -> &Packed<'w, T> {
        &self.view
    }
}

impl<T: Component + fmt::Debug> fmt::Debug for Packed<'_, T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_map().entries(self.owners().iter().zip(self.values())).finish()
    }
}

impl<T: Component + fmt::Debug> fmt::Debug for PackedMut<'_, T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.view.fmt(f)
    }
}
