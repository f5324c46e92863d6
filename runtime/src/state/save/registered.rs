//! The calls that say how registered types are saved, and the way from a name in a file to its type.

use super::read::Reader;
use crate::state::choice::Choice;
use crate::state::codec::{Codec, Count, Decoder, Encoded, Part, SavePayload, Writer};
use crate::state::registry::{Entry, Key, Kind};
use crate::state::{MismatchKind, Registered, Registry, StateError};
use heddle_storage::Remapping;
use heddle_storage::snapshot::Values;
use serde::Serialize;
use serde::de::DeserializeOwned;
use std::any::Any;

impl<T: Any + Clone + Send + Sync> Registered<'_, T> {
    /// Has saves hold the values. A field that is added later needs only `#[serde(default)]` for old saves to load.
    ///
    /// A save refuses a value that would not load as it is. To find out, it deserializes some of what it wrote.
    pub fn saved(mut self) -> Self
    where
        T: Serialize + DeserializeOwned,
    {
        self.entry().saving.codec = Choice::By(Codec::of::<T>());
        #[cfg(feature = "shard")]
        {
            self.entry().saving.shape = Some(super::shape_of::<T>);
        }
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
        self.entry().saving.upgrades.push((old.to_owned(), Decoder::upgrading(upgrade)));
        self.renamed_from(old)
    }
}

impl Registry {
    /// Has loads pass over whatever was saved under `name`, such as a type or a system that no longer exists.
    /// What is passed over in this way is not reported.
    pub fn ignore_saved(&mut self, name: &str) -> &mut Self {
        self.ignored.insert(name.to_owned());
        self
    }

    /// The type that files call `name`, or `None` if the user chose not to load it.
    pub(in crate::state) fn saved_type(&self, kind: Kind, name: &str) -> Result<Option<Key>, StateError> {
        let key = self.names.get(&(kind, name.to_owned()));
        match key.map(|key| &self.entries[key].saving.codec) {
            Some(Choice::By(_)) => Ok(key.copied()),
            Some(Choice::Declined) => Ok(None),
            _ if self.ignored.contains(name) => Ok(None),
            _ => Err(StateError::UnknownType { kind: kind.word(), name: name.to_owned() }),
        }
    }
}

impl Entry {
    /// Writes values of this type, which must be saved.
    pub(super) fn write(&self, part: Part<'_>, writer: &mut Writer) -> Result<SavePayload, StateError> {
        let Choice::By(codec) = &self.saving.codec else { unreachable!("only saved types are gathered for a save") };
        codec.write(part, writer).map_err(|reason| StateError::Unwritable { name: self.name.clone(), reason })
    }
}

impl<'a> Reader<'a> {
    /// The values in `payload`, which was saved under `name`, unless the user chose not to load them.
    pub(super) fn values(
        &self,
        kind: Kind,
        name: &str,
        payload: &SavePayload,
        count: Count,
    ) -> Result<Option<(&'a Entry, Values)>, StateError> {
        self.decode(kind, name, self.payloads.get(payload)?, count)
    }

    /// As [`Self::values`], for the contents of a payload. The report gets the fields and references that are lost.
    pub(super) fn decode(
        &self,
        kind: Kind,
        name: &str,
        encoded: Encoded<'_>,
        count: Count,
    ) -> Result<Option<(&'a Entry, Values)>, StateError> {
        let Some(key) = self.registry.saved_type(kind, name)? else { return Ok(None) };
        let entry = &self.registry.entries[&key];
        let Some(decoder) = entry.saving.decoder(name) else { return Ok(None) };
        let mut remapping = self.remapping.borrow_mut();
        let decoded = decoder.read(encoded, count, remapping.as_mut());
        let decoded =
            decoded.map_err(|misfit| StateError::BadValue { name: name.to_owned(), reason: misfit.reason })?;

        let mut report = self.report.borrow_mut();
        for field in &decoded.dropped_fields {
            let problem = format_args!("is saved as `{field}`, which the type does not read, so it is dropped");
            let remedy = "correct the name, or give the field that takes it a `#[serde(alias)]`";
            report.add(MismatchKind::Field, &entry.name, problem, remedy);
        }
        if remapping.as_mut().is_some_and(Remapping::take_lost_reference) {
            let problem = "names an entity that is not in the save, and loses it";
            let remedy = "save that entity too, or use `merge_checked` with other `OutsideReferences`";
            report.add(MismatchKind::Reference, &entry.name, problem, remedy);
        }
        Ok(Some((entry, decoded.values)))
    }
}
