//! What a hunt has done so far, kept in its folder so that it can go on.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::sorting::Sort;
use super::space::Case;
use crate::cache;
use crate::error::{Context, Error, Result};

const FILE: &str = "hunt.json";

#[derive(Debug, Default, Serialize, Deserialize)]
pub(crate) struct State {
    /// The commit, the seed and all else that decides the cases.
    pub(super) key: String,
    pub commit: String,
    pub(super) tried: Vec<Tried>,
    /// The `path:line` of each task that has run.
    pub(super) tasks: BTreeSet<String>,
    /// How many tasks the tree has.
    pub all_tasks: usize,
    pub findings: Vec<Finding>,
}

#[derive(Debug, Serialize, Deserialize)]
pub(super) struct Tried {
    pub case: Case,
    pub sort: Sort,
    /// How many tasks it was the first to run.
    pub new_tasks: usize,
    /// Its cluster could not be built, so the cases that share that one are not tried.
    pub in_setup: bool,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct Finding {
    /// Its scenario is NAME.yml, and its report NAME.md.
    pub name: String,
    pub cause: String,
    /// How many cases have met it.
    pub cases: usize,
    pub status: Status,
    /// No task failed, and the cluster differs from that of NAME-twin.yml.
    pub is_silent: bool,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Status {
    /// It is not yet shrunk and confirmed.
    Pending,
    /// A `--stock --fresh` trial has met it.
    Confirmed,
    /// It did not come again.
    FalseAlarm,
}

impl State {
    fn path(folder: &Path) -> PathBuf {
        folder.join(FILE)
    }

    /// The folder must be new, empty, or that of a hunt with the same key.
    pub(super) fn open(folder: &Path, new: Self) -> Result<Self> {
        let (path, shown) = (Self::path(folder), folder.display());
        std::fs::create_dir_all(folder).usage(format_args!("create {shown}"))?;
        if folder.read_dir().usage(format_args!("read {shown}"))?.next().is_none() {
            return new.save(folder).map(|()| new);
        }
        let other = |what| Error::Usage(format!("{shown} holds {what}; choose another folder"));
        let text =
            std::fs::read(&path).map_err(|_| other("files that are no hunt's".to_owned()))?;
        let old: Self =
            serde_json::from_slice(&text).usage(format_args!("read {}", path.display()))?;
        match old.key == new.key {
            true => Ok(old),
            false => Err(other(format!(
                "a hunt at {:.9}, and this one's commit or options differ",
                old.commit
            ))),
        }
    }

    pub(super) fn save(&self, folder: &Path) -> Result<()> {
        cache::write_whole(
            &Self::path(folder),
            &serde_json::to_vec(self).expect("it is plain data"),
        )
    }

    /// The finding that a free job should settle. The first `urgent` may have more than half the jobs.
    pub(super) fn due(&self, taken: &BTreeSet<usize>, urgent: usize, jobs: usize) -> Option<usize> {
        let waits =
            |at: &usize| self.findings[*at].status == Status::Pending && !taken.contains(at);
        let waiting = (0..self.findings.len()).filter(waits);
        // A failure takes less to confirm.
        waiting
            .filter(|&at| at < urgent || taken.len() < jobs / 2)
            .min_by_key(|&at| self.findings[at].is_silent)
    }

    pub fn counts(&self) -> BTreeMap<Sort, usize> {
        let mut counts = BTreeMap::new();
        self.tried.iter().for_each(|tried| *counts.entry(tried.sort).or_default() += 1);
        counts
    }

    pub fn tasks_run(&self) -> usize {
        self.tasks.len()
    }
}
