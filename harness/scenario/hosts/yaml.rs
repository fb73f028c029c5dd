//! A YAML inventory: a mapping of groups, each with `hosts`, `vars` and `children`.

use std::fmt;

use super::range::Ranges;
use super::{Editor, Entry, host_name};
use crate::error::{Error, Result};
use crate::scenario::{Data, Value};

#[derive(Debug, Clone, PartialEq, Eq)]
pub(super) struct Yaml(Value);

/// Calls `visit` with the name and the value of each group, a parent before its children.
fn each_group(groups: &mut Value, visit: &mut impl FnMut(&str, &mut Value)) {
    for (name, group) in groups.entries_mut().filter(|(name, _)| *name != "<<") {
        visit(name, group);
        if let Some(children) = group.get_mut("children") {
            each_group(children, visit);
        }
    }
}

/// The keys and values of a group's `hosts`.
fn host_entries(group: &mut Value) -> Option<&mut Vec<(Value, Value)>> {
    match &mut group.get_mut("hosts")?.data {
        Data::Map(pairs) => Some(pairs),
        _ => None,
    }
}

fn is_host(key: &Value, host: &str) -> bool {
    key.as_str().map(host_name) == Some(host)
}

fn collect_entries(groups: &Value, entries: &mut Vec<Entry>) {
    let below = |value, key| named(Value::get(value, key));
    for (name, group) in named(Some(groups)) {
        entries.push(Entry::Group(name.into()));
        for (host, variables) in below(group, "hosts") {
            entries.push(Entry::Member { group: name.into(), host: host.into() });
            let host = host_name(host);
            let variable =
                |(name, _): (&str, _)| Entry::HostVariable { host: host.into(), name: name.into() };
            entries.extend(named(Some(variables)).map(variable));
        }
        let variable =
            |(own, _): (&str, _)| Entry::GroupVariable { group: name.into(), name: own.into() };
        entries.extend(below(group, "vars").map(variable));
        let child =
            |(child, _): (&str, _)| Entry::Child { group: name.into(), child: child.into() };
        entries.extend(below(group, "children").map(child));
        group.get("children").inspect(|children| collect_entries(children, entries));
    }
}

/// A mapping's entries, but for a merge key.
fn named(mapping: Option<&Value>) -> impl Iterator<Item = (&str, &Value)> {
    mapping.into_iter().flat_map(Value::entries).filter(|(name, _)| *name != "<<")
}

impl Yaml {
    pub fn parse(text: &str) -> Result<Self> {
        let mut groups: Value = text.parse()?;
        if !matches!(groups.data, Data::Map(_)) || groups.get("plugin").is_some() {
            return Err(Error::Usage("this is no mapping of groups".into()));
        }
        let (mut ranges, mut outcome) = (Ranges::default(), Ok(()));
        each_group(&mut groups, &mut |_, group| {
            // Ansible takes `hosts: a` for a mapping with that one key.
            for section in ["hosts", "children"] {
                if let Some(Value { data: Data::Text(only), .. }) = group.get(section).cloned() {
                    *group.entry(section) = Value::map([(only, Value::null())]);
                }
            }
            if let Some(pairs) = host_entries(group).filter(|_| outcome.is_ok()) {
                outcome = spell_out(pairs, &mut ranges);
            }
        });
        outcome.map(|()| Self(groups))
    }

    pub fn entries(&self) -> Vec<Entry> {
        let mut entries = Vec::new();
        collect_entries(&self.0, &mut entries);
        entries
    }

    /// Edits the group's last entry that has this section. If none has, the last entry gets the
    /// section, and a group that has no entry gets one at the top level.
    fn edit_section(&mut self, group: &str, section: &str, edit: impl FnOnce(&mut Value)) {
        let mut has_section = Vec::new();
        each_group(&mut self.0, &mut |name, value| {
            has_section.extend((name == group).then(|| value.get(section).is_some()));
        });
        let last = has_section.len().checked_sub(1);
        let Some(chosen) = has_section.iter().rposition(|&has| has).or(last) else {
            return edit(self.0.entry(group).entry(section));
        };
        let (mut edit, mut index) = (Some(edit), 0);
        each_group(&mut self.0, &mut |name, value| {
            if let Some(edit) = edit.take_if(|_| name == group && index == chosen) {
                edit(value.entry(section));
            }
            index += usize::from(name == group);
        });
    }

    /// Calls `visit` with the group, the key and the variables of each of the host's entries.
    fn each_entry(&mut self, host: &str, mut visit: impl FnMut(&str, &Value, &mut Value)) {
        each_group(&mut self.0, &mut |name, group| {
            let own =
                host_entries(group).into_iter().flatten().filter(|(key, _)| is_host(key, host));
            own.for_each(|(key, variables)| visit(name, key, variables));
        });
    }
}

fn spell_out(pairs: &mut Vec<(Value, Value)>, ranges: &mut Ranges) -> Result<()> {
    for (key, variables) in std::mem::take(pairs) {
        match key.as_str().filter(|name| name.contains('[')) {
            Some(range) => pairs.extend(
                ranges.expand(range)?.iter().map(|name| (name.as_str().into(), variables.clone())),
            ),
            None => pairs.push((key, variables)),
        }
    }
    Ok(())
}

impl Editor for Yaml {
    fn add(&mut self, host: &str, group: &str) {
        self.edit_section(group, "hosts", |hosts| _ = hosts.entry(host));
    }

    fn add_child(&mut self, child: &str, group: &str) {
        self.edit_section(group, "children", |children| _ = children.entry(child));
    }

    fn remove(&mut self, host: &str, from: Option<&str>) {
        each_group(&mut self.0, &mut |name, group| {
            if let Some(pairs) =
                host_entries(group).filter(|_| from.is_none_or(|from| from == name))
            {
                pairs.retain(|(key, _)| !is_host(key, host));
            }
        });
    }

    fn keep_variables(&mut self, host: &str, group: &str) {
        // Each variable goes with the last entry that sets it, since that is the one that counts.
        let (mut moved, mut with_port) = (indexmap::IndexMap::new(), None);
        self.each_entry(host, |name, key, variables| {
            if name == group && key.as_str() != Some(host) {
                with_port = key.as_str().map(str::to_owned);
            }
            for (variable, value) in variables.entries() {
                moved.insert(variable.to_owned(), (name == group).then(|| value.clone()));
            }
        });
        let moved: Vec<_> =
            moved.into_iter().filter_map(|(name, value)| Some((name, value?))).collect();
        if group == "all" || moved.is_empty() && with_port.is_none() {
            return;
        }
        moved.iter().for_each(|(name, _)| self.remove_variable(host, name));
        self.edit_section("all", "hosts", |hosts| {
            let variables = hosts.entry(with_port.as_deref().unwrap_or(host));
            moved.into_iter().for_each(|(name, value)| *variables.entry(&name) = value);
        });
    }

    fn remove_group(&mut self, group: &str) {
        // Its children may be defined within it, so they take its place at the top level.
        let mut orphans = Vec::new();
        each_group(&mut self.0, &mut |name, value| {
            if let Some(Data::Map(children)) =
                value.get("children").filter(|_| name == group).map(|children| &children.data)
            {
                orphans.extend(children.iter().cloned());
            }
        });
        for (name, value) in orphans {
            merge(self.0.entry(name.as_str().unwrap_or_default()), value);
        }
        self.0.remove(group);
        each_group(&mut self.0, &mut |_, value| {
            value.get_mut("children").into_iter().for_each(|children| children.remove(group));
        });
    }

    fn set_variable(&mut self, host: &str, name: &str, value: Value) -> Result<()> {
        self.remove_variable(host, name);
        let mut left = 0;
        self.each_entry(host, |_, _, _| left += 1);
        self.each_entry(host, |_, _, variables| {
            left -= 1;
            if left == 0 {
                *variables.entry(name) = value.clone();
            }
        });
        Ok(())
    }

    fn remove_group_variable(&mut self, group: &str, name: &str) {
        each_group(&mut self.0, &mut |own, value| {
            if let Some(variables) = value.get_mut("vars").filter(|_| own == group) {
                variables.remove(name);
            }
        });
    }

    fn remove_variable(&mut self, host: &str, name: &str) {
        self.each_entry(host, |_, _, variables| variables.remove(name));
    }
}

/// Ansible adds up the entries of one group, and a mapping can have each key only once.
fn merge(into: &mut Value, from: Value) {
    match (&into.data, &from.data) {
        (Data::Map(_), Data::Map(_)) => {
            from.entries().for_each(|(key, value)| merge(into.entry(key), value.clone()));
        }
        _ if from == Value::null() => {}
        _ => *into = from,
    }
}

impl fmt::Display for Yaml {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        self.0.fmt(f)
    }
}
