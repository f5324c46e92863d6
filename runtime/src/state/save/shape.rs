//! Describes a type by what its `Deserialize` asks for, so that a peer whose type has the same name and other fields
//! is refused at the start. A self-describing format would quietly read an integer as a float.
//!
//! The probe makes values up, and stops where a type rejects one, so a description may be partial; it is always the
//! same for the same type. It bounds its depth, which `serde-reflection` does not: that overflows the stack on an enum
//! whose first variant holds itself.

use crate::state::StateHasher;
use serde::de::value::Error;
use serde::de::{
    DeserializeOwned, DeserializeSeed, Deserializer, EnumAccess, Error as _, IntoDeserializer, MapAccess, SeqAccess,
    VariantAccess, Visitor,
};

const DEEPEST: usize = 16;
const MOST_WORDS: usize = 4096;
/// A longer description is given as its hash.
const LONGEST_SHOWN: usize = 100;

/// The fields of `T` and their types. Rust's names for types are no part of it.
pub(crate) fn shape_of<T: DeserializeOwned>() -> String {
    let mut probe = Probe { words: Vec::new(), depth: 0, pass: 0, passes: 1 };
    while probe.pass < probe.passes {
        _ = T::deserialize(&mut probe);
        probe.pass += 1;
    }
    let text = probe.words.join(" ");
    if text.len() <= LONGEST_SHOWN {
        return text;
    }
    let mut hasher = StateHasher::new();
    hasher.write(&text);
    format!("{:016x}", hasher.finish())
}

struct Probe {
    words: Vec<&'static str>,
    depth: usize,
    /// Each pass takes the next variant of every enum.
    pass: usize,
    passes: usize,
}

impl Probe {
    fn inside<T>(&mut self, open: &'static str, visit: impl FnOnce(&mut Self) -> Result<T, Error>) -> Result<T, Error> {
        if self.depth == DEEPEST || self.words.len() > MOST_WORDS {
            return Err(Error::custom("too deep"));
        }
        self.words.push(open);
        self.depth += 1;
        let result = visit(self);
        self.depth -= 1;
        self.words.push(")");
        result
    }

    /// Whether options and collections still get an item. Empty ones end a recursive type.
    fn is_shallow(&self) -> bool {
        self.depth < DEEPEST / 2
    }
}

macro_rules! leaves {
    ($($ask:ident $word:literal $give:ident($($value:expr)?),)*) => {$(
        fn $ask<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
            self.words.push($word);
            visitor.$give($($value)?)
        }
    )*};
}

impl<'de> Deserializer<'de> for &mut Probe {
    type Error = Error;

    // No value is zero, which many types reject. An entity's version is in the upper half of its `u64`.
    leaves! {
        deserialize_bool "bool" visit_bool(true), deserialize_char "char" visit_char('1'),
        deserialize_i8 "i8" visit_i8(1), deserialize_u8 "u8" visit_u8(1),
        deserialize_i16 "i16" visit_i16(1), deserialize_u16 "u16" visit_u16(1),
        deserialize_i32 "i32" visit_i32(1), deserialize_u32 "u32" visit_u32(1),
        deserialize_i64 "i64" visit_i64(1), deserialize_u64 "u64" visit_u64(1 << 32),
        deserialize_i128 "i128" visit_i128(1), deserialize_u128 "u128" visit_u128(1),
        deserialize_f32 "f32" visit_f32(1.0), deserialize_f64 "f64" visit_f64(1.0),
        deserialize_str "str" visit_str("1"), deserialize_string "str" visit_str("1"),
        deserialize_bytes "bytes" visit_bytes(&[1]), deserialize_byte_buf "bytes" visit_bytes(&[1]),
        deserialize_identifier "name" visit_str("1"), deserialize_unit "unit" visit_unit(),
        deserialize_any "any" visit_unit(), deserialize_ignored_any "any" visit_unit(),
    }

    fn is_human_readable(&self) -> bool {
        false
    }

    fn deserialize_option<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        self.inside(
            "option(",
            |probe| if probe.is_shallow() { visitor.visit_some(probe) } else { visitor.visit_none() },
        )
    }

    fn deserialize_seq<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        self.inside("list(", |probe| visitor.visit_seq(Items { left: probe.is_shallow().into(), names: &[], probe }))
    }

    fn deserialize_map<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        self.inside("map(", |probe| visitor.visit_map(Items { left: probe.is_shallow().into(), names: &[], probe }))
    }

    fn deserialize_tuple<V: Visitor<'de>>(self, left: usize, visitor: V) -> Result<V::Value, Error> {
        self.inside("(", |probe| visitor.visit_seq(Items { left, names: &[], probe }))
    }

    fn deserialize_unit_struct<V: Visitor<'de>>(self, _: &str, visitor: V) -> Result<V::Value, Error> {
        self.deserialize_unit(visitor)
    }

    fn deserialize_newtype_struct<V: Visitor<'de>>(self, _: &str, visitor: V) -> Result<V::Value, Error> {
        self.inside("(", |probe| visitor.visit_newtype_struct(probe))
    }

    fn deserialize_tuple_struct<V: Visitor<'de>>(self, _: &str, len: usize, visitor: V) -> Result<V::Value, Error> {
        self.deserialize_tuple(len, visitor)
    }

    fn deserialize_struct<V: Visitor<'de>>(
        self,
        _: &str,
        names: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value, Error> {
        self.inside("(", |probe| visitor.visit_seq(Items { left: names.len(), names, probe }))
    }

    fn deserialize_enum<V: Visitor<'de>>(
        self,
        _: &str,
        variants: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value, Error> {
        self.passes = self.passes.max(variants.len());
        let name = variants.get(self.pass % variants.len().max(1)).ok_or_else(|| Error::custom("no variant"))?;
        self.inside("enum(", |probe| visitor.visit_enum(Variant { name, probe }))
    }
}

struct Items<'a> {
    left: usize,
    /// The names of the items still to come, if they are fields.
    names: &'static [&'static str],
    probe: &'a mut Probe,
}

impl<'de> SeqAccess<'de> for Items<'_> {
    type Error = Error;

    fn next_element_seed<S: DeserializeSeed<'de>>(&mut self, seed: S) -> Result<Option<S::Value>, Error> {
        let Some(left) = self.left.checked_sub(1) else { return Ok(None) };
        self.left = left;
        if let Some(name) = self.names.split_off_first() {
            self.probe.words.push(name);
        }
        seed.deserialize(&mut *self.probe).map(Some)
    }
}

impl<'de> MapAccess<'de> for Items<'_> {
    type Error = Error;

    fn next_key_seed<S: DeserializeSeed<'de>>(&mut self, seed: S) -> Result<Option<S::Value>, Error> {
        self.next_element_seed(seed)
    }

    fn next_value_seed<S: DeserializeSeed<'de>>(&mut self, seed: S) -> Result<S::Value, Error> {
        seed.deserialize(&mut *self.probe)
    }
}

struct Variant<'a> {
    name: &'static str,
    probe: &'a mut Probe,
}

impl<'de, 'a> EnumAccess<'de> for Variant<'a> {
    type Error = Error;
    type Variant = &'a mut Probe;

    fn variant_seed<S: DeserializeSeed<'de>>(self, seed: S) -> Result<(S::Value, &'a mut Probe), Error> {
        self.probe.words.push(self.name);
        seed.deserialize(self.name.into_deserializer()).map(|variant| (variant, self.probe))
    }
}

impl<'de> VariantAccess<'de> for &mut Probe {
    type Error = Error;

    fn unit_variant(self) -> Result<(), Error> {
        Ok(())
    }

    fn newtype_variant_seed<S: DeserializeSeed<'de>>(self, seed: S) -> Result<S::Value, Error> {
        seed.deserialize(self)
    }

    fn tuple_variant<V: Visitor<'de>>(self, len: usize, visitor: V) -> Result<V::Value, Error> {
        self.deserialize_tuple(len, visitor)
    }

    fn struct_variant<V: Visitor<'de>>(self, names: &'static [&'static str], visitor: V) -> Result<V::Value, Error> {
        self.deserialize_struct("", names, visitor)
    }
}

#[cfg(test)]
#[allow(dead_code, reason = "the types are only described")]
mod tests {
    use super::shape_of;
    use serde::Deserialize;

    #[derive(Deserialize)]
    struct Body<T> {
        tows: heddle_storage::Entity,
        path: Vec<Option<T>>,
    }

    #[derive(Deserialize)]
    enum Sum<T> {
        Of(Box<Self>, Box<Self>),
        Value(T),
    }

    #[test]
    fn a_shape_names_fields_and_their_types() {
        assert!(shape_of::<Body<f32>>().ends_with(" path list( option( f32 ) ) )"), "{}", shape_of::<Body<f32>>());
        assert_eq!(shape_of::<Result<u8, String>>(), "enum( Ok u8 ) enum( Err str )");
    }

    #[test]
    fn a_type_that_holds_itself_has_a_shape() {
        assert_ne!(shape_of::<Sum<f32>>(), shape_of::<Sum<u32>>());
    }
}
