//! Reads patterns for Conway's Life from RLE, plaintext (`.cells`), Life 1.05 and Life 1.06 files, gzipped or not.
//!
//! The contents tell the formats apart, not the file's name. What could mean two things is refused, never
//! guessed.

mod error;
mod plaintext;
mod positions;
mod rle;
mod rule;
mod text;

pub use error::{Doubt, Fault, PatternError};

use crate::cli::{self, Outcome};
use flate2::read::MultiGzDecoder;
use std::fs::File;
use std::io::Read;
use std::ops::Range;
use std::path::{Path, PathBuf};
use text::Line;

/// The most live cells in a pattern.
pub const MAX_CELLS: usize = 2_000_000;
/// The greatest width and height of a pattern.
pub const MAX_SIDE: i64 = 100_000_000;
/// The greatest size of a pattern file, before and after it is unpacked.
pub const MAX_BYTES: usize = 16 << 20;

const GZIP_MARK: &[u8] = &[0x1f, 0x8b];

/// The flags of a program that runs a pattern. `pattern` is optional so that a program can offer another source.
#[derive(Clone, Debug, clap::Args)]
pub struct LifeFlags {
    #[allow(missing_docs, reason = "the help text is built from the limits")]
    #[arg(long, value_name = "FILE", help = format!(
        "An RLE, plaintext (.cells) or Life 1.05 or 1.06 file, gzipped or not: at most {MAX_CELLS} live cells, {MAX_SIDE} cells a side and {} MiB",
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
        let pattern =
            Pattern::read(path).map_err(|error| format!("cannot read pattern `{}`: {error}", path.display()))?;
        if let Some(doubt) = pattern.doubt() {
            cli::warn(format_args!("pattern `{}`: {doubt}", path.display()));
        }
        Ok(pattern)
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
    doubt: Option<Doubt>,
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
        let unpacked;
        let mut bytes = bytes;
        if bytes.starts_with(GZIP_MARK) && bytes.len() <= MAX_BYTES {
            unpacked = unpack(bytes)?;
            bytes = &unpacked;
        }
        if bytes.len() > MAX_BYTES {
            return Err(Fault::FileTooLarge.into());
        }
        let text = text::decode(bytes);
        let lines = text::lines(&text);
        let parsed = FileKind::of(lines.clone()).and_then(|kind| match kind {
            FileKind::Rle => rle::parse(lines),
            FileKind::Plaintext => plaintext::parse(lines),
            FileKind::Life105 => positions::parse_blocks(lines),
            FileKind::Life106 => positions::parse_cells(lines),
        });
        // A complaint about one character of a binary file would help nobody.
        let mut pattern = parsed.map_err(|error| if text.contains('\0') { Fault::NotText.into() } else { error })?;
        pattern.normalise()?;
        Ok(pattern)
    }

    /// The live cells, each once, in reading order. The smallest `x` and the smallest `y` are both 0.
    pub fn cells(&self) -> &[Cell] {
        &self.cells
    }

    /// Why this may not be the pattern that the file's author meant.
    pub fn doubt(&self) -> Option<Doubt> {
        self.doubt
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

    /// Sorts the cells and drops repeats and margins, so that a shape is the same pattern however it was saved.
    fn normalise(&mut self) -> Result<(), Fault> {
        self.cells.sort_unstable();
        self.cells.dedup();
        let left = self.cells.iter().map(|cell| cell.x).min().unwrap_or(0);
        let top = self.cells.first().map_or(0, |cell| cell.y);
        for cell in &mut self.cells {
            *cell = Cell { x: cell.x - left, y: cell.y - top };
            if cell.x >= MAX_SIDE || cell.y >= MAX_SIDE {
                return Err(Fault::TooWide);
            }
        }
        Ok(())
    }
}

/// Stops one byte past the limit, since a small file can unpack to any size.
fn unpack(packed: &[u8]) -> Result<Vec<u8>, Fault> {
    let mut bytes = Vec::new();
    let mut reader = MultiGzDecoder::new(packed).take(MAX_BYTES as u64 + 1);
    reader.read_to_end(&mut bytes).map_err(|cause| Fault::Gzip(cause.to_string()))?;
    Ok(bytes)
}

enum FileKind {
    Rle,
    Plaintext,
    Life105,
    Life106,
}

impl FileKind {
    /// A line that names the format decides, or else the first character that only one of RLE and plaintext uses. Rows
    /// of nothing but `O` are plaintext.
    fn of<'a>(lines: impl Iterator<Item = Line<'a>>) -> Result<Self, PatternError> {
        let mut rows = Self::Plaintext;
        let mut has_rows = false;
        for line in lines.filter(|line| !line.text.is_empty()) {
            let squeezed = line.text.chars().filter(|mark| !mark.is_whitespace()).take(9).collect::<String>();
            match squeezed.to_lowercase().as_str() {
                "#life1.05" => return Ok(Self::Life105),
                "#life1.06" => return Ok(Self::Life106),
                _ if line.text.starts_with("[M2]") => return Err(line.error(Fault::OtherFormat("[M2]"))),
                // Some files of blocks lack their first line. RLE has `#P` lines too, so this is not yet proof.
                _ if positions::starts_a_block(line.text) => rows = Self::Life105,
                _ if line.is_comment() => {}
                _ => match line.text.chars().find(|mark| !matches!(mark, 'o' | 'O') && !mark.is_whitespace()) {
                    Some('.' | '*') => return Ok(rows),
                    Some(_) => return Ok(Self::Rle),
                    None => has_rows = true,
                },
            }
        }
        if has_rows { Ok(rows) } else { Err(Fault::Empty.into()) }
    }
}
