//! A deserializer that stands before the format's own.
//!
//! It bounds the depth, reads the [explicit](Spelling::Explicit) spelling, notes the fields that a type passes over,
//! and reads a struct or variant in the [shape that it formerly had](FormerShape). In a trial, it also notes whether
//! the type is [intricate](super::write).

mod adapters;
mod deserializer;
mod visitors;

use super::Spelling;
use super::depth::{DepthLimit, Nesting};
use heddle_storage::{Entity, Mask};
use serde::de::Error;
use std::any::type_name;
use std::borrow::Cow;
use std::cell::{Cell, RefCell};
use std::collections::BTreeSet;

/// What a struct or variant may have been when it was saved. serde writes these quite unlike their nearest relatives.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum FormerShape {
    /// It had one unnamed field, and now has more.
    Newtype,
    /// It had no fields, and now has some.
    Unit,
    /// It had named fields, and now has none.
    Fields,
}

/// A guess that a struct, or a variant of an enum, has changed its shape.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Reshaping {
    ty: &'static str,
    /// Empty for a struct.
    variant: String,
    former: FormerShape,
}

impl Reshaping {
    pub(super) fn is_of_same_item(&self, other: &Self) -> bool {
        self.ty == other.ty && self.variant == other.variant
    }
}

/// A struct, or a variant of an enum.
#[derive(Clone, Copy)]
struct Item<'a> {
    ty: &'static str,
    /// Empty for a struct.
    variant: &'a str,
}

impl Item<'_> {
    #[inline]
    fn of_struct<T>() -> Self {
        Self { ty: type_name::<T>(), variant: "" }
    }
}

/// The settings of one attempt to read a payload, and what it saw.
pub(super) struct Guard<'g, 'de> {
    spelling: Spelling,
    limit: DepthLimit,
    reshapings: &'g [Reshaping],
    is_trial: bool,
    /// The latest name of a field or variant.
    identifier: Cell<Cow<'de, str>>,
    /// The latest enum.
    enum_type: Cell<&'static str>,
    /// In a trial, the type that is about to be read.
    wanted_type: Cell<&'static str>,
    observations: RefCell<Observations>,
    is_buffered: Cell<bool>,
}

/// What an attempt saw.
#[derive(Default)]
pub(super) struct Observations {
    pub(super) dropped_fields: BTreeSet<String>,
    /// After a failure: the guesses that could explain it, innermost first.
    pub(super) suspects: Vec<Reshaping>,
    pub(super) was_too_deep: bool,
    /// Whether serde copied a part into a buffer of its own, and read it from there, out of the guard's sight.
    pub(super) is_buffered: bool,
    /// After a trial: whether the type converts or parses what it reads, and so may refuse some values.
    pub(super) converts: bool,
}

impl<'g, 'de> Guard<'g, 'de> {
    pub(super) fn new(spelling: Spelling, levels: u16, reshapings: &'g [Reshaping], is_trial: bool) -> Self {
        Self {
            spelling,
            limit: DepthLimit::new(levels),
            reshapings,
            is_trial,
            identifier: Cell::default(),
            enum_type: Cell::default(),
            wanted_type: Cell::default(),
            observations: RefCell::default(),
            is_buffered: Cell::new(false),
        }
    }

    /// `seed`, to be read under this guard.
    pub(super) fn over<S>(&'g self, seed: S) -> Guarded<'g, 'de, S> {
        ReadSpot { guard: self, depth: Nesting::default(), is_in_some: false }.holding(seed)
    }

    pub(super) fn take_observations(&self) -> Observations {
        Observations {
            was_too_deep: self.limit.was_passed(),
            is_buffered: self.is_buffered.get(),
            ..self.observations.take()
        }
    }

    /// Notes that a visitor makes a `T`. If another type was wanted, that one converts from `T`.
    #[inline]
    fn making<T>(&self) {
        if self.is_trial && !is_made_of(self.wanted_type.get(), type_name::<T>()) {
            self.observations.borrow_mut().converts = true;
        }
    }

    /// Notes that a visitor makes a `T` of a number or a string. Only the basic types take every one of those.
    #[inline]
    fn making_leaf<T>(&self) {
        if self.is_trial {
            self.making::<T>();
            let made = type_name::<T>();
            if made.contains("::")
                && ![type_name::<String>(), type_name::<Entity>(), type_name::<Mask>()].contains(&made)
            {
                self.observations.borrow_mut().converts = true;
            }
        }
    }

    /// The shape in which to read an item, unless that is the one that it has now.
    #[inline]
    fn former_shape(&self, item: Item<'_>) -> Option<FormerShape> {
        let guess = self.reshapings.iter().find(|guess| guess.ty == item.ty && guess.variant == item.variant);
        guess.map(|guess| guess.former)
    }

    /// Passes on the `result` of reading an item. After a failure, the item's `possible` former shapes are suspected.
    #[inline]
    fn judge<R, E>(&self, item: Item<'_>, possible: &[FormerShape], result: Result<R, E>) -> Result<R, E> {
        if result.is_err() {
            self.suspect(item, possible);
        }
        result
    }

    #[cold]
    fn suspect(&self, item: Item<'_>, possible: &[FormerShape]) {
        let suspects = &mut self.observations.borrow_mut().suspects;
        for &former in possible {
            let suspect = Reshaping { ty: item.ty, variant: item.variant.to_owned(), former };
            if !suspects.contains(&suspect) {
                suspects.push(suspect);
            }
        }
    }
}

/// Whether a value of the type named `wanted` is simply one of the type named `made`, or a pointer to that.
///
/// The names of types are not stable. If they change, this says no, and saving is slower but as safe.
fn is_made_of(wanted: &str, made: &str) -> bool {
    let target = |pointer| wanted.strip_prefix(pointer)?.strip_suffix('>');
    let Some(target) = target("alloc::boxed::Box<").or_else(|| target("alloc::sync::Arc<")) else {
        return wanted == made;
    };
    let is_slice = target.starts_with('[') && made.starts_with("alloc::vec::Vec<");
    let is_text = target == "str" && made == type_name::<String>();
    target == made || is_slice || is_text
}

/// Where in a value the deserializer is.
#[derive(Clone, Copy)]
struct ReadSpot<'g, 'de> {
    guard: &'g Guard<'g, 'de>,
    depth: Nesting,
    /// Whether only newtypes lie between here and a `Some`.
    is_in_some: bool,
}

impl<'g, 'de> ReadSpot<'g, 'de> {
    #[inline]
    fn holding<X>(self, inner: X) -> Guarded<'g, 'de, X> {
        Guarded { inner, cursor: self }
    }

    #[inline]
    fn deeper<E: Error>(self, depth: Nesting, is_in_some: bool) -> Result<Self, E> {
        if self.guard.limit.admits(self.depth, depth) {
            Ok(Self { depth, is_in_some, ..self })
        } else {
            Err(E::custom("too deep"))
        }
    }

    #[inline]
    fn inside_container<E: Error>(self) -> Result<Self, E> {
        self.deeper(self.depth.inside_container(), false)
    }

    #[inline]
    fn inside_newtype<E: Error>(self) -> Result<Self, E> {
        self.deeper(self.depth.inside_wrapper(), self.is_in_some)
    }

    /// Whether an option or a unit here lies in a list of one.
    #[inline]
    fn is_at_list(self) -> bool {
        self.is_in_some && self.guard.spelling == Spelling::Explicit
    }
}

/// A deserializer, or anything that one passes to users' code or takes from it, at a cursor.
pub(super) struct Guarded<'g, 'de, X> {
    inner: X,
    cursor: ReadSpot<'g, 'de>,
}
