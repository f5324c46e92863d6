//! Recognises Conway's rule in its many spellings, and refuses every other.

use super::error::{Fault, excerpt};

pub(super) fn check(rule: &str) -> Result<(), Fault> {
    let letters: String = rule.to_lowercase().chars().filter(|mark| !mark.is_whitespace()).collect();
    match letters.replace("32", "23").as_str() {
        "b3/s23" | "b3s23" | "s23/b3" | "s23b3" | "23/3" | "life" | "conway" | "conway'slife" => Ok(()),
        _ => Err(Fault::OtherRule(excerpt(rule))),
    }
}

/// Checks the rule that a comment states, if it does: `#r 23/3` or `!Rule: B3/S23`.
pub(super) fn check_comment(comment: &str) -> Result<(), Fault> {
    // `#R` also gives a position, and prose may begin with "rule", so only a word like `B36/S23` counts.
    let is_notation = |word: &&str| word.contains('/') && word.contains(|mark: char| mark.is_ascii_digit());
    let mut words = comment.split(['#', '!', ':', '=', ' ', '\t']).filter(|word| !word.is_empty());
    match words.find(|word| !word.eq_ignore_ascii_case("c")) {
        Some(key) if key.eq_ignore_ascii_case("r") || key.eq_ignore_ascii_case("rule") => {
            let stated = words.find(is_notation).map(|word| word.trim_matches(['(', ')', ',', '.']));
            stated.map_or(Ok(()), check)
        }
        _ => Ok(()),
    }
}
