//! Lets the fuzz targets hand requests to an inspector with no socket in between. Only `.ci/fuzz` compiles it.

use super::request::Resume;
use super::{Inspector, Request};
use crate::schedule::Schedule;
use crate::world::World;

impl Inspector {
    /// Answers each line of `requests`, which is an action, `?` and a query, and ticks after each.
    #[doc(hidden)]
    pub fn answer_all(self, schedule: &mut Schedule, world: &mut World, requests: &str) {
        let (desk, debugger) = self.open();
        schedule.set_debugger(debugger);
        desk.set_page_open(true);
        for line in requests.lines() {
            let (action, query) = line.split_once('?').unwrap_or((line, ""));
            let Ok(request) = Request::parse(action, query) else { continue };
            // A pause would never end.
            let _answers = [desk.ask(request), desk.ask(Request::Resume(Resume { tick: None }))];
            _ = schedule.tick(world, 1.0);
        }
    }
}
