//! The command-line manners of every program: `--threads`, progress on a terminal, and one clear line on error.

use heddle_ecs::Schedule;
use indicatif::{ProgressBar, ProgressStyle};
use std::fmt::Display;
use std::io::{self, ErrorKind, Write};
use std::path::Path;
use std::process::ExitCode;
use std::sync::OnceLock;

/// The first failure to write to stdout.
static LOST_RESULT: OnceLock<io::Error> = OnceLock::new();

/// The result of a program. An error is printed as one line, with exit status 2.
pub type Outcome<T = ()> = Result<T, Box<dyn std::error::Error + Send + Sync>>;

/// The `--threads` flag.
#[derive(Clone, Copy, Debug, clap::Args)]
pub struct Threads {
    /// How many threads to use [default: one for each core]
    #[arg(long, value_name = "N")]
    pub threads: Option<usize>,
}

impl Threads {
    /// An empty schedule on that many threads.
    pub fn schedule(self) -> Outcome<Schedule> {
        Ok(self.threads.map_or_else(|| Ok(Schedule::new()), Schedule::with_threads)?)
    }
}

/// Parses the flags, runs `program`, and turns its outcome into an exit status.
pub fn main<Flags: clap::Parser>(program: impl FnOnce(Flags) -> Outcome) -> ExitCode {
    let outcome = match Flags::try_parse() {
        Ok(flags) => program(flags),
        Err(help) if !help.use_stderr() => help.exit(),
        Err(error) => Err(first_paragraph(&error.to_string()).into()),
    };
    let lost_result = LOST_RESULT.get().map(|cause| format!("cannot write the result: {cause}").into());
    match outcome.err().or(lost_result) {
        Some(error) => {
            complain("error", error);
            ExitCode::from(2)
        }
        None => ExitCode::SUCCESS,
    }
}

/// Prints a warning as one line.
pub fn warn(message: impl Display) {
    complain("warning", message);
}

/// The message may quote a path or a flag, whose control characters must not reach the terminal.
fn complain(severity: &str, message: impl Display) {
    let message = message.to_string().replace(char::is_control, " ");
    _ = writeln!(io::stderr(), "{severity}: {message}");
}

/// Clap's complaint, without its usage text.
fn first_paragraph(message: &str) -> String {
    let lines: Vec<_> = message.lines().map(str::trim).take_while(|line| !line.is_empty()).collect();
    format!("{}; see --help", lines.join(" ").trim_start_matches("error: "))
}

/// Prints one `key value` line of the result.
pub fn report(key: &str, value: impl Display) {
    print(format_args!("{key} {value}\n"));
}

/// Prints a state hash as one line of the result.
pub fn report_hash(key: &str, hash: u64) {
    report(key, format_args!("{hash:016x}"));
}

/// Prints a part of the result. If that fails, as on a full disk, the program ends with an error when it is done. A
/// reader that has left, such as `head`, is no error.
pub fn print(text: impl Display) {
    if let Err(cause) = write!(io::stdout(), "{text}")
        && cause.kind() != ErrorKind::BrokenPipe
    {
        LOST_RESULT.get_or_init(|| cause);
    }
}

/// A bar for `total` `units` on stderr. It shows only on a terminal, and clears itself when dropped.
pub fn progress(total: u64, units: &'static str) -> ProgressBar {
    let style =
        ProgressStyle::with_template("{wide_bar} {pos}/{len} {msg}, {eta} left").expect("the template is valid");
    ProgressBar::new(total).with_style(style).with_message(units)
}

/// Catches a mistyped path before a long run rather than after it.
pub fn check_output(path: &Path) -> Result<(), String> {
    let folder = path.parent().filter(|folder| !folder.as_os_str().is_empty());
    match folder {
        _ if path.is_dir() => Err(about("write", path)("it is a folder")),
        Some(folder) if !folder.is_dir() => Err(about("write", path)("its folder does not exist")),
        _ => Ok(()),
    }
}

/// Adds the action and the file to an error.
pub fn about<E: Display>(action: &str, path: &Path) -> impl FnOnce(E) -> String {
    move |error| format!("cannot {action} `{}`: {error}", path.display())
}
