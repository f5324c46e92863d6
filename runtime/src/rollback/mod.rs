//! What a game that rewinds needs around its simulation: a [`Timeline`] to predict and correct ticks, a [`Mirror`] to
//! draw from, and replays.

mod mirror;
#[cfg(feature = "serde")]
mod replay;
mod timeline;

pub use mirror::{Mirror, Previous};
#[cfg(feature = "serde")]
pub use replay::{Replay, ReplayOptions};
pub use timeline::{EventFeed, EventId, EventStatus, Timeline, TimelineEvent};
