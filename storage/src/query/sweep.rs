//! Picks the instructions that inner loops run with.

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
