//! One runtime with a thousand small worlds, whose systems share nothing between them.

use harness::{Case, Harness, Threads::*, case};
use heddle_ecs::Runtime;
use heddle_ecs::prelude::*;

pub const CASES: &[Case] =
    &[case("many_worlds", "heddle-1t", One, many_worlds), case("many_worlds", "heddle-2t", Own, many_worlds)];

const WORLDS: u64 = 1_000;
const ENTITIES: usize = 100;

struct Place([f32; 2]);
struct Speed([f32; 2]);
struct Spread(f32);
impl Component for Place {}
impl Component for Speed {}

fn jostle(speed: &mut Speed, mut rng: Rng) {
    speed.0 = speed.0.map(|part| part * 0.9 + rng.range(-1.0..1.0));
}

fn travel(place: &mut Place, speed: &Speed, time: Time) {
    place.0 = [0, 1].map(|axis| place.0[axis] + speed.0[axis] * time.delta());
}

fn measure(places: Query<&Place>, mut spread: ResMut<Spread>) {
    spread.0 = places.iter().map(|Place([x, y])| (x * x + y * y).sqrt()).sum();
}

fn many_worlds(h: &Harness) {
    let mut runtime = Runtime::new(Schedule::with_threads(1 + usize::from(h.parallel)).unwrap());
    runtime.add_all((each(jostle), each(travel), measure)).unwrap();
    for seed in 0..WORLDS {
        let mut world = World::with_seed(seed);
        world.set_singleton(Spread(0.0));
        world.spawn_batch((0..ENTITIES).map(|_| (Place([0.0; 2]), Speed([0.0; 2]))));
        runtime.add_world(world).unwrap();
    }
    runtime.start_up().unwrap();
    let checksum = |runtime: &mut Runtime| {
        runtime.worlds().map(|world| u64::from(world.singleton::<Spread>().unwrap().0.to_bits())).sum()
    };
    h.run(runtime, |runtime| runtime.tick(1.0 / 60.0).unwrap(), checksum);
}
