//! The primitives that the executor is built from, swapped for loom's under `--cfg heddle_loom`.

#[cfg(heddle_loom)]
pub(crate) use modelled::*;
#[cfg(not(heddle_loom))]
pub(crate) use shipped::*;

#[cfg(not(heddle_loom))]
mod shipped {
    use std::time::{Duration, Instant};

    pub(crate) use parking_lot::{Condvar, Mutex, MutexGuard};
    pub(crate) use std::sync::Arc;
    pub(crate) use std::sync::atomic::AtomicUsize;

    pub(crate) fn wait<'a, T>(condvar: &Condvar, mut guard: MutexGuard<'a, T>) -> MutexGuard<'a, T> {
        condvar.wait(&mut guard);
        guard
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
            match start.elapsed() {
                spent if spent > limit => return false,
                // With more threads than cores, the awaited thread may need this one.
                spent if spent > limit / 2 => std::thread::yield_now(),
                _ => {}
            }
        }
    }
}

#[cfg(heddle_loom)]
mod modelled {
    pub(crate) use loom::sync::atomic::AtomicUsize;
    pub(crate) use loom::sync::{Arc, Condvar, MutexGuard};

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

    pub(crate) fn wait<'a, T>(condvar: &Condvar, guard: MutexGuard<'a, T>) -> MutexGuard<'a, T> {
        condvar.wait(guard).unwrap()
    }

    /// One poll stands for any number: the model explores both outcomes.
    pub(crate) fn spin_until(_: std::time::Duration, ready: impl Fn() -> bool) -> bool {
        ready()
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
