//! The JSON state of a schedule's systems.

#![no_main]

libfuzzer_sys::fuzz_target!(init: heddle_fuzz::seed_systems(), |file: &[u8]| {
    heddle_fuzz::check(|scene| scene.schedule.load_systems(scene.registry, file));
});
