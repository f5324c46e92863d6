//! The simulation. It knows nothing of keys, screens or clocks: two games that start from one seed and get the same
//! orders have the same hash after every tick.

mod army;
mod audit;
mod combat;
mod field;
mod movement;
mod orders;
mod pieces;

pub use combat::Explosion;
pub use field::{Field, Spot};
pub use orders::{Order, Orders};
pub use pieces::{Aim, Armed, Armour, Gun, Heavy, MemberOf, Pos, Reload, SQUADS, Side, Squad, Stance, Wreck};

use army::Designs;
use combat::Kills;
use heddle_ecs::prelude::*;
use heddle_ecs::rollback::{Replay, Timeline};
use heddle_ecs::{Error, Format, OnMismatch, Save, StateError, StateHash, in_state};
use serde::{Deserialize, Serialize};
use std::time::Duration;

pub const TICK: Duration = Duration::from_millis(100);

/// The first tick that takes orders. The one before it enters the menu.
pub const FIRST_TICK: u64 = 1;

/// `Pause` and `Over` are pushed on top of `Play`, so the armies stay until the game goes back to the menu.
#[derive(Clone, Copy, Debug, PartialEq, StateHash, Serialize, Deserialize)]
pub enum Phase {
    Menu,
    Play,
    Pause,
    Over,
}

pub struct Game {
    world: World,
    schedule: Schedule,
    registry: Registry,
}

pub fn registry() -> Registry {
    let mut registry = Registry::new();
    pieces::register(&mut registry);
    registry.state::<Phase>("phase").hashed().saved();
    registry.singleton::<Field>("field").hashed().saved();
    registry.singleton::<Kills>("kills").hashed().saved();
    registry.leave_out::<Designs>().leave_out::<Orders>();
    registry
}

impl Game {
    /// A game at its menu, whose battles start with `units` tanks.
    pub fn new(mut schedule: Schedule, seed: u64, units: u32) -> Result<Self, StateError> {
        let registry = registry();
        let mut world = World::with_seed(seed);
        world.set_singleton(Designs::new(&registry)?);
        world.set_singleton(Field::new(units));
        world.set_singleton(Kills(0));

        // The change of phase comes after the orders, so that one takes effect in the tick that it is given.
        schedule.add(orders::change_phase)?;
        let phases = schedule.add_state(Phase::Menu)?;
        schedule.move_to(phases, schedule.root(), 1)?;
        schedule.on_enter(Phase::Play, army::deploy)?;
        let battle = Group::new("battle").add(orders::command_squads).add(movement::systems()).add(combat::systems());
        schedule.add(battle.run_if(in_state(Phase::Play)))?;

        schedule.check_setup(&world, &registry)?;
        let mut game = Self { world, schedule, registry };
        game.tick(Orders::default())?;
        Ok(game)
    }

    pub fn tick(&mut self, orders: Orders) -> Result<(), Error> {
        self.world.set_singleton(orders);
        self.schedule.tick(&mut self.world, TICK.as_secs_f32())
    }

    /// The game as one that can be predicted, corrected and recorded.
    pub fn into_timeline(self) -> Result<Timeline<Orders>, StateError> {
        Timeline::new(self.world, self.schedule, self.registry, TICK.as_secs_f32())
    }

    pub fn from_timeline(timeline: Timeline<Orders>) -> Self {
        let (world, schedule, registry) = timeline.into_parts();
        Self { world, schedule, registry }
    }

    /// Plays all of `replay`, and checks each tick against it.
    pub fn play_back(&mut self, replay: &Replay<Orders>) -> Result<(), StateError> {
        replay.seek(replay.ticks().start, &mut self.world, &mut self.schedule, &self.registry)?;
        for _ in replay.ticks() {
            replay.step(&mut self.world, &mut self.schedule, &self.registry)?;
        }
        Ok(())
    }

    pub fn save(&self) -> Result<Save, StateError> {
        self.schedule.save(&self.world, &self.registry, Format::Binary)
    }

    /// Goes on from a save, or refuses one that is not wholly of this game.
    pub fn load(&mut self, save: &Save) -> Result<(), StateError> {
        self.schedule.load_checked(&mut self.world, &self.registry, save, OnMismatch::Refuse)?;
        Ok(())
    }

    pub fn hash(&self) -> Result<u64, StateError> {
        self.world.state_hash(&self.registry)
    }

    pub fn schedule_mut(&mut self) -> &mut Schedule {
        &mut self.schedule
    }

    pub fn world(&self) -> &World {
        &self.world
    }

    /// How many tanks were destroyed in this battle.
    pub fn kills(&self) -> u32 {
        self.world.singleton::<Kills>().expect("a game counts its kills").0
    }

    /// How many edges, links and index entries name a dead entity. It should be none.
    pub fn dangling(&mut self) -> usize {
        audit::dangling(&mut self.world)
    }
}

pub fn phase(world: &World) -> Phase {
    *world.state().expect("a game has a phase")
}

pub fn field(world: &World) -> Field {
    *world.singleton().expect("a game has a field")
}

/// How many tanks `side` has.
pub fn tanks(world: &World, side: Side) -> usize {
    world.query::<&Side>().iter().filter(|owner| **owner == side).count()
}
