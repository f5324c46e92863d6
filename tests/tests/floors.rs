//! The runtime's folders are floors: each imports only from those before it, by path, and nothing through `lib.rs`.

use std::fs;
use std::path::{Path, PathBuf};

/// From the lowest floor to the highest. The folders of one floor may not import each other.
const FLOORS: &[&[&str]] = &[
    &["base"],
    &["parallel"],
    &["world"],
    &["query"],
    &["system"],
    &["schedule"],
    &["state"],
    &["host", "inspect", "shard", "rollback", "sim"],
];

fn floor_of(folder: &str) -> Option<usize> {
    FLOORS.iter().position(|floor| floor.contains(&folder))
}

fn source_root() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../runtime/src")
}

fn rust_files(folder: &Path) -> Vec<PathBuf> {
    let mut files = Vec::new();
    for entry in fs::read_dir(folder).unwrap() {
        let path = entry.unwrap().path();
        if path.is_dir() {
            files.extend(rust_files(&path));
        } else if path.extension().is_some_and(|extension| extension == "rs") {
            files.push(path);
        }
    }
    files
}

/// The faults of one line of code, in a module `depth` levels below the crate's root, in `folder`.
fn faults(line: &str, folder: &str, depth: usize) -> Vec<String> {
    // Docs link to public names, and an exported macro has only those to write.
    let code = line.split("//").next().unwrap().replace("$crate::", "");
    let code = code.replace(&"super::".repeat(depth), "crate::");
    let mut faults = Vec::new();
    for path in code.split("crate::").skip(1) {
        let first: String = path.chars().take_while(|c| c.is_alphanumeric() || *c == '_').collect();
        match floor_of(&first) {
            None => faults.push("imports through lib.rs".to_owned()),
            Some(_) if first == folder => {}
            floor if floor < floor_of(folder) => {}
            Some(_) => faults.push(format!("imports from `{first}`, which is not on a lower floor")),
        }
    }
    faults
}

#[test]
fn each_folder_imports_only_from_lower_floors_and_by_path() {
    let mut found = Vec::new();
    for file in rust_files(&source_root()) {
        let relative = file.strip_prefix(source_root()).unwrap();
        let parts: Vec<_> = relative.iter().map(|part| part.to_str().unwrap()).collect();
        if parts == ["lib.rs"] {
            continue;
        }
        assert!(floor_of(parts[0]).is_some(), "{} is on no floor", relative.display());
        let depth = parts.len() - usize::from(relative.ends_with("mod.rs"));
        let mut in_test_module = false;
        for (number, line) in fs::read_to_string(&file).unwrap().lines().enumerate() {
            in_test_module |= line.starts_with("mod tests {");
            for fault in faults(line, parts[0], depth + usize::from(in_test_module)) {
                found.push(format!("{}:{}: {fault}", relative.display(), number + 1));
            }
        }
    }
    assert!(found.is_empty(), "{}", found.join("\n"));
}

#[test]
fn the_crate_root_defines_nothing() {
    let root = fs::read_to_string(source_root().join("lib.rs")).unwrap();
    for line in root.lines().filter(|line| !line.trim_start().starts_with("//")) {
        let defines = |word| ["fn", "struct", "enum", "trait", "impl", "const", "type", "macro_rules!"].contains(&word);
        assert!(!line.split_whitespace().any(defines), "lib.rs only re-exports, but has `{line}`");
    }
}

#[test]
fn every_wrong_way_to_import_is_noticed() {
    for wrong in ["use crate::World;", "use crate::{World};", "crate::system::Rng::new()", "use super::super::Query;"] {
        assert_eq!(faults(wrong, "world", 2).len(), 1, "{wrong}");
    }
    assert_eq!(faults("use crate::shard::Sharding;", "host", 1).len(), 1);
    for right in ["use crate::base::Error;", "use super::World;", "/// See [`crate::Query`].", "crate::world::World"] {
        assert_eq!(faults(right, "world", 2).len(), 0, "{right}");
    }
}
