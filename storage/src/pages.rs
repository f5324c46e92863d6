//! Asks the kernel to back large arrays with huge pages.
//!
//! A random lookup among a million entities misses the TLB as well as the cache, and the page walk can cost more
//! than the data. Only whole huge pages inside an array are advised, so no memory outside it is committed.

/// Advises the `bytes` at `start`, which should not have been written yet.
#[inline]
pub fn prefer_huge(start: *const u8, bytes: usize) {
    const HUGE_PAGE: usize = 2 << 20;
    if bytes >= 2 * HUGE_PAGE {
        let skipped = start.addr().next_multiple_of(HUGE_PAGE) - start.addr();
        advise(start.wrapping_add(skipped), (bytes - skipped) / HUGE_PAGE * HUGE_PAGE);
    }
}

/// Makes room in `list` for `more` elements, preferring huge pages if it grows.
#[inline]
pub fn reserve<T>(list: &mut Vec<T>, more: usize) {
    #[cold]
    fn grow<T>(list: &mut Vec<T>, more: usize) {
        let mut larger = Vec::<T>::with_capacity((list.len() + more).max(list.capacity() * 2));
        prefer_huge(larger.as_ptr().cast(), larger.capacity() * size_of::<T>());
        larger.append(list);
        *list = larger;
    }

    if list.capacity() - list.len() < more {
        grow(list, more);
    }
}

#[cfg(all(target_os = "linux", not(miri)))]
fn advise(start: *const u8, bytes: usize) {
    // SAFETY: this advice changes neither the contents nor the validity of any memory, and failure is harmless.
    unsafe { libc::madvise(start.cast_mut().cast(), bytes, libc::MADV_HUGEPAGE) };
}

#[cfg(not(all(target_os = "linux", not(miri))))]
fn advise(_: *const u8, _: usize) {}
