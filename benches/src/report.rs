//! Turns the benchmark's rows into Heddle's speed-ups: a Markdown table, and a bar chart in SVG.

use std::fmt::Write;

/// One line of the benchmark's output.
pub struct Row {
    pub workload: String,
    pub contender: String,
    pub best: f64,
}

/// Heddle's best row against the best of any peer.
pub struct Speedup<'a> {
    heddle: &'a Row,
    peer: &'a Row,
    plain: Option<&'a Row>,
}

impl Row {
    /// Reads a line of TSV; `None` for the header.
    pub fn parse(line: &str) -> Option<Self> {
        let [workload, contender, best, ..] = line.split('\t').collect::<Vec<_>>()[..] else { return None };
        Some(Self { workload: workload.to_owned(), contender: contender.to_owned(), best: best.parse().ok()? })
    }
}

impl Speedup<'_> {
    fn ratio(&self) -> f64 {
        self.peer.best / self.heddle.best
    }
}

/// One speed-up for each workload that Heddle and a peer both ran.
pub fn speedups(rows: &[Row]) -> Vec<Speedup<'_>> {
    let of_workload = rows.chunk_by(|a, b| a.workload == b.workload).filter_map(|rows| {
        let best = |wanted: &dyn Fn(&str) -> bool| {
            rows.iter().filter(|row| wanted(&row.contender)).min_by(|a, b| a.best.total_cmp(&b.best))
        };
        // The point of `tiny_systems` is what having threads costs, so one thread may not stand in.
        let ours = if rows[0].workload == "tiny_systems" { "heddle-2t" } else { "heddle" };
        let peer = best(&|name| !name.starts_with("heddle") && !name.starts_with("limit"))?;
        Some(Speedup {
            heddle: best(&|name| name.starts_with(ours))?,
            peer,
            plain: best(&|name| name.starts_with("limit")),
        })
    });
    of_workload.collect()
}

/// Three significant digits, or all that stand before the point.
fn figure(value: f64) -> String {
    format!("{value:.*}", (2 - value.log10().floor() as i32).clamp(0, 3) as usize)
}

pub fn table(speedups: &[Speedup]) -> String {
    let mut text =
        "| Workload | Speed-up | Heddle, µs | Fastest peer, µs | Plain loops, µs |\n|---|--:|---|---|--:|\n".to_owned();
    for speedup @ Speedup { heddle, peer, plain } in speedups {
        let [ours, theirs] = [heddle, peer].map(|row| format!("{} ({})", figure(row.best), row.contender));
        let plain = plain.map_or(String::new(), |row| figure(row.best));
        writeln!(text, "| `{}` | {:.2} | {ours} | {theirs} | {plain} |", heddle.workload, speedup.ratio()).unwrap();
    }
    let logs: Vec<f64> =
        speedups.iter().filter(|s| s.heddle.workload != "bytes_per_entity").map(|s| s.ratio().ln()).collect();
    let mean = (logs.iter().sum::<f64>() / logs.len() as f64).exp();
    text + &format!("| Geometric mean of the timed workloads | {mean:.2} | | | |\n")
}

/// Bars that grow left or right of 1, on a logarithmic scale.
pub fn chart(speedups: &[Speedup]) -> String {
    const LINE: usize = 24;
    let x = |ratio: f64| 290.0 + 100.0 * ratio.clamp(0.5, 16.0).log2();
    let mut sorted: Vec<_> = speedups.iter().collect();
    sorted.sort_by(|a, b| b.ratio().total_cmp(&a.ratio()));
    let bottom = 40 + sorted.len() * LINE;
    let mut svg = format!(
        "<svg xmlns='http://www.w3.org/2000/svg' width='780' height='{}' font-family='sans-serif' font-size='13'>\n\
         <rect width='100%' height='100%' fill='white'/>\n\
         <text x='12' y='22' font-weight='bold'>Heddle's speed-up over the fastest peer on each workload</text>\n",
        bottom + 30
    );
    for tick in [0.5, 1.0, 2.0, 4.0, 8.0, 16.0] {
        let (x, stroke) = (x(tick), if tick == 1.0 { "#333" } else { "#ddd" });
        writeln!(svg, "<path d='M{x} 36V{bottom}' stroke='{stroke}'/>").unwrap();
        writeln!(svg, "<text x='{x}' y='{}' text-anchor='middle'>{tick}×</text>", bottom + 18).unwrap();
    }
    for (line, speedup) in sorted.into_iter().enumerate() {
        let (y, ratio) = (40 + line * LINE, speedup.ratio());
        let (left, right) = (x(ratio.min(1.0)), x(ratio.max(1.0)));
        let (fill, peer) =
            (if ratio < 1.0 { "#c8553d" } else { "#2a7f9e" }, speedup.peer.contender.split('-').next().unwrap());
        writeln!(svg, "<text x='180' y='{}' text-anchor='end'>{}</text>", y + 14, speedup.heddle.workload).unwrap();
        writeln!(svg, "<rect x='{left:.1}' y='{y}' width='{:.1}' height='18' fill='{fill}'/>", right - left).unwrap();
        writeln!(svg, "<text x='{:.1}' y='{}'>{ratio:.2}× {peer}</text>", right + 6.0, y + 14).unwrap();
    }
    svg + "</svg>\n"
}
