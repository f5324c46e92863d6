//! Defines the parameter types that are nothing but a borrow of one value.

/// Defines a type that wraps a `&T` or a `&mut T`, and that derefs and prints as the `T`.
macro_rules! borrow_type {
    ($(#[$doc:meta])* $Name:ident(&T)) => {
        $(#[$doc])*
        pub struct $Name<'w, T>(&'w T);

        borrow_type!(@read $Name);
    };
    ($(#[$doc:meta])* $Name:ident(&mut T)) => {
        $(#[$doc])*
        pub struct $Name<'w, T>(&'w mut T);

        borrow_type!(@read $Name);

        impl<T> std::ops::DerefMut for $Name<'_, T> {
            #[inline(always)]
            fn deref_mut(&mut self) -> &mut T {
                self.0
            }
        }
    };
    (@read $Name:ident) => {
        impl<T> std::ops::Deref for $Name<'_, T> {
            type Target = T;

            #[inline(always)]
            fn deref(&self) -> &T {
                self.0
            }
        }

        impl<T: std::fmt::Debug> std::fmt::Debug for $Name<'_, T> {
            fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                self.0.fmt(f)
            }
        }
    };
}
pub(super) use borrow_type;
