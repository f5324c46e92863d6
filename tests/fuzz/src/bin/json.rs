//! JSON saved worlds.

#![no_main]

use heddle_ecs::Format;

libfuzzer_sys::fuzz_target!(init: heddle_fuzz::seed_worlds(Format::Json), |file: &[u8]| {
    heddle_fuzz::check_world_file(file);
});
