//! A data race that ThreadSanitizer must report. If Heddle's threads were ordered by accident, it would not, and its
//! silence in the other tests would mean nothing.

#![allow(unsafe_code, reason = "safe code cannot race")]

use heddle_ecs::prelude::*;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

static ARRIVALS: AtomicUsize = AtomicUsize::new(0);
static mut UNDECLARED: u64 = 0;

fn write_undeclared() {
    // SAFETY: none. Two systems do this at once.
    unsafe { (&raw mut UNDECLARED).write_volatile(1) };
    ARRIVALS.fetch_add(1, Relaxed);
    while ARRIVALS.load(Relaxed) < 2 {
        std::thread::yield_now();
    }
}

#[test]
fn two_systems_write_what_they_did_not_declare() {
    let mut schedule = heddle_tests::eager_schedule(2);
    schedule.add_all((write_undeclared.named("first"), write_undeclared.named("second"))).unwrap();
    schedule.tick(&mut World::new(), 1.0).unwrap();
    assert_eq!(ARRIVALS.load(Relaxed), 2);
}
