//! Keeps the guard in place as values pass from the format to a type's visitors and seeds.

use super::adapters::{FirstField, NoFields, visit_empty_map};
use super::{FormerShape, Guarded, Item, ReadSpot};
use serde::de::value::SeqDeserializer;
use serde::de::{DeserializeSeed, Deserializer, EnumAccess, Error, MapAccess, SeqAccess, VariantAccess, Visitor};
use std::any::type_name;
use std::borrow::Cow;
use std::cell::Cell;
use std::fmt;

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
    /// Calls `read` with the former shape, if any, of the variant whose name was read last, and judges the result.
    #[inline]
    fn variant_in_its_shape<R>(
        self,
        possible: &[FormerShape],
        read: impl FnOnce(A, ReadSpot<'g, 'de>, Option<FormerShape>) -> Result<R, A::Error>,
    ) -> Result<R, A::Error> {
        let guard = self.cursor.guard;
        let variant = guard.identifier.take();
        let item = Item { ty: guard.enum_type.get(), variant: &variant };
        guard.judge(item, possible, read(self.inner, self.cursor, guard.former_shape(item)))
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
                visitor.visit_seq(SeqDeserializer::new(std::iter::empty::<()>()))
            }
        })
    }

    #[inline]
    fn struct_variant<V: Visitor<'de>>(
        self,
        fields: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value, A::Error> {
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
pub(super) struct Identifier<'g, 'de, V> {
    pub(super) visitor: V,
    pub(super) latest: &'g Cell<Cow<'de, str>>,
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
