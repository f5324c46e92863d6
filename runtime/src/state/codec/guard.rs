//! A deserializer that stands before the format's own.
//!
//! It bounds the depth, reads the [explicit](Spelling::Explicit) spelling, notes the fields that a type passes over,
//! and reads a struct or variant in the [shape that it formerly had](FormerShape). In a trial, it also notes whether
//! the type is [intricate](super::write).

use super::Spelling;
use super::depth::{Depth, DepthLimit};
use heddle_storage::{Entity, Mask};
use serde::de::value::MapDeserializer;
use serde::de::{
    DeserializeSeed, Deserializer, EnumAccess, Error, IgnoredAny, MapAccess, SeqAccess, VariantAccess, Visitor,
};
use std::any::type_name;
use std::borrow::Cow;
use std::cell::{Cell, RefCell};
use std::collections::BTreeSet;
use std::fmt;

type Name = &'static str;
type Names = &'static [Name];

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
    ty: Name,
    /// Empty for a struct.
    variant: String,
    former: FormerShape,
}

impl Reshaping {
    pub(super) fn is_of_same_item(&self, other: &Self) -> bool {
        self.ty == other.ty && self.variant == other.variant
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
    enum_type: Cell<Name>,
    /// In a trial, the type that is about to be read.
    wanted_type: Cell<Name>,
    findings: RefCell<Findings>,
    is_buffered: Cell<bool>,
}

/// What an attempt saw.
#[derive(Default)]
pub(super) struct Findings {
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
            findings: RefCell::default(),
            is_buffered: Cell::new(false),
        }
    }

    /// `seed`, to be read under this guard.
    pub(super) fn over<S>(&'g self, seed: S) -> Guarded<'g, 'de, S> {
        Cursor { guard: self, depth: Depth::default(), is_in_some: false }.holding(seed)
    }

    pub(super) fn take_findings(&self) -> Findings {
        Findings { was_too_deep: self.limit.was_passed(), is_buffered: self.is_buffered.get(), ..self.findings.take() }
    }

    /// Notes that a visitor makes a `T`. If another type was wanted, that one converts from `T`.
    #[inline]
    fn making<T>(&self) {
        if self.is_trial && self.wanted_type.get() != type_name::<T>() {
            self.findings.borrow_mut().converts = true;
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
                self.findings.borrow_mut().converts = true;
            }
        }
    }

    /// Calls `read` with the shape in which to read an item. If that fails, the item's `possible` shapes are suspected.
    #[inline]
    fn in_its_shape<R, E>(
        &self,
        (ty, variant): (Name, &str),
        possible: &[FormerShape],
        read: impl FnOnce(Option<FormerShape>) -> Result<R, E>,
    ) -> Result<R, E> {
        let guess = self.reshapings.iter().find(|guess| guess.ty == ty && guess.variant == variant);
        let result = read(guess.map(|guess| guess.former));
        if result.is_err() {
            self.suspect(ty, variant, possible);
        }
        result
    }

    #[cold]
    fn suspect(&self, ty: Name, variant: &str, possible: &[FormerShape]) {
        let suspects = &mut self.findings.borrow_mut().suspects;
        for &former in possible {
            let suspect = Reshaping { ty, variant: variant.to_owned(), former };
            if !suspects.contains(&suspect) {
                suspects.push(suspect);
            }
        }
    }
}

/// Where in a value the deserializer is.
#[derive(Clone, Copy)]
struct Cursor<'g, 'de> {
    guard: &'g Guard<'g, 'de>,
    depth: Depth,
    /// Whether only newtypes lie between here and a `Some`.
    is_in_some: bool,
}

impl<'g, 'de> Cursor<'g, 'de> {
    #[inline]
    fn holding<X>(self, inner: X) -> Guarded<'g, 'de, X> {
        Guarded { inner, cursor: self }
    }

    #[inline]
    fn deeper<E: Error>(self, depth: Depth, is_in_some: bool) -> Result<Self, E> {
        if self.guard.limit.admits(depth) { Ok(Self { depth, is_in_some, ..self }) } else { Err(E::custom("too deep")) }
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
    cursor: Cursor<'g, 'de>,
}

impl<'de, S: DeserializeSeed<'de>> DeserializeSeed<'de> for Guarded<'_, 'de, S> {
    type Value = S::Value;

    #[inline]
    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<S::Value, D::Error> {
        if self.cursor.guard.is_trial {
            self.cursor.guard.wanted_type.set(type_name::<S::Value>());
        }
        self.inner.deserialize(self.cursor.holding(deserializer))
    }
}

/// Neither format hands a list or a map to a visitor that asked for a number, so that visitor needs no guard.
macro_rules! numbers {
    ($($method:ident)*) => {$(
        #[inline]
        fn $method<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, D::Error> {
            self.cursor.guard.making_leaf::<V::Value>();
            self.inner.$method(visitor)
        }
    )*};
}

macro_rules! guard_visitor {
    ($note:ident: $($method:ident($($argument:ident: $T:ty),*))*) => {$(
        #[inline]
        fn $method<V: Visitor<'de>>(self, $($argument: $T,)* visitor: V) -> Result<V::Value, D::Error> {
            self.cursor.guard.$note::<V::Value>();
            self.inner.$method($($argument,)* self.cursor.holding(visitor))
        }
    )*};
}

impl<'de, D: Deserializer<'de>> Deserializer<'de> for Guarded<'_, 'de, D> {
    type Error = D::Error;

    numbers! {
        deserialize_bool deserialize_f32 deserialize_f64
        deserialize_i8 deserialize_i16 deserialize_i32 deserialize_i64 deserialize_i128
        deserialize_u8 deserialize_u16 deserialize_u32 deserialize_u64 deserialize_u128
    }

    guard_visitor! {
        making_leaf: deserialize_char() deserialize_str() deserialize_string() deserialize_bytes() deserialize_byte_buf()
    }

    guard_visitor! { making: deserialize_seq() deserialize_map() deserialize_tuple(len: usize) }

    #[inline]
    fn is_human_readable(&self) -> bool {
        self.inner.is_human_readable() || self.cursor.guard.spelling == Spelling::Explicit
    }

    fn deserialize_any<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, D::Error> {
        self.cursor.guard.is_buffered.set(true);
        self.inner.deserialize_any(self.cursor.holding(visitor))
    }

    #[inline]
    fn deserialize_identifier<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, D::Error> {
        self.inner.deserialize_identifier(Identifier { visitor, latest: &self.cursor.guard.identifier })
    }

    /// A derived struct asks for this when it does not know the field whose name it has just read.
    fn deserialize_ignored_any<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, D::Error> {
        let field = self.cursor.guard.identifier.take();
        if !field.is_empty() {
            self.cursor.guard.findings.borrow_mut().dropped_fields.insert(field.into_owned());
        }
        self.inner.deserialize_ignored_any(self.cursor.holding(visitor))
    }

    #[inline]
    fn deserialize_option<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, D::Error> {
        self.cursor.guard.making::<V::Value>();
        if self.cursor.is_at_list() {
            let option = Listed::Option(self.cursor.inside_container()?.holding(visitor));
            return self.inner.deserialize_tuple(1, option);
        }
        self.inner.deserialize_option(self.cursor.holding(visitor))
    }

    fn deserialize_unit<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, D::Error> {
        if self.cursor.is_at_list() {
            return self.inner.deserialize_tuple(1, Listed::Unit(self.cursor.holding(visitor)));
        }
        self.inner.deserialize_unit(self.cursor.holding(visitor))
    }

    fn deserialize_unit_struct<V: Visitor<'de>>(self, name: Name, visitor: V) -> Result<V::Value, D::Error> {
        let Self { inner, cursor } = self;
        if cursor.is_at_list() {
            return inner.deserialize_tuple(1, Listed::Unit(cursor.holding(visitor)));
        }
        cursor.guard.in_its_shape((type_name::<V::Value>(), ""), &[FormerShape::Fields], |former| {
            if former.is_none() {
                return inner.deserialize_unit_struct(name, cursor.holding(visitor));
            }
            inner.deserialize_map(cursor.holding(NoFields))?;
            visitor.visit_unit()
        })
    }

    #[inline]
    fn deserialize_newtype_struct<V: Visitor<'de>>(self, name: Name, visitor: V) -> Result<V::Value, D::Error> {
        let Self { inner, cursor } = self;
        cursor.guard.making::<V::Value>();
        cursor.guard.in_its_shape((type_name::<V::Value>(), ""), &[FormerShape::Unit], |former| {
            // A derived newtype also reads itself from a list. Only there does it use a default or name its field's type.
            if cursor.guard.is_trial {
                return visitor.visit_seq(UpToOne(Some(cursor.inside_newtype()?.holding(inner))));
            }
            if former.is_some() {
                inner.deserialize_unit_struct(name, OnlyUnit)?;
                return visitor.visit_seq(UpToOne::<D>(None));
            }
            inner.deserialize_newtype_struct(name, cursor.holding(visitor))
        })
    }

    #[inline]
    fn deserialize_tuple_struct<V: Visitor<'de>>(
        self,
        name: Name,
        len: usize,
        visitor: V,
    ) -> Result<V::Value, D::Error> {
        let Self { inner, cursor } = self;
        cursor.guard.making::<V::Value>();
        let possible = [FormerShape::Newtype, FormerShape::Unit];
        cursor.guard.in_its_shape((type_name::<V::Value>(), ""), &possible, |former| match former {
            None => inner.deserialize_tuple_struct(name, len, cursor.holding(visitor)),
            Some(FormerShape::Newtype) => visitor.visit_seq(UpToOne(Some(cursor.inside_newtype()?.holding(inner)))),
            Some(_) => {
                inner.deserialize_unit_struct(name, OnlyUnit)?;
                visitor.visit_seq(UpToOne::<D>(None))
            }
        })
    }

    #[inline]
    fn deserialize_struct<V: Visitor<'de>>(self, name: Name, fields: Names, visitor: V) -> Result<V::Value, D::Error> {
        let Self { inner, cursor } = self;
        cursor.guard.making::<V::Value>();
        cursor.guard.in_its_shape((type_name::<V::Value>(), ""), &[FormerShape::Unit], |former| {
            if former.is_none() {
                return inner.deserialize_struct(name, fields, cursor.holding(visitor));
            }
            inner.deserialize_unit_struct(name, OnlyUnit)?;
            visit_empty_map(visitor)
        })
    }

    #[inline]
    fn deserialize_enum<V: Visitor<'de>>(self, name: Name, variants: Names, visitor: V) -> Result<V::Value, D::Error> {
        self.cursor.guard.making::<V::Value>();
        self.cursor.guard.enum_type.set(type_name::<V::Value>());
        self.inner.deserialize_enum(name, variants, self.cursor.holding(visitor))
    }
}

fn visit_empty_map<'de, V: Visitor<'de>, E: Error>(visitor: V) -> Result<V::Value, E> {
    visitor.visit_map(MapDeserializer::new(std::iter::empty::<((), ())>()))
}

macro_rules! pass_on {
    ($field:ident: $($method:ident($($value:ident: $T:ty)?))*) => {$(
        #[inline]
        fn $method<E: Error>(self $(, $value: $T)?) -> Result<V::Value, E> {
            self.$field.$method($($value)?)
        }
    )*};
}

impl<'de, V: Visitor<'de>> Visitor<'de> for Guarded<'_, 'de, V> {
    type Value = V::Value;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.inner.expecting(f)
    }

    pass_on! { inner:
        visit_none() visit_unit() visit_bool(v: bool) visit_char(v: char) visit_f32(v: f32) visit_f64(v: f64)
        visit_i8(v: i8) visit_i16(v: i16) visit_i32(v: i32) visit_i64(v: i64) visit_i128(v: i128)
        visit_u8(v: u8) visit_u16(v: u16) visit_u32(v: u32) visit_u64(v: u64) visit_u128(v: u128)
        visit_str(v: &str) visit_borrowed_str(v: &'de str) visit_string(v: String)
        visit_bytes(v: &[u8]) visit_borrowed_bytes(v: &'de [u8]) visit_byte_buf(v: Vec<u8>)
    }

    #[inline]
    fn visit_some<D: Deserializer<'de>>(self, deserializer: D) -> Result<V::Value, D::Error> {
        let Self { inner, cursor } = self;
        if cursor.guard.is_trial {
            // An option reads its contents without a seed, so their type is known only from the option's own.
            let contents = type_name::<V::Value>().split_once('<').and_then(|(_, rest)| rest.strip_suffix('>'));
            cursor.guard.wanted_type.set(contents.unwrap_or_default());
        }
        inner.visit_some(cursor.deeper(cursor.depth.inside_wrapper(), true)?.holding(deserializer))
    }

    #[inline]
    fn visit_newtype_struct<D: Deserializer<'de>>(self, deserializer: D) -> Result<V::Value, D::Error> {
        self.inner.visit_newtype_struct(self.cursor.inside_newtype()?.holding(deserializer))
    }

    #[inline]
    fn visit_seq<A: SeqAccess<'de>>(self, items: A) -> Result<V::Value, A::Error> {
        self.inner.visit_seq(self.cursor.inside_container()?.holding(items))
    }

    #[inline]
    fn visit_map<A: MapAccess<'de>>(self, entries: A) -> Result<V::Value, A::Error> {
        self.inner.visit_map(self.cursor.inside_container()?.holding(entries))
    }

    #[inline]
    fn visit_enum<A: EnumAccess<'de>>(self, variants: A) -> Result<V::Value, A::Error> {
        self.inner.visit_enum(self.cursor.holding(variants))
    }
}

impl<'de, A: SeqAccess<'de>> SeqAccess<'de> for Guarded<'_, 'de, A> {
    type Error = A::Error;

    #[inline]
    fn next_element_seed<S: DeserializeSeed<'de>>(&mut self, seed: S) -> Result<Option<S::Value>, A::Error> {
        self.inner.next_element_seed(self.cursor.holding(seed))
    }

    #[inline]
    fn size_hint(&self) -> Option<usize> {
        self.inner.size_hint()
    }
}

impl<'de, A: MapAccess<'de>> MapAccess<'de> for Guarded<'_, 'de, A> {
    type Error = A::Error;

    #[inline]
    fn next_key_seed<S: DeserializeSeed<'de>>(&mut self, seed: S) -> Result<Option<S::Value>, A::Error> {
        self.inner.next_key_seed(self.cursor.holding(seed))
    }

    #[inline]
    fn next_value_seed<S: DeserializeSeed<'de>>(&mut self, seed: S) -> Result<S::Value, A::Error> {
        self.inner.next_value_seed(self.cursor.holding(seed))
    }

    #[inline]
    fn size_hint(&self) -> Option<usize> {
        self.inner.size_hint()
    }
}

impl<'g, 'de, A: EnumAccess<'de>> EnumAccess<'de> for Guarded<'g, 'de, A> {
    type Error = A::Error;
    type Variant = Guarded<'g, 'de, A::Variant>;

    #[inline]
    fn variant_seed<S: DeserializeSeed<'de>>(self, seed: S) -> Result<(S::Value, Self::Variant), A::Error> {
        let (variant, contents) = self.inner.variant_seed(self.cursor.holding(seed))?;
        Ok((variant, self.cursor.holding(contents)))
    }
}

impl<'g, 'de, A: VariantAccess<'de>> Guarded<'g, 'de, A> {
    /// [`Guard::in_its_shape`] for the variant whose name was read last.
    #[inline]
    fn variant_in_its_shape<R>(
        self,
        possible: &[FormerShape],
        read: impl FnOnce(A, Cursor<'g, 'de>, Option<FormerShape>) -> Result<R, A::Error>,
    ) -> Result<R, A::Error> {
        let guard = self.cursor.guard;
        let variant = guard.identifier.take();
        guard.in_its_shape((guard.enum_type.get(), &variant), possible, |former| read(self.inner, self.cursor, former))
    }
}

impl<'de, A: VariantAccess<'de>> VariantAccess<'de> for Guarded<'_, 'de, A> {
    type Error = A::Error;

    #[inline]
    fn unit_variant(self) -> Result<(), A::Error> {
        self.variant_in_its_shape(&[FormerShape::Fields], |contents, cursor, former| match former {
            None => contents.unit_variant(),
            Some(_) => contents.struct_variant(&[], cursor.holding(NoFields)),
        })
    }

    #[inline]
    fn newtype_variant_seed<S: DeserializeSeed<'de>>(self, seed: S) -> Result<S::Value, A::Error> {
        self.inner.newtype_variant_seed(self.cursor.inside_container()?.holding(seed))
    }

    #[inline]
    fn tuple_variant<V: Visitor<'de>>(self, len: usize, visitor: V) -> Result<V::Value, A::Error> {
        self.variant_in_its_shape(&[FormerShape::Newtype, FormerShape::Unit], |contents, cursor, former| match former {
            None => contents.tuple_variant(len, cursor.holding(visitor)),
            Some(FormerShape::Newtype) => {
                contents.newtype_variant_seed(FirstField(cursor.inside_container()?.holding(visitor)))
            }
            Some(_) => {
                contents.unit_variant()?;
                visitor.visit_seq(serde::de::value::SeqDeserializer::new(std::iter::empty::<()>()))
            }
        })
    }

    #[inline]
    fn struct_variant<V: Visitor<'de>>(self, fields: Names, visitor: V) -> Result<V::Value, A::Error> {
        self.variant_in_its_shape(&[FormerShape::Unit], |contents, cursor, former| {
            if former.is_none() {
                return contents.struct_variant(fields, cursor.holding(visitor));
            }
            contents.unit_variant()?;
            visit_empty_map(visitor)
        })
    }
}

/// Reads the name of a field or variant, and keeps it.
struct Identifier<'g, 'de, V> {
    visitor: V,
    latest: &'g Cell<Cow<'de, str>>,
}

impl<'de, V: Visitor<'de>> Visitor<'de> for Identifier<'_, 'de, V> {
    type Value = V::Value;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.visitor.expecting(f)
    }

    // A struct that flattens a map takes any simple key as a name.
    pass_on! { visitor:
        visit_unit() visit_bool(v: bool) visit_f32(v: f32) visit_f64(v: f64)
        visit_i8(v: i8) visit_i16(v: i16) visit_i32(v: i32) visit_i64(v: i64)
        visit_u8(v: u8) visit_u16(v: u16) visit_u32(v: u32) visit_u64(v: u64)
        visit_bytes(v: &[u8]) visit_borrowed_bytes(v: &'de [u8])
    }

    #[inline]
    fn visit_borrowed_str<E: Error>(self, name: &'de str) -> Result<V::Value, E> {
        self.latest.set(Cow::Borrowed(name));
        self.visitor.visit_borrowed_str(name)
    }

    fn visit_str<E: Error>(self, name: &str) -> Result<V::Value, E> {
        self.latest.set(Cow::Owned(name.to_owned()));
        self.visitor.visit_str(name)
    }
}

/// Reads the list of one in which the explicit spelling puts an option or a unit.
enum Listed<'g, 'de, V> {
    Option(Guarded<'g, 'de, V>),
    Unit(Guarded<'g, 'de, V>),
}

impl<'de, V: Visitor<'de>> Visitor<'de> for Listed<'_, 'de, V> {
    type Value = V::Value;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("an option or a unit in a list of one")
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut list: A) -> Result<V::Value, A::Error> {
        list.next_element_seed(self)?.ok_or_else(|| Error::invalid_length(0, &"a list of one"))
    }
}

impl<'de, V: Visitor<'de>> DeserializeSeed<'de> for Listed<'_, 'de, V> {
    type Value = V::Value;

    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<V::Value, D::Error> {
        match self {
            Self::Option(visitor) => deserializer.deserialize_option(visitor),
            Self::Unit(visitor) => deserializer.deserialize_unit(visitor),
        }
    }
}

/// Shows a bare value, or nothing, as a list.
struct UpToOne<'g, 'de, D>(Option<Guarded<'g, 'de, D>>);

impl<'de, D: Deserializer<'de>> SeqAccess<'de> for UpToOne<'_, 'de, D> {
    type Error = D::Error;

    fn next_element_seed<S: DeserializeSeed<'de>>(&mut self, seed: S) -> Result<Option<S::Value>, D::Error> {
        let Some(Guarded { inner, cursor }) = self.0.take() else { return Ok(None) };
        cursor.holding(seed).deserialize(inner).map(Some)
    }
}

/// Reads a bare value as the first field of a tuple variant.
struct FirstField<'g, 'de, V>(Guarded<'g, 'de, V>);

impl<'de, V: Visitor<'de>> DeserializeSeed<'de> for FirstField<'_, 'de, V> {
    type Value = V::Value;

    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<V::Value, D::Error> {
        self.0.inner.visit_seq(UpToOne(Some(self.0.cursor.holding(deserializer))))
    }
}

struct OnlyUnit;

impl Visitor<'_> for OnlyUnit {
    type Value = ();

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a unit")
    }

    fn visit_unit<E: Error>(self) -> Result<(), E> {
        Ok(())
    }
}

/// Reads a struct and passes over all its fields, which the guard notes as dropped.
struct NoFields;

impl<'de> Visitor<'de> for NoFields {
    type Value = ();

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a struct")
    }

    fn visit_map<A: MapAccess<'de>>(self, mut fields: A) -> Result<(), A::Error> {
        while fields.next_entry::<AnyField, IgnoredAny>()?.is_some() {}
        Ok(())
    }
}

#[derive(serde::Deserialize)]
#[serde(field_identifier)]
enum AnyField {
    #[serde(other)]
    Unknown,
}
