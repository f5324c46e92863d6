//! One entity as text.

use crate::base::{Error, printable};
use crate::state::Registry;
use crate::world::{EntityMut, World};
use heddle_storage::{Direction, Entity, Mask};
use std::fmt;

/// An entity with its values, links and edges, from [`World::inspect`]. Print it with `{}` or `{:?}`.
#[derive(Clone, Copy)]
pub struct InspectedEntity<'a> {
    world: &'a World,
    registry: &'a Registry,
    entity: Entity,
}

impl World {
    /// Everything about `entity`, to print. A value shows if its type is saved or [shown](Registry::show); any other is
    /// listed by its type alone.
    ///
    /// ```
    /// # use heddle_ecs::prelude::*;
    /// #[derive(Debug)]
    /// struct Hp(u32);
    /// impl Component for Hp {}
    ///
    /// let (mut world, mut registry) = (World::new(), Registry::new());
    /// registry.show::<Hp>();
    /// let hero = world.spawn_named("hero", Hp(10))?;
    /// assert_eq!(world.inspect(hero, &registry)?.to_string(), "entity 0v1 \"hero\"\n  Hp: Hp(10)");
    /// # Ok::<(), heddle_ecs::Error>(())
    /// ```
    pub fn inspect<'a>(&'a self, entity: Entity, registry: &'a Registry) -> Result<InspectedEntity<'a>, Error> {
        self.check_alive(entity)?;
        Ok(InspectedEntity { world: self, registry, entity })
    }
}

impl EntityMut<'_> {
    /// See [`World::inspect`].
    pub fn inspect<'a>(&'a self, registry: &'a Registry) -> Result<InspectedEntity<'a>, Error> {
        self.world().inspect(self.id(), registry)
    }
}

impl InspectedEntity<'_> {
    fn title(&self, entity: Entity) -> String {
        match self.world.name(entity) {
            Some(name) => format!("{entity} \"{name}\""),
            None => entity.to_string(),
        }
    }

    fn lines(&self) -> Vec<String> {
        let Self { world, registry, entity } = *self;
        let mut lines = Vec::new();
        if !world.is_enabled(entity) {
            lines.push("disabled".to_owned());
        }
        if let Some(mask) = world.mask(entity).ok().filter(|&mask| mask != Mask::ALL) {
            lines.push(format!("mask: {:#x}", mask.bits()));
        }
        for component in registry.components_of(world, entity) {
            lines.push(match component.text() {
                _ if component.is_tag() => component.name,
                Some(text) => format!("{}: {text}", component.name),
                None => format!("{}: (not shown)", component.name),
            });
        }
        if let Some(parent) = world.parent(entity) {
            lines.push(format!("parent: {}", self.title(parent)));
        }
        for child in world.children(entity) {
            lines.push(format!("child: {}", self.title(child)));
        }
        for edges in registry.edges_of(world, entity, usize::MAX) {
            let way = if edges.direction == Direction::Outgoing { "to" } else { "from" };
            for (other, data) in &edges.first {
                let data = data.text().filter(|_| !data.is_tag()).map(|text| format!(": {text}")).unwrap_or_default();
                lines.push(format!("{} {way} {}{data}", edges.relation, self.title(*other)));
            }
        }
        lines
    }
}

impl fmt::Display for InspectedEntity<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "entity {}", printable(self.title(self.entity)))?;
        for line in self.lines() {
            write!(f, "\n  {}", printable(line))?;
        }
        Ok(())
    }
}

impl fmt::Debug for InspectedEntity<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}
