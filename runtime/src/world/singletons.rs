//! Values that belong to the world rather than to an entity.

use super::World;
use crate::base::Error;
use fragile::Fragile;
use std::any::{Any, type_name};

/// Holds a value that is not `Send` in a world that is.
pub(crate) struct ThreadBound<T>(Option<Fragile<T>>);

impl<T> ThreadBound<T> {
    pub(crate) fn get_mut(bound: Option<&mut Self>) -> Result<&mut T, Error> {
        let value = bound.and_then(|bound| bound.0.as_mut()).ok_or_else(missing::<T>)?;
        value.try_get_mut().map_err(|_| Error::WrongThread { singleton: type_name::<T>() })
    }
}

impl<T> Drop for ThreadBound<T> {
    fn drop(&mut self) {
        // On another thread even the destructor must not run.
        if self.0.as_ref().is_some_and(|value| !value.is_valid()) {
            std::mem::forget(self.0.take());
        }
    }
}

pub(crate) fn missing<T>() -> Error {
    Error::MissingSingleton { singleton: type_name::<T>() }
}

impl World {
    /// Sets the world's one value of type `T`, and returns the value it replaces. Systems use it through
    /// [`Res`](crate::Res) and [`ResMut`](crate::ResMut).
    pub fn set_singleton<T: Any + Send + Sync>(&mut self, value: T) -> Option<T> {
        self.store.singletons.set(value)
    }

    /// Whether the singleton `T` is set.
    pub fn has_singleton<T: Any + Send + Sync>(&self) -> bool {
        self.store.singletons.get::<T>().is_some()
    }

    /// The singleton `T`.
    pub fn singleton<T: Any + Send + Sync>(&self) -> Result<&T, Error> {
        self.store.singletons.get().ok_or_else(missing::<T>)
    }

    /// The singleton `T`, to change.
    pub fn singleton_mut<T: Any + Send + Sync>(&mut self) -> Result<&mut T, Error> {
        self.store.singletons.get_mut().ok_or_else(missing::<T>)
    }

    /// Takes the singleton `T` out of the world.
    pub fn remove_singleton<T: Any + Send + Sync>(&mut self) -> Result<T, Error> {
        self.store.singletons.remove().ok_or_else(missing::<T>)
    }

    /// Sets a singleton that need not be `Send` or `Sync`. Systems use it through [`NonSend`](crate::NonSend).
    ///
    /// Only the calling thread can reach it. If the world is dropped, or the value replaced, on another thread, the
    /// value is leaked.
    pub fn set_non_send<T: Any>(&mut self, value: T) {
        self.store.singletons.set(ThreadBound(Some(Fragile::new(value))));
    }

    /// The singleton `T` that [`set_non_send`](Self::set_non_send) set on this thread.
    pub fn non_send<T: Any>(&self) -> Result<&T, Error> {
        let value = self.store.singletons.get::<ThreadBound<T>>().and_then(|bound| bound.0.as_ref());
        value.ok_or_else(missing::<T>)?.try_get().map_err(|_| Error::WrongThread { singleton: type_name::<T>() })
    }

    /// As [`non_send`](Self::non_send), to change.
    pub fn non_send_mut<T: Any>(&mut self) -> Result<&mut T, Error> {
        ThreadBound::get_mut(self.store.singletons.get_mut())
    }

    /// Takes the singleton `T` that [`set_non_send`](Self::set_non_send) set on this thread out of the world.
    pub fn remove_non_send<T: Any>(&mut self) -> Result<T, Error> {
        self.non_send::<T>()?;
        let value = self.store.singletons.remove::<ThreadBound<T>>().and_then(|mut bound| bound.0.take());
        value.map(Fragile::into_inner).ok_or_else(missing::<T>)
    }
}
