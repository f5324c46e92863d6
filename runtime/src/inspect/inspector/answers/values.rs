//! The selected entity and the singletons, field by field, and the past of one field.

use super::{PAGE, Scene, Sources, brief};
use crate::base::printable;
use crate::inspect::inspector::fields::{self, MOST_FIELDS};
use crate::inspect::inspector::request::{FieldKey, Look};
use crate::state::Seen;
use heddle_storage::{Direction, Entity, Mask};
use serde_json::{Value, json};

fn value(seen: &Seen<'_>, scene: &Scene<'_>) -> Value {
    let fields = fields::of(seen);
    let is_tree = seen.tree().is_some();
    let note = match fields.len() {
        0 if seen.is_tag() => None,
        0 if seen.is_saved() => Some("It is too large to show."),
        0 => Some("To show it, register its type as saved, or call Registry::show."),
        MOST_FIELDS => Some("Only its first fields are listed."),
        _ => None,
    };
    let references = if is_tree { seen.references() } else { Vec::new() };
    let fields = fields.into_iter().map(|field| {
        let reference = references.iter().find(|entity| **entity != Entity::NULL && entity.to_string() == field.text);
        json!({"key": field.key, "label": field.label, "text": field.text, "link": reference.map(|&entity| scene.link(entity))})
    });
    json!({
        "name": printable(&seen.name),
        "isState": seen.is_state(),
        "isEditable": is_tree && !seen.is_state(),
        "fields": Value::from_iter(fields),
        "note": note,
    })
}

pub(super) fn singletons(scene: &Scene<'_>) -> Value {
    json!({"values": Value::from_iter(scene.registry.singletons_of(scene.world).iter().map(|seen| value(seen, scene)))})
}

pub(super) fn entity(entity: Entity, scene: &Scene<'_>) -> Value {
    let Scene { world, registry, .. } = *scene;
    let edges = registry.edges_of(world, entity, PAGE).into_iter().map(|edges| {
        let first = edges.first.iter().map(|(other, data)| {
            json!({"other": scene.link(*other), "data": data.text().filter(|_| !data.is_tag()).as_deref().map(brief)})
        });
        let way = if edges.direction == Direction::Outgoing { "to" } else { "from" };
        json!({"title": printable(format_args!("{} {way}", edges.relation)), "count": edges.count, "first": Value::from_iter(first)})
    });
    let mask = world.mask(entity).ok().filter(|&mask| mask != Mask::ALL);
    json!({
        "link": scene.link(entity),
        "isAlive": world.is_alive(entity),
        "isEnabled": world.is_enabled(entity),
        "mask": mask,
        "values": Value::from_iter(registry.components_of(world, entity).iter().map(|seen| value(seen, scene))),
        "parent": world.parent(entity).map(|parent| scene.link(parent)),
        "children": Value::from_iter(world.children(entity).take(PAGE).map(|child| scene.link(child))),
        "childCount": world.children(entity).count(),
        "edges": Value::from_iter(edges),
    })
}

/// The field's value before each kept tick, and its last change up to the moment that is looked at.
pub(super) fn past_of(field: &FieldKey, look: &Look, scene: &Scene<'_>, sources: &Sources<'_>) -> Value {
    let samples = Vec::from_iter(sources.history.snapshots().map(|(tick, snapshot)| {
        let seen = scene.registry.in_snapshot(snapshot, look.entity, &field.type_name);
        (tick, seen.and_then(|seen| fields::at(&seen, &field.path)))
    }));
    let text = |place: usize| samples[place].1.as_ref().map(|(text, _)| text);
    let is_shown = |&place: &usize| look.tick.is_none_or(|shown| samples[place].0 <= shown);
    let kept_change = (1..samples.len()).rev().filter(is_shown).find(|&place| text(place - 1) != text(place));
    let kept_change = kept_change.map(|place| samples[place - 1].0);

    let change = match (sources.watch.and_then(|watch| watch.last_change(field, look.tick)), kept_change) {
        (Some((tick, writer)), kept) if kept.is_none_or(|kept| kept <= *tick) => {
            json!({"tick": tick, "writer": printable(writer)})
        }
        (_, Some(tick)) => {
            let values = fields::values_of(scene.world, look.entity, scene.registry);
            let ty = values.iter().find(|seen| seen.name == field.type_name).map(|seen| seen.value.item_type());
            let suspects = ty.into_iter().flat_map(|ty| sources.writers.of_type(ty)).map(printable);
            json!({"tick": tick, "suspects": Value::from_iter(suspects)})
        }
        (_, None) => Value::Null,
    };
    let samples = samples.iter().map(|(tick, value)| json!([tick, value.as_ref().and_then(|(_, number)| *number)]));
    json!({"samples": Value::from_iter(samples), "change": change})
}
