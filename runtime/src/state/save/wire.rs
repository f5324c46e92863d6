//! Single events as bytes, for worlds in other processes.

use super::codec::{Count, Encoded, Part, Writer};
use super::{Format, damaged};
use crate::state::registry::{Choice, Kind, Purpose};
use crate::state::{Registry, StateError};
use crate::world::World;
use heddle_storage::snapshot::AnySlice;
use std::any::{Any, TypeId, type_name};

/// Ends an event's name. It is no byte of UTF-8.
const END_OF_NAME: u8 = 0xff;

impl Registry {
    /// Appends the stable name and the value of `event`, whose type must be registered as saved.
    pub(crate) fn encode_event<E: Any>(&self, event: &E, bytes: &mut Vec<u8>) -> Result<(), StateError> {
        let entry = self.find((Kind::Event, TypeId::of::<E>()), type_name::<E>(), Purpose::Save)?;
        let entry = entry.ok_or(StateError::NotSavable { ty: type_name::<E>() })?;
        bytes.extend(entry.name.bytes().chain([END_OF_NAME]));
        let mut writer = Writer { format: Format::Binary, bytes: std::mem::take(bytes) };
        let written = entry.write(Part::One(AnySlice::one(event)), &mut writer);
        *bytes = writer.bytes;
        written.map(drop)
    }

    /// Sends the event that [`encode_event`](Self::encode_event) wrote.
    pub(crate) fn send_encoded(&self, world: &mut World, bytes: &[u8]) -> Result<(), StateError> {
        let end = bytes.iter().position(|&byte| byte == END_OF_NAME).ok_or(StateError::Truncated)?;
        let (name, value) = (str::from_utf8(&bytes[..end]).map_err(damaged)?, Encoded::Binary(&bytes[end + 1..]));
        let Some((saving, event)) = self.read(Kind::Event, name, value, Count::One)? else { return Ok(()) };
        Ok(saving.send.map_or(Ok(()), |send| send(world, event.as_slice()))?)
    }

    /// The kind, name and fields of each saved type, in words, in name order.
    pub(crate) fn describe_saved_types(&self) -> impl Iterator<Item = String> {
        self.names.iter().filter_map(|((kind, name), key)| match &self.entries[key].saving.codec {
            Choice::By(codec) => Some(format!("the {} `{name}` as `{}`", kind.word(), (codec.shape)())),
            _ => None,
        })
    }
}
