//! From a diff to what must run for each of its parts to have run. Pure.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::RangeInclusive;

use indexmap::{IndexMap, IndexSet};
use regex::regex;

use super::sites::{Site, stem};
use crate::kubespray::Diff;
use crate::playbooks::{Entry, Kind, Outline, guards_of_lines, role_of};
use crate::scenario::Value;
use crate::scenario::tree::Tree;
use crate::text;

/// A variable that much reads is shown to be used by the first few that do.
const MOST_READERS: usize = 40;

/// One part of a change.
pub(super) struct Target<'a> {
    pub path: String,
    /// Such as `line 12` or the name of a variable.
    pub part: String,
    /// It has run if one of these has.
    pub sites: Vec<Site<'a>>,
    /// It reads other hosts' variables.
    pub reads_hosts: bool,
    /// It asks a node how things stand or acts on the answer, or its file has lost a task that did.
    pub reads_state: bool,
}

/// A changed file that has no target.
pub(super) struct Inert {
    pub path: String,
    pub reason: &'static str,
}

pub(super) struct Finder<'a> {
    pub outline: &'a Outline<'a>,
    pub base: &'a Tree,
}

fn mentions(text: &str, name: &str) -> bool {
    let is_word = |c: char| c.is_alphanumeric() || c == '_';
    let stands_alone = |(at, _): (usize, &str)| {
        !text[..at].ends_with(is_word) && !text[at + name.len()..].starts_with(is_word)
    };
    text.match_indices(name).any(stands_alone)
}

pub(super) fn is_template(path: &str) -> bool {
    regex!("^roles/.*/(templates|files)/").is_match(path) && !path.contains("/molecule/")
}

fn has_variables(path: &str) -> bool {
    let shape = regex!(r"^(roles/.*/(defaults|vars)/|inventory/sample/group_vars/).*\.ya?ml$");
    shape.is_match(path) && !path.contains("/molecule/")
}

impl<'a> Finder<'a> {
    pub fn find(&self, diff: &Diff) -> (Vec<Target<'a>>, Vec<Inert>) {
        let (mut targets, mut inert) = (Vec::new(), Vec::new());
        for (path, lines) in diff {
            match self.of_file(path, lines) {
                Ok(parts) => targets.extend(parts.into_iter().map(|(part, sites)| {
                    let reads_hosts = sites.iter().any(|site| self.reads_hosts(site, path, lines));
                    let reads_state = self.reads_state(&sites, path);
                    Target { path: path.clone(), part, sites, reads_hosts, reads_state }
                })),
                Err(reason) => inert.push(Inert { path: path.clone(), reason }),
            }
        }
        (targets, inert)
    }

    fn reads_hosts(&self, site: &Site, path: &str, lines: &BTreeSet<usize>) -> bool {
        match site {
            Site::Task(entry) if entry.path == path => entry.text.contains("hostvars"),
            _ => {
                let own =
                    self.outline.tree.texts.get(path).into_iter().flat_map(|text| text.lines());
                own.zip(1..).any(|(line, at)| lines.contains(&at) && line.contains("hostvars"))
            }
        }
    }

    fn reads_state(&self, sites: &[Site], path: &str) -> bool {
        let signs =
            regex!(r"\bregister:|\.(stat|rc|stdout\w*)\b|\bis (not )?(changed|failed|succe)");
        let reads = |site: &Site| match site {
            Site::Task(entry) | Site::Within(entry, _) => {
                entry.path == path && signs.is_match(entry.text)
            }
            _ => false,
        };
        let count = |tree: &Tree| tree.texts.get(path).map(|text| signs.find_iter(text).count());
        let has_lost_one = count(self.outline.tree).is_some_and(|new| Some(new) < count(self.base));
        Outline::has_entries(path) && (has_lost_one || sites.iter().any(reads))
    }

    fn of_file(
        &self,
        path: &str,
        lines: &BTreeSet<usize>,
    ) -> Result<Vec<(String, Vec<Site<'a>>)>, &'static str> {
        let whole = |sites| Ok(vec![("the file".to_owned(), sites)]);
        let read = || vec![Site::File { path: path.to_owned(), guards: Vec::new() }];
        let case =
            regex!(r"^tests/files/([^/.]+)(\.yml)?$").captures(path).map(|one| one[1].to_owned());
        let has_module = regex!(r"^(roles/.*/)?(library|plugins/\w+|\w+_plugins)/.*\.py$");
        let is_code = Outline::has_entries(path) || has_variables(path) || is_template(path);
        let (old, new) = (self.base.texts.get(path), self.outline.tree.texts.get(path));
        let parsed =
            |text: Option<&String>| text.map_or(Some(Value::null()), |text| text.parse().ok());
        match new {
            _ if ["requirements.txt", "ansible.cfg"].contains(&path) => {
                whole(vec![Site::Everywhere])
            }
            _ if ["galaxy.yml", "meta/runtime.yml"].contains(&path) => {
                whole(vec![Site::Collection])
            }
            Some(_) if self.outline.tree.case(case.as_deref().unwrap_or("")).is_ok() => {
                whole(vec![Site::Case(case.unwrap_or_default())])
            }
            Some(_) if regex!(r"^roles/.*/meta/argument_specs\.ya?ml$").is_match(path) => {
                let own = self.tasks().filter(|task| role_of(task.path) == role_of(path));
                whole(own.map(Site::Task).collect())
            }
            _ if !is_code && !has_module.is_match(path) => Err("no playbook reads it"),
            None if has_variables(path) => self.of_variables(path, parsed(old), parsed(new)),
            None => Ok(vec![("its removal".into(), self.of_removal(path))]),
            Some(_) if has_module.is_match(path) => {
                let call = text::regex(&format!(r"[\s|.]{}\b[:( ]", regex::escape(stem(path))));
                whole(
                    self.tasks().filter(|task| call.is_match(task.text)).map(Site::Task).collect(),
                )
            }
            Some(text) if is_template(path) => Ok(of_template(path, text, lines)),
            // Ansible will say what is wrong with it.
            Some(_) if parsed(new).is_none() => whole(read()),
            Some(_) if parsed(new) == parsed(old) => Err("only its comments or its layout change"),
            Some(_) if has_variables(path) => self.of_variables(path, parsed(old), parsed(new)),
            Some(_) => {
                let parts = self.of_tasks(path, lines);
                if parts.is_empty() { whole(read()) } else { Ok(parts) }
            }
        }
    }

    fn tasks(&self) -> impl Iterator<Item = &'a Entry<'a>> {
        self.outline.entries.iter().filter(|entry| matches!(entry.kind, Kind::Task { .. }))
    }

    /// Whatever still names a file that is gone would fail. A template may make up the name too.
    fn of_removal(&self, path: &str) -> Vec<Site<'a>> {
        let names = |entry: &&Entry| {
            let is_near = role_of(entry.path) == role_of(path) || entry.text.contains("../");
            entry.kind != Kind::Group && is_near && mentions(entry.text, stem(path))
        };
        let users = self.outline.entries.iter().filter(names).filter(|_| stem(path) != "main");
        let sites = Vec::from_iter(users.map(|entry| self.site_of(entry)));
        if sites.is_empty() { vec![Site::Everywhere] } else { sites }
    }

    fn of_tasks(&self, path: &str, lines: &BTreeSet<usize>) -> Vec<(String, Vec<Site<'a>>)> {
        let text = Vec::from_iter(self.outline.tree.texts[path].lines());
        let has_code = |line: &&usize| {
            text.get(**line - 1).is_some_and(|one| !regex!(r"^\s*(#|$)").is_match(one))
        };
        let innermost = |line: &usize| self.outline.at(&format!("{path}:{line}"));
        let old = Outline::texts_in(self.base.texts.get(path).map_or("", String::as_str));
        // A task beside a removal is as it was, and need not run. One that has moved must.
        let has_moved = |own: &RangeInclusive<usize>| {
            own.start() < own.end() && own.clone().all(|line| lines.contains(&line))
        };
        let is_new = |entry: &Entry| !old.contains(entry.text) || has_moved(&entry.lines);
        let entries: IndexMap<_, _> = lines
            .iter()
            .filter(has_code)
            .filter_map(innermost)
            .map(|one| (one.lines.clone(), one))
            .collect();
        let part = |entry: &'a Entry<'a>| {
            (format!("line {}", entry.lines.start()), vec![self.site_of(entry)])
        };
        entries.into_values().filter(|entry| is_new(entry)).map(part).collect()
    }

    fn site_of(&self, entry: &'a Entry<'a>) -> Site<'a> {
        let (mut files, mut tasks) = (IndexSet::new(), Vec::new());
        let within = |other: &&Entry| entry.lines.contains(other.lines.start());
        let mut entries = Vec::from_iter(self.outline.in_file(entry.path).filter(within));
        while let Some(one) = entries.pop() {
            match &one.kind {
                Kind::Task { .. } => tasks.push(one),
                Kind::Include(included) => {
                    let new = included.iter().filter(|(file, _)| files.insert(file));
                    entries.extend(
                        new.flat_map(|(file, _)| self.outline.in_file(file)).collect::<Vec<_>>(),
                    );
                }
                Kind::Silent | Kind::Group => {}
            }
        }
        match entry.kind {
            Kind::Task { .. } => Site::Task(entry),
            _ if tasks.is_empty() => {
                Site::File { path: entry.path.to_owned(), guards: entry.conditions.clone() }
            }
            _ => Site::Within(entry, tasks),
        }
    }

    fn of_variables(
        &self,
        path: &str,
        old: Option<Value>,
        new: Option<Value>,
    ) -> Result<Vec<(String, Vec<Site<'a>>)>, &'static str> {
        let (old, new) = (old.unwrap_or_else(Value::null), new.unwrap_or_else(Value::null));
        let names: IndexSet<_> = new.entries().chain(old.entries()).map(|(name, _)| name).collect();
        let changed = names.into_iter().filter(|name| old.get(name) != new.get(name));
        let part = |name: &str| {
            let sites = match self.outline.for_a_system(path) {
                Some(system) => vec![Site::File { path: path.to_owned(), guards: vec![system] }],
                None => self.readers(name, path),
            };
            (!sites.is_empty()).then(|| (name.to_owned(), sites))
        };
        let parts = Vec::from_iter(changed.filter_map(part));
        if parts.is_empty() {
            Err("no task or template reads what changes in it")
        } else {
            Ok(parts)
        }
    }

    /// The tasks and templates that read a variable, or one that is always made from it.
    ///
    /// A list, a mapping or a choice may be read without the part that holds it, so those count only
    /// where it has no other reader.
    fn readers(&self, name: &str, path: &str) -> Vec<Site<'a>> {
        let (mut names, mut done, mut sites) = (IndexSet::from([name]), 0, Vec::new());
        while done < names.len() && sites.len() < MOST_READERS {
            let latest = Vec::from_iter(names.iter().skip(done).copied());
            let reads = |text: &str| latest.iter().any(|name| mentions(text, name));
            let mut nearest = self.sites_that(reads);
            nearest.sort_by_key(|site| role_of(site.path()) != role_of(path));
            sites.extend(nearest);
            done = names.len();
            let is_plain = |value: &Value| {
                value
                    .as_str()
                    .is_some_and(|text| !regex!(r"\b(if|ternary|default|d)\b").is_match(text))
            };
            let made = self.outline.tree.settings.iter().filter(|one| {
                (sites.is_empty() || is_plain(&one.value))
                    && !one.name.ends_with("_checksums")
                    && reads(&one.value.to_string())
            });
            names.extend(Vec::from_iter(made.map(|one| one.name.as_str())));
        }
        sites.truncate(MOST_READERS);
        sites
    }

    fn sites_that(&self, reads: impl Fn(&str) -> bool) -> Vec<Site<'a>> {
        let is_reader = |entry: &&Entry| {
            entry.kind != Kind::Group
                && (reads(entry.text) || entry.conditions.iter().any(|one| reads(one)))
        };
        let entries = self.outline.entries.iter().filter(is_reader);
        let mut sites = Vec::from_iter(entries.map(|entry| self.site_of(entry)));
        let texts = self.outline.tree.texts.iter();
        for (path, text) in texts.filter(|(path, text)| is_template(path) && reads(text)) {
            let lines = text.lines().zip(1..).filter(|(line, _)| reads(line)).map(|(_, at)| at);
            let parts = of_template(path, text, &lines.collect());
            sites.extend(parts.into_iter().flat_map(|(_, own)| own));
        }
        sites
    }
}

/// One part for each set of conditions that the lines are under.
fn of_template<'a>(
    path: &str,
    text: &str,
    lines: &BTreeSet<usize>,
) -> Vec<(String, Vec<Site<'a>>)> {
    let guards = guards_of_lines(if path.contains("/templates/") { text } else { "" });
    let mut first_lines = BTreeMap::new();
    for &line in lines.iter().chain(lines.is_empty().then_some(&1)) {
        first_lines.entry(guards.get(line).cloned().unwrap_or_default()).or_insert(line);
    }
    let part = |(guards, line)| {
        (format!("line {line}"), vec![Site::File { path: path.to_owned(), guards }])
    };
    first_lines.into_iter().map(part).collect()
}
