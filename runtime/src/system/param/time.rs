//! What a system is told about the current run.

use super::row::{SharedParam, shared_in_rows};
use super::{ReadOnlyParam, SealedParam, SpareArena, SystemParam};
use crate::base::Error;
use crate::system::access::DeclaredAccess;
use crate::system::per_world::Setup;
use crate::system::run::SystemRun;
use heddle_storage::Mask;

/// A system parameter that tells the time. It comes from what the host passed to `tick`, never from a clock.
///
/// ```
/// # use heddle_ecs::prelude::*;
/// let mut world = World::new();
/// let mut schedule = Schedule::new();
/// schedule.add(|time: Time| assert_eq!((time.tick(), time.delta()), (0, 0.25)))?;
/// schedule.tick(&mut world, 0.25)?;
/// # Ok::<(), heddle_ecs::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Time {
    pub(crate) delta: f32,
    pub(crate) leftover: f32,
    pub(crate) elapsed: f64,
    pub(crate) tick: u64,
    /// The number of the step that is being taken, within a group that has its own clock.
    pub(crate) own_step: Option<u64>,
    pub(crate) mask: Mask,
}

impl Time {
    /// The seconds that this tick stands for; in a group that takes steps, one step.
    #[inline]
    pub fn delta(self) -> f32 {
        self.delta
    }

    /// The sum of the deltas so far, this one included; in a group that takes steps, of its steps.
    #[inline]
    pub fn elapsed(self) -> f64 {
        self.elapsed
    }

    /// The number of this tick on this world, from 0.
    #[inline]
    pub fn tick(self) -> u64 {
        self.tick
    }

    /// In a group with its [own clock](crate::Group::own_clock), the number of this step on this world, from 0 and
    /// without gaps. Anywhere else it is the [`tick`](Self::tick).
    #[inline]
    pub fn step(self) -> u64 {
        self.own_step.unwrap_or(self.tick)
    }

    /// The mask that this run was given.
    #[inline]
    pub fn mask(self) -> Mask {
        self.mask
    }

    /// How much of a step, from 0 up to 1, the latest group that takes steps left over in this tick. Use it to
    /// interpolate between its last two steps. It is 0 before any such group.
    #[inline]
    pub fn leftover(self) -> f32 {
        self.leftover
    }
}

impl SealedParam for Time {}
impl ReadOnlyParam for Time {}

impl SystemParam for Time {
    type Item<'w> = Time;
    type State = ();

    fn declare(_: &mut DeclaredAccess) {}

    fn init(_: &mut Setup<'_>) {}

    #[inline]
    unsafe fn fetch<'w>(state: &'w mut (), run: SystemRun<'w>, _: &mut SpareArena<'w>) -> Result<Time, Error> {
        // SAFETY: the caller promises that the state is this world's, and that nothing conflicting runs.
        unsafe { Self::fetch_shared(state, run) }
    }
}

impl SharedParam for Time {
    #[inline]
    unsafe fn fetch_shared<'w>(_: &'w (), run: SystemRun<'w>) -> Result<Self::Item<'w>, Error> {
        Ok(run.time())
    }

    #[inline(always)]
    fn for_row<'a, 'w: 'a>(shared: &'a mut Self::Item<'w>) -> Self::Item<'a> {
        *shared
    }
}

shared_in_rows!([] Time);
