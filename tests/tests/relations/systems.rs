//! Systems that read and write edges, and commands that make them.

use crate::*;
use heddle_ecs::{EdgesMut, Related, RelatedMut};
use heddle_tests::{THREADS, eager_schedule};

const ROWS: u32 = if cfg!(miri) { 40 } else { 2_001 };

#[test]
fn commands_from_a_parallel_loop_make_edges_in_row_order() {
    for threads in THREADS {
        let mut world = World::new();
        let hub = world.spawn(());
        let tanks = world.spawn_batch((0..ROWS).map(Hp));
        let mut schedule = eager_schedule(threads);
        let fire = move |tank: Entity, hp: &Hp, mut commands: Commands| {
            let shell = commands.spawn(Ammo(hp.0));
            commands.relate(shell, tank, Needs(hp.0));
            commands.relate_batch([(shell, hub, Likes(hp.0))]);
        };
        schedule.add(each(fire)).unwrap();
        schedule.tick(&mut world, 1.0).unwrap();

        let shells = Vec::from_iter(world.related::<Likes>().sources(hub));
        assert!(shells.iter().map(|&shell| world.get::<Ammo>(shell).unwrap().0).eq(0..ROWS), "{threads} threads");
        assert!(shells.iter().map(|&shell| world.related::<Needs>().target(shell).unwrap()).eq(tanks));
    }
}

#[test]
fn a_command_that_no_longer_fits_is_skipped() {
    let mut world = World::new();
    let [a, b, c] = spawn(&mut world);
    let mut schedule = Schedule::new();
    let system = move |mut commands: Commands| {
        commands.despawn(c);
        commands.relate_batch([(a, c, After(1)), (a, b, After(2)), (b, a, After(3))]);
        commands.unrelate::<After>(b, a);
        commands.relate_batch([(a, b, Likes(4)), (b, a, Likes(5)), (b, b, Likes(6))]);
        commands.unrelate_sources::<Likes>(b);
    };
    schedule.add(system).unwrap();
    schedule.tick(&mut world, 1.0).unwrap();
    assert_eq!(edges::<After>(&world), [(a, b, 2)]);
    assert_eq!(edges::<Likes>(&world), [(b, a, 5)]);
}

/// One system doubles each edge's number, and a later one sums those that come to each entity.
fn readers_see_what_was_written_in_parallel<R: Numbered>() {
    fn double<R: Numbered>(mut related: RelatedMut<R>) {
        related.par_for_each(|source, edges| {
            for (target, data) in edges {
                *data = R::new(data.number() * 2 + source.slot() + 3 * target.slot());
            }
        });
    }
    fn double_own<R: Numbered>(source: Entity, _: &Hp, edges: EdgesMut<R>, entities: Entities) {
        for (target, data) in edges {
            assert!(entities.sources::<R>(target).any(|other| other == source));
            *data = R::new(data.number() * 2 + source.slot() + 3 * target.slot());
        }
    }
    fn sum<R: Numbered>(entity: Entity, hp: &mut Hp, related: Related<R>) {
        hp.0 = related.edges_to(entity).map(|(_, data)| data.number()).sum();
    }
    for (threads, by_rows) in THREADS.into_iter().flat_map(|threads| [(threads, false), (threads, true)]) {
        let mut world = World::new();
        let entities = world.spawn_batch((0..ROWS).map(Hp));
        let mut dice = Dice(11);
        for number in 0..ROWS * 4 {
            let [source, target] = [(); 2].map(|()| entities[dice.below(entities.len())]);
            world.relate(source, target, R::new(number)).unwrap();
        }
        let mut expected = vec![0; entities.len()];
        for (source, target, number) in edges::<R>(&world) {
            let number = number * 2 + source.slot() + 3 * target.slot();
            expected[target.slot() as usize] += number;
            if R::SYMMETRIC && source != target {
                expected[source.slot() as usize] += number;
            }
        }
        let mut schedule = eager_schedule(threads);
        // The two row systems share a type, so only their claims on the relation keep them out of one tile.
        schedule.add(if by_rows { each(double_own::<R>).into_system() } else { double::<R>.into_system() }).unwrap();
        schedule.add(each(sum::<R>)).unwrap();
        schedule.tick(&mut world, 1.0).unwrap();

        assert_eq!(Vec::from_iter(world.query::<&Hp>().iter().map(|hp| hp.0)), expected, "{threads} threads");
    }
}

#[test]
fn edge_data_is_written_in_parallel() {
    readers_see_what_was_written_in_parallel::<Likes>();
}

#[test]
fn a_symmetric_edge_is_written_by_one_of_its_ends() {
    readers_see_what_was_written_in_parallel::<Knows>();
}

#[test]
fn a_system_cannot_both_read_and_write_one_relation() {
    let mut schedule = Schedule::new();
    fails_with(schedule.add(|_: Related<Likes>, _: RelatedMut<Likes>| {}), "asks for `Likes` twice");
    fails_with(schedule.add(each(|_: EdgesMut<Likes>, _: Related<Likes>| {})), "cannot look up the edge data");
    fails_with(schedule.add(each(|_: EdgesMut<Likes>, _: EdgesMut<Likes>| {})), "ask for it once");
    fails_with(schedule.add(|_: &mut World, _: Related<Likes>| {}), "twice");
    schedule.add(|_: Related<Likes>, _: Related<Likes>, _: RelatedMut<Knows>| {}).unwrap();
    schedule.tick(&mut World::new(), 1.0).unwrap();
}
