//! Why a sharded run ended.

use super::ShardId;
use crate::base::{BoxError, printable};
use std::fmt;
use std::io::ErrorKind;
use std::path::PathBuf;
use std::time::Duration;

/// Why a sharded run could not start or go on. The run is over, in every process; resume it from a checkpoint.
///
/// `Debug` prints the same sentence as `Display`, so an error returned from `main` reads well.
pub struct ShardError {
    tick: Option<u64>,
    problem: Box<Problem>,
}

/// The sorts of [`ShardError`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum ShardErrorKind {
    /// The settings make no sense, or this process cannot listen at its address.
    Settings,
    /// A peer did not appear within the timeout.
    Absent,
    /// A peer or a checkpoint has other types or settings, or a peer made other calls.
    Mismatch,
    /// The connection to a peer broke.
    Lost,
    /// A peer gave no answer within the timeout.
    Silent,
    /// A peer ended the run with an error of its own, which the message repeats.
    Peer,
    /// A shard of this process failed: in its set-up, a system or a message.
    Shard,
    /// A checkpoint could not be found, read or written.
    Checkpoint,
    /// An earlier call had failed.
    Stopped,
}

impl ShardError {
    pub(super) fn new(tick: Option<u64>, problem: Problem) -> Self {
        Self { tick, problem: problem.into() }
    }

    /// The tick that was running or due. `None` if the run never started.
    pub fn tick(&self) -> Option<u64> {
        self.tick
    }

    /// What sort of error this is.
    pub fn kind(&self) -> ShardErrorKind {
        match *self.problem {
            Problem::Settings(_) | Problem::Listen { .. } | Problem::UnknownOwnName { .. } => ShardErrorKind::Settings,
            Problem::Absent { .. } => ShardErrorKind::Absent,
            Problem::Mismatch(..) | Problem::PeerFinished(_) => ShardErrorKind::Mismatch,
            Problem::Lost(_) | Problem::Transport(_) => ShardErrorKind::Lost,
            Problem::Silent(..) | Problem::Stalled(_) => ShardErrorKind::Silent,
            Problem::PeerFailed(..) => ShardErrorKind::Peer,
            Problem::Shard(..) => ShardErrorKind::Shard,
            Problem::Checkpoint(..) => ShardErrorKind::Checkpoint,
            Problem::Stopped => ShardErrorKind::Stopped,
        }
    }

    /// Tells peers why this process leaves.
    pub(super) fn reason(&self) -> String {
        self.problem.to_string()
    }
}

impl fmt::Display for ShardError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        // A problem may quote a path, a user's error, or whatever a peer sent.
        let problem = printable(&self.problem);
        match self.tick {
            Some(tick) => write!(f, "the run stopped at tick {tick}: {problem}"),
            None => write!(f, "cannot start the run: {problem}"),
        }
    }
}

impl fmt::Debug for ShardError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl std::error::Error for ShardError {
    fn source(&self) -> Option<&(dyn std::error::Error + 'static)> {
        match &*self.problem {
            Problem::Shard(_, cause) | Problem::Checkpoint(_, cause) => Some(&**cause),
            Problem::Listen { cause, .. } | Problem::UnknownOwnName { cause, .. } => Some(cause),
            _ => None,
        }
    }
}

#[derive(Debug, thiserror::Error)]
pub(super) enum Problem {
    #[error("{0}")]
    Settings(String),
    #[error("cannot listen at {address}: {cause}{}", advice_on_listening(cause))]
    Listen { address: String, cause: std::io::Error },
    #[error(
        "cannot listen at {address}: the name did not resolve within {timeout:?} ({cause}); correct it, or give an IP address"
    )]
    UnknownOwnName { address: String, timeout: Duration, cause: std::io::Error },
    #[error("{} did not join within {timeout:?}; {advice}", list(peers, " and "))]
    Absent { peers: Vec<Peer>, timeout: Duration, advice: String },
    /// Who or what, and how it differs.
    #[error("{0} does not match: {1}")]
    Mismatch(String, String),
    #[error("lost the connection to {0}")]
    Lost(Peer),
    #[error("no answer from {} within {:?}; if it is only slow, raise the timeout", list(.0, " or "), .1)]
    Silent(Vec<Peer>, Duration),
    #[error(
        "a round did not end within {0:?}, though every peer answers this process; check the network between the others, or raise the timeout"
    )]
    Stalled(Duration),
    #[error("{0} gave up: {1}")]
    PeerFailed(Peer, String),
    #[error("{0} has ended its run; every process must make the same calls")]
    PeerFinished(Peer),
    #[error("the transport failed: {0}")]
    Transport(String),
    #[error("{0}: {1}")]
    Shard(ShardId, BoxError),
    #[error("checkpoint `{}`: {}", .0.display(), .1)]
    Checkpoint(PathBuf, BoxError),
    #[error("an earlier call failed; start a new run, or resume from a checkpoint")]
    Stopped,
}

/// Another process.
#[derive(Debug)]
pub(super) struct Peer {
    pub(super) process: usize,
    pub(super) address: String,
}

impl fmt::Display for Peer {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "process {} ({})", self.process, self.address)
    }
}

fn advice_on_listening(cause: &std::io::Error) -> &'static str {
    match cause.kind() {
        ErrorKind::AddrNotAvailable => {
            "; that is no address of this machine, so check this process's number, or use `Sharding::listen_at`"
        }
        ErrorKind::AddrInUse => "; end the process that holds the port, or choose another",
        _ => "",
    }
}

fn list(peers: &[Peer], separator: &str) -> String {
    peers.iter().map(Peer::to_string).collect::<Vec<_>>().join(separator)
}

/// How the facts of a peer or checkpoint differ from this process's, if they do.
pub(super) fn difference(ours: &[String], theirs: &[String]) -> Option<String> {
    match (theirs.iter().find(|fact| !ours.contains(fact)), ours.iter().find(|fact| !theirs.contains(fact))) {
        (Some(theirs), Some(ours)) => Some(format!("it has {theirs}, and this process has {ours}")),
        (Some(theirs), None) => Some(format!("it has {theirs}, which this process lacks")),
        (None, Some(ours)) => Some(format!("it lacks {ours}")),
        (None, None) => None,
    }
}
