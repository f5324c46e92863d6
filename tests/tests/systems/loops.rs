//! Parallel loops have the result of plain ones.

use crate::support::*;
use heddle_ecs::Scatter;
use heddle_ecs::prelude::*;
use heddle_tests::eager_schedule;
use rayon::prelude::*;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

/// Sources that count up from 0 in iteration order, over three tables of uneven sizes.
fn numbered(rows: u32) -> (World, Vec<Entity>) {
    let mut world = World::new();
    let mut entities = world.spawn_batch((0..rows / 7).map(|row| (Source(row), Hp(0), Sel)));
    entities.extend(world.spawn_batch((rows / 7..rows / 2).map(|row| (Source(row), Hp(0)))));
    entities.extend(world.spawn_batch((rows / 2..rows).map(|row| (Source(row), Hp(0), Fly))));
    (world, entities)
}

/// A query is spread over every thread while it records: each entity is visited once, and commands before, in and
/// between its loops replay as written.
#[test]
fn a_parallel_loop_records_in_row_order() -> Outcome {
    at_each_thread_count(|mut schedule| {
        let ((mut world, _), meeting) = (numbered(5001), Meeting::of(schedule.parallel().threads()));
        schedule.add(move |mut rows: Query<(&Source, &mut Hp)>, mut commands: Commands| {
            for offset in [0, 5002] {
                commands.spawn(Echo(offset));
                rows.par_for_each_with(&mut commands, |(source, visits), commands| {
                    meeting.attend();
                    visits.0 += 1;
                    commands.spawn(Echo(offset + 1 + source.0));
                });
            }
        })?;
        schedule.tick(&mut world, 1.0)?;
        assert_eq!(all::<Hp>(&world), [Hp(2); 5001]);
        assert_eq!(all::<Echo>(&world), Vec::from_iter((0..10_004).map(Echo)));
        Ok(())
    })
}

#[test]
fn a_vector_with_room_for_every_row_is_filled_in_row_order() -> Outcome {
    at_each_thread_count(|schedule| {
        let ((world, _), mut picked) = (numbered(10_001), Vec::with_capacity(10_001));
        for step in [1, 2, 3000, 20_000] {
            let pick = |source: &Source| (source.0 % step == step / 2).then(|| source.0.to_string());
            world.query::<&Source>().on(schedule.parallel()).par_collect(&mut picked, pick);
            assert_eq!(picked, Vec::from_iter(world.query::<&Source>().iter().filter_map(pick)));
        }
        Ok(())
    })
}

/// Every third of 100,000 rows is collected and sent as an event from parallel loops; both come out in row order.
#[test]
fn values_and_events_come_in_row_order() -> Outcome {
    fn pick(mut rows: Query<&Source>, mut picked: ResMut<Vec<u32>>, mut commands: Commands) {
        rows.par_collect(&mut picked, |source| source.0.is_multiple_of(3).then_some(source.0));
        rows.par_for_each_with(&mut commands, |source, commands| {
            if source.0.is_multiple_of(3) {
                commands.send(Echo(source.0));
            }
        });
    }

    at_each_thread_count(|mut schedule| {
        let ((mut world, _), expected) = (numbered(100_000), Vec::from_iter((0..100_000).step_by(3)));
        world.set_singleton(vec![u32::MAX]);
        world.set_singleton(Vec::<Echo>::new());
        schedule.add(Group::new("G").add(pick))?;
        schedule.add(|mut events: Events<Echo>, mut heard: ResMut<Vec<Echo>>| heard.extend(events.read()))?;
        schedule.tick(&mut world, 1.0)?;
        assert!(*world.singleton::<Vec<u32>>()? == expected);
        assert!(world.singleton::<Vec<Echo>>()?.iter().map(|echo| echo.0).eq(expected));
        Ok(())
    })
}

/// A million floats from 1e-8 to 1e8 are summed a hundred times, on one to eight threads, to one bit pattern.
#[test]
fn a_float_sum_has_one_bit_pattern() {
    let (mut world, mut rng) = (World::new(), Rng::from_seed(3));
    let values = Vec::from_iter((0..1_000_000).map(|_| rng.range(1.0..10.0) * 10f32.powi(rng.range(-8..8))));
    world.spawn_batch(values.iter().copied().map(Pos));
    let threads = Vec::from_iter((1..=8).map(|threads| eager_schedule(threads).parallel().clone()));
    let sum = |threads| world.query::<&Pos>().on(threads).par_reduce(|pos| pos.0, |a, b| a + b).unwrap();
    let sums = Vec::from_iter(threads.iter().cycle().take(100).map(sum).map(f32::to_bits));

    let in_blocks: f32 = values.chunks(values.len().div_ceil(256)).map(|block| block.iter().sum::<f32>()).sum();
    assert_ne!(in_blocks, values.iter().sum::<f32>(), "the order must matter");
    assert_eq!(sums, [in_blocks.to_bits(); 100]);
}

/// Each row records, runs a rayon loop of its own, and records again; the commands replay as on one thread.
#[test]
fn a_nested_rayon_loop_disturbs_no_command() -> Outcome {
    fn nest(source: &Source, commands: &mut Commands) {
        commands.spawn(Echo(2 * source.0));
        let one = (0..64u32).into_par_iter().map(|n| u32::from(n == 9)).sum::<u32>();
        commands.spawn(Echo(2 * source.0 + one));
    }

    at_each_thread_count(|mut schedule| {
        let (mut world, _) = numbered(60);
        schedule.add(|mut rows: Query<&Source>, mut commands: Commands| rows.par_for_each_with(&mut commands, nest))?;
        schedule.add(each(|source: &Source, mut commands: Commands| nest(source, &mut commands)))?;
        schedule.tick(&mut world, 1.0)?;
        assert_eq!(all::<Echo>(&world), Vec::from_iter((0..120).chain(0..120).map(Echo)));
        Ok(())
    })
}

#[test]
fn a_reduction_combines_in_row_order() -> Outcome {
    at_each_thread_count(|schedule| {
        for rows in [0, 1, 2, 255, 256, 257, 3001] {
            let (world, _) = numbered(rows);
            let mut query = world.query::<&Source>().filter::<Without<Sel>>().on(schedule.parallel());
            let joined = query.par_reduce(|source| vec![source.0], |first, second| [first, second].concat());
            assert_eq!(joined, (rows > 0).then(|| Vec::from_iter(rows / 7..rows)));
        }
        Ok(())
    })
}

#[test]
fn a_scatter_folds_each_targets_values_in_row_order() -> Outcome {
    const ROWS: u32 = 9001;
    // One target takes a value from every row, and the rest are spread.
    let targets = |row: u32| [5000, (row * row % 8191) as usize];
    let fold = |hp: u32, value: u32| hp.wrapping_mul(31).wrapping_add(value);

    at_each_thread_count(|schedule| {
        let ((mut world, entities), threads) = (numbered(ROWS), schedule.parallel());
        let (mut scatter, mut model) = (Scatter::new(), vec![Hp(0); ROWS as usize]);
        for _ in 0..2 {
            let mut strays = 0;
            for pass in 0..2 {
                world.query::<&Source>().on(threads).par_emit(&mut scatter, |source, out| {
                    targets(source.0).into_iter().for_each(|target| out.emit(entities[target], source.0 + pass));
                    out.emit(Entity::NULL, 0);
                });
                for (row, target) in (0..ROWS).flat_map(|row| targets(row).map(|target| (row, target))) {
                    if target < ROWS as usize / 7 {
                        strays += 1;
                    } else {
                        model[target].0 = fold(model[target].0, row + pass);
                    }
                }
                strays += ROWS as usize;
            }
            assert_eq!(scatter.len(), 6 * ROWS as usize);
            let mut victims = world.query_mut::<&mut Hp>().filter::<Without<Sel>>().on(threads);
            assert_eq!(victims.par_absorb(&mut scatter, |hp, value| hp.0 = fold(hp.0, value)), strays);
            assert!(scatter.is_empty() && all::<Hp>(&world) == model);
        }
        Ok(())
    })
}

#[test]
fn both_halves_of_a_scatter_use_several_threads() {
    let ((mut world, _), schedule, mut scatter) = (numbered(9001), eager_schedule(3), Scatter::new());
    let (emitting, absorbing) = (Meeting::of(3), Meeting::of(3));
    world.query::<(Entity, &Source)>().on(schedule.parallel()).par_emit(&mut scatter, |(entity, source), out| {
        emitting.attend();
        out.emit(entity, source.0);
    });
    world.query_mut::<&mut Hp>().on(schedule.parallel()).par_absorb(&mut scatter, |hp, value| {
        absorbing.attend();
        hp.0 = value;
    });
    assert_eq!(all::<Hp>(&world), Vec::from_iter((0..9001).map(Hp)));
}

#[test]
fn loops_over_slices_and_ranges_visit_each_index_once() -> Outcome {
    at_each_thread_count(|schedule| {
        for len in [0, 1, 2, 1000] {
            let mut items = vec![1; len];
            schedule.parallel().for_each(&mut items, |index, item| *item += index);
            assert_eq!(items, Vec::from_iter(1..=len));

            let visits = Vec::from_iter((0..len + 20).map(|_| AtomicU32::new(0)));
            schedule.parallel().for_range(10..len + 10, |index| _ = visits[index].fetch_add(1, Relaxed));
            let visits = Vec::from_iter(visits.into_iter().map(AtomicU32::into_inner));
            assert_eq!(visits, [vec![0; 10], vec![1; len], vec![0; 10]].concat());
        }
        Ok(())
    })
}

#[test]
fn the_panic_of_the_lowest_row_reaches_the_caller() -> Outcome {
    at_each_thread_count(|schedule| {
        let (world, _) = numbered(3000);
        let mut query = world.query::<&Source>().on(schedule.parallel());
        let panic_on_some = |source: &Source| {
            if source.0 % 500 == 499 {
                resume_unwind(Box::new(source.0));
            }
        };
        let payload = catch_unwind(AssertUnwindSafe(|| query.par_for_each(panic_on_some))).unwrap_err();
        assert_eq!(payload.downcast_ref(), Some(&499u32));
        Ok(())
    })
}
