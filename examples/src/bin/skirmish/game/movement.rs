//! Driving. Steering reads where everyone is, so it is one system, and moving is the next.

use super::field::Field;
use super::pieces::{Aim, Armed, Blue, Gun, MemberOf, Pos, Red, Stance, Tank, Vel};
use glam::Vec2;
use heddle_ecs::prelude::*;
use heddle_ecs::{Related, SpatialIndex};

/// A tank backs away from a friend that is nearer than this.
const ELBOW_ROOM: f32 = 2.2;

pub fn systems() -> Group {
    Group::new("movement")
        .add(each(steer))
        .add(each(keep_apart::<Blue>).filter::<With<Blue>>().named("keep_blue_apart"))
        .add(each(keep_apart::<Red>).filter::<With<Red>>().named("keep_red_apart"))
        .add(each(drive))
}

fn steer(
    me: Entity,
    vel: &mut Vel,
    (tank, pos, armed): (&Tank, &Pos, &Armed),
    members: Related<MemberOf>,
    stances: Query<&Stance>,
    turrets: Query<(&Gun, &Aim)>,
    field: Res<Field>,
) -> SystemResult {
    let (squad, member) = members.edges_from(me).next().ok_or("a tank has no squad")?;
    let way = match stances.get(squad)? {
        Stance::Hold => Vec2::ZERO,
        Stance::March(spot) => (field.point(*spot) + member.place).clamp(Vec2::ZERO, field.size()) - pos.0,
        Stance::Hunt => match turrets.get(armed.turret)? {
            (gun, Aim(Some(offset))) if offset.length() > gun.range * 0.7 => *offset,
            _ => Vec2::ZERO,
        },
    };
    vel.0 = way.clamp_length_max(tank.speed);
    Ok(())
}

fn keep_apart<Friend: Component>(
    me: Entity,
    vel: &mut Vel,
    tank: &Tank,
    pos: &Pos,
    friends: SpatialIndex<Pos, With<Friend>>,
) {
    if let Some(friend) = friends.around(pos.0).except(me).nearest_within(ELBOW_ROOM) {
        let away = -Vec2::from(friend.offset).normalize_or_zero();
        vel.0 = (vel.0 + away * tank.speed).clamp_length_max(tank.speed);
    }
}

fn drive(pos: &mut Pos, vel: &Vel, field: Res<Field>) {
    pos.0 = (pos.0 + vel.0).clamp(Vec2::ZERO, field.size());
}
