//! `Appeared` shows an entity that was spawned disabled, wherever its world has been meanwhile.

use crate::FORMATS;
use heddle_ecs::Appeared;
use heddle_ecs::prelude::*;
use serde::{Deserialize, Serialize};
use std::sync::{Arc, Mutex};

#[derive(Clone, Serialize, Deserialize)]
struct Shot<const PACKED: bool>(u32);

impl<const PACKED: bool> Component for Shot<PACKED> {
    const STORAGE: Storage = if PACKED { Storage::Packed } else { Storage::Table };
}

/// What `Appeared` and `Added` showed in the latest run.
type Seen = Arc<Mutex<(Vec<u32>, Vec<u32>)>>;

/// A world and a schedule that watches it.
struct Game<const P: bool> {
    world: World,
    schedule: Schedule,
    seen: Seen,
}

impl<const P: bool> Game<P> {
    fn new() -> Self {
        let seen = Seen::default();
        let log = seen.clone();
        let watch = move |appeared: Query<&Shot<P>, Appeared<Shot<P>>>, added: Query<&Shot<P>, Added<Shot<P>>>| {
            *log.lock().unwrap() =
                (appeared.iter().map(|shot| shot.0).collect(), added.iter().map(|shot| shot.0).collect());
        };
        let mut schedule = Schedule::with_threads(1).unwrap();
        schedule.add(watch.named("watch")).unwrap();
        Self { world: World::new(), schedule, seen }
    }

    fn registry() -> Registry {
        let mut registry = Registry::new();
        registry.component::<Shot<P>>("shot").saved();
        registry
    }

    fn tick(&mut self) -> (Vec<u32>, Vec<u32>) {
        self.schedule.tick(&mut self.world, 1.0).unwrap();
        self.seen.lock().unwrap().clone()
    }

    /// Shot 0 was spawned enabled, and shot 1 disabled. The system has run since, and then shot 1 was enabled.
    fn with_a_late_shot() -> (Self, Entity) {
        let mut game = Self::new();
        game.tick();
        let [_, late] = [0, 1].map(|n| game.world.spawn(Shot::<P>(n)));
        game.world.set_enabled(late, false).unwrap();
        assert_eq!(game.tick(), (vec![0], vec![0]));
        assert_eq!(game.tick(), (vec![], vec![]));
        game.world.set_enabled(late, true).unwrap();
        (game, late)
    }
}

fn appears_once<const P: bool>() {
    let (mut game, late) = Game::<P>::with_a_late_shot();
    game.world.set_mask(late, Mask::new(1)).unwrap();
    game.world.set_mask(late, Mask::ALL).unwrap();
    game.world.sort_rows_by_key(|shot: &Shot<P>| u32::MAX - shot.0);
    game.world.shrink();
    assert_eq!(game.tick(), (vec![1], vec![]));

    game.world.set_enabled(late, true).unwrap();
    game.world.set_mask(late, Mask::new(1)).unwrap();
    game.world.insert(late, Shot::<P>(2)).unwrap();
    assert_eq!(game.tick(), (vec![], vec![]), "it was enabled already, and a new value is only a change");

    game.world.set_enabled(late, false).unwrap();
    game.world.set_enabled(late, true).unwrap();
    assert_eq!(game.tick(), (vec![2], vec![]));
}

#[test]
fn an_entity_appears_once_each_time_it_is_enabled() {
    appears_once::<false>();
    appears_once::<true>();
}

fn survives_a_rewind<const P: bool>() {
    let registry = Game::<P>::registry();
    let (mut game, _) = Game::<P>::with_a_late_shot();
    let snapshot = game.schedule.snapshot(&game.world, &registry).unwrap();
    game.tick();

    game.schedule.restore(&mut game.world, &registry, &snapshot).unwrap();

    assert_eq!(game.tick(), (vec![1], vec![]));
    assert_eq!(game.tick(), (vec![], vec![]));
}

#[test]
fn an_unseen_appearance_survives_a_rewind() {
    survives_a_rewind::<false>();
    survives_a_rewind::<true>();
}

fn survives_a_save<const P: bool>() {
    let registry = Game::<P>::registry();
    let (game, _) = Game::<P>::with_a_late_shot();
    for format in FORMATS {
        let bytes = game.schedule.save(&game.world, &registry, format).unwrap().into_bytes();
        let mut loaded = Game::<P>::new();

        loaded.schedule.load(&mut loaded.world, &registry, &bytes).unwrap();

        assert_eq!(loaded.tick(), (vec![1], vec![]));
    }
}

#[test]
fn an_unseen_appearance_survives_a_save() {
    survives_a_save::<false>();
    survives_a_save::<true>();
}

/// The file holds [`Game::with_a_late_shot`], and a collector named "hud" that had been flushed.
#[test]
fn a_version_2_file_with_an_appearance_and_a_named_collector_opens() {
    let registry = Game::<false>::registry();
    let options = heddle_ecs::CollectorOptions::new(Filter::new().all_of::<Shot<false>>()).named("hud");
    let file = include_bytes!("../../fixtures/appeared-v2.json");
    let mut loaded = Game::<false>::new();
    let hud = loaded.world.collector(options);

    loaded.schedule.load_checked(&mut loaded.world, &registry, file, heddle_ecs::OnMismatch::Refuse).unwrap();

    assert_eq!(loaded.tick(), (vec![1], vec![]));
    let seen = hud.flush(&mut loaded.world).unwrap();
    assert_eq!((seen.members().len(), seen.entered().len()), (2, 0));
}
