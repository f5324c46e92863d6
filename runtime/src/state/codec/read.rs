//! Reads a payload, also where a struct or a variant has gained its first or second field since it was written.
//!
//! A format cannot look ahead, and `[1, 2]` may be a tuple's two fields or a newtype's one list. So the payload is
//! read as the type is now. If that fails, it is read again for each [guess](Reshaping) that could explain the failure.

use super::depth::{self, SHALLOW_LEVELS, with_enough_stack};
use super::guard::{Guard, Observations, Reshaping};
use super::{Count, EXPLICIT_KEY, Encoded, Fault, Spelling};
use heddle_storage::{Remapping, with_raw_ids, with_remapping};
use serde::de::{DeserializeOwned, DeserializeSeed, Deserializer};
use serde_json::value::RawValue;
use std::collections::{BTreeMap, BTreeSet};
use std::marker::PhantomData;

/// How many guesses a payload gets. It bounds the time that a damaged one takes.
const MAX_GUESSES: usize = 32;

/// Values that were read.
pub(in crate::state) struct Decoded<V> {
    pub(in crate::state) values: V,
    /// The names of the saved fields that the type passed over.
    pub(in crate::state) dropped_fields: BTreeSet<String>,
    /// Whether serde read a part from a buffer of its own, where it passes over fields unseen.
    pub(super) is_buffered: bool,
    /// Whether the values needed the large stack.
    pub(super) is_deep: bool,
}

impl<V> Decoded<V> {
    pub(super) fn map<W>(self, convert: impl FnOnce(V) -> W) -> Decoded<W> {
        let Self { values, dropped_fields, is_buffered, is_deep } = self;
        Decoded { values: convert(values), dropped_fields, is_buffered, is_deep }
    }
}

/// Why a payload does not fit its type.
pub(in crate::state) struct Misfit {
    pub(in crate::state) reason: String,
    /// How many lines of a JSON payload come before the fault.
    pub(in crate::state) lines_before: usize,
}

impl From<String> for Misfit {
    fn from(reason: String) -> Self {
        Self { reason, lines_before: 0 }
    }
}

impl From<serde_json::Error> for Misfit {
    fn from(error: serde_json::Error) -> Self {
        // The position counts from the payload's start, which would mislead in a message about the file.
        let message = error.to_string();
        let position = format!(" at line {} column {}", error.line(), error.column());
        let reason = message.strip_suffix(&position).unwrap_or(&message).to_owned();
        Self { reason, lines_before: error.line().saturating_sub(1) }
    }
}

impl Encoded<'_> {
    /// Whether types wrote their form for people.
    pub(super) fn is_human_readable(self) -> bool {
        matches!(self, Self::Json(_)) || self.spelling() == Spelling::Explicit
    }

    pub(super) fn spelling(self) -> Spelling {
        self.without_mark().1
    }

    /// The values without the map that marks the explicit spelling, and their spelling.
    fn without_mark(self) -> (Self, Spelling) {
        let explicit = match self {
            Self::Binary(bytes) => {
                // These are MessagePack's marks for a map of one entry, and for a short string.
                let start = [0x81, 0xa0 | EXPLICIT_KEY.len() as u8];
                let key = bytes.strip_prefix(&start);
                key.and_then(|key| key.strip_prefix(EXPLICIT_KEY.as_bytes())).map(Self::Binary)
            }
            Self::Json(text) => explicit_json(text).map(Self::Json),
        };
        explicit.map_or((self, Spelling::Plain), |values| (values, Spelling::Explicit))
    }
}

fn explicit_json(text: &str) -> Option<&str> {
    let first_key = text.strip_prefix('{')?.trim_ascii_start().strip_prefix('"')?;
    if !first_key.starts_with(EXPLICIT_KEY) {
        return None;
    }
    let map: BTreeMap<&str, &RawValue> = serde_json::from_str(text).ok()?;
    map.get(EXPLICIT_KEY).filter(|_| map.len() == 1).map(|values| values.get())
}

/// What `finish` makes of the values in `encoded`.
pub(super) fn values<T: DeserializeOwned, V: Send>(
    encoded: Encoded<'_>,
    count: Count,
    mut remapping: Option<&mut Remapping>,
    finish: &(impl Fn(Vec<T>) -> V + Sync),
) -> Result<Decoded<V>, Misfit> {
    let decoded = with_enough_stack(&mut |levels| {
        let source = ValuesToRead { encoded, count, levels };
        let decoded = match remapping.as_deref_mut() {
            Some(remapping) => with_remapping(remapping, || source.read_in_any_shape()),
            None => source.read_in_any_shape(),
        };
        Ok(Decoded { is_deep: levels > SHALLOW_LEVELS, ..decoded?.map(finish) })
    });
    decoded.map_err(|fault| match fault {
        Fault::Unreadable(misfit) => misfit,
        _ => depth::too_deep().into(),
    })
}

/// The values in `encoded`, which this very type has just written.
pub(super) fn exactly<T: DeserializeOwned>(
    encoded: Encoded<'_>,
    count: Count,
    levels: u16,
) -> Result<Decoded<Vec<T>>, Fault> {
    let (result, observations) = ValuesToRead { encoded, count, levels }.attempt(&[], false);
    conclude(result, observations)
}

/// As [`exactly`], but `None` if the type turns out to be intricate.
pub(super) fn if_simple<T: DeserializeOwned>(
    encoded: Encoded<'_>,
    count: Count,
    levels: u16,
) -> Option<Decoded<Vec<T>>> {
    let (result, observations) = ValuesToRead { encoded, count, levels }.attempt(&[], true);
    if observations.is_buffered || observations.converts {
        return None;
    }
    conclude(result, observations).ok()
}

fn conclude<V>(result: Result<V, Misfit>, observations: Observations) -> Result<Decoded<V>, Fault> {
    match result {
        Ok(values) => Ok(Decoded {
            values,
            dropped_fields: observations.dropped_fields,
            is_buffered: observations.is_buffered,
            is_deep: false,
        }),
        Err(_) if observations.was_too_deep => Err(Fault::TooDeep),
        Err(misfit) => Err(Fault::Unreadable(misfit)),
    }
}

/// A payload, and how deep its values may be on this stack.
#[derive(Clone, Copy)]
struct ValuesToRead<'a> {
    encoded: Encoded<'a>,
    count: Count,
    levels: u16,
}

impl ValuesToRead<'_> {
    fn read_in_any_shape<T: DeserializeOwned>(self) -> Result<Decoded<Vec<T>>, Fault> {
        let (result, observations) = self.attempt(&[], false);
        if result.is_ok() || observations.was_too_deep {
            return conclude(result, observations);
        }
        let mut search = GuessSearch { tried: BTreeSet::new(), fitting: Vec::new(), was_too_deep: false };
        search.extend(&[], &observations.suspects, &|guesses| {
            let (result, observations) = self.attempt::<T>(guesses, false);
            (result.is_ok(), observations)
        });
        match &search.fitting[..] {
            _ if search.was_too_deep => Err(Fault::TooDeep),
            [] => conclude(result, observations),
            [guesses] => {
                let (result, observations) = self.attempt(guesses, false);
                conclude(result, observations)
            }
            _ => {
                let reason = "the type has changed so that the saved values can be read in several ways; give it a new \
                              name, and use `upgraded_from`";
                Err(Fault::Unreadable(reason.to_owned().into()))
            }
        }
    }

    fn attempt<T: DeserializeOwned>(
        self,
        guesses: &[Reshaping],
        is_trial: bool,
    ) -> (Result<Vec<T>, Misfit>, Observations) {
        let (encoded, spelling) = self.encoded.without_mark();
        // The list that holds the values is no level of theirs.
        let levels = self.levels + u16::from(self.count == Count::List);
        let guard = Guard::new(spelling, levels, guesses, is_trial);
        let result = match encoded {
            Encoded::Binary(bytes) => {
                let mut format = rmp_serde::Deserializer::from_read_ref(bytes);
                // The guard's limit takes the place of each format's own, which do not count every kind of level.
                format.set_max_depth(usize::MAX);
                let mut read = || self.deserialize(&guard, &mut format);
                let result = if spelling == Spelling::Plain { with_raw_ids(read) } else { read() };
                result.map_err(|error| Misfit::from(error.to_string()))
            }
            Encoded::Json(text) => {
                let mut format = serde_json::Deserializer::from_str(text);
                format.disable_recursion_limit();
                self.deserialize(&guard, &mut format).map_err(Misfit::from)
            }
        };
        (result, guard.take_observations())
    }

    fn deserialize<'g, 'de, T: DeserializeOwned, D: Deserializer<'de>>(
        self,
        guard: &'g Guard<'g, 'de>,
        format: D,
    ) -> Result<Vec<T>, D::Error> {
        match self.count {
            Count::One => Ok(vec![guard.over(PhantomData::<T>).deserialize(format)?]),
            Count::List => guard.over(PhantomData::<Vec<T>>).deserialize(format),
        }
    }
}

/// Looks for the sets of guesses under which a payload can be read.
struct GuessSearch {
    tried: BTreeSet<Vec<Reshaping>>,
    fitting: Vec<Vec<Reshaping>>,
    was_too_deep: bool,
}

impl GuessSearch {
    /// Tries each of `suspects` on top of `guesses`. `fits` reads the payload under a set of guesses.
    fn extend(
        &mut self,
        guesses: &[Reshaping],
        suspects: &[Reshaping],
        fits: &dyn Fn(&[Reshaping]) -> (bool, Observations),
    ) {
        let mut settled: Vec<&Reshaping> = guesses.iter().collect();
        for suspect in suspects {
            let mut more = [guesses, std::slice::from_ref(suspect)].concat();
            more.sort();
            let is_settled = settled.iter().any(|guess| guess.is_of_same_item(suspect));
            if is_settled || self.tried.len() == MAX_GUESSES || !self.tried.insert(more.clone()) {
                continue;
            }
            let (does_fit, observations) = fits(&more);
            self.was_too_deep |= observations.was_too_deep;
            if does_fit {
                self.fitting.push(more);
                settled.push(suspect);
            } else if observations.suspects.first().is_some_and(|innermost| !innermost.is_of_same_item(suspect)) {
                // The failure has moved to another item, so this guess may be one of several that are right.
                self.extend(&more, &observations.suspects, fits);
            }
        }
    }
}
