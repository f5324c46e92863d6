//! An epidemic on a small-world network. The newly ill first act on the next day, so the order within a day is no matter.

use heddle_ecs::sim::Network;
use heddle_ecs::{Related, Relation, Scatter, StateHash, prelude::*};
use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct Rules {
    pub nodes: u32,
    pub rewiring_chance: f64,
    pub infection_chance: f64,
    pub recovery_chance: f64,
    pub steps: u32,
}

pub const SMALL: Rules =
    Rules { nodes: 1000, rewiring_chance: 0.1, infection_chance: 0.03, recovery_chance: 0.1, steps: 200 };
pub const LARGE: Rules = Rules { nodes: 10_000, ..SMALL };
pub const HUGE: Rules = Rules { nodes: 1_000_000, ..SMALL };
/// Each node has edges to so many of the next.
const REACH: u32 = 5;

#[derive(Component, Clone, Copy, PartialEq, StateHash, Serialize, Deserialize)]
enum Health {
    Susceptible,
    Ill,
    Recovered,
}

#[derive(Clone, StateHash, Serialize, Deserialize)]
struct Contact;

impl Relation for Contact {
    const SYMMETRIC: bool = true;
}

pub fn build(rules: Rules, world: &mut World, schedule: &mut Schedule) -> SystemResult {
    if rules.nodes <= 2 * REACH {
        return Err(format!("there must be more than {} nodes", 2 * REACH).into());
    }
    let network = Network::small_world(rules.nodes, REACH, rules.rewiring_chance, &mut Rng::from_seed(world.seed()));
    network.spawn(world, |node| if node % 1000 == 0 { Health::Ill } else { Health::Susceptible }, |_| Contact)?;
    world.set_singleton(rules);
    schedule.add(spread)?;
    Ok(())
}

fn spread(
    mut people: Query<(Entity, &mut Health)>,
    contacts: Related<Contact>,
    rules: Res<Rules>,
    rng: Rng,
    mut exposures: Local<Scatter<()>>,
) {
    people.par_emit(&mut exposures, |(person, health), exposures| {
        if *health == Health::Ill {
            let mut rng = rng.for_entity(person);
            for contact in contacts.targets(person) {
                if rng.chance(rules.infection_chance) {
                    exposures.emit(contact, ());
                }
            }
            if rng.chance(rules.recovery_chance) {
                *health = Health::Recovered;
            }
        }
    });
    people.par_absorb(&mut exposures, |(_, health), ()| {
        if *health == Health::Susceptible {
            *health = Health::Ill;
        }
    });
}

pub fn census(world: &World) -> [(&'static str, usize); 3] {
    let people = world.query::<&Health>();
    let count = |wanted| people.iter().filter(|&&health| health == wanted).count();
    let ill = count(Health::Ill);
    let recovered = count(Health::Recovered);
    [("susceptible", people.count() - ill - recovered), ("ill", ill), ("recovered", recovered)]
}

pub fn register(registry: &mut Registry) {
    registry.component::<Health>("health").hashed().saved();
    registry.relation::<Contact>("contact").hashed().saved();
    registry.singleton::<Rules>("rules").unhashed().saved();
}
