//! Holds the code to the table in docs/architecture.md.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use regex::Regex;

/// Each thing that the table can say a module does not know, and how the code would show it.
const KNOWLEDGE: [(&str, &str); 6] = [
    (
        "any IO",
        r"std::(fs|io|env|process|net::(Tcp|Udp))|tokio|ureq|SystemTime|Instant|print(ln)?!|text::read",
    ),
    ("git", r#"crate::kubespray|new\("git"\)"#),
    ("Docker", r#"crate::lab|bollard|testcontainers|\("docker"\)"#),
    ("verdicts", r"crate::verdict"),
    ("trials", r"crate::trial"),
    ("how results are shown", r"crate::report|indicatif|console::|print(ln)?!|io::std(out|err)"),
];

struct Row {
    modules: Vec<String>,
    does_not_know: Vec<String>,
}

fn rows() -> Vec<Row> {
    let page = std::fs::read_to_string("docs/architecture.md").unwrap();
    let table = page.lines().skip_while(|line| !line.starts_with("| `harness/`")).skip(2);
    let list = |cell: &str| {
        let items = cell.split(',').map(|item| item.trim().trim_matches('`').to_owned());
        items.filter(|item| !item.is_empty()).collect()
    };
    let row = |line: &str| {
        let cells: Vec<_> = line.split('|').collect();
        Row { modules: list(cells[1]), does_not_know: list(cells[3]) }
    };
    table.take_while(|line| line.starts_with('|')).map(row).collect()
}

fn files(path: &Path) -> Vec<PathBuf> {
    match path.read_dir() {
        Ok(entries) => entries.flat_map(|entry| files(&entry.unwrap().path())).collect(),
        Err(_) => Vec::from_iter(path.is_file().then(|| path.to_owned())),
    }
}

/// The module's lines, each with its place, less comments, tests and the re-exports of old names.
fn code(module: &str) -> Vec<(String, String)> {
    let folder = Path::new("harness").join(module);
    let mut lines = Vec::new();
    for path in [files(&folder), files(&folder.with_extension("rs"))].concat() {
        let is_test =
            path.components().any(|part| part.as_os_str() == "tests") || path.ends_with("tests.rs");
        if path.extension().is_none_or(|extension| extension != "rs") || is_test {
            continue;
        }
        let text = std::fs::read_to_string(&path).unwrap();
        let own = text.split("#[cfg(test)]\nmod tests {").next().unwrap().lines().zip(1..);
        let counts = |line: &str| {
            !line.trim_start().starts_with("//") && !line.starts_with("pub use crate::released::")
        };
        let placed = |(line, at): (&str, usize)| (format!("{}:{at}", path.display()), line.into());
        lines.extend(own.filter(|(line, _)| counts(line)).map(placed));
    }
    assert!(!lines.is_empty(), "there is no module {module}");
    lines
}

#[test]
fn the_table_has_every_module() {
    let listed: BTreeSet<_> = rows().into_iter().flat_map(|row| row.modules).collect();
    let entries = Path::new("harness").read_dir().unwrap().map(|entry| entry.unwrap().path());
    let names = entries.map(|path| path.file_stem().unwrap().to_str().unwrap().to_owned());
    assert_eq!(listed, names.filter(|name| name != "lib" && name != "main").collect());
}

#[test]
fn a_module_imports_only_those_before_it() {
    let order: Vec<_> = rows().into_iter().flat_map(|row| row.modules).collect();
    let import = Regex::new(r"crate::(\w+|\{[^}]*\}?)").unwrap();
    for (at, module) in order.iter().enumerate() {
        for (place, line) in code(module) {
            for found in import.captures_iter(&line) {
                for name in found[1].split(|c: char| !c.is_alphanumeric() && c != '_') {
                    let is_later = order[at + 1..].iter().any(|later| later == name);
                    assert!(!is_later, "{place} imports {name}, which comes after {module}");
                }
            }
        }
    }
}

#[test]
fn a_module_does_not_know_what_the_table_says() {
    for row in rows() {
        for thing in &row.does_not_know {
            let signs = KNOWLEDGE.iter().find(|(name, _)| name == thing);
            let signs =
                Regex::new(signs.unwrap_or_else(|| panic!("no check for {thing}")).1).unwrap();
            for (place, line) in row.modules.iter().flat_map(|module| code(module)) {
                assert!(!signs.is_match(&line), "{place} knows {thing}: {line}");
            }
        }
    }
}

#[test]
fn only_lab_talks_to_docker_and_only_kubespray_runs_git() {
    for (owner, signs) in [("lab", r"bollard|testcontainers"), ("kubespray", r#"new\("git"\)"#)] {
        let signs = Regex::new(signs).unwrap();
        let shows = |module: &String| code(module).iter().any(|(_, line)| signs.is_match(line));
        let modules = rows().into_iter().flat_map(|row| row.modules);
        assert_eq!(modules.filter(shows).collect::<Vec<_>>(), [owner]);
    }
}
