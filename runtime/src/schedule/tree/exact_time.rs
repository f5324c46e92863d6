//! Counts the time of an own clock in whole parts of a step, so that no rounding builds up.
//!
//! A tick's `delta` is an `f32`, which holds neither 0.7 nor 1/144. It is read as the simplest fraction of a step that
//! it could stand for. So ten ticks of 0.7 s are 70 steps at 10 Hz, and not 69.

use crate::system::Rate;

/// Every number up to 16 divides this, and so do the usual frame rates. It is small enough for a count of parts to
/// come back unchanged from the seconds that snapshots and saves keep.
const PARTS_PER_STEP: u64 = 720_720_000_000_000;

/// Adds `delta` to the `remainder`, both in seconds. It takes the whole steps out of the sum, and returns their number.
pub(super) fn take_whole_steps(rate: Rate, remainder: &mut f64, delta: f32) -> u64 {
    let kept = (rate.steps_in(*remainder) * PARTS_PER_STEP as f64).round() as u128;
    let parts = kept.saturating_add(parts_in(rate.steps_in(f64::from(delta))));
    let per_step = u128::from(PARTS_PER_STEP);
    *remainder = rate.seconds_of((parts % per_step) as f64 / PARTS_PER_STEP as f64);
    u64::try_from(parts / per_step).unwrap_or(u64::MAX)
}

/// `steps`, which is as precise as an `f32`, in parts. It rounds up, so that 41 times 1/41 reaches a whole step.
fn parts_in(steps: f64) -> u128 {
    let whole = (steps.floor() as u128).saturating_mul(u128::from(PARTS_PER_STEP));
    let (numerator, denominator) = simplest_fraction(steps.fract(), steps * f64::from(f32::EPSILON));
    whole.saturating_add((numerator * u128::from(PARTS_PER_STEP)).div_ceil(denominator))
}

/// The first convergent of the continued fraction of `value`, from 0 up to 1, that is within `tolerance` of it.
fn simplest_fraction(value: f64, tolerance: f64) -> (u128, u128) {
    let tolerance = tolerance.max(1.0 / PARTS_PER_STEP as f64);
    let mut previous = (1, 0);
    let mut current = (0, 1);
    let mut rest = value;
    while rest > 0.0 && (current.0 as f64 / current.1 as f64 - value).abs() > tolerance {
        let term = (1.0 / rest).floor();
        rest = 1.0 / rest - term;
        let next = (term as u128 * current.0 + previous.0, term as u128 * current.1 + previous.1);
        previous = current;
        current = next;
    }
    current
}
