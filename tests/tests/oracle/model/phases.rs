//! A stack of game states.

use crate::program::PhaseChange;

pub struct Phases {
    /// The current state is the last.
    stack: Vec<u64>,
    is_entered: bool,
    pub requested: Option<PhaseChange>,
}

impl Default for Phases {
    fn default() -> Self {
        Self { stack: vec![0], is_entered: false, requested: None }
    }
}

impl Phases {
    pub fn current(&self) -> u64 {
        *self.stack.last().unwrap()
    }

    /// Makes the change that was asked for, and returns the states that it exits.
    pub fn advance(&mut self) -> Vec<u64> {
        if !std::mem::replace(&mut self.is_entered, true) {
            return Vec::new();
        }
        match self.requested.take() {
            Some(PhaseChange::Set(next)) => std::mem::replace(&mut self.stack, vec![next]),
            Some(PhaseChange::Push(next)) if !self.stack.contains(&next) => {
                self.stack.push(next);
                Vec::new()
            }
            Some(PhaseChange::Pop) if self.stack.len() > 1 => Vec::from_iter(self.stack.pop()),
            _ => Vec::new(),
        }
    }
}
