//! Driving, shooting and collisions. With a few hundred bodies, a query inside a query is all the search it takes.

use crate::arena::TILE;
use crate::pieces::{Armour, Body, News, Orders, Shell, Shield, Tank};
use crate::settings::Settings;
use heddle_ecs::Provided;
use heddle_ecs::prelude::*;

pub fn systems() -> Group {
    Group::new("combat").add_all((
        steer,
        each(roll),
        each(fire),
        each(fade),
        each(fly),
        each(intercept),
        strike,
        each(wreck),
    ))
}

/// A plain loop, because each tank must see the tiles that those before it took.
fn steer(mut tanks: Query<(Entity, &mut Tank, &mut Orders)>, mut bodies: Query<&mut Body>) -> SystemResult {
    for (entity, tank, orders) in &mut tanks {
        let &Body { at, tile } = bodies.get(entity)?;
        if at != tile {
            // Of a held key's repeats, only the last few may carry over, or the tank would overshoot.
            orders.go.take_if(|&mut heading| heading == tank.heading && at.distance(tile) > TILE / 2);
            continue;
        }
        let Some(heading) = orders.go.take() else { continue };
        let ahead = tile.moved(heading, TILE);
        if heading != tank.heading {
            tank.heading = heading;
        } else if ahead.is_in_arena() && bodies.iter().all(|body| body.tile != ahead) {
            bodies.get_mut(entity)?.tile = ahead;
        }
    }
    Ok(())
}

fn roll(body: &mut Body, tank: &Tank) {
    body.at = body.at.moved(tank.heading, tank.speed.min(body.at.distance(body.tile)));
}

fn fire(tank: &mut Tank, orders: &mut Orders, body: &Body, settings: Provided<Settings>, mut commands: Commands) {
    tank.reload = tank.reload.saturating_sub(1);
    // A turn that was ordered first is made first.
    let is_turning = orders.go.is_some_and(|heading| heading != tank.heading);
    if orders.fire && tank.reload == 0 && !is_turning {
        orders.fire = false;
        tank.reload = settings.gun(tank.team).reload_steps;
        commands.spawn(Shell { team: tank.team, at: body.at.moved(tank.heading, TILE / 3), heading: tank.heading });
    }
}

fn fade(entity: Entity, shield: &mut Shield, mut commands: Commands) {
    shield.0 -= 1;
    if shield.0 == 0 {
        commands.remove::<Shield>(entity);
    }
}

fn fly(entity: Entity, shell: &mut Shell, settings: Provided<Settings>, mut commands: Commands) {
    shell.at = shell.at.moved(shell.heading, settings.gun(shell.team).shell_speed);
    if !shell.at.is_in_arena() {
        commands.despawn(entity);
    }
}

/// Shells of opposite teams stop each other. Both find the collision, so each need only despawn itself.
fn intercept(entity: Entity, shell: &Shell, others: Query<&Shell>, mut commands: Commands) {
    if others.iter().any(|other| other.team != shell.team && other.at.distance(shell.at) <= TILE / 3) {
        commands.despawn(entity);
        commands.send(News::Hit(shell.at));
    }
}

/// A shell passes through tanks of its own team, and stops at any other body.
fn strike(
    shells: Query<(Entity, &Shell)>,
    bodies: Query<(Entity, &Body, Option<&Tank>)>,
    mut exposed: Query<&mut Armour, Without<Shield>>,
    mut commands: Commands,
) {
    for (entity, shell) in &shells {
        let mut targets = bodies.iter().filter(|(_, _, tank)| tank.is_none_or(|tank| tank.team != shell.team));
        if let Some((target, ..)) = targets.find(|(_, body, _)| body.at.distance(shell.at) <= TILE / 2) {
            commands.despawn(entity);
            commands.send(News::Hit(shell.at));
            if let Ok(armour) = exposed.get_mut(target) {
                armour.0 = armour.0.saturating_sub(1);
            }
        }
    }
}

fn wreck(entity: Entity, armour: &Armour, body: &Body, tank: Option<&Tank>, mut commands: Commands) {
    if armour.0 == 0 {
        commands.despawn(entity);
        if let Some(tank) = tank {
            commands.send(News::Wreck(body.at, tank.team));
        }
    }
}
