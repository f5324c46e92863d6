//! The `--perf` flag.

use heddle_ecs::Schedule;
use std::io::Write;

/// Whether to profile a schedule.
#[derive(Clone, Copy, Debug, clap::Args)]
pub struct Perf {
    /// After the results, print what each system cost and what limits the speed-up
    #[arg(long)]
    perf: bool,
}

impl Perf {
    /// Profiles the ticks from now on, if asked to.
    pub fn start(self, schedule: &mut Schedule) {
        schedule.set_profiling(self.perf);
    }

    /// Prints the log and the report, if asked to. A reader that has left is no error.
    pub fn print(self, schedule: &Schedule) {
        if self.perf {
            let report = schedule.tick_report().map(|report| format!("\n{report}")).unwrap_or_default();
            _ = write!(std::io::stdout(), "\n{}{report}", schedule.profile());
        }
    }
}
