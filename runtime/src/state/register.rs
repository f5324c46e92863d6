//! Types that know how to enter a registry, so that a component is declared in one place.

use super::{Registered, Registry};

/// A type that [`Registry::add`] takes. `#[derive(Component)]` implements it for a component that is `Clone`.
///
/// ```
/// use heddle_ecs::{Register, Registered, Registry};
///
/// #[derive(Clone)]
/// struct Score(u32);
///
/// impl Register for Score {
///     fn register(registry: &mut Registry) -> Registered<'_, Self> {
///         registry.singleton::<Self>("score").hashed_by(|score| score.0)
///     }
/// }
///
/// Registry::new().add::<Score>();
/// ```
#[diagnostic::on_unimplemented(
    message = "`{Self}` does not say how it enters a registry",
    note = "add `#[derive(Component, Clone)]` to a component, or register the type with `component`, `singleton` or `event`"
)]
pub trait Register: Sized {
    /// Registers the type under its name, and says how it is hashed and saved.
    fn register(registry: &mut Registry) -> Registered<'_, Self>;
}

impl Registry {
    /// Makes `T` part of the state, with the name, hashing and saving that its `#[heddle(..)]` options give.
    ///
    /// # Panics
    /// If another type of the same kind has the name, or `T` has another name or is left out.
    #[track_caller]
    pub fn add<T: Register>(&mut self) -> Registered<'_, T> {
        T::register(self)
    }
}
