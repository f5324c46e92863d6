//! A terminal game on a `Runtime`: a game world on a fixed step, a UI world at the frame rate, injected settings,
//! and collisions by nested queries. Start reading at `app.rs`.

mod app;
mod arena;
mod combat;
mod draw;
mod pieces;
mod pilots;
mod referee;
mod settings;
mod state;
mod terminal;
mod ui;

use app::App;
use heddle_examples::cli::{self, Outcome, Threads};
use settings::{STEP, Settings};
use std::process::ExitCode;

/// Hold off waves of tanks. Arrows or WASD turn and drive, space fires, P pauses and Q quits.
#[derive(clap::Parser)]
#[command(name = "tanks")]
struct Flags {
    /// Let the game play itself, with no terminal
    #[arg(long)]
    headless: bool,
    /// How many steps a headless game takes, at 60 a second; it starts again when it is over
    #[arg(long, value_name = "N", default_value_t = 3600, requires = "headless")]
    ticks: u64,
    /// Decides the walls and the enemies' moves
    #[arg(long, value_name = "N", default_value_t = 0)]
    seed: u64,
    /// How many tanks you have, up to 9
    #[arg(long, value_name = "N", default_value_t = 3, value_parser = clap::value_parser!(u32).range(1..=9))]
    lives: u32,
    #[command(flatten)]
    threads: Threads,
}

fn main() -> ExitCode {
    cli::main(run)
}

fn run(flags: Flags) -> Outcome {
    let mut app = App::start(flags.threads.schedule()?, Settings::new(flags.lives, flags.headless), flags.seed)?;
    if flags.headless {
        play_itself(&mut app, flags.ticks)?;
    } else {
        terminal::play(&mut app)?;
    }

    cli::report("wave", app.game().wave);
    cli::report("score", app.game().score);
    cli::report("hash", format_args!("{:016x}", app.game_world().state_hash(&state::registry())?));
    Ok(app.shut_down()?)
}

fn play_itself(app: &mut App, ticks: u64) -> Outcome {
    let mut games = 1;
    for _ in cli::progress(ticks, "ticks").wrap_iter(0..ticks) {
        if app.game().is_over() {
            app.restart()?;
            games += 1;
        }
        app.advance(STEP)?;
    }
    cli::report("games", games);
    Ok(())
}
