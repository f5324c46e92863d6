//! A real-time strategy game: prefabs, relations, indexes, required components and states. Start reading at
//! `game/mod.rs`.
//!
//! The module `game` is the whole simulation, and all that enters it is one `Order` from each side in each tick. The
//! keyboard and the script make orders, and the screen only reads.

mod controls;
mod draw;
mod game;
mod script;

use controls::Controls;
use game::{Game, Order, Orders, Phase, Side, TICK};
use heddle_examples::cli::{self, Outcome, Threads};
use heddle_examples::terminal::Terminal;
use std::path::PathBuf;
use std::process::ExitCode;
use std::time::Instant;

/// Lead four squads of tanks against a scripted side. The menu lists the keys.
#[derive(clap::Parser)]
#[command(name = "skirmish")]
struct Flags {
    /// Let the script lead both sides, with no terminal
    #[arg(long)]
    headless: bool,
    /// How many ticks a headless game takes, at 10 a second
    #[arg(long, value_name = "N", default_value_t = 1200, requires = "headless")]
    ticks: u64,
    /// Decides the shots and the script's moves; a loaded game keeps its own
    #[arg(long, value_name = "N", default_value_t = 0)]
    seed: u64,
    /// How many tanks the two sides have together, from 2 to a million; a loaded game keeps its own
    #[arg(long, value_name = "N", default_value_t = 48, value_parser = clap::value_parser!(u32).range(2..=1_000_000))]
    units: u32,
    /// Save the game to this file at the end
    #[arg(long, value_name = "FILE")]
    save: Option<PathBuf>,
    /// Go on from a saved game
    #[arg(long, value_name = "FILE")]
    load: Option<PathBuf>,
    #[command(flatten)]
    threads: Threads,
}

fn main() -> ExitCode {
    cli::main(run)
}

fn run(flags: Flags) -> Outcome {
    if let Some(path) = &flags.save {
        cli::check_output(path)?;
    }
    let mut game = Game::new(flags.threads.schedule()?, flags.seed, flags.units)?;
    if let Some(path) = &flags.load {
        game.load(&heddle_ecs::Save::read(path)?).map_err(cli::about("load", path))?;
    }
    if flags.headless {
        play_itself(&mut game, flags.ticks)?;
    } else {
        play(&mut game)?;
    }
    if let Some(path) = &flags.save {
        game.save()?.write(path)?;
    }

    cli::report("hash", format_args!("{:016x}", game.hash()?));
    cli::report("units", game.tanks(Side::Blue) + game.tanks(Side::Red));
    cli::report("kills", game.kills());
    cli::report("dangling", game.dangling());
    Ok(())
}

fn play_itself(game: &mut Game, ticks: u64) -> Outcome {
    if matches!(game.phase(), Phase::Menu | Phase::Pause) {
        game.tick(Orders { blue: Order::Play, red: Order::Wait })?;
    }
    for _ in cli::progress(ticks, "ticks").wrap_iter(0..ticks) {
        game.tick(Orders { blue: script::order(game, Side::Blue), red: script::order(game, Side::Red) })?;
    }
    Ok(())
}

fn play(game: &mut Game) -> Outcome {
    let mut terminal = Terminal::open("skirmish", draw::SCREEN)?;
    let mut controls = Controls::new();
    // A loaded battle waits until the player is ready.
    controls.give(Order::Pause);
    while !terminal.should_quit() {
        let next_tick = Instant::now() + TICK;
        game.tick(Orders { blue: controls.next_order(), red: script::order(game, Side::Red) })?;
        terminal.draw(|frame, screen| draw::draw(frame, screen, game, &controls))?;
        while let Some(key) = terminal.next_key(next_tick)? {
            controls.press(key, game.phase());
            terminal.draw(|frame, screen| draw::draw(frame, screen, game, &controls))?;
        }
        if game.phase() == Phase::Play && !terminal.fits()? {
            controls.give(Order::Pause);
        }
    }
    Ok(())
}
