//! What rollback costs: snapshots and deltas when little has changed, and a rewind of eight ticks.
//!
//! In the sparse workloads, 1% of a million entities move in each tick: `clustered` in neighbouring rows, and
//! `scattered` anywhere. A `full` row takes whole snapshots of a world that tracks nothing. Each time includes the
//! tick and its writes, and so what tracking adds to them.

use harness::{Case, Harness, Threads::One, case};
use heddle_ecs::prelude::*;
use heddle_ecs::rollback::Timeline;
use heddle_ecs::{Snapshot, StateHash};
use scenario_peers::model::rollback::*;
use serde::{Deserialize, Serialize};
use std::hint::black_box;

pub const CASES: &[Case] = &[
    case("snapshot_sparse", "full-clustered", One, |h| fill_ring(h, Sparse::new(clustered, false), 8)),
    case("snapshot_sparse", "clustered", One, |h| fill_ring(h, Sparse::new(clustered, true), 8)),
    case("snapshot_sparse", "full-scattered", One, |h| fill_ring(h, Sparse::new(scattered, false), 8)),
    case("snapshot_sparse", "scattered", One, |h| fill_ring(h, Sparse::new(scattered, true), 8)),
    case("delta_sparse", "full-clustered", One, |h| fill_ring(h, Sparse::new(clustered, false), 1)),
    case("delta_sparse", "clustered", One, |h| stream(h, Sparse::new(clustered, true))),
    case("delta_sparse", "full-scattered", One, |h| fill_ring(h, Sparse::new(scattered, false), 1)),
    case("delta_sparse", "scattered", One, |h| stream(h, Sparse::new(scattered, true))),
    case("rollback_8", "heddle", One, rollback),
];

const ENTITIES: usize = 1_000_000;
const MOVERS: usize = ENTITIES / 100;

#[derive(Component, Clone, StateHash, Serialize, Deserialize)]
#[heddle(name = "place", hashed, saved)]
struct Place([f32; 3]);
#[derive(Component, Clone, StateHash, Serialize, Deserialize)]
#[heddle(name = "velocity", hashed, saved)]
struct Velocity([f32; 3]);
#[derive(Component, Clone, StateHash, Serialize, Deserialize)]
#[heddle(name = "age", hashed, saved)]
struct Age(u32);

fn bundle(n: u32) -> (Place, Velocity, Age) {
    let (place, velocity, age) = body(n);
    (Place(place), Velocity(velocity), Age(age))
}

fn registry() -> Registry {
    let mut registry = Registry::new();
    registry.add::<Place>();
    registry.add::<Velocity>();
    registry.add::<Age>();
    registry
}

/// The row of the `n`th write of a run. Each tick has other rows.
type Pattern = fn(usize) -> usize;

fn clustered(n: usize) -> usize {
    n % ENTITIES
}

fn scattered(n: usize) -> usize {
    (((n as u64).wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 32) % ENTITIES as u64) as usize
}

struct Sparse {
    world: World,
    schedule: Schedule,
}

impl Sparse {
    fn new(pattern: Pattern, tracks_writes: bool) -> Self {
        let mut world = World::new();
        world.spawn_batch((0..ENTITIES as u32).map(bundle));
        world.set_write_tracking(tracks_writes);
        let entities: Vec<_> = world.entities().collect();
        let movers: Vec<_> = (0..ENTITIES).map(|n| entities[pattern(n)]).collect();
        let mut schedule = Schedule::with_threads(1).unwrap();
        let nudge = move |mut places: Query<&mut Place>, time: Time| {
            for &entity in &movers[time.tick() as usize * MOVERS % ENTITIES..][..MOVERS] {
                places.get_mut(entity).unwrap().0[1] += 1.0;
            }
        };
        schedule.add(nudge).unwrap();
        Self { world, schedule }
    }

    fn tick(&mut self) {
        self.schedule.tick(&mut self.world, 1.0).unwrap();
    }
}

fn fill_ring(h: &Harness, sparse: Sparse, slots: usize) {
    let registry = registry();
    let mut state = (sparse, vec![Snapshot::new(); slots]);
    let tick = |(sparse, ring): &mut (Sparse, Vec<Snapshot>)| {
        sparse.tick();
        sparse.world.snapshot_into(&registry, &mut ring[sparse.world.tick_count() as usize % slots]).unwrap();
    };
    for _ in 0..slots {
        tick(&mut state);
    }
    h.run(state, tick, |_| 0);
}

fn stream(h: &Harness, sparse: Sparse) {
    let registry = registry();
    let sent = sparse.world.snapshot(&registry).unwrap();
    let tick = |(sparse, sent): &mut (Sparse, Snapshot)| {
        sparse.tick();
        black_box(sent.catch_up(&sparse.world, &registry).unwrap());
    };
    h.run((sparse, sent), tick, |_| 0);
}

struct Config;

impl ggrs::Config for Config {
    type Input = u8;
    type InputPredictor = ggrs::PredictRepeatLast;
    type State = ();
    type Address = usize;
}

fn age(entity: Entity, age: &mut Age, mut commands: Commands) {
    age.0 += 1;
    if age.0 == LIFETIME {
        commands.despawn(entity);
        commands.spawn(bundle(0));
    }
}

fn rollback(h: &Harness) {
    let session = ggrs::SessionBuilder::<Config>::new().with_num_players(1).unwrap();
    let session = session.with_max_prediction_window(REWIND + 1).with_check_distance(REWIND);
    let mut world = World::new();
    world.spawn_batch((0..BODIES).map(bundle));
    let mut schedule = Schedule::with_threads(1).unwrap();
    let travel = |place: &mut Place, velocity: &mut Velocity| fly(&mut place.0, &mut velocity.0);
    schedule.add_all((each(travel), each(age))).unwrap();
    let timeline = Timeline::new(world, schedule, registry(), 1.0 / 60.0).unwrap();

    let mut state = (session.start_synctest_session().unwrap(), timeline);
    let frame = |(session, timeline): &mut (ggrs::SyncTestSession<Config>, Timeline<Vec<u8>>)| {
        session.add_local_input(0, 0).unwrap();
        timeline.answer(session.advance_frame().unwrap()).unwrap();
        timeline.confirm(timeline.next_tick().saturating_sub(REWIND as u64)).unwrap();
    };
    for _ in 0..WARM_FRAMES {
        frame(&mut state);
    }
    h.run(state, frame, |(_, timeline)| {
        timeline.world().query::<(&Place, &Age)>().iter().map(|(place, age)| figure(place.0, age.0)).sum()
    });
}
