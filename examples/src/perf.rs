//! The `--perf` flag.

use heddle_ecs::Schedule;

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

    /// Prints the log and the report, if asked to.
    pub fn print(self, schedule: &Schedule) {
        if self.perf {
            let report = schedule.tick_report().map(|report| format!("\n{report}")).unwrap_or_default();
            crate::cli::print(format_args!("\n{}{report}", schedule.profile()));
        }
    }
}
