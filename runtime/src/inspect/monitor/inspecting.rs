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
/// The same for a page that is hidden, whose timers a browser may run only once a minute.
const HIDDEN_PAGE_SILENCE: Duration = Duration::from_secs(150);
/// How long a request waits for the next tick to begin.
const PATIENCE: Duration = Duration::from_secs(8);
/// How long a page that has just opened waits for a profiled tick.
const FIRST_FRAME: Duration = Duration::from_millis(500);

pub(super) struct InspectorSite {
    desk: Desk,
    link: Arc<MonitorLink>,
    page_is_open_until: Mutex<Instant>,
}

impl InspectorSite {
    pub(super) fn new(desk: Desk, link: Arc<MonitorLink>) -> Self {
        Self { desk, link, page_is_open_until: Mutex::new(Instant::now()) }
    }

    /// Runs for ever. Keeping the time here spares the ticks a look at the clock.
    pub(super) async fn notice_closed_pages(self: Arc<Self>) {
        loop {
            sleep(PAGE_SILENCE / 4).await;
            if Instant::now() > *self.page_is_open_until.lock() {
                self.set_page_open(false);
            }
        }
    }

    fn set_page_open(&self, is_open: bool) {
        self.link.set_wants_frames(is_open);
        self.desk.set_page_open(is_open);
    }

    fn keep_page_open(&self, silence: Duration) {
        *self.page_is_open_until.lock() = Instant::now() + silence;
        self.set_page_open(true);
    }

    /// The reader may be playing the game, and come back to look at what went wrong. So the ticks are still kept.
    pub(super) fn note_hidden_page(&self) {
        self.keep_page_open(HIDDEN_PAGE_SILENCE);
    }

    /// What the page shows of the inspector in every view.
    pub(super) async fn status(&self) -> Value {
        let start = Instant::now();
        let was_closed = !self.link.wants_frames();
        self.keep_page_open(PAGE_SILENCE);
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
        self.keep_page_open(PAGE_SILENCE);
        match timeout(PATIENCE, self.desk.ask(request)).await {
            Ok(Ok(answer)) => answer.map_err(|reason| (StatusCode::UNPROCESSABLE_ENTITY, reason)),
            _ => Err((StatusCode::SERVICE_UNAVAILABLE, "the program is not ticking".to_owned())),
        }
    }
}
