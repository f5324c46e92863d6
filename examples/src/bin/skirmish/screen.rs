//! The player's terminal, with the view that it shows and the keys that it takes.

use crate::controls::Controls;
use crate::draw;
use crate::game::{self, Explosion, Order, Phase, Side, TICK};
use crate::view::View;
use heddle_ecs::World;
use heddle_ecs::rollback::TimelineEvent;
use heddle_examples::cli::Outcome;
use heddle_examples::terminal::Terminal;
use std::time::Instant;

pub struct Screen {
    terminal: Terminal,
    view: View,
    pub controls: Controls,
    frame_start: Instant,
}

impl Screen {
    /// A screen for the player who leads `side`.
    pub fn open(side: Side) -> Outcome<Self> {
        let terminal = Terminal::open("skirmish", draw::SCREEN)?;
        Ok(Self { terminal, view: View::new()?, controls: Controls::new(side), frame_start: Instant::now() })
    }

    pub fn should_quit(&self) -> bool {
        self.terminal.should_quit()
    }

    /// Shows `game`, and takes keys until it is time for the next tick.
    pub fn show_for_a_tick(&mut self, game: &World, explosions: &[TimelineEvent<Explosion>]) -> Outcome {
        let frame_end = self.frame_start + TICK;
        self.show(game, explosions, frame_end)?;
        self.frame_start = frame_end.max(Instant::now() - TICK);
        Ok(())
    }

    /// Shows `game`, and takes keys until `deadline`.
    pub fn show(&mut self, game: &World, explosions: &[TimelineEvent<Explosion>], deadline: Instant) -> Outcome {
        self.view.follow(game, explosions)?;
        let phase = game::phase(game);
        loop {
            self.terminal.draw(|frame, area| draw::draw(frame, area, self.view.world(), &self.controls))?;
            let Some(key) = self.terminal.next_key(deadline)? else { break };
            self.controls.press(key, phase);
        }
        if phase == Phase::Play && !self.terminal.fits()? {
            self.controls.give(Order::Pause);
        }
        Ok(())
    }
}
