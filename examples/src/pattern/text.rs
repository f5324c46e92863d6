//! Turns bytes into numbered lines, whatever the editor and system that saved them.

use super::{Fault, PatternError};

/// One line of a file.
#[derive(Clone, Copy)]
pub(super) struct Line<'a> {
    number: usize,
    /// How many blank characters come before the text.
    pub(super) indent: usize,
    /// The text, with no blanks at either end.
    pub(super) text: &'a str,
}

impl Line<'_> {
    /// Files mix up the two formats' comment marks, so both count in either.
    pub(super) fn is_comment(self) -> bool {
        self.text.starts_with(['#', '!'])
    }

    pub(super) fn error(self, fault: Fault) -> PatternError {
        PatternError { line: Some(self.number), fault }
    }
}

/// Decodes UTF-8, or UTF-16 if a byte-order mark says so, and ends every line with `\n`.
///
/// Decoding is lossy because other encodings differ only in comments; a bad byte among the cells is still refused.
pub(super) fn decode(bytes: &[u8]) -> String {
    let utf16 = |bytes: &[u8], unit: fn([u8; 2]) -> u16| {
        String::from_utf16_lossy(&bytes.as_chunks().0.iter().copied().map(unit).collect::<Vec<_>>())
    };
    let text = match bytes {
        [0xFF, 0xFE, rest @ ..] => utf16(rest, u16::from_le_bytes),
        [0xFE, 0xFF, rest @ ..] => utf16(rest, u16::from_be_bytes),
        _ => String::from_utf8_lossy(bytes).into_owned(),
    };
    // Control-Z ends a DOS file. A file converted to CRLF twice has not gained empty rows.
    let text = text.trim_start_matches('\u{FEFF}').trim_end_matches('\u{1A}');
    text.replace("\r\r\n", "\n").replace("\r\n", "\n").replace('\r', "\n")
}

pub(super) fn lines(text: &str) -> impl Iterator<Item = Line<'_>> + Clone {
    text.lines().zip(1..).map(|(text, number)| {
        let indent = text.chars().take_while(|mark| mark.is_whitespace()).count();
        Line { number, indent, text: text.trim() }
    })
}
