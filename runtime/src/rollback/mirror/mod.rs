//! Keeps a second world, the *view*, equal to a part of the first, the *source*.
//!
//! A sync compares the two worlds as they stand, and follows no record of changes, since a restore rewinds every such
//! record. So it has only `&World` of the source, and any way from one state to another reaches the view as its net effect.

mod components;
mod identity;
mod side_tables;
mod twins;

pub use components::Previous;

use crate::base::{Error, FirstPanic, WorldId};
use crate::world::World;
use components::{AnyMirroredComponent, MirroredComponent, ValuePass};
use heddle_storage::{Component, Entity, Filter, MapEntities, Relation};
use identity::Keys;
use side_tables::MirroredRelation;
use std::any::Any;
use std::hash::Hash;
use twins::Twins;

/// Keeps a second world, the view, equal to the part of a source world that matches a filter.
///
/// Each matching entity has a *twin* in the view, with the listed components. [`sync`](Self::sync) makes the view catch
/// up by ordinary spawns, inserts and despawns, so its hooks, handlers, change filters and collectors all work, also
/// when the source was rewound. Whatever else the view holds is its own, and cannot disturb the source.
///
/// ```
/// use heddle_ecs::prelude::*;
/// use heddle_ecs::rollback::Mirror;
///
/// #[derive(Clone, PartialEq)]
/// struct Hp(u32);
/// impl Component for Hp {}
///
/// let (mut game, mut view) = (World::new(), World::new());
/// let mut mirror = Mirror::new(Filter::new().all_of::<Hp>()).component::<Hp>();
/// let hero = game.spawn(Hp(10));
/// mirror.sync(&game, &mut view)?;
/// let twin = mirror.to_view(hero).unwrap();
/// assert_eq!(view.get::<Hp>(twin)?.0, 10);
///
/// game.despawn(hero)?;
/// mirror.sync(&game, &mut view)?;
/// assert!(!view.is_alive(twin));
/// # Ok::<(), heddle_ecs::Error>(())
/// ```
#[must_use]
pub struct Mirror {
    filter: Filter,
    /// Each type comes after those that it requires, so that no default is made only to be replaced.
    components: Vec<Box<dyn AnyMirroredComponent>>,
    relations: Vec<MirroredRelation>,
    singletons: Vec<fn(&World, &mut World)>,
    keys: Keys,
    twins: Twins,
    /// Twins that stand for nothing any more. They wait here, so that a sync which fails leaves none behind for good.
    doomed: Vec<Entity>,
    view: Option<WorldId>,
    /// The tick count of the source at the last sync.
    tick: Option<u64>,
}

impl Mirror {
    /// A mirror of the entities that match `filter`, with their names, masks, enabled flags and parent links.
    pub fn new(filter: Filter) -> Self {
        Self {
            filter,
            components: Vec::new(),
            relations: Vec::new(),
            singletons: Vec::new(),
            keys: Keys::default(),
            twins: Twins::default(),
            doomed: Vec::new(),
            view: None,
            tick: None,
        }
    }

    /// Mirrors the component `T`. A twin's value is replaced only if it is not equal to the source's.
    ///
    /// In a derived component, each [`Entity`] becomes its twin, or [`Entity::NULL`] if it has none.
    pub fn component<T: Component + Clone + PartialEq>(self) -> Self {
        self.with_component::<T>(|_| {})
    }

    /// As [`component`](Self::component), and gives each twin that has a `T` a [`Previous<T>`] too.
    pub fn interpolated<T: Component + Clone + PartialEq>(self) -> Self {
        self.with_component::<T>(MirroredComponent::keep_previous)
    }

    /// As [`component`](Self::component), for a type that holds entities and does not derive `Component`.
    pub fn mapped<T: Component + Clone + PartialEq + MapEntities>(self) -> Self {
        self.with_component::<T>(|mirrored| mirrored.map_with(T::map_entities))
    }

    /// Mirrors the edges of `R` whose ends both have twins, with their data and in their order.
    pub fn relation<R: Relation + Clone + PartialEq>(mut self) -> Self {
        self.relations.push(MirroredRelation::of::<R>());
        self
    }

    /// Copies the singleton `T` in each sync, or removes it from the view if the source has none.
    pub fn singleton<T: Any + Clone + Send + Sync>(mut self) -> Self {
        self.singletons.push(copy_singleton::<T>);
        self
    }

    /// Says how to recognise an entity with a `T` when it is spawned again after a rewind: it takes over the twin that
    /// had the same key, whatever its handle. Give each such entity a key of its own.
    ///
    /// An entity with no key takes over a twin only if it has the same handle and the same mirrored types.
    pub fn identified_by<T: Component, K: Hash>(mut self, key: impl Fn(&T) -> K + Send + Sync + 'static) -> Self {
        self.keys.add(key);
        self
    }

    /// The twin of the source's `entity`, as of the last sync.
    pub fn to_view(&self, entity: Entity) -> Option<Entity> {
        self.twins.to_view(entity)
    }

    /// The entity of the source that `twin` stands for, as of the last sync. The view's own entities have none.
    pub fn to_source(&self, twin: Entity) -> Option<Entity> {
        self.twins.to_source(twin)
    }

    /// Makes the twins in `view` equal to what `source` holds now.
    ///
    /// The view must be the same in every call, or the result is [`Error::WrongWorld`]. The source may be any world.
    /// After another error, or a panic of a hook or a `Clone`, the view is partly done, and the next sync does the rest.
    pub fn sync(&mut self, source: &World, view: &mut World) -> Result<(), Error> {
        if *self.view.get_or_insert(view.id()) != view.id() {
            return Err(Error::WrongWorld);
        }
        view.check_open()?;
        // The hooks of components may need the singletons.
        for copy in &self.singletons {
            copy(source, view);
        }

        self.pair_up(source, view);
        self.remove_lost_components(source, view)?;
        self.despawn_doomed(view)?;

        // Handlers hear of the new values only once all are in place, so none meets half an entity.
        let mut panic = FirstPanic::default();
        let written = panic.catch(|| self.write_entities(source, view));
        let settled = panic.catch(|| view.settle());
        panic.resume();
        written.unwrap_or(Ok(()))?;
        settled.unwrap_or(Ok(()))?;

        // The hooks have run in the source already, so what they did to the singletons here would count twice.
        for copy in &self.singletons {
            copy(source, view);
        }
        // A handler may have despawned a twin.
        self.twins.forget_dead(view);
        side_tables::sync_parents(source, view, &self.twins)?;
        for relation in &self.relations {
            (relation.sync)(source, view, &self.twins)?;
        }
        side_tables::sync_names(source, view, &self.twins)
    }

    fn with_component<T: Component + Clone + PartialEq>(mut self, set: impl FnOnce(&mut MirroredComponent<T>)) -> Self {
        let listed = self.components.iter_mut().find_map(|other| (&mut **other as &mut dyn Any).downcast_mut());
        if let Some(listed) = listed {
            set(listed);
        } else {
            let mut mirrored = MirroredComponent::new();
            set(&mut mirrored);
            self.components.push(Box::new(mirrored));
            self.components.sort_by_cached_key(|mirrored| components::count_required(mirrored.component_type()));
        }
        self
    }

    fn remove_lost_components(&mut self, source: &World, view: &mut World) -> Result<(), Error> {
        for mirrored in self.components.iter().rev() {
            for twin in mirrored.twins_that_lost_it(source, view, &self.twins) {
                match mirrored.remove(view, twin) {
                    // Only a fresh twin can be without it.
                    Err(Error::Required { .. }) => {
                        self.twins.unpair(twin);
                        self.doomed.push(twin);
                    }
                    result => result?,
                }
            }
        }
        Ok(())
    }

    /// Each doomed twin takes along what the view has hung on it, but no twin that stays.
    fn despawn_doomed(&mut self, view: &mut World) -> Result<(), Error> {
        for &twin in &self.doomed {
            side_tables::release_children(view, twin, &self.twins)?;
            for relation in &self.relations {
                (relation.release_sources)(view, twin, &self.twins)?;
            }
        }
        for &twin in &self.doomed {
            if view.is_alive(twin) {
                view.despawn_tree(twin)?;
            }
        }
        self.doomed.clear();
        self.twins.forget_dead(view);
        Ok(())
    }

    /// Spawns the missing twins and writes all values. The caller must settle the view.
    fn write_entities(&mut self, source: &World, view: &mut World) -> Result<(), Error> {
        for entity in source.query::<Entity>().matching(&self.filter) {
            let mask = source.mask(entity)?;
            let is_enabled = source.is_enabled(entity);
            let refused = |refusal| Error::refused(refusal, entity, "");
            match self.twins.to_view(entity) {
                Some(twin) if view.mask(twin)? == mask && view.is_enabled(twin) == is_enabled => {}
                Some(twin) => {
                    view.store.set_mask(twin, mask).map_err(refused)?;
                    view.store.set_enabled(twin, is_enabled).map_err(refused)?;
                }
                None => {
                    let twin = view.store.spawn_as((), mask, is_enabled).map_err(refused)?;
                    self.twins.pair(source, entity, twin);
                }
            }
        }
        self.twins.note_keys(|entity| self.keys.of(source, entity));

        let has_ticked = self.tick.replace(source.tick_count()) != Some(source.tick_count());
        let pass = ValuePass { source, filter: &self.filter, twins: &self.twins, has_ticked };
        for mirrored in &mut self.components {
            mirrored.write(&pass, &mut view.store)?;
        }
        Ok(())
    }
}

fn copy_singleton<T: Any + Clone + Send + Sync>(source: &World, view: &mut World) {
    match (source.singleton::<T>(), view.singleton_mut::<T>()) {
        (Ok(value), Ok(shown)) => shown.clone_from(value),
        (Ok(value), Err(_)) => _ = view.set_singleton(value.clone()),
        (Err(_), _) => _ = view.remove_singleton::<T>(),
    }
}

crate::base::opaque_debug!(Mirror);
