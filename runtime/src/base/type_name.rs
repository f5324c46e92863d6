//! Type names as people write them.

/// `name` without module paths. A closure keeps the name of the function around it.
pub(crate) fn short(name: &str) -> String {
    let is_path = |c: char| c.is_alphanumeric() || "_:{}".contains(c);
    let mut short = String::new();
    for piece in name.split_inclusive(|c| !is_path(c)) {
        let named = piece.find("::{{closure}}").unwrap_or(piece.len());
        // A piece that starts with `::` continues a generic path, as in `run<T>::{{closure}}`.
        let start = piece[..named].rfind("::").filter(|&at| at > 0).map_or(0, |at| at + 2);
        short += &piece[start..];
    }
    short
}

#[cfg(test)]
mod tests {
    #[test]
    fn paths_are_dropped_everywhere_but_before_a_closure() {
        for (full, short) in [
            ("game::physics::Pos", "Pos"),
            ("(&game::Pos, core::option::Option<&mut a::B<u8>>)", "(&Pos, Option<&mut B<u8>>)"),
            ("game::main::{{closure}}", "main::{{closure}}"),
            ("game::run<game::A>::{{closure}}", "run<A>::{{closure}}"),
        ] {
            assert_eq!(super::short(full), short);
        }
    }
}
