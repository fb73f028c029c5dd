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
    /// An anchor is added once its value has ended, so that no value can contain itself.
    anchors: HashMap<&'a str, Anchored>,
    values: usize,
    bytes: usize,
    /// The greatest depth so far within the value that is being read.
    deepest: usize,
}

/// An anchor's value, and what a copy of it adds to the counts.
struct Anchored {
    value: Value,
    values: usize,
    bytes: usize,
    depth: usize,
}

impl<'a> Expansion<'a> {
    fn value(&mut self, node: &'a Node, depth: usize) -> Result<Value, Problem> {
        let (values, bytes) = (self.values, self.bytes);
        let deepest_elsewhere = std::mem::replace(&mut self.deepest, depth);
        let data = match &node.content {
            Content::Alias(name) => {
                self.deepest = deepest_elsewhere;
                return self.copy(name, node.offset, depth);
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
        self.count(1, node.text().len() + node.tag.as_ref().map_or(0, String::len), node.offset)?;
        let value =
            Value { tag: node.tag.clone(), data, anchor: node.anchor.clone(), style: node.style };
        if let Some(anchor) = &node.anchor {
            let (values, bytes) = (self.values - values, self.bytes - bytes);
            let copy =
                Anchored { value: value.clone(), values, bytes, depth: self.deepest - depth };
            self.anchors.insert(anchor, copy);
        }
        self.deepest = self.deepest.max(deepest_elsewhere);
        Ok(value)
    }

    fn copy(&mut self, name: &str, offset: usize, depth: usize) -> Result<Value, Problem> {
        let Some(&Anchored { values, bytes, depth: own_depth, .. }) = self.anchors.get(name) else {
            let message = format!("no anchor `&{name}` comes before this alias");
            return Err(Problem { message, offset });
        };
        self.deepest = self.deepest.max(depth + own_depth);
        if self.deepest > MAX_DEPTH {
            return Err(Problem::too_deep(offset));
        }
        self.count(values, bytes, offset)?;
        Ok(self.anchors[name].value.clone())
    }

    fn count(&mut self, values: usize, bytes: usize, offset: usize) -> Result<(), Problem> {
        (self.values, self.bytes) = (self.values + values, self.bytes + bytes);
        if self.values <= MAX_VALUES && self.bytes <= MAX_BYTES {
            return Ok(());
        }
        let mib = MAX_BYTES >> 20;
        let message =
            format!("with its aliases expanded this has over {MAX_VALUES} values or {mib} MiB");
        Err(Problem { message, offset })
    }
}
