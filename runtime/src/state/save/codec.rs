//! Turns users' values into payloads and back.

use super::Format;
use crate::base::Error;
use crate::state::registry::{Choice, Entry, Key, Kind};
use crate::state::{Registered, Registry, StateError};
use crate::world::World;
use heddle_storage::ComponentType;
use heddle_storage::snapshot::{AnySlice, Values};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Deserializer, Serialize, Serializer};
use serde_json::value::RawValue;
use std::any::Any;
use std::sync::Arc;

/// How one type is saved.
#[derive(Clone)]
pub(in crate::state) struct Saving {
    pub(in crate::state) codec: Choice<Codec>,
    /// How to read what was saved under a former name, where that had another type.
    upgrades: Vec<(String, Read)>,
    pub(super) component: Option<ComponentType>,
    pub(super) send: Option<fn(&mut World, AnySlice<'_>) -> Result<(), Error>>,
}

#[derive(Clone)]
pub(in crate::state) struct Codec {
    write: fn(Part<'_>, &mut Writer) -> Result<Payload, String>,
    read: Read,
    #[cfg(feature = "shard")]
    pub(super) shape: fn() -> String,
}

type Read = Arc<dyn Fn(Encoded<'_>, Count) -> Result<Values, String> + Send + Sync>;

/// Values to write.
#[derive(Clone, Copy)]
pub(super) enum Part<'a> {
    One(AnySlice<'a>),
    List(AnySlice<'a>),
    /// Slices of one value each.
    Scattered(&'a [AnySlice<'a>]),
}

/// Whether a payload is a value or a list of them.
#[derive(Clone, Copy)]
pub(super) enum Count {
    One,
    List,
}

/// A user's value, or a list of them, in a document.
pub(super) enum Payload {
    /// A start and a length in a binary file.
    Span(usize, usize),
    Json(Box<RawValue>),
}

#[derive(Clone, Copy)]
pub(super) enum Encoded<'a> {
    Binary(&'a [u8]),
    Json(&'a str),
}

pub(super) struct Writer {
    pub(super) format: Format,
    /// The binary file so far.
    pub(super) bytes: Vec<u8>,
}

/// Appends `value` as MessagePack. Fields go by name, so that a type can gain one anywhere.
pub(crate) fn to_bytes<T: Serialize + ?Sized>(value: &T, bytes: &mut Vec<u8>) -> Result<(), String> {
    rmp_serde::encode::write_named(bytes, value).map_err(|error| error.to_string())
}

pub(crate) fn from_bytes<'a, T: Deserialize<'a>>(bytes: &'a [u8]) -> Result<T, String> {
    rmp_serde::from_slice(bytes).map_err(|error| error.to_string())
}

/// Without the position, which would count from the payload's start.
pub(super) fn from_json<'a, T: Deserialize<'a>>(text: &'a str) -> Result<T, String> {
    serde_json::from_str(text).map_err(|error| {
        let message = error.to_string();
        message.rsplit_once(" at line ").map_or(&*message, |(reason, _)| reason).to_owned()
    })
}

impl Encoded<'_> {
    fn decode<T: DeserializeOwned>(self, count: Count) -> Result<Vec<T>, String> {
        match (self, count) {
            (Self::Binary(bytes), Count::List) => from_bytes(bytes),
            (Self::Json(text), Count::List) => from_json(text),
            (Self::Binary(bytes), Count::One) => from_bytes(bytes).map(|value| vec![value]),
            (Self::Json(text), Count::One) => from_json(text).map(|value| vec![value]),
        }
    }
}

impl Writer {
    /// Writes `value`, which is read back as an `Owned`.
    fn write<Owned: Serialize + DeserializeOwned>(&mut self, value: &impl Serialize) -> Result<Payload, String> {
        if self.format == Format::Binary {
            let start = self.bytes.len();
            return to_bytes(value, &mut self.bytes).map(|()| Payload::Span(start, self.bytes.len() - start));
        }
        let json = serde_json::value::to_raw_value(value).map_err(|error| format!("{error}; use `Format::Binary`"))?;
        // A float that is not finite becomes `null`, which fails to load or, in an `Option`, loads as `None`.
        if json.get().contains("null") {
            let (mut before, mut after) = (Vec::new(), Vec::new());
            let read_back = from_json::<Owned>(json.get()).and_then(|owned| to_bytes(&owned, &mut after));
            if to_bytes(value, &mut before).is_ok() && (read_back.is_err() || before.len() != after.len()) {
                return Err("JSON cannot hold a NaN or an infinity; use `Format::Binary`".to_owned());
            }
        }
        Ok(Payload::Json(json))
    }
}

fn write<T: Any + Serialize + DeserializeOwned>(part: Part<'_>, writer: &mut Writer) -> Result<Payload, String> {
    match part {
        Part::One(value) => writer.write::<T>(&value.typed::<T>()[0]),
        Part::List(values) => writer.write::<Vec<T>>(&values.typed::<T>()),
        Part::Scattered(values) => writer.write::<Vec<T>>(&Vec::from_iter(values.iter().flat_map(|v| v.typed::<T>()))),
    }
}

impl Entry {
    /// The type must be saved.
    pub(super) fn write(&self, part: Part<'_>, writer: &mut Writer) -> Result<Payload, StateError> {
        let Choice::By(codec) = &self.saving.codec else { unreachable!("only saved types are gathered for a save") };
        (codec.write)(part, writer).map_err(|reason| StateError::Unwritable { name: self.name.clone(), reason })
    }
}

impl Registry {
    /// Has loads pass over whatever was saved under `name`, such as a type that no longer exists.
    pub fn ignore_saved(&mut self, name: &str) -> &mut Self {
        self.ignored.insert(name.to_owned());
        self
    }

    /// The type that files call `name`, or `None` if the user chose not to load it.
    pub(super) fn saved_type(&self, kind: Kind, name: &str) -> Result<Option<Key>, StateError> {
        let key = self.names.get(&(kind, name.to_owned()));
        match key.map(|key| &self.entries[key].saving.codec) {
            Some(Choice::By(_)) => Ok(key.copied()),
            Some(Choice::Declined) => Ok(None),
            _ if self.ignored.contains(name) => Ok(None),
            _ => Err(StateError::UnknownType { kind: kind.word(), name: name.to_owned() }),
        }
    }

    /// The values that were saved under `name`, unless the user chose not to load them.
    pub(super) fn read(
        &self,
        kind: Kind,
        name: &str,
        encoded: Encoded<'_>,
        count: Count,
    ) -> Result<Option<(&Saving, Values)>, StateError> {
        let Some(saving) = self.saved_type(kind, name)?.map(|key| &self.entries[&key].saving) else { return Ok(None) };
        let Choice::By(codec) = &saving.codec else { return Ok(None) };
        let read = saving.upgrades.iter().find(|(old, _)| old == name).map_or(&codec.read, |(_, read)| read);
        let values = read(encoded, count).map_err(|reason| StateError::BadValue { name: name.to_owned(), reason })?;
        Ok(Some((saving, values)))
    }
}

impl<T: Any + Clone + Send + Sync> Registered<'_, T> {
    /// Has saves hold the values. A field that is added later needs only `#[serde(default)]` for old saves to load.
    pub fn saved(mut self) -> Self
    where
        T: Serialize + DeserializeOwned,
    {
        let read = Arc::new(|encoded: Encoded<'_>, count| encoded.decode::<T>(count).map(Values::from));
        self.entry().saving.codec = Choice::By(Codec {
            write: write::<T>,
            read,
            #[cfg(feature = "shard")]
            shape: super::shape_of::<T>,
        });
        self
    }

    /// Has saves and loads pass over the type. A load leaves such a singleton as it is.
    pub fn unsaved(mut self) -> Self {
        self.entry().saving.codec = Choice::Declined;
        self
    }

    /// Also loads what was saved under the name `old`.
    ///
    /// # Panics
    /// If another type of the same kind has that name.
    #[track_caller]
    pub fn renamed_from(self, old: &str) -> Self {
        self.registry.claim_name(self.key, old);
        self
    }

    /// Also loads the values of type `Old` that were saved under the name `old`, through `upgrade`.
    ///
    /// # Panics
    /// If this type, or another of the same kind, has that name.
    #[track_caller]
    pub fn upgraded_from<Old: DeserializeOwned + 'static>(mut self, old: &str, upgrade: fn(Old) -> T) -> Self {
        assert!(self.entry().name != old, "an upgraded type needs a new name in place of `{old}`");
        let read = move |encoded: Encoded<'_>, count| {
            Ok(Vec::from_iter(encoded.decode(count)?.into_iter().map(upgrade)).into())
        };
        self.entry().saving.upgrades.push((old.to_owned(), Arc::new(read)));
        self.renamed_from(old)
    }

    pub(in crate::state) fn set_component_type(&mut self, ty: ComponentType) {
        self.entry().saving.component = Some(ty);
    }

    pub(in crate::state) fn set_sender(&mut self) {
        self.entry().saving.send = Some(|world, event| world.send(event.typed::<T>()[0].clone()));
    }
}

impl Default for Saving {
    fn default() -> Self {
        Self { codec: Choice::Unsaid, upgrades: Vec::new(), component: None, send: None }
    }
}

impl Serialize for Payload {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match self {
            Self::Span(start, len) => (start, len).serialize(serializer),
            Self::Json(json) => json.serialize(serializer),
        }
    }
}

impl<'de> Deserialize<'de> for Payload {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        if deserializer.is_human_readable() {
            Deserialize::deserialize(deserializer).map(Self::Json)
        } else {
            Deserialize::deserialize(deserializer).map(|(start, len)| Self::Span(start, len))
        }
    }
}
