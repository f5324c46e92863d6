//! Deltas, both as they are and as the contents of a sound container.

#![no_main]

use heddle_ecs::Delta;
use heddle_fuzz::{REGISTRY, Scene, pack, seed, unpack};

const MAGIC: &[u8; 8] = b"\x89HEDDLD\n";

libfuzzer_sys::fuzz_target!(init: seed_deltas(), |bytes: &[u8]| {
    _ = Delta::from_bytes(&REGISTRY, bytes);
    if let Some(Ok(delta)) = pack(MAGIC, bytes).map(|file| Delta::from_bytes(&REGISTRY, &file)) {
        heddle_fuzz::check(|scene| scene.world.apply_delta(&REGISTRY, &delta));
    }
});

fn seed_deltas() {
    let mut scene = Scene::in_progress();
    let base = scene.world.snapshot(&REGISTRY).unwrap();
    let seed_delta = |name: &str, scene: &Scene| {
        let file = Delta::since(&base, &scene.world, &REGISTRY).unwrap().to_bytes(&REGISTRY).unwrap();
        let repacked = Delta::from_bytes(&REGISTRY, &pack(MAGIC, &unpack(&file)).unwrap()).unwrap();
        Scene::in_progress().world.apply_delta(&REGISTRY, &repacked).unwrap();
        seed(name, &unpack(&file));
        seed(&format!("{name}, packed"), &file);
    };
    scene.schedule.tick(&mut scene.world, 1.0).unwrap();
    seed_delta("one tick", &scene);
    scene.play();
    seed_delta("a game", &scene);
}
