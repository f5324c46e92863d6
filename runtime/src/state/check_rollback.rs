//! The rollback check: every tick is run again after rewinds, and a search finds the system that makes it differ.

use super::{Difference, Registry, Snapshot, StateError};
use crate::schedule::Schedule;
use crate::world::World;
use std::any::Any;

/// How many ticks each rewind goes back.
const DEPTH: u64 = 8;

/// Checks that a simulation comes out the same after a rewind, and fails with [`StateError::NotRepeatable`] if not.
///
/// It takes `ticks` ticks of `delta` seconds. In each, systems can read what `input` makes of the tick's number as a
/// singleton, as in a [timeline](crate::rollback::Timeline). After each, it goes back eight ticks and runs them again. If one differs,
/// `build` is called a few more times, to name the first system whose result does: one that keeps a count in a
/// [`Local`](crate::Local), say, which no snapshot holds.
///
/// ```
/// # use heddle_ecs::prelude::*;
/// # use heddle_ecs::{StateError, check_rollback};
/// fn count_waves(mut waves: Local<u64>, mut strength: ResMut<u64>) {
///     *waves += 1;
///     *strength += *waves;
/// }
///
/// let mut registry = Registry::new();
/// registry.singleton::<u64>("strength").hashed();
/// let result = check_rollback(&registry, 100, 1.0, |_tick| (), || {
///     let (mut world, mut schedule) = (World::new(), Schedule::new());
///     world.set_singleton(0u64);
///     schedule.add(count_waves).unwrap();
///     (world, schedule)
/// });
/// assert!(matches!(result, Err(StateError::NotRepeatable { system: Some(name), .. }) if name == "count_waves"));
/// ```
pub fn check_rollback<I: Any + Send + Sync>(
    registry: &Registry,
    ticks: u64,
    delta: f32,
    input: impl Fn(u64) -> I,
    build: impl FnMut() -> (World, Schedule),
) -> Result<(), StateError> {
    let tick =
        |world: &mut World, schedule: &mut Schedule| schedule.tick_with_input(world, delta, input(world.tick_count()));
    let mut check = Check { registry, tick: &tick, build };
    let mut trial = check.start()?;
    let mut first_hashes = Vec::new();
    for step in steps().take_while(|step| step.newest < ticks) {
        trial.take(step)?;
        let hash = trial.hash()?;
        if step.is_first_run {
            first_hashes.push(hash);
        } else if first_hashes[step.tick as usize] != hash {
            return Err(check.explain(step)?);
        }
    }
    Ok(())
}

/// One run of one tick. Ticks count from the start of the check.
#[derive(Clone, Copy, PartialEq)]
struct Step {
    tick: u64,
    /// The latest tick that has been run.
    newest: u64,
    is_first_run: bool,
}

/// Each tick's first run, followed by new runs of the latest ticks up to it.
fn steps() -> impl Iterator<Item = Step> {
    (0..u64::MAX).flat_map(|newest| {
        let again = (newest + 1).saturating_sub(DEPTH)..=newest;
        let first = Step { tick: newest, newest, is_first_run: true };
        std::iter::once(first).chain(again.map(move |tick| Step { tick, newest, is_first_run: false }))
    })
}

/// Runs the next tick with its input.
type Tick<'a> = &'a dyn Fn(&mut World, &mut Schedule) -> Result<(), StateError>;

struct Check<'r, Build> {
    registry: &'r Registry,
    tick: Tick<'r>,
    build: Build,
}

/// One simulation, which takes the steps.
struct Trial<'r> {
    registry: &'r Registry,
    tick: Tick<'r>,
    world: World,
    schedule: Schedule,
    first_tick: u64,
    /// The state before each of the latest ticks.
    ring: [Snapshot; DEPTH as usize],
}

impl Trial<'_> {
    /// Brings the simulation to where `step` begins.
    fn prepare(&mut self, step: Step) -> Result<(), StateError> {
        let before = &mut self.ring[(step.tick % DEPTH) as usize];
        if step.is_first_run {
            self.schedule.snapshot_into(&self.world, self.registry, before)
        } else if self.world.tick_count() != self.first_tick + step.tick {
            self.schedule.restore(&mut self.world, self.registry, before)
        } else {
            Ok(())
        }
    }

    fn take(&mut self, step: Step) -> Result<(), StateError> {
        self.prepare(step)?;
        (self.tick)(&mut self.world, &mut self.schedule)
    }

    fn hash(&self) -> Result<u64, StateError> {
        self.schedule.state_hash(&self.world, self.registry)
    }
}

impl<'r, Build: FnMut() -> (World, Schedule)> Check<'r, Build> {
    fn start(&mut self) -> Result<Trial<'r>, StateError> {
        let (mut world, mut schedule) = (self.build)();
        // As in a timeline, no rewind goes back to before the systems were set up.
        schedule.prepare(&mut world)?;
        let first_tick = world.tick_count();
        Ok(Trial { registry: self.registry, tick: self.tick, world, schedule, first_tick, ring: Default::default() })
    }

    /// A new trial that has taken every step before `last`, and then `last` with only its first `count` systems. What a
    /// system remembers cannot be rewound, so a new trial is the only way to have it remember the same again.
    fn run_up_to(&mut self, last: Step, count: usize) -> Result<Trial<'r>, StateError> {
        let mut trial = self.start()?;
        for step in steps().take_while(|&step| step != last) {
            trial.take(step)?;
        }
        trial.prepare(last)?;
        for id in trial.schedule.tree().serial_systems(trial.schedule.root())?.into_iter().skip(count) {
            trial.schedule.set_enabled(id, false)?;
        }
        // A hook may fail for want of the later systems; the states can be compared all the same.
        _ = (self.tick)(&mut trial.world, &mut trial.schedule);
        Ok(trial)
    }

    /// How `step` differs from the first run of its tick, if both have only their first `count` systems.
    fn difference(&mut self, step: Step, count: usize) -> Result<Option<Difference>, StateError> {
        let first = self.run_up_to(Step { newest: step.tick, is_first_run: true, ..step }, count)?;
        let again = self.run_up_to(step, count)?;
        if first.hash()? == again.hash()? {
            return Ok(None);
        }
        Ok(Some(first.world.diff(&again.world, self.registry)?.unwrap_or_else(Difference::in_schedule)))
    }

    /// The error that names the first system whose result differs in `step`.
    fn explain(&mut self, step: Step) -> Result<StateError, StateError> {
        let trial = self.run_up_to(step, usize::MAX)?;
        let tick = trial.first_tick + step.tick;
        let systems = trial.schedule.tree().serial_systems(trial.schedule.root())?;
        let Some(mut difference) = self.difference(step, usize::MAX)? else {
            let difference = Difference::general("it did not happen again, so it may be a race or depend on a clock");
            return Ok(StateError::NotRepeatable { tick, system: None, difference });
        };
        // The tick differs with `enough` systems, and agrees with any fewer than `least`.
        let mut least = 0;
        let mut enough = systems.len();
        while least < enough {
            let middle = least.midpoint(enough);
            match self.difference(step, middle)? {
                Some(found) => {
                    enough = middle;
                    difference = found;
                }
                None => least = middle + 1,
            }
        }
        let system = systems[..enough].last().and_then(|&id| trial.schedule.name(id).ok()).map(str::to_owned);
        Ok(StateError::NotRepeatable { tick, system, difference })
    }
}
