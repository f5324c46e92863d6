//! What parameters are made from: once for each world, and then for each run.

use super::runnable::{PerWorldState, WorldIndex};
use crate::parallel::Parallel;
use crate::system::param::Time;
use crate::world::World;
use crate::world::changes::collector::CollectorOptions;
use heddle_storage::{ChangeWindow, Singletons, Stamp};
use std::marker::PhantomData;
use std::ptr::NonNull;

/// What a system's parameters set themselves up with when it first meets a world.
pub struct Setup<'a> {
    /// `None` for a system that uses no world.
    pub(crate) world: Option<&'a mut World>,
    pub(crate) binding: &'a mut PerWorldState,
    pub(crate) collectors: &'a [CollectorOptions],
}

impl Setup<'_> {
    pub(crate) fn parts(&mut self) -> (&mut World, &mut PerWorldState) {
        (self.world.as_mut().expect("a parameter that uses the world declares so"), self.binding)
    }
}

/// What is the same for every system while one step of a schedule runs on one world.
#[derive(Clone, Copy)]
pub(crate) struct Pass<'a> {
    /// Where the systems keep their state for this world.
    pub(crate) slot: WorldIndex,
    pub(crate) host: &'a Singletons,
    pub(crate) parallel: &'a Parallel,
    pub(crate) time: Time,
    /// Differs between steps, and is the same for all the worlds of one.
    pub(crate) step: u64,
    /// The schedule's own count of ticks. Unlike a world's, no restore turns it back.
    pub(crate) tick: u64,
    pub(crate) observer: Option<&'a crate::schedule::tick::observer::Observer>,
}

/// A pass, with its world borrowed for all the jobs to share.
pub(crate) struct Stage<'a> {
    pub(crate) pass: Pass<'a>,
    world: Option<NonNull<World>>,
    seed: u64,
    /// The tick of the first system; each later one has the next.
    first_tick: Stamp,
    borrow: PhantomData<&'a mut World>,
}

// SAFETY: `World` is `Sync`, and the pointer is used mutably only by a system that runs alone.
unsafe impl Sync for Stage<'_> {}

impl<'a> Stage<'a> {
    /// Sets a tick aside for each of `systems` systems.
    #[inline]
    pub(crate) fn new(pass: Pass<'a>, mut world: Option<&'a mut World>, systems: usize) -> Self {
        const fn is_sync<T: Sync>() {}
        is_sync::<(World, Pass<'_>)>();
        let before = world.as_mut().map_or(Stamp::default(), |world| world.store.advance_stamp(systems as u64 + 1));
        let seed = world.as_ref().map_or(0, |world| world.seed);
        Self { pass, world: world.map(NonNull::from), seed, first_tick: Stamp(before.0 + 1), borrow: PhantomData }
    }

    #[inline]
    pub(crate) fn has_world(&self) -> bool {
        self.world.is_some()
    }

    /// # Safety
    /// No system that takes the whole world is running on this stage.
    #[inline]
    pub(crate) unsafe fn world(&self) -> &World {
        // SAFETY: the world is borrowed for the stage, and the caller rules out the one mutable use.
        unsafe { self.world.expect("a system that uses a world runs only on one").as_ref() }
    }

    /// The run of the system that is `offset` places after the stage's first.
    #[inline]
    pub(crate) fn run(&self, binding: &PerWorldState, offset: usize) -> Run<'_> {
        let window = ChangeWindow { since: binding.last_run, now: Stamp(self.first_tick.0 + offset as u64) };
        Run { stage: self, window, stream: binding.stream, repeat: binding.repeat_in(self.pass.tick) }
    }
}

/// One run of one system.
#[derive(Clone, Copy)]
pub struct Run<'w> {
    pub(crate) stage: &'w Stage<'w>,
    pub(crate) window: ChangeWindow,
    stream: u64,
    repeat: u64,
}

impl<'w> Run<'w> {
    /// # Safety
    /// The system does not take the whole world, and uses the result only as it declared.
    #[inline]
    pub(crate) unsafe fn world(&self) -> &'w World {
        // SAFETY: a system that takes the whole world is alone on its stage, and this is another.
        unsafe { self.stage.world() }
    }

    /// # Safety
    /// The system runs alone, and borrows the world in no other way.
    #[inline]
    pub(crate) unsafe fn world_mut(&self) -> &'w mut World {
        // SAFETY: the pointer came from a `&mut World` that the stage holds, and the caller is its only user.
        unsafe { self.stage.world.expect("a system that uses a world runs only on one").as_mut() }
    }

    #[inline]
    pub(crate) fn rng(&self) -> crate::system::param::Rng {
        crate::system::param::Rng::keyed([self.stage.seed, self.stage.pass.time.tick(), self.stream, self.repeat])
    }
}
