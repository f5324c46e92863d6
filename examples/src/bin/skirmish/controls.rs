//! Turns keys into orders. The cursor and the selection are the player's own, and no part of the game's state.

use crate::game::{Order, Phase, SQUADS, Side, Spot, Stance};
use ratatui::crossterm::event::KeyCode;
use std::collections::VecDeque;

pub struct Controls {
    side: Side,
    cursor: Spot,
    /// The number of the selected squad, or `None` for all of them.
    selected: Option<u8>,
    /// A side gives one order in a tick, so the others wait here.
    waiting: VecDeque<Order>,
}

impl Controls {
    pub fn new(side: Side) -> Self {
        Self { side, cursor: Spot::MIDDLE, selected: None, waiting: VecDeque::new() }
    }

    /// The side that the player leads.
    pub fn side(&self) -> Side {
        self.side
    }

    pub fn cursor(&self) -> Spot {
        self.cursor
    }

    pub fn is_selected(&self, squad: u8) -> bool {
        self.selected.is_none_or(|selected| selected == squad)
    }

    pub fn give(&mut self, order: Order) {
        // A key that is held down must not build up a backlog.
        if !self.waiting.contains(&order) {
            self.waiting.push_back(order);
        }
    }

    pub fn next_order(&mut self) -> Order {
        self.waiting.pop_front().unwrap_or_default()
    }

    pub fn press(&mut self, key: KeyCode, phase: Phase) {
        match (phase, key) {
            (Phase::Play, KeyCode::Char('p')) => self.give(Order::Pause),
            (Phase::Pause, KeyCode::Char('p')) | (Phase::Menu | Phase::Pause, KeyCode::Enter) => self.give(Order::Play),
            (Phase::Pause, KeyCode::Char('m')) | (Phase::Over, KeyCode::Enter) => self.give(Order::Leave),
            (Phase::Play, _) => self.press_in_battle(key),
            _ => {}
        }
    }

    fn press_in_battle(&mut self, key: KeyCode) {
        match key {
            KeyCode::Char('w') | KeyCode::Up => self.cursor = self.cursor.moved(0, -1),
            KeyCode::Char('s') | KeyCode::Down => self.cursor = self.cursor.moved(0, 1),
            KeyCode::Char('a') | KeyCode::Left => self.cursor = self.cursor.moved(-3, 0),
            KeyCode::Char('d') | KeyCode::Right => self.cursor = self.cursor.moved(3, 0),
            KeyCode::Char('0') => self.selected = None,
            KeyCode::Char(digit @ '1'..='4') => self.selected = Some(digit as u8 - b'1'),
            KeyCode::Char(' ') => self.command(Stance::March(self.cursor)),
            KeyCode::Char('f') => self.command(Stance::Hunt),
            KeyCode::Char('h') => self.command(Stance::Hold),
            _ => {}
        }
    }

    fn command(&mut self, stance: Stance) {
        for squad in 0..SQUADS {
            if self.is_selected(squad) {
                self.give(Order::Command { squad, stance });
            }
        }
    }
}
