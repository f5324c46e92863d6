//! Drives headless Chromium through ChromeDriver, both from the `PATH`.

use crate::http::request;
use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::{Value, json};
use std::io::{BufRead, BufReader};
use std::process::{Child, Command, Stdio};

struct Driver(Child);

impl Drop for Driver {
    fn drop(&mut self) {
        _ = self.0.kill();
        _ = self.0.wait();
    }
}

pub struct Browser {
    session: String,
    _driver: Driver,
}

fn call(url: &str, body: Option<Value>) -> Value {
    let (method, body) = body.map_or(("GET", String::new()), |body| ("POST", body.to_string()));
    let (status, _, answer) = request(method, url, &body);
    assert_eq!(status, 200, "{body}: {answer}");
    serde_json::from_str::<Value>(&answer).unwrap()["value"].take()
}

impl Browser {
    pub fn start() -> Self {
        let path = std::env::var_os("PATH").unwrap_or_default();
        let chromium = std::env::split_paths(&path).map(|folder| folder.join("chromium")).find(|file| file.is_file());
        let chromium = chromium.expect("`chromium` is on the PATH");
        let driver = Command::new("chromedriver").arg("--port=0").stdout(Stdio::piped()).spawn();
        let mut driver = Driver(driver.expect("`chromedriver` is on the PATH"));
        let mut lines = BufReader::new(driver.0.stdout.as_mut().unwrap()).lines().map(Result::unwrap);
        let port = lines.find_map(|line| Some(line.split_once("successfully on port ")?.1.replace('.', ""))).unwrap();

        let flags = "--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking \
                     --disable-component-update --disable-sync --disable-lcd-text --window-size=1600,1100";
        // Chromium refuses to sandbox itself as root.
        let is_root = Command::new("id").arg("-u").output().is_ok_and(|id| id.stdout == b"0\n");
        let args = Vec::from_iter(flags.split_whitespace().chain(is_root.then_some("--no-sandbox")));
        let wanted = json!({
            "goog:chromeOptions": {"binary": chromium, "args": args},
            "goog:loggingPrefs": {"browser": "WARNING"},
            "timeouts": {"script": 60_000},
        });
        let sessions = format!("http://127.0.0.1:{port}/session");
        let session = call(&sessions, Some(json!({"capabilities": {"alwaysMatch": wanted}})));
        Self { session: format!("{sessions}/{}", session["sessionId"].as_str().unwrap()), _driver: driver }
    }

    fn post(&self, path: &str, body: Value) -> Value {
        call(&format!("{}/{path}", self.session), Some(body))
    }

    pub fn open(&self, url: &str) {
        self.post("url", json!({"url": url}));
    }

    /// The value of a JavaScript expression, in which `all(selector)` is an array of elements.
    pub fn eval(&self, expression: &str) -> Value {
        let script = format!("const all = (selector) => [...document.querySelectorAll(selector)]; return {expression}");
        self.post("execute/sync", json!({"script": script, "args": []}))
    }

    /// Returns once `condition` holds, and panics if it does not within a minute.
    pub fn wait_for(&self, condition: &str) {
        self.eval(&format!("new Promise((done) => setInterval(() => ({condition}) && done(), 20))"));
    }

    fn element(&self, selector: &str) -> String {
        let found = self.post("element", json!({"using": "css selector", "value": selector}));
        format!("element/{}", found.as_object().unwrap().values().next().unwrap().as_str().unwrap())
    }

    pub fn click(&self, selector: &str) {
        self.post(&format!("{}/click", self.element(selector)), json!({}));
    }

    pub fn type_into(&self, selector: &str, text: &str) {
        self.post(&format!("{}/value", self.element(selector)), json!({"text": text}));
    }

    /// Clicks `right` and `down` pixels from the middle of an element.
    pub fn click_at(&self, selector: &str, right: i64, down: i64) {
        let origin = self.post("element", json!({"using": "css selector", "value": selector}));
        let moves = json!([
            {"type": "pointerMove", "origin": origin, "x": right, "y": down},
            {"type": "pointerDown", "button": 0},
            {"type": "pointerUp", "button": 0},
        ]);
        self.post("actions", json!({"actions": [{"type": "pointer", "id": "mouse", "actions": moves}]}));
    }

    /// Makes the page `width` pixels wide, with the colours of `scheme`, which is `light` or `dark`.
    pub fn emulate(&self, width: u32, height: u32, scheme: &str) {
        let devtools =
            |command: &str, params: Value| self.post("goog/cdp/execute", json!({"cmd": command, "params": params}));
        devtools(
            "Emulation.setDeviceMetricsOverride",
            json!({"width": width, "height": height, "deviceScaleFactor": 1, "mobile": false}),
        );
        devtools(
            "Emulation.setEmulatedMedia",
            json!({"features": [{"name": "prefers-color-scheme", "value": scheme}]}),
        );
    }

    /// If `HEDDLE_SCREENSHOTS` names a folder, saves the page there, wide and narrow, light and dark.
    pub fn save_screenshots(&self, name: &str) {
        let Some(folder) = std::env::var_os("HEDDLE_SCREENSHOTS") else { return };
        for (width, height, scheme) in
            [(420, 1500, "dark"), (420, 1500, "light"), (1280, 800, "dark"), (1280, 800, "light")]
        {
            self.emulate(width, height, scheme);
            self.eval("new Promise((done) => setTimeout(done, 700))");
            let path = std::path::Path::new(&folder).join(format!("{name}-{width}-{scheme}.png"));
            std::fs::write(path, self.screenshot()).unwrap();
        }
    }

    /// The warnings and errors in the console.
    pub fn complaints(&self) -> Value {
        self.post("se/log", json!({"type": "browser"}))
    }

    fn screenshot(&self) -> Vec<u8> {
        BASE64_STANDARD.decode(call(&format!("{}/screenshot", self.session), None).as_str().unwrap()).unwrap()
    }
}

impl Drop for Browser {
    fn drop(&mut self) {
        request("DELETE", &self.session, "");
    }
}
