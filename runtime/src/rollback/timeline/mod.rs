//! Runs a simulation ahead of what is known, and runs it again when more is.
//!
//! A timeline holds the state after the last confirmed tick, and each later tick with its input and the state that it
//! led to. The world is always in the newest of these states.

mod events;
#[cfg(feature = "ggrs")]
mod ggrs;

pub use events::{EventFeed, EventId, EventStatus, TimelineEvent};

#[cfg(feature = "serde")]
use super::replay::{Replay, ReplayOptions};
use crate::base::Error;
use crate::schedule::Schedule;
use crate::state::{Registry, Snapshot, StateError};
use crate::world::World;
use events::AnyFeed;
use std::any::Any;
use std::collections::VecDeque;
use std::ops::Range;

const DEFAULT_MAX_PREDICTION: usize = 128;

/// A simulation whose latest ticks are guesses, which can be corrected until they are confirmed.
///
/// Each tick has one input of type `I`, which systems read as the singleton `Res<I>`. It holds what all the players do.
///
/// ```
/// use heddle_ecs::prelude::*;
/// use heddle_ecs::rollback::Timeline;
///
/// #[derive(Clone, PartialEq)]
/// struct Steps([i64; 2]);
///
/// let (mut world, mut schedule, mut registry) = (World::new(), Schedule::new(), Registry::new());
/// registry.singleton::<i64>("rope").hashed();
/// world.set_singleton(0i64);
/// schedule.add(|steps: Res<Steps>, mut rope: ResMut<i64>| *rope += steps.0[0] - steps.0[1])?;
/// let mut timeline = Timeline::new(world, schedule, registry, 1.0 / 60.0)?;
///
/// // We pull, and guess that the other player does not.
/// timeline.advance(Steps([1, 0]))?;
/// timeline.advance(Steps([1, 0]))?;
/// // Word arrives of what they did in tick 0.
/// timeline.correct(0, Steps([1, 5]))?;
/// timeline.confirm(1)?;
/// assert_eq!(*timeline.world().singleton::<i64>()?, -3);
/// # Ok::<(), heddle_ecs::StateError>(())
/// ```
pub struct Timeline<I> {
    world: World,
    schedule: Schedule,
    registry: Registry,
    /// How many seconds a tick takes.
    delta: f32,
    /// The tick count at which the timeline began.
    #[cfg(feature = "ggrs")]
    first_tick: u64,
    confirmed_tick: u64,
    confirmed: State,
    /// The ticks from `confirmed_tick` on.
    predicted: VecDeque<(I, State)>,
    /// The inputs of the ticks after those, which a correction has undone.
    undone: VecDeque<I>,
    /// Whether the world is in a later state than the newest that is held.
    needs_restore: bool,
    max_prediction: usize,
    rollbacks: u64,
    /// States that are kept for their memory.
    spare: Vec<State>,
    feeds: Vec<Box<dyn AnyFeed>>,
    #[cfg(feature = "serde")]
    replay: Option<Replay<I>>,
}

/// The simulation between two ticks.
#[derive(Default)]
struct State {
    snapshot: Snapshot,
    hash: u64,
    /// Present if a replay is recorded, and it is time for one.
    #[cfg(feature = "serde")]
    key_frame: Option<crate::state::Save>,
}

impl<I: Any + Clone + PartialEq + Send + Sync> Timeline<I> {
    /// Takes over a simulation whose ticks last `delta` seconds. Its present state counts as confirmed.
    ///
    /// The registry must say how to hash each type, and need not know `I`.
    pub fn new(mut world: World, mut schedule: Schedule, registry: Registry, delta: f32) -> Result<Self, StateError> {
        if world.has_singleton::<I>() && registry.has_singleton::<I>() {
            return Err(StateError::InputIsState { ty: std::any::type_name::<I>() });
        }
        // A rewind to before this would run the systems' set-up hooks again.
        schedule.prepare(&mut world)?;
        let mut timeline = Self {
            #[cfg(feature = "ggrs")]
            first_tick: world.tick_count(),
            confirmed_tick: world.tick_count(),
            world,
            schedule,
            registry,
            delta,
            confirmed: State::default(),
            predicted: VecDeque::new(),
            undone: VecDeque::new(),
            needs_restore: false,
            max_prediction: DEFAULT_MAX_PREDICTION,
            rollbacks: 0,
            spare: Vec::new(),
            feeds: Vec::new(),
            #[cfg(feature = "serde")]
            replay: None,
        };
        timeline.confirmed = timeline.capture()?;
        Ok(timeline)
    }

    /// Sets how many ticks may be unconfirmed. Each holds a snapshot. At first, 128.
    pub fn set_max_prediction(&mut self, ticks: usize) {
        self.max_prediction = ticks;
    }

    /// Runs the next tick with `input`, after any that a correction has undone.
    ///
    /// If a system fails, the tick still counts, and its error is returned.
    pub fn advance(&mut self, input: I) -> Result<(), StateError> {
        let ticks = self.predicted.len() + self.undone.len();
        if ticks >= self.max_prediction {
            return Err(StateError::TooFarAhead { ticks });
        }
        self.undone.push_back(input);
        self.resimulate()
    }

    /// Replaces the input of `tick`, which must be unconfirmed. If that changes it, the ticks from there on are run again
    /// by the next [`advance`](Self::advance), [`confirm`](Self::confirm) or [`resimulate`](Self::resimulate). So many
    /// corrections cost one rewind.
    pub fn correct(&mut self, tick: u64, input: I) -> Result<(), StateError> {
        let old = self.input(tick).ok_or_else(|| StateError::OutOfReach {
            action: "correct",
            tick,
            ticks: self.unconfirmed(),
        })?;
        if *old != input {
            let index = (tick - self.confirmed_tick) as usize;
            self.undo_from(index);
            self.undone[index - self.predicted.len()] = input;
        }
        Ok(())
    }

    /// Runs the ticks that corrections have undone. If systems fail, it goes on, and returns the first error.
    pub fn resimulate(&mut self) -> Result<(), StateError> {
        let mut outcome = Ok(());
        loop {
            if self.needs_restore {
                let newest = self.predicted.back().map_or(&self.confirmed, |(_, state)| state);
                self.schedule.restore(&mut self.world, &self.registry, &newest.snapshot)?;
                self.needs_restore = false;
                self.rollbacks += 1;
            }
            let Some(input) = self.undone.front().cloned() else { return outcome };
            // Should the state not be captured, the next call takes the tick back and tries it again.
            self.needs_restore = true;
            let tick = self.confirmed_tick + self.predicted.len() as u64;
            for feed in &self.feeds {
                feed.begin_tick();
            }
            let ticked = self.schedule.tick_with_input(&mut self.world, self.delta, input);
            let has_run = matches!(
                ticked,
                Ok(()) | Err(StateError::ScheduleChanged { .. } | StateError::World(Error::Systems { .. }))
            );
            if !has_run {
                return ticked;
            }
            outcome = outcome.and(ticked);
            let state = self.capture()?;
            self.predicted.extend(self.undone.pop_front().map(|input| (input, state)));
            self.needs_restore = false;
            for feed in &self.feeds {
                feed.end_tick(tick);
            }
        }
    }

    /// Goes back to before `tick`, which must be unconfirmed or the next one, and forgets the inputs from there on.
    pub fn rewind(&mut self, tick: u64) -> Result<(), StateError> {
        let index = self.index_of_edge("rewind to", tick)?;
        self.undo_from(index);
        self.undone.truncate(index - self.predicted.len());
        self.resimulate()
    }

    /// Makes every tick before `tick` final: its events get their verdicts, and it enters the replay.
    ///
    /// If a system fails in a tick that is run again first, the ticks are still confirmed, and its error is returned.
    pub fn confirm(&mut self, tick: u64) -> Result<(), StateError> {
        let count = self.index_of_edge("confirm up to", tick.max(self.confirmed_tick))?;
        let resimulated = self.resimulate();
        if !self.undone.is_empty() {
            return resimulated;
        }
        for _ in 0..count {
            #[cfg(feature = "serde")]
            if let Some(replay) = &mut self.replay
                && let Some((input, state)) = self.predicted.front_mut()
            {
                let way = [&self.confirmed.snapshot, &state.snapshot];
                replay.push(input.clone(), state.hash, way, &mut state.key_frame, &self.registry)?;
            }
            let Some((_, state)) = self.predicted.pop_front() else { break };
            self.spare.push(std::mem::replace(&mut self.confirmed, state));
            for feed in &self.feeds {
                feed.confirm(self.confirmed_tick);
            }
            self.confirmed_tick += 1;
        }
        resimulated
    }

    /// Starts to report the events of type `E` that the simulation sends, for as long as the feed lives.
    pub fn watch<E: Any + Clone + PartialEq + Send + Sync>(&mut self) -> EventFeed<E> {
        self.feeds.retain(|feed| feed.is_read());
        let (feed, source) = EventFeed::new(&mut self.world);
        self.feeds.push(source);
        feed
    }

    /// The number of the tick that [`advance`](Self::advance) will run.
    pub fn next_tick(&self) -> u64 {
        self.unconfirmed().end
    }

    /// The ticks that have been run and can still be corrected.
    pub fn unconfirmed(&self) -> Range<u64> {
        self.confirmed_tick..self.confirmed_tick + (self.predicted.len() + self.undone.len()) as u64
    }

    /// The input of `tick`, if that is unconfirmed.
    pub fn input(&self, tick: u64) -> Option<&I> {
        let index = usize::try_from(tick.checked_sub(self.confirmed_tick)?).ok()?;
        match self.predicted.get(index) {
            Some((input, _)) => Some(input),
            None => self.undone.get(index - self.predicted.len()),
        }
    }

    /// The state after the last confirmed tick, which is what spectators should be sent.
    pub fn confirmed(&self) -> &Snapshot {
        &self.confirmed.snapshot
    }

    /// The [hash](World::state_hash) of that state. Peers that have confirmed as many ticks must agree on it.
    pub fn confirmed_hash(&self) -> u64 {
        self.confirmed.hash
    }

    /// How often the world has been rewound.
    pub fn rollbacks(&self) -> u64 {
        self.rollbacks
    }

    /// The world after the last tick that was run. It cannot be changed but by inputs, since a rewind would undo that.
    pub fn world(&self) -> &World {
        &self.world
    }

    /// The schedule.
    pub fn schedule(&self) -> &Schedule {
        &self.schedule
    }

    /// The registry.
    pub fn registry(&self) -> &Registry {
        &self.registry
    }

    /// Gives the simulation back, as the last tick that was run left it.
    pub fn into_parts(self) -> (World, Schedule, Registry) {
        (self.world, self.schedule, self.registry)
    }

    /// How many unconfirmed ticks come before `tick`, which may be the next one.
    fn index_of_edge(&self, action: &'static str, tick: u64) -> Result<usize, StateError> {
        let edges = self.confirmed_tick..self.next_tick() + 1;
        if !edges.contains(&tick) {
            return Err(StateError::OutOfReach { action, tick, ticks: edges });
        }
        Ok((tick - self.confirmed_tick) as usize)
    }

    /// Takes back the predicted ticks from that at `index` on. The world follows when it is next needed.
    fn undo_from(&mut self, index: usize) {
        while self.predicted.len() > index
            && let Some((input, state)) = self.predicted.pop_back()
        {
            self.undone.push_front(input);
            self.spare.push(state);
            self.needs_restore = true;
        }
    }

    fn capture(&mut self) -> Result<State, StateError> {
        let mut state = self.spare.pop().unwrap_or_default();
        self.schedule.snapshot_into(&self.world, &self.registry, &mut state.snapshot)?;
        state.hash = self.world.state_hash(&self.registry)?;
        #[cfg(feature = "serde")]
        {
            let is_due = self.replay.as_ref().is_some_and(|replay| replay.wants_key_frame(self.world.tick_count()));
            state.key_frame = is_due.then(|| self.save()).transpose()?;
        }
        Ok(state)
    }
}

#[cfg(feature = "serde")]
impl<I: Any + Clone + PartialEq + Send + Sync> Timeline<I> {
    /// Starts a new [replay](Self::replay) at the confirmed state. Each tick enters it as it is confirmed.
    ///
    /// If a tick cannot be recorded, `confirm` fails until the recording is [stopped](Self::stop_recording).
    pub fn record(&mut self, options: ReplayOptions) -> Result<(), StateError> {
        self.registry.check_hashed_types_are_saved()?;
        // The first key frame is of the confirmed state, and the predicted ticks may be due for theirs.
        let inputs = self.unconfirmed().filter_map(|tick| self.input(tick).cloned()).collect();
        self.rewind(self.confirmed_tick)?;
        let key_frame = self.save();
        self.undone = inputs;
        let started = key_frame.map(|key_frame| {
            self.replay = Some(Replay::new(options, self.confirmed_tick, self.delta, key_frame));
        });
        started.and(self.resimulate())
    }

    /// The ticks that were confirmed since [`record`](Self::record) was called, if it was.
    pub fn replay(&self) -> Option<&Replay<I>> {
        self.replay.as_ref()
    }

    /// Ends the recording, and gives its replay.
    pub fn stop_recording(&mut self) -> Option<Replay<I>> {
        self.replay.take()
    }

    fn save(&self) -> Result<crate::state::Save, StateError> {
        self.schedule.save(&self.world, &self.registry, crate::state::Format::Binary)
    }
}

crate::base::opaque_debug!([I] Timeline<I>);
