//! Loads into a populated world.

use crate::sim::{Burning, Hp, Label, Sim, Target, describe, registry};
use crate::{FORMATS, fails_with};
use heddle_ecs::prelude::*;
use heddle_ecs::{OnMismatch, OutsideReferences};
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

/// A map is keyed by two entities outside the save, by one inside it, and by the null handle.
#[test]
fn outside_references_are_lost_with_a_report_or_kept_or_stay_distinct() {
    #[derive(Clone, serde::Serialize, serde::Deserialize)]
    struct Threat(BTreeMap<Entity, u8>);
    crate::components!(Threat);
    let mut registry = Registry::new();
    registry.component::<Threat>("threat").saved();
    for format in FORMATS {
        let mut world = World::new();
        let [a, b, guard] = [(); 3].map(|()| world.spawn(()));
        world.insert(guard, Threat(BTreeMap::from([(a, 1), (b, 2), (guard, 3), (Entity::NULL, 4)]))).unwrap();
        let save = world.save_entities(&registry, &[guard], format).unwrap();
        let merge = |world: &mut World, outside| {
            let merged = world.merge_checked(&registry, &save, outside, OnMismatch::Report).unwrap();
            let copy = merged.get(guard).unwrap();
            (copy, world.get::<Threat>(copy).unwrap().0.clone(), merged.report().to_string())
        };

        let (copy, threat, report) = merge(&mut world, OutsideReferences::Keep);
        assert_eq!(threat, BTreeMap::from([(a, 1), (b, 2), (copy, 3), (Entity::NULL, 4)]));
        assert_eq!(report, "nothing is amiss");

        let (_, threat, report) = merge(&mut world, OutsideReferences::Null);
        assert!(threat.len() == 2 && report.contains("a reference in `threat`"), "{report}");

        let (copy, threat, _) = merge(&mut world, OutsideReferences::Distinct);
        assert_eq!(threat.len(), 4);
        assert!(threat.keys().all(|&key| world.is_alive(key) == (key == copy)));

        // In an empty world the copy takes the handle that `a` had.
        let (copy, threat, report) = merge(&mut World::new(), OutsideReferences::Keep);
        assert_eq!((copy, threat[&copy], threat.len()), (a, 3, 4));
        assert!(report.contains("a reference in `threat`"));

        let count = world.len();
        fails_with(world.merge_checked(&registry, &save, OutsideReferences::Null, OnMismatch::Refuse), "`threat`");
        assert_eq!(world.len(), count);
    }
}
