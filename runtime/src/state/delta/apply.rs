//! Applies a delta: patches the world's lists, makes a snapshot of the result, checks it, and only then restores it.

use super::Delta;
use super::bytes::DELTA;
use super::lists::{ListName, Lists, TableShape, saved_type};
use crate::state::later_events::LaterList;
use crate::state::registry::{Kind, Purpose};
use crate::state::save::{check_clock, check_names_and_links};
use crate::state::snapshot::Records;
use crate::state::{Registry, Snapshot, StateError};
use crate::world::World;
use heddle_storage::snapshot::{AnySlice, Draft, Image, RowMarks, Vacancies, Values};
use heddle_storage::{ComponentType, Entity};

impl World {
    /// Makes the world the result of `delta`, if it equals the delta's base. If not, the error is
    /// [`StateError::WrongBase`]. Nothing changes when it fails, and the time that it takes follows the world's size.
    ///
    /// It is a [restore](Self::restore), so no hook runs and no event is raised. But `Added` and `Changed` filters see
    /// the values that differ, and values that are not saved stay with their entities.
    pub fn apply_delta(&mut self, registry: &Registry, delta: &Delta) -> Result<(), StateError> {
        let mut snapshot = patched(self, registry, delta)?;
        self.check_open()?;
        // To this world a delta is an edit, so an entity that is alive before and after it stays the same entity.
        snapshot.moment.capture(self);
        // They are no part of the state, and a restore of a snapshot that lacks them would drop them.
        let waiting_edits = std::mem::take(self.edits.get_mut());
        let restored = self.restore(registry, &snapshot);
        *self.edits.get_mut() = waiting_edits;
        self.lineage.abandon_snapshots();
        restored
    }
}

fn patched(world: &World, registry: &Registry, delta: &Delta) -> Result<Snapshot, StateError> {
    let mut present = Records::default();
    present.capture(world, None, registry, Purpose::Delta)?;
    let mut lists = Lists::of_world(world, &present, registry)?;
    if lists.content_id()? != delta.base.id {
        return Err(StateError::WrongBase { base_tick: delta.base.tick, world_tick: world.tick_count() });
    }
    for (name, patch) in &delta.patches {
        let values = patch.apply(lists.get(name)?);
        lists.own(name.clone(), values.ok_or_else(|| DELTA.fault("its changes do not fit its base"))?);
    }
    if lists.content_id()? != delta.result.id {
        return Err(DELTA.fault("it does not lead to the state that it names, as when a type's fields have changed"));
    }

    let image = image(&lists, world)?;
    let records = Records { collectors: present.collectors.clone(), ..records(&lists, world, image.entities())? };
    Ok(Snapshot { is_whole: true, image, records, ..Snapshot::default() })
}

fn image(lists: &Lists<'_>, world: &World) -> Result<Image, StateError> {
    let mut draft = Draft::default();
    let shapes = lists.typed::<TableShape>(&ListName::Tables);
    // Otherwise a few bytes could have a large table copied again and again.
    if std::collections::BTreeSet::from_iter(shapes.iter().map(TableShape::key)).len() < shapes.len() {
        return Err(DELTA.fault("it lists a table twice"));
    }
    for shape in shapes {
        if !shape.types.is_sorted_by(|a, b| a < b) {
            return Err(DELTA.fault("the types of a table are out of order"));
        }
        let entities = lists.typed(&ListName::Entities(shape.key()));
        for name in &shape.types {
            let (ty, values, marks) = column(lists, &ListName::Column(shape.key(), name.clone()), entities, world)?;
            draft.add_column(ty, values, marks).map_err(|flaw| DELTA.fault(flaw))?;
        }
        draft.end_table(entities, shape.mask, shape.enabled).map_err(|flaw| DELTA.fault(flaw))?;
    }
    for list in lists.names() {
        if let ListName::Packed(name) = list {
            let owners = lists.typed(&ListName::Owners(name.clone()));
            let (ty, values, marks) = column(lists, list, owners, world)?;
            draft.add_set(ty, owners.to_vec(), values, marks).map_err(|flaw| DELTA.fault(flaw))?;
        }
    }
    let vacancies =
        Vacancies { free: lists.typed(&ListName::Free).to_vec(), retired: lists.typed(&ListName::Retired).to_vec() };
    draft.finish(vacancies, world.store.stamp()).map_err(|flaw| DELTA.fault(flaw))
}

fn copy_of(lists: &Lists<'_>, name: &ListName) -> Result<Values, StateError> {
    let values = lists.get(name)?;
    Ok(name.codec(lists.registry)?.gather(values, std::slice::from_ref(&(0..values.len()))))
}

/// The type, values and marks of the list `name`, whose values belong to `owners`.
fn column(
    lists: &Lists<'_>,
    name: &ListName,
    owners: &[Entity],
    world: &World,
) -> Result<(ComponentType, Values, Vec<RowMarks>), StateError> {
    let (key, codec) = saved_type(lists.registry, Kind::Component, name.title())?;
    let ty = lists.registry.entries[&key].component.expect("a component is registered with its type");
    let mut marks = Vec::new();
    if world.store.watches(ty) {
        let now = world.store.stamp();
        for (&owner, new_value) in owners.iter().zip(lists.all_fingerprints(name)?) {
            let is_same = |old: AnySlice<'_>| {
                codec.fingerprints(old, std::slice::from_ref(&(0..1))).is_ok_and(|old| old == [new_value])
            };
            marks.push(match world.store.marks_of(owner, ty) {
                Some(old) if world.store.values_of(owner).any(|(held, value)| held == ty && is_same(value)) => old,
                Some(old) => RowMarks { changed: now, ..old },
                None => RowMarks { added: now, changed: now, appeared: now },
            });
        }
    }
    Ok((ty, copy_of(lists, name)?, marks))
}

fn records(lists: &Lists<'_>, world: &World, living: &[Entity]) -> Result<Records, StateError> {
    let as_fault = |error| match error {
        StateError::Damaged { reason } => DELTA.fault(reason),
        other => other,
    };
    let &[seed, ticks, elapsed] = lists.typed::<u64>(&ListName::Clock) else {
        return Err(DELTA.fault("it has no clock"));
    };
    let elapsed = f64::from_bits(elapsed);
    check_clock(ticks, elapsed).map_err(as_fault)?;
    let mut records =
        Records { purpose: Purpose::Delta, world: Some(world.id()), seed, ticks, elapsed, ..Records::default() };

    let names = lists.typed::<(String, Entity)>(&ListName::Names);
    records.side.names = names.iter().map(|(name, entity)| (name.as_str().into(), *entity)).collect();
    records.side.names.sort();
    records.side.links = lists.typed(&ListName::Links).to_vec();
    let relations = lists.names().filter(|name| matches!(name, ListName::Edges(_)));
    check_names_and_links(&records.side, relations.flat_map(|name| lists.typed(name)), living).map_err(as_fault)?;

    let registry = lists.registry;
    for list in lists.names() {
        match list {
            ListName::Singleton(_) => records.singletons.push(copy_of(lists, list)?),
            ListName::Edges(name) => {
                let mut edges = registry.entries[&saved_type(registry, Kind::Relation, name)?.0].edge_list();
                let data = copy_of(lists, &ListName::EdgeData(name.clone()))?;
                edges.fill(lists.typed(list), &data).map_err(|reason| DELTA.fault(format!("`{name}`: {reason}")))?;
                records.side.edges.push(edges);
            }
            ListName::LaterEvents(name) => {
                let events = copy_of(lists, list)?;
                let due = lists.typed(&ListName::LaterTicks(name.clone())).to_vec();
                if events.len() != due.len() {
                    return Err(DELTA.fault(format!("the waiting `{name}` events and their ticks differ in number")));
                }
                records.later.0.push(LaterList::new(events, due, registry));
            }
            _ => {}
        }
    }
    Ok(records)
}
