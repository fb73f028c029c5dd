//! An INI inventory as sections of lines.

use std::fmt;

use regex::regex;
use serde_json::Value as Json;

use super::range::Ranges;
use super::{Editor, Entry, host_name};
use crate::error::{Error, Result};
use crate::scenario::{Value, arguments};

#[derive(Debug, Clone, PartialEq, Eq)]
pub(super) struct Ini(Vec<Section>);

#[derive(Debug, Clone, PartialEq, Eq)]
struct Section {
    /// The line as it is typed. The hosts at the top of a file have none.
    heading: Option<String>,
    group: String,
    kind: Kind,
    lines: Vec<String>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Kind {
    Hosts,
    Children,
    Variables,
}

/// The words of a line with their quotes, up to any comment.
fn words(line: &str) -> impl Iterator<Item = regex::Match<'_>> {
    let word = regex!(r#"#.*|(?:\\.|'[^']*'|"(?:[^"\\]|\\.)*"|[^\s#])+"#);
    let is_comment = line.trim_start().starts_with(';');
    word.find_iter(line).filter(move |word| !is_comment && !word.as_str().starts_with('#'))
}

/// The host or the child that a line lists.
fn subject(line: &str) -> Option<&str> {
    words(line).next().map(|word| host_name(word.as_str()))
}

fn variable_name(word: &str) -> Option<&str> {
    Some(word.split_once('=')?.0.trim_start_matches(['"', '\'']))
}

/// The name that a line of a `:vars` section sets.
fn group_variable(line: &str) -> Option<&str> {
    words(line).next().and(line.split_once('=')).map(|(name, _)| name.trim())
}

impl Ini {
    pub fn parse(text: &str) -> Result<Self> {
        let heading = regex!(r"^\[([^:\]\s]+)(?::(\w+))?\]\s*(?:#.*)?$");
        let mut sections = Vec::new();
        let mut open = Section { heading: None, ..Section::new("ungrouped", Kind::Hosts) };
        let mut ranges = Ranges::default();
        for line in text.lines() {
            if let Some(found) = heading.captures(line.trim()) {
                let kind = match found.get(2).map(|kind| kind.as_str()) {
                    None | Some("hosts") => Kind::Hosts,
                    Some("children") => Kind::Children,
                    Some(_) => Kind::Variables,
                };
                let next = Section { heading: Some(line.into()), ..Section::new(&found[1], kind) };
                sections.push(std::mem::replace(&mut open, next));
            } else if let Some(first) = words(line).next().filter(|_| open.kind == Kind::Hosts) {
                let (before, after) = (&line[..first.start()], &line[first.end()..]);
                let names = ranges.expand(first.as_str())?;
                open.lines.extend(names.iter().map(|name| format!("{before}{name}{after}")));
            } else {
                open.lines.push(line.to_owned());
            }
        }
        sections.push(open);
        Ok(Self(sections))
    }

    pub fn entries(&self) -> Vec<Entry> {
        let mut entries = Vec::new();
        for Section { heading, group, kind, lines } in &self.0 {
            entries.extend(heading.as_ref().map(|_| Entry::Group(group.clone())));
            for (line, name) in
                lines.iter().filter_map(|line| Some((line, words(line).next()?.as_str())))
            {
                let (group, name) = (group.clone(), name.to_owned());
                match kind {
                    Kind::Hosts => {
                        entries.push(Entry::Member { group, host: name.clone() });
                        let variables =
                            words(line).skip(1).filter_map(|word| variable_name(word.as_str()));
                        entries.extend(variables.map(|variable| Entry::HostVariable {
                            host: host_name(&name).into(),
                            name: variable.to_owned(),
                        }));
                    }
                    Kind::Children => entries.push(Entry::Child { group, child: name }),
                    Kind::Variables => entries.extend(
                        group_variable(line)
                            .map(|name| Entry::GroupVariable { group, name: name.into() }),
                    ),
                }
            }
        }
        entries
    }

    pub fn remove_comments(&mut self) {
        let cut =
            |line: &mut String| line.truncate(words(line).last().map_or(0, |word| word.end()));
        for section in &mut self.0 {
            section.lines.retain(|line| line.trim().is_empty() || subject(line).is_some());
            section.heading.iter_mut().for_each(cut);
            // In a `:vars` section, Ansible keeps a `#` and what follows it as a part of the value.
            if section.kind != Kind::Variables {
                section.lines.iter_mut().for_each(cut);
            }
        }
    }

    /// The group's last section of this kind, which is added at the end if there is none.
    fn section(&mut self, group: &str, kind: Kind) -> &mut Section {
        let found =
            self.0.iter().rposition(|section| section.group == group && section.kind == kind);
        let index = found.unwrap_or_else(|| {
            self.0.push(Section::new(group, kind));
            self.0.len() - 1
        });
        &mut self.0[index]
    }

    fn lines_of<'a>(&'a mut self, host: &'a str) -> impl Iterator<Item = &'a mut String> {
        let sections = self.0.iter_mut().filter(|section| section.kind == Kind::Hosts);
        sections
            .flat_map(|section| &mut section.lines)
            .filter(move |line| subject(line) == Some(host))
    }
}

impl Section {
    fn new(group: &str, kind: Kind) -> Self {
        let ending = if kind == Kind::Children { ":children" } else { "" };
        let heading = Some(format!("[{group}{ending}]"));
        Self { heading, group: group.to_owned(), kind, lines: Vec::new() }
    }

    /// The blank lines and comments that end a section are about the next one.
    fn push(&mut self, line: String) {
        let last = self.lines.iter().rposition(|line| subject(line).is_some());
        self.lines.insert(last.map_or(0, |index| index + 1), line);
    }
}

impl Editor for Ini {
    fn add(&mut self, host: &str, group: &str) {
        self.section(group, Kind::Hosts).push(host.to_owned());
    }

    fn add_child(&mut self, child: &str, group: &str) {
        // Ansible refuses a child that has no section of its own.
        if !self.0.iter().any(|section| section.group == child && section.kind != Kind::Variables) {
            self.section(child, Kind::Hosts);
        }
        self.section(group, Kind::Children).push(child.to_owned());
    }

    fn remove(&mut self, host: &str, group: Option<&str>) {
        for section in &mut self.0 {
            if section.kind == Kind::Hosts && group.is_none_or(|group| group == section.group) {
                section.lines.retain(|line| subject(line) != Some(host));
            }
        }
    }

    fn keep_variables(&mut self, host: &str, group: &str) {
        // The copy stands where the line stood, since the last line to set a variable wins.
        for index in (0..self.0.len()).rev() {
            let section = &self.0[index];
            if section.kind != Kind::Hosts || section.group != group {
                continue;
            }
            let sets_any = |line: &str| words(line).any(|word| word.as_str() != host);
            let own =
                section.lines.iter().filter(|line| subject(line) == Some(host) && sets_any(line));
            let copy =
                Section { lines: own.cloned().collect(), ..Section::new("all", Kind::Hosts) };
            if !copy.lines.is_empty() && group != "all" {
                self.0.insert(index + 1, copy);
            }
        }
    }

    fn remove_group(&mut self, group: &str) {
        self.0.retain(|section| section.group != group || section.heading.is_none());
        for section in self.0.iter_mut().filter(|section| section.kind == Kind::Children) {
            section.lines.retain(|line| subject(line) != Some(group));
        }
    }

    fn set_variable(&mut self, host: &str, name: &str, value: Value) -> Result<()> {
        let Some(value) = value.to_json() else {
            return Err(Error::Usage(format!(
                "an INI inventory cannot hold the value of `{name}`; put it in `host_vars`"
            )));
        };
        self.remove_variable(host, name);
        if let Some(line) = self.lines_of(host).last() {
            let end = words(line).last().map_or(0, |word| word.end());
            line.insert_str(end, &format!(" {name}={}", arguments::quote(&setting(&value))));
        }
        Ok(())
    }

    fn remove_group_variable(&mut self, group: &str, name: &str) {
        for section in
            self.0.iter_mut().filter(|one| one.kind == Kind::Variables && one.group == group)
        {
            section.lines.retain(|line| group_variable(line) != Some(name));
        }
    }

    fn remove_variable(&mut self, host: &str, name: &str) {
        for line in self.lines_of(host) {
            let own = words(line).skip(1).filter(|word| variable_name(word.as_str()) == Some(name));
            let ranges: Vec<_> =
                own.map(|word| line[..word.start()].trim_end().len()..word.end()).collect();
            ranges.into_iter().rev().for_each(|range| line.replace_range(range, ""));
        }
    }
}

/// Ansible reads a value as one of Python's literals, and as a string if it is none.
fn setting(value: &Json) -> String {
    let is_no_literal = regex!(r"^(?:[a-z/]|[0-9]+\.[0-9]+\.[0-9])[\w./:-]*$");
    match value {
        Json::String(text) if is_no_literal.is_match(text) => text.clone(),
        _ => python_literal(value),
    }
}

fn python_literal(value: &Json) -> String {
    match value {
        Json::Null => "None".into(),
        Json::Bool(true) => "True".into(),
        Json::Bool(false) => "False".into(),
        Json::Number(number) => number.to_string(),
        Json::String(text) => crate::scenario::yaml::double_quoted(text),
        Json::Array(items) => {
            format!("[{}]", items.iter().map(python_literal).collect::<Vec<_>>().join(", "))
        }
        Json::Object(fields) => {
            let pair = |(key, value): (&String, _)| {
                format!("{}: {}", python_literal(&key.as_str().into()), python_literal(value))
            };
            format!("{{{}}}", fields.iter().map(pair).collect::<Vec<_>>().join(", "))
        }
    }
}

impl fmt::Display for Ini {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let mut lines =
            self.0.iter().flat_map(|section| section.heading.iter().chain(&section.lines));
        lines.try_for_each(|line| writeln!(f, "{line}"))
    }
}
