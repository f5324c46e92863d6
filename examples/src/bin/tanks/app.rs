//! Puts the game together: one runtime, two worlds and one tree of systems.

use crate::combat;
use crate::pieces::Orders;
use crate::pilots::{self, Controls};
use crate::referee::{self, Game};
use crate::settings::{STEP, Settings};
use crate::ui::{self, Bulletin, Ui};
use heddle_ecs::prelude::*;
use heddle_ecs::{Error, Runtime, SystemId, WorldId};

pub struct App {
    runtime: Runtime,
    game: WorldId,
    ui: WorldId,
    battle: SystemId,
    lives: u32,
}

/// Every system of a runtime runs on every world, so a run condition keeps each group to its own.
fn has<T: Send + Sync + 'static>(singleton: Option<Res<T>>) -> bool {
    singleton.is_some()
}

fn game_world(seed: u64, lives: u32) -> World {
    let mut world = World::with_seed(seed);
    world.set_singleton(Game::new(lives));
    world
}

impl App {
    pub fn start(schedule: Schedule, settings: Settings, seed: u64) -> Result<Self, Error> {
        let lives = settings.lives;
        let mut runtime = Runtime::new(schedule);
        runtime.provide(settings)?;
        runtime.add_manager(Controls::default())?;
        runtime.add_manager(Bulletin::default())?;

        let game = runtime.add_world(game_world(seed, lives))?;
        let ui = runtime.add_world(World::new())?;
        runtime.world_mut(ui)?.set_singleton(Ui);

        let battle = Group::new("battle").fixed_step(STEP).add_all((
            pilots::systems(),
            combat::systems(),
            referee::systems(),
            ui::post_bulletin,
        ));
        let battle = runtime.add(battle.run_if(has::<Game>))?;
        runtime.add(ui::systems().run_if(has::<Ui>))?;

        runtime.start_up()?;
        Ok(Self { runtime, game, ui, battle, lives })
    }

    /// Lets `seconds` pass: as many fixed steps as fit, then one run of the UI.
    pub fn advance(&mut self, seconds: f32) -> Result<(), Error> {
        self.runtime.tick(seconds)
    }

    /// Swaps the game world for a fresh one, with the next seed.
    pub fn restart(&mut self) -> Result<(), Error> {
        let seed = self.runtime.remove_world(self.game)?.seed().wrapping_add(1);
        self.game = self.runtime.add_world(game_world(seed, self.lives))?;
        Ok(())
    }

    pub fn is_paused(&self) -> bool {
        !self.runtime.schedule().is_enabled(self.battle)
    }

    /// Stops the battle, while the UI goes on.
    pub fn set_paused(&mut self, paused: bool) -> Result<(), Error> {
        self.runtime.edit_schedule(|schedule| schedule.set_enabled(self.battle, !paused))
    }

    /// The player's orders for the next step.
    pub fn orders(&mut self) -> &mut Orders {
        &mut self.runtime.manager_mut::<Controls>().expect("`start` added the controls").0
    }

    pub fn game_world(&self) -> &World {
        self.runtime.world(self.game).expect("the game world is hosted")
    }

    pub fn ui_world(&self) -> &World {
        self.runtime.world(self.ui).expect("the UI world is hosted")
    }

    pub fn game(&self) -> &Game {
        self.game_world().singleton().expect("a game world has a game")
    }

    pub fn shut_down(mut self) -> Result<(), Error> {
        self.runtime.shut_down()
    }
}
