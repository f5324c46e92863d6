//! The peers' side of the tuned suite.
//!
//! To add a contender, write a module with a `CASES` table (`hecs.rs` is the shortest) and list it here.

// Each side compiles its own copy, so that row functions are as local to its loops as they are in a game.
#[allow(dead_code, unused_imports, unused_macros)]
#[macro_use]
#[path = "../../src/workloads.rs"]
mod workloads;

#[cfg(feature = "bevy")]
mod bevy;
#[cfg(feature = "flecs")]
mod flecs;
#[cfg(feature = "hecs")]
mod hecs;
#[cfg(feature = "legion")]
mod legion;
#[cfg(feature = "shipyard")]
mod shipyard;

/// The cases of each peer that is built. A `static` is compiled here, where a `const` would be compiled by its user.
pub static CASES: &[&[harness::Case]] = &[
    #[cfg(feature = "bevy")]
    bevy::CASES,
    #[cfg(feature = "hecs")]
    hecs::CASES,
    #[cfg(feature = "legion")]
    legion::CASES,
    #[cfg(feature = "shipyard")]
    shipyard::CASES,
    #[cfg(feature = "flecs")]
    flecs::CASES,
];
