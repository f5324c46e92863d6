//! Components that another component cannot be without.

use super::{Component, ComponentType};
use std::fmt;

/// One entry of [`Component::REQUIRES`]: a component type, and how to make the value that an entity gets if it lacks one.
///
/// ```
/// # use heddle_ecs::{Requirement, prelude::*};
/// struct Hp(u32);
/// impl Component for Hp {}
///
/// struct Knight;
/// impl Component for Knight {
///     const REQUIRES: &[Requirement] = &[Requirement::with(|| Hp(100))];
/// }
///
/// let mut world = World::new();
/// let knight = world.spawn(Knight);
/// assert_eq!(world.get::<Hp>(knight)?.0, 100);
/// # Ok::<(), heddle_ecs::Error>(())
/// ```
#[derive(Clone, Copy)]
pub struct Requirement {
    /// A function, so that two types can require each other without a cycle of constants.
    ty: fn() -> ComponentType,
    /// A `fn() -> T` for the required `T`, which only `write` calls.
    make: fn(),
    write: unsafe fn(make: fn(), place: *mut u8),
}

impl Requirement {
    /// Requires a `T`, which starts as `T::default()`.
    pub const fn of<T: Component + Default>() -> Self {
        Self::with(T::default)
    }

    /// Requires a `T`, which starts as what `make` returns.
    pub const fn with<T: Component>(make: fn() -> T) -> Self {
        // SAFETY: all function pointers have one layout, and `write_value::<T>` restores this one's type to call it.
        let make = unsafe { std::mem::transmute::<fn() -> T, fn()>(make) };
        Self { ty: ComponentType::of::<T>, make, write: write_value::<T> }
    }

    /// The required type.
    #[doc(hidden)]
    pub fn component_type(self) -> ComponentType {
        (self.ty)()
    }

    /// Makes a value at `place`. This runs user code: if that panics, nothing is written.
    ///
    /// # Safety
    /// `place` is valid for a write of the required type.
    pub(crate) unsafe fn write(self, place: *mut u8) {
        // SAFETY: `with` made both pointers for the required type, and the caller says that `place` can hold it.
        unsafe { (self.write)(self.make, place) }
    }

    /// All that `held` require, directly or through others, and do not include.
    ///
    /// The search is breadth first, so where a type is required twice the nearer requirement gives its value. Of two
    /// that are equally near, the one that is listed first does.
    pub(crate) fn missing_from(held: &[ComponentType]) -> Vec<Self> {
        let mut reached = held.to_vec();
        let mut missing = Vec::new();
        let mut next = 0;
        while let Some(&ty) = reached.get(next) {
            for &requirement in ty.requirements() {
                if !reached.contains(&requirement.component_type()) {
                    reached.push(requirement.component_type());
                    missing.push(requirement);
                }
            }
            next += 1;
        }
        missing
    }
}

/// # Safety
/// `make` was a `fn() -> T`, and `place` is valid for a write of a `T`.
unsafe fn write_value<T>(make: fn(), place: *mut u8) {
    // SAFETY: the transmute gives `make` its own type back, and `place` can hold its result.
    unsafe { place.cast::<T>().write(std::mem::transmute::<fn(), fn() -> T>(make)()) }
}

impl fmt::Debug for Requirement {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Requirement").field(&self.component_type()).finish()
    }
}
