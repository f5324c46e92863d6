//! A plain model of a world, which plays a script on the real one and says what each operation did.

use super::script::{Action, Kind, Op, Round, Shape, with_type};
use crate::support::*;
use heddle_ecs::prelude::*;
use std::collections::BTreeSet;

/// An entity, by its place in the order of spawning.
pub type Id = usize;

#[derive(Clone, Debug, PartialEq)]
pub struct State {
    pub kinds: BTreeSet<Kind>,
    pub mask: u64,
    pub enabled: bool,
}

/// What one operation did to one entity, which is dead where it has no state.
pub struct Effect {
    pub id: Id,
    pub before: Option<State>,
    pub after: Option<State>,
    /// The types that were added, replaced or borrowed mutably.
    pub written: Vec<Kind>,
}

impl Effect {
    pub fn gained(&self, kind: Kind) -> bool {
        !has(&self.before, kind) && has(&self.after, kind)
    }

    pub fn lost(&self, kind: Kind) -> bool {
        has(&self.before, kind) && !has(&self.after, kind)
    }
}

fn has(state: &Option<State>, kind: Kind) -> bool {
    state.as_ref().is_some_and(|state| state.kinds.contains(&kind))
}

#[derive(Default)]
pub struct Model {
    pub states: Vec<Option<State>>,
    pub handles: Vec<Entity>,
    effects: Vec<Effect>,
}

impl Model {
    pub fn living(&self) -> impl Iterator<Item = (Id, &State)> {
        self.states.iter().enumerate().filter_map(|(id, state)| Some((id, state.as_ref()?)))
    }

    /// Plays `round` on the model and, by `route`, on `world`.
    pub fn play(&mut self, round: &Round, route: &Route, world: &mut World) -> Vec<Effect> {
        let (targets, spawned) = (Vec::from_iter(self.living().map(|(id, _)| id)), Log::new());
        let steps = round.ops.iter().filter_map(|&op| self.apply(op, &targets, route, &spawned)).collect();
        assert_eq!(route.play(world, steps), 0);
        self.handles.extend(spawned.take());

        for (&entity, state) in self.handles.iter().zip(&self.states) {
            assert_eq!(&state_of(world, entity), state, "{entity}");
        }
        assert_eq!(world.len(), self.living().count());
        std::mem::take(&mut self.effects)
    }

    /// Updates the model, and returns the step that does the same to a world, if the operation can be done.
    fn apply(&mut self, op: Op, targets: &[Id], route: &Route, spawned: &Log<Entity>) -> Option<Step> {
        Some(match op {
            Op::Spawn(shape, count) => self.spawn(shape, count, spawned),
            Op::Act(_, _) if targets.is_empty() => return None,
            Op::Act(target, action) => self.act(*target.get(targets), action)?,
            Op::Sweep(kind) => {
                let is_swept = |state: &State| state.enabled && state.kinds.is_superset(&[kind, Kind::Fly].into());
                for id in Vec::from_iter(self.living().filter(|(_, state)| is_swept(state)).map(|(id, _)| id)) {
                    self.set(id, self.states[id].clone(), vec![kind]);
                }
                with_type!(kind, sweep(route.schedule().parallel().clone()))
            }
            Op::SortRows => step!(run(|world| world.sort_rows_by_key(|pos: &Pos| pos.0))),
            Op::SortPacked => step!(run(|world| world.sort_packed_by_key(|hp: &Hp<PACKED>| hp.0))),
            Op::Shrink => step!(run(World::shrink)),
            Op::Clear => {
                (0..self.states.len()).for_each(|id| self.set(id, None, vec![]));
                step!(run(|world| world.clear().unwrap()))
            }
        })
    }

    fn spawn(&mut self, shape: Shape, count: u32, spawned: &Log<Entity>) -> Step {
        let first = self.states.len() as u32;
        for _ in 0..count {
            let state = State { kinds: shape.kinds.iter().copied().collect(), mask: u64::MAX, enabled: true };
            self.states.push(None);
            self.set(self.states.len() - 1, Some(state), shape.kinds.to_vec());
        }
        (shape.spawn)(first..first + count, spawned.clone())
    }

    fn act(&mut self, id: Id, action: Action) -> Option<Step> {
        let (entity, mut state, mut written) = (self.handles[id], self.states[id].clone()?, Vec::new());
        let step = match action {
            Action::Insert(shape) => {
                written.extend(shape.kinds.iter().filter(|&&kind| state.kinds.insert(kind) || !kind.is_tag()));
                (shape.insert)(entity, self.states.len() as u32)
            }
            Action::Remove(kind) => state.kinds.remove(&kind).then(|| with_type!(kind, remove(entity)))?,
            Action::Edit(kind) => {
                written.push(*state.kinds.get(&kind)?);
                with_type!(kind, edit(entity))
            }
            Action::Announce(kind) => {
                written.push(*state.kinds.get(&kind)?);
                with_type!(kind, announce(entity))
            }
            Action::SetMask(bits) => {
                state.mask = bits;
                step!(set_mask(entity, Mask::new(bits)))
            }
            Action::SetEnabled(enabled) => {
                state.enabled = enabled;
                step!(set_enabled(entity, enabled))
            }
            Action::Despawn => step!(despawn(entity)),
        };
        self.set(id, (!matches!(action, Action::Despawn)).then_some(state), written);
        Some(step)
    }

    fn set(&mut self, id: Id, after: Option<State>, written: Vec<Kind>) {
        let before = std::mem::replace(&mut self.states[id], after.clone());
        self.effects.push(Effect { id, before, after, written });
    }
}

fn state_of(world: &World, entity: Entity) -> Option<State> {
    fn holds<T: Component>(world: &World, entity: Entity) -> bool {
        world.has::<T>(entity)
    }
    let mask = world.mask(entity).ok()?.bits();
    let kinds = super::script::KINDS.into_iter().filter(|kind| with_type!(kind, holds(world, entity))).collect();
    Some(State { kinds, mask, enabled: world.is_enabled(entity) })
}

fn remove<T: Component>(entity: Entity) -> Step {
    step!(remove::<T>(entity))
}

fn edit<T: Component>(entity: Entity) -> Step {
    step!(edit::<T>(entity, |_| {}))
}

fn announce<T: Component>(entity: Entity) -> Step {
    step!(announce::<T>(entity))
}

fn sweep<T: Component>(threads: Parallel) -> Step {
    step!(run(move |world| world.query_mut::<&mut T>().filter::<With<Fly>>().on(&threads).par_for_each(|_| {})))
}
