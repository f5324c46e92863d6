//! The items of particular entities: of one, of a list, or of the only one that matches.
//!
//! The lookups are always inlined. Out of line, each would return a whole `Error` through memory, and a loop of them
//! would overlap fewer cache misses.

use super::{Query, ReadItem};
use crate::base::Error;
use crate::world::World;
use heddle_storage::{Component, DisjointRefusal, Entity, Filter, QueryData, QueryFilter, Refusal};
use std::any::type_name;
use std::borrow::Borrow;
use std::sync::LazyLock;

#[inline(always)]
fn unmatched<D>(entity: Entity, refusal: Refusal) -> Error {
    match refusal {
        Refusal::NotAlive => Error::NotAlive { entity },
        _ => Error::NoMatch { entity, query: type_name::<D>() },
    }
}

fn not_disjoint<D>(refusal: DisjointRefusal) -> Error {
    match refusal {
        DisjointRefusal::Unmatched(entity, refusal) => unmatched::<D>(entity, refusal),
        DisjointRefusal::Repeated(entity) => Error::RepeatedEntity { entity },
    }
}

fn not_single<D>(found: usize) -> Error {
    Error::NotSingle { query: type_name::<D>(), found }
}

impl<'w, D: QueryData, F: QueryFilter> Query<'w, D, F> {
    /// Whether `entity` matches.
    #[inline(always)]
    pub fn contains(&self, entity: Entity) -> bool {
        self.view.contains(entity)
    }

    /// The item of `entity`, to read.
    #[inline(always)]
    pub fn get(&self, entity: Entity) -> Result<ReadItem<'_, D>, Error> {
        self.view.read_only().get(entity).map_err(|refusal| unmatched::<D>(entity, refusal))
    }

    /// The item of `entity`.
    #[inline(always)]
    pub fn get_mut(&mut self, entity: Entity) -> Result<D::Item<'_>, Error> {
        self.view.reborrow().get(entity).map_err(|refusal| unmatched::<D>(entity, refusal))
    }

    /// The items of several different entities at once. For a number that is known only at run time, use
    /// [`iter_many_mut`](Self::iter_many_mut).
    #[inline]
    pub fn get_disjoint_mut<const N: usize>(&mut self, entities: [Entity; N]) -> Result<[D::Item<'_>; N], Error> {
        self.view.reborrow().get_disjoint(entities).map_err(not_disjoint::<D>)
    }

    /// The items of those of `entities` that match, in their order, to read. The others are passed over.
    ///
    /// ```
    /// # use heddle_ecs::prelude::*;
    /// # struct Weight(u32);
    /// # impl Component for Weight {}
    /// let mut world = World::new();
    /// let bag = [world.spawn(Weight(3)), world.spawn(()), world.spawn(Weight(4))];
    ///
    /// let load: u32 = world.query::<&Weight>().iter_many(&bag).map(|weight| weight.0).sum();
    /// assert_eq!(load, 7);
    /// ```
    #[inline]
    pub fn iter_many(
        &self,
        entities: impl IntoIterator<Item: Borrow<Entity>>,
    ) -> impl Iterator<Item = ReadItem<'_, D>> {
        entities.into_iter().filter_map(|entity| self.view.read_only().lend(*entity.borrow()))
    }

    /// The items of those of `entities` that match, in their order. All can be held at once, so it is an error if a
    /// matching entity is listed twice.
    ///
    /// The check allocates. To write one entity at a time, repeats included, loop over [`get_mut`](Self::get_mut).
    pub fn iter_many_mut<I: IntoIterator<Item: Borrow<Entity>>>(
        &mut self,
        entities: I,
    ) -> Result<impl ExactSizeIterator<Item = D::Item<'_>>, Error> {
        let mut listed = Vec::new();
        for entity in entities {
            listed.push(*entity.borrow());
        }
        self.view.reborrow().lend_many(listed).map_err(|entity| Error::RepeatedEntity { entity })
    }

    /// The item of the only entity that matches, to read. If none does, or several, that is [`Error::NotSingle`].
    ///
    /// ```
    /// # use heddle_ecs::prelude::*;
    /// # struct Pos(f32);
    /// # struct Player;
    /// # struct Camera;
    /// # impl Component for Pos {}
    /// # impl Component for Player {}
    /// # impl Component for Camera {}
    /// fn follow(
    ///     player: Query<&Pos, With<Player>>,
    ///     mut camera: Query<&mut Pos, (With<Camera>, Without<Player>)>,
    /// ) -> SystemResult {
    ///     camera.single_mut()?.0 = player.single()?.0;
    ///     Ok(())
    /// }
    /// # Schedule::new().add(follow).unwrap();
    /// ```
    #[inline]
    pub fn single(&self) -> Result<ReadItem<'_, D>, Error> {
        self.view.read_only().single().map_err(not_single::<D>)
    }

    /// The item of the only entity that matches. If none does, or several, that is [`Error::NotSingle`].
    #[inline]
    pub fn single_mut(&mut self) -> Result<D::Item<'_>, Error> {
        self.reborrow().into_single()
    }

    /// The item of the only entity that matches, for as long as the query could have lived. So it can be kept:
    /// `let pos = world.query::<&Pos>().into_single()?;`.
    #[inline]
    pub fn into_single(self) -> Result<D::Item<'w>, Error> {
        self.view.single().map_err(not_single::<D>)
    }
}

impl World {
    /// The `T` of each of several different entities at once. As with [`get_mut`](Self::get_mut), they may be disabled.
    ///
    /// ```
    /// # use heddle_ecs::prelude::*;
    /// # struct Gold(u32);
    /// # impl Component for Gold {}
    /// let mut world = World::new();
    /// let [buyer, seller] = [10, 0].map(|gold| world.spawn(Gold(gold)));
    ///
    /// let [from, to] = world.get_disjoint_mut::<Gold, 2>([buyer, seller])?;
    /// to.0 += std::mem::take(&mut from.0);
    /// assert_eq!(world.get::<Gold>(seller)?.0, 10);
    /// # Ok::<(), heddle_ecs::Error>(())
    /// ```
    pub fn get_disjoint_mut<T: Component, const N: usize>(
        &mut self,
        entities: [Entity; N],
    ) -> Result<[&mut T; N], Error> {
        static EVERY_ENTITY: LazyLock<Filter> = LazyLock::new(|| Filter::new().include_disabled());
        // This gives a missing component the error that it has elsewhere on a world.
        for entity in entities {
            self.get::<T>(entity)?;
        }
        self.query_mut::<&mut T>().matching(&EVERY_ENTITY).view.get_disjoint(entities).map_err(not_disjoint::<&mut T>)
    }
}
