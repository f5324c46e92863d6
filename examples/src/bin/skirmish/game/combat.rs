//! Aiming, firing and dying, and the end of a battle.

use super::Phase;
use super::pieces::{Aim, AimsAt, Armour, Blue, Gun, Pos, Red, Reload, Side, Vel, Wreck};
use glam::Vec2;
use heddle_ecs::prelude::*;
use heddle_ecs::{Related, Scatter, SpatialIndex, State, StateHash, SystemParam, ValueIndex};
use serde::{Deserialize, Serialize};

/// How likely a gunner is to look for a nearer enemy in one tick.
const ALERTNESS: f64 = 0.125;
const HIT_CHANCE_STANDING: f64 = 0.85;
const HIT_CHANCE_MOVING: f64 = 0.5;
const WRECK_TICKS: u16 = 200;

#[derive(Clone, StateHash, Serialize, Deserialize)]
pub struct Kills(pub u32);

/// A tank was destroyed here. Only the screen listens.
#[derive(Clone, Copy, PartialEq)]
pub struct Explosion(pub Vec2);

/// Each inner group has its commands applied before the next system runs.
pub fn systems() -> Group {
    Group::new("combat")
        .add(Group::new("targets").add(each(choose_target)))
        .add(Group::new("shots").add(each(track)).add(fire).add(wreck).add(each(burn_out)))
        .add(end_battle)
}

#[derive(SystemParam)]
struct Radar<'w> {
    hulls: Query<'w, (&'static Pos, &'static Side)>,
    blue: SpatialIndex<'w, Pos, With<Blue>>,
    red: SpatialIndex<'w, Pos, With<Red>>,
}

impl Radar<'_> {
    fn nearest_enemy(&self, hull: Entity) -> Option<Entity> {
        let (pos, side) = self.hulls.get(hull).ok()?;
        let enemy = match side {
            Side::Blue => self.red.around(pos.0).nearest(),
            Side::Red => self.blue.around(pos.0).nearest(),
        };
        Some(enemy?.entity)
    }
}

fn choose_target(
    turret: Entity,
    _: &Gun,
    entities: Entities,
    radar: Radar,
    targets: Related<AimsAt>,
    mut rng: Rng,
    mut commands: Commands,
) {
    if rng.chance(ALERTNESS)
        && let Some(enemy) = entities.parent(turret).and_then(|hull| radar.nearest_enemy(hull))
        && !targets.contains(turret, enemy)
    {
        commands.relate(turret, enemy, AimsAt);
    }
}

fn track(
    turret: Entity,
    aim: &mut Aim,
    entities: Entities,
    targets: Related<AimsAt>,
    places: Query<&Pos>,
) -> SystemResult {
    aim.0 = match (entities.parent(turret), targets.target(turret)) {
        (Some(hull), Some(enemy)) => Some(places.get(enemy)?.0 - places.get(hull)?.0),
        _ => None,
    };
    Ok(())
}

/// Many turrets may hit one tank, so the damage goes through a `Scatter`.
fn fire(
    mut turrets: Query<(Entity, &Gun, &Aim, &mut Reload)>,
    mut victims: Query<&mut Armour>,
    hulls: Query<&Vel>,
    entities: Entities,
    targets: Related<AimsAt>,
    rng: Rng,
    mut hits: Local<Scatter<u16>>,
) {
    turrets.par_emit(&mut hits, |(turret, gun, aim, reload), hits| {
        reload.0 = reload.0.saturating_sub(1);
        if reload.0 == 0
            && aim.0.is_some_and(|offset| offset.length() <= gun.range)
            && let Some(enemy) = targets.target(turret)
            && let Some(Ok(vel)) = entities.parent(turret).map(|hull| hulls.get(hull))
        {
            reload.0 = gun.reload_ticks;
            let hit_chance = if vel.0.length() < 0.01 { HIT_CHANCE_STANDING } else { HIT_CHANCE_MOVING };
            if rng.for_entity(turret).chance(hit_chance) {
                hits.emit(enemy, gun.damage);
            }
        }
    });
    victims.par_absorb(&mut hits, |armour, damage| armour.0 = armour.0.saturating_sub(damage));
}

fn wreck(tanks: Query<(Entity, &Armour, &Pos)>, mut kills: ResMut<Kills>, mut commands: Commands) {
    for (tank, armour, pos) in &tanks {
        if armour.0 == 0 {
            kills.0 += 1;
            commands.despawn_tree(tank);
            commands.send(Explosion(pos.0));
            commands.spawn((Wreck { age: 0 }, pos.clone()));
        }
    }
}

fn burn_out(entity: Entity, wreck: &mut Wreck, mut commands: Commands) {
    wreck.age += 1;
    if wreck.age >= WRECK_TICKS {
        commands.despawn(entity);
    }
}

fn end_battle(tanks: ValueIndex<Side>, mut phase: ResMut<State<Phase>>) {
    if tanks.count(&Side::Blue) == 0 || tanks.count(&Side::Red) == 0 {
        phase.push(Phase::Over);
    }
}
