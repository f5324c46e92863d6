//! Each row of the manual's table of changes, in both formats.

use crate::{FORMATS, components, fails_with, listed};
use heddle_ecs::prelude::*;
use heddle_ecs::{CollectorOptions, MismatchKind, OnMismatch, Save, StateError, StateReport};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use std::fmt::Debug;

/// Declares types that can be saved and compared.
macro_rules! saved {
    ($($item:item)*) => { $(#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)] $item)* };
}

saved! {
    struct Pos { x: i32, y: i32 }
    struct Hp(u32);
    struct Tag;
    struct Hit(u32);
    struct Miss(u32);
    struct Total(u32);
    struct Counter(u32);
}
components!(Pos, Hp, Tag);

impl System for Counter {
    type Params<'w> = ();
}

trait Saved: Clone + Debug + PartialEq + Serialize + DeserializeOwned + Component {}
impl<T: Clone + Debug + PartialEq + Serialize + DeserializeOwned + Component> Saved for T {}

/// Saves `old` as "thing", and loads it as `expected` with the registry that `register` fills.
#[track_caller]
fn loads_as<Old: Saved, New: Saved>(old: Old, register: impl Fn(&mut Registry), expected: New) -> StateReport {
    let (mut old_registry, mut new_registry) = (Registry::new(), Registry::new());
    old_registry.component::<Old>("thing").saved();
    register(&mut new_registry);
    let mut world = World::new();
    let entity = world.spawn(old);
    let [binary, json] = FORMATS.map(|format| {
        let mut loaded = World::new();
        let save = world.save(&old_registry, format).unwrap();
        let report = loaded.load_checked(&new_registry, &save, OnMismatch::Report).unwrap();
        assert_eq!(loaded.get::<New>(entity).unwrap(), &expected, "{format:?}");
        report
    });
    assert_eq!(listed(&binary), listed(&json));
    binary
}

/// As [`loads_as`], under the same name and with no more said.
#[track_caller]
fn loads_by_itself<Old: Saved, New: Saved>(old: Old, expected: New) -> StateReport {
    loads_as(old, |registry| _ = registry.component::<New>("thing").saved(), expected)
}

#[test]
fn rename_a_rust_type_or_reorder_its_fields() {
    saved! { struct Place { y: i32, x: i32 } }
    components!(Place);
    assert!(loads_by_itself(Pos { x: 1, y: 2 }, Place { x: 1, y: 2 }).is_clean());
}

#[test]
fn add_a_field() {
    saved! { struct Wider { x: i32, #[serde(default)] z: i32, y: i32 } }
    components!(Wider);
    assert!(loads_by_itself(Pos { x: 1, y: 2 }, Wider { x: 1, y: 2, z: 0 }).is_clean());
}

#[test]
fn add_a_field_to_a_newtype_or_a_tag() {
    saved! {
        struct Pair(u32, #[serde(default)] u32);
        struct Ranked { #[serde(default)] rank: u8 }
    }
    components!(Pair, Ranked);
    assert!(loads_by_itself(Hp(3), Pair(3, 0)).is_clean());
    assert!(loads_by_itself(Tag, Ranked { rank: 0 }).is_clean());
}

#[test]
fn remove_a_field() {
    saved! { struct Narrow { x: i32 } }
    components!(Narrow);
    assert_eq!(listed(&loads_by_itself(Pos { x: 1, y: 2 }, Narrow { x: 1 })), [(MismatchKind::Field, "thing")]);
}

#[test]
fn rename_a_field() {
    saved! { struct Flat { x: i32, #[serde(alias = "y")] z: i32 } }
    components!(Flat);
    assert!(loads_by_itself(Pos { x: 1, y: 2 }, Flat { x: 1, z: 2 }).is_clean());
}

#[test]
fn change_the_registered_name() {
    let register = |registry: &mut Registry| _ = registry.component::<Hp>("hp").saved().renamed_from("thing");
    assert!(loads_as(Hp(3), register, Hp(3)).is_clean());
}

#[test]
fn change_the_shape_of_a_type() {
    let upgrade = |old: Pos| Hp((old.x + old.y) as u32);
    let register = |registry: &mut Registry| _ = registry.component::<Hp>("hp").saved().upgraded_from("thing", upgrade);
    assert!(loads_as(Pos { x: 1, y: 2 }, register, Hp(3)).is_clean());
}

#[test]
fn split_a_component() {
    let register = |registry: &mut Registry| {
        registry.component::<Pos>("thing").saved();
        registry.component::<Hp>("hp").saved();
        registry.migrate::<Pos>(|world| {
            let entity = world.entities().next().ok_or("no entity")?;
            let pos = world.remove::<Pos>(entity)?;
            Ok(world.insert(entity, Hp(pos.y as u32))?)
        });
    };
    assert!(loads_as(Pos { x: 1, y: 2 }, register, Hp(2)).is_clean());
}

/// Every third entity has the type, in each of two tables. It goes to a packed set, and then back to tables.
#[test]
fn change_the_storage_kind() {
    saved! { struct PackedHp(u32); }
    impl Component for PackedHp {
        const STORAGE: Storage = Storage::Packed;
    }
    fn registry<T: Saved>(has_changed: bool) -> Registry {
        let mut registry = Registry::new();
        registry.component::<Pos>("pos").saved();
        registry.component::<Tag>("tag").saved();
        let registered = registry.component::<T>("hp").saved();
        if has_changed {
            registered.storage_changed();
        }
        registry
    }
    for format in FORMATS {
        let mut world = World::new();
        let entities = world.spawn_batch((0..20).map(|n| Pos { x: n, y: 0 }));
        for (n, &entity) in (0..).zip(&entities) {
            if n % 3 == 0 {
                world.insert(entity, Hp(n)).unwrap();
            }
            if n % 2 == 0 {
                world.insert(entity, Tag).unwrap();
            }
        }
        let expected = Vec::from_iter((0..20u32).map(|n| (n as i32, n % 2 == 0, (n % 3 == 0).then_some(n))));
        let row = |world: &World, entity| {
            let hp = world.get::<Hp>(entity).map(|hp| hp.0).or(world.get::<PackedHp>(entity).map(|hp| hp.0));
            (world.get::<Pos>(entity).unwrap().x, world.has::<Tag>(entity), hp.ok())
        };

        let save = world.save(&registry::<Hp>(false), format).unwrap();
        fails_with(world.load(&registry::<PackedHp>(false), &save), "storage_changed");
        world.load(&registry::<PackedHp>(true), &save).unwrap();
        assert_eq!(Vec::from_iter(entities.iter().map(|&entity| row(&world, entity))), expected);
        assert_eq!(world.packed::<PackedHp>().values().len(), 7);

        let save = world.save(&registry::<PackedHp>(false), format).unwrap();
        fails_with(world.load(&registry::<Hp>(false), &save), "storage_changed");
        world.load(&registry::<Hp>(true), &save).unwrap();
        assert_eq!(Vec::from_iter(entities.iter().map(|&entity| row(&world, entity))), expected);
        assert_eq!(world.query::<&Hp>().count(), 7);

        let merged = world.merge(&registry::<Hp>(true), &save).unwrap();
        assert_eq!(Vec::from_iter(entities.iter().map(|&entity| row(&world, merged.get(entity).unwrap()))), expected);
    }
}

#[test]
fn remove_a_type() {
    for format in FORMATS {
        let (mut world, mut old, mut new) = (World::new(), Registry::new(), Registry::new());
        old.component::<Hp>("hp").saved();
        let entity = world.spawn(Hp(1));
        let save = world.save(&old, format).unwrap();
        fails_with(world.load(&new, &save), "ignore_saved");
        world.load_checked(new.ignore_saved("hp"), &save, OnMismatch::Refuse).unwrap();
        assert!(world.is_alive(entity) && !world.has::<Hp>(entity));
    }
}

#[test]
fn add_a_singleton() {
    for format in FORMATS {
        let save = World::new().save(&Registry::new(), format).unwrap();
        let (mut world, mut registry) = (World::new(), Registry::new());
        registry.singleton::<u8>("made").saved().or_insert_with(|| 1);
        registry.singleton::<u16>("kept").saved().or_keep();
        registry.singleton::<u32>("lost").saved();
        world.set_singleton(9u8);
        world.set_singleton(9u16);
        world.set_singleton(9u32);

        let report = world.load_checked(&registry, &save, OnMismatch::Report).unwrap();

        assert_eq!(listed(&report), [(MismatchKind::Singleton, "lost")]);
        assert_eq!((*world.singleton::<u8>().unwrap(), *world.singleton::<u16>().unwrap()), (1, 9));
        assert!(!world.has_singleton::<u32>());
    }
}

fn registry() -> Registry {
    let mut registry = Registry::new();
    registry.component::<Hp>("hp").saved();
    registry.singleton::<Total>("total").saved();
    registry.event::<Hit>("hit").saved();
    registry.event::<Miss>("miss").saved();
    registry.system::<Counter>("counter").saved();
    registry
}

fn schedule_of(root: Group) -> Schedule {
    let mut schedule = Schedule::with_threads(1).unwrap();
    schedule.add(root).unwrap();
    schedule
}

/// A game of `systems` after one tick with one `Hp`, and with a `Hit(10)` and a `Miss(100)` that nobody has read.
fn saves(systems: Group) -> [Save; 2] {
    let (mut world, mut schedule) = (World::new(), schedule_of(systems));
    world.set_singleton(Total(0));
    world.spawn(Hp(1));
    schedule.tick(&mut world, 1.0).unwrap();
    world.set_singleton(Total(0));
    world.send(Hit(10)).unwrap();
    world.send(Miss(100)).unwrap();
    FORMATS.map(|format| schedule.save(&world, &registry(), format).unwrap())
}

/// The total one tick after `save` is loaded into `systems`.
fn total_after(save: &Save, systems: Group, registry: &Registry) -> Result<(u32, StateReport), StateError> {
    let (mut world, mut schedule) = (World::new(), schedule_of(systems));
    let report = schedule.load_checked(&mut world, registry, save, OnMismatch::Report)?;
    schedule.tick(&mut world, 1.0)?;
    Ok((world.singleton::<Total>()?.0, report))
}

fn game() -> Group {
    Group::new("game")
}

/// Adds the unread hits, and 1 for each new `Hp`.
fn tally(mut hits: Events<Hit>, new: Query<Entity, Added<Hp>>, mut total: ResMut<Total>) {
    total.0 += hits.read().map(|hit| hit.0).sum::<u32>() + new.iter().count() as u32;
}

#[test]
fn move_a_system_or_rename_its_group() {
    for save in saves(game().add(tally)) {
        let moved = Group::new("other").add(Group::new("inner").add(tally));
        let (total, report) = total_after(&save, moved, &registry()).unwrap();
        assert_eq!((total, listed(&report)), (10, vec![]));
    }
}

#[test]
fn rename_a_system() {
    for save in saves(game().add(tally.named("old"))) {
        let (total, report) = total_after(&save, game().add(tally.named("old")), &registry()).unwrap();
        assert_eq!((total, listed(&report)), (10, vec![]));

        // Without its old name, only the one reader of hits is found.
        let (total, report) = total_after(&save, game().add(tally), &registry()).unwrap();
        assert_eq!(
            (total, listed(&report)),
            (11, vec![(MismatchKind::System, "old"), (MismatchKind::System, "tally")])
        );
    }
}

#[test]
fn reorder_systems_that_share_a_name() {
    let counters = |[a, b]: [&str; 2]| game().add(Counter(1).named(a)).add(Counter(2).named(b));
    let first_counter = |save: &Save, names| {
        let mut schedule = schedule_of(counters(names));
        schedule.load(&mut World::new(), &registry(), save).unwrap();
        schedule.system::<Counter>().unwrap().0
    };
    for save in saves(counters(["twin", "twin"])) {
        assert_eq!(first_counter(&save, ["twin", "twin"]), 1, "namesakes are paired in order");
    }
    for save in saves(counters(["a", "b"])) {
        assert_eq!(first_counter(&save, ["b", "a"]), 2);
    }
}

#[test]
fn add_a_system() {
    for save in saves(game().add(tally)) {
        let (total, report) = total_after(&save, game().add(tally.named("new")).add(tally), &registry()).unwrap();
        assert_eq!((total, listed(&report)), (10 + 1, vec![(MismatchKind::System, "new")]));
    }
}

#[test]
fn remove_a_system() {
    for save in saves(game().add(Counter(0)).add(tally.named("gone")).add(tally)) {
        fails_with(total_after(&save, game().add(tally), &registry()), "system `Counter`");
        let mut registry = registry();
        registry.ignore_saved("Counter");
        let (total, report) = total_after(&save, game().add(tally), &registry).unwrap();
        assert_eq!(
            (total, listed(&report)),
            (10, vec![(MismatchKind::System, "gone"), (MismatchKind::Reader, "gone")])
        );

        registry.ignore_saved("gone");
        assert!(total_after(&save, game().add(tally), &registry).unwrap().1.is_clean());
    }
}

#[test]
fn add_or_reorder_the_readers_of_a_system() {
    let both = |mut misses: Events<Miss>, mut hits: Events<Hit>, mut total: ResMut<Total>| {
        total.0 += hits.read().map(|hit| hit.0).sum::<u32>() + misses.read().map(|miss| miss.0).sum::<u32>();
    };
    for save in saves(game().add(tally)) {
        let (total, report) = total_after(&save, game().add(both.named("tally")), &registry()).unwrap();
        assert_eq!((total, listed(&report)), (10, vec![]));
    }
    let swapped = |_: Events<Hit>, _: Events<Miss>| {};
    for save in saves(game().add(swapped.named("tally"))) {
        let (total, report) = total_after(&save, game().add(both.named("tally")), &registry()).unwrap();
        assert_eq!((total, listed(&report)), (110, vec![]));
    }
}

#[test]
fn add_remove_or_reorder_collectors() {
    let named = |name| CollectorOptions::new(Filter::new().all_of::<Hp>()).named(name);
    for format in FORMATS {
        let mut world = World::new();
        let [_debug, hud, _sound] = ["debug", "hud", "sound"].map(|name| world.collector(named(name)));
        let entity = world.spawn(Hp(1));
        hud.flush(&mut world).unwrap();
        let save = world.save(&registry(), format).unwrap();

        let mut loaded = World::new();
        let [sound, map, hud] = ["sound", "map", "hud"].map(|name| loaded.collector(named(name)));
        let report = loaded.load_checked(&registry(), &save, OnMismatch::Report).unwrap();

        assert_eq!(listed(&report), [(MismatchKind::Collector, "debug"), (MismatchKind::Collector, "map")]);
        assert_eq!(hud.flush(&mut loaded).unwrap().entered(), []);
        assert_eq!(sound.flush(&mut loaded).unwrap().entered(), [entity]);
        assert_eq!(map.flush(&mut loaded).unwrap().entered(), [entity]);
    }
}
