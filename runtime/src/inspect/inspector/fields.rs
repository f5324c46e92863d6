//! A value as a flat list of its fields, and a typed change to one of them.

use super::request::{Edit, FieldKey};
use crate::state::{Registry, Seen, tree};
use crate::world::World;
use heddle_storage::Entity;
use heddle_storage::snapshot::Values;
use rmpv::Value;

/// The fields of one value beyond this many are not listed.
pub(super) const MOST_FIELDS: usize = 200;

/// A number, a text or another part of a value that has no parts of its own.
pub(super) struct Field {
    pub(super) key: FieldKey,
    /// Such as `route[2].x`. It is empty if the field is the whole value.
    pub(super) label: String,
    /// Exact, as a number in JSON would not be.
    pub(super) text: String,
    pub(super) number: Option<f64>,
}

/// The first fields of `seen`. A value that shows only through `Debug` is one field, and one that does not show has none.
pub(super) fn of(seen: &Seen<'_>) -> Vec<Field> {
    let key = FieldKey { type_name: seen.name.clone(), path: Vec::new() };
    let mut fields = Vec::new();
    if seen.is_tag() {
        return fields;
    }
    match seen.tree() {
        Some(tree) => gather(&tree, key, String::new(), &mut fields),
        None => {
            fields.extend(seen.text().map(|text| Field { key, label: String::new(), number: text.parse().ok(), text }))
        }
    }
    fields
}

/// The text of the field at `path`, and its number if it is one.
pub(super) fn at(seen: &Seen<'_>, path: &[usize]) -> Option<(String, Option<f64>)> {
    let Some(mut tree) = seen.tree() else {
        return seen.text().filter(|_| path.is_empty()).map(|text| (text.clone(), text.parse().ok()));
    };
    let part = part_at(&mut tree, path)?;
    Some((text_of(part), number_of(part)))
}

/// The components of `entity`, or with none the singletons.
pub(super) fn values_of<'a>(world: &'a World, entity: Option<Entity>, registry: &'a Registry) -> Vec<Seen<'a>> {
    match entity {
        Some(entity) => registry.components_of(world, entity),
        None => registry.singletons_of(world),
    }
}

fn gather(tree: &Value, key: FieldKey, label: String, fields: &mut Vec<Field>) {
    let parts: Vec<_> = match tree {
        Value::Array(items) => {
            (0..MOST_FIELDS).zip(items).map(|(place, item)| (format!("{label}[{place}]"), item)).collect()
        }
        Value::Map(entries) => {
            let start = if label.is_empty() { String::new() } else { format!("{label}.") };
            entries
                .iter()
                .take(MOST_FIELDS)
                .map(|(name, value)| (format!("{start}{}", tree::key_to_text(name)), value))
                .collect()
        }
        _ => Vec::new(),
    };
    if parts.is_empty() {
        return fields.push(Field { key, label, text: text_of(tree), number: number_of(tree) });
    }
    for (place, (label, part)) in parts.into_iter().enumerate() {
        if fields.len() < MOST_FIELDS {
            gather(part, FieldKey { path: [&key.path[..], &[place]].concat(), ..key.clone() }, label, fields);
        }
    }
}

fn text_of(part: &Value) -> String {
    part.as_str().map_or_else(|| tree::to_text(part), str::to_owned)
}

fn number_of(part: &Value) -> Option<f64> {
    part.as_f64().or_else(|| part.as_bool().map(f64::from))
}

fn part_at<'t>(mut tree: &'t mut Value, path: &[usize]) -> Option<&'t mut Value> {
    for &place in path {
        tree = match tree {
            Value::Array(items) => items.get_mut(place)?,
            Value::Map(entries) => &mut entries.get_mut(place)?.1,
            _ => return None,
        };
    }
    Some(tree)
}

/// The value that `edit` makes of what `world` holds now, or why it makes none.
pub(super) fn edited(world: &World, edit: &Edit, registry: &Registry) -> Result<Values, String> {
    let values = values_of(world, edit.entity, registry);
    let seen = values.iter().find(|seen| seen.name == edit.field.type_name).ok_or("the value is no longer there")?;
    if seen.is_state() {
        return Err("a state changes only through its exits and entries".to_owned());
    }
    let mut tree = seen.tree().ok_or("only a value of a saved type can be edited")?;
    let is_same_field = of(seen).iter().any(|field| field.key == edit.field && field.label == edit.label);
    let part = part_at(&mut tree, &edit.field.path).filter(|_| is_same_field).ok_or("the field is no longer there")?;
    let parsed = parse_like(part, &edit.text).map(|value| *part = value);
    let result = parsed.and_then(|()| seen.edited(&tree));
    // `none` empties an option, unless the field takes that word as it is.
    if result.is_err()
        && edit.text.trim() == "none"
        && let Some(part) = part_at(&mut tree, &edit.field.path)
    {
        *part = Value::Nil;
        return seen.edited(&tree).or(result);
    }
    result
}

/// Reads `text` as what `old` is. JSON can give an empty option or an enum another shape.
fn parse_like(old: &Value, text: &str) -> Result<Value, String> {
    let word = text.trim();
    let is_overflow = |number: f64| number.is_infinite() && !word.to_lowercase().contains("inf");
    let (alike, kind) = match old {
        Value::F32(_) => {
            (word.parse::<f32>().ok().filter(|&number| !is_overflow(number.into())).map(Value::F32), "a 32-bit float")
        }
        Value::F64(_) => (word.parse().ok().filter(|&number| !is_overflow(number)).map(Value::F64), "a float"),
        Value::Integer(_) => {
            (word.parse::<u64>().map(Value::from).or(word.parse::<i64>().map(Value::from)).ok(), "a whole number")
        }
        Value::Boolean(_) => (word.parse().ok().map(Value::Boolean), "true or false"),
        Value::String(_) => (Some(from_json(word).filter(Value::is_map).unwrap_or_else(|| text.into())), "text"),
        _ => (from_json(word), "JSON"),
    };
    alike.ok_or_else(|| format!("`{text}` is not {kind}"))
}

fn from_json(text: &str) -> Option<Value> {
    let json: serde_json::Value = serde_json::from_str(text).ok()?;
    rmpv::decode::read_value(&mut &rmp_serde::to_vec(&json).ok()?[..]).ok()
}
