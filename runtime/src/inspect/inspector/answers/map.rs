//! The entities as points, placed by two of their fields and coloured by a third.

use super::Scene;
use super::list::Search;
use crate::base::printable;
use crate::inspect::inspector::desk::Answer;
use crate::inspect::inspector::fields;
use crate::inspect::inspector::request::{FieldKey, Look};
use heddle_storage::Entity;
use serde_json::{Value, json};
use std::collections::BTreeMap;

/// Of more entities than this, a sample is drawn.
const MOST_POINTS: usize = 5000;
/// How many fields of one type are offered.
const MOST_CHOICES: usize = 12;

/// The fields that can be chosen, going by one value of each type. A type with no fields stands for having it.
fn choices(scene: &Scene<'_>) -> Vec<Value> {
    let store = &scene.world.store;
    let mut first_holders = BTreeMap::new();
    for table in store.filled_tables().chain(store.filled_sets()) {
        for column in table.columns() {
            first_holders
                .entry(scene.registry.component_name(column.ty()))
                .or_insert((table.entities()[0], column.ty()));
        }
    }
    let mut choices = Vec::new();
    for (name, (entity, ty)) in first_holders {
        let Some(seen) = scene.registry.component_of(scene.world, entity, ty) else { continue };
        let fields = fields::of(&seen);
        if fields.is_empty() {
            let key = FieldKey { type_name: name.clone(), path: Vec::new() };
            choices.push(json!({"key": key, "type": printable(&name), "label": "", "isNumber": false}));
        }
        for field in fields.into_iter().take(MOST_CHOICES) {
            choices.push(json!({"key": field.key, "type": printable(&name), "label": printable(field.label), "isNumber": field.number.is_some()}));
        }
    }
    choices
}

pub(super) fn points(look: &Look, scene: &Scene<'_>) -> Answer {
    let mut answer = json!({"choices": choices(scene), "count": 0, "points": []});
    let with_type =
        |key: &Option<FieldKey>| key.clone().and_then(|key| Some((scene.type_named(&key.type_name)?, key.path)));
    let (Some(x), Some(y), colour) = (with_type(&look.x), with_type(&look.y), with_type(&look.colour)) else {
        return Ok(answer);
    };

    let mut entities = Vec::new();
    let store = &scene.world.store;
    Search::of(look, scene)?.for_each(scene, |entity| {
        if store.has(entity, x.0) && (x.0 == y.0 || store.has(entity, y.0)) {
            entities.push(entity);
        }
    });
    answer["count"] = entities.len().into();
    // The sample goes by slots, so that it is the same from one tick to the next.
    let share = (MOST_POINTS as f64 / entities.len().max(1) as f64).min(1.0);
    let is_drawn = |entity: &Entity| f64::from(entity.slot().wrapping_mul(0x9e37_79b9)) <= share * f64::from(u32::MAX);
    let drawn = entities.into_iter().filter(|entity| is_drawn(entity) || Some(*entity) == look.entity);

    let read = |entity, (ty, path): &(_, Vec<usize>)| {
        let seen = scene.registry.component_of(scene.world, entity, *ty)?;
        if seen.is_tag() { Some((seen.name, None)) } else { fields::at(&seen, path).or(Some((seen.name, None))) }
    };
    let number = |entity, field| read(entity, field)?.1.filter(|number| number.is_finite());
    let points = drawn.take(2 * MOST_POINTS).filter_map(|entity| {
        let shade = colour.as_ref().and_then(|field| read(entity, field));
        let shade = shade.map(|(text, number)| number.map_or_else(|| super::brief(&text).into(), Value::from));
        Some(json!([entity, number(entity, &x)?, number(entity, &y)?, shade]))
    });
    answer["points"] = points.collect();
    Ok(answer)
}
