//! Transitive walks, and the cost of keeping a relation acyclic.

use crate::*;

#[test]
fn a_walk_gives_each_entity_its_shortest_distance() {
    let mut world = World::new();
    let [a, b, c, d, e] = spawn(&mut world);
    for (source, target) in [(a, c), (a, b), (b, d), (c, b), (d, a), (d, e)] {
        world.relate(source, target, Likes(0)).unwrap();
    }
    let likes = world.related::<Likes>();
    assert_eq!(Vec::from_iter(likes.walk_targets(a).with_distance()), [(c, 1), (b, 1), (d, 2), (e, 3)]);
    assert_eq!(Vec::from_iter(likes.walk_sources(e).with_distance()), [(d, 1), (b, 2), (a, 3), (c, 3)]);
    assert!(likes.reaches(a, a) && !likes.reaches(e, e) && !likes.reaches(e, a));
    assert_eq!(likes.walk_targets(Entity::NULL).count(), 0);
}

/// Each step joins a piece of two entities to the chain, so neither end of the new edge is bare. A check that walked
/// the chain each time would take many minutes.
#[test]
#[cfg_attr(miri, ignore)]
fn a_long_acyclic_chain_grows_from_either_end() {
    for backwards in [false, true] {
        let mut world = World::new();
        let chain = world.spawn_batch((0..100_000).map(|_| ()));
        let mut joints = Vec::from_iter((1..chain.len() - 1).step_by(2));
        if backwards {
            joints.reverse();
        }
        for index in (0..chain.len()).step_by(2).chain(joints) {
            world.relate(chain[index], chain[index + 1], After(0)).unwrap();
        }
        fails_with(world.relate(chain[chain.len() - 1], chain[0], After(0)), "cycle");
        assert!(world.related::<After>().walk_targets(chain[0]).eq(chain[1..].iter().copied()));
    }
}
