//! Types that know how to enter a registry, so that a component is declared in one place.

use super::{Registered, Registry};

/// A type that registers itself. `#[derive(Component)]` implements it for a component that is `Clone`.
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
/// Score::register(&mut Registry::new());
/// ```
#[diagnostic::on_unimplemented(
    message = "`{Self}` does not say how it enters a registry",
    note = "add `#[derive(Component, Clone)]` to a component, or register the type with `component`, `singleton` or `event`"
)]
pub trait Register: Sized {
    /// Registers the type under its name, and says how it is hashed and saved.
    fn register(registry: &mut Registry) -> Registered<'_, Self>;
}
