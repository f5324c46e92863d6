//! The page's files, which are compiled into the program.

/// Each file of the folder `page`, with the path that it is served at.
macro_rules! files {
    ($($file:literal),+ $(,)?) => { [$((concat!("/", $file), include_str!(concat!("page/", $file)))),+] };
}

const FILES: &[(&str, &str)] = &files![
    "index.html",
    "script.js",
    "style.css",
    "common/dom.js",
    "common/program.js",
    "common/text.js",
    "entities/detail.js",
    "entities/list.js",
    "entities/map.js",
    "entities/panels.js",
    "entities/past.js",
    "entities/selection.js",
    "entities/style.css",
    "entities/values.js",
    "entities/view.js",
    "systems/findings.js",
    "systems/graph.js",
    "systems/layout.js",
    "systems/style.css",
    "systems/timeline.js",
    "systems/tree.js",
    "systems/view.js",
];

/// The content type and the text of the file at `path`.
pub(super) fn find(path: &str) -> Option<(&'static str, &'static str)> {
    let wanted = if path == "/" { "/index.html" } else { path };
    let &(path, text) = FILES.iter().find(|(path, _)| *path == wanted)?;
    let kind = match path.rsplit('.').next() {
        Some("html") => "text/html; charset=utf-8",
        Some("css") => "text/css; charset=utf-8",
        _ => "text/javascript; charset=utf-8",
    };
    Some((kind, text))
}
