//! A value as a tree of plain data. It goes by way of MessagePack, which unlike JSON keeps every number exact.

use heddle_storage::snapshot::AnySlice;
use rmpv::Value;
use serde::Serialize;
use std::any::Any;
use std::io;

/// A larger or deeper value is not worth showing.
const MAX_BYTES: usize = 1 << 16;
const MAX_DEPTH: usize = 128;

/// Keeps what is written to it, up to [`MAX_BYTES`].
struct Bounded(Vec<u8>);

impl io::Write for Bounded {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        if self.0.len() + bytes.len() > MAX_BYTES {
            return Err(io::ErrorKind::StorageFull.into());
        }
        self.0.write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

/// The tree of the one value in `value`, in its form for people. It is `None` if that is too large or cannot be serialized.
pub(super) fn of<T: Any + Serialize>(value: AnySlice<'_>) -> Option<Value> {
    let mut serializer = rmp_serde::Serializer::new(Bounded(Vec::new())).with_struct_map().with_human_readable();
    value.typed::<T>()[0].serialize(&mut serializer).ok()?;
    rmpv::decode::read_value_with_max_depth(&mut &serializer.into_inner().0[..], MAX_DEPTH).ok()
}

/// The one value that `tree` stands for, or why there is none.
#[cfg(feature = "monitor")]
pub(super) fn read<T: Any + Clone + Send + Sync + serde::de::DeserializeOwned>(
    tree: &Value,
) -> Result<heddle_storage::snapshot::Values, String> {
    let mut bytes = Vec::new();
    rmpv::encode::write_value(&mut bytes, tree).map_err(|error| error.to_string())?;
    let value = T::deserialize(&mut rmp_serde::Deserializer::from_read_ref(&bytes).with_human_readable());
    Ok(vec![value.map_err(|error| error.to_string())?].into())
}

/// The tree on one line, as in `{x: 1.0, y: NaN, tags: ["a"]}`.
pub(crate) fn to_text(tree: &Value) -> String {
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
pub(crate) fn key_to_text(key: &Value) -> String {
    key.as_str().map_or_else(|| to_text(key), str::to_owned)
}
