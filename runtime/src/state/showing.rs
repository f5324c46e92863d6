//! Values as people read them, in differences and in the inspector.

use super::Registered;
use super::registry::Entry;
use heddle_storage::snapshot::AnySlice;
use std::any::Any;
use std::fmt::Debug;

impl<T: Any> Registered<'_, T> {
    /// Has differences and the inspector show the values through `Debug`. A type that is saved shows without this.
    pub fn shown(mut self) -> Self
    where
        T: Debug,
    {
        self.entry().debug = Some(|value| format!("{:?}", value.typed::<T>()[0]));
        self
    }
}

impl Entry {
    /// One value as text, if the type is shown or saved.
    pub(super) fn show(&self, value: AnySlice<'_>) -> Option<String> {
        let text = self.debug.map(|debug| debug(value));
        #[cfg(feature = "serde")]
        let text = text.or_else(|| Some(super::codec::tree::to_text(&self.tree(value)?)));
        text
    }

    /// One value as a tree of plain data, if the type is saved and this value can be.
    #[cfg(feature = "serde")]
    pub(super) fn tree(&self, value: AnySlice<'_>) -> Option<rmpv::Value> {
        let super::choice::Choice::By(codec) = &self.saving.codec else { return None };
        codec.tree(value)
    }
}
