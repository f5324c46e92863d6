//! Checks by a plain scan that nothing names the dead. The game has no code that tidies up after a death.

use super::pieces::{AimsAt, Armed, Blue, MemberOf, Pos, Red, Side, Squad};
use heddle_ecs::prelude::*;
use heddle_ecs::{Keyed, Relation};

pub fn dangling(world: &mut World) -> usize {
    let named = [
        ends_of_edges::<MemberOf>(world),
        ends_of_edges::<AimsAt>(world),
        ends_of_links(world),
        in_spatial_index::<Blue>(world),
        in_spatial_index::<Red>(world),
        in_value_index::<Side>(world),
        in_value_index::<Squad>(world),
    ];
    named.into_iter().flatten().filter(|entity| !world.is_alive(*entity)).count()
}

fn ends_of_edges<R: Relation>(world: &World) -> Vec<Entity> {
    world.related::<R>().iter().flat_map(|(source, target, _)| [source, target]).collect()
}

fn ends_of_links(world: &World) -> Vec<Entity> {
    let mut ends: Vec<_> = world.query::<&Armed>().iter().map(|armed| armed.turret).collect();
    for entity in world.entities() {
        ends.extend(world.parent(entity));
        ends.extend(world.children(entity));
    }
    ends
}

fn in_spatial_index<Tag: Component>(world: &mut World) -> Vec<Entity> {
    let index = world.spatial_index::<Pos, With<Tag>>();
    index.in_box([f32::MIN; 2], [f32::MAX; 2]).chain(index.unplaced().iter().copied()).collect()
}

fn in_value_index<T: Keyed<Key: Ord>>(world: &mut World) -> Vec<Entity> {
    world.value_index::<T, ()>().range(..).collect()
}
