//! Picks the instructions that inner loops run with, and gets the user's code compiled for them.

/// Shorter runs would spend their time in the wide loop's scalar tail.
#[cfg(target_arch = "x86_64")]
pub(super) const SHORTEST_WIDE_RUN: usize = 32;

/// A set of CPU instructions that inner loops are compiled for.
///
/// Rust never fuses or reorders float operations, so every set gives the same bits, but for a NaN's sign and
/// payload and which zero `min` or `max` picks.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum InstructionSet {
    /// What the build's target guarantees.
    Baseline,
    /// x86-64 with 256-bit vectors.
    Avx2,
}

impl InstructionSet {
    /// The fastest set that this CPU has.
    pub fn best() -> Self {
        #[cfg(target_arch = "x86_64")]
        if std::arch::is_x86_feature_detected!("avx2") {
            return Self::Avx2;
        }
        Self::Baseline
    }
}

/// A function that calls its first argument, and that the optimiser inlines together with that argument's code,
/// however large it is.
///
/// Code gets a loop's instructions only by being inlined into it. LLVM inlines a large function only if it has one
/// caller, and there is a loop for each instruction set. So `call` is that one caller, and is itself always inlined.
/// For this to happen in the right order, the loops must not be seen to call it until it has absorbed the user's code.
/// Fetching its address through `dyn` hides it from the early passes and no longer. If a compiler sees through that
/// sooner, large functions merely stay out of line.
#[inline(always)]
pub(super) fn inlined_call<V: FnMut(T), T>() -> fn(&mut V, T) {
    #[inline(always)]
    fn call<V: FnMut(T), T>(visit: &mut V, item: T) {
        visit(item);
    }

    #[inline]
    fn fill<P>(place: &mut Option<P>, value: P) {
        *place = Some(value);
    }

    let fill: &dyn Fn(&mut Option<fn(&mut V, T)>, fn(&mut V, T)) = &fill;
    let mut found = None;
    fill(&mut found, call);
    found.expect("it was just filled")
}
