//! YAML as Ansible reads it, which is version 1.1.
//!
//! A [`Node`] knows where it stands in a text. A [`Value`] has no place, and can be edited and written.

mod emit;
mod expand;
mod libyaml;
#[cfg(test)]
pub(super) mod tests;
mod tree;
mod types;
mod value;

pub(crate) use emit::double_quoted;
pub(super) use emit::{Emitter, needs_escape};
pub(crate) use tree::{Content, Node, Scalar, parse};
pub use value::{Data, Value};

const MAX_DEPTH: usize = 128;

/// How a value is written. It has no bearing on what the value means.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub(crate) enum Style {
    /// The writer chooses. Lists and mappings that were read as blocks have this style too.
    #[default]
    Any,
    Plain,
    SingleQuoted,
    DoubleQuoted,
    Literal,
    /// A literal block that starts with `|+`, and so keeps the blank lines after it.
    LiteralKeep,
    Folded,
    /// A list or a mapping in brackets.
    Flow,
}

/// What is wrong with a text, and at which byte.
#[derive(Debug)]
pub(crate) struct Problem {
    pub message: String,
    pub offset: usize,
}

impl Problem {
    fn too_deep(offset: usize) -> Self {
        Self { message: format!("this is nested more than {MAX_DEPTH} deep"), offset }
    }
}

/// The line and the column of a byte, both from 1.
pub(super) fn line_and_column(source: &str, offset: usize) -> (usize, usize) {
    let before = String::from_utf8_lossy(&source.as_bytes()[..offset.min(source.len())]);
    let last_line = before.rsplit('\n').next().unwrap_or_default();
    (before.matches('\n').count() + 1, last_line.chars().count() + 1)
}
