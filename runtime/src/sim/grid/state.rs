//! A grid as state: copied, compared, hashed and saved by its shape and its values, and never by its spare memory.

use super::{Grid, Shape};
use crate::state::{StateHash, StateHasher};
use serde::de::Error;
use serde::{Deserialize, Deserializer, Serialize, Serializer};
use std::fmt;

/// The names and the order of the fields are part of the saved format.
#[derive(Serialize, Deserialize)]
#[serde(rename = "Grid")]
struct SavedGrid<V> {
    width: u32,
    height: u32,
    wrapped: bool,
    values: V,
}

impl<T: Serialize> Serialize for Grid<T> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let Shape { width, height, is_wrapped } = self.shape;
        SavedGrid { width, height, wrapped: is_wrapped, values: &self.values }.serialize(serializer)
    }
}

impl<'de, T: Deserialize<'de>> Deserialize<'de> for Grid<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let SavedGrid { width, height, wrapped, values } = SavedGrid::<Vec<T>>::deserialize(deserializer)?;
        let (cells, found) = (u64::from(width) * u64::from(height), values.len());
        if cells != found as u64 {
            return Err(D::Error::custom(format!("a grid of {width} by {height} needs {cells} values, not {found}")));
        }
        Ok(Self { shape: Shape { width, height, is_wrapped: wrapped }, values, spare: Vec::new() })
    }
}

impl<T: StateHash> StateHash for Grid<T> {
    fn hash_state(&self, hasher: &mut StateHasher) {
        let Shape { width, height, is_wrapped } = self.shape;
        hasher.write(&(width, height, is_wrapped, &self.values));
    }
}

impl<T: Clone> Clone for Grid<T> {
    fn clone(&self) -> Self {
        Self { shape: self.shape, values: self.values.clone(), spare: Vec::new() }
    }
}

impl<T: PartialEq> PartialEq for Grid<T> {
    fn eq(&self, other: &Self) -> bool {
        self.shape == other.shape && self.values == other.values
    }
}

impl<T: Eq> Eq for Grid<T> {}

impl<T: fmt::Debug> fmt::Debug for Grid<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Grid")
            .field("width", &self.shape.width)
            .field("height", &self.shape.height)
            .field("wrapped", &self.shape.is_wrapped)
            .field("values", &self.values)
            .finish()
    }
}
