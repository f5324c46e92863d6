//! How types tell which entities they hold, and what happens if they do not.

use crate::fails_with;
use heddle_ecs::prelude::*;
use heddle_ecs::{MapEntities, Relation, StateError};
use serde::{Deserialize, Serialize};
use std::collections::{BTreeMap, HashSet};
use std::sync::Arc;

/// Clones a root that has `make(its child)`. Returns the copy's value, the original child and the copy's.
fn clone_with<T: Component + Clone>(
    registry: &Registry,
    make: impl Fn(Entity) -> T,
) -> Result<(T, Entity, Entity), StateError> {
    let mut world = World::new();
    let child = world.spawn(());
    let root = world.spawn(make(child));
    world.set_parent(child, root)?;
    let copy = world.clone_tree(registry, root)?;
    Ok((world.get::<T>(copy)?.clone(), child, world.children(copy).next().unwrap()))
}

#[track_caller]
fn assert_follows<T: Component + Clone + PartialEq + std::fmt::Debug>(registry: &Registry, make: impl Fn(Entity) -> T) {
    let (value, _, copied_child) = clone_with(registry, &make).unwrap();
    assert_eq!(value, make(copied_child));
}

#[test]
fn a_derived_component_follows_entities_in_containers_variants_and_nested_types() {
    #[derive(MapEntities, Clone, Debug, PartialEq)]
    enum Order<T> {
        Wait(std::time::Duration),
        Attack { target: T },
    }
    #[derive(Component, Clone, Debug, PartialEq)]
    struct Mind {
        threat: BTreeMap<Entity, f32>,
        seen: HashSet<Entity>,
        route: [(u8, Option<Box<Entity>>); 1],
        orders: Vec<Order<Entity>>,
        home: std::path::PathBuf,
    }
    let mut registry = Registry::new();
    registry.add::<Mind>();
    assert_follows(&registry, |entity| Mind {
        threat: BTreeMap::from([(entity, 1.0), (Entity::NULL, 2.0)]),
        seen: HashSet::from([entity]),
        route: [(1, Some(Box::new(entity)))],
        orders: vec![Order::Wait(Default::default()), Order::Attack { target: entity }],
        home: "here".into(),
    });
}

#[test]
fn a_derived_component_with_a_field_that_cannot_be_followed_is_refused_until_it_says_how() {
    #[derive(Component, Clone, Debug)]
    struct Shared(#[allow(dead_code)] Arc<Entity>);
    #[derive(Component, Clone, Debug, PartialEq)]
    struct Told(Arc<Entity>);
    impl MapEntities for Told {
        fn map_entities(&mut self, map: &mut dyn FnMut(Entity) -> Entity) {
            self.0 = Arc::new(map(*self.0));
        }
    }
    let mut registry = Registry::new();
    registry.add::<Shared>();
    registry.add::<Told>();
    fails_with(clone_with(&registry, |entity| Shared(entity.into())), "cannot copy `Shared`");
    assert_follows(&registry, |entity| Told(entity.into()));
}

#[test]
fn a_component_written_by_hand_must_say_whether_it_is_mapped() {
    #[derive(MapEntities, Clone, Debug, PartialEq)]
    struct Follows(Entity);
    impl Component for Follows {}
    let mut registry = Registry::new();
    registry.component::<Follows>("follows");
    fails_with(clone_with(&registry, Follows), "`mapped` or `unmapped`");

    registry.component::<Follows>("follows").mapped();
    // Registering a type again keeps what was said of it.
    registry.component::<Follows>("follows");
    assert_follows(&registry, Follows);

    registry.component::<Follows>("follows").unmapped();
    let (value, original_child, _) = clone_with(&registry, Follows).unwrap();
    assert_eq!(value, Follows(original_child));
}

#[test]
fn serde_finds_an_inner_reference_that_a_saved_type_does_not_declare() {
    #[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
    struct Aim(Entity);
    impl Component for Aim {}
    #[derive(Component, Clone, Debug, Serialize, Deserialize)]
    #[heddle(saved)]
    struct Gun {
        owner: Entity,
        aim: Aim,
    }
    let mut registry = Registry::new();
    registry.component::<Aim>("aim").saved();
    registry.add::<Gun>();
    fails_with(clone_with(&registry, Aim), "cannot copy `Aim`: it refers to an entity that is copied too");
    fails_with(clone_with(&registry, |entity| Gun { owner: entity, aim: Aim(entity) }), "cannot copy `Gun`");
    assert_follows(&registry, |_| Aim(Entity::NULL));
}

#[test]
fn the_data_of_an_edge_is_mapped() {
    #[derive(MapEntities, Clone, Debug, PartialEq)]
    struct Via(Entity);
    impl Relation for Via {}
    let mut registry = Registry::new();
    registry.relation::<Via>("via").mapped();
    let mut world = World::new();
    let [root, outsider] = [(); 2].map(|()| world.spawn(()));
    world.relate(root, outsider, Via(root)).unwrap();
    let copy = world.clone_tree(&registry, root).unwrap();
    assert_eq!(world.related::<Via>().get(copy, outsider), Some(&Via(copy)));
}
