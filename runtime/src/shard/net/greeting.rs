//! What two processes tell each other before they share a run.
//!
//! On the wire: [`MAGIC`], then five little-endian `u32`s (protocol, process count, sender, addressee, and the length
//! of the rest), then the [`Terms`]. Every protocol version must keep all but the last.

use crate::state::{from_bytes, to_bytes};

const MAGIC: &[u8; 8] = b"HEDDLE\0S";
/// Protocol 2 added the roll call.
const PROTOCOL: u32 = 2;
const HEADER: usize = MAGIC.len() + 5 * size_of::<u32>();
const LONGEST_TERMS: usize = 1 << 24;

/// What one process brings to a run.
#[derive(Clone, Debug, Default, PartialEq)]
pub(in crate::shard) struct Terms {
    /// What all must agree on, each in words that fit "it has ...".
    pub(in crate::shard) facts: Vec<String>,
    /// The ticks that it can start from.
    pub(in crate::shard) starts: Vec<u64>,
}

#[derive(Debug, PartialEq)]
pub(super) struct Greeting {
    protocol: u32,
    pub(super) processes: usize,
    pub(super) from: usize,
    pub(super) to: usize,
    pub(super) terms: Terms,
}

#[derive(Debug, PartialEq)]
pub(super) enum Parsed {
    Whole(Greeting),
    /// At least this many more bytes are due. Reading no more than that leaves timely's frames in the socket.
    Needs(usize),
    NotAGreeting,
}

impl Greeting {
    pub(super) fn new(hosts: &super::Hosts, to: usize, terms: &Terms) -> Self {
        Self { protocol: PROTOCOL, processes: hosts.addresses.len(), from: hosts.own, to, terms: terms.clone() }
    }

    pub(super) fn to_bytes(&self) -> Vec<u8> {
        let mut terms = Vec::new();
        to_bytes(&(&self.terms.facts, &self.terms.starts), &mut terms).expect("strings and numbers always encode");
        let fields = [self.protocol as usize, self.processes, self.from, self.to, terms.len()];
        [MAGIC, fields.map(|field| (field as u32).to_le_bytes()).as_flattened(), &terms].concat()
    }

    pub(super) fn parse(bytes: &[u8]) -> Parsed {
        if bytes.iter().zip(MAGIC).any(|(byte, magic)| byte != magic) {
            return Parsed::NotAGreeting;
        }
        let Some((header, terms)) = bytes.split_at_checked(HEADER) else { return Parsed::Needs(HEADER - bytes.len()) };
        let fields = header[MAGIC.len()..].as_chunks().0;
        let [protocol, processes, from, to, length] = std::array::from_fn(|n| u32::from_le_bytes(fields[n]) as usize);
        if length > LONGEST_TERMS {
            return Parsed::NotAGreeting;
        }
        if length > terms.len() {
            return Parsed::Needs(length - terms.len());
        }
        let mut greeting = Self { protocol: protocol as u32, processes, from, to, terms: Terms::default() };
        // The terms of another protocol may have any form. Its number alone is enough to refuse it.
        if greeting.protocol == PROTOCOL {
            let Ok((facts, starts)) = from_bytes(terms) else { return Parsed::NotAGreeting };
            greeting.terms = Terms { facts, starts };
        }
        Parsed::Whole(greeting)
    }

    /// Why the sender of `theirs` cannot share a run with the sender of this.
    pub(super) fn objection(&self, theirs: &Self) -> Option<String> {
        if theirs.protocol != self.protocol {
            Some(format!("it speaks protocol {}, and this process {}", theirs.protocol, self.protocol))
        } else if theirs.processes != self.processes {
            Some(format!("it lists {} hosts, and this process {}", theirs.processes, self.processes))
        } else if (theirs.from, theirs.to) != (self.to, self.from) {
            Some(format!("it takes itself for process {} and this one for process {}", theirs.from, theirs.to))
        } else {
            crate::shard::error::difference(&self.terms.facts, &theirs.terms.facts)
        }
    }
}

/// What process 0 of 2 makes of `bytes` as a greeting, if they are a whole one.
#[cfg(heddle_fuzz)]
pub(in crate::shard) fn objection_to(bytes: &[u8]) -> Option<String> {
    let Parsed::Whole(theirs) = Greeting::parse(bytes) else { return None };
    let terms = Terms { facts: vec!["4 shards".into()], starts: vec![7] };
    Greeting { protocol: PROTOCOL, processes: 2, from: 0, to: 1, terms }.objection(&theirs)
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Process 1 of 2 greets process 0, in each protocol.
    const PROTOCOL_1: &[u8] = b"HEDDLE\0S\x01\0\0\0\x02\0\0\0\x01\0\0\0\0\0\0\0\x0d\0\0\0\x92\x91\xa84 shards\x91\x07";
    const FIXTURE: &[u8] = b"HEDDLE\0S\x02\0\0\0\x02\0\0\0\x01\0\0\0\0\0\0\0\x0d\0\0\0\x92\x91\xa84 shards\x91\x07";

    fn greeting(from: usize, to: usize) -> Greeting {
        let terms = Terms { facts: vec!["4 shards".into()], starts: vec![7] };
        Greeting { protocol: PROTOCOL, processes: 2, from, to, terms }
    }

    #[test]
    fn a_greeting_keeps_its_bytes_and_is_never_read_past_its_end() {
        assert_eq!(greeting(1, 0).to_bytes(), FIXTURE);
        assert_eq!(Greeting::parse(FIXTURE), Parsed::Whole(greeting(1, 0)));
        for cut in 0..FIXTURE.len() {
            assert!(matches!(Greeting::parse(&FIXTURE[..cut]), Parsed::Needs(more) if cut + more <= FIXTURE.len()));
        }
    }

    #[test]
    fn another_protocol_is_refused_by_number() {
        let Parsed::Whole(older) = Greeting::parse(PROTOCOL_1) else { panic!("the header is the same") };
        assert_eq!(greeting(0, 1).objection(&older).unwrap(), "it speaks protocol 1, and this process 2");
        assert_eq!(greeting(0, 1).objection(&greeting(1, 0)), None);
    }
}
