//! `#[derive(QueryData)]`, and a query struct written by hand.

use heddle_ecs::prelude::*;
use heddle_ecs::{Error, FromFields, Has, Mut, ParamFields, QueryData, QueryFields};
use heddle_tests::{THREADS, eager_schedule};

#[derive(Component, Debug, PartialEq)]
struct Pos(u32);
#[derive(Component)]
struct Vel(u32);
#[derive(Component)]
#[heddle(packed)]
struct Boost(u32);

#[derive(QueryData)]
struct Mover<'w> {
    pos: &'w mut Pos,
    vel: &'w Vel,
    boost: Option<&'w Boost>,
}

#[derive(QueryData)]
struct Seen<'w, T: Component>(Entity, &'w T, Has<Boost>);

fn travel(mover: Mover) {
    mover.pos.0 += mover.vel.0 * mover.boost.map_or(1, |boost| boost.0);
}

/// Entity `n` moves at `n`, and every third is boosted tenfold. One more has no velocity.
fn fleet() -> World {
    let mut world = World::new();
    for entity in world.spawn_batch((0..1000).map(|n| (Pos(0), Vel(n)))).into_iter().step_by(3) {
        world.insert(entity, Boost(10)).unwrap();
    }
    world.spawn(Pos(7));
    world
}

#[track_caller]
fn assert_travelled_once(world: &World) {
    let expected: Vec<_> = (0..1000).map(|n| if n % 3 == 0 { 10 * n } else { n }).chain([7]).collect();
    assert_eq!(Vec::from_iter(world.query::<&Pos>().iter().map(|pos| pos.0)), expected);
}

#[test]
fn a_struct_is_visited_by_every_kind_of_loop() {
    let mut world = fleet();
    world.query_mut::<Mover>().for_each(travel);
    assert_travelled_once(&world);

    let mut world = fleet();
    for mover in world.query_mut::<Mover>() {
        travel(mover);
    }
    assert_travelled_once(&world);

    for threads in THREADS {
        let in_parallel = |mut movers: Query<Mover>| movers.par_for_each(travel);
        for system in [each(travel).into_system(), in_parallel.into_system()] {
            let mut world = fleet();
            let mut schedule = eager_schedule(threads);
            schedule.add(system).unwrap();
            schedule.tick(&mut world, 1.0).unwrap();
            assert_travelled_once(&world);
        }
    }
}

#[test]
fn a_struct_that_only_reads_comes_as_itself() {
    let world = fleet();

    let query = world.query::<Seen<Vel>>();
    let seen: Vec<Seen<Vel>> = query.iter().take(4).collect();

    assert_eq!(
        Vec::from_iter(seen.iter().map(|seen| (seen.0.slot(), seen.1.0, *seen.2))),
        [(0, 0, true), (1, 1, false), (2, 2, false), (3, 3, true)]
    );
}

#[test]
fn looking_at_a_struct_that_writes_keeps_its_field_names_and_marks_nothing() {
    #[derive(QueryData)]
    #[allow(dead_code, reason = "the fields are read only through the struct that does not write")]
    struct Outer<'a, 'b> {
        mover: Mover<'a>,
        seen: Option<Seen<'b, Vel>>,
    }
    let mut world = fleet();
    world.set_singleton((0u32, 0usize));
    let mut schedule = Schedule::new();
    let look = |all: Query<Outer>, mut found: ResMut<(u32, usize)>| {
        found.0 = all.iter().map(|outer| outer.mover.pos.0 + outer.seen.unwrap().1.0).sum();
    };
    let count = |changed: Query<&Pos, Changed<Pos>>, mut found: ResMut<(u32, usize)>| found.1 = changed.count();
    schedule.add(look).unwrap();
    schedule.add(count).unwrap();

    for _ in 0..2 {
        schedule.tick(&mut world, 1.0).unwrap();
    }

    assert_eq!(*world.singleton::<(u32, usize)>().unwrap(), (999 * 1000 / 2, 0));
}

#[test]
fn a_row_system_takes_nested_structs_and_tracked_fields() {
    #[derive(QueryData)]
    struct Nudged<'w> {
        pos: Mut<'w, Pos>,
        seen: Option<Seen<'w, Vel>>,
    }
    let mut world = fleet();
    world.set_singleton(0usize);
    let mut schedule = Schedule::new();
    let nudge = |mut nudged: Nudged| {
        if nudged.seen.is_some_and(|seen| *seen.2) {
            nudged.pos.0 += 1;
        }
    };
    schedule.add(each(nudge)).unwrap();
    schedule.add(|changed: Query<&Pos, Changed<Pos>>, mut count: ResMut<usize>| *count = changed.count()).unwrap();

    for _ in 0..2 {
        schedule.tick(&mut world, 1.0).unwrap();
    }

    assert_eq!(*world.singleton::<usize>().unwrap(), 334);
}

#[test]
fn a_conflict_inside_a_struct_is_refused() {
    #[derive(QueryData)]
    #[allow(dead_code)]
    struct Aliased<'w>(Mover<'w>, &'w Pos);
    let mut schedule = Schedule::new();

    let in_rows = schedule.add(each(|_: Aliased| {}));
    let beside_a_query = schedule.add(|_: Query<Mover>, _: Query<&Pos>| {});

    for result in [in_rows, beside_a_query] {
        assert!(result.is_err_and(|error: Error| error.to_string().contains("`Pos`")));
    }
    assert!(std::panic::catch_unwind(|| fleet().query_mut::<Aliased>().count()).is_err());
}

/// Not its fields, but a value that is computed from them.
struct Arrival(u32);

impl QueryFields for Arrival {
    type Fields = (&'static Pos, &'static Vel);
    type Item<'w> = Self;
    type ReadOnly = Self;
}

impl ParamFields for Arrival {
    type Fields = (&'static Pos, &'static Vel);
    type Item<'w> = Self;
}

impl FromFields<(&Pos, &Vel)> for Arrival {
    fn from_fields((pos, vel): (&Pos, &Vel)) -> Self {
        Self(pos.0 + vel.0)
    }
}

#[test]
fn a_struct_written_by_hand_works_in_queries_and_row_systems() {
    let mut world = World::new();
    let entity = world.spawn((Pos(1), Vel(2), Boost(0)));
    let mut schedule = Schedule::new();
    schedule.add(each(|arrival: Arrival, boost: &mut Boost| boost.0 = arrival.0)).unwrap();

    schedule.tick(&mut world, 1.0).unwrap();

    assert_eq!(world.query::<Arrival>().get(entity).unwrap().0, 3);
    assert_eq!(world.get::<Boost>(entity).unwrap().0, 3);
}
