//! Carries out changes of state, with ordinary systems in one ordinary group.
//!
//! The group has one member group for each [`ChangeStep`], shared by all types of state. A group's commands are applied
//! at its end, so every exit is complete before any entity is despawned, and that before any entry. Nothing here is
//! known to the tick, which is why states are deterministic, profiled and saved as all other systems are.

use super::{ScopedTo, State, StateChange};
use crate::base::{Error, SystemResult, short};
use crate::schedule::Schedule;
use crate::system::param::{Res, ResMut};
use crate::system::{Group, IntoSystem, Label, SetupHook, System, SystemConfig, SystemId};
use crate::world::World;
use heddle_storage::{Entity, Filter};
use std::any::{Any, TypeId, type_name};

/// The steps of a change, in order.
#[derive(Clone, Copy)]
enum ChangeStep {
    /// Each type's request becomes its change under way. One that is made later waits for the next tick.
    Begin,
    Exit,
    /// The states change, and the entities that are scoped to those that were exited are despawned.
    Switch,
    Enter,
    End,
}

impl ChangeStep {
    const ALL: [Self; 5] = [Self::Begin, Self::Exit, Self::Switch, Self::Enter, Self::End];

    fn group_name(self) -> &'static str {
        match self {
            Self::Begin => "begin state changes",
            Self::Exit => "exit states",
            Self::Switch => "switch states",
            Self::Enter => "enter states",
            Self::End => "end state changes",
        }
    }
}

impl<S: Clone + PartialEq> State<S> {
    fn begin_change(&mut self) {
        if !self.is_entered {
            self.under_way = Some(StateChange::Set(self.current.clone()));
            return;
        }
        self.under_way = self.requested.take().filter(|change| match change {
            StateChange::Set(_) => true,
            StateChange::Push(next) => !self.contains(next),
            StateChange::Pop => !self.suspended.is_empty(),
        });
    }

    fn is_exiting(&self, state: &S) -> bool {
        match self.under_way {
            Some(StateChange::Set(_)) => self.is_entered && self.contains(state),
            Some(StateChange::Pop) => self.current == *state,
            Some(StateChange::Push(_)) | None => false,
        }
    }

    fn is_entering(&self, state: &S) -> bool {
        matches!(&self.under_way, Some(StateChange::Set(next) | StateChange::Push(next)) if next == state)
    }

    fn switch(&mut self) {
        match self.under_way.clone() {
            Some(StateChange::Set(next)) => {
                self.suspended.clear();
                self.current = next;
            }
            Some(StateChange::Push(next)) => self.suspended.push(std::mem::replace(&mut self.current, next)),
            Some(StateChange::Pop) => {
                if let Some(resumed) = self.suspended.pop() {
                    self.current = resumed;
                }
            }
            None => return,
        }
        self.is_entered = true;
    }
}

/// The first step of a change.
struct BeginChange<S> {
    initial: S,
}

impl<S: Any + Clone + PartialEq + Send + Sync> BeginChange<S> {
    fn provide_state(&self, world: &mut World) {
        if !world.has_singleton::<State<S>>() {
            world.set_singleton(State::new(self.initial.clone()));
        }
    }
}

impl<S: Any + Clone + PartialEq + Send + Sync> System for BeginChange<S> {
    type Params<'w> = &'w mut World;

    // A system that comes before the group of states needs the state in the first tick too.
    const ON_ADD_WORLD: Option<SetupHook<Self>> = Some(|begin, world| {
        begin.provide_state(world);
        Ok(())
    });

    fn update(&mut self, world: &mut World) -> SystemResult {
        // A load of a save that has no state takes it away again.
        self.provide_state(world);
        world.singleton_mut::<State<S>>()?.begin_change();
        Ok(())
    }
}

fn switch_state<S: Any + Clone + PartialEq + Send + Sync>(world: &mut World) -> Result<(), Error> {
    let state = world.singleton::<State<S>>()?;
    if state.under_way.is_none() {
        return Ok(());
    }
    let mut doomed = Vec::new();
    let everywhere = Filter::new().include_disabled();
    for (entity, scope) in world.query::<(Entity, &ScopedTo<S>)>().matching(&everywhere).iter() {
        if state.is_exiting(&scope.0) {
            doomed.push(entity);
        }
    }
    world.singleton_mut::<State<S>>()?.switch();
    world.despawn_each(doomed, World::despawn_tree)
}

/// Gives `system` a label that no name or function can have, by which it is found again.
fn marked<Marker: Any>(mut system: SystemConfig) -> SystemConfig {
    system.labels.push(Label::Code(TypeId::of::<Marker>()));
    system
}

/// Puts the latest run condition first, so that the user's own are not asked at every tick.
fn latest_condition_first(mut system: SystemConfig) -> SystemConfig {
    system.conditions.rotate_right(1);
    system
}

impl Schedule {
    /// Gives each world that this schedule ticks a [`State<S>`], which starts as `initial`.
    ///
    /// Changes of every type of state are carried out by one group, named `states`, whose id this returns. It is put
    /// first in the root. It is an error to add one type twice.
    pub fn add_state<S: Any + Clone + PartialEq + Send + Sync>(&mut self, initial: S) -> Result<SystemId, Error> {
        let name = short(type_name::<S>());
        if self.find_marked::<State<S>>().is_some() {
            return Err(Error::InvalidSystem { system: name, reason: "this type of state was added already" });
        }
        let begin = BeginChange { initial };
        let end = |mut state: ResMut<'_, State<S>>| state.under_way = None;
        self.add_to_step(ChangeStep::Begin, marked::<State<S>>(begin.named(format!("begin change of {name}"))))?;
        self.add_to_step(ChangeStep::Switch, switch_state::<S>.named(format!("switch {name}")))?;
        self.add_to_step(ChangeStep::End, end.named(format!("end change of {name}")))?;
        self.states_group()
    }

    /// Adds a system or group that runs once each time a world enters `state`, after all exits.
    ///
    /// Its commands are applied before the rest of the tick. A restore or load does not enter a state.
    pub fn on_enter<S: Any + Clone + PartialEq + Send + Sync, M>(
        &mut self,
        state: S,
        system: impl IntoSystem<M>,
    ) -> Result<SystemId, Error> {
        let system = system.run_if(move |present: Res<'_, State<S>>| present.is_entering(&state));
        self.add_to_step(ChangeStep::Enter, latest_condition_first(system))
    }

    /// Adds a system or group that runs once each time a world exits `state`, while its scoped entities still live.
    pub fn on_exit<S: Any + Clone + PartialEq + Send + Sync, M>(
        &mut self,
        state: S,
        system: impl IntoSystem<M>,
    ) -> Result<SystemId, Error> {
        let system = system.run_if(move |present: Res<'_, State<S>>| present.is_exiting(&state));
        self.add_to_step(ChangeStep::Exit, latest_condition_first(system))
    }

    fn find_marked<Marker: Any>(&self) -> Option<SystemId> {
        let label = Label::Code(TypeId::of::<Marker>());
        self.tree.walk(self.root()).find(|&id| self.tree[id].has_label(&label))
    }

    /// The group of all changes of state, which is made if there is none.
    fn states_group(&mut self) -> Result<SystemId, Error> {
        if let Some(group) = self.find_marked::<ChangeStep>() {
            return Ok(group);
        }
        let mut group = Group::new("states");
        for step in ChangeStep::ALL {
            group = group.add(Group::new(step.group_name()));
        }
        self.insert(self.root(), 0, marked::<ChangeStep>(group.into_system()))
    }

    fn add_to_step(&mut self, step: ChangeStep, system: SystemConfig) -> Result<SystemId, Error> {
        let states = self.states_group()?;
        let is_step = |&id: &SystemId| self.name(id).is_ok_and(|name| name == step.group_name());
        let group = self.members(states)?.iter().copied().find(is_step).ok_or(Error::UnknownSystem)?;
        self.add_to(group, system)
    }
}
