//! Lets the crates `rand` and `rand_distr` draw from an `Rng`.

use super::Rng;
use std::convert::Infallible;

/// With this, an `Rng` has the methods of `rand::RngExt`, and can be given to any distribution of `rand_distr`.
///
/// Those crates promise the same values neither across their versions nor, for floats, across platforms.
impl rand_core::TryRng for Rng {
    type Error = Infallible;

    #[inline]
    fn try_next_u32(&mut self) -> Result<u32, Infallible> {
        Ok((self.next_u64() >> 32) as u32)
    }

    #[inline]
    fn try_next_u64(&mut self) -> Result<u64, Infallible> {
        Ok(self.next_u64())
    }

    fn try_fill_bytes(&mut self, bytes: &mut [u8]) -> Result<(), Infallible> {
        rand_core::utils::fill_bytes_via_next_word(bytes, || self.try_next_u64())
    }
}
