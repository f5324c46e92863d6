//! Adds the scene's own saves to the corpus. They load, so mutation starts from the deepest paths.

use crate::Scene;
use heddle_ecs::Format;
use std::path::Path;

pub fn seed_worlds(format: Format) {
    let scene = Scene::in_progress();
    let entities: Vec<_> = scene.world.entities().collect();
    seed("scene", &scene.save(format));
    seed("entities", &scene.world.save_entities(scene.registry, &entities, format).unwrap());
}

pub fn seed_systems() {
    let scene = Scene::in_progress();
    seed("scene", &scene.schedule.save_systems(scene.registry).unwrap());
}

pub fn seed_prefab() {
    let prefab = r#"{
        "name": "root",
        "components": { "pos": [1, 2], "follows": "inner/leaf", "parked": null },
        "relations": [{ "type": "carries", "target": "inner", "value": 3 }],
        "children": [{ "name": "inner", "prefab": "inner", "mask": "0x1", "components": { "label": "text" } }]
    }"#;
    seed("prefab", prefab.as_bytes());
}

/// Adds `save` to the corpus, if there is one.
pub fn seed(name: &str, save: &[u8]) {
    let Some(corpus) = std::env::var_os("HEDDLE_FUZZ_CORPUS") else { return };
    // With no indentation, fewer mutations are spent on blanks.
    let compact = serde_json::from_slice(save).map(|json: serde_json::Value| json.to_string());
    std::fs::write(Path::new(&corpus).join(name), compact.as_ref().map_or(save, String::as_bytes)).unwrap();
}
