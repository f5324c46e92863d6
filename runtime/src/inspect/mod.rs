//! Looking at a schedule: its profile, the report on its ticks, its graph, and the live monitor.
//!
//! All of it is worked out from the records that the schedule hands to the sink here. Nothing changes a result.

mod dot;
#[cfg(feature = "monitor")]
mod link;
#[cfg(feature = "monitor")]
pub(crate) mod monitor;
mod profile;
mod profiler;
mod report;
mod sink;
mod text;

pub use profile::{Profile, ProfileRow};
pub use report::{PathStep, SerialPart, TickReport};
#[cfg(feature = "monitor")]
use {link::Frame, link::MonitorLink, report::CORES};
