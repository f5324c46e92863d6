//! The spans of a tick, as a subscriber that is set only on the calling thread sees them.

use crate::*;
use heddle_tests::eager_schedule;
use std::collections::{BTreeMap, HashSet};
use std::sync::{Arc, Barrier, LazyLock, Mutex};
use std::thread::{self, ThreadId};
use tracing::field::Field;
use tracing::span::{Attributes, Id};
use tracing::{Dispatch, Event, Subscriber};
use tracing_subscriber::filter::LevelFilter;
use tracing_subscriber::layer::{Context, Layer, SubscriberExt};
use tracing_subscriber::registry;
use tracing_subscriber::registry::LookupSpan;

/// What happened to all the spans that have one path from the root, such as `tick 0/group physics/system travel`.
#[derive(Debug, Default)]
struct Seen {
    opened: usize,
    closed: usize,
    threads: HashSet<ThreadId>,
    events: usize,
}

#[derive(Clone, Default)]
struct Recorder(Arc<Mutex<BTreeMap<String, Seen>>>);

impl Recorder {
    fn note<S: Subscriber + for<'a> LookupSpan<'a>>(&self, id: &Id, context: Context<'_, S>, note: fn(&mut Seen)) {
        let path = context.span(id).unwrap().extensions().get::<String>().unwrap().clone();
        note(self.0.lock().unwrap().entry(path).or_default());
    }
}

impl<S: Subscriber + for<'a> LookupSpan<'a>> Layer<S> for Recorder {
    fn on_new_span(&self, attributes: &Attributes<'_>, id: &Id, context: Context<'_, S>) {
        let span = context.span(id).unwrap();
        let above = span.parent().map(|parent| format!("{}/", parent.extensions().get::<String>().unwrap()));
        let mut path = above.unwrap_or_default() + span.name();
        attributes.record(&mut |_: &Field, value: &dyn std::fmt::Debug| path += &format!(" {value:?}"));
        span.extensions_mut().insert(path.replace('"', ""));
        drop(span);
        self.note(id, context, |seen| seen.opened += 1);
    }

    fn on_enter(&self, id: &Id, context: Context<'_, S>) {
        self.note(id, context, |seen| _ = seen.threads.insert(thread::current().id()));
    }

    fn on_close(&self, id: Id, context: Context<'_, S>) {
        self.note(&id, context, |seen| seen.closed += 1);
    }

    fn on_event(&self, _: &Event<'_>, context: Context<'_, S>) {
        self.note(&context.current_span().id().unwrap().clone(), context, |seen| seen.events += 1);
    }
}

/// Runs `work` under a recorder, and checks that every span was closed.
fn record(level: LevelFilter, work: impl FnOnce()) -> BTreeMap<String, Seen> {
    // While only one subscriber exists, `tracing` lets whichever thread first meets a span decide for all whether it is
    // wanted, and the other tests' threads would say no.
    static SECOND: LazyLock<Dispatch> = LazyLock::new(|| Dispatch::new(registry().with(LevelFilter::OFF)));
    LazyLock::force(&SECOND);
    let recorder = Recorder::default();
    tracing::subscriber::with_default(registry().with(recorder.clone()).with(level), work);
    let spans = std::mem::take(&mut *recorder.0.lock().unwrap());
    assert!(spans.values().all(|seen| seen.opened == seen.closed), "{spans:#?}");
    spans
}

#[test]
fn tick_group_system_and_replay_nest_under_the_callers_span() {
    let mut schedule = eager_schedule(3);
    let inner = Group::new("births").add(breed).on_end(|_| Ok(()));
    schedule.add(Group::new("physics").add(count).add(inner)).unwrap();
    let off = schedule.add(Group::new("off").add(breed)).unwrap();
    schedule.set_enabled(off, false).unwrap();
    let mut world = world_of(0);
    tick(&mut schedule, &mut world, 2);

    let spans = record(LevelFilter::DEBUG, || {
        tracing::info_span!("frame").in_scope(|| tick(&mut schedule, &mut world, 1));
    });
    let expected = [
        "frame",
        "frame/tick 2",
        "frame/tick 2/group physics",
        "frame/tick 2/group physics/group births",
        "frame/tick 2/group physics/group births/replay births",
        "frame/tick 2/group physics/group births/system breed",
        "frame/tick 2/group physics/hook births end",
        "frame/tick 2/group physics/system count",
    ];
    assert_eq!(Vec::from_iter(spans.keys()), expected);
    assert!(spans.values().all(|seen| seen.opened == 1), "{spans:#?}");
    assert_eq!(row(&schedule, schedule.root()).updates(), 0, "tracing is not profiling");
}

#[test]
fn a_group_that_is_no_barrier_is_the_parent_on_every_thread() {
    let (mut schedule, meeting) = (eager_schedule(2), Arc::new(Barrier::new(2)));
    let meet = |meeting: Arc<Barrier>| move || _ = meeting.wait();
    schedule.add(Group::new("pair").add(meet(meeting.clone()).named("a")).add(meet(meeting).named("b"))).unwrap();
    let spans = record(LevelFilter::DEBUG, || tick(&mut schedule, &mut World::new(), 1));

    let [pair, a, b] = ["", "/system a", "/system b"].map(|rest| &spans[&format!("tick 0/group pair{rest}")]);
    assert!(a.threads.is_disjoint(&b.threads));
    assert_eq!((pair.opened, pair.threads.len()), (1, 2));
}

#[test]
fn the_ranges_of_a_loop_reach_the_callers_subscriber_from_other_threads() {
    let (mut schedule, meeting) = (eager_schedule(2), Barrier::new(2));
    let spread = move |parallel: Parallel| {
        parallel.for_range(0..2, |_| {
            meeting.wait();
            tracing::info!("an item");
        });
    };
    schedule.add(spread.named("spread")).unwrap();
    let spans = record(LevelFilter::DEBUG, || tick(&mut schedule, &mut World::new(), 1));

    let ranges = &spans["tick 0/system spread/range spread"];
    assert_eq!((ranges.opened, ranges.threads.len(), ranges.events), (2, 2, 2));
}

#[test]
fn row_systems_and_conditions_have_spans_of_their_own() {
    let mut schedule = eager_schedule(1);
    schedule.add(Group::new("rows").add(each(travel)).add(each(steer)).run_if(|| true)).unwrap();
    let spans = record(LevelFilter::DEBUG, || tick(&mut schedule, &mut world_of(9), 1));
    let paths = ["condition rows", "group rows", "group rows/system steer", "group rows/system travel"];
    assert_eq!(Vec::from_iter(spans.keys().filter_map(|path| path.strip_prefix("tick 0/"))), paths);
}

#[test]
fn a_tick_that_cannot_begin_leaves_no_span_open() {
    let mut schedule = eager_schedule(1);
    schedule.add(Group::new("elsewhere").add(count)).unwrap();
    schedule.add(breed.after("count")).unwrap();
    let spans = record(LevelFilter::DEBUG, || assert!(schedule.tick(&mut World::new(), 1.0).is_err()));
    assert_eq!(spans["tick 0"].closed, 1);
}

#[test]
fn a_logger_at_info_level_gets_no_spans() {
    let mut schedule = eager_schedule(2);
    schedule.add(each(travel)).unwrap();
    assert!(record(LevelFilter::INFO, || tick(&mut schedule, &mut world_of(9), 1)).is_empty());
}
