//! Makes each call of user code in an operation panic in turn: alone, and then with every later call too.

use crate::fuse::{self, Blown, user_code};
use crate::kinds::{Dense, DenseHooked, Eventful, Heap, Hooked, Kind, Mixed, Owning, Parts, Plain, Tag};
use crate::ledger::{self, Owned};
use crate::serial_schedule;
use crate::survey::Survey;
use heddle_ecs::prelude::*;
use heddle_ecs::{Collector, Error, SetupHook, SystemHook};
use std::panic::resume_unwind;

/// What a panic leaves of an operation.
#[derive(Clone, Copy, PartialEq)]
enum Outcome {
    /// The world is as if nothing had panicked.
    Completes,
    /// The world is whole, with part of the operation done.
    Stops,
}

struct Scene {
    world: World,
    entities: Vec<Entity>,
    heaps: Option<Collector>,
}

impl Scene {
    /// Entity 0 is the parent of 1 and 4, and 0 to 2 have every kind that runs user code.
    fn new(observed: bool) -> Self {
        let mut world = World::new();
        let mut entities = world.spawn_batch([3, 1, 2].map(Eventful::new));
        entities.extend(world.spawn_batch([5, 4].map(Owning::new)));
        entities.push(world.spawn(Mixed::new(6)));
        world.set_name(entities[0], "first").unwrap();
        world.set_parent(entities[1], entities[0]).unwrap();
        world.set_parent(entities[4], entities[0]).unwrap();
        if observed {
            world.subscribe_component::<Heap>(|_, _| user_code()).keep();
            world.subscribe_component::<Heap>(|world, _| world.send(Owned::new(0)).unwrap()).keep();
            world.subscribe_component::<Dense>(|_, _| user_code()).keep();
            world.subscribe(|_, _: &Owned| user_code()).keep();
        }
        let heaps = observed.then(|| world.collector(Filter::new().all_of::<Heap>()));
        Self { world, entities, heaps }
    }

    /// Checks all that must hold whatever panicked.
    fn check(&mut self) -> Survey {
        let (world, survey) = (&self.world, Survey::of(&self.world));
        assert_eq!(ledger::live(), survey.booked(), "a value leaked, or a row is stale");
        assert_eq!(world.find("first").is_ok(), world.is_alive(self.entities[0]));
        for parent in world.entities() {
            assert!(world.children(parent).all(|child| world.parent(child) == Some(parent)));
            assert!(world.ancestors(parent).all(|above| world.is_alive(above)));
        }
        if let Some(heaps) = &self.heaps {
            let mut holders: Vec<_> = world.query::<(Entity, &Heap)>().iter().map(|(entity, _)| entity).collect();
            let mut members = heaps.flush(&mut self.world).unwrap().members().to_vec();
            holders.sort();
            members.sort();
            assert_eq!(members, holders);
        }
        survey
    }

    fn carry_on(mut self) {
        let (before, entity) = (self.world.len(), self.world.spawn(Eventful::new(7)));
        self.world.insert(entity, Mixed::new(8)).unwrap();
        assert_eq!(self.check().rows.len(), before + 1);
        drop(self);
        assert_eq!(ledger::live(), 0);
    }
}

/// The first panic must reach the caller, and the world must stay whole and usable.
fn inject(outcome: Outcome, operation: impl Fn(&mut World, &[Entity])) {
    // Slow checkers sample the calls.
    let stride = crate::setting("HEDDLE_PANIC_STRIDE").unwrap_or(if cfg!(miri) { 50 } else { 1 });
    for observed in [false, true] {
        let run = |failing| {
            let mut scene = Scene::new(observed);
            let (calls, blown) = fuse::run(failing, || operation(&mut scene.world, &scene.entities));
            let survey = scene.check();
            scene.carry_on();
            (calls, blown, survey)
        };
        let (calls, _, undisturbed) = run(0..0);
        assert!(calls > 0, "the operation runs no user code");
        for first in (0..calls).step_by(stride) {
            for failing in [first..first + 1, first..usize::MAX] {
                println!("observed: {observed}, failing: {failing:?}");
                let (_, blown, survey) = run(failing);
                assert_eq!(blown, Some(Blown(first)));
                if outcome == Outcome::Completes {
                    assert_eq!(survey, undisturbed);
                }
            }
        }
    }
}

/// Turns the earliest panic that a schedule reports back into a panic.
fn rethrow(result: Result<(), Error>) {
    match result {
        Err(Error::Systems { failures, .. }) => {
            let payloads =
                failures.into_iter().map(|failure| failure.into_panic().unwrap().downcast::<Blown>().unwrap());
            resume_unwind(payloads.min_by_key(|blown| blown.0).unwrap())
        }
        other => other.unwrap(),
    }
}

/// Create hooks and handlers panic in a spawn.
#[test]
fn a_spawn_completes() {
    inject(Outcome::Completes, |world, _| _ = world.spawn(Eventful::new(9)));
}

/// Hooks, destructors and handlers panic in an insert: in place, with a move, and of one packed value.
#[test]
fn an_insert_completes() {
    inject(Outcome::Completes, |world, entities| world.insert(entities[0], Eventful::new(9)).unwrap());
    inject(Outcome::Completes, |world, entities| world.insert(entities[3], Eventful::new(9)).unwrap());
    inject(Outcome::Completes, |world, entities| world.insert(entities[0], Dense::new(9)).unwrap());
    inject(Outcome::Completes, |world, entities| world.insert(entities[0], Tag::new(9)).unwrap());
}

/// Hooks, destructors and handlers panic in a removal, typed or by reference.
#[test]
fn a_removal_completes() {
    fn both_ways<K: Kind>() {
        inject(Outcome::Completes, |world, entities| drop(world.remove::<K>(entities[0]).unwrap()));
        inject(Outcome::Completes, |world, entities| {
            world.remove_ref(entities[0], world.reference::<K>(entities[0]).unwrap()).unwrap()
        });
    }
    both_ways::<Heap>();
    both_ways::<Hooked>();
    both_ways::<DenseHooked>();
}

/// Hooks, destructors and handlers panic as one entity, a tree, or all of them go.
#[test]
fn despawns_complete() {
    inject(Outcome::Completes, |world, entities| world.despawn(entities[0]).unwrap());
    inject(Outcome::Completes, |world, entities| world.despawn_tree(entities[0]).unwrap());
    inject(Outcome::Completes, |world, _| world.clear().unwrap());
}

/// Hooks and destructors panic while the world itself is dropped.
#[test]
fn dropping_a_world_completes() {
    let run = |failing| {
        let scene = Scene::new(true);
        let outcome = fuse::run(failing, || drop(scene));
        assert_eq!(ledger::live(), 0);
        outcome
    };
    let (calls, _) = run(0..0);
    for first in 0..calls {
        assert_eq!(run(first..first + 1), (calls, Some(Blown(first))));
        assert_eq!(run(first..usize::MAX), (calls, Some(Blown(first))));
    }
}

/// The destructor of a bundle panics after the world refused it.
#[test]
fn a_refused_bundle_is_dropped_once() {
    inject(Outcome::Completes, |world, _| assert!(world.insert(Entity::NULL, Eventful::new(9)).is_err()));
    inject(Outcome::Completes, |world, _| assert!(world.try_spawn((Heap::new(1), Owning::new(2))).is_err()));
}

/// An iterator whose every method is user code.
struct Touchy<I>(I);

impl<I: Iterator> Iterator for Touchy<I> {
    type Item = I::Item;

    fn next(&mut self) -> Option<I::Item> {
        user_code();
        self.0.next()
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        user_code();
        self.0.size_hint()
    }
}

impl<I> Drop for Touchy<I> {
    fn drop(&mut self) {
        user_code();
    }
}

/// The iterator of a batch panics in `next`, `size_hint` or `drop`, on each of the spawn paths.
#[test]
fn a_batch_keeps_the_entities_so_far() {
    fn batch<B: Parts>() {
        inject(Outcome::Stops, |world, _| _ = world.spawn_batch(Touchy((0..6).map(B::new))));
    }
    batch::<Plain>();
    batch::<Owning>();
    batch::<Mixed>();
    batch::<Hooked>();
}

/// A sort key whose comparison and destructor are user code.
#[derive(PartialEq, Eq)]
struct Key(u32);

impl Key {
    fn of(kind: &impl Kind) -> Self {
        user_code();
        Self(kind.value())
    }
}

impl Ord for Key {
    fn cmp(&self, other: &Self) -> std::cmp::Ordering {
        user_code();
        self.0.cmp(&other.0)
    }
}

impl PartialOrd for Key {
    fn partial_cmp(&self, other: &Self) -> Option<std::cmp::Ordering> {
        Some(self.cmp(other))
    }
}

impl Drop for Key {
    fn drop(&mut self) {
        user_code();
    }
}

/// A sort's key function, comparison or key destructor panics.
#[test]
fn a_sort_loses_no_row() {
    inject(Outcome::Stops, |world, _| world.sort_rows_by_key(|heap: &Heap| Key::of(heap)));
    inject(Outcome::Stops, |world, _| world.sort_rows_by_key(|dense: &Dense| Key::of(dense)));
    inject(Outcome::Stops, |world, _| world.sort_packed_by_key(|dense: &Dense| Key::of(dense)));
}

/// A value's maker, or the body of a loop that replaces values, panics.
#[test]
fn closures_on_a_world_may_panic() {
    let make = || (user_code(), Hooked::new(9)).1;
    inject(Outcome::Stops, |world, entities| _ = world.get_or_insert_with(entities[3], make).unwrap());
    inject(Outcome::Stops, |world, _| world.query_mut::<&mut Heap>().for_each(|heap| *heap = Heap::new(9)));
}

/// Commands of each sort that runs user code, or holds a value with a destructor.
fn record(commands: &mut Commands<'_>, entities: &[Entity]) {
    let (fresh, captured) = (commands.spawn(Hooked::new(9)), Owned::new(9));
    commands.spawn_batch((0..9).map(Heap::new));
    commands.insert(entities[0], Mixed::new(9));
    commands.insert_with(fresh, entities[1], |_| (user_code(), Dense::new(9)).1);
    commands.spawn_with(fresh, |_| (user_code(), Tag::new(9)).1);
    commands.edit(entities[1], |heap: &mut Heap| *heap = Heap::new(9));
    commands.remove::<Hooked>(entities[2]);
    commands.run(move |_| (user_code(), drop(captured)).0);
    commands.send(Owned::new(9));
    commands.despawn(entities[3]);
}

/// User code panics in a flush, which drops the remaining commands and leaves the buffer empty.
#[test]
fn a_flush_drops_the_rest_once() {
    inject(Outcome::Stops, |world, entities| {
        let mut buffer = CommandBuffer::new();
        record(&mut buffer.commands(), entities);
        let flushed = std::panic::catch_unwind(std::panic::AssertUnwindSafe(|| buffer.flush(world).unwrap()));
        assert_eq!(buffer.pending(), 0);
        flushed.unwrap_or_else(|payload| resume_unwind(payload));
    });
}

/// Destructors panic while a buffer is dropped unflushed; the rest still run, and the panics go no further.
#[test]
fn a_dropped_buffer_drops_its_values_once() {
    let run = |failing| {
        let mut buffer = CommandBuffer::new();
        record(&mut buffer.commands(), &[Entity::NULL; 4]);
        let values = ledger::live();
        assert_eq!((fuse::run(failing, || drop(buffer)), ledger::live()), ((values, None), 0));
        values
    };
    for first in 0..run(0..0) {
        run(first..first + 1);
        run(first..usize::MAX);
    }
}

/// User code panics while a tick replays its inbox.
#[test]
fn the_inbox_reports_a_panic() {
    inject(Outcome::Stops, |world, entities| {
        let mut buffer = CommandBuffer::new();
        record(&mut buffer.commands(), entities);
        world.inbox().submit(0, buffer).unwrap();
        rethrow(serial_schedule().tick(world, 1.0));
    });
}

/// A system whose every hook is user code.
struct Lively;

impl System for Lively {
    type Params<'w> = Query<'w, &'static Heap>;

    const ON_AWAKE: Option<SetupHook<Self>> = Some(Self::update);
    const ON_ADD_WORLD: Option<SetupHook<Self>> = Some(Self::update);
    const ON_BEGIN: Option<SystemHook<Self>> = Some(|_, _| succeed());
    const ON_END: Option<SystemHook<Self>> = Some(|_, _| succeed());

    fn update(&mut self, _: Self::Params<'_>) -> SystemResult {
        succeed()
    }
}

fn succeed() -> SystemResult {
    user_code();
    Ok(())
}

/// Systems of every sort, their conditions, hooks, commands and edits panic; the schedule runs the next tick in full.
#[test]
fn a_tick_reports_a_panic_and_the_next_one_runs() {
    inject(Outcome::Stops, |world, entities| {
        let (mut schedule, entities) = (serial_schedule(), entities.to_vec());
        let is_first = |time: Time| time.tick() == 0 && succeed().is_ok();
        let risky = Group::new("risky")
            .add(each(|heap: &mut Heap| *heap = Heap::new(8)))
            .add(each(|_: &Heap, _: &Dense, mut commands: Commands| {
                commands.spawn(Plain::new(8));
                user_code();
            }))
            .add(move |mut commands: Commands| record(&mut commands, &entities))
            .add(|world: &mut World| _ = world.spawn(Hooked::new(8)))
            .add(|mut commands: Commands| commands.edit_schedule(|_| succeed()))
            .add(Group::new("steps").fixed_step(0.5).on_begin(|_| succeed()).add(succeed))
            .add(Lively);
        let risky = schedule.add(risky.run_if(is_first)).unwrap();
        schedule.add(|mut runs: ResMut<u32>| *runs += 1).unwrap();
        world.set_singleton(0u32);

        let first = schedule.tick(world, 1.0);
        schedule.set_enabled(risky, false).unwrap();
        schedule.tick(world, 1.0).unwrap();
        assert_eq!((world.tick_count(), *world.singleton::<u32>().unwrap()), (2, 2));
        rethrow(first);
    });
}

/// Events that every reader has seen panic as the next tick frees them.
#[test]
fn freeing_events_may_panic() {
    inject(Outcome::Completes, |_, _| {
        let (mut world, mut schedule) = (World::new(), serial_schedule());
        schedule.add(|mut events: Events<Owned>| events.read().for_each(|event| _ = event.get())).unwrap();
        schedule.prepare(&mut world).unwrap();
        (0..4).for_each(|value| world.send(Owned::new(value)).unwrap());
        schedule.tick(&mut world, 1.0).unwrap();
        rethrow(schedule.tick(&mut world, 1.0));
    });
}

/// A fold panics, or the destructor of a value whose target is gone, while a scatter is absorbed.
#[test]
fn a_scatter_drops_its_values_once() {
    inject(Outcome::Completes, |world, entities| {
        let mut scatter = heddle_ecs::Scatter::new();
        world.query::<&Heap>().par_emit(&mut scatter, |heap, out| {
            user_code();
            out.emit(entities[heap.value() as usize - 1], Owned::new(0));
        });
        assert_eq!(world.query_mut::<&mut Dense>().par_absorb(&mut scatter, |_, _| user_code()), 2);
    });
}
