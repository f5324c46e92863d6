//! Edges made, walked from both ends, and cleaned up by despawns. [`scenario_peers::model::relate`] lists the steps.

use harness::{Case, Harness, Threads::One, case};
use heddle_ecs::prelude::*;
use heddle_ecs::{Relation, Targets};
use scenario_peers::model::relate::*;

pub const CASES: &[Case] = &[
    case("relate", "heddle", One, relate::<false>),
    case("relate", "heddle-batch", One, relate::<true>),
    case("unrelate", "heddle-hub-10k", One, |h| unrelate(h, 10_000)),
    case("unrelate", "heddle-hub-1m", One, |h| unrelate(h, 1_000_000)),
];

struct Member(u32);
struct Squad(u32);
impl Component for Member {}
impl Component for Squad {}

struct MemberOf;

impl Relation for MemberOf {
    const TARGETS: Targets = Targets::One;
}

fn relate<const BATCH: bool>(h: &Harness) {
    let mut world = World::new();
    let members = world.spawn_batch((0..MEMBERS as u32).map(Member));
    let tick = |(world, total): &mut (World, u64)| {
        let squads = world.spawn_batch((0..SQUADS as u32).map(Squad));
        let edges = members.iter().enumerate().map(|(i, &member)| (member, squads[squad_of(i)], MemberOf));
        if BATCH {
            world.relate_batch(edges).unwrap();
        } else {
            for (member, squad, edge) in edges {
                world.relate(member, squad, edge).unwrap();
            }
        }
        *total += walk(world);
        for squad in squads {
            world.despawn(squad).unwrap();
        }
    };
    h.run((world, 0), tick, |(world, total)| *total + world.related::<MemberOf>().len() as u64);
}

fn walk(world: &World) -> u64 {
    let member_of = world.related::<MemberOf>();
    let squad_numbers = world.query::<&Squad>();
    let member_numbers = world.query::<&Member>();
    let mut total = 0;
    for (member, number) in world.query::<(Entity, &Member)>().iter() {
        if let Some(squad) = member_of.target(member) {
            total += edge(number.0, squad_numbers.get(squad).unwrap().0);
        }
    }
    for (squad, number) in world.query::<(Entity, &Squad)>().iter() {
        for member in member_of.sources(squad) {
            total += edge(member_numbers.get(member).unwrap().0, number.0);
        }
    }
    total
}

/// Removes 10,000 edges of a hub that has `degree` of them, and makes them again. No peer takes part.
fn unrelate(h: &Harness, degree: usize) {
    struct Knows;
    impl Relation for Knows {}

    let mut world = World::new();
    let hub = world.spawn(());
    let others = world.spawn_batch((0..degree).map(|_| ()));
    world.relate_batch(others.iter().map(|&other| (hub, other, Knows))).unwrap();
    let chosen: Vec<_> = others.iter().copied().step_by(degree / 10_000).collect();
    let tick = |world: &mut World| {
        for &other in &chosen {
            world.unrelate::<Knows>(hub, other).unwrap();
        }
        world.relate_batch(chosen.iter().map(|&other| (hub, other, Knows))).unwrap();
    };
    h.run(world, tick, |world| (degree - world.related::<Knows>().len()) as u64);
}
