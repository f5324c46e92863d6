//! Looking at a schedule: its profile, the report on its ticks, its graph, the live monitor, and the inspector of its
//! world.
//!
//! The figures are worked out from the records that the schedule hands to the sink here. Looking changes no result.

mod dot;
#[cfg(feature = "monitor")]
pub(crate) mod inspector;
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
