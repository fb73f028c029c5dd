//! An inventory and its variables, from text as people paste it. The text is kept where it can be.

use std::collections::HashMap;

use indexmap::{IndexMap, IndexSet};
use regex::{Captures, Regex, regex};
use serde_json::Value;

use super::{dump, limits};
use crate::error::{Error, Result};
use crate::scenario::{self, definition::Variables};
use crate::text::regex;

#[derive(Debug, Default)]
pub(super) struct Pasted {
    pub text: String,
    /// Each group's variables as they are pasted, with the key in the text.
    pub vars: IndexMap<String, IndexMap<String, String>>,
    pub hosts: IndexSet<String>,
    /// Each group's own hosts, without those of its children.
    pub groups: IndexMap<String, Vec<String>>,
    pub gaps: Vec<String>,
}

impl Pasted {
    /// Adds what the block has: hosts, if there are none yet, and variables.
    pub fn add(&mut self, block: &str) {
        let block = dump::as_yaml(block, &mut self.gaps).unwrap_or_else(|| dedent(block));
        let is_ini = regex!(r"(?m)^\[[\w-]+(:vars|:children)?\]\s*$").is_match(&block);
        let (key, wanted) = (regex!(r"^([\w-]+):(\s|$)"), self.hosts.is_empty());
        let (mut lines, mut ini) = (block.lines().peekable(), Vec::new());
        while let Some(line) = lines.next() {
            let Some(name) = key.captures(line) else {
                ini.push(line);
                continue;
            };
            let mut chunk = format!("{line}\n");
            while let Some(more) = lines.next_if(|line| {
                line.is_empty() || line.starts_with([' ', '#']) || line.starts_with("- ")
            }) {
                chunk += &format!("{more}\n");
            }
            let Some(value) = limits::parse_yaml::<serde_yaml::Value>(&chunk) else {
                self.gaps.push(format!(
                    "`{}` in the report is not valid YAML, and is left out",
                    &name[1]
                ));
                continue;
            };
            let value = serde_json::to_value(&value[&name[1]]).unwrap_or_default();
            if ["hosts", "children"].iter().any(|key| value.get(key).is_some())
                || (&name[1] == "all" && value.is_object())
            {
                if wanted {
                    // Comments are dropped, since a host that is commented out would keep its name.
                    self.text.extend(
                        chunk
                            .split_inclusive('\n')
                            .filter(|line| !line.trim_start().starts_with('#')),
                    );
                    self.add_group(&name[1], &value);
                }
            } else if name[1].starts_with(|c: char| c.is_lowercase() || c == '_')
                && !value.is_null()
                && !name[1].contains('-')
            {
                self.set("all", &name[1], chunk.trim_end());
            }
        }
        if is_ini && self.hosts.is_empty() {
            self.add_ini(&ini);
        }
    }

    pub fn set(&mut self, group: &str, name: &str, yaml: &str) {
        // The comments after a value are mostly the sample's, about the next one.
        let own = regex!(r"(\n(#.*)?)+$").replace(yaml, "");
        self.vars.entry(group.to_owned()).or_default().insert(name.to_owned(), own.into_owned());
    }

    /// Each group's variables as values.
    pub fn variables(&self) -> Result<IndexMap<String, Variables>> {
        let variable = |(name, yaml): (&String, &String)| {
            let entry: scenario::Value = format!("{yaml}\n").parse().map_err(|error| {
                Error::Usage(format!("in the report's variable `{name}`, {error}"))
            })?;
            Ok((name.clone(), entry.get(name).cloned().unwrap_or_else(scenario::Value::null)))
        };
        let group = |(group, own): (&String, &IndexMap<_, _>)| {
            Ok((group.clone(), own.iter().map(variable).collect::<Result<_>>()?))
        };
        self.vars.iter().map(group).collect()
    }

    pub fn mentions(&self, pattern: &Regex) -> bool {
        pattern.is_match(&self.text)
            || self.vars.values().flat_map(IndexMap::values).any(|yaml| pattern.is_match(yaml))
    }

    pub fn bytes(&self) -> usize {
        self.text.len()
            + self.vars.values().flat_map(IndexMap::values).map(String::len).sum::<usize>()
    }

    pub fn workers(&self) -> Vec<&String> {
        ["kube_node", "kube-node"]
            .iter()
            .filter_map(|group| self.groups.get(*group))
            .flatten()
            .collect()
    }

    pub fn add_host(&mut self, group: &str, host: String) {
        self.groups.entry(group.to_owned()).or_default().push(host.clone());
        self.hosts.insert(host);
    }

    fn add_group(&mut self, name: &str, group: &Value) {
        self.groups.entry(name.to_owned()).or_default();
        for (host, _) in group["hosts"].as_object().into_iter().flatten() {
            self.add_host(name, host.clone());
        }
        for (child, inner) in group["children"].as_object().into_iter().flatten() {
            self.add_group(child, inner);
        }
    }

    fn add_ini(&mut self, lines: &[&str]) {
        let section = regex!(r"^\[([\w-]+)(:\w+)?\]");
        let host = regex!(r"^(\w[\w.\[\]:-]*)((?:\s+\w+=.*|\s+#.*)?)$");
        let (file, range) = (regex!(r"\.(ini|ya?ml):?$"), regex!(r"\[(\d+):(\d+)\]"));
        let (mut group, mut lists_hosts) = ("ungrouped".to_owned(), true);
        for line in lines.iter().map(|line| line.trim()) {
            if self.hosts.len() > limits::MAX_HOSTS {
                return;
            }
            if let Some(found) = section.captures(line) {
                (group, lists_hosts) = (found[1].to_owned(), found.get(2).is_none());
                self.groups.entry(group.clone()).or_default();
                self.text += &format!("{line}\n");
            } else if let Some(found) =
                host.captures(line).filter(|found| lists_hosts && !file.is_match(&found[1]))
            {
                // A range is spelled out, so that each of its names can be replaced.
                let names = match range.captures(&found[1]).and_then(|ends| {
                    Some((
                        ends[1].len(),
                        ends[1].parse::<u32>().ok()?,
                        ends[2].parse::<u32>().ok()?,
                    ))
                }) {
                    Some((width, first, last)) if last.saturating_sub(first) < 100 => (first
                        ..=last)
                        .map(|number| {
                            range.replace(&found[1], format!("{number:0width$}")).into_owned()
                        })
                        .collect(),
                    _ => vec![found[1].to_owned()],
                };
                for name in names {
                    self.text += &format!("{name}{}\n", &found[2]);
                    self.add_host(&group, name);
                }
            } else if !lists_hosts && regex!(r"^[\w-]+\s*(=.*)?$").is_match(line) {
                self.text += &format!("{line}\n");
            }
        }
    }

    /// Gives each masked address a real one. The same mask twice for one variable is two hosts.
    pub fn unmask(&mut self) {
        let octet = r"(?:\d{1,3}|[xX*#?]{1,3}|[yYzZ]{1,3})";
        let masked = regex(&format!(
            r#"(?i)\b(\w*(?:ip|host|address))(=|: +)["']?({octet}(?:\.{octet}){{3}}|<[\w -]+>|redacted|x{{3,}}|\*{{3,}})["']?"#
        ));
        let (mut seen, mut given) = (HashMap::<(String, String), usize>::new(), IndexSet::new());
        let mut replace = |found: &Captures| {
            if found[3].parse::<std::net::Ipv4Addr>().is_ok() {
                return found[0].to_owned();
            }
            let turn = seen.entry((found[1].to_owned(), found[3].to_owned())).or_default();
            *turn += 1;
            let number = given.insert_full((found[3].to_owned(), *turn)).0;
            format!("{}{}10.99.{}.{}", &found[1], &found[2], number / 200, number % 200 + 11)
        };
        for text in self.vars.values_mut().flat_map(IndexMap::values_mut).chain([&mut self.text]) {
            *text = masked.replace_all(text, &mut replace).into_owned();
        }
        if !given.is_empty() {
            self.gaps.push("the report masks its addresses; those in 10.99.0.0/16 stand in".into());
        }
    }
}

fn dedent(block: &str) -> String {
    let indent = |line: &str| line.len() - line.trim_start_matches(' ').len();
    let common =
        block.lines().filter(|line| !line.trim().is_empty()).map(indent).min().unwrap_or_default();
    block
        .lines()
        .map(|line| format!("{}\n", line.get(common..).unwrap_or_default().trim_end()))
        .collect()
}
