//! The guard's answers to what a type asks of its deserializer.

use super::adapters::{Listed, NoFields, OnlyUnit, UpToOne, visit_empty_map};
use super::visitors::Identifier;
use super::{FormerShape, Guarded, Item};
use crate::state::codec::Spelling;
use serde::de::{Deserializer, Visitor};
use std::any::type_name;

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
            self.cursor.guard.observations.borrow_mut().dropped_fields.insert(field.into_owned());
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

    fn deserialize_unit_struct<V: Visitor<'de>>(self, name: &'static str, visitor: V) -> Result<V::Value, D::Error> {
        let Self { inner, cursor } = self;
        if cursor.is_at_list() {
            return inner.deserialize_tuple(1, Listed::Unit(cursor.holding(visitor)));
        }
        let item = Item::of_struct::<V::Value>();
        let result = match cursor.guard.former_shape(item) {
            None => inner.deserialize_unit_struct(name, cursor.holding(visitor)),
            Some(_) => inner.deserialize_map(cursor.holding(NoFields)).and_then(|()| visitor.visit_unit()),
        };
        cursor.guard.judge(item, &[FormerShape::Fields], result)
    }

    #[inline]
    fn deserialize_newtype_struct<V: Visitor<'de>>(self, name: &'static str, visitor: V) -> Result<V::Value, D::Error> {
        let Self { inner, cursor } = self;
        let item = Item::of_struct::<V::Value>();
        // A derived newtype also reads itself from a list. Only there does it use a default or name its field's type.
        if cursor.guard.is_trial {
            cursor.guard.making::<V::Value>();
            return cursor.holding(inner).bare_value_as_list(visitor);
        }
        let result = match cursor.guard.former_shape(item) {
            // Each format has a few special newtypes, with such names. It reads any other as its bare contents.
            None if name.starts_with(['_', '$']) => inner.deserialize_newtype_struct(name, cursor.holding(visitor)),
            None => cursor.holding(visitor).visit_newtype_struct(inner),
            Some(_) => cursor.holding(inner).unit_as_list(name, visitor),
        };
        cursor.guard.judge(item, &[FormerShape::Unit], result)
    }

    #[inline]
    fn deserialize_tuple_struct<V: Visitor<'de>>(
        self,
        name: &'static str,
        len: usize,
        visitor: V,
    ) -> Result<V::Value, D::Error> {
        let Self { inner, cursor } = self;
        cursor.guard.making::<V::Value>();
        let item = Item::of_struct::<V::Value>();
        let result = match cursor.guard.former_shape(item) {
            None => inner.deserialize_tuple_struct(name, len, cursor.holding(visitor)),
            Some(FormerShape::Newtype) => cursor.holding(inner).bare_value_as_list(visitor),
            Some(_) => cursor.holding(inner).unit_as_list(name, visitor),
        };
        cursor.guard.judge(item, &[FormerShape::Newtype, FormerShape::Unit], result)
    }

    #[inline]
    fn deserialize_struct<V: Visitor<'de>>(
        self,
        name: &'static str,
        fields: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value, D::Error> {
        let Self { inner, cursor } = self;
        cursor.guard.making::<V::Value>();
        let item = Item::of_struct::<V::Value>();
        let result = match cursor.guard.former_shape(item) {
            None => inner.deserialize_struct(name, fields, cursor.holding(visitor)),
            Some(_) => inner.deserialize_unit_struct(name, OnlyUnit).and_then(|()| visit_empty_map(visitor)),
        };
        cursor.guard.judge(item, &[FormerShape::Unit], result)
    }

    #[inline]
    fn deserialize_enum<V: Visitor<'de>>(
        self,
        name: &'static str,
        variants: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value, D::Error> {
        self.cursor.guard.making::<V::Value>();
        self.cursor.guard.enum_type.set(type_name::<V::Value>());
        self.inner.deserialize_enum(name, variants, self.cursor.holding(visitor))
    }
}

impl<'de, D: Deserializer<'de>> Guarded<'_, 'de, D> {
    #[cold]
    fn bare_value_as_list<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, D::Error> {
        visitor.visit_seq(UpToOne(Some(self.cursor.inside_newtype()?.holding(self.inner))))
    }

    #[cold]
    fn unit_as_list<V: Visitor<'de>>(self, name: &'static str, visitor: V) -> Result<V::Value, D::Error> {
        self.inner.deserialize_unit_struct(name, OnlyUnit)?;
        visitor.visit_seq(UpToOne::<D>(None))
    }
}
