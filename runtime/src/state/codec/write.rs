//! Writes a payload, and makes sure that it comes back.
//!
//! Reading every value back would make saving several times slower. So for most types, only a value that reaches a new
//! [site](super::watch) is read back. That is enough where the layout alone decides what is read. A type is *intricate*
//! if the data decide too, as in an untagged enum or a checked conversion, and then all its values are read back.

use super::depth::{self, SHALLOW_LEVELS, with_enough_stack};
use super::watch::{TypeSite, Watch};
use super::{Count, EXPLICIT_KEY, EXPLICIT_SINCE, Encoded, Fault, Format, Part, SavePayload, Spelling, Writer};
use super::{digest, read, to_bytes};
use parking_lot::Mutex;
use rustc_hash::FxHashSet;
use serde::de::DeserializeOwned;
use serde::ser::{Serialize, SerializeMap, SerializeTupleStruct, Serializer};
use std::any::Any;
use std::cell::RefCell;
use std::sync::Arc;

/// A type with more sites than this, as one that holds itself can have, counts as intricate.
const MAX_SITES: usize = 4096;

/// What earlier saves have shown of one type, in each format. It changes how long a save takes, not what it writes.
#[derive(Default)]
pub(super) struct Experience {
    binary: Mutex<Trust>,
    json: Mutex<Trust>,
}

#[derive(Clone)]
enum Trust {
    /// Values that reach only these sites come back.
    Sites(Arc<FxHashSet<TypeSite>>),
    /// The type is intricate.
    Nothing,
}

impl Default for Trust {
    fn default() -> Self {
        Self::Sites(Arc::default())
    }
}

impl Trust {
    fn extend(&mut self, new: FxHashSet<TypeSite>) {
        let Self::Sites(sites) = self else { return };
        Arc::make_mut(sites).extend(new);
        if sites.len() > MAX_SITES {
            *self = Self::Nothing;
        }
    }
}

/// Writes `part`, whose values are of type `T`.
pub(super) fn part<T: Any + Sync + Serialize + DeserializeOwned>(
    part: Part<'_>,
    writer: &mut Writer,
    experience: &Experience,
) -> Result<SavePayload, String> {
    let (slices, count): (Vec<&[T]>, _) = match part {
        Part::One(value) => (vec![value.typed()], Count::One),
        Part::List(values) => (vec![values.typed()], Count::List),
        Part::Scattered(values) => (values.iter().map(|value| value.typed()).collect(), Count::List),
    };
    let trust = match writer.format {
        Format::Binary => &experience.binary,
        Format::Json => &experience.json,
    };
    let start = writer.bytes.len();
    let written = with_enough_stack(&mut |levels| {
        let batch = ValuesToWrite { slices: &slices, count, levels };
        writer.bytes.truncate(start);
        let plain_fault = match batch.write_plainly(writer, trust) {
            Err(fault @ (Fault::Unreadable(_) | Fault::Differs(_))) => fault,
            result => return result,
        };
        writer.bytes.truncate(start);
        match batch.write_explicitly(writer) {
            // What the explicit spelling cannot read says less about the type than what the plain one could not.
            Err(Fault::Unreadable(_)) => Err(plain_fault),
            result => result,
        }
    });
    written.map_err(|fault| explain(fault, writer.format))
}

fn explain(fault: Fault, format: Format) -> String {
    let remedy = match format {
        Format::Binary => "change how the type is serialized",
        Format::Json => "change how the type is serialized, or try `Format::Binary`",
    };
    match fault {
        Fault::TooDeep => depth::too_deep(),
        Fault::Unwritable(reason) if format == Format::Json => format!("{reason}; use `Format::Binary`"),
        Fault::Unwritable(reason) => reason,
        Fault::Unreadable(misfit) => format!("a value would not load again ({}); {remedy}", misfit.reason),
        Fault::Differs(field) => {
            let subject = field.map_or_else(|| "a value".to_owned(), |field| format!("the field `{field}`"));
            format!(
                "{subject} would load as something else, as when two variants of an untagged enum look alike, or a \
                 `Some` looks like `None` in a flattened or tagged type; {remedy}"
            )
        }
    }
}

/// The values of one payload.
struct ValuesToWrite<'a, T> {
    slices: &'a [&'a [T]],
    count: Count,
    /// How deep the values may be, on this stack.
    levels: u16,
}

impl<'a, T: Serialize + DeserializeOwned> ValuesToWrite<'a, T> {
    fn write_plainly(&self, writer: &mut Writer, trust: &Mutex<Trust>) -> Result<SavePayload, Fault> {
        let trusted = trust.lock().clone();
        let known = match &trusted {
            Trust::Sites(sites) if self.levels == SHALLOW_LEVELS => Some(&**sites),
            _ => None,
        };
        let watch = Watch::new(writer.format, Spelling::Plain, self.levels, known);
        let (payload, samples) = self.encode(writer, Spelling::Plain, &watch)?;
        // A user's map may happen to look like the mark of the other spelling.
        if contents(&payload, writer).spelling() == Spelling::Explicit {
            return Err(Fault::Differs(None));
        }
        if known.is_some() && !watch.is_intricate() {
            if samples.is_empty() {
                return Ok(payload);
            }
            if (ValuesToWrite { slices: &samples, ..*self }).is_simple_and_comes_back(writer.format) {
                trust.lock().extend(watch.into_new_sites());
                return Ok(payload);
            }
            *trust.lock() = Trust::Nothing;
        }
        self.read_back(contents(&payload, writer))?;
        Ok(payload)
    }

    fn write_explicitly(&self, writer: &mut Writer) -> Result<SavePayload, Fault> {
        let watch = Watch::new(writer.format, Spelling::Explicit, self.levels, None);
        let (payload, _) = self.encode(writer, Spelling::Explicit, &watch)?;
        self.read_back(contents(&payload, writer))?;
        writer.require_version(EXPLICIT_SINCE);
        Ok(payload)
    }

    /// The payload, and the values in it that reached a new site.
    fn encode(
        &self,
        writer: &mut Writer,
        spelling: Spelling,
        watch: &Watch<'_>,
    ) -> Result<(SavePayload, Vec<&'a [T]>), Fault> {
        let rows = WatchedRows { batch: self, watch, samples: RefCell::default() };
        let spelled = Spelled { spelling, value: &rows };
        let start = writer.bytes.len();
        let payload = match writer.format {
            Format::Binary => {
                to_bytes(&spelled, &mut writer.bytes).map(|()| SavePayload::Span(start, writer.bytes.len() - start))
            }
            Format::Json => {
                serde_json::value::to_raw_value(&spelled).map(SavePayload::Json).map_err(|error| error.to_string())
            }
        };
        match payload {
            Ok(payload) => Ok((payload, rows.samples.into_inner())),
            Err(_) if watch.was_too_deep() => Err(Fault::TooDeep),
            Err(reason) => Err(Fault::Unwritable(reason)),
        }
    }

    /// Whether these values come back, and reading them shows nothing that would make the type intricate.
    fn is_simple_and_comes_back(&self, format: Format) -> bool {
        let mut scratch = Writer::after(Vec::new(), format);
        let watch = Watch::new(format, Spelling::Plain, self.levels, None);
        let Ok((payload, _)) = self.encode(&mut scratch, Spelling::Plain, &watch) else { return false };
        let encoded = contents(&payload, &scratch);
        read::if_simple(encoded, self.count, self.levels).is_some_and(|copy| self.compare(&copy, encoded).is_ok())
    }

    fn read_back(&self, encoded: Encoded<'_>) -> Result<(), Fault> {
        let copy = read::exactly(encoded, self.count, self.levels)?;
        let Err(fault) = self.compare(&copy, encoded) else { return Ok(()) };
        // A type may make a new value on purpose each time that it is read, as one with a fresh id does.
        let first_copy = ValuesToWrite { slices: &[&copy.values[..]], ..*self };
        let second_copy = read::exactly(encoded, self.count, self.levels)?;
        if first_copy.compare(&second_copy, encoded).is_err() { Ok(()) } else { Err(fault) }
    }

    fn compare(&self, copy: &read::Decoded<Vec<T>>, encoded: Encoded<'_>) -> Result<(), Fault> {
        if copy.values.len() != self.len() {
            return Err(Fault::Differs(None));
        }
        let comparer = digest::Comparer::new(encoded.is_human_readable(), &copy.dropped_fields);
        for (original, copy) in self.slices.iter().copied().flatten().zip(&copy.values) {
            comparer.compare(original, copy)?;
        }
        Ok(())
    }

    fn len(&self) -> usize {
        self.slices.iter().map(|slice| slice.len()).sum()
    }
}

fn contents<'p>(payload: &'p SavePayload, writer: &'p Writer) -> Encoded<'p> {
    match payload {
        SavePayload::Span(start, len) => Encoded::Binary(&writer.bytes[*start..][..*len]),
        SavePayload::Json(json) => Encoded::Json(json.get()),
    }
}

/// A value, inside the map that marks the explicit spelling if it has that one.
struct Spelled<'a, V> {
    spelling: Spelling,
    value: &'a V,
}

impl<V: Serialize> Serialize for Spelled<'_, V> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        if self.spelling == Spelling::Plain {
            return self.value.serialize(serializer);
        }
        let mut map = serializer.serialize_map(Some(1))?;
        map.serialize_entry(EXPLICIT_KEY, self.value)?;
        map.end()
    }
}

/// Serializes a batch, and gathers the values that reach a new site.
struct WatchedRows<'a, 'w, T> {
    batch: &'w ValuesToWrite<'a, T>,
    watch: &'w Watch<'w>,
    samples: RefCell<Vec<&'a [T]>>,
}

impl<'a, T> WatchedRows<'a, '_, T> {
    #[inline]
    fn keep_if_new(&self, value: &'a T) {
        if self.watch.take_reached_new() {
            self.samples.borrow_mut().push(std::slice::from_ref(value));
        }
    }
}

impl<T: Serialize + DeserializeOwned> Serialize for WatchedRows<'_, '_, T> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        if self.batch.count == Count::One {
            let value = &self.batch.slices[0][0];
            let done = self.watch.over(value).serialize(serializer)?;
            self.keep_if_new(value);
            return Ok(done);
        }
        // Both formats write this as a list, and MessagePack does less for each item than in a sequence.
        let mut list = serializer.serialize_tuple_struct("", self.batch.len())?;
        for &slice in self.batch.slices {
            for value in slice {
                list.serialize_field(&self.watch.over(value))?;
                self.keep_if_new(value);
            }
        }
        list.end()
    }
}
