//! What a delta does with chosen rows of a list whose type is known only at run time.

use super::{Codec, Fingerprint};
use heddle_storage::snapshot::{AnySlice, Values};
use serde::Serialize;
use std::any::Any;
use std::ops::Range;

/// Each function takes all the rows at once, so that its loop is compiled for the type.
#[derive(Clone, Copy)]
pub(super) struct RowFunctions {
    fingerprints: fn(AnySlice<'_>, &[Range<usize>]) -> Result<Vec<Fingerprint>, String>,
    gather: fn(AnySlice<'_>, &[Range<usize>]) -> Values,
    empty: fn() -> AnySlice<'static>,
}

impl RowFunctions {
    pub(super) fn of<T: Any + Clone + Send + Sync + Serialize>() -> Self {
        Self { fingerprints: fingerprints::<T>, gather: gather::<T>, empty: || AnySlice::of::<T>(&[]) }
    }
}

impl Codec {
    /// The fingerprint of each of `rows`, or why a value cannot be serialized.
    pub(in crate::state) fn fingerprints(
        &self,
        values: AnySlice<'_>,
        rows: &[Range<usize>],
    ) -> Result<Vec<Fingerprint>, String> {
        (self.rows.fingerprints)(values, rows)
    }

    /// A clone of each of `rows`.
    pub(in crate::state) fn gather(&self, values: AnySlice<'_>, rows: &[Range<usize>]) -> Values {
        (self.rows.gather)(values, rows)
    }

    /// No values, of the right type.
    pub(in crate::state) fn no_values(&self) -> AnySlice<'static> {
        (self.rows.empty)()
    }
}

fn count(rows: &[Range<usize>]) -> usize {
    rows.iter().map(Range::len).sum()
}

fn fingerprints<T: Any + Serialize>(values: AnySlice<'_>, rows: &[Range<usize>]) -> Result<Vec<Fingerprint>, String> {
    let values = values.typed::<T>();
    let mut fingerprints = Vec::with_capacity(count(rows));
    for rows in rows {
        for value in &values[rows.clone()] {
            fingerprints.push(Fingerprint::of(value).map_err(|error| error.to_string())?);
        }
    }
    Ok(fingerprints)
}

fn gather<T: Any + Clone + Send + Sync>(values: AnySlice<'_>, rows: &[Range<usize>]) -> Values {
    let values = values.typed::<T>();
    let mut gathered = Vec::with_capacity(count(rows));
    for rows in rows {
        match &values[rows.clone()] {
            // A call to copy a whole slice would cost more than this one value.
            [value] => gathered.push(value.clone()),
            several => gathered.extend_from_slice(several),
        }
    }
    gathered.into()
}
