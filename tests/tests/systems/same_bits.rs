//! Threads, dispatch, tiling and instruction sets change no bit of a result.

use crate::support::*;
use heddle_ecs::prelude::*;
use heddle_ecs::{Dispatch, Error, InstructionSet, Tiling};
use heddle_tests::{THREADS, eager_schedule};

fn accelerate(vel: &mut Vel, pos: &Pos) {
    vel.0 = vel.0 * 0.99 - pos.0 * 0.1;
}

fn travel(pos: &mut Pos, vel: &Vel) {
    pos.0 += vel.0 * 0.37;
}

fn soften(pos: &mut Pos) {
    pos.0 /= (1.0 + pos.0 * pos.0 * 1e-3).sqrt();
}

fn damp((pos, vel): (&Pos, &mut Vel)) {
    vel.0 -= vel.0 / (pos.0.abs() + 3.0);
}

fn bits((pos, vel): (&Pos, &Vel)) -> [u32; 2] {
    [pos.0.to_bits(), vel.0.to_bits()]
}

#[test]
fn float_kernels_give_the_bits_of_a_plain_loop_in_every_setting() -> Outcome {
    let mut rng = Rng::from_seed(1);
    let mut draw = || rng.range(-1.0..1.0) * 10f32.powi(rng.range(-40..4));
    let start = Vec::from_iter((0..2777).map(|_| (Pos(draw()), Vel(draw()))));
    let mut model = start.clone();
    for _ in 0..3 {
        for (row, (pos, vel)) in model.iter_mut().enumerate() {
            accelerate(vel, pos);
            if row >= 31 {
                travel(pos, vel);
            }
            soften(pos);
            damp((pos, vel));
            damp((pos, vel));
        }
    }

    let settings = [InstructionSet::Baseline, InstructionSet::Avx2].into_iter().flat_map(|instructions| {
        let pairs = [Tiling::On, Tiling::Off].map(|tiling| [(tiling, Dispatch::Always), (tiling, Dispatch::Measured)]);
        pairs.into_iter().flatten().map(move |(tiling, dispatch)| (instructions, tiling, dispatch))
    });
    settings.into_iter().try_for_each(|setting @ (instructions, tiling, dispatch)| {
        at_each_thread_count(|mut schedule| {
            let mut world = World::new();
            world.spawn_batch(start[..31].iter().map(|&(pos, vel)| (pos, vel, Sel)));
            world.spawn_batch(start[31..].iter().copied());
            world.set_instruction_set(instructions);
            schedule.set_tiling(tiling);
            schedule.set_dispatch(dispatch);
            schedule.add(each(accelerate))?;
            schedule.add(each(travel).filter::<Without<Sel>>())?;
            schedule.add(each(soften))?;
            schedule.add(|mut bodies: Query<(&Pos, &mut Vel)>| {
                bodies.for_each(damp);
                bodies.par_for_each(damp);
            })?;
            (0..3).try_for_each(|_| schedule.tick(&mut world, 1.0))?;
            let expected = model.iter().map(|(pos, vel)| bits((pos, vel)));
            assert!(world.query::<(&Pos, &Vel)>().iter().map(bits).eq(expected), "{setting:?}");
            Ok(())
        })
    })
}

#[test]
fn tiling_interleaves_row_systems_only_while_it_is_on() -> Outcome {
    let (log, mut world, mut schedule) = (Log::default(), World::new(), eager_schedule(1));
    world.spawn_batch((0..2000).map(Hp));
    for name in ["A", "B"] {
        let log = log.clone();
        schedule.add(each(move |hp: &mut Hp| {
            if [0, 1999].contains(&hp.0) {
                log.note(name);
            }
        }))?;
    }
    for (tiling, calls) in [(Tiling::On, "A B A B"), (Tiling::Off, "A A B B")] {
        schedule.set_tiling(tiling);
        schedule.tick(&mut world, 1.0)?;
        assert_eq!(log.take(), calls);
    }
    Ok(())
}

fn churning(threads: usize) -> Result<(World, Schedule), Error> {
    fn breed(mut rows: Query<&mut Hp>, mut commands: Commands) {
        rows.par_for_each_with(&mut commands, |hp, commands| {
            hp.0 = hp.0.wrapping_mul(747_796_405).wrapping_add(2_891_336_453);
            if hp.0 >> 22 == 1 {
                commands.spawn(Hp(hp.0.reverse_bits()));
            }
        });
    }
    fn cull(mut rows: Query<(Entity, &Hp)>, mut commands: Commands) {
        rows.par_for_each_with(&mut commands, |(entity, hp), commands| {
            if hp.0 >> 22 == 2 {
                commands.despawn(entity);
            }
        });
    }
    fn mark(mut rows: Query<(Entity, &Hp)>, mut commands: Commands) {
        rows.par_for_each_with(&mut commands, |(entity, hp), commands| {
            if hp.0 >> 23 == 1 {
                commands.insert(entity, Echo(entity.slot() ^ hp.0));
            }
        });
    }

    let (mut world, mut schedule) = (World::new(), eager_schedule(threads));
    world.spawn_batch((0..50_000).map(Hp));
    schedule.add(breed)?;
    schedule.add(cull)?;
    schedule.add(mark)?;
    Ok((world, schedule))
}

/// Three systems spawn, despawn and insert from parallel loops over 50,000 entities; ids, order and values agree at
/// every thread count after each of 200 ticks.
#[test]
fn churn_is_the_same_at_any_thread_count() -> Outcome {
    fn same<T: Component + PartialEq>(first: &World, second: &World) -> bool {
        first.query::<(Entity, &T)>().slices().eq(second.query::<(Entity, &T)>().slices())
    }

    let mut runs = THREADS.map(|threads| churning(threads).unwrap());
    for tick in 0..200 {
        runs.iter_mut().try_for_each(|(world, schedule)| schedule.tick(world, 1.0))?;
        let [(serial, _), others @ ..] = &runs;
        for (world, schedule) in others {
            assert!(same::<Hp>(world, serial) && same::<Echo>(world, serial), "tick {tick} of {schedule:?}");
        }
    }
    let world = &runs[0].0;
    assert!(world.entities().filter(|entity| entity.version() > 1).count() > 1000 && all::<Echo>(world).len() > 1000);
    Ok(())
}
