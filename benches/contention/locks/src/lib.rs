//! Stands in for `parking_lot`. With the feature `count`, it counts locks taken and sleepers woken.

pub use parking_lot::*;

#[cfg(feature = "count")]
pub use counting::{Condvar, LOCKS_TAKEN, Mutex, SLEEPERS_WOKEN};

#[cfg(feature = "count")]
mod counting {
    use parking_lot::MutexGuard;
    use std::ops::Deref;
    use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

    pub static LOCKS_TAKEN: AtomicUsize = AtomicUsize::new(0);
    pub static SLEEPERS_WOKEN: AtomicUsize = AtomicUsize::new(0);

    #[derive(Default)]
    pub struct Mutex<T>(parking_lot::Mutex<T>);

    impl<T> Mutex<T> {
        pub const fn new(value: T) -> Self {
            Self(parking_lot::Mutex::new(value))
        }

        pub fn lock(&self) -> MutexGuard<'_, T> {
            LOCKS_TAKEN.fetch_add(1, Relaxed);
            self.0.lock()
        }

        pub fn get_mut(&mut self) -> &mut T {
            self.0.get_mut()
        }
    }

    #[derive(Default)]
    pub struct Condvar(parking_lot::Condvar);

    impl Condvar {
        pub const fn new() -> Self {
            Self(parking_lot::Condvar::new())
        }

        pub fn notify_all(&self) {
            SLEEPERS_WOKEN.fetch_add(self.0.notify_all(), Relaxed);
        }
    }

    impl Deref for Condvar {
        type Target = parking_lot::Condvar;

        fn deref(&self) -> &Self::Target {
            &self.0
        }
    }
}
