//! Lets the fuzz targets hand bytes to a shard with no socket in between. Only `.ci/fuzz` compiles it.

use super::exchange::{RoundPurpose, open};
use super::mail::{Letter, deliver};
use super::outbox;
use crate::base::BoxError;
use crate::state::to_bytes;
use crate::world::World;

const PURPOSE: RoundPurpose = RoundPurpose::Tick { delta_bits: 0 };

/// The parcel that carries all that the shard `world` has been asked to send.
pub fn send_parcel(world: &mut World) -> Result<Vec<u8>, BoxError> {
    let letters: Vec<_> = outbox::collect(world)?.collect();
    let mut parcel = Vec::new();
    to_bytes(&(PURPOSE, letters), &mut parcel)?;
    Ok(parcel)
}

/// Reads `parcel` as if another process had sent it, and delivers its letters to the shard `world`.
pub fn receive_parcel(world: &mut World, parcel: &[u8]) -> Result<(), BoxError> {
    deliver(world, &open::<Letter>(PURPOSE, parcel)?)
}

/// Reads `bytes` as a greeting, and returns why its sender cannot join the run.
pub fn receive_greeting(bytes: &[u8]) -> Option<String> {
    super::net::objection_to(bytes)
}
