//! What a restore or load reports, and how the strict mode refuses.

use crate::sim::{Hit, Hp, Label, Sim, registry};
use crate::{FORMATS, listed};
use heddle_ecs::prelude::*;
use heddle_ecs::{CollectorOptions, Format, MismatchKind, OnMismatch, Runtime, StateError, StateReport};
use std::sync::{Arc, Mutex};
use tracing_subscriber::layer::{Context, Layer, SubscriberExt};

#[track_caller]
fn refusal(result: Result<StateReport, StateError>) -> StateReport {
    match result {
        Err(StateError::Mismatch { report, .. }) => report,
        other => panic!("not refused: {other:?}"),
    }
}

#[test]
fn the_same_program_matches_exactly() {
    let (mut sim, registry) = (Sim::after(90), registry());
    let snapshot = sim.schedule.snapshot(&sim.world, &registry).unwrap();
    let saves = FORMATS.map(|format| sim.schedule.save(&sim.world, &registry, format).unwrap());
    let systems = sim.schedule.save_systems(&registry).unwrap();
    let expected = sim.describe();
    sim.tick();
    for target in [&mut sim, &mut Sim::new(1)] {
        target.schedule.restore_checked(&mut target.world, &registry, &snapshot, OnMismatch::Refuse).unwrap();
        assert_eq!(target.describe(), expected);
    }
    for save in saves {
        let mut fresh = Sim::new(1);
        fresh.schedule.load_checked(&mut fresh.world, &registry, &save, OnMismatch::Refuse).unwrap();
        assert_eq!(fresh.describe(), expected);
    }
    Sim::new(1).schedule.load_systems_checked(&registry, &systems, OnMismatch::Refuse).unwrap();
}

fn play() {}

/// A schedule whose one system replaces itself with `play`.
fn intro_schedule() -> Schedule {
    fn intro(mut commands: Commands) {
        commands.spawn(Hp(1));
        commands.edit_schedule(|schedule| {
            schedule.remove(schedule.id_by_name("intro").ok_or("no intro")?)?;
            schedule.add(play)?;
            Ok(())
        });
    }
    let mut schedule = Schedule::new();
    schedule.add(intro).unwrap();
    schedule
}

#[test]
fn a_rewind_across_an_edit_of_the_tree_is_reported_or_refused() {
    let (mut world, mut schedule, registry) = (World::new(), intro_schedule(), registry());
    let snapshot = schedule.snapshot(&world, &registry).unwrap();
    schedule.tick(&mut world, 1.0).unwrap();
    let expected = [(MismatchKind::System, "intro"), (MismatchKind::System, "play")];

    let refused = refusal(schedule.restore_checked(&mut world, &registry, &snapshot, OnMismatch::Refuse));
    assert_eq!((listed(&refused), world.len(), world.tick_count()), (expected.to_vec(), 1, 1));

    let spawned = Vec::from_iter(world.entities());
    let report = schedule.restore_checked(&mut world, &registry, &snapshot, OnMismatch::Report).unwrap();
    assert_eq!((listed(&report), report.removed(), world.len()), (expected.to_vec(), &spawned[..], 0));
    assert!(report.to_string().starts_with("- the system `intro` was removed since the snapshot"), "{report}");
}

#[test]
fn a_load_across_an_edit_of_the_tree_is_refused() {
    let (mut world, mut schedule, registry) = (World::new(), intro_schedule(), registry());
    schedule.tick(&mut world, 1.0).unwrap();
    let save = schedule.save(&world, &registry, Format::Binary).unwrap();
    let mut runtime = Runtime::new(intro_schedule());
    let id = runtime.add_world(World::new()).unwrap();
    runtime.start_up().unwrap();

    let report = refusal(runtime.load_world_checked(id, &registry, &save, OnMismatch::Refuse));

    assert_eq!(listed(&report), [(MismatchKind::System, "intro"), (MismatchKind::System, "play")]);
    assert!(runtime.world(id).unwrap().is_empty());
}

#[test]
fn a_hosted_world_can_refuse_a_rewind_across_an_edit_of_the_tree() {
    let (mut runtime, registry) = (Runtime::new(intro_schedule()), registry());
    let id = runtime.add_world(World::new()).unwrap();
    runtime.start_up().unwrap();
    let snapshot = runtime.snapshot_world(id, &registry).unwrap();
    runtime.tick(1.0).unwrap();

    let report = refusal(runtime.restore_world_checked(id, &registry, &snapshot, OnMismatch::Refuse));
    assert_eq!(listed(&report), [(MismatchKind::System, "intro"), (MismatchKind::System, "play")]);
    assert_eq!(runtime.world(id).unwrap().tick_count(), 1);

    runtime.restore_world_checked(id, &registry, &snapshot, OnMismatch::Report).unwrap();
    assert_eq!(runtime.world(id).unwrap().tick_count(), 0);
}

#[test]
fn a_rewind_across_a_move_is_reported() {
    let (mut world, mut schedule, registry) = (World::new(), Schedule::new(), registry());
    let group = schedule.add(Group::new("group")).unwrap();
    let [a, b] = ["a", "b"].map(|name| schedule.add(play.named(name)).unwrap());
    let snapshot = schedule.snapshot(&world, &registry).unwrap();
    schedule.move_to(a, group, 0).unwrap();
    schedule.move_to(b, schedule.root(), 0).unwrap();
    let report = schedule.restore_checked(&mut world, &registry, &snapshot, OnMismatch::Report).unwrap();
    assert_eq!(listed(&report), [(MismatchKind::System, "a"), (MismatchKind::System, "root")]);
}

/// The refusal comes after a load would have switched a system, run an awake hook and replaced the entities.
#[test]
fn a_refusal_changes_neither_world_nor_schedule() {
    let (saved, registry) = (Sim::after(90), registry());
    let save = saved.schedule.save(&saved.world, &registry, Format::Binary).unwrap();
    let [mut refusing, mut untouched] = [(); 2].map(|()| {
        let mut sim = Sim::new(1);
        sim.schedule.add(play).unwrap();
        sim.world.spawn(Hp(5));
        sim
    });
    refusal(refusing.schedule.load_checked(&mut refusing.world, &registry, &save, OnMismatch::Refuse));
    for _ in 0..3 {
        let [a, b] = [&refusing, &untouched].map(|sim| sim.schedule.save(&sim.world, &registry, Format::Json).unwrap());
        assert_eq!(a, b);
        refusing.tick();
        untouched.tick();
    }
}

#[test]
fn a_world_and_its_schedule_that_are_restored_apart_are_reported() {
    let (mut sim, registry) = (Sim::after(30), registry());
    let root = [(MismatchKind::System, "root")];
    let whole = sim.schedule.snapshot(&sim.world, &registry).unwrap();
    assert_eq!(listed(&refusal(sim.world.restore_checked(&registry, &whole, OnMismatch::Refuse))), root);
    let save = sim.schedule.save(&sim.world, &registry, Format::Binary).unwrap();
    assert_eq!(listed(&refusal(sim.world.load_checked(&registry, &save, OnMismatch::Refuse))), root);
    let alone = sim.world.snapshot(&registry).unwrap();
    let result = sim.schedule.restore_checked(&mut sim.world, &registry, &alone, OnMismatch::Refuse);
    assert_eq!(listed(&refusal(result)), root);
}

#[test]
fn a_file_of_systems_that_lacks_one_is_refused() {
    let (mut schedule, registry) = (Schedule::new(), registry());
    let id = schedule.add(play).unwrap();
    let file = schedule.save_systems(&registry).unwrap();
    schedule.set_enabled(id, false).unwrap();
    schedule.add(play.named("new")).unwrap();
    let report = refusal(schedule.load_systems_checked(&registry, &file, OnMismatch::Refuse));
    assert_eq!((listed(&report), schedule.is_enabled(id)), (vec![(MismatchKind::System, "new")], false));
}

/// `late` has read the event already, so it must not get what `early` had yet to read.
#[test]
fn a_lost_reader_is_reported_and_its_events_go_to_no_other() {
    fn count(mut hits: Events<Hit>, mut total: ResMut<usize>) {
        *total += hits.read().len();
    }
    let (mut world, mut old, mut new, mut registry) = (World::new(), Schedule::new(), Schedule::new(), registry());
    registry.singleton::<usize>("total").saved();
    world.set_singleton(0usize);
    old.add(count.named("early")).unwrap();
    old.add(Group::new("send").add(|mut commands: Commands| commands.send(Hit(1)))).unwrap();
    old.add(count.named("late")).unwrap();
    old.tick(&mut world, 1.0).unwrap();
    let save = old.save(&world, &registry, Format::Binary).unwrap();
    new.add(play.named("early")).unwrap();
    new.add(count.named("late")).unwrap();

    let report = new.load_checked(&mut world, &registry, &save, OnMismatch::Report).unwrap();

    assert!(listed(&report).contains(&(MismatchKind::Reader, "early")), "{report}");
    new.tick(&mut world, 1.0).unwrap();
    assert_eq!(*world.singleton::<usize>().unwrap(), 1);
}

#[test]
fn an_uneven_number_of_unnamed_collectors_is_reported() {
    let (mut world, mut loaded, registry) = (World::new(), World::new(), registry());
    let _saved = [(); 2].map(|()| world.collector(Filter::new().all_of::<Hp>()));
    let _present = loaded.collector(Filter::new().all_of::<Hp>());
    let save = world.save(&registry, Format::Binary).unwrap();
    let report = refusal(loaded.load_checked(&registry, &save, OnMismatch::Refuse));
    assert_eq!(listed(&report), [(MismatchKind::Collector, "#1"), (MismatchKind::Collector, "#2")]);
}

/// Only the entities of the save show that the pairing is wrong, and the strict mode must know before it loads them.
#[test]
fn swapped_collectors_are_refused_unless_they_are_named() {
    fn hp_first(_: Collected<With<Hp>>, _: Collected<With<Label>>) {}
    fn label_first(_: Collected<With<Label>>, _: Collected<With<Hp>>) {}
    let named = |name| CollectorOptions::default().named(name);
    let (mut world, mut schedule, registry) = (World::new(), Schedule::new(), registry());
    let _saved = [world.collector(Filter::new().all_of::<Hp>()), world.collector(Filter::new().all_of::<Label>())];
    schedule.add(hp_first.named("plain")).unwrap();
    schedule.add(hp_first.named("named").collecting(named("hp")).collecting(named("label"))).unwrap();
    world.spawn(Hp(1));
    schedule.tick(&mut world, 1.0).unwrap();
    let save = schedule.save(&world, &registry, Format::Json).unwrap();

    let (mut world, mut schedule) = (World::new(), Schedule::new());
    let _present = [world.collector(Filter::new().all_of::<Label>()), world.collector(Filter::new().all_of::<Hp>())];
    schedule.add(label_first.named("plain")).unwrap();
    schedule.add(label_first.named("named").collecting(named("label")).collecting(named("hp"))).unwrap();
    let expected = ["#1", "#2", "plain"].map(|name| (MismatchKind::Collector, name));

    let refused = refusal(schedule.load_checked(&mut world, &registry, &save, OnMismatch::Refuse));
    assert_eq!((listed(&refused), world.len()), (expected.to_vec(), 0));
    assert_eq!(schedule.load_checked(&mut world, &registry, &save, OnMismatch::Report).unwrap(), refused);
}

/// Keeps the text of each warning.
struct Warnings(Arc<Mutex<Vec<String>>>);

impl<S: tracing::Subscriber> Layer<S> for Warnings {
    fn on_event(&self, event: &tracing::Event<'_>, _: Context<'_, S>) {
        if *event.metadata().level() == tracing::Level::WARN {
            event.record(&mut |_: &tracing::field::Field, text: &dyn std::fmt::Debug| {
                self.0.lock().unwrap().push(format!("{text:?}"));
            });
        }
    }
}

#[test]
fn a_plain_call_logs_its_report_as_one_warning() {
    let (mut world, mut schedule, registry) = (World::new(), Schedule::new(), registry());
    let snapshot = schedule.snapshot(&world, &registry).unwrap();
    let warnings = Arc::new(Mutex::new(Vec::new()));
    // With only one subscriber, `tracing` lets another test's thread switch an event off for all.
    let [listener, _second] =
        [(); 2].map(|()| tracing::Dispatch::new(tracing_subscriber::registry().with(Warnings(warnings.clone()))));
    tracing::dispatcher::with_default(&listener, || {
        schedule.restore(&mut world, &registry, &snapshot).unwrap();
        schedule.add(play.named("two\nlines")).unwrap();
        schedule.restore_checked(&mut world, &registry, &snapshot, OnMismatch::Report).unwrap();
        schedule.restore(&mut world, &registry, &snapshot).unwrap();
    });
    let warnings = warnings.lock().unwrap();
    assert!(matches!(&warnings[..], [only] if only.contains("the system `two\\nlines` was added")), "{warnings:?}");
}
