//! Lays figures out as plain text.

use std::fmt;
use std::time::Duration;
use unicode_width::UnicodeWidthStr;

pub(super) fn millis(time: Duration) -> String {
    format!("{:.3}", time.as_secs_f64() * 1e3)
}

#[derive(Clone, Copy)]
pub(super) enum Align {
    Left,
    Right,
}

/// Writes `rows` in columns that are as wide as their widest cell is on a terminal.
pub(super) fn table<const N: usize>(
    f: &mut fmt::Formatter<'_>,
    indent: &str,
    aligns: [Align; N],
    rows: impl IntoIterator<Item = [String; N]>,
) -> fmt::Result {
    let rows = Vec::from_iter(rows);
    let widths: [usize; N] =
        std::array::from_fn(|column| rows.iter().map(|row| row[column].width()).max().unwrap_or(0));
    for row in &rows {
        let mut line = String::new();
        for (column, cell) in row.iter().enumerate() {
            let padding = " ".repeat(widths[column] - cell.width());
            line += &match aligns[column] {
                Align::Left => format!("{cell}{padding}  "),
                Align::Right => format!("{padding}{cell}  "),
            };
        }
        writeln!(f, "{indent}{}", line.trim_end())?;
    }
    Ok(())
}
