//! One value of any type, registered or not, with what the registry can tell of it.

use crate::base::short;
use crate::state::Registry;
use crate::state::registry::{Entry, Kind};
use crate::world::World;
use heddle_storage::snapshot::AnySlice;
use heddle_storage::{Direction, Entity};

pub(crate) struct Seen<'a> {
    /// The registered name of its type, or else the Rust name.
    pub(crate) name: String,
    pub(crate) value: AnySlice<'a>,
    pub(super) entry: Option<&'a Entry>,
    pub(super) registry: &'a Registry,
}

/// The edges of one relation that lead from an entity, or to it.
pub(crate) struct SeenEdges<'a> {
    pub(crate) relation: String,
    pub(crate) direction: Direction,
    #[cfg_attr(not(feature = "monitor"), expect(dead_code))]
    pub(crate) count: usize,
    /// The other end and the data of as many as were asked for.
    pub(crate) first: Vec<(Entity, Seen<'a>)>,
}

impl Seen<'_> {
    /// The value as text, if its type is shown or saved.
    pub(crate) fn text(&self) -> Option<String> {
        self.registry.text_of(self.entry, self.value)
    }

    /// Whether its type has no size, so that there is nothing to show.
    pub(crate) fn is_tag(&self) -> bool {
        self.value.item_size() == 0
    }
}

impl Registry {
    pub(super) fn see<'a>(&'a self, kind: Kind, rust_name: &str, value: AnySlice<'a>) -> Seen<'a> {
        let entry = self.entries.get(&(kind, value.item_type()));
        Seen { name: entry.map_or_else(|| short(rust_name), |entry| entry.name.clone()), value, entry, registry: self }
    }

    /// The components of `entity`, by name.
    pub(crate) fn components_of<'a>(&'a self, world: &'a World, entity: Entity) -> Vec<Seen<'a>> {
        let mut all = Vec::from_iter(
            world.store.values_of(entity).map(|(ty, value)| self.see(Kind::Component, ty.name(), value)),
        );
        all.sort_by(|a, b| a.name.cmp(&b.name));
        all
    }

    /// The edges at `entity`, by relation, with at most `limit` of each relation and direction. A symmetric edge leads from it.
    pub(crate) fn edges_of<'a>(&'a self, world: &'a World, entity: Entity, limit: usize) -> Vec<SeenEdges<'a>> {
        let mut all = Vec::new();
        for (_, table) in world.side.relations.iter() {
            for direction in [Direction::Outgoing, Direction::Incoming] {
                let edges = table.graph().adjacent(entity, direction);
                let count = edges.len();
                let see =
                    |(edge, other)| (other, self.see(Kind::Relation, table.name(), AnySlice::one(table.value(edge))));
                let first = Vec::from_iter(edges.take(limit).map(see));
                if let Some((_, data)) = first.first()
                    && !(direction == Direction::Incoming && table.graph().is_symmetric())
                {
                    all.push(SeenEdges { relation: data.name.clone(), direction, count, first });
                }
            }
        }
        all.sort_by(|a, b| a.relation.cmp(&b.relation));
        all
    }
}
