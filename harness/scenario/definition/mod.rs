//! A scenario as a value that code can edit, check, run and save.
//!
//! A [`Definition`] has what a scenario's file says, and the files that it names. It may be wrong
//! while it is being edited. [`Definition::check`] turns it into the [`Scenario`] that a trial runs,
//! and [`Scenario::definition`] goes the other way.
//!
//! ```
//! use respray::scenario::Scenario;
//! use respray::scenario::definition::Step;
//!
//! let mut definition = Scenario::find("scale-limit-proxy")?.definition()?;
//! definition.remove_host("worker1")?;
//! definition.edit_hosts(|hosts| hosts.add("worker2", "etcd"))?;
//! definition.vars["all"].shift_remove("https_proxy");
//! definition.set_variable("all", "kube_proxy_strict_arp", true);
//! definition.setup.retain(|step| *step != Step::ForgetFacts);
//! for run in definition.runs_mut() {
//!     let mut args = run.args()?;
//!     args.push("--skip-tags=apps".into());
//!     run.set_args(&args);
//! }
//!
//! let scenario = definition.check()?;
//! assert_eq!(scenario.setup.len(), 1);
//! assert_eq!(definition.hosts()?[0].names(), ["cp1", "worker2"]);
//!
//! let folder = tempfile::tempdir()?;
//! definition.save(&folder.path().join("smaller.yml"))?;
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! # What is kept
//!
//! A definition that has not been edited is written exactly as it was read. After an edit, each
//! top-level key whose value has changed is written anew, and loses the comments within it. No value
//! changes its meaning for Ansible on the way: see [`Value`].

mod edit;
mod layout;
mod read;
mod signature;
mod stored;
#[cfg(test)]
mod tests;
mod write;

use std::path::Path;
use std::time::Duration;

use indexmap::IndexMap;
use serde::{Deserialize, Serialize};

use super::{Expected, Files, Install, Os, Scenario, Shell, Tier, Value, arguments};
use crate::error::{Error, Result};
use layout::Layout;
pub(super) use read::read;
pub(crate) use write::errors_block;

/// Variables by their names.
pub type Variables = IndexMap<String, Value>;

/// All that a scenario says, with its files. The fields are the keys in `docs/scenarios.md`.
///
/// With serde it is its name, its YAML text and its files, so it loses nothing in any format.
/// Comments and layout do not count when two definitions are compared.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(into = "stored::Stored", try_from = "stored::Stored")]
#[non_exhaustive]
pub struct Definition {
    /// The name in results. A file takes it from its own name and does not store it.
    pub name: String,
    pub title: Option<String>,
    pub issue: Option<String>,
    /// `None` stands for the default system.
    pub os: Option<Os>,
    pub os_fallback: Option<Os>,
    pub install: Install,
    pub kubernetes: Tier,
    pub sample_vars: Option<bool>,
    pub quick: bool,
    pub timeout: Option<Duration>,
    pub inventory: Inventory,
    /// Each group's variables.
    pub vars: IndexMap<String, Variables>,
    /// By their URLs.
    pub mirrors: IndexMap<String, Mirror>,
    pub setup: Vec<Step>,
    pub steps: Vec<Step>,
    pub errors: IndexMap<String, Vec<Signature>>,
    pub expect: IndexMap<String, Expected>,
    /// Inventories, `group_vars`, `@file`s and the like, by their path from the scenario's folder.
    pub files: Files,
    layout: Layout,
}

/// A server of files, packages or images that the lab answers as.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Mirror {
    /// What it does not have, each by the end of its path. `*` matches any text.
    pub lacks: Vec<String>,
}

/// Where the hosts are listed. [`Definition::edit_hosts`] edits either kind.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub enum Inventory {
    /// An inventory in INI or YAML.
    Text(String),
    /// A file or a folder among [`Definition::files`].
    Path(String),
}

#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub enum Step {
    Run(Run),
    Shell(Shell),
    ForgetFacts,
    /// Powers this host off.
    Stop(String),
}

/// A step that runs `ansible-playbook`.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Run {
    /// The arguments in one line. [`Run::args`] splits them.
    pub command: String,
    /// The key `ref`.
    pub reference: Option<String>,
    pub without: Vec<String>,
    /// Takes the place of the scenario's inventory in this step.
    pub inventory: Option<Inventory>,
    pub until: Option<String>,
}

/// How to recognise a known error. A field that is absent matches anything.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Signature {
    pub task: Option<String>,
    pub host: Option<String>,
    pub message: Option<String>,
    pub regex: Option<String>,
    /// Counts `steps` from 1.
    pub step: Option<usize>,
}

impl Definition {
    /// A definition with no steps yet.
    pub fn new(name: &str, inventory: Inventory) -> Self {
        Self {
            name: name.to_owned(),
            title: None,
            issue: None,
            os: None,
            os_fallback: None,
            install: Install::default(),
            kubernetes: Tier::default(),
            sample_vars: None,
            quick: false,
            timeout: None,
            inventory,
            vars: IndexMap::new(),
            mirrors: IndexMap::new(),
            setup: Vec::new(),
            steps: Vec::new(),
            errors: IndexMap::new(),
            expect: IndexMap::new(),
            files: Files::new(),
            layout: Layout::default(),
        }
    }

    /// Reads a valid scenario's file, and the files that it names.
    pub fn load(path: &Path) -> Result<Self> {
        Scenario::load(path)?.definition()
    }

    /// Reads a text that has the form of a scenario. The rest is left to [`Definition::check`].
    pub fn parse(name: &str, yaml: &str, files: Files) -> Result<Self> {
        let read = read(yaml).map_err(|mistake| mistake.into_error(name, yaml))?;
        Ok(Self { name: name.to_owned(), files, ..read })
    }

    /// The scenario to run. A mistake is shown with its line in [`Definition::to_yaml`].
    pub fn check(&self) -> Result<Scenario> {
        Scenario::parse_with(&self.name, &self.to_yaml(), &self.files)
    }

    /// The text of the scenario's file.
    pub fn to_yaml(&self) -> String {
        self.layout.write(&self.sections())
    }

    /// Writes the scenario to `path` and its files beside it. If any of them is there already, or
    /// would lie outside that folder, nothing is written.
    pub fn save(&self, path: &Path) -> Result<()> {
        super::write::beside(path, self.to_yaml().into_bytes(), self.files.clone())
    }

    /// Adds a comment above a top-level key, such as `steps`.
    pub fn comment(&mut self, key: &str, text: &str) {
        self.layout.comment(key, text);
    }

    /// Drops all comments, so that each key is written anew in the usual order.
    pub fn reset_layout(&mut self) {
        self.layout = Layout::default();
    }

    /// Whether an edit of one key leaves the text of the others alone. It does not if the whole file
    /// is in brackets or indented, or has an anchor outside `vars`.
    pub(crate) fn keeps_layout(&self) -> bool {
        self.layout.has_parts()
    }
}

impl Scenario {
    /// The scenario's text and files as a value to edit, in the tier that the scenario has now.
    pub fn definition(&self) -> Result<Definition> {
        let read = Definition::parse(&self.name, &self.text, self.files.clone())?;
        Ok(Definition { kubernetes: self.kubernetes, ..read })
    }
}

impl Step {
    /// A step that runs `ansible-playbook` with these arguments.
    pub fn run(command: &str) -> Self {
        Self::Run(Run::new(command))
    }

    pub fn as_run_mut(&mut self) -> Option<&mut Run> {
        match self {
            Self::Run(run) => Some(run),
            _ => None,
        }
    }
}

impl Run {
    pub fn new(command: &str) -> Self {
        Self { command: command.to_owned(), ..Self::default() }
    }

    /// The command, split as a shell would split it.
    pub fn args(&self) -> Result<Vec<String>> {
        shlex::split(&self.command)
            .ok_or_else(|| Error::Usage("this command has a quote that is never closed".into()))
    }

    pub fn set_args(&mut self, args: &[impl AsRef<str>]) {
        let words: Vec<_> = args.iter().map(|word| arguments::quote(word.as_ref())).collect();
        self.command = words.join(" ");
    }
}
