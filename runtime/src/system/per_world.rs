//! What a system keeps for one world, and how its parameters set that up.

use super::run::{ScheduleTick, StepNumber, SystemRun};
use crate::base::{Cause, discard};
use crate::world::World;
use crate::world::changes::collector::{Collector, CollectorOptions};
use crate::world::changes::events::Position;
use crate::world::commands::Arena;
use heddle_storage::{Interest, MarkReaders, Stamp};
use std::any::{Any, TypeId};

/// The state of a system's parameters, with its type erased.
pub(crate) struct ParamState {
    /// The type of `value`, kept here so that checking it needs no virtual call.
    ty: TypeId,
    value: Box<dyn Any + Send>,
}

// SAFETY: a shared reference reaches the value only through `get`, which requires its type to be `Sync`.
unsafe impl Sync for ParamState {}

impl ParamState {
    pub(super) fn new<T: Any + Send>(value: T) -> Self {
        Self { ty: TypeId::of::<T>(), value: Box::new(value) }
    }

    #[inline(always)]
    pub(super) fn get<T: Any + Sync>(&self) -> &T {
        assert!(self.ty == TypeId::of::<T>(), "a system is given its own state");
        // SAFETY: `ty` is the value's type, and was just found to be `T`.
        unsafe { &*std::ptr::from_ref(&*self.value).cast() }
    }

    #[inline(always)]
    pub(super) fn get_mut<T: Any>(&mut self) -> &mut T {
        assert!(self.ty == TypeId::of::<T>(), "a system is given its own state");
        // SAFETY: `ty` is the value's type, and was just found to be `T`.
        unsafe { &mut *std::ptr::from_mut(&mut *self.value).cast() }
    }
}

/// What a system's parameters have asked a world to track. Snapshots find its readers and collectors here.
#[derive(Default)]
pub(super) struct Tracking {
    positions: Vec<Position>,
    collectors: Vec<Collector>,
    interests: Vec<Interest>,
}

/// The world that a system's parameters are set up for.
pub(super) enum SetupWorld<'a> {
    /// The system uses no world.
    None,
    /// The system is in a look-only pass, so the world must stay exactly as it is.
    LookedAt(&'a World),
    Bound(&'a mut World),
}

/// What a system's parameters set themselves up with when it first meets a world.
pub struct Setup<'a> {
    world: SetupWorld<'a>,
    collector_options: &'a [CollectorOptions],
    tracking: Tracking,
}

impl<'a> Setup<'a> {
    pub(super) fn new(world: SetupWorld<'a>, collector_options: &'a [CollectorOptions]) -> Self {
        Self { world, collector_options, tracking: Tracking::default() }
    }

    pub(super) fn world(&mut self) -> &mut World {
        match &mut self.world {
            SetupWorld::Bound(world) => world,
            _ => panic!("a parameter that keeps something in the world declares so"),
        }
    }

    /// The world, if it may only be looked at.
    pub(super) fn looked_at(&self) -> Option<&'a World> {
        match self.world {
            SetupWorld::LookedAt(world) => Some(world),
            _ => None,
        }
    }

    /// The options of the next collector parameter.
    pub(super) fn collector_options(&self) -> CollectorOptions {
        self.collector_options[self.tracking.collectors.len()].clone()
    }

    pub(super) fn keep_collector(&mut self, collector: Collector) -> Collector {
        self.tracking.collectors.push(collector.clone());
        collector
    }

    pub(super) fn keep_position(&mut self, position: Position) -> Position {
        self.tracking.positions.push(position.clone());
        position
    }

    pub(super) fn keep_interest(&mut self, interest: Interest) {
        self.tracking.interests.push(interest);
    }

    pub(super) fn finish(self) -> Tracking {
        self.tracking
    }
}

/// What a system or run condition keeps for one world.
pub(crate) struct PerWorldState {
    /// These two are public so that a running system can borrow both at once.
    pub(crate) params: ParamState,
    pub(crate) arena: Arena,
    /// Change filters pass what was marked after this.
    last_run: Stamp,
    mark_readers: MarkReaders,
    /// The hash of the system's name, which keys its random numbers.
    stream: u64,
    /// The system has run `runs` times in the schedule's tick `counted_tick`.
    counted_tick: ScheduleTick,
    runs: u64,
    /// The last step that it ran in, and its result. This is kept for a run condition, and for a system that uses no
    /// world, since that runs only once per step.
    last_verdict: Option<(StepNumber, bool)>,
    /// The thread that ran the system leaves this for the owning thread to report.
    failure: Option<Cause>,
    tracking: Box<Tracking>,
}

impl PerWorldState {
    pub(super) fn new(name: &str, params: ParamState, tracking: Tracking, mark_readers: MarkReaders) -> Self {
        Self {
            params,
            arena: Arena::default(),
            last_run: Stamp::default(),
            mark_readers,
            stream: xxhash_rust::xxh3::xxh3_64(name.as_bytes()),
            counted_tick: ScheduleTick::default(),
            runs: 0,
            last_verdict: None,
            failure: None,
            tracking: Box::new(tracking),
        }
    }

    #[inline]
    pub(crate) fn last_run(&self) -> Stamp {
        self.last_run
    }

    pub(crate) fn set_last_run(&mut self, last_run: Stamp) {
        self.last_run = last_run;
    }

    #[inline]
    pub(super) fn mark_readers(&self) -> MarkReaders {
        self.mark_readers
    }

    #[inline]
    pub(super) fn stream(&self) -> u64 {
        self.stream
    }

    /// How often the system has already run in `tick`.
    #[inline]
    pub(crate) fn runs_in(&self, tick: ScheduleTick) -> u64 {
        if self.counted_tick == tick { self.runs } else { 0 }
    }

    /// Counts `run` as an update, so that the system sees its changes no more.
    #[inline]
    pub(crate) fn count_update(&mut self, run: &SystemRun<'_>) {
        let tick = run.step().tick;
        self.runs = self.runs_in(tick) + 1;
        self.counted_tick = tick;
        self.last_run = run.window().now;
    }

    /// What the system said in `step`, if it has run in it.
    #[inline]
    pub(crate) fn verdict_in(&self, step: StepNumber) -> Option<bool> {
        self.last_verdict.filter(|&(ran_in, _)| ran_in == step).map(|(_, verdict)| verdict)
    }

    /// Whether a run condition was false when it last ran in `tick`.
    pub(crate) fn said_no_in(&self, tick: ScheduleTick) -> bool {
        self.runs_in(tick) > 0 && matches!(self.last_verdict, Some((_, false)))
    }

    #[inline]
    pub(crate) fn keep_verdict(&mut self, step: StepNumber, verdict: bool) {
        self.last_verdict = Some((step, verdict));
    }

    /// Keeps `cause` as the run's failure, unless it has an earlier one.
    #[cold]
    pub(crate) fn fail(&mut self, cause: Cause) {
        match self.failure {
            None => self.failure = Some(cause),
            Some(_) => discard(cause),
        }
    }

    #[inline]
    pub(crate) fn has_failed(&self) -> bool {
        self.failure.is_some()
    }

    pub(crate) fn take_failure(&mut self) -> Option<Cause> {
        self.failure.take()
    }

    /// The places of its readers of events and removals, in the order of its parameters.
    pub(crate) fn positions(&self) -> &[Position] {
        &self.tracking.positions
    }

    /// Its collectors, in the order of its parameters.
    pub(crate) fn collectors(&self) -> &[Collector] {
        &self.tracking.collectors
    }
}
