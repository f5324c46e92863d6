//! Moves the values of a bundle into and out of their columns, each by its own type.

use super::{Component, ComponentType, Storage};
use crate::snapshot::AnySlice;
use crate::{Entity, Refusal, Store, sealed};

/// A component, or a tuple of these. Only this file implements it, so unsafe code can rely on what it says.
pub trait FlatBundle: sealed::Bundle + Send + Sync + Sized + 'static {
    /// A pointer for each component.
    type Places: Copy;

    /// Whether any of the types is packed.
    const PACKED: bool;

    /// Whether any of the types has a hook.
    const HOOKED: bool;

    /// Whether any of the types requires another.
    const REQUIRING: bool;

    /// Visits the types in the order they are written.
    fn visit_types(visit: &mut impl FnMut(ComponentType));

    /// Visits the values in that order, until `visit` fails.
    fn visit_values<E>(&self, visit: &mut impl FnMut(ComponentType, AnySlice<'_>) -> Result<(), E>) -> Result<(), E>;

    /// Asks `next` for each type's place, in the order of [`Self::visit_types`].
    fn places(next: &mut impl FnMut(Storage) -> *mut u8) -> Self::Places;

    /// Stores each value `offset` values past its place.
    ///
    /// # Safety
    /// Each place, `offset` values on, is valid for a write of its type.
    unsafe fn write(self, places: Self::Places, offset: usize);

    /// Moves the values out of their places.
    ///
    /// # Safety
    /// Each place holds a live value of its type, which is not used again.
    unsafe fn read(places: Self::Places) -> Self;

    /// Copies the bytes of the values `from` places on to `to` places on.
    ///
    /// # Safety
    /// Each place is valid for its type at both offsets.
    unsafe fn copy(places: Self::Places, from: usize, to: usize);

    /// Inserts the bundle. A lone component overrides this to take a shorter path.
    #[inline]
    fn insert_into(self, store: &mut Store, entity: Entity) -> Result<(), Refusal> {
        store.insert_flat(entity, self)
    }
}

impl<T: Component> FlatBundle for T {
    type Places = *mut T;
    const PACKED: bool = T::STORAGE.is_packed();
    const HOOKED: bool = T::ON_CREATE.is_some() || T::ON_DESTROY.is_some();
    const REQUIRING: bool = !T::REQUIRES.is_empty();

    #[inline]
    fn visit_types(visit: &mut impl FnMut(ComponentType)) {
        visit(ComponentType::of::<T>());
    }

    fn visit_values<E>(&self, visit: &mut impl FnMut(ComponentType, AnySlice<'_>) -> Result<(), E>) -> Result<(), E> {
        visit(ComponentType::of::<T>(), AnySlice::one(self))
    }

    #[inline(always)]
    fn places(next: &mut impl FnMut(Storage) -> *mut u8) -> *mut T {
        next(T::STORAGE).cast()
    }

    #[inline(always)]
    unsafe fn write(self, place: *mut T, offset: usize) {
        // SAFETY: the caller says that `offset` values past `place` is valid for a write.
        unsafe { place.add(offset).write(self) }
    }

    #[inline(always)]
    unsafe fn read(place: *mut T) -> T {
        // SAFETY: the caller says that the value is live, and gives it up.
        unsafe { place.read() }
    }

    #[inline(always)]
    unsafe fn copy(place: *mut T, from: usize, to: usize) {
        // SAFETY: the caller says that both offsets are within the column. They may be equal, which `copy_to` allows.
        unsafe { place.add(from).copy_to(place.add(to), 1) }
    }

    #[inline]
    fn insert_into(self, store: &mut Store, entity: Entity) -> Result<(), Refusal> {
        if Self::PACKED && !Self::HOOKED && !Self::REQUIRING {
            store.insert_packed(entity, self)
        } else {
            store.insert_flat(entity, self)
        }
    }
}

macro_rules! flat_tuple {
    ($($T:ident $t:ident),*) => {
        #[allow(non_snake_case, unused_variables, unused_unsafe, clippy::unused_unit)]
        impl<$($T: FlatBundle),*> FlatBundle for ($($T,)*) {
            type Places = ($($T::Places,)*);
            const PACKED: bool = false $(|| $T::PACKED)*;
            const HOOKED: bool = false $(|| $T::HOOKED)*;
            const REQUIRING: bool = false $(|| $T::REQUIRING)*;

            #[inline]
            fn visit_types(visit: &mut impl FnMut(ComponentType)) {
                $($T::visit_types(visit);)*
            }

            fn visit_values<Failure>(
                &self,
                visit: &mut impl FnMut(ComponentType, AnySlice<'_>) -> Result<(), Failure>,
            ) -> Result<(), Failure> {
                let ($($t,)*) = self;
                $($t.visit_values(visit)?;)*
                Ok(())
            }

            #[inline(always)]
            fn places(next: &mut impl FnMut(Storage) -> *mut u8) -> Self::Places {
                ($($T::places(next),)*)
            }

            #[inline(always)]
            unsafe fn write(self, ($($T,)*): Self::Places, offset: usize) {
                let ($($t,)*) = self;
                // SAFETY: every member's place is valid for a write at `offset`.
                unsafe { $($t.write($T, offset);)* }
            }

            #[inline(always)]
            unsafe fn read(($($t,)*): Self::Places) -> Self {
                // SAFETY: every member's place holds a live value that the caller gives up.
                unsafe { ($($T::read($t),)*) }
            }

            #[inline(always)]
            unsafe fn copy(($($t,)*): Self::Places, from: usize, to: usize) {
                // SAFETY: every member's place is valid at both offsets.
                unsafe { $($T::copy($t, from, to);)* }
            }
        }
    };
}

for_tuples!(flat_tuple);
