//! What runs at once, what never does, and on which threads.

use crate::support::*;
use heddle_ecs::prelude::*;
use heddle_ecs::{Dispatch, Error, Inbox, NonSend, SystemConfig};
use heddle_tests::eager_schedule;
use std::rc::Rc;
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};
use std::sync::{Arc, mpsc};
use std::thread::{self, ThreadId};

/// Counts the systems that are inside it, and fails one that has company.
#[derive(Clone, Default)]
struct Room(Arc<AtomicUsize>);

impl Room {
    fn use_alone(&self) {
        assert_eq!(self.0.fetch_add(1, SeqCst), 0, "another system is running");
        // Gives a system that is wrongly ready the time to come in.
        thread::yield_now();
        (0..5_000).for_each(|_| std::hint::spin_loop());
        assert_eq!(self.0.fetch_sub(1, SeqCst), 1, "another system started");
    }
}

/// A system with these parameters that calls `$method` on a clone of `$shared`.
macro_rules! calling {
    ($shared:ident.$method:ident; $($Param:ty),*) => {{
        let shared = $shared.clone();
        (move |$(_: $Param),*| shared.$method()).into_system()
    }};
}

fn tick_often(systems: impl IntoIterator<Item = SystemConfig>, threads: usize) -> Outcome {
    let (mut world, mut schedule) = (World::new(), eager_schedule(threads));
    world.spawn((Pos(0.0), Vel(0.0), Sel, Fly));
    world.set_singleton(0u32);
    systems.into_iter().try_for_each(|system| schedule.add(system).map(drop))?;
    (0..20).try_for_each(|_| schedule.tick(&mut world, 1.0))
}

/// Systems that write different types, only read one, or write it on provably different entities meet in mid-run.
#[test]
fn systems_without_a_conflict_overlap() -> Outcome {
    let [types, readers, entities, recorders] = [2; 4].map(Meeting::of);
    [
        [calling!(types.attend; Query<&mut Pos>), calling!(types.attend; Query<&mut Vel>, ResMut<u32>)],
        [calling!(readers.attend; Query<&Pos>, Res<u32>), calling!(readers.attend; Query<&Pos>, Res<u32>)],
        [
            calling!(entities.attend; Query<&mut Pos, With<Sel>>),
            calling!(entities.attend; Query<&mut Pos, Without<Sel>>),
        ],
        [calling!(recorders.attend; Commands), calling!(recorders.attend; Commands)],
    ]
    .into_iter()
    .try_for_each(|pair| tick_often(pair, 2))
}

/// A writer of a component or singleton never runs beside a reader, a change filter or another writer of it.
#[test]
fn a_writer_overlaps_no_other_user() -> Outcome {
    let room = Room::default();
    let of_component = [
        calling!(room.use_alone; Query<&Pos>),
        calling!(room.use_alone; Query<&mut Pos>),
        calling!(room.use_alone; Query<Option<&mut Pos>>),
        calling!(room.use_alone; Query<Entity, Changed<Pos>>),
    ];
    tick_often(of_component, 4)?;
    let of_singleton = [
        calling!(room.use_alone; Res<u32>),
        calling!(room.use_alone; ResMut<u32>),
        calling!(room.use_alone; Option<ResMut<u32>>),
        calling!(room.use_alone; Option<Res<u32>>),
    ];
    tick_often(of_singleton, 4)
}

/// A whole-world system runs alone, sees the writes but not the commands before it, and its changes show at once.
#[test]
fn a_whole_world_system_runs_alone() -> Outcome {
    at_each_thread_count(|mut schedule| {
        let (room, mut world) = (Room::default(), World::new());
        world.spawn(Hp(1));
        schedule.add(|mut all: Query<&mut Hp>, mut commands: Commands| {
            all.for_each(|hp| hp.0 = 2);
            commands.spawn(Hp(3));
        })?;
        schedule.add(|world: &mut World| {
            assert_eq!(all::<Hp>(world), [Hp(2)]);
            world.spawn(Hp(4));
        })?;
        schedule.add(each(|hp: &mut Hp| hp.0 *= 10))?;
        schedule.tick(&mut world, 1.0)?;
        assert_eq!(all::<Hp>(&world), [Hp(20), Hp(40), Hp(3)]);

        let unrelated = [calling!(room.use_alone;), calling!(room.use_alone; &mut World), calling!(room.use_alone;)];
        tick_often(unrelated, schedule.parallel().threads())
    })
}

/// A system with an `Rc` singleton runs on the thread that ticks, while two others run beside it.
#[test]
fn a_non_send_system_stays_on_the_owning_thread() -> Outcome {
    for place in 0..3 {
        let (meeting, mut world, mut schedule) = (Meeting::of(3), World::new(), eager_schedule(3));
        world.set_non_send((Rc::new(()), Vec::<ThreadId>::new()));
        schedule.add(meeting.guest())?;
        schedule.add(meeting.guest())?;
        schedule.insert(schedule.root(), place, move |mut bound: NonSend<(Rc<()>, Vec<ThreadId>)>| {
            meeting.attend();
            bound.1.push(thread::current().id());
        })?;
        (0..50).try_for_each(|_| schedule.tick(&mut world, 1.0))?;
        assert_eq!(world.non_send::<(Rc<()>, Vec<ThreadId>)>()?.1, [thread::current().id(); 50]);
    }
    Ok(())
}

/// Writing Pos without Sel conflicts with writing it under an `Or` or an optional Sel, in one system and in two.
#[test]
fn or_and_option_prove_nothing_disjoint() -> Outcome {
    type Unselected<'w> = Query<'w, &'static mut Pos, Without<Sel>>;
    type Either<'w> = Query<'w, &'static mut Pos, Or<(With<Sel>, With<Fly>)>>;
    type Maybe<'w> = Query<'w, (&'static mut Pos, Option<&'static Sel>)>;

    let room = Room::default();
    for system in [calling!(room.use_alone; Unselected, Either), calling!(room.use_alone; Unselected, Maybe)] {
        let refused = eager_schedule(1).add(system);
        assert!(matches!(refused, Err(Error::AccessConflict { data, .. }) if data == "Pos"));
    }
    let others = || [calling!(room.use_alone; Either), calling!(room.use_alone; Maybe)];
    for (planned, run) in others().into_iter().zip(others()) {
        let mut schedule = eager_schedule(1);
        schedule.add(calling!(room.use_alone; Unselected).named("A"))?;
        schedule.add(planned.named("B"))?;
        assert_eq!(schedule.plan()?.to_string(), "1. A\n2. B: waits for A (Pos)\n");
        tick_often([calling!(room.use_alone; Unselected), run], 2)?;
    }
    Ok(())
}

#[test]
fn a_group_that_cannot_record_is_no_barrier() -> Outcome {
    struct Hookless(Meeting);
    impl System for Hookless {
        type Params<'w> = Query<'w, &'static mut Pos>;

        fn update(&mut self, _: Self::Params<'_>) -> SystemResult {
            self.0.attend();
            Ok(())
        }
    }

    let meeting = Meeting::of(3);
    let nested = Group::new("outer").add(Group::new("inner").add(Hookless(meeting.clone()))).run_if(|| true);
    tick_often([calling!(meeting.attend; Commands), nested, calling!(meeting.attend;)], 3)
}

#[test]
fn a_system_starts_when_its_own_predecessors_end() -> Outcome {
    // With stages, the last system would wait for the first, which waits for it.
    let meeting = Meeting::of(2);
    let middle = (|_: ResMut<u32>| {}).into_system();
    tick_often([calling!(meeting.attend; Query<&mut Pos>), middle, calling!(meeting.attend; ResMut<u32>)], 2)
}

#[test]
fn one_thread_means_no_pool() -> Outcome {
    let (owner, mut world, mut schedule) = (thread::current().id(), World::new(), eager_schedule(1));
    world.spawn_batch((0..2000).map(Hp));
    let at_home = move || assert_eq!((thread::current().id(), rayon::current_thread_index()), (owner, None));
    schedule.add(at_home)?;
    schedule.add(each(move |_: &Hp| at_home()))?;
    schedule.add(move |mut all: Query<&Hp>| all.par_for_each(|_| at_home()))?;
    schedule.add(move |threads: Parallel| threads.for_range(0..2000, |_| at_home()))?;
    assert_eq!(schedule.parallel().threads(), 1);
    schedule.tick(&mut world, 1.0)
}

fn on_own_pool(workers: usize) -> (Arc<rayon::ThreadPool>, Schedule) {
    let pool = Arc::new(rayon::ThreadPoolBuilder::new().num_threads(workers).build().unwrap());
    let mut schedule = Schedule::with_pool(pool.clone());
    schedule.set_dispatch(Dispatch::Always);
    (pool, schedule)
}

#[test]
fn the_callers_pool_works_beside_the_caller() -> Outcome {
    let (owner, meeting, (pool, mut schedule)) = (thread::current().id(), Meeting::of(3), on_own_pool(2));
    let mut world = World::new();
    world.spawn_batch((0..2000).map(Hp));
    schedule.add(each(move |_: &Hp| {
        meeting.attend();
        assert!(thread::current().id() == owner || pool.current_thread_index().is_some());
    }))?;
    assert_eq!(schedule.parallel().threads(), 3);
    schedule.tick(&mut world, 1.0)
}

#[test]
fn a_tick_does_not_wait_for_a_pool_that_is_busy() -> Outcome {
    let (started, finished, (pool, mut schedule)) = (Meeting::of(2), Meeting::of(2), on_own_pool(1));
    let (start, finish) = (started.guest(), finished.guest());
    pool.spawn(move || {
        start();
        finish();
    });
    started.attend();
    let mut world = World::new();
    world.spawn_batch((0..100).map(|_| Hp(0)));
    schedule.add(each(|hp: &mut Hp| hp.0 += 1))?;
    schedule.add(|| {})?;
    (0..10).try_for_each(|_| schedule.tick(&mut world, 1.0))?;
    finished.attend();
    assert_eq!(all::<Hp>(&world), [Hp(10); 100]);
    Ok(())
}

/// Sixteen independent systems, each with a parallel loop over one entity, get through 10,000 ticks.
#[test]
fn many_tiny_parallel_loops_finish() -> Outcome {
    for threads in [1, 2, 4] {
        let (visits, mut world, mut schedule) = (Arc::new(AtomicUsize::new(0)), World::new(), eager_schedule(threads));
        world.spawn(Hp(1));
        for visits in vec![visits.clone(); 16] {
            schedule.add(move |mut one: Query<&Hp>| one.par_for_each(|_| _ = visits.fetch_add(1, SeqCst)))?;
        }
        (0..10_000).try_for_each(|_| schedule.tick(&mut world, 1.0))?;
        assert_eq!(visits.load(SeqCst), 160_000);
    }
    Ok(())
}

/// A system starts a job on a thread of its own; ticks go on while it lasts, and its result comes through the inbox.
#[test]
fn ticks_do_not_wait_for_a_background_job() -> Outcome {
    let (mut world, mut schedule) = (World::new(), eager_schedule(2));
    let (finish, (started, jobs)) = (Meeting::of(2), mpsc::channel());
    let gate = finish.clone();
    let start = move |inbox: Inbox| {
        let gate = gate.clone();
        started.send(thread::spawn(move || {
            gate.attend();
            let mut buffer = CommandBuffer::new();
            buffer.spawn(Hp(1));
            inbox.submit(0, buffer)
        }))
    };
    schedule.add(start.run_if(|time: Time| time.tick() == 0))?;
    // Both of the schedule's threads are still free.
    let meeting = Meeting::of(2);
    schedule.add(meeting.guest().run_if(|time: Time| time.tick() > 0))?;
    schedule.add(meeting.guest().run_if(|time: Time| time.tick() > 0))?;
    (0..100).try_for_each(|_| schedule.tick(&mut world, 1.0))?;
    assert!(world.is_empty());

    finish.attend();
    jobs.recv().unwrap().join().unwrap()?;
    schedule.tick(&mut world, 1.0)?;
    assert_eq!(all::<Hp>(&world), [Hp(1)]);
    Ok(())
}
