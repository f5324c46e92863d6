//! Reads a prefab from JSON that a person typed. `docs/prefabs.md` describes the form.
//!
//! Everything that can be wrong stays a slice of the file's text until it is checked, so each error can give its line.
//! All the parts are named first, since a value may refer to one that comes later.

use super::{Prefab, PrefabBuilder};
use crate::state::codec::{Count, Encoded, Misfit};
use crate::state::registry::{Entry, Kind};
use crate::state::save::utf8;
use crate::state::{Registry, StateError};
use heddle_storage::snapshot::Values;
use heddle_storage::template::{TemplateRow, stand_in};
use heddle_storage::{Mask, Remapping};
use serde::de::{MapAccess, Visitor};
use serde::{Deserialize, Deserializer};
use serde_json::value::RawValue;
use std::fmt;

const FORMAT: &str = "heddle-prefab";
const VERSION: u32 = 1;

const MAX_BYTES: usize = 16 << 20;
/// The parts of nested prefabs count too, or a few small files could ask for any amount of memory.
const MAX_PARTS: usize = 1 << 16;
/// How many levels of children may lie below the root, within one file.
const MAX_DEPTH: usize = 32;
/// A nested prefab's parts each get its name before their own, so a long one would be kept many times.
const MAX_NAME_BYTES: usize = 256;

/// One entity, as it is written.
#[derive(Deserialize)]
#[serde(deny_unknown_fields, expecting = "an entity, such as {\"components\": {}}")]
struct TypedEntity<'t> {
    #[serde(borrow)]
    name: Option<&'t RawValue>,
    prefab: Option<&'t RawValue>,
    #[serde(default)]
    components: Entries<'t>,
    #[serde(default)]
    relations: Vec<TypedEdge<'t>>,
    #[serde(default)]
    children: Vec<&'t RawValue>,
    mask: Option<Mask>,
    disabled: Option<bool>,
    format: Option<&'t RawValue>,
    version: Option<&'t RawValue>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields, expecting = "an edge, such as {\"type\": \"powers\", \"target\": \"turret\"}")]
struct TypedEdge<'t> {
    #[serde(borrow, rename = "type")]
    name: &'t RawValue,
    target: &'t RawValue,
    value: Option<&'t RawValue>,
}

/// The keys and values of an object, in their order and with any repeats.
#[derive(Default)]
struct Entries<'t>(Vec<(&'t RawValue, &'t RawValue)>);

impl<'de: 't, 't> Deserialize<'de> for Entries<'t> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_map(Self::default())
    }
}

impl<'de: 't, 't> Visitor<'de> for Entries<'t> {
    type Value = Self;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("components by their names, such as {\"hp\": 100}")
    }

    fn visit_map<A: MapAccess<'de>>(mut self, mut entries: A) -> Result<Self, A::Error> {
        while let Some(entry) = entries.next_entry()? {
            self.0.push(entry);
        }
        Ok(self)
    }
}

impl Prefab {
    /// Reads a prefab from JSON, such as `{"components": {"hp": 100}, "children": [{"name": "turret"}]}`.
    ///
    /// Types go by their registered names, and must be [saved](crate::Registered::saved). An entity in a value is the
    /// name of a part. `others` are the prefabs that the text may nest or extend, each under the name that it uses.
    /// Nothing in the text is passed over: a misspelt name or field is an error, which gives its line.
    pub fn from_json(
        registry: &Registry,
        json: impl AsRef<[u8]>,
        others: &[(&str, &Prefab)],
    ) -> Result<Self, StateError> {
        let json = json.as_ref();
        if json.len() > MAX_BYTES {
            return Err(super::builder::invalid(format!("it is longer than {} MiB", MAX_BYTES >> 20)));
        }
        let not_text = |line| StateError::BadPrefab { line, reason: "it is not text; save it as UTF-8".to_owned() };
        let bytes = utf8(json).map_err(|_| not_text(None))?;
        let text = str::from_utf8(&bytes).map_err(|error| not_text(Some(line_after(&bytes[..error.valid_up_to()]))))?;
        PrefabFile { text, registry, others }.read()
    }
}

/// The number of the line on which `text` ends.
fn line_after(text: &[u8]) -> usize {
    1 + text.iter().filter(|&&byte| byte == b'\n').count()
}

struct PrefabFile<'t> {
    text: &'t str,
    registry: &'t Registry,
    others: &'t [(&'t str, &'t Prefab)],
}

impl<'t> PrefabFile<'t> {
    fn read(&self) -> Result<Prefab, StateError> {
        let root: &RawValue = serde_json::from_str(self.text).map_err(|error| self.syntax_error(error))?;
        self.check_heading(root)?;
        let (mut builder, nodes) = self.read_tree(root)?;
        let names = builder.names().iter().map(|(name, &part)| (name.clone(), stand_in(part)));
        let mut names = Remapping::by_name(names.collect());
        // Each edge's place in the text, with how many edges the builder had once it was read.
        let mut edges = Vec::new();
        for (part, node) in &nodes {
            self.read_components(node, *part, &mut builder, &mut names)?;
            for relation in &node.relations {
                self.read_edge(relation, *part, &mut builder, &mut names)?;
                edges.push((relation.target.get(), builder.edge_count()));
            }
        }
        let allowed = edges.partition_point(|&(_, count)| builder.check_edges(count).is_ok());
        if let Some(&(place, count)) = edges.get(allowed) {
            builder.check_edges(count).map_err(|error| self.placed(place, error))?;
        }
        builder.build()
    }

    /// Checks the format and the version before the other keys, which they give a meaning to.
    fn check_heading(&self, root: &'t RawValue) -> Result<(), StateError> {
        #[derive(Deserialize)]
        struct Heading<'t> {
            #[serde(borrow)]
            format: Option<&'t RawValue>,
            version: Option<&'t RawValue>,
        }

        let heading: Heading<'_> = self.parse_object(root)?;
        if let Some(format) = heading.format
            && self.parse::<String>(format)? != FORMAT
        {
            return Err(self.error(format.get(), format_args!("its `format` is not \"{FORMAT}\"")));
        }
        let Some(version) = heading.version else { return Ok(()) };
        match self.parse(version)? {
            0 => Err(self.error(version.get(), "there is no format version 0")),
            1..=VERSION => Ok(()),
            version => Err(StateError::Newer { what: "prefab", version, supported: VERSION }),
        }
    }

    /// A builder that has every part and name, and each node with the number of its part.
    fn read_tree(&self, root: &'t RawValue) -> Result<(PrefabBuilder<'t>, Vec<(usize, TypedEntity<'t>)>), StateError> {
        let mut builder = PrefabBuilder::empty(self.registry);
        let mut nodes = Vec::new();
        let mut waiting = vec![(root, None, 0)];
        while let Some((json, parent, depth)) = waiting.pop() {
            if depth > MAX_DEPTH {
                return Err(self.error(json.get(), format_args!("children nest more than {MAX_DEPTH} levels deep")));
            }
            let node: TypedEntity<'t> = self.parse_object(json)?;
            let part = self.add_part(&node, json, parent, &mut builder)?;
            waiting.extend(node.children.iter().rev().map(|&child| (child, Some(part), depth + 1)));
            nodes.push((part, node));
        }
        Ok((builder, nodes))
    }

    fn add_part(
        &self,
        node: &TypedEntity<'t>,
        json: &RawValue,
        parent: Option<usize>,
        builder: &mut PrefabBuilder<'t>,
    ) -> Result<usize, StateError> {
        if let Some(misplaced) = node.format.or(node.version).filter(|_| parent.is_some()) {
            return Err(self.error(misplaced.get(), "only the outermost entity has a `format` and a `version`"));
        }
        let name: Option<String> = node.name.map(|name| self.parse(name)).transpose()?;
        let name_place = node.name.unwrap_or(json).get();
        if name.as_ref().is_some_and(|name| name.len() > MAX_NAME_BYTES) {
            return Err(self.error(name_place, format_args!("a name is longer than {MAX_NAME_BYTES} bytes")));
        }
        let base = node.prefab.map(|base| self.other_prefab(base)).transpose()?;
        let parts_before = if parent.is_some() { builder.part_count() } else { 0 };
        if parts_before + base.map_or(1, Prefab::part_count) > MAX_PARTS {
            return Err(self.error(json.get(), format_args!("it has more than {MAX_PARTS} entities")));
        }

        let part = match (parent, base) {
            (None, None) => 0,
            (None, Some(base)) => {
                *builder = PrefabBuilder::from_prefab(self.registry, base);
                0
            }
            (Some(parent), None) => builder.push_part(parent, TemplateRow::default()),
            (Some(parent), Some(base)) => {
                builder.nest(parent, name.as_deref(), base).map_err(|error| self.placed(name_place, error))?
            }
        };
        // A nested prefab's root has its name by now, and a variant's root may repeat the name that it has.
        if let Some(name) = name.filter(|name| builder.names().get(name) != Some(&part)) {
            builder.name_part(part, &name).map_err(|error| self.placed(name_place, error))?;
        }
        let row = builder.row_mut(part);
        row.mask = node.mask.unwrap_or(row.mask);
        row.enabled = node.disabled.map_or(row.enabled, |disabled| !disabled);
        Ok(part)
    }

    fn other_prefab(&self, json: &'t RawValue) -> Result<&'t Prefab, StateError> {
        let wanted: String = self.parse(json)?;
        let found = self.others.iter().find(|(name, _)| *name == wanted);
        found.map(|&(_, prefab)| prefab).ok_or_else(|| {
            let known = list(self.others.iter().map(|(name, _)| *name));
            self.error(json.get(), format_args!("there is no prefab `{wanted}`; it can use {known}"))
        })
    }

    fn read_components(
        &self,
        node: &TypedEntity<'t>,
        part: usize,
        builder: &mut PrefabBuilder<'_>,
        names: &mut Remapping,
    ) -> Result<(), StateError> {
        let mut given = Vec::new();
        for &(key, value) in &node.components.0 {
            let Some((entry, values)) = self.read_value(Kind::Component, key, Some(value), names)? else { continue };
            let ty = entry.component.expect("it is registered as a component");
            if given.contains(&ty) {
                return Err(self.error(key.get(), format_args!("the entity has `{}` twice; remove one", entry.name)));
            }
            given.push(ty);
            let prototype = entry.prototype(values.as_slice(), &builder.own_parts());
            builder.row_mut(part).insert(ty, prototype.map_err(|error| self.placed(key.get(), error))?);
        }
        Ok(())
    }

    fn read_edge(
        &self,
        relation: &TypedEdge<'t>,
        source: usize,
        builder: &mut PrefabBuilder<'_>,
        names: &mut Remapping,
    ) -> Result<(), StateError> {
        let Some((entry, data)) = self.read_value(Kind::Relation, relation.name, relation.value, names)? else {
            return Ok(());
        };
        let name: String = self.parse(relation.target)?;
        let target = builder.part(&name).ok_or_else(|| {
            let known = list(builder.names().keys().map(String::as_str));
            self.error(relation.target.get(), format_args!("no part is named `{name}`; it can use {known}"))
        })?;
        let added = builder.add_edge(entry, (source, target), data.as_slice(), &builder.own_parts());
        added.map_err(|error| self.placed(relation.name.get(), error))
    }

    /// The type that `key` names and its value, unless the registry [ignores](Registry::ignore_saved) that name. A
    /// value that is absent counts as `null`.
    fn read_value(
        &self,
        kind: Kind,
        key: &'t RawValue,
        value: Option<&RawValue>,
        names: &mut Remapping,
    ) -> Result<Option<(&'t Entry, Values)>, StateError> {
        let name: String = self.parse(key)?;
        let Some(found) = self.registry.names.get(&(kind, name.clone())) else {
            if self.registry.ignored.contains(&name) {
                return Ok(None);
            }
            let known = list(self.registry.names.keys().filter(|(of, _)| *of == kind).map(|(_, name)| name.as_str()));
            return Err(self.error(key.get(), format_args!("there is no {} `{name}`; it can use {known}", kind.word())));
        };
        let entry = &self.registry.entries[found];
        let decoder = entry.saving.decoder(&name).ok_or_else(|| {
            self.error(key.get(), format_args!("`{name}` cannot be read, since it is not registered as `saved`"))
        })?;

        let place = value.unwrap_or(key).get();
        let encoded = Encoded::Json(value.map_or("null", RawValue::get));
        let decoded = decoder.read(encoded, Count::One, Some(names)).map_err(|misfit| {
            self.misfit(place, Misfit { reason: format!("in `{name}`: {}", misfit.reason), ..misfit })
        })?;
        if let Some(field) = decoded.dropped_fields.first() {
            let field_place = place.find(&format!("\"{field}\"")).map_or(place, |start| &place[start..]);
            return Err(self.error(field_place, format_args!("`{name}` has no field `{field}`")));
        }
        Ok(Some((entry, decoded.values)))
    }

    fn parse<T: Deserialize<'t>>(&self, json: &'t RawValue) -> Result<T, StateError> {
        serde_json::from_str(json.get()).map_err(|error| self.misfit(json.get(), error.into()))
    }

    /// As [`Self::parse`], but it refuses a list, from which serde would read a struct's fields by position.
    fn parse_object<T: Deserialize<'t>>(&self, json: &'t RawValue) -> Result<T, StateError> {
        if !json.get().starts_with('{') {
            return Err(self.error(json.get(), "expected an entity, such as {\"components\": {}}"));
        }
        self.parse(json)
    }

    fn syntax_error(&self, error: serde_json::Error) -> StateError {
        let mut misfit = Misfit::from(error);
        let line = self.text.lines().nth(misfit.lines_before).unwrap_or_default();
        if line.contains("//") || line.contains("/*") || line.trim_start().starts_with('#') {
            misfit.reason += "; JSON has no comments";
        } else if line.starts_with("```") {
            misfit.reason += "; remove the Markdown fence around the JSON";
        } else if line.contains("NaN") || line.contains("Infinity") {
            misfit.reason += "; JSON has no NaN and no infinity";
        } else if line.contains(['\'', '“', '”']) {
            misfit.reason += "; JSON takes only straight double quotes";
        } else if line.trim_start().starts_with([']', '}']) || line.contains(",]") || line.contains(",}") {
            misfit.reason += "; JSON takes no comma after the last item";
        }
        self.misfit(self.text, misfit)
    }

    /// The line on which `place`, a slice of the text, starts.
    fn line_of(&self, place: &str) -> usize {
        line_after(&self.text.as_bytes()[..place.as_ptr().addr() - self.text.as_ptr().addr()])
    }

    fn error(&self, place: &str, reason: impl fmt::Display) -> StateError {
        self.misfit(place, reason.to_string().into())
    }

    fn misfit(&self, place: &str, misfit: Misfit) -> StateError {
        StateError::BadPrefab { line: Some(self.line_of(place) + misfit.lines_before), reason: misfit.reason }
    }

    /// `error`, with the line of `place`.
    fn placed(&self, place: &str, error: StateError) -> StateError {
        match error {
            StateError::BadPrefab { reason, .. } => self.error(place, reason),
            other => self.error(place, other),
        }
    }
}

/// The names in backquotes, or the first of them if there are many.
fn list<'n>(mut names: impl Iterator<Item = &'n str>) -> String {
    const MOST_SHOWN: usize = 30;
    let shown: Vec<_> = names.by_ref().take(MOST_SHOWN).map(|name| format!("`{name}`")).collect();
    match (shown.len(), names.count()) {
        (0, _) => "none".to_owned(),
        (_, 0) => shown.join(", "),
        (_, more) => format!("{} and {more} more", shown.join(", ")),
    }
}
