//! What a spectator sees: a second world with one entity for each card on the table.

use crate::game::{Card, Health, OnTable};
use heddle_ecs::prelude::*;
use heddle_ecs::{ChangedOn, Collector, CollectorOptions, Error};
use std::collections::HashMap;

/// A card as it is shown.
#[derive(Component, PartialEq)]
struct Face {
    /// The card's entity in the game's world.
    original: Entity,
    card: Card,
    health: Health,
}

impl Face {
    fn of(original: Entity, game: &World) -> Result<Self, Error> {
        Ok(Self { original, card: *game.get(original)?, health: *game.get(original)? })
    }
}

pub struct View {
    world: World,
    table: Collector,
    /// From a card in the game to its face here.
    faces: HashMap<Entity, Entity>,
}

impl View {
    pub fn new(game: &mut World) -> Self {
        let on_table = CollectorOptions::new(Filter::new().all_of::<(Card, Health, OnTable)>());
        // By default a card that enters also counts as changed, which here would be the same work twice.
        let table = game.collector(on_table.changed_on(ChangedOn::REVISION));
        Self { world: World::new(), table, faces: HashMap::new() }
    }

    /// Applies what the collector lists, reading no other card, and returns how many updates that took.
    pub fn catch_up(&mut self, game: &mut World) -> Result<usize, Error> {
        self.table.flush(game)?;
        let news = self.table.get(game)?;
        for face in news.left().iter().filter_map(|card| self.faces.remove(card)) {
            self.world.despawn(face)?;
        }
        for &card in news.entered() {
            // A card that left and came back between two flushes is listed only here, and still has its face.
            let face = *self.faces.entry(card).or_insert_with(|| self.world.spawn(()));
            self.world.insert(face, Face::of(card, game)?)?;
        }
        for &card in news.changed() {
            *self.world.get_mut(self.faces[&card])? = Face::of(card, game)?;
        }
        Ok(news.left().len() + news.entered().len() + news.changed().len())
    }

    /// Compares the two worlds in full, without the collector: the faces that are wrong, missing or left over.
    pub fn mismatches(&self, game: &World) -> usize {
        let mut unmatched: Vec<_> = self.world.query::<&Face>().into_iter().collect();
        let mut wrong_or_missing = 0;
        for (original, &card, &health) in game.query::<(Entity, &Card, &Health)>().filter::<With<OnTable>>() {
            let shown = unmatched.iter().position(|face| face.original == original).map(|at| unmatched.swap_remove(at));
            wrong_or_missing += usize::from(shown != Some(&Face { original, card, health }));
        }
        wrong_or_missing + unmatched.len()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_view_that_falls_behind_mismatches_until_it_catches_up() {
        let mut game = World::new();
        let mut schedule = Schedule::with_threads(1).unwrap();
        crate::game::install(&mut game, &mut schedule).unwrap();
        let mut view = View::new(&mut game);
        let mut stale = 0;
        for turns in (1..8).cycle().take(200) {
            for _ in 0..turns {
                schedule.tick(&mut game, 1.0).unwrap();
            }
            stale += usize::from(view.mismatches(&game) > 0);
            view.catch_up(&mut game).unwrap();
            assert_eq!(view.mismatches(&game), 0);
        }
        assert!(stale > 190, "only {stale} of 200 stale views were noticed");
    }
}
