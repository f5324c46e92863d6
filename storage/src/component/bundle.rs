//! Several components that are spawned or inserted together.

use super::{Component, ComponentType, Storage};
use crate::{Entity, Refusal, Store, sealed};

/// A component, or a tuple of up to 12 bundles. No type may appear twice.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is neither a component nor a tuple of components",
    note = "each type needs `impl Component for TheType {{}}`; a tuple holds at most 12, but tuples nest"
)]
pub trait Bundle: sealed::Bundle + Send + Sync + Sized + 'static {
    /// Where each component goes.
    #[doc(hidden)]
    type Places: Copy;

    #[doc(hidden)]
    const HAS_PACKED: bool;

    #[doc(hidden)]
    const HAS_HOOKS: bool;

    /// Visits the types in the order they are written.
    #[doc(hidden)]
    fn types(visit: &mut impl FnMut(ComponentType));

    /// Asks `next` for each type's place, in the order of [`Self::types`].
    #[doc(hidden)]
    fn places(next: &mut impl FnMut(Storage) -> *mut u8) -> Self::Places;

    /// # Safety
    /// Each place, `offset` values on, is valid for a write of its type.
    #[doc(hidden)]
    unsafe fn write(self, places: Self::Places, offset: usize);

    /// Copies the bytes of the values `from` places on to `to` places on.
    ///
    /// # Safety
    /// Each place is valid for its type at both offsets.
    #[doc(hidden)]
    unsafe fn copy(places: Self::Places, from: usize, to: usize);

    /// Lets a lone component take a shorter path.
    #[doc(hidden)]
    #[inline]
    fn insert_into(self, store: &mut Store, entity: Entity) -> Result<(), Refusal> {
        store.insert_bundle(entity, self)
    }
}

impl<T: Component> sealed::Bundle for T {}

#[diagnostic::do_not_recommend]
impl<T: Component> Bundle for T {
    type Places = *mut T;
    const HAS_PACKED: bool = T::STORAGE.is_packed();
    const HAS_HOOKS: bool = T::ON_CREATE.is_some() || T::ON_DESTROY.is_some();

    #[inline]
    fn types(visit: &mut impl FnMut(ComponentType)) {
        visit(ComponentType::of::<T>());
    }

    #[inline(always)]
    fn places(next: &mut impl FnMut(Storage) -> *mut u8) -> *mut T {
        next(T::STORAGE).cast()
    }

    #[inline(always)]
    unsafe fn write(self, place: *mut T, offset: usize) {
        // SAFETY: the caller's guarantee.
        unsafe { place.add(offset).write(self) }
    }

    #[inline(always)]
    unsafe fn copy(place: *mut T, from: usize, to: usize) {
        // SAFETY: the caller's guarantee.
        unsafe { place.add(from).copy_to(place.add(to), 1) }
    }

    #[inline]
    fn insert_into(self, store: &mut Store, entity: Entity) -> Result<(), Refusal> {
        if Self::HAS_PACKED && !Self::HAS_HOOKS {
            store.insert_packed(entity, self)
        } else {
            store.insert_bundle(entity, self)
        }
    }
}

macro_rules! tuple_bundle {
    ($($T:ident $t:ident),*) => {
        impl<$($T: Bundle),*> sealed::Bundle for ($($T,)*) {}

        #[allow(non_snake_case, unused_variables, unused_unsafe, clippy::unused_unit)]
        impl<$($T: Bundle),*> Bundle for ($($T,)*) {
            type Places = ($($T::Places,)*);
            const HAS_PACKED: bool = false $(|| $T::HAS_PACKED)*;
            const HAS_HOOKS: bool = false $(|| $T::HAS_HOOKS)*;

            #[inline]
            fn types(visit: &mut impl FnMut(ComponentType)) {
                $($T::types(visit);)*
            }

            #[inline(always)]
            fn places(next: &mut impl FnMut(Storage) -> *mut u8) -> Self::Places {
                ($($T::places(next),)*)
            }

            #[inline(always)]
            unsafe fn write(self, ($($T,)*): Self::Places, offset: usize) {
                let ($($t,)*) = self;
                // SAFETY: the caller's guarantee covers each place.
                unsafe { $($t.write($T, offset);)* }
            }

            #[inline(always)]
            unsafe fn copy(($($t,)*): Self::Places, from: usize, to: usize) {
                // SAFETY: the caller's guarantee covers each place.
                unsafe { $($T::copy($t, from, to);)* }
            }
        }
    };
}

for_tuples!(tuple_bundle);
