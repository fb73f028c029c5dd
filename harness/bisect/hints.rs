//! Which commits to suspect, from what the failing run read and where it failed. Pure.

use std::collections::BTreeSet;

use crate::text;

/// How belief is shared out between commits that change any file that a run reads, those that
/// name a variable of the failing task, and those that touch the task or where it is included.
const SHARES: [f64; 3] = [1.0, 2.0, 4.0];

pub(super) struct Clues {
    /// Every file that a run at either end read.
    pub read: BTreeSet<String>,
    /// The failing task's file, and its template.
    pub files: BTreeSet<String>,
    /// Their text, and the failure's.
    pub text: String,
}

/// One weight for each change: the files that a commit touches, and its patch.
pub(super) fn weigh(clues: &Clues, changes: &[(BTreeSet<String>, String)]) -> Vec<f64> {
    let name = text::regex(r"\b[a-z][a-z0-9]*(_[a-z0-9]+)+\b");
    let names_in = |text: &str| {
        name.find_iter(text).map(|found| found.as_str().to_owned()).collect::<BTreeSet<_>>()
    };
    let (variables, include) =
        (names_in(&clues.text), text::regex(r"(?:import|include)_tasks: \W*([\w./-]+)"));
    let marks_of = |(paths, patch): &(BTreeSet<String>, String)| -> [BTreeSet<String>; 3] {
        let read: Vec<_> = paths
            .iter()
            .filter(|path| clues.read.contains(*path) || path.starts_with("requirements"))
            .collect();
        if read.is_empty() {
            return Default::default();
        }
        let changed = patch.lines().filter(|line| {
            line.starts_with(['+', '-']) && !line.starts_with("+++") && !line.starts_with("---")
        });
        let named = changed.chain(read.iter().map(|path| path.as_str())).flat_map(names_in);
        let included: Vec<_> =
            include.captures_iter(patch).map(|found| format!("/{}", &found[1])).collect();
        let is_touched = |file: &&String| {
            paths.contains(*file) || included.iter().any(|name| file.ends_with(name))
        };
        [
            [String::new()].into(),
            named.filter(|name| variables.contains(name)).collect(),
            clues.files.iter().filter(is_touched).cloned().collect(),
        ]
    };
    let marks: Vec<_> = changes.iter().map(marks_of).collect();
    let mut weights = vec![0.0; changes.len()];
    for (kind, share) in SHARES.iter().enumerate() {
        let distinct: BTreeSet<_> = marks.iter().flat_map(|own| &own[kind]).collect();
        for mark in &distinct {
            // A clue that points at many commits says little about each.
            let holders: Vec<_> =
                (0..marks.len()).filter(|&at| marks[at][kind].contains(*mark)).collect();
            holders
                .iter()
                .for_each(|&at| weights[at] += share / (distinct.len() * holders.len()) as f64);
        }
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
            read: set(&["r/a.yml", "r/b.yml"]),
            files: set(&["r/a.yml"]),
            text: "{{ fallback_ips }}".into(),
        };
        let changes = [
            ("README.md", "+fallback_ips"),
            ("r/b.yml", " fallback_ips\n+other_name"),
            ("r/b.yml", "+fallback_ips: 1"),
            ("r/a.yml", ""),
            ("r/b.yml", "   import_tasks: a.yml\n+  when: x"),
        ];
        let changes = changes.map(|(path, patch)| (set(&[path]), patch.to_owned()));
        assert_eq!(weigh(&clues, &changes), [0.0, 0.25, 2.25, 2.25, 2.25]);
    }
}
