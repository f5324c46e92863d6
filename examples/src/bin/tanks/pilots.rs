//! Where tanks get their orders: the keyboard or the autopilot.

use crate::arena::{Heading, TILE};
use crate::pieces::{Armour, Autopilot, Body, Orders, Tank};
use heddle_ecs::prelude::*;
use heddle_ecs::{Manager, ManagerMut};

/// The keys pressed since the last step. They wait here because a frame may hold no step.
#[derive(Default)]
pub struct Controls(pub Orders);

impl Manager for Controls {}

pub fn systems() -> Group {
    Group::new("pilots").add(obey_keys).add(each(think).filter::<With<Autopilot>>())
}

fn obey_keys(mut tanks: Query<&mut Orders, Without<Autopilot>>, mut controls: ManagerMut<Controls>) {
    let pressed = std::mem::take(&mut controls.0);
    for orders in &mut tanks {
        orders.go = pressed.go.or(orders.go);
        orders.fire |= pressed.fire;
    }
}

/// Hunts the nearest foe, shoots its way through bricks, and wanders enough to get round steel.
fn think(
    orders: &mut Orders,
    tank: &Tank,
    body: &Body,
    others: Query<(&Tank, &Body)>,
    bricks: Query<&Body, (With<Armour>, Without<Tank>)>,
    mut rng: Rng,
) {
    let foes = others.iter().filter(|(other, _)| other.team != tank.team).map(|(_, foe)| foe.at);
    let Some(foe) = foes.min_by_key(|&foe| body.at.distance(foe)) else { return };
    let towards_foe = body.at.heading_to(foe);
    let is_in_line = (foe.x - body.at.x).abs().min((foe.y - body.at.y).abs()) < TILE / 2;
    let is_walled_in = bricks.iter().any(|brick| brick.tile == body.tile.moved(tank.heading, TILE));

    orders.fire = rng.chance(if tank.heading == towards_foe && (is_in_line || is_walled_in) { 0.08 } else { 0.005 });
    if body.at == body.tile && rng.chance(0.3) {
        orders.go = Some(match rng.range(0..10) {
            0..3 => towards_foe,
            3 => Heading::ALL[rng.range(0..Heading::ALL.len())],
            _ => tank.heading,
        });
    }
}
