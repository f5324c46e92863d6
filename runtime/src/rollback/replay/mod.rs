//! The record of a game: its inputs, the hash after each tick, and key frames to start from.

mod file;

use crate::schedule::Schedule;
use crate::state::{Delta, Difference, OnMismatch, Registry, Save, Snapshot, StateError};
use crate::world::World;
use std::any::Any;
use std::collections::BTreeMap;
use std::ops::Range;

/// What a [`Replay`] holds beside its inputs and hashes.
#[derive(Clone, Copy, Debug)]
#[must_use]
pub struct ReplayOptions {
    key_frame_interval: u64,
    keeps_values: bool,
}

impl ReplayOptions {
    /// A key frame every 600 ticks, and the values that each tick changed.
    pub fn new() -> Self {
        Self { key_frame_interval: 600, keeps_values: true }
    }

    /// Saves the whole game every so many ticks, at least 1. A seek runs up to that many.
    pub fn key_frame_every(self, ticks: u64) -> Self {
        Self { key_frame_interval: ticks.max(1), ..self }
    }

    /// Leaves out the values that each tick changed. The replay is far smaller and quicker to record, but if it diverges
    /// it names only the tick.
    pub fn without_values(self) -> Self {
        Self { keeps_values: false, ..self }
    }
}

impl Default for ReplayOptions {
    fn default() -> Self {
        Self::new()
    }
}

/// A recorded game, which can be played from any tick. [`Timeline::record`](super::Timeline::record) makes one.
///
/// ```
/// use heddle_ecs::prelude::*;
/// use heddle_ecs::rollback::{ReplayOptions, Replay, Timeline};
///
/// fn game() -> (World, Schedule, Registry) {
///     let (mut world, mut schedule, mut registry) = (World::new(), Schedule::new(), Registry::new());
///     registry.singleton::<u64>("total").hashed().saved();
///     world.set_singleton(0u64);
///     schedule.add(|roll: Res<u8>, mut total: ResMut<u64>| *total += u64::from(*roll)).unwrap();
///     (world, schedule, registry)
/// }
///
/// let (world, schedule, registry) = game();
/// let mut timeline = Timeline::new(world, schedule, registry, 1.0)?;
/// timeline.record(ReplayOptions::new())?;
/// for roll in [3u8, 1, 6] {
///     timeline.advance(roll)?;
/// }
/// timeline.confirm(3)?;
/// let bytes = timeline.replay().unwrap().to_bytes()?;
///
/// let (mut world, mut schedule, registry) = game();
/// Replay::<u8>::from_bytes(&bytes)?.seek(2, &mut world, &mut schedule, &registry)?;
/// assert_eq!(*world.singleton::<u64>()?, 4);
/// # Ok::<(), heddle_ecs::StateError>(())
/// ```
#[derive(Clone)]
pub struct Replay<I> {
    options: ReplayOptions,
    first_tick: u64,
    /// How many seconds a tick takes.
    delta: f32,
    inputs: Vec<I>,
    /// The hash after each tick.
    hashes: Vec<u64>,
    /// The bytes of each tick's delta, or none at all.
    changes: Vec<Vec<u8>>,
    /// By tick count. There is one for the first tick.
    key_frames: BTreeMap<u64, Save>,
}

impl<I: Any + Clone + Send + Sync> Replay<I> {
    /// The ticks that it holds.
    pub fn ticks(&self) -> Range<u64> {
        self.first_tick..self.first_tick + self.inputs.len() as u64
    }

    /// The input of `tick`, if it holds that.
    pub fn input(&self, tick: u64) -> Option<&I> {
        self.inputs.get(self.index_of(tick)?)
    }

    /// Brings a simulation with the recorded systems to just before `tick`, or to the end. It loads the latest key frame
    /// and [steps](Self::step) on from there. A key frame that does not wholly fit the simulation is refused.
    pub fn seek(
        &self,
        tick: u64,
        world: &mut World,
        schedule: &mut Schedule,
        registry: &Registry,
    ) -> Result<(), StateError> {
        let ticks = self.first_tick..self.ticks().end + 1;
        if !ticks.contains(&tick) {
            return Err(StateError::OutOfReach { action: "seek to", tick, ticks });
        }
        let (start, key_frame) = self.key_frame_before(tick);
        schedule.load_checked(world, registry, key_frame, OnMismatch::Refuse)?;
        if world.tick_count() != start {
            return Err(file::REPLAY.fault("a key frame is of another tick than it says"));
        }
        for _ in start..tick {
            self.step(world, schedule, registry)?;
        }
        Ok(())
    }

    /// Runs the world's next tick with its recorded input. If the result is not the recorded one, the error is
    /// [`StateError::ReplayDiverged`], which names the first entity and component that differ, with both values.
    pub fn step(&self, world: &mut World, schedule: &mut Schedule, registry: &Registry) -> Result<(), StateError> {
        let tick = world.tick_count();
        let index =
            self.index_of(tick).ok_or_else(|| StateError::OutOfReach { action: "play", tick, ticks: self.ticks() })?;
        let ticked = schedule.tick_with_input(world, self.delta, self.inputs[index].clone());
        // A system that fails here with the recorded result failed in the recorded game too.
        if world.state_hash(registry)? == self.hashes[index] {
            return Ok(());
        }
        ticked?;
        // The tick is worth knowing even if the recorded values no longer fit the types.
        let difference = self.difference_from(world, tick, registry).ok().flatten();
        Err(StateError::ReplayDiverged { tick, difference })
    }

    pub(super) fn new(options: ReplayOptions, first_tick: u64, delta: f32, key_frame: Save) -> Self {
        let key_frames = BTreeMap::from([(first_tick, key_frame)]);
        Self { options, first_tick, delta, inputs: Vec::new(), hashes: Vec::new(), changes: Vec::new(), key_frames }
    }

    pub(super) fn wants_key_frame(&self, tick_count: u64) -> bool {
        (tick_count - self.first_tick).is_multiple_of(self.options.key_frame_interval)
    }

    /// Appends a tick, which led from one snapshot to the other. It takes the key frame only if it succeeds.
    pub(super) fn push(
        &mut self,
        input: I,
        hash: u64,
        [before, after]: [&Snapshot; 2],
        key_frame: &mut Option<Save>,
        registry: &Registry,
    ) -> Result<(), StateError> {
        if self.options.keeps_values {
            self.changes.push(Delta::between(before, after, registry)?.to_bytes(registry)?);
        }
        self.inputs.push(input);
        self.hashes.push(hash);
        if let Some(key_frame) = key_frame.take() {
            self.key_frames.insert(self.ticks().end, key_frame);
        }
        Ok(())
    }

    fn index_of(&self, tick: u64) -> Option<usize> {
        self.ticks().contains(&tick).then(|| (tick - self.first_tick) as usize)
    }

    /// The latest key frame from which `tick` can be reached, with its tick count.
    fn key_frame_before(&self, tick: u64) -> (u64, &Save) {
        let (&start, key_frame) = self.key_frames.range(..=tick).next_back().expect("the first tick has a key frame");
        (start, key_frame)
    }

    /// How the recorded state after `tick` differs from `world`. No system runs, since the systems are what may differ.
    fn difference_from(&self, world: &World, tick: u64, registry: &Registry) -> Result<Option<Difference>, StateError> {
        let (start, key_frame) = self.key_frame_before(tick);
        let Some(changes) = self.changes.get((start - self.first_tick) as usize..=(tick - self.first_tick) as usize)
        else {
            return Ok(None);
        };
        let mut recorded = World::new();
        recorded.load_checked(registry, key_frame, OnMismatch::Report)?;
        for bytes in changes {
            recorded.apply_delta(registry, &Delta::from_bytes(registry, bytes)?)?;
        }
        let difference = recorded.diff(world, registry);
        // No hook ran as these components were made, so none may run as they are dropped.
        recorded.store.clear_without_hooks();
        difference
    }
}

crate::base::opaque_debug!([I] Replay<I>);
