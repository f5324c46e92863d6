//! Lets a ggrs session drive a timeline. The session's frame 0 is the timeline's first tick.

use super::Timeline;
use crate::state::StateError;
use ggrs::{Config, Frame, GgrsRequest, P2PSession};
use std::any::Any;

impl<I: Any + Clone + PartialEq + Send + Sync> Timeline<I> {
    /// Does all that a session's `advance_frame` asks for. Each tick's input is collected from those of the players, in
    /// the order of their handles, so `I` may be a `Vec`.
    ///
    /// The timeline keeps the states, and gives ggrs only their hashes. So the session's `State` can be `()`, and its
    /// sparse saving must be off.
    pub fn answer<C: Config>(&mut self, requests: Vec<GgrsRequest<C>>) -> Result<(), StateError>
    where
        I: FromIterator<C::Input>,
    {
        // ggrs counts on every request being met, even if a system fails in one of them.
        let mut outcome = Ok(());
        for request in requests {
            let answered = match request {
                GgrsRequest::SaveGameState { cell, frame } => {
                    let newest = self.predicted.back().map_or(&self.confirmed, |(_, state)| state);
                    cell.save(frame, None, Some(newest.hash.into()));
                    Ok(())
                }
                GgrsRequest::LoadGameState { frame, .. } => self.rewind(self.tick_of(frame)),
                GgrsRequest::AdvanceFrame { inputs } => {
                    self.advance(inputs.into_iter().map(|(input, _)| input).collect())
                }
            };
            outcome = outcome.and(answered);
        }
        outcome
    }

    /// The tick to [`confirm`](Self::confirm): the first for which `session` lacks a player's input, or the next one.
    ///
    /// Ask straight after [`answer`](Self::answer). Later the session may have inputs that it has yet to roll back for.
    pub fn confirmable<C: Config>(&self, session: &P2PSession<C>) -> u64 {
        self.tick_of(session.confirmed_frame() + 1).min(self.next_tick())
    }

    fn tick_of(&self, frame: Frame) -> u64 {
        self.first_tick.saturating_add_signed(frame.into())
    }
}
