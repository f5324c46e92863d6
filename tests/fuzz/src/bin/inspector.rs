//! What a page asks of an inspector, one request a line.

#![no_main]

use heddle_ecs::Inspector;
use heddle_fuzz::{REGISTRY, Scene, check_consistency, seed};

/// Each takes a tick, so more would starve the search.
const MOST_REQUESTS: usize = 6;

libfuzzer_sys::fuzz_target!(init: seed_requests(), |requests: &str| {
    if requests.lines().count() <= MOST_REQUESTS {
        let mut scene = Scene::in_progress();
        Inspector::new(REGISTRY.clone()).editable().answer_all(&mut scene.schedule, &mut scene.world, requests);
        check_consistency(&scene.world);
    }
});

fn seed_requests() {
    seed(
        "lists",
        b"look?panel=table&search=lead&with=pos,label&without=parked&page=0\nlook?panel=tree&open=0v1&under=0v1",
    );
    seed(
        "past",
        b"pause\nlook?entity=0v1&value=0:pos\nlook?panel=changes&tick=2&entity=0v1&value=1:pos\nresume?tick=1",
    );
    seed(
        "panels",
        b"look?panel=map&x=0:pos&y=1:pos&colour=:label\nlook?panel=memory&world=0\nlook?panel=singletons&value=:score",
    );
    seed(
        "edits",
        b"edit?entity=0v1&field=0:pos&label=[0]&text=5\nedit?field=:score&label=&text=7\nstep-system\nstep-tick",
    );
}
