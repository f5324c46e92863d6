//! An `Rng` as plain numbers, for state hashes and saved files.

use super::Rng;

/// All that tells one `Rng` from another. The names and the order of the fields are part of the saved format.
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize), serde(rename = "Rng"))]
pub(crate) struct RngWords {
    pub(crate) key: u64,
    pub(crate) id_key: u64,
    pub(crate) state: [u64; 4],
}

impl Rng {
    pub(crate) fn words(&self) -> RngWords {
        RngWords { key: self.key, id_key: self.id_key, state: self.generator.0 }
    }
}

#[cfg(feature = "serde")]
impl serde::Serialize for Rng {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.words().serialize(serializer)
    }
}

#[cfg(feature = "serde")]
impl<'de> serde::Deserialize<'de> for Rng {
    fn deserialize<D: serde::Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let RngWords { key, id_key, state } = RngWords::deserialize(deserializer)?;
        if state == [0; 4] {
            return Err(serde::de::Error::custom("the state of an `Rng` is never all zeros, so this one is damaged"));
        }
        Ok(Self { key, id_key, generator: super::Generator(state) })
    }
}
