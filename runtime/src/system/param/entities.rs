//! What any system may know of any entity.

use super::row::{SharedParam, shared_in_rows};
use super::{ReadOnlyParam, SealedParam, SpareArena, SystemParam};
use crate::base::Error;
use crate::system::access::{DeclaredAccess, WorldUse};
use crate::system::per_world::Setup;
use crate::system::run::SystemRun;
use crate::world::tables::relations::RelatedEntities;
use crate::world::{SealedEntity, World};
use heddle_storage::{Component, Entity, Mask, Relation};

/// A system parameter that reads the world's structure: who is alive, names, masks, links and edges.
///
/// None of that changes while systems run, so it conflicts with nothing. Each method is the [`World`] method of the
/// same name.
///
/// ```
/// # use heddle_ecs::prelude::*;
/// #[derive(Component)]
/// struct Aim(Option<Entity>);
///
/// fn forget_the_dead(aim: &mut Aim, entities: Entities) {
///     aim.0 = aim.0.filter(|&target| entities.is_alive(target));
/// }
/// # Schedule::new().add(each(forget_the_dead)).unwrap();
/// ```
#[derive(Clone, Copy, Debug)]
pub struct Entities<'w>(&'w World);

macro_rules! forward {
    ($(fn $name:ident$(<$T:ident: $Bound:ident>)?($($argument:ident: $Argument:ty),*) -> $Output:ty;)*) => {$(
        #[doc = concat!("See [`World::", stringify!($name), "`].")]
        #[inline]
        pub fn $name$(<$T: $Bound>)?(&self, $($argument: $Argument),*) -> $Output {
            self.0.$name$(::<$T>)?($($argument),*)
        }
    )*};
}

// Nothing here may read a component's value, a singleton or an edge's data: other systems may be writing them.
impl<'w> Entities<'w> {
    #[inline]
    pub(crate) fn new(world: &'w World) -> Self {
        Self(world)
    }

    forward! {
        fn len() -> usize;
        fn is_empty() -> bool;
        fn is_alive(entity: Entity) -> bool;
        fn is_enabled(entity: Entity) -> bool;
        fn has<T: Component>(entity: Entity) -> bool;
        fn mask(entity: Entity) -> Result<Mask, Error>;
        fn name(entity: Entity) -> Option<&'w str>;
        fn find(name: &str) -> Result<Entity, Error>;
        fn entity_from_raw(raw: u64) -> Option<Entity>;
        fn seal(entity: Entity) -> SealedEntity;
        fn unseal(sealed: SealedEntity) -> Option<Entity>;
        fn parent(entity: Entity) -> Option<Entity>;
        fn children(entity: Entity) -> impl Iterator<Item = Entity> + use<'w>;
        fn ancestors(entity: Entity) -> impl Iterator<Item = Entity> + use<'w>;
        fn descendants(entity: Entity) -> impl Iterator<Item = Entity> + use<'w>;
        fn targets<R: Relation>(source: Entity) -> RelatedEntities<'w>;
        fn sources<R: Relation>(target: Entity) -> RelatedEntities<'w>;
    }
}

impl SealedParam for Entities<'_> {}
impl ReadOnlyParam for Entities<'_> {}

impl SystemParam for Entities<'_> {
    type Item<'w> = Entities<'w>;
    type State = ();

    fn declare(access: &mut DeclaredAccess) {
        access.use_world(WorldUse::Shared);
    }

    fn init(_: &mut Setup<'_>) {}

    #[inline]
    unsafe fn fetch<'w>(state: &'w mut (), run: SystemRun<'w>, _: &mut SpareArena<'w>) -> Result<Entities<'w>, Error> {
        // SAFETY: the caller promises that the state is this world's, and that nothing conflicting runs.
        unsafe { Self::fetch_shared(state, run) }
    }
}

impl SharedParam for Entities<'_> {
    #[inline]
    unsafe fn fetch_shared<'w>(_: &'w (), run: SystemRun<'w>) -> Result<Self::Item<'w>, Error> {
        Ok(run.world().entities())
    }

    #[inline(always)]
    fn for_row<'a, 'w: 'a>(shared: &'a mut Self::Item<'w>) -> Self::Item<'a> {
        *shared
    }
}

shared_in_rows!([] Entities<'_>);
