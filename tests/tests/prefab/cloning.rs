//! Clones of live trees.

use crate::{Feeds, Hp, Refs, fails_with, one, registry};
use heddle_ecs::prelude::*;
use heddle_ecs::{OnTargetGone, Prefab, Relation, Targets};

/// The references go down, up, across, to the holder itself and to an outsider, and two reach one leaf.
#[test]
fn inner_references_go_to_the_copies_and_outer_ones_stay() {
    let mut reversed = Registry::new();
    reversed.add::<Refs>();
    reversed.add::<Hp>();
    for registry in [registry(), reversed] {
        let mut world = World::new();
        let [above, outsider, root, left, right, leaf] = [0, 1, 2, 3, 4, 5].map(|n| world.spawn(Hp(n)));
        for (child, parent) in [(root, above), (left, root), (leaf, left), (right, root)] {
            world.set_parent(child, parent).unwrap();
        }
        let references = |[root, left, leaf, right]: [Entity; 4]| {
            [
                (root, Refs { one: Some(leaf), many: vec![root, outsider, above] }),
                (left, one(right)),
                (leaf, one(root)),
                (right, Refs { one: None, many: vec![leaf, Entity::NULL] }),
            ]
        };
        for (entity, refs) in references([root, left, leaf, right]) {
            world.insert(entity, refs).unwrap();
        }

        let copy = world.clone_tree(&registry, root).unwrap();

        let copies: Vec<_> = std::iter::once(copy).chain(world.descendants(copy)).collect();
        assert!(copies.iter().map(|&entity| world.get::<Hp>(entity).unwrap().0).eq([2, 3, 5, 4]));
        assert_eq!((world.len(), Vec::from_iter(world.children(above))), (10, vec![root, copy]));
        for tree in [[root, left, leaf, right], copies.try_into().unwrap()] {
            for (entity, refs) in references(tree) {
                assert_eq!(world.get::<Refs>(entity).unwrap(), &refs);
            }
        }
    }
}

/// C, A and B lie in three tables and feed their parent. A's edge is removed and made again.
#[test]
fn edges_keep_their_order_and_their_data() {
    let mut world = World::new();
    let [holder, outsider] = [(); 2].map(|()| world.spawn(()));
    let [a, b, c] = [world.spawn(Hp(1)), world.spawn(Refs::default()), world.spawn(())];
    for child in [a, b, c] {
        world.set_parent(child, holder).unwrap();
    }
    world.relate_batch([(c, 3), (a, 1), (b, 2)].map(|(source, rate)| (source, holder, Feeds { rate }))).unwrap();
    world.unrelate::<Feeds>(a, holder).unwrap();
    world.relate(a, holder, Feeds { rate: 1 }).unwrap();
    world.relate(holder, outsider, Feeds { rate: 8 }).unwrap();
    let admirer = world.spawn(());
    world.relate(admirer, holder, Feeds { rate: 9 }).unwrap();

    let copy = world.clone_tree(&registry(), holder).unwrap();

    let [a, b, c] = Vec::from_iter(world.children(copy)).try_into().unwrap();
    let feeds = world.related::<Feeds>();
    assert!(feeds.edges_to(copy).map(|(source, data)| (source, data.rate)).eq([(c, 3), (b, 2), (a, 1)]));
    assert!(feeds.sources(outsider).eq([holder, copy]));
}

#[test]
fn an_edge_to_an_outsider_follows_the_rules_of_its_relation() {
    #[derive(Clone)]
    struct Near;
    impl Relation for Near {
        const SYMMETRIC: bool = true;
    }
    #[derive(Clone)]
    struct Paired;
    impl Relation for Paired {
        const SYMMETRIC: bool = true;
        const TARGETS: Targets = Targets::One;
    }
    #[derive(Clone)]
    struct OwnedBy;
    impl Relation for OwnedBy {
        const ON_TARGET_GONE: OnTargetGone = OnTargetGone::Despawn;
    }
    let mut registry = Registry::new();
    registry.relation::<Near>("near");
    registry.relation::<Paired>("paired");
    registry.relation::<OwnedBy>("owned_by");
    let mut world = World::new();
    let [root, friend, owner] = [(); 3].map(|()| world.spawn(()));
    world.relate(friend, root, Near).unwrap();
    world.relate(friend, root, Paired).unwrap();
    world.relate(root, owner, OwnedBy).unwrap();
    let prefab = Prefab::capture(&world, &registry, root).unwrap();

    let copy = world.instantiate(&prefab, ()).unwrap().root();
    assert!(world.related::<Near>().targets(friend).eq([root, copy]));
    assert!(world.related::<Paired>().targets(friend).eq([root]));

    world.despawn(friend).unwrap();
    world.instantiate(&prefab, ()).unwrap();
    assert_eq!(world.related::<Near>().len(), 0);

    world.despawn(owner).unwrap();
    fails_with(world.instantiate(&prefab, ()), &owner.to_string());
    assert!(world.is_empty());
}

#[test]
fn a_very_deep_tree_is_cloned() {
    let mut world = World::new();
    let chain = world.spawn_batch((0..50_000).map(Hp));
    for pair in chain.windows(2) {
        world.set_parent(pair[1], pair[0]).unwrap();
    }
    let copy = world.clone_tree(&registry(), chain[0]).unwrap();
    assert!(world.descendants(copy).map(|entity| world.get::<Hp>(entity).unwrap().0).eq(1..50_000));
}
