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
    // Deep values could not be written again on this stack.
    if !decoded.is_buffered || decoded.is_deep {
        return;
    }
    let Ok(written) = serde_json::to_string(&decoded.values) else { return };
    let saved_keys = keys(text);
    let written_keys = keys(&written);
    // The keys of a map of entities change in a merge, and no field's name starts with a digit.
    let suspects = saved_keys.difference(&written_keys).filter(|key| !key.starts_with(|c: char| c.is_ascii_digit()));
    for key in suspects.take(MAX_SUSPECTS) {
        let Ok(key) = serde_json::from_str::<String>(&format!("\"{key}\"")) else { continue };
        let Ok(mut spoilt) = serde_json::from_str::<Value>(text) else { return };
        spoil(&mut spoilt, &key);
        let spoilt = spoilt.to_string();
        if read::values(Encoded::Json(&spoilt), count, remapping.as_deref_mut(), &drop::<Vec<T>>).is_ok() {
            decoded.dropped_fields.insert(key);
        }
    }
}

/// The keys of all the objects in `json`, which is valid, as they are spelt there. Every buffered payload comes here,
/// and parsing it into a tree would take several times as long as loading it does.
fn keys(json: &str) -> BTreeSet<&str> {
    let mut keys = BTreeSet::new();
    let mut string_start = None;
    let mut last_string = 0..0;
    let mut bytes = json.bytes().enumerate();
    while let Some((index, byte)) = bytes.next() {
        match (byte, string_start) {
            (b'\\', Some(_)) => _ = bytes.next(),
            (b'"', Some(start)) => {
                last_string = start..index;
                string_start = None;
            }
            (b'"', None) => string_start = Some(index + 1),
            (b':', None) => _ = keys.insert(&json[last_string.clone()]),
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
