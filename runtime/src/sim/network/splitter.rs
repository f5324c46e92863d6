//! Cuts the lines of an edge list into fields.

pub(super) struct Splitter {
    /// `None` for any run of spaces.
    delimiter: Option<char>,
    reader: csv_core::Reader,
}

impl Splitter {
    /// A splitter for lines like `line`.
    pub(super) fn for_line(line: &str) -> Self {
        // Neither quoted text, nor a comment, nor the attributes that networkx writes in braces show what parts the columns.
        let before_attributes = line.trim().split(['{', '#']).next().unwrap_or(line);
        let bare: String = before_attributes.split('"').step_by(2).collect();
        let delimiter = ['\t', ';', ','].into_iter().find(|&delimiter| bare.contains(delimiter));
        Self { delimiter, reader: csv_core::ReaderBuilder::new().delimiter(delimiter.unwrap_or(' ') as u8).build() }
    }

    /// The fields of `line`, trimmed, less any empty ones at its end. Attributes in braces become their weight.
    pub(super) fn split(&mut self, line: &str) -> Result<Vec<String>, String> {
        if line.matches('"').count() % 2 == 1 {
            return Err("a quote is not closed".to_owned());
        }
        let line = line.split_once(" # ").filter(|(front, _)| !front.contains('"')).map_or(line, |(front, _)| front);
        if let Some((front, attributes)) = line.split_once('{')
            && attributes.trim_end().trim_end_matches('"').ends_with('}')
        {
            let mut fields = self.fields(front.strip_suffix('"').unwrap_or(front));
            if fields.len() == 2 && !front.ends_with(char::is_alphanumeric) {
                fields.push(weight_among(attributes));
                return Ok(fields);
            }
        }
        Ok(self.fields(line))
    }

    fn fields(&mut self, line: &str) -> Vec<String> {
        // A quote counts only at the very start of a field.
        let mut line = match self.delimiter {
            Some(delimiter) => line.replace(&format!("{delimiter} \""), &format!("{delimiter}\"")),
            None => line.replace('\t', " "),
        };
        line.push('\n');
        let mut fields = Vec::new();
        let mut rest = line.as_bytes();
        let mut field = vec![0; rest.len()];
        while !rest.is_empty() {
            let (_, read, written) = self.reader.read_field(rest, &mut field);
            rest = &rest[read..];
            let text = String::from_utf8_lossy(&field[..written]);
            if self.delimiter.is_some() || !text.is_empty() {
                fields.push(text.trim().to_owned());
            }
        }
        // This ends any quote that the line has left open.
        self.reader.reset();
        while fields.last().is_some_and(String::is_empty) {
            fields.pop();
        }
        fields
    }
}

/// The weight in a dictionary such as `'kind': 'a', 'weight': np.float64(0.5)}`, or 1 if it has none.
fn weight_among(attributes: &str) -> String {
    let attributes = attributes.replace(['\'', '"'], "");
    let mut entries = attributes.split([',', '}']).filter_map(|entry| entry.split_once(':'));
    let weight = entries.find(|(key, _)| key.trim().eq_ignore_ascii_case("weight")).map_or("1", |(_, value)| value);
    weight.rsplit('(').next().unwrap_or(weight).trim().trim_end_matches(')').to_owned()
}
