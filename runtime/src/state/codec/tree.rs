//! A value as a tree of plain data. It goes by way of MessagePack, which unlike JSON keeps every number exact.

use heddle_storage::snapshot::AnySlice;
use rmpv::Value;
use serde::Serialize;
use std::any::Any;

/// The tree of the one value in `value`, in its form for people. It is `None` if that cannot be serialized, or is too
/// deep to be worth showing.
pub(super) fn of<T: Any + Serialize>(value: AnySlice<'_>) -> Option<Value> {
    const MAX_DEPTH: usize = 128;
    let mut bytes = Vec::new();
    value.typed::<T>()[0]
        .serialize(&mut rmp_serde::Serializer::new(&mut bytes).with_struct_map().with_human_readable())
        .ok()?;
    rmpv::decode::read_value_with_max_depth(&mut &bytes[..], MAX_DEPTH).ok()
}

/// The tree on one line, as in `{x: 1.0, y: NaN, tags: ["a"]}`.
pub(in crate::state) fn to_text(tree: &Value) -> String {
    match tree {
        Value::Nil => "none".to_owned(),
        Value::F32(number) => format!("{number:?}"),
        Value::F64(number) => format!("{number:?}"),
        Value::String(text) => format!("{:?}", text.as_str().unwrap_or_default()),
        Value::Array(items) => format!("[{}]", Vec::from_iter(items.iter().map(to_text)).join(", ")),
        Value::Map(entries) => {
            let entries = entries.iter().map(|(key, value)| format!("{}: {}", key_to_text(key), to_text(value)));
            format!("{{{}}}", Vec::from_iter(entries).join(", "))
        }
        other => other.to_string(),
    }
}

/// The key of a map, with no quotes if it is the name of a field.
pub(in crate::state) fn key_to_text(key: &Value) -> String {
    key.as_str().map_or_else(|| to_text(key), str::to_owned)
}
