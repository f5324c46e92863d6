//! Which field of a line of an edge list is which.

/// What headers call the columns, the likeliest first, in lower case and with only letters and digits.
const SOURCES: &[&str] =
    &["source", "src", "from", "sourceid", "fromid", "fromnodeid", "node1", "id1", "v1", "ego", "origin"];
const TARGETS: &[&str] =
    &["target", "dst", "to", "targetid", "toid", "tonodeid", "node2", "id2", "v2", "alter", "destination"];
const WEIGHTS: &[&str] = &["weight", "weights", "value", "strength", "v3"];

pub(super) struct Columns {
    ends: [usize; 2],
    weight: Option<usize>,
    count: usize,
    pub(super) have_header: bool,
}

impl Columns {
    /// The columns that `row` names, if it is a header.
    pub(super) fn from_header(row: &[String]) -> Option<Self> {
        // A unit may follow a name, as in `Weight (kg)`.
        let plain = |field: &String| {
            field.split(['(', '[']).next().unwrap_or(field).replace(|c: char| !c.is_alphanumeric(), "").to_lowercase()
        };
        let names = Vec::from_iter(row.iter().map(plain));
        let find = |wanted: &[&str]| wanted.iter().find_map(|wanted| names.iter().position(|name| name == wanted));
        Some(Self {
            ends: [find(SOURCES)?, find(TARGETS)?],
            weight: find(WEIGHTS),
            count: row.len(),
            have_header: true,
        })
    }

    pub(super) fn by_position(count: usize) -> Result<Self, String> {
        if !(2..=3).contains(&count) {
            let remedy =
                "put `#` before a title, and give a table with other columns a header with `source` and `target`";
            return Err(format!("an edge has two columns, or three with a weight, and this has {count}; {remedy}"));
        }
        Ok(Self { ends: [0, 1], weight: (count == 3).then_some(2), count, have_header: false })
    }

    /// The source and the target in `row`, and the weight if there is a column for it.
    pub(super) fn read<'r>(&self, row: &'r [String]) -> Result<([&'r str; 2], Option<f64>), String> {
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
        let remedy = if self.have_header { "" } else { "; a header must name `source` and `target`" };
        let number =
            number(weight).ok_or_else(|| format!("the weight `{weight}` is not a number such as 1234.5{remedy}"))?;
        Ok((ends, Some(number)))
    }
}

/// A decimal comma is taken unless it could part thousands, as in `1,234`.
fn number(text: &str) -> Option<f64> {
    let could_be_thousands = text.split_once(',').is_some_and(|(whole, fraction)| fraction.len() == 3 && whole != "0");
    text.replacen(',', ".", 1).parse().ok().filter(|number: &f64| number.is_finite() && !could_be_thousands)
}
