//! States such as menu, play and pause: the value that a world holds, and the calls that read and change it.
//!
//! All that a state needs to remember is one singleton, so snapshots, hashes and saves carry it like any other, and a
//! restore has no reason to run an entry. The systems that carry a change out are in `change.rs`.

mod change;

use crate::base::Error;
use crate::system::param::Res;
use crate::world::World;
use crate::world::commands::{CommandBuffer, Commands};
use heddle_storage::Component;
use std::any::Any;

/// The singleton that says which `S` a world is in. [`Schedule::add_state`](crate::Schedule::add_state) sets it up.
///
/// A change is asked for here, and takes place as the next tick starts, or as the next run does if a tick has several.
/// If several changes are asked for, the last in the serial order wins.
///
/// ```
/// use heddle_ecs::prelude::*;
/// use heddle_ecs::{ScopedTo, State, in_state};
///
/// #[derive(Clone, Debug, PartialEq)]
/// enum Screen { Menu, Play }
///
/// let (mut world, mut schedule) = (World::new(), Schedule::new());
/// schedule.add_state(Screen::Menu)?;
/// schedule.on_enter(Screen::Menu, |mut commands: Commands| _ = commands.spawn(ScopedTo(Screen::Menu)))?;
/// schedule.add((|mut screen: ResMut<State<Screen>>| screen.set(Screen::Play)).run_if(in_state(Screen::Menu)))?;
///
/// schedule.tick(&mut world, 1.0)?;
/// assert_eq!((world.state()?, world.len()), (&Screen::Menu, 1));
/// schedule.tick(&mut world, 1.0)?;
/// assert_eq!((world.state()?, world.len()), (&Screen::Play, 0));
/// # Ok::<(), heddle_ecs::Error>(())
/// ```
#[derive(Debug)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct State<S> {
    pub(crate) current: S,
    /// The states that [`push`](Self::push) has suspended, the earliest first.
    pub(crate) suspended: Vec<S>,
    /// It is false until the first tick has entered `current`.
    pub(crate) is_entered: bool,
    pub(crate) requested: Option<StateChange<S>>,
    /// The change whose exits or entries are running. It is `None` between ticks.
    #[cfg_attr(feature = "serde", serde(skip, default = "Option::default"))]
    under_way: Option<StateChange<S>>,
}

#[derive(Clone, Debug)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize), serde(rename_all = "snake_case"))]
pub(crate) enum StateChange<S> {
    Set(S),
    Push(S),
    Pop,
}

/// A component that has its entity despawned, with all its descendants, when the world exits this state.
///
/// That comes after the systems on exit and before those on entry, and takes disabled entities too.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct ScopedTo<S>(pub S);

impl<S: Any + Send + Sync> Component for ScopedTo<S> {
    /// A copy belongs to the same state, even if that holds an entity.
    const ENTITY_MAPPER: Option<heddle_storage::EntityMapper<Self>> = Some(|_, _| {});
}

/// A [run condition](crate::IntoSystem::run_if) that holds while the world is in `state`, and it is not suspended.
pub fn in_state<S: Any + PartialEq + Send + Sync>(state: S) -> impl Fn(Res<'_, State<S>>) -> bool + Send + Sync {
    move |present| present.current == state
}

impl<S: PartialEq> State<S> {
    fn new(initial: S) -> Self {
        Self { current: initial, suspended: Vec::new(), is_entered: false, requested: None, under_way: None }
    }

    /// The state that the world is in. Systems on exit see the old one, and systems on entry the new.
    pub fn get(&self) -> &S {
        &self.current
    }

    /// Whether `state` is the current one, or is suspended below it.
    pub fn contains(&self, state: &S) -> bool {
        self.current == *state || self.suspended.contains(state)
    }

    /// Asks to exit the current state and all that are suspended, and to enter `next`. If the world is in `next`
    /// already, it exits it and enters it again.
    pub fn set(&mut self, next: S) {
        self.requested = Some(StateChange::Set(next));
    }

    /// Asks to enter `next` and only suspend the current state, as a pause does: no system on exit runs, and its
    /// scoped entities stay. Nothing comes of it if `next` is current or suspended already.
    pub fn push(&mut self, next: S) {
        self.requested = Some(StateChange::Push(next));
    }

    /// Asks to exit the current state and resume the one that was suspended last, for which no system on entry runs.
    /// Nothing comes of it if none is suspended.
    pub fn pop(&mut self) {
        self.requested = Some(StateChange::Pop);
    }
}

impl<S: Clone> Clone for State<S> {
    fn clone(&self) -> Self {
        Self {
            current: self.current.clone(),
            suspended: self.suspended.clone(),
            is_entered: self.is_entered,
            requested: self.requested.clone(),
            under_way: self.under_way.clone(),
        }
    }

    // The derived one would allocate a new list in each snapshot and restore.
    fn clone_from(&mut self, source: &Self) {
        self.current.clone_from(&source.current);
        self.suspended.clone_from(&source.suspended);
        self.is_entered = source.is_entered;
        self.requested.clone_from(&source.requested);
        self.under_way.clone_from(&source.under_way);
    }
}

impl World {
    /// The `S` that the world is in. It has none until its first tick, [`prepare`](crate::Schedule::prepare) or
    /// [`set_state`](Self::set_state).
    pub fn state<S: Any + PartialEq + Send + Sync>(&self) -> Result<&S, Error> {
        self.singleton().map(State::get)
    }

    /// As [`State::set`]. Before the first tick, this chooses the state that the world starts in.
    pub fn set_state<S: Any + PartialEq + Send + Sync>(&mut self, next: S) {
        match self.singleton_mut::<State<S>>() {
            Ok(state) if state.is_entered => state.set(next),
            _ => _ = self.set_singleton(State::new(next)),
        }
    }
}

impl Commands<'_> {
    /// Records [`World::set_state`]. It takes its place among other requests when the commands are applied.
    pub fn set_state<S: Any + PartialEq + Send + Sync>(&mut self, next: S) {
        self.run(move |world| world.set_state(next));
    }
}

impl CommandBuffer {
    /// Records [`World::set_state`]. It takes its place among other requests when the commands are applied.
    pub fn set_state<S: Any + PartialEq + Send + Sync>(&mut self, next: S) {
        self.run(move |world| world.set_state(next));
    }
}
