//! The HTTP server: one thread, on which every connection is a task.

use super::connections::{self, Admission};
use super::files;
use super::guard::{HEADERS, Secret};
use super::inspecting::InspectorSite;
use super::view::{self, NodeKeys};
use crate::inspect::MonitorLink;
use crate::inspect::inspector::Desk;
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
use tokio::net::{TcpListener, TcpStream};
use tokio::sync::oneshot;

const MAX_REQUEST_BYTES: usize = 1 << 16;

/// Serves until it is dropped.
pub(super) struct Server(Option<(oneshot::Sender<()>, JoinHandle<()>)>);

impl Server {
    pub(super) fn start(
        listener: std::net::TcpListener,
        secret: Secret,
        link: Arc<MonitorLink>,
        desk: Option<Desk>,
    ) -> io::Result<Self> {
        listener.set_nonblocking(true)?;
        let runtime = tokio::runtime::Builder::new_current_thread().enable_io().enable_time().build()?;
        let listener = {
            let _context = runtime.enter();
            TcpListener::from_std(listener)?
        };
        let inspector = desk.map(|desk| Arc::new(InspectorSite::new(desk, link.clone())));
        if let Some(inspector) = &inspector {
            runtime.spawn(inspector.clone().notice_closed_pages());
        }
        let site = Arc::new(MonitorSite { secret, link, keys: Mutex::default(), inspector });
        runtime.spawn(connections::accept(listener, move |stream, admission| serve(site.clone(), stream, admission)));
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

async fn serve(site: Arc<MonitorSite>, stream: TcpStream, admission: Admission) -> hyper::Result<()> {
    let (site, admission) = (&site, &admission);
    let service = service_fn(|request: Request<_>| {
        let request = request.map(drop);
        async move { Ok::<_, Infallible>(site.answer(&request, admission).await) }
    });
    http1::Builder::new()
        .keep_alive(false)
        .max_buf_size(MAX_REQUEST_BYTES)
        .serve_connection(TokioIo::new(stream), service)
        .await
}

struct MonitorSite {
    secret: Secret,
    link: Arc<MonitorLink>,
    keys: Mutex<NodeKeys>,
    inspector: Option<Arc<InspectorSite>>,
}

impl MonitorSite {
    async fn answer(&self, request: &Request<()>, admission: &Admission) -> Response<String> {
        let Some(path) = self.secret.admit(request) else {
            return plain(StatusCode::FORBIDDEN, "forbidden: open the whole address that the program printed");
        };
        admission.grant();
        if let (&Method::GET, Some((kind, text))) = (request.method(), files::find(path)) {
            return respond(StatusCode::OK, kind, text.to_owned());
        }
        if let (Some(inspector), Some(action)) = (&self.inspector, path.strip_prefix("/inspect/")) {
            return match inspector.answer(request.method(), action, request.uri().query().unwrap_or_default()).await {
                Ok(answer) => respond(StatusCode::OK, "application/json", answer.to_string()),
                Err((status, reason)) => plain(status, &reason),
            };
        }
        match (request.method(), path) {
            (&Method::GET, "") => {
                let mut response = plain(StatusCode::TEMPORARY_REDIRECT, "the address ends with a slash");
                if let Ok(location) = HeaderValue::try_from(format!("/{}/", self.secret.as_str())) {
                    response.headers_mut().insert(LOCATION, location);
                }
                response
            }
            (&Method::GET, "/state") => {
                let inspector = match &self.inspector {
                    Some(inspector) => Some(inspector.status().await),
                    None => None,
                };
                let mut state = view::state(&self.link, &mut self.keys.lock());
                state["inspector"] = inspector.into();
                respond(StatusCode::OK, "application/json", state.to_string())
            }
            (&Method::PUT, "/hidden") => {
                if let Some(inspector) = &self.inspector {
                    inspector.note_hidden_page();
                }
                plain(StatusCode::OK, "noted")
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
