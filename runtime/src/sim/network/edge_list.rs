//! Reads a network from a list of edges, as spreadsheets, pandas, networkx and collections of networks write them.

use super::Network;
use crate::base::printable;
use std::collections::HashMap;
use std::fmt;
use std::fs::File;
use std::io::Read;
use std::path::Path;

const MAX_BYTES: u64 = 1 << 30;

/// What headers call the columns, in lower case and with only letters and digits.
const SOURCES: &[&str] = &["source", "src", "from", "node1", "id1", "fromnodeid", "sourceid", "fromid", "origin"];
const TARGETS: &[&str] = &["target", "dst", "to", "node2", "id2", "tonodeid", "targetid", "toid", "destination"];
const WEIGHTS: &[&str] = &["weight", "weights", "value"];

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
        let is_content = |line: &str| {
            !line.trim_start().starts_with(['#', '%'])
                && line.contains(|c: char| !c.is_whitespace() && !",;".contains(c))
        };
        let mut lines = (1..).zip(text.split(['\n', '\r'])).filter(|(_, line)| is_content(line)).peekable();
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
            let edge = (network.number_of(source, &mut numbers), network.number_of(target, &mut numbers));
            network.edges.push(edge);
            network.weights.extend(weight);
        }
        if !columns.have_header && network.starts_with_unknown_header() {
            let reason = "this looks like a header; call its columns `source` and `target`, or put `#` before it";
            return Err(at(first_number)(reason.to_owned()));
        }
        Ok(network)
    }

    fn number_of(&mut self, name: &str, numbers: &mut HashMap<String, u32>) -> u32 {
        if let Some(&number) = numbers.get(name) {
            return number;
        }
        numbers.insert(name.to_owned(), self.nodes);
        self.names.push(name.to_owned());
        self.nodes += 1;
        self.nodes - 1
    }

    /// Whether the first two nodes are the only ones that are words, and no later edge names them.
    fn starts_with_unknown_header(&self) -> bool {
        let is_number = |name: &String| name.parse::<f64>().is_ok();
        self.names.len() > 2
            && !self.names[..2].iter().any(is_number)
            && self.names[2..].iter().all(is_number)
            && self.edges[1..].iter().all(|&(source, target)| source.min(target) >= 2)
    }
}

fn at(line: usize) -> impl Fn(String) -> EdgeListError {
    move |reason| EdgeListError { line: Some(line), reason }
}

/// Cuts lines into fields.
struct Splitter {
    /// `None` for any run of spaces.
    delimiter: Option<char>,
    reader: csv_core::Reader,
}

impl Splitter {
    fn for_line(line: &str) -> Self {
        // Neither quoted text nor the attributes that networkx writes in braces show what parts the columns.
        let line = line.trim();
        let bare: String = line.split('{').next().unwrap_or(line).split('"').step_by(2).collect();
        let delimiter = ['\t', ';', ','].into_iter().find(|&delimiter| bare.contains(delimiter));
        Self { delimiter, reader: csv_core::ReaderBuilder::new().delimiter(delimiter.unwrap_or(' ') as u8).build() }
    }

    /// The fields of `line`, trimmed, less any empty ones at its end.
    fn split(&mut self, line: &str) -> Result<Vec<String>, String> {
        if line.matches('"').count() % 2 == 1 {
            return Err("a quote is not closed".to_owned());
        }
        let (line, attributes) = match line.split_once('{') {
            Some((ends, attributes)) if attributes.trim_end().ends_with('}') => (ends, Some(attributes)),
            _ => (line, None),
        };
        let mut fields = Vec::new();
        let line = format!("{}\n", if self.delimiter.is_none() { line.replace('\t', " ") } else { line.to_owned() });
        let mut rest = line.as_bytes();
        let mut field = vec![0; rest.len()];
        while !rest.is_empty() {
            let (_, read, written) = self.reader.read_field(rest, &mut field);
            rest = &rest[read..];
            let text = String::from_utf8_lossy(&field[..written]);
            if self.delimiter.is_some() || !text.is_empty() {
                fields.push(text.trim().trim_matches('"').to_owned());
            }
        }
        while fields.last().is_some_and(String::is_empty) {
            fields.pop();
        }
        if let Some(attributes) = attributes {
            let weight = attributes.split_once("'weight':").and_then(|(_, rest)| rest.split([',', '}']).next());
            fields.push(weight.unwrap_or("1").trim().to_owned());
        }
        Ok(fields)
    }
}

/// Where a row has what.
struct Columns {
    ends: [usize; 2],
    weight: Option<usize>,
    count: usize,
    have_header: bool,
}

impl Columns {
    fn from_header(row: &[String]) -> Option<Self> {
        let find = |names: &[&str]| {
            row.iter()
                .position(|field| names.contains(&&*field.replace(|c: char| !c.is_alphanumeric(), "").to_lowercase()))
        };
        Some(Self {
            ends: [find(SOURCES)?, find(TARGETS)?],
            weight: find(WEIGHTS),
            count: row.len(),
            have_header: true,
        })
    }

    fn by_position(count: usize) -> Result<Self, String> {
        if !(2..=3).contains(&count) {
            let remedy =
                "put `#` before a title, and give a table with other columns a header with `source` and `target`";
            return Err(format!("an edge has two columns, or three with a weight, and this has {count}; {remedy}"));
        }
        Ok(Self { ends: [0, 1], weight: (count == 3).then_some(2), count, have_header: false })
    }

    fn read<'r>(&self, row: &'r [String]) -> Result<([&'r str; 2], Option<f64>), String> {
        if row.len() > self.count || (row.len() < self.count && !self.have_header) {
            return Err(format!(
                "it has {} columns, and the first line that is no comment has {}",
                row.len(),
                self.count
            ));
        }
        let field = |column: usize| row.get(column).map_or("", String::as_str);
        let ends = self.ends.map(field);
        if ends.contains(&"") {
            return Err("its source or its target is missing".to_owned());
        }
        let Some(weight) = self.weight.map(field) else { return Ok((ends, None)) };
        match weight.parse::<f64>() {
            Ok(number) if number.is_finite() => Ok((ends, Some(number))),
            _ => Err(format!(
                "the weight `{weight}` is not a number such as 0.5; a header must name `source` and `target`"
            )),
        }
    }
}
