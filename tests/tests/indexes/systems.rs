//! Indexes as parameters of systems, row systems and run conditions.

use crate::{NUMBERS, Red, Spot, by_key, by_place, listing, registry};
use heddle_ecs::prelude::*;
use heddle_ecs::{Error, Keyed, Located, Space, SpatialIndex, ValueIndex};
use heddle_tests::{THREADS, eager_schedule};

/// Each tick moves most spots or a few, and replaces some.
fn wander(mut spots: Query<(Entity, &mut Spot)>, time: Time, mut rng: Rng, mut commands: Commands) {
    let share = if time.tick().is_multiple_of(3) { 0.9 } else { 0.02 };
    let all: Vec<_> = spots.iter().map(|(entity, _)| entity).collect();
    for entity in all {
        if rng.chance(share) {
            spots.get_mut(entity).unwrap().1.0 = rng.range(0..NUMBERS);
        } else if rng.chance(0.005) {
            commands.despawn(entity);
            commands.spawn((Spot::<false>(rng.range(0..NUMBERS)), Red));
        }
    }
}

fn compare(keys: ValueIndex<Spot>, places: SpatialIndex<Spot>, spots: Query<(Entity, &Spot)>) {
    assert_eq!(by_key(&keys), listing(spots.iter()));
    assert_eq!(by_place(&places), listing(spots.iter()));
}

fn find_self(me: Entity, spot: &Spot, keys: ValueIndex<Spot>, places: SpatialIndex<Spot>) {
    assert!(keys.get(&spot.0).any(|entity| entity == me));
    assert!(places.around(spot.point()).within(0.0).map(|found| found.entity).eq(keys.get(&spot.0)));
}

#[test]
fn each_reader_sees_the_writes_of_the_systems_before_it() {
    let registry = registry();
    for threads in THREADS {
        let mut world = World::new();
        world.spawn_batch((0..1100).map(|n| Spot::<false>(n % NUMBERS)));
        let mut schedule = eager_schedule(threads);
        schedule.add(compare).unwrap();
        schedule.add(wander).unwrap();
        schedule.add(each(find_self)).unwrap();
        schedule.add(compare).unwrap();
        schedule.add(each(|spot: &mut Spot| spot.0 = (spot.0 + 1) % NUMBERS).filter::<With<Red>>()).unwrap();
        schedule.add(each(find_self).filter::<With<Red>>()).unwrap();

        schedule.tick(&mut world, 1.0).unwrap();
        let snapshot = schedule.snapshot(&world, &registry).unwrap();
        for _ in 0..2 {
            for _ in 0..3 {
                schedule.tick(&mut world, 1.0).unwrap();
            }
            schedule.restore(&mut world, &registry, &snapshot).unwrap();
        }
        world.shrink();
        schedule.tick(&mut world, 1.0).unwrap();
    }
}

#[test]
fn a_system_may_move_what_its_index_leaves_out() {
    fn pounce(spot: &mut Spot, prey: SpatialIndex<Spot, Without<Red>>, spots: Query<&Spot, Without<Red>>) {
        *spot = *spots.get(prey.around(spot.point()).nearest().unwrap().entity).unwrap();
    }
    let mut world = World::new();
    let hunters = world.spawn_batch([11, 87].map(|number| (Spot::<false>(number), Red)));
    world.spawn_batch([0, 55, 99].map(Spot::<false>));
    let mut schedule = eager_schedule(2);
    schedule.add(each(pounce).filter::<With<Red>>()).unwrap();
    schedule.tick(&mut world, 1.0).unwrap();
    assert!(hunters.iter().map(|&hunter| world.get::<Spot>(hunter).unwrap().0).eq([0, 99]));
}

#[test]
fn a_system_that_writes_what_its_index_reads_is_refused() {
    let mut schedule = Schedule::new();
    for refused in [
        schedule.add(each(|_: &mut Spot, _: SpatialIndex<Spot>| {})),
        schedule.add(|_: ValueIndex<Spot>, _: Query<&mut Spot>| {}),
        schedule.add(|_: SpatialIndex<Spot>, _: ResMut<Space<Spot>>| {}),
    ] {
        assert!(matches!(refused, Err(Error::AccessConflict { .. })));
    }
}

#[test]
fn a_run_condition_reads_an_index() {
    let mut world = World::new();
    world.set_singleton(0u32);
    let spot = world.spawn(Spot::<false>(0));
    let mut schedule = Schedule::new();
    schedule.add(each(|spot: &mut Spot| spot.0 += 1)).unwrap();
    let count = |mut runs: ResMut<u32>| *runs += 1;
    schedule.add(count.run_if(|spots: ValueIndex<Spot>| spots.range(2..4).next().is_some())).unwrap();
    for _ in 0..5 {
        schedule.tick(&mut world, 1.0).unwrap();
    }
    assert_eq!([world.get::<Spot>(spot).unwrap().0, *world.singleton::<u32>().unwrap()], [5, 2]);
}

#[test]
fn a_key_that_panics_fails_each_reader_and_no_other_system() {
    struct Broken;
    impl Component for Broken {}
    impl Keyed for Broken {
        type Key = ();

        fn key(&self) {
            panic!("no key")
        }
    }
    let mut world = World::new();
    world.spawn(Broken);
    world.set_singleton(0u32);
    let mut schedule = eager_schedule(2);
    schedule.add(each(|_: &Broken, _: ValueIndex<Broken>| {})).unwrap();
    schedule.add(|_: ValueIndex<Broken>| {}).unwrap();
    schedule.add(|mut runs: ResMut<u32>| *runs += 1).unwrap();
    let error = schedule.tick(&mut world, 1.0).unwrap_err();
    assert_eq!(error.to_string().matches("no key").count(), 2, "{error}");
    assert_eq!(*world.singleton::<u32>().unwrap(), 1);
}
