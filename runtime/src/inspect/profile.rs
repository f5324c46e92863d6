//! Each system's and group's figures, as data and as a log.

use super::profiler::Profiler;
use super::text::Align::{Left, Right};
use super::text::{millis, table};
use crate::base::printable;
use crate::schedule::Schedule;
use crate::schedule::tree::Tree;
use crate::system::SystemId;
use rustc_hash::FxHashMap;
use std::fmt;
use std::time::Duration;

impl Schedule {
    /// Turns profiling on or off, from the next tick on. It is off at first, and then costs nothing. Turning it off
    /// keeps the figures.
    ///
    /// No result changes. Profiled ticks are [tiled](crate::Tiling) like any others, and a tile's time is divided among
    /// its systems.
    pub fn set_profiling(&mut self, on: bool) {
        self.inspection_mut().is_profiling = on;
    }

    /// Forgets the ticks that were profiled so far, such as those of a warm-up.
    pub fn reset_profile(&mut self) {
        self.inspection_mut().profiler = Profiler::default();
    }

    /// The figures of every system and group, up to the end of the latest profiled tick.
    pub fn profile(&self) -> Profile {
        match self.inspection() {
            Some(inspection) => inspection.profiler.profile(self.tree()),
            None => Profiler::default().profile(self.tree()),
        }
    }
}

/// The figures of a schedule's systems and groups. Print it for an aligned log.
///
/// ```
/// # use heddle_ecs::prelude::*;
/// # struct Pos(f32);
/// # impl Component for Pos {}
/// let mut world = World::new();
/// world.spawn((Pos(0.0),));
///
/// let mut schedule = Schedule::new();
/// let drift = schedule.add(each(|pos: &mut Pos| pos.0 += 1.0))?;
/// schedule.set_profiling(true);
/// schedule.tick(&mut world, 1.0)?;
///
/// let profile = schedule.profile();
/// assert_eq!(profile.get(drift).map(|row| (row.updates(), row.entities())), Some((1, Some(1))));
/// print!("{profile}");
/// # Ok::<(), heddle_ecs::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Profile {
    worlds: usize,
    rows: Vec<ProfileRow>,
}

/// The figures of one system or group.
///
/// Times and bytes take in its run conditions and hooks and, for a group, its members and its replay. A *last* figure
/// is the sum over the latest profiled tick in which it was updated, so a system that runs rarely keeps the figures of its
/// latest run. Until its first update, it is that of the latest tick in which anything of it ran.
#[derive(Clone, Debug)]
pub struct ProfileRow {
    id: SystemId,
    name: String,
    depth: usize,
    members: Option<usize>,
    is_enabled: bool,
    counts_bytes: bool,
    figures: Figures,
}

#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Figures {
    updates: u64,
    last_time: Duration,
    longest_time: Duration,
    total_time: Duration,
    last_bytes: u64,
    total_bytes: u64,
    entities: Option<usize>,
}

impl Figures {
    /// Counts one tick in.
    pub(super) fn add(&mut self, time: Duration, bytes: u64, updates: u64, entities: Option<usize>) {
        // A tick in which only its run condition ran says nothing of what the system costs.
        if updates > 0 || self.updates == 0 {
            self.last_time = time;
            self.last_bytes = bytes;
        }
        self.updates += updates;
        self.longest_time = self.longest_time.max(time);
        self.total_time += time;
        self.total_bytes = self.total_bytes.saturating_add(bytes);
        self.entities = entities.or(self.entities);
    }
}

impl Profile {
    pub(super) fn new(tree: &Tree, worlds: usize, figures: &FxHashMap<SystemId, Figures>, counts_bytes: bool) -> Self {
        let rows = tree.walk(tree.root()).map(|id| {
            let node = &tree[id];
            ProfileRow {
                id,
                name: node.name.clone(),
                depth: tree.lineage(id).count() - 1,
                members: node.system().is_none().then(|| node.members().len()),
                is_enabled: node.enabled,
                counts_bytes,
                figures: figures.get(&id).copied().unwrap_or_default(),
            }
        });
        Self { worlds, rows: rows.collect() }
    }

    /// How many worlds the latest profiled tick ran on.
    pub fn worlds(&self) -> usize {
        self.worlds
    }

    /// A row for each system and group, in tree order. The first is the root's.
    pub fn rows(&self) -> &[ProfileRow] {
        &self.rows
    }

    /// The row of `id`, if that was in the tree.
    pub fn get(&self, id: SystemId) -> Option<&ProfileRow> {
        self.rows.iter().find(|row| row.id == id)
    }
}

impl ProfileRow {
    /// The system or group.
    pub fn id(&self) -> SystemId {
        self.id
    }

    /// Its name.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// How many groups are above it: 0 for the root.
    pub fn depth(&self) -> usize {
        self.depth
    }

    /// How many members it has, if it is a group.
    pub fn members(&self) -> Option<usize> {
        self.members
    }

    /// Whether it is itself enabled, whatever its groups are.
    pub fn is_enabled(&self) -> bool {
        self.is_enabled
    }

    /// In how many runs, or fixed steps, it or a system in it was called. All the worlds of one count once.
    pub fn updates(&self) -> u64 {
        self.figures.updates
    }

    /// Its wall time in one tick. A group's is the time in which anything in it was running, so it may be less than
    /// the sum of its members'. The root's is the whole tick.
    pub fn last_time(&self) -> Duration {
        self.figures.last_time
    }

    /// Its wall time in the profiled tick in which it took longest.
    pub fn longest_time(&self) -> Duration {
        self.figures.longest_time
    }

    /// Its wall time in all profiled ticks.
    pub fn total_time(&self) -> Duration {
        self.figures.total_time
    }

    /// The bytes that it allocated in one tick, on any of the schedule's threads. `None` means not measured: the
    /// program has no [`CountingAllocator`](crate::CountingAllocator).
    pub fn last_bytes(&self) -> Option<u64> {
        self.counts_bytes.then_some(self.figures.last_bytes)
    }

    /// As [`last_bytes`](Self::last_bytes), in all profiled ticks.
    pub fn total_bytes(&self) -> Option<u64> {
        self.counts_bytes.then_some(self.figures.total_bytes)
    }

    /// How many entities its queries matched as its latest update began, over all worlds. `None` for a group, and for
    /// a system that has no query or no profiled update.
    pub fn entities(&self) -> Option<usize> {
        self.figures.entities
    }
}

impl fmt::Display for Profile {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let worlds = format!("worlds: {}", self.worlds);
        let header =
            [&worlds, "on", "last ms", "sum ms", "updates", "last mem", "sum mem", "entities"].map(String::from);
        let bytes = |bytes: Option<u64>| bytes.map_or("n/a".to_owned(), |bytes| bytes.to_string());
        let rows = self.rows.iter().map(|row| {
            let members = row.members.map(|members| format!(" [{members}]")).unwrap_or_default();
            [
                format!("{}{}{members}", "  ".repeat(row.depth), printable(&row.name)),
                if row.is_enabled { "+" } else { "-" }.to_owned(),
                millis(row.last_time()),
                millis(row.total_time()),
                row.updates().to_string(),
                bytes(row.last_bytes()),
                bytes(row.total_bytes()),
                row.entities().map(|entities| entities.to_string()).unwrap_or_default(),
            ]
        });
        table(f, "", [Left, Right, Right, Right, Right, Right, Right, Right], std::iter::once(header).chain(rows))
    }
}
