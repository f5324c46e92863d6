//! One way to tick, snapshot and save several worlds, whether a schedule or a runtime does it.

use super::types::REGISTRY;
use crate::program::{Tick, Troubles};
use heddle_ecs::prelude::*;
use heddle_ecs::{Error, Format, Runtime, Save, Snapshot, StateError, WorldId};

pub enum Host {
    InTurn(Box<Schedule>, Vec<World>),
    Together(Box<Runtime>, Vec<WorldId>),
}

/// Adds the failures of one run to `troubles`.
fn note_failures(result: Result<(), Error>, troubles: &mut Troubles) -> Result<(), Error> {
    let Err(Error::Systems { failures, .. }) = result else { return result };
    for failure in &failures {
        let text = failure.to_string();
        if text.contains("require") {
            troubles.has_refusals = true;
        } else {
            troubles.failures.push(text);
        }
    }
    Ok(())
}

impl Host {
    pub fn new(schedule: Schedule, worlds: Vec<World>, is_hosted: bool) -> Result<Self, Error> {
        if !is_hosted {
            return Ok(Self::InTurn(Box::new(schedule), worlds));
        }
        let mut runtime = Runtime::new(schedule);
        let ids = worlds.into_iter().map(|world| runtime.add_world(world)).collect::<Result<_, _>>()?;
        runtime.start_up()?;
        Ok(Self::Together(Box::new(runtime), ids))
    }

    pub fn world(&mut self, number: usize) -> &mut World {
        match self {
            Self::InTurn(_, worlds) => &mut worlds[number],
            Self::Together(runtime, ids) => runtime.world_mut(ids[number]).unwrap(),
        }
    }

    pub fn edit(&mut self, edit: impl FnOnce(&mut Schedule) -> Result<(), Error>) -> Result<(), Error> {
        match self {
            Self::InTurn(schedule, _) => edit(schedule),
            Self::Together(runtime, _) => runtime.edit_schedule(edit),
        }
    }

    /// Ticks every world once. It calls `after_run` after each run, and `before_end` just before the last world's tick
    /// ends.
    pub fn tick(
        &mut self,
        tick: &Tick,
        mut after_run: impl FnMut(),
        mut before_end: impl FnMut(&mut Schedule) -> Result<(), Error>,
    ) -> Result<Troubles, Error> {
        let mut troubles = Troubles::default();
        match self {
            Self::InTurn(schedule, worlds) => {
                let last = worlds.len() - 1;
                for (number, world) in worlds.iter_mut().enumerate() {
                    schedule.begin_tick(world, tick.delta)?;
                    for &mask in &tick.runs {
                        note_failures(schedule.run(world, Mask::new(mask)), &mut troubles)?;
                        after_run();
                    }
                    if number == last {
                        before_end(schedule)?;
                    }
                    schedule.end_tick(world)?;
                    troubles.skipped_commands += schedule.skipped_commands();
                }
            }
            Self::Together(runtime, _) => {
                runtime.begin_tick(tick.delta)?;
                for &mask in &tick.runs {
                    note_failures(runtime.run(Mask::new(mask)), &mut troubles)?;
                    after_run();
                }
                runtime.edit_schedule(before_end)?;
                runtime.end_tick()?;
                troubles.skipped_commands = runtime.schedule().skipped_commands();
            }
        }
        Ok(troubles)
    }

    pub fn snapshot_into(&self, number: usize, snapshot: &mut Snapshot) -> Result<(), StateError> {
        match self {
            Self::InTurn(schedule, worlds) => schedule.snapshot_into(&worlds[number], &REGISTRY, snapshot),
            Self::Together(runtime, ids) => runtime.snapshot_world_into(ids[number], &REGISTRY, snapshot),
        }
    }

    pub fn restore(&mut self, number: usize, snapshot: &Snapshot) -> Result<(), StateError> {
        match self {
            Self::InTurn(schedule, worlds) => schedule.restore(&mut worlds[number], &REGISTRY, snapshot),
            Self::Together(runtime, ids) => runtime.restore_world(ids[number], &REGISTRY, snapshot),
        }
    }

    pub fn save(&self, number: usize, format: Format) -> Result<Save, StateError> {
        match self {
            Self::InTurn(schedule, worlds) => schedule.save(&worlds[number], &REGISTRY, format),
            Self::Together(runtime, ids) => runtime.save_world(ids[number], &REGISTRY, format),
        }
    }

    pub fn load(&mut self, number: usize, save: &Save) -> Result<(), StateError> {
        match self {
            Self::InTurn(schedule, worlds) => schedule.load(&mut worlds[number], &REGISTRY, save),
            Self::Together(runtime, ids) => runtime.load_world(ids[number], &REGISTRY, save),
        }
    }
}
