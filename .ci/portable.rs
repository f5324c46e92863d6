//! The simulation that `.ci/portable` runs on each kind of build.

use heddle_ecs::prelude::*;
use heddle_ecs::{Scatter, state_hash};

#[derive(Clone)]
struct Heat(f32);
#[derive(Clone)]
struct Neighbour(Entity);
#[derive(Clone)]
struct Total(f32);
#[derive(Clone)]
struct Luck(u64);

impl Component for Heat {}
impl Component for Luck {}
impl Component for Neighbour {
    const STORAGE: Storage = Storage::Packed;
}

state_hash!(Heat(heat));
state_hash!(Neighbour(entity));
state_hash!(Total(heat));
state_hash!(Luck(bits));

fn flicker(heat: &mut Heat, mut rng: Rng, time: Time) {
    heat.0 += rng.range(-1.0..1.0) * time.delta();
}

/// Keeps every bit of a draw from each distribution.
fn gamble(luck: &mut Luck, mut rng: Rng) {
    let mean = rng.exponential(0.1);
    let count = rng.poisson(mean) + rng.binomial(60, mean.min(60.0) / 60.0) + rng.weighted(&[mean, 10.0]) as u64;
    luck.0 = luck.0.rotate_left(1) ^ rng.normal(count as f64, mean).to_bits();
}

fn spark(entity: Entity, _: &Heat, mut rng: Rng, mut commands: Commands) {
    match rng.range(0..100usize) {
        0 => commands.despawn(entity),
        1 => _ = commands.spawn((Heat(1.0), Neighbour(entity))),
        _ => {}
    }
}

fn conduct(mut links: Query<&Neighbour>, mut heats: Query<&mut Heat>, mut flows: Local<Scatter<f32>>) {
    links.par_emit(&mut flows, |neighbour, flows| flows.emit(neighbour.0, 0.1));
    heats.par_absorb(&mut flows, |heat, flow| heat.0 += flow);
}

fn add_up(mut heats: Query<&Heat, Changed<Heat>>, mut total: ResMut<Total>) {
    total.0 += heats.par_reduce(|heat| heat.0, |a, b| a + b).unwrap_or(0.0);
}

#[unsafe(no_mangle)]
extern "C" fn simulate() -> u64 {
    let mut world = World::with_seed(7);
    world.set_singleton(Total(0.0));
    world.spawn_batch((0..5_000).map(|n| Heat(n as f32)));
    world.spawn_batch((0..5_000).map(Luck));

    let mut schedule = Schedule::with_threads(3).unwrap();
    schedule.add(Group::new("fire").fixed_step(0.01).add(each(flicker)).add(each(spark)).add(conduct)).unwrap();
    schedule.add(add_up).unwrap();
    schedule.add(each(gamble)).unwrap();
    for tick in 0..20 {
        // The profiler changes no result, and must do without a clock where there is none.
        schedule.set_profiling(tick >= 10);
        schedule.tick(&mut world, 1.0 / 60.0).unwrap();
    }
    let report = schedule.tick_report().unwrap();
    assert!(report.to_string().contains("conduct") && schedule.profile().to_string().contains("conduct"));

    let mut registry = Registry::new();
    registry.component::<Heat>("heat").hashed();
    registry.component::<Neighbour>("neighbour").hashed();
    registry.component::<Luck>("luck").hashed();
    registry.singleton::<Total>("total").hashed();
    world.state_hash(&registry).unwrap()
}

fn main() {
    println!("{}", simulate());
}
