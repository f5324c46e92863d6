//! Flattens a user's value into the cells of one row, and checks them against the table's columns.

use super::RecordError;
use super::table::{Cell, Column};
use rustc_hash::FxHashSet;
use serde::Serialize;
use serde::ser::{self, Impossible};
use std::fmt::{Display, Write};

type Flattened<T = ()> = Result<T, RecordError>;

/// The columns of a table. The first row names them, and the first value in each gives its type.
#[derive(Default)]
pub(super) struct Layout {
    columns: Vec<Column>,
    /// Kept between rows only for its memory.
    path: String,
}

impl Layout {
    pub(super) fn columns(&self) -> &[Column] {
        &self.columns
    }

    /// Replaces `cells` with those of `row`. A row that is refused changes no column.
    pub(super) fn flatten(&mut self, row: &(impl Serialize + ?Sized), cells: &mut Vec<Cell>) -> Flattened {
        cells.clear();
        self.path.clear();
        let mut flattener = Flattener { columns: &self.columns, new_names: Vec::new(), path: &mut self.path, cells };
        row.serialize(&mut flattener)?;
        let new_names = flattener.new_names;

        if let Some(lacking) = self.columns.get(cells.len()) {
            return Err(RecordError::row(format!("it lacks the column `{}`", lacking.name)));
        }
        if self.columns.is_empty() {
            self.columns = first_columns(new_names)?;
        }
        for (column, cell) in self.columns.iter_mut().zip(cells) {
            column.cell_type = column.cell_type.or(cell.cell_type());
        }
        Ok(())
    }
}

fn first_columns(names: Vec<String>) -> Flattened<Vec<Column>> {
    if names.is_empty() {
        return Err(RecordError::row("it has no fields"));
    }
    let mut seen = FxHashSet::default();
    if let Some(name) = names.iter().find(|name| !seen.insert(*name)) {
        return Err(RecordError::row(format!("it has two columns named `{name}`; rename one")));
    }
    Ok(names.into_iter().map(|name| Column { name, cell_type: None }).collect())
}

struct Flattener<'a> {
    /// It is empty during the first row, whose names go to `new_names`.
    columns: &'a [Column],
    new_names: Vec<String>,
    /// The name of the value at hand, such as `pos.x`.
    path: &'a mut String,
    cells: &'a mut Vec<Cell>,
}

impl<'a> Flattener<'a> {
    fn push(&mut self, cell: Cell) -> Flattened {
        if self.path.is_empty() {
            return Err(RecordError::row("a value has no name; record a struct, a map, or a tuple of those"));
        }
        if self.columns.is_empty() {
            self.new_names.push(self.path.clone());
        } else {
            self.check(&cell)?;
        }
        self.cells.push(cell);
        Ok(())
    }

    fn check(&self, cell: &Cell) -> Flattened {
        let name = &*self.path;
        let Some(column) = self.columns.get(self.cells.len()) else {
            return Err(RecordError::row(format!("it has a column `{name}`, which the first row lacks")));
        };
        if column.name != *name {
            return Err(RecordError::row(format!("it has `{name}` where the first row has `{}`", column.name)));
        }
        match (column.cell_type, cell.cell_type()) {
            (Some(old), Some(new)) if old != new => {
                Err(RecordError::row(format!("its `{name}` is {}, but earlier rows have {}", new.name(), old.name())))
            }
            _ => Ok(()),
        }
    }

    fn member(&mut self, name: impl Display, value: &(impl Serialize + ?Sized)) -> Flattened {
        let outer = self.path.len();
        if outer > 0 {
            self.path.push('.');
        }
        write!(self.path, "{name}").expect("a string takes any text");
        let flattened = value.serialize(&mut *self);
        self.path.truncate(outer);
        flattened
    }

    fn members(&mut self) -> Flattened<Members<'_, 'a>> {
        Ok(Members { flattener: self, position: 0, key: String::new() })
    }

    fn refuse<T>(&self, what: &str) -> Flattened<T> {
        let subject = if self.path.is_empty() { "it".to_owned() } else { format!("its `{}`", self.path) };
        Err(RecordError::row(format!("{subject} is {what}, which has no fixed columns; record a row for each part")))
    }
}

macro_rules! scalars {
    ($($method:ident($ty:ty) => $cell:ident,)*) => {$(
        fn $method(self, value: $ty) -> Flattened {
            self.push(Cell::$cell(value.into()))
        }
    )*};
}

const ENUM_WITH_DATA: &str = "an enum variant with data";

impl<'f, 'a> ser::Serializer for &'f mut Flattener<'a> {
    type Ok = ();
    type Error = RecordError;
    type SerializeSeq = Impossible<(), RecordError>;
    type SerializeTuple = Members<'f, 'a>;
    type SerializeTupleStruct = Members<'f, 'a>;
    type SerializeTupleVariant = Impossible<(), RecordError>;
    type SerializeMap = Members<'f, 'a>;
    type SerializeStruct = Members<'f, 'a>;
    type SerializeStructVariant = Impossible<(), RecordError>;

    // Small unsigned numbers are stored signed, so that a difference of two does not wrap round in pandas.
    scalars! {
        serialize_bool(bool) => Bool,
        serialize_i8(i8) => Signed,
        serialize_i16(i16) => Signed,
        serialize_i32(i32) => Signed,
        serialize_i64(i64) => Signed,
        serialize_u8(u8) => Signed,
        serialize_u16(u16) => Signed,
        serialize_u32(u32) => Signed,
        serialize_u64(u64) => Unsigned,
        serialize_f32(f32) => Single,
        serialize_f64(f64) => Double,
        serialize_char(char) => Text,
        serialize_str(&str) => Text,
    }

    fn serialize_none(self) -> Flattened {
        self.push(Cell::Missing)
    }

    fn serialize_some<T: Serialize + ?Sized>(self, value: &T) -> Flattened {
        value.serialize(self)
    }

    fn serialize_unit(self) -> Flattened {
        Ok(())
    }

    fn serialize_unit_struct(self, _: &'static str) -> Flattened {
        Ok(())
    }

    fn serialize_unit_variant(self, _: &'static str, _: u32, variant: &'static str) -> Flattened {
        self.serialize_str(variant)
    }

    fn serialize_newtype_struct<T: Serialize + ?Sized>(self, _: &'static str, value: &T) -> Flattened {
        value.serialize(self)
    }

    fn serialize_tuple(self, _: usize) -> Flattened<Members<'f, 'a>> {
        self.members()
    }

    fn serialize_tuple_struct(self, _: &'static str, _: usize) -> Flattened<Members<'f, 'a>> {
        self.members()
    }

    fn serialize_map(self, _: Option<usize>) -> Flattened<Members<'f, 'a>> {
        self.members()
    }

    fn serialize_struct(self, _: &'static str, _: usize) -> Flattened<Members<'f, 'a>> {
        self.members()
    }

    fn serialize_bytes(self, _: &[u8]) -> Flattened {
        self.refuse("a list of bytes")
    }

    fn serialize_seq(self, _: Option<usize>) -> Flattened<Self::SerializeSeq> {
        self.refuse("a list")
    }

    fn serialize_newtype_variant<T: Serialize + ?Sized>(self, _: &str, _: u32, _: &str, _: &T) -> Flattened {
        self.refuse(ENUM_WITH_DATA)
    }

    fn serialize_tuple_variant(self, _: &str, _: u32, _: &str, _: usize) -> Flattened<Self::SerializeTupleVariant> {
        self.refuse(ENUM_WITH_DATA)
    }

    fn serialize_struct_variant(self, _: &str, _: u32, _: &str, _: usize) -> Flattened<Self::SerializeStructVariant> {
        self.refuse(ENUM_WITH_DATA)
    }
}

/// The members of a struct, map or tuple.
struct Members<'f, 'a> {
    flattener: &'f mut Flattener<'a>,
    /// Of a tuple's next member.
    position: usize,
    /// Of a map's next value.
    key: String,
}

impl ser::SerializeTuple for Members<'_, '_> {
    type Ok = ();
    type Error = RecordError;

    fn serialize_element<T: Serialize + ?Sized>(&mut self, value: &T) -> Flattened {
        // A tuple that is the whole row only sets its members side by side.
        if self.flattener.path.is_empty() {
            return value.serialize(&mut *self.flattener);
        }
        self.position += 1;
        self.flattener.member(self.position - 1, value)
    }

    fn end(self) -> Flattened {
        Ok(())
    }
}

impl ser::SerializeTupleStruct for Members<'_, '_> {
    type Ok = ();
    type Error = RecordError;

    fn serialize_field<T: Serialize + ?Sized>(&mut self, value: &T) -> Flattened {
        ser::SerializeTuple::serialize_element(self, value)
    }

    fn end(self) -> Flattened {
        Ok(())
    }
}

impl ser::SerializeStruct for Members<'_, '_> {
    type Ok = ();
    type Error = RecordError;

    fn serialize_field<T: Serialize + ?Sized>(&mut self, name: &'static str, value: &T) -> Flattened {
        self.flattener.member(name, value)
    }

    fn skip_field(&mut self, name: &'static str) -> Flattened {
        self.flattener.member(name, &None::<()>)
    }

    fn end(self) -> Flattened {
        Ok(())
    }
}

impl ser::SerializeMap for Members<'_, '_> {
    type Ok = ();
    type Error = RecordError;

    fn serialize_key<T: Serialize + ?Sized>(&mut self, key: &T) -> Flattened {
        self.key = match serde_json::to_value(key) {
            Ok(serde_json::Value::String(text)) => text,
            Ok(serde_json::Value::Number(number)) => number.to_string(),
            _ => return Err(RecordError::row("the key of a map is neither text nor a number")),
        };
        Ok(())
    }

    fn serialize_value<T: Serialize + ?Sized>(&mut self, value: &T) -> Flattened {
        self.flattener.member(&self.key, value)
    }

    fn end(self) -> Flattened {
        Ok(())
    }
}
