//! The server's side of the inspector: it reads the page's requests, and waits for the thread that ticks to answer.

use crate::inspect::MonitorLink;
use crate::inspect::inspector::{Desk, Request};
use hyper::{Method, StatusCode};
use parking_lot::Mutex;
use serde_json::Value;
use std::sync::Arc;
use std::time::{Duration, Instant};
use tokio::time::{sleep, timeout};

/// A page counts as closed once it has asked nothing for this long.
const PAGE_SILENCE: Duration = Duration::from_secs(3);
/// How long a request waits for the next tick to begin.
const PATIENCE: Duration = Duration::from_secs(8);
/// How long a page that has just opened waits for a profiled tick.
const FIRST_FRAME: Duration = Duration::from_millis(500);

pub(super) struct InspectorSite {
    desk: Desk,
    link: Arc<MonitorLink>,
    last_request: Mutex<Instant>,
}

impl InspectorSite {
    pub(super) fn new(desk: Desk, link: Arc<MonitorLink>) -> Self {
        Self { desk, link, last_request: Mutex::new(Instant::now()) }
    }

    /// Runs for ever. Keeping the time here spares the ticks a look at the clock.
    pub(super) async fn notice_closed_pages(self: Arc<Self>) {
        loop {
            sleep(PAGE_SILENCE / 4).await;
            if self.last_request.lock().elapsed() > PAGE_SILENCE {
                self.set_page_open(false);
            }
        }
    }

    fn set_page_open(&self, is_open: bool) {
        self.link.set_wants_frames(is_open);
        self.desk.set_page_open(is_open);
    }

    fn note_request(&self) {
        *self.last_request.lock() = Instant::now();
        self.set_page_open(true);
    }

    /// What the page shows of the inspector in every view.
    pub(super) async fn status(&self) -> Value {
        let start = Instant::now();
        let was_closed = !self.link.wants_frames();
        self.note_request();
        while was_closed && self.link.frame().made < start && start.elapsed() < FIRST_FRAME {
            sleep(FIRST_FRAME / 50).await;
        }
        self.desk.status()
    }

    pub(super) async fn answer(
        &self,
        method: &Method,
        action: &str,
        query: &str,
    ) -> Result<Value, (StatusCode, String)> {
        let request = Request::parse(action, query).map_err(|reason| (StatusCode::BAD_REQUEST, reason))?;
        // Not POST, which a form on any site can send.
        let expected = if request.only_looks() { Method::GET } else { Method::PUT };
        if *method != expected {
            return Err((StatusCode::METHOD_NOT_ALLOWED, format!("this takes {expected}")));
        }
        self.note_request();
        match timeout(PATIENCE, self.desk.ask(request)).await {
            Ok(Ok(answer)) => answer.map_err(|reason| (StatusCode::UNPROCESSABLE_ENTITY, reason)),
            _ => Err((StatusCode::SERVICE_UNAVAILABLE, "the program is not ticking".to_owned())),
        }
    }
}
