//! What the page's panels show, as JSON. The format is private to the page. Each answer is of a bounded size.

mod list;
mod map;
mod memory;
mod values;

use super::desk::Answer;
use super::history::History;
use super::request::{Look, Panel};
use super::writers::{DeclaredWriters, Watch};
use crate::base::printable;
use crate::state::Registry;
use crate::world::World;
use heddle_storage::{ComponentType, Entity};
use serde_json::{Value, json};
use std::collections::BTreeMap;

/// How many rows a page of a list has.
const PAGE: usize = 50;
/// A value in a list is cut off after this many characters.
const BRIEF: usize = 120;

/// What answers are made from.
pub(super) struct Sources<'a> {
    pub(super) present: &'a World,
    pub(super) is_in_tick: bool,
    pub(super) registry: &'a Registry,
    pub(super) history: &'a History,
    pub(super) watch: Option<&'a Watch>,
    pub(super) writers: &'a DeclaredWriters,
}

/// The world that is looked at, with the types that it holds by name.
struct Scene<'a> {
    world: &'a World,
    registry: &'a Registry,
    types: BTreeMap<String, ComponentType>,
}

/// The tick whose changes lead to what `look` shows: the one before it, or the one that is under way.
fn changing_tick(look: &Look, present: u64, is_in_tick: bool) -> Option<u64> {
    match look.tick {
        None if is_in_tick => Some(present),
        tick => tick.unwrap_or(present).checked_sub(1),
    }
}

/// The ticks whose worlds [`all`] needs from the history.
pub(super) fn ticks_needed(look: &Look, present: u64, is_in_tick: bool) -> Vec<u64> {
    let earlier = changing_tick(look, present, is_in_tick).filter(|_| look.panel == Panel::Changes);
    look.tick.into_iter().chain(earlier).collect()
}

pub(super) fn all(look: &Look, sources: &Sources<'_>) -> Answer {
    let world = look.tick.map_or(Ok(sources.present), |tick| sources.history.world(tick))?;
    let registry = sources.registry;
    let columns = world.store.filled_tables().chain(world.store.filled_sets()).flat_map(|table| table.columns());
    let types = std::collections::HashSet::<_>::from_iter(columns.map(|column| column.ty()));
    let scene =
        Scene { world, registry, types: types.into_iter().map(|ty| (registry.component_name(ty), ty)).collect() };

    let panel = match look.panel {
        Panel::Table => list::table(look, &scene),
        Panel::Tree => list::tree(look, &scene),
        Panel::Map => map::points(look, &scene),
        Panel::Changes => changes(look, &scene, sources),
        Panel::Singletons => Ok(values::singletons(&scene)),
        Panel::Memory => Ok(memory::usage(&scene)),
    };
    Ok(json!({
        "history": sources.history.summary(),
        "types": Vec::from_iter(scene.types.keys()),
        "panel": panel.unwrap_or_else(|problem| json!({"problem": printable(problem)})),
        "entity": look.entity.map(|entity| values::entity(entity, &scene)),
        "value": look.value.as_ref().map(|field| values::past_of(field, look, &scene, sources)),
    }))
}

impl Scene<'_> {
    /// What the page needs for a link to `entity`.
    fn link(&self, entity: Entity) -> Value {
        json!({"id": entity, "name": self.world.name(entity).map(printable)})
    }

    fn type_named(&self, name: &str) -> Option<ComponentType> {
        let loosely = || self.types.iter().find(|(other, _)| other.eq_ignore_ascii_case(name)).map(|(_, ty)| ty);
        self.types.get(name).or_else(loosely).copied()
    }
}

fn brief(text: &str) -> String {
    match text.char_indices().nth(BRIEF) {
        Some((end, _)) => printable(format_args!("{}…", &text[..end])),
        None => printable(text),
    }
}

fn changes(look: &Look, scene: &Scene<'_>, sources: &Sources<'_>) -> Answer {
    let tick = changing_tick(look, sources.present.tick_count(), sources.is_in_tick).ok_or("no tick has run yet")?;
    let differences =
        sources.history.world(tick)?.differences(scene.world, scene.registry).map_err(|error| error.to_string())?;
    // While an entity is selected, only its changes are listed.
    let differences = differences.filter(|difference| look.entity.is_none() || difference.entity() == look.entity);
    let mut rows = Vec::from_iter(differences.skip(look.page.saturating_mul(PAGE)).take(PAGE + 1).map(|difference| {
        json!({
            "entity": difference.entity().map(|entity| scene.link(entity)),
            "type": difference.type_name().map(printable),
            "sentence": difference.to_string(),
            "values": difference.values().map(|value| value.map(brief)),
        })
    }));
    let has_more = rows.len() > PAGE;
    rows.truncate(PAGE);
    Ok(json!({"tick": tick, "rows": rows, "hasMore": has_more}))
}
