//! The game: two armies that march and lob shells. It knows nothing of peers or of rewinding.

use crate::input::{Inputs, Player};
use glam::Vec2;
use heddle_ecs::prelude::*;
use heddle_ecs::{Error, Scatter, StateHash};

const TICK: f32 = 1.0 / 60.0;
const FIELD: Vec2 = Vec2::new(40.0, 30.0);
const ARMY: usize = 100;
const MARCH_SPEED: f32 = 6.0;
/// How likely a unit is to fire in a tick in which its player holds the trigger.
const FIRE_CHANCE: f64 = 0.02;
const FUSE_TICKS: u32 = 20;
const STUN_TICKS: u32 = 15;
const BLAST_RADIUS: f32 = 2.0;
const HEALTH: u32 = 3;

#[derive(Component, Clone, StateHash)]
#[heddle(name = "pos", hashed)]
pub struct Pos(pub Vec2);

#[derive(Component, Clone, StateHash)]
#[heddle(name = "unit", hashed)]
pub struct Unit {
    pub owner: Player,
}

#[derive(Component, Clone, StateHash)]
#[heddle(name = "health", hashed)]
struct Health(u32);

/// On a unit that cannot march or fire.
#[derive(Component, Clone, StateHash)]
#[heddle(name = "stunned", hashed)]
struct Stunned {
    ticks_left: u32,
}

/// It bursts at its [`Pos`] when the fuse has burnt.
#[derive(Component, Clone, StateHash)]
#[heddle(name = "shell", hashed)]
struct Shell {
    owner: Player,
    fuse: u32,
}

/// On the units that the local player has picked. It is packed, so adding it moves no row, and changes the order of
/// no query. That is why one peer may have it where the other does not.
#[derive(Component, Clone)]
#[heddle(name = "selected", unhashed, packed)]
pub struct Selected;

/// One copy of the game.
pub struct Battle {
    pub world: World,
    pub schedule: Schedule,
    pub registry: Registry,
}

impl Battle {
    pub fn new(seed: u64, mut schedule: Schedule) -> Result<Self, Error> {
        schedule.add_all((
            reinforce,
            each(march).filter::<Without<Stunned>>(),
            each(fire).filter::<Without<Stunned>>(),
            each(recover),
            each(burn_fuse),
            burst,
            each(suffer).filter::<Changed<Health>>(),
        ))?;

        let mut registry = Registry::new();
        registry.add::<Pos>();
        registry.add::<Unit>();
        registry.add::<Health>();
        registry.add::<Stunned>();
        registry.add::<Shell>();
        registry.add::<Selected>();
        registry.singleton::<Inputs>("inputs").hashed();
        Ok(Self { world: World::with_seed(seed), schedule, registry })
    }

    pub fn tick(&mut self, inputs: Inputs) -> Result<(), Error> {
        self.world.set_singleton(inputs);
        self.schedule.tick(&mut self.world, TICK)
    }
}

fn reinforce(units: Query<&Unit>, mut rng: Rng, mut commands: Commands) {
    for owner in [Player::A, Player::B] {
        for _ in units.iter().filter(|unit| unit.owner == owner).count()..ARMY {
            let pos = Vec2::new(rng.range(0.0..FIELD.x), rng.range(0.0..FIELD.y));
            commands.spawn((Unit { owner }, Pos(pos), Health(HEALTH)));
        }
    }
}

fn march(pos: &mut Pos, unit: &Unit, inputs: Res<Inputs>, time: Time) {
    let direction = Vec2::from(inputs.of(unit.owner).stick.map(f32::from));
    pos.0 = (pos.0 + direction * MARCH_SPEED * time.delta()).clamp(Vec2::ZERO, FIELD);
}

fn fire(pos: &Pos, unit: &Unit, inputs: Res<Inputs>, mut rng: Rng, mut commands: Commands) {
    if inputs.of(unit.owner).fire && rng.chance(FIRE_CHANCE) {
        let target = pos.0 + Vec2::new(rng.range(-5.0..5.0), rng.range(-5.0..5.0));
        commands.spawn((Shell { owner: unit.owner, fuse: FUSE_TICKS }, Pos(target)));
    }
}

fn recover(unit: Entity, stunned: &mut Stunned, mut commands: Commands) {
    stunned.ticks_left -= 1;
    if stunned.ticks_left == 0 {
        commands.remove::<Stunned>(unit);
    }
}

fn burn_fuse(entity: Entity, shell: &mut Shell, mut commands: Commands) {
    shell.fuse -= 1;
    if shell.fuse == 0 {
        commands.despawn(entity);
    }
}

/// Blasts overlap, so their damage goes through a [`Scatter`].
fn burst(
    mut shells: Query<(&Shell, &Pos)>,
    units: Query<(Entity, &Unit, &Pos)>,
    mut victims: Query<&mut Health>,
    mut hits: Local<Scatter<u32>>,
) {
    shells.par_emit(&mut hits, |(shell, centre), hits| {
        if shell.fuse == 0 {
            let enemies = units.iter().filter(|(_, unit, _)| unit.owner != shell.owner);
            for (victim, ..) in enemies.filter(|(.., pos)| pos.0.distance(centre.0) < BLAST_RADIUS) {
                hits.emit(victim, 1);
            }
        }
    });
    victims.par_absorb(&mut hits, |health, damage| health.0 = health.0.saturating_sub(damage));
}

/// A unit whose health has changed dies or is stunned, unless it has only just arrived.
fn suffer(unit: Entity, health: &Health, mut commands: Commands) {
    match health.0 {
        0 => commands.despawn(unit),
        HEALTH => {}
        _ => commands.insert(unit, Stunned { ticks_left: STUN_TICKS }),
    }
}
