//! flecs. It keeps a table for each target of a relation. With the trait `DontFragment` it does not, but `relate` is then
//! several times slower, so that has no row.

use crate::model::instantiate::*;
use crate::model::relate::*;
use flecs_ecs::prelude::*;
use flecs_ecs::sys;
use harness::{Case, Harness, Threads::One, case};

pub const CASES: &[Case] = &[
    case("relate", "flecs", One, relate),
    case("instantiate", "flecs", One, instantiate::<false>),
    case("instantiate", "flecs-bulk", One, instantiate::<true>),
];

#[derive(Component, Clone, Copy, Default)]
struct Member(u32);

#[derive(Component, Clone, Copy, Default)]
struct Squad(u32);

#[derive(Component)]
struct MemberOf;

fn make_members(world: &World) -> Vec<Entity> {
    let numbers: Vec<_> = (0..MEMBERS as u32).map(Member).collect();
    world.entity_bulk(MEMBERS as u32).set(&numbers).build()
}

/// Spawns the squads, and relates the members to them.
fn make_squads(world: &World, members: &[Entity]) -> Vec<Entity> {
    let numbers: Vec<_> = (0..SQUADS as u32).map(Squad).collect();
    let squads = world.entity_bulk(SQUADS as u32).set(&numbers).build();
    let relation = world.component_id::<MemberOf>();
    for (i, &member) in members.iter().enumerate() {
        world.entity_from_id(member).add((relation, squads[squad_of(i)]));
    }
    squads
}

/// Reads through the C API: the binding's own `get` crashes when built without its safety locks.
fn squad_numbers(world: &World) -> impl Fn(u64) -> u32 {
    let component = *world.component_id::<Squad>();
    // SAFETY: `component` is the id of `Squad` in this world, only live squads are passed, and the number is copied out
    // before anything can move it.
    move |id| unsafe { sys::ecs_get_id(world.ptr_mut(), id, component).cast::<Squad>().as_ref() }.unwrap().0
}

fn count_linked(world: &World, members: &[Entity]) -> u64 {
    members.iter().filter(|&&id| world.entity_from_id(id).target(MemberOf::id(), 0).is_some()).count() as u64
}

/// The members of one squad share a table, so both walks look a squad up once and then read a slice.
fn relate(h: &Harness) {
    let world = World::new();
    let relation = world.component::<MemberOf>().add_trait::<flecs::Exclusive>().id();
    let members = make_members(&world);
    let number_of = squad_numbers(&world);
    let upward = world.query::<&Member>().with((relation, flecs::Wildcard::ID)).build();
    let tick = |total: &mut u64| {
        let squads = make_squads(&world, &members);
        upward.run(|mut it| {
            while it.next() {
                let squad = number_of(*it.pair(1).second_id().id());
                *total += it.field::<Member>(0).as_slice().iter().map(|member| edge(member.0, squad)).sum::<u64>();
            }
        });
        let member_id = *world.component_id::<Member>();
        for &squad in &squads {
            let number = number_of(*squad);
            // SAFETY: nothing changes the world during the iteration, and every table with the pair has a column of
            // `Member`, in which `count` rows from `offset` are live.
            unsafe {
                let mut it = sys::ecs_each_id(world.ptr_mut(), sys::ecs_make_pair(*relation, *squad));
                while sys::ecs_each_next(&mut it) {
                    let column = sys::ecs_table_get_id(world.ptr_mut(), it.table, member_id, it.offset);
                    let members = std::slice::from_raw_parts(column.cast::<Member>(), it.count as usize);
                    *total += members.iter().map(|member| edge(member.0, number)).sum::<u64>();
                }
            }
        }
        for squad in squads {
            world.entity_from_id(squad).destruct();
        }
    };
    h.run(0, tick, |total| *total + count_linked(&world, &members));
}

#[derive(Component, Clone, Copy, Default)]
struct Place(#[allow(dead_code)] [f32; 3]);

#[derive(Component, Clone, Copy, Default)]
struct Hp(u32);

#[derive(Component, Clone, Copy, Default)]
struct Ammo(u32);

#[derive(Component, Clone, Copy, Default)]
struct Range(u32);

/// The prefab's children have no names, which flecs would copy and index for each instance.
fn instantiate<const BULK: bool>(h: &Harness) {
    let world = World::new();
    let tank = world.prefab().set(Place(PLACE)).set(Hp(HP)).id();
    world.prefab().child_of(tank).set(Place(PLACE)).set(Ammo(AMMO));
    world.prefab().child_of(tank).set(Place(PLACE)).set(Range(RANGE));
    let tick = |tanks: &mut Vec<Entity>| {
        for old in tanks.drain(..) {
            world.entity_from_id(old).destruct();
        }
        if BULK {
            *tanks = world.entity_bulk(COPIES as u32).add_id((flecs::IsA::ID, tank)).build();
        } else {
            tanks.extend((0..COPIES).map(|_| world.entity().is_a(tank).id()));
        }
    };
    h.run(Vec::new(), tick, |_| {
        let mut total = 0;
        let has_parent = (flecs::ChildOf::ID, flecs::Wildcard::ID);
        world.new_query::<&Place>().each(|_| total += 1);
        world.new_query::<&Hp>().each(|hp| total += hp.0);
        world.query::<&Ammo>().with(has_parent).build().each(|ammo| total += ammo.0);
        world.query::<&Range>().with(has_parent).build().each(|range| total += range.0);
        total.into()
    });
}
