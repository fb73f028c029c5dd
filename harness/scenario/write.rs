//! Writes new files, and never outside their folder or over one that is there.

use std::io::Write;
use std::path::Path;

use super::{Files, inventory};
use crate::error::{Context, Error, Result};

/// Writes files below a folder. If one would land outside it or is there already, writes none.
pub(crate) fn files(folder: &Path, files: &Files) -> Result<()> {
    for name in files.keys() {
        let through_link = Path::new(name)
            .ancestors()
            .skip(1)
            .any(|parent| parent != Path::new("") && folder.join(parent).is_symlink());
        if !inventory::stays_below(Path::new(name)) || through_link {
            return Err(Error::Usage(format!("{name} would be written outside its folder")));
        }
        if folder.join(name).symlink_metadata().is_ok() {
            return Err(Error::Usage(format!(
                "{} is there already, and respray overwrites nothing",
                folder.join(name).display()
            )));
        }
    }
    for (name, content) in files {
        let path = folder.join(name);
        let write = || {
            path.parent().map(std::fs::create_dir_all).transpose()?;
            std::fs::File::create_new(&path)?.write_all(content)
        };
        write().usage(format_args!("write {}", path.display()))?;
    }
    Ok(())
}

/// Writes a file and others beside it, in the same way as `files`.
pub(crate) fn beside(path: &Path, content: Vec<u8>, mut others: Files) -> Result<()> {
    let name = path.file_name().unwrap_or_default().to_string_lossy().into_owned();
    if others.insert(name, content).is_some() {
        return Err(Error::Usage(format!(
            "{} is also one of the scenario's files; choose another name",
            path.display()
        )));
    }
    files(path.parent().unwrap_or(Path::new("")), &others)
}
