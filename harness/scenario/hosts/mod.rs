//! The hosts and groups of one inventory file, to list and to edit.
//!
//! A trial never relies on this reading, since Ansible reads the inventory for it.

mod ini;
mod range;
#[cfg(test)]
mod tests;
mod yaml;

use std::fmt;

use indexmap::IndexSet;
use regex::regex;

use super::{Value, inventory};
use crate::error::{Error, Result};
use ini::Ini;
use yaml::Yaml;

/// An inventory in INI or YAML, which is displayed in the same format after an edit.
///
/// A range such as `w[1:3]` is spelled out. INI keeps its comments, and YAML loses them. A YAML
/// inventory's merge keys (`<<`) are kept, but the hosts and groups behind them are not seen.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct Hosts(Format);

#[derive(Debug, Clone, PartialEq, Eq)]
enum Format {
    Ini(Ini),
    Yaml(Yaml),
}

/// One fact that an inventory states.
enum Entry {
    Group(String),
    /// `host` is as it is written, with any port.
    Member {
        group: String,
        host: String,
    },
    Child {
        group: String,
        child: String,
    },
    GroupVariable {
        group: String,
        name: String,
    },
    HostVariable {
        host: String,
        name: String,
    },
}

impl Hosts {
    /// The file's name decides the format as it does for Ansible: with no ending, the text does.
    pub fn parse(name: &str, text: &str) -> Result<Self> {
        let format = match inventory::is_ini(name, text) {
            _ if inventory::is_vault(text) => {
                Err(Error::Usage("it is encrypted, so its hosts cannot be read".into()))
            }
            true => Ini::parse(text).map(Format::Ini),
            false => Yaml::parse(text).map(Format::Yaml),
        };
        format.map(Self).map_err(|error| Error::Usage(format!("{name}: {error}")))
    }

    pub fn is_ini(&self) -> bool {
        matches!(self.0, Format::Ini(_))
    }

    /// Every host, in the order of its first mention.
    pub fn names(&self) -> Vec<String> {
        self.select(|entry| match entry {
            Entry::Member { host, .. } => Some(host_name(&host).into()),
            _ => None,
        })
    }

    /// Every group that the file names.
    pub fn groups(&self) -> Vec<String> {
        self.select(|entry| match entry {
            Entry::Group(group) | Entry::Child { child: group, .. } => Some(group),
            _ => None,
        })
    }

    /// The hosts that the group lists itself, without those of its children.
    pub fn members(&self, of: &str) -> Vec<String> {
        self.select(|entry| match entry {
            Entry::Member { group, host } if group == of => Some(host_name(&host).into()),
            _ => None,
        })
    }

    pub fn children(&self, of: &str) -> Vec<String> {
        self.select(|entry| match entry {
            Entry::Child { group, child } if group == of => Some(child),
            _ => None,
        })
    }

    /// The names of the variables that are set on the host itself.
    pub fn variables(&self, of: &str) -> Vec<String> {
        self.select(|entry| match entry {
            Entry::HostVariable { host, name } if host == of => Some(name),
            _ => None,
        })
    }

    /// The names of the variables that this file sets for the group.
    pub fn group_variables(&self, of: &str) -> Vec<String> {
        self.select(|entry| match entry {
            Entry::GroupVariable { group, name } if group == of => Some(name),
            _ => None,
        })
    }

    /// Lists a host last in a group, unless it is there. Either may be new.
    pub fn add(&mut self, host: &str, group: &str) -> Result<()> {
        require_names(&[host, group])?;
        if !self.members(group).iter().any(|member| member == host) {
            // Ansible takes a port only from a host's first entry, which the new one may become.
            let known = self.select(|entry| match entry {
                Entry::Member { host: written, .. } if host_name(&written) == host => Some(written),
                _ => None,
            });
            self.editor().add(known.first().map_or(host, String::as_str), group);
        }
        Ok(())
    }

    /// Makes one group a child of another, unless it is one. Either may be new.
    pub fn add_child(&mut self, child: &str, group: &str) -> Result<()> {
        require_names(&[child, group])?;
        if !self.children(group).iter().any(|known| known == child) {
            self.editor().add_child(child, group);
        }
        Ok(())
    }

    /// Takes a host out of every group.
    pub fn remove(&mut self, host: &str) {
        self.editor().remove(host, None);
    }

    /// Takes a host out of one group. The variables that are set on it there move to its entry in
    /// `all`, so that it keeps its address. With none, and no other group, the host is gone.
    /// Those in `all` itself have nowhere to go, and are dropped.
    pub fn remove_from(&mut self, host: &str, group: &str) {
        self.editor().keep_variables(host, group);
        self.editor().remove(host, Some(group));
    }

    /// Removes a group with its variables, and from its parents. Its hosts leave it as they do with
    /// [`Hosts::remove_from`], and its children stay.
    pub fn remove_group(&mut self, group: &str) {
        self.members(group).iter().for_each(|host| self.remove_from(host, group));
        self.editor().remove_group(group);
    }

    /// Sets a variable on a host. INI cannot hold a value for which [`Value::to_json`] gives `None`.
    pub fn set_variable(&mut self, host: &str, name: &str, value: impl Into<Value>) -> Result<()> {
        require_names(&[name])?;
        if !self.names().iter().any(|known| known == host) {
            return Err(Error::Usage(format!("the inventory has no host `{host}`")));
        }
        self.editor().set_variable(host, name, value.into())
    }

    pub fn remove_variable(&mut self, host: &str, name: &str) {
        self.editor().remove_variable(host, name);
    }

    pub fn remove_group_variable(&mut self, group: &str, name: &str) {
        self.editor().remove_group_variable(group, name);
    }

    /// A comment may have the name of a host that is gone.
    pub(crate) fn without_comments(mut self) -> Self {
        if let Format::Ini(ini) = &mut self.0 {
            ini.remove_comments();
        }
        self
    }

    fn select(&self, pick: impl Fn(Entry) -> Option<String>) -> Vec<String> {
        let entries = match &self.0 {
            Format::Ini(ini) => ini.entries(),
            Format::Yaml(yaml) => yaml.entries(),
        };
        entries.into_iter().filter_map(pick).collect::<IndexSet<_>>().into_iter().collect()
    }

    fn editor(&mut self) -> &mut dyn Editor {
        match &mut self.0 {
            Format::Ini(ini) => ini,
            Format::Yaml(yaml) => yaml,
        }
    }
}

/// The edits that each format makes in its own way.
trait Editor {
    fn add(&mut self, host: &str, group: &str);
    fn add_child(&mut self, child: &str, group: &str);
    /// Removes the host's entries in one group, or in all.
    fn remove(&mut self, host: &str, group: Option<&str>);
    /// Copies what the host's entries in this group set to an entry in `all`.
    fn keep_variables(&mut self, host: &str, group: &str);
    fn remove_group(&mut self, group: &str);
    /// Sets it in the host's last entry and removes it from the others.
    fn set_variable(&mut self, host: &str, name: &str, value: Value) -> Result<()>;
    fn remove_variable(&mut self, host: &str, name: &str);
    fn remove_group_variable(&mut self, group: &str, name: &str);
}

/// An entry may have a port after the host's name, as in `a:2222`.
fn host_name(entry: &str) -> &str {
    let with_port = regex!(r"^(?:([^:]+)|\[(.+)\]):\d+$").captures(entry);
    with_port.and_then(|found| found.get(1).or(found.get(2))).map_or(entry, |name| name.as_str())
}

/// Any other character could start a variable, a comment or a section in an INI file.
fn require_names(names: &[&str]) -> Result<()> {
    match names.iter().find(|name| !regex!(r"^\w[\w.-]*$").is_match(name)) {
        None => Ok(()),
        Some(name) => Err(Error::Usage(format!(
            "`{name}` cannot be a name in an inventory; use letters, digits, `_`, `.` and `-`"
        ))),
    }
}

impl fmt::Display for Hosts {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match &self.0 {
            Format::Ini(ini) => ini.fmt(f),
            Format::Yaml(yaml) => yaml.fmt(f),
        }
    }
}
