//! Copies of removed components, for handlers, which run only after the value itself is gone.

use super::Store;
use crate::{Component, ComponentId, Entity};
use std::any::Any;
use std::sync::{Arc, Weak};

/// A copy of a component as it was when it was removed, and whose it was.
pub type RemovedValue = (Entity, Box<dyn Any + Send + Sync>);

/// Clones the removed values of one type.
struct Copier {
    id: ComponentId,
    /// It takes a pointer to a live value of that type.
    copy: unsafe fn(*const u8) -> Box<dyn Any + Send + Sync>,
    wanted: Weak<()>,
}

#[derive(Default)]
pub(super) struct RemovedValues {
    copiers: Vec<Copier>,
    copies: Vec<RemovedValue>,
}

/// # Safety
/// `value` points to a live `T`.
unsafe fn copy<T: Component + Clone>(value: *const u8) -> Box<dyn Any + Send + Sync> {
    // SAFETY: the caller passes a live `T`.
    Box::new(unsafe { &*value.cast::<T>() }.clone())
}

impl Store {
    /// Keeps a copy of each `T` that is removed or despawned, for as long as the result lives.
    pub fn copy_removed<T: Component + Clone>(&mut self) -> impl Send + Sync + use<T> {
        let id = self.register(crate::ComponentType::of::<T>());
        // Without this, a removal could take a short cut that makes no copy.
        let notes = self.take_interest(super::Topic::Notes(Some(id)));
        let copiers = &mut self.removed.copiers;
        copiers.retain(|copier| copier.wanted.strong_count() > 0);
        let known = copiers.iter().find(|copier| copier.id == id).and_then(|copier| copier.wanted.upgrade());
        let wanted = known.unwrap_or_else(|| {
            let wanted = Arc::new(());
            copiers.push(Copier { id, copy: copy::<T>, wanted: Arc::downgrade(&wanted) });
            wanted
        });
        (notes, wanted)
    }

    /// The copies that were made since the last call, in the order of the removals.
    #[inline]
    pub fn take_removed(&mut self) -> Vec<RemovedValue> {
        std::mem::take(&mut self.removed.copies)
    }

    /// Whether copies of any type may be wanted.
    #[inline]
    pub fn copies_removed_values(&self) -> bool {
        !self.removed.copiers.is_empty()
    }

    /// Copies the component `id` of `entity`, which is about to be removed, if that is wanted.
    ///
    /// # Safety
    /// `value` points to a live value of the type `id`.
    #[inline]
    pub(super) unsafe fn before_removal(&mut self, entity: Entity, id: ComponentId, value: *const u8) {
        if self.copies_removed_values() {
            // SAFETY: the caller passes a live value of the type `id`.
            unsafe { self.copy_if_wanted(entity, id, value) };
        }
    }

    /// # Safety
    /// `value` points to a live value of the type `id`.
    #[cold]
    unsafe fn copy_if_wanted(&mut self, entity: Entity, id: ComponentId, value: *const u8) {
        let RemovedValues { copiers, copies } = &mut self.removed;
        if let Some(copier) = copiers.iter().find(|copier| copier.id == id && copier.wanted.strong_count() > 0) {
            // SAFETY: the copier was made for the type `id`, of which the caller passes a live value.
            self.journal.guard(|| copies.push((entity, unsafe { (copier.copy)(value) })));
            self.journal.set_pending();
        }
    }
}
