//! Values that belong to a world rather than to an entity, one of each type.

use crate::short_sort::sort_short;
use crate::snapshot::AnySlice;
use rustc_hash::FxHashMap;
use std::any::{Any, TypeId, type_name};
use std::cell::UnsafeCell;
use std::sync::Arc;

type Value = dyn Any + Send + Sync;

/// A singleton type's place in one [`Singletons`]. It outlasts the value.
#[derive(Clone, Copy, Debug)]
pub struct SingletonId(usize);

impl SingletonId {
    /// A place that never holds a value.
    pub const ABSENT: Self = Self(usize::MAX);
}

struct Cell {
    name: &'static str,
    value: Option<Box<UnsafeCell<Value>>>,
}

// SAFETY: the value is `Sync`, and is written through a shared cell only by `get_mut_unchecked`, whose caller
// rules out any other access.
unsafe impl Sync for Cell {}

/// The singletons of a world, and the read-only values that its host provides.
#[derive(Default)]
pub struct Singletons {
    ids: FxHashMap<TypeId, SingletonId>,
    cells: Vec<Cell>,
    provided: FxHashMap<TypeId, Arc<Value>>,
}

impl Singletons {
    /// The place of `T`, made if need be.
    pub fn register<T: Any>(&mut self) -> SingletonId {
        *self.ids.entry(TypeId::of::<T>()).or_insert_with(|| {
            self.cells.push(Cell { name: type_name::<T>(), value: None });
            SingletonId(self.cells.len() - 1)
        })
    }

    /// The place of `T`, if it has one.
    pub fn id<T: Any>(&self) -> Option<SingletonId> {
        self.ids.get(&TypeId::of::<T>()).copied()
    }

    /// Stores `value`, and returns the one it replaces.
    pub fn set<T: Any + Send + Sync>(&mut self, value: T) -> Option<T> {
        if let Some(old) = self.get_mut() {
            return Some(std::mem::replace(old, value));
        }
        let id = self.register::<T>();
        self.cells[id.0].value = Some(Box::new(UnsafeCell::new(value)));
        None
    }

    /// Takes the value out.
    pub fn remove<T: Any>(&mut self) -> Option<T> {
        let id = self.id::<T>()?;
        let cell = Box::into_raw(self.cells[id.0].value.take()?);
        // SAFETY: `UnsafeCell` is transparent, so this is the same allocation with the same layout.
        let value = unsafe { Box::from_raw(UnsafeCell::raw_get(cell)) };
        value.downcast().ok().map(|value| *value)
    }

    /// The value of type `T`.
    pub fn get<T: Any>(&self) -> Option<&T> {
        self.get_at(self.id::<T>()?)
    }

    /// The value of type `T`, to change.
    pub fn get_mut<T: Any>(&mut self) -> Option<&mut T> {
        let id = self.id::<T>()?;
        self.cells[id.0].value.as_mut()?.get_mut().downcast_mut()
    }

    /// The value at `id`, if it is a `T`.
    #[inline]
    pub fn get_at<T: Any>(&self, id: SingletonId) -> Option<&T> {
        // SAFETY: only `get_mut_unchecked` writes through `&self`, and its caller rules out this call meanwhile.
        unsafe { &*self.cells.get(id.0)?.value.as_ref()?.get() }.downcast_ref()
    }

    /// The value at `id`, to change, if it is a `T`.
    ///
    /// # Safety
    /// Nothing else may access that value while the result lives.
    #[inline]
    #[allow(clippy::mut_from_ref)]
    pub unsafe fn get_mut_unchecked<T: Any>(&self, id: SingletonId) -> Option<&mut T> {
        // SAFETY: the caller says that nothing else accesses the value while the result lives.
        unsafe { &mut *self.cells.get(id.0)?.value.as_ref()?.get() }.downcast_mut()
    }

    /// The type and name of every value present, in name order.
    pub fn types(&self) -> Vec<(TypeId, &'static str)> {
        let present = self.ids.iter().filter(|(_, id)| self.cells[id.0].value.is_some());
        let mut types: Vec<_> = present.map(|(&ty, id)| (ty, self.cells[id.0].name)).collect();
        sort_short(&mut types, |&(_, name)| name);
        types
    }

    /// Each value with the name of its type, in an order that must not reach a result.
    pub fn values(&self) -> impl Iterator<Item = (&'static str, AnySlice<'_>)> {
        // SAFETY: only `get_mut_unchecked` writes through `&self`, and its caller rules out this call meanwhile.
        self.cells.iter().filter_map(|cell| Some((cell.name, AnySlice::one(unsafe { &*cell.value.as_ref()?.get() }))))
    }

    /// Hands each value whose type is not `wanted` to `dispose`.
    pub(crate) fn retain(&mut self, wanted: impl Fn(TypeId) -> bool, mut dispose: impl FnMut(Box<UnsafeCell<Value>>)) {
        for cell in &mut self.cells {
            if let Some(value) = cell.value.take_if(|value| !wanted(Any::type_id(value.get_mut()))) {
                dispose(value);
            }
        }
    }

    /// Makes `value` readable here and wherever [`inherit`](Self::inherit) takes it.
    pub fn provide<T: Any + Send + Sync>(&mut self, value: T) {
        self.provided.insert(TypeId::of::<T>(), Arc::new(value));
    }

    /// Shares what `host` was provided with.
    pub fn inherit(&mut self, host: &Self) {
        self.provided.clone_from(&host.provided);
    }

    /// Whether a value of type `ty` is set.
    pub fn contains(&self, ty: TypeId) -> bool {
        self.ids.get(&ty).is_some_and(|id| self.cells[id.0].value.is_some())
    }

    /// Whether a value of type `ty` was provided.
    pub fn provides(&self, ty: TypeId) -> bool {
        self.provided.contains_key(&ty)
    }

    /// The provided value of type `T`.
    #[inline]
    pub fn provided<T: Any>(&self) -> Option<&T> {
        self.provided.get(&TypeId::of::<T>())?.downcast_ref()
    }
}
