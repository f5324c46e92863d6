//! Accepts connections, and bounds their number without ever making a new client wait.
//!
//! When there are too many, the oldest that has not shown the secret is closed. So clients that connect and say
//! nothing push out only each other.

use std::collections::VecDeque;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::Duration;
use tokio::net::{TcpListener, TcpStream};
use tokio::task::JoinHandle;

/// Clients must not use up the program's file descriptors.
const MAX_CONNECTIONS: usize = 64;
/// A connection carries one request, and is closed after this long whatever its client does.
const CONNECTION_LIFE: Duration = Duration::from_secs(10);
const ACCEPT_RETRY: Duration = Duration::from_millis(100);

/// Whether a connection's client has shown the secret.
#[derive(Clone, Default)]
pub(super) struct Admission(Arc<AtomicBool>);

impl Admission {
    pub(super) fn grant(&self) {
        self.0.store(true, Relaxed);
    }

    fn is_granted(&self) -> bool {
        self.0.load(Relaxed)
    }
}

struct Connection {
    task: JoinHandle<()>,
    admission: Admission,
}

/// Runs `serve` as a task for each connection, for ever.
pub(super) async fn accept<Served>(listener: TcpListener, serve: impl Fn(TcpStream, Admission) -> Served)
where
    Served: Future + Send + 'static,
{
    let mut oldest_first = VecDeque::<Connection>::new();
    loop {
        let Ok((stream, _)) = listener.accept().await else {
            tokio::time::sleep(ACCEPT_RETRY).await;
            continue;
        };
        oldest_first.retain(|connection| !connection.task.is_finished());
        if oldest_first.len() == MAX_CONNECTIONS {
            let stranger = oldest_first.iter().position(|connection| !connection.admission.is_granted());
            if let Some(closed) = oldest_first.remove(stranger.unwrap_or(0)) {
                closed.task.abort();
            }
        }
        let admission = Admission::default();
        let served = serve(stream, admission.clone());
        // A broken or slow client harms only itself.
        let task = tokio::spawn(async move { _ = tokio::time::timeout(CONNECTION_LIFE, served).await });
        oldest_first.push_back(Connection { task, admission });
        // In a burst of connections, each gets to read its request before later ones can push it out.
        tokio::task::yield_now().await;
    }
}
