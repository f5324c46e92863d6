//! Makes the same changes by direct calls, through a buffer or the inbox, from a system, and from a parallel loop.

use super::{Log, tick};
use heddle_ecs::prelude::*;
use heddle_ecs::{Bundle, Error};
use heddle_tests::{THREADS, eager_schedule};
use std::sync::Mutex;

/// A parallel loop takes one step in every so many rows, so that neighbouring steps fall to different jobs.
const ROWS_PER_STEP: usize = 16;

pub enum Sink<'a, 'c> {
    World(&'a mut World),
    Commands(&'a mut Commands<'c>),
}

pub type Step = Box<dyn FnOnce(Sink<'_, '_>) + Send>;

/// A [`Step`] that calls a method which `World` and `Commands` both have.
macro_rules! step {
    ($method:ident $(::<$T:ty>)? ($($argument:expr),*)) => {
        Box::new(move |sink: $crate::support::Sink<'_, '_>| match sink {
            $crate::support::Sink::World(world) => _ = world.$method$(::<$T>)?($($argument),*).unwrap(),
            $crate::support::Sink::Commands(commands) => _ = commands.$method$(::<$T>)?($($argument),*),
        }) as $crate::support::Step
    };
}

/// Plays some calls on a world, by a route.
macro_rules! play {
    ($route:expr, $world:expr, $($method:ident $(::<$T:ty>)? ($($argument:expr),*)),+ $(,)?) => {
        $route.play($world, vec![$(step!($method $(::<$T>)? ($($argument),*))),+])
    };
}

/// The direct twins of commands that `World` spells otherwise.
pub trait Direct {
    fn edit<T: Component>(&mut self, entity: Entity, edit: impl FnOnce(&mut T)) -> Result<(), Error>;
    fn run(&mut self, run: impl FnOnce(&mut World)) -> Result<(), Error>;
}

impl Direct for World {
    fn edit<T: Component>(&mut self, entity: Entity, edit: impl FnOnce(&mut T)) -> Result<(), Error> {
        self.get_mut(entity).map(edit)
    }

    fn run(&mut self, run: impl FnOnce(&mut World)) -> Result<(), Error> {
        run(self);
        Ok(())
    }
}

/// A step that spawns `bundles` one after another, and logs their handles.
pub fn spawning<B: Bundle>(bundles: Vec<B>, spawned: Log<Entity>) -> Step {
    Box::new(move |sink| match sink {
        Sink::World(world) => bundles.into_iter().for_each(|bundle| spawned.push(world.spawn(bundle))),
        Sink::Commands(commands) => {
            let handles: Vec<_> = bundles.into_iter().map(|bundle| commands.spawn(bundle)).collect();
            commands.run_with(handles, move |_, entities| spawned.extend(entities));
        }
    })
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Way {
    Direct,
    Buffer,
    Inbox,
    System,
    ParallelLoop,
}

#[derive(Clone, Debug)]
pub struct Route {
    pub way: Way,
    threads: Parallel,
}

/// Every route. A failing test's output ends with the one that it failed on.
pub fn routes() -> impl Iterator<Item = Route> {
    let serial = [Way::Direct, Way::Buffer, Way::Inbox].map(|way| (way, 1));
    let threaded = THREADS.into_iter().flat_map(|threads| [(Way::System, threads), (Way::ParallelLoop, threads)]);
    serial
        .into_iter()
        .chain(threaded)
        .map(|(way, threads)| Route::new(way, threads))
        .inspect(|route| println!("{route:?}"))
}

/// The routes on which a command that fails is skipped.
pub fn skipping_routes() -> impl Iterator<Item = Route> {
    routes().filter(|route| !matches!(route.way, Way::Direct | Way::Buffer))
}

impl Route {
    pub fn new(way: Way, threads: usize) -> Self {
        Self { way, threads: eager_schedule(threads).parallel().clone() }
    }

    /// An empty schedule on this route's threads.
    pub fn schedule(&self) -> Schedule {
        let mut schedule = eager_schedule(1);
        schedule.set_parallel(self.threads.clone());
        schedule
    }

    pub fn spawn<B: Bundle>(&self, world: &mut World, bundle: B) -> Entity {
        let spawned = Log::new();
        self.play(world, vec![spawning(vec![bundle], spawned.clone())]);
        spawned.take()[0]
    }

    /// Applies `steps` in order, and tells how many commands were skipped.
    pub fn play(&self, world: &mut World, mut steps: Vec<Step>) -> usize {
        let mut schedule = self.schedule();
        match self.way {
            Way::Direct => {
                steps.into_iter().for_each(|step| step(Sink::World(world)));
                return 0;
            }
            Way::Buffer => {
                buffer_of(steps).flush(world).unwrap();
                return 0;
            }
            Way::Inbox => world.inbox().submit(0, buffer_of(steps)).unwrap(),
            Way::System => {
                schedule.add(move |mut commands: Commands| record(std::mem::take(&mut steps), &mut commands)).unwrap();
            }
            Way::ParallelLoop => {
                // The loop runs over a world of its own, which keeps its rows out of the one under test.
                let mut rows = World::new();
                let spaced = |step| [Some(step)].into_iter().chain((1..ROWS_PER_STEP).map(|_| None));
                rows.spawn_batch(steps.into_iter().flat_map(spaced).map(|step| Row(Mutex::new(step))));
                let system = move |threads: Parallel, mut commands: Commands| {
                    rows.query::<&Row>().on(&threads).par_for_each_with(&mut commands, |row, commands| {
                        record(row.0.lock().unwrap().take(), commands);
                    });
                };
                schedule.add(system).unwrap();
            }
        }
        tick(&mut schedule, world);
        schedule.skipped_commands()
    }
}

struct Row(Mutex<Option<Step>>);

impl Component for Row {}

fn record(steps: impl IntoIterator<Item = Step>, commands: &mut Commands<'_>) {
    steps.into_iter().for_each(|step| step(Sink::Commands(commands)));
}

fn buffer_of(steps: Vec<Step>) -> CommandBuffer {
    let mut buffer = CommandBuffer::new();
    record(steps, &mut buffer.commands());
    buffer
}
