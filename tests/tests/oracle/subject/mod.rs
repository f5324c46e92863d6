//! Runs a program on Heddle.

#[macro_use]
mod types;

mod features;
mod followers;
mod host;
mod orders;
mod systems;
mod tree;
mod witness;
mod worlds;

pub use witness::Paths;

use crate::program::*;
use followers::Followers;
use heddle_ecs::prelude::*;
use heddle_ecs::{Dispatch, Error, Format, Snapshot};
use host::Host;
use tree::Builder;
use types::{Baton, Notes, REGISTRY};
use witness::Witness;

pub type Failed = Box<dyn std::error::Error>;

/// How one run of a program differs from the others.
pub struct Manner<'a> {
    pub threads: &'a Parallel,
    pub is_profiled: bool,
    pub is_interrupted: bool,
}

pub struct Report {
    pub outcome: Outcome,
    /// What the model leaves open, and all runs must agree on.
    pub unmodelled: Vec<Fact>,
}

struct Run<'p> {
    program: &'p Program,
    manner: Manner<'p>,
    builder: Builder,
    host: Host,
    tree: Tree<'p>,
    /// The edits so far, with which a new schedule gets the same tree.
    changes: Vec<TreeChange<'p>>,
    /// One for each world, filled again before every tick if the run is to rewind.
    snapshots: Vec<Snapshot>,
    followers: Vec<Followers>,
}

pub fn run(program: &Program, manner: Manner<'_>, paths: &mut Paths) -> Result<Report, Failed> {
    let mut run = Run::new(program, manner)?;
    let outcome = Outcome { facts: vec![Vec::new(); program.worlds], troubles: Vec::new() };
    let mut report = Report { outcome, unmodelled: Vec::new() };
    for (number, tick) in program.ticks.iter().enumerate() {
        if run.manner.is_interrupted {
            run.interrupt(number == program.trial.tick % program.ticks.len())?;
        }
        report.outcome.troubles.push(run.tick(number as u64, tick, paths)?);
        run.add_facts(number as u64, &mut report)?;
    }
    Ok(report)
}

fn new_schedule(program: &Program, manner: &Manner<'_>, builder: &mut Builder) -> Result<Schedule, Error> {
    let mut schedule = Schedule::with_threads(1)?;
    schedule.set_parallel(manner.threads.clone());
    schedule.set_dispatch(Dispatch::Always);
    schedule.set_profiling(manner.is_profiled);
    builder.fill(&mut schedule, &program.root)?;
    Ok(schedule)
}

impl<'p> Run<'p> {
    fn new(program: &'p Program, manner: Manner<'p>) -> Result<Self, Error> {
        let populated = (0..program.worlds).map(|number| worlds::populated(program, number));
        let (worlds, mut founders): (Vec<_>, Vec<_>) = populated.collect::<Result<_, _>>()?;
        let witness = Witness::new(manner.threads.threads(), program.trial.stalls);
        let mut builder = Builder { founders: founders.remove(0), witness, systems: 0 };
        let host = Host::new(new_schedule(program, &manner, &mut builder)?, worlds, program.is_hosted)?;
        let (tree, snapshots) = (Tree::new(&program.root), vec![Snapshot::default(); program.worlds]);
        Ok(Self { program, manner, builder, host, tree, changes: Vec::new(), snapshots, followers: Vec::new() })
    }

    fn tick(&mut self, number: u64, tick: &'p Tick, paths: &mut Paths) -> Result<Troubles, Error> {
        self.host.edit(|schedule| {
            for (name, node) in &self.tree.nodes {
                if let Some(pause) = node.disabled_in_tick {
                    schedule.set_enabled(tree::id_of(schedule, name), pause != number)?;
                }
            }
            Ok(())
        })?;

        // With several worlds, or once systems have moved, one may be met twice in a run for other reasons than tiling.
        let mut ignored = Paths::default();
        let paths = if self.program.worlds == 1 && self.changes.is_empty() { paths } else { &mut ignored };
        let witness = self.builder.witness.clone();
        let first_change = self.changes.len();
        self.changes.extend(tick.edits.iter().filter_map(|edit| self.tree.edit(edit)));
        let mut edit = |schedule: &mut Schedule| {
            self.changes[first_change..].iter().try_for_each(|change| self.builder.change(schedule, change))
        };
        let edit_if_early = |schedule: &mut Schedule| if tick.edits_early { edit(schedule) } else { Ok(()) };
        let troubles = self.host.tick(tick, || witness.testify(paths), edit_if_early)?;
        if !tick.edits_early {
            self.host.edit(edit)?;
        }
        Ok(troubles)
    }

    fn add_facts(&mut self, tick: u64, report: &mut Report) -> Result<(), Failed> {
        for (number, facts) in report.outcome.facts.iter_mut().enumerate() {
            let world = self.host.world(number);
            let [modelled, unmodelled] = world.singleton::<Notes>()?.take();
            facts.push(Fact::Tick(tick));
            facts.extend(by_name(modelled));
            facts.extend(worlds::facts(world)?);
            report.unmodelled.push(Fact::Tick(tick));
            report.unmodelled.extend(by_name(unmodelled));
            report.unmodelled.push(Fact::Note("state hash".to_owned(), vec![world.state_hash(&REGISTRY)?]));
            if let Some(followers) = self.followers.get_mut(number) {
                followers.follow(world)?;
            }
        }
        Ok(())
    }

    /// Does what the trial asks for before a tick. `is_due` holds for one tick of the program.
    fn interrupt(&mut self, is_due: bool) -> Result<(), Failed> {
        match self.program.trial.interruption {
            Interruption::Rewind { detour, shrinks } => {
                for (number, snapshot) in self.snapshots.iter_mut().enumerate() {
                    self.host.snapshot_into(number, snapshot)?;
                }
                if is_due {
                    self.stray_and_rewind(detour, shrinks)?;
                }
            }
            Interruption::Load { is_json } if is_due => {
                self.save_and_load(if is_json { Format::Json } else { Format::Binary })?
            }
            Interruption::Followers if is_due => {
                for _ in 0..self.program.worlds {
                    self.followers.push(Followers::new()?);
                }
            }
            _ => {}
        }
        Ok(())
    }

    fn batons(&mut self) -> Vec<Baton> {
        (0..self.program.worlds).map(|number| *self.host.world(number).singleton().unwrap()).collect()
    }

    fn stray_and_rewind(&mut self, ticks: usize, shrinks: bool) -> Result<(), Failed> {
        let batons = self.batons();
        let detour = Tick { delta: 0.3, runs: vec![u64::MAX], edits: Vec::new(), edits_early: false };
        for _ in 0..ticks {
            self.host.tick(&detour, || self.builder.witness.testify(&mut Paths::default()), |_| Ok(()))?;
        }
        for (number, baton) in batons.into_iter().enumerate() {
            if shrinks {
                self.host.world(number).shrink();
            }
            self.host.world(number).singleton::<Notes>()?.take();
            self.host.restore(number, &self.snapshots[number])?;
            self.host.world(number).set_singleton(baton);
        }
        Ok(())
    }

    fn save_and_load(&mut self, format: Format) -> Result<(), Failed> {
        let mut schedule = new_schedule(self.program, &self.manner, &mut self.builder)?;
        for change in &self.changes {
            self.builder.change(&mut schedule, change)?;
        }
        let mut worlds = Vec::new();
        for baton in self.batons() {
            let mut world = World::new();
            worlds::equip(&mut world, self.program, baton);
            worlds.push(world);
        }
        let mut host = Host::new(schedule, worlds, self.program.is_hosted)?;
        for number in 0..self.program.worlds {
            host.load(number, &self.host.save(number, format)?)?;
        }
        self.host = host;
        Ok(())
    }
}
