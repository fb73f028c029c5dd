//! The order, the comments and the text of a scenario's top-level keys, which outlast an edit.

use indexmap::IndexMap;
use regex::regex;

use crate::scenario::yaml::{Content, Emitter, Node, Style, Value, needs_escape};
use crate::text;

/// The value of each top-level key, or `None` if the key can be left out.
pub(super) type Sections = IndexMap<&'static str, Option<Value>>;

/// A key that is written for the first time gets a blank line above it if it is one of these.
const SET_APART: [&str; 8] =
    ["os", "inventory", "vars", "mirrors", "setup", "steps", "errors", "expect"];

#[derive(Debug, Clone, Default)]
pub(super) struct Layout {
    /// The text that was read, and what it said.
    source: String,
    said: Sections,
    /// The text of each key, in the file's order. It is empty if the keys cannot be written apart.
    parts: IndexMap<String, Part>,
    /// What stands before the first key, such as `---`, and the comments after the last.
    start: String,
    end: String,
    /// The comments that code has added above each key.
    added: IndexMap<String, String>,
}

#[derive(Debug, Clone)]
struct Part {
    /// The comments and blank lines before the key.
    above: String,
    /// The key and its value.
    text: String,
    /// The value ends in a block such as `|+`, which takes in the blank lines after it.
    takes_blank_lines: bool,
}

impl PartialEq for Layout {
    fn eq(&self, _: &Self) -> bool {
        true
    }
}

impl Eq for Layout {}

impl Layout {
    pub fn read(source: &str, document: Option<&Node>, said: Sections) -> Self {
        let mut layout = Self { source: source.to_owned(), said, ..Self::default() };
        let pairs = document.filter(|node| can_be_cut(source, node)).map_or(&[][..], Node::pairs);
        let Some((first, _)) = pairs.first() else { return layout };
        let ends = pairs.iter().skip(1).map(|(key, _)| key.offset).chain([source.len()]);
        layout.start = source[..first.offset].to_owned();
        let mut above = "";
        for ((key, value), end) in pairs.iter().zip(ends) {
            let last = last_node(value);
            let takes_blank_lines = matches!(last.style, Style::LiteralKeep | Style::Folded);
            let value_end = last.scalar().map_or(last.offset, |scalar| scalar.range.end).min(end);
            let cut = value_end + own_length(&source[value_end..end], takes_blank_lines);
            let text = source[key.offset..cut].to_owned();
            let part = Part { above: above.to_owned(), text, takes_blank_lines };
            layout.parts.insert(key.text().to_owned(), part);
            above = &source[cut..end];
        }
        layout.end = above.to_owned();
        layout
    }

    pub fn has_parts(&self) -> bool {
        !self.parts.is_empty()
    }

    pub fn comment(&mut self, key: &str, comment: &str) {
        let line = |line| format!("# {}\n", text::fold(line).replace(needs_escape, ""));
        self.added.entry(key.to_owned()).or_default().extend(comment.lines().map(line));
    }

    pub fn write(&self, sections: &Sections) -> String {
        if *sections == self.said && self.added.is_empty() {
            return self.source.clone();
        }
        let entries: IndexMap<_, _> = sections
            .iter()
            .filter_map(|(&key, value)| Some((key, Value::map([(key, value.clone()?)]))))
            .collect();
        let mut out = Output { text: self.start.clone(), takes_blank_lines: false };
        let mut emitter = Emitter::default();
        for key in self.order(sections) {
            let (part, added) = (self.parts.get(key), self.added.get(key));
            // A value that ends the file with no line end could change if one were added.
            let kept = part.filter(|part| {
                sections.get(key) == self.said.get(key) && part.text.ends_with('\n')
            });
            if kept.is_none() && added.is_none() && !entries.contains_key(key) {
                continue;
            }
            let usual = if SET_APART.contains(&key) && out.text != self.start { "\n" } else { "" };
            out.comments(part.map_or(usual, |part| &part.above));
            out.comments(added.map_or("", String::as_str));
            if let Some(part) = kept {
                out.value(&part.text, part.takes_blank_lines);
            } else if let Some(entry) = entries.get(key) {
                out.value(&emitter.document(entry), emitter.takes_blank_lines);
            }
        }
        out.comments(&self.end);
        out.text
    }

    /// The file's keys, with each of the others after the one that usually comes before it.
    fn order<'a>(&'a self, sections: &Sections) -> Vec<&'a str> {
        let mut order: Vec<_> = self.parts.keys().map(String::as_str).collect();
        let mut next = 0;
        for &key in sections.keys() {
            match order.iter().position(|&known| known == key) {
                Some(index) => next = index + 1,
                None => {
                    order.insert(next, key);
                    next += 1;
                }
            }
        }
        order
    }
}

/// Whether each key starts a line, and no key's text depends on another's.
fn can_be_cut(source: &str, document: &Node) -> bool {
    let stands_alone = |(key, value): &(Node, Node)| {
        let starts_line = key.offset == 0 || source[..key.offset].ends_with('\n');
        let shares = key.has_anchors() || key.text() != "vars" && value.has_anchors();
        starts_line && !shares
    };
    document.style != Style::Flow && document.pairs().iter().all(stands_alone)
}

fn last_node(node: &Node) -> &Node {
    match &node.content {
        Content::List(items) => items.last().map_or(node, last_node),
        _ => node.pairs().last().map_or(node, |(_, value)| last_node(value)),
    }
}

/// How much of the text after a value's last word still belongs to it.
///
/// The rest belongs to the next key: blank lines, comments that start their line, and the `...` that
/// may end a document.
fn own_length(after: &str, takes_blank_lines: bool) -> usize {
    let rest = regex!(r"\n((?:(?:#.*)?\r?(?:\n|\z))*(?:\.\.\.(?s:.*))?)\z").captures(after);
    let rest = rest.and_then(|found| found.get(1)).map_or("", |rest| rest.as_str());
    let rest = if takes_blank_lines { rest.trim_start() } else { rest };
    after.len() - rest.len()
}

struct Output {
    text: String,
    /// Blank lines would become a part of the last value.
    takes_blank_lines: bool,
}

impl Output {
    fn value(&mut self, text: &str, takes_blank_lines: bool) {
        self.text += text;
        self.takes_blank_lines = takes_blank_lines;
    }

    fn comments(&mut self, lines: &str) {
        let lines = if self.takes_blank_lines { lines.trim_start() } else { lines };
        self.text += lines;
        self.takes_blank_lines &= lines.is_empty();
    }
}
