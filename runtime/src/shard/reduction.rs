//! Totals over all shards: folded in command order on each, and then in shard order.

use crate::base::BoxError;
use crate::state::{from_bytes, shape_of, to_bytes};
use rustc_hash::FxHashMap;
use serde::Serialize;
use serde::de::DeserializeOwned;
use std::any::{Any, TypeId};

type Value = Box<dyn Any + Send + Sync>;

/// At most one value of each type.
pub(super) type Values = FxHashMap<TypeId, Value>;

/// One type that can be contributed.
pub(super) struct Reduction {
    pub(super) name: String,
    pub(super) ty: TypeId,
    shape: String,
    combine: Box<dyn Combine>,
}

/// A [`Combiner`] of any type.
trait Combine: Any + Send + Sync {
    fn encode(&self, value: &Value) -> Result<Vec<u8>, String>;
    fn add_encoded(&self, values: &mut Values, bytes: &[u8]) -> Result<(), String>;
}

struct Combiner<T>(fn(&mut T, T));

impl<T: Any + Send + Sync> Combiner<T> {
    fn add(&self, values: &mut Values, value: T) {
        match values.get_mut(&TypeId::of::<T>()).and_then(|total| total.downcast_mut()) {
            Some(total) => self.0(total, value),
            None => _ = values.insert(TypeId::of::<T>(), Box::new(value)),
        }
    }
}

impl<T: Any + Send + Sync + Serialize + DeserializeOwned> Combine for Combiner<T> {
    fn encode(&self, value: &Value) -> Result<Vec<u8>, String> {
        let mut bytes = Vec::new();
        to_bytes(value.downcast_ref::<T>().expect("values are kept by type"), &mut bytes).map(|()| bytes)
    }

    fn add_encoded(&self, values: &mut Values, bytes: &[u8]) -> Result<(), String> {
        from_bytes(bytes).map(|value| self.add(values, value))
    }
}

impl Reduction {
    pub(super) fn new<T: Any + Send + Sync + Serialize + DeserializeOwned>(name: &str, combine: fn(&mut T, T)) -> Self {
        Self { name: name.into(), ty: TypeId::of::<T>(), shape: shape_of::<T>(), combine: Box::new(Combiner(combine)) }
    }

    pub(super) fn describe(&self) -> String {
        format!("the reduction `{}` as `{}`", self.name, self.shape)
    }

    /// Folds `value` into `values`, by whichever of `reductions` is for its type.
    pub(super) fn add<T: Any + Send + Sync>(
        reductions: &[Self],
        values: &mut Values,
        value: T,
    ) -> Result<(), BoxError> {
        let combiner = reductions.iter().find_map(|each| (&*each.combine as &dyn Any).downcast_ref::<Combiner<T>>());
        let name = || crate::base::short(std::any::type_name::<T>());
        let unknown = || format!("cannot contribute a `{}`: declare it with `Sharding::reduction`", name());
        combiner.ok_or_else(unknown)?.add(values, value);
        Ok(())
    }

    /// The value of this type among `values`, if there is one.
    pub(super) fn encode(&self, values: &Values) -> Result<Option<Vec<u8>>, BoxError> {
        values.get(&self.ty).map(|value| self.combine.encode(value).map_err(|cause| self.failed(&cause))).transpose()
    }

    pub(super) fn add_encoded(&self, values: &mut Values, bytes: &[u8]) -> Result<(), BoxError> {
        self.combine.add_encoded(values, bytes).map_err(|cause| self.failed(&cause))
    }

    fn failed(&self, cause: &str) -> BoxError {
        format!("cannot carry the total `{}` between shards: {cause}", self.name).into()
    }
}
