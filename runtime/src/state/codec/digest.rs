//! Compares a value with the copy that was read back, though its type need not have `PartialEq`.
//!
//! Each is reduced to a hash of all that its `Serialize` tells, including what no format keeps: the names of types,
//! the widths of numbers, and every `Some`. The items of lists and maps count in any order, since a hash set comes
//! back in another, and no format moves an item.

use super::Fault;
use serde::de::value::Error;
use serde::ser::{
    Serialize, SerializeMap, SerializeSeq, SerializeStruct, SerializeStructVariant, SerializeTuple,
    SerializeTupleStruct, SerializeTupleVariant, Serializer,
};
use std::cell::RefCell;
use std::collections::{BTreeSet, HashSet};
use std::mem::discriminant;
use xxhash_rust::xxh3::xxh3_64_with_seed;

/// Each named field of a value with its hash, inner fields first.
type FieldLog = RefCell<Vec<(&'static str, u64)>>;

/// A serializer whose output is a hash.
#[derive(Clone, Copy)]
pub(super) struct Comparer<'a> {
    is_human_readable: bool,
    /// The fields that the type writes and chooses not to read, as with `skip_deserializing`.
    unread: &'a BTreeSet<String>,
    log: Option<&'a FieldLog>,
}

impl<'a> Comparer<'a> {
    /// It asks for the form that the payload did not use. An entity that was written as a number and read as one then
    /// shows as text beside that number, and the other way round.
    pub(super) fn new(payload_is_human_readable: bool, unread: &'a BTreeSet<String>) -> Self {
        Self { is_human_readable: !payload_is_human_readable, unread, log: None }
    }

    pub(super) fn compare<T: Serialize>(self, original: &T, copy: &T) -> Result<(), Fault> {
        // Two variants of an untagged enum can serialize exactly alike. Only the outermost type's variant can be seen.
        if discriminant(original) == discriminant(copy) && self.hash(original) == self.hash(copy) {
            return Ok(());
        }
        let copied: HashSet<_> = self.fields(copy).into_iter().collect();
        let lost = self.fields(original).into_iter().find(|field| !copied.contains(field));
        Err(Fault::Differs(lost.map(|(name, _)| name)))
    }

    /// A type may refuse one of its two forms, and is then hashed in the other.
    fn hash<T: Serialize>(self, value: &T) -> Option<u64> {
        let other_form = Self { is_human_readable: !self.is_human_readable, ..self };
        value.serialize(self).or_else(|_| value.serialize(other_form)).ok()
    }

    fn fields<T: Serialize>(self, value: &T) -> Vec<(&'static str, u64)> {
        let log = FieldLog::default();
        Comparer { log: Some(&log), ..self }.hash(value);
        log.into_inner()
    }

    fn parts(self, hash: u64) -> Result<HashedParts<'a>, Error> {
        Ok(HashedParts { comparer: self, hash, key: 0 })
    }
}

fn of_name(name: &str) -> u64 {
    xxh3_64_with_seed(name.as_bytes(), 0)
}

fn of_pair(first: u64, second: u64) -> u64 {
    xxh3_64_with_seed(&second.to_le_bytes(), first)
}

fn of_variant(name: &'static str, index: u32) -> u64 {
    of_pair(of_name(name), index.into())
}

macro_rules! numbers {
    ($($method:ident($T:ty)),* $(,)?) => {$(
        fn $method(self, value: $T) -> Result<u64, Error> {
            Ok(xxh3_64_with_seed(&value.to_le_bytes(), of_name(stringify!($T))))
        }
    )*};
}

impl<'a> Serializer for Comparer<'a> {
    type Ok = u64;
    type Error = Error;
    type SerializeSeq = HashedParts<'a>;
    type SerializeMap = HashedParts<'a>;
    type SerializeTuple = HashedParts<'a>;
    type SerializeTupleStruct = HashedParts<'a>;
    type SerializeTupleVariant = HashedParts<'a>;
    type SerializeStruct = HashedParts<'a>;
    type SerializeStructVariant = HashedParts<'a>;

    numbers! {
        serialize_i8(i8), serialize_i16(i16), serialize_i32(i32), serialize_i64(i64), serialize_i128(i128),
        serialize_u8(u8), serialize_u16(u16), serialize_u32(u32), serialize_u64(u64), serialize_u128(u128),
        serialize_f32(f32), serialize_f64(f64),
    }

    fn is_human_readable(&self) -> bool {
        self.is_human_readable
    }

    fn serialize_bool(self, value: bool) -> Result<u64, Error> {
        Ok(of_pair(of_name("bool"), value.into()))
    }

    fn serialize_char(self, value: char) -> Result<u64, Error> {
        Ok(of_pair(of_name("char"), value.into()))
    }

    fn serialize_str(self, value: &str) -> Result<u64, Error> {
        Ok(xxh3_64_with_seed(value.as_bytes(), of_name("str")))
    }

    fn serialize_bytes(self, value: &[u8]) -> Result<u64, Error> {
        Ok(xxh3_64_with_seed(value, of_name("bytes")))
    }

    fn serialize_none(self) -> Result<u64, Error> {
        Ok(of_name("None"))
    }

    fn serialize_some<T: Serialize + ?Sized>(self, value: &T) -> Result<u64, Error> {
        Ok(of_pair(of_name("Some"), value.serialize(self)?))
    }

    fn serialize_unit(self) -> Result<u64, Error> {
        Ok(of_name("()"))
    }

    fn serialize_unit_struct(self, name: &'static str) -> Result<u64, Error> {
        Ok(of_name(name))
    }

    fn serialize_unit_variant(self, name: &'static str, index: u32, _: &'static str) -> Result<u64, Error> {
        Ok(of_variant(name, index))
    }

    fn serialize_newtype_struct<T: Serialize + ?Sized>(self, name: &'static str, value: &T) -> Result<u64, Error> {
        Ok(of_pair(of_name(name), value.serialize(self)?))
    }

    fn serialize_newtype_variant<T: Serialize + ?Sized>(
        self,
        name: &'static str,
        index: u32,
        _: &'static str,
        value: &T,
    ) -> Result<u64, Error> {
        Ok(of_pair(of_variant(name, index), value.serialize(self)?))
    }

    fn serialize_seq(self, _: Option<usize>) -> Result<HashedParts<'a>, Error> {
        self.parts(of_name("[]"))
    }

    fn serialize_map(self, _: Option<usize>) -> Result<HashedParts<'a>, Error> {
        self.parts(of_name("{}"))
    }

    fn serialize_tuple(self, _: usize) -> Result<HashedParts<'a>, Error> {
        self.parts(of_name("(,)"))
    }

    fn serialize_tuple_struct(self, name: &'static str, _: usize) -> Result<HashedParts<'a>, Error> {
        self.parts(of_name(name))
    }

    fn serialize_struct(self, name: &'static str, _: usize) -> Result<HashedParts<'a>, Error> {
        self.parts(of_name(name))
    }

    fn serialize_tuple_variant(
        self,
        name: &'static str,
        index: u32,
        _: &'static str,
        _: usize,
    ) -> Result<HashedParts<'a>, Error> {
        self.parts(of_variant(name, index))
    }

    fn serialize_struct_variant(
        self,
        name: &'static str,
        index: u32,
        _: &'static str,
        _: usize,
    ) -> Result<HashedParts<'a>, Error> {
        self.parts(of_variant(name, index))
    }
}

/// The hash of a list, map, tuple or struct, as its parts come.
pub(super) struct HashedParts<'a> {
    comparer: Comparer<'a>,
    hash: u64,
    /// The hash of the map key whose value comes next.
    key: u64,
}

impl HashedParts<'_> {
    fn add_in_any_order<T: Serialize + ?Sized>(&mut self, value: &T) -> Result<(), Error> {
        self.hash = self.hash.wrapping_add(of_pair(self.key, value.serialize(self.comparer)?));
        Ok(())
    }

    fn add_in_order<T: Serialize + ?Sized>(&mut self, value: &T) -> Result<(), Error> {
        self.hash = of_pair(self.hash, value.serialize(self.comparer)?);
        Ok(())
    }

    fn add_field<T: Serialize + ?Sized>(&mut self, name: &'static str, value: &T) -> Result<(), Error> {
        if self.comparer.unread.contains(name) {
            return Ok(());
        }
        let hash = value.serialize(self.comparer)?;
        if let Some(log) = self.comparer.log {
            log.borrow_mut().push((name, hash));
        }
        self.hash = of_pair(self.hash, of_pair(of_name(name), hash));
        Ok(())
    }
}

macro_rules! parts {
    ($($Trait:ident::$method:ident($($name:ident)?) => $add:ident,)*) => {$(
        impl $Trait for HashedParts<'_> {
            type Ok = u64;
            type Error = Error;

            fn $method<T: Serialize + ?Sized>(&mut self, $($name: &'static str,)? value: &T) -> Result<(), Error> {
                self.$add($($name,)? value)
            }

            fn end(self) -> Result<u64, Error> {
                Ok(self.hash)
            }
        }
    )*};
}

parts! {
    SerializeSeq::serialize_element() => add_in_any_order,
    SerializeTuple::serialize_element() => add_in_order,
    SerializeTupleStruct::serialize_field() => add_in_order,
    SerializeTupleVariant::serialize_field() => add_in_order,
    SerializeStruct::serialize_field(name) => add_field,
    SerializeStructVariant::serialize_field(name) => add_field,
}

impl SerializeMap for HashedParts<'_> {
    type Ok = u64;
    type Error = Error;

    fn serialize_key<T: Serialize + ?Sized>(&mut self, key: &T) -> Result<(), Error> {
        self.key = key.serialize(self.comparer)?;
        Ok(())
    }

    fn serialize_value<T: Serialize + ?Sized>(&mut self, value: &T) -> Result<(), Error> {
        self.add_in_any_order(value)
    }

    fn end(self) -> Result<u64, Error> {
        Ok(self.hash)
    }
}
