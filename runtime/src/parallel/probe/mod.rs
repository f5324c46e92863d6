//! Follows one activity into its parallel loops, and onto the threads that they run on.
//!
//! A thread knows the job that it works for. A loop that starts there takes the job along to its ranges, so their
//! time, bytes and spans go to the right system. Only a job's outermost loops are timed as loops.

#[allow(unsafe_code)]
mod allocator;
mod clock;
mod shares;
mod spans;

pub use allocator::CountingAllocator;
pub(crate) use allocator::{ByteCount, Rewind, is_installed as counts_allocations};
pub(crate) use clock::TickStart;
pub(crate) use heddle_scheduler::JobPart;
pub(crate) use shares::MemberCost;
use spans::ParentSpan;
pub(crate) use spans::{EnteredSpans, TARGET};

use parking_lot::Mutex;
use std::cell::{Cell, RefCell};
use std::ops::Range;
use std::sync::Arc;
use std::thread::{self, ThreadId};
use std::time::Duration;

thread_local! {
    /// Whether `JOB` holds a job. It has no destructor, so testing it is one load.
    static HAS_JOB: Cell<bool> = const { Cell::new(false) };
    static JOB: RefCell<Option<Arc<JobProbe>>> = const { RefCell::new(None) };
}

/// A stretch of one thread's time, from the start of the tick.
pub(crate) struct Slice {
    pub(crate) thread: ThreadId,
    pub(crate) time: Range<Duration>,
}

impl Slice {
    pub(crate) fn len(&self) -> Duration {
        self.time.end.saturating_sub(self.time.start)
    }
}

/// What one job cost.
pub(crate) struct Timings {
    pub(crate) whole: Slice,
    /// The ranges of its shared loops.
    pub(crate) ranges: Vec<Slice>,
    pub(crate) phases: Vec<JobPart>,
    /// Its time outside parallel loops, and its time in them on all threads together.
    pub(crate) serial_work: Duration,
    pub(crate) loop_work: Duration,
    pub(crate) bytes: u64,
}

/// An activity that is under way.
pub(crate) struct JobProbe {
    /// When the tick began, if it is profiled.
    origin: Option<TickStart>,
    parent: Option<ParentSpan>,
    tally: Mutex<Tally>,
}

/// What has been measured of a job so far.
#[derive(Default)]
struct Tally {
    ranges: Vec<Slice>,
    range_bytes: u64,
    phases: Vec<JobPart>,
    /// The time up to which `phases` account for the job.
    accounted: Duration,
    outermost: Option<OpenLoop>,
}

/// A job's outermost loop, while it runs.
struct OpenLoop {
    start: Duration,
    items: usize,
    first_range: usize,
    is_shared: bool,
    allocated: ByteCount,
}

/// Makes a job this thread's until it is dropped.
struct Adopted(Option<Arc<JobProbe>>);

impl Adopted {
    fn new(job: &Arc<JobProbe>) -> Self {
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
pub(crate) struct Begun {
    job: Arc<JobProbe>,
    start: Duration,
    allocated: ByteCount,
    _adopted: Adopted,
}

impl JobProbe {
    pub(crate) fn begin(origin: Option<TickStart>, parent: Option<ParentSpan>) -> Begun {
        let job = Arc::new(Self { origin, parent, tally: Mutex::default() });
        let _adopted = Adopted::new(&job);
        let start = job.now();
        job.tally.lock().accounted = start;
        Begun { job, start, allocated: ByteCount::here(), _adopted }
    }

    fn now(&self) -> Duration {
        self.origin.map_or(Duration::ZERO, TickStart::elapsed)
    }
}

impl Begun {
    /// What the job cost, if the tick is profiled.
    pub(crate) fn end(self) -> Option<Timings> {
        let end = self.job.origin?.elapsed();
        let bytes = self.allocated.bytes_since();
        let Tally { ranges, range_bytes, mut phases, accounted, .. } = std::mem::take(&mut *self.job.tally.lock());
        phases.push(JobPart::Serial(end.saturating_sub(accounted)));
        let whole = Slice { thread: thread::current().id(), time: self.start..end };
        let work: Duration = phases.iter().map(JobPart::work).sum();
        let serial_work = phases.iter().filter(|part| matches!(part, JobPart::Serial(_))).map(JobPart::work).sum();
        let loop_work = work - serial_work;
        Some(Timings { whole, ranges, phases, serial_work, loop_work, bytes: bytes.wrapping_add(range_bytes) })
    }
}

/// Lives on the calling thread for the length of one parallel loop, inline or shared.
pub(crate) struct LoopProbe(Option<(Arc<JobProbe>, LoopDepth)>);

#[derive(Clone, Copy, PartialEq, Eq)]
enum LoopDepth {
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
        let depth = if tally.outermost.is_some() { LoopDepth::Nested } else { LoopDepth::Outermost };
        if depth == LoopDepth::Outermost {
            let start = job.now();
            let first_range = tally.ranges.len();
            tally.outermost =
                Some(OpenLoop { start, items, first_range, is_shared: false, allocated: ByteCount::here() });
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
        if let Some((job, LoopDepth::Outermost)) = &self.0 {
            end_loop(job);
        }
    }
}

/// Adds the loop that has just ended, and the serial stretch before it, to the job's phases.
#[cold]
fn end_loop(job: &JobProbe) {
    let end = job.now();
    let tally = &mut *job.tally.lock();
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
    tally.phases.extend([JobPart::Serial(start.saturating_sub(tally.accounted)), JobPart::Loop { work, items }]);
    tally.accounted = end;
}

/// A range that is being run. The fields are dropped in this order.
struct OpenRange<'a> {
    job: &'a JobProbe,
    depth: LoopDepth,
    start: Duration,
    allocated: ByteCount,
    _adopted: Adopted,
    _span: Option<EnteredSpans>,
    _uncounted: Rewind,
}

impl<'a> OpenRange<'a> {
    #[cold]
    fn begin(job: &'a Arc<JobProbe>, depth: LoopDepth) -> Option<Self> {
        let is_at_work = || JOB.with_borrow(|current| current.as_ref().is_some_and(|other| Arc::ptr_eq(job, other)));
        if depth == LoopDepth::Nested && is_at_work() {
            // The enclosing loop already measures this thread.
            return None;
        }
        let _uncounted = Rewind::here();
        let _span = job.parent.as_ref().map(ParentSpan::enter_range);
        let _adopted = Adopted::new(job);
        Some(Self { job, depth, start: job.now(), allocated: ByteCount::here(), _adopted, _span, _uncounted })
    }
}

impl Drop for OpenRange<'_> {
    #[cold]
    fn drop(&mut self) {
        let bytes = self.allocated.bytes_since();
        let time = self.start..self.job.now();
        let mut tally = self.job.tally.lock();
        tally.range_bytes = tally.range_bytes.wrapping_add(bytes);
        tally.ranges.push(Slice { thread: thread::current().id(), time });
        if self.depth == LoopDepth::Outermost
            && let Some(open) = &mut tally.outermost
        {
            open.is_shared = true;
        }
    }
}
