//! Keeps other websites, and other users of the machine, out.
//!
//! - The path starts with a secret that only the monitor's owner is told.
//! - `Host` must name loopback, which defeats a site that points its own name at 127.0.0.1.
//! - `Origin`, which a browser sends with whatever could read or change something, must be the page's own.
//! - Answers forbid framing and use from other origins, and the page can load and run only its own files.

use hyper::Request;
use hyper::header::{HOST, ORIGIN};
use hyper::http::uri::Authority;
use std::io;
use subtle::ConstantTimeEq;

/// Sent with every answer.
pub(super) const HEADERS: [(&str, &str); 7] = [
    (
        "content-security-policy",
        "default-src 'none'; script-src 'self'; style-src 'self'; connect-src 'self'; img-src data:; base-uri 'none'; \
         form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'",
    ),
    ("cross-origin-opener-policy", "same-origin"),
    ("cross-origin-resource-policy", "same-origin"),
    ("referrer-policy", "same-origin"),
    ("x-content-type-options", "nosniff"),
    ("x-frame-options", "DENY"),
    ("cache-control", "no-store"),
];

/// 128 random bits, in hexadecimal.
pub(super) struct Secret(String);

impl Secret {
    pub(super) fn new() -> io::Result<Self> {
        let mut bytes = [0; 16];
        getrandom::fill(&mut bytes)
            .map_err(|error| io::Error::other(format!("cannot make the monitor's secret: {error}")))?;
        Ok(Self(format!("{:032x}", u128::from_le_bytes(bytes))))
    }

    pub(super) fn as_str(&self) -> &str {
        &self.0
    }

    /// The request's path after the secret, if it is let in.
    pub(super) fn admit<'a, B>(&self, request: &'a Request<B>) -> Option<&'a str> {
        let headers = request.headers();
        let [host] = Vec::from_iter(headers.get_all(HOST))[..] else { return None };
        let host: Authority = host.as_bytes().try_into().ok()?;
        // Any port will do, so that a tunnel can forward another.
        let is_loopback = !host.as_str().contains('@') && matches!(host.host(), "127.0.0.1" | "localhost" | "[::1]");
        let is_own_origin = headers.get_all(ORIGIN).iter().all(|origin| *origin == format!("http://{host}"));
        let (secret, rest) = request.uri().path().strip_prefix('/')?.split_at_checked(self.0.len())?;
        let knows_secret = bool::from(secret.as_bytes().ct_eq(self.0.as_bytes()));
        (is_loopback && is_own_origin && knows_secret).then_some(rest)
    }
}
