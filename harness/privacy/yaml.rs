//! YAML as a tree that knows where each scalar stands, so that one can change and the rest stay.
//!
//! The parser is a port of libyaml, which Ansible uses, so both read the same values.

use std::ops::Range;

use libyaml_safer::{EventData, Parser, ScalarStyle};
use regex::regex;

const MAX_DEPTH: usize = 128;

pub(super) struct Node {
    pub anchor: Option<String>,
    pub content: Content,
}

pub(super) enum Content {
    Scalar(Scalar),
    Alias(String),
    List(Vec<Node>),
    Map(Vec<(Node, Node)>),
}

pub(super) struct Scalar {
    pub value: String,
    pub tag: Option<String>,
    /// With its anchor and its tag.
    pub range: Range<usize>,
    style: ScalarStyle,
}

impl Node {
    pub fn scalar(&self) -> Option<&Scalar> {
        match &self.content {
            Content::Scalar(scalar) => Some(scalar),
            _ => None,
        }
    }

    /// Empty unless it is a scalar.
    pub fn text(&self) -> &str {
        self.scalar().map_or("", |scalar| &scalar.value)
    }
}

/// Each document, or `None` if the text is no YAML.
pub(super) fn parse(text: &str) -> Option<Vec<Node>> {
    // The parser panics on a block that ends with the input.
    let ended = format!("{text}{}", if text.ends_with('\n') { "" } else { "\n" });
    let mut parser = Parser::new();
    parser.set_input(ended.as_bytes());
    let mut open: Vec<(Option<String>, Vec<Node>)> = vec![Default::default()];
    for event in parser {
        let event = event.ok()?;
        let (anchor, content) = match event.data {
            EventData::Scalar { anchor, tag, value, style, .. } => {
                let [start, end] = [event.start_mark, event.end_mark]
                    .map(|mark| text.len().min(mark.index as usize));
                let range = start..start + text.get(start..end)?.trim_end().len();
                (anchor, Content::Scalar(Scalar { value, tag, range, style }))
            }
            EventData::Alias { anchor } => (None, Content::Alias(anchor)),
            EventData::SequenceStart { anchor, .. } | EventData::MappingStart { anchor, .. } => {
                open.push((anchor, Vec::new()));
                if open.len() > MAX_DEPTH {
                    return None;
                }
                continue;
            }
            EventData::SequenceEnd => {
                open.pop().map(|(anchor, items)| (anchor, Content::List(items)))?
            }
            EventData::MappingEnd => {
                let (anchor, items) = open.pop()?;
                let mut items = items.into_iter();
                (
                    anchor,
                    Content::Map(std::iter::from_fn(|| items.next().zip(items.next())).collect()),
                )
            }
            _ => continue,
        };
        open.last_mut()?.1.push(Node { anchor, content });
    }
    open.pop().map(|(_, documents)| documents)
}

/// Whether the text is YAML with a mapping at its top, or with nothing.
pub(super) fn is_mapping(text: &str) -> bool {
    let is_map = |node: &Node| match &node.content {
        Content::Scalar(scalar) => scalar.value.is_empty(),
        content => matches!(content, Content::Map(_)),
    };
    parse(text).is_some_and(|documents| documents.iter().all(is_map))
}

impl Scalar {
    pub fn is_plain(&self) -> bool {
        self.style == ScalarStyle::Plain
    }

    /// The YAML for another value, in this scalar's style where the value allows it.
    pub fn rewritten(&self, source: &str, new: &str) -> String {
        let old = &source[self.range.clone()];
        let properties = regex!(r"^(?:[&!]\S*\s+)*").find(old).map_or("", |found| found.as_str());
        let body = &old[properties.len()..];
        let was_vault = properties.contains("!vault");
        let kept = regex!(r"!vault\S*\s+|!!binary\s+").replace(properties, "");
        // A scalar that has no comma or bracket may stand within brackets.
        let has_flow_marks = |text: &str| text.contains([',', '[', ']', '{', '}']);
        let can_be_plain = regex!(r"^\w").is_match(new)
            && !regex!(r": | #|[: ]$").is_match(new)
            && (has_flow_marks(body) || !has_flow_marks(new));
        let body = match self.style {
            _ if was_vault => None,
            ScalarStyle::Literal if !new.trim().is_empty() => self.literal(body, new),
            _ if new.contains(char::is_control) => None,
            ScalarStyle::SingleQuoted => Some(format!("'{}'", new.replace('\'', "''"))),
            ScalarStyle::Plain if can_be_plain => Some(new.into()),
            _ => None,
        };
        format!("{kept}{}", body.unwrap_or_else(|| serde_json::Value::from(new).to_string()))
    }

    fn literal(&self, body: &str, new: &str) -> Option<String> {
        let indent = |text: &str| {
            let first = text.lines().find(|line| !line.trim().is_empty())?;
            Some(first.len() - first.trim_start_matches(' ').len())
        };
        let (header, lines) = body.split_once('\n')?;
        let depth = indent(lines)?.checked_sub(indent(&self.value)?)?;
        let line = |line: &str| {
            if line.is_empty() { "\n".into() } else { format!("\n{:depth$}{line}", "") }
        };
        let header = header.split_whitespace().next()?;
        Some(header.to_owned() + &new.trim_end().lines().map(line).collect::<String>())
    }
}
