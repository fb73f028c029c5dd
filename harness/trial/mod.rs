//! One scenario at one commit: from a plan, through a lab, to a record with its evidence.

mod amend;
mod blame;
mod evidence;
mod key;
mod plan;
mod programs;
mod real;
mod record;
mod setup;
mod steps;
mod survey;

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Instant, SystemTime};

use tokio_util::sync::CancellationToken;

use crate::cache::Cache;
use crate::error::{Context, Error, Result};
use crate::kubespray::{Repository, Revision, Toolchain};
use crate::lab::{self, Engine};
use crate::progress::Progress;
use crate::scenario::{Expected, Scenario, Source};
use crate::text;
use crate::verdict::{self, Ending, Failure, Outcome, causes};
use evidence::Evidence;
use steps::Performance;

pub use evidence::{Logged, Saved};
pub use record::{Details, Fault, Findings, Provenance, Record, StepDetails};

/// Runs trials. One is enough for a process, and it runs any number at once.
pub struct Runner {
    pub cache: Cache,
    pub repository: Repository,
    /// Cancelling it ends every trial and removes its lab.
    pub interrupt: CancellationToken,
    /// Holds one folder of evidence for each trial.
    pub folder: PathBuf,
    /// For `run`.
    pub conditions: Conditions,
    engine: tokio::sync::OnceCell<Engine>,
}

#[derive(Debug, Clone)]
pub struct Trial {
    pub scenario: Arc<Scenario>,
    pub revision: Revision,
    pub expected: Expected,
    pub options: Options,
}

#[derive(Debug, Clone, Default)]
pub struct Options {
    /// Plain Ansible, with no speed-up.
    pub stock: bool,
    /// With `stock`, Mitogen's strategy. It is not exact, and serves only the benchmark.
    pub mitogen: bool,
    /// Speed-ups to leave off, by name, to measure what each is worth.
    pub speedups_off: Vec<String>,
    /// Use no earlier checkpoint.
    pub fresh: bool,
    /// Leave the lab running.
    pub keep: bool,
    /// Added to each `run` under `steps`.
    pub ansible_args: Vec<String>,
    /// For a replay: the commit and the toolchain of each `run` step, in order.
    pub pins: Vec<(String, Toolchain)>,
}

/// The variables that respray sets in a trial.
#[derive(Debug, Clone, Default)]
#[non_exhaustive]
pub struct Conditions {
    /// Such as `1.33.4`. Each step gets the newest that its commit has a checksum for.
    pub kube_versions: Vec<String>,
    /// The real tier's only source. A simulated trial gets its variables, to be compared.
    pub source: Option<Source>,
}

impl Runner {
    pub fn new(cache: Cache, repository: Repository, interrupt: CancellationToken) -> Self {
        let time =
            humantime::format_rfc3339_millis(SystemTime::now()).to_string().replace([':', '-'], "");
        let folder = cache.root().join("runs").join(format!("{time}-{}", &lab::unique()[..4]));
        let (conditions, engine) = Default::default();
        Self { cache, repository, interrupt, folder, conditions, engine }
    }

    pub async fn engine(&self) -> Result<&Engine> {
        self.engine.get_or_try_init(|| Engine::connect(&self.cache)).await
    }

    /// Only a mistake in the scenario or an interrupt is an error. Other trouble is `inconclusive`.
    pub async fn run(&self, trial: &Trial, progress: &Progress) -> Result<Record> {
        self.run_under(trial, &self.conditions, progress).await
    }

    /// As `run`, with conditions for this trial alone.
    pub async fn run_under(
        &self,
        trial: &Trial,
        conditions: &Conditions,
        progress: &Progress,
    ) -> Result<Record> {
        let started = Instant::now();
        let mut record = Record::new(trial);
        let ending = match Evidence::create(&self.folder, trial) {
            Ok(mut evidence) => {
                record.dir = evidence.folder().to_owned();
                let ending = self.in_lab(trial, conditions, &mut evidence, progress).await;
                record.checkpoint = evidence.details.checkpoint;
                record.real = evidence.real.take();
                record.findings = std::mem::take(&mut evidence.findings);
                let steps = evidence.details.steps.iter();
                record.variables = steps.flat_map(|step| step.variables.clone()).collect();
                evidence.finish().and(ending)
            }
            Err(error) => Err(error),
        };
        match ending {
            Ok(Ending::Passed { partial }) => {
                (record.outcome, record.partial) = (Outcome::Success, partial)
            }
            Ok(Ending::Failed(failures)) => {
                let preferred = trial.expected.to_string();
                let classify = |failures: &[Failure]| {
                    verdict::classify(failures, &trial.scenario.errors, Some(&preferred))
                };
                let explained = causes::with_last_words(&failures, &record.findings.last_words);
                match classify(&failures).or_else(|nearest| classify(&explained).or(Err(nearest))) {
                    Ok(name) => (record.outcome, record.error) = (Outcome::KnownError, Some(name)),
                    Err(nearest) => {
                        (record.outcome, record.nearest) = (Outcome::UnknownFailure, nearest)
                    }
                }
                record.failure = failures
                    .get(record.nearest.as_ref().map_or(0, |nearest| nearest.failure))
                    .cloned();
                record.failures = failures;
            }
            Ok(Ending::Inconclusive(reason)) | Err(Error::Commit(reason)) => {
                record.give_up(Fault::Commit, reason)
            }
            Err(Error::Machine(reason)) => record.give_up(Fault::Machine, reason),
            Err(error) => {
                let _ = std::fs::remove_dir_all(&record.dir);
                let _ = std::fs::remove_dir(&self.folder);
                return Err(match error {
                    Error::Usage(why) => Error::Usage(format!("{}: {why}", trial.scenario.name)),
                    other => other,
                });
            }
        }
        record.matched = record.outcome.meets(record.error.as_deref(), &trial.expected);
        record.seconds = (started.elapsed().as_secs_f64() * 10.0).round() / 10.0;
        if record.dir != Path::new("")
            && let Err(error) = evidence::write_json(&record.dir, evidence::RECORD, &record)
        {
            record.give_up(Fault::Machine, error.to_string());
        }
        Ok(record)
    }

    async fn in_lab(
        &self,
        trial: &Trial,
        conditions: &Conditions,
        evidence: &mut Evidence,
        progress: &Progress,
    ) -> Result<Ending> {
        let id = lab::unique();
        let mut performance = None;
        let work = async {
            let started = Instant::now();
            let prepared = plan::prepare(self, trial, id.clone(), progress).await?;
            evidence.spent("build", started);
            let performance = performance
                .insert(Performance::new(self, trial, conditions, prepared, evidence, progress));
            // Images and toolchains are built once for all trials, so they are not on this one's clock.
            performance.survey().await?;
            let limit = trial.scenario.timeout;
            tokio::time::timeout(limit, performance.perform()).await.machine(format_args!(
                "finish within the time-out of {}",
                text::duration(limit.as_secs_f64())
            ))?
        };
        let ending =
            self.interrupt.run_until_cancelled(work).await.unwrap_or(Err(Error::Interrupted));
        let refused = matches!(ending, Err(Error::Interrupted | Error::Usage(_)));
        if let Some(performance) = performance {
            performance.conclude(!refused, !matches!(ending, Ok(Ending::Passed { .. }))).await;
        }
        if let Some(engine) = self.engine.get().filter(|_| refused || !trial.options.keep) {
            if refused {
                // Docker finishes creating a container even when nobody waits for it any more.
                engine.remove_lab(&id).await.ok();
                tokio::time::sleep(std::time::Duration::from_millis(500)).await;
            }
            // What cannot be removed now is swept when respray next starts.
            engine.remove_lab(&id).await.ok();
        }
        ending
    }
}
