//! Systems, schedules, parallel loops and the runtime.

mod between_ticks;
mod cycles;
mod edits;
mod failures;
mod fixed_step;
mod hierarchy;
mod lifecycle;
mod loops;
mod many_worlds;
mod order;
#[rustfmt::skip]
mod outline;
mod overlap;
mod parameters;
mod propagation;
mod random;
mod row_terms;
mod same_bits;
mod support;
mod worlds;
