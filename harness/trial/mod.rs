//! One scenario at one commit: from a plan, through a lab, to a record with its evidence.

mod amend;
mod blame;
mod diagnosis;
mod event;
mod evidence;
mod inspection;
mod job;
mod key;
mod kin;
mod limits;
mod narration;
mod open_lab;
mod plan;
mod play;
mod record;
mod recording;
mod saved;
mod setup;
mod steps;
mod stop;
mod supply;
mod survey;
mod task;

use std::path::PathBuf;
use std::sync::Arc;
use std::time::{Instant, SystemTime};

use tokio_util::sync::CancellationToken;

use crate::cache::Cache;
use crate::error::{Error, Result};
use crate::kubespray::{Repository, Revision, Toolchain};
use crate::lab::{self, Engine};
use crate::progress::Progress;
use crate::scenario::{Expected, Scenario, Source};
use crate::verdict::{Cause, StepEnd};
use event::Events;
use evidence::Evidence;
use job::Job;
use stop::Stop;

pub(crate) use crate::lab::payload::version as programs_version;
pub use crate::verdict::Fault;
pub(crate) use event::Reader;
pub use event::{Event, Phase, Position};
pub use evidence::Logged;
pub(crate) use narration::tell;
pub use record::{Details, Findings, Provenance, Record, StepDetails};
pub use saved::Saved;

/// Runs trials. One is enough for a process, and it runs any number at once.
#[doc(hidden)]
#[deprecated = "use `respray::run` or `respray::run_with`"]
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
#[doc(hidden)]
#[deprecated = "use `respray::run` or `respray::run_with`"]
pub struct Trial {
    pub scenario: Arc<Scenario>,
    pub revision: Revision,
    pub expected: Expected,
    pub options: Options,
}

#[derive(Debug, Clone, Default)]
#[doc(hidden)]
#[deprecated = "use `respray::run` or `respray::run_with`"]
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
#[doc(hidden)]
#[deprecated = "use `respray::run` or `respray::run_with`"]
pub struct Conditions {
    /// Such as `1.33.4`. Each step gets the newest that its commit has a checksum for.
    pub kube_versions: Vec<String>,
    /// The real tier's only source. A simulated trial gets its variables, to be compared.
    pub source: Option<Source>,
    /// Keep what each step changes on the nodes, for `respray changes`.
    pub records_changes: bool,
    /// It is what a review compares a change with.
    pub(crate) is_base: bool,
    /// Cancelling it ends the steps. Unlike an interrupt, it leaves a record of how far they came.
    pub(crate) enough: CancellationToken,
}

impl Trial {
    /// `index` counts all steps, `setup` first.
    fn position<'a>(&self, index: usize, title: &'a str) -> Position<'a> {
        let (setup, steps) = (self.scenario.setup.len(), self.scenario.steps.len());
        match self.number(index) {
            Some(number) => Position { in_setup: false, number, of: steps, index, title },
            None => Position { in_setup: true, number: index + 1, of: setup, index, title },
        }
    }

    /// A step's number under `steps`, from its index among all.
    fn number(&self, index: usize) -> Option<usize> {
        index.checked_sub(self.scenario.setup.len()).map(|at| at + 1)
    }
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
        let progress = progress.clone();
        self.watch(trial, conditions, Arc::new(move |event| tell(event, &progress))).await
    }

    /// As `run_under`, and `reader` gets every event.
    pub(crate) async fn watch(
        &self,
        trial: &Trial,
        conditions: &Conditions,
        reader: Reader,
    ) -> Result<Record> {
        let (started, mut record) = (Instant::now(), Record::new(trial));
        let end = match Evidence::create(&self.folder, trial, conditions) {
            Ok(evidence) => {
                let events = &Events::new(evidence, reader.clone());
                let end = Box::pin(Job { runner: self, trial, conditions, events }.run()).await;
                let saved = events.evidence().finish(&mut record);
                saved.map_err(Stop::from).and(end)
            }
            Err(error) => Err(error.into()),
        };
        match end {
            Ok(StepEnd::Passed { partial }) => record.pass(partial),
            Ok(StepEnd::Failed(failures)) => record.fail(&trial.scenario, failures),
            Err(Stop::Inconclusive { cause, place }) => record.give_up(*cause, place),
            Err(Stop::Usage(why)) => {
                return self.discard(&record, Error::Usage(format!("{}: {why}", record.scenario)));
            }
            Err(Stop::Interrupted) => return self.discard(&record, Error::Interrupted),
        }
        record.seconds = (started.elapsed().as_secs_f64() * 10.0).round() / 10.0;
        if let Err(error) = record.save() {
            record.give_up(Cause::Machine { detail: error.to_string() }, None);
        }
        reader(Event::Finished(&record));
        Ok(record)
    }

    fn discard(&self, record: &Record, error: Error) -> Result<Record> {
        let _ = std::fs::remove_dir_all(&record.dir);
        // This fails while the run has other trials, as it should.
        let _ = std::fs::remove_dir(&self.folder);
        Err(error)
    }
}
