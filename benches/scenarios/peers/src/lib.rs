//! The peers' side of the scenarios that have one, and the definitions of those workloads.

pub mod model;

#[cfg(feature = "bevy")]
mod bevy;
#[cfg(feature = "flecs")]
mod flecs;
#[cfg(feature = "krabmaga")]
mod krabmaga;
mod plain_agents;
#[cfg(feature = "trees")]
mod trees;

/// The cases of each peer that is built. A `static` is compiled here, where a `const` would be compiled by its user.
pub static CASES: &[&[harness::Case]] = &[
    #[cfg(feature = "bevy")]
    bevy::CASES,
    #[cfg(feature = "flecs")]
    flecs::CASES,
    #[cfg(feature = "krabmaga")]
    krabmaga::CASES,
    plain_agents::CASES,
    #[cfg(feature = "trees")]
    trees::CASES,
];
