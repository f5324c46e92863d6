//! Random edits and rewinds, against a plain scan of both worlds.

use super::*;
use heddle_ecs::{ComponentChange, Snapshot};
use std::collections::BTreeSet;

fn pick(world: &World, rng: &mut Rng) -> Entity {
    world.entities().nth(rng.range(0..world.len().max(1))).unwrap_or(Entity::NULL)
}

/// Many of these edits do not fit the world, and are refused.
fn edit(game: &mut World, rng: &mut Rng) {
    let entity = pick(game, rng);
    let other = pick(game, rng);
    let number = rng.range(0..3u32);
    match rng.range(0..26) {
        0 => _ = game.spawn(Hero),
        1 => _ = game.spawn((Bullet(number), Pos(1))),
        2 | 3 => _ = game.spawn(Pos(2)),
        4 => _ = game.despawn(entity),
        5 => _ = game.insert(entity, Pos(number as i32)),
        6 => _ = game.insert(entity, Hero),
        7 => _ = game.insert(entity, Bullet(number)),
        8 => _ = game.insert(entity, Follows(vec![other, entity])),
        9 => _ = game.insert(entity, Secret),
        10 => _ = game.remove::<Secret>(entity),
        11 => _ = game.remove_bundle::<(Hero, Pos)>(entity),
        12 => _ = game.remove_bundle::<(Bullet, Follows)>(entity),
        13 => _ = game.set_enabled(entity, number > 0),
        14 => _ = game.set_mask(entity, Mask::new(number.into())),
        15..=17 => _ = game.set_parent(entity, other),
        18 => _ = game.remove_parent(entity),
        19 | 20 => _ = game.relate(entity, other, HeldBy(number)),
        21 => _ = game.unrelate_targets::<HeldBy>(entity),
        22 => _ = game.relate(entity, other, Partner(number)),
        23 => _ = game.set_name(entity, &number.to_string()),
        24 => _ = game.remove_name(entity),
        _ => _ = game.get_mut::<Pos>(entity).map(|pos| pos.0 += 1),
    }
}

/// All that `world` holds about the entities that `id` knows, with each handle as `id` gives it.
fn scan(world: &World, id: impl Fn(Entity) -> Option<Entity>) -> Vec<String> {
    let mut lines = Vec::new();
    for entity in world.entities().filter(|&entity| id(entity).is_some()) {
        let values = (world.get::<Pos>(entity).ok(), world.has::<Hero>(entity), world.get::<Bullet>(entity).ok());
        let follows = world.get::<Follows>(entity).ok().map(|list| Vec::from_iter(list.0.iter().map(|&e| id(e))));
        let standing = (world.name(entity), world.mask(entity).unwrap(), world.is_enabled(entity));
        let children = Vec::from_iter(world.children(entity).filter_map(&id));
        lines.push(format!("{:?} {values:?} {follows:?} {standing:?} {children:?}", id(entity)));
    }
    lines.sort();
    lines.extend(scan_edges::<HeldBy>(world, &id));
    lines.extend(scan_edges::<Partner>(world, &id));
    lines
}

fn scan_edges<R: Relation + std::fmt::Debug>(world: &World, id: impl Fn(Entity) -> Option<Entity>) -> Vec<String> {
    let edges = world.related::<R>().iter();
    edges.filter_map(|(source, target, data)| Some(format!("{} {} {data:?}", id(source)?, id(target)?))).collect()
}

/// The twins that have a `Pos`, as told by events, and how many events there were.
#[derive(Default)]
struct Heard(BTreeSet<Entity>, usize);

#[test]
fn the_view_equals_a_plain_scan_after_any_edits_and_rewinds() {
    let registry = registry();
    for seed in 0..60 {
        let mut rng = Rng::from_seed(seed);
        let mut scene = match seed % 3 {
            0 => Scene::new(),
            1 => Scene::with(|mirror| mirror.interpolated::<Pos>()),
            _ => Scene::with(|mirror| mirror.identified_by(|bullet: &Bullet| bullet.0)),
        };
        scene.view.set_singleton(Heard::default());
        let _listening = scene.view.subscribe_component::<Pos>(|view, event| {
            let heard = view.singleton_mut::<Heard>().unwrap();
            heard.1 += 1;
            match event.change {
                ComponentChange::Added => assert!(heard.0.insert(event.entity)),
                ComponentChange::Changed => assert!(heard.0.contains(&event.entity)),
                ComponentChange::Removed => assert!(heard.0.remove(&event.entity)),
            }
        });
        let collector = scene.view.collector(Filter::new().all_of::<Pos>().include_disabled());
        let mut snapshots: Vec<Snapshot> = Vec::new();

        for frame in 0..120 {
            for _ in 0..rng.range(0..12) {
                match rng.range(0..24) {
                    0 | 1 => snapshots.push(scene.game.snapshot(&registry).unwrap()),
                    // Also to futures that were abandoned.
                    2 if !snapshots.is_empty() => {
                        let back = rng.range(0..snapshots.len().min(3));
                        scene.game.restore(&registry, &snapshots[snapshots.len() - 1 - back]).unwrap();
                    }
                    _ => edit(&mut scene.game, &mut rng),
                }
            }
            let hash = scene.game.state_hash(&registry).unwrap();
            scene.sync();

            let Scene { game, view, mirror } = &mut scene;
            let is_shown = |entity| game.is_alive(entity) && !game.has::<Secret>(entity);
            let expected = scan(game, |entity| is_shown(entity).then_some(entity));
            assert_eq!(scan(view, |twin| mirror.to_source(twin)), expected, "seed {seed}, frame {frame}");
            assert_eq!(view.len(), 3 + game.entities().filter(|&entity| is_shown(entity)).count());
            for entity in game.entities() {
                let there_and_back = mirror.to_view(entity).and_then(|twin| mirror.to_source(twin));
                assert_eq!(there_and_back, is_shown(entity).then_some(entity));
            }
            assert_eq!(game.state_hash(&registry).unwrap(), hash);

            let placed = BTreeSet::from_iter(view.entities().filter(|&twin| view.has::<Pos>(twin)));
            assert_eq!(view.singleton::<Heard>().unwrap().0, placed);
            assert_eq!(BTreeSet::from_iter(collector.flush(view).unwrap().members().iter().copied()), placed);

            let events = view.singleton::<Heard>().unwrap().1;
            mirror.sync(game, view).unwrap();
            assert_eq!(view.singleton::<Heard>().unwrap().1, events, "a second sync has nothing to do");
        }
    }
}
