//! Puts a prefab together, part by part.

use super::{Edge, EdgeTarget, Prefab, PrefabData, Structure};
use crate::base::{Error, short};
use crate::state::copying::RowOf;
use crate::state::registry::{Entry, Kind, Purpose};
use crate::state::{Registry, StateError};
use heddle_storage::snapshot::AnySlice;
use heddle_storage::template::{Template, TemplateRow, row_of, stand_in};
use heddle_storage::{Bundle, ComponentType, Entity, Mask, Relation, Store, visit_values};
use rustc_hash::FxHashMap;
use std::any::{TypeId, type_name};
use std::collections::BTreeMap;
use std::sync::Arc;

/// Makes a [`Prefab`] from values, and from other prefabs.
///
/// Each part has a handle that is alive in no world. Put it in a component of any part, and in every instance it
/// becomes that instance's own entity. Any other entity stays as it is. Every type must be in the registry.
///
/// ```
/// # use heddle_ecs::{PrefabBuilder, prelude::*};
/// #[derive(Component, Clone)]
/// struct Hp(u32);
///
/// let mut registry = Registry::new();
/// registry.add::<Hp>();
/// let mut tank = PrefabBuilder::new(&registry, Hp(100))?;
/// tank.add_child(tank.root(), "turret", Hp(20))?;
/// let tank = tank.build()?;
///
/// let mut world = World::new();
/// let copy = world.instantiate(&tank, ())?;
/// assert_eq!(world.children(copy.root()).next(), copy.part("turret"));
/// # Ok::<(), heddle_ecs::StateError>(())
/// ```
pub struct PrefabBuilder<'r> {
    registry: &'r Registry,
    rows: Vec<TemplateRow>,
    structure: Structure,
}

crate::base::opaque_debug!(PrefabBuilder<'_>);

impl<'r> PrefabBuilder<'r> {
    /// Starts a prefab whose root has the components of `bundle`.
    pub fn new<B: Bundle>(registry: &'r Registry, bundle: B) -> Result<Self, StateError> {
        let mut builder = Self::empty(registry);
        builder.insert(builder.root(), bundle)?;
        Ok(builder)
    }

    /// Starts a variant of `base`: a prefab that has all its parts, which can then be changed and added to.
    pub fn from_prefab(registry: &'r Registry, base: &Prefab) -> Self {
        Self { registry, rows: base.0.template.rows().to_vec(), structure: base.0.structure.clone() }
    }

    /// The handle of the root.
    pub fn root(&self) -> Entity {
        stand_in(0)
    }

    /// The handle of the part with this name.
    pub fn part(&self, name: &str) -> Option<Entity> {
        self.structure.names.get(name).copied().map(stand_in)
    }

    /// Adds a part with the components of `bundle` as the last child of `parent`, and returns its handle.
    ///
    /// No other part may have `name`. It is the name of the part only: instances have none in their world.
    pub fn add_child<B: Bundle>(&mut self, parent: Entity, name: &str, bundle: B) -> Result<Entity, StateError> {
        let parent = self.number_of(parent)?;
        self.check_name(name)?;
        let mut row = TemplateRow::default();
        self.fill(&mut row, bundle)?;
        let part = self.push_part(parent, row);
        self.structure.names.insert(name.to_owned(), part);
        Ok(stand_in(part))
    }

    /// Adds all of `prefab`, with its root as the last child of `parent`, and returns the handle of that root.
    ///
    /// The root is named `name`, and its part `barrel` is named `name/barrel`.
    pub fn add_prefab(&mut self, parent: Entity, name: &str, prefab: &Prefab) -> Result<Entity, StateError> {
        let parent = self.number_of(parent)?;
        self.nest(parent, Some(name), prefab).map(stand_in)
    }

    /// Gives `part` the components of `bundle`, in place of any of those types that it has.
    pub fn insert<B: Bundle>(&mut self, part: Entity, bundle: B) -> Result<(), StateError> {
        let part = self.number_of(part)?;
        let mut row = self.rows[part].clone();
        self.fill(&mut row, bundle)?;
        self.rows[part] = row;
        Ok(())
    }

    /// Adds an edge from the part `source` to `target`, which is a part, or an entity of the world that the instances
    /// will be in.
    pub fn relate<R: Relation>(&mut self, source: Entity, target: Entity, data: R) -> Result<(), StateError> {
        let source = self.number_of(source)?;
        let entry = self.entry(Kind::Relation, TypeId::of::<R>(), type_name::<R>())?;
        self.add_edge(entry, (source, target), AnySlice::one(&data), &self.own_parts())
    }

    /// Has the copies of `part` start with this [mask](crate::World::set_mask).
    pub fn set_mask(&mut self, part: Entity, mask: Mask) -> Result<(), StateError> {
        let part = self.number_of(part)?;
        self.rows[part].mask = mask;
        Ok(())
    }

    /// Has the copies of `part` start [enabled or disabled](crate::World::set_enabled).
    pub fn set_enabled(&mut self, part: Entity, enabled: bool) -> Result<(), StateError> {
        let part = self.number_of(part)?;
        self.rows[part].enabled = enabled;
        Ok(())
    }

    /// The prefab. It is an error if its edges break a rule of their relation, as by forming a cycle.
    pub fn build(self) -> Result<Prefab, StateError> {
        self.check_edges(self.edge_count())?;
        Ok(self.finish(FxHashMap::default()))
    }
}

/// These take parts by their numbers.
impl<'r> PrefabBuilder<'r> {
    /// A builder of only a root, which has no component.
    pub(super) fn empty(registry: &'r Registry) -> Self {
        Self { registry, rows: vec![TemplateRow::default()], structure: Structure::default() }
    }

    pub(super) fn row_mut(&mut self, part: usize) -> &mut TemplateRow {
        &mut self.rows[part]
    }

    pub(super) fn push_part(&mut self, parent: usize, row: TemplateRow) -> usize {
        self.rows.push(row);
        self.structure.parents.push(parent);
        self.rows.len() - 1
    }

    pub(super) fn name_part(&mut self, part: usize, name: &str) -> Result<(), StateError> {
        self.check_name(name)?;
        self.structure.names.insert(name.to_owned(), part);
        Ok(())
    }

    /// Adds `prefab` below `parent`, and returns the number of its root. Without a name, none of its parts has one.
    pub(super) fn nest(&mut self, parent: usize, name: Option<&str>, prefab: &Prefab) -> Result<usize, StateError> {
        let PrefabData { template, structure, .. } = &*prefab.0;
        let root = self.rows.len();
        let mut names = Vec::new();
        if let Some(name) = name {
            names.push((name.to_owned(), root));
            for (inner, &part) in structure.names.iter().filter(|&(_, &part)| part != 0) {
                names.push((format!("{name}/{inner}"), root + part));
            }
        }
        for (name, _) in &names {
            self.check_name(name)?;
        }

        self.structure.names.extend(names);
        self.rows.extend(template.rows().iter().map(|row| row.shifted(root)));
        self.structure.parents.push(parent);
        self.structure.parents.extend(structure.parents.iter().map(|parent| root + parent));
        for edge in &structure.edges {
            let target = match edge.target {
                EdgeTarget::Part(part) => EdgeTarget::Part(root + part),
                outside => outside,
            };
            let data = edge.data.shifted(root);
            self.structure.edges.push(Edge { relation: edge.relation, source: root + edge.source, target, data });
        }
        Ok(root)
    }

    /// Adds an edge of the relation that `entry` describes. `row_of` says which entities are parts.
    pub(super) fn add_edge(
        &mut self,
        entry: &Entry,
        (source, target): (usize, Entity),
        data: AnySlice<'_>,
        row_of: RowOf<'_>,
    ) -> Result<(), StateError> {
        let data = entry.prototype(data, row_of)?;
        let target = row_of(target).map_or(EdgeTarget::Outside(target), EdgeTarget::Part);
        self.structure.edges.push(Edge { relation: entry.relation_type(), source, target, data });
        Ok(())
    }

    /// Gives the number of each part so far for its handle.
    pub(super) fn own_parts(&self) -> impl Fn(Entity) -> Option<usize> + use<> {
        let count = self.rows.len();
        move |entity| row_of(entity, count)
    }

    pub(super) fn finish(self, originals: FxHashMap<Entity, usize>) -> Prefab {
        Prefab(Arc::new(PrefabData { template: Template::new(self.rows), structure: self.structure, originals }))
    }

    #[cfg(feature = "serde")]
    pub(super) fn names(&self) -> &BTreeMap<String, usize> {
        &self.structure.names
    }

    #[cfg(feature = "serde")]
    pub(super) fn part_count(&self) -> usize {
        self.rows.len()
    }

    fn number_of(&self, part: Entity) -> Result<usize, StateError> {
        row_of(part, self.rows.len())
            .ok_or_else(|| invalid(format!("{part} is not one of its parts; use a handle that this builder gave")))
    }

    fn check_name(&self, name: &str) -> Result<(), StateError> {
        if self.structure.names.contains_key(name) {
            return Err(invalid(format!("two parts are named `{name}`; rename one")));
        }
        Ok(())
    }

    /// The entry of a type that was given by value. To leave that out would be to lose it without a word.
    fn entry(&self, kind: Kind, id: TypeId, ty: &'static str) -> Result<&'r Entry, StateError> {
        self.registry.find((kind, id), ty, Purpose::Copy)?.ok_or_else(|| {
            invalid(format!("`{}` is left out of the registry; give it to each instance instead", short(ty)))
        })
    }

    fn fill<B: Bundle>(&self, row: &mut TemplateRow, bundle: B) -> Result<(), StateError> {
        let mut given: Vec<ComponentType> = Vec::new();
        visit_values(bundle, |ty, value| {
            if given.contains(&ty) {
                return Err(Error::refused(heddle_storage::Refusal::DuplicateType(ty), Entity::NULL, "").into());
            }
            given.push(ty);
            let entry = self.entry(Kind::Component, ty.id(), ty.name())?;
            row.insert(ty, entry.prototype(value, &self.own_parts())?);
            Ok(())
        })
    }

    pub(super) fn edge_count(&self) -> usize {
        self.structure.edges.len()
    }

    /// Whether the first `count` edges keep the rules of their relations.
    pub(super) fn check_edges(&self, count: usize) -> Result<(), StateError> {
        // The check keeps a list by slot, so each end of an edge gets a made-up handle with a low slot.
        let mut handles = FxHashMap::default();
        let mut handle_of = |end: EdgeTarget| {
            let next = Store::handle_from_raw(1 << 32 | handles.len() as u64).expect("its version is 1");
            *handles.entry(end).or_insert(next)
        };
        let mut by_relation = BTreeMap::new();
        for &Edge { relation, source, target, .. } in &self.structure.edges[..count] {
            let (_, pairs) = by_relation.entry((relation.name, relation.id)).or_insert((relation, Vec::new()));
            pairs.push((handle_of(EdgeTarget::Part(source)), handle_of(target)));
        }
        for (relation, pairs) in by_relation.into_values() {
            let Err(reason) = (relation.check)(&pairs) else { continue };
            let ends: FxHashMap<_, _> = handles.into_iter().map(|(end, handle)| (handle.to_string(), end)).collect();
            let in_words = |word: &str| ends.get(word).map_or_else(|| word.to_owned(), |&end| self.describe(end));
            let reason = Vec::from_iter(reason.split(' ').map(in_words)).join(" ");
            return Err(invalid(format!("its `{}` edges are not allowed: {reason}", short(relation.name))));
        }
        Ok(())
    }

    fn describe(&self, end: EdgeTarget) -> String {
        let part = match end {
            EdgeTarget::Part(part) => part,
            EdgeTarget::Outside(entity) => return entity.to_string(),
        };
        match self.structure.names.iter().find(|&(_, &named)| named == part) {
            Some((name, _)) => format!("`{name}`"),
            None if part == 0 => "(the root)".to_owned(),
            None => "(a part with no name)".to_owned(),
        }
    }
}

pub(super) fn invalid(reason: String) -> StateError {
    StateError::BadPrefab { line: None, reason }
}
