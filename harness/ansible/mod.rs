//! Ansible's terms: a task's name, its results and the recap.

mod results;

pub use crate::released::Event;
pub use results::{Recap, Status, TaskResult, Versions};

/// Matches the names of the task that a user calls `wanted`, with or without its role and
/// collection, and however its white space is folded.
///
/// The controller is sent this for `until`, so it must mean the same to Python's `re`.
pub(crate) fn task_pattern(wanted: &str) -> String {
    const COLLECTION: &str = "kubernetes_sigs.kubespray.";
    let words = wanted.trim().trim_start_matches(COLLECTION).split_whitespace();
    let name = words.map(regex::escape).collect::<Vec<_>>().join(r"\s+");
    format!(r"^\s*(?:{})?(?:\S+\s+:\s+)?{name}\s*$", regex::escape(COLLECTION))
}
