//! Own clocks and look-only passes: what keeps a game's results apart from its frame rate.

mod own_clock;
mod passes;
mod worlds;

use heddle_ecs::Rate;
use heddle_ecs::prelude::*;

type Outcome<T = ()> = Result<T, Box<dyn std::error::Error>>;

/// What one step saw: its number, its elapsed time, and a random draw.
type Seen = (u64, f64, u64);

fn note_step(time: Time, mut rng: Rng, mut seen: ResMut<Vec<Seen>>) {
    seen.push((time.step(), time.elapsed(), rng.next_u64()));
}

fn noting_world() -> World {
    let mut world = World::with_seed(7);
    world.set_singleton(Vec::<Seen>::new());
    world
}

fn noting_group(rate: Rate) -> Group {
    Group::new("physics").own_clock(rate).add(note_step)
}

fn take_seen(world: &mut World) -> Vec<Seen> {
    world.set_singleton(Vec::new()).unwrap()
}
