//! Totals over all shards: folded in command order on each, and then in shard order.

use crate::base::BoxError;
use crate::state::{from_bytes, shape_of, to_bytes};
use rustc_hash::FxHashMap;
use serde::Serialize;
use serde::de::DeserializeOwned;
use std::any::{Any, TypeId};

type AnyTotal = Box<dyn Any + Send + Sync>;

/// At most one value of each type.
pub(super) type Totals = FxHashMap<TypeId, AnyTotal>;

/// One type that can be contributed.
pub(super) struct Reduction {
    pub(super) name: String,
    pub(super) ty: TypeId,
    shape: String,
    combine: Box<dyn Combine>,
}

/// A [`Combiner`] of any type.
trait Combine: Any + Send + Sync {
    fn encode(&self, value: &AnyTotal) -> Result<Vec<u8>, String>;
    fn add_encoded(&self, totals: &mut Totals, bytes: &[u8]) -> Result<(), String>;
}

struct Combiner<T>(fn(&mut T, T));

impl<T: Any + Send + Sync> Combiner<T> {
    fn add(&self, totals: &mut Totals, value: T) {
        match totals.get_mut(&TypeId::of::<T>()).and_then(|total| total.downcast_mut()) {
            Some(total) => self.0(total, value),
            None => _ = totals.insert(TypeId::of::<T>(), Box::new(value)),
        }
    }
}

impl<T: Any + Send + Sync + Serialize + DeserializeOwned> Combine for Combiner<T> {
    fn encode(&self, value: &AnyTotal) -> Result<Vec<u8>, String> {
        let mut bytes = Vec::new();
        to_bytes(value.downcast_ref::<T>().expect("totals are kept by type"), &mut bytes)?;
        Ok(bytes)
    }

    fn add_encoded(&self, totals: &mut Totals, bytes: &[u8]) -> Result<(), String> {
        self.add(totals, from_bytes(bytes)?);
        Ok(())
    }
}

impl Reduction {
    pub(super) fn new<T: Any + Send + Sync + Serialize + DeserializeOwned>(name: &str, combine: fn(&mut T, T)) -> Self {
        Self { name: name.into(), ty: TypeId::of::<T>(), shape: shape_of::<T>(), combine: Box::new(Combiner(combine)) }
    }

    pub(super) fn describe(&self) -> String {
        format!("the reduction `{}` as `{}`", self.name, self.shape)
    }

    /// Folds `value` into `totals`, by whichever of `reductions` is for its type.
    pub(super) fn add<T: Any + Send + Sync>(
        reductions: &[Self],
        totals: &mut Totals,
        value: T,
    ) -> Result<(), BoxError> {
        let combiner = reductions.iter().find_map(|each| (&*each.combine as &dyn Any).downcast_ref::<Combiner<T>>());
        let Some(combiner) = combiner else {
            let name = crate::base::short(std::any::type_name::<T>());
            return Err(format!("cannot contribute a `{name}`: declare it with `Sharding::reduction`").into());
        };
        combiner.add(totals, value);
        Ok(())
    }

    /// The value of this type among `totals`, if there is one.
    pub(super) fn encode(&self, totals: &Totals) -> Result<Option<Vec<u8>>, BoxError> {
        let Some(total) = totals.get(&self.ty) else { return Ok(None) };
        self.combine.encode(total).map(Some).map_err(|cause| self.failed(&cause))
    }

    pub(super) fn add_encoded(&self, totals: &mut Totals, bytes: &[u8]) -> Result<(), BoxError> {
        self.combine.add_encoded(totals, bytes).map_err(|cause| self.failed(&cause))
    }

    fn failed(&self, cause: &str) -> BoxError {
        format!("cannot carry the total `{}` between shards: {cause}", self.name).into()
    }
}
