//! The peers' side of the everyday suite.

// Each side compiles its own copy, so that row functions are as local to its loops as they are in a game.
#[allow(dead_code, unused_imports, unused_macros)]
#[macro_use]
#[path = "../../src/model.rs"]
mod model;

#[cfg(feature = "bevy")]
mod bevy;
#[cfg(feature = "flecs")]
mod flecs;
#[cfg(feature = "hecs")]
mod hecs;

/// The cases of each peer that is built. A `static` is compiled here, where a `const` would be compiled by its user.
pub static CASES: &[&[harness::turns::Case]] = &[
    #[cfg(feature = "bevy")]
    bevy::CASES,
    #[cfg(feature = "hecs")]
    hecs::CASES,
    #[cfg(feature = "flecs")]
    flecs::CASES,
];
