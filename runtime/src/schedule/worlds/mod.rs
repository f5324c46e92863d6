//! The worlds that a schedule has met.
//!
//! A runnable is *bound* to a world once its parameters are set up there. From then on, its readers and collectors see
//! what happens in that world.

mod clocks;
mod known_world;

pub(crate) use known_world::{JobResources, KnownWorld, ProgramLayout, SystemStates};

use super::tree::{Presence, Tree};
use crate::system::{PerWorldState, RunnableId, SystemId};
use crate::world::{World, WorldId};
use clocks::StepClocks;
use rustc_hash::FxHashMap;
use std::sync::Weak;

/// Each tick checks at least this many known worlds for having been dropped. Checking them all would make a schedule
/// that ticks many worlds, one call each, quadratic.
const LEAST_WORLDS_CHECKED: usize = 8;

/// A world's place among those that a schedule has met.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct WorldIndex(usize);

impl WorldIndex {
    /// Where a tick with no world keeps its gates.
    const NO_WORLD: Self = Self(0);

    #[inline]
    pub(crate) fn get(self) -> usize {
        self.0
    }
}

pub(crate) struct KnownWorlds {
    worlds: Vec<KnownWorld>,
    by_id: FxHashMap<WorldId, WorldIndex>,
    free: Vec<WorldIndex>,
    /// The states of the runnables that use no world.
    worldless: SystemStates,
    /// Most steps are on the world of the step before.
    latest: WorldIndex,
    /// Where the search for dropped worlds goes on.
    next_to_check: usize,
    /// Something was bound since the whole tree was last set up, so an awake or add-world hook may be due.
    may_need_setup: bool,
    step_clocks: StepClocks,
    /// Tells whether the world that a step clock was last set for still exists.
    last_stepped: Weak<()>,
}

impl KnownWorlds {
    pub(crate) fn new() -> Self {
        Self {
            worlds: vec![KnownWorld::default()],
            by_id: FxHashMap::default(),
            free: Vec::new(),
            worldless: SystemStates::default(),
            latest: WorldIndex::NO_WORLD,
            next_to_check: 0,
            may_need_setup: true,
            step_clocks: StepClocks::OnePerWorld,
            last_stepped: Weak::new(),
        }
    }

    /// What is kept for `world`, if the schedule has met it.
    pub(crate) fn find(&self, world: &World) -> Option<&KnownWorld> {
        self.by_id.get(&world.id()).map(|index| &self.worlds[index.0])
    }

    /// The state that `runnable` has when it runs on `world`, whether or not it uses a world.
    pub(crate) fn state_on(&self, runnable: RunnableId, world: &World) -> Option<&PerWorldState> {
        self.worldless.get(runnable).or_else(|| self.find(world)?.state(runnable))
    }

    #[inline]
    pub(crate) fn get_mut(&mut self, index: WorldIndex) -> &mut KnownWorld {
        &mut self.worlds[index.0]
    }

    /// Every known world by its index, and the states of the runnables that use none.
    #[inline]
    pub(crate) fn parts(&mut self) -> (&mut [KnownWorld], &mut SystemStates) {
        (&mut self.worlds, &mut self.worldless)
    }

    /// The index of `world`, which is given one if it is new. It binds nothing.
    #[inline]
    pub(crate) fn index_of(&mut self, world: Option<&World>) -> WorldIndex {
        let Some(world) = world else { return WorldIndex::NO_WORLD };
        if self.worlds[self.latest.0].id() != Some(world.id()) {
            self.latest = match self.by_id.get(&world.id()) {
                Some(&index) => index,
                None => self.add(world),
            };
        }
        self.latest
    }

    #[cold]
    fn add(&mut self, world: &World) -> WorldIndex {
        let index = self.free.pop().unwrap_or_else(|| {
            self.worlds.push(KnownWorld::default());
            WorldIndex(self.worlds.len() - 1)
        });
        self.worlds[index.0] = KnownWorld::of(world);
        self.by_id.insert(world.id(), index);
        index
    }

    /// The index of `world`, made ready to run a program of `tree`.
    ///
    /// Each step asks anew, since user code with `&mut World` can swap one world for another.
    #[inline]
    pub(crate) fn enter(&mut self, world: Option<&mut World>, tree: &Tree, layout: ProgramLayout) -> WorldIndex {
        let index = self.index_of(world.as_deref());
        self.worlds[index.0].fit(layout);
        if self.worlds[index.0].bound_to != Some(tree.roster()) {
            self.bind_tree(index, world, tree);
        }
        index
    }

    #[cold]
    fn bind_tree(&mut self, index: WorldIndex, mut world: Option<&mut World>, tree: &Tree) {
        for id in tree.walk(tree.root()) {
            if tree[id].presence != Presence::Arriving {
                self.bind_node(id, world.as_deref_mut(), tree);
            }
        }
        self.worlds[index.0].bound_to = Some(tree.roster());
        self.may_need_setup = true;
    }

    pub(crate) fn bind_node(&mut self, id: SystemId, mut world: Option<&mut World>, tree: &Tree) {
        for runnable in tree[id].runnables() {
            self.bind(runnable, world.as_deref_mut(), tree);
        }
    }

    /// Sets the parameters of a runnable up for `world`, unless that is done.
    pub(crate) fn bind(&mut self, id: RunnableId, world: Option<&mut World>, tree: &Tree) {
        let runnable = &tree.runnables()[id];
        let index = self.index_of(world.as_deref());
        let states = match (runnable.uses_world(), &world) {
            (false, _) => &mut self.worldless,
            (true, Some(_)) => &mut self.worlds[index.0].states,
            (true, None) => return,
        };
        if states.get(id).is_none() {
            states.insert(id, runnable.new_state(world));
        }
    }

    /// Has a runnable meet the world anew at the next tick.
    pub(crate) fn unbind(&mut self, runnable: RunnableId, index: WorldIndex) {
        let known = &mut self.worlds[index.0];
        if known.states.get(runnable).is_some() {
            known.states.remove(runnable);
            known.bound_to = None;
        }
    }

    /// Whether an awake or add-world hook may be due. The caller then runs all that are.
    #[inline]
    pub(crate) fn take_need_for_setup(&mut self) -> bool {
        std::mem::take(&mut self.may_need_setup)
    }

    /// Notes that `node` is set up for a world, and tells whether that is news.
    pub(crate) fn note_set_up(&mut self, node: SystemId, index: WorldIndex) -> bool {
        self.worlds[index.0].set_up_nodes.insert(node)
    }

    /// Has `node` be set up for a world anew at the next tick, and tells whether it had been.
    pub(crate) fn undo_set_up(&mut self, node: SystemId, index: WorldIndex) -> bool {
        let known = &mut self.worlds[index.0];
        let was_set_up = known.set_up_nodes.remove(&node);
        if was_set_up {
            known.bound_to = None;
        }
        was_set_up
    }

    pub(crate) fn is_set_up_anywhere(&self, node: SystemId) -> bool {
        self.worlds.iter().any(|known| known.has_set_up(node))
    }

    /// Frees what is kept for a node that is about to be removed.
    pub(crate) fn forget_node(&mut self, id: SystemId, tree: &Tree) {
        for runnable in tree[id].runnables() {
            self.worldless.remove(runnable);
        }
        for known in &mut self.worlds {
            for runnable in tree[id].runnables() {
                known.states.remove(runnable);
            }
            known.set_up_nodes.remove(&id);
            known.step_clocks.remove(&id);
            known.tick_starts.remove(&id);
        }
    }

    pub(crate) fn forget_world(&mut self, id: WorldId) {
        if let Some(index) = self.by_id.remove(&id) {
            self.worlds[index.0] = KnownWorld::default();
            self.free.push(index);
        }
    }

    /// Frees what is kept for dropped worlds. It looks at about as many as the tick that is beginning has.
    #[inline]
    pub(crate) fn forget_dropped_worlds(&mut self, ticked: usize) {
        if self.by_id.len() == ticked && ticked != 1 {
            // A runtime owns its worlds. One that was swapped out shows as one too many once its successor has run.
            return;
        }
        for _ in 0..self.worlds.len().min(ticked.max(LEAST_WORLDS_CHECKED)) {
            self.next_to_check = if self.next_to_check + 1 < self.worlds.len() { self.next_to_check + 1 } else { 0 };
            let known = &self.worlds[self.next_to_check];
            if known.is_dropped()
                && let Some(id) = known.id()
            {
                self.forget_world(id);
            }
        }
    }
}
