//! A mistake in a scenario's text, shown with its line.

use std::collections::HashSet;

use regex::regex;

use super::yaml::{self, Content, Node, Problem};
use crate::error::Error;
use crate::text;

pub(super) struct Mistake {
    message: String,
    place: Place,
}

enum Place {
    Unknown,
    Offset(usize),
    /// The keys and list indices that lead to it from the top.
    Path(Vec<String>),
}

pub(super) fn refuse<T>(path: &[&str], message: impl Into<String>) -> Result<T, Mistake> {
    let place = Place::Path(path.iter().map(|&part| part.to_owned()).collect());
    Err(Mistake { message: message.into(), place })
}

impl From<Problem> for Mistake {
    fn from(problem: Problem) -> Self {
        Self { message: problem.message, place: Place::Offset(problem.offset) }
    }
}

/// serde gives what it expected only as a sentence, so the hints are made from that.
impl From<serde_yaml::Error> for Mistake {
    fn from(error: serde_yaml::Error) -> Self {
        let place = error.location().map_or(Place::Unknown, |at| Place::Offset(at.index()));
        let mut message =
            regex!(r" at line \d+ column \d+").replace(&error.to_string(), "").into_owned();
        if message.contains("inventory: unknown field") {
            message += "; an inventory is a text block, so write `inventory: |`";
        } else if message.contains("unknown field") || message.contains("unknown variant") {
            let mut quoted = message.split('`').skip(1).step_by(2);
            let hint = text::suggestion(quoted.next().unwrap_or_default(), quoted);
            message =
                message.replace("unknown field", "unknown key").replace("variant", "value") + &hint;
        }
        Self { message, place }
    }
}

impl Mistake {
    /// `origin` names the text `source` in the message.
    pub fn into_error(self, origin: &str, source: &str) -> Error {
        let offset = match &self.place {
            Place::Unknown => None,
            Place::Offset(offset) => Some(*offset),
            Place::Path(path) => yaml::parse(source).ok().and_then(|all| find(all.first()?, path)),
        };
        let Some((line, column)) = offset.map(|offset| yaml::line_and_column(source, offset))
        else {
            return Error::Usage(format!("{origin}: {}", self.message));
        };
        let written = source.lines().nth(line - 1).unwrap_or_default();
        let has_tab = written.trim_start_matches(' ').starts_with('\t');
        let message = match self.place {
            Place::Offset(_) if has_tab => "this line is indented with a tab; YAML needs spaces",
            _ => &self.message,
        };
        let (shown, caret) = (text::shorten(written, 120), " ".repeat(column.min(120) - 1));
        Error::Usage(format!(
            "{origin}:{line}:{column}: {message}\n{line:>5} | {shown}\n      | {caret}^"
        ))
    }
}

/// Where the last key or list item of the path starts.
///
/// A part that the text lacks is skipped, since a list of one signature can be written as that one.
fn find(mut node: &Node, path: &[String]) -> Option<usize> {
    let mut offset = None;
    for part in path {
        let found = match &node.content {
            Content::List(items) => {
                part.parse().ok().and_then(|index: usize| items.get(index)).map(|item| (item, item))
            }
            _ => node
                .pairs()
                .iter()
                .find(|(key, _)| key.text() == part)
                .map(|(key, value)| (key, value)),
        };
        if let Some((start, below)) = found {
            (offset, node) = (Some(start.offset), below);
        }
    }
    offset
}

/// Refuses a key that is no scalar, and one that stands twice, which would overwrite the first.
pub(super) fn check_keys<'a>(node: &'a Node, path: &mut Vec<&'a str>) -> Result<(), Problem> {
    if let Content::List(items) = &node.content {
        return items.iter().try_for_each(|item| check_keys(item, path));
    }
    let mut seen = HashSet::new();
    for (key, value) in node.pairs() {
        let wrong = match &key.content {
            Content::List(_) | Content::Map(_) => {
                Some("this is no key; a value that starts with {{ needs quotes".to_owned())
            }
            Content::Scalar(name) if !seen.insert(&name.value) => {
                Some(format!("duplicate key `{}`; keep one", name.value))
            }
            _ => None,
        };
        if let Some(wrong) = wrong {
            let message =
                if path.is_empty() { wrong } else { format!("{}: {wrong}", path.join(".")) };
            return Err(Problem { message, offset: key.offset });
        }
        path.push(key.text());
        check_keys(value, path)?;
        path.pop();
    }
    Ok(())
}
