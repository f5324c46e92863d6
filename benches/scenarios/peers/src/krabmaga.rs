//! krABMaga. Its schedule runs the agents, and its grids are read unbuffered, since each agent must see what the one
//! before did. It is spared the new random order in each step, for which it has no call.

use crate::model::agents::*;
use ::krabmaga::engine::fields::dense_number_grid_2d::DenseNumberGrid2D;
use ::krabmaga::engine::{agent::Agent, location::Int2D, schedule::Schedule, state::State};
use harness::{Case, Threads::One, case};
use std::any::Any;

pub const CASES: &[Case] = &[
    case("schelling", "krabmaga", One, |h| time(h, SCHELLING_MOVES, schelling)),
    case("wolves", "krabmaga", One, |h| time(h, WOLVES, wolves)),
];

const SIDE: i32 = 100;

/// The state of either model.
struct Land {
    dice: Dice,
    /// The kind of each cell's resident, or the step at which its grass is grown.
    grid: DenseNumberGrid2D<u8>,
    step: u8,
    moves: u32,
    /// The numbers of the sheep in each cell, and whether each sheep has been eaten.
    flocks: Vec<Vec<usize>>,
    is_eaten: Vec<bool>,
    young: Vec<Animal>,
    wolves: u32,
}

impl Land {
    fn new(seed: u64) -> Self {
        let grid = DenseNumberGrid2D::new(SIDE, SIDE);
        Self {
            dice: Dice::new(seed),
            grid,
            step: 0,
            moves: 0,
            flocks: Vec::new(),
            is_eaten: Vec::new(),
            young: Vec::new(),
            wolves: 0,
        }
    }

    fn of(state: &mut dyn State) -> &mut Self {
        state.as_any_mut().downcast_mut().unwrap()
    }

    fn any_cell(&mut self) -> Int2D {
        Int2D { x: self.dice.below(SIDE as usize) as i32, y: self.dice.below(SIDE as usize) as i32 }
    }

    fn empty_cell(&mut self) -> Int2D {
        loop {
            let cell = self.any_cell();
            if self.grid.get_value_unbuffered(&cell).is_none() {
                return cell;
            }
        }
    }

    fn bear(&mut self, mut animal: Animal) {
        if animal.is_wolf {
            self.wolves += 1;
        } else {
            animal.number = self.is_eaten.len();
            self.is_eaten.push(false);
            self.flocks[(animal.at.1 * SIDE + animal.at.0) as usize].push(animal.number);
        }
        self.young.push(animal);
    }
}

impl State for Land {
    fn init(&mut self, _: &mut Schedule) {}
    fn reset(&mut self) {}
    fn update(&mut self, _: u64) {}

    fn before_step(&mut self, schedule: &mut Schedule) {
        self.step += 1;
        for animal in self.young.drain(..) {
            schedule.schedule_repeating(Box::new(animal), self.step.into(), animal.is_wolf.into());
        }
        for flock in &mut self.flocks {
            flock.clear();
        }
    }

    fn as_any(&self) -> &dyn Any {
        self
    }

    fn as_any_mut(&mut self) -> &mut dyn Any {
        self
    }

    fn as_state(&self) -> &dyn State {
        self
    }

    fn as_state_mut(&mut self) -> &mut dyn State {
        self
    }
}

#[derive(Clone)]
struct Resident {
    home: Int2D,
    kind: u8,
}

impl Agent for Resident {
    fn step(&mut self, state: &mut dyn State) {
        let land = Land::of(state);
        let mut alike = 0;
        for x in 0.max(self.home.x - 2)..SIDE.min(self.home.x + 3) {
            for y in 0.max(self.home.y - 2)..SIDE.min(self.home.y + 3) {
                alike += u32::from(land.grid.get_value_unbuffered(&Int2D { x, y }) == Some(self.kind));
            }
        }
        if alike - 1 < 8 {
            let home = land.empty_cell();
            land.grid.remove_value_location(&self.home);
            land.grid.set_value_location(self.kind, &home);
            self.home = home;
            land.moves += 1;
        }
    }
}

fn schelling(seed: u64) -> f64 {
    let mut land = Land::new(seed);
    let mut schedule = Schedule::new();
    for agent in 0..8000 {
        let resident = Resident { home: land.empty_cell(), kind: (agent % 2) as u8 };
        land.grid.set_value_location(resident.kind, &resident.home);
        schedule.schedule_repeating(Box::new(resident), 0.0, 0);
    }
    for _ in 0..20 {
        schedule.step(&mut land);
    }
    land.moves.into()
}

#[derive(Clone, Copy)]
struct Animal {
    is_wolf: bool,
    number: usize,
    at: (i32, i32),
    energy: f32,
    is_dead: bool,
}

impl Agent for Animal {
    fn step(&mut self, state: &mut dyn State) {
        let land = Land::of(state);
        if !self.is_wolf && land.is_eaten[self.number] {
            self.is_dead = true;
            return;
        }
        self.at = land.dice.step(self.at, SIDE);
        self.energy -= 1.0;
        let cell = Int2D { x: self.at.0, y: self.at.1 };
        let flock = &mut land.flocks[(cell.y * SIDE + cell.x) as usize];
        if self.is_wolf {
            if !flock.is_empty() {
                land.is_eaten[flock.swap_remove(land.dice.below(flock.len()))] = true;
                self.energy += 13.0;
            }
            self.is_dead = self.energy < 0.0;
            land.wolves -= u32::from(self.is_dead);
        } else {
            if land.grid.get_value_unbuffered(&cell).is_none_or(|grown_at| grown_at <= land.step) {
                land.grid.set_value_location(land.step + 10, &cell);
                self.energy += 5.0;
            }
            self.is_dead = self.energy < 1.0;
            if !self.is_dead {
                flock.push(self.number);
            }
        }
        if !self.is_dead && land.dice.chance(if self.is_wolf { 0.2 } else { 0.4 }) {
            self.energy /= 2.0;
            land.bear(*self);
        }
    }

    fn is_stopped(&mut self, _: &mut dyn State) -> bool {
        self.is_dead
    }
}

fn wolves(seed: u64) -> f64 {
    let mut land = Land::new(seed);
    land.flocks.resize((SIDE * SIDE) as usize, Vec::new());
    for cell in 0..SIDE * SIDE {
        if land.dice.chance(0.5) {
            land.grid.set_value_location(2 + land.dice.below(10) as u8, &Int2D { x: cell % SIDE, y: cell / SIDE });
        }
    }
    for (count, most_energy, is_wolf) in [(1000, 10, false), (500, 26, true)] {
        for _ in 0..count {
            let cell = land.any_cell();
            let energy = 1.0 + land.dice.below(most_energy) as f32;
            land.bear(Animal { is_wolf, number: 0, at: (cell.x, cell.y), energy, is_dead: false });
        }
    }
    let mut schedule = Schedule::new();
    let mut total = 0;
    for _ in 0..100 {
        schedule.step(&mut land);
        total += land.wolves;
    }
    f64::from(total) / 100.0
}
