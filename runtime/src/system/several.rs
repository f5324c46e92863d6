//! Several systems that are added in one call.

use super::{IntoSystem, SystemConfig};
use std::marker::PhantomData;

pub trait SealedSystems<M> {}

/// What `add_all` takes: a tuple of up to 12 [systems or groups](IntoSystem), or an array, `Vec` or iterator of them.
/// `M` only tells these apart.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a list of systems",
    note = "pass a tuple of up to 12 systems or groups, or a `Vec` of `system.into_system()`",
    note = "a function that takes components directly, as in `fn(pos: &mut Pos)`, must be wrapped in `each(..)`"
)]
pub trait IntoSystems<M>: SealedSystems<M> {
    #[doc(hidden)]
    fn into_systems(self) -> Vec<SystemConfig>;
}

/// Tells the implementations of [`IntoSystems`] apart.
pub struct IsList<M>(PhantomData<M>);

impl<I: IntoIterator<Item: IntoSystem<M>>, M> SealedSystems<IsList<M>> for I {}

#[diagnostic::do_not_recommend]
impl<I: IntoIterator<Item: IntoSystem<M>>, M> IntoSystems<IsList<M>> for I {
    fn into_systems(self) -> Vec<SystemConfig> {
        self.into_iter().map(IntoSystem::into_system).collect()
    }
}

/// Each lower-case name serves both as a variable and as the type that tells that system's kind.
macro_rules! tuple_of_systems {
    ($($S:ident $s:ident),*) => {
        #[allow(non_camel_case_types)]
        impl<$($S: IntoSystem<$s>, $s),*> SealedSystems<($($s,)*)> for ($($S,)*) {}

        #[allow(non_camel_case_types)]
        impl<$($S: IntoSystem<$s>, $s),*> IntoSystems<($($s,)*)> for ($($S,)*) {
            fn into_systems(self) -> Vec<SystemConfig> {
                let ($($s,)*) = self;
                vec![$($s.into_system()),*]
            }
        }
    };
}

heddle_storage::for_tuples!(tuple_of_systems);
