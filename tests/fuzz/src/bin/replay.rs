//! Replays, both as they are and as the contents of a sound container.

#![no_main]

use heddle_ecs::rollback::{Replay, ReplayOptions, Timeline};
use heddle_fuzz::{Input, REGISTRY, Scene, check_consistency, mend_checksums, pack, seed, unpack};

const MAGIC: &[u8; 8] = b"\x89HEDDLR\n";

libfuzzer_sys::fuzz_target!(init: seed_replay(), |bytes: &[u8]| {
    _ = Replay::<Input>::from_bytes(bytes);
    let mut contents = bytes.to_vec();
    mend_checksums(&mut contents);
    let Some(Ok(replay)) = pack(MAGIC, &contents).map(|file| Replay::<Input>::from_bytes(&file)) else { return };
    let Scene { mut world, mut schedule, .. } = Scene::in_progress();
    for tick in [replay.ticks().end, replay.ticks().start] {
        if let Err(error) = replay.seek(tick, &mut world, &mut schedule, &REGISTRY) {
            assert!(!error.to_string().is_empty());
        }
        check_consistency(&world);
    }
    _ = replay.step(&mut world, &mut schedule, &REGISTRY);
});

fn seed_replay() {
    let Scene { world, schedule, .. } = Scene::in_progress();
    let mut timeline = Timeline::new(world, schedule, REGISTRY.clone(), 1.0).unwrap();
    timeline.record(ReplayOptions::new().key_frame_every(100)).unwrap();
    for input in 0..2 {
        timeline.advance(Input(input)).unwrap();
    }
    timeline.confirm(timeline.world().tick_count()).unwrap();
    let file = timeline.replay().unwrap().to_bytes().unwrap();
    Replay::<Input>::from_bytes(&pack(MAGIC, &unpack(&file)).unwrap()).unwrap();
    seed("replay", &unpack(&file));
    seed("packed", &file);
}
