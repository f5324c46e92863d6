//! Reads patterns for Conway's Life from RLE and plaintext (`.cells`) files.
//!
//! The contents tell the two formats apart, not the file's name. What could mean two things is refused, never
//! guessed.

mod error;
mod plaintext;
mod rle;
mod rule;
mod text;

pub use error::{Fault, PatternError};

use crate::cli::Outcome;
use std::fs::File;
use std::io::Read;
use std::ops::Range;
use std::path::{Path, PathBuf};
use text::Line;

/// The most live cells in a pattern.
pub const MAX_CELLS: usize = 2_000_000;
/// The greatest width and height of a pattern.
pub const MAX_SIDE: i64 = 100_000_000;
/// The greatest size of a pattern file.
pub const MAX_BYTES: usize = 16 << 20;

/// The flags of a program that runs a pattern. `pattern` is optional so that a program can offer another source.
#[derive(Clone, Debug, clap::Args)]
pub struct LifeFlags {
    #[allow(missing_docs, reason = "the help text is built from the limits")]
    #[arg(long, value_name = "FILE", help = format!(
        "An RLE or plaintext (.cells) file: at most {MAX_CELLS} live cells, {MAX_SIDE} cells a side and {} MiB",
        MAX_BYTES >> 20
    ))]
    pub pattern: Option<PathBuf>,
    /// How many generations to run
    #[arg(long, value_name = "N", default_value_t = 100)]
    pub generations: u64,
}

impl LifeFlags {
    /// Reads the file that `--pattern` names. It is an error if there is none.
    pub fn read(&self) -> Outcome<Pattern> {
        let path = self.pattern.as_deref().ok_or("no pattern to run; pass --pattern FILE")?;
        Pattern::read(path).map_err(|error| format!("cannot read pattern `{}`: {error}", path.display()).into())
    }
}

/// A place on the plane. Cells sort in reading order.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Cell {
    /// The row, counted downwards.
    pub y: i64,
    /// The column, counted to the right.
    pub x: i64,
}

/// A set of live cells.
///
/// ```
/// use heddle_examples::pattern::Pattern;
///
/// let glider = Pattern::parse(b"x = 3, y = 3, rule = B3/S23\nbo$2bo$3o!")?;
/// assert_eq!(glider.cells().len(), 5);
/// assert_eq!(glider, Pattern::parse(b".O\n..O\nOOO")?);
/// # Ok::<(), heddle_examples::pattern::PatternError>(())
/// ```
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Pattern {
    cells: Vec<Cell>,
}

impl Pattern {
    /// Reads a file, but never more of it than [`MAX_BYTES`] allows.
    pub fn read(path: &Path) -> Outcome<Self> {
        let mut bytes = Vec::new();
        File::open(path)?.take(MAX_BYTES as u64 + 1).read_to_end(&mut bytes)?;
        Ok(Self::parse(&bytes)?)
    }

    /// Parses the contents of a file.
    pub fn parse(bytes: &[u8]) -> Result<Self, PatternError> {
        if bytes.len() > MAX_BYTES {
            return Err(Fault::FileTooLarge.into());
        }
        let text = text::decode(bytes);
        let lines = text::lines(&text);
        let mut pattern = if is_rle(lines.clone())? { rle::parse(lines) } else { plaintext::parse(lines) }?;
        pattern.move_to_origin();
        Ok(pattern)
    }

    /// The live cells, each once, in reading order. The smallest `x` and the smallest `y` are both 0.
    pub fn cells(&self) -> &[Cell] {
        &self.cells
    }

    /// Adds a run of live cells, checking the limits before it allocates.
    fn add_run(&mut self, columns: Range<i64>, y: i64) -> Result<(), Fault> {
        if columns.end > MAX_SIDE || y >= MAX_SIDE {
            return Err(Fault::TooWide);
        }
        if columns.end - columns.start > (MAX_CELLS - self.cells.len()) as i64 {
            return Err(Fault::TooManyCells);
        }
        self.cells.extend(columns.map(|x| Cell { x, y }));
        Ok(())
    }

    /// Drops the margins, so that a shape is the same pattern however it was saved.
    fn move_to_origin(&mut self) {
        let left = self.cells.iter().map(|cell| cell.x).min().unwrap_or(0);
        let top = self.cells.first().map_or(0, |cell| cell.y);
        for cell in &mut self.cells {
            *cell = Cell { x: cell.x - left, y: cell.y - top };
        }
    }
}

/// The first character that only one of the formats uses decides. Rows of nothing but `O` are plaintext.
fn is_rle<'a>(lines: impl Iterator<Item = Line<'a>>) -> Result<bool, PatternError> {
    let mut has_rows = false;
    for line in lines.filter(|line| !line.text.is_empty()) {
        if let Some(format) = ["#Life 1.05", "#Life 1.06", "[M2]"].into_iter().find(|mark| line.text.starts_with(mark))
        {
            return Err(line.error(Fault::OtherFormat(format)));
        }
        if !line.is_comment() {
            has_rows = true;
            if let Some(mark) = line.text.chars().find(|mark| !matches!(mark, 'o' | 'O') && !mark.is_whitespace()) {
                return Ok(!matches!(mark, '.' | '*'));
            }
        }
    }
    if has_rows { Ok(false) } else { Err(Fault::Empty.into()) }
}
