//! Starts a process for each case, has them take turns, and keeps the best turn of each.

use harness::turns::Case;
use std::collections::HashMap;
use std::io::{BufRead, BufReader, Write};
use std::process::{Child, ChildStdout, Command, Stdio};
use std::time::{Duration, Instant};

/// How often the processes are started, and how many turns each then takes.
const STARTS: u32 = 4;
const TURNS: u32 = 6;
/// Turns are left out to end within this.
const BUDGET: Duration = Duration::from_secs(90);

/// The time of one tick of a workload on a contender.
pub struct Row {
    pub workload: &'static str,
    pub contender: &'static str,
    pub micros: f64,
}

/// The process of one case. It sleeps between its turns.
struct Player {
    process: Child,
    output: BufReader<ChildStdout>,
}

impl Player {
    /// The time and checksum of a turn of `case`, whose process is started if `player` has none.
    fn turn(player: &mut Option<Self>, &(workload, contender, _): &Case) -> Option<(f64, u64)> {
        match player {
            Some(player) => player.process.stdin.as_mut()?.write_all(b"\n").ok()?,
            None => {
                let mut command = Command::new(std::env::current_exe().ok()?);
                command.args(["everyday", "--case", workload, contender]);
                let mut process = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().ok()?;
                let output = BufReader::new(process.stdout.take()?);
                *player = Some(Self { process, output });
            }
        }
        let mut line = String::new();
        player.as_mut()?.output.read_line(&mut line).ok()?;
        let (micros, checksum) = line.trim().split_once('\t')?;
        Some((micros.parse().ok()?, checksum.parse().ok()?))
    }
}

impl Drop for Player {
    /// Waiting closes its input, which ends it.
    fn drop(&mut self) {
        _ = self.process.wait();
    }
}

/// One row for each of `cases`, or the reason that they cannot be compared.
pub fn compare(cases: &[&Case]) -> Result<Vec<Row>, String> {
    let mut rows: Vec<_> =
        cases.iter().map(|&&(workload, contender, _)| Row { workload, contender, micros: f64::MAX }).collect();
    // For each workload, the first contender to report a checksum, and that checksum.
    let mut first = HashMap::new();
    let begun = Instant::now();
    for start in 1..=STARTS {
        let mut players: Vec<_> = cases.iter().map(|_| None).collect();
        for _ in 0..TURNS {
            let round = Instant::now();
            for ((case, player), row) in cases.iter().zip(&mut players).zip(&mut rows) {
                let Row { workload, contender, .. } = *row;
                let (micros, sum) = Player::turn(player, case).ok_or(format!("{workload}: {contender} failed"))?;
                let &mut (other, expected) = first.entry(workload).or_insert((contender, sum));
                if sum != expected || sum == 0 {
                    return Err(format!("{workload}: {other} reached {expected:x}, and {contender} {sum:x}"));
                }
                row.micros = row.micros.min(micros);
            }
            if begun.elapsed() + round.elapsed() > BUDGET * start / STARTS {
                break;
            }
        }
    }
    Ok(rows)
}
