//! What a change breaks and what of it has not run, from trials with it and at its base.

mod choice;
mod coverage;
mod driver;
mod judge;
mod patience;
mod recipe;
mod sites;
mod targets;
#[cfg(test)]
mod tests;
mod variations;

use std::collections::BTreeMap;
use std::path::PathBuf;

use serde::Serialize;

use crate::kubespray::Revision;
use crate::progress::Progress;
use crate::scenario::Scenario;
use crate::trial::Record;
use crate::verdict::Failure;

pub(crate) use coverage::Coverage;
pub(crate) use driver::{plan, review};
pub(crate) use judge::Verdict;

pub(crate) struct Request {
    pub base: Revision,
    pub revision: Revision,
    /// With none, respray chooses.
    pub scenarios: Vec<Scenario>,
    pub jobs: usize,
}

/// Whoever shows the review as it goes.
pub(crate) trait Watcher {
    fn progress(&self, trial: &str) -> Progress;
    fn tried(&self, record: &Record);
}

/// One scenario, at the base and with the change.
#[derive(Debug, Clone, Serialize)]
pub(crate) struct Pair {
    pub scenario: String,
    pub verdict: Verdict,
    /// With the change, or at the base if that is what the change has fixed.
    pub failure: Option<Failure>,
    /// Why the failure may not be the change's fault.
    pub doubt: Option<String>,
    /// A scenario that meets the regression.
    pub file: Option<PathBuf>,
    pub at_base: Record,
    pub with_change: Record,
    /// It came after all that must run, so it matters only as a regression.
    #[serde(skip)]
    pub is_variation: bool,
}

#[derive(Debug, Default, Serialize)]
pub(crate) struct Review {
    pub base: String,
    pub commit: String,
    /// The tree has edits that the commit lacks.
    pub dirty: bool,
    pub regressions: Vec<Pair>,
    pub fixed: Vec<Pair>,
    /// The other pairs.
    pub others: Vec<Pair>,
    /// The changed files of which something ran with the change.
    pub covered: Vec<String>,
    /// The changed files that could run, and of which nothing did.
    pub uncovered: Vec<String>,
    /// For files of both lists: each part that did not run, and why.
    pub gaps: BTreeMap<String, Vec<String>>,
    /// The changed files that have nothing to run, and why.
    pub inert: BTreeMap<String, &'static str>,
    /// What a trial that passed does not show.
    pub notes: Vec<String>,
    /// The time was up, or the user interrupted it.
    pub stopped: bool,
}

impl Review {
    pub fn pairs(&self) -> impl Iterator<Item = &Pair> {
        self.regressions.iter().chain(&self.fixed).chain(&self.others)
    }

    /// All that can run has, in trials that came to a verdict.
    pub fn is_whole(&self) -> bool {
        self.gaps.is_empty()
            && !self.stopped
            && self.pairs().all(|pair| pair.verdict != Verdict::Unknown || pair.is_variation)
    }
}
