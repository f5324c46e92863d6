//! A replay as bytes, and as a file. `docs/formats.md` describes them.

use super::{Replay, ReplayOptions};
use crate::state::container::{Container, Packer, Stored};
use crate::state::{Save, StateError};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_bytes::{ByteBuf, Bytes};
use std::any::Any;
use std::fs::File;
use std::io::Read;
use std::path::Path;

pub(super) const REPLAY: Container =
    Container { noun: "replay", magic: b"\x89HEDDLR\n", version: 1, max_bytes: 1 << 30 };

/// What errors call the inputs.
const INPUTS: &str = "the replay's inputs";

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct Record<Blob> {
    first_tick: u64,
    delta: f32,
    inputs: Stored,
    hashes: Vec<u64>,
    changes: Vec<Blob>,
    key_frames: Vec<(u64, Blob)>,
}

impl<I: Any + Clone + Send + Sync + Serialize + DeserializeOwned> Replay<I> {
    /// The replay as compressed bytes. It fails if there would be more than 1 GiB before compression.
    pub fn to_bytes(&self) -> Result<Vec<u8>, StateError> {
        let mut packer = Packer::new();
        let record = Record {
            first_tick: self.first_tick,
            delta: self.delta,
            inputs: packer.add(INPUTS, &self.inputs)?,
            hashes: self.hashes.clone(),
            changes: self.changes.iter().map(|bytes| Bytes::new(bytes)).collect(),
            key_frames: self.key_frames.iter().map(|(&tick, save)| (tick, Bytes::new(save))).collect(),
        };
        REPLAY.close(packer, &record)
    }

    /// Reads what [`to_bytes`](Self::to_bytes) wrote. The bytes need not be trusted.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self, StateError> {
        REPLAY.open(bytes, |record: Record<ByteBuf>, values| {
            let replay = Self {
                options: ReplayOptions::new(),
                first_tick: record.first_tick,
                delta: record.delta,
                inputs: values.get(INPUTS, &record.inputs)?,
                hashes: record.hashes,
                changes: record.changes.into_iter().map(ByteBuf::into_vec).collect(),
                key_frames: record.key_frames.into_iter().map(|(tick, save)| (tick, save.into_vec().into())).collect(),
            };
            let count = replay.inputs.len();
            if replay.hashes.len() != count || ![0, count].contains(&replay.changes.len()) {
                return Err(REPLAY.fault("its inputs, hashes and changes differ in number"));
            }
            if replay.key_frames.keys().next() != Some(&replay.first_tick) || replay.first_tick > u64::MAX / 2 {
                return Err(REPLAY.fault("it does not start with a key frame"));
            }
            Ok(replay)
        })
    }

    /// Replaces the file at `path` atomically, as [`Save::write`] does.
    pub fn write(&self, path: impl AsRef<Path>) -> Result<(), StateError> {
        Save::from(self.to_bytes()?).write(path)
    }

    /// Reads the file at `path`. One of another kind is refused by its first bytes.
    pub fn read(path: impl AsRef<Path>) -> Result<Self, StateError> {
        let path = path.as_ref();
        let failed = |source| StateError::Io { action: "read", path: path.to_owned(), source };
        let mut file = File::open(path).map_err(failed)?;
        let mut bytes = Vec::new();
        file.by_ref().take(REPLAY.magic.len() as u64).read_to_end(&mut bytes).map_err(failed)?;
        REPLAY.check_start(&bytes)?;
        // Compression makes nothing much larger, so what lies beyond this can only fail the checksum.
        file.take(2 * REPLAY.max_bytes as u64).read_to_end(&mut bytes).map_err(failed)?;
        Self::from_bytes(&bytes)
    }
}
