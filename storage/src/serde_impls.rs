//! Entities and masks as serde values: text in formats for people, and numbers in the others.

use crate::{Entity, Mask};
use serde::de::{Error, Unexpected};
use serde::{Deserialize, Deserializer, Serialize, Serializer};
use std::cell::RefCell;
use std::collections::HashMap;

thread_local! {
    /// Set only during [`with_remapping`]. Serde has no other way to hand a value to a nested `Deserialize`.
    static REMAPPING: RefCell<Option<HashMap<Entity, Entity>>> = const { RefCell::new(None) };
}

/// Runs `read`, during which each entity that this thread deserializes goes through `map`, or else becomes null.
pub fn with_remapping<T>(map: &mut HashMap<Entity, Entity>, read: impl FnOnce() -> T) -> T {
    struct Lent<'a> {
        map: &'a mut HashMap<Entity, Entity>,
        outer: Option<HashMap<Entity, Entity>>,
    }

    impl Drop for Lent<'_> {
        fn drop(&mut self) {
            *self.map = REMAPPING.replace(self.outer.take()).unwrap_or_default();
        }
    }

    let _lent = Lent { outer: REMAPPING.replace(Some(std::mem::take(map))), map };
    read()
}

/// `"7v2"` or `"null"` in a format for people, and otherwise the [raw id](Entity::to_raw).
impl Serialize for Entity {
    #[inline]
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        if serializer.is_human_readable() { serializer.collect_str(self) } else { self.to_raw().serialize(serializer) }
    }
}

impl<'de> Deserialize<'de> for Entity {
    #[inline]
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let entity = if deserializer.is_human_readable() {
            let text = String::deserialize(deserializer)?;
            parse(&text).ok_or_else(|| Error::invalid_value(Unexpected::Str(&text), &"an entity such as \"7v2\""))?
        } else {
            let raw = u64::deserialize(deserializer)?;
            Self::from_raw(raw).ok_or_else(|| Error::invalid_value(Unexpected::Unsigned(raw), &"an entity's raw id"))?
        };
        let remap = |map: &HashMap<_, _>| map.get(&entity).copied().unwrap_or(Self::NULL);
        // While a thread ends its local may be gone, and then nothing is being remapped.
        Ok(REMAPPING.try_with(|map| map.borrow().as_ref().map_or(entity, remap)).unwrap_or(entity))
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
        if !deserializer.is_human_readable() {
            return u64::deserialize(deserializer).map(Self::new);
        }
        let text = String::deserialize(deserializer)?;
        let bits = text.strip_prefix("0x").and_then(|digits| u64::from_str_radix(digits, 16).ok());
        bits.map(Self::new).ok_or_else(|| Error::invalid_value(Unexpected::Str(&text), &"a mask such as \"0xff\""))
    }
}
