//! All that a schedule and its monitor share: the latest frame, and the switches that wait for a tick.

use super::profile::Profile;
use super::report::TickReport;
use crate::schedule::tick::observer::Sample;
use crate::schedule::tree::Tree;
use crate::system::SystemId;
use arc_swap::ArcSwap;
use dashmap::DashMap;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::thread::{self, ThreadId};
use std::time::Instant;

/// The page's means are over this many ticks: few enough to simulate twice a second.
pub(crate) const REPORTED_TICKS: usize = 32;

/// A schedule as one tick left it.
pub(crate) struct Frame {
    pub(crate) profile: Profile,
    pub(crate) report: Option<TickReport>,
    pub(crate) samples: Vec<Sample>,
    pub(crate) threads: usize,
    pub(crate) owner: ThreadId,
    pub(crate) made: Instant,
}

impl Frame {
    pub(crate) fn new(profile: Profile, report: Option<TickReport>, samples: Vec<Sample>, threads: usize) -> Arc<Self> {
        Arc::new(Self { profile, report, samples, threads, owner: thread::current().id(), made: Instant::now() })
    }
}

pub(crate) struct MonitorLink {
    frame: ArcSwap<Frame>,
    /// The server locks a part of the map for one insertion or lookup, never while it talks to a client.
    switches: DashMap<SystemId, bool>,
    /// This spares most ticks a visit to every part of the map.
    has_switches: AtomicBool,
    is_open: AtomicBool,
    /// Whether ticks are profiled for this monitor. With an inspector, that is only while a page is open.
    wants_frames: AtomicBool,
}

impl MonitorLink {
    pub(crate) fn new(frame: Arc<Frame>, wants_frames: bool) -> Self {
        Self {
            frame: frame.into(),
            switches: DashMap::new(),
            has_switches: false.into(),
            is_open: true.into(),
            wants_frames: wants_frames.into(),
        }
    }

    pub(crate) fn publish(&self, frame: Arc<Frame>) {
        self.frame.store(frame);
    }

    pub(crate) fn frame(&self) -> Arc<Frame> {
        self.frame.load_full()
    }

    pub(crate) fn switch(&self, id: SystemId, enabled: bool) {
        self.switches.insert(id, enabled);
        self.has_switches.store(true, Release);
    }

    pub(crate) fn pending_switch(&self, id: SystemId) -> Option<bool> {
        self.switches.get(&id).map(|enabled| *enabled)
    }

    /// Each switch is another node's, so their order does not matter. That of a removed node is dropped.
    pub(crate) fn apply_switches(&self, tree: &mut Tree) {
        if self.has_switches.swap(false, Acquire) {
            self.switches.retain(|&id, &mut enabled| {
                _ = tree.set_enabled(id, enabled);
                false
            });
        }
    }

    pub(crate) fn is_open(&self) -> bool {
        self.is_open.load(Relaxed)
    }

    pub(crate) fn wants_frames(&self) -> bool {
        self.wants_frames.load(Relaxed)
    }

    pub(crate) fn set_wants_frames(&self, is_wanted: bool) {
        self.wants_frames.store(is_wanted, Relaxed);
    }

    pub(crate) fn close(&self) {
        self.is_open.store(false, Relaxed);
    }
}
