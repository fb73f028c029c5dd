//! Which commits to suspect, from what the failing run read and where it failed. Pure.

use std::collections::BTreeSet;

use crate::text;

/// Against 1 for a commit that changes some other file that a run reads.
const CLUE: f64 = 24.0;

pub(super) struct Clues {
    /// Every file that a run at either end read.
    pub read: BTreeSet<String>,
    /// The failing task's file, and its template.
    pub files: BTreeSet<String>,
    /// Their text, and the failure's.
    pub text: String,
}

/// One weight for each change: the files that a commit touches, and its changed lines.
pub(super) fn weigh(clues: &Clues, changes: &[(BTreeSet<String>, String)]) -> Vec<f64> {
    let name = text::regex(r"\b[a-z][a-z0-9]*(_[a-z0-9]+)+\b");
    let names_in = |text: &str| {
        name.find_iter(text).map(|found| found.as_str().to_owned()).collect::<BTreeSet<_>>()
    };
    let variables = names_in(&clues.text);
    let mut weights = Vec::new();
    let mut marks: Vec<BTreeSet<String>> = Vec::new();
    for (paths, lines) in changes {
        let read: Vec<_> = paths
            .iter()
            .filter(|path| clues.read.contains(*path) || path.starts_with("requirements"))
            .collect();
        weights.push(if read.is_empty() { 0.0 } else { 1.0 });
        let named = read
            .iter()
            .flat_map(|path| names_in(path))
            .chain(names_in(lines))
            .filter(|name| !read.is_empty() && variables.contains(name));
        marks.push(named.chain(paths.intersection(&clues.files).cloned()).collect());
    }
    // A clue that points at many commits says little about each.
    for (weight, own) in weights.iter_mut().zip(&marks) {
        *weight += own
            .iter()
            .map(|mark| CLUE / marks.iter().filter(|other| other.contains(mark)).count() as f64)
            .sum::<f64>();
    }
    weights
}

/// The files among `read` that the task's text names, such as its template.
pub(super) fn named_files<'a>(task: &str, read: &'a BTreeSet<String>) -> Vec<&'a String> {
    let names: Vec<_> = text::regex(r"[\w.-]+\.j2")
        .find_iter(task)
        .map(|found| format!("/{}", found.as_str()))
        .collect();
    read.iter().filter(|path| names.iter().any(|name| path.ends_with(name))).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_failing_file_and_its_variables_weigh_most_and_unread_files_nothing() {
        let set = |names: &[&str]| names.iter().map(|name| name.to_string()).collect();
        let clues = Clues {
            read: set(&["a.yml", "b.yml"]),
            files: set(&["a.yml"]),
            text: "{{ fallback_ips }}".into(),
        };
        let changes = [
            ("README.md", "fallback_ips"),
            ("b.yml", "other_name"),
            ("b.yml", "+fallback_ips: 1"),
            ("a.yml", ""),
        ];
        let changes = changes.map(|(path, lines)| (set(&[path]), lines.to_owned()));
        assert_eq!(weigh(&clues, &changes), [0.0, 1.0, 25.0, 25.0]);
    }
}
