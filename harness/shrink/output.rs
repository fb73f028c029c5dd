//! The file that always holds the smallest scenario so far.

use std::path::{Path, PathBuf};

use crate::cache;
use crate::error::{Context, Error, Result};
use crate::scenario::definition::Inventory;
use crate::scenario::{Definition, arguments, write};

pub(crate) struct Output {
    path: PathBuf,
    /// Beside it, for the scenario's other files. Those of the original may lie beside it too.
    folder: String,
}

impl Output {
    /// Refuses a place where anything would be overwritten.
    pub fn new(path: &Path) -> Result<Self> {
        let output = Self::replacing(path)?;
        match [path, &output.files()].into_iter().find(|one| one.symlink_metadata().is_ok()) {
            Some(taken) => {
                Err(Error::Usage(format!("{} exists; choose another name", taken.display())))
            }
            None => Ok(output),
        }
    }

    /// For a file that is respray's own.
    pub fn replacing(path: &Path) -> Result<Self> {
        let stem = path.file_stem().and_then(|stem| stem.to_str());
        let stem =
            stem.ok_or_else(|| Error::Usage(format!("{} is no file's name", path.display())))?;
        Ok(Self { path: path.to_owned(), folder: format!("{stem}.files") })
    }

    fn files(&self) -> PathBuf {
        self.path.with_file_name(&self.folder)
    }

    /// The same scenario, with its files in this output's folder.
    pub fn adopt(&self, mut definition: Definition) -> Result<Definition> {
        let moved = |name: &str| {
            let name = name.trim_start_matches("./");
            format!("{}/{}", self.folder, name.trim_start_matches(&format!("{}/", self.folder)))
        };
        let files = std::mem::take(&mut definition.files);
        let mut inventories = Vec::new();
        let steps = definition.setup.iter_mut().chain(&mut definition.steps);
        for run in steps.filter_map(|step| step.as_run_mut()) {
            let args = run.args()?;
            let named: Vec<_> = arguments::files(&args).collect();
            let follow = |word: &String| {
                let is_own = |name: &&&str| files.contains_key(name.trim_start_matches("./"));
                let found = named.iter().filter(is_own).find_map(|name| {
                    let start = word.strip_suffix(name)?;
                    (start.is_empty() || start.ends_with(['@', '=']))
                        .then(|| start.to_owned() + &moved(name))
                });
                found.unwrap_or_else(|| word.clone())
            };
            let new: Vec<_> = args.iter().map(follow).collect();
            if new != args {
                run.set_args(&new);
            }
            inventories.extend(run.inventory.as_mut());
        }
        for inventory in inventories.into_iter().chain([&mut definition.inventory]) {
            if let Inventory::Path(path) = inventory {
                *path = moved(path);
            }
        }
        definition.files =
            files.into_iter().map(|(name, content)| (moved(&name), content)).collect();
        definition.reset_layout();
        Ok(definition)
    }

    /// `note` becomes the file's first comment.
    pub fn write(&self, definition: &Definition, note: &str) -> Result<()> {
        let doing = format!("write {}", self.path.display());
        if self.files().exists() {
            std::fs::remove_dir_all(self.files()).usage(&doing)?;
        }
        let whole = std::path::absolute(&self.path).usage(&doing)?;
        write::files(whole.parent().unwrap_or(&whole), &definition.files)?;
        let text = format!("# {note}\n{}", definition.to_yaml());
        cache::write_whole(&whole, text.as_bytes()).map_err(|error| Error::Usage(error.to_string()))
    }

    pub(super) fn remove(&self) {
        std::fs::remove_file(&self.path).ok();
        std::fs::remove_dir_all(self.files()).ok();
    }
}
