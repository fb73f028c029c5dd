//! Running, repeating and keeping the trials of a search.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};

use super::{Judgement, Request, Watcher, judge};
use crate::cache;
use crate::error::{Error, Result};
use crate::kubespray::Revision;
use crate::scenario::{Expected, Scenario};
use crate::trial::{self, Options, Record, Runner, Trial};
use crate::verdict::Cause;

/// How often each side of an answer is tried again. For a flaky bug, a wrong answer then passes
/// at most once in 64 times, which is when the bug shows in half of the runs.
pub(super) const CONFIRMATIONS: usize = 3;

/// A commit and what a trial of it gave.
#[derive(Clone)]
pub(super) struct Tried {
    pub revision: Revision,
    pub judgement: Judgement,
    pub record: Record,
}

pub(super) struct Trials<'a> {
    pub runner: &'a Runner,
    pub request: &'a Request,
    /// How many successes in a row make a commit good.
    pub repeat: usize,
    pub watcher: &'a dyn Watcher,
    /// Trials run, not counting those whose results were kept.
    pub count: AtomicUsize,
    /// Both ends have run the scenario, so a commit that refuses it is itself at fault.
    pub is_scenario_sound: AtomicBool,
}

impl Trials<'_> {
    /// With `short`, that scenario runs in place of the whole one.
    pub async fn try_commit(
        &self,
        revision: &Revision,
        short: Option<&Arc<Scenario>>,
    ) -> Result<Tried> {
        let mut tried = self.once(revision, short, 0).await?;
        for round in 1..self.repeat {
            if tried.judgement != Judgement::Good {
                break;
            }
            tried = self.once(revision, short, round).await?;
        }
        Ok(tried)
    }

    /// Tries a commit again in full, and returns the first trial that disagrees.
    pub async fn confirm(&self, tried: &Tried) -> Result<Option<Tried>> {
        // A bug that is known to be flaky need not show twice.
        if self.repeat > 1 && tried.judgement == Judgement::Bad {
            return Ok(None);
        }
        for round in self.repeat..self.repeat.saturating_add(self.repeat.max(CONFIRMATIONS)) {
            let again = self.once(&tried.revision, None, round).await?;
            if again.judgement != tried.judgement {
                return Ok(Some(again));
            }
        }
        Ok(None)
    }

    /// Each round of a commit has a kept result of its own.
    async fn once(
        &self,
        revision: &Revision,
        short: Option<&Arc<Scenario>>,
        round: usize,
    ) -> Result<Tried> {
        let Request { scenario, error, options, .. } = self.request;
        let scenario = short.unwrap_or(scenario);
        // Chance may lie in `setup`, and a checkpoint would give the same draw each time.
        let repeats_setup = if self.repeat > 1 { round > 0 } else { round == CONFIRMATIONS };
        let key = cache::key(&(
            &scenario.text,
            format!("{:?}", (&scenario.setup, &scenario.steps)),
            &revision.commit,
            error,
            options.stock,
            (scenario.kubernetes, &self.runner.conditions.kube_versions),
            trial::programs_version(),
            (round, repeats_setup),
        ));
        let path = self.runner.cache.folder("bisect")?.join(format!("{key}.json"));
        let kept =
            std::fs::read(&path).ok().and_then(|json| serde_json::from_slice::<Record>(&json).ok());
        let mut record = match kept.filter(|record| !options.fresh && record.dir.is_dir()) {
            Some(record) => record,
            None => {
                let trial = Trial {
                    scenario: scenario.clone(),
                    revision: revision.clone(),
                    expected: Expected::Error(error.clone()),
                    options: Options { fresh: options.fresh || repeats_setup, ..options.clone() },
                };
                let record = self.run(&trial).await?;
                cache::write_whole(&path, serde_json::json!(record).to_string().as_bytes())?;
                record
            }
        };
        // A commit may lack the task that a shortened trial ends at, or run no task on a node.
        let met_no_error = record.cause.as_ref().is_some_and(|cause| match cause {
            Cause::UntilNotReached { .. } | Cause::NothingOnNodes { until: Some(_) } => {
                has_begun_last_step(&record)
            }
            _ => false,
        });
        let judgement = match short.is_some() && met_no_error {
            true => Judgement::Good,
            false => judge(&record, error)?,
        };
        record.set_expected(judgement.expected(error))?;
        self.watcher.judged(&record, judgement, short.is_none());
        Ok(Tried { revision: revision.clone(), judgement, record })
    }

    /// The machine's trouble is an error, so it is never kept as the commit's result.
    async fn run(&self, trial: &Trial) -> Result<Record> {
        let attempt = async || {
            self.count.fetch_add(1, Ordering::Relaxed);
            match self.runner.run(trial, &self.watcher.progress(&trial.revision.reference)).await {
                Ok(record) => judge(&record, &self.request.error).map(|_| record),
                Err(Error::Usage(reason)) if self.is_scenario_sound.load(Ordering::Relaxed) => {
                    Ok(Record::refused(trial, reason))
                }
                Err(error) => Err(error),
            }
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

/// An earlier step may have an `until` of its own.
fn has_begun_last_step(record: &Record) -> bool {
    let saved = trial::Saved::open(&record.dir);
    saved.is_ok_and(|saved| saved.details.steps.last().is_some_and(|step| step.versions.is_some()))
}
