//! Brings the twins' values of one component type up to date.

use super::twins::Twins;
use crate::base::Error;
use crate::world::World;
use heddle_storage::{Component, ComponentType, Entity, EntityMapper, Filter, Store, With};
use std::any::{Any, type_name};

/// What a twin's `T` was one step ago, to draw the moments between two ticks. See [`Mirror::interpolated`].
///
/// A sync sets it to the `T` that the view held until then, if the source has ticked or the value has changed. So more
/// syncs within one tick leave it alone, and after a rewind it is what was on the screen. On a new twin the two are equal.
///
/// ```
/// use heddle_ecs::prelude::*;
/// use heddle_ecs::rollback::{Mirror, Previous};
///
/// #[derive(Clone, PartialEq)]
/// struct Pos(f32);
/// impl Component for Pos {}
///
/// let (mut game, mut view) = (World::new(), World::new());
/// let mut mirror = Mirror::new(Filter::new()).interpolated::<Pos>();
/// let ship = game.spawn(Pos(2.0));
/// mirror.sync(&game, &mut view)?;
/// game.insert(ship, Pos(4.0))?;
/// mirror.sync(&game, &mut view)?;
///
/// let (now, Previous(before)) = view.query::<(&Pos, &Previous<Pos>)>().into_single()?;
/// assert_eq!(before.0.midpoint(now.0), 3.0);
/// # Ok::<(), heddle_ecs::Error>(())
/// ```
///
/// [`Mirror::interpolated`]: super::Mirror::interpolated
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Previous<T>(pub T);

impl<T: Component> Component for Previous<T> {}

/// What writing the values of any type needs. Every entity that matches the filter has a living twin.
pub(super) struct ValuePass<'a> {
    pub(super) source: &'a World,
    pub(super) filter: &'a Filter,
    pub(super) twins: &'a Twins,
    /// Whether the source is at another tick than in the last sync.
    pub(super) has_ticked: bool,
}

/// A [`MirroredComponent`] of any type.
pub(super) trait AnyMirroredComponent: Any + Send + Sync {
    fn component_type(&self) -> ComponentType;

    /// The twins that have the component although their entities do not.
    fn twins_that_lost_it(&self, source: &World, view: &World, twins: &Twins) -> Vec<Entity>;

    /// Takes the component off `twin`, if that still has it.
    fn remove(&self, view: &mut World, twin: Entity) -> Result<(), Error>;

    /// Inserts each value that the twin lacks or that differs.
    fn write(&mut self, pass: &ValuePass<'_>, view: &mut Store) -> Result<(), Error>;
}

pub(super) struct MirroredComponent<T> {
    mapper: Option<EntityMapper<T>>,
    keeps_previous: bool,
    /// Whether any value has held an entity. Until one does, values are compared as they are, with no clone.
    has_held_entities: bool,
}

impl<T: Component + Clone + PartialEq> MirroredComponent<T> {
    pub(super) fn new() -> Self {
        Self { mapper: T::ENTITY_MAPPER, keeps_previous: false, has_held_entities: false }
    }

    pub(super) fn keep_previous(&mut self) {
        self.keeps_previous = true;
    }

    pub(super) fn map_with(&mut self, mapper: EntityMapper<T>) {
        self.mapper = Some(mapper);
    }

    /// The source's `value` as the view should hold it, unless that is what it has `shown`.
    fn replacement(&mut self, value: &T, shown: Option<&T>, twins: &Twins) -> Option<T> {
        if !self.has_held_entities && shown == Some(value) {
            return None;
        }
        let mut copy = value.clone();
        if let Some(mapper) = self.mapper {
            mapper(&mut copy, &mut |entity| {
                self.has_held_entities = true;
                twins.to_view(entity).unwrap_or(Entity::NULL)
            });
        }
        (shown != Some(&copy)).then_some(copy)
    }
}

impl<T: Component + Clone + PartialEq> AnyMirroredComponent for MirroredComponent<T> {
    fn component_type(&self) -> ComponentType {
        ComponentType::of::<T>()
    }

    fn twins_that_lost_it(&self, source: &World, view: &World, twins: &Twins) -> Vec<Entity> {
        let any = Filter::new().include_disabled();
        let keepers = source.query::<&T>().matching(&any);
        let holders = view.query::<Entity>().filter::<With<T>>().matching(&any);
        holders.iter().filter(|&twin| twins.to_source(twin).is_some_and(|entity| !keepers.contains(entity))).collect()
    }

    fn remove(&self, view: &mut World, twin: Entity) -> Result<(), Error> {
        if view.is_alive(twin) {
            view.remove_bundle::<(T, Previous<T>)>(twin)?;
        }
        Ok(())
    }

    fn write(&mut self, pass: &ValuePass<'_>, view: &mut Store) -> Result<(), Error> {
        for (entity, value) in pass.source.query::<(Entity, &T)>().matching(pass.filter) {
            let twin = pass.twins.to_view(entity).expect("each entity that matches has a twin");
            let shown = view.get::<T>(twin).ok();
            let replacement = self.replacement(value, shown, pass.twins);
            if self.keeps_previous
                && let Some(before) = shown.or(replacement.as_ref())
            {
                let is_outdated = match view.get::<Previous<T>>(twin) {
                    Ok(previous) => (pass.has_ticked || replacement.is_some()) && previous.0 != *before,
                    Err(_) => true,
                };
                if is_outdated {
                    let previous = Previous(before.clone());
                    insert(view, twin, previous)?;
                }
            }
            if let Some(replacement) = replacement {
                insert(view, twin, replacement)?;
            }
        }
        Ok(())
    }
}

#[inline]
fn insert<T: Component>(view: &mut Store, twin: Entity, value: T) -> Result<(), Error> {
    view.insert(twin, value).map_err(|refusal| Error::refused(refusal, twin, type_name::<T>()))
}

/// How many other types `ty` requires, directly or through others. It is more than for any of those, cycles aside.
pub(super) fn count_required(ty: ComponentType) -> usize {
    let mut reached = vec![ty];
    let mut next = 0;
    while let Some(&ty) = reached.get(next) {
        for requirement in ty.requirements() {
            if !reached.contains(&requirement.component_type()) {
                reached.push(requirement.component_type());
            }
        }
        next += 1;
    }
    reached.len() - 1
}
