//! A delta as bytes. `docs/formats.md` describes them.

use super::lists::ListName;
use super::patch::{Patch, Splice};
use super::{Delta, End};
use crate::state::container::{Container, Packer, Stored};
use crate::state::{Registry, StateError};
use serde::{Deserialize, Serialize};

pub(super) const DELTA: Container =
    Container { noun: "delta", magic: b"\x89HEDDLD\n", version: 1, max_bytes: 64 << 20 };

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct Record {
    base: End,
    result: End,
    patches: Vec<(ListName, Vec<Splice>, Stored)>,
}

impl Delta {
    /// The delta as compressed bytes, to send or to store. They hold only the new values, so to store an undo step,
    /// write the [reversed](Self::reversed) delta.
    ///
    /// It fails if there would be more than 64 MiB before compression. Send a [save](crate::World::save) then.
    pub fn to_bytes(&self, registry: &Registry) -> Result<Vec<u8>, StateError> {
        let mut packer = Packer::new();
        let mut patches = Vec::new();
        for (name, patch) in &self.patches {
            let codec = name.codec(registry)?;
            let values = patch.inserted.as_slice();
            if values.item_type() != codec.no_values().item_type() {
                let reason = "the delta was made with a registry that has another type under this name".to_owned();
                return Err(StateError::Unwritable { name: name.title().to_owned(), reason });
            }
            patches.push((name.clone(), patch.splices.clone(), packer.add_with(codec, name.title(), values)?));
        }
        DELTA.close(packer, &Record { base: self.base, result: self.result, patches })
    }

    /// Reads what [`to_bytes`](Self::to_bytes) wrote. The bytes need not be trusted.
    pub fn from_bytes(registry: &Registry, bytes: &[u8]) -> Result<Self, StateError> {
        DELTA.open(bytes, |record: Record, values| {
            if !record.patches.is_sorted_by(|a, b| a.0 < b.0) {
                return Err(DELTA.fault("its lists are out of order"));
            }
            let mut patches = Vec::new();
            for (name, splices, stored) in record.patches {
                let inserted = values.get_with(name.codec(registry)?, name.title(), &stored)?;
                patches.push((name, Patch { splices, inserted, removed: None }));
            }
            Ok(Self { base: record.base, result: record.result, patches })
        })
    }
}
