//! Conway's Life on many shards, in one process or several, with checkpoints.

mod flags;
mod rules;
mod start;

use flags::Flags;
use heddle_ecs::prelude::*;
use heddle_ecs::shard::Ghost;
use heddle_examples::census::{Census, Live};
use heddle_examples::cli::{self, Outcome};
use start::Start;
use std::process::ExitCode;

fn main() -> ExitCode {
    cli::main(run)
}

fn run(flags: Flags) -> Outcome {
    let mut registry = Registry::new();
    registry.add::<Live>();
    registry.leave_out::<Census>();

    let start = Start::from_flags(&flags)?;
    let mut run = flags.sharding(&registry)?.inputs(start.to_string()).start(|shard, world, schedule| {
        if !flags.resume {
            start.spawn(world, |row| rules::owner(row, flags.shards) == shard);
        }
        rules::install(world, schedule)
    })?;

    let first = run.tick_count();
    let last = flags.life.generations;
    let left =
        last.checked_sub(first).ok_or(format!("the checkpoint is of generation {first}, which is past {last}"))?;
    for _ in cli::progress(left, "generations").wrap_iter(first..last) {
        run.tick(1.0)?;
    }

    let populations = run.gather(|world| world.query::<&Live>().filter::<Without<Ghost>>().count())?;
    let hash = run.state_hash()?;
    if flags.process == 0 {
        if flags.resume {
            cli::report("resumed", first);
        }
        cli::report("population", populations.iter().sum::<usize>());
        cli::report("hash", format_args!("{hash:016x}"));
    }
    Ok(())
}
