//! The agent-based models as plain programs on `Vec`s, on one thread.

use crate::model::agents::*;
use harness::{Case, Threads::One, case};
use std::hint::black_box;

pub const CASES: &[Case] = &[
    case("schelling", "vec", One, |h| time(h, SCHELLING_MOVES, |seed| schelling(seed, black_box((100, 8000, 2, 8))))),
    case("wolves", "vec", One, |h| time(h, WOLVES, |seed| wolves(seed, black_box(100)))),
    case("wolves_huge", "vec", One, |h| time(h, 100.0 * WOLVES, |seed| wolves(seed, black_box(1000)))),
    case("sir_huge", "vec", One, |h| time(h, ATTACK_RATE, |seed| sir(seed, black_box(1_000_000)))),
];

fn schelling(seed: u64, (side, agents, radius, wanted_alike): (usize, usize, usize, usize)) -> f64 {
    let mut dice = Dice::new(seed);
    let mut town = vec![0u8; side * side];
    let empty_cell = |town: &[u8], dice: &mut Dice| loop {
        let cell = dice.below(town.len());
        if town[cell] == 0 {
            return (cell % side, cell / side);
        }
    };
    let mut homes = Vec::new();
    for agent in 0..agents {
        let (x, y) = empty_cell(&town, &mut dice);
        town[y * side + x] = 1 + agent as u8 % 2;
        homes.push((x, y));
    }
    let mut moves = 0;
    for _ in 0..20 {
        dice.shuffle(&mut homes);
        for home in &mut homes {
            let (x, y) = *home;
            let kind = town[y * side + x];
            let mut alike = 0;
            for row in y.saturating_sub(radius)..side.min(y + radius + 1) {
                let cells = &town[row * side + x.saturating_sub(radius)..row * side + side.min(x + radius + 1)];
                alike += cells.iter().filter(|&&other| other == kind).count();
            }
            if alike - 1 < wanted_alike {
                *home = empty_cell(&town, &mut dice);
                town[y * side + x] = 0;
                town[home.1 * side + home.0] = kind;
                moves += 1;
            }
        }
    }
    f64::from(moves)
}

#[derive(Clone, Copy)]
struct Animal {
    at: (i32, i32),
    energy: f32,
}

/// Lets each animal move, `eat`, and die or breed, in a random order.
fn live(
    animals: &mut Vec<Animal>,
    dice: &mut Dice,
    (side, least_energy, birth_chance): (i32, f32, f64),
    mut eat: impl FnMut(usize, &mut Dice) -> f32,
) {
    dice.shuffle(animals);
    for index in 0..animals.len() {
        let animal = &mut animals[index];
        animal.at = dice.step(animal.at, side);
        animal.energy += eat((animal.at.1 * side + animal.at.0) as usize, dice) - 1.0;
        if animal.energy < least_energy {
            animal.energy = f32::NAN;
        } else if dice.chance(birth_chance) {
            animal.energy /= 2.0;
            let young = *animal;
            animals.push(young);
        }
    }
    animals.retain(|animal| !animal.energy.is_nan());
}

fn wolves(seed: u64, side: i32) -> f64 {
    const NONE: u32 = u32::MAX;
    let mut dice = Dice::new(seed);
    let cells = (side * side) as usize;
    let mut grass: Vec<u8> = (0..cells).map(|_| if dice.chance(0.5) { 0 } else { 1 + dice.below(10) as u8 }).collect();
    let [mut sheep, mut wolves] = [(cells / 10, 10), (cells / 20, 26)].map(|(count, most_energy)| {
        let mut animal = || {
            let at = (dice.below(side as usize) as i32, dice.below(side as usize) as i32);
            Animal { at, energy: 1.0 + dice.below(most_energy) as f32 }
        };
        Vec::from_iter((0..count).map(|_| animal()))
    });
    // The sheep of a cell form a chain. They are in a random order already, so a wolf takes the first.
    let mut first = vec![NONE; cells];
    let mut next = Vec::new();
    let mut total = 0;
    for _ in 0..100 {
        live(&mut sheep, &mut dice, (side, 1.0, 0.4), |cell, _| {
            if grass[cell] > 0 {
                return 0.0;
            }
            grass[cell] = 10;
            5.0
        });
        first.fill(NONE);
        next.clear();
        for (index, Animal { at: (x, y), .. }) in sheep.iter().enumerate() {
            next.push(std::mem::replace(&mut first[(y * side + x) as usize], index as u32));
        }
        live(&mut wolves, &mut dice, (side, 0.0, 0.2), |cell, _| {
            let Some(prey) = sheep.get_mut(first[cell] as usize) else { return 0.0 };
            prey.energy = f32::NAN;
            first[cell] = next[first[cell] as usize];
            13.0
        });
        sheep.retain(|animal| !animal.energy.is_nan());
        for countdown in &mut grass {
            *countdown = countdown.saturating_sub(1);
        }
        total += wolves.len();
    }
    total as f64 / 100.0
}

#[derive(Clone, Copy, PartialEq)]
enum Health {
    Susceptible,
    Ill,
    Recovered,
}

fn sir(seed: u64, nodes: usize) -> f64 {
    let mut dice = Dice::new(seed);
    let mut contacts: Vec<Vec<u32>> = (0..nodes).map(|_| Vec::with_capacity(12)).collect();
    for node in 0..nodes {
        for step in 1..=5 {
            let other = if dice.chance(0.1) { dice.below(nodes) } else { (node + step) % nodes };
            contacts[node].push(other as u32);
            contacts[other].push(node as u32);
        }
    }
    let mut people =
        Vec::from_iter((0..nodes).map(|node| if node % 1000 == 0 { Health::Ill } else { Health::Susceptible }));
    let mut exposed = Vec::new();
    for _ in 0..200 {
        for (health, contacts) in people.iter_mut().zip(&contacts) {
            if *health == Health::Ill {
                for &contact in contacts {
                    if dice.chance(0.03) {
                        exposed.push(contact);
                    }
                }
                if dice.chance(0.1) {
                    *health = Health::Recovered;
                }
            }
        }
        for node in exposed.drain(..) {
            if people[node as usize] == Health::Susceptible {
                people[node as usize] = Health::Ill;
            }
        }
    }
    people.iter().filter(|&&health| health != Health::Susceptible).count() as f64 / nodes as f64
}
