//! What the targets for saved state share: a scene to load into, and what must hold after a load.

mod checksums;
mod container;
mod scene;
mod seeds;

pub use checksums::mend_checksums;
pub use container::{pack, unpack};
pub use scene::{Input, Ping, Pos, REGISTRY, Scene, check_consistency};
pub use seeds::{seed, seed_prefab, seed_systems, seed_worlds};

use heddle_ecs::{Format, StateError};

/// Offers `file` to every call that reads a saved world.
pub fn check_world_file(file: &[u8]) {
    check(|scene| scene.schedule.load(&mut scene.world, scene.registry, file));
    check(|scene| scene.world.load(scene.registry, file));
    check(|scene| scene.world.merge(scene.registry, file).map(|merged| _ = merged.iter().count()));
}

/// A load that fails changes nothing. One that succeeds leaves a world that works, and that can be saved again.
pub fn check(load: impl FnOnce(&mut Scene) -> Result<(), StateError>) {
    // Most loads fail, and building a scene costs more than they do.
    let (mut scene, before) = UNTOUCHED.take().unwrap_or_else(|| {
        let scene = Scene::in_progress();
        let saved = scene.save(Format::Binary);
        (scene, saved)
    });
    if let Err(error) = load(&mut scene) {
        assert!(scene.save(Format::Binary) == before, "a failed load changed the world: {error}");
        return UNTOUCHED.set(Some((scene, before)));
    }

    let mut twin = scene.reloaded();
    for scene in [&mut scene, &mut twin] {
        check_consistency(&scene.world);
        scene.play();
        check_consistency(&scene.world);
    }
    assert_eq!(scene.hash(), twin.hash(), "a loaded world and its copy went different ways");
    scene.reloaded();
}

thread_local! {
    static UNTOUCHED: std::cell::Cell<Option<(Scene, Vec<u8>)>> = const { std::cell::Cell::new(None) };
}
