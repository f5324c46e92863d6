//! Edge lists: whatever is accepted can be spawned.

#![no_main]

use heddle_ecs::sim::Network;
use heddle_ecs::{Relation, World};
use heddle_fuzz::seed;

struct Knows;
impl Relation for Knows {}

libfuzzer_sys::fuzz_target!(init: seed_lists(), |text: &str| match Network::from_edge_list(text) {
    Ok(network) => {
        assert!(network.node_count() as usize <= text.len());
        let mut world = World::new();
        network.spawn(&mut world, |_| (), |_| Knows).unwrap();
        assert_eq!(world.len(), network.node_count() as usize);
    }
    Err(error) => assert!(!error.to_string().contains(char::is_control), "a message is one plain line: {error:?}"),
});

fn seed_lists() {
    seed("plain", b"# nodes: 3\n0\t1\n1\t2\n");
    seed("header", b"\xef\xbb\xbfweight;target;source\r\n0,5;\"a;b\";c\r\n");
    seed("commas", b"from,to,kind\nann,bo,friend\n");
    seed("attributes", b"% made by networkx\na b {'weight': 2.5, 'colour': 'red'}\n");
}
