//! The cells and columns of a table, whatever its format.

use serde::{Deserialize, Serialize};
use std::io;

/// One value in a row.
#[derive(Serialize, Deserialize)]
pub(super) enum Cell {
    Missing,
    Bool(bool),
    Signed(i64),
    Unsigned(u64),
    Single(f32),
    Double(f64),
    Text(String),
}

/// The type of a cell that is not missing.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum CellType {
    Bool,
    Signed,
    Unsigned,
    Single,
    Double,
    Text,
}

impl Cell {
    pub(super) fn cell_type(&self) -> Option<CellType> {
        match self {
            Self::Missing => None,
            Self::Bool(_) => Some(CellType::Bool),
            Self::Signed(_) => Some(CellType::Signed),
            Self::Unsigned(_) => Some(CellType::Unsigned),
            Self::Single(_) => Some(CellType::Single),
            Self::Double(_) => Some(CellType::Double),
            Self::Text(_) => Some(CellType::Text),
        }
    }

    /// The memory that it takes.
    pub(super) fn bytes(&self) -> usize {
        match self {
            Self::Text(text) => size_of::<Self>() + text.len(),
            _ => size_of::<Self>(),
        }
    }
}

impl CellType {
    pub(super) fn name(self) -> &'static str {
        match self {
            Self::Bool => "`bool`",
            Self::Signed => "`i64`",
            Self::Unsigned => "`u64`",
            Self::Single => "`f32`",
            Self::Double => "`f64`",
            Self::Text => "text",
        }
    }
}

#[derive(Clone)]
pub(super) struct Column {
    pub(super) name: String,
    /// It is unknown for as long as every cell has been missing.
    pub(super) cell_type: Option<CellType>,
}

/// Whole rows on their way to the file. There is at least one.
pub(super) struct Batch {
    pub(super) columns: Vec<Column>,
    /// One row after another.
    pub(super) cells: Vec<Cell>,
}

/// Writes batches in one format. It lives on the recorder's thread.
pub(super) trait TableWriter {
    fn write(&mut self, batch: Batch) -> io::Result<()>;

    /// Writes and flushes whatever is left.
    fn finish(self) -> io::Result<()>;
}
