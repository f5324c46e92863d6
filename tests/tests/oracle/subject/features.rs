//! The systems that each exercise one feature.

use super::systems::Actor;
use super::types::*;
use crate::program::*;
use heddle_ecs::prelude::*;
use heddle_ecs::{Claims, EdgeChange, EdgeEvent, EdgesMut, ParentEvent, QueryFilter, Related, Relation, Scatter};
use heddle_ecs::{SpatialIndex, SystemConfig, ValueIndex};

/// Expands to one function, since `par_propagate` cannot be called with a filter that is a type parameter.
macro_rules! feature_systems {
    ($feature:expr, $actor:expr, $OWN:literal, $F:ty) => {{
        let actor = $actor;
        if $feature == Feature::Propagate {
            let filter = actor.filter();
            IntoSystem::into_system(move |mut rows: Query<(Entity, &mut Value<$OWN>), $F>, time: Time| {
                rows.reborrow().matching(&filter).par_propagate(|parent, (entity, own)| {
                    own.0 = actor.visit(entity, own.0, parent.map_or(0, |(_, above)| above.0));
                });
                actor.finish(time)
            })
        } else if actor.script.form.is_row_system() {
            row_system::<$OWN, $F>($feature, actor)
        } else {
            query_system::<$OWN, $F>($feature, actor)
        }
    }};
}

pub fn build(feature: Feature, actor: Actor) -> SystemConfig {
    match actor.script.signature {
        _ if feature == Feature::WatchTies => watch_ties(actor),
        0 => feature_systems!(feature, actor, 0, ()),
        5 => feature_systems!(feature, actor, 3, With<Tag<HOOKED>>),
        _ => feature_systems!(feature, actor, 1, super::systems::IsTied),
    }
}

fn row_system<const OWN: Kind, F: QueryFilter>(feature: Feature, actor: Actor) -> SystemConfig {
    let filter = actor.filter();
    match feature {
        Feature::Draw => {
            let row =
                move |entity: Entity, own: &mut Value<OWN>, mut rng: Rng| actor.write(entity, own, rng.next_u64());
            each(row).filter::<F>().matching(filter).into_system()
        }
        Feature::Follow => {
            let row = move |entity: Entity,
                            own: &mut Value<OWN>,
                            plain: Related<Weight<PLAIN>>,
                            pairs: Related<Weight<PAIRING>>,
                            entities: Entities| {
                let mut seen = vec![entities.parent(entity).map_or(0, Entity::to_raw)];
                let edges = plain.edges_from(entity).map(|(target, weight)| (target, weight.0));
                for (target, weight) in edges.chain(pairs.edges_from(entity).map(|(target, weight)| (target, weight.0)))
                {
                    seen.extend([target.to_raw(), weight.to_bits().into()]);
                }
                seen.extend(plain.sources(entity).map(Entity::to_raw));
                actor.write(entity, own, digest(seen))
            };
            each(row).filter::<F>().matching(filter).into_system()
        }
        Feature::Search => {
            let row = move |entity: Entity,
                            own: &mut Value<OWN>,
                            places: SpatialIndex<Value<2>>,
                            keys: ValueIndex<Value<2>>| {
                if !own.0.is_multiple_of(SEARCHES_ONE_IN) {
                    return actor.write(entity, own, 0);
                }
                let wanted = own.0 / SEARCHES_ONE_IN;
                let mut seen = Vec::from_iter(keys.get(&key(wanted)));
                seen.extend(places.around(point(wanted)).within(SEARCH_RADIUS).map(|found| found.entity));
                seen.extend(places.around(point(wanted)).k_nearest(SEARCH_COUNT).iter().map(|found| found.entity));
                actor.write(entity, own, digest(seen.into_iter().map(Entity::to_raw)))
            };
            each(row).filter::<F>().matching(filter).into_system()
        }
        _ => {
            let row = move |entity: Entity, own: &Value<OWN>, edges: EdgesMut<Weight<PLAIN>>| {
                let value = actor.visit(entity, own.0, 0);
                for (_, weight) in edges {
                    weight.0 = reweighed(weight.0, value);
                }
                actor.row_result(entity, value)
            };
            each(row).filter::<F>().matching(filter).into_system()
        }
    }
}

fn query_system<const OWN: Kind, F: QueryFilter>(feature: Feature, actor: Actor) -> SystemConfig {
    let filter = actor.filter();
    match feature {
        Feature::Sum => {
            IntoSystem::into_system(move |rows: Query<(Entity, &Value<OWN>), F>, notes: Res<Notes>, time: Time| {
                let mut rows = rows.read_only().matching(&filter);
                let (slope, offset) =
                    rows.par_reduce(|(entity, own)| line(actor.visit(entity, own.0, 0)), chain).unwrap_or_default();
                notes.add(&actor.name, vec![slope, offset]);
                let sum = rows.par_reduce(|(_, own)| float(own.0), |a, b| a + b).unwrap_or_default();
                notes.add_unmodelled(&actor.name, vec![sum.to_bits().into()]);
                actor.finish(time)
            })
        }
        Feature::Emit => IntoSystem::into_system(
            move |rows: Query<(Entity, &Value<OWN>), F>, mut flows: ResMut<Scatter<f32>>, time: Time| {
                rows.read_only().matching(&filter).par_emit(&mut flows, |(entity, own), flows| {
                    let value = actor.visit(entity, own.0, 0);
                    flows.emit(pick(&actor.founders, value), float(value));
                });
                actor.finish(time)
            },
        ),
        Feature::Absorb => IntoSystem::into_system(
            move |mut rows: Query<&mut Value<OWN>, F>,
                  mut flows: ResMut<Scatter<f32>>,
                  notes: Res<Notes>,
                  time: Time| {
                let mut rows = rows.reborrow().matching(&filter);
                let dropped = rows.par_absorb(&mut flows, |own, flow| own.0 = absorbed(own.0, flow));
                notes.add(&actor.name, vec![dropped as u64]);
                actor.finish(time)
            },
        ),
        Feature::Claim => claim::<OWN, F>(actor),
        _ => IntoSystem::into_system(
            move |rows: Query<Entity, (With<Value<OWN>>, F)>, mut rng: Rng, notes: Res<Notes>, time: Time| {
                let mut rows = rows.read_only().matching(&filter);
                let mut ids = Vec::from_iter(rows.in_random_order(&mut rng).map(Entity::to_raw));
                notes.add_unmodelled(&actor.name, ids.clone());
                ids.sort_unstable();
                notes.add(&actor.name, ids);
                actor.finish(time)
            },
        ),
    }
}

fn claim<const OWN: Kind, F: QueryFilter>(actor: Actor) -> SystemConfig {
    let filter = actor.filter();
    IntoSystem::into_system(
        move |mut rows: Query<(Entity, &mut Value<OWN>), F>,
              mut drawn: Local<Claims<u64>>,
              mut ranked: Local<Claims<u64, u64>>,
              mut rng: Rng,
              notes: Res<Notes>,
              time: Time| {
            let mut rows = rows.reborrow().matching(&filter);
            rows.par_bid(&mut drawn, |(_, own)| Some(own.0 % SEATS));
            let lucky = drawn.settle(&mut rng, seat_capacity).winners().map(|(winner, _)| winner.to_raw()).collect();
            notes.add_unmodelled(&actor.name, lucky);

            rows.par_bid_with_priority(&mut ranked, |(entity, own)| {
                Some((own.0 % SEATS, actor.visit(entity, own.0, 0)))
            });
            rows.par_for_each_outcome(&ranked.settle(&mut rng, seat_capacity), |(entity, own), outcome| {
                own.0 = actor.visit(entity, own.0, matches!(outcome, heddle_ecs::Outcome::Won(_)).into());
            });
            actor.finish(time)
        },
    )
}

fn edge_words<R: Relation>(events: &mut Events<EdgeEvent<R>>) -> Vec<u64> {
    let changes = [EdgeChange::Added, EdgeChange::Changed, EdgeChange::Removed];
    let number = |change| changes.iter().position(|&other| other == change).unwrap() as u64;
    events.read().flat_map(|event| [event.source.to_raw(), event.target.to_raw(), number(event.change)]).collect()
}

type EdgeEvents<'w, const TIE: Tie> = Events<'w, EdgeEvent<Weight<TIE>>>;

fn watch_ties(actor: Actor) -> SystemConfig {
    IntoSystem::into_system(
        move |mut edges: (EdgeEvents<0>, EdgeEvents<1>, EdgeEvents<2>, EdgeEvents<3>),
              mut links: Events<ParentEvent>,
              notes: Res<Notes>,
              time: Time| {
            notes.add(&actor.name, edge_words(&mut edges.0));
            notes.add(&actor.name, edge_words(&mut edges.1));
            notes.add(&actor.name, edge_words(&mut edges.2));
            notes.add(&actor.name, edge_words(&mut edges.3));
            let entities = links.read().flat_map(|event| [Some(event.child), event.old, event.new]);
            notes.add(&actor.name, entities.map(|entity| entity.map_or(0, Entity::to_raw)).collect());
            actor.finish(time)
        },
    )
}
