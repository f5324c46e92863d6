//! The arities for which tuples implement Heddle's traits.

/// Calls `$implement!(A a, B b, ...)` for every arity from 0 to 12. Longer lists nest.
#[macro_export]
macro_rules! for_tuples {
    ($implement:ident) => {
        $crate::for_tuples!(@ $implement [] A a, B b, C c, D d, E e, G g, H h, I i, J j, K k, L l, N n,);
    };
    (@ $implement:ident [$($T:ident $t:ident),*]) => {
        $implement!($($T $t),*);
    };
    (@ $implement:ident [$($T:ident $t:ident),*] $Next:ident $next:ident, $($rest:tt)*) => {
        $implement!($($T $t),*);
        $crate::for_tuples!(@ $implement [$($T $t,)* $Next $next] $($rest)*);
    };
}
