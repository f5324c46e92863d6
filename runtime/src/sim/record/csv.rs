//! Tables as CSV, spelled so that pandas guesses each column's type and a spreadsheet runs nothing.

use super::table::{Batch, Cell, TableWriter};
use std::io::{self, Write};

pub(super) struct CsvWriter<W: Write> {
    file: csv::Writer<W>,
    has_header: bool,
    /// Kept between cells only for its memory.
    field: Vec<u8>,
}

impl<W: Write> CsvWriter<W> {
    pub(super) fn new(file: W) -> Self {
        Self { file: csv::Writer::from_writer(file), has_header: false, field: Vec::new() }
    }

    fn write_row(&mut self, row: &[Cell]) -> io::Result<()> {
        for cell in row {
            self.field.clear();
            spell(cell, &mut self.field)?;
            self.file.write_field(&self.field).map_err(io_error)?;
        }
        self.file.write_record(None::<&[u8]>).map_err(io_error)
    }
}

impl<W: Write> TableWriter for CsvWriter<W> {
    fn write(&mut self, batch: Batch) -> io::Result<()> {
        let width = batch.columns.len();
        if !self.has_header {
            self.write_row(&Vec::from_iter(batch.columns.into_iter().map(|column| Cell::Text(column.name))))?;
            self.has_header = true;
        }
        for row in batch.cells.chunks(width) {
            self.write_row(row)?;
        }
        self.file.flush()
    }

    fn finish(mut self) -> io::Result<()> {
        self.file.flush()
    }
}

fn spell(cell: &Cell, field: &mut Vec<u8>) -> io::Result<()> {
    match cell {
        Cell::Missing => Ok(()),
        Cell::Bool(value) => write!(field, "{value}"),
        Cell::Signed(value) => write!(field, "{value}"),
        Cell::Unsigned(value) => write!(field, "{value}"),
        // `Debug` writes `2.0` where `Display` writes `2`, which would be read as an integer.
        Cell::Single(value) => write!(field, "{value:?}"),
        Cell::Double(value) => write!(field, "{value:?}"),
        Cell::Text(text) if needs_apostrophe(text) => write!(field, "'{text}"),
        Cell::Text(text) => field.write_all(text.as_bytes()),
    }
}

/// Whether a spreadsheet would take `text` for a formula or a number. Text that starts with an apostrophe gets a second
/// one, so that dropping one always gives the original.
fn needs_apostrophe(text: &str) -> bool {
    let trimmed = text.trim();
    text.starts_with(['\'', '\t', '\r']) || trimmed.starts_with(['=', '+', '-', '@']) || trimmed.parse::<f64>().is_ok()
}

/// Keeps the kind of an error of the file, which the crate's own conversion loses.
fn io_error(error: csv::Error) -> io::Error {
    match error.kind() {
        csv::ErrorKind::Io(cause) => io::Error::new(cause.kind(), error),
        _ => error.into(),
    }
}
