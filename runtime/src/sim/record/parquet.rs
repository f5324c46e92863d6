//! Tables as Parquet, one row group at a time.
//!
//! A file's types are fixed before its first group, but a column whose cells have all been `None` has not shown its
//! type yet. Until every column has, full groups wait in a temporary file.

use super::table::{Batch, Cell, CellType, Column, TableWriter};
use parquet::basic::{Compression, LogicalType, Repetition, Type as PhysicalType};
use parquet::data_type::{BoolType, ByteArrayType, DataType, DoubleType, FloatType, Int64Type};
use parquet::errors::{ParquetError, Result};
use parquet::file::properties::WriterProperties;
use parquet::file::writer::{SerializedColumnWriter, SerializedFileWriter};
use parquet::schema::types::Type;
use std::fs::File;
use std::io::{self, BufReader, Seek, Write};
use std::sync::Arc;

/// The memory that the cells of one row group take.
const GROUP_BYTES: usize = 8 << 20;

/// The type of a column that never has a value. pandas gives it to such a column of a CSV file too.
const EMPTY_COLUMN: CellType = CellType::Double;

pub(super) struct ParquetWriter<W: Write> {
    /// It moves into `file` once the types are known.
    destination: Option<W>,
    file: Option<SerializedFileWriter<W>>,
    columns: Vec<Column>,
    group: Vec<Cell>,
    group_bytes: usize,
    waiting: WaitingGroups,
}

impl<W: Write + Send> ParquetWriter<W> {
    pub(super) fn new(destination: W) -> Self {
        let (columns, group, waiting) = Default::default();
        Self { destination: Some(destination), file: None, columns, group, group_bytes: 0, waiting }
    }

    /// Writes the groups that wait, and then the current one.
    fn write_groups(&mut self) -> Result<&mut SerializedFileWriter<W>> {
        if let Some(destination) = self.destination.take() {
            self.file = Some(start_file(destination, &self.columns)?);
        }
        let file = self.file.as_mut().expect("no call follows a failure to start the file");
        std::mem::take(&mut self.waiting).for_each(|cells| write_group(file, &self.columns, cells))?;
        if !self.group.is_empty() {
            write_group(file, &self.columns, &self.group)?;
        }
        Ok(file)
    }
}

impl<W: Write + Send> TableWriter for ParquetWriter<W> {
    fn write(&mut self, batch: Batch) -> io::Result<()> {
        self.columns = batch.columns;
        self.group_bytes += batch.cells.iter().map(Cell::bytes).sum::<usize>();
        self.group.extend(batch.cells);
        if self.group_bytes < GROUP_BYTES {
            return Ok(());
        }
        if self.columns.iter().all(|column| column.cell_type.is_some()) {
            self.write_groups().map_err(io_error)?;
        } else {
            self.waiting.push(&self.group)?;
        }
        self.group.clear();
        self.group_bytes = 0;
        Ok(())
    }

    fn finish(mut self) -> io::Result<()> {
        self.write_groups().and_then(|file| file.finish()).map(drop).map_err(io_error)
    }
}

#[derive(Default)]
struct WaitingGroups {
    file: Option<File>,
    count: usize,
}

impl WaitingGroups {
    fn push(&mut self, cells: &[Cell]) -> io::Result<()> {
        let file = match &mut self.file {
            Some(file) => file,
            None => self.file.insert(tempfile::tempfile()?),
        };
        self.count += 1;
        file.write_all(&rmp_serde::to_vec(cells).map_err(io::Error::other)?)
    }

    fn for_each(self, mut visit: impl FnMut(&[Cell]) -> Result<()>) -> Result<()> {
        let Some(mut file) = self.file else { return Ok(()) };
        file.rewind()?;
        let mut file = BufReader::new(file);
        for _ in 0..self.count {
            let cells: Vec<Cell> = rmp_serde::from_read(&mut file).map_err(io::Error::other)?;
            visit(&cells)?;
        }
        Ok(())
    }
}

fn start_file<W: Write + Send>(destination: W, columns: &[Column]) -> Result<SerializedFileWriter<W>> {
    let mut fields = Vec::new();
    for column in columns {
        let (physical, logical) = match column.cell_type.unwrap_or(EMPTY_COLUMN) {
            CellType::Bool => (PhysicalType::BOOLEAN, None),
            CellType::Signed => (PhysicalType::INT64, None),
            CellType::Unsigned => (PhysicalType::INT64, Some(LogicalType::integer(64, false))),
            CellType::Single => (PhysicalType::FLOAT, None),
            CellType::Double => (PhysicalType::DOUBLE, None),
            CellType::Text => (PhysicalType::BYTE_ARRAY, Some(LogicalType::String)),
        };
        let field = Type::primitive_type_builder(&column.name, physical).with_logical_type(logical);
        fields.push(Arc::new(field.with_repetition(Repetition::OPTIONAL).build()?));
    }
    let schema = Type::group_type_builder("table").with_fields(fields).build()?;
    let properties = WriterProperties::builder().set_compression(Compression::SNAPPY).build();
    SerializedFileWriter::new(destination, Arc::new(schema), Arc::new(properties))
}

fn write_group<W: Write + Send>(file: &mut SerializedFileWriter<W>, columns: &[Column], cells: &[Cell]) -> Result<()> {
    let mut group = file.next_row_group()?;
    for (index, column) in columns.iter().enumerate() {
        let writer = group.next_column()?.expect("the schema was made from these columns");
        let cells = cells[index..].iter().step_by(columns.len());
        match column.cell_type.unwrap_or(EMPTY_COLUMN) {
            CellType::Bool => write_column::<BoolType>(writer, cells, |cell| match cell {
                Cell::Bool(value) => Some(*value),
                _ => None,
            }),
            CellType::Signed | CellType::Unsigned => write_column::<Int64Type>(writer, cells, |cell| match cell {
                Cell::Signed(value) => Some(*value),
                Cell::Unsigned(value) => Some(value.cast_signed()),
                _ => None,
            }),
            CellType::Single => write_column::<FloatType>(writer, cells, |cell| match cell {
                Cell::Single(value) => Some(*value),
                _ => None,
            }),
            CellType::Double => write_column::<DoubleType>(writer, cells, |cell| match cell {
                Cell::Double(value) => Some(*value),
                _ => None,
            }),
            CellType::Text => write_column::<ByteArrayType>(writer, cells, |cell| match cell {
                Cell::Text(text) => Some(text.as_str().into()),
                _ => None,
            }),
        }?;
    }
    group.close().map(drop)
}

fn write_column<'a, T: DataType>(
    mut writer: SerializedColumnWriter<'_>,
    cells: impl Iterator<Item = &'a Cell>,
    value_of: impl Fn(&Cell) -> Option<T::T>,
) -> Result<()> {
    let mut values = Vec::new();
    // Parquet lists the values that are there, and gives each row a level: 1 if it has a value, and otherwise 0.
    let mut levels = Vec::new();
    for cell in cells {
        let value = value_of(cell);
        levels.push(i16::from(value.is_some()));
        values.extend(value);
    }
    writer.typed::<T>().write_batch(&values, Some(&levels), None)?;
    writer.close()
}

/// Unwraps an error of the file, so that it keeps its kind.
fn io_error(error: ParquetError) -> io::Error {
    match error {
        ParquetError::External(cause) => cause.downcast().map_or_else(io::Error::other, |cause| *cause),
        other => io::Error::other(other),
    }
}
