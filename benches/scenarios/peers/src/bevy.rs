//! bevy_ecs. `-batch` rows make their edges with one call.

use crate::model::relate::*;
use bevy_ecs::prelude::*;
use harness::{Case, Harness, Threads::One, case};

pub const CASES: &[Case] =
    &[case("relate", "bevy", One, relate::<false>), case("relate", "bevy-batch", One, relate::<true>)];

#[derive(Component)]
struct Member(u32);

#[derive(Component)]
struct Squad(u32);

#[derive(Component)]
#[relationship(relationship_target = Members)]
struct MemberOf(Entity);

#[derive(Component)]
#[relationship_target(relationship = MemberOf)]
struct Members(Vec<Entity>);

fn relate<const BATCH: bool>(h: &Harness) {
    let mut world = World::new();
    let members: Vec<_> = world.spawn_batch((0..MEMBERS as u32).map(Member)).collect();
    let mut upward = world.query::<(&Member, &MemberOf)>();
    let mut downward = world.query::<(&Squad, &Members)>();
    let mut member_numbers = world.query::<&Member>();
    let mut squad_numbers = world.query::<&Squad>();
    let tick = |(world, total): &mut (World, u64)| {
        let squads: Vec<_> = world.spawn_batch((0..SQUADS as u32).map(Squad)).collect();
        let edges = members.iter().enumerate().map(|(i, &member)| (member, MemberOf(squads[squad_of(i)])));
        if BATCH {
            world.insert_batch(edges);
            world.flush();
        } else {
            for (member, edge) in edges {
                world.entity_mut(member).insert(edge);
            }
        }
        let numbers = squad_numbers.query(world);
        upward.iter(world).for_each(|(member, of)| *total += edge(member.0, numbers.get(of.0).unwrap().0));
        let numbers = member_numbers.query(world);
        downward.iter(world).for_each(|(squad, members)| {
            for &member in &members.0 {
                *total += edge(numbers.get(member).unwrap().0, squad.0);
            }
        });
        for squad in squads {
            world.despawn(squad);
        }
        world.clear_trackers();
    };
    h.run((world, 0), tick, |(world, total)| *total + world.query::<&MemberOf>().iter(world).count() as u64);
}
