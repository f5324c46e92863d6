//! The HTTP server: one thread, on which every connection is a task.

use super::guard::{HEADERS, Secret};
use super::view::{self, NodeKeys};
use crate::inspect::MonitorLink;
use hyper::header::{CONTENT_TYPE, HeaderValue, LOCATION};
use hyper::server::conn::http1;
use hyper::service::service_fn;
use hyper::{Method, Request, Response, StatusCode};
use hyper_util::rt::TokioIo;
use parking_lot::Mutex;
use std::convert::Infallible;
use std::io;
use std::sync::Arc;
use std::thread::{self, JoinHandle};
use std::time::Duration;
use tokio::net::TcpListener;
use tokio::sync::{Semaphore, oneshot};

/// Clients must not use up the program's file descriptors.
const MAX_CONNECTIONS: usize = 64;
/// A connection carries one request, and is closed after this long whatever its client does.
const CONNECTION_LIFE: Duration = Duration::from_secs(10);
const ACCEPT_RETRY: Duration = Duration::from_millis(100);

/// Serves until it is dropped.
pub(super) struct Server(Option<(oneshot::Sender<()>, JoinHandle<()>)>);

impl Server {
    pub(super) fn start(listener: std::net::TcpListener, secret: Secret, link: Arc<MonitorLink>) -> io::Result<Self> {
        listener.set_nonblocking(true)?;
        let runtime = tokio::runtime::Builder::new_current_thread().enable_io().enable_time().build()?;
        let listener = {
            let _context = runtime.enter();
            TcpListener::from_std(listener)?
        };
        runtime.spawn(accept(listener, Arc::new(MonitorSite { secret, link, keys: Mutex::default() })));
        let (stop, stopped) = oneshot::channel();
        // Dropping the runtime drops its tasks, and with them the port and every connection.
        let thread =
            thread::Builder::new().name("heddle-monitor".into()).spawn(move || _ = runtime.block_on(stopped))?;
        Ok(Self(Some((stop, thread))))
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        if let Some((stop, thread)) = self.0.take() {
            drop(stop);
            _ = thread.join();
        }
    }
}

async fn accept(listener: TcpListener, site: Arc<MonitorSite>) {
    let places = Arc::new(Semaphore::new(MAX_CONNECTIONS));
    while let Ok(place) = places.clone().acquire_owned().await {
        let Ok((stream, _)) = listener.accept().await else {
            tokio::time::sleep(ACCEPT_RETRY).await;
            continue;
        };
        let site = site.clone();
        tokio::spawn(async move {
            let service = service_fn(|request| std::future::ready(Ok::<_, Infallible>(site.answer(&request))));
            let connection = http1::Builder::new().keep_alive(false).serve_connection(TokioIo::new(stream), service);
            // A broken or slow client harms only itself.
            _ = tokio::time::timeout(CONNECTION_LIFE, connection).await;
            drop(place);
        });
    }
}

struct MonitorSite {
    secret: Secret,
    link: Arc<MonitorLink>,
    keys: Mutex<NodeKeys>,
}

impl MonitorSite {
    fn answer<B>(&self, request: &Request<B>) -> Response<String> {
        let Some(path) = self.secret.admit(request) else {
            return plain(StatusCode::FORBIDDEN, "forbidden: open the whole address that the program printed");
        };
        let found = |kind, body: &str| respond(StatusCode::OK, kind, body.to_owned());
        match (request.method(), path) {
            (&Method::GET, "") => {
                let mut response = plain(StatusCode::TEMPORARY_REDIRECT, "the address ends with a slash");
                if let Ok(location) = HeaderValue::try_from(format!("/{}/", self.secret.as_str())) {
                    response.headers_mut().insert(LOCATION, location);
                }
                response
            }
            (&Method::GET, "/") => found("text/html; charset=utf-8", include_str!("page/index.html")),
            (&Method::GET, "/style.css") => found("text/css; charset=utf-8", include_str!("page/style.css")),
            (&Method::GET, "/script.js") => found("text/javascript; charset=utf-8", SCRIPT),
            (&Method::GET, "/state") => {
                respond(StatusCode::OK, "application/json", view::state(&self.link, &mut self.keys.lock()).to_string())
            }
            // Not POST, which a form on any site can send.
            (&Method::PUT, _) => self.switch(path).unwrap_or_else(|| plain(StatusCode::NOT_FOUND, "no such switch")),
            (&Method::GET, _) => plain(StatusCode::NOT_FOUND, "no such page"),
            _ => plain(StatusCode::METHOD_NOT_ALLOWED, "only GET and PUT are served"),
        }
    }

    fn switch(&self, path: &str) -> Option<Response<String>> {
        let (key, position) = path.strip_prefix("/switch/")?.split_once('/')?;
        let enabled = match position {
            "on" => true,
            "off" => false,
            _ => return None,
        };
        self.link.switch(self.keys.lock().node(key.parse().ok()?)?, enabled);
        Some(plain(StatusCode::ACCEPTED, "it takes effect as the next tick begins"))
    }
}

const SCRIPT: &str = concat!(
    include_str!("page/common.js"),
    include_str!("page/tree.js"),
    include_str!("page/timeline.js"),
    include_str!("page/graph.js"),
    include_str!("page/main.js"),
);

fn plain(status: StatusCode, text: &str) -> Response<String> {
    respond(status, "text/plain; charset=utf-8", format!("{text}\n"))
}

fn respond(status: StatusCode, kind: &'static str, body: String) -> Response<String> {
    let mut response = Response::new(body);
    *response.status_mut() = status;
    response.headers_mut().insert(CONTENT_TYPE, HeaderValue::from_static(kind));
    for (name, value) in HEADERS {
        response.headers_mut().insert(name, HeaderValue::from_static(value));
    }
    response
}
