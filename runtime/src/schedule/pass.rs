//! Systems that only look at a world.
//!
//! A pass leaves no trace in the world, not even a registered type. So it sets its systems' parameters up anew for each
//! run, and refuses those that must be tracked from one run to the next.

use super::Schedule;
use super::program::{Plan, ProgramStep, StepResources};
use super::tree::{Presence, RunSelection, Tree};
use super::worlds::{KnownWorld, SystemStates};
use crate::base::Error;
use crate::parallel::Parallel;
use crate::system::param::PassOutput;
use crate::system::{CallPoint, HookPoint, IntoSystem, IntoSystems, StepContext, SystemId, TypeKey};
use crate::world::World;
use heddle_storage::Mask;
use std::any::Any;
use std::marker::PhantomData;

/// Systems that look at a world and cannot change it: no tick passes, and no hash changes. Use one to draw, or to
/// gather figures, as often as you like.
///
/// The systems are ordered, and run in parallel, as in a [`Schedule`]. They put their results in the pass's
/// [`Output`](crate::Output), which is an `O`.
///
/// ```
/// use heddle_ecs::prelude::*;
/// use heddle_ecs::{Output, Pass};
///
/// #[derive(Component)]
/// struct Letter(char);
///
/// fn draw(letters: Query<&Letter>, mut screen: Output<String>) {
///     screen.clear();
///     for letter in &letters {
///         screen.push(letter.0);
///     }
/// }
///
/// let mut world = World::new();
/// world.spawn_batch([Letter('h'), Letter('i')]);
///
/// let mut pass = Pass::new(String::new());
/// pass.add(draw)?;
/// pass.run(&world)?;
/// assert_eq!(pass.output(), "hi");
/// # Ok::<(), heddle_ecs::Error>(())
/// ```
pub struct Pass<O = ()> {
    schedule: Schedule,
    output: PhantomData<O>,
}

impl<O: Any + Send + Sync> Pass<O> {
    /// An empty pass that runs on every core, and whose systems write to `output`.
    pub fn new(output: O) -> Self {
        let mut schedule = Schedule::new();
        schedule.host.set(PassOutput(output));
        Self { schedule, output: PhantomData }
    }

    /// Adds a system or group as the last member.
    ///
    /// It is refused if it could change the world, or if it asks what has happened since its last run, as `Events` and
    /// `Changed` do. A pass sees only the present state.
    pub fn add<M>(&mut self, system: impl IntoSystem<M>) -> Result<SystemId, Error> {
        let added = self.schedule.add_all_checked(vec![system.into_system()], check_only_looks::<O>)?;
        Ok(added[0])
    }

    /// Adds several systems or groups as the last members, and returns their ids. If one is refused, none is added.
    pub fn add_all<M>(&mut self, systems: impl IntoSystems<M>) -> Result<Vec<SystemId>, Error> {
        self.schedule.add_all_checked(systems.into_systems(), check_only_looks::<O>)
    }

    /// Runs every system once on `world`, which may be another world each time.
    ///
    /// [`Time`](crate::Time) gives the world's count of ticks and its elapsed time, with a delta of zero. If a system
    /// returns an error or panics, the others still run, and [`Error::Systems`] names it.
    pub fn run(&mut self, world: &World) -> Result<(), Error> {
        self.schedule.look_at(world)
    }

    /// What the systems have written.
    pub fn output(&self) -> &O {
        &self.schedule.host.get::<PassOutput<O>>().expect("a pass always has its output").0
    }

    /// The output, to clear it or to hand the systems something, such as the size of the window.
    pub fn output_mut(&mut self) -> &mut O {
        &mut self.schedule.host.get_mut::<PassOutput<O>>().expect("a pass always has its output").0
    }

    /// Switches a system or group on or off.
    pub fn set_enabled(&mut self, id: SystemId, enabled: bool) -> Result<(), Error> {
        self.schedule.set_enabled(id, enabled)
    }

    /// Runs on other threads from now on, such as those of a schedule. No result changes.
    pub fn set_parallel(&mut self, parallel: Parallel) {
        self.schedule.set_parallel(parallel);
    }

    /// The serial order of the systems, and what each waits for.
    pub fn plan(&self) -> Result<Plan, Error> {
        self.schedule.plan()
    }
}

impl<O> std::fmt::Debug for Pass<O> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_tuple("Pass").field(&self.schedule).finish()
    }
}

/// Refuses the first system or group at or below `added` that has no place in a pass with the output `O`.
fn check_only_looks<O: Any>(schedule: &Schedule, added: SystemId) -> Result<(), Error> {
    let tree = schedule.tree();
    for id in tree.walk(added) {
        let refuse = |reason| Err(Error::InvalidSystem { system: tree[id].name.clone(), reason });
        if tree[id].fixed_step().is_some() {
            return refuse("no time passes in a `Pass`, so its groups take no steps");
        }
        if has_any_hook(tree, id) {
            return refuse("a `Pass` runs no hooks; do that work before or after `run`");
        }
        for runnable in tree[id].runnables() {
            if let Some(reason) = tree.runnables()[runnable].access().unfit_for_pass(TypeKey::of::<O>()) {
                return refuse(reason);
            }
        }
    }
    Ok(())
}

fn has_any_hook(tree: &Tree, id: SystemId) -> bool {
    let has_setup = |point| tree.instance(id).is_some_and(|system| system.has_setup(point));
    tree.has_hook(id, HookPoint::Begin)
        || tree.has_hook(id, HookPoint::End)
        || has_setup(CallPoint::Awake)
        || has_setup(CallPoint::AddWorld)
}

impl Schedule {
    /// Runs systems that have all passed [`check_only_looks`].
    fn look_at(&mut self, world: &World) -> Result<(), Error> {
        self.build()?;
        let mut known = KnownWorld::of(world);
        known.fit(self.program.layout());
        let mut worldless = SystemStates::default();
        for id in self.tree.walk(self.tree.root()).collect::<Vec<_>>() {
            if self.tree[id].presence != Presence::Awake {
                self.tree.set_presence(id, Presence::Awake);
            }
            for id in self.tree[id].runnables() {
                let runnable = &self.tree.runnables()[id];
                let states = if runnable.uses_world() { known.states_mut() } else { &mut worldless };
                states.insert(id, runnable.new_state_to_look_at(world));
            }
        }
        self.tree.latch_switches();
        self.tree.select(RunSelection::Mask(Mask::ALL));

        let context = StepContext {
            host: &self.host,
            parallel: &self.parallel,
            number: Default::default(),
            tick: Default::default(),
        };
        let mut resources = StepResources {
            context,
            runnables: self.tree.runnables_mut(),
            worldless: &mut worldless,
            observer: None,
            failures: &mut self.log.failures,
        };
        for step in self.program.steps_mut() {
            let ProgramStep::Jobs(segment) = step else { unreachable!("systems that only look need no barrier") };
            segment.look_at(&mut resources, &mut known, world, self.clock.time_on(Some(world)));
        }
        self.log.failures.report()
    }
}
