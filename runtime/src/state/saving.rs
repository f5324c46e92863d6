//! What a registry keeps about a type in order to save and load it.

use super::choice::Choice;
use super::codec::{Codec, Decoder};
use crate::base::Error;
use crate::world::World;
use heddle_storage::snapshot::AnySlice;

/// How one type is saved.
#[derive(Clone, Default)]
pub(super) struct Saving {
    pub(super) codec: Choice<Codec>,
    /// How to read what was saved under a former name, where that had another type.
    pub(super) upgrades: Vec<(String, Decoder)>,
    /// Sends one value as an event, if the type is registered as one.
    pub(super) send: Option<fn(&mut World, AnySlice<'_>) -> Result<(), Error>>,
    /// Describes the type's fields, if it is saved.
    #[cfg(feature = "shard")]
    pub(super) shape: Option<fn() -> String>,
}

impl Saving {
    /// How to read what was saved under `name`, unless the type is not saved.
    pub(super) fn decoder(&self, name: &str) -> Option<&Decoder> {
        let Choice::By(codec) = &self.codec else { return None };
        let upgrade = self.upgrades.iter().find(|(old, _)| old == name);
        Some(upgrade.map_or(codec.decoder(), |(_, decoder)| decoder))
    }
}
