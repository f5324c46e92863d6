//! All that a schedule keeps for one world.

use crate::base::discard;
use crate::schedule::tree::{ClockAtTickStart, StepClock, TreeRevision};
use crate::system::{Gates, PerWorldState, RunnableId, SystemId};
use crate::world::commands::Spawned;
use crate::world::{World, WorldId};
use heddle_storage::TableCache;
use rustc_hash::{FxHashMap, FxHashSet};
use std::sync::{Arc, Weak};

/// The state of each runnable that has one, by the index of its id.
#[derive(Default)]
pub(crate) struct SystemStates(Vec<Option<PerWorldState>>);

impl SystemStates {
    pub(crate) fn get(&self, id: RunnableId) -> Option<&PerWorldState> {
        self.0.get(id.index())?.as_ref()
    }

    #[inline]
    pub(crate) fn get_mut(&mut self, id: RunnableId) -> Option<&mut PerWorldState> {
        self.0.get_mut(id.index())?.as_mut()
    }

    pub(crate) fn insert(&mut self, id: RunnableId, state: PerWorldState) {
        if id.index() >= self.0.len() {
            self.0.resize_with(id.index() + 1, || None);
        }
        self.0[id.index()] = Some(state);
    }

    /// A `Local` may panic as it is dropped, and nobody is there to be told.
    pub(super) fn remove(&mut self, id: RunnableId) {
        if let Some(place) = self.0.get_mut(id.index()) {
            discard(place.take());
        }
    }

    #[inline]
    pub(crate) fn as_mut_slice(&mut self) -> &mut [Option<PerWorldState>] {
        &mut self.0
    }
}

impl Drop for SystemStates {
    fn drop(&mut self) {
        for state in self.0.drain(..) {
            discard(state);
        }
    }
}

/// How much room a program needs on each world.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(crate) struct ProgramLayout {
    /// Tells the programs of one schedule apart.
    pub(crate) build: u64,
    pub(crate) gates: usize,
    pub(crate) tiles: usize,
}

/// The parts of a [`KnownWorld`] that running jobs use.
pub(crate) struct JobResources<'a> {
    pub(crate) states: &'a mut SystemStates,
    pub(crate) gates: &'a Gates,
    /// The tables that each tile of the program spans.
    pub(crate) tile_tables: &'a mut [TableCache],
}

/// A world that a schedule has met. The default stands for no world.
#[derive(Default)]
pub(crate) struct KnownWorld {
    id: Option<WorldId>,
    alive: Weak<()>,
    /// The roster of the tree that was last bound to the world as a whole.
    pub(super) bound_to: Option<TreeRevision>,
    pub(super) states: SystemStates,
    layout: ProgramLayout,
    gates: Gates,
    tile_tables: Vec<TableCache>,
    /// What the deferred handles of the current tick have become.
    spawned: Spawned,
    /// The nodes that have had their chance to run an add-world hook here.
    pub(super) set_up_nodes: FxHashSet<SystemId>,
    pub(super) step_clocks: FxHashMap<SystemId, StepClock>,
    /// Only for the groups that go by an own clock.
    pub(super) tick_starts: FxHashMap<SystemId, Option<ClockAtTickStart>>,
}

impl KnownWorld {
    pub(crate) fn of(world: &World) -> Self {
        Self { id: Some(world.id()), alive: Arc::downgrade(&world.alive), ..Self::default() }
    }

    #[inline]
    pub(crate) fn id(&self) -> Option<WorldId> {
        self.id
    }

    #[inline]
    pub(super) fn is_dropped(&self) -> bool {
        self.id.is_some() && self.alive.strong_count() == 0
    }

    #[inline]
    pub(crate) fn fit(&mut self, layout: ProgramLayout) {
        if self.layout != layout {
            self.layout = layout;
            self.gates.fit(layout.gates);
            self.tile_tables.clear();
            self.tile_tables.resize_with(layout.tiles, TableCache::default);
        }
    }

    /// The state of `runnable` here, if it uses a world and is bound to this one.
    pub(crate) fn state(&self, runnable: RunnableId) -> Option<&PerWorldState> {
        self.states.get(runnable)
    }

    #[inline]
    pub(crate) fn states_mut(&mut self) -> &mut SystemStates {
        &mut self.states
    }

    /// The state of a runnable that has recorded commands, and the handles that replaying them adds to.
    #[inline]
    pub(crate) fn pending_commands(&mut self, runnable: RunnableId) -> Option<(&mut PerWorldState, &mut Spawned)> {
        let state = self.states.get_mut(runnable).filter(|state| !state.arena.is_empty())?;
        Some((state, &mut self.spawned))
    }

    /// Ends the life of the deferred handles that systems were given.
    #[inline]
    pub(crate) fn expire_deferred(&mut self) {
        self.spawned.clear();
    }

    #[inline]
    pub(crate) fn gates(&self) -> &Gates {
        &self.gates
    }

    pub(crate) fn has_set_up(&self, node: SystemId) -> bool {
        self.set_up_nodes.contains(&node)
    }

    /// Lends what jobs need to run on `world`.
    ///
    /// # Panics
    /// If `world` is another world. The states hold its ids of types and tables, which mean other things elsewhere.
    #[inline]
    pub(crate) fn lend(&mut self, world: Option<&World>) -> JobResources<'_> {
        assert!(self.id == world.map(World::id), "systems run only on the world that they were set up for");
        JobResources { states: &mut self.states, gates: &self.gates, tile_tables: &mut self.tile_tables }
    }
}
