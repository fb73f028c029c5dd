//! Writes a value as YAML, in the style that it was read in wherever that keeps its meaning.
//!
//! libyaml's emitter cannot be asked for `|+` or for an indented list, and gives up a literal block
//! that has a tab or a trailing space, as pasted inventories do.

use std::collections::HashMap;

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use regex::regex;

use super::{Data, Style, Value, types};

/// YAML finds the colon after a key only within 1024 bytes.
const LONGEST_KEY: usize = 1000;
const ESCAPED_IN_TAGS: &AsciiSet = &NON_ALPHANUMERIC.remove(b'!').remove(b':').remove(b'.');

/// One emitter writes all parts of a document, since an anchor may stand in it only once.
#[derive(Default)]
pub(in crate::scenario) struct Emitter<'a> {
    out: String,
    anchors: HashMap<&'a str, &'a Value>,
    /// The text so far ends in a `|+` block, so a blank line would become a part of its value.
    pub takes_blank_lines: bool,
}

impl<'a> Emitter<'a> {
    pub fn document(&mut self, value: &'a Value) -> String {
        self.value(value, None, true);
        std::mem::take(&mut self.out).trim_start_matches([' ', '\n']).to_owned()
    }

    /// Writes what follows `key:` or `-`, up to and with the end of its last line.
    ///
    /// `parent` is the column of that key or dash. After a dash, a block may start in the same line.
    fn value(&mut self, value: &'a Value, parent: Option<usize>, follows_dash: bool) {
        let column = parent.map_or(0, |parent| parent + 2);
        self.takes_blank_lines = false;
        if self.is_alias(value) || fits_one_line(value) {
            let line = self.inline(value, false);
            self.out += &format!("{}{line}\n", if line.is_empty() { "" } else { " " });
            return;
        }
        let properties = self.properties(value);
        self.out.extend(properties.iter().map(|property| format!(" {property}")));
        let same_line = follows_dash && properties.is_empty();
        match &value.data {
            Data::Text(text) | Data::Typed(text) => {
                self.literal(text, value.style, column.max(2));
            }
            Data::List(items) => {
                for (index, item) in items.iter().enumerate() {
                    self.start_entry(index, column, same_line);
                    self.out += "-";
                    self.value(item, Some(column), true);
                }
            }
            Data::Map(pairs) => {
                for (index, (key, value)) in pairs.iter().enumerate() {
                    self.start_entry(index, column, same_line);
                    self.key(key, column);
                    self.value(value, Some(column), false);
                }
            }
        }
    }

    fn start_entry(&mut self, index: usize, column: usize, same_line: bool) {
        self.out += &match index {
            0 if same_line => " ".into(),
            0 => format!("\n{:column$}", ""),
            _ => " ".repeat(column),
        };
    }

    fn key(&mut self, key: &'a Value, column: usize) {
        if is_simple_key(key) {
            let written = self.inline(key, false);
            self.out += &written;
        } else {
            self.out += "?";
            self.value(key, Some(column), true);
            self.out += &" ".repeat(column);
        }
        self.out += ":";
    }

    fn literal(&mut self, text: &str, style: Style, column: usize) {
        let indent = if text.starts_with([' ', '\t', '\n']) { "2" } else { "" };
        let chomping = match text.strip_suffix('\n') {
            None => "-",
            Some(rest) if rest.ends_with('\n') || style == Style::LiteralKeep => "+",
            Some(_) => "",
        };
        self.out += &format!(" |{indent}{chomping}\n");
        for line in text.split_terminator('\n') {
            let column = if line.is_empty() { 0 } else { column };
            self.out += &format!("{:column$}{line}\n", "");
        }
        self.takes_blank_lines = chomping == "+";
    }

    fn inline(&mut self, value: &'a Value, in_brackets: bool) -> String {
        if let Some(anchor) = value.anchor.as_ref().filter(|_| self.is_alias(value)) {
            return format!("*{anchor}");
        }
        let mut words = self.properties(value);
        words.push(match &value.data {
            Data::Typed(word) if types::is_typed(word) => word.clone(),
            Data::Text(text) | Data::Typed(text) => quoted(text, value.style, in_brackets),
            Data::List(items) => {
                let items: Vec<_> = items.iter().map(|item| self.inline(item, true)).collect();
                format!("[{}]", items.join(", "))
            }
            Data::Map(pairs) => {
                let pair = |(key, value): &'a (Value, Value)| {
                    format!("{}: {}", self.inline(key, true), self.inline(value, true))
                };
                format!("{{{}}}", pairs.iter().map(pair).collect::<Vec<_>>().join(", "))
            }
        });
        words.retain(|word| !word.is_empty());
        words.join(" ")
    }

    fn is_alias(&self, value: &Value) -> bool {
        value.anchor.as_deref().and_then(|anchor| self.anchors.get(anchor)) == Some(&value)
    }

    /// The anchor and the tag. A copy that has been edited loses its anchor.
    fn properties(&mut self, value: &'a Value) -> Vec<String> {
        let anchor = value.anchor.as_deref().filter(|anchor| !self.anchors.contains_key(anchor));
        self.anchors.extend(anchor.map(|anchor| (anchor, value)));
        let anchor = anchor.map(|anchor| format!("&{anchor}"));
        anchor.into_iter().chain(value.tag.as_deref().map(tag)).collect()
    }
}

fn tag(name: &str) -> String {
    let short = name.strip_prefix("tag:yaml.org,2002:").map(|name| format!("!!{name}"));
    match short {
        Some(short) if regex!("^!![A-Za-z]+$").is_match(&short) => short,
        _ if regex!("^![A-Za-z0-9_-]*$").is_match(name) => name.to_owned(),
        _ => format!("!<{}>", utf8_percent_encode(name, ESCAPED_IN_TAGS)),
    }
}

fn fits_one_line(value: &Value) -> bool {
    match &value.data {
        Data::Typed(_) => true,
        Data::Text(text) => {
            let wants_block = match value.style {
                Style::Literal | Style::LiteralKeep => true,
                Style::SingleQuoted | Style::DoubleQuoted => false,
                _ => text.contains('\n'),
            };
            let is_printable = text.chars().all(|c| !needs_escape(c) || c == '\n' || c == '\t');
            !(wants_block && is_printable && !text.trim().is_empty())
        }
        Data::List(items) if items.is_empty() => true,
        Data::Map(pairs) if pairs.is_empty() => true,
        _ => value.style == Style::Flow && fits_brackets(value),
    }
}

fn fits_brackets(value: &Value) -> bool {
    match &value.data {
        Data::Text(_) => true,
        Data::Typed(word) => !word.is_empty(),
        Data::List(items) => items.iter().all(fits_brackets),
        Data::Map(pairs) => {
            pairs.iter().all(|(key, value)| is_simple_key(key) && fits_brackets(value))
        }
    }
}

/// Whether the key can be written without a `?` before it.
fn is_simple_key(key: &Value) -> bool {
    let is_short =
        |text: &str| double_quoted(text).len() + text.matches('\'').count() < LONGEST_KEY;
    key.anchor.is_none()
        && key.tag.is_none()
        && key.data != Value::null().data
        && key.as_str().is_some_and(is_short)
}

/// A string in one line. One that has no style yet reads the same in YAML 1.1 and 1.2.
fn quoted(text: &str, style: Style, in_brackets: bool) -> String {
    let may_be_plain = match style {
        Style::Plain => {
            regex!(r#"^(?:[^\s\-?:,\[\]{}#&*!|>'"%@`]|--?[\w.])"#).is_match(text)
                && !regex!(r": | #|[: ]$|^\.\.\.").is_match(text)
        }
        Style::Any => {
            regex!(r"^[A-Za-z][\w./-]*( [\w./=,@-]+)*$").is_match(text)
                && !regex!("^(?i)(y|n|yes|no|on|off|true|false|null)$").is_match(text)
        }
        _ => false,
    };
    let ends_in_brackets = in_brackets && regex!(r"[,\[\]{}?]").is_match(text);
    match style {
        _ if text.contains(needs_escape) => double_quoted(text),
        _ if may_be_plain && !ends_in_brackets && !types::is_typed(text) => text.to_owned(),
        Style::SingleQuoted => format!("'{}'", text.replace('\'', "''")),
        _ => double_quoted(text),
    }
}

/// YAML forbids these characters, or takes them for the end of a line.
pub(in crate::scenario) fn needs_escape(c: char) -> bool {
    c.is_control() || matches!(c, '\u{2028}' | '\u{2029}' | '\u{feff}' | '\u{fffe}' | '\u{ffff}')
}

pub(crate) fn double_quoted(text: &str) -> String {
    let escape = |c| if needs_escape(c) { format!("\\u{:04x}", c as u32) } else { c.to_string() };
    serde_json::Value::from(text).to_string().chars().map(escape).collect()
}
