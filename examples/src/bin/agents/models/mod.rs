//! The three models, and what the program needs to know of each. A model's own file knows nothing of the program.

mod schelling;
mod sir;
mod wolves;

use heddle_ecs::prelude::*;
use serde::Serialize;
use serde::de::DeserializeOwned;

pub use schelling::Rules as Schelling;
pub use sir::Rules as Sir;
pub use wolves::Rules as Wolves;

/// The named counts after one step.
pub type Census = Vec<(&'static str, usize)>;

/// How the agents of a step take their turns.
#[derive(Clone, Copy, PartialEq)]
pub enum Activation {
    InTurn,
    AtOnce,
}

/// The rules of a model.
pub trait Model: Copy + Send + Sync + Serialize + DeserializeOwned {
    const TITLE: &str;
    /// The small, the large and the huge rules.
    const SIZES: [Self; 3];
    const REGISTER: fn(&mut Registry);

    fn steps(self) -> u32;
    fn build(self, world: &mut World, schedule: &mut Schedule, activation: Activation) -> SystemResult;
    fn census(world: &World) -> Census;
    /// The figures of a whole run, from the census of each of its steps.
    fn summary(self, steps: &[Census]) -> Vec<(&'static str, f64)>;
}

fn total(steps: &[Census], column: usize) -> f64 {
    steps.iter().map(|census| census[column].1 as f64).sum()
}

impl Model for Schelling {
    const TITLE: &str = "Schelling's segregation model";
    const SIZES: [Self; 3] = [schelling::SMALL, schelling::LARGE, schelling::HUGE];
    const REGISTER: fn(&mut Registry) = schelling::register;

    fn steps(self) -> u32 {
        self.steps
    }

    /// Each move changes what the next agent sees, so they always act in turn.
    fn build(self, world: &mut World, schedule: &mut Schedule, _: Activation) -> SystemResult {
        schelling::build(self, world, schedule)
    }

    fn census(world: &World) -> Census {
        schelling::census(world).into()
    }

    fn summary(self, steps: &[Census]) -> Vec<(&'static str, f64)> {
        vec![("moves", total(steps, 0))]
    }
}

impl Model for Wolves {
    const TITLE: &str = "Wolves and sheep";
    const SIZES: [Self; 3] = [wolves::SMALL, wolves::LARGE, wolves::HUGE];
    const REGISTER: fn(&mut Registry) = wolves::register;

    fn steps(self) -> u32 {
        self.steps
    }

    fn build(self, world: &mut World, schedule: &mut Schedule, activation: Activation) -> SystemResult {
        wolves::build(self, world, schedule, activation == Activation::InTurn)
    }

    fn census(world: &World) -> Census {
        wolves::census(world).into()
    }

    fn summary(self, steps: &[Census]) -> Vec<(&'static str, f64)> {
        let count = steps.len() as f64;
        vec![("mean_sheep", total(steps, 0) / count), ("mean_wolves", total(steps, 1) / count)]
    }
}

impl Model for Sir {
    const TITLE: &str = "An epidemic on a small-world network";
    const SIZES: [Self; 3] = [sir::SMALL, sir::LARGE, sir::HUGE];
    const REGISTER: fn(&mut Registry) = sir::register;

    fn steps(self) -> u32 {
        self.steps
    }

    fn build(self, world: &mut World, schedule: &mut Schedule, _: Activation) -> SystemResult {
        sir::build(self, world, schedule)
    }

    fn census(world: &World) -> Census {
        sir::census(world).into()
    }

    fn summary(self, steps: &[Census]) -> Vec<(&'static str, f64)> {
        let susceptible = steps.last().map_or(0, |census| census[0].1);
        vec![("attack_rate", 1.0 - susceptible as f64 / f64::from(self.nodes))]
    }
}
