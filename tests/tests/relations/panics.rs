//! Edge data whose destructor or clone panics.

use crate::*;
use heddle_ecs::HasTarget;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

/// Panics when cloned or dropped while the flag is set. The count of the `Arc` shows leaks and double drops.
struct Mine(Arc<AtomicBool>);
impl Relation for Mine {}

impl Clone for Mine {
    fn clone(&self) -> Self {
        if self.0.load(Relaxed) {
            resume_unwind(Box::new("clone"));
        }
        Self(self.0.clone())
    }
}

impl Drop for Mine {
    fn drop(&mut self) {
        if self.0.load(Relaxed) {
            resume_unwind(Box::new("drop"));
        }
    }
}

/// A world in which three entities have an edge to a fourth.
fn minefield(armed: &Arc<AtomicBool>) -> (World, Entity) {
    let mut world = World::new();
    let [hub, sources @ ..] = spawn::<4>(&mut world);
    world.relate_batch(sources.map(|source| (source, hub, Mine(armed.clone())))).unwrap();
    (world, hub)
}

#[test]
fn an_operation_completes_before_a_destructor_panic_continues() {
    let operations: [fn(&mut World, Entity); 4] = [
        |world, hub| world.despawn(hub).unwrap(),
        |world, hub| world.unrelate_sources::<Mine>(hub).unwrap(),
        |world, _| world.clear().unwrap(),
        |world, _| drop(std::mem::take(world)),
    ];
    for operation in operations {
        let armed = Arc::new(AtomicBool::new(false));
        let (mut world, hub) = minefield(&armed);
        armed.store(true, Relaxed);

        let panic = catch_unwind(AssertUnwindSafe(|| operation(&mut world, hub))).unwrap_err();

        assert_eq!(panic.downcast_ref(), Some(&"drop"));
        assert_eq!(Arc::strong_count(&armed), 1);
        assert!(world.related::<Mine>().is_empty());
        assert_eq!(world.query::<Entity>().filter::<HasTarget<Mine>>().count(), 0);
    }
}

#[test]
fn a_clone_that_panics_in_a_restore_leaves_a_world_that_can_be_restored_again() {
    let mut registry = registry();
    registry.relation::<Mine>("mine");
    for edges_changed in [false, true] {
        let armed = Arc::new(AtomicBool::new(false));
        let (mut world, hub) = minefield(&armed);
        let snapshot = world.snapshot(&registry).unwrap();
        if edges_changed {
            world.despawn(hub).unwrap();
        }

        armed.store(true, Relaxed);
        catch_unwind(AssertUnwindSafe(|| world.restore(&registry, &snapshot))).unwrap_err();
        armed.store(false, Relaxed);

        assert_eq!((world.len(), world.related::<Mine>().len()), (4, 0));
        world.restore(&registry, &snapshot).unwrap();
        assert_eq!(world.related::<Mine>().edges_to(hub).count(), 3);
        assert_eq!(Arc::strong_count(&armed), 7);
    }
}
