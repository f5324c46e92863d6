//! The future that a restore abandons leaves nothing behind.

use crate::listed;
use crate::sim::{Hp, registry};
use heddle_ecs::prelude::*;
use heddle_ecs::{ComponentHook, Format, MismatchKind, OnMismatch, Snapshot};

fn queue_edit(world: &mut World, name: &'static str) {
    world.edit_schedule(move |schedule| {
        schedule.add(Group::new(name))?;
        Ok(())
    });
}

/// One tick makes the edits, and the next lets the new groups in.
fn take_edits(schedule: &mut Schedule, world: &mut World) {
    for _ in 0..2 {
        schedule.tick(world, 1.0).unwrap();
    }
}

#[test]
fn only_the_schedule_edits_from_before_the_snapshot_stay() {
    let (mut world, mut schedule, registry) = (World::new(), Schedule::new(), registry());
    queue_edit(&mut world, "before");
    let snapshot = schedule.snapshot(&world, &registry).unwrap();
    queue_edit(&mut world, "after");

    schedule.restore_checked(&mut world, &registry, &snapshot, OnMismatch::Refuse).unwrap();
    take_edits(&mut schedule, &mut world);
    assert!(schedule.id_by_name("before").is_some() && schedule.id_by_name("after").is_none());

    // The first edit is spent now, and another must not pass for it.
    queue_edit(&mut world, "later");
    let report = world.restore_checked(&registry, &snapshot, OnMismatch::Report).unwrap();
    take_edits(&mut schedule, &mut world);
    assert_eq!((listed(&report), schedule.id_by_name("later")), (vec![(MismatchKind::System, "root")], None));
}

#[test]
fn a_tracked_handle_dies_with_its_spawn_and_outlives_its_despawn() {
    let (mut world, registry) = (World::new(), registry());
    let hero = world.spawn(Hp(1));
    let start = world.snapshot(&registry).unwrap();
    let bullet = world.spawn(Hp(2));
    let [tracked_hero, tracked_bullet] = [hero, bullet].map(|entity| world.track(entity).unwrap());
    world.despawn(hero).unwrap();
    let without_hero = world.snapshot(&registry).unwrap();

    world.restore(&registry, &without_hero).unwrap();
    assert_eq!([tracked_hero.get(&world), tracked_bullet.get(&world)], [None, Some(bullet)]);

    world.restore(&registry, &start).unwrap();
    assert_eq!(world.spawn(Hp(3)), bullet, "the stranger has the bullet's handle");
    assert_eq!([tracked_hero.get(&world), tracked_bullet.get(&world)], [Some(hero), None]);
}

#[test]
fn a_tracked_handle_names_no_stranger_from_another_future_world_or_file() {
    let (mut world, registry) = (World::new(), registry());
    let hero = world.spawn(Hp(1));
    let tracked_hero = world.track(hero).unwrap();
    let start = world.snapshot(&registry).unwrap();
    let bullet = world.spawn(Hp(2));
    let mut reused = world.snapshot(&registry).unwrap();
    let first_future = reused.clone();
    world.restore(&registry, &start).unwrap();
    world.snapshot_into(&registry, &mut reused).unwrap();
    let stranger = world.spawn(Hp(3));
    let tracked_stranger = world.track(stranger).unwrap();

    world.restore(&registry, &first_future).unwrap();
    assert_eq!(world.get::<Hp>(bullet).unwrap().0, 2);
    assert_eq!([tracked_hero.get(&world), tracked_stranger.get(&world)], [Some(hero), None]);

    let mut other = World::new();
    other.restore(&registry, &first_future).unwrap();
    assert_eq!(tracked_hero.get(&other), None);
    world.load(&registry, &other.save(&registry, Format::Binary).unwrap()).unwrap();
    assert_eq!((world.is_alive(hero), tracked_hero.get(&world)), (true, None));
}

/// The slots of a pool that lies outside the state.
struct Freed(Vec<u32>);
struct Sprite(u32);

impl Component for Sprite {
    const STORAGE: Storage = Storage::Packed;
    const ON_DESTROY: Option<ComponentHook<Self>> =
        Some(|sprite, context| context.singleton_mut::<Freed>().unwrap().0.push(sprite.0));
}

/// A snapshot with sprite 1, of a world that has since gained sprite 2.
fn two_sprites() -> (World, Registry, Snapshot) {
    let (mut world, mut registry) = (World::new(), registry());
    registry.leave_out::<Sprite>().leave_out::<Freed>();
    world.set_singleton(Freed(Vec::new()));
    world.spawn((Hp(1), Sprite(1)));
    let snapshot = world.snapshot(&registry).unwrap();
    world.spawn((Hp(2), Sprite(2)));
    (world, registry, snapshot)
}

#[test]
fn a_left_out_value_that_goes_without_its_hook_is_reported() {
    let (mut world, registry, snapshot) = two_sprites();
    let newcomer = world.entities().last().unwrap();
    let report = world.restore_checked(&registry, &snapshot, OnMismatch::Report).unwrap();
    assert_eq!((listed(&report), report.removed()), (vec![(MismatchKind::Component, "Sprite")], &[newcomer][..]));
    assert_eq!(world.singleton::<Freed>().unwrap().0, [0u32; 0]);
    world.restore_checked(&registry, &snapshot, OnMismatch::Refuse).unwrap();
}

#[test]
fn a_left_out_value_can_get_its_hook_at_a_restore_or_load() {
    let (mut world, mut registry, snapshot) = two_sprites();
    registry.destroy_on_restore::<Sprite>();
    world.restore_checked(&registry, &snapshot, OnMismatch::Refuse).unwrap();
    assert_eq!(world.singleton::<Freed>().unwrap().0, [2]);

    let survivors = Vec::from_iter(world.entities());
    let save = world.save(&registry, Format::Binary).unwrap();
    let report = world.load_checked(&registry, &save, OnMismatch::Refuse).unwrap();
    assert_eq!((&world.singleton::<Freed>().unwrap().0[..], report.removed()), (&[2, 1][..], &survivors[..]));
}

#[test]
fn a_clone_of_a_snapshot_outlives_the_refilling_of_the_original() {
    let (mut world, registry) = (World::new(), registry());
    let entity = world.spawn_named("first", Hp(1)).unwrap();
    let mut snapshot = world.snapshot(&registry).unwrap();
    let (clone, hash) = (snapshot.clone(), world.state_hash(&registry).unwrap());
    world.despawn(entity).unwrap();
    world.snapshot_into(&registry, &mut snapshot).unwrap();
    world.restore(&registry, &clone).unwrap();
    assert_eq!((world.state_hash(&registry).unwrap(), world.name(entity)), (hash, Some("first")));
}
