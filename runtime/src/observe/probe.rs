//! Follows one activity into its parallel loops, and onto the threads that they run on.
//!
//! A thread knows the job that it works for. A loop that starts there takes the job along to its ranges, so their
//! time, bytes and spans go to the right system. Only a job's outermost loops are timed as loops.

use super::Activity;
use super::allocator::{Mark, Rewind};
use super::simulate::Phase;
use super::spans::Parent;
use parking_lot::Mutex;
use std::cell::{Cell, RefCell};
use std::ops::Range;
use std::sync::Arc;
use std::thread::{self, ThreadId};
use std::time::{Duration, Instant};

thread_local! {
    /// Whether `JOB` holds one. It has no destructor, so testing it is one load.
    static HAS_JOB: Cell<bool> = const { Cell::new(false) };
    static JOB: RefCell<Option<Arc<Job>>> = const { RefCell::new(None) };
}

/// A stretch of one thread's time, from the start of the tick.
pub(crate) struct Slice {
    #[cfg_attr(not(feature = "monitor"), expect(dead_code))]
    pub(crate) thread: ThreadId,
    pub(crate) time: Range<Duration>,
}

impl Slice {
    pub(super) fn len(&self) -> Duration {
        self.time.end.saturating_sub(self.time.start)
    }
}

/// What one activity cost.
pub(crate) struct Sample {
    pub(crate) activity: Activity,
    pub(crate) whole: Slice,
    /// The ranges of its shared loops.
    #[cfg_attr(not(feature = "monitor"), expect(dead_code))]
    pub(crate) ranges: Vec<Slice>,
    pub(super) phases: Vec<Phase>,
    pub(super) bytes: u64,
}

/// An activity that is under way.
pub(super) struct Job {
    /// When the tick began, if it is profiled.
    origin: Option<Instant>,
    parent: Option<Parent>,
    tally: Mutex<Tally>,
}

#[derive(Default)]
struct Tally {
    ranges: Vec<Slice>,
    range_bytes: u64,
    phases: Vec<Phase>,
    /// Where `phases` end.
    accounted: Duration,
    outermost: Option<OpenLoop>,
}

struct OpenLoop {
    start: Duration,
    items: usize,
    first_range: usize,
    is_shared: bool,
    allocated: Mark,
}

/// Makes a job this thread's until it is dropped.
struct Adopted(Option<Arc<Job>>);

impl Adopted {
    fn new(job: &Arc<Job>) -> Self {
        HAS_JOB.set(true);
        Self(JOB.replace(Some(job.clone())))
    }
}

impl Drop for Adopted {
    fn drop(&mut self) {
        HAS_JOB.set(self.0.is_some());
        JOB.set(self.0.take());
    }
}

/// A job, on the thread that began it.
pub(super) struct Begun {
    job: Arc<Job>,
    start: Duration,
    allocated: Mark,
    _adopted: Adopted,
}

impl Job {
    pub(super) fn begin(origin: Option<Instant>, parent: Option<Parent>) -> Begun {
        let job = Arc::new(Self { origin, parent, tally: Mutex::default() });
        let (_adopted, start) = (Adopted::new(&job), job.now());
        job.tally.lock().accounted = start;
        Begun { job, start, allocated: Mark::here(), _adopted }
    }

    fn now(&self) -> Duration {
        self.origin.map_or(Duration::ZERO, |origin| origin.elapsed())
    }
}

impl Begun {
    /// What the job cost, if the tick is profiled.
    pub(super) fn end(self, activity: Activity) -> Option<Sample> {
        let (end, bytes) = (self.job.origin?.elapsed(), self.allocated.bytes_since());
        let Tally { ranges, range_bytes, mut phases, accounted, .. } = std::mem::take(&mut *self.job.tally.lock());
        phases.push(Phase::Serial(end.saturating_sub(accounted)));
        let whole = Slice { thread: thread::current().id(), time: self.start..end };
        Some(Sample { activity, whole, ranges, phases, bytes: bytes.wrapping_add(range_bytes) })
    }
}

/// Lives on the calling thread for the length of one parallel loop, inline or shared.
pub(crate) struct LoopProbe(Option<(Arc<Job>, Depth)>);

#[derive(Clone, Copy, PartialEq, Eq)]
enum Depth {
    Outermost,
    Nested,
}

impl LoopProbe {
    #[inline]
    pub(crate) fn start(items: usize) -> Self {
        if HAS_JOB.get() { Self::observed(items) } else { Self(None) }
    }

    #[cold]
    fn observed(items: usize) -> Self {
        // A loop of one item cannot be split, but the loops inside it can.
        let Some(job) = JOB.with_borrow(Clone::clone).filter(|_| items > 1) else { return Self(None) };
        let mut tally = job.tally.lock();
        let depth = if tally.outermost.is_some() { Depth::Nested } else { Depth::Outermost };
        if depth == Depth::Outermost {
            let (start, first_range) = (job.now(), tally.ranges.len());
            tally.outermost = Some(OpenLoop { start, items, first_range, is_shared: false, allocated: Mark::here() });
        }
        drop(tally);
        Self(Some((job, depth)))
    }

    /// Called, on the thread that does it, around each range of a shared loop. `work` may unwind.
    #[inline]
    pub(crate) fn range(&self, work: impl FnOnce()) {
        let _range = self.0.as_ref().and_then(|(job, depth)| OpenRange::begin(job, *depth));
        work();
    }
}

impl Drop for LoopProbe {
    #[inline]
    fn drop(&mut self) {
        if let Some((job, Depth::Outermost)) = &self.0 {
            end_loop(job);
        }
    }
}

#[cold]
fn end_loop(job: &Job) {
    let (end, tally) = (job.now(), &mut *job.tally.lock());
    let Some(OpenLoop { mut start, items, first_range, is_shared, allocated }) = tally.outermost.take() else { return };
    let ranges = &tally.ranges[first_range..];
    let mut work: Duration = ranges.iter().map(Slice::len).sum();
    if is_shared {
        // What came before the first range was serial, and what was allocated between ranges was the executor's.
        start = ranges.iter().map(|range| range.time.start).min().unwrap_or(start);
        allocated.rewind();
    } else {
        work += end.saturating_sub(start);
    }
    let _uncounted = Rewind::here();
    tally.phases.extend([Phase::Serial(start.saturating_sub(tally.accounted)), Phase::Loop { work, items }]);
    tally.accounted = end;
}

/// A range that is being run. The fields are dropped in this order.
struct OpenRange<'a> {
    job: &'a Job,
    depth: Depth,
    start: Duration,
    allocated: Mark,
    _adopted: Adopted,
    _span: Option<super::spans::Entered>,
    _uncounted: Rewind,
}

impl<'a> OpenRange<'a> {
    #[cold]
    fn begin(job: &'a Arc<Job>, depth: Depth) -> Option<Self> {
        let is_at_work = || JOB.with_borrow(|current| current.as_ref().is_some_and(|other| Arc::ptr_eq(job, other)));
        if depth == Depth::Nested && is_at_work() {
            // The enclosing loop already measures this thread.
            return None;
        }
        let _uncounted = Rewind::here();
        let (_span, _adopted) = (job.parent.as_ref().map(Parent::enter_range), Adopted::new(job));
        Some(Self { job, depth, start: job.now(), allocated: Mark::here(), _adopted, _span, _uncounted })
    }
}

impl Drop for OpenRange<'_> {
    #[cold]
    fn drop(&mut self) {
        let (bytes, time) = (self.allocated.bytes_since(), self.start..self.job.now());
        let mut tally = self.job.tally.lock();
        tally.range_bytes = tally.range_bytes.wrapping_add(bytes);
        tally.ranges.push(Slice { thread: thread::current().id(), time });
        tally.outermost.iter_mut().for_each(|open| open.is_shared |= self.depth == Depth::Outermost);
    }
}
