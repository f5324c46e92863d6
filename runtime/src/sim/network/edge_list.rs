//! Reads a network from a list of edges, as spreadsheets, pandas, networkx and collections of networks write them.

use super::Network;
use super::columns::Columns;
use super::splitter::Splitter;
use crate::base::printable;
use std::collections::HashMap;
use std::fmt;
use std::fs::File;
use std::io::Read;
use std::path::Path;

const MAX_BYTES: u64 = 1 << 30;

/// What stands for no value in a column of numbers, in lower case.
const MISSING: &[&str] = &["nan", "na", "n/a", "null", "none", "-", "?"];

/// Why an edge list could not be read.
#[derive(thiserror::Error)]
#[error("cannot read the edge list: {}{}", line.map(|line| format!("line {line}: ")).unwrap_or_default(), printable(reason))]
pub struct EdgeListError {
    line: Option<usize>,
    reason: String,
}

impl EdgeListError {
    /// The line that is at fault, from 1, if one is.
    pub fn line(&self) -> Option<usize> {
        self.line
    }

    fn new(reason: impl ToString) -> Self {
        Self { line: None, reason: reason.to_string() }
    }
}

impl fmt::Debug for EdgeListError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl Network {
    /// Reads the file at `path` as an [edge list](Self::from_edge_list). It may be UTF-8, or UTF-16 with a byte-order
    /// mark, and at most 1 GiB long.
    pub fn read_edge_list(path: impl AsRef<Path>) -> Result<Self, EdgeListError> {
        let path = path.as_ref();
        let about_file = |reason: &dyn fmt::Display| EdgeListError::new(format!("`{}`: {reason}", path.display()));
        let mut bytes = Vec::new();
        let read = File::open(path).and_then(|file| file.take(MAX_BYTES + 1).read_to_end(&mut bytes));
        if read.map_err(|error| about_file(&error))? as u64 > MAX_BYTES {
            return Err(about_file(&"it is longer than the limit of 1 GiB"));
        }
        match crate::state::utf8(&bytes).as_deref().map(str::from_utf8) {
            Ok(Ok(text)) if !text.contains('\0') => Self::from_edge_list(text),
            _ => Err(about_file(&"it is not UTF-8 text; unpack it, or save it as CSV in UTF-8")),
        }
    }

    /// Reads one edge from each line: a source, a target, and perhaps a weight. A node is any name or number, and the
    /// nodes are numbered in the order of their first mention.
    ///
    /// Tabs, semicolons, commas or spaces part the columns. Empty lines, and those that start with `#` or `%`, are passed
    /// over. A header such as `source,target,weight` says which column is which, and lets there be others.
    ///
    /// ```
    /// let network = heddle_ecs::sim::Network::from_edge_list("From,To\nAda,Bo\nBo,\"Cy, Jr.\"\n")?;
    /// assert_eq!(network.edges(), [(0, 1), (1, 2)]);
    /// assert_eq!(network.name(2), Some("Cy, Jr."));
    /// # Ok::<(), heddle_ecs::sim::EdgeListError>(())
    /// ```
    pub fn from_edge_list(text: &str) -> Result<Self, EdgeListError> {
        let text = text.trim_start_matches('\u{feff}').replace("\r\n", "\n");
        if text.starts_with("%%MatrixMarket") || text.starts_with(['*', '<', '{']) {
            return Err(EdgeListError::new("this is Matrix Market, Pajek, XML or JSON; export it as a list of edges"));
        }
        let has_fields = |line: &str| line.contains(|c: char| !c.is_whitespace() && !",;".contains(c));
        let lines = (1..).zip(text.split(['\n', '\r'])).filter(|(_, line)| has_fields(line));
        // Further down, a line such as `#rust,#go` is an edge.
        let lines = lines.skip_while(|(_, line)| line.trim_start().starts_with(['#', '%']) || line.starts_with("sep="));
        let mut lines = lines.filter(|(_, line)| !matches!(line.split_whitespace().next(), Some("#" | "%"))).peekable();
        let &(first_number, first_line) = lines.peek().ok_or_else(|| EdgeListError::new("it has no edges"))?;
        let mut splitter = Splitter::for_line(first_line);
        let first_row = splitter.split(first_line).map_err(at(first_number))?;
        let columns = match Columns::from_header(&first_row) {
            Some(columns) => {
                lines.next();
                columns
            }
            None => Columns::by_position(first_row.len()).map_err(at(first_number))?,
        };

        let mut network = Self::unweighted(0, Vec::new());
        let mut numbers = HashMap::new();
        for (line_number, line) in lines {
            let row = splitter.split(line).map_err(at(line_number))?;
            let ([source, target], weight) = columns.read(&row).map_err(at(line_number))?;
            let source = network.number_of(source, &mut numbers).map_err(at(line_number))?;
            let target = network.number_of(target, &mut numbers).map_err(at(line_number))?;
            network.edges.push((source, target));
            network.weights.extend(weight);
        }
        if network.edges.is_empty() {
            return Err(EdgeListError::new("it has no edges"));
        }
        if !columns.have_header && network.may_start_with_header() {
            let reason = "this may be a header; if so, call its columns `source` and `target`, and if not, put such a header above it";
            return Err(at(first_number)(reason.to_owned()));
        }
        Ok(network)
    }

    fn number_of(&mut self, name: &str, numbers: &mut HashMap<String, u32>) -> Result<u32, String> {
        // pandas writes the whole numbers of a column of floats in this way.
        let name = name.strip_suffix(".0").filter(|whole| is_number(whole)).unwrap_or(name);
        if let Some(&number) = numbers.get(name) {
            return Ok(number);
        }
        let is_among_numbers = self.names.first().is_some_and(|first| is_number(first));
        if is_among_numbers && (name.starts_with('#') || MISSING.contains(&&*name.to_lowercase())) {
            return Err(format!("`{name}` stands where the number of a node should be"));
        }
        if name.contains(' ') && name.split_whitespace().all(is_number) {
            return Err(format!("`{name}` is several numbers; part all columns in one way, and write a weight as 0.5"));
        }
        numbers.insert(name.to_owned(), self.nodes);
        self.names.push(name.to_owned());
        self.nodes += 1;
        Ok(self.nodes - 1)
    }

    /// Whether the first two nodes are words that no later edge names.
    fn may_start_with_header(&self) -> bool {
        self.names.len() > 2
            && !self.names[..2].iter().any(|name| is_number(name))
            && self.edges[1..].iter().all(|&(source, target)| source.min(target) >= 2)
    }
}

fn is_number(name: &str) -> bool {
    name.parse::<i128>().is_ok()
}

fn at(line: usize) -> impl Fn(String) -> EdgeListError {
    move |reason| EdgeListError { line: Some(line), reason }
}
