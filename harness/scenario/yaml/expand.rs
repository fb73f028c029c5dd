//! From a node to a value, with a copy in place of each alias.

use std::collections::HashMap;

use super::{Content, Data, MAX_DEPTH, Node, Problem, Style, Value, types};

/// These two are counted with aliases expanded, as Ansible will expand them.
const MAX_VALUES: usize = 200_000;
const MAX_BYTES: usize = 16 << 20;

impl Value {
    pub(in crate::scenario) fn from_node(node: &Node) -> Result<Self, Problem> {
        Expansion::default().value(node, 0)
    }
}

#[derive(Default)]
struct Expansion<'a> {
    /// An anchor is added once its node has ended, so that no value can contain itself.
    anchors: HashMap<&'a str, &'a Node>,
    values: usize,
    bytes: usize,
}

impl<'a> Expansion<'a> {
    fn value(&mut self, node: &'a Node, depth: usize) -> Result<Value, Problem> {
        let refuse = |message| Err(Problem { message, offset: node.offset });
        let data = match &node.content {
            _ if depth > MAX_DEPTH => return Err(Problem::too_deep(node.offset)),
            Content::Alias(name) => {
                return match self.anchors.get(name.as_str()) {
                    Some(anchored) => self.value(anchored, depth),
                    None => refuse(format!("no anchor `&{name}` comes before this alias")),
                };
            }
            Content::Scalar(scalar)
                if node.style == Style::Plain && types::is_typed(&scalar.value) =>
            {
                Data::Typed(scalar.value.clone())
            }
            Content::Scalar(scalar) => Data::Text(scalar.value.clone()),
            Content::List(items) => Data::List(
                items.iter().map(|item| self.value(item, depth + 1)).collect::<Result<_, _>>()?,
            ),
            Content::Map(pairs) => {
                let pair = |(key, value): &'a (Node, Node)| {
                    Ok((self.value(key, depth + 1)?, self.value(value, depth + 1)?))
                };
                Data::Map(pairs.iter().map(pair).collect::<Result<_, _>>()?)
            }
        };
        let properties = node.tag.iter().chain(&node.anchor);
        self.values += 1;
        self.bytes += node.text().len() + properties.map(String::len).sum::<usize>();
        if self.values > MAX_VALUES || self.bytes > MAX_BYTES {
            let mib = MAX_BYTES >> 20;
            return refuse(format!(
                "with its aliases expanded this has over {MAX_VALUES} values or {mib} MiB"
            ));
        }
        if let Some(anchor) = &node.anchor
            && self.anchors.insert(anchor, node).is_some_and(|known| !std::ptr::eq(known, node))
        {
            return refuse(format!("Ansible takes the anchor `&{anchor}` only once; rename one"));
        }
        Ok(Value { tag: node.tag.clone(), data, anchor: node.anchor.clone(), style: node.style })
    }
}
