//! Values as people read them, in differences and in the inspector.

use super::registry::Entry;
use super::{Registered, Registry};
use heddle_storage::snapshot::AnySlice;
use std::any::{Any, TypeId};
use std::fmt::{self, Debug, Write};

/// Longer text is cut off.
const MAX_BYTES: usize = 1 << 16;

/// Writes one value through `Debug`.
pub(super) type WriteDebug = fn(AnySlice<'_>, &mut dyn Write) -> fmt::Result;

/// Keeps what is written to it, and fails once that is [`MAX_BYTES`], so that a huge value is not printed whole.
struct Bounded(String);

impl Write for Bounded {
    fn write_str(&mut self, text: &str) -> fmt::Result {
        if self.0.len() + text.len() > MAX_BYTES {
            return Err(fmt::Error);
        }
        self.0.write_str(text)
    }
}

impl Registry {
    /// Has differences, [`World::inspect`](crate::World::inspect) and the inspector show the values of `T` through `Debug`.
    /// The type need not be registered. One that is saved shows without this.
    pub fn show<T: Any + Debug>(&mut self) -> &mut Self {
        self.debug.insert(TypeId::of::<T>(), |value, text| write!(text, "{:?}", value.typed::<T>()[0]));
        self
    }

    /// One value as text, if its type is shown or saved. `entry` is that of its type.
    #[cfg_attr(not(feature = "serde"), expect(unused_variables))]
    pub(super) fn text_of(&self, entry: Option<&Entry>, value: AnySlice<'_>) -> Option<String> {
        let text = self.debug.get(&value.item_type()).map(|write| {
            let mut text = Bounded(String::new());
            if write(value, &mut text).is_err() {
                text.0.push('…');
            }
            text.0
        });
        #[cfg(feature = "serde")]
        let text = text.or_else(|| Some(super::codec::tree::to_text(&entry?.codec()?.tree(value)?)));
        text
    }
}

impl<T: Any> Registered<'_, T> {
    /// As [`Registry::show`], for this type.
    pub fn shown(self) -> Self
    where
        T: Debug,
    {
        self.registry.show::<T>();
        self
    }
}

#[cfg(feature = "serde")]
impl Entry {
    /// How the type is saved, if it is.
    pub(super) fn codec(&self) -> Option<&super::codec::Codec> {
        let super::choice::Choice::By(codec) = &self.saving.codec else { return None };
        Some(codec)
    }
}
