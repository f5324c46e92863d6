//! The systems and run conditions of a schedule. Both are called *runnables* here, since they run in the same way.

use super::access::{DeclaredAccess, WorldUse};
use super::body::{CodeSharing, Hooked, SystemBody};
use super::id::SystemId;
use super::per_world::{PerWorldState, Setup, SetupWorld};
use crate::world::World;
use crate::world::changes::collector::CollectorOptions;
use heddle_scheduler::Affinity;
use std::ops::{Index, IndexMut};

/// A runnable's part in the current run.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Participation {
    Skipped,
    Runs,
    /// It is a run condition that counts as true without being asked.
    Waived,
}

/// One system or run condition. What it keeps for each world is in a [`PerWorldState`].
pub(crate) struct Runnable {
    body: SystemBody,
    participation: Participation,
    /// These two are copied from the declared access, since every run reads them.
    world_use: WorldUse,
    records_commands: bool,
    about: Box<Description>,
}

/// What only planning and reporting read.
struct Description {
    node: SystemId,
    name: String,
    access: DeclaredAccess,
}

impl Runnable {
    pub(crate) fn new(node: SystemId, name: String, body: SystemBody, collectors: Vec<CollectorOptions>) -> Self {
        let mut access = DeclaredAccess::with_collectors(collectors);
        body.params().declare(&mut access);
        let world_use = access.world_use();
        let records_commands = access.records_commands();
        let about = Box::new(Description { node, name, access });
        Self { body, participation: Participation::Skipped, world_use, records_commands, about }
    }

    /// The system or group of the tree that it belongs to.
    pub(crate) fn node(&self) -> SystemId {
        self.about.node
    }

    pub(crate) fn name(&self) -> &str {
        &self.about.name
    }

    pub(crate) fn access(&self) -> &DeclaredAccess {
        &self.about.access
    }

    #[inline]
    pub(crate) fn uses_world(&self) -> bool {
        self.world_use != WorldUse::Nothing
    }

    #[inline]
    pub(crate) fn records_commands(&self) -> bool {
        self.records_commands
    }

    #[inline]
    pub(crate) fn body(&self) -> &SystemBody {
        &self.body
    }

    /// The user's struct, if the system is one.
    pub(crate) fn instance(&self) -> Option<&dyn Hooked> {
        self.body.instance()
    }

    pub(crate) fn instance_mut(&mut self) -> Option<&mut dyn Hooked> {
        self.body.instance_mut()
    }

    pub(crate) fn into_instance(self) -> Option<Box<dyn std::any::Any>> {
        match self.body {
            SystemBody::Call(body) => body.into_instance(),
            SystemBody::Rows(_) => None,
        }
    }

    #[inline]
    pub(crate) fn participation(&self) -> Participation {
        self.participation
    }

    pub(crate) fn set_participation(&mut self, participation: Participation) {
        self.participation = participation;
    }

    /// How far it can be run on several worlds at once.
    pub(crate) fn sharing(&self) -> CodeSharing {
        let access = self.access();
        let reaches_host = !access.provided().is_empty() || !access.managers().is_empty();
        if reaches_host || access.affinity() == Affinity::Owner {
            CodeSharing::WorldsInTurn
        } else if self.uses_world() {
            self.body.params().sharing()
        } else {
            // Its one state serves all the worlds.
            self.body.params().sharing().min(CodeSharing::OneWorldAtATime)
        }
    }

    /// Sets its parameters up for `world`, which may be `None` only if it uses none.
    pub(crate) fn new_state(&self, world: Option<&mut World>) -> PerWorldState {
        self.set_up(world.map_or(SetupWorld::None, SetupWorld::Bound))
    }

    /// Sets its parameters up for one run of a look-only pass.
    pub(crate) fn new_state_to_look_at(&self, world: &World) -> PerWorldState {
        self.set_up(SetupWorld::LookedAt(world))
    }

    fn set_up(&self, world: SetupWorld<'_>) -> PerWorldState {
        let mut setup = Setup::new(world, self.access().collectors());
        let params = self.body.params().init(&mut setup);
        PerWorldState::new(self.name(), params, setup.finish(), self.access().mark_readers())
    }
}

/// A runnable's place in its schedule's list. Places are reused, and the generation tells their holders apart.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct RunnableId {
    index: u32,
    generation: u32,
}

impl RunnableId {
    #[inline]
    pub(crate) fn index(self) -> usize {
        self.index as usize
    }
}

/// The runnables of one schedule. Indexing by the id of a removed one panics, so no stale plan can run another.
#[derive(Default)]
pub(crate) struct Runnables {
    places: Vec<Option<(RunnableId, Runnable)>>,
    free: Vec<RunnableId>,
}

impl Runnables {
    /// One more than the highest index of any id.
    pub(crate) fn places(&self) -> usize {
        self.places.len()
    }

    pub(crate) fn insert(&mut self, runnable: Runnable) -> RunnableId {
        let id = match self.free.pop() {
            Some(old) => RunnableId { generation: old.generation.wrapping_add(1), ..old },
            None => {
                let index = u32::try_from(self.places.len()).expect("a schedule has fewer than 2^32 systems");
                self.places.push(None);
                RunnableId { index, generation: 0 }
            }
        };
        self.places[id.index()] = Some((id, runnable));
        id
    }

    pub(crate) fn remove(&mut self, id: RunnableId) -> Runnable {
        let (_, runnable) = self.places[id.index()].take_if(|(holder, _)| *holder == id).expect("the runnable exists");
        self.free.push(id);
        runnable
    }
}

impl Index<RunnableId> for Runnables {
    type Output = Runnable;

    #[inline]
    fn index(&self, id: RunnableId) -> &Runnable {
        match &self.places[id.index()] {
            Some((holder, runnable)) if *holder == id => runnable,
            _ => panic!("the runnable was removed"),
        }
    }
}

impl IndexMut<RunnableId> for Runnables {
    fn index_mut(&mut self, id: RunnableId) -> &mut Runnable {
        match &mut self.places[id.index()] {
            Some((holder, runnable)) if *holder == id => runnable,
            _ => panic!("the runnable was removed"),
        }
    }
}
