//! Commands of any types, end to end in one block of bytes, with no box and no padding.
//!
//! Consecutive commands of one type form a *run*, which is replayed by one call and so can be replayed in bulk.

use super::reader::{CommandType, RunHeader, TapeReader};
use crate::world::commands::kinds::Command;
use crate::world::commands::replay::Replay;
use std::mem::MaybeUninit;

/// Invariant: `bytes` holds the values of the `closed` runs and then those of the `open` one, and no closed run is
/// empty. Every command is `Send`, and none can be reached through a shared reference.
#[derive(Default)]
pub(super) struct Tape {
    bytes: Vec<MaybeUninit<u8>>,
    closed: Vec<RunHeader>,
    open: RunHeader,
}

impl Tape {
    #[inline]
    pub(super) fn is_empty(&self) -> bool {
        self.open.count == 0
    }

    /// How many commands there are.
    pub(super) fn len(&self) -> usize {
        self.closed.iter().chain([&self.open]).filter(|run| run.kind.is_some()).map(|run| run.count).sum()
    }

    /// This is kept small, so that a row system which records is still inlined into its loop.
    #[inline(always)]
    pub(super) fn push<C: Command>(&mut self, command: C) {
        let kind = CommandType::of::<C>();
        if !self.open.is_of(kind) || self.bytes.capacity() - self.bytes.len() < size_of::<C>() {
            self.make_room(kind, size_of::<C>());
        }
        let len = self.bytes.len();
        debug_assert!(self.open.is_of(kind) && self.bytes.capacity() - len >= size_of::<C>());
        self.open.count += 1;
        // SAFETY: there is room for the value, and the open run is of its kind and now counts it.
        unsafe {
            self.bytes.set_len(len + size_of::<C>());
            self.bytes.as_mut_ptr().add(len).cast::<C>().write_unaligned(command);
        }
    }

    /// Makes the open run one of `kind`, with room for `size` more bytes.
    #[inline(never)]
    fn make_room(&mut self, kind: &'static CommandType, size: usize) {
        if self.bytes.capacity() - self.bytes.len() < size || self.closed.len() == self.closed.capacity() {
            return self.grow(kind, size);
        }
        self.open(RunHeader { kind: Some(kind), count: 0 });
    }

    /// This is a function of its own so that the common case, in `make_room`, saves no registers.
    #[cold]
    #[inline(never)]
    fn grow(&mut self, kind: &'static CommandType, size: usize) {
        self.bytes.reserve(size);
        if !self.open.is_of(kind) {
            self.open(RunHeader { kind: Some(kind), count: 0 });
        }
    }

    #[inline]
    fn open(&mut self, run: RunHeader) {
        if !self.is_empty() {
            self.closed.push(self.open);
        }
        self.open = run;
    }

    /// Leaves `count` places for the caller of [`Self::drain`] to fill.
    pub(super) fn push_gaps(&mut self, count: usize) {
        if count > 0 {
            self.open(RunHeader { kind: None, count });
        }
    }

    /// Empties the tape, and keeps the memory. The commands are applied in order or, with no `replay`, dropped.
    pub(super) fn drain(&mut self, mut replay: Option<&mut Replay<'_>>, mut gap: impl FnMut(Option<&mut Replay<'_>>)) {
        if self.is_empty() {
            return;
        }
        // The tape is emptied first, so that unwinding leaks the rest and drops nothing twice.
        self.open(RunHeader::default());
        let mut bytes = std::mem::take(&mut self.bytes);
        let mut runs = std::mem::take(&mut self.closed);
        // SAFETY: by the invariant, `bytes` holds the values of `runs`, and it is cleared before it is used again.
        let mut reader = unsafe { TapeReader::new(&mut bytes, &runs) };
        while let Some(gaps) = reader.consume_run(replay.as_deref_mut()) {
            for _ in 0..gaps {
                gap(replay.as_deref_mut());
            }
        }
        bytes.clear();
        runs.clear();
        self.bytes = bytes;
        self.closed = runs;
    }
}

impl Drop for Tape {
    fn drop(&mut self) {
        self.drain(None, |_| {});
    }
}
