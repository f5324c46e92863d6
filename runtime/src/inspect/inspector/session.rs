//! The inspector's side of the thread that ticks: when it looks, when it pauses, and what it does on request.

use super::answers::{self, Sources};
use super::desk::{Answer, Audience, Status, Tray};
use super::history::History;
use super::request::{Edit, Look, Request, Resume, Stride};
use super::writers::{DeclaredWriters, Subject, Watch};
use super::{Inspector, fields};
use crate::base::panic_message;
use crate::schedule::Schedule;
use crate::schedule::tick::debugger::{Actor, Attention, Debugger};
use crate::world::{World, WorldId};
use serde_json::json;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::time::{Duration, Instant};

/// A selection is no longer followed once the page has not asked about it for this long.
const WATCH_SILENCE: Duration = Duration::from_secs(3);

/// How far the program may run.
#[derive(Clone, Copy, PartialEq)]
enum Leash {
    Free,
    Paused,
    UntilNextTick,
    UntilNextSystem,
}

/// Where the program has stopped to answer.
enum Stop<'a> {
    BetweenTicks(&'a mut Schedule, &'a mut World),
    /// With what has just run.
    InTick(&'a World, &'a str),
}

impl Stop<'_> {
    fn world(&self) -> &World {
        match self {
            Self::BetweenTicks(_, world) => world,
            Self::InTick(world, _) => world,
        }
    }
}

pub(super) struct Session {
    settings: Inspector,
    tray: Tray,
    leash: Leash,
    /// Which of the schedule's worlds the page wants, and how many there are.
    chosen_world: usize,
    world_count: usize,
    /// The world and the tick of the latest stop between ticks.
    last_edge: Option<(WorldId, u64)>,
    history: History,
    writers: DeclaredWriters,
    /// With when the page last asked about it.
    watch: Option<(Watch, Instant)>,
    /// The edits that came within a tick.
    waiting_edits: Vec<Edit>,
}

/// Users' `Clone`, `Debug` and serde code runs in all that the inspector does, and must not bring the program down.
fn guarded<T>(work: impl FnOnce() -> Result<T, String>) -> Result<T, String> {
    catch_unwind(AssertUnwindSafe(work))
        .unwrap_or_else(|panic| Err(format!("a type's own code panicked: {}", panic_message(panic))))
}

impl Debugger for Session {
    fn is_awake(&self) -> bool {
        self.tray.is_awake()
    }

    fn before_tick(&mut self, schedule: &mut Schedule, worlds: &mut [World]) -> Attention {
        match self.tray.audience() {
            Audience::ServerGone => return Attention::Detached,
            Audience::PageClosed if self.leash == Leash::Free && self.waiting_edits.is_empty() => {
                self.forget();
                return Attention::None;
            }
            _ => {}
        }
        if self.leash != Leash::Free {
            self.leash = Leash::Paused;
        }
        self.world_count = worlds.len();
        self.writers = DeclaredWriters::of(schedule);
        // The page may choose another world while the program is paused.
        loop {
            let chosen = self.chosen_world;
            let Some(world) = worlds.get_mut(chosen.min(self.world_count.saturating_sub(1))) else {
                return Attention::None;
            };
            self.arrive(schedule, world);
            self.serve(&mut Stop::BetweenTicks(schedule, world));
            if self.chosen_world == chosen {
                break;
            }
        }
        self.watch.take_if(|(_, asked)| self.leash == Leash::Free && asked.elapsed() > WATCH_SILENCE);
        if self.watch.is_some() || self.leash == Leash::UntilNextSystem {
            Attention::EachSystem
        } else {
            Attention::None
        }
    }

    fn after(&mut self, actor: Actor<'_>, world: &World) {
        if self.last_edge.is_none_or(|(inspected, _)| inspected != world.id()) {
            return;
        }
        let writer = match actor {
            Actor::System(name) => format!("the system {name}"),
            Actor::CommandsOf(name) => format!("the commands of {name}"),
            Actor::HookOf(name) => format!("a hook of {name}"),
            Actor::TickStart => "the inbox, an event or a set-up hook".to_owned(),
        };
        self.compare(world, &writer);
        if self.leash == Leash::UntilNextSystem && !matches!(actor, Actor::TickStart) {
            self.leash = Leash::Paused;
            self.serve(&mut Stop::InTick(world, &writer));
        }
    }
}

impl Session {
    pub(super) fn new(settings: Inspector, tray: Tray) -> Self {
        Self {
            history: History::new(settings.history_bytes),
            settings,
            tray,
            leash: Leash::Free,
            chosen_world: 0,
            world_count: 0,
            last_edge: None,
            writers: DeclaredWriters::default(),
            watch: None,
            waiting_edits: Vec::new(),
        }
    }

    fn forget(&mut self) {
        self.watch = None;
        self.last_edge = None;
        _ = guarded(|| {
            self.history.clear();
            Ok(())
        });
    }

    /// Does what is due at the edge of a tick.
    fn arrive(&mut self, schedule: &Schedule, world: &mut World) {
        match self.last_edge {
            Some((id, tick)) if id == world.id() && world.tick_count() <= tick => self.rewind_watch(world),
            Some((id, tick)) if id == world.id() && world.tick_count() == tick + 1 => {
                self.compare(world, "the program, between ticks");
            }
            _ => self.forget(),
        }
        for edit in std::mem::take(&mut self.waiting_edits) {
            if let Err(reason) = guarded(|| self.apply(&edit, world)) {
                tracing::warn!(target: "heddle", "an edit from the inspector is dropped: {reason}");
            }
        }
        self.record(schedule, world);
    }

    fn record(&mut self, schedule: &Schedule, world: &World) {
        self.last_edge = Some((world.id(), world.tick_count()));
        _ = guarded(|| {
            self.history.record(schedule, world, &self.settings.registry);
            Ok(())
        });
    }

    fn with_watch(&mut self, work: impl FnOnce(&mut Watch, &crate::state::Registry)) {
        let Some((watch, _)) = &mut self.watch else { return };
        let done = guarded(|| {
            work(watch, &self.settings.registry);
            Ok(())
        });
        if done.is_err() {
            self.watch = None;
        }
    }

    fn compare(&mut self, world: &World, writer: &str) {
        self.with_watch(|watch, registry| watch.compare(world, registry, writer));
    }

    fn rewind_watch(&mut self, world: &World) {
        self.with_watch(|watch, registry| watch.rewind(world, registry));
    }

    /// Answers the requests that wait, and any more that come for as long as the program is paused.
    fn serve(&mut self, stop: &mut Stop<'_>) {
        let chosen = self.chosen_world;
        self.publish(stop);
        loop {
            for (request, reply) in self.tray.take() {
                if !reply.is_closed() {
                    let answer = guarded(|| self.answer(request, stop));
                    self.publish(stop);
                    _ = reply.send(answer);
                }
            }
            if self.leash != Leash::Paused || (self.chosen_world != chosen && matches!(stop, Stop::BetweenTicks(..))) {
                return;
            }
            if !self.tray.wait() {
                self.leash = Leash::Free;
            }
        }
    }

    fn status(&self, stop: &Stop<'_>) -> Status {
        let is_paused = self.leash == Leash::Paused;
        let after = match stop {
            Stop::InTick(_, writer) if is_paused => Some((*writer).to_owned()),
            _ => None,
        };
        Status { tick: stop.world().tick_count(), is_paused, after }
    }

    fn publish(&self, stop: &Stop<'_>) {
        self.tray.publish(self.status(stop));
    }

    fn answer(&mut self, request: Request, stop: &mut Stop<'_>) -> Answer {
        match request {
            Request::Look(look) => return self.look(&look, stop),
            Request::Edit(edit) => return self.edit(edit, stop),
            Request::Pause => self.leash = Leash::Paused,
            Request::Step(Stride::Tick) => self.leash = Leash::UntilNextTick,
            Request::Step(Stride::System) => self.leash = Leash::UntilNextSystem,
            Request::Resume(Resume { tick: None }) => self.leash = Leash::Free,
            Request::Resume(Resume { tick: Some(tick) }) => self.go_back(tick, stop)?,
        }
        Ok(json!({}))
    }

    fn look(&mut self, look: &Look, stop: &Stop<'_>) -> Answer {
        self.chosen_world = look.world;
        let world = stop.world();
        let registry = &self.settings.registry;
        let subject = match (look.entity, &look.value) {
            (Some(entity), _) => Some(Subject::Entity(entity)),
            (None, field) => field.as_ref().map(|field| Subject::Singleton(field.type_name.clone())),
        };
        let kept = self.watch.take().map(|(watch, _)| watch).filter(|watch| Some(&watch.subject) == subject.as_ref());
        let watch = kept.or_else(|| Some(Watch::new(subject?, world, registry)));
        self.watch = watch.map(|watch| (watch, Instant::now()));

        let is_in_tick = matches!(stop, Stop::InTick(..));
        self.history.revive(&answers::ticks_needed(look, world.tick_count(), is_in_tick), registry);
        let watch = self.watch.as_ref().map(|(watch, _)| watch);
        let sources =
            Sources { present: world, is_in_tick, registry, history: &self.history, watch, writers: &self.writers };
        let mut answer = answers::all(look, &sources)?;
        answer["status"] = json!(self.status(stop));
        answer["worlds"] = self.world_count.into();
        Ok(answer)
    }

    fn check_editable(&self) -> Result<(), String> {
        if self.settings.is_editable {
            Ok(())
        } else {
            Err("the program has not made its inspector `editable`".to_owned())
        }
    }

    fn edit(&mut self, edit: Edit, stop: &mut Stop<'_>) -> Answer {
        self.check_editable()?;
        let Stop::BetweenTicks(schedule, world) = stop else {
            fields::edited(stop.world(), &edit, &self.settings.registry)?;
            self.waiting_edits.push(edit);
            return Ok(json!({"waits": true}));
        };
        self.apply(&edit, world)?;
        self.record(schedule, world);
        Ok(json!({"waits": false}))
    }

    fn apply(&mut self, edit: &Edit, world: &mut World) -> Result<(), String> {
        let value = fields::edited(world, edit, &self.settings.registry)?;
        let written = self.settings.registry.overwrite(world, edit.entity, &value);
        self.compare(world, "an edit in this page");
        written.map_err(|error| error.to_string())
    }

    fn go_back(&mut self, tick: u64, stop: &mut Stop<'_>) -> Result<(), String> {
        self.check_editable()?;
        let Stop::BetweenTicks(schedule, world) = stop else {
            return Err("step to the end of this tick first".to_owned());
        };
        if self.world_count > 1 {
            return Err("the worlds of a runtime share their systems, so one cannot go back alone".to_owned());
        }
        schedule
            .restore(world, &self.settings.registry, self.history.snapshot(tick)?)
            .map_err(|error| error.to_string())?;
        self.leash = Leash::Paused;
        self.rewind_watch(world);
        self.record(schedule, world);
        Ok(())
    }
}
