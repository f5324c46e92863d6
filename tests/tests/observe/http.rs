//! A client that sends exactly the headers it is given, to servers that the tests start on loopback.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpStream;
use std::time::Duration;

/// The `host:port` and the path of `url`.
pub fn split(url: &str) -> (&str, &str) {
    let rest = url.strip_prefix("http://").unwrap();
    rest.split_at(rest.find('/').unwrap())
}

/// Returns the answer's status, head and body.
pub fn send(method: &str, url: &str, headers: &[&str], body: &str) -> (u16, String, String) {
    let (address, path) = split(url);
    let mut stream = TcpStream::connect(address).unwrap();
    stream.set_read_timeout(Some(Duration::from_secs(120))).unwrap();
    let headers = String::from_iter(headers.iter().map(|header| format!("{header}\r\n")));
    let request = format!("{method} {path} HTTP/1.1\r\n{headers}Content-Length: {}\r\n\r\n{body}", body.len());
    stream.write_all(request.as_bytes()).unwrap();

    let mut reader = BufReader::new(stream);
    let lines = Vec::from_iter(reader.by_ref().lines().map(Result::unwrap).take_while(|line| !line.is_empty()));
    let length = lines.iter().find_map(|line| line.to_lowercase().strip_prefix("content-length:")?.trim().parse().ok());
    let mut body = String::new();
    reader.take(length.unwrap_or(0)).read_to_string(&mut body).unwrap();
    (lines[0][9..12].parse().unwrap(), lines.join("\n"), body)
}

/// As [`send`], with the `Host` that any client would give.
pub fn request(method: &str, url: &str, body: &str) -> (u16, String, String) {
    send(method, url, &[&format!("Host: {}", split(url).0)], body)
}
