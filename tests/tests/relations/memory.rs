//! What edges allocate once their buffers have grown.

use crate::*;
use heddle_ecs::Snapshot;

#[test]
fn retargeting_and_rewinding_allocate_nothing_when_warm() {
    let registry = registry();
    let mut world = World::new();
    let tanks = spawn::<100>(&mut world);
    let mut snapshot = Snapshot::new();
    let mut rounds = || {
        for round in 1..20 {
            world.snapshot_into(&registry, &mut snapshot).unwrap();
            world.relate_batch((0..100).map(|n| (tanks[n], tanks[(n + round) % 100], MemberOf(0)))).unwrap();
            if round % 8 == 0 {
                world.restore(&registry, &snapshot).unwrap();
            }
        }
    };
    assert!(allocation_counter::measure(&mut rounds).count_total > 0, "the allocator counts nothing");
    rounds();
    assert_eq!(allocation_counter::measure(rounds).count_total, 0);
}

#[test]
fn shrinking_frees_what_removed_edges_held() {
    let mut world = World::new();
    let hub = world.spawn(());
    let others = world.spawn_batch((0..10_000).map(|_| ()));
    world.shrink();
    let kept = allocation_counter::measure(|| {
        world.relate_batch(others.iter().map(|&other| (hub, other, Likes(0)))).unwrap();
        world.unrelate_targets::<Likes>(hub).unwrap();
        world.shrink();
    });
    assert!(kept.bytes_max > 300_000 && kept.bytes_current < 1_000, "{kept:?}");
}
