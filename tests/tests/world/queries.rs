//! Which entities a filter selects, written as types and built at run time.

use crate::support::*;
use heddle_ecs::prelude::*;
use heddle_ecs::{ComponentType, PresenceFilter};

/// a(Pos), b(Pos, Vel), c(Vel, Hp), d(Pos, Vel, Hp, Sel) and z, which has nothing.
pub fn cast<const P: bool>() -> (World, [Entity; 5]) {
    let mut world = World::new();
    let a = world.spawn(Pos(1));
    let b = world.spawn((Pos(2), Vel(20)));
    let c = world.spawn((Vel(30), Hp::<P>(300)));
    let d = world.spawn((Pos(4), Vel(40), Hp::<P>(400), Sel));
    let z = world.spawn(());
    (world, [a, b, c, d, z])
}

/// Checks that `F` and `filter` together select `expected`: on the world, in a parallel loop and in a row system.
fn assert_selects<F: PresenceFilter>(world: &mut World, filter: Filter, expected: &[Entity]) {
    let query = world.query::<Entity>().filter::<F>().matching(&filter);
    let order = Vec::from_iter(&query);
    assert_eq!(sorted(order.clone()), expected);
    assert_eq!((query.count(), query.is_empty()), (expected.len(), expected.is_empty()));
    assert_eq!(query.slices().collect::<Vec<_>>().concat(), order);
    for entity in world.entities() {
        assert_eq!([query.contains(entity), query.get(entity).is_ok()], [expected.contains(&entity); 2]);
    }

    for mut schedule in schedules() {
        let (looped, rows) = (Log::new(), Log::new());
        let (log, rule) = (looped.clone(), filter.clone());
        let parallel_loop = move |query: Query<Entity, F>| {
            let mut found = Vec::new();
            query.matching(&rule).par_collect(&mut found, Some);
            log.extend(found);
        };
        let log = rows.clone();
        let _rows = world.subscribe(move |_, &entity: &Entity| log.push(entity));
        let row_system = each(|entity: Entity, mut commands: Commands| commands.send(entity));
        schedule.add(parallel_loop).unwrap();
        schedule.add(row_system.filter::<F>().matching(filter.clone())).unwrap();
        tick(&mut schedule, world);
        assert_eq!((&looped.take(), &rows.take()), (&order, &order));
    }
}

/// Checks a run-time filter, in queries and in a collector.
fn assert_matches(world: &mut World, filter: Filter, expected: &[Entity]) {
    let collector = world.collector(filter.clone());
    assert_eq!(sorted(collector.flush(world).unwrap().members().to_vec()), expected);
    assert_selects::<()>(world, filter, expected);
}

/// Checks the two spellings of one filter.
fn assert_both<F: PresenceFilter>(world: &mut World, filter: Filter, expected: &[Entity]) {
    assert_selects::<F>(world, Filter::new(), expected);
    assert_matches(world, filter, expected);
}

fn all_of<const P: bool>() {
    let (mut world, [_, b, c, d, _]) = cast::<P>();
    assert_both::<(With<Pos>, With<Vel>)>(&mut world, Filter::new().all_of::<(Pos, Vel)>(), &[b, d]);
    assert_both::<(With<Vel>, With<Hp<P>>)>(&mut world, Filter::new().all_of::<(Vel, Hp<P>)>(), &[c, d]);

    let mut visited = Vec::new();
    for (entity, pos, vel) in world.query_mut::<(Entity, &mut Pos, &Vel)>() {
        visited.push((entity, pos.0, vel.0));
        pos.0 += vel.0;
    }
    assert_eq!(sorted(visited), [(b, 2, 20), (d, 4, 40)]);
    assert_eq!([b, d].map(|entity| world.get::<Pos>(entity).unwrap().0), [22, 44]);

    for mut schedule in schedules() {
        let (mut world, _) = cast::<P>();
        schedule.add(each(|hp: &mut Hp<P>, vel: &Vel| hp.0 += vel.0)).unwrap();
        schedule.add(|mut query: Query<(&mut Hp<P>, &Pos)>| query.par_for_each(|(hp, pos)| hp.0 += pos.0)).unwrap();
        tick(&mut schedule, &mut world);
        assert_eq!([c, d].map(|entity| world.get::<Hp<P>>(entity).unwrap().0), [330, 444]);
    }
}

/// A query for two types visits the entities that have both, once each, and its writes stay.
#[test]
fn all_of_in_tables() {
    all_of::<TABLE>();
}

/// So it does when one type is packed.
#[test]
fn all_of_packed() {
    all_of::<PACKED>();
}

fn any_of<const P: bool>() {
    let (mut world, [a, b, c, d, _]) = cast::<P>();
    assert_both::<Or<(With<Pos>, With<Hp<P>>)>>(&mut world, Filter::new().any_of::<(Pos, Hp<P>)>(), &[a, b, c, d]);
}

/// Any-of selects the entities with either type, and one with both only once.
#[test]
fn any_of_in_tables() {
    any_of::<TABLE>();
}

/// So it does when one type is packed.
#[test]
fn any_of_packed() {
    any_of::<PACKED>();
}

fn tags_and_none_of<const P: bool>() {
    let (mut world, [a, b, _, d, _]) = cast::<P>();
    let pos = || Filter::new().all_of::<Pos>();
    assert_both::<(With<Pos>, With<Sel>)>(&mut world, pos().all_of::<Sel>(), &[d]);
    assert_both::<(With<Pos>, Without<Vel>, Without<Sel>)>(&mut world, pos().none_of::<(Vel, Sel)>(), &[a]);
    assert_both::<(With<Pos>, Without<Hp<P>>)>(&mut world, pos().none_of::<Hp<P>>(), &[a, b]);
}

/// A required tag narrows a query, and none-of excludes each of its types.
#[test]
fn tags_and_none_of_in_tables() {
    tags_and_none_of::<TABLE>();
}

/// So they do when one type is packed.
#[test]
fn tags_and_none_of_packed() {
    tags_and_none_of::<PACKED>();
}

fn three_rules<const P: bool>() {
    let (mut world, [_, b, c, _, _]) = cast::<P>();
    let filter = Filter::new().all_of::<Vel>().any_of::<(Pos, Hp<P>)>().none_of::<Sel>();
    assert_both::<(With<Vel>, Or<(With<Pos>, With<Hp<P>>)>, Without<Sel>)>(&mut world, filter, &[b, c]);
}

/// All-of, any-of and none-of hold together.
#[test]
fn three_rules_combine() {
    three_rules::<TABLE>();
}

/// So they do when one type is packed.
#[test]
fn three_rules_combine_packed() {
    three_rules::<PACKED>();
}

/// No rule selects everything; a contradiction, or a type that the world has never met, selects nothing.
#[test]
fn empty_contradictory_and_unknown() {
    let (mut world, all) = cast::<TABLE>();
    assert_both::<()>(&mut world, Filter::new(), &all);
    assert_both::<(With<Pos>, Without<Pos>)>(&mut world, Filter::new().all_of::<Pos>().none_of::<Pos>(), &[]);
    assert_eq!(world.query::<&Link>().count() + world.query::<&Fly>().count(), 0);
    assert_both::<With<Link>>(&mut world, Filter::new().all_of::<Link>(), &[]);
    assert_both::<With<Fly>>(&mut world, Filter::new().all_of::<Fly>(), &[]);
}

/// A mask rule selects the entities that share a layer with it; with no such rule, masks do not matter.
#[test]
fn masks_select_by_shared_layer() {
    let mut world = World::new();
    let [e, f, g, h] = [(); 4].map(|()| world.spawn(Pos(0)));
    for (entity, bits) in [(e, 0b01), (f, 0b10), (h, 0)] {
        world.set_mask(entity, Mask::new(bits)).unwrap();
    }
    assert_matches(&mut world, Filter::new().mask(Mask::new(0b01)), &[e, g]);
    assert_matches(&mut world, Filter::new().mask(Mask::new(0b11)), &[e, f, g]);
    assert_matches(&mut world, Filter::new().mask(Mask::NONE), &[]);
    assert_matches(&mut world, Filter::new(), &[e, f, g, h]);
}

/// A disabled entity is passed over unless the filter asks for it.
#[test]
fn disabled_entities_are_left_out_by_default() {
    let (mut world, [a, b, _, d, _]) = cast::<TABLE>();
    world.set_enabled(b, false).unwrap();
    assert_eq!(world.query::<&Pos>().count(), 2);
    assert_both::<With<Pos>>(&mut world, Filter::new().all_of::<Pos>(), &[a, d]);
    assert_matches(&mut world, Filter::new().all_of::<Pos>().include_disabled(), &[a, b, d]);
    assert_selects::<With<Pos>>(&mut world, Filter::new().include_disabled(), &[a, b, d]);
}

/// A system's query, and a kept filter, include a mix of types that first appears after they were used.
#[test]
fn a_kept_query_sees_new_tables() {
    for mut schedule in schedules() {
        let (mut world, [a, b, _, d, _]) = cast::<TABLE>();
        let (filter, seen) = (Filter::new().all_of::<Pos>(), Log::new());
        let log = seen.clone();
        schedule.add(move |query: Query<Entity, With<Pos>>| log.push((query.count(), sorted(query)))).unwrap();
        tick(&mut schedule, &mut world);
        assert_eq!(world.query::<Entity>().matching(&filter).count(), 3);

        let new = world.spawn((Pos(5), Link(a)));
        tick(&mut schedule, &mut world);
        assert_eq!(seen.take(), [(3, vec![a, b, d]), (4, vec![a, b, d, new])]);
        assert_eq!(sorted(world.query::<Entity>().matching(&filter)), [a, b, d, new]);
    }
}

/// Rules made of type values work as those written in the source, and several any-of rules must each hold.
#[test]
fn filters_take_types_as_values() {
    let (mut world, [_, b, c, d, _]) = cast::<PACKED>();
    let (pos, vel, hp) = (ComponentType::of::<Pos>(), ComponentType::of::<Vel>(), ComponentType::of::<Hp<PACKED>>());
    assert_matches(&mut world, Filter::new().all_of_types([vel]).none_of_types([hp]), &[b]);
    assert_matches(&mut world, Filter::new().any_of_types([pos, hp]).any_of_types([vel]), &[b, c, d]);
    assert_matches(&mut world, Filter::new().any_of_types([]), &[]);
}
