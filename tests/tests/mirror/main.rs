//! Mirrors: a view that follows a world through edits and rewinds.

mod random;
mod rewinds;
mod values;

use heddle_ecs::prelude::*;
use heddle_ecs::rollback::Mirror;
use heddle_ecs::{OnTargetGone, Relation, StateHash, Targets};

#[derive(Component, Clone, Copy, Debug, Default, PartialEq, StateHash)]
#[heddle(name = "pos", hashed)]
struct Pos(i32);

#[derive(Component, Clone, Debug, PartialEq, StateHash)]
#[heddle(name = "hero", hashed, requires(Pos))]
struct Hero;

#[derive(Component, Clone, Debug, PartialEq, StateHash)]
#[heddle(name = "bullet", hashed, packed)]
struct Bullet(u32);

#[derive(Component, Clone, Debug, PartialEq, StateHash)]
#[heddle(name = "follows", hashed)]
struct Follows(Vec<Entity>);

/// It is never mirrored.
#[derive(Component, Clone, Debug, PartialEq, StateHash)]
#[heddle(name = "secret", hashed)]
struct Secret;

/// Only a view has it.
#[derive(Component)]
struct Sprite;

#[derive(Clone, Debug, PartialEq, StateHash)]
struct HeldBy(u32);
impl Relation for HeldBy {
    const ON_TARGET_GONE: OnTargetGone = OnTargetGone::Despawn;
    const ACYCLIC: bool = true;
}

#[derive(Clone, Debug, PartialEq, StateHash)]
struct Partner(u32);
impl Relation for Partner {
    const TARGETS: Targets = Targets::One;
    const SYMMETRIC: bool = true;
}

fn registry() -> Registry {
    let mut registry = Registry::new();
    registry.add::<Pos>();
    registry.add::<Hero>();
    registry.add::<Bullet>();
    registry.add::<Follows>();
    registry.add::<Secret>();
    registry.relation::<HeldBy>("held_by").hashed();
    registry.relation::<Partner>("partner").hashed();
    registry
}

/// A game, and a view of all in it that is not secret.
struct Scene {
    game: World,
    view: World,
    mirror: Mirror,
}

impl Scene {
    fn new() -> Self {
        Self::with(|mirror| mirror)
    }

    fn with(more: impl FnOnce(Mirror) -> Mirror) -> Self {
        let mirror = Mirror::new(Filter::new().none_of::<Secret>().include_disabled())
            .component::<Hero>()
            .component::<Pos>()
            .component::<Bullet>()
            .component::<Follows>()
            .relation::<HeldBy>()
            .relation::<Partner>();
        let mut view = World::new();
        // So that no twin has the handle of its entity by chance.
        view.spawn_batch([Sprite, Sprite, Sprite]);
        Self { game: World::new(), view, mirror: more(mirror) }
    }

    fn sync(&mut self) {
        self.mirror.sync(&self.game, &mut self.view).unwrap();
    }

    #[track_caller]
    fn twin(&self, entity: Entity) -> Entity {
        self.mirror.to_view(entity).unwrap()
    }
}
