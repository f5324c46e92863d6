//! Takes commands off a tape, with their types.

use crate::base::discard;
use crate::world::commands::kinds::Command;
use crate::world::commands::replay::Replay;
use std::any::TypeId;
use std::marker::PhantomData;
use std::mem::MaybeUninit;

/// What a tape needs to know of a type of command. Runs are told apart by the address of this, and `id` keeps two types
/// from sharing an address. The compiler may make several for one type, which only cuts its runs shorter.
pub(super) struct CommandType {
    id: fn() -> TypeId,
    consume: unsafe fn(&mut TapeReader<'_>, &'static CommandType, Option<&mut Replay<'_>>),
}

impl CommandType {
    #[inline(always)]
    pub(super) fn of<C: Command>() -> &'static Self {
        &const { Self { id: TypeId::of::<C>, consume: consume::<C> } }
    }
}

/// Applies the reader's next run or, with no `replay`, drops it.
///
/// # Safety
/// The reader's next run must hold values of type `C`, and `kind` must be `CommandType::of::<C>()`.
unsafe fn consume<C: Command>(
    reader: &mut TapeReader<'_>,
    kind: &'static CommandType,
    replay: Option<&mut Replay<'_>>,
) {
    debug_assert!(reader.run.is_of(kind) && (kind.id)() == TypeId::of::<C>());
    // SAFETY: the run's values start at `next`, and the reader moves past them. The run ends with this call, so
    // before the bytes do.
    let run = CommandRun(unsafe { std::slice::from_raw_parts(reader.next.cast(), reader.run.count) });
    reader.pass::<C>(run.len());
    if let Some(replay) = replay {
        C::replay_run(run, replay);
        C::replay_more(RunKey(kind, PhantomData), reader, replay);
    }
}

/// What a tape knows of a run. With no kind, it counts gaps.
#[derive(Clone, Copy, Default)]
pub(super) struct RunHeader {
    pub(super) kind: Option<&'static CommandType>,
    pub(super) count: usize,
}

impl RunHeader {
    #[inline(always)]
    pub(super) fn is_of(&self, kind: &CommandType) -> bool {
        self.kind.is_some_and(|own| std::ptr::eq(own, kind))
    }
}

/// Recognises runs of `C` by one comparison.
pub(in crate::world::commands) struct RunKey<C>(&'static CommandType, PhantomData<C>);

/// Owns the commands that are left of a tape, and leaks them if it is dropped. The default has none.
pub(in crate::world::commands) struct TapeReader<'a> {
    /// The values of `run`, and then those of `later`. It comes from a `&mut`, since a command may hold a `Cell`.
    next: *const u8,
    /// What is left of the current run. It is empty only at the end, and then has no kind.
    run: RunHeader,
    later: &'a [RunHeader],
}

impl Default for TapeReader<'_> {
    fn default() -> Self {
        Self { next: std::ptr::null(), run: RunHeader::default(), later: &[] }
    }
}

impl<'a> TapeReader<'a> {
    /// # Safety
    /// `bytes` holds the values of `runs`, none of which is empty. The reader takes those values over.
    pub(super) unsafe fn new(bytes: &'a mut [MaybeUninit<u8>], runs: &'a [RunHeader]) -> Self {
        debug_assert!(runs.iter().all(|run| run.count > 0));
        let mut reader = Self { next: bytes.as_mut_ptr().cast(), run: RunHeader::default(), later: runs };
        // This moves on to the first run.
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
        let RunHeader { kind, count } = self.run;
        match kind {
            Some(kind) => {
                // SAFETY: the next run is of this kind, whose function is that of its type.
                unsafe { (kind.consume)(self, kind, replay) };
                Some(0)
            }
            None if count == 0 => None,
            None => {
                self.pass::<()>(count);
                Some(count)
            }
        }
    }

    /// The key of the next run, if it is one of `C`.
    #[inline]
    pub(in crate::world::commands) fn key<C: Command>(&self) -> Option<RunKey<C>> {
        self.run.kind.filter(|kind| (kind.id)() == TypeId::of::<C>()).map(|kind| RunKey(kind, PhantomData))
    }

    /// Takes the next command, if it is of `key`'s kind.
    #[inline(always)]
    pub(in crate::world::commands) fn take<C>(&mut self, key: &RunKey<C>) -> Option<C> {
        if !self.run.is_of(key.0) {
            return None;
        }
        debug_assert!(self.run.count > 0);
        // SAFETY: a key's kind is `C`'s, a run with a kind is not empty, and this reader moves past the value.
        // Only `peek` has a second reader, and only for a `Copy` type.
        let command = unsafe { self.next.cast::<C>().read_unaligned() };
        self.pass::<C>(1);
        Some(command)
    }

    /// As [`Self::take`], but the command stays.
    #[inline(always)]
    pub(in crate::world::commands) fn peek<C: Copy>(&self, key: &RunKey<C>) -> Option<C> {
        Self { ..*self }.take(key)
    }
}

/// The commands of one run. Those that it does not yield are dropped with it, whatever panics.
///
/// It is a slice so that, for plain data, the optimiser knows that a bulk spawn's writes leave it alone.
pub(in crate::world::commands) struct CommandRun<'a, C>(&'a [Unaligned<C>]);

#[repr(C, packed)]
struct Unaligned<C>(MaybeUninit<C>);

impl<C> CommandRun<'_, C> {
    /// Takes the first command, if there is one, as a run of its own.
    pub(in crate::world::commands) fn split_first(&mut self) -> Self {
        Self(self.0.split_off(..1).unwrap_or_default())
    }
}

impl<C> Iterator for CommandRun<'_, C> {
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

impl<C> ExactSizeIterator for CommandRun<'_, C> {}

impl<C> Drop for CommandRun<'_, C> {
    #[inline]
    fn drop(&mut self) {
        if std::mem::needs_drop::<C>() {
            for command in self {
                discard(command);
            }
        }
    }
}
