//! Several components that are spawned, inserted or removed together.
//!
//! Users implement [`Bundle`], which is safe and only says what a type is made of. An operation first takes a bundle
//! apart, all the way down to a [`FlatBundle`], so that none of that user code runs once the store has begun to change.

use super::{Component, ComponentType, FlatBundle};
use crate::sealed;

/// Components that are spawned, inserted or removed together: one component, a tuple of up to 12 bundles, or a struct
/// with `#[derive(Bundle)]`. No type may appear twice.
///
/// To implement it by hand, name the tuple that the type is made of, and convert both ways.
///
/// ```
/// # use heddle_ecs::{Bundle, prelude::*};
/// #[derive(Component)]
/// struct Hp(u32);
/// #[derive(Component)]
/// struct Pos(f32);
///
/// #[derive(Bundle)]
/// struct Tank {
///     hp: Hp,
///     pos: Pos,
/// }
///
/// let mut world = World::new();
/// let tank = world.spawn(Tank { hp: Hp(10), pos: Pos(0.0) });
/// assert_eq!(world.get::<Hp>(tank)?.0, 10);
/// # Ok::<(), heddle_ecs::Error>(())
/// ```
#[diagnostic::on_unimplemented(
    message = "`{Self}` is neither a component nor a bundle of components",
    label = "not a component or bundle",
    note = "if its fields are components that an entity should get one by one, add `#[derive(Bundle)]` to it",
    note = "if it is one component, add `#[derive(Component)]` or `impl Component for TheType {{}}`",
    note = "a tuple is a bundle if each of its at most 12 members is; tuples nest"
)]
pub trait Bundle: Send + Sync + Sized + 'static {
    /// What it is made of: one component, or a tuple of bundles.
    type Parts: BundleParts;

    /// Takes it apart, to be spawned or inserted.
    fn into_parts(self) -> Self::Parts;

    /// Puts it together again, when it is taken off an entity.
    fn from_parts(parts: Self::Parts) -> Self;

    /// Whether storing it can run user code: a hook, or the default of a required component.
    /// An implementation could override this, so no unsafe code relies on it.
    #[doc(hidden)]
    const HAS_HOOKS: bool = <Flat<Self> as FlatBundle>::HOOKED || <Flat<Self> as FlatBundle>::REQUIRING;

    /// Visits the types in the order they are written. No unsafe code relies on this either.
    #[doc(hidden)]
    #[inline]
    fn types(visit: &mut impl FnMut(ComponentType)) {
        <Flat<Self> as FlatBundle>::visit_types(visit);
    }
}

/// What a [`Bundle`] can be made of: one component, or a tuple of up to 12 bundles.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is neither a component nor a tuple of bundles",
    note = "a tuple holds at most 12 bundles, but tuples nest"
)]
pub trait BundleParts: sealed::Bundle + Sized {
    /// The same components, with every struct replaced by its tuple.
    #[doc(hidden)]
    type Flat: FlatBundle + Bundle;

    #[doc(hidden)]
    fn flatten(self) -> Self::Flat;

    #[doc(hidden)]
    fn unflatten(flat: Self::Flat) -> Self;
}

/// The bundle `B` as nothing but components and tuples.
pub type Flat<B> = <<B as Bundle>::Parts as BundleParts>::Flat;

/// Takes `bundle` apart. This runs user code, and flattening the result again does not.
#[inline(always)]
pub fn flatten<B: Bundle>(bundle: B) -> Flat<B> {
    bundle.into_parts().flatten()
}

/// Shows each component of `bundle` to `visit`, as a slice of one value, until that fails.
pub fn visit_values<B: Bundle, E>(
    bundle: B,
    mut visit: impl FnMut(crate::ComponentType, crate::snapshot::AnySlice<'_>) -> Result<(), E>,
) -> Result<(), E> {
    flatten(bundle).visit_values(&mut visit)
}

/// Puts a bundle together again. This runs user code.
#[inline(always)]
pub(crate) fn unflatten<B: Bundle>(flat: Flat<B>) -> B {
    B::from_parts(BundleParts::unflatten(flat))
}

#[diagnostic::do_not_recommend]
impl<T: Component> Bundle for T {
    type Parts = T;

    #[inline(always)]
    fn into_parts(self) -> T {
        self
    }

    #[inline(always)]
    fn from_parts(component: T) -> T {
        component
    }
}

impl<T: Component> sealed::Bundle for T {}

#[diagnostic::do_not_recommend]
impl<T: Component> BundleParts for T {
    type Flat = T;

    #[inline(always)]
    fn flatten(self) -> T {
        self
    }

    #[inline(always)]
    fn unflatten(component: T) -> T {
        component
    }
}

macro_rules! tuple_bundle {
    ($($T:ident $t:ident),*) => {
        impl<$($T: Bundle),*> Bundle for ($($T,)*) {
            type Parts = Self;

            #[inline(always)]
            fn into_parts(self) -> Self {
                self
            }

            #[inline(always)]
            fn from_parts(tuple: Self) -> Self {
                tuple
            }
        }

        impl<$($T),*> sealed::Bundle for ($($T,)*) {}

        #[allow(clippy::unused_unit)]
        impl<$($T: Bundle),*> BundleParts for ($($T,)*) {
            type Flat = ($(Flat<$T>,)*);

            #[inline(always)]
            fn flatten(self) -> Self::Flat {
                let ($($t,)*) = self;
                ($(flatten($t),)*)
            }

            #[inline(always)]
            fn unflatten(($($t,)*): Self::Flat) -> Self {
                ($(unflatten::<$T>($t),)*)
            }
        }
    };
}

for_tuples!(tuple_bundle);
