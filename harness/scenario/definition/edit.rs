//! Edits that reach into a definition's inventories and files.

use std::collections::BTreeSet;
use std::path::Path;

use super::{Definition, Inventory, Run, Step};
use crate::error::{Error, Result};
use crate::scenario::{Hosts, Value, arguments, inventory};
use crate::text;

impl Definition {
    /// The `run` steps of `setup`, then those of `steps`.
    pub fn runs_mut(&mut self) -> impl Iterator<Item = &mut Run> {
        self.setup.iter_mut().chain(&mut self.steps).filter_map(Step::as_run_mut)
    }

    /// Sets a variable under `vars`.
    pub fn set_variable(&mut self, group: &str, name: &str, value: impl Into<Value>) {
        self.vars.entry(group.to_owned()).or_default().insert(name.to_owned(), value.into());
    }

    /// Each list of hosts: those that are written in the scenario, then those in its files.
    pub fn hosts(&self) -> Result<Vec<Hosts>> {
        let mut all = Vec::new();
        self.clone().edit_hosts(|hosts| {
            all.push(hosts.clone());
            Ok(())
        })?;
        Ok(all)
    }

    /// Applies an edit to each list of hosts, those of steps included.
    ///
    /// A list that the edit leaves alone keeps its text. After an error, nothing has changed.
    pub fn edit_hosts(&mut self, mut edit: impl FnMut(&mut Hosts) -> Result<()>) -> Result<()> {
        let mut apply = |name: &str, text: &str| {
            let read = Hosts::parse(name, text)?;
            let mut edited = read.clone();
            edit(&mut edited)?;
            Ok::<_, Error>((edited != read).then(|| edited.to_string()))
        };
        let mut new = self.clone();
        let runs = new.setup.iter_mut().chain(&mut new.steps).filter_map(Step::as_run_mut);
        let of_steps = runs.filter_map(|run| run.inventory.as_mut());
        let mut files = BTreeSet::new();
        for inventory in std::iter::once(&mut new.inventory).chain(of_steps) {
            match inventory {
                Inventory::Text(text) => {
                    if let Some(edited) = apply(inventory::TEXT_NAME, text)? {
                        *text = edited;
                    }
                }
                Inventory::Path(path) => files.extend(self.files_with_hosts(path)),
            }
        }
        for name in files {
            if let Some(edited) = apply(name, &text::decode(&self.files[name], name)?)? {
                new.files.insert(name.to_owned(), edited.into_bytes());
            }
        }
        *self = new;
        Ok(())
    }

    /// Takes a host out of every inventory and every `without`, and drops its `host_vars`.
    ///
    /// A command, a step or a known error that names the host is left as it is.
    pub fn remove_host(&mut self, host: &str) -> Result<()> {
        self.edit_hosts(|hosts| {
            hosts.remove(host);
            Ok(())
        })?;
        self.runs_mut().for_each(|run| run.without.retain(|name| name != host));
        let own =
            text::regex(&format!(r"(^|/)host_vars/{}(/|(\.ya?ml|\.json)?$)", regex::escape(host)));
        self.files.retain(|name, _| !own.is_match(name));
        Ok(())
    }

    /// Applies an edit to a YAML file among `files`, such as one of `group_vars`.
    ///
    /// If the edit changes the value, the file loses its comments.
    pub fn edit_file(&mut self, name: &str, edit: impl FnOnce(&mut Value)) -> Result<()> {
        let Some(content) = self.files.get_mut(name) else {
            return Err(Error::Usage(format!("{} has no file {name}", self.name)));
        };
        let text = text::decode(content, name)?;
        if inventory::is_vault(&text) {
            return Err(Error::Usage(format!("{name} is encrypted, so it cannot be edited")));
        }
        let read: Value = text.parse().map_err(|error| Error::Usage(format!("{name}: {error}")))?;
        let mut edited = read.clone();
        edit(&mut edited);
        if edited != read {
            *content = edited.to_string().into_bytes();
        }
        Ok(())
    }

    /// Whether this one of `files` lists the hosts of the scenario or of a step.
    pub(crate) fn lists_hosts(&self, file: &str) -> bool {
        let of_steps = self.setup.iter().chain(&self.steps).filter_map(|step| match step {
            Step::Run(run) => run.inventory.as_ref(),
            _ => None,
        });
        of_steps.chain([&self.inventory]).any(|inventory| match inventory {
            Inventory::Path(path) => self.files_with_hosts(path).contains(&file),
            Inventory::Text(_) => false,
        })
    }

    /// The files that list hosts for an inventory at `path`, which is one of them or their folder.
    fn files_with_hosts(&self, path: &str) -> Vec<&str> {
        let path = inventory::normalised(Path::new(path));
        let runs = self.setup.iter().chain(&self.steps).filter_map(|step| match step {
            Step::Run(run) => run.args().ok(),
            _ => None,
        });
        let commands: Vec<_> = runs.collect();
        // A password file or an `@file` in the inventory's folder is named like an inventory.
        let attached: Vec<_> = commands.iter().flat_map(|args| arguments::files(args)).collect();
        let has_hosts = |name: &str, content: &[u8]| {
            let Some(below) = Path::new(name).strip_prefix(&path).ok().and_then(Path::to_str)
            else {
                return false;
            };
            let is_attached = |file: &&str| [name, below].contains(&file.trim_start_matches("./"));
            below.is_empty()
                || inventory::lists_hosts(below, content) && !attached.iter().any(is_attached)
        };
        let own = self.files.iter().filter(|(name, content)| has_hosts(name, content));
        own.map(|(name, _)| name.as_str()).collect()
    }
}
