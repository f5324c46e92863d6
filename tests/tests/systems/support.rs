//! Components, and the means to watch a schedule from outside.

use heddle_ecs::prelude::*;
use heddle_ecs::{Error, SetupHook, SystemConfig, SystemHook};
use heddle_tests::{THREADS, eager_schedule};
use std::collections::HashSet;
use std::sync::{Arc, Condvar, Mutex};
use std::thread::ThreadId;
use std::time::Duration;

pub type Outcome = Result<(), Error>;

/// Only a broken scheduler makes a test wait this long.
pub const PATIENCE: Duration = Duration::from_secs(60);

macro_rules! components {
    ($($Name:ident $(($Field:ty))?),*) => {$(
        #[derive(Clone, Copy, Debug, PartialEq)]
        pub struct $Name $((pub $Field))?;
        impl Component for $Name {}
    )*};
}

components!(Pos(f32), Vel(f32), Hp(u32), Source(u32), Echo(u32), Sel, Fly);

/// Runs `test` on a fresh, eager schedule for each thread count.
pub fn at_each_thread_count(test: impl Fn(Schedule) -> Outcome) -> Outcome {
    THREADS.into_iter().try_for_each(|threads| {
        // Shown only if the test fails.
        println!("on {threads} threads");
        test(eager_schedule(threads))
    })
}

/// Every `T`, in iteration order.
pub fn all<T: Component + Copy>(world: &World) -> Vec<T> {
    world.query::<&T>().iter().copied().collect()
}

#[track_caller]
pub fn message<T>(result: Result<T, Error>) -> String {
    result.err().expect("the call is refused").to_string()
}

/// What happened, in order. Clones share it.
#[derive(Clone, Default)]
pub struct Log(Arc<Mutex<Vec<String>>>);

impl Log {
    pub fn note(&self, entry: impl Into<String>) {
        self.0.lock().unwrap().push(entry.into());
    }

    /// The entries since the last take.
    pub fn take(&self) -> String {
        std::mem::take(&mut *self.0.lock().unwrap()).join(" ")
    }

    /// As `take`, without the entries of hooks and commands.
    pub fn updates(&self) -> String {
        self.0.lock().unwrap().retain(|entry| !entry.contains('.'));
        self.take()
    }

    /// A hook that notes `entry`.
    pub fn hook(&self, entry: &str) -> impl FnMut(&mut heddle_ecs::Context<'_>) -> SystemResult + Send + use<> {
        let (log, entry) = (self.clone(), entry.to_owned());
        move |_| {
            log.note(&entry);
            Ok(())
        }
    }

    /// A system that notes all its calls and its command's replay.
    pub fn probe(&self, name: &'static str) -> SystemConfig {
        Probe { name, log: self.clone(), updates: 0 }.named(name)
    }

    /// A group that notes its hooks.
    pub fn group(&self, name: &str) -> Group {
        Group::new(name).on_begin(self.hook(&format!("{name}.begin"))).on_end(self.hook(&format!("{name}.end")))
    }
}

/// What probes append to their entries on this world. They all write it, so none overlaps another.
pub struct Place(pub &'static str);

pub fn probed_world(place: &'static str) -> World {
    let mut world = World::new();
    world.set_singleton(Place(place));
    world
}

pub struct Probe {
    pub name: &'static str,
    pub updates: u32,
    log: Log,
}

impl Probe {
    fn note(&self, call: &str) -> SystemResult {
        self.log.note(format!("{}{call}", self.name));
        Ok(())
    }
}

impl System for Probe {
    type Params<'w> = (ResMut<'w, Place>, Commands<'w>);

    const ON_AWAKE: Option<SetupHook<Self>> = Some(|this, _| this.note(".awake"));
    const ON_ADD_WORLD: Option<SetupHook<Self>> = Some(|this, (place, _)| this.note(&format!(".world{}", place.0)));
    const ON_BEGIN: Option<SystemHook<Self>> = Some(|this, _| this.note(".begin"));
    const ON_END: Option<SystemHook<Self>> = Some(|this, _| this.note(".end"));
    const ON_DESTROY: Option<fn(&mut Self)> = Some(|this| _ = this.note(".destroy"));

    fn update(&mut self, (place, mut commands): Self::Params<'_>) -> SystemResult {
        self.updates += 1;
        let (log, name) = (self.log.clone(), self.name);
        commands.run(move |world| log.note(format!("{name}.replay{}", world.singleton::<Place>().unwrap().0)));
        self.note(place.0)
    }
}

/// Holds each thread that attends until enough different ones have, which proves that they ran at once.
#[derive(Clone)]
pub struct Meeting {
    size: usize,
    present: Arc<(Mutex<HashSet<ThreadId>>, Condvar)>,
}

impl Meeting {
    pub fn of(size: usize) -> Self {
        Self { size, present: Arc::default() }
    }

    pub fn attend(&self) {
        let (present, arrival) = &*self.present;
        let mut present = present.lock().unwrap();
        if present.insert(std::thread::current().id()) {
            arrival.notify_all();
        }
        let (_present, wait) = arrival.wait_timeout_while(present, PATIENCE, |set| set.len() < self.size).unwrap();
        assert!(!wait.timed_out(), "{} threads never met", self.size);
    }

    /// A system that attends.
    pub fn guest(&self) -> impl Fn() + Send + use<> {
        let meeting = self.clone();
        move || meeting.attend()
    }
}
