//! Looking at a world without knowing its types: the list of a registry, and one entity with all that it has.

#[cfg(feature = "monitor")]
mod editing;
mod entity;
mod seen;

pub use entity::InspectedEntity;
#[cfg(feature = "monitor")]
pub(crate) use seen::Seen;

use super::Registry;
use super::registry::{Kind, Purpose};

/// What a type is registered as.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum TypeRole {
    /// By [`Registry::component`] or [`Registry::add`].
    Component,
    /// By [`Registry::singleton`].
    Singleton,
    /// By [`Registry::event`].
    Event,
    /// By [`Registry::system`].
    System,
    /// By [`Registry::relation`].
    Relation,
}

/// One type of a [`Registry`], as [`Registry::types`] lists it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct RegisteredType<'r> {
    /// The name that it was registered under.
    pub name: &'r str,
    /// What Rust calls it.
    pub rust_name: &'static str,
    /// What it was registered as.
    pub role: TypeRole,
    /// Whether state hashes cover it.
    pub is_hashed: bool,
    /// Whether saves hold it.
    pub is_saved: bool,
}

impl Registry {
    /// Every registered type, by role and then by name.
    ///
    /// ```
    /// # use heddle_ecs::{TypeRole, prelude::*};
    /// let mut registry = Registry::new();
    /// registry.singleton::<u32>("score").hashed();
    /// let score = registry.types().next().unwrap();
    /// assert_eq!((score.name, score.rust_name, score.role, score.is_hashed), ("score", "u32", TypeRole::Singleton, true));
    /// ```
    pub fn types(&self) -> impl Iterator<Item = RegisteredType<'_>> {
        let present_names = self.names.iter().filter(|((_, name), key)| self.entries[key].name == *name);
        present_names.map(|((kind, name), &key)| {
            let takes_part = |purpose| matches!(self.find(key, "", purpose), Ok(Some(_)));
            RegisteredType {
                name,
                rust_name: self.entries[&key].rust_name,
                role: match kind {
                    Kind::Component => TypeRole::Component,
                    Kind::Singleton => TypeRole::Singleton,
                    Kind::Event => TypeRole::Event,
                    Kind::System => TypeRole::System,
                    Kind::Relation => TypeRole::Relation,
                },
                is_hashed: takes_part(Purpose::Hash),
                #[cfg(feature = "serde")]
                is_saved: takes_part(Purpose::Save),
                #[cfg(not(feature = "serde"))]
                is_saved: false,
            }
        })
    }
}
