//! The primitives that the executor is built from, swapped for loom's under `--cfg heddle_loom`.

#[cfg(heddle_loom)]
pub(crate) use modelled::*;
#[cfg(not(heddle_loom))]
pub(crate) use shipped::*;

#[cfg(not(heddle_loom))]
mod shipped {
    use std::time::{Duration, Instant};

    pub(crate) use parking_lot::{Condvar, Mutex, MutexGuard};
    pub(crate) use std::sync::atomic::{AtomicU64, AtomicUsize};

    /// A cell that is reached through closures, so that loom can tell where each access begins and ends.
    #[derive(Default)]
    pub(crate) struct UnsafeCell<T>(std::cell::UnsafeCell<T>);

    impl<T> UnsafeCell<T> {
        pub(crate) fn with<R>(&self, read: impl FnOnce(*const T) -> R) -> R {
            read(self.0.get())
        }

        pub(crate) fn with_mut<R>(&self, write: impl FnOnce(*mut T) -> R) -> R {
            write(self.0.get())
        }
    }

    /// Changes an atomic that no other thread can reach, at the cost of a plain write.
    pub(crate) fn edit(atomic: &mut AtomicU64, change: impl FnOnce(&mut u64)) {
        change(atomic.get_mut());
    }

    /// Sleeps until `condvar` is notified or `limit` has passed.
    pub(crate) fn sleep_on<T>(condvar: &Condvar, mut guard: MutexGuard<'_, T>, limit: Duration) {
        condvar.wait_for(&mut guard, limit);
    }

    /// Polls `ready` for at most `limit`, and tells whether it held.
    pub(crate) fn spin_until(limit: Duration, ready: impl Fn() -> bool) -> bool {
        let start = Instant::now();
        loop {
            for _ in 0..16 {
                if ready() {
                    return true;
                }
                std::hint::spin_loop();
            }
            let spent = start.elapsed();
            if spent > limit {
                return false;
            }
            if spent > limit / 2 {
                // With more threads than cores, the awaited thread may need this core.
                std::thread::yield_now();
            }
        }
    }
}

#[cfg(heddle_loom)]
mod modelled {
    use std::time::Duration;

    pub(crate) use loom::cell::UnsafeCell;
    pub(crate) use loom::sync::atomic::{AtomicU64, AtomicUsize};
    pub(crate) use loom::sync::{Condvar, MutexGuard};

    #[derive(Default)]
    pub(crate) struct Mutex<T>(loom::sync::Mutex<T>);

    impl<T> Mutex<T> {
        pub(crate) fn lock(&self) -> MutexGuard<'_, T> {
            self.0.lock().unwrap()
        }

        pub(crate) fn get_mut(&mut self) -> &mut T {
            self.0.get_mut().unwrap()
        }
    }

    pub(crate) fn edit(atomic: &mut AtomicU64, change: impl FnOnce(&mut u64)) {
        atomic.with_mut(change);
    }

    /// The limit never passes, so a lost wake-up shows as a deadlock.
    pub(crate) fn sleep_on<T>(condvar: &Condvar, guard: MutexGuard<'_, T>, _: Duration) {
        drop(condvar.wait(guard).unwrap());
    }

    /// Every spin is followed by a check that decides the matter, and the model explores both outcomes of that.
    pub(crate) fn spin_until(_: Duration, _: impl Fn() -> bool) -> bool {
        false
    }
}

#[cfg(test)]
#[cfg(not(heddle_loom))]
mod tests {
    use super::*;
    use std::cell::Cell;
    use std::time::Duration;

    #[test]
    fn a_spin_ends_when_its_condition_holds_or_its_time_is_up() {
        let polls = Cell::new(0);
        assert!(spin_until(Duration::from_secs(3600), || polls.replace(polls.get() + 1) == 100));
        assert!(!spin_until(Duration::from_micros(1), || false));
    }
}
