//! What reaches the view, and what the view may do on its own.

use super::*;
use heddle_ecs::rollback::Previous;
use heddle_ecs::{ErrorKind, HookContext, MapEntities};
use std::panic::{AssertUnwindSafe, catch_unwind};

#[test]
fn the_views_systems_see_only_values_that_differ() {
    fn count(added: Query<&Pos, Added<Pos>>, changed: Query<&Pos, Changed<Pos>>, mut seen: ResMut<[usize; 2]>) {
        *seen = [added.count(), changed.count()];
    }
    let mut scene = Scene::new();
    let mut schedule = Schedule::new();
    schedule.add(count).unwrap();
    scene.view.set_singleton([0usize; 2]);
    let mut frame = |scene: &mut Scene| {
        scene.sync();
        schedule.tick(&mut scene.view, 1.0).unwrap();
        *scene.view.singleton::<[usize; 2]>().unwrap()
    };
    scene.game.spawn_batch([Pos(0), Pos(1), Pos(2)]);
    assert_eq!(frame(&mut scene), [3, 3]);
    scene.game.query_mut::<&mut Pos>().for_each(|pos| pos.0 = pos.0.max(1));
    assert_eq!(frame(&mut scene), [0, 1]);
    assert_eq!(frame(&mut scene), [0, 0]);
}

#[test]
fn hooks_run_in_the_view_and_never_for_a_default_that_would_be_replaced() {
    #[derive(Component, Clone, Default, PartialEq)]
    #[heddle(on_create = |fuel, hook| note(fuel.0, hook), on_destroy = |fuel, hook| note(-fuel.0, hook))]
    struct Fuel(i32);
    #[derive(Component, Clone, PartialEq)]
    #[heddle(requires(Fuel))]
    struct Truck;
    fn note(amount: i32, hook: &mut HookContext) {
        if let Some(log) = hook.singleton_mut::<Vec<i32>>() {
            log.push(amount);
        }
    }

    let mut scene = Scene::with(|mirror| mirror.component::<Truck>().component::<Fuel>());
    scene.view.set_singleton(Vec::<i32>::new());
    let truck = scene.game.spawn((Truck, Fuel(7)));
    scene.sync();
    scene.game.get_mut::<Fuel>(truck).unwrap().0 = 6;
    scene.sync();
    scene.game.despawn(truck).unwrap();
    scene.sync();
    assert_eq!(*scene.view.singleton::<Vec<i32>>().unwrap(), [7, -7, 6, -6]);
}

#[test]
fn a_handler_finds_all_components_of_a_new_twin() {
    let mut scene = Scene::new();
    let _listening = scene.view.subscribe_component::<Pos>(|view, event| {
        assert!(view.has::<Hero>(event.entity) && view.has::<Bullet>(event.entity));
        view.insert(event.entity, Sprite).unwrap();
    });
    let hero = scene.game.spawn((Hero, Bullet(1)));
    scene.sync();
    assert!(scene.view.has::<Sprite>(scene.twin(hero)));
}

#[test]
fn a_handler_may_despawn_the_twin_that_it_hears_of() {
    let mut scene = Scene::new();
    let _listening = scene.view.subscribe_component::<Hero>(|view, event| _ = view.despawn(event.entity));
    let holder = scene.game.spawn(());
    let hero = scene.game.spawn_child(holder, Hero).unwrap();
    scene.game.relate(hero, holder, HeldBy(0)).unwrap();
    scene.sync();
    assert_eq!(scene.mirror.to_view(hero), None);
}

#[test]
fn the_previous_value_is_that_of_the_tick_before_however_often_the_view_is_synced() {
    let mut scene = Scene::with(|mirror| mirror.interpolated::<Pos>());
    let mut schedule = Schedule::new();
    schedule.add(each(|pos: &mut Pos| pos.0 = (pos.0 + 10).min(25))).unwrap();
    let ship = scene.game.spawn(Pos(5));
    for expected in [(5, 5), (5, 15), (15, 25), (25, 25)] {
        for _ in 0..3 {
            scene.sync();
            let (before, now) = scene.view.query::<(&Previous<Pos>, &Pos)>().into_single().unwrap();
            assert_eq!((before.0.0, now.0), expected);
        }
        schedule.tick(&mut scene.game, 1.0).unwrap();
    }
    scene.game.remove::<Pos>(ship).unwrap();
    scene.sync();
    assert!(scene.view.query::<&Previous<Pos>>().is_empty());
}

#[test]
fn a_reference_follows_its_target_into_and_out_of_the_view() {
    #[derive(Clone, PartialEq, MapEntities)]
    struct Hunts(Entity);
    impl Component for Hunts {}

    let mut scene = Scene::with(|mirror| mirror.mapped::<Hunts>());
    let prey = scene.game.spawn(Secret);
    let hunter = scene.game.spawn(Hunts(prey));
    scene.sync();
    assert_eq!(scene.view.get::<Hunts>(scene.twin(hunter)).unwrap().0, Entity::NULL);
    scene.game.remove::<Secret>(prey).unwrap();
    scene.sync();
    assert_eq!(scene.view.get::<Hunts>(scene.twin(hunter)).unwrap().0, scene.twin(prey));
}

#[test]
fn a_twin_takes_along_what_the_view_hung_on_it_but_no_other_twin() {
    let mut scene = Scene::new();
    let hero = scene.game.spawn(Hero);
    let sword = scene.game.spawn_child(hero, Pos(1)).unwrap();
    scene.game.relate(sword, hero, HeldBy(0)).unwrap();
    scene.sync();
    let sword_twin = scene.twin(sword);
    let health_bar = scene.view.spawn_child(scene.twin(hero), Sprite).unwrap();
    scene.sync();
    assert_eq!(scene.view.parent(health_bar), Some(scene.twin(hero)));

    scene.game.insert(hero, Secret).unwrap();
    scene.sync();
    assert!(!scene.view.is_alive(health_bar));
    assert_eq!(scene.twin(sword), sword_twin);
}

#[test]
fn what_the_view_does_to_a_twin_is_undone_but_what_it_adds_stays() {
    let mut scene = Scene::new();
    let [edited, despawned] = [1, 2].map(|x| scene.game.spawn(Pos(x)));
    scene.sync();
    let layer = scene.view.spawn(());
    let twin = scene.twin(edited);
    scene.view.insert(twin, (Pos(9), Bullet(9), Sprite)).unwrap();
    scene.view.set_parent(twin, layer).unwrap();
    scene.view.despawn(scene.twin(despawned)).unwrap();
    let stranger = scene.view.spawn(());
    scene.sync();

    assert_eq!([edited, despawned].map(|entity| scene.view.get::<Pos>(scene.twin(entity)).unwrap().0), [1, 2]);
    assert!(scene.view.has::<Sprite>(twin) && !scene.view.has::<Bullet>(twin));
    assert_eq!(scene.view.parent(twin), Some(layer));
    assert_eq!(scene.mirror.to_source(stranger), None);
}

#[test]
fn a_twin_that_cannot_lose_a_component_is_replaced() {
    #[derive(Component)]
    #[heddle(requires(Pos))]
    struct Shadow;

    let mut scene = Scene::new();
    let entity = scene.game.spawn(Pos(1));
    scene.sync();
    let twin = scene.twin(entity);
    scene.view.insert(twin, Shadow).unwrap();
    scene.game.remove::<Pos>(entity).unwrap();
    scene.sync();
    assert!(!scene.view.is_alive(twin) && !scene.view.has::<Pos>(scene.twin(entity)));
}

#[test]
fn a_singleton_comes_changes_and_goes() {
    let mut scene = Scene::with(|mirror| mirror.singleton::<u8>());
    for score in [1u8, 2] {
        scene.game.set_singleton(score);
        scene.sync();
        assert_eq!(*scene.view.singleton::<u8>().unwrap(), score);
    }
    scene.game.remove_singleton::<u8>().unwrap();
    scene.sync();
    assert!(!scene.view.has_singleton::<u8>());
}

#[test]
fn a_second_view_a_closed_view_and_a_taken_name_are_errors() {
    let mut scene = Scene::new();
    scene.view.spawn_named("hero", ()).unwrap();
    let hero = scene.game.spawn_named("hero", Hero).unwrap();
    assert_eq!(scene.mirror.sync(&scene.game, &mut scene.view).unwrap_err().kind(), ErrorKind::DuplicateName);
    assert!(scene.view.has::<Hero>(scene.twin(hero)));
    assert_eq!(scene.mirror.sync(&scene.game, &mut World::new()).unwrap_err().kind(), ErrorKind::WrongWorld);
    scene.view.shut_down().unwrap();
    assert_eq!(scene.mirror.sync(&scene.game, &mut scene.view).unwrap_err().kind(), ErrorKind::ShutDown);
}

#[test]
fn the_sync_after_a_panic_does_the_rest() {
    #[derive(Component, PartialEq)]
    #[heddle(on_destroy = |_, hook| assert!(hook.singleton::<bool>().is_none()))]
    struct Brittle(bool);
    impl Clone for Brittle {
        fn clone(&self) -> Self {
            assert!(self.0);
            Self(true)
        }
    }

    let mut scene = Scene::with(|mirror| mirror.component::<Brittle>());
    let shown = scene.view.collector(Filter::new().all_of::<Pos>());
    let entities = scene.game.spawn_batch([true, false, true].map(|can_clone| (Pos(1), Brittle(can_clone))));
    assert!(catch_unwind(AssertUnwindSafe(|| scene.sync())).is_err());
    assert_eq!(shown.flush(&mut scene.view).unwrap().members().len(), 3);
    scene.game.insert(entities[1], Brittle(true)).unwrap();
    scene.sync();
    assert_eq!(scene.view.query::<&Brittle>().count(), 3);

    scene.game.clear().unwrap();
    scene.view.set_singleton(true);
    assert!(catch_unwind(AssertUnwindSafe(|| scene.sync())).is_err());
    scene.view.remove_singleton::<bool>().unwrap();
    scene.sync();
    assert_eq!(scene.view.len(), 3);
}
