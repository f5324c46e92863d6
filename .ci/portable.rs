//! The simulation that `.ci/portable` runs on each kind of build.

use heddle_ecs::prelude::*;
use heddle_ecs::sim::Network;
use heddle_ecs::{
    Claims, Keyed, Located, Outcome, Related, Relation, Scatter, Space, SpatialIndex, ValueIndex, state_hash,
};

#[derive(Clone)]
struct Heat(f32);
#[derive(Clone)]
struct Neighbour(Entity);
#[derive(Clone)]
struct Total(f32);
#[derive(Clone)]
struct Luck(u64);

#[derive(Clone)]
struct Place([f32; 2]);
#[derive(Clone)]
struct Knows;

impl Located for Place {
    type Point = [f32; 2];

    fn point(&self) -> [f32; 2] {
        self.0
    }
}

impl Keyed for Place {
    type Key = i32;

    fn key(&self) -> i32 {
        self.0[0] as i32
    }
}

impl Relation for Knows {}
impl Component for Place {}
impl Component for Heat {}
impl Component for Luck {}
impl Component for Neighbour {
    const STORAGE: Storage = Storage::Packed;
}

state_hash!(Heat(heat));
state_hash!(Neighbour(entity));
state_hash!(Total(heat));
state_hash!(Luck(bits));
state_hash!(Place(point));
state_hash!(Knows);

fn flicker(heat: &mut Heat, mut rng: Rng, time: Time) {
    heat.0 += rng.range(-1.0..1.0) * time.delta();
}

/// Keeps every bit of a draw from each distribution.
fn gamble(luck: &mut Luck, mut rng: Rng) {
    let mean = rng.exponential(0.1);
    let count = rng.poisson(mean) + rng.binomial(60, mean.min(60.0) / 60.0) + rng.weighted(&[mean, 10.0]) as u64;
    luck.0 = luck.0.rotate_left(1) ^ rng.normal(count as f64, mean).to_bits();
}

fn roam(place: &mut Place, mut rng: Rng) {
    place.0 = [rng.range(0.0..40.0), rng.range(0.0..40.0)];
}

/// Keeps all that both indexes and the network answer.
fn look_around(
    me: Entity,
    place: &Place,
    luck: &mut Luck,
    near: SpatialIndex<Place>,
    columns: ValueIndex<Place>,
    knows: Related<Knows>,
) {
    let mut seen = Vec::from_iter(columns.get(&place.key()).chain(knows.targets(me)).map(Entity::to_raw));
    for found in near.around(place.0).within(2.0).chain(near.around(place.0).k_nearest(3)) {
        seen.extend([found.entity.to_raw(), found.distance_squared.to_bits().into()]);
    }
    for word in seen {
        luck.0 = luck.0.rotate_left(1) ^ word;
    }
}

fn compete(mut rivals: Query<(&Place, &mut Luck)>, mut claims: Local<Claims<i32>>, mut rng: Rng) {
    rivals.par_bid(&mut claims, |(place, _)| Some(place.key()));
    rivals.par_for_each_outcome(&claims.settle(&mut rng, |_| 2), |(_, luck), outcome| {
        luck.0 ^= u64::from(matches!(outcome, Outcome::Won(_)));
    });
    for (turn, (_, luck)) in rivals.in_random_order(&mut rng).enumerate() {
        luck.0 ^= turn as u64;
    }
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
    world.set_singleton(Space::<Place>::wrapped([0.0; 2], [40.0; 2]).unwrap());
    let rng = &mut Rng::from_seed(1);
    for network in
        [Network::small_world(100, 3, 0.2, rng), Network::random(100, 0.05, rng), Network::scale_free(100, 2, rng)]
    {
        network.spawn(&mut world, |_| (Place([0.0; 2]), Luck(0)), |_| Knows).unwrap();
    }

    let mut schedule = Schedule::with_threads(3).unwrap();
    schedule.add(Group::new("fire").fixed_step(0.01).add(each(flicker)).add(each(spark)).add(conduct)).unwrap();
    schedule.add(add_up).unwrap();
    schedule.add_all((each(gamble), each(roam), each(look_around), compete)).unwrap();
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
    registry.component::<Place>("place").hashed();
    registry.relation::<Knows>("knows").hashed();
    registry.singleton::<Space<Place>>("space").hashed();
    registry.singleton::<Total>("total").hashed();
    world.state_hash(&registry).unwrap()
}

fn main() {
    println!("{}", simulate());
}
