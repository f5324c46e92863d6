//! Deltas: making, applying, reversing, and their bytes.

use crate::churn::*;
use crate::{Outcome, fixture, reseal};
use heddle_ecs::prelude::*;
use heddle_ecs::{Delta, Format, StateError, StateHash};
use serde::{Deserialize, Serialize};

fn through_bytes(delta: &Delta, registry: &Registry) -> Delta {
    Delta::from_bytes(registry, &delta.to_bytes(registry).unwrap()).unwrap()
}

fn loaded_copy(world: &World, registry: &Registry) -> World {
    let mut copy = World::new();
    copy.load(registry, &world.save(registry, Format::Binary).unwrap()).unwrap();
    copy
}

#[test]
fn a_stream_of_deltas_keeps_a_loaded_copy_equal_and_can_be_undone() -> Outcome {
    let registry = registry();
    for seed in 0..10 {
        let mut churn = Churn::new(seed, 2);
        churn.world.set_write_tracking(seed % 3 != 0);
        let mut spectator = loaded_copy(&churn.world, &registry);
        let mut sent = churn.world.snapshot(&registry)?;
        let mut history = Vec::new();
        for step in 0..80 {
            let hash = churn.world.state_hash(&registry)?;
            churn.step();
            let delta = sent.catch_up(&churn.world, &registry)?;
            spectator.apply_delta(&registry, &through_bytes(&delta, &registry))?;
            assert_eq!(churn.world.diff(&spectator, &registry)?, None, "seed {seed}, step {step}");
            history.push((hash, delta));
        }
        for (hash, delta) in history.into_iter().rev() {
            churn.world.apply_delta(&registry, &delta.reversed().unwrap())?;
            assert_eq!(churn.world.state_hash(&registry)?, hash);
        }
    }
    Ok(())
}

#[test]
fn a_late_joiner_starts_from_the_empty_world() -> Outcome {
    let registry = registry();
    let mut churn = Churn::new(4, 1);
    for _ in 0..100 {
        churn.step();
    }
    let mut joiner = World::new();
    let whole = Delta::between(&joiner.snapshot(&registry)?, &churn.world.snapshot(&registry)?, &registry)?;
    joiner.apply_delta(&registry, &through_bytes(&whole, &registry))?;
    assert_eq!(churn.world.diff(&joiner, &registry)?, None);
    Ok(())
}

#[test]
fn over_a_link_that_drops_repeats_and_reorders_only_the_right_base_is_taken() -> Outcome {
    let registry = registry();
    let mut churn = Churn::new(8, 1);
    churn.world.set_write_tracking(true);
    let mut link = Rng::from_seed(1);
    let mut receiver = loaded_copy(&churn.world, &registry);
    let mut states = vec![churn.world.snapshot(&registry)?];
    let mut hashes = vec![churn.world.state_hash(&registry)?];
    let mut acknowledged = 0;
    let mut in_flight = Vec::new();
    let mut refused = 0;
    for step in 0..200 {
        if step == 70 {
            churn.world.restore(&registry, &states[60])?;
        }
        if step < 150 {
            churn.step();
            churn.world.set_singleton([1u32, 2, 1][step % 3]);
        }
        states.push(churn.world.snapshot(&registry)?);
        hashes.push(churn.world.state_hash(&registry)?);
        let packet = (acknowledged, step + 1, Delta::since(&states[acknowledged], &churn.world, &registry)?);
        match link.range(0..10) {
            0 => {}
            1 => in_flight.extend([packet.clone(), packet]),
            2 => in_flight.insert(0, packet),
            _ => in_flight.push(packet),
        }
        while in_flight.len() > 1 {
            let (base, result, delta) = in_flight.pop().unwrap();
            let before = receiver.state_hash(&registry)?;
            match receiver.apply_delta(&registry, &delta) {
                Ok(()) => {
                    assert_eq!([before, receiver.state_hash(&registry)?], [hashes[base], hashes[result]]);
                    acknowledged = result;
                }
                Err(error) => {
                    assert!(matches!(error, StateError::WrongBase { .. }), "{error}");
                    assert!(before != hashes[base] && receiver.state_hash(&registry)? == before);
                    refused += 1;
                }
            }
        }
    }
    assert!(refused > 10);
    assert_eq!(churn.world.diff(&receiver, &registry)?, None);
    Ok(())
}

#[test]
fn a_base_that_differs_only_where_the_delta_does_not_reach_is_refused() -> Outcome {
    let registry = registry();
    let mut world = World::new();
    let bag = world.spawn(Bag { order: vec![1, 2], ..Bag::default() });
    let mut other = loaded_copy(&world, &registry);
    other.get_mut::<Bag>(bag)?.order.reverse();
    let base = world.snapshot(&registry)?;
    world.set_singleton(1u32);

    let error = other.apply_delta(&registry, &Delta::since(&base, &world, &registry)?).unwrap_err();
    let expected =
        "the delta is for another state: its base is at tick 0, and the world is at tick 0 with other contents";
    assert_eq!(error.to_string(), expected);
    Ok(())
}

#[test]
fn a_value_that_is_written_back_is_no_difference() -> Outcome {
    let registry = registry();
    let mut world = World::new();
    world.set_write_tracking(true);
    let entity = world.spawn((Hp(1), Pos { x: f32::NAN, y: 0.0 }));
    let base = world.snapshot(&registry)?;
    world.insert(entity, Hp(2))?;
    assert!(!Delta::since(&base, &world, &registry)?.is_empty());
    world.insert(entity, Hp(1))?;
    assert!(Delta::since(&base, &world, &registry)?.is_empty());
    Ok(())
}

#[test]
fn a_saved_field_that_is_not_hashed_is_carried() -> Outcome {
    #[derive(Component, Clone, StateHash, Serialize, Deserialize)]
    #[heddle(name = "note", hashed, saved)]
    struct Note(#[heddle(skip)] u8);

    let mut registry = Registry::new();
    registry.add::<Note>();
    let mut world = World::new();
    let entity = world.spawn(Note(1));
    let mut copy = loaded_copy(&world, &registry);
    let base = world.snapshot(&registry)?;
    world.insert(entity, Note(2))?;
    copy.apply_delta(&registry, &Delta::since(&base, &world, &registry)?)?;
    assert_eq!(copy.get::<Note>(entity)?.0, 2);
    Ok(())
}

#[test]
fn the_bytes_follow_the_changes_and_not_the_size_of_the_world() -> Outcome {
    let registry = registry();
    let mut world = World::new();
    let all: Vec<_> = (0..20_000).map(|n| world.spawn(Hp(n))).collect();
    for (n, pair) in all.windows(2).enumerate() {
        world.relate(pair[0], pair[1], Likes((n * n % 251) as u8))?;
        world.set_parent(pair[1], all[n / 4])?;
        world.set_name(pair[0], &n.to_string())?;
    }
    let base = world.snapshot(&registry)?;
    world.despawn(all[9_000])?;
    world.unrelate::<Likes>(all[5], all[6])?;
    world.set_parent(all[19_000], all[3])?;

    let bytes = Delta::since(&base, &world, &registry)?.to_bytes(&registry)?;
    assert!(bytes.len() < 500, "{} bytes", bytes.len());
    Ok(())
}

#[test]
fn an_undo_shows_to_change_filters_and_leaves_unsaved_values_alone() -> Outcome {
    #[derive(Component)]
    #[heddle(packed)]
    struct Sprite;
    type Seen = [Vec<Entity>; 2];
    fn watch(added: Query<Entity, Added<Hp>>, changed: Query<Entity, Changed<Hp>>, mut seen: ResMut<Seen>) {
        *seen = [added.iter().collect(), changed.iter().collect()];
    }

    let mut registry = registry();
    registry.leave_out::<Sprite>().leave_out::<Seen>();
    let mut world = World::new();
    let mut schedule = Schedule::new();
    schedule.add(watch)?;
    world.set_singleton(Seen::default());
    let [still, hurt, dead] = [0, 1, 2].map(|n| world.spawn((Hp(n), Sprite)));
    let before = world.snapshot(&registry)?;
    world.insert(hurt, Hp(0))?;
    world.despawn(dead)?;
    schedule.tick(&mut world, 1.0)?;

    let undo = Delta::since(&before, &world, &registry)?.reversed().unwrap();
    world.apply_delta(&registry, &undo)?;
    schedule.tick(&mut world, 1.0)?;
    assert_eq!(*world.singleton::<Seen>()?, [vec![dead], vec![hurt, dead]]);
    assert!(world.has::<Sprite>(still) && world.has::<Sprite>(hurt));
    Ok(())
}

#[test]
fn types_that_a_delta_cannot_carry_are_named() -> Outcome {
    #[derive(Component, Clone)]
    struct Glow;

    let mut registry = registry();
    registry.component::<Glow>("glow");
    let mut world = World::new();
    let base = world.snapshot(&registry)?;
    world.spawn(Hp(1));
    world.spawn((Hp(1), Glow));
    assert!(Delta::since(&base, &world, &registry).unwrap_err().to_string().starts_with("cannot save `Glow`"));
    registry.component::<Glow>("glow").unsaved();
    assert!(
        matches!(Delta::since(&base, &world, &registry), Err(StateError::DividedTable { ty: Some(ty), .. }) if ty.ends_with("Glow"))
    );

    let bytes = fixture("delta-v1.bin", Vec::new);
    let error = Delta::from_bytes(&Registry::new(), &bytes).unwrap_err().to_string();
    assert!(error.contains("`hp`, which is not registered as saved") || error.contains("`pos`"), "{error}");
    Ok(())
}

/// A world before and after a change to each kind of list.
fn before_and_after() -> [World; 2] {
    [false, true].map(|is_after| {
        let mut world = World::with_seed(7);
        let [a, b, c] = [1, 2, 3].map(|n| world.spawn((Hp(n), Pos { x: 0.5, y: f32::NAN })));
        world.relate(a, b, Likes(1)).unwrap();
        world.insert(a, Bag { order: vec![3, 1], seen: [4, 5].into(), counts: [("k".into(), 1)].into() }).unwrap();
        if is_after {
            world.despawn(b).unwrap();
            world.insert(c, (Tag, Bag::default())).unwrap();
            world.get_mut::<Hp>(a).unwrap().0 = u64::MAX;
            world.set_name(a, "hero").unwrap();
            world.set_parent(c, a).unwrap();
            world.relate(c, a, Likes(2)).unwrap();
            world.set_singleton(9u32);
            world.send_after(3, Alarm(4)).unwrap();
            Schedule::new().tick(&mut world, 0.25).unwrap();
        }
        world
    })
}

#[test]
fn a_delta_of_the_first_format_still_applies() -> Outcome {
    let registry = registry();
    let [mut before, after] = before_and_after();
    let base = before.snapshot(&registry)?;
    let bytes =
        fixture("delta-v1.bin", || Delta::since(&base, &after, &registry).unwrap().to_bytes(&registry).unwrap());
    let delta = Delta::from_bytes(&registry, &bytes)?;
    assert_eq!((delta.base_tick(), delta.result_tick(), delta.reversed().is_none()), (0, 1, true));
    before.apply_delta(&registry, &delta)?;
    assert_eq!(before.diff(&after, &registry)?, None);
    Ok(())
}

#[test]
fn damaged_bytes_are_refused_and_change_nothing() -> Outcome {
    let registry = registry();
    let good = fixture("delta-v1.bin", Vec::new);
    let [mut world, after] = before_and_after();
    let start = world.snapshot(&registry)?;
    let hash = world.state_hash(&registry)?;
    for at in 0..good.len() {
        assert!(Delta::from_bytes(&registry, &good[..at]).is_err());
        for bit in 0..8 {
            let mut bad = good.clone();
            bad[at] ^= 1 << bit;
            assert!(Delta::from_bytes(&registry, &bad).is_err());
            // Damage that comes with the right checksum is either harmless or found later.
            reseal(&mut bad);
            match Delta::from_bytes(&registry, &bad).and_then(|delta| world.apply_delta(&registry, &delta)) {
                Ok(()) => {
                    assert_eq!(world.diff(&after, &registry)?, None);
                    world.restore(&registry, &start)?;
                }
                Err(_) => assert_eq!(world.state_hash(&registry)?, hash),
            }
        }
    }
    Ok(())
}

#[test]
fn bytes_that_are_too_large_too_new_or_of_another_kind_say_so() -> Outcome {
    let registry = registry();
    let complaint = |at: usize, number: u32| {
        let mut bytes = fixture("delta-v1.bin", Vec::new);
        bytes[at..at + 4].copy_from_slice(&number.to_le_bytes());
        reseal(&mut bytes);
        Delta::from_bytes(&registry, &bytes).unwrap_err().to_string()
    };
    assert_eq!(complaint(20, u32::MAX), "cannot read the delta: it holds more than the limit of 64 MiB");
    assert_eq!(complaint(16, 2), "the delta has format version 2, and this program reads up to 1; use a newer program");
    assert_eq!(complaint(0, 0), "cannot read the delta: these are not the bytes of a delta");
    Ok(())
}

#[test]
fn a_spectators_mirror_keeps_a_twin_whose_entity_gains_a_component() -> Outcome {
    let registry = registry();
    let [mut game, mut spectator, mut view] = [(); 3].map(|()| World::new());
    let mut mirror = heddle_ecs::rollback::Mirror::new(Filter::new()).component::<Hp>().component::<Pos>();
    let mut sent = game.snapshot(&registry)?;
    let hero = game.spawn(Hp(1));
    let mut twins = Vec::new();
    for _ in 0..2 {
        spectator.apply_delta(&registry, &sent.catch_up(&game, &registry)?)?;
        mirror.sync(&spectator, &mut view)?;
        twins.push(mirror.to_view(hero).unwrap());
        game.insert(hero, Pos { x: 0.0, y: 0.0 })?;
    }
    assert_eq!(twins[0], twins[1]);
    Ok(())
}

#[test]
fn a_tracked_handle_ends_when_an_undo_takes_back_its_spawn() -> Outcome {
    let registry = registry();
    let mut world = World::new();
    let before = world.snapshot(&registry)?;
    let first = world.spawn(Hp(1));
    let with_first = world.snapshot(&registry)?;
    let tracked_first = world.track(first)?;
    world.apply_delta(&registry, &Delta::between(&with_first, &before, &registry)?)?;
    assert_eq!(world.spawn(Hp(2)), first);
    let tracked_second = world.track(first)?;
    assert_eq!(tracked_first.get(&world), None);
    world.restore(&registry, &with_first)?;
    assert_eq!(tracked_second.get(&world), None);
    Ok(())
}
