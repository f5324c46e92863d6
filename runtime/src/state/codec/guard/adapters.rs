//! Shows a saved value to a type in another shape than the file gives it.

use super::Guarded;
use serde::de::value::MapDeserializer;
use serde::de::{DeserializeSeed, Deserializer, Error, IgnoredAny, MapAccess, SeqAccess, Visitor};
use std::fmt;

/// Reads the list of one in which the explicit spelling puts an option or a unit.
pub(super) enum Listed<'g, 'de, V> {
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
pub(super) struct UpToOne<'g, 'de, D>(pub(super) Option<Guarded<'g, 'de, D>>);

impl<'de, D: Deserializer<'de>> SeqAccess<'de> for UpToOne<'_, 'de, D> {
    type Error = D::Error;

    fn next_element_seed<S: DeserializeSeed<'de>>(&mut self, seed: S) -> Result<Option<S::Value>, D::Error> {
        let Some(Guarded { inner, cursor }) = self.0.take() else { return Ok(None) };
        cursor.holding(seed).deserialize(inner).map(Some)
    }
}

/// Reads a bare value as the first field of a tuple variant.
pub(super) struct FirstField<'g, 'de, V>(pub(super) Guarded<'g, 'de, V>);

impl<'de, V: Visitor<'de>> DeserializeSeed<'de> for FirstField<'_, 'de, V> {
    type Value = V::Value;

    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<V::Value, D::Error> {
        self.0.inner.visit_seq(UpToOne(Some(self.0.cursor.holding(deserializer))))
    }
}

pub(super) struct OnlyUnit;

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
pub(super) struct NoFields;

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

#[cold]
pub(super) fn visit_empty_map<'de, V: Visitor<'de>, E: Error>(visitor: V) -> Result<V::Value, E> {
    visitor.visit_map(MapDeserializer::new(std::iter::empty::<((), ())>()))
}
