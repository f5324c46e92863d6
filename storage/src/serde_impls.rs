//! Entities and masks as serde values: text in formats for people, and numbers in the others.
//!
//! serde has no way to hand a setting to a nested `Deserialize`, so thread-locals do that. Each is set only while
//! a closure runs.

use crate::remapping::Remapping;
use crate::{Entity, Mask};
use serde::de::{Error, Unexpected, Visitor};
use serde::{Deserialize, Deserializer, Serialize, Serializer};
use std::cell::{Cell, RefCell};
use std::fmt;

thread_local! {
    static REMAPPING: RefCell<Option<Remapping>> = const { RefCell::new(None) };
    static ACCEPTS_RAW_IDS: Cell<bool> = const { Cell::new(false) };
    static SERIALIZED: RefCell<Option<Vec<Entity>>> = const { RefCell::new(None) };
}

/// Runs `read`, during which each entity that this thread deserializes goes through `remapping`.
pub fn with_remapping<T>(remapping: &mut Remapping, read: impl FnOnce() -> T) -> T {
    /// Gives the remapping back, after a panic too.
    struct Lent<'a> {
        owner: &'a mut Remapping,
        outer: Option<Remapping>,
    }

    impl Drop for Lent<'_> {
        fn drop(&mut self) {
            *self.owner = REMAPPING.replace(self.outer.take()).unwrap_or_default();
        }
    }

    let _lent = Lent { outer: REMAPPING.replace(Some(std::mem::take(remapping))), owner: remapping };
    read()
}

/// Runs `read`, during which this thread takes a number for an entity or a mask even from a format for people.
///
/// serde reads tagged and untagged enums, and flattened structs, through a buffer that always claims to be such a
/// format. Taking numbers at all times would change which variant of an untagged enum a number in JSON is.
pub fn with_raw_ids<T>(read: impl FnOnce() -> T) -> T {
    struct Restore(bool);

    impl Drop for Restore {
        fn drop(&mut self) {
            ACCEPTS_RAW_IDS.set(self.0);
        }
    }

    let _restore = Restore(ACCEPTS_RAW_IDS.replace(true));
    read()
}

/// Runs `write`, and lists each entity that this thread serializes meanwhile in a format for people.
pub fn serialized_entities(write: impl FnOnce()) -> Vec<Entity> {
    struct RestoreList(Option<Vec<Entity>>);

    impl Drop for RestoreList {
        fn drop(&mut self) {
            SERIALIZED.set(self.0.take());
        }
    }

    let _restore = RestoreList(SERIALIZED.replace(Some(Vec::new())));
    write();
    SERIALIZED.take().unwrap_or_default()
}

/// Asks for a number or for text, whichever the format should hold.
#[inline]
fn number_or_text<'de, D: Deserializer<'de>, V: Visitor<'de>>(format: D, visitor: V) -> Result<V::Value, D::Error> {
    if !format.is_human_readable() {
        format.deserialize_u64(visitor)
    } else if ACCEPTS_RAW_IDS.get() {
        format.deserialize_any(visitor)
    } else {
        format.deserialize_str(visitor)
    }
}

/// `"7v2"` or `"null"` in a format for people, and otherwise the [raw id](Entity::to_raw).
impl Serialize for Entity {
    #[inline]
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        if !serializer.is_human_readable() {
            return self.to_raw().serialize(serializer);
        }
        // While a thread ends its local may be gone, and then nothing is being listed.
        _ = SERIALIZED.try_with(|list| {
            if let Some(list) = &mut *list.borrow_mut() {
                list.push(*self);
            }
        });
        serializer.collect_str(self)
    }
}

impl<'de> Deserialize<'de> for Entity {
    #[inline]
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let saved = number_or_text(deserializer, EntityVisitor)?;
        Ok(through_remapping(|remapping| remapping.translate(saved)).unwrap_or(saved))
    }
}

/// What `apply` gives for this thread's remapping, if it has one.
#[inline]
fn through_remapping<R>(apply: impl FnOnce(&mut Remapping) -> R) -> Option<R> {
    // While a thread ends its local may be gone, and then nothing is being remapped.
    REMAPPING.try_with(|remapping| remapping.borrow_mut().as_mut().map(apply)).ok().flatten()
}

struct EntityVisitor;

impl Visitor<'_> for EntityVisitor {
    type Value = Entity;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let is_by_name = through_remapping(|remapping| remapping.names().is_some()) == Some(true);
        f.write_str(if is_by_name { "the name of a part" } else { "an entity such as \"7v2\"" })
    }

    #[inline]
    fn visit_u64<E: Error>(self, raw: u64) -> Result<Entity, E> {
        Entity::from_raw(raw).ok_or_else(|| E::invalid_value(Unexpected::Unsigned(raw), &"an entity's raw id"))
    }

    /// Some formats have only signed integers.
    fn visit_i64<E: Error>(self, raw: i64) -> Result<Entity, E> {
        let raw = u64::try_from(raw).map_err(|_| E::invalid_value(Unexpected::Signed(raw), &self))?;
        self.visit_u64(raw)
    }

    fn visit_str<E: Error>(self, text: &str) -> Result<Entity, E> {
        match through_remapping(|remapping| remapping.names().map(|names| names.get(text).copied())).flatten() {
            Some(Some(named)) => return Ok(named),
            Some(None) if text != "null" => return Err(E::custom(format_args!("no part is named `{text}`"))),
            _ => {}
        }
        parse(text).ok_or_else(|| E::invalid_value(Unexpected::Str(text), &self))
    }
}

fn parse(text: &str) -> Option<Entity> {
    match text.split_once('v') {
        Some((slot, version)) => Some(Entity { slot: slot.parse().ok()?, version: version.parse().ok()? }),
        None => (text == "null").then_some(Entity::NULL),
    }
}

/// `"0xff"` in a format for people, since many JSON tools round large numbers, and otherwise the bits.
impl Serialize for Mask {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        if serializer.is_human_readable() {
            serializer.collect_str(&format_args!("{:#x}", self.bits()))
        } else {
            self.bits().serialize(serializer)
        }
    }
}

impl<'de> Deserialize<'de> for Mask {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        number_or_text(deserializer, MaskVisitor)
    }
}

struct MaskVisitor;

impl Visitor<'_> for MaskVisitor {
    type Value = Mask;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a mask such as \"0xff\"")
    }

    fn visit_u64<E: Error>(self, bits: u64) -> Result<Mask, E> {
        Ok(Mask::new(bits))
    }

    /// Some formats have only signed integers.
    fn visit_i64<E: Error>(self, bits: i64) -> Result<Mask, E> {
        u64::try_from(bits).map(Mask::new).map_err(|_| E::invalid_value(Unexpected::Signed(bits), &self))
    }

    fn visit_str<E: Error>(self, text: &str) -> Result<Mask, E> {
        let bits = text.strip_prefix("0x").and_then(|digits| u64::from_str_radix(digits, 16).ok());
        bits.map(Mask::new).ok_or_else(|| E::invalid_value(Unexpected::Str(text), &self))
    }
}
