//! Version 1 of a small game is saved, and version 2 goes on from it.

use crate::{FORMATS, components, fails_with, listed};
use heddle_ecs::prelude::*;
use heddle_ecs::{Format, MismatchKind, OnMismatch, OutsideReferences, Save};
use serde::{Deserialize, Serialize};

#[derive(Clone, Serialize, Deserialize)]
struct Body {
    pos: i32,
    vel: i32,
}
#[derive(Clone, Serialize, Deserialize)]
struct Hp(u32);
#[derive(Clone, Serialize, Deserialize)]
struct Died(u32);
#[derive(Clone, Default, Serialize, Deserialize)]
struct Score {
    points: u32,
    recruits: usize,
}
components!(Body, Hp);

fn score(mut deaths: Events<Died>, mut score: ResMut<Score>) {
    score.points += deaths.read().map(|died| died.0).sum::<u32>();
}

fn greet(recruits: Query<Entity, Added<Hp>>, mut score: ResMut<Score>) {
    score.recruits += recruits.iter().count();
}

fn burn(entity: Entity, hp: &mut Hp, mut commands: Commands) {
    hp.0 -= 1;
    if hp.0 == 0 {
        commands.despawn(entity);
        commands.send(Died(10));
    }
}

fn common_registry() -> Registry {
    let mut registry = Registry::new();
    registry.component::<Body>("body").saved();
    registry.component::<Hp>("hp").saved();
    registry.singleton::<Score>("score").saved();
    registry.event::<Died>("died").saved();
    registry
}

mod version_1 {
    use super::*;

    #[derive(Clone, Serialize, Deserialize)]
    struct Burning;
    components!(Burning);

    /// Three units after two ticks. The first has just burnt to death, and `score` has yet to hear of it.
    pub fn save(format: Format) -> (Save, [Entity; 3]) {
        let mut registry = common_registry();
        registry.component::<Burning>("burning").saved();
        let (mut world, mut schedule) = (World::new(), Schedule::new());
        world.set_singleton(Score::default());
        let units = [
            world.spawn((Body { pos: 0, vel: 1 }, Hp(2), Burning)),
            world.spawn((Body { pos: 10, vel: 2 }, Hp(4), Burning)),
            world.spawn((Body { pos: 20, vel: 3 }, Hp(1))),
        ];
        schedule.add(score).unwrap();
        schedule.add(greet).unwrap();
        schedule.add(each(|body: &mut Body| body.pos += body.vel).named("travel")).unwrap();
        schedule.add(each(burn).filter::<With<Burning>>()).unwrap();
        for _ in 0..2 {
            schedule.tick(&mut world, 1.0).unwrap();
        }
        (schedule.save(&world, &registry, format).unwrap(), units)
    }
}

mod version_2 {
    use super::*;

    #[derive(Clone, Serialize, Deserialize)]
    pub struct Pos(pub i32);
    #[derive(Clone, Serialize, Deserialize)]
    pub struct Vel(pub i32);
    #[derive(Clone, Serialize, Deserialize)]
    pub struct Burning;
    #[derive(Clone, Serialize, Deserialize)]
    pub struct Wind(pub i32);
    #[derive(Clone, Default, Serialize, Deserialize)]
    pub struct Graves(pub usize);
    components!(Pos, Vel);
    impl Component for Burning {
        const STORAGE: Storage = Storage::Packed;
    }

    fn split_bodies(world: &mut World) -> SystemResult {
        for entity in Vec::from_iter(world.entities()) {
            if let Ok(body) = world.remove::<Body>(entity) {
                world.insert(entity, (Pos(body.pos), Vel(body.vel)))?;
            }
        }
        Ok(())
    }

    pub fn registry() -> Registry {
        let mut registry = common_registry();
        registry.component::<Pos>("pos").saved();
        registry.component::<Vel>("vel").saved();
        registry.migrate::<Body>(split_bodies);
        registry.component::<Burning>("burning").saved().storage_changed();
        registry.singleton::<Wind>("wind").saved().or_insert_with(|| Wind(100));
        registry.singleton::<Graves>("graves").saved().or_keep();
        registry
    }

    fn travel(pos: &mut Pos, vel: &Vel, wind: Res<Wind>) {
        pos.0 += vel.0 + wind.0;
    }

    fn bury(mut deaths: Events<Died>, mut graves: ResMut<Graves>) {
        graves.0 += deaths.read().len();
    }

    pub fn game() -> (World, Schedule) {
        let (mut world, mut schedule) = (World::new(), Schedule::new());
        world.set_singleton(Graves(7));
        schedule.add(Group::new("physics").add(each(travel)).add(each(burn).filter::<With<Burning>>())).unwrap();
        schedule.add(Group::new("tally").add(bury).add(greet).add(score)).unwrap();
        (world, schedule)
    }
}

#[test]
fn version_2_goes_on_from_a_save_of_version_1() {
    use version_2::{Burning, Graves, Pos};
    for format in FORMATS {
        let (save, [dead, burning, safe]) = version_1::save(format);
        let (mut world, mut schedule) = version_2::game();
        let registry = version_2::registry();

        let report = schedule.load_checked(&mut world, &registry, &save, OnMismatch::Report).unwrap();

        assert_eq!(listed(&report), [(MismatchKind::System, "bury")], "only the new system has no saved state");
        assert!(!world.is_alive(dead));
        assert_eq!((world.packed::<Burning>().values().len(), world.has::<Burning>(burning)), (1, true));
        schedule.tick(&mut world, 1.0).unwrap();
        assert_eq!([burning, safe].map(|unit| world.get::<Pos>(unit).unwrap().0), [14 + 102, 26 + 103]);
        let score = world.singleton::<Score>().unwrap();
        assert_eq!((score.points, score.recruits), (10, 3), "the unread death counts, and nobody is greeted twice");
        assert_eq!(world.singleton::<Graves>().unwrap().0, 7, "the new reader starts with the events to come");

        schedule.tick(&mut world, 1.0).unwrap();
        assert!(!world.is_alive(burning));
        assert_eq!((world.singleton::<Score>().unwrap().points, world.singleton::<Graves>().unwrap().0), (20, 8));

        // What version 2 saves needs no migration, and matches exactly.
        let save = schedule.save(&world, &registry, format).unwrap();
        let (mut world, mut schedule) = version_2::game();
        schedule.load_checked(&mut world, &registry, &save, OnMismatch::Refuse).unwrap();
        assert_eq!((world.get::<Pos>(safe).unwrap().0, world.singleton::<Graves>().unwrap().0), (26 + 206, 8));
    }
}

#[test]
fn a_migration_that_fails_leaves_the_world_as_it_was() {
    let (save, _) = version_1::save(Format::Binary);
    let (mut world, mut schedule) = version_2::game();
    let mut registry = version_2::registry();
    // The first migration makes the positions, so this one is due although the file holds none.
    registry.migrate::<version_2::Pos>(|_| Err("out of bounds".into()));
    let own = world.spawn(Hp(99));

    fails_with(schedule.load(&mut world, &registry, &save), "cannot load `Pos`: its migration failed: out of bounds");

    assert_eq!((world.len(), world.get::<Hp>(own).unwrap().0), (1, 99));
}

#[test]
fn a_migration_runs_no_hook_for_what_it_leaves_alone() {
    #[derive(Clone, Serialize, Deserialize)]
    struct Hooked;
    impl Component for Hooked {
        const ON_DESTROY: Option<heddle_ecs::ComponentHook<Self>> =
            Some(|_, context| *context.singleton_mut::<u32>().expect("only the real world has it") += 1);
    }
    let (mut world, mut registry) = (World::new(), Registry::new());
    registry.leave_out::<u32>().component::<Hooked>("hooked").saved();
    world.set_singleton(0u32);
    world.spawn(Hooked);
    let save = world.save(&registry, Format::Binary).unwrap();
    registry.migrate::<Hooked>(|world| {
        world.spawn(());
        Ok(())
    });

    world.load(&registry, &save).unwrap();

    assert_eq!((world.len(), *world.singleton::<u32>().unwrap()), (2, 0));
}

#[test]
fn a_level_of_version_1_is_migrated_as_it_is_merged() {
    #[derive(Clone, Serialize, Deserialize)]
    struct Follows(Entity);
    components!(Follows);
    let [mut old_registry, mut registry] = [common_registry(), version_2::registry()];
    for registry in [&mut old_registry, &mut registry] {
        registry.component::<Follows>("follows").saved();
    }
    let mut old = World::new();
    let outsider = old.spawn(());
    let leader = old.spawn((Body { pos: 5, vel: 6 }, Follows(outsider)));
    let follower = old.spawn(Follows(leader));
    old.set_parent(follower, leader).unwrap();
    for format in FORMATS {
        let level = old.save_entities(&old_registry, &[leader, follower], format).unwrap();
        let mut world = World::new();
        world.spawn_batch((0..5).map(Hp));
        fails_with(world.merge_checked(&registry, &level, OutsideReferences::Keep, OnMismatch::Report), "Distinct");

        let merged = world.merge(&registry, &level).unwrap();

        let [leader, follower] = [leader, follower].map(|saved| merged.get(saved).unwrap());
        assert_eq!((world.len(), world.get::<version_2::Vel>(leader).unwrap().0), (7, 6));
        assert_eq!((world.get::<Follows>(follower).unwrap().0, world.parent(follower)), (leader, Some(leader)));
        assert_eq!(world.get::<Follows>(leader).unwrap().0, Entity::NULL);
        assert_eq!(listed(merged.report()), [(MismatchKind::Reference, "follows")]);
    }
}
