//! Edges of entities that move to another shard.

use crate::*;
use heddle_ecs::shard::{ShardId, Sharding};

#[test]
fn edges_move_with_both_their_entities_and_nothing_dies_with_a_mover() {
    let mut run = Sharding::new(2, &registry()).start(|_, _, _| Ok(())).unwrap();
    let home = run.worlds_mut().next().unwrap();
    let [carrier, first, second, straggler] = spawn(home);
    let edges = [(second, carrier, Needs(7)), (straggler, carrier, Needs(8)), (first, carrier, Needs(9))];
    home.relate_batch(edges).unwrap();
    let mut buffer = CommandBuffer::new();
    for entity in [carrier, first, second] {
        buffer.commands().migrate(entity, ShardId::new(1));
    }
    buffer.flush(home).unwrap();

    run.tick(1.0).unwrap();

    let by_hp = |world: &World| {
        let hp = |entity| world.get::<Hp>(entity).unwrap().0;
        let edges = world.related::<Needs>().iter().map(|(source, target, data)| (hp(source), hp(target), data.0));
        (world.len(), Vec::from_iter(edges))
    };
    assert_eq!(Vec::from_iter(run.worlds().map(by_hp)), [(1, vec![]), (3, vec![(2, 0, 7), (1, 0, 9)])]);
}
