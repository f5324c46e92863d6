//! Turns users' values into payloads and back. It knows nothing of registries, worlds or files.
//!
//! One rule holds: a payload that was written without an error reads back as equal values. serde does not promise
//! that, so [`write`] checks it, and refuses what would not come back.

mod depth;
mod digest;
mod fingerprint;
mod guard;
mod read;
mod rows;
mod stray_keys;
pub(crate) mod tree;
mod watch;
mod write;

pub(crate) use fingerprint::Fingerprint;
pub(super) use read::{Decoded, Misfit};

use heddle_storage::snapshot::{AnySlice, Values};
use heddle_storage::{Entity, Remapping};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Deserializer, Serialize, Serializer};
use serde_json::value::RawValue;
use std::any::Any;
use std::sync::Arc;

/// How a [`Save`](crate::Save) is written. Loading tells the two apart by itself.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Format {
    /// Smaller, faster and checksummed.
    #[default]
    Binary,
    /// For people and other tools. It cannot hold a NaN or an infinity.
    Json,
}

/// How values are written within a format.
#[derive(Clone, Copy, PartialEq)]
enum Spelling {
    /// As serde writes them.
    Plain,
    /// For values that would not come back from the plain spelling. An option or a unit directly inside a `Some` goes
    /// in a list of one, and types that have a form for people, as entities do, use it in the binary format too.
    Explicit,
}

/// An explicit payload is a map with this one key.
const EXPLICIT_KEY: &str = "$explicit";

/// The format version that introduced the explicit spelling.
const EXPLICIT_SINCE: u32 = 2;

/// Why values were not written or not read.
enum Fault {
    TooDeep,
    /// The format cannot hold a value, or its `Serialize` failed.
    Unwritable(String),
    /// The payload does not fit the type.
    Unreadable(Misfit),
    /// The payload reads back as other values. This is the innermost named field that differs, if any does.
    Differs(Option<&'static str>),
}

/// Values to write.
#[derive(Clone, Copy)]
pub(super) enum Part<'a> {
    One(AnySlice<'a>),
    List(AnySlice<'a>),
    /// Slices of one value each, which are written as one list.
    Scattered(&'a [AnySlice<'a>]),
}

/// Whether a payload is a value or a list of them.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Count {
    One,
    List,
}

/// A user's value, or a list of them, in a document.
pub(super) enum SavePayload {
    /// A start and a length in a binary file.
    Span(usize, usize),
    Json(Box<RawValue>),
}

/// The contents of a payload.
#[derive(Clone, Copy)]
pub(super) enum Encoded<'a> {
    Binary(&'a [u8]),
    Json(&'a str),
}

/// Where the payloads of one file go.
pub(super) struct Writer {
    format: Format,
    /// The binary file so far.
    bytes: Vec<u8>,
    version: u32,
}

impl Writer {
    /// A writer that appends binary payloads to `bytes`.
    pub(super) fn after(bytes: Vec<u8>, format: Format) -> Self {
        Self { format, bytes, version: 1 }
    }

    pub(super) fn format(&self) -> Format {
        self.format
    }

    /// The oldest format version that can hold all that was written. A file states that one, so that older programs
    /// still read a file that uses nothing new.
    pub(super) fn version(&self) -> u32 {
        self.version
    }

    /// Records that the file holds something that format `version` introduced.
    pub(super) fn require_version(&mut self, version: u32) {
        self.version = self.version.max(version);
    }

    pub(super) fn into_bytes(self) -> Vec<u8> {
        self.bytes
    }
}

/// Reads the payloads of one type.
#[derive(Clone)]
pub(super) struct Decoder(
    Arc<dyn Fn(Encoded<'_>, Count, Option<&mut Remapping>) -> Result<Decoded<Values>, Misfit> + Send + Sync>,
);

impl Decoder {
    fn of<T: Any + Clone + Send + Sync + Serialize + DeserializeOwned>() -> Self {
        Self(Arc::new(|encoded, count, mut remapping| {
            let mut decoded = read::values(encoded, count, remapping.as_deref_mut(), &|values: Vec<T>| values)?;
            stray_keys::find(encoded, count, remapping, &mut decoded);
            Ok(decoded.map(Values::from))
        }))
    }

    /// A decoder that reads values of type `Old`, and gives what `upgrade` makes of each.
    pub(super) fn upgrading<Old, T>(upgrade: fn(Old) -> T) -> Self
    where
        Old: DeserializeOwned + 'static,
        T: Any + Clone + Send + Sync,
    {
        let upgrade_all = move |old: Vec<Old>| Vec::from_iter(old.into_iter().map(upgrade));
        Self(Arc::new(move |encoded, count, remapping| {
            Ok(read::values(encoded, count, remapping, &upgrade_all)?.map(Values::from))
        }))
    }

    /// The values in `encoded`. Every entity in them goes through `remapping`, if there is one.
    pub(super) fn read(
        &self,
        encoded: Encoded<'_>,
        count: Count,
        remapping: Option<&mut Remapping>,
    ) -> Result<Decoded<Values>, Misfit> {
        (self.0)(encoded, count, remapping)
    }
}

/// Writes and reads the payloads of one type.
#[derive(Clone)]
pub(super) struct Codec {
    write: fn(Part<'_>, &mut Writer, &write::Experience) -> Result<SavePayload, String>,
    experience: Arc<write::Experience>,
    decoder: Decoder,
    entities_in: fn(AnySlice<'_>) -> Option<Vec<Entity>>,
    tree: fn(AnySlice<'_>) -> Option<rmpv::Value>,
    #[cfg(feature = "monitor")]
    pub(super) from_tree: fn(&rmpv::Value) -> Result<Values, String>,
    rows: rows::RowFunctions,
}

impl Codec {
    pub(super) fn of<T: Any + Clone + Send + Sync + Serialize + DeserializeOwned>() -> Self {
        Self {
            write: write::part::<T>,
            experience: Arc::default(),
            decoder: Decoder::of::<T>(),
            entities_in: entities_in::<T>,
            tree: tree::of::<T>,
            #[cfg(feature = "monitor")]
            from_tree: tree::read::<T>,
            rows: rows::RowFunctions::of::<T>(),
        }
    }

    /// Writes `part`, or says why it would not come back.
    pub(super) fn write(&self, part: Part<'_>, writer: &mut Writer) -> Result<SavePayload, String> {
        (self.write)(part, writer, &self.experience)
    }

    pub(super) fn decoder(&self) -> &Decoder {
        &self.decoder
    }

    /// One value as plain data, unless it cannot be serialized.
    pub(super) fn tree(&self, value: AnySlice<'_>) -> Option<rmpv::Value> {
        (self.tree)(value)
    }

    /// Each entity that serde finds in `values`, unless they cannot be serialized.
    pub(super) fn entities_in(&self, values: AnySlice<'_>) -> Option<Vec<Entity>> {
        (self.entities_in)(values)
    }
}

fn entities_in<T: Any + Serialize>(values: AnySlice<'_>) -> Option<Vec<Entity>> {
    let mut nowhere = rmp_serde::Serializer::new(std::io::sink()).with_human_readable();
    let mut is_whole = false;
    let entities =
        heddle_storage::serialized_entities(|| is_whole = values.typed::<T>().serialize(&mut nowhere).is_ok());
    is_whole.then_some(entities)
}

/// Appends one of the library's own records as MessagePack. Fields go by name, so that a record can gain one anywhere.
pub(crate) fn to_bytes<T: Serialize + ?Sized>(record: &T, bytes: &mut Vec<u8>) -> Result<(), String> {
    rmp_serde::encode::write_named(bytes, record).map_err(|error| error.to_string())
}

/// Reads what [`to_bytes`] wrote. It sets no limit on depth, so the type must not hold itself unless the bytes are
/// trusted.
pub(crate) fn from_bytes<'a, T: Deserialize<'a>>(bytes: &'a [u8]) -> Result<T, String> {
    heddle_storage::with_raw_ids(|| rmp_serde::from_slice(bytes)).map_err(|error| error.to_string())
}

impl Serialize for SavePayload {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match self {
            Self::Span(start, len) => (start, len).serialize(serializer),
            Self::Json(json) => json.serialize(serializer),
        }
    }
}

impl<'de> Deserialize<'de> for SavePayload {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        if deserializer.is_human_readable() {
            Deserialize::deserialize(deserializer).map(Self::Json)
        } else {
            Deserialize::deserialize(deserializer).map(|(start, len)| Self::Span(start, len))
        }
    }
}
