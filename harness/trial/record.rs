//! What a trial leaves for its readers.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use super::{Trial, evidence};
use crate::ansible::{Recap, Versions};
use crate::error::Result;
use crate::kubespray::Toolchain;
use crate::scenario::{Expected, Scenario, Source, Tier};
use crate::topology::Host;
use crate::verdict::{self, Cause, Failure, Fault, LastWords, Nearest, Outcome, Program};

/// A trial's verdict: the object that `--json` prints.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Record {
    pub scenario: String,
    #[serde(rename = "ref")]
    pub reference: String,
    pub commit: String,
    /// The tree was a worktree's, with edits that the commit lacks.
    #[serde(default)]
    pub dirty: bool,
    pub outcome: Outcome,
    /// The known error's name.
    pub error: Option<String>,
    pub expected: Expected,
    pub matched: bool,
    /// The one of `failures` that says most.
    pub failure: Option<Failure>,
    /// Why it is inconclusive, in words.
    pub reason: Option<String>,
    /// Why it is inconclusive. It is `None` too if the respray that wrote the record had no causes,
    /// or one that this one does not know.
    #[serde(flatten, serialize_with = "Cause::serialize_or_null")]
    pub cause: Option<Cause>,
    /// A step ended at its `until`.
    pub partial: bool,
    pub kubernetes: Tier,
    pub seconds: f64,
    pub dir: PathBuf,
    pub stock: bool,
    /// The speed-ups that stayed off in some step, since they were not checked on its Ansible.
    #[serde(default)]
    pub speedups_off: Vec<String>,
    /// An earlier trial's checkpoint stood in for some of `setup`.
    pub checkpoint: bool,
    pub fault: Option<Fault>,
    pub failures: Vec<Failure>,
    pub nearest: Option<Nearest>,
    /// Those that respray set, but for the checksums, as the last step had them.
    #[serde(default)]
    pub variables: Map<String, Value>,
    pub real: Option<Provenance>,
    /// What in the scenario may not do what its author means.
    #[serde(default)]
    pub warnings: Vec<String>,
    #[serde(flatten)]
    pub findings: Findings,
}

/// What a result vouches for, and what the nodes said of its cause.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct Findings {
    /// The real programs that ran in the default tier.
    pub programs: Vec<Program>,
    /// The real manifests, charts and small tools that were served, each with where it is from.
    pub downloads: Vec<String>,
    /// The stand-ins that ran or were served.
    pub stand_ins: Vec<String>,
    /// Of the units and static pods that were down: with a failure, those that bear on it.
    pub last_words: Vec<LastWords>,
    /// The programs of another minor version that had a part in the failure, which may be false.
    pub other_minor: Vec<Program>,
}

/// What a trial of the real tier was made of.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Provenance {
    pub source: Source,
    /// Each package that was used, and the version that it stood for if that is another.
    pub parts: Vec<String>,
    pub stand_ins: Vec<String>,
}

impl Record {
    /// Inconclusive until shown otherwise.
    pub(super) fn new(trial: &Trial) -> Self {
        Self {
            scenario: trial.scenario.name.clone(),
            reference: trial.revision.reference.clone(),
            commit: trial.revision.commit.clone(),
            dirty: trial.revision.is_edited(),
            outcome: Outcome::Inconclusive,
            error: None,
            expected: trial.expected.clone(),
            matched: false,
            failure: None,
            reason: None,
            cause: None,
            partial: false,
            kubernetes: trial.scenario.kubernetes,
            seconds: 0.0,
            dir: PathBuf::new(),
            stock: trial.options.stock,
            speedups_off: Vec::new(),
            checkpoint: false,
            fault: None,
            failures: Vec::new(),
            nearest: None,
            variables: Map::new(),
            real: None,
            warnings: Vec::new(),
            findings: Findings::default(),
        }
    }

    pub(super) fn pass(&mut self, partial: bool) {
        (self.outcome, self.partial) = (Outcome::Success, partial);
        self.matched = self.outcome.meets(None, &self.expected);
    }

    /// A known error may name what a unit said last, as well as what the task did.
    pub(super) fn fail(&mut self, scenario: &Scenario, failures: Vec<Failure>) {
        let preferred = self.expected.to_string();
        let classify =
            |failures: &[Failure]| verdict::classify(failures, &scenario.errors, Some(&preferred));
        let explained = verdict::lab_state::with_last_words(&failures, &self.findings.last_words);
        match classify(&failures).or_else(|nearest| classify(&explained).or(Err(nearest))) {
            Ok(name) => (self.outcome, self.error) = (Outcome::KnownError, Some(name)),
            Err(nearest) => (self.outcome, self.nearest) = (Outcome::UnknownFailure, nearest),
        }
        self.failure = failures.get(self.nearest.as_ref().map_or(0, |one| one.failure)).cloned();
        self.failures = failures;
        self.matched = self.outcome.meets(self.error.as_deref(), &self.expected);
    }

    /// `place` is the part of `setup` that the trial ended in.
    pub(super) fn give_up(&mut self, cause: Cause, place: Option<String>) {
        (self.outcome, self.error, self.matched) = (Outcome::Inconclusive, None, false);
        self.reason = Some(place.map_or(cause.to_string(), |place| format!("{place}: {cause}")));
        (self.fault, self.cause) = (Some(cause.fault()), Some(cause));
    }

    /// Writes the record into the trial's folder, if it has one.
    pub(super) fn save(&self) -> Result<()> {
        match self.dir.is_dir() {
            true => evidence::write_json(&self.dir, evidence::RECORD, self),
            false => Ok(()),
        }
    }

    /// The trial's name, which is also its test's.
    pub fn name(&self) -> String {
        format!("{}::{}", self.scenario, self.reference)
    }

    /// Such as `success` or `known-error no-fallback-ip`.
    pub fn verdict(&self) -> String {
        match &self.error {
            Some(name) => format!("{} {name}", self.outcome),
            None => self.outcome.to_string(),
        }
    }
}

/// How a trial was run: `details.json`.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct Details {
    /// The format of the trial's folder.
    pub format: u32,
    pub respray: String,
    /// How many trials of its run began before it.
    pub number: usize,
    pub checkpoint: bool,
    /// The tree differs from the commit's.
    pub worktree: bool,
    /// It is what a review compared a change with.
    pub is_base: bool,
    pub ansible_args: Vec<String>,
    pub kube_versions: Vec<String>,
    /// `setup`, then `steps`.
    pub steps: Vec<StepDetails>,
    /// The index in `steps` of the last one that began.
    pub last_begun: Option<usize>,
    /// The text of the failing task.
    pub task_source: Option<String>,
    /// The files of the tested tree that `steps` read.
    pub files_read: Vec<String>,
    /// Seconds by what they went on: `build`, `open`, `boot`, `restore`, `save`, `setup`, `steps`,
    /// `changes` and `inspect`. `build` is for images, toolchains and downloads, which later trials reuse.
    pub seconds: std::collections::BTreeMap<String, f64>,
}

/// All but the first two are empty unless the step runs a playbook.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct StepDetails {
    /// From 1; `None` in `setup`.
    pub step: Option<usize>,
    pub title: String,
    pub commit: Option<String>,
    /// With every package that was installed, at its version.
    pub toolchain: Option<Toolchain>,
    pub hosts: Vec<Host>,
    pub limit: Option<String>,
    /// Those that respray set, but for the checksums.
    pub variables: Map<String, Value>,
    pub versions: Option<Versions>,
    pub recap: Option<Recap>,
}
