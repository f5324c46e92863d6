//! A live view of a schedule, served as a web page on loopback.
//!
//! The server has a thread of its own. It meets the schedule only in a [`MonitorLink`], and does all its formatting,
//! simulating and writing from a finished [`Frame`], so no client can hold a tick up. An inspector is the exception: the
//! server passes its questions to the thread that ticks.

mod connections;
mod files;
mod guard;
mod inspecting;
mod server;
mod view;

use crate::inspect::inspector::{Desk, Inspector};
use crate::inspect::{Frame, MonitorLink};
use crate::schedule::Schedule;
use guard::Secret;
use server::Server;
use std::net::{Ipv4Addr, TcpListener};
use std::sync::Arc;
use std::{fmt, io};

impl Schedule {
    /// Serves a live view of this schedule on `port` of 127.0.0.1; 0 picks a free port. Open the monitor's
    /// [`url`](Monitor::url) in a browser.
    ///
    /// Ticks are [profiled](Self::set_profiling) for as long as the monitor lives. The page can enable and disable
    /// systems, which is an input to the simulation like any other.
    ///
    /// ```
    /// # use heddle_ecs::prelude::*;
    /// let mut schedule = Schedule::new();
    /// let monitor = schedule.serve_monitor(0)?;
    /// println!("monitor {}", monitor.url());
    /// # Ok::<(), std::io::Error>(())
    /// ```
    #[cfg_attr(docsrs, doc(cfg(feature = "monitor")))]
    pub fn serve_monitor(&mut self, port: u16) -> io::Result<Monitor> {
        self.serve(port, None)
    }

    /// As [`serve_monitor`](Self::serve_monitor), and the page can also browse the world that this schedule ticks, pause
    /// it, and go back over its recent ticks. It takes the place of any earlier inspector.
    ///
    /// The page's questions are answered as each tick begins, and a pause blocks the call that ticks. While no page is
    /// open, nothing is profiled or recorded.
    ///
    /// ```
    /// # use heddle_ecs::{Inspector, prelude::*};
    /// # let registry = Registry::new();
    /// let mut schedule = Schedule::new();
    /// let monitor = schedule.serve_inspector(0, Inspector::new(registry).editable())?;
    /// println!("monitor {}", monitor.url());
    /// # Ok::<(), std::io::Error>(())
    /// ```
    #[cfg_attr(docsrs, doc(cfg(feature = "monitor")))]
    pub fn serve_inspector(&mut self, port: u16, inspector: Inspector) -> io::Result<Monitor> {
        let (desk, debugger) = inspector.open();
        let monitor = self.serve(port, Some(desk))?;
        self.set_debugger(debugger);
        Ok(monitor)
    }

    fn serve(&mut self, port: u16, desk: Option<Desk>) -> io::Result<Monitor> {
        let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, port)).map_err(|error| {
            let message = format!("cannot serve the monitor on port {port}: {error}; choose another, or 0 for any");
            io::Error::new(error.kind(), message)
        })?;
        let secret = Secret::new()?;
        let url = format!("http://{}/{}/", listener.local_addr()?, secret.as_str());
        let link = Arc::new(MonitorLink::new(
            Frame::new(self.profile(), None, Vec::new(), self.parallel().threads()),
            desk.is_none(),
        ));
        let _server = Server::start(listener, secret, link.clone(), desk)?;
        self.inspection_mut().monitors.push(link.clone());
        Ok(Monitor { url, link, _server })
    }
}

/// A running monitor, from [`Schedule::serve_monitor`]. Dropping it closes its port and connections, and ends its
/// thread.
#[must_use = "the monitor stops when it is dropped"]
#[cfg_attr(docsrs, doc(cfg(feature = "monitor")))]
pub struct Monitor {
    url: String,
    link: Arc<MonitorLink>,
    _server: Server,
}

impl Monitor {
    /// The page's address. It holds a secret: whoever has it, on this machine, can read the page and use its switches.
    pub fn url(&self) -> &str {
        &self.url
    }
}

impl Drop for Monitor {
    fn drop(&mut self) {
        self.link.close();
    }
}

impl fmt::Debug for Monitor {
    /// Leaves the secret out.
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Monitor").finish_non_exhaustive()
    }
}
