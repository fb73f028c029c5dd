//! A scenario that points at the user's own inventory, to rehearse a command on it.

use std::path::Path;

use super::command::{self, FileUse};
use super::plan::Plan;
use super::site::Site;
use super::{Draft, Report};
use crate::error::{Context, Error, Result};
use crate::privacy::Secrets;
use crate::scenario::Files;
use crate::scenario::definition::Inventory;

impl Report {
    /// `folder` is where the scenario will lie.
    pub(crate) fn draft_in_place(&self, folder: &Path) -> Result<Draft> {
        let site = self.site.as_ref().ok_or_else(|| Error::Usage("name an inventory".into()))?;
        let folder = folder.canonicalize().usage(format_args!("read {}", folder.display()))?;
        let path = match below(&site.path, &folder)? {
            path if path.is_empty() => ".".into(),
            path => path,
        };
        if let Some(name) = site.closed.first() {
            return Err(Error::Usage(format!(
                "{name} is encrypted; give the command a --vault-password-file that opens it"
            )));
        }
        let places = site.named.values().map(|named| place_of(site, &named.path, &folder));
        let places: Vec<_> = places.collect::<Result<_>>()?;
        let commands = command::find_with(self.command(), &mut |usage, typed| {
            let place = &places[site.named.get_index_of(typed)?];
            Some(if usage == FileUse::Password { place.clone() } else { format!("@{place}") })
        });
        let mut plan = Plan::new(self, site.outline()?, commands)?;
        plan.refresh_facts();
        let mut secrets = Secrets::gather(|secrets| self.learn(secrets));
        let mut definition = plan.definition(Inventory::Path(path), &mut secrets);
        plan.add_public_parts(&mut definition);
        let text = format!(
            "# This points at a real inventory. To publish a run of it, use `respray report`.\n{}",
            definition.to_yaml()
        );
        Ok(Draft { text, files: Files::new(), gaps: plan.gaps(), replaced: Vec::new() })
    }
}

/// A command finds a file of the inventory by its name there, and any other beside the scenario.
fn place_of(site: &Site, path: &Path, folder: &Path) -> Result<String> {
    match below(path, site.folder()) {
        Ok(name) if site.files.contains_key(&name) => Ok(name),
        _ => below(path, folder),
    }
}

fn below(path: &Path, folder: &Path) -> Result<String> {
    let relative = path.strip_prefix(folder).map_err(|_| {
        Error::Usage(format!(
            "a scenario reads nothing outside its folder, and {} is outside {}; copy it in, or \
             choose a folder above both with -o",
            path.display(),
            folder.display()
        ))
    })?;
    Ok(relative.to_string_lossy().into_owned())
}
