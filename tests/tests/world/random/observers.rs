//! Neither the route of a change, nor whoever watches it, nor `shrink`, reaches ids, order or values.

use super::model::Model;
use super::script::{Op, Round, any_script};
use super::{any_route, check, direct};
use crate::support::*;
use heddle_ecs::prelude::*;
use heddle_ecs::{Collector, CollectorOptions};
use proptest::prelude::*;

/// Every entity in iteration order with its values, and the order of the packed views.
fn contents(world: &World) -> impl PartialEq + std::fmt::Debug + use<> {
    let everyone = Filter::new().include_disabled();
    let query = world.query::<(Entity, Option<&Pos>, Option<&Vel>, Option<&Hp<PACKED>>)>().matching(&everyone);
    let rows =
        Vec::from_iter(query.iter().map(|(entity, pos, vel, hp)| (entity, pos.copied(), vel.copied(), hp.copied())));
    (rows, world.packed::<Hp<PACKED>>().owners().to_vec(), world.packed::<Fly>().owners().to_vec())
}

fn observe(world: &mut World, subscribers: bool, collector: bool) -> Option<Collector> {
    if subscribers {
        world.subscribe_component::<Hp<PACKED>>(|_, _| {}).keep();
        world.subscribe_component::<Pos>(|_, _| {}).keep();
    }
    collector.then(|| world.collector(CollectorOptions::new(Filter::new()).watch_all()))
}

/// A script played by any route, with or without idle subscribers and a collector, leaves what direct calls, one by
/// one, leave in a world that nobody watches or shrinks.
#[test]
fn routes_idle_observers_and_shrinking_change_no_id_or_order() {
    let direct = direct();
    check(128, (any_script(20), any_route(), any::<[bool; 2]>()), |(script, route, [subscribers, collector])| {
        let (mut plain, mut plain_model) = (World::new(), Model::default());
        let (mut world, mut model) = (World::new(), Model::default());
        let _collector = observe(&mut world, subscribers, collector);
        for round in script {
            model.play(&round, &route, &mut world);
            let ops = round.ops.into_iter().filter(|op| !matches!(op, Op::Shrink)).collect();
            plain_model.play(&Round { ops, ..round }, &direct, &mut plain);
            assert_eq!((&model.handles, contents(&world)), (&plain_model.handles, contents(&plain)));
        }
    });
}
