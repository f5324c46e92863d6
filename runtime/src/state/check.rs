//! The determinism check: a serial and a parallel run in lockstep, and a search for the system that parts them.

use super::registry::Kind;
use super::{Difference, Registry, Snapshot, StateError};
use crate::parallel::{Dispatch, Parallel};
use crate::schedule::Schedule;
use crate::system::{AccessKey, SystemId};
use crate::world::World;
use heddle_scheduler::Mode;

/// The threads of the parallel run, if its schedule has only one.
const THREADS: usize = 4;
/// A race need not show every time, so a replay counts as sound only after this many agree.
const ATTEMPTS: usize = 16;

/// Runs a simulation serially and in parallel, and fails with [`StateError::Diverged`] if the states ever differ.
///
/// `build` is called once for each run. The two take `ticks` ticks of `delta` seconds, and are compared after each.
/// The tick that differs is then replayed with ever fewer systems, to name the first whose result differs: one that
/// reads a clock or shares an atomic, say. Passing is evidence, not proof, since a race may not show.
///
/// ```
/// # use heddle_ecs::prelude::*;
/// # use heddle_ecs::{StateError, check_determinism};
/// # use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
/// static TICKETS: AtomicU64 = AtomicU64::new(0);
///
/// fn draw_ticket(mut ticket: ResMut<u64>) {
///     *ticket = TICKETS.fetch_add(1, Relaxed);
/// }
///
/// let mut registry = Registry::new();
/// registry.singleton::<u64>("ticket").hashed();
/// let result = check_determinism(&registry, 100, 1.0, || {
///     let (mut world, mut schedule) = (World::new(), Schedule::new());
///     world.set_singleton(0u64);
///     schedule.add(draw_ticket).unwrap();
///     (world, schedule)
/// });
/// assert!(matches!(result, Err(StateError::Diverged { tick: 0, system: Some(name), .. }) if name == "draw_ticket"));
/// ```
pub fn check_determinism(
    registry: &Registry,
    ticks: u64,
    delta: f32,
    mut build: impl FnMut() -> (World, Schedule),
) -> Result<(), StateError> {
    let runs = [build(), build()].map(|(world, schedule)| CheckedRun { world, schedule, before: Snapshot::new() });
    let mut lockstep = Lockstep { runs, registry, delta };
    let [serial, parallel] = &mut lockstep.runs;
    serial.schedule.set_parallel(Parallel::with_threads(1)?);
    if cfg!(feature = "parallel") && parallel.schedule.parallel().threads() == 1 {
        parallel.schedule.set_parallel(Parallel::with_threads(THREADS)?);
    }
    parallel.schedule.set_dispatch(Dispatch::Always);

    let first = serial.world.tick_count();
    if let Some(difference) = lockstep.difference()? {
        return Err(StateError::Diverged { tick: first, system: None, difference });
    }
    for tick in (first..=u64::MAX).take(usize::try_from(ticks).unwrap_or(usize::MAX)) {
        for CheckedRun { world, schedule, before } in &mut lockstep.runs {
            schedule.snapshot_into(world, registry, before)?;
            schedule.tick(world, delta)?;
        }
        if let Some(difference) = lockstep.difference()? {
            return Err(StateError::Diverged { tick, system: lockstep.culprit(&difference)?, difference });
        }
    }
    Ok(())
}

/// One of the two runs.
struct CheckedRun {
    world: World,
    schedule: Schedule,
    /// The state before the latest tick.
    before: Snapshot,
}

/// The serial run and the parallel one, which take each tick together.
struct Lockstep<'r> {
    runs: [CheckedRun; 2],
    registry: &'r Registry,
    delta: f32,
}

impl CheckedRun {
    /// Goes back a tick, and lists the systems that may run in it.
    fn rewind(&mut self, registry: &Registry) -> Result<Vec<SystemId>, StateError> {
        self.schedule.restore(&mut self.world, registry, &self.before)?;
        Ok(self.schedule.tree().serial_systems(self.schedule.root())?)
    }
}

impl Lockstep<'_> {
    fn difference(&self) -> Result<Option<Difference>, StateError> {
        let [a, b] = &self.runs;
        if a.schedule.state_hash(&a.world, self.registry)? == b.schedule.state_hash(&b.world, self.registry)? {
            return Ok(None);
        }
        Ok(Some(a.world.diff(&b.world, self.registry)?.unwrap_or_else(Difference::in_schedule)))
    }

    /// Whether the latest tick can diverge with only its first `count` systems.
    fn diverges_with(&mut self, count: usize) -> Result<bool, StateError> {
        for _ in 0..ATTEMPTS {
            for run in &mut self.runs {
                for id in run.rewind(self.registry)?.into_iter().skip(count) {
                    run.schedule.set_enabled(id, false)?;
                }
                // A hook may fail for want of the later systems; the states can be compared all the same.
                _ = run.schedule.tick(&mut run.world, self.delta);
            }
            if self.difference()?.is_some() {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// The name of the first system whose result differs in the latest tick.
    fn culprit(&mut self, difference: &Difference) -> Result<Option<String>, StateError> {
        let systems = self.runs[0].rewind(self.registry)?;
        let culprit = if self.diverges_with(systems.len())? {
            let mut count = systems.len();
            while count > 0 && self.diverges_with(count - 1)? {
                count -= 1;
            }
            systems[..count].last().copied()
        } else {
            // It does not happen again, so all that is known is what differed.
            systems.into_iter().find(|&id| difference.type_name().is_some_and(|name| self.writes(id, name)))
        };
        Ok(culprit.and_then(|id| self.runs[0].schedule.name(id).ok()).map(str::to_owned))
    }

    /// Whether the system `id` declares a write of the type that is registered as `name`.
    fn writes(&self, id: SystemId, name: &str) -> bool {
        let tree = self.runs[0].schedule.tree();
        let Some(unit) = tree.get(id).ok().and_then(|node| node.system()) else { return false };
        tree.runnables()[unit].access().claims().claims().iter().filter(|claim| claim.mode == Mode::Write).any(
            |claim| {
                let key = match claim.key {
                    AccessKey::Component(ty) => (Kind::Component, ty.id()),
                    AccessKey::Singleton(ty) => (Kind::Singleton, ty.id),
                    _ => return false,
                };
                self.registry.entries.get(&key).is_some_and(|entry| entry.name == name)
            },
        )
    }
}
