//! A serializer that stands before the format's own, and watches what goes by.
//!
//! It bounds the depth, refuses floats that JSON would lose, and writes the [explicit](Spelling::Explicit) spelling.
//! It also notes each *site* that values reach: a variant, a `Some` or `None`, the items of a list or map, or a struct
//! with some set of its fields, each at one place in the type. Values that reach only sites which have come back
//! before need not be read back again.

use super::depth::{DepthLimit, Nesting};
use super::{Format, Spelling};
use rustc_hash::FxHashSet;
use serde::ser::{
    Error, Serialize, SerializeMap, SerializeSeq, SerializeStruct, SerializeStructVariant, SerializeTuple,
    SerializeTupleStruct, SerializeTupleVariant, Serializer,
};
use std::any::type_name;
use std::cell::{Cell, RefCell};
use std::fmt::Display;

/// A hash of the way from a value's root to one of its parts. It decides only which values are read back, so it may
/// depend on addresses.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct TypeSite(u64);

impl TypeSite {
    const ROOT: Self = Self(1);

    #[inline]
    fn then(self, step: usize) -> Self {
        Self((self.0.rotate_left(23) ^ step as u64).wrapping_mul(0x9e37_79b9_7f4a_7c15))
    }

    #[inline]
    fn then_named(self, name: &'static str) -> Self {
        self.then(name.as_ptr().addr())
    }
}

const RECENT_SITES: usize = 256;

/// What was seen while one payload was written.
pub(super) struct Watch<'k> {
    format: Format,
    spelling: Spelling,
    limit: DepthLimit,
    /// The sites that need no check. It is `None` if every value will be read back anyway.
    known: Option<&'k FxHashSet<TypeSite>>,
    /// A cache before `known` and `new`, which keeps the usual case to one comparison.
    recent: [Cell<TypeSite>; RECENT_SITES],
    new: RefCell<FxHashSet<TypeSite>>,
    reached_new: Cell<bool>,
    is_intricate: Cell<bool>,
}

impl<'k> Watch<'k> {
    pub(super) fn new(format: Format, spelling: Spelling, levels: u16, known: Option<&'k FxHashSet<TypeSite>>) -> Self {
        let watch = Self {
            format,
            spelling,
            limit: DepthLimit::new(levels),
            known,
            recent: [const { Cell::new(TypeSite(0)) }; RECENT_SITES],
            new: RefCell::default(),
            reached_new: Cell::new(false),
            is_intricate: Cell::new(false),
        };
        watch.reach(TypeSite::ROOT);
        watch
    }

    /// `value`, to be serialized under this watch.
    #[inline]
    pub(super) fn over<'w, T>(&'w self, value: &'w T) -> UnderWatch<'w, &'w T> {
        WriteSpot { watch: self, site: TypeSite::ROOT, depth: Nesting::default(), is_in_some: false }.holding(value)
    }

    /// Whether a new site was reached since the last call.
    #[inline]
    pub(super) fn take_reached_new(&self) -> bool {
        // It is rarely set, and a test alone is cheaper than a store.
        self.reached_new.get() && self.reached_new.replace(false)
    }

    /// Whether a value flattens another into itself, so that its sites do not tell whether it comes back.
    pub(super) fn is_intricate(&self) -> bool {
        self.is_intricate.get()
    }

    pub(super) fn was_too_deep(&self) -> bool {
        self.limit.was_passed()
    }

    pub(super) fn into_new_sites(self) -> FxHashSet<TypeSite> {
        self.new.into_inner()
    }

    #[inline]
    fn reach(&self, site: TypeSite) {
        let cached = &self.recent[(site.0 >> 56) as usize % RECENT_SITES];
        if cached.get() != site {
            cached.set(site);
            self.look_up(site);
        }
    }

    #[cold]
    fn look_up(&self, site: TypeSite) {
        if self.known.is_some_and(|known| !known.contains(&site)) && self.new.borrow_mut().insert(site) {
            self.reached_new.set(true);
        }
    }
}

/// Where in a value the serializer is.
#[derive(Clone, Copy)]
struct WriteSpot<'w> {
    watch: &'w Watch<'w>,
    site: TypeSite,
    depth: Nesting,
    /// Whether only newtypes lie between here and a `Some`.
    is_in_some: bool,
}

impl<'w> WriteSpot<'w> {
    #[inline]
    fn holding<X>(self, inner: X) -> UnderWatch<'w, X> {
        UnderWatch { inner, spot: self }
    }

    #[inline]
    fn at(self, site: TypeSite) -> Self {
        Self { site, ..self }
    }

    /// This spot after a choice that the value made, which is noted.
    #[inline]
    fn choose(self, choice: &'static str) -> Self {
        let site = self.site.then_named(choice);
        self.watch.reach(site);
        self.at(site)
    }

    #[inline]
    fn deeper<E: Error>(self, depth: Nesting, is_in_some: bool) -> Result<Self, E> {
        if self.watch.limit.admits(self.depth, depth) {
            Ok(Self { depth, is_in_some, ..self })
        } else {
            Err(refusal("too deep"))
        }
    }

    #[inline]
    fn inside_container<E: Error>(self) -> Result<Self, E> {
        self.deeper(self.depth.inside_container(), false)
    }

    /// Whether an option or a unit here goes in a list of one, so that it differs from the `None` around it.
    #[inline]
    fn needs_list(self) -> bool {
        self.is_in_some && self.watch.spelling == Spelling::Explicit
    }

    #[inline]
    fn check_float<E: Error>(self, is_finite: bool) -> Result<(), E> {
        if self.watch.format == Format::Json && !is_finite {
            return Err(refusal("JSON cannot hold a NaN or an infinity"));
        }
        Ok(())
    }
}

#[cold]
fn refusal<E: Error>(reason: &str) -> E {
    E::custom(reason)
}

/// A value, a serializer, or one of a serializer's lists and maps, at a spot.
pub(super) struct UnderWatch<'w, X> {
    inner: X,
    spot: WriteSpot<'w>,
}

impl<T: Serialize + ?Sized> Serialize for UnderWatch<'_, &T> {
    #[inline]
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.inner.serialize(self.spot.holding(serializer))
    }
}

macro_rules! pass_on {
    ($($method:ident($T:ty)),* $(,)?) => {$(
        #[inline]
        fn $method(self, value: $T) -> Result<S::Ok, S::Error> {
            self.inner.$method(value)
        }
    )*};
}

impl<'w, S: Serializer> Serializer for UnderWatch<'w, S> {
    type Ok = S::Ok;
    type Error = S::Error;
    type SerializeSeq = UnderWatch<'w, S::SerializeSeq>;
    type SerializeMap = UnderWatch<'w, S::SerializeMap>;
    type SerializeTuple = WatchedFields<'w, S::SerializeTuple>;
    type SerializeTupleStruct = WatchedFields<'w, S::SerializeTupleStruct>;
    type SerializeTupleVariant = WatchedFields<'w, S::SerializeTupleVariant>;
    type SerializeStruct = WatchedFields<'w, S::SerializeStruct>;
    type SerializeStructVariant = WatchedFields<'w, S::SerializeStructVariant>;

    pass_on! {
        serialize_bool(bool), serialize_char(char), serialize_str(&str), serialize_bytes(&[u8]),
        serialize_i8(i8), serialize_i16(i16), serialize_i32(i32), serialize_i64(i64), serialize_i128(i128),
        serialize_u8(u8), serialize_u16(u16), serialize_u32(u32), serialize_u64(u64), serialize_u128(u128),
    }

    #[inline]
    fn is_human_readable(&self) -> bool {
        self.inner.is_human_readable() || self.spot.watch.spelling == Spelling::Explicit
    }

    #[inline]
    fn collect_str<T: Display + ?Sized>(self, value: &T) -> Result<S::Ok, S::Error> {
        self.inner.collect_str(value)
    }

    #[inline]
    fn serialize_f32(self, value: f32) -> Result<S::Ok, S::Error> {
        self.spot.check_float(value.is_finite())?;
        self.inner.serialize_f32(value)
    }

    #[inline]
    fn serialize_f64(self, value: f64) -> Result<S::Ok, S::Error> {
        self.spot.check_float(value.is_finite())?;
        self.inner.serialize_f64(value)
    }

    #[inline]
    fn serialize_none(self) -> Result<S::Ok, S::Error> {
        self.spot.choose("None");
        if self.spot.needs_list() { ((),).serialize(self.inner) } else { self.inner.serialize_none() }
    }

    #[inline]
    fn serialize_some<T: Serialize + ?Sized>(self, value: &T) -> Result<S::Ok, S::Error> {
        let spot = self.spot.choose("Some");
        if spot.needs_list() {
            return (spot.deeper(spot.depth.inside_container(), true)?.holding(value),).serialize(self.inner);
        }
        self.inner.serialize_some(&spot.deeper(spot.depth.inside_wrapper(), true)?.holding(value))
    }

    #[inline]
    fn serialize_unit(self) -> Result<S::Ok, S::Error> {
        if self.spot.needs_list() { ((),).serialize(self.inner) } else { self.inner.serialize_unit() }
    }

    #[inline]
    fn serialize_unit_struct(self, name: &'static str) -> Result<S::Ok, S::Error> {
        if self.spot.needs_list() { ((),).serialize(self.inner) } else { self.inner.serialize_unit_struct(name) }
    }

    #[inline]
    fn serialize_newtype_struct<T: Serialize + ?Sized>(self, name: &'static str, value: &T) -> Result<S::Ok, S::Error> {
        let spot = self.spot.deeper(self.spot.depth.inside_wrapper(), self.spot.is_in_some)?;
        self.inner.serialize_newtype_struct(name, &spot.holding(value))
    }

    #[inline]
    fn serialize_unit_variant(self, name: &'static str, index: u32, variant: &'static str) -> Result<S::Ok, S::Error> {
        self.spot.choose(variant);
        self.inner.serialize_unit_variant(name, index, variant)
    }

    #[inline]
    fn serialize_newtype_variant<T: Serialize + ?Sized>(
        self,
        name: &'static str,
        index: u32,
        variant: &'static str,
        value: &T,
    ) -> Result<S::Ok, S::Error> {
        let spot = self.spot.choose(variant).inside_container()?;
        self.inner.serialize_newtype_variant(name, index, variant, &spot.holding(value))
    }

    #[inline]
    fn serialize_seq(self, len: Option<usize>) -> Result<Self::SerializeSeq, S::Error> {
        let spot = self.spot.choose(if len == Some(0) { "no items" } else { "items" }).inside_container()?;
        if len.is_none() {
            spot.watch.is_intricate.set(true);
        }
        Ok(spot.holding(self.inner.serialize_seq(len)?))
    }

    #[inline]
    fn serialize_map(self, len: Option<usize>) -> Result<Self::SerializeMap, S::Error> {
        let spot = self.spot.choose(if len == Some(0) { "no entries" } else { "entries" }).inside_container()?;
        if len.is_none() {
            spot.watch.is_intricate.set(true);
        }
        Ok(spot.holding(self.inner.serialize_map(len)?))
    }

    #[inline]
    fn serialize_tuple(self, len: usize) -> Result<Self::SerializeTuple, S::Error> {
        Ok(WatchedFields::new(self.spot.inside_container()?, self.inner.serialize_tuple(len)?))
    }

    #[inline]
    fn serialize_tuple_struct(self, name: &'static str, len: usize) -> Result<Self::SerializeTupleStruct, S::Error> {
        // A tuple struct skips a field without saying so, and only its length tells.
        let site = self.spot.site.then(len);
        self.spot.watch.reach(site);
        Ok(WatchedFields::new(self.spot.at(site).inside_container()?, self.inner.serialize_tuple_struct(name, len)?))
    }

    #[inline]
    fn serialize_tuple_variant(
        self,
        name: &'static str,
        index: u32,
        variant: &'static str,
        len: usize,
    ) -> Result<Self::SerializeTupleVariant, S::Error> {
        let spot = self.spot.at(self.spot.site.then(len)).choose(variant).inside_container()?;
        Ok(WatchedFields::new(spot, self.inner.serialize_tuple_variant(name, index, variant, len)?))
    }

    #[inline]
    fn serialize_struct(self, name: &'static str, len: usize) -> Result<Self::SerializeStruct, S::Error> {
        let spot = self.spot.at(self.spot.site.then_named(name)).inside_container()?;
        Ok(WatchedFields::new(spot, self.inner.serialize_struct(name, len)?))
    }

    #[inline]
    fn serialize_struct_variant(
        self,
        name: &'static str,
        index: u32,
        variant: &'static str,
        len: usize,
    ) -> Result<Self::SerializeStructVariant, S::Error> {
        let spot = self.spot.at(self.spot.site.then_named(variant)).inside_container()?;
        Ok(WatchedFields::new(spot, self.inner.serialize_struct_variant(name, index, variant, len)?))
    }
}

impl<S: SerializeSeq> SerializeSeq for UnderWatch<'_, S> {
    type Ok = S::Ok;
    type Error = S::Error;

    #[inline]
    fn serialize_element<T: Serialize + ?Sized>(&mut self, value: &T) -> Result<(), S::Error> {
        self.inner.serialize_element(&self.spot.holding(value))
    }

    #[inline]
    fn end(self) -> Result<S::Ok, S::Error> {
        self.inner.end()
    }
}

impl<S: SerializeMap> SerializeMap for UnderWatch<'_, S> {
    type Ok = S::Ok;
    type Error = S::Error;

    #[inline]
    fn serialize_key<T: Serialize + ?Sized>(&mut self, key: &T) -> Result<(), S::Error> {
        self.inner.serialize_key(&self.spot.at(self.spot.site.then(0)).holding(key))
    }

    #[inline]
    fn serialize_value<T: Serialize + ?Sized>(&mut self, value: &T) -> Result<(), S::Error> {
        self.inner.serialize_value(&self.spot.holding(value))
    }

    #[inline]
    fn end(self) -> Result<S::Ok, S::Error> {
        self.inner.end()
    }
}

/// The fields of a tuple or a struct, while they are written.
pub(super) struct WatchedFields<'w, S> {
    inner: S,
    spot: WriteSpot<'w>,
    /// The site of the struct with the fields that it has skipped so far.
    form: TypeSite,
    position: usize,
}

impl<'w, S> WatchedFields<'w, S> {
    #[inline]
    fn new(spot: WriteSpot<'w>, inner: S) -> Self {
        Self { inner, spot, form: spot.site, position: 0 }
    }
}

macro_rules! fields_by_position {
    ($($Trait:ident::$method:ident),*) => {$(
        impl<S: $Trait> $Trait for WatchedFields<'_, S> {
            type Ok = S::Ok;
            type Error = S::Error;

            #[inline]
            fn $method<T: Serialize + ?Sized>(&mut self, value: &T) -> Result<(), S::Error> {
                self.position += 1;
                self.inner.$method(&self.spot.at(self.spot.site.then(self.position)).holding(value))
            }

            #[inline]
            fn end(self) -> Result<S::Ok, S::Error> {
                self.inner.end()
            }
        }
    )*};
}

fields_by_position!(
    SerializeTuple::serialize_element,
    SerializeTupleStruct::serialize_field,
    SerializeTupleVariant::serialize_field
);

macro_rules! fields_by_name {
    ($($Trait:ident),*) => {$(
        impl<S: $Trait> $Trait for WatchedFields<'_, S> {
            type Ok = S::Ok;
            type Error = S::Error;

            #[inline]
            fn serialize_field<T: Serialize + ?Sized>(&mut self, key: &'static str, value: &T) -> Result<(), S::Error> {
                // The type counts too, since an adjacently tagged enum writes all its variants under one key.
                let site = self.spot.site.then_named(key).then_named(type_name::<T>());
                self.inner.serialize_field(key, &self.spot.at(site).holding(value))
            }

            #[inline]
            fn skip_field(&mut self, key: &'static str) -> Result<(), S::Error> {
                self.form = self.form.then_named(key).then(0);
                self.inner.skip_field(key)
            }

            #[inline]
            fn end(self) -> Result<S::Ok, S::Error> {
                self.spot.watch.reach(self.form);
                self.inner.end()
            }
        }
    )*};
}

fields_by_name!(SerializeStruct, SerializeStructVariant);
