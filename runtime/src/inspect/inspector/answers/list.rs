//! The entities that a search finds, a page at a time, as a table or as a tree.

use super::{PAGE, Scene, brief};
use crate::inspect::inspector::desk::Answer;
use crate::inspect::inspector::request::Look;
use heddle_storage::{ComponentType, Entity};
use serde_json::{Value, json};

/// How many children of an unfolded entity the tree shows, and how many rows in all.
const MOST_CHILDREN: usize = 25;
const MOST_TREE_ROWS: usize = 1000;

/// What the search boxes ask for.
pub(super) struct Search {
    /// In lower case.
    text: String,
    with: Vec<ComponentType>,
    without: Vec<ComponentType>,
    under: Option<Entity>,
}

impl Search {
    pub(super) fn of(look: &Look, scene: &Scene<'_>) -> Result<Self, String> {
        Ok(Self {
            text: look.search.trim().to_lowercase(),
            with: types(&look.with, scene)?,
            without: types(&look.without, scene)?,
            under: look.under,
        })
    }

    fn is_for_all(&self) -> bool {
        self.text.is_empty() && self.with.is_empty() && self.without.is_empty() && self.under.is_none()
    }

    /// Calls `visit` on each entity that is found, in iteration order, or in the order of the children.
    pub(super) fn for_each(&self, scene: &Scene<'_>, mut visit: impl FnMut(Entity)) {
        let world = scene.world;
        let id: Option<Entity> = serde_json::from_value(self.text.as_str().into()).ok();
        let slot: Option<u32> = self.text.parse().ok();
        let has_name = |entity: Entity| {
            self.text.is_empty()
                || id == Some(entity)
                || slot == Some(entity.slot())
                || world.name(entity).is_some_and(|name| name.to_lowercase().contains(&self.text))
        };
        let has_types = |entity, is_asked: &dyn Fn(ComponentType) -> bool| {
            self.with.iter().all(|&ty| !is_asked(ty) || world.store.has(entity, ty))
                && self.without.iter().all(|&ty| !is_asked(ty) || !world.store.has(entity, ty))
        };
        if let Some(parent) = self.under {
            return world
                .children(parent)
                .filter(|&child| has_name(child) && has_types(child, &|_| true))
                .for_each(visit);
        }
        let is_packed = |ty: ComponentType| ty.storage() == heddle_storage::Storage::Packed;
        let asks_packed = self.with.iter().chain(&self.without).any(|&ty| is_packed(ty));
        // A table's first entity answers for all of them about table types.
        for table in world.store.filled_tables().filter(|table| has_types(table.entities()[0], &|ty| !is_packed(ty))) {
            for &entity in table.entities() {
                if has_name(entity) && (!asks_packed || has_types(entity, &is_packed)) {
                    visit(entity);
                }
            }
        }
    }
}

/// The types that `names` lists. A comma within angle brackets is part of a name.
fn types(names: &str, scene: &Scene<'_>) -> Result<Vec<ComponentType>, String> {
    let mut depth = 0;
    let parts = names.split(|character| {
        depth += i32::from(character == '<') - i32::from(character == '>');
        character == ',' && depth == 0
    });
    let find = |name: &str| {
        let hint = if name.contains(' ') { "; put commas between names" } else { "" };
        scene.type_named(name).ok_or_else(|| format!("no entity has a component named `{name}`{hint}"))
    };
    parts.map(str::trim).filter(|name| !name.is_empty()).map(find).collect()
}

/// How many of the entities that `search` finds pass `is_listed`, the number of the page to show, and those on it.
fn page_of(
    search: &Search,
    wanted: usize,
    scene: &Scene<'_>,
    is_listed: impl Fn(Entity) -> bool,
) -> (usize, usize, Vec<Entity>) {
    let mut count = 0;
    let mut page = Vec::new();
    search.for_each(scene, |entity| {
        if is_listed(entity) {
            // If the list has shrunk, its last page stands in for the one that was asked for.
            if count / PAGE <= wanted {
                if count % PAGE == 0 {
                    page.clear();
                }
                page.push(entity);
            }
            count += 1;
        }
    });
    (count, wanted.min(count.saturating_sub(1) / PAGE), page)
}

fn row(entity: Entity, scene: &Scene<'_>) -> Value {
    let components = scene.registry.components_of(scene.world, entity);
    let cells = components.iter().map(|seen| {
        let text = if seen.is_tag() { None } else { seen.text() };
        json!([seen.name, text.as_deref().map(brief)])
    });
    let mut row = scene.link(entity);
    row["isEnabled"] = scene.world.is_enabled(entity).into();
    row["components"] = cells.collect();
    row
}

pub(super) fn table(look: &Look, scene: &Scene<'_>) -> Answer {
    let (count, page, entities) = page_of(&Search::of(look, scene)?, look.page, scene, |_| true);
    let rows = Value::from_iter(entities.into_iter().map(|entity| row(entity, scene)));
    Ok(json!({"count": count, "page": page, "pageSize": PAGE, "rows": rows}))
}

/// With no search, the top of the tree is the entities that have no parent. With one, it is all that it finds.
pub(super) fn tree(look: &Look, scene: &Scene<'_>) -> Answer {
    let search = Search::of(look, scene)?;
    let lists_only_roots = search.is_for_all();
    let (count, page, top) =
        page_of(&search, look.page, scene, |entity| !lists_only_roots || scene.world.parent(entity).is_none());

    let mut rows = Vec::new();
    let mut waiting = Vec::from_iter(top.into_iter().rev().map(|entity| (entity, 0)));
    while let Some((entity, depth)) = waiting.pop() {
        let id = entity.to_string();
        let is_open = rows.len() < MOST_TREE_ROWS && look.open.split(',').any(|open| open == id);
        let children = Vec::from_iter(scene.world.children(entity).take(MOST_CHILDREN + 1));
        let mut row = row(entity, scene);
        row["depth"] = depth.into();
        row["hasChildren"] = (!children.is_empty()).into();
        row["hasMoreChildren"] = (is_open && children.len() > MOST_CHILDREN).into();
        rows.push(row);
        if is_open {
            waiting.extend(children.into_iter().take(MOST_CHILDREN).rev().map(|child| (child, depth + 1)));
        }
    }
    Ok(json!({"count": count, "page": page, "pageSize": PAGE, "rows": rows}))
}
