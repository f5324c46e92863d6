//! The run-length encoded format: an optional header, then runs such as `2bo$3o!`.

use super::error::excerpt;
use super::text::Line;
use super::{Doubt, Fault, MAX_SIDE, Pattern, PatternError, rule};

pub(super) fn parse<'a>(lines: impl Iterator<Item = Line<'a>>) -> Result<Pattern, PatternError> {
    let mut runs = RunReader::default();
    let mut started = false;
    let mut ended = false;
    for line in lines.filter(|line| !line.text.is_empty()) {
        // Once the runs have begun, `!` ends them and no longer starts a comment.
        if line.is_comment() && !(started && line.text.starts_with('!')) {
            rule::check_comment(line.text).map_err(|fault| line.error(fault))?;
        } else if !started && line.text.split('!').next().is_some_and(|text| text.contains('=')) {
            check_header(line.text).map_err(|fault| line.error(fault))?;
        } else {
            started = true;
            // Whatever follows the `!` is free text.
            let end = line.text.find('!');
            let marks = &line.text[..end.unwrap_or(line.text.len())];
            for mark in marks.chars() {
                runs.read(mark).map_err(|fault| line.error(fault))?;
            }
            if end.is_some() {
                ended = true;
                break;
            }
        }
    }
    if let Some(count) = runs.count {
        return Err(Fault::DanglingCount(count).into());
    }
    if !ended {
        runs.pattern.doubt = Some(Doubt::NoEndMark);
    }
    Ok(runs.pattern)
}

/// The stated size is only checked against the limit: people edit the runs and leave the header as it was.
fn check_header(header: &str) -> Result<(), Fault> {
    for field in header.split([',', ';']).filter(|field| !field.trim().is_empty()) {
        let unknown = || Fault::Header(excerpt(field));
        let (key, value) = field.split_once('=').ok_or_else(unknown)?;
        match (key.trim().to_lowercase().as_str(), value.trim()) {
            // A bounded grid, such as `B3/S23:T20,20`, has a comma of its own.
            ("rule", rule) if rule.contains(':') => {
                return Err(Fault::OtherRule(excerpt(header.find(rule).map_or(rule, |start| &header[start..]))));
            }
            ("rule", rule) => rule::check(rule)?,
            ("x" | "y", side) if !side.is_empty() && side.bytes().all(|byte| byte.is_ascii_digit()) => {
                side.parse().ok().filter(|side: &i64| *side <= MAX_SIDE).ok_or(Fault::TooWide)?;
            }
            _ => return Err(unknown()),
        }
    }
    Ok(())
}

/// Reads runs a character at a time, since a line may be wrapped anywhere, even inside a count.
#[derive(Default)]
struct RunReader {
    pattern: Pattern,
    x: i64,
    y: i64,
    count: Option<i64>,
}

impl RunReader {
    fn read(&mut self, mark: char) -> Result<(), Fault> {
        if let Some(digit) = mark.to_digit(10) {
            self.count = Some(self.count.unwrap_or(0) * 10 + i64::from(digit));
        } else if !mark.is_whitespace() {
            let count = self.count.take().unwrap_or(1);
            match mark.to_ascii_lowercase() {
                'b' | '.' => self.x += count,
                'o' => {
                    self.pattern.add_run(self.x..self.x + count, self.y)?;
                    self.x += count;
                }
                '$' => {
                    self.x = 0;
                    self.y += count;
                }
                _ => return Err(Fault::NotRle(mark)),
            }
            if count == 0 {
                return Err(Fault::ZeroCount);
            }
        }
        if self.x.max(self.y).max(self.count.unwrap_or(0)) > MAX_SIDE { Err(Fault::TooWide) } else { Ok(()) }
    }
}
