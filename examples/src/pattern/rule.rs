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
    let words: Vec<_> = comment.split(['#', '!', ':', '=', ' ', '\t']).filter(|word| !word.is_empty()).collect();
    let (key, rest) = match words.as_slice() {
        ["C" | "c", key, rest @ ..] | [key, rest @ ..] => (key.to_lowercase(), rest),
        [] => return Ok(()),
    };
    // `#R` also gives a position, and prose may begin with "rule". So a name counts only where it stands alone.
    let is_notation = |word: &&&str| word.contains('/') && word.contains(|mark: char| mark.is_ascii_digit());
    let stated = match (key.as_str(), rest) {
        ("r" | "rule", [name]) if name.starts_with(char::is_alphabetic) => Some(name),
        ("r" | "rule", _) => rest.iter().find(is_notation),
        _ => None,
    };
    stated.map_or(Ok(()), |rule| check(rule.trim_matches(['(', ')', ',', '.'])))
}
