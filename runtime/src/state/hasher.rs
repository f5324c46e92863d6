//! Hashes of values that are the same on every platform and with every compiler, as the standard `Hash` is not.

use crate::query::index::{Located, Space};
use heddle_storage::{Entity, Mask};
use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet, VecDeque};
use std::sync::Arc;
use xxhash_rust::xxh3::Xxh3Default;

/// Most values are a few bytes, and the digest is slow to take so few.
const BUFFER: usize = 4096;
/// Fewer values than this do not repay emptying the buffer to write them as a block.
const MIN_BLOCK: usize = 64;

/// A value that can be part of a [state hash](crate::World::state_hash). `#[derive(StateHash)]` implements it,
/// and so does [`state_hash!`](crate::state_hash).
///
/// Floats are hashed by their bits, except that all NaNs are alike. `usize` is hashed as `u64`.
///
/// ```
/// use heddle_ecs::{StateHash, StateHasher};
///
/// struct Path {
///     goal: u32,
///     cached_steps: Vec<u32>,
/// }
///
/// impl StateHash for Path {
///     fn hash_state(&self, hasher: &mut StateHasher) {
///         hasher.write(&self.goal);
///     }
/// }
/// ```
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be part of a state hash",
    note = "add `#[derive(StateHash)]` to it, mark a field of this type `#[heddle(skip)]`, or register the type with `hashed_by`"
)]
pub trait StateHash {
    /// Writes everything that tells this value from another.
    fn hash_state(&self, hasher: &mut StateHasher);
}

/// Takes the 64-bit XXH3 of values' little-endian bytes. It detects accidents, not forgery.
#[derive(Clone)]
// With `len` before `buffer`, the optimiser knows that no write to the buffer changes it.
#[repr(C)]
pub struct StateHasher {
    digest: Xxh3Default,
    len: usize,
    buffer: [u8; BUFFER],
}

impl StateHasher {
    /// A hasher that has taken nothing.
    pub fn new() -> Self {
        Self { digest: Xxh3Default::new(), buffer: [0; BUFFER], len: 0 }
    }

    /// Takes `value`.
    #[inline]
    pub fn write<T: StateHash + ?Sized>(&mut self, value: &T) {
        value.hash_state(self);
    }

    /// The hash of all that was written.
    pub fn finish(&self) -> u64 {
        let mut digest = self.digest.clone();
        digest.update(&self.buffer[..self.len]);
        digest.digest()
    }

    /// The hash of what `write` writes.
    pub(super) fn of(write: impl FnOnce(&mut Self)) -> u64 {
        let mut hasher = Self::new();
        write(&mut hasher);
        hasher.finish()
    }

    /// Takes `items`, then their count, so that they need not be counted first.
    pub(super) fn write_all(&mut self, items: impl Iterator<Item: StateHash>) {
        let mut count = 0usize;
        for item in items {
            self.write(&item);
            count += 1;
        }
        self.write(&count);
    }

    /// Calls `write` on each of `values`, in order. Many values that each give as many bytes go a block at a time.
    #[inline]
    pub(super) fn write_each<T>(&mut self, mut values: &[T], write: impl Fn(&T, &mut Self)) {
        while values.len() >= MIN_BLOCK {
            let written = self.write_block(values, &write);
            values = &values[written..];
            if written < MIN_BLOCK {
                break;
            }
        }
        for value in values {
            write(value, self);
        }
    }

    /// Fills the emptied buffer from the first of `values`, and returns how many it wrote. It stops early after a value
    /// that gives another number of bytes than the first.
    ///
    /// For a type of fixed width, the optimiser can tell where each value's bytes go. It then drops every test for room,
    /// and vectorises the loop.
    #[inline(never)]
    fn write_block<T>(&mut self, values: &[T], write: &impl Fn(&T, &mut Self)) -> usize {
        self.flush();
        write(&values[0], self);
        let width = self.len;
        let mut start = width;
        for (index, value) in (1..).zip(&values[1..]) {
            if start > BUFFER - width {
                return index;
            }
            // This is its value already. Saying so frees each turn of the loop from the one before.
            self.len = start;
            write(value, self);
            start += width;
            if self.len != start {
                return index + 1;
            }
        }
        values.len()
    }

    /// Passes the buffered bytes on to the digest.
    #[inline]
    fn flush(&mut self) {
        self.digest.update(&self.buffer[..self.len]);
        self.len = 0;
    }

    #[inline]
    fn bytes(&mut self, bytes: &[u8]) {
        let end = self.len + bytes.len();
        match self.buffer.get_mut(self.len..end) {
            Some(room) => {
                room.copy_from_slice(bytes);
                self.len = end;
            }
            None => self.spill(bytes),
        }
    }

    #[cold]
    fn spill(&mut self, bytes: &[u8]) {
        self.flush();
        self.digest.update(bytes);
    }

    fn sequence(&mut self, items: impl ExactSizeIterator<Item: StateHash>) {
        self.write(&items.len());
        for item in items {
            self.write(&item);
        }
    }

    #[inline]
    fn slice<T: StateHash>(&mut self, items: &[T]) {
        self.write(&items.len());
        self.write_each(items, T::hash_state);
    }

    #[inline]
    fn option<T: StateHash>(&mut self, option: Option<&T>) {
        self.write(&option.is_some());
        if let Some(value) = option {
            self.write(value);
        }
    }

    #[inline]
    fn text(&mut self, text: &str) {
        self.write(&text.len());
        self.bytes(text.as_bytes());
    }

    /// Takes the items' own hashes in ascending order, so that the order of `items` does not matter.
    fn unordered(&mut self, items: impl ExactSizeIterator<Item: StateHash>) {
        let mut hashes = Vec::with_capacity(items.len());
        let mut hasher = Self::new();
        for item in items {
            hasher.digest.reset();
            hasher.len = 0;
            hasher.write(&item);
            hashes.push(hasher.finish());
        }
        hashes.sort_unstable();
        self.write(&hashes);
    }
}

impl Default for StateHasher {
    fn default() -> Self {
        Self::new()
    }
}

crate::base::opaque_debug!(StateHasher);

/// Implements [`StateHash`] for a struct or enum from its fields. Leaving one out is a compile error.
///
/// ```
/// use heddle_ecs::{Entity, state_hash};
///
/// struct Pos { x: f32, y: f32 }
/// struct Vel(f32, f32);
/// struct Parked;
/// enum Order { Idle, Go(Pos), Attack { target: Entity } }
///
/// state_hash!(Pos { x, y });
/// state_hash!(Vel(x, y));
/// state_hash!(Parked);
/// state_hash!(enum Order { Idle, Go(to), Attack { target } });
/// ```
///
/// Fields are hashed in the order given here, and a variant as its place in this list.
#[macro_export]
macro_rules! state_hash {
    (enum $name:ident { $($variant:ident $(($($item:ident),* $(,)?))? $({$($field:ident),* $(,)?})?),* $(,)? }) => {
        impl $crate::StateHash for $name {
            fn hash_state(&self, hasher: &mut $crate::StateHasher) {
                enum Place { $($variant),* }
                match self {$(
                    Self::$variant $(($($item),*))? $({$($field),*})? => {
                        hasher.write(&(Place::$variant as u32));
                        $($(hasher.write($item);)*)?
                        $($(hasher.write($field);)*)?
                    }
                )*}
            }
        }
    };
    ($name:ident $(($($item:ident),* $(,)?))? $({$($field:ident),* $(,)?})?) => {
        impl $crate::StateHash for $name {
            #[inline]
            fn hash_state(&self, _hasher: &mut $crate::StateHasher) {
                let Self $(($($item),*))? $({$($field),*})? = self;
                $($(_hasher.write($item);)*)?
                $($(_hasher.write($field);)*)?
            }
        }
    };
}

macro_rules! hashes {
    ($([$($generics:tt)*] $T:ty: |$value:pat_param, $hasher:pat_param| $write:expr;)*) => {$(
        impl<$($generics)*> StateHash for $T {
            #[inline]
            fn hash_state(&self, $hasher: &mut StateHasher) {
                let $value = self;
                $write;
            }
        }
    )*};
}

macro_rules! hashes_integers {
    ($($T:ty)*) => { hashes!($([] $T: |number, hasher| hasher.bytes(&number.to_le_bytes());)*); };
}

macro_rules! hashes_tuple {
    ($($T:ident $item:ident),*) => {
        hashes!([$($T: StateHash),*] ($($T,)*): |($($item,)*), _hasher| { $(_hasher.write($item);)* };);
    };
}

hashes_integers!(u8 u16 u32 u64 u128 i8 i16 i32 i64 i128);
heddle_storage::for_tuples!(hashes_tuple);

hashes! {
    [] usize: |&number, hasher| hasher.write(&(number as u64));
    [] isize: |&number, hasher| hasher.write(&(number as i64));
    [] f32: |number, hasher| hasher.write(&if number.is_nan() { 0x7fc0_0000 } else { number.to_bits() });
    [] f64: |number, hasher| hasher.write(&if number.is_nan() { 0x7ff8 << 48 } else { number.to_bits() });
    [] bool: |&flag, hasher| hasher.write(&u8::from(flag));
    [] char: |&letter, hasher| hasher.write(&u32::from(letter));
    [] str: |text, hasher| hasher.text(text);
    [] String: |text, hasher| hasher.write(text.as_str());
    [] std::time::Duration: |time, hasher| hasher.write(&time.as_nanos());
    [] Entity: |entity, hasher| hasher.write(&entity.to_raw());
    [] Mask: |mask, hasher| hasher.write(&mask.bits());
    [T: Located<Point: StateHash>] Space<T>: |space, hasher| hasher.write(&(space.is_wrapped(), space.bounds()));
    [T: StateHash + ?Sized] &T: |&value, hasher| hasher.write(value);
    [T: StateHash + ?Sized] Box<T>: |value, hasher| hasher.write(&**value);
    [T: StateHash + ?Sized] Arc<T>: |value, hasher| hasher.write(&**value);
    [T: StateHash] Option<T>: |option, hasher| hasher.option(option.as_ref());
    [T: StateHash, const N: usize] [T; N]: |items, hasher| for item in items { hasher.write(item) };
    [T: StateHash] [T]: |items, hasher| hasher.slice(items);
    [T: StateHash] Vec<T>: |items, hasher| hasher.slice(items);
    [T: StateHash] VecDeque<T>: |items, hasher| hasher.sequence(items.iter());
    [T: StateHash] BTreeSet<T>: |items, hasher| hasher.sequence(items.iter());
    [K: StateHash, V: StateHash] BTreeMap<K, V>: |items, hasher| hasher.sequence(items.iter());
    [T: StateHash, S] HashSet<T, S>: |items, hasher| hasher.unordered(items.iter());
    [K: StateHash, V: StateHash, S] HashMap<K, V, S>: |items, hasher| hasher.unordered(items.iter());
}
