//! Running one trial from a program or a test.

use std::sync::{Arc, LazyLock};

use tokio::runtime::Runtime;
use tokio_util::sync::CancellationToken;

use crate::cache::Cache;
use crate::error::Result;
use crate::kubespray::{Repository, UPSTREAM};
use crate::progress::Progress;
use crate::scenario::Scenario;
use crate::trial::{Conditions, Event, Options, Record, Runner, Trial};

/// testcontainers keeps one client for the process, and its connections belong to one runtime.
pub(crate) static RUNTIME: LazyLock<Runtime> =
    LazyLock::new(|| Runtime::new().expect("the system can start threads"));

/// How [`run_with`] runs a trial. Start from `Settings::default()`.
#[derive(Debug, Clone, Default)]
#[non_exhaustive]
pub struct Settings {
    /// A path or URL of the repository. The default is `RESPRAY_KUBESPRAY`, or else upstream.
    pub kubespray: Option<String>,
    /// Plain Ansible, with no speed-up.
    pub stock: bool,
    /// Use no earlier checkpoint.
    pub fresh: bool,
    /// As `--kube-version`.
    pub kube_versions: Vec<String>,
}

impl Settings {
    pub(crate) async fn runner(&self, interrupt: CancellationToken) -> Result<Runner> {
        let cache = Cache::from_env()?;
        let named = self.kubespray.clone().or_else(|| std::env::var("RESPRAY_KUBESPRAY").ok());
        let location = named.as_deref().unwrap_or(UPSTREAM);
        let repository = Repository::open(location, &cache, &Progress::silent()).await?;
        Ok(Runner::new(cache, repository, interrupt))
    }
}

/// Runs the scenario at a ref of kubespray, and blocks until its lab is gone.
///
/// [`Record::matched`] says whether the outcome is what the scenario's `expect` gives for that
/// ref. Trouble in the lab, a missing Docker included, is the outcome `Inconclusive`.
///
/// # Errors
///
/// The scenario or the ref is wrong, or the repository or the cache is out of reach.
pub fn run(scenario: &Scenario, reference: &str) -> Result<Record> {
    run_with(scenario, reference, &Settings::default(), |_| {})
}

/// As [`run`], with settings, and with a function that gets each [`Event`] as it happens.
///
/// The trial waits while that function runs. No signal is caught: if the process is ended, the
/// next respray to start removes the lab.
pub fn run_with(
    scenario: &Scenario,
    reference: &str,
    settings: &Settings,
    on_event: impl Fn(Event) + Send + Sync + 'static,
) -> Result<Record> {
    let work = async || {
        let runner = settings.runner(CancellationToken::new()).await?;
        let revision = runner.repository.resolve(reference).await?;
        let trial = Trial {
            scenario: Arc::new(scenario.clone()),
            expected: runner.repository.expectation(&scenario.expect, &revision).await?,
            revision,
            options: Options { stock: settings.stock, fresh: settings.fresh, ..Options::default() },
        };
        let conditions =
            Conditions { kube_versions: settings.kube_versions.clone(), ..Conditions::default() };
        runner.watch(&trial, &conditions, Arc::new(on_event)).await
    };
    // The caller's thread may belong to another runtime, where tokio refuses to block.
    std::thread::scope(|scope| scope.spawn(|| RUNTIME.block_on(work())).join())
        .unwrap_or_else(|panic| std::panic::resume_unwind(panic))
}
