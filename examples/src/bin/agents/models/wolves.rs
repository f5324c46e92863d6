//! Wolves, sheep and grass. The animals act in turn, or all at once with claims to say who gets a contested meal.

use heddle_ecs::sim::{Cell, Grid, Neighbourhood::Moore, Occupants};
use heddle_ecs::{Claims, StateHash, SystemConfig, prelude::*};
use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct Rules {
    pub side: u16,
    pub start_sheep: u32,
    pub start_wolves: u32,
    pub sheep_birth_chance: f64,
    pub wolf_birth_chance: f64,
    pub regrowth: u8,
    pub steps: u32,
}

#[rustfmt::skip]
pub const SMALL: Rules = Rules {
    side: 25, start_sheep: 60, start_wolves: 40, sheep_birth_chance: 0.2, wolf_birth_chance: 0.1, regrowth: 20, steps: 100,
};
#[rustfmt::skip]
pub const LARGE: Rules = Rules {
    side: 100, start_sheep: 1000, start_wolves: 500, sheep_birth_chance: 0.4, wolf_birth_chance: 0.2, regrowth: 10, steps: 100,
};
pub const HUGE: Rules = Rules { side: 1000, start_sheep: 100_000, start_wolves: 50_000, ..LARGE };
const GRASS_ENERGY: u8 = 5;
const SHEEP_ENERGY: u8 = 13;

#[derive(Component, Clone, Copy, StateHash, Serialize, Deserialize)]
struct Sheep;
#[derive(Component, Clone, Copy, StateHash, Serialize, Deserialize)]
struct Wolf;
#[derive(Component, Clone, Copy, StateHash, Serialize, Deserialize)]
struct Energy(f32);
/// For each cell, the steps until its grass is grown.
type Grass = Grid<u8>;
type Animals<'w, Kind> = Query<'w, (&'static mut Energy, &'static Cell), With<Kind>>;
type Flock<'w> = Query<'w, (&'static Cell, Entity), With<Sheep>>;

pub fn build(rules: Rules, world: &mut World, schedule: &mut Schedule, in_turn: bool) -> SystemResult {
    let mut rng = Rng::from_seed(world.seed());
    let mut grass = Grass::walled(rules.side.into(), rules.side.into(), 0);
    grass.values_mut().fill_with(|| if rng.chance(0.5) { 0 } else { rng.range(1..=rules.regrowth) });
    let mut animal = |meal: u8| (Energy(rng.range(1..=2 * meal).into()), grass.random_cell(&mut rng));
    world.spawn_batch((0..rules.start_sheep).map(|_| (Sheep, animal(GRASS_ENERGY))));
    world.spawn_batch((0..rules.start_wolves).map(|_| (Wolf, animal(SHEEP_ENERGY))));
    world.set_singleton(grass);
    world.set_singleton(rules);

    let graze = if in_turn { graze_in_turn.named("graze") } else { graze_at_once.named("graze") };
    let hunt = if in_turn { hunt_in_turn.named("hunt") } else { hunt_at_once.named("hunt") };
    schedule.add(life("sheep", Sheep, graze, 1.0, rules.sheep_birth_chance))?;
    schedule.add(life("wolves", Wolf, hunt, 0.0, rules.wolf_birth_chance))?;
    schedule.add(regrow)?;
    Ok(())
}

/// One step of a kind of animal. A group's commands are applied as it ends, so wolves meet lambs, and no dead sheep.
fn life<Kind: Component + Copy>(name: &str, kind: Kind, eat: SystemConfig, least_energy: f32, births: f64) -> Group {
    let wander = |mut cells: Query<&mut Cell, With<Kind>>, grass: Res<Grass>, mut rng: Rng| {
        for cell in &mut cells {
            *cell = grass.random_neighbour(*cell, Moore(1), &mut rng).unwrap_or(*cell);
        }
    };
    let age = move |me: Entity, energy: &mut Energy, cell: &Cell, _: &Kind, mut rng: Rng, mut commands: Commands| {
        energy.0 -= 1.0;
        if energy.0 < least_energy {
            commands.despawn(me);
        } else if rng.chance(births) {
            energy.0 /= 2.0;
            commands.spawn((kind, *energy, *cell));
        }
    };
    Group::new(name).add_all((wander.named(format!("{name} wander")), eat, each(age).named(format!("{name} age"))))
}

fn graze_in_turn(mut flock: Animals<Sheep>, mut grass: ResMut<Grass>, rules: Res<Rules>, mut rng: Rng) {
    for (energy, &cell) in flock.in_random_order(&mut rng) {
        if grass[cell] == 0 {
            grass[cell] = rules.regrowth;
            energy.0 += f32::from(GRASS_ENERGY);
        }
    }
}

fn graze_at_once(
    (mut flock, mut grass, rules): (Animals<Sheep>, ResMut<Grass>, Res<Rules>),
    (mut claims, mut rng): (Local<Claims<Cell>>, Rng),
) -> SystemResult {
    flock.par_bid(&mut claims, |(_, &cell)| (grass[cell] == 0).then_some(cell));
    for (sheep, cell) in claims.settle(&mut rng, |_| 1).winners() {
        grass[cell] = rules.regrowth;
        flock.get_mut(sheep)?.0.0 += f32::from(GRASS_ENERGY);
    }
    Ok(())
}

fn hunt_in_turn(
    (mut pack, flock, grass): (Animals<Wolf>, Flock, Res<Grass>),
    (mut prey, mut rng, mut commands): (Local<Occupants>, Rng, Commands),
) {
    prey.refill(&grass, flock.iter().map(|(&cell, sheep)| (cell, sheep)));
    for (energy, &cell) in pack.in_random_order(&mut rng) {
        if let Some(sheep) = prey.take_random(cell, &mut rng) {
            commands.despawn(sheep);
            energy.0 += f32::from(SHEEP_ENERGY);
        }
    }
}

fn hunt_at_once(
    (mut pack, flock, grass): (Animals<Wolf>, Flock, Res<Grass>),
    (mut prey, mut claims, mut rng, mut commands): (Local<Occupants>, Local<Claims<Cell>>, Rng, Commands),
) -> SystemResult {
    prey.refill(&grass, flock.iter().map(|(&cell, sheep)| (cell, sheep)));
    pack.par_bid(&mut claims, |(_, &cell)| prey.is_occupied(cell).then_some(cell));
    for (wolf, cell) in claims.settle(&mut rng, |cell| prey.count(cell)).winners() {
        commands.despawn(prey.take_random(cell, &mut rng).ok_or("a winner finds no sheep")?);
        pack.get_mut(wolf)?.0.0 += f32::from(SHEEP_ENERGY);
    }
    Ok(())
}

fn regrow(mut grass: ResMut<Grass>) {
    for countdown in grass.values_mut() {
        *countdown = countdown.saturating_sub(1);
    }
}

pub fn census(world: &World) -> [(&'static str, usize); 2] {
    [("sheep", world.query::<&Sheep>().count()), ("wolves", world.query::<&Wolf>().count())]
}

pub fn register(registry: &mut Registry) {
    registry.component::<Sheep>("sheep").hashed().saved();
    registry.component::<Wolf>("wolf").hashed().saved();
    registry.component::<Energy>("energy").hashed().saved();
    registry.component::<Cell>("cell").hashed().saved();
    registry.singleton::<Grass>("grass").hashed();
    registry.singleton::<Rules>("rules").unhashed().saved();
}
