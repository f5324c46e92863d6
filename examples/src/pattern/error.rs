//! Why a pattern was refused.

use super::{MAX_BYTES, MAX_CELLS, MAX_SIDE};

/// A refused pattern.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{}{fault}", line.map(|line| format!("line {line}: ")).unwrap_or_default())]
pub struct PatternError {
    /// Where the fault is, counted from 1, unless it concerns the whole file.
    pub line: Option<usize>,
    /// What is wrong.
    pub fault: Fault,
}

impl From<Fault> for PatternError {
    fn from(fault: Fault) -> Self {
        Self { line: None, fault }
    }
}

/// What is wrong with a pattern.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[allow(missing_docs, reason = "each message says it")]
pub enum Fault {
    #[error("the file holds no pattern")]
    Empty,
    #[error("the file is larger than the limit of {} MiB", MAX_BYTES >> 20)]
    FileTooLarge,
    #[error("the file is compressed with gzip, but is damaged or cut short: {0}")]
    Gzip(String),
    #[error("the file is not text; if it is an archive, unpack it first")]
    NotText,
    #[error("the pattern has more than the limit of {MAX_CELLS} live cells")]
    TooManyCells,
    #[error("the pattern is wider or taller than the limit of {MAX_SIDE} cells")]
    TooWide,
    #[error("rule `{0}` is not supported, only Conway's Life (B3/S23) on an unbounded plane")]
    OtherRule(String),
    #[error("the `{0}` format is not supported; save the pattern as RLE or plaintext")]
    OtherFormat(&'static str),
    #[error("cannot understand `{0}` in the header; it should look like `x = 3, y = 3, rule = B3/S23`")]
    Header(String),
    #[error("unexpected {0:?}; RLE has counts, `b`, `o`, `$` and `!`, and its comments start with `#`")]
    NotRle(char),
    #[error("unexpected {0:?}; plaintext has `.` for a dead cell and `O` for a live one, and comments start with `!`")]
    NotPlaintext(char),
    #[error("cannot understand `{0}`; a position is two whole numbers, x and then y")]
    Position(String),
    #[error("this row is indented unlike the first; write dead cells as `.`")]
    Indented,
    #[error("a run has a count of 0; counts start at 1")]
    ZeroCount,
    #[error("the count {0} has no `b`, `o` or `$` after it; the file may be cut short")]
    DanglingCount(i64),
}

/// A reason to doubt a pattern that could be read.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[allow(missing_docs, reason = "each message says it")]
pub enum Doubt {
    #[error("the runs do not end with `!`, so the file may be cut short; running the cells that it has")]
    NoEndMark,
}

/// Enough of the user's text to recognise it, safe to print on one line.
pub(super) fn excerpt(text: &str) -> String {
    text.trim().chars().take(60).flat_map(char::escape_debug).collect()
}
