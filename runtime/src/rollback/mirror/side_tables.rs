//! Mirrors what lies beside the components: parent links, edges and names.
//!
//! A link or an edge between two twins is the mirror's. One that touches any other entity is the view's own, and stays.

use super::twins::Twins;
use crate::base::Error;
use crate::world::World;
use heddle_storage::{Entity, OnTargetGone, Relation};

/// Gives each twin the parent that its entity has, and orders the children alike.
pub(super) fn sync_parents(source: &World, view: &mut World, twins: &Twins) -> Result<(), Error> {
    if source.side.hierarchy.is_unused() && view.side.hierarchy.is_unused() {
        return Ok(());
    }
    // From the roots down, so that no link closes a cycle with one that has yet to be corrected.
    let mut parents = Vec::new();
    for pair in twins.iter() {
        if source.parent(pair.entity).and_then(|parent| twins.to_view(parent)).is_none() {
            if view.parent(pair.twin).is_some_and(|parent| twins.is_twin(parent)) {
                view.remove_parent(pair.twin)?;
            }
            parents.push((pair.entity, pair.twin));
        }
    }
    while let Some((parent, twin)) = parents.pop() {
        let first_child = parents.len();
        parents.extend(source.children(parent).filter_map(|child| Some((child, twins.to_view(child)?))));
        let children = &parents[first_child..];
        // A link can only be made at the end of the list, so all from the first that is out of place are linked again.
        let mut shown = view.children(twin);
        let in_place = children.iter().take_while(|(_, child)| shown.any(|other| other == *child)).count();
        drop(shown);
        for &(_, child) in &children[in_place..] {
            view.set_parent(child, twin)?;
        }
    }
    Ok(())
}

/// Takes from `doomed` those of its children that are twins, so that they do not die with it.
pub(super) fn release_children(view: &mut World, doomed: Entity, twins: &Twins) -> Result<(), Error> {
    let children: Vec<_> = view.children(doomed).filter(|&child| twins.is_twin(child)).collect();
    for child in children {
        view.remove_parent(child)?;
    }
    Ok(())
}

/// What a mirror does for one relation, with the type erased.
pub(super) struct MirroredRelation {
    pub(super) sync: fn(&World, &mut World, &Twins) -> Result<(), Error>,
    /// Removes the edges along which the despawn of a doomed twin would cascade to other twins.
    pub(super) release_sources: fn(&mut World, Entity, &Twins) -> Result<(), Error>,
}

impl MirroredRelation {
    pub(super) fn of<R: Relation + Clone + PartialEq>() -> Self {
        Self { sync: sync_edges::<R>, release_sources: release_sources::<R> }
    }
}

fn release_sources<R: Relation>(view: &mut World, doomed: Entity, twins: &Twins) -> Result<(), Error> {
    if R::ON_TARGET_GONE == OnTargetGone::Despawn {
        let sources: Vec<_> = view.sources::<R>(doomed).filter(|&source| twins.is_twin(source)).collect();
        for source in sources {
            view.unrelate::<R>(source, doomed)?;
        }
    }
    Ok(())
}

/// The edges that the twins should have, in their order.
fn wanted_edges<'a, R: Relation>(source: &'a World, twins: &'a Twins) -> impl Iterator<Item = (Entity, Entity, &'a R)> {
    source.related::<R>().iter().filter_map(|(from, to, data)| Some((twins.to_view(from)?, twins.to_view(to)?, data)))
}

/// The edges that the twins have, in their order.
fn shown_edges<'a, R: Relation>(view: &'a World, twins: &'a Twins) -> impl Iterator<Item = (Entity, Entity, &'a R)> {
    view.related::<R>().iter().filter(|&(from, to, _)| twins.is_twin(from) && twins.is_twin(to))
}

/// Whether the source has the edge that this one of the view stands for.
fn is_wanted<R: Relation>(source: &World, twins: &Twins, (from, to): (Entity, Entity)) -> bool {
    match (twins.to_source(from), twins.to_source(to)) {
        (Some(from), Some(to)) => source.related::<R>().contains(from, to),
        _ => false,
    }
}

fn ends<R>((from, to, _): (Entity, Entity, &R)) -> (Entity, Entity) {
    (from, to)
}

fn sync_edges<R: Relation + Clone + PartialEq>(source: &World, view: &mut World, twins: &Twins) -> Result<(), Error> {
    if wanted_edges::<R>(source, twins).eq(shown_edges::<R>(view, twins)) {
        return Ok(());
    }
    let lost: Vec<_> =
        shown_edges::<R>(view, twins).map(ends).filter(|&edge| !is_wanted::<R>(source, twins, edge)).collect();
    for (from, to) in lost {
        view.unrelate::<R>(from, to)?;
    }
    for (from, to, data) in wanted_edges::<R>(source, twins) {
        if view.related::<R>().get(from, to) != Some(data) {
            view.relate(from, to, data.clone())?;
        }
    }
    if !wanted_edges::<R>(source, twins).map(ends).eq(shown_edges::<R>(view, twins).map(ends)) {
        reorder_edges::<R>(source, view, twins);
    }
    view.settle()
}

/// Puts the twins' edges in the source's order, and the view's own after them. No edge comes or goes, so no event is sent.
fn reorder_edges<R: Relation + Clone>(source: &World, view: &mut World, twins: &Twins) {
    let shown = view.related::<R>();
    // Handlers may have added or removed edges meanwhile. Those are left for the next sync.
    let mirrored = wanted_edges::<R>(source, twins).filter(|&(from, to, _)| shown.contains(from, to));
    let others = shown.iter().filter(|&edge| !is_wanted::<R>(source, twins, ends(edge)));
    let (pairs, values): (Vec<_>, Vec<_>) =
        mirrored.chain(others).map(|(from, to, data)| ((from, to), data.clone())).unzip();
    let (table, effects) = view.edge_table::<R>();
    table.restore(&pairs, &values, None, effects.store);
}

/// Gives each twin the name of its entity. It is an error if one of the view's own entities has that name.
pub(super) fn sync_names(source: &World, view: &mut World, twins: &Twins) -> Result<(), Error> {
    // Wrong names are freed first, since two entities may have swapped theirs.
    let is_wrong = |name: &str, twin| twins.to_source(twin).is_some_and(|entity| source.name(entity) != Some(name));
    let misnamed: Vec<_> =
        view.side.names.iter().filter(|(name, twin)| is_wrong(name, *twin)).map(|(_, twin)| twin).collect();
    for twin in misnamed {
        view.remove_name(twin)?;
    }
    for (name, entity) in source.side.names.iter() {
        if let Some(twin) = twins.to_view(entity)
            && view.name(twin).is_none()
        {
            view.set_name(twin, name)?;
        }
    }
    Ok(())
}
