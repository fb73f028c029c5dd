//! A YAML text as a tree that knows where each part stands.

use std::ops::Range;

use regex::regex;

use super::libyaml::{Event, Kind, Parser};
use super::{MAX_DEPTH, Problem, Style};

pub(crate) struct Node {
    /// The first byte, which is that of the anchor or the tag if there is one.
    pub offset: usize,
    pub anchor: Option<String>,
    pub tag: Option<String>,
    pub style: Style,
    pub content: Content,
}

pub(crate) enum Content {
    Scalar(Scalar),
    Alias(String),
    List(Vec<Node>),
    Map(Vec<(Node, Node)>),
}

pub(crate) struct Scalar {
    pub value: String,
    /// The bytes that it takes up, with its anchor and its tag.
    pub range: Range<usize>,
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

    /// Empty unless it is a mapping.
    pub fn pairs(&self) -> &[(Node, Node)] {
        match &self.content {
            Content::Map(pairs) => pairs,
            _ => &[],
        }
    }

    /// Whether this node or any below it has an anchor or is an alias.
    pub fn has_anchors(&self) -> bool {
        self.anchor.is_some()
            || matches!(self.content, Content::Alias(_))
            || matches!(&self.content, Content::List(items) if items.iter().any(Self::has_anchors))
            || self.pairs().iter().any(|(key, value)| key.has_anchors() || value.has_anchors())
    }
}

/// Each document of the text.
pub(crate) fn parse(source: &str) -> Result<Vec<Node>, Problem> {
    children(&mut Parser::new(source), source, 0)
}

/// The nodes up to the end of the open list, the open mapping or the text.
fn children(parser: &mut Parser, source: &str, depth: usize) -> Result<Vec<Node>, Problem> {
    let mut nodes = Vec::new();
    loop {
        let Event { kind, anchor, tag, range } = parser.next_event()?;
        let offset = range.start;
        let (content, style) = match kind {
            Kind::Boundary => continue,
            Kind::End | Kind::EndOfText => return Ok(nodes),
            Kind::Alias(name) => (Content::Alias(name), Style::Any),
            Kind::Scalar(value, style) => {
                let written = source.get(range).unwrap_or_default().trim_end();
                let keeps =
                    style == Style::Literal && regex!(r"^([&!]\S*\s+)*\|\d?\+").is_match(written);
                let scalar = Scalar { value, range: offset..offset + written.len() };
                (Content::Scalar(scalar), if keeps { Style::LiteralKeep } else { style })
            }
            _ if depth >= MAX_DEPTH => return Err(Problem::too_deep(offset)),
            Kind::ListStart(style) => (Content::List(children(parser, source, depth + 1)?), style),
            Kind::MapStart(style) => {
                let mut items = children(parser, source, depth + 1)?.into_iter();
                let pairs = std::iter::from_fn(|| items.next().zip(items.next()));
                (Content::Map(pairs.collect()), style)
            }
        };
        nodes.push(Node { offset, anchor, tag, style, content });
    }
}
