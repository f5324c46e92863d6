//! Two peers play one game over a slow link, and end in the state of a game with no link at all.

mod battle;
mod input;
mod peer;

use battle::{Battle, Pos, Selected, Unit};
use heddle_ecs::prelude::*;
use heddle_ecs::{Dispatch, Error};
use heddle_examples::cli::{self, Outcome, Threads, report};
use input::{Inputs, Player};
use peer::Peer;
use std::collections::VecDeque;
use std::process::ExitCode;

const TICKS_PER_SELECTION: u64 = 7;
const TICKS_PER_SHRINK: u64 = 25;
const SELECTION_RADIUS: f32 = 10.0;

/// Plays a battle on two peers that guess each other's late inputs, and rewind when wrong. All three hashes agree.
///
/// Peer A runs on --threads. Peer B runs on one thread, or on two if A has one.
#[derive(clap::Parser)]
#[command(name = "rollback")]
struct Flags {
    /// How many ticks to play
    #[arg(long, value_name = "N", default_value_t = 600)]
    ticks: u64,
    /// How many ticks an input takes to reach the other peer, up to 1000
    #[arg(long, value_name = "N", default_value_t = 6, value_parser = clap::value_parser!(u16).range(0..=1000))]
    delay: u16,
    /// The seed of the battle and of the players' inputs
    #[arg(long, value_name = "N", default_value_t = 1)]
    seed: u64,
    #[command(flatten)]
    threads: Threads,
}

fn main() -> ExitCode {
    cli::main(run)
}

fn run(Flags { ticks, delay, seed, threads }: Flags) -> Outcome {
    let schedule_a = threads.schedule()?;
    let schedule_b = Schedule::with_threads(if schedule_a.parallel().threads() == 1 { 2 } else { 1 })?;
    let new_peer = |player, mut schedule: Schedule| {
        // A battle this small would otherwise stay on one thread, and prove nothing about the others.
        schedule.set_dispatch(Dispatch::Always);
        Battle::new(seed, schedule).map(|battle| Peer::new(player, battle))
    };
    let mut a = new_peer(Player::A, schedule_a)?;
    let mut b = new_peer(Player::B, schedule_b)?;
    let mut reference = Battle::new(seed, Schedule::with_threads(1)?)?;

    let mut in_flight = VecDeque::new();
    let mut mouse = Rng::from_seed(seed);
    let progress = cli::progress(ticks, "ticks");
    for (tick, inputs) in (0..ticks).zip(input::script(seed)) {
        in_flight.push_back(inputs);
        let arrived = in_flight.len().saturating_sub(delay.into());
        deliver(in_flight.drain(..arrived), &mut a, &mut b)?;
        a.advance(inputs.a)?;
        b.advance(inputs.b)?;
        reference.tick(inputs)?;

        // What only peer A does, and no hash may show.
        if tick.is_multiple_of(TICKS_PER_SELECTION) {
            select_squad(&mut a.battle.world, &mut mouse)?;
        }
        if tick.is_multiple_of(TICKS_PER_SHRINK) {
            a.battle.world.shrink();
        }
        progress.inc(1);
    }
    deliver(in_flight, &mut a, &mut b)?;
    progress.finish_and_clear();

    report("rollbacks", a.rollbacks + b.rollbacks);
    for (key, battle) in [("hash_a", &a.battle), ("hash_b", &b.battle), ("hash_reference", &reference)] {
        report(key, format_args!("{:016x}", battle.world.state_hash(&battle.registry)?));
    }
    Ok(())
}

fn deliver(arrivals: impl IntoIterator<Item = Inputs>, a: &mut Peer, b: &mut Peer) -> Outcome {
    for inputs in arrivals {
        a.receive(inputs.b)?;
        b.receive(inputs.a)?;
    }
    Ok(())
}

/// Selects player A's units around one of them, and no others.
fn select_squad(world: &mut World, mouse: &mut Rng) -> Result<(), Error> {
    let units = world.query::<(Entity, &Unit, &Pos)>().into_iter().filter(|(_, unit, _)| unit.owner == Player::A);
    let units = Vec::from_iter(units.map(|(entity, _, pos)| (entity, pos.0)));
    if units.is_empty() {
        return Ok(());
    }
    let (_, centre) = units[mouse.range(0..units.len())];
    for (unit, pos) in units {
        if pos.distance(centre) < SELECTION_RADIUS {
            world.insert(unit, Selected)?;
        } else if world.has::<Selected>(unit) {
            world.remove::<Selected>(unit)?;
        }
    }
    Ok(())
}
