//! Handles to entities that are not spawned yet, and how they become real.

use crate::base::Identity;
use heddle_storage::Entity;
use rustc_hash::FxHashMap;
use std::marker::PhantomData;

/// Stands for an entity whose spawn is recorded but not yet applied.
///
/// Later commands can target it, or build a component from its real id with `insert_with` and `spawn_with`. A
/// system's handle works for the rest of that tick; a [`CommandBuffer`](crate::CommandBuffer)'s until it is flushed.
/// Its bits depend on how a loop was split, so it has no `Ord` or `Hash`, and `Debug` shows nothing.
pub type DeferredEntity = DeferredEntityHandle<use_spawn_with_or_insert_with>;

/// The type behind [`DeferredEntity`]. A library cannot add a note to the compiler's "expected `Entity`" error, but that
/// error prints the parameter `Advice`, whose name tells a user how to get the real id into a component.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct DeferredEntityHandle<Advice> {
    pub(super) buffer: Identity,
    pub(super) index: usize,
    advice: PhantomData<Advice>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
#[allow(non_camel_case_types, reason = "it is read as a sentence, and names two methods")]
pub enum use_spawn_with_or_insert_with {}

impl DeferredEntity {
    #[inline]
    pub(super) fn new(buffer: Identity, index: usize) -> Self {
        Self { buffer, index, advice: PhantomData }
    }
}

crate::base::opaque_debug!(DeferredEntity);

impl DeferredEntity {
    /// The handle of the entity that the same command spawns `count` places after this one.
    pub(crate) fn later_by(self, count: usize) -> Self {
        Self { index: self.index + count, ..self }
    }
}

/// The entities that replayed buffers spawned.
#[derive(Default)]
pub struct Spawned {
    /// One block for each buffer. It holds [`Entity::NULL`] where a spawn was not applied.
    entities: Vec<Entity>,
    /// Where each buffer's block starts.
    blocks: FxHashMap<Identity, usize>,
    /// The latest entry of `blocks`, since most handles are those of the buffer that is being replayed.
    latest: Option<(Identity, usize)>,
    /// Where the next spawn of that buffer goes.
    next: usize,
}

/// A place in the block of a buffer whose replay is interrupted by another's.
pub(super) struct SpawnPlace(usize);

impl Spawned {
    /// Sets a block aside for the `spawns` of `buffer`, and goes to its start. Returns the place that it left.
    pub(super) fn begin(&mut self, buffer: Identity, spawns: usize) -> SpawnPlace {
        let start = self.entities.len();
        self.entities.resize(start + spawns, Entity::NULL);
        self.blocks.insert(buffer, start);
        self.latest = Some((buffer, start));
        SpawnPlace(std::mem::replace(&mut self.next, start))
    }

    pub(super) fn return_to(&mut self, place: SpawnPlace) {
        self.next = place.0;
    }

    /// The places of the spawns that are yet to come, the next one first.
    #[inline]
    pub(super) fn waiting(&mut self) -> &mut [Entity] {
        &mut self.entities[self.next..]
    }

    /// Moves past `spawns` places, whether or not they were filled.
    #[inline]
    pub(super) fn advance(&mut self, spawns: usize) {
        self.next += spawns;
    }

    /// Moves past `spawns` places, and returns them to be filled.
    #[inline]
    pub(super) fn take_places(&mut self, spawns: usize) -> &mut [Entity] {
        self.advance(spawns);
        &mut self.entities[self.next - spawns..self.next]
    }

    /// Fills the place that was passed last.
    #[inline]
    pub(super) fn set_latest(&mut self, entity: Entity) {
        self.entities[self.next - 1] = entity;
    }

    #[inline]
    pub(super) fn latest_was_refused(&self) -> bool {
        self.entities[self.next - 1] == Entity::NULL
    }

    #[inline]
    pub(super) fn get(&self, handle: DeferredEntity) -> Option<Entity> {
        let start = match self.latest {
            Some((buffer, start)) if buffer == handle.buffer => start,
            _ => *self.blocks.get(&handle.buffer)?,
        };
        let entity = self.entities[start + handle.index];
        (entity != Entity::NULL).then_some(entity)
    }

    /// Lets every handle expire.
    #[inline]
    pub(crate) fn clear(&mut self) {
        if self.latest.take().is_some() {
            self.entities.clear();
            self.blocks.clear();
            self.next = 0;
        }
    }
}

mod sealed {
    pub trait SealedHandles {}
}

/// Entities that a command needs the real ids of: an [`Entity`], a [`DeferredEntity`], or a tuple, array, `Vec`
/// or `Option` of these. If one of them was never spawned, the command is not applied.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not an `Entity`, a `DeferredEntity`, or a tuple, array or `Vec` of them"
)]
pub trait Handles: sealed::SealedHandles + Send + Sized + 'static {
    /// The same shape, with an [`Entity`] for each handle.
    type Resolved;

    #[doc(hidden)]
    fn resolve(self, spawned: &Spawned) -> Option<Self::Resolved>;

    #[doc(hidden)]
    fn all_deferred(&self, test: &impl Fn(DeferredEntity) -> bool) -> bool;
}

/// What a command acts on: an [`Entity`] or a [`DeferredEntity`].
#[diagnostic::on_unimplemented(message = "`{Self}` is not an `Entity` or a `DeferredEntity`")]
pub trait Target: Handles<Resolved = Entity> + Copy {}

impl sealed::SealedHandles for Entity {}
impl Target for Entity {}

impl Handles for Entity {
    type Resolved = Entity;

    #[inline]
    fn resolve(self, _: &Spawned) -> Option<Entity> {
        Some(self)
    }

    fn all_deferred(&self, _: &impl Fn(DeferredEntity) -> bool) -> bool {
        true
    }
}

impl sealed::SealedHandles for DeferredEntity {}
impl Target for DeferredEntity {}

impl Handles for DeferredEntity {
    type Resolved = Entity;

    #[inline]
    fn resolve(self, spawned: &Spawned) -> Option<Entity> {
        spawned.get(self)
    }

    fn all_deferred(&self, test: &impl Fn(DeferredEntity) -> bool) -> bool {
        test(*self)
    }
}

impl<T: Target> sealed::SealedHandles for Option<T> {}

impl<T: Target> Handles for Option<T> {
    type Resolved = Option<Entity>;

    #[inline]
    fn resolve(self, spawned: &Spawned) -> Option<Option<Entity>> {
        match self {
            Some(handle) => Some(Some(handle.resolve(spawned)?)),
            None => Some(None),
        }
    }

    fn all_deferred(&self, test: &impl Fn(DeferredEntity) -> bool) -> bool {
        self.is_none_or(|handle| handle.all_deferred(test))
    }
}

impl<T: Target> sealed::SealedHandles for Vec<T> {}

impl<T: Target> Handles for Vec<T> {
    type Resolved = Vec<Entity>;

    fn resolve(self, spawned: &Spawned) -> Option<Vec<Entity>> {
        self.into_iter().map(|handle| handle.resolve(spawned)).collect()
    }

    fn all_deferred(&self, test: &impl Fn(DeferredEntity) -> bool) -> bool {
        self.iter().all(|handle| handle.all_deferred(test))
    }
}

impl<T: Target, const N: usize> sealed::SealedHandles for [T; N] {}

impl<T: Target, const N: usize> Handles for [T; N] {
    type Resolved = [Entity; N];

    fn resolve(self, spawned: &Spawned) -> Option<[Entity; N]> {
        let entities = self.map(|handle| handle.resolve(spawned));
        entities.iter().all(Option::is_some).then(|| entities.map(Option::unwrap_or_default))
    }

    fn all_deferred(&self, test: &impl Fn(DeferredEntity) -> bool) -> bool {
        self.iter().all(|handle| handle.all_deferred(test))
    }
}

macro_rules! tuple_handles {
    ($($T:ident $t:ident),*) => {
        impl<$($T: Handles),*> sealed::SealedHandles for ($($T,)*) {}

        #[allow(unused_variables)]
        impl<$($T: Handles),*> Handles for ($($T,)*) {
            type Resolved = ($($T::Resolved,)*);

            #[inline]
            fn resolve(self, spawned: &Spawned) -> Option<Self::Resolved> {
                let ($($t,)*) = self;
                Some(($($t.resolve(spawned)?,)*))
            }

            fn all_deferred(&self, test: &impl Fn(DeferredEntity) -> bool) -> bool {
                let ($($t,)*) = self;
                true $(&& $t.all_deferred(test))*
            }
        }
    };
}

heddle_storage::for_tuples!(tuple_handles);
