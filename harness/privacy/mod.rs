//! Keeping what is private out of everything that respray writes for others to read.
//!
//! Secrets are found in parsed values first. Each is then removed from every text, in any quoting,
//! and the finished output is searched for them once more.

mod commands;
mod files;
mod made_up;
mod names;
mod naming;
mod patterns;
mod search;
mod secrets;
mod template;
#[cfg(test)]
mod tests;
mod values;
mod vault;
mod yaml;

pub(crate) use files::lists_hosts;
pub(crate) use made_up::MARK;
pub(crate) use names::Names;
pub(crate) use secrets::Secrets;
pub(crate) use vault::decrypt as open_vault;

use std::ops::Range;

/// The text with each range replaced. Of ranges that overlap, the first stands for all.
fn splice(text: &str, mut edits: Vec<(Range<usize>, String)>) -> String {
    edits.sort_by_key(|(range, _)| (range.start, std::cmp::Reverse(range.end)));
    let (mut out, mut done) = (String::new(), 0);
    for (range, new) in edits {
        if range.start >= done {
            out += &text[done..range.start];
            out += &new;
        }
        done = done.max(range.end);
    }
    out + &text[done..]
}
