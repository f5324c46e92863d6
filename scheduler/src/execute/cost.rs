//! Remembers what work cost, to tell whether sharing it pays.
//!
//! Everything here is a hint. A race or a collision between two sites costs time and changes no result, so plain
//! relaxed atomics serve, outside the `sync` facade.

use super::crew::HELPER_SPIN;
use std::hash::BuildHasher;
use std::panic::Location;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::time::{Duration, Instant};

/// Cheap work is timed once in this many runs. A prime, so as not to fall in step with periodic work.
pub(super) const SAMPLE_PERIOD: u64 = 31;
/// The saving that repays waking a sleeping helper.
const COLD_SAVING: Duration = Duration::from_micros(75);
/// The saving that repays moving data to a helper that is awake.
pub(crate) const WARM_SAVING: Duration = Duration::from_micros(15);
/// How many loops an executor remembers.
const SITES: usize = 1024;

/// Names a loop in the program, so that its cost can be remembered.
#[derive(Clone, Copy, Debug)]
pub struct LoopSite(u64);

impl LoopSite {
    /// The caller's loop with the body `F`.
    #[inline]
    #[track_caller]
    pub fn of<F>() -> Self {
        Self::at((std::ptr::from_ref(Location::caller()), std::any::type_name::<F>().as_ptr()))
    }

    /// The loop that `identity` stands for.
    #[inline]
    pub fn at(identity: impl std::hash::Hash) -> Self {
        Self(rustc_hash::FxBuildHasher.hash_one(identity))
    }
}

/// What is known of one loop's cost.
#[derive(Default)]
pub struct CostHistory {
    site: AtomicU64,
    picos_per_item: AtomicU64,
    runs: AtomicU64,
}

/// What an executor knows of its loops, and of how lately its helpers were at work.
pub(super) struct Costs {
    sites: Box<[CostHistory]>,
    origin: Instant,
    /// When the latest shareable work should end, in nanoseconds from `origin`.
    busy_until: AtomicU64,
}

impl Costs {
    pub(super) fn new() -> Self {
        let sites = (0..SITES).map(|_| CostHistory::default()).collect();
        Self { sites, origin: Instant::now(), busy_until: AtomicU64::new(0) }
    }

    /// The history of `site`, which has two places to choose from.
    #[inline]
    pub(super) fn history(&self, LoopSite(site): LoopSite) -> &CostHistory {
        let places = [site, site >> 32].map(|bits| &self.sites[bits as usize % SITES]);
        let holding = |wanted: u64| places.into_iter().find(|place| place.site.load(Relaxed) == wanted);
        if let Some(known) = holding(site) {
            return known;
        }
        // An unused place holds the site 0. If both are used, another site is forgotten.
        let place = holding(0).unwrap_or(places[0]);
        place.site.store(site, Relaxed);
        place.picos_per_item.store(0, Relaxed);
        place.runs.store(0, Relaxed);
        place
    }

    /// Whether work that should save `saving` is worth sharing now.
    #[inline]
    pub(super) fn repays(&self, saving: Duration) -> bool {
        if saving < WARM_SAVING {
            return false;
        }
        let helpers_are_awake = self.follows_closely(self.origin.elapsed(), saving);
        helpers_are_awake || saving >= COLD_SAVING
    }

    /// Notes work that arrives `now`, and tells whether it follows the last closely enough to find helpers awake.
    fn follows_closely(&self, now: Duration, saving: Duration) -> bool {
        let previous = self.busy_until.swap((now + saving * 2).as_nanos() as u64, Relaxed);
        now < Duration::from_nanos(previous) + HELPER_SPIN
    }
}

impl CostHistory {
    /// What `items` items should cost on one thread.
    #[inline]
    pub(super) fn estimate(&self, items: usize) -> Option<Duration> {
        let picos = self.picos_per_item.load(Relaxed);
        (picos > 0).then(|| Duration::from_nanos(picos.saturating_mul(items as u64) / 1000))
    }

    /// Counts a cheap run, and tells whether to time it.
    #[inline]
    pub(super) fn sample_due(&self) -> bool {
        let runs = self.runs.load(Relaxed);
        self.runs.store(runs + 1, Relaxed);
        runs.is_multiple_of(SAMPLE_PERIOD)
    }

    pub(super) fn record(&self, items: usize, spent: Duration) {
        blend(&self.picos_per_item, (spent.as_nanos() as u64).saturating_mul(1000) / items as u64);
    }
}

/// Follows a fall at once and a rise by halves: a slow sample is often a pre-empted thread.
pub(super) fn blend(average: &AtomicU64, sample: u64) {
    let old = average.load(Relaxed);
    let new = if old == 0 { sample } else { sample.min(old.midpoint(sample)) };
    // Zero means that nothing is known.
    average.store(new.max(1), Relaxed);
}

/// Times a loop that runs on the calling thread, until dropped.
#[derive(Default)]
pub struct Stopwatch<'a>(Option<(&'a CostHistory, usize, Instant)>);

impl<'a> Stopwatch<'a> {
    pub(super) fn start(history: &'a CostHistory, items: usize) -> Self {
        Self(Some((history, items, Instant::now())))
    }
}

impl Drop for Stopwatch<'_> {
    #[inline]
    fn drop(&mut self) {
        if let Some((history, items, start)) = self.0 {
            history.record(items, start.elapsed());
        }
    }
}

#[cfg(test)]
#[cfg(not(heddle_loom))]
mod tests {
    use super::*;

    const NANO: Duration = Duration::from_nanos(1);
    const MICRO: Duration = Duration::from_micros(1);

    #[test]
    fn an_average_falls_at_once_and_rises_by_halves() {
        let average = AtomicU64::new(0);
        let after = [100, 300, 40, 0].map(|sample| {
            blend(&average, sample);
            average.load(Relaxed)
        });
        assert_eq!(after, [100, 200, 40, 1]);
    }

    #[test]
    fn an_estimate_scales_with_the_items() {
        let history = CostHistory::default();
        assert_eq!(history.estimate(10), None);
        history.record(4_000, MICRO);
        assert_eq!(history.estimate(12_000), Some(3 * MICRO));
        assert!(history.estimate(usize::MAX) > Some(Duration::from_secs(3600)));
    }

    #[test]
    fn cheap_runs_are_timed_once_a_period() {
        let history = CostHistory::default();
        assert_eq!(Vec::from_iter((0..70).filter(|_| history.sample_due())), [0, 31, 62]);
    }

    #[test]
    fn a_site_is_forgotten_only_when_both_its_places_are_taken() {
        let costs = Costs::new();
        let site = |first: u64, second: u64| LoopSite(second << 32 | first);
        let sites = [site(5, 6), site(5, 7), site(5 + SITES as u64, 7)];
        let known = |site| costs.history(site).estimate(1);
        costs.history(sites[0]).record(1, MICRO);
        costs.history(sites[1]).record(1, 2 * MICRO);
        assert_eq!([known(sites[0]), known(sites[1])], [Some(MICRO), Some(2 * MICRO)]);
        assert_eq!([known(sites[2]), known(sites[1]), known(sites[0])], [None, Some(2 * MICRO), None]);
    }

    #[test]
    fn sites_that_share_a_first_place_spread_over_their_second() {
        let costs = Costs::new();
        let sites = [6, 7, 8].map(|second| LoopSite(second << 32 | 5));
        for site in sites {
            costs.history(site).record(1, MICRO);
        }
        assert_eq!(sites.map(|site| costs.history(site).estimate(1)), [Some(MICRO); 3]);
    }

    #[test]
    fn sites_differ_by_place_and_by_body() {
        fn here<F>() -> u64 {
            LoopSite::of::<F>().0
        }
        assert_ne!(LoopSite::of::<u8>().0, LoopSite::of::<u8>().0);
        assert_ne!(here::<u8>(), here::<u16>());
        assert_eq!(here::<u8>(), here::<u8>());
    }

    #[test]
    fn a_small_saving_repays_only_while_helpers_are_awake() {
        let repays = |busy_until, saving| {
            let origin = Instant::now() - Duration::from_secs(1);
            Costs { origin, busy_until: AtomicU64::new(busy_until), ..Costs::new() }.repays(saving)
        };
        let savings = [WARM_SAVING - NANO, WARM_SAVING, COLD_SAVING - NANO, COLD_SAVING];
        assert_eq!(savings.map(|saving| repays(0, saving)), [false, false, false, true]);
        assert_eq!(savings.map(|saving| repays(u64::MAX, saving)), [false, true, true, true]);
    }

    #[test]
    fn helpers_count_as_awake_until_their_spin_ends() {
        let follows = |gap| {
            let costs = Costs::new();
            assert!(!costs.follows_closely(1_000 * MICRO, 20 * MICRO));
            costs.follows_closely(1_040 * MICRO + gap, 20 * MICRO)
        };
        assert_eq!([HELPER_SPIN - NANO, HELPER_SPIN].map(follows), [true, false]);
    }

    #[test]
    fn a_stopwatch_records_when_dropped() {
        let history = CostHistory::default();
        let stopwatch = Stopwatch::start(&history, 3);
        assert_eq!(history.estimate(3), None);
        drop(stopwatch);
        assert!(history.estimate(3).is_some());
    }
}
