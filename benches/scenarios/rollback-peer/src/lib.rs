//! bevy_ggrs, in the workload `rollback_8`. Its schedules run on one thread, as Heddle's does here.

use bevy::ecs::schedule::SingleThreadedExecutor;
use bevy::prelude::*;
use bevy::time::TimeUpdateStrategy;
use bevy_ggrs::prelude::*;
use bevy_ggrs::{LocalInputs, RollbackFrameCount, ggrs};
use harness::{Case, Harness, Threads::One, case};
use scenario_peers::model::rollback::*;
use std::time::Duration;

pub static CASES: &[Case] = &[case("rollback_8", "bevy_ggrs", One, rollback)];

#[derive(Component, Clone, Copy)]
struct Place([f32; 3]);
#[derive(Component, Clone, Copy)]
struct Velocity([f32; 3]);
#[derive(Component, Clone, Copy)]
struct Age(u32);

struct Config;

impl ggrs::Config for Config {
    type Input = u8;
    type InputPredictor = ggrs::PredictRepeatLast;
    type State = u8;
    type Address = usize;
}

fn bundle(n: u32) -> impl Bundle {
    let (place, velocity, age) = body(n);
    (Place(place), Velocity(velocity), Age(age), Rollback)
}

/// The cheapest hash that sees every bit.
fn bits(vector: [f32; 3]) -> u64 {
    let [x, y, z] = vector.map(|part| u64::from(part.to_bits()));
    (x << 32 | y) ^ z << 16
}

fn travel(mut bodies: Query<(&mut Place, &mut Velocity)>) {
    bodies.iter_mut().for_each(|(mut place, mut velocity)| fly(&mut place.0, &mut velocity.0));
}

fn age(mut bodies: Query<(Entity, &mut Age)>, mut commands: Commands) {
    bodies.iter_mut().for_each(|(entity, mut age)| {
        age.0 += 1;
        if age.0 == LIFETIME {
            commands.entity(entity).despawn();
            commands.spawn(bundle(0));
        }
    });
}

fn rollback(h: &Harness) {
    let session = SessionBuilder::<Config>::new().with_num_players(1).unwrap();
    let session = session.with_max_prediction_window(REWIND + 1).with_check_distance(REWIND);
    let mut app = App::new();
    app.add_plugins((MinimalPlugins, GgrsPlugin::<Config>::default()))
        .insert_resource(TimeUpdateStrategy::ManualDuration(Duration::from_nanos(1_000_000_000 / 60)))
        .insert_resource(Session::SyncTest(session.start_synctest_session().unwrap()))
        .add_systems(ReadInputs, |mut commands: Commands| {
            commands.insert_resource(LocalInputs::<Config>([(0, 0)].into_iter().collect()));
        })
        .add_systems(GgrsSchedule, (travel, age).chain())
        .add_observer(|_: On<SyncTestMismatch>| panic!("the sync test failed"))
        .rollback_component_with_copy::<Place>()
        .rollback_component_with_copy::<Velocity>()
        .rollback_component_with_copy::<Age>()
        .checksum_component(|place: &Place| bits(place.0))
        .checksum_component(|velocity: &Velocity| bits(velocity.0))
        .checksum_component(|age: &Age| age.0.into());
    for (_, schedule) in app.world_mut().resource_mut::<Schedules>().iter_mut() {
        schedule.set_executor(SingleThreadedExecutor::new());
    }
    for n in 0..BODIES {
        app.world_mut().spawn(bundle(n));
    }
    while app.world().resource::<RollbackFrameCount>().0 < WARM_FRAMES as i32 {
        app.update();
    }
    let checksum = |app: &mut App| {
        let world = app.world_mut();
        world.query::<(&Place, &Age)>().iter(world).map(|(place, age)| figure(place.0, age.0)).sum()
    };
    h.run(app, App::update, checksum);
}
