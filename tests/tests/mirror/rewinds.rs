//! What a rewind of the source does to the view.

use super::*;
use heddle_ecs::{EdgeChange, EdgeEvent};

#[test]
fn a_collector_of_the_view_sees_the_hero_return_and_the_bullet_go() {
    let (mut scene, registry) = (Scene::new(), registry());
    let shown = scene.view.collector(Filter::new().all_of::<Pos>());
    let hero = scene.game.spawn(Hero);
    let before = scene.game.snapshot(&registry).unwrap();
    scene.sync();

    scene.game.despawn(hero).unwrap();
    let bullet = scene.game.spawn((Bullet(1), Pos(0)));
    scene.sync();
    let bullet_twin = scene.twin(bullet);
    assert_eq!(shown.flush(&mut scene.view).unwrap().members(), [bullet_twin]);

    scene.game.restore(&registry, &before).unwrap();
    scene.sync();
    let hero_twin = scene.twin(hero);
    let lists = shown.flush(&mut scene.view).unwrap();
    assert_eq!((lists.entered(), lists.left()), (&[hero_twin][..], &[bullet_twin][..]));
    assert_eq!(scene.mirror.to_view(bullet), None);
}

#[test]
fn sparks_in_the_view_change_no_id_and_no_hash() {
    let registry = registry();
    let mut scene = Scene::new();
    let mut unwatched = World::new();
    for number in 0..5 {
        assert_eq!(scene.game.spawn(Bullet(number)), unwatched.spawn(Bullet(number)));
        scene.sync();
        scene.view.spawn_batch([Pos(1), Pos(2), Pos(3)]);
        assert_eq!(scene.game.state_hash(&registry).unwrap(), unwatched.state_hash(&registry).unwrap());
    }
    assert_eq!(scene.view.query::<&Pos>().count(), 15);
}

#[test]
fn a_rewind_that_ends_in_the_same_state_does_nothing_to_the_view() {
    let (mut scene, registry) = (Scene::new(), registry());
    let hero = scene.game.spawn(Hero);
    let before = scene.game.snapshot(&registry).unwrap();
    let play = |game: &mut World| {
        game.get_mut::<Pos>(hero).unwrap().0 += 1;
        game.spawn((Bullet(1), Pos(0)));
    };
    play(&mut scene.game);
    scene.sync();
    let shown = scene.view.collector(Filter::new().all_of::<Pos>());
    shown.flush(&mut scene.view).unwrap();

    scene.game.restore(&registry, &before).unwrap();
    play(&mut scene.game);
    scene.sync();
    let lists = shown.flush(&mut scene.view).unwrap();
    assert_eq!([lists.entered(), lists.left(), lists.changed()].concat(), []);
}

/// Whether what `second` spawns after a rewind gets the twin of the bullet that had its handle.
fn inherits_the_twin(mut scene: Scene, second: impl FnOnce(&mut World) -> Entity) -> bool {
    let registry = registry();
    let before = scene.game.snapshot(&registry).unwrap();
    let bullet = scene.game.spawn((Bullet(1), Pos(0)));
    scene.sync();
    let twin = scene.twin(bullet);

    scene.game.restore(&registry, &before).unwrap();
    let heir = second(&mut scene.game);
    assert!(scene.game.is_alive(bullet));
    scene.sync();
    assert_eq!(scene.view.len(), 3 + scene.game.len());
    scene.twin(heir) == twin
}

#[test]
fn another_kind_of_entity_with_a_reused_handle_gets_a_fresh_twin() {
    assert!(!inherits_the_twin(Scene::new(), |game| game.spawn(Hero)));
    assert!(!inherits_the_twin(Scene::new(), |game| game.spawn(Pos(0))));
    assert!(inherits_the_twin(Scene::new(), |game| game.spawn((Bullet(1), Pos(5)))));
}

#[test]
fn a_key_tells_entities_apart_whatever_their_handles_and_types() {
    let keyed = || Scene::with(|mirror| mirror.identified_by(|bullet: &Bullet| bullet.0));
    assert!(!inherits_the_twin(keyed(), |game| game.spawn((Bullet(2), Pos(0)))));
    assert!(inherits_the_twin(keyed(), |game| game.spawn(Bullet(1))));
    assert!(inherits_the_twin(keyed(), |game| game.spawn_batch([Bullet(2), Bullet(1)])[1]));
}

#[test]
fn an_entity_that_is_older_than_the_rewind_keeps_its_twin_whatever_changes() {
    let (mut scene, registry) = (Scene::new(), registry());
    let entity = scene.game.spawn(Bullet(1));
    let before = scene.game.snapshot(&registry).unwrap();
    scene.sync();
    let twin = scene.twin(entity);
    scene.game.despawn(entity).unwrap();
    scene.game.restore(&registry, &before).unwrap();
    scene.game.remove::<Bullet>(entity).unwrap();
    scene.game.insert(entity, Hero).unwrap();
    scene.sync();
    assert_eq!(scene.twin(entity), twin);
}

#[test]
fn another_world_can_take_the_place_of_the_source() {
    let (mut scene, registry) = (Scene::new(), registry());
    let hero = scene.game.spawn(Hero);
    let before = scene.game.snapshot(&registry).unwrap();
    scene.game.spawn(Bullet(1));
    scene.sync();
    let twin = scene.twin(hero);

    scene.game = World::new();
    scene.game.restore(&registry, &before).unwrap();
    scene.sync();
    assert_eq!((scene.twin(hero), scene.view.len()), (twin, 4));
}

#[test]
fn edges_keep_the_order_of_the_source_and_only_the_one_that_differs_is_announced() {
    let (mut scene, registry) = (Scene::new(), registry());
    let holder = scene.game.spawn(());
    let a = scene.game.spawn(Hero);
    let b = scene.game.spawn(Bullet(0));
    let c = scene.game.spawn(Pos(0));
    scene.game.relate_batch([c, a, b].map(|item| (item, holder, HeldBy(0)))).unwrap();
    scene.sync();
    let held = |scene: &Scene| {
        let twins = scene.view.sources::<HeldBy>(scene.twin(holder));
        Vec::from_iter(twins.map(|twin| scene.mirror.to_source(twin).unwrap()))
    };

    scene.game.unrelate::<HeldBy>(a, holder).unwrap();
    scene.game.relate(a, holder, HeldBy(0)).unwrap();
    scene.sync();
    assert_eq!(held(&scene), [c, b, a]);

    let before = scene.game.snapshot(&registry).unwrap();
    scene.game.unrelate::<HeldBy>(c, holder).unwrap();
    scene.sync();
    scene.view.set_singleton(Vec::<(Entity, EdgeChange)>::new());
    let _listening = scene.view.subscribe(|view, event: &EdgeEvent<HeldBy>| {
        view.singleton_mut::<Vec<(Entity, EdgeChange)>>().unwrap().push((event.source, event.change));
    });
    scene.game.restore(&registry, &before).unwrap();
    scene.sync();
    assert_eq!(held(&scene), [c, b, a]);
    assert_eq!(*scene.view.singleton::<Vec<(Entity, EdgeChange)>>().unwrap(), [(scene.twin(c), EdgeChange::Added)]);
}
