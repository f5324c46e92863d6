//! A real-time strategy game for one or two: prefabs, relations, indexes and states, and rollback over a network. Start
//! reading at `game/mod.rs`, and then `net/player.rs`.
//!
//! The module `game` is the whole simulation, and all that enters it is one `Order` from each side in each tick. The
//! keyboard, the script and the network make orders. The screen is drawn from a mirror of the game, in `view.rs`.

mod controls;
mod draw;
mod flags;
mod game;
mod net;
mod screen;
mod script;
mod view;

use flags::Flags;
use game::{Game, Order, Orders, Side};
use heddle_ecs::rollback::{Replay, ReplayOptions, Timeline};
use heddle_ecs::{Inspector, World};
use heddle_examples::cli::{self, Outcome};
use net::duel::Weather;
use net::player::Connection;
use screen::Screen;
use std::process::ExitCode;

/// How long a tick of a headless battle takes at least under `--monitor`, so that there is time to look.
const WATCHED_TICK: std::time::Duration = std::time::Duration::from_millis(50);

fn main() -> ExitCode {
    cli::main(run)
}

fn run(flags: Flags) -> Outcome {
    for path in flags.save.iter().chain(&flags.record) {
        cli::check_output(path)?;
    }
    let new_game = || -> Outcome<Game> { Ok(Game::new(flags.threads.schedule()?, flags.seed, flags.units)?) };
    if let Some(address) = &flags.spectate {
        let world = net::spectators::watch(address, flags.headless)?;
        cli::report_hash("hash", world.state_hash(&game::registry())?);
        return Ok(());
    }

    let mut game = new_game()?;
    // An edit is no order, so neither another player nor a replay would know of it.
    let is_alone = !flags.duel && flags.listen.is_none() && flags.record.is_none() && flags.replay.is_none();
    let inspector = Inspector::new(game::registry());
    let monitor = flags.monitor.serve(game.schedule_mut(), if is_alone { inspector.editable() } else { inspector })?;
    if flags.duel {
        let weather = Weather { delay: flags.delay, loss: flags.loss / 100.0 };
        return net::duel::run([game, new_game()?, new_game()?], flags.ticks, weather, flags.record.as_deref());
    }
    if let Some(path) = &flags.load {
        game.load(&heddle_ecs::Save::read(path)?).map_err(cli::about("load", path))?;
    }
    if let Some(path) = &flags.replay {
        Replay::read(path).and_then(|replay| game.play_back(&replay)).map_err(cli::about("replay", path))?;
    } else if flags.headless && is_alone {
        // Nothing can rewind this game, so it is spared the snapshots of a timeline.
        for _ in script_ticks(game.world(), flags.ticks) {
            game.tick(script::both_orders(game.world()))?;
            if monitor.is_some() {
                std::thread::sleep(WATCHED_TICK);
            }
        }
    } else {
        game = play_on_a_timeline(game.into_timeline()?, &flags)?;
    }
    if let Some(path) = &flags.save {
        game.save()?.write(path)?;
    }

    cli::report_hash("hash", game.hash()?);
    cli::report("units", game::tanks(game.world(), Side::Blue) + game::tanks(game.world(), Side::Red));
    cli::report("kills", game.kills());
    cli::report("dangling", game.dangling());
    Ok(())
}

fn play_on_a_timeline(mut timeline: Timeline<Orders>, flags: &Flags) -> Outcome<Game> {
    if flags.record.is_some() {
        timeline.record(ReplayOptions::new())?;
    }
    let played = match (flags.listen, &flags.peer) {
        (Some(port), Some(peer)) => {
            let connection =
                Connection::open(port, peer, if flags.player == Some(1) { Side::Red } else { Side::Blue })?;
            if flags.headless {
                connection.play_script(&mut timeline, flags.ticks)
            } else {
                connection.play(&mut timeline)
            }
        }
        _ if flags.headless => play_itself(&mut timeline, flags.ticks),
        _ => play_alone(&mut timeline),
    };
    // A game that broke off is the one whose replay is most wanted.
    if let (Some(path), Some(replay)) = (&flags.record, timeline.replay())
        && (played.is_ok() || !replay.ticks().is_empty())
    {
        replay.write(path)?;
    }
    played.map(|()| Game::from_timeline(timeline))
}

/// The ticks of a headless game, with a progress bar. One more comes first if the battle has to be started.
fn script_ticks(world: &World, ticks: u64) -> impl Iterator<Item = u64> + use<> {
    let ticks = ticks.saturating_add(script::must_start(world).into());
    cli::progress(ticks, "ticks").wrap_iter(0..ticks)
}

fn play_itself(timeline: &mut Timeline<Orders>, ticks: u64) -> Outcome {
    for _ in script_ticks(timeline.world(), ticks) {
        timeline.advance(script::both_orders(timeline.world()))?;
        timeline.confirm(timeline.next_tick())?;
    }
    Ok(())
}

fn play_alone(timeline: &mut Timeline<Orders>) -> Outcome {
    let mut screen = Screen::open(Side::Blue)?;
    let mut explosions = timeline.watch();
    // A loaded battle waits until the player is ready.
    screen.controls.give(Order::Pause);
    while !screen.should_quit() {
        timeline
            .advance(Orders { blue: screen.controls.next_order(), red: script::order(timeline.world(), Side::Red) })?;
        timeline.confirm(timeline.next_tick())?;
        screen.show_for_a_tick(timeline.world(), &explosions.take())?;
    }
    Ok(())
}
