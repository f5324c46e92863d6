//! Finds the misspelt fields of a JSON payload that the [guard](super::guard) cannot see.
//!
//! serde reads a flattened struct, or a tagged or untagged enum, from a buffer of its own, and passes over unknown
//! fields there in silence. A key is suspect if the values do not write it again. It may yet be an alias, or a field
//! that is skipped when empty, so it counts as dropped only if the payload still loads with nonsense under that key.

use super::read::{self, Decoded};
use super::{Count, Encoded};
use heddle_storage::Remapping;
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};
use std::collections::BTreeSet;

/// Each suspect costs one more reading of the payload.
const MAX_SUSPECTS: usize = 16;

/// Adds to the dropped fields of `decoded`, which was read from `encoded`.
pub(super) fn find<T: Send + Serialize + DeserializeOwned>(
    encoded: Encoded<'_>,
    count: Count,
    mut remapping: Option<&mut Remapping>,
    decoded: &mut Decoded<Vec<T>>,
) {
    let Encoded::Json(text) = encoded else { return };
    if !decoded.is_buffered {
        return;
    }
    // Parsing comes first, because it refuses values that are too deep to serialize on this stack.
    let Ok(saved) = serde_json::from_str::<Value>(text) else { return };
    let Ok(written) = serde_json::to_value(&decoded.values) else { return };
    let saved_keys = keys(&saved);
    let written_keys = keys(&written);
    // The keys of a map of entities change in a merge, and no field's name starts with a digit.
    let suspects = saved_keys.difference(&written_keys).filter(|key| !key.starts_with(|c: char| c.is_ascii_digit()));
    for &key in suspects.take(MAX_SUSPECTS) {
        let mut spoilt = saved.clone();
        spoil(&mut spoilt, key);
        let spoilt = spoilt.to_string();
        if read::values(Encoded::Json(&spoilt), count, remapping.as_deref_mut(), &drop::<Vec<T>>).is_ok() {
            decoded.dropped_fields.insert(key.to_owned());
        }
    }
}

/// The keys of all the objects in `root`.
fn keys(root: &Value) -> BTreeSet<&str> {
    let mut keys = BTreeSet::new();
    let mut waiting = vec![root];
    while let Some(value) = waiting.pop() {
        match value {
            Value::Array(items) => waiting.extend(items),
            Value::Object(entries) => {
                keys.extend(entries.keys().map(String::as_str));
                waiting.extend(entries.values());
            }
            _ => {}
        }
    }
    keys
}

/// Puts a value that fits hardly any type under `key`, wherever that occurs.
fn spoil(root: &mut Value, key: &str) {
    let mut waiting = vec![root];
    while let Some(value) = waiting.pop() {
        match value {
            Value::Array(items) => waiting.extend(items),
            Value::Object(entries) => {
                for (name, value) in entries {
                    if name == key {
                        *value = json!([0.5, "", [true]]);
                    } else {
                        waiting.push(value);
                    }
                }
            }
            _ => {}
        }
    }
}
