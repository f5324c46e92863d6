//! Reduces a value to 64 bits that differ whenever what it would save differs.
//!
//! Deltas compare values by it, and name their bases by it, so it is part of their format: see `docs/formats.md`.

use serde::de::value::Error;
use serde::ser::{
    Serialize, SerializeMap, SerializeSeq, SerializeStruct, SerializeStructVariant, SerializeTuple,
    SerializeTupleStruct, SerializeTupleVariant, Serializer,
};
use xxhash_rust::xxh3::xxh3_64;

/// The first 64 bits of the fractions of pi and of the golden ratio.
const START: u64 = 0x243f_6a88_85a3_08d3;
const MULTIPLIER: u64 = 0x9e37_79b9_7f4a_7c15;

/// What is added where serde gives no number.
const SKIPPED_FIELD: u64 = 0xffff_ffff_ffff_fff1;
const NEXT_ITEM: u64 = 0xffff_ffff_ffff_fff2;
const END_OF_LIST: u64 = 0xffff_ffff_ffff_fff3;

/// A hash of the words that were added, in their order. It detects accidents, not forgery.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct Fingerprint(pub(crate) u64);

impl Fingerprint {
    /// Fails only if the type's `Serialize` does.
    #[inline]
    pub(crate) fn of<T: Serialize + ?Sized>(value: &T) -> Result<Self, Error> {
        let mut fingerprint = Self(START);
        value.serialize(&mut fingerprint)?;
        Ok(fingerprint)
    }

    #[inline]
    pub(crate) fn with(self, word: u64) -> Self {
        let product = u128::from(self.0 ^ word) * u128::from(MULTIPLIER);
        Self(product as u64 ^ (product >> 64) as u64)
    }

    #[inline]
    fn add(&mut self, word: u64) -> Result<(), Error> {
        *self = self.with(word);
        Ok(())
    }
}

/// Whether `I` yields the members of a hash set, whose order differs between equal sets. serde presents a set as a
/// list, so only the name of the type can tell.
fn is_hash_set<I>() -> bool {
    let outer_type = std::any::type_name::<I>().split('<').next().unwrap_or_default();
    outer_type.ends_with("HashSet") || outer_type.contains("hash::set::")
}

macro_rules! integers {
    ($($method:ident($T:ty)),* $(,)?) => {$(
        #[inline]
        fn $method(self, value: $T) -> Result<(), Error> {
            self.add(value as u64)
        }
    )*};
}

impl<'a> Serializer for &'a mut Fingerprint {
    type Ok = ();
    type Error = Error;
    type SerializeSeq = Self;
    type SerializeTuple = Self;
    type SerializeTupleStruct = Self;
    type SerializeTupleVariant = Self;
    type SerializeStruct = Self;
    type SerializeStructVariant = Self;
    type SerializeMap = Entries<'a>;

    integers! {
        serialize_bool(bool), serialize_char(char),
        serialize_i8(i8), serialize_i16(i16), serialize_i32(i32), serialize_i64(i64),
        serialize_u8(u8), serialize_u16(u16), serialize_u32(u32), serialize_u64(u64),
    }

    #[inline]
    fn is_human_readable(&self) -> bool {
        false
    }

    fn serialize_i128(self, value: i128) -> Result<(), Error> {
        self.serialize_u128(value as u128)
    }

    fn serialize_u128(self, value: u128) -> Result<(), Error> {
        self.add(value as u64)?;
        self.add((value >> 64) as u64)
    }

    /// All NaNs are alike, since platforms differ in which they make.
    #[inline]
    fn serialize_f32(self, value: f32) -> Result<(), Error> {
        self.add(if value.is_nan() { u64::MAX } else { value.to_bits().into() })
    }

    #[inline]
    fn serialize_f64(self, value: f64) -> Result<(), Error> {
        self.add(if value.is_nan() { u64::MAX } else { value.to_bits() })
    }

    fn serialize_str(self, value: &str) -> Result<(), Error> {
        self.serialize_bytes(value.as_bytes())
    }

    fn serialize_bytes(self, value: &[u8]) -> Result<(), Error> {
        self.add(xxh3_64(value))
    }

    #[inline]
    fn serialize_none(self) -> Result<(), Error> {
        self.add(0)
    }

    #[inline]
    fn serialize_some<T: Serialize + ?Sized>(self, value: &T) -> Result<(), Error> {
        self.add(1)?;
        value.serialize(self)
    }

    #[inline]
    fn serialize_unit(self) -> Result<(), Error> {
        Ok(())
    }

    #[inline]
    fn serialize_unit_struct(self, _: &'static str) -> Result<(), Error> {
        Ok(())
    }

    #[inline]
    fn serialize_unit_variant(self, _: &'static str, index: u32, _: &'static str) -> Result<(), Error> {
        self.add(index.into())
    }

    #[inline]
    fn serialize_newtype_struct<T: Serialize + ?Sized>(self, _: &'static str, value: &T) -> Result<(), Error> {
        value.serialize(self)
    }

    #[inline]
    fn serialize_newtype_variant<T: Serialize + ?Sized>(
        self,
        _: &'static str,
        index: u32,
        _: &'static str,
        value: &T,
    ) -> Result<(), Error> {
        self.add(index.into())?;
        value.serialize(self)
    }

    #[inline]
    fn serialize_seq(self, _: Option<usize>) -> Result<Self, Error> {
        Ok(self)
    }

    fn collect_seq<I: IntoIterator<Item: Serialize>>(self, items: I) -> Result<(), Error> {
        if is_hash_set::<I>() {
            return self.collect_map(items.into_iter().map(|member| (member, ())));
        }
        let mut list = self;
        for item in items {
            SerializeSeq::serialize_element(&mut list, &item)?;
        }
        SerializeSeq::end(list)
    }

    fn serialize_map(self, _: Option<usize>) -> Result<Entries<'a>, Error> {
        Ok(Entries { whole: self, entry: Fingerprint(START), sum: 0 })
    }

    #[inline]
    fn serialize_tuple(self, _: usize) -> Result<Self, Error> {
        Ok(self)
    }

    #[inline]
    fn serialize_tuple_struct(self, _: &'static str, _: usize) -> Result<Self, Error> {
        Ok(self)
    }

    #[inline]
    fn serialize_struct(self, _: &'static str, _: usize) -> Result<Self, Error> {
        Ok(self)
    }

    #[inline]
    fn serialize_tuple_variant(self, _: &'static str, index: u32, _: &'static str, _: usize) -> Result<Self, Error> {
        self.add(index.into())?;
        Ok(self)
    }

    #[inline]
    fn serialize_struct_variant(self, _: &'static str, index: u32, _: &'static str, _: usize) -> Result<Self, Error> {
        self.add(index.into())?;
        Ok(self)
    }
}

impl SerializeSeq for &mut Fingerprint {
    type Ok = ();
    type Error = Error;

    #[inline]
    fn serialize_element<T: Serialize + ?Sized>(&mut self, value: &T) -> Result<(), Error> {
        self.add(NEXT_ITEM)?;
        value.serialize(&mut **self)
    }

    #[inline]
    fn end(self) -> Result<(), Error> {
        self.add(END_OF_LIST)
    }
}

/// Implements serde's traits for tuples and structs, whose fields are added one after another.
macro_rules! fields {
    ($($Trait:ident::$method:ident($($Name:ty)?),)*) => {$(
        impl $Trait for &mut Fingerprint {
            type Ok = ();
            type Error = Error;

            #[inline]
            fn $method<T: Serialize + ?Sized>(&mut self, $(_: $Name,)? value: &T) -> Result<(), Error> {
                value.serialize(&mut **self)
            }

            $(fn skip_field(&mut self, _: $Name) -> Result<(), Error> {
                self.add(SKIPPED_FIELD)
            })?

            #[inline]
            fn end(self) -> Result<(), Error> {
                Ok(())
            }
        }
    )*};
}

fields! {
    SerializeTuple::serialize_element(),
    SerializeTupleStruct::serialize_field(),
    SerializeTupleVariant::serialize_field(),
    SerializeStruct::serialize_field(&'static str),
    SerializeStructVariant::serialize_field(&'static str),
}

/// The entries of a map, which count in any order.
pub(crate) struct Entries<'a> {
    whole: &'a mut Fingerprint,
    entry: Fingerprint,
    sum: u64,
}

impl SerializeMap for Entries<'_> {
    type Ok = ();
    type Error = Error;

    fn serialize_key<T: Serialize + ?Sized>(&mut self, key: &T) -> Result<(), Error> {
        self.entry = Fingerprint::of(key)?;
        Ok(())
    }

    fn serialize_value<T: Serialize + ?Sized>(&mut self, value: &T) -> Result<(), Error> {
        value.serialize(&mut self.entry)?;
        self.sum = self.sum.wrapping_add(self.entry.with(NEXT_ITEM).0);
        Ok(())
    }

    fn end(self) -> Result<(), Error> {
        self.whole.add(self.sum)
    }
}
