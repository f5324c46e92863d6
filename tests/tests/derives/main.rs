//! The derives, and the traits that they implement, written by hand.

#![forbid(unsafe_code)]

mod bundles;
mod components;
mod hashes;
mod hygiene;
mod params;
mod queries;
