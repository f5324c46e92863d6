//! The `--monitor` flag.

use crate::cli::{Outcome, report};
use heddle_ecs::{Inspector, Monitor, Schedule};

/// Whether to serve the monitor, with its inspector.
#[derive(Clone, Copy, Debug, clap::Args)]
pub struct MonitorFlag {
    /// Serve a live monitor and inspector on this port of 127.0.0.1; 0 picks a free one
    #[arg(long, value_name = "PORT")]
    pub monitor: Option<u16>,
}

impl MonitorFlag {
    /// If the flag was given, serves the page until the result is dropped, and prints its address.
    pub fn serve(self, schedule: &mut Schedule, inspector: Inspector) -> Outcome<Option<Monitor>> {
        let Some(port) = self.monitor else { return Ok(None) };
        let monitor = schedule.serve_inspector(port, inspector)?;
        report("monitor", monitor.url());
        Ok(Some(monitor))
    }
}
