//! Grids, networks and activation.

mod activation;
mod edge_lists;
mod grids;
mod networks;
