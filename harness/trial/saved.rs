//! A trial's folder, read back.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use serde::de::DeserializeOwned;

use super::evidence::{CHANGES, CLUSTER, DETAILS, EVENTS, FORMAT, LOG, RECORD, SCENARIO, WRITTEN};
use super::{Details, Logged, Record};
use crate::cache::Cache;
use crate::changes::{Snapshot, StepChanges};
use crate::error::{Context, Error, Result};
use crate::scenario::Scenario;
use crate::written::Written;

/// A finished trial, read back from its folder.
pub struct Saved {
    pub folder: PathBuf,
    pub record: Record,
    pub details: Details,
}

fn read_json<T: DeserializeOwned>(path: &Path) -> Result<T> {
    let doing = format!("read {}", path.display());
    serde_json::from_slice(&std::fs::read(path).usage(&doing)?).usage(&doing)
}

fn folders_in(folder: &Path) -> Vec<PathBuf> {
    let mut paths: Vec<_> =
        folder.read_dir().into_iter().flatten().flatten().map(|entry| entry.path()).collect();
    paths.sort();
    paths
}

impl Saved {
    pub fn open(folder: &Path) -> Result<Self> {
        let details: Details = read_json(&folder.join(DETAILS))?;
        if details.format > FORMAT {
            return Err(Error::Usage(format!(
                "{} was written by respray {}; upgrade to read it",
                folder.display(),
                details.respray
            )));
        }
        Ok(Self { folder: folder.to_owned(), record: read_json(&folder.join(RECORD))?, details })
    }

    /// The trial in `folder`, or all those directly below it.
    pub fn all_in(folder: &Path) -> Result<Vec<Self>> {
        let trials = std::iter::once(folder.to_owned())
            .chain(folders_in(folder))
            .filter(|path| path.join(RECORD).is_file());
        trials.map(|path| Self::open(&path)).collect()
    }

    /// The newest run that finished a trial.
    pub fn latest_run(cache: &Cache) -> Option<PathBuf> {
        let has_trial =
            |run: &PathBuf| folders_in(run).iter().any(|trial| trial.join(RECORD).is_file());
        folders_in(&cache.root().join("runs")).into_iter().rev().find(has_trial)
    }

    pub fn scenario(&self) -> Result<Scenario> {
        let text = crate::text::read(&self.folder.join(SCENARIO), u64::MAX - 1)?;
        Scenario::parse(&self.record.scenario, &text, Some(&self.folder.join("scenario")))
            .map(|scenario| scenario.in_tier(Some(self.record.kubernetes)))
    }

    pub fn events(&self) -> Result<Vec<Logged>> {
        let path = self.folder.join(EVENTS);
        let doing = format!("read {}", path.display());
        std::fs::read_to_string(&path)
            .usage(&doing)?
            .lines()
            .map(|line| serde_json::from_str(line).usage(&doing))
            .collect()
    }

    /// The files that were written on each node, which only a `--fresh` trial keeps.
    pub(crate) fn written(&self) -> Result<Option<BTreeMap<String, Written>>> {
        self.attachment(WRITTEN)
    }

    /// What each step changed, if the trial recorded that.
    pub(crate) fn changes(&self) -> Result<Option<Vec<StepChanges>>> {
        self.attachment(CHANGES)
    }

    /// The nodes as the last of those steps left them.
    pub(crate) fn cluster(&self) -> Result<Option<Snapshot>> {
        self.attachment(CLUSTER)
    }

    fn attachment<T: DeserializeOwned>(&self, name: &str) -> Result<Option<T>> {
        let path = self.folder.join(name);
        path.exists().then(|| read_json(&path)).transpose()
    }

    /// The last lines of a node's journal, which a trial keeps unless it passes.
    pub(crate) fn journal(&self, host: &str, lines: usize) -> Option<String> {
        let text = std::fs::read(self.folder.join(crate::lab::journal_name(host))).ok()?;
        Some(crate::text::last_lines(&String::from_utf8_lossy(&text), lines))
    }

    /// Ansible's own output.
    pub fn log(&self) -> Result<String> {
        Ok(String::from_utf8_lossy(
            &std::fs::read(self.folder.join(LOG)).usage("read ansible.log")?,
        )
        .into_owned())
    }
}
