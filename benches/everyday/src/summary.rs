//! Turns the rows into a Markdown table of Heddle's speed-ups.

use crate::compare::Row;
use std::fmt::Write;

/// A line for each workload that has a yardstick: the fastest peer, or else plain `Vec`s. Only peers enter the mean.
pub fn table(rows: &[Row]) -> String {
    let mut lines = String::new();
    let mut speedups = Vec::new();
    for rows in rows.chunk_by(|a, b| a.workload == b.workload) {
        let named = |name| rows.iter().find(|row| row.contender == name);
        let peers = rows.iter().filter(|row| !["heddle", "limit"].contains(&row.contender));
        let peer = peers.min_by(|a, b| a.micros.total_cmp(&b.micros));
        let (Some(heddle), Some(other)) = (named("heddle"), peer.or(named("limit"))) else { continue };
        let speedup = other.micros / heddle.micros;
        if peer.is_some() {
            speedups.push(speedup);
        }
        let Row { workload, contender, micros } = other;
        writeln!(lines, "| `{workload}` | {speedup:.2} | {:.2} | {micros:.2} ({contender}) |", heddle.micros).unwrap();
    }
    if lines.is_empty() {
        return lines;
    }
    if !speedups.is_empty() {
        let count = speedups.len();
        let mean = (speedups.iter().map(|speedup| speedup.ln()).sum::<f64>() / count as f64).exp();
        writeln!(lines, "| Geometric mean of the {count} with a peer | {mean:.2} | | |").unwrap();
    }
    format!("\n| Workload | Speed-up | Heddle, µs | Fastest other, µs |\n|---|--:|--:|---|\n{lines}")
}
