//! However a world changes, its indexes agree with it.

use crate::{Hidden, NUMBERS, Red, Spot, assert_fresh, registry};
use heddle_ecs::prelude::*;
use heddle_ecs::{Format, Keyed, NoTarget, Relation, Scatter};
use heddle_tests::eager_schedule;
use std::panic::{AssertUnwindSafe, catch_unwind};

#[track_caller]
fn check<const PACKED: bool>(world: &mut World, after: &str) {
    assert_fresh::<PACKED, ()>(world, after);
    assert_fresh::<PACKED, (With<Red>, Without<Hidden>)>(world, after);
}

fn run<M>(world: &mut World, system: impl IntoSystem<M>) {
    let mut schedule = eager_schedule(3);
    schedule.add(system).unwrap();
    schedule.tick(world, 1.0).unwrap();
}

fn bump<const PACKED: bool>(spot: &mut Spot<PACKED>) {
    spot.0 = (spot.0 + 7) % NUMBERS;
}

fn change_by_every_path<const PACKED: bool>() {
    let world = &mut World::new();
    let registry = registry();
    check::<PACKED>(world, "nothing");
    let one = world.spawn((Spot::<PACKED>(1), Red));
    check::<PACKED>(world, "a spawn");
    let many = world.spawn_batch((0..600).map(|n| (Spot::<PACKED>(n % NUMBERS), Red)));
    check::<PACKED>(world, "a batch");
    let early = world.snapshot(&registry).unwrap();
    let saved = world.save(&registry, Format::Binary).unwrap();

    world.insert(one, Spot::<PACKED>(2)).unwrap();
    world.insert(one, Spot::<PACKED>(3)).unwrap();
    check::<PACKED>(world, "two inserts");
    for _ in 0..3 {
        bump(world.get_mut::<Spot<PACKED>>(one).unwrap());
        check::<PACKED>(world, "get_mut");
    }
    run(world, each(bump::<PACKED>));
    check::<PACKED>(world, "a row system");
    for spot in world.query_mut::<&mut Spot<PACKED>>().into_iter().take(5) {
        bump(spot);
    }
    check::<PACKED>(world, "a loop that ends early");
    for spots in world.query_mut::<&mut Spot<PACKED>>().slices_mut() {
        bump(&mut spots[0]);
    }
    check::<PACKED>(world, "slices");
    run(world, move |mut spots: Query<&mut Spot<PACKED>>, mut scatter: Local<Scatter<()>>| {
        spots.read_only().par_emit(&mut scatter, |_, emitter| emitter.emit(one, ()));
        spots.par_absorb(&mut scatter, |spot, ()| spot.0 = 42);
    });
    check::<PACKED>(world, "an absorb");
    world.set_enabled(one, false).unwrap();
    check::<PACKED>(world, "disabling");
    bump(world.get_mut::<Spot<PACKED>>(one).unwrap());
    check::<PACKED>(world, "a write to a disabled entity");
    world.set_enabled(one, true).unwrap();
    check::<PACKED>(world, "enabling");
    world.remove::<Red>(many[0]).unwrap();
    world.insert(many[1], Hidden).unwrap();
    world.remove::<Spot<PACKED>>(many[2]).unwrap();
    check::<PACKED>(world, "leaving the filter");
    world.insert(many[0], Red).unwrap();
    world.remove::<Hidden>(many[1]).unwrap();
    check::<PACKED>(world, "entering the filter");
    world.despawn(many[3]).unwrap();
    world.spawn(Spot::<PACKED>(3));
    check::<PACKED>(world, "reusing a slot");
    run(
        world,
        each(|entity: Entity, spot: &Spot<PACKED>, mut commands: Commands| {
            if spot.0 == 20 {
                commands.despawn(entity);
                commands.spawn((Spot::<PACKED>(21), Red));
            }
        }),
    );
    check::<PACKED>(world, "commands");
    world.merge(&registry, &saved).unwrap();
    check::<PACKED>(world, "a merge");
    let late = world.snapshot(&registry).unwrap();
    world.restore(&registry, &early).unwrap();
    check::<PACKED>(world, "a restore");
    bump(world.get_mut::<Spot<PACKED>>(one).unwrap());
    check::<PACKED>(world, "a write after a restore");
    world.restore(&registry, &late).unwrap();
    check::<PACKED>(world, "a restore forwards");
    world.shrink();
    check::<PACKED>(world, "shrinking");
    world.clear().unwrap();
    check::<PACKED>(world, "clearing");
    world.load(&registry, &saved).unwrap();
    check::<PACKED>(world, "a load");
    assert_eq!(world.value_index::<Spot<PACKED>, ()>().count(&1), 7);
}

#[test]
fn a_lookup_equals_a_scan_after_every_kind_of_change() {
    change_by_every_path::<false>();
}

#[test]
fn a_lookup_of_a_packed_type_equals_a_scan_after_every_kind_of_change() {
    change_by_every_path::<true>();

    let mut world = World::new();
    world.spawn_batch((0..50).map(Spot::<true>));
    check::<true>(&mut world, "a batch");
    bump(&mut world.packed_mut::<Spot<true>>().values_mut()[3]);
    check::<true>(&mut world, "a write to the packed array");
}

#[test]
fn a_lookup_equals_a_scan_through_random_histories() {
    let registry = registry();
    for seed in 0..3 {
        let mut rng = Rng::from_seed(seed);
        let mut world = World::new();
        let mut known = world.spawn_batch((0..400).map(|n| (Spot::<false>(n % NUMBERS), Red)));
        let mut snapshot = world.snapshot(&registry).unwrap();
        for step in 0..600 {
            // The entity may be dead, and then the call fails and changes nothing.
            let entity = known[rng.range(0..known.len())];
            match rng.range(0..100) {
                0..15 => known.push(world.spawn((Spot::<false>(rng.range(0..NUMBERS)), Red))),
                15..30 => _ = world.despawn(entity),
                30..55 => _ = world.get_mut::<Spot>(entity).map(bump),
                55..65 => _ = world.set_enabled(entity, rng.chance(0.5)),
                65..72 => _ = world.insert(entity, Hidden),
                72..79 => _ = world.remove::<Hidden>(entity),
                79..86 => _ = world.remove::<Red>(entity),
                86..96 => _ = world.insert(entity, (Spot::<false>(rng.range(0..NUMBERS)), Red)),
                96..98 => world.sort_rows_by_key(|spot: &Spot| spot.0),
                98 => snapshot = world.snapshot(&registry).unwrap(),
                _ => world.restore(&registry, &snapshot).unwrap(),
            }
            if rng.chance(0.2) {
                check::<false>(&mut world, &format!("step {step} of seed {seed}"));
            }
        }
    }
}

#[test]
fn an_index_follows_a_filter_on_edges() {
    struct Follows;
    impl Relation for Follows {}
    let mut world = World::new();
    let ids = world.spawn_batch((0..NUMBERS).map(Spot::<false>));
    let check = assert_fresh::<false, NoTarget<Follows>>;
    check(&mut world, "a batch");
    world.relate(ids[1], ids[0], Follows).unwrap();
    world.relate(ids[2], ids[0], Follows).unwrap();
    check(&mut world, "relating");
    world.unrelate::<Follows>(ids[1], ids[0]).unwrap();
    check(&mut world, "unrelating");
    world.despawn(ids[0]).unwrap();
    check(&mut world, "the despawn of a target");
}

#[test]
fn an_index_that_is_not_read_for_long_catches_up() {
    let mut world = World::new();
    let mut oldest = world.spawn(Spot::<false>(0));
    check::<false>(&mut world, "a spawn");
    for number in 1..NUMBERS {
        let newest = world.spawn(Spot::<false>(number));
        world.despawn(oldest).unwrap();
        oldest = newest;
    }
    check::<false>(&mut world, "many replacements");
}

#[test]
fn reading_an_index_changes_no_hash() {
    let [plain, indexed] = [false, true].map(|reads| {
        let mut world = World::new();
        world.spawn_batch((0..50).map(Spot::<false>));
        if reads {
            check::<false>(&mut world, "a batch");
        }
        run(&mut world, each(bump::<false>));
        world.state_hash(&registry()).unwrap()
    });
    assert_eq!(plain, indexed);
}

#[test]
fn an_index_recovers_from_a_key_that_panics() {
    struct Divisor(u32);
    impl Component for Divisor {}
    impl Keyed for Divisor {
        type Key = u32;

        fn key(&self) -> u32 {
            12 / self.0
        }
    }
    let mut world = World::new();
    let ids = world.spawn_batch([1, 2, 3].map(Divisor));
    assert_eq!(world.value_index::<Divisor, ()>().first(&6), Some(ids[1]));

    world.get_mut::<Divisor>(ids[1]).unwrap().0 = 0;
    world.despawn(ids[2]).unwrap();
    for _ in 0..2 {
        assert!(catch_unwind(AssertUnwindSafe(|| _ = world.value_index::<Divisor, ()>())).is_err());
    }
    world.get_mut::<Divisor>(ids[1]).unwrap().0 = 6;
    assert!(world.value_index::<Divisor, ()>().range(..).eq([ids[1], ids[0]]));
}
