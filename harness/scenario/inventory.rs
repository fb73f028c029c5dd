//! An inventory's files. Ansible reads them; this only keeps them within the scenario's folder.

use std::path::{Component, Path, PathBuf};

use super::{Files, arguments, yaml};
use crate::error::{Context, Error, Result};
use crate::text;

pub(crate) const MAX_BYTES: u64 = 16 << 20;
const MAX_FILES: usize = 2000;
const SOURCE_ENDINGS: [&str; 4] = ["ini", "yml", "yaml", "json"];
/// The file that holds an inventory which the scenario has as text.
pub(super) const TEXT_NAME: &str = "hosts";

#[derive(Debug, Clone, Default)]
pub struct Inventory {
    /// By their path in the inventory's folder.
    pub files: Files,
    /// Those of `files` that list hosts.
    pub sources: Vec<String>,
}

impl Inventory {
    /// With no ending on the name, Ansible tries the text as YAML and then as INI.
    pub(super) fn from_text(text: &str) -> Self {
        Self {
            files: Files::from([(TEXT_NAME.into(), text.into())]),
            sources: vec![TEXT_NAME.into()],
        }
    }

    pub(super) fn has_group_vars(&self) -> bool {
        self.files.keys().any(|name| name.starts_with("group_vars/"))
    }
}

/// The scenario's folder, and every file that has been read from it.
pub(crate) struct Folder {
    root: Option<PathBuf>,
    read: Files,
    bytes: u64,
}

impl Folder {
    pub fn new(root: Option<&Path>) -> Self {
        Self { root: root.and_then(|root| root.canonicalize().ok()), read: Files::new(), bytes: 0 }
    }

    pub fn into_files(self) -> Files {
        self.read
    }

    /// Follows links, and refuses a path that ends up outside the folder.
    fn resolve(&self, relative: &Path) -> Result<PathBuf> {
        let shown = relative.display();
        let outside =
            || Error::Usage(format!("{shown} is outside the scenario's folder; copy it in"));
        let root = self.root.as_ref().ok_or_else(outside)?;
        if !stays_below(relative) {
            return Err(outside());
        }
        let path = root.join(relative).canonicalize().usage(format_args!("read {shown}"))?;
        if path.starts_with(root) { Ok(path) } else { Err(outside()) }
    }

    fn file(&mut self, relative: &Path) -> Result<Vec<u8>> {
        let path = self.resolve(relative)?;
        if !path.is_file() {
            return Err(Error::Usage(format!("{} is not a plain file", relative.display())));
        }
        let mut content = text::read_limited(&path, MAX_BYTES)?;
        // Ansible takes a byte-order mark as part of the first name.
        if let Ok(clean) = text::decode(&content, "") {
            content = clean.into_bytes();
        }
        let name = normalised(relative);
        if self.read.insert(name.to_string_lossy().into_owned(), content.clone()).is_none() {
            self.bytes += content.len() as u64;
        }
        if self.bytes > MAX_BYTES || self.read.len() > MAX_FILES {
            let mib = MAX_BYTES >> 20;
            return Err(Error::Usage(format!(
                "the inventory has over {MAX_FILES} files or {mib} MiB"
            )));
        }
        Ok(content)
    }

    /// Reads all below `relative` into `files`, under the name `prefix`.
    fn tree(&mut self, relative: &Path, prefix: &Path, files: &mut Files) -> Result<()> {
        let path = self.resolve(relative)?;
        if !path.is_dir() {
            files.insert(prefix.to_string_lossy().into_owned(), self.file(relative)?);
            return Ok(());
        }
        if prefix.components().count() > 16 {
            return Err(Error::Usage(format!(
                "{} is nested too deep; is it a link to itself?",
                relative.display()
            )));
        }
        let doing = format!("read {}", relative.display());
        for entry in path.read_dir().usage(&doing)? {
            let name = entry.usage(&doing)?.file_name();
            if !name.to_string_lossy().starts_with('.') {
                self.tree(&relative.join(&name), &prefix.join(&name), files)?;
            }
        }
        Ok(())
    }

    /// A folder, or a file with the `group_vars` and `host_vars` beside it.
    pub fn inventory(&mut self, path: &str) -> Result<Inventory> {
        let relative = Path::new(path);
        let mut files = Files::new();
        let sources: Vec<String> = if self.resolve(relative)?.is_dir() {
            self.tree(relative, Path::new(""), &mut files)?;
            files
                .iter()
                .filter(|(name, content)| lists_hosts(name, content))
                .map(|(name, _)| name.clone())
                .collect()
        } else {
            let name = relative.file_name().unwrap_or_default().to_string_lossy().into_owned();
            files.insert(name.clone(), self.file(relative)?);
            for beside in ["group_vars", "host_vars"] {
                if self.exists(&relative.with_file_name(beside)) {
                    self.tree(&relative.with_file_name(beside), Path::new(beside), &mut files)?;
                }
            }
            vec![name]
        };
        if sources.is_empty() {
            return Err(Error::Usage(format!(
                "{path} has no inventory file, such as hosts.ini or hosts.yml"
            )));
        }
        for (name, content) in &files {
            if sources.contains(name)
                || name.starts_with("group_vars/")
                || name.starts_with("host_vars/")
            {
                text::decode(content, name)?;
            }
        }
        Ok(Inventory { files, sources })
    }

    fn exists(&self, relative: &Path) -> bool {
        self.root.as_ref().is_some_and(|root| root.join(relative).symlink_metadata().is_ok())
    }

    /// Adds the files beside the scenario that a command names, as in `-e @vars.yml`.
    pub(super) fn attach(&mut self, args: &[String], inventory: &mut Inventory) -> Result<()> {
        for file in arguments::files(args) {
            let (name, path) = (file.trim_start_matches("./"), Path::new(file));
            inventory.sources.retain(|source| source != name);
            // Any other path is the controller's: in kubespray's tree, or made by a shell step.
            if path.is_relative() && !inventory.files.contains_key(name) && self.exists(path) {
                inventory.files.insert(name.to_owned(), self.file(path)?);
            }
        }
        Ok(())
    }
}

pub(super) fn stays_below(relative: &Path) -> bool {
    relative.components().all(|part| matches!(part, Component::Normal(_) | Component::CurDir))
}

/// The path without any `.` in it.
pub(super) fn normalised(path: &Path) -> PathBuf {
    path.components().filter(|part| *part != Component::CurDir).collect()
}

pub(crate) fn is_vault(text: &str) -> bool {
    text.trim_start().starts_with("$ANSIBLE_VAULT;")
}

/// Ansible reads a file with no ending as INI unless it is a YAML mapping.
pub(super) fn is_ini(name: &str, text: &str) -> bool {
    let is_mapping = |document: &yaml::Node| matches!(document.content, yaml::Content::Map(_));
    match Path::new(name).extension() {
        Some(ending) => !["yml", "yaml", "json", "toml"].iter().any(|known| ending == *known),
        None => !yaml::parse(text).is_ok_and(|documents| documents.iter().any(is_mapping)),
    }
}

/// Whether Ansible gets this file of an inventory's folder as a list of hosts.
pub(super) fn lists_hosts(name: &str, content: &[u8]) -> bool {
    let is_scenario = content.split(|&byte| byte == b'\n').any(|line| line.starts_with(b"steps:"));
    let ending = match name.rsplit_once('.') {
        Some((_, ending)) => SOURCE_ENDINGS.contains(&ending),
        None => name.chars().any(char::is_lowercase),
    };
    ending && !name.contains('/') && !is_scenario
}
