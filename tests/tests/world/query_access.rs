//! How a query lends its items: loops, slices, lookups, and the rules against aliasing.

use crate::queries::cast;
use crate::support::*;
use heddle_ecs::prelude::*;
use heddle_ecs::{Error, InTurn, PackedMut};

/// A loop, a callback, lookups, slices and a parallel loop give the same entities and values in one order.
#[test]
fn every_way_to_iterate_agrees() {
    for schedule in schedules() {
        let mut world = World::new();
        let mut entities = world.spawn_batch((0..500).map(|n| (Pos(n), Hp::<PACKED>(n + 1))));
        world.spawn_batch((0..50).map(Pos));
        entities.extend(world.spawn_batch((500..1000).map(|n| (Pos(n), Hp::<PACKED>(n + 1), Sel))));
        let expected = Vec::from_iter((0..).zip(entities).map(|(n, entity)| (entity, Pos(n), Hp::<PACKED>(n + 1))));

        let mut query = world.query::<(Entity, &Pos, &Hp<PACKED>)>().on(schedule.parallel());
        let own = |(entity, pos, hp): (Entity, &Pos, &Hp<PACKED>)| (entity, *pos, *hp);
        let (mut looped, mut called, mut sliced, mut collected) = (vec![], vec![], vec![], vec![]);
        for item in &query {
            looped.push(own(item));
        }
        query.for_each(|item| called.push(own(item)));
        for (entities, pos, hp) in query.slices() {
            sliced.extend((0..entities.len()).map(|row| (entities[row], pos[row], hp[row])));
        }
        query.par_collect(&mut collected, |item| Some(own(item)));
        let looked_up = world.entities().filter_map(|entity| query.get(entity).ok()).map(own).collect();
        for found in [looped, called, sliced, collected, looked_up] {
            assert_eq!(found, expected);
        }
    }
}

/// A loop that writes each unit holds a loop over the stones: every pair meets once, in each kind of system.
#[test]
fn nested_loops_visit_every_pair_once() {
    fn plain(mut units: Query<&mut Vel>, stones: Query<&Pos, With<Sel>>) {
        for vel in &mut units {
            stones.iter().for_each(|pos| vel.0 += pos.0);
        }
    }
    fn parallel(mut units: Query<&mut Vel>, stones: Query<&Pos, With<Sel>>) {
        units.par_for_each(|vel| stones.iter().for_each(|pos| vel.0 += pos.0));
    }
    fn row(vel: &mut Vel, stones: Query<&Pos, With<Sel>>) {
        stones.iter().for_each(|pos| vel.0 += pos.0);
    }
    for mut schedule in schedules() {
        let mut world = World::new();
        world.spawn_batch((0..300).map(|_| (Vel(0), Pos(9))));
        // Each stone counts its visits in a decimal digit of its own.
        world.spawn_batch([1, 10, 100, 1000].map(|digit| (Pos(digit), Sel)));
        for system in [plain.into_system(), parallel.into_system(), each(row).into_system()] {
            schedule.add(system).unwrap();
        }
        tick(&mut schedule, &mut world);
        assert_eq!(Vec::from_iter(world.query::<&Vel>().iter().map(|vel| vel.0)), [3333; 300]);
    }
}

/// A system whose parameters overlap, with a write, is refused by the type's name and never runs.
#[test]
fn overlapping_access_is_refused() {
    let overlapping = [
        (|_: Query<&mut Pos>, _: Query<&Pos>| {}).into_system(),
        (|_: Query<&mut Pos, With<Vel>>, _: Query<&mut Pos, With<Sel>>| {}).into_system(),
        (|_: Query<(&mut Pos, Option<&Pos>)>| {}).into_system(),
        each(|_: &mut Pos, _: &Pos| {}).into_system(),
        each(|_: &mut Pos, _: Query<&Pos>| {}).into_system(),
        (|_: ResMut<Pos>, _: Res<Pos>| {}).into_system(),
    ];
    let mut schedule = Schedule::with_threads(1).unwrap();
    for system in overlapping {
        assert_fails!(schedule.add(system.named("greedy")), Error::AccessConflict { .. }, "Pos", "`greedy`");
    }
    let view_and_query = |_: PackedMut<Hp<PACKED>>, _: Query<&Hp<PACKED>, With<Sel>>| {};
    assert_fails!(schedule.add(view_and_query), Error::AccessConflict { .. }, "Hp");
    assert_eq!(schedule.members(schedule.root()).unwrap(), []);
    assert!(panic_of(|| World::new().query_mut::<(&mut Pos, &Pos)>().count()).contains("`Pos`"));

    // The two remedies that the message names.
    schedule.add(|_: Query<&mut Pos, With<Sel>>, _: Query<&Pos, Without<Sel>>| {}).unwrap();
    schedule.add(|_: InTurn<(Query<&mut Pos>, Query<&Pos>)>| {}).unwrap();
}

/// Slices are whole tables for table types, and runs of matching rows under a packed filter.
#[test]
fn slices_cover_runs_of_matching_rows() {
    let mut world = World::new();
    let plain = world.spawn_batch((0..4).map(Pos));
    world.spawn_batch((4..6).map(|n| (Pos(n), Vel(10))));
    world.insert(plain[1], Fly).unwrap();

    for (positions, velocities) in world.query_mut::<(&mut Pos, Option<&Vel>)>().slices_mut() {
        positions.iter_mut().zip(velocities.unwrap_or_default()).for_each(|(pos, vel)| pos.0 += vel.0);
    }
    let values = |slice: &[Pos]| Vec::from_iter(slice.iter().map(|pos| pos.0));
    assert_eq!(Vec::from_iter(world.query::<&Pos>().slices().map(values)), [vec![0, 1, 2, 3], vec![14, 15]]);
    let grounded = world.query::<&Pos>().filter::<Without<Fly>>();
    assert_eq!(Vec::from_iter(grounded.slices().map(values)), [vec![0], vec![2, 3], vec![14, 15]]);
}

fn optional<const P: bool>() {
    for mut schedule in schedules() {
        let (mut world, [a, b, c, d, z]) = cast::<P>();
        let row_system = |vel: &mut Vel, hp: Option<&mut Hp<P>>| vel.0 += hp.map_or(0, |hp| std::mem::take(&mut hp.0));
        schedule.add(each(row_system)).unwrap();
        tick(&mut schedule, &mut world);

        let query = world.query::<(Entity, Option<&Vel>, Option<&Hp<P>>)>();
        let found = sorted(query.iter().map(|(entity, vel, hp)| (entity, vel.map(|it| it.0), hp.map(|it| it.0))));
        let expected = [(a, None, None), (b, Some(20), None), (c, Some(330), Some(0)), (d, Some(440), Some(0))];
        assert_eq!(found, [&expected[..], &[(z, None, None)]].concat());
        let pairs = world.query::<Option<(&Pos, &Hp<P>)>>();
        assert_eq!([a, c, d].map(|entity| pairs.get(entity).unwrap().is_some()), [false, false, true]);
    }
}

/// An `Option` term lends the component where there is one, and excludes nobody.
#[test]
fn optional_terms_exclude_nobody() {
    optional::<TABLE>();
    optional::<PACKED>();
}

fn disjoint<const P: bool>() {
    let (mut world, [a, _, c, d, z]) = cast::<P>();
    world.despawn(z).unwrap();
    let mut query = world.query_mut::<&mut Hp<P>>();
    let [first, second] = query.get_disjoint_mut([d, c]).unwrap();
    std::mem::swap(first, second);

    assert_fails!(query.get_disjoint_mut([c, d, c]), Error::RepeatedEntity { entity, .. } if *entity == c);
    assert_fails!(query.get_disjoint_mut([c, a]), Error::NoMatch { entity, .. } if *entity == a, "Hp");
    assert_fails!(query.get_disjoint_mut([c, z]), Error::NotAlive { entity, .. } if *entity == z);
    assert_eq!([c, d].map(|entity| query.get(entity).unwrap().0), [400, 300]);
}

/// Several entities can be borrowed mutably at once; a repeated, unmatched or dead one is named in the error.
#[test]
fn disjoint_lookups_lend_several_items() {
    disjoint::<TABLE>();
    disjoint::<PACKED>();
}

/// Tables are visited in the order they last became non-empty, and the last row fills a gap.
#[test]
fn iteration_order_follows_the_operations() {
    let mut world = World::new();
    let first = world.spawn((Pos(0), Sel));
    let [e, f, g] = [1, 2, 3].map(|n| world.spawn(Pos(n)));
    assert_eq!(Vec::from_iter(world.query::<Entity>()), [first, e, f, g]);

    world.despawn(first).unwrap();
    world.insert(e, Sel).unwrap();
    assert_eq!(Vec::from_iter(world.query::<Entity>()), [g, f, e]);
}
