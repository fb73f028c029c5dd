//! An inventory on the user's own machine, and the files that their command names.

mod fold;
mod sample;
mod variables;

use std::path::{Path, PathBuf};

use indexmap::{IndexMap, IndexSet};

use super::command::{self, Command, FileUse};
use super::inventory::Pasted;
use crate::error::{Context, Result};
use crate::privacy::{lists_hosts, open_vault};
use crate::scenario::definition::{Inventory, Variables};
use crate::scenario::inventory::{Folder, MAX_BYTES, is_vault};
use crate::scenario::{Definition, Files, Hosts};
use crate::text;

pub(super) struct Site {
    /// The inventory's file or folder, with no link in its path.
    pub path: PathBuf,
    /// All of its folder, as it is stored.
    pub files: Files,
    /// Those of `files` that list hosts.
    sources: Vec<String>,
    /// The files that are named like a list of hosts and are none, as a password file may be.
    strays: Vec<String>,
    /// By their path as the command has it.
    pub named: IndexMap<String, Named>,
    /// The files of hosts and variables, with each vault opened.
    plain: Files,
    /// The vaults that no password at hand opens.
    pub closed: Vec<String>,
}

/// A file that a command names.
pub(super) struct Named {
    pub path: PathBuf,
    content: Vec<u8>,
}

impl Site {
    pub fn read(inventory: &Path, command: &str) -> Result<Self> {
        let path = inventory.canonicalize().usage(format_args!("read {}", inventory.display()))?;
        let read = Folder::new(path.parent()).inventory(&file_name(&path))?;
        let is_inventory = |name: &String| {
            let text = String::from_utf8_lossy(&read.files[name]);
            read.sources.len() == 1 || is_vault(&text) || lists_hosts(name, &text)
        };
        let (sources, strays) = read.sources.iter().cloned().partition(is_inventory);
        let (named, plain, closed) = Default::default();
        let mut site = Self { path, files: read.files, sources, strays, named, plain, closed };
        let mut passwords = Vec::new();
        for (usage, typed) in command::files(command) {
            let Some(path) = site.find(&typed) else { continue };
            let content = text::read_limited(&path, MAX_BYTES)?;
            passwords.extend((usage == FileUse::Password).then(|| content.trim_ascii().to_vec()));
            site.named.insert(typed, Named { path, content });
        }
        site.open_vaults(&passwords)?;
        Ok(site)
    }

    pub fn folder(&self) -> &Path {
        if self.path.is_dir() { &self.path } else { self.path.parent().unwrap_or(&self.path) }
    }

    /// A command may have been typed in another folder, so the inventory's own is searched too.
    fn find(&self, typed: &str) -> Option<PathBuf> {
        let at_home = typed.strip_prefix("~/").and_then(|rest| Some(dirs::home_dir()?.join(rest)));
        let beside = self.folder().join(file_name(Path::new(typed)));
        let places = [at_home.unwrap_or_else(|| typed.into()), self.folder().join(typed), beside];
        places.into_iter().find(|place| place.is_file())?.canonicalize().ok()
    }

    fn open_vaults(&mut self, passwords: &[Vec<u8>]) -> Result<()> {
        for (name, content) in &self.files {
            if !self.sources.contains(name) && !variables::is_vars_file(name) {
                continue;
            }
            let mut text = text::decode(content, name)?;
            if is_vault(&text) {
                match passwords.iter().find_map(|password| open_vault(&text, password)) {
                    Some(plain) => text = plain,
                    None if self.sources.contains(name) => {}
                    None => {
                        self.closed.push(name.clone());
                        continue;
                    }
                }
            }
            self.plain.insert(name.clone(), text.into_bytes());
        }
        Ok(())
    }

    fn hosts(&self) -> Result<Vec<Hosts>> {
        let read = |name: &String| Hosts::parse(name, &String::from_utf8_lossy(&self.plain[name]));
        self.sources.iter().map(read).collect()
    }

    fn group_variables(&self) -> Result<IndexMap<String, Variables>> {
        variables::of_groups(&self.plain, "")
    }

    /// What a plan needs to know of the hosts and the variables.
    pub fn outline(&self) -> Result<Pasted> {
        let mut outline = Pasted::default();
        for hosts in self.hosts()? {
            outline.hosts.extend(hosts.names());
            for group in hosts.groups() {
                let members = hosts.members(&group);
                outline.groups.entry(group).or_default().extend(members);
            }
            outline.text += &hosts.without_comments().to_string();
        }
        super::limits::hosts(outline.hosts.iter().map(String::as_str))?;
        let of_hosts = outline.hosts.iter().map(|host| {
            Ok((host.clone(), variables::of_owner(&self.plain, &format!("host_vars/{host}"))?))
        });
        let of_hosts: Vec<_> = of_hosts.collect::<Result<_>>()?;
        for (owner, own) in self.group_variables()?.into_iter().chain(of_hosts) {
            for (name, value) in own {
                outline.set(&owner, &name, &format!("{name}: {value}"));
            }
        }
        Ok(outline)
    }

    /// The commands, with each file that they name at its place in `attach_to`'s definition.
    pub fn commands(&self, text: &str, folder: &str) -> Vec<Command> {
        command::find_with(text, &mut |usage, typed| {
            let (number, _, named) = self.named.get_full(typed)?;
            Some(match usage {
                FileUse::Password => place_of(folder, number, named),
                FileUse::Variables => format!("@{}", place_of(folder, number, named)),
                FileUse::Limit => {
                    let hosts = String::from_utf8_lossy(&named.content);
                    Vec::from_iter(hosts.split_whitespace()).join(",")
                }
            })
        })
    }

    /// Gives the definition this inventory as it is, below `folder`.
    pub fn attach_to(&self, definition: &mut Definition, folder: &str) {
        let inventory = format!("{folder}/inventory");
        let own = self.files.iter().filter(|(name, _)| !self.strays.contains(name));
        let own = own.filter(|(name, content)| !variables::is_empty_file(name, content));
        definition.files =
            own.map(|(name, all)| (format!("{inventory}/{name}"), all.clone())).collect();
        for (number, named) in self.named.values().enumerate() {
            definition.files.insert(place_of(folder, number, named), named.content.clone());
        }
        definition.inventory = Inventory::Path(match self.path.is_dir() {
            true => inventory,
            false => format!("{inventory}/{}", file_name(&self.path)),
        });
    }

    /// The names of the variables that the lists of hosts set for groups.
    fn set_in_sources(&self) -> Result<IndexSet<String>> {
        let of = |hosts: &Hosts| {
            Vec::from_iter(hosts.groups().iter().flat_map(|group| hosts.group_variables(group)))
        };
        Ok(self.hosts()?.iter().flat_map(of).collect())
    }
}

fn file_name(path: &Path) -> String {
    path.file_name().unwrap_or_default().to_string_lossy().into_owned()
}

/// Two files of one name may come from two folders.
fn place_of(folder: &str, number: usize, named: &Named) -> String {
    format!("{folder}/{}/{}", number + 1, file_name(&named.path))
}
