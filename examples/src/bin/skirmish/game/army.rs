//! The kinds of tank, and how the armies line up.

use super::combat::Kills;
use super::field::{Field, SPACING};
use super::pieces::{Armour, Blue, Gun, Heavy, MemberOf, Pos, Red, SQUADS, Side, Squad, Tank};
use glam::vec2;
use heddle_ecs::prelude::*;
use heddle_ecs::{Prefab, PrefabBuilder, StateError};

/// How far each front rank starts from the middle of the field.
const FRONT: f32 = 24.0;

pub struct Designs {
    light: Prefab,
    heavy: Prefab,
}

impl Designs {
    pub fn new(registry: &Registry) -> Result<Self, StateError> {
        let light = Prefab::from_json(registry, include_str!("tank.json"), &[])?;

        let mut heavy = PrefabBuilder::from_prefab(registry, &light);
        heavy.insert(heavy.root(), (Heavy, Tank { speed: 0.12 }, Armour(180)))?;
        heavy.add_child(heavy.root(), "machine gun", Gun { range: 10.0, damage: 3, reload_ticks: 5 })?;
        Ok(Self { light, heavy: heavy.build()? })
    }
}

/// Runs as a battle begins. Blue gets the odd tank, if there is one.
pub fn deploy(field: Res<Field>, designs: Res<Designs>, mut kills: ResMut<Kills>, mut commands: Commands) {
    kills.0 = 0;
    let armies = [(Side::Blue, field.units().div_ceil(2), -1.0), (Side::Red, field.units() / 2, 1.0)];
    for (side, tanks, rearward) in armies {
        for number in 0..SQUADS {
            let squad = commands.spawn(Squad { side, number });
            let front = vec2(field.size().x / 2.0 + rearward * FRONT, (f32::from(number) + 0.5) * field.lane_height());
            // The tanks are dealt out to the squads in turn.
            let members = (u32::from(number)..tanks).step_by(SQUADS.into()).len() as u32;
            for member in 0..members {
                let rank = (member / field.abreast()) as f32;
                let file = (member % field.abreast()) as f32 - (field.abreast() - 1) as f32 / 2.0;
                let place = vec2(rearward * rank, file) * SPACING;
                let design = if member % 3 == 1 { &designs.heavy } else { &designs.light };
                let tank = match side {
                    Side::Blue => commands.instantiate(design, (Blue, Pos(front + place))),
                    Side::Red => commands.instantiate(design, (Red, Pos(front + place))),
                };
                commands.relate(tank.root(), squad, MemberOf { place });
            }
        }
    }
}
