//! Running, keeping and reading the trials of a search.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use crate::cache;
use crate::error::{Error, Result};
use crate::kubespray::Revision;
use crate::lab::payload;
use crate::scenario::{Expected, Scenario, Step, Tier};
use crate::trial::{Fault, Options, Record, Runner, Trial};
use crate::verdict::{Failure, Outcome};

use super::Watcher;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Judgement {
    Good,
    Bad,
    Skip,
}

/// Bad is the known error and nothing else. Trouble with the machine is no judgement.
pub fn judge(record: &Record, error: &str) -> Result<Judgement> {
    match record.outcome {
        Outcome::Success => Ok(Judgement::Good),
        Outcome::KnownError if record.error.as_deref() == Some(error) => Ok(Judgement::Bad),
        _ if record.fault == Some(Fault::Machine) => {
            Err(Error::Machine(record.reason.clone().unwrap_or_default()))
        }
        _ => Ok(Judgement::Skip),
    }
}

/// The error to look for: the one asked for, or the scenario's only one.
pub fn choose_error(scenario: &Scenario, asked: Option<&str>) -> Result<String> {
    let names: Vec<_> = scenario.errors.keys().map(String::as_str).collect();
    match (asked, &names[..]) {
        (Some(name), _) => scenario.require_error(name).map(|()| name.to_owned()),
        (None, [only]) => Ok((*only).to_owned()),
        (None, []) => {
            Err(Error::Usage(format!("{} has no `errors`, so no commit can be bad", scenario.name)))
        }
        (None, _) => {
            Err(Error::Usage(format!("choose an error with --error: {}", names.join(", "))))
        }
    }
}

/// The scenario set up at one commit and ended at the failing task, if that would save time.
pub(super) fn shortened(
    scenario: &Scenario,
    setup_commit: &str,
    failure: &Failure,
) -> Option<Scenario> {
    // The real tier has no checkpoints to share.
    scenario.setup.iter().find_map(Step::as_run).filter(|_| scenario.kubernetes != Tier::Real)?;
    let mut short = scenario.clone();
    for step in &mut short.setup {
        if let Step::Run(run) = step {
            run.reference.get_or_insert_with(|| setup_commit.to_owned());
        }
    }
    short.steps.truncate(failure.step?);
    if let Some(Step::Run(run)) = short.steps.last_mut() {
        run.until = failure.task.clone();
    }
    Some(short)
}

pub(super) struct Court<'a> {
    pub runner: &'a Runner,
    pub options: Options,
    pub error: String,
    pub watcher: &'a dyn Watcher,
    /// Trials run, not counting those whose results were kept.
    pub trials: AtomicUsize,
}

impl Court<'_> {
    pub async fn try_commit(
        &self,
        scenario: &Arc<Scenario>,
        revision: Revision,
        full: bool,
    ) -> Result<(Judgement, Record)> {
        let steps = format!("{:?}", (&scenario.setup, &scenario.steps));
        let key = cache::key(&(
            &scenario.text,
            steps,
            &revision.commit,
            &self.error,
            self.options.stock,
            (scenario.kubernetes, &self.runner.conditions.kube_versions),
            payload::version(),
        ));
        let path = self.runner.cache.folder("bisect")?.join(format!("{key}.json"));
        let kept =
            std::fs::read(&path).ok().and_then(|json| serde_json::from_slice::<Record>(&json).ok());
        let record = match kept.filter(|record| !self.options.fresh && record.dir.is_dir()) {
            Some(record) => record,
            None => {
                let expected = Expected::Error(self.error.clone());
                let record = self
                    .run(&Trial {
                        scenario: scenario.clone(),
                        revision,
                        expected,
                        options: self.options.clone(),
                    })
                    .await?;
                cache::write_whole(&path, serde_json::json!(record).to_string().as_bytes())?;
                record
            }
        };
        // Where the failing task does not run at all, a shortened trial has met no error.
        let ran_through = !full
            && record
                .reason
                .as_ref()
                .is_some_and(|reason| reason.starts_with("the playbook ended without running"));
        let judgement = if ran_through { Judgement::Good } else { judge(&record, &self.error)? };
        self.watcher.judged(&record, judgement, full);
        Ok((judgement, record))
    }

    async fn run(&self, trial: &Trial) -> Result<Record> {
        let attempt = async || {
            self.trials.fetch_add(1, Ordering::Relaxed);
            let record =
                self.runner.run(trial, &self.watcher.progress(&trial.revision.reference)).await?;
            judge(&record, &self.error).map(|_| record)
        };
        match attempt().await {
            Err(Error::Machine(reason)) => {
                self.watcher.note(&format!("trying {} again: {reason}", trial.revision.reference));
                attempt().await
            }
            other => other,
        }
    }
}
