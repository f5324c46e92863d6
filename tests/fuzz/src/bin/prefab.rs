//! Prefabs in JSON. One that is read must make instances that leave a world that works.

#![no_main]

use heddle_ecs::Prefab;

libfuzzer_sys::fuzz_target!(init: heddle_fuzz::seed_prefab(), |file: &[u8]| {
    heddle_fuzz::check(|scene| {
        let inner = Prefab::from_json(scene.registry, r#"{"children": [{"name": "leaf"}]}"#, &[])?;
        let prefab = Prefab::from_json(scene.registry, file, &[("inner", &inner)])?;
        let before = scene.world.len();
        let root = scene.world.instantiate(&prefab, ()).unwrap().root();
        scene.world.clone_tree(scene.registry, root).unwrap();
        assert_eq!(scene.world.len(), before + 2 * prefab.part_count());
        Ok(())
    });
});
