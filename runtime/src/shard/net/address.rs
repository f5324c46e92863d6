//! Turns the `HOST:PORT` texts of a run into the addresses to listen at and to dial.

use super::Hosts;
use crate::shard::error::Problem;
use std::io::{self, ErrorKind};
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr, ToSocketAddrs};

/// Looks a `HOST:PORT` up. Tests put a table of their own in the place of the system's.
pub(super) type LookUp<'a> = &'a dyn Fn(&str) -> io::Result<Vec<SocketAddr>>;

pub(super) fn ask_the_system(address: &str) -> io::Result<Vec<SocketAddr>> {
    let found: Vec<_> = address.to_socket_addrs()?.collect();
    if found.is_empty() { Err(ErrorKind::NotFound.into()) } else { Ok(found) }
}

/// Refuses text that can never be an address. A name that is merely unknown may become known, so it is not looked up.
pub(super) fn check_form(address: &str) -> Result<(), Problem> {
    let fault = match address.rsplit_once(':').map(|(host, port)| (host, port.parse::<u16>())) {
        None => "it has no port",
        Some(("", _)) => "it has no host",
        Some((host, _)) if host.contains(|mark: char| mark.is_whitespace() || mark.is_control() || mark == '/') => {
            "a host is a name or an IP address, with no blank or slash"
        }
        Some((_, Err(_))) => "a port is a number from 1 to 65535",
        Some((_, Ok(0))) => "no peer can dial port 0",
        Some((_, Ok(_))) => return Ok(()),
    };
    Err(Problem::Settings(format!("`{address}` is not a HOST:PORT: {fault}")))
}

/// Where this process must listen for its peers to reach it. The first of the addresses that can be bound will do.
///
/// That is usually its own entry in the list of hosts. But Debian and others map a machine's own name to 127.0.1.1,
/// which no other machine can reach. If a peer may be on another machine, such a name stands for every interface.
pub(super) fn to_listen_at(hosts: &Hosts, look_up: LookUp<'_>) -> io::Result<Vec<SocketAddr>> {
    if let Some(chosen) = &hosts.listen_at {
        return look_up(chosen);
    }
    let own_entry = &hosts.addresses[hosts.own];
    let mut own = look_up(own_entry)?;
    let is_on_this_machine = |peer: usize| look_up(&hosts.addresses[peer]).is_ok_and(|found| all_loopback(&found));
    if !own.iter().any(is_loopback) || asks_for_loopback(own_entry) || hosts.others().all(is_on_this_machine) {
        return Ok(own);
    }
    if !all_loopback(&own) {
        own.retain(|address| !is_loopback(address));
        return Ok(own);
    }
    // Other machines see this one at an address of the kind that they have themselves.
    let uses_only_ipv6 =
        |peer: usize| look_up(&hosts.addresses[peer]).is_ok_and(|found| found.iter().all(|address| address.is_ipv6()));
    let everywhere: IpAddr =
        if hosts.others().all(uses_only_ipv6) { Ipv6Addr::UNSPECIFIED.into() } else { Ipv4Addr::UNSPECIFIED.into() };
    Ok(vec![SocketAddr::new(everywhere, own[0].port())])
}

fn is_loopback(address: &SocketAddr) -> bool {
    address.ip().is_loopback()
}

fn all_loopback(addresses: &[SocketAddr]) -> bool {
    addresses.iter().all(is_loopback)
}

/// Whether the user wrote an IP address or `localhost`, and so knew that only this machine would get through.
fn asks_for_loopback(entry: &str) -> bool {
    let host = entry.rsplit_once(':').map_or(entry, |(host, _)| host).to_ascii_lowercase();
    let is_a_number = host.contains(':') || host.chars().all(|mark| mark.is_ascii_digit() || mark == '.');
    is_a_number || host.split(['.', '-']).any(|label| label == "localhost")
}

#[cfg(test)]
mod tests {
    use super::*;

    /// What a Debian machine called `a` knows. Nothing here opens a socket.
    fn table(address: &str) -> io::Result<Vec<SocketAddr>> {
        let found: &[&str] = match address {
            "a:1" => &["127.0.1.1:1"],
            "a:2" => &["127.0.1.1:2"],
            "a.lan:1" => &["127.0.1.1:1", "192.0.2.1:1"],
            "b:1" => &["192.0.2.2:1"],
            "six:1" => &["[2001:db8::2]:1"],
            "localhost:1" => &["127.0.0.1:1"],
            _ => return address.parse().map(|found| vec![found]).map_err(|_| ErrorKind::NotFound.into()),
        };
        Ok(found.iter().map(|address| address.parse().unwrap()).collect())
    }

    #[test]
    fn a_name_mapped_to_loopback_listens_everywhere_only_for_peers_on_other_machines() {
        for (own, peer, listen_at, expected) in [
            ("a:1", "b:1", None, "0.0.0.0:1"),
            ("a:1", "not-yet-known:1", None, "0.0.0.0:1"),
            ("a:1", "six:1", None, "[::]:1"),
            ("a.lan:1", "b:1", None, "192.0.2.1:1"),
            ("a:1", "a:2", None, "127.0.1.1:1"),
            ("localhost:1", "b:1", None, "127.0.0.1:1"),
            ("127.0.0.1:1", "b:1", None, "127.0.0.1:1"),
            ("b:1", "a:1", None, "192.0.2.2:1"),
            ("a:1", "b:1", Some("192.0.2.1:9"), "192.0.2.1:9"),
        ] {
            let hosts =
                Hosts { addresses: vec![own.into(), peer.into()], own: 0, listen_at: listen_at.map(Into::into) };
            assert_eq!(to_listen_at(&hosts, &table).unwrap(), [expected.parse().unwrap()], "{own} with {peer}");
        }
    }

    #[test]
    fn only_text_that_can_never_be_an_address_is_refused_at_once() {
        for address in ["node-a:7000", "[::1]:1", "10.0.0.1:65535"] {
            assert!(check_form(address).is_ok(), "{address}");
        }
        for address in ["", "node-a", ":7000", "node-a:", "node-a:0", "node-a:65536", " node-a:1", "tcp://node-a:1"] {
            assert!(check_form(address).is_err(), "{address}");
        }
    }
}
