//! Runs helpers on the workers of a rayon pool.
//!
//! A job that calls `rayon::spawn` on a worker queues its task in that worker's pool. If it then waits for the task
//! while every worker is a helper, nobody is left to run it. So a pool that is made here has one worker in reserve.
//! Rayon wakes idle workers whenever one finds a task, which would slow every tick. The reserve's thread is therefore
//! started only once a lender has stalled.

use super::Executor;
use super::crew::{Helper, ThreadSource};
use parking_lot::Mutex;
use rayon::{ThreadBuilder, ThreadPool, ThreadPoolBuildError, ThreadPoolBuilder};
use std::num::NonZeroUsize;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

/// The usual stack of a main thread, so that what runs on the caller also runs on a worker.
const DEFAULT_STACK: usize = 8 << 20;
/// Room for thread-local values, and for the frames below a job.
const STACK_MARGIN: usize = 256 << 10;

struct WorkerPool {
    pool: Arc<ThreadPool>,
    /// The reserve is not counted.
    workers: usize,
    reserve: Mutex<Option<ThreadBuilder>>,
    /// The helpers of all executors that run or wait here. It is only a hint.
    helpers: Arc<AtomicUsize>,
}

impl Executor {
    /// The caller and the workers of `pool`.
    pub fn with_pool(pool: Arc<ThreadPool>) -> Self {
        let workers = pool.current_num_threads();
        Self::on(Arc::new(WorkerPool { pool, workers, reserve: Mutex::default(), helpers: Arc::default() }))
    }

    /// The caller and `threads - 1` workers in a new pool.
    pub fn with_threads(threads: NonZeroUsize) -> Result<Self, ThreadPoolBuildError> {
        Self::with_stack_size(threads, default_stack_size())
    }

    /// The caller and `threads - 1` workers in a new pool, each with `stack_size` bytes of stack for its jobs.
    pub fn with_stack_size(threads: NonZeroUsize, stack_size: usize) -> Result<Self, ThreadPoolBuildError> {
        Ok(WorkerPool::start(threads, stack_size)?.map_or_else(Self::default, Self::on))
    }

    /// The caller and a worker for each other core. All executors that are made this way share those workers, which
    /// last as long as the process. They share nothing else, so one's caller never runs another's jobs.
    pub fn on_every_core() -> Result<Self, ThreadPoolBuildError> {
        static SHARED: Mutex<Option<Arc<WorkerPool>>> = Mutex::new(None);
        let mut shared = SHARED.lock();
        if shared.is_none() {
            let cores = std::thread::available_parallelism().unwrap_or(NonZeroUsize::MIN);
            *shared = WorkerPool::start(cores, default_stack_size())?;
        }
        Ok(shared.clone().map_or_else(Self::default, Self::on))
    }

    fn on(pool: Arc<WorkerPool>) -> Self {
        Self::with_source(pool.workers, pool)
    }
}

/// `RUST_MIN_STACK` raises it, as it does for any thread that Rust starts.
fn default_stack_size() -> usize {
    let requested = std::env::var("RUST_MIN_STACK").ok().and_then(|bytes| bytes.parse().ok());
    DEFAULT_STACK.max(requested.unwrap_or(0))
}

impl WorkerPool {
    /// Starts the workers that `threads` threads need beside the caller, if that is any.
    fn start(threads: NonZeroUsize, stack_size: usize) -> Result<Option<Arc<Self>>, ThreadPoolBuildError> {
        let workers = threads.get().min(rayon::max_num_threads()) - 1;
        if workers == 0 {
            return Ok(None);
        }
        let mut reserve = None;
        let pool = ThreadPoolBuilder::new()
            .num_threads(workers + 1)
            .thread_name(|index| format!("heddle-{}", index + 1))
            .stack_size(stack_size.saturating_add(STACK_MARGIN).min(isize::MAX as usize))
            .spawn_handler(|worker| {
                if worker.index() < workers {
                    return spawn_thread(worker);
                }
                reserve = Some(worker);
                Ok(())
            })
            .build()?;
        let reserve = Mutex::new(reserve);
        Ok(Some(Arc::new(Self { pool: Arc::new(pool), workers, reserve, helpers: Arc::default() })))
    }
}

fn spawn_thread(worker: ThreadBuilder) -> std::io::Result<()> {
    let name = worker.name().unwrap_or_default().to_owned();
    let stack_size = worker.stack_size().unwrap_or(DEFAULT_STACK);
    std::thread::Builder::new().name(name).stack_size(stack_size).spawn(|| worker.run())?;
    Ok(())
}

impl ThreadSource for WorkerPool {
    fn start(&self, helper: Helper) {
        let helpers = self.helpers.clone();
        let workers = self.workers;
        helpers.fetch_add(1, Relaxed);
        self.pool.spawn(move || {
            // With more helpers than workers, another executor is waiting for this thread.
            helper.run_unless(|| helpers.load(Relaxed) > workers);
            helpers.fetch_sub(1, Relaxed);
        });
    }

    fn on_stall(&self) {
        let reserve = self.reserve.lock().take();
        if let Some(worker) = reserve {
            // If the system has no thread to spare, the lender can only go on waiting.
            _ = spawn_thread(worker);
        }
    }
}
