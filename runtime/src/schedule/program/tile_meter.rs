//! Finds out how the cost of a profiled tile divides among its systems, while they take turns as they always do.
//!
//! A turn on 256 rows can be as short as a few readings of the clock. So after a short turn, the system's next few
//! turns in the same table are not timed, and count as equally short. Bytes are counted in every turn.

use crate::parallel::probe::{ByteCount, MemberCost, Rewind, TickStart};
use heddle_storage::TableId;
use parking_lot::Mutex;
use std::time::Duration;

/// Timing a turn that is at least this long slows it by a few percent at most.
const LONG_TURN: Duration = Duration::from_micros(2);
const UNTIMED_TURNS: u32 = 15;

/// What measures one run of a tile.
pub(super) trait Meter: Sync {
    fn on_this_thread(&self) -> impl ThreadMeter;
}

/// What measures the turns that one thread takes. Members are known by their place in the tile.
pub(super) trait ThreadMeter {
    /// Does a member's work on a batch of rows that begins in `table`, or else work that it does only once.
    fn turn<R>(&mut self, member: usize, table: Option<TableId>, work: impl FnOnce() -> R) -> R;
}

/// Measures nothing, and compiles to nothing.
pub(super) struct Unmetered;

impl Meter for Unmetered {
    #[inline(always)]
    fn on_this_thread(&self) -> impl ThreadMeter {
        Self
    }
}

impl ThreadMeter for Unmetered {
    #[inline(always)]
    fn turn<R>(&mut self, _: usize, _: Option<TableId>, work: impl FnOnce() -> R) -> R {
        work()
    }
}

/// Adds up each member's turns on all threads.
pub(super) struct TileMeter {
    clock: TickStart,
    costs: Mutex<Vec<MemberCost>>,
}

impl TileMeter {
    pub(super) fn new(members: usize) -> Self {
        let _uncounted = Rewind::here();
        Self { clock: TickStart::now(), costs: Mutex::new(vec![MemberCost::default(); members]) }
    }

    pub(super) fn into_costs(self) -> Vec<MemberCost> {
        self.costs.into_inner()
    }
}

impl Meter for TileMeter {
    fn on_this_thread(&self) -> impl ThreadMeter {
        let _uncounted = Rewind::here();
        ThreadTurns { meter: self, members: vec![MemberTurns::default(); self.costs.lock().len()] }
    }
}

/// One thread's turns. They are added to the tile's when it is dropped.
struct ThreadTurns<'a> {
    meter: &'a TileMeter,
    members: Vec<MemberTurns>,
}

#[derive(Clone, Default)]
struct MemberTurns {
    cost: MemberCost,
    /// The table and the length of the latest turn that was timed.
    timed_table: Option<TableId>,
    timed_length: Duration,
    untimed_turns_left: u32,
}

impl ThreadMeter for ThreadTurns<'_> {
    #[inline]
    fn turn<R>(&mut self, member: usize, table: Option<TableId>, work: impl FnOnce() -> R) -> R {
        let turns = &mut self.members[member];
        let is_timed = turns.untimed_turns_left == 0 || table.is_none() || table != turns.timed_table;
        let allocated = ByteCount::here();
        let start = is_timed.then(|| self.meter.clock.elapsed());
        let result = work();
        if let Some(start) = start {
            turns.timed_length = self.meter.clock.elapsed().saturating_sub(start);
            turns.timed_table = table;
            turns.untimed_turns_left = if turns.timed_length < LONG_TURN { UNTIMED_TURNS } else { 0 };
        } else {
            turns.untimed_turns_left -= 1;
        }
        turns.cost.add(MemberCost { time: turns.timed_length, bytes: allocated.bytes_since() });
        result
    }
}

impl Drop for ThreadTurns<'_> {
    fn drop(&mut self) {
        for (cost, turns) in self.meter.costs.lock().iter_mut().zip(&self.members) {
            cost.add(turns.cost);
        }
    }
}
