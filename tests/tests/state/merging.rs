//! Loads into a populated world.

use crate::sim::{Burning, Hp, Label, Sim, Target, describe, registry};
use crate::{FORMATS, fails_with};
use heddle_ecs::prelude::*;
use std::collections::BTreeMap;

/// A refers to B, and C to an entity that is not saved. The three are merged twice into a populated world.
#[test]
fn merged_references_follow_their_entities() {
    for format in FORMATS {
        let (mut source, mut world, registry) = (World::new(), Sim::after(90).world, registry());
        let outsider = source.spawn(());
        let b = source.spawn((Label("b".to_owned()), Burning(4)));
        let (a, c) = (source.spawn(Target(b)), source.spawn(Target(outsider)));
        let save = source.save_entities(&registry, &[a, b, c, a], format).unwrap();
        let (before, count) = (describe(&world), world.len());

        let merges = [(); 2].map(|()| world.merge(&registry, &save).unwrap());

        assert_ne!(merges[0].get(b), merges[1].get(b));
        for merged in &merges {
            let [a, b, c] = [a, b, c].map(|saved| merged.get(saved).unwrap());
            assert_eq!(world.get::<Target>(a).unwrap().0, b);
            assert_eq!((&*world.get::<Label>(b).unwrap().0, world.get::<Burning>(b).unwrap().0), ("b", 4));
            assert_eq!(world.get::<Target>(c).unwrap().0, Entity::NULL);
        }
        assert_eq!(world.len(), count + 6);
        let after = describe(&world);
        assert!(before.lines().skip(1).take(count).all(|line| after.contains(line)));
        fails_with(world.load(&registry, &save), "use `merge`");
    }
}

#[test]
fn a_merge_remaps_singletons_keeps_links_and_is_seen_as_spawns() {
    for format in FORMATS {
        let (mut source, mut world, mut registry) = (World::new(), World::new(), registry());
        registry.singleton::<BTreeMap<Entity, u8>>("scores").saved();
        let [parent, child] = ["taken", "free"].map(|name| source.spawn_named(name, Hp(1)).unwrap());
        source.set_parent(child, parent).unwrap();
        source.set_singleton(BTreeMap::from([(child, 9u8)]));
        let native = world.spawn_named("taken", ()).unwrap();
        let collector = world.collector(Filter::new().all_of::<Hp>());

        let merged = world.merge(&registry, &source.save(&registry, format).unwrap()).unwrap();

        let [parent, child] = [parent, child].map(|saved| merged.get(saved).unwrap());
        assert_eq!(*world.singleton::<BTreeMap<Entity, u8>>().unwrap(), BTreeMap::from([(child, 9)]));
        assert_eq!((world.parent(child), world.find("free").unwrap()), (Some(parent), child));
        assert_eq!((world.find("taken").unwrap(), Vec::from_iter(merged.unnamed())), (native, vec![(parent, "taken")]));
        assert_eq!(collector.flush(&mut world).unwrap().entered(), [parent, child]);
    }
}
