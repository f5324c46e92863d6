//! What surrounds the bytes of a delta or a replay: a header, a checksum and compression. See `docs/formats.md`.

use super::StateError;
use super::codec::{Codec, Count, Format, Part, SavePayload, Writer, from_bytes, to_bytes};
use super::save::Payloads;
use heddle_storage::snapshot::{AnySlice, Values};
use miniz_oxide::{deflate, inflate};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use std::any::Any;
use xxhash_rust::xxh3::xxh3_64;

/// The magic number, the checksum, and three 32-bit numbers.
const HEADER: usize = 28;

/// The fastest level that still finds the field names which every value repeats.
const COMPRESSION_LEVEL: u8 = 2;

/// One kind of container.
pub(crate) struct Container {
    /// What messages call it.
    pub(crate) noun: &'static str,
    pub(crate) magic: &'static [u8; 8],
    pub(crate) version: u32,
    /// The most bytes that the contents may have before compression.
    pub(crate) max_bytes: usize,
}

/// Where a list of values lies in the contents of a container.
#[derive(Serialize, Deserialize)]
pub(crate) struct Stored(SavePayload);

/// Gathers the lists of values in one container.
pub(crate) struct Packer(Writer);

/// The lists of values in a container that was opened.
pub(crate) struct Unpacker<'a>(Payloads<'a>);

impl Packer {
    pub(crate) fn new() -> Self {
        Self(Writer::after(Vec::new(), Format::Binary))
    }

    /// Adds `values`, which errors call `name`.
    pub(crate) fn add<T>(&mut self, name: &str, values: &[T]) -> Result<Stored, StateError>
    where
        T: Any + Clone + Send + Sync + Serialize + DeserializeOwned,
    {
        self.add_with(&Codec::of::<T>(), name, AnySlice::of(values))
    }

    pub(super) fn add_with(&mut self, codec: &Codec, name: &str, values: AnySlice<'_>) -> Result<Stored, StateError> {
        let payload = codec.write(Part::List(values), &mut self.0);
        payload.map(Stored).map_err(|reason| StateError::Unwritable { name: name.to_owned(), reason })
    }
}

impl Unpacker<'_> {
    /// The values in `stored`, which errors call `name`.
    pub(crate) fn get<T>(&self, name: &str, stored: &Stored) -> Result<Vec<T>, StateError>
    where
        T: Any + Clone + Send + Sync + Serialize + DeserializeOwned,
    {
        Ok(self.get_with(&Codec::of::<T>(), name, stored)?.as_slice().typed().to_vec())
    }

    pub(super) fn get_with(&self, codec: &Codec, name: &str, stored: &Stored) -> Result<Values, StateError> {
        let decoded = codec.decoder().read(self.0.get(&stored.0)?, Count::List, None);
        let bad_value = |reason| StateError::BadValue { name: name.to_owned(), reason };
        decoded.map(|decoded| decoded.values).map_err(|misfit| bad_value(misfit.reason))
    }
}

impl Container {
    /// The bytes of the values in `packer`, and of `record`, which says what they are.
    pub(crate) fn close(&self, packer: Packer, record: &impl Serialize) -> Result<Vec<u8>, StateError> {
        let unwritable = |reason| StateError::Unwritable { name: self.noun.to_owned(), reason };
        let mut contents = packer.0.into_bytes();
        let record_start = contents.len();
        to_bytes(record, &mut contents).map_err(unwritable)?;
        if contents.len() > self.max_bytes {
            return Err(unwritable(self.too_large()));
        }
        let mut checked = Vec::new();
        for number in [self.version, contents.len() as u32, record_start as u32] {
            checked.extend(number.to_le_bytes());
        }
        checked.extend(deflate::compress_to_vec(&contents, COMPRESSION_LEVEL));
        Ok([self.magic, &xxh3_64(&checked).to_le_bytes(), &checked[..]].concat())
    }

    /// Checks `bytes`, and gives their record and values to `read`.
    pub(crate) fn open<Record: DeserializeOwned, T>(
        &self,
        bytes: &[u8],
        read: impl FnOnce(Record, &Unpacker<'_>) -> Result<T, StateError>,
    ) -> Result<T, StateError> {
        self.check_start(bytes)?;
        let (header, compressed) = bytes.split_first_chunk::<HEADER>().ok_or_else(|| self.fault("it is cut short"))?;
        if header[8..16] != xxh3_64(&bytes[16..]).to_le_bytes() {
            return Err(self.fault("its checksum is wrong, so it is damaged or cut short"));
        }
        let [version, len, record_start] =
            [16, 20, 24].map(|at| u32::from_le_bytes(std::array::from_fn(|byte| header[at + byte])));
        if version == 0 {
            return Err(self.fault("there is no format version 0"));
        }
        if version > self.version {
            return Err(StateError::Newer { what: self.noun, version, supported: self.version });
        }
        if len as usize > self.max_bytes {
            return Err(self.fault(self.too_large()));
        }
        let contents =
            inflate::decompress_to_vec_with_limit(compressed, len as usize).map_err(|error| self.fault(error))?;
        let parts = contents.split_at_checked(record_start as usize).filter(|_| contents.len() == len as usize);
        let (values, record) = parts.ok_or_else(|| self.fault("its lengths are wrong"))?;
        let record = from_bytes(record).map_err(|reason| self.fault(reason))?;
        read(record, &Unpacker(Payloads::of(values))).map_err(|error| match error {
            StateError::Damaged { reason } => self.fault(reason),
            other => other,
        })
    }

    /// Refuses bytes that do not start as a container of this kind does.
    pub(crate) fn check_start(&self, bytes: &[u8]) -> Result<(), StateError> {
        if bytes.starts_with(self.magic) || self.magic.starts_with(bytes) {
            return Ok(());
        }
        Err(self.fault(format!("these are not the bytes of a {}", self.noun)))
    }

    /// The error for contents that no program could have written.
    pub(crate) fn fault(&self, reason: impl ToString) -> StateError {
        StateError::Unreadable { what: self.noun, reason: reason.to_string() }
    }

    fn too_large(&self) -> String {
        format!("it holds more than the limit of {} MiB", self.max_bytes >> 20)
    }
}
