//! All that the server and the thread that ticks share for an inspector.

use super::Request;
use parking_lot::{Condvar, Mutex};
use serde_json::{Value, json};
use std::collections::VecDeque;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::Instant;
use tokio::sync::oneshot;

/// JSON for the page, or why the request was refused.
pub(in crate::inspect) type Answer = Result<Value, String>;

/// Where the program is, as the page shows it.
#[derive(Clone, serde::Serialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Status {
    /// The tick that runs, or is about to.
    pub(super) tick: u64,
    pub(super) is_paused: bool,
    /// What has just run, if the pause is within the tick.
    pub(super) after: Option<String>,
}

struct Shared {
    /// Whether the next tick has anything to do for the inspector.
    is_awake: AtomicBool,
    board: Mutex<Board>,
    has_news: Condvar,
}

struct Board {
    requests: VecDeque<(Request, oneshot::Sender<Answer>)>,
    is_page_open: bool,
    is_server_gone: bool,
    status: Option<(Status, Instant)>,
}

/// The server's end. Dropping it ends any pause.
pub(in crate::inspect) struct Desk {
    shared: Arc<Shared>,
    is_editable: bool,
}

/// The end of the thread that ticks.
pub(super) struct Tray(Arc<Shared>);

/// Whether anyone is there to look.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Audience {
    PageOpen,
    PageClosed,
    ServerGone,
}

pub(super) fn open(is_editable: bool) -> (Desk, Tray) {
    let board = Board { requests: VecDeque::new(), is_page_open: false, is_server_gone: false, status: None };
    let shared = Arc::new(Shared { is_awake: false.into(), board: board.into(), has_news: Condvar::new() });
    (Desk { shared: shared.clone(), is_editable }, Tray(shared))
}

impl Desk {
    fn post(&self, change: impl FnOnce(&mut Board)) {
        let mut board = self.shared.board.lock();
        change(&mut board);
        self.shared.is_awake.store(true, Relaxed);
        self.shared.has_news.notify_one();
    }

    pub(in crate::inspect) fn set_page_open(&self, is_open: bool) {
        if self.shared.board.lock().is_page_open != is_open {
            self.post(|board| board.is_page_open = is_open);
        }
    }

    /// Leaves `request` for the thread that ticks. If the result is dropped first, the request is never carried out.
    pub(in crate::inspect) fn ask(&self, request: Request) -> oneshot::Receiver<Answer> {
        let (reply, answer) = oneshot::channel();
        self.post(|board| {
            board.requests.retain(|(_, reply)| !reply.is_closed());
            board.requests.push_back((request, reply));
        });
        answer
    }

    pub(in crate::inspect) fn status(&self) -> Value {
        let board = self.shared.board.lock();
        let age = board.status.as_ref().map(|(_, made)| made.elapsed().as_secs_f64() * 1000.0);
        json!({"isEditable": self.is_editable, "status": board.status.as_ref().map(|(status, _)| status), "age": age})
    }
}

impl Drop for Desk {
    fn drop(&mut self) {
        self.post(|board| board.is_server_gone = true);
    }
}

impl Tray {
    pub(super) fn is_awake(&self) -> bool {
        self.0.is_awake.load(Relaxed)
    }

    /// Who is looking. If nobody is, ticks pass the inspector by until the server next posts something.
    pub(super) fn audience(&self) -> Audience {
        let board = self.0.board.lock();
        if board.is_server_gone {
            Audience::ServerGone
        } else if board.is_page_open || !board.requests.is_empty() {
            Audience::PageOpen
        } else {
            self.0.is_awake.store(false, Relaxed);
            Audience::PageClosed
        }
    }

    pub(super) fn publish(&self, status: Status) {
        self.0.board.lock().status = Some((status, Instant::now()));
    }

    /// The requests that wait now.
    pub(super) fn take(&self) -> VecDeque<(Request, oneshot::Sender<Answer>)> {
        std::mem::take(&mut self.0.board.lock().requests)
    }

    /// Blocks until a request waits. False if none ever will.
    pub(super) fn wait(&self) -> bool {
        let mut board = self.0.board.lock();
        while board.requests.is_empty() && !board.is_server_gone {
            self.0.has_news.wait(&mut board);
        }
        !board.is_server_gone
    }
}
