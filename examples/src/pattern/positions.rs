//! The two formats that give positions. Life 1.05 has blocks of plaintext rows, each after a `#P x y` line. Life 1.06
//! has one `x y` line for each live cell.

use super::error::excerpt;
use super::text::Line;
use super::{Cell, Fault, MAX_SIDE, Pattern, PatternError, plaintext, rule};

pub(super) fn parse_blocks<'a>(lines: impl Iterator<Item = Line<'a>>) -> Result<Pattern, PatternError> {
    let mut pattern = Pattern::default();
    let mut row_start = Cell { x: 0, y: 0 };
    // The format writes an empty row as a dot, so a blank line is no row.
    for line in lines.filter(|line| !line.text.is_empty()) {
        let at_line = |fault| line.error(fault);
        if let Some(numbers) = line.text.strip_prefix("#P") {
            row_start = position(numbers).map_err(at_line)?;
        } else if line.is_comment() {
            rule::check_comment(line.text).map_err(at_line)?;
        } else {
            plaintext::add_row(&mut pattern, line.text, row_start).map_err(at_line)?;
            row_start.y += 1;
        }
    }
    Ok(pattern)
}

pub(super) fn parse_cells<'a>(lines: impl Iterator<Item = Line<'a>>) -> Result<Pattern, PatternError> {
    let mut pattern = Pattern::default();
    for line in lines.filter(|line| !line.text.is_empty()) {
        let at_line = |fault| line.error(fault);
        if line.is_comment() {
            rule::check_comment(line.text).map_err(at_line)?;
        } else {
            let Cell { x, y } = position(line.text).map_err(at_line)?;
            pattern.add_run(x..x + 1, y).map_err(at_line)?;
        }
    }
    Ok(pattern)
}

pub(super) fn starts_a_block(line: &str) -> bool {
    line.strip_prefix("#P").is_some_and(|numbers| position(numbers).is_ok())
}

fn position(text: &str) -> Result<Cell, Fault> {
    let numbers: Vec<_> = text.split_whitespace().map(str::parse::<i64>).collect();
    let [Ok(x), Ok(y)] = numbers[..] else { return Err(Fault::Position(excerpt(text))) };
    let plane = -MAX_SIDE..MAX_SIDE;
    if plane.contains(&x) && plane.contains(&y) { Ok(Cell { x, y }) } else { Err(Fault::TooWide) }
}
