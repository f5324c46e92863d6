//! What Heddle allocates and gives back, and its hard limits.
//!
//! The allocator counts each thread apart, so tests do not disturb each other, and schedules here have one thread.

mod footprint;
mod limits;
mod soak;
mod warm;

use heddle_ecs::prelude::*;

struct Pos(f32);
struct Vel(f32);
struct Tag;
struct Chosen(u32);

impl Component for Pos {}
impl Component for Vel {}
impl Component for Tag {}
impl Component for Chosen {
    const STORAGE: Storage = Storage::Packed;
}

fn serial_schedule() -> Schedule {
    Schedule::with_threads(1).unwrap()
}

/// How many more bytes this thread holds after `work` than before.
fn growth(work: impl FnOnce()) -> i64 {
    allocation_counter::measure(work).bytes_current
}
