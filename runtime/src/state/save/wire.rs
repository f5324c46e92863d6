//! Single events as bytes, for worlds in other processes.

use super::damaged;
use super::envelope::Payloads;
use super::read::Reader;
use crate::state::choice::Choice;
use crate::state::codec::{Count, Encoded, Format, Part, Writer};
use crate::state::registry::{Kind, Purpose};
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
        bytes.extend_from_slice(entry.name.as_bytes());
        bytes.push(END_OF_NAME);
        let mut writer = Writer::after(std::mem::take(bytes), Format::Binary);
        let written = entry.write(Part::One(AnySlice::one(event)), &mut writer);
        *bytes = writer.into_bytes();
        written.map(drop)
    }

    /// Sends the event that [`encode_event`](Self::encode_event) wrote.
    pub(crate) fn send_encoded(&self, world: &mut World, bytes: &[u8]) -> Result<(), StateError> {
        let end = bytes.iter().position(|&byte| byte == END_OF_NAME).ok_or(StateError::Truncated)?;
        let name = str::from_utf8(&bytes[..end]).map_err(damaged)?;
        let value = Encoded::Binary(&bytes[end + 1..]);
        let decoded = Reader::new(self, Payloads::default()).decode(Kind::Event, name, value, Count::One)?;
        if let Some((entry, event)) = decoded
            && let Some(send) = entry.saving.send
        {
            send(world, event.as_slice())?;
        }
        Ok(())
    }

    /// The kind, name and fields of each saved type, in words, in name order.
    pub(crate) fn describe_saved_types(&self) -> impl Iterator<Item = String> {
        self.names.iter().filter_map(|((kind, name), key)| {
            let saving = &self.entries[key].saving;
            let shape = saving.shape.filter(|_| matches!(saving.codec, Choice::By(_)))?;
            Some(format!("the {} `{name}` as `{}`", kind.word(), shape()))
        })
    }
}
