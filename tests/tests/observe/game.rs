//! A schedule the size of a real game's: a hundred systems in ten groups, with made-up work.

use heddle_ecs::SystemConfig;
use heddle_ecs::prelude::*;
use std::hint::black_box;

macro_rules! components {
    ($($name:ident)*) => {
        $(struct $name(u32);
        impl Component for $name {}
        impl AsMut<u32> for $name {
            fn as_mut(&mut self) -> &mut u32 {
                &mut self.0
            }
        })*

        pub fn world() -> World {
            let mut world = World::new();
            world.spawn_batch((0..400).map(|n| ($($name(n),)*)));
            world
        }
    };
}
components!(Pos Vel Health Goal Pose Sound Stock Sight);

fn toil(rounds: u32) -> u32 {
    (0..rounds).fold(1, |sum: u32, round| black_box(sum.wrapping_mul(31) ^ round))
}

fn rows<W: Component + AsMut<u32>, R: Component>(cost: u32) -> SystemConfig {
    each(move |value: &mut W, _: &R| *value.as_mut() ^= toil(cost)).into_system()
}

fn survey<R: Component>(cost: u32) -> SystemConfig {
    (move |_: Query<&R>| drop(black_box(vec![toil(cost * 150); cost as usize * 8]))).into_system()
}

const GROUPS: [(&str, &str); 10] = [
    ("input", "keyboard mouse gamepad touch bindings gestures cursor selection orders camera"),
    ("senses", "vision hearing scent memory threats allies cover alarms fog_of_war targets"),
    ("ai", "goals pathfinding steering flocking tactics morale formations patrols retreat spawn_waves"),
    ("physics", "gravity drag integrate broad_phase narrow_phase contacts joints friction rest triggers"),
    ("combat", "aim fire projectiles hits armour damage healing effects deaths drop_loot"),
    ("economy", "harvest haul craft trade upkeep build repair research prices quests"),
    ("weather", "wind rain snow clouds daylight tides fires growth decay seasons"),
    ("animation", "clips blend ik ragdolls cloth faces particles trails decals skinning"),
    ("audio", "listener emitters doppler occlusion reverb music speech ambience ducking mixer"),
    ("render", "cull lods lights shadows batches sprites labels minimap hud present"),
];

pub fn schedule(threads: usize) -> Schedule {
    let kinds = [
        rows::<Vel, Goal>,
        survey::<Sight>,
        rows::<Pos, Vel>,
        survey::<Health>,
        rows::<Sound, Stock>,
        survey::<Pos>,
        rows::<Pose, Sight>,
        survey::<Stock>,
        rows::<Health, Pos>,
        survey::<Goal>,
        survey::<Sound>,
    ];
    let (mut schedule, mut made) = (Schedule::with_threads(threads).unwrap(), 0);
    for (group, names) in GROUPS {
        let group = schedule.add(Group::new(group)).unwrap();
        for name in names.split(' ') {
            let system = match name {
                "spawn_waves" | "drop_loot" => (|mut commands: Commands| {
                    for _ in 0..50 {
                        let entity = commands.spawn((Stock(0),));
                        commands.despawn(entity);
                    }
                })
                .into_system(),
                "pathfinding" => survey::<Goal>(400),
                "narrow_phase" | "skinning" => rows::<Pos, Vel>(250),
                _ => kinds[made % kinds.len()](4 + made as u32 * 7 % 30),
            };
            schedule.add_to(group, system.named(name)).unwrap();
            made += 1;
        }
    }
    schedule
}
