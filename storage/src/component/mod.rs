//! What makes a type a component, and what storage knows of such a type.

mod bundle;
mod flat;
mod info;
mod requirement;

pub(crate) use bundle::unflatten;
pub use bundle::{Bundle, BundleParts, Flat, flatten, visit_values};
pub use flat::FlatBundle;
pub(crate) use info::ErasedHook;
pub use info::{ComponentId, ComponentType};
pub use requirement::Requirement;

use crate::{Entity, EntityMapper, Singletons};
use std::any::Any;
use std::fmt;

/// A type that entities can hold, at most one of each.
///
/// `#[derive(Component)]` or `impl Component for Pos {}` is all it takes. A type with no fields is a *tag*, and takes
/// no memory. The constants choose where values are kept, what runs as they come and go, and what comes with them.
///
/// ```
/// # use heddle_ecs::prelude::*;
/// #[derive(Component)]
/// struct Hp(u32);
///
/// let mut world = World::new();
/// let orc = world.spawn(Hp(10));
/// assert_eq!(world.get::<Hp>(orc)?.0, 10);
/// # Ok::<(), heddle_ecs::Error>(())
/// ```
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a component",
    note = "add `impl Component for {Self} {{}}` or `#[derive(Component)]`; wrap a type from another crate in a struct of your own"
)]
pub trait Component: Send + Sync + Sized + 'static {
    /// Where the values are kept. Every operation works on either kind; speed and iteration order differ.
    const STORAGE: Storage = Storage::Table;

    /// Runs once a value is stored on an entity, and may change it. Assigning in place runs no hook.
    const ON_CREATE: Option<ComponentHook<Self>> = None;

    /// Runs before a value is removed, replaced or despawned, or dropped with its world.
    const ON_DESTROY: Option<ComponentHook<Self>> = None;

    /// The components that an entity with this one always has.
    ///
    /// Whatever gives an entity this component also gives it those that it lacks, and those that they require in turn.
    /// A value that is given or present wins over any default, and then the nearest requirement does. A required
    /// component cannot be removed unless this one goes with it.
    const REQUIRES: &'static [Requirement] = &[];

    /// Finds the entities in a value. The derive writes it; other types say `mapped` where they are registered.
    #[doc(hidden)]
    const ENTITY_MAPPER: Option<EntityMapper<Self>> = None;
}

/// Where a component type's values are kept.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Storage {
    /// In a column beside the entity's other components: the fastest to iterate.
    #[default]
    Table,
    /// In one dense slice for the whole world: the fastest to insert and remove, and viewable as a whole.
    Packed,
}

impl Storage {
    #[inline(always)]
    pub(crate) const fn is_packed(self) -> bool {
        matches!(self, Self::Packed)
    }
}

/// A function that runs when a component is created or destroyed.
///
/// If it panics, the operation still completes, and then the panic continues.
pub type ComponentHook<T> = fn(&mut T, &mut HookContext<'_>);

/// What a [`ComponentHook`] can reach. To change entities in response, subscribe to the component's events.
pub struct HookContext<'w> {
    entity: Entity,
    singletons: &'w mut Singletons,
}

impl<'w> HookContext<'w> {
    pub(crate) fn new(entity: Entity, singletons: &'w mut Singletons) -> Self {
        Self { entity, singletons }
    }

    /// The owner of the component.
    pub fn entity(&self) -> Entity {
        self.entity
    }

    /// The world's singleton of type `T`, if it is set.
    pub fn singleton<T: Any>(&self) -> Option<&T> {
        self.singletons.get()
    }

    /// The world's singleton of type `T`, to change, if it is set.
    pub fn singleton_mut<T: Any>(&mut self) -> Option<&mut T> {
        self.singletons.get_mut()
    }

    /// The value of type `T` that was provided to the runtime hosting this world, if any.
    pub fn provided<T: Any>(&self) -> Option<&T> {
        self.singletons.provided()
    }
}

impl fmt::Debug for HookContext<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("HookContext").field("entity", &self.entity).finish_non_exhaustive()
    }
}
