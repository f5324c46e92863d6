//! What parameters are fetched from while a system runs.

use super::param::{Rng, Time};
use super::per_world::PerWorldState;
use super::shared_world::SharedWorld;
use crate::parallel::Parallel;
use crate::world::World;
use heddle_storage::{ChangeWindow, Singletons, Stamp};
use std::marker::PhantomData;
use std::ptr::NonNull;

/// Counts the steps that a schedule has run. All the worlds of one step see the same number.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(crate) struct StepNumber(u64);

impl StepNumber {
    pub(crate) fn next(self) -> Self {
        Self(self.0 + 1)
    }
}

/// Counts the ticks of a schedule. Unlike a world's count, no restore turns it back.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(crate) struct ScheduleTick(u64);

impl ScheduleTick {
    pub(crate) fn next(self) -> Self {
        Self(self.0 + 1)
    }

    pub(crate) fn count(self) -> u64 {
        self.0
    }
}

/// What is the same for every system and every world while one step of a schedule runs.
#[derive(Clone, Copy)]
pub(crate) struct StepContext<'a> {
    /// The runtime's managers and provided values.
    pub(crate) host: &'a Singletons,
    pub(crate) parallel: &'a Parallel,
    pub(crate) number: StepNumber,
    pub(crate) tick: ScheduleTick,
}

/// The stamps that the systems of one step mark their writes with, one each in serial order.
#[derive(Clone, Copy, Default)]
pub(crate) struct ReservedStamps {
    first: Stamp,
}

impl ReservedStamps {
    #[inline]
    pub(crate) fn reserve(world: Option<&mut World>, systems: usize) -> Self {
        let before = world.map_or(Stamp::default(), |world| world.store.advance_stamp(systems as u64 + 1));
        Self { first: Stamp(before.0 + 1) }
    }
}

/// One world, borrowed for the jobs of a step to share.
pub(crate) struct WorldLoan<'a> {
    step: StepContext<'a>,
    world: Option<NonNull<World>>,
    time: Time,
    seed: u64,
    stamps: ReservedStamps,
    borrow: PhantomData<&'a mut World>,
}

// SAFETY: `World` and `StepContext` are `Sync`, as `new` checks. The pointer is used mutably only through
// `SystemRun::whole_world`, whose caller runs alone.
unsafe impl Sync for WorldLoan<'_> {}

impl<'a> WorldLoan<'a> {
    #[inline]
    pub(crate) fn new(step: StepContext<'a>, world: Option<&'a mut World>, time: Time, stamps: ReservedStamps) -> Self {
        const fn is_sync<T: Sync>() {}
        is_sync::<(World, StepContext<'_>)>();
        let seed = world.as_ref().map_or(0, |world| world.seed());
        Self { step, world: world.map(NonNull::from), time, seed, stamps, borrow: PhantomData }
    }

    /// A loan of a world that others may be reading too.
    ///
    /// # Safety
    /// Only systems that write nothing in the world are run on it.
    pub(crate) unsafe fn shared(step: StepContext<'a>, world: &'a World, time: Time) -> Self {
        let stamps = ReservedStamps::default();
        Self { step, world: Some(NonNull::from(world)), time, seed: world.seed(), stamps, borrow: PhantomData }
    }

    #[inline]
    pub(crate) fn step(&self) -> &StepContext<'a> {
        &self.step
    }

    #[inline]
    pub(crate) fn has_world(&self) -> bool {
        self.world.is_some()
    }

    #[inline]
    pub(crate) fn world(&self) -> SharedWorld<'_> {
        let world = self.world.expect("a system that uses a world runs only on one");
        // SAFETY: the world is borrowed for the loan's life, and the caller of `whole_world` promises that this
        // method is not used meanwhile.
        SharedWorld::new(unsafe { world.as_ref() })
    }

    /// The run of the system that has `state`, and that stands `place` places after the step's first.
    #[inline]
    pub(crate) fn run(&self, state: &PerWorldState, place: usize) -> SystemRun<'_> {
        let window = ChangeWindow {
            since: state.last_run(),
            now: Stamp(self.stamps.first.0 + place as u64),
            mark_readers: state.mark_readers(),
        };
        SystemRun { loan: self, window, stream: state.stream(), repeat: state.runs_in(self.step.tick) }
    }
}

/// One run of one system.
#[derive(Clone, Copy)]
pub struct SystemRun<'w> {
    loan: &'w WorldLoan<'w>,
    window: ChangeWindow,
    stream: u64,
    /// How often the system has already run in this tick.
    repeat: u64,
}

impl<'w> SystemRun<'w> {
    #[inline]
    pub(crate) fn world(&self) -> SharedWorld<'w> {
        self.loan.world()
    }

    /// # Safety
    /// Nothing else uses the loan's world for `'w`: the system runs alone, and borrows the world in no other way.
    #[inline]
    pub(super) unsafe fn whole_world(&self) -> &'w mut World {
        let mut world = self.loan.world.expect("a system that uses a world runs only on one");
        // SAFETY: a system that takes the whole world is not run on a shared loan, so the pointer came from a
        // `&mut World` that the loan holds. The caller is its only user.
        unsafe { world.as_mut() }
    }

    /// What the system has not yet seen, and the stamp of its own writes.
    #[inline]
    pub(crate) fn window(&self) -> ChangeWindow {
        self.window
    }

    #[inline]
    pub(crate) fn step(&self) -> &'w StepContext<'w> {
        &self.loan.step
    }

    #[inline]
    pub(super) fn time(&self) -> Time {
        self.loan.time
    }

    #[inline]
    pub(super) fn rng(&self) -> Rng {
        let time = self.loan.time;
        // A step of an own clock draws the same numbers wherever in a tick it falls.
        let repeat = if time.own_step.is_some() { 0 } else { self.repeat };
        Rng::keyed([self.loan.seed, time.step(), self.stream, repeat])
    }
}
