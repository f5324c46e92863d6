//! States such as menu, play and pause, and their way through snapshots and saves.

use crate::{FORMATS, listed};
use heddle_ecs::prelude::*;
use heddle_ecs::{
    Format, MismatchKind, OnMismatch, OutsideReferences, Runtime, ScopedTo, Snapshot, State, in_state, state_hash,
};
use heddle_tests::{THREADS, eager_schedule};
use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
enum Screen {
    Menu,
    Play,
    Pause,
}
state_hash!(
    enum Screen {
        Menu,
        Play,
        Pause,
    }
);
use Screen::{Menu, Pause, Play};

/// What has run. It is left out of the state, so that it shows what a restore runs.
#[derive(Default)]
struct Log(Vec<String>);

fn registry() -> Registry {
    let mut registry = Registry::new();
    registry.leave_out::<Log>().state::<Screen>("screen").hashed().saved();
    registry
}

fn note(text: String) -> heddle_ecs::SystemConfig {
    let name = text.clone();
    (move |mut log: ResMut<Log>| log.0.push(text.clone())).named(name)
}

struct Game {
    world: World,
    schedule: Schedule,
}

impl Game {
    /// Each screen logs its entry, exit and ticks, and spawns one scoped entity as it is entered.
    fn new(threads: usize) -> Self {
        let (mut world, mut schedule) = (World::new(), eager_schedule(threads));
        world.set_singleton(Log::default());
        for screen in [Menu, Play, Pause] {
            let spawn = move |mut commands: Commands| _ = commands.spawn(ScopedTo(screen));
            schedule.add(note(format!("in {screen:?}")).run_if(in_state(screen))).unwrap();
            schedule.on_enter(screen, note(format!("enter {screen:?}"))).unwrap();
            schedule.on_enter(screen, spawn.named(format!("spawn {screen:?}"))).unwrap();
            schedule.on_exit(screen, note(format!("exit {screen:?}"))).unwrap();
        }
        schedule.add_state(Menu).unwrap();
        Self { world, schedule }
    }

    /// A game that has entered `screen`.
    fn at(screen: Screen) -> Self {
        let mut game = Self::new(1);
        game.world.set_state(screen);
        game.tick();
        game
    }

    fn screen(&mut self) -> &mut State<Screen> {
        self.world.singleton_mut().unwrap()
    }

    /// Ticks, and tells what has run since the previous tick.
    fn tick(&mut self) -> Vec<String> {
        self.schedule.tick(&mut self.world, 1.0).unwrap();
        std::mem::take(&mut self.world.singleton_mut::<Log>().unwrap().0)
    }

    fn scopes(&self) -> Vec<Screen> {
        self.world.query::<&ScopedTo<Screen>>().iter().map(|scope| scope.0).collect()
    }
}

#[test]
fn the_first_tick_enters_the_initial_state_or_the_one_that_was_set() {
    let mut game = Game::new(1);
    assert_eq!(game.tick(), ["enter Menu", "in Menu"]);
    assert_eq!(game.tick(), ["in Menu"]);

    let mut game = Game::new(1);
    game.world.set_state(Pause);
    game.world.set_state(Play);
    assert_eq!(game.tick(), ["enter Play", "in Play"]);
    assert!(game.schedule.add_state(Play).unwrap_err().to_string().contains("added already"));
}

#[test]
fn setting_the_current_state_enters_it_again() {
    let mut game = Game::at(Play);
    let old = game.world.entities().next().unwrap();
    game.screen().set(Play);
    assert_eq!(game.tick(), ["exit Play", "enter Play", "in Play"]);
    assert_eq!((game.world.is_alive(old), game.scopes()), (false, vec![Play]));
}

#[test]
fn a_pause_suspends_play_and_keeps_its_entities() {
    let mut game = Game::at(Play);
    game.screen().push(Pause);
    assert_eq!(game.tick(), ["enter Pause", "in Pause"]);
    game.screen().push(Pause);
    assert_eq!((game.tick(), game.scopes()), (vec!["in Pause".to_owned()], vec![Play, Pause]));
    assert!(game.screen().contains(&Play));

    game.screen().pop();
    assert_eq!(game.tick(), ["exit Pause", "in Play"]);
    game.screen().pop();
    assert_eq!((game.tick(), game.scopes()), (vec!["in Play".to_owned()], vec![Play]));

    game.screen().push(Pause);
    game.tick();
    game.screen().set(Menu);
    assert_eq!(game.tick(), ["exit Play", "exit Pause", "enter Menu", "in Menu"]);
    assert_eq!(game.scopes(), [Menu]);
}

#[test]
fn a_change_that_is_asked_for_during_a_change_waits_for_the_next_tick() {
    let mut game = Game::at(Menu);
    game.schedule.on_enter(Play, |mut screen: ResMut<State<Screen>>| screen.set(Pause)).unwrap();
    game.schedule.on_exit(Play, |mut commands: Commands| commands.set_state(Menu)).unwrap();
    game.screen().set(Play);
    assert_eq!(game.tick(), ["exit Menu", "enter Play", "in Play"]);
    assert_eq!(game.tick(), ["exit Play", "enter Pause", "in Pause"]);
    assert_eq!(game.tick(), ["exit Pause", "enter Menu", "in Menu"]);
    assert_eq!(game.tick(), ["in Menu"]);
}

#[test]
fn the_last_request_in_serial_order_wins_at_any_thread_count() {
    let ask = |screen| move |mut state: ResMut<State<Screen>>| state.set(screen);
    for threads in THREADS {
        let mut game = Game::new(threads);
        game.schedule.add(ask(Play).named("late").after("early")).unwrap();
        game.schedule.add(ask(Pause).named("early")).unwrap();
        game.tick();
        assert_eq!(game.tick(), ["exit Menu", "enter Play", "in Play"]);

        struct Vote(Screen);
        impl Component for Vote {}
        let mut game = Game::new(threads);
        game.world.spawn_batch((0..5000).map(|row| Vote(if row == 4999 { Play } else { Pause })));
        game.schedule.add(each(|vote: &Vote, mut commands: Commands| commands.set_state(vote.0))).unwrap();
        game.tick();
        assert_eq!(game.tick(), ["exit Menu", "enter Play", "in Play"]);
    }
}

#[test]
fn all_exits_come_before_all_entries_whatever_their_types() {
    let mut game = Game::new(1);
    game.schedule.add_state(false).unwrap();
    game.schedule.on_enter(true, note("enter night".to_owned())).unwrap();
    game.schedule.on_exit(false, note("exit day".to_owned())).unwrap();
    game.tick();
    game.world.set_state(true);
    game.world.set_state(Play);
    assert_eq!(game.tick(), ["exit Menu", "exit day", "enter Play", "enter night", "in Play"]);
}

#[test]
fn scoped_entities_go_between_exits_and_entries_with_their_trees_even_if_disabled() {
    let mut game = Game::at(Play);
    let world = &mut game.world;
    let [child, root] = [(); 2].map(|()| world.spawn(ScopedTo(Play)));
    let [grandchild, bystander] = [(); 2].map(|()| world.spawn(()));
    world.set_parent(child, root).unwrap();
    world.set_parent(grandchild, child).unwrap();
    world.set_enabled(root, false).unwrap();
    let count = |world: &mut World| {
        let text = format!("{} alive", world.len());
        world.singleton_mut::<Log>().unwrap().0.push(text);
    };
    game.schedule.on_exit(Play, count).unwrap();
    game.schedule.on_exit(Play, |mut commands: Commands| _ = commands.spawn(ScopedTo(Play))).unwrap();
    game.schedule.on_enter(Menu, count).unwrap();

    game.world.set_state(Menu);

    assert_eq!(game.tick(), ["exit Play", "5 alive", "enter Menu", "1 alive", "in Menu"]);
    assert_eq!((game.world.is_alive(bystander), game.world.len(), game.scopes()), (true, 2, vec![Menu]));
}

#[test]
fn a_failing_exit_does_not_stop_the_change() {
    let mut game = Game::at(Menu);
    game.schedule.on_exit(Menu, (|| -> SystemResult { Err("no disk".into()) }).named("autosave")).unwrap();
    game.world.set_state(Play);
    assert!(game.schedule.tick(&mut game.world, 1.0).unwrap_err().to_string().contains("autosave"));
    assert_eq!((game.world.state().unwrap(), game.scopes()), (&Play, vec![Play]));
}

#[test]
fn a_restore_or_load_runs_no_entry_and_keeps_a_waiting_change() {
    let (mut game, registry) = (Game::at(Play), registry());
    game.screen().push(Pause);
    game.tick();
    game.screen().pop();
    let snapshot = game.schedule.snapshot(&game.world, &registry).unwrap();
    let saves = FORMATS.map(|format| game.schedule.save(&game.world, &registry, format).unwrap());
    let goes_on = |game: &mut Game| {
        assert_eq!((game.world.state().unwrap(), game.scopes()), (&Pause, vec![Play, Pause]));
        assert_eq!(game.tick(), ["exit Pause", "in Play"]);
    };
    goes_on(&mut game);

    for game in [&mut game, &mut Game::new(3), &mut Game::at(Menu)] {
        game.schedule.restore_checked(&mut game.world, &registry, &snapshot, OnMismatch::Refuse).unwrap();
        goes_on(game);
        for save in &saves {
            game.schedule.load_checked(&mut game.world, &registry, save, OnMismatch::Refuse).unwrap();
            goes_on(game);
        }
    }
}

#[test]
fn a_restore_to_before_the_first_tick_enters_again() {
    let (mut game, registry) = (Game::new(1), registry());
    let snapshot = game.schedule.snapshot(&game.world, &registry).unwrap();
    game.tick();
    game.schedule.restore(&mut game.world, &registry, &snapshot).unwrap();
    assert_eq!(game.tick(), ["enter Menu", "in Menu"]);
}

#[test]
fn a_warm_ring_of_a_paused_game_allocates_nothing() {
    let (mut game, registry, mut snapshot) = (Game::at(Play), registry(), Snapshot::new());
    game.screen().push(Pause);
    game.tick();
    let counts = [(); 2].map(|()| {
        let measured = allocation_counter::measure(|| {
            game.schedule.snapshot_into(&game.world, &registry, &mut snapshot).unwrap();
            game.schedule.restore(&mut game.world, &registry, &snapshot).unwrap();
        });
        measured.count_total
    });
    assert!(counts[0] > 0 && counts[1] == 0, "{counts:?}");
}

#[test]
fn the_hash_and_the_diff_see_a_waiting_change() {
    let (mut asking, idle, registry) = (Game::at(Play), Game::at(Play), registry());
    assert_eq!(asking.world.diff(&idle.world, &registry).unwrap(), None);
    let mut hashes = vec![idle.world.state_hash(&registry).unwrap()];
    let requests: [fn(&mut State<Screen>); 4] = [|s| s.set(Pause), |s| s.set(Menu), |s| s.push(Pause), State::pop];
    for request in requests {
        request(asking.screen());
        let hash = asking.world.state_hash(&registry).unwrap();
        assert!(!hashes.contains(&hash));
        hashes.push(hash);
    }
    assert_eq!(asking.world.diff(&idle.world, &registry).unwrap().unwrap().type_name(), Some("screen"));
}

#[test]
fn a_merge_brings_scopes_and_leaves_the_worlds_own_state() {
    let registry = registry();
    let level = Game::at(Play).world.save(&registry, Format::Binary).unwrap();
    let mut game = Game::at(Menu);
    let merged = game.world.merge_checked(&registry, &level, OutsideReferences::Null, OnMismatch::Report).unwrap();
    assert_eq!(listed(merged.report()), [(MismatchKind::Singleton, "screen")]);
    assert_eq!((game.tick(), game.scopes()), (vec!["in Menu".to_owned()], vec![Menu, Play]));

    let mut empty = Game::new(1);
    empty.world.merge(&registry, &level).unwrap();
    assert_eq!((empty.tick(), empty.scopes()), (vec!["in Play".to_owned()], vec![Play]));
}

#[test]
fn clearing_the_world_keeps_its_state_and_a_waiting_change() {
    let mut game = Game::at(Play);
    game.world.set_state(Menu);
    game.world.clear().unwrap();
    assert_eq!(game.tick(), ["exit Play", "enter Menu", "in Menu"]);
}

#[test]
fn each_world_of_a_runtime_has_its_own_state() {
    let mut runtime = Runtime::new(Game::new(1).schedule);
    let ids = [(); 2].map(|()| runtime.add_world(Game::new(1).world).unwrap());
    runtime.start_up().unwrap();
    runtime.tick(1.0).unwrap();
    runtime.world_mut(ids[1]).unwrap().set_state(Play);
    runtime.tick(1.0).unwrap();
    let logs = ids.map(|id| runtime.world(id).unwrap().singleton::<Log>().unwrap().0.join(", "));
    assert_eq!(logs, ["enter Menu, in Menu, in Menu", "enter Menu, in Menu, exit Menu, enter Play, in Play"]);
}

#[test]
fn a_system_before_the_changes_of_state_finds_the_state_in_the_first_tick() {
    let mut world = World::new();
    let mut schedule = Schedule::new();
    schedule.add(|mut screen: ResMut<State<Screen>>| screen.set(Play)).unwrap();
    let states = schedule.add_state(Menu).unwrap();
    schedule.move_to(states, schedule.root(), 1).unwrap();

    for expected in [Menu, Play] {
        schedule.tick(&mut world, 1.0).unwrap();
        assert_eq!(world.state::<Screen>().unwrap(), &expected);
    }
}

#[test]
fn a_prepared_world_has_its_initial_state_and_has_not_entered_it() {
    let mut game = Game::new(1);
    game.schedule.prepare(&mut game.world).unwrap();

    assert_eq!(game.world.state::<Screen>().unwrap(), &Menu);
    assert!(game.world.singleton::<Log>().unwrap().0.is_empty());
}

#[test]
fn a_free_standing_buffer_asks_for_a_state() {
    let mut game = Game::at(Menu);
    let mut buffer = CommandBuffer::new();
    buffer.set_state(Play);
    buffer.flush(&mut game.world).unwrap();

    assert_eq!(game.tick(), ["exit Menu", "enter Play", "in Play"]);
}

#[test]
fn a_state_can_be_kept_out_of_hashes_and_saves() {
    let mut registry = Registry::new();
    registry.state::<Screen>("screen").unhashed().unsaved();
    let [menu, mut play] = [Menu, Play].map(|screen| {
        let mut world = World::new();
        world.set_state(screen);
        world
    });
    assert_eq!(menu.state_hash(&registry).unwrap(), play.state_hash(&registry).unwrap());

    play.load(&registry, &menu.save(&registry, Format::Binary).unwrap()).unwrap();
    assert_eq!(play.state::<Screen>().unwrap(), &Play);
}
