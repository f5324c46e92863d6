//! Divides what a tile cost among its systems.

use super::{Slice, Timings};
use std::ops::Range;
use std::time::Duration;

/// What was measured of one system's turns in a tile.
#[derive(Clone, Copy, Default)]
pub(crate) struct MemberCost {
    pub(crate) time: Duration,
    pub(crate) bytes: u64,
}

impl MemberCost {
    pub(crate) fn add(&mut self, other: Self) {
        self.time += other.time;
        self.bytes = self.bytes.wrapping_add(other.bytes);
    }

    /// Never zero, so that there are shares even where there is no clock.
    fn weight(&self) -> u128 {
        self.time.as_nanos().max(1)
    }
}

/// A stretch of some whole, in parts of `total`. Neighbouring shares of an amount add up to it exactly.
struct Share {
    parts: Range<u128>,
    total: u128,
}

impl Share {
    fn of(&self, amount: u128) -> Range<u64> {
        let at = |parts: u128| (amount * parts / self.total) as u64;
        at(self.parts.start)..at(self.parts.end)
    }

    fn of_time(&self, time: Duration) -> Duration {
        let nanos = self.of(time.as_nanos());
        Duration::from_nanos(nanos.end - nanos.start)
    }

    fn of_slice(&self, slice: &Slice) -> Slice {
        let nanos = self.of(slice.len().as_nanos());
        let at = |nanos| slice.time.start + Duration::from_nanos(nanos);
        Slice { thread: slice.thread, time: at(nanos.start)..at(nanos.end) }
    }
}

impl Slice {
    fn within(&self, window: &Range<Duration>) -> Option<Self> {
        let time = self.time.start.max(window.start)..self.time.end.min(window.end);
        (!time.is_empty()).then_some(Self { thread: self.thread, time })
    }
}

impl Timings {
    /// Gives each of a tile's `members` a share of its time, in proportion to their turns, as if they had run one after
    /// another. The first keeps all the phases, since a simulation must see the tile as the one job that it is.
    pub(crate) fn divide(mut self, members: &[MemberCost]) -> Vec<Self> {
        let total = members.iter().map(MemberCost::weight).sum();
        // Such as what a member's own parallel loop allocates on other threads.
        let unclaimed_bytes = members.iter().fold(self.bytes, |rest, member| rest.saturating_sub(member.bytes));
        let mut divided = Vec::with_capacity(members.len());
        let mut parts_before = 0;
        for member in members {
            let share = Share { parts: parts_before..parts_before + member.weight(), total };
            parts_before = share.parts.end;
            let whole = share.of_slice(&self.whole);
            let other_bytes = share.of(unclaimed_bytes.into());
            divided.push(Self {
                ranges: self.ranges.iter().filter_map(|range| range.within(&whole.time)).collect(),
                whole,
                phases: std::mem::take(&mut self.phases),
                serial_work: share.of_time(self.serial_work),
                loop_work: share.of_time(self.loop_work),
                bytes: member.bytes.wrapping_add(other_bytes.end - other_bytes.start),
            });
        }
        divided
    }
}
