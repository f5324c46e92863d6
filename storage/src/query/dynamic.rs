//! Filters that are built while the program runs.

use super::PresenceFilter;
use crate::table::{RowSet, Table};
use crate::{Bundle, ComponentType, Direction, Entity, Mask, Store, TableId};
use std::any::TypeId;

/// A condition on which components and edges an entity has.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Rule {
    Has(ComponentType),
    Lacks(ComponentType),
    All(Vec<Rule>),
    Any(Vec<Rule>),
    Edge(EdgeRule),
}

/// A condition on whether an entity has an edge.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct EdgeRule {
    pub(super) relation: TypeId,
    pub(super) direction: Direction,
    pub(super) wanted: bool,
}

/// What a filter says of a whole table. The order makes `min` an "and" and `max` an "or".
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum TableVerdict {
    None,
    AskEachRow,
    All,
}

impl From<bool> for TableVerdict {
    fn from(holds: bool) -> Self {
        if holds { Self::All } else { Self::None }
    }
}

impl Rule {
    /// `has` judges whether there is a component, and `meets` whether an edge rule holds.
    fn verdict(
        &self,
        has: &impl Fn(ComponentType) -> TableVerdict,
        meets: &impl Fn(EdgeRule) -> TableVerdict,
    ) -> TableVerdict {
        match self {
            Self::Has(ty) => has(*ty),
            Self::Lacks(ty) => match has(*ty) {
                TableVerdict::None => TableVerdict::All,
                TableVerdict::AskEachRow => TableVerdict::AskEachRow,
                TableVerdict::All => TableVerdict::None,
            },
            Self::All(rules) => rules.iter().map(|rule| rule.verdict(has, meets)).min().unwrap_or(TableVerdict::All),
            Self::Any(rules) => rules.iter().map(|rule| rule.verdict(has, meets)).max().unwrap_or(TableVerdict::None),
            Self::Edge(rule) => meets(*rule),
        }
    }

    fn types(&self, visit: &mut impl FnMut(ComponentType, bool)) {
        match self {
            Self::Has(ty) => visit(*ty, true),
            Self::Lacks(ty) => visit(*ty, false),
            Self::Edge(_) => {}
            Self::All(rules) | Self::Any(rules) => {
                for rule in rules {
                    rule.types(visit);
                }
            }
        }
    }
}

/// A filter built at run time, for queries and collectors alike. An entity must meet every rule.
///
/// The rules come in two spellings: `all_of::<(Pos, Vel)>()` for types known in the source, and
/// `all_of_types(..)` for [`ComponentType`] values.
///
/// ```
/// # use heddle_ecs::prelude::*;
/// #[derive(Component)]
/// struct Parked;
///
/// let mut world = World::new();
/// let moving = world.spawn(());
/// world.spawn(Parked);
///
/// let filter = Filter::new().none_of::<Parked>();
/// assert_eq!(Vec::from_iter(world.query::<Entity>().matching(&filter)), [moving]);
/// ```
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[must_use]
pub struct Filter {
    rules: Vec<Rule>,
    masks: Vec<Mask>,
    include_disabled: bool,
}

fn types_in<B: Bundle>() -> Vec<ComponentType> {
    let mut types = Vec::new();
    B::types(&mut |ty| types.push(ty));
    types
}

impl Filter {
    /// Matches every enabled entity.
    pub fn new() -> Self {
        Self::default()
    }

    /// Requires every type of `B`.
    pub fn all_of<B: Bundle>(self) -> Self {
        self.all_of_types(types_in::<B>())
    }

    /// Requires at least one type of `B`.
    pub fn any_of<B: Bundle>(self) -> Self {
        self.any_of_types(types_in::<B>())
    }

    /// Forbids every type of `B`.
    pub fn none_of<B: Bundle>(self) -> Self {
        self.none_of_types(types_in::<B>())
    }

    /// Requires every one of `types`.
    pub fn all_of_types(mut self, types: impl IntoIterator<Item = ComponentType>) -> Self {
        self.rules.extend(types.into_iter().map(Rule::Has));
        self
    }

    /// Requires at least one of `types`. With no types, nothing matches.
    pub fn any_of_types(mut self, types: impl IntoIterator<Item = ComponentType>) -> Self {
        self.rules.push(Rule::Any(types.into_iter().map(Rule::Has).collect()));
        self
    }

    /// Forbids every one of `types`.
    pub fn none_of_types(mut self, types: impl IntoIterator<Item = ComponentType>) -> Self {
        self.rules.extend(types.into_iter().map(Rule::Lacks));
        self
    }

    /// Requires what the query filter `F` does, such as [`HasTarget`](super::HasTarget).
    pub fn passing<F: PresenceFilter>(mut self) -> Self {
        self.rules.push(F::rule());
        self
    }

    /// Requires a mask that shares a layer with `mask`.
    pub fn mask(mut self, mask: Mask) -> Self {
        self.masks.push(mask);
        self
    }

    /// Lets disabled entities match too.
    pub fn include_disabled(mut self) -> Self {
        self.include_disabled = true;
        self
    }

    fn verdict(
        &self,
        table: &Table,
        has: impl Fn(ComponentType) -> TableVerdict,
        meets: impl Fn(EdgeRule) -> TableVerdict,
    ) -> TableVerdict {
        let is_shown = table.enabled || self.include_disabled;
        if !is_shown || !self.masks.iter().all(|mask| mask.intersects(table.mask)) {
            return TableVerdict::None;
        }
        self.rules.iter().map(|rule| rule.verdict(&has, &meets)).min().unwrap_or(TableVerdict::All)
    }

    pub(super) fn on_table(&self, store: &Store, table: TableId) -> TableVerdict {
        if table == TableId::NOWHERE {
            return TableVerdict::None;
        }
        let has = |ty: ComponentType| {
            if ty.storage().is_packed() {
                return TableVerdict::AskEachRow;
            }
            store.tables.column(table, store.types.id(ty.id())).is_some().into()
        };
        self.verdict(&store.tables[table], has, |_| TableVerdict::AskEachRow)
    }

    /// Those of the `rows` of `table` that match.
    pub(super) fn keep(&self, store: &Store, table: &Table, rows: RowSet) -> RowSet {
        rows.keep(|row| store.matches(table.entities[row], self))
    }
}

/// What the runtime needs of a [`Filter`], kept off that public type.
impl Store {
    /// Whether `entity` is alive and matches `filter`.
    pub fn matches(&self, entity: Entity, filter: &Filter) -> bool {
        self.slots.locate(entity).is_some_and(|at| {
            let has = |ty: ComponentType| self.place(entity, at, self.types.id(ty.id())).is_some().into();
            let meets = |rule: EdgeRule| {
                (self.edge_holders(rule.relation, rule.direction).contains(entity) == rule.wanted).into()
            };
            filter.verdict(&self.tables[at.table], has, meets) == TableVerdict::All
        })
    }

    /// Whether an entity with no component could match `filter`.
    pub fn matches_bare(filter: &Filter) -> bool {
        filter
            .rules
            .iter()
            .all(|rule| rule.verdict(&|_| TableVerdict::None, &|_| TableVerdict::All) == TableVerdict::All)
    }

    /// `filter` with the rules of `F` added.
    pub fn narrow<F: PresenceFilter>(filter: Filter) -> Filter {
        filter.passing::<F>()
    }

    /// Visits each type that `filter` names, and whether it asks for the type rather than forbids it.
    pub fn types_named(filter: &Filter, mut visit: impl FnMut(ComponentType, bool)) {
        for rule in &filter.rules {
            rule.types(&mut visit);
        }
    }
}
