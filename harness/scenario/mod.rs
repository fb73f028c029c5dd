//! Scenarios. Nothing here knows Docker or git.
//!
//! A [`Definition`] is a scenario as a value to edit and save. A [`Scenario`] is one that has been
//! checked, with its inventories read, and is what a trial runs.

pub(crate) mod arguments;
pub(crate) mod cases;
mod check;
pub mod definition;
mod file;
mod hosts;
pub(crate) mod inventory;
mod mistake;
mod overrides;
pub(crate) mod tree;
mod without;
pub(crate) mod write;
pub(crate) mod yaml;

use std::collections::BTreeMap;
use std::fmt;
use std::path::{Path, PathBuf};
use std::time::Duration;

use include_dir::{Dir, include_dir};
use indexmap::IndexMap;
use regex::Regex;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::error::{Context, Error, Result};
use crate::text;

pub use definition::Definition;
pub use file::schema;
pub use hosts::Hosts;
pub use inventory::Inventory;
pub use yaml::{Data, Value};

static BUILT_IN: Dir = include_dir!("$CARGO_MANIFEST_DIR/scenarios");
const MAX_BYTES: u64 = 1 << 20;

/// In a bug report, each file of a scenario follows a line that starts with these words.
pub(crate) const FILE_LINE: &str = "Save this as";
/// This line follows the last of those files.
pub(crate) const RUN_LINE: &str = "Then run:";

/// Files by their relative path.
pub type Files = BTreeMap<String, Vec<u8>>;

/// A scenario that has been checked. To change one, edit its [`Scenario::definition`], since Ansible
/// and the evidence get `text` and not the other fields.
#[derive(Debug, Clone)]
pub struct Scenario {
    pub name: String,
    pub title: Option<String>,
    pub issue: Option<String>,
    /// The file's text. Ansible reads `vars` from it, since its YAML is not Rust's.
    pub text: String,
    /// The files that the scenario names, by their path from its folder.
    pub files: Files,
    pub var_groups: Vec<String>,
    pub install: Install,
    pub os: Os,
    pub kubernetes: Tier,
    pub setup: Vec<Step>,
    pub steps: Vec<Step>,
    pub errors: IndexMap<String, Vec<Signature>>,
    pub expect: IndexMap<String, Expected>,
    pub quick: bool,
    pub timeout: Duration,
}

#[derive(Debug, Clone)]
pub enum Step {
    Run(Run),
    Shell(Shell),
    ForgetFacts,
    Stop(String),
}

#[derive(Debug, Clone)]
pub struct Run {
    /// The arguments in one line, as the scenario has them.
    pub command: String,
    pub args: Vec<String>,
    pub reference: Option<String>,
    pub without: Vec<String>,
    pub inventory: Inventory,
    pub sample_vars: bool,
    pub until: Option<String>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
pub struct Shell {
    pub name: String,
    pub host: String,
    pub script: String,
}

impl Shell {
    const DEFAULT_NAME: &str = "shell";
}

/// The `host` of a shell step that runs on the controller.
pub const CONTROLLER: &str = "controller";

/// How to recognise a known error. A field that is absent matches anything.
#[derive(Debug, Clone, Default)]
pub struct Signature {
    pub task: Option<String>,
    pub message: Option<String>,
    pub regex: Option<Regex>,
    pub host: Option<String>,
    pub step: Option<usize>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(from = "String", into = "String")]
pub enum Expected {
    Success,
    Error(String),
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Install {
    #[default]
    Checkout,
    Collection,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub enum Os {
    #[serde(rename = "debian-11")]
    Debian11,
    #[default]
    #[serde(rename = "debian-12")]
    Debian12,
    #[serde(rename = "debian-13")]
    Debian13,
    #[serde(rename = "ubuntu-22.04")]
    Ubuntu2204,
    #[serde(rename = "ubuntu-24.04")]
    Ubuntu2404,
    #[serde(rename = "rocky-9")]
    Rocky9,
    #[serde(rename = "almalinux-9")]
    AlmaLinux9,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Tier {
    #[default]
    Simulated,
    Real,
}

/// Where the real tier gets its programs and images.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, schemars::JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Source {
    /// The addresses that kubespray names.
    Upstream,
    /// conda-forge's and Debian's builds.
    Packages,
}

impl Scenario {
    /// A file, or else the built-in scenario of that name.
    pub fn find(name: &str) -> Result<Self> {
        match BUILT_IN.get_file(format!("{name}.yml")) {
            Some(file) if !Path::new(name).is_file() => {
                Self::parse(name, &text::decode(file.contents(), name)?, None)
            }
            None if !Path::new(name).exists() => {
                let hint = text::suggestion(name, Self::built_in_names());
                Err(Error::Usage(format!(
                    "`{name}` is neither a file nor a scenario in `respray list`{hint}"
                )))
            }
            _ => Self::load(Path::new(name)),
        }
    }

    pub fn load(path: &Path) -> Result<Self> {
        let text = text::read(path, MAX_BYTES)?;
        let whole = std::path::absolute(path).usage(format_args!("find {}", path.display()))?;
        Self::parse(&path.to_string_lossy(), &text, whole.parent())
    }

    /// `origin` names the scenario in messages. Without a `folder` it can name no other file.
    pub fn parse(origin: &str, text: &str, folder: Option<&Path>) -> Result<Self> {
        check::scenario(origin, text, folder).map_err(|mistake| mistake.into_error(origin, text))
    }

    /// Parses a scenario whose folder has exactly these files.
    pub(crate) fn parse_with(origin: &str, text: &str, files: &Files) -> Result<Self> {
        let folder = tempfile::tempdir().machine("make a scratch folder")?;
        write::files(folder.path(), files)?;
        Self::parse(origin, text, Some(folder.path()))
    }

    pub fn built_in_names() -> Vec<&'static str> {
        let mut names: Vec<_> = BUILT_IN
            .files()
            .filter_map(|file| file.path().to_str()?.strip_suffix(".yml"))
            .collect();
        names.sort_unstable();
        names
    }

    /// The scenario files directly in a folder, by name.
    pub fn files_in(folder: &Path) -> Result<Vec<PathBuf>> {
        let entries =
            std::fs::read_dir(folder).and_then(Iterator::collect::<std::io::Result<Vec<_>>>);
        let mut paths: Vec<_> = entries
            .usage(format_args!("read {}", folder.display()))?
            .iter()
            .map(std::fs::DirEntry::path)
            .filter(|path| path.extension().is_some_and(|end| end == "yml" || end == "yaml"))
            .collect();
        paths.sort();
        Ok(paths)
    }

    /// Overrides the file's tier, if a tier is given.
    pub fn in_tier(self, tier: Option<Tier>) -> Self {
        Self { kubernetes: tier.unwrap_or(self.kubernetes), ..self }
    }

    /// `setup`, then `steps`.
    pub fn all_steps(&self) -> impl Iterator<Item = &Step> {
        self.setup.iter().chain(&self.steps)
    }

    /// Checks that a name from the command line is one of `errors`.
    pub fn require_error(&self, name: &str) -> Result<()> {
        if self.errors.contains_key(name) {
            return Ok(());
        }
        let hint =
            text::suggestion(name, self.errors.keys().map(String::as_str).chain(["success"]));
        Err(Error::Usage(format!("{} has no error named `{name}`{hint}", self.name)))
    }
}

impl Step {
    pub fn as_run(&self) -> Option<&Run> {
        match self {
            Self::Run(run) => Some(run),
            _ => None,
        }
    }
}

impl fmt::Display for Step {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Run(run) => f.write_str(&text::fold(&run.command)),
            Self::Shell(shell) => write!(f, "{} (shell on {})", shell.name, shell.host),
            Self::ForgetFacts => f.write_str("forget facts"),
            Self::Stop(host) => write!(f, "stop {host}"),
        }
    }
}

impl From<String> for Expected {
    fn from(text: String) -> Self {
        if text == "success" { Self::Success } else { Self::Error(text) }
    }
}

impl From<Expected> for String {
    fn from(expected: Expected) -> Self {
        expected.to_string()
    }
}

impl fmt::Display for Expected {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Success => f.write_str("success"),
            Self::Error(name) => f.write_str(name),
        }
    }
}

impl fmt::Display for Os {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        self.serialize(f)
    }
}

impl fmt::Display for Source {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        self.serialize(f)
    }
}

impl fmt::Display for Tier {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        self.serialize(f)
    }
}
