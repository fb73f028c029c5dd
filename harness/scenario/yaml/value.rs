//! A YAML value that can be edited and written back with its meaning intact.

use std::fmt;
use std::str::FromStr;

use serde_json::Value as Json;

use super::{Emitter, Problem, Style, line_and_column, tree, types};
use crate::error::{Error, Result};

/// The value of an Ansible variable.
///
/// It is parsed from YAML and displayed as YAML. Two values are equal if they have the same tags and
/// data, whatever their quotes, brackets and anchors. Those are kept for writing all the same. An
/// alias is read as a copy, and is written as an alias again for as long as the two are equal.
///
/// ```
/// use respray::scenario::Value;
///
/// let mode: Value = "0644".parse()?;
/// assert_eq!(mode.to_json(), Some(420.into()));
/// assert_eq!(Value::from("0644").to_string(), "\"0644\"\n");
/// assert_eq!("!unsafe '{{ a }}'".parse::<Value>()?, Value::from("{{ a }}").tagged("!unsafe"));
/// # Ok::<(), respray::Error>(())
/// ```
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Value {
    /// Such as `!vault` or `!unsafe`. A tag like `!!str` is spelled out as `tag:yaml.org,2002:str`.
    pub tag: Option<String>,
    pub data: Data,
    pub(super) anchor: Option<String>,
    pub(super) style: Style,
}

/// What a [`Value`] holds.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub enum Data {
    /// A string, which gets quotes when it needs them.
    Text(String),
    /// A boolean, a number, a date or null, as it is typed: `yes`, `0644`, `1:30`, `2024-01-31`, `~`.
    Typed(String),
    List(Vec<Value>),
    /// Keys and values, in their order.
    Map(Vec<(Value, Value)>),
}

impl Value {
    pub fn null() -> Self {
        Data::Typed(String::new()).into()
    }

    /// A mapping whose keys are strings.
    pub fn map<K: AsRef<str>>(pairs: impl IntoIterator<Item = (K, Value)>) -> Self {
        Data::Map(pairs.into_iter().map(|(key, value)| (key.as_ref().into(), value)).collect())
            .into()
    }

    pub fn tagged(self, tag: &str) -> Self {
        Self { tag: Some(tag.to_owned()), ..self }
    }

    /// A scalar as it is typed, without its quotes. `None` for a list or a mapping.
    pub fn as_str(&self) -> Option<&str> {
        match &self.data {
            Data::Text(text) | Data::Typed(text) => Some(text),
            _ => None,
        }
    }

    /// The entries of a mapping whose keys are scalars. Any other value has none.
    pub fn entries(&self) -> impl Iterator<Item = (&str, &Value)> {
        let pairs = if let Data::Map(pairs) = &self.data { pairs.as_slice() } else { &[] };
        pairs.iter().filter_map(|(key, value)| Some((key.as_str()?, value)))
    }

    pub fn entries_mut(&mut self) -> impl Iterator<Item = (&str, &mut Value)> {
        let pairs = if let Data::Map(pairs) = &mut self.data { &mut pairs[..] } else { &mut [] };
        pairs.iter_mut().filter_map(|(key, value)| Some((key.as_str()?, value)))
    }

    /// Of two entries with this key it gives the last, which is the one that Ansible takes.
    pub fn get(&self, key: &str) -> Option<&Value> {
        self.entries().filter(|(name, _)| *name == key).last().map(|(_, value)| value)
    }

    pub fn get_mut(&mut self, key: &str) -> Option<&mut Value> {
        self.entries_mut().filter(|(name, _)| *name == key).last().map(|(_, value)| value)
    }

    /// The value of a key, which is added with null if it is missing. A value that is no mapping is
    /// replaced by one first.
    pub fn entry(&mut self, key: &str) -> &mut Value {
        if self.get(key).is_none() {
            let pair = (key.into(), Self::null());
            match &mut self.data {
                Data::Map(pairs) => pairs.push(pair),
                _ => *self = Data::Map(vec![pair]).into(),
            }
        }
        self.get_mut(key).expect("the key is there or has been added")
    }

    /// Takes a key out of a mapping.
    pub fn remove(&mut self, key: &str) {
        if let Data::Map(pairs) = &mut self.data {
            pairs.retain(|(name, _)| name.as_str() != Some(key));
        }
    }

    /// The value as Ansible reads it. `None` if JSON cannot hold a part of it: a tag, a date, a
    /// number past 64 bits, or a key that is no string.
    pub fn to_json(&self) -> Option<Json> {
        let pair = |(key, value): &(Value, Value)| {
            Some((key.to_json()?.as_str()?.to_owned(), value.to_json()?))
        };
        match &self.data {
            _ if self.tag.is_some() => None,
            Data::Text(text) => Some(text.as_str().into()),
            Data::Typed(word) => types::to_json(word),
            Data::List(items) => items.iter().map(Self::to_json).collect(),
            Data::Map(pairs) => pairs.iter().map(pair).collect::<Option<_>>().map(Json::Object),
        }
    }

    pub(crate) fn styled(self, style: Style) -> Self {
        Self { style, ..self }
    }

    /// Replaces each string, keys included.
    pub(crate) fn replace_texts(&mut self, replace: &mut impl FnMut(&str) -> String) {
        match &mut self.data {
            Data::Text(text) => *text = replace(text),
            Data::Typed(_) => {}
            Data::List(items) => items.iter_mut().for_each(|item| item.replace_texts(replace)),
            Data::Map(pairs) => {
                for (key, value) in pairs {
                    key.replace_texts(replace);
                    value.replace_texts(replace);
                }
            }
        }
        self.anchor = self.anchor.as_deref().map(replace);
    }
}

impl PartialEq for Value {
    fn eq(&self, other: &Self) -> bool {
        self.tag == other.tag && self.data == other.data
    }
}

impl Eq for Value {}

impl FromStr for Value {
    type Err = Error;

    /// Reads one YAML document. A text with none is null.
    fn from_str(yaml: &str) -> Result<Self> {
        let read = || match tree::parse(yaml)?.as_slice() {
            [] => Ok(Self::null()),
            [document] => Self::from_node(document),
            [_, second, ..] => {
                Err(Problem { message: "a second document starts".into(), offset: second.offset })
            }
        };
        read().map_err(|Problem { message, offset }| {
            let (line, column) = line_and_column(yaml, offset);
            Error::Usage(format!("line {line}, column {column} is not valid YAML: {message}"))
        })
    }
}

impl fmt::Display for Value {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&Emitter::default().document(self))
    }
}

impl From<Data> for Value {
    fn from(data: Data) -> Self {
        Self { tag: None, data, anchor: None, style: Style::Any }
    }
}

impl From<&str> for Value {
    fn from(text: &str) -> Self {
        Data::Text(text.to_owned()).into()
    }
}

impl From<bool> for Value {
    fn from(switch: bool) -> Self {
        Data::Typed(switch.to_string()).into()
    }
}

impl From<i64> for Value {
    fn from(number: i64) -> Self {
        Data::Typed(number.to_string()).into()
    }
}

impl FromIterator<Value> for Value {
    fn from_iter<I: IntoIterator<Item = Value>>(items: I) -> Self {
        Data::List(items.into_iter().collect()).into()
    }
}
