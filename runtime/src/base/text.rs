//! Makes text from outside, such as a name or a part of a file, safe to show.

use std::fmt::Display;

/// `text` with an escape, such as `\n` or `\u{1b}`, for each character that would act instead of being shown.
///
/// Every message and listing passes users' text through this. Backslashes stay as they are, so that paths read well and
/// a second pass changes nothing: a message may contain another that is already printable.
pub(crate) fn printable(text: impl Display) -> String {
    let mut shown = String::new();
    for character in text.to_string().chars() {
        if needs_escape(character) {
            shown.extend(character.escape_default());
        } else {
            shown.push(character);
        }
    }
    shown
}

fn needs_escape(character: char) -> bool {
    let breaks_the_line = matches!(character, '\u{2028}' | '\u{2029}');
    let reorders_text =
        matches!(character, '\u{61c}' | '\u{200e}' | '\u{200f}' | '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
    // Unicode reserves one block, and the last two code points of each plane. XML, and so SVG, forbids some of them.
    let is_reserved = matches!(character, '\u{fdd0}'..='\u{fdef}') || u32::from(character) & 0xfffe == 0xfffe;
    character.is_control() || breaks_the_line || reorders_text || is_reserved
}

#[cfg(test)]
mod tests {
    use super::printable;

    #[test]
    fn characters_that_act_are_escaped_once() {
        let shown = printable("a\n\u{1b}[2J\u{9b}\u{202e}\u{200f}\u{2028}\u{fffe}\u{10ffff}");
        assert_eq!(shown, r"a\n\u{1b}[2J\u{9b}\u{202e}\u{200f}\u{2028}\u{fffe}\u{10ffff}");
        assert_eq!(printable(&shown), shown);
    }

    #[test]
    fn ordinary_text_in_any_script_stays() {
        let text = "C:\\saves\\\"é\" 物理 שלום 👩\u{200d}🚀 \u{fffd}";
        assert_eq!(printable(text), text);
    }
}
