//! Takes commands off a tape, with their types.

use crate::base::discard;
use crate::world::commands::command::Command;
use crate::world::commands::replay::Replay;
use std::any::TypeId;
use std::marker::PhantomData;
use std::mem::MaybeUninit;

/// A type of command. Its `id` keeps two types from sharing an address. One type may have several, which only cuts
/// its runs shorter.
pub(super) struct Kind {
    id: fn() -> TypeId,
    consume: unsafe fn(&mut Reader<'_>, &'static Kind, Option<&mut Replay<'_>>),
}

impl Kind {
    #[inline(always)]
    pub(super) fn of<C: Command>() -> &'static Self {
        &const { Self { id: TypeId::of::<C>, consume: consume::<C> } }
    }
}

/// Applies the reader's next run or, with no `replay`, drops it.
///
/// # Safety
/// That run is of `kind`, which is `C`'s.
unsafe fn consume<C: Command>(reader: &mut Reader<'_>, kind: &'static Kind, replay: Option<&mut Replay<'_>>) {
    // SAFETY: the run's values start at `next`, and the reader moves past them. The run ends with this call, so
    // before the bytes do.
    let run = Run(unsafe { std::slice::from_raw_parts(reader.next.cast(), reader.run.count) });
    reader.pass::<C>(run.len());
    if let Some(replay) = replay {
        C::replay_run(run, replay);
        C::replay_more(Key(kind, PhantomData), reader, replay);
    }
}

/// What a tape knows of a run. With no kind, it counts gaps.
#[derive(Clone, Copy, Default)]
pub(super) struct Header {
    pub(super) kind: Option<&'static Kind>,
    pub(super) count: usize,
}

impl Header {
    #[inline(always)]
    pub(super) fn is_of(&self, kind: &Kind) -> bool {
        self.kind.is_some_and(|own| std::ptr::eq(own, kind))
    }
}

/// Recognises runs of `C` by one comparison.
pub(in crate::world::commands) struct Key<C>(&'static Kind, PhantomData<C>);

/// Owns the commands that are left of a tape, and leaks them if it is dropped. The default has none.
pub(in crate::world::commands) struct Reader<'a> {
    /// The values of `run`, and then those of `later`. It comes from a `&mut`, since a command may hold a `Cell`.
    next: *const u8,
    /// What is left of the current run. It is empty only at the end, and then has no kind.
    run: Header,
    later: &'a [Header],
}

impl Default for Reader<'_> {
    fn default() -> Self {
        Self { next: std::ptr::null(), run: Header::default(), later: &[] }
    }
}

impl<'a> Reader<'a> {
    /// # Safety
    /// `bytes` holds the values of `runs`, none of which is empty. The reader takes those values over.
    pub(super) unsafe fn new(bytes: &'a mut [MaybeUninit<u8>], runs: &'a [Header]) -> Self {
        let mut reader = Self { next: bytes.as_mut_ptr().cast(), run: Header::default(), later: runs };
        reader.pass::<()>(0);
        reader
    }

    /// Moves past `count` values of the current run, which are `C`s.
    #[inline(always)]
    fn pass<C>(&mut self, count: usize) {
        self.next = self.next.wrapping_add(count * size_of::<C>());
        self.run.count -= count;
        if self.run.count == 0 {
            self.run = self.later.split_off_first().copied().unwrap_or_default();
        }
    }

    /// Applies the next run or, with no `replay`, drops it. Tells how many gaps it was, or `None` at the end.
    #[inline]
    pub(super) fn consume_run(&mut self, replay: Option<&mut Replay<'_>>) -> Option<usize> {
        let Header { kind, count } = self.run;
        match kind {
            // SAFETY: the next run is of this kind, whose function is that of its type.
            Some(kind) => unsafe { (kind.consume)(self, kind, replay) },
            None if count == 0 => return None,
            None => self.pass::<()>(count),
        }
        Some(if kind.is_none() { count } else { 0 })
    }

    /// The key of the next run, if it is one of `C`.
    #[inline]
    pub(in crate::world::commands) fn key<C: Command>(&self) -> Option<Key<C>> {
        self.run.kind.filter(|kind| (kind.id)() == TypeId::of::<C>()).map(|kind| Key(kind, PhantomData))
    }

    /// Takes the next command, if it is of `key`'s kind.
    #[inline(always)]
    pub(in crate::world::commands) fn take<C>(&mut self, key: &Key<C>) -> Option<C> {
        self.run.is_of(key.0).then(|| {
            // SAFETY: a key's kind is `C`'s, a run with a kind is not empty, and this reader moves past the value.
            // Only `peek` has a second reader, and only for a `Copy` type.
            let command = unsafe { self.next.cast::<C>().read_unaligned() };
            self.pass::<C>(1);
            command
        })
    }

    /// As [`Self::take`], but the command stays.
    #[inline(always)]
    pub(in crate::world::commands) fn peek<C: Copy>(&self, key: &Key<C>) -> Option<C> {
        Self { ..*self }.take(key)
    }
}

/// The commands of one run. Those that it does not yield are dropped with it, whatever panics.
///
/// It is a slice so that, for plain data, the optimiser knows that a bulk spawn's writes leave it alone.
pub(in crate::world::commands) struct Run<'a, C>(&'a [Unaligned<C>]);

#[repr(C, packed)]
struct Unaligned<C>(MaybeUninit<C>);

impl<C> Run<'_, C> {
    /// Takes the first command, if there is one, as a run of its own.
    pub(in crate::world::commands) fn split_first(&mut self) -> Self {
        Self(self.0.split_off(..1).unwrap_or_default())
    }
}

impl<C> Iterator for Run<'_, C> {
    type Item = C;

    #[inline(always)]
    fn next(&mut self) -> Option<C> {
        // SAFETY: the run owns its values, and has just given this one up.
        self.0.split_off_first().map(|value| unsafe { std::ptr::from_ref(value).cast::<C>().read_unaligned() })
    }

    #[inline]
    fn size_hint(&self) -> (usize, Option<usize>) {
        (self.0.len(), Some(self.0.len()))
    }
}

impl<C> ExactSizeIterator for Run<'_, C> {}

impl<C> Drop for Run<'_, C> {
    #[inline]
    fn drop(&mut self) {
        if std::mem::needs_drop::<C>() {
            self.for_each(discard);
        }
    }
}
