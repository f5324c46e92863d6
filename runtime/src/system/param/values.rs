//! The parameters that are a borrow of one value.

use std::fmt;
use std::ops::{Deref, DerefMut};

macro_rules! borrow {
    ($(#[$doc:meta])* $Name:ident($($access:tt)*)) => {
        $(#[$doc])*
        pub struct $Name<'w, T>(pub(crate) &'w $($access)* T);

        impl<T> Deref for $Name<'_, T> {
            type Target = T;

            #[inline(always)]
            fn deref(&self) -> &T {
                self.0
            }
        }

        impl<T: fmt::Debug> fmt::Debug for $Name<'_, T> {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                self.0.fmt(f)
            }
        }

        borrow!(@ $Name $($access)*);
    };
    (@ $Name:ident mut) => {
        impl<T> DerefMut for $Name<'_, T> {
            #[inline(always)]
            fn deref_mut(&mut self) -> &mut T {
                self.0
            }
        }
    };
    (@ $Name:ident) => {};
}

borrow! {
    /// A system parameter that reads the [singleton](crate::World::set_singleton) `T`.
    ///
    /// If it is not set, the system fails without running. Take an `Option<Res<T>>` to run anyway.
    Res()
}

borrow! {
    /// A system parameter that writes the [singleton](crate::World::set_singleton) `T`. Otherwise as [`Res`].
    ResMut(mut)
}

borrow! {
    /// A system parameter that reads and writes a [singleton that is not `Send`](crate::World::set_non_send).
    ///
    /// The system runs on the thread that calls `tick`, while others run beside it.
    NonSend(mut)
}

borrow! {
    /// A system parameter that is the system's own value, kept between its runs. It starts as `T::default()`.
    ///
    /// A system that uses a world has one for each world. Snapshots do not hold it: a restore leaves it alone, or
    /// resets it if the system had not met the world. So it suits buffers and caches; state that must rewind belongs in
    /// a singleton or a [`System`](crate::System)'s fields.
    Local(mut)
}

borrow! {
    /// A system parameter that reads a value given to [`Runtime::provide`](crate::Runtime::provide).
    Provided()
}

borrow! {
    /// A system parameter that reads one of the runtime's [managers](crate::Manager).
    ManagerRef()
}

borrow! {
    /// A system parameter that writes one of the runtime's [managers](crate::Manager).
    ManagerMut(mut)
}
