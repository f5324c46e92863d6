//! `Debug` for types that have nothing to show.

/// Implements `Debug` as the type's name alone, for types whose contents are opaque or borrowed.
macro_rules! opaque_debug {
    ($([$($generics:tt)*])? $name:ident $(<$($argument:tt),*>)?) => {
        impl<$($($generics)*)?> std::fmt::Debug for $name $(<$($argument),*>)? {
            fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                f.debug_struct(stringify!($name)).finish_non_exhaustive()
            }
        }
    };
}
pub(crate) use opaque_debug;
