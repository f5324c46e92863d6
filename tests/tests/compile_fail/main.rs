//! Misuse that must not compile, and what the compiler says about it.
//!
//! Each file in `cases/` is given to `rustc` with the library that cargo has already built. A line that ends in
//! `//~ E0499 | a phrase` must get an error that holds each of those parts, and no other line may get one. The parts
//! are error codes, Heddle's own words, or the compiler's for errors that have no code.
//!
//! One error can hide others in its function, so a function holds one mistake, or several that are independent.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::process::{Command, Output};
use std::sync::LazyLock;
use std::{env, fs};

const TYPES: &str = include_str!("cases/types.rs");
const MARK: &str = "//~";

/// Compiles `source`, with the shared types at its end so that its lines keep their numbers.
fn compile(name: &str, source: &str, library: &Path) -> Output {
    let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join("compile_fail");
    let file = folder.join(format!("{name}.rs"));
    fs::create_dir_all(&folder).unwrap();
    fs::write(&file, format!("{source}\n{TYPES}")).unwrap();
    Command::new(env::var_os("RUSTC").unwrap_or("rustc".into()))
        .args(["--edition=2024", "--crate-type=lib", "--emit=obj", "--color=never", "-Awarnings"])
        .arg(format!("--extern=heddle_ecs={}", library.display()))
        .arg(format!("-Ldependency={}", library.parent().unwrap().display()))
        .arg(file.file_name().unwrap())
        .current_dir(folder)
        .output()
        .expect("rustc runs")
}

/// The newest build of the library that this compiler takes. Cargo has just brought one up to date, so it is current.
static LIBRARY: LazyLock<PathBuf> = LazyLock::new(|| {
    let is_library = |path: &PathBuf| {
        let name = path.file_name().unwrap().to_string_lossy();
        name.starts_with("libheddle_ecs-") && name.ends_with(".rlib")
    };
    let beside = fs::read_dir(env::current_exe().unwrap().parent().unwrap()).unwrap();
    let mut builds: Vec<_> = beside.map(|entry| entry.unwrap().path()).filter(is_library).collect();
    builds.sort_by_key(|path| path.metadata().unwrap().modified().unwrap());
    let works = |library: &PathBuf| compile("control", "", library).status.success();
    builds.into_iter().rev().find(works).expect("a build of heddle-ecs lies beside this test")
});

/// The text of the errors, by the line of the case that each first points at, or else line 1.
fn errors_by_line(name: &str, stderr: &str) -> BTreeMap<usize, String> {
    let mut errors = BTreeMap::<usize, String>::new();
    for error in format!("\n{stderr}").split("\nerror").skip(1).filter(|error| !error.starts_with(": aborting")) {
        let place = error.split_once(&format!("--> {name}.rs:")).and_then(|(_, place)| place.split_once(':'));
        *errors.entry(place.map_or(1, |(line, _)| line.parse().unwrap())).or_default() += &format!("error{error}\n");
    }
    errors
}

fn check(name: &str, case: &str) {
    // Errors quote the source, where a mark would match itself.
    let (code, marks): (Vec<_>, Vec<_>) = case.lines().map(|line| line.split_once(MARK).unwrap_or((line, ""))).unzip();
    let stderr = String::from_utf8(compile(name, &code.join("\n"), &LIBRARY).stderr).unwrap();
    println!("{stderr}");
    let mut errors = errors_by_line(name, &stderr);
    let mut faults = Vec::new();
    for (line, mark) in (1..).zip(marks).filter(|(_, mark)| !mark.is_empty()) {
        let error = errors.remove(&line).unwrap_or_default();
        let missing = mark.split('|').map(str::trim).filter(|part| !error.contains(part));
        faults.extend(missing.map(|part| format!("{name}.rs:{line}: no error says {part:?}")));
    }
    faults.extend(errors.keys().map(|line| format!("{name}.rs:{line}: an error that is not marked")));
    assert!(case.contains(MARK) && faults.is_empty(), "{}", faults.join("\n"));
}

macro_rules! cases {
    ($($(#[$doc:meta])* $name:ident)*) => {$(
        $(#[$doc])*
        #[test]
        fn $name() {
            check(stringify!($name), include_str!(concat!("cases/", stringify!($name), ".rs")));
        }
    )*};
}

cases! {
    /// Two live borrows of one value, at least one of them mutable.
    aliasing
    /// References that would outlive their system, row, loop or hook.
    escapes
    /// Values that may not cross threads.
    threads
    /// Implementations of sealed traits, which the unsafe code trusts.
    sealed
    /// The likeliest first mistakes, whose errors must name the fix.
    mistakes
    /// Mistakes in a derive, whose errors must point at the option or field.
    derives
    /// A packed view of a type that is kept in tables.
    not_packed
}
