//! The game for two. `player.rs` plays over a real network, and `duel.rs` over a simulated one.

pub mod duel;
mod link;
pub mod player;
pub mod spectators;

use heddle_examples::cli::Outcome;
use std::net::{SocketAddr, ToSocketAddrs};

/// The IPv4 address of `HOST:PORT`. ggrs has no socket for any other kind.
fn resolve(address: &str) -> Outcome<SocketAddr> {
    let mut found =
        address.to_socket_addrs().map_err(|error| format!("cannot find `{address}` as HOST:PORT: {error}"))?;
    Ok(found.find(SocketAddr::is_ipv4).ok_or_else(|| format!("`{address}` has no IPv4 address"))?)
}
