//! Scenarios as `cargo test` tests: one for each `expect` entry, named `SCENARIO::REF`.

use std::io::Write;
use std::path::Path;
use std::process::ExitCode;
use std::sync::Arc;

use libtest_mimic::{Arguments, Completion, Failed, Trial as Test};
use tokio::sync::OnceCell;

use crate::api::{RUNTIME, Settings};
use crate::cache::Cache;
use crate::error::{Error, Result};
use crate::interrupt;
use crate::lab::Engine;
use crate::progress::Progress;
use crate::report::terminal;
use crate::scenario::Scenario;
use crate::trial::{Options, Runner, Trial};

static RUNNER: OnceCell<Result<Runner>> = OnceCell::const_new();

/// The whole `main` of a test target with `harness = false`.
///
/// Scenarios that are not `quick` are ignored unless asked for. Without Docker or kubespray the
/// tests are reported as ignored, or fail if `RESPRAY_STRICT=1`. `RESPRAY_STOCK=1` is `--stock`.
///
/// ```no_run
/// fn main() -> std::process::ExitCode {
///     respray::suite::main("scenarios")
/// }
/// ```
pub fn main(folder: impl AsRef<Path>) -> ExitCode {
    let folder = folder.as_ref();
    let broken = |name: String, error: Error| vec![Test::test(name, move || Err(error.into()))];
    let tests = match Scenario::files_in(folder) {
        Ok(paths) if paths.is_empty() => broken(
            "scenarios".into(),
            Error::Usage(format!("{} has no scenario", folder.display())),
        ),
        Ok(paths) => paths
            .iter()
            .flat_map(|path| match Scenario::load(path) {
                Ok(scenario) => tests_of(&Arc::new(scenario)),
                Err(error) => broken(
                    path.file_stem().unwrap_or_default().to_string_lossy().into_owned(),
                    error,
                ),
            })
            .collect(),
        Err(error) => broken("scenarios".into(), error),
    };
    run(tests, kubespray)
}

/// Runs tests that need something which `available` looks for, two at a time unless told otherwise.
pub fn run(tests: Vec<Test>, available: impl FnOnce() -> Result<()>) -> ExitCode {
    let _engine = crate::lab::endpoint::adopt_if_alone();
    let mut arguments = Arguments::from_args();
    arguments.test_threads.get_or_insert(2);
    // nextest takes any test that exits with 0 as passed, so it must learn of ignored ones from the list.
    let listed_for_nextest = arguments.list && std::env::var_os("NEXTEST").is_some();
    let missing =
        if listed_for_nextest && !is_set("RESPRAY_STRICT") { available().err() } else { None };
    if let Some(error) = &missing {
        let _ = writeln!(std::io::stderr(), "ignoring these tests: {error}");
    }
    let tests = tests
        .into_iter()
        .map(|test| if missing.is_some() { test.with_ignored_flag(true) } else { test });
    libtest_mimic::run(&arguments, tests.collect()).exit_code()
}

/// How a test ends that cannot run: as ignored with the reason, or as failed where that is asked for.
pub fn not_run(why: &Error) -> Result<Completion, Failed> {
    if is_set("RESPRAY_STRICT") || std::env::var_os("NEXTEST").is_some() {
        return Err(format!("not run: {why}").into());
    }
    Ok(Completion::ignored_with(crate::text::fold(&why.to_string())))
}

/// Fails with the reason if Docker is out of reach.
pub fn docker() -> Result<()> {
    RUNTIME.block_on(async { Engine::connect(&Cache::from_env()?).await.map(drop) })
}

/// Fails with the reason if Docker or kubespray is out of reach.
pub fn kubespray() -> Result<()> {
    RUNTIME.block_on(runner()).map(drop)
}

fn is_set(variable: &str) -> bool {
    std::env::var(variable).is_ok_and(|value| value == "1")
}

async fn runner() -> Result<&'static Runner> {
    let open = async || {
        Engine::connect(&Cache::from_env()?).await?;
        Settings::default().runner(interrupt::on_signal()).await
    };
    RUNNER.get_or_init(open).await.as_ref().map_err(Error::clone)
}

fn tests_of(scenario: &Arc<Scenario>) -> Vec<Test> {
    let test = |(reference, expected): (&String, &crate::scenario::Expected)| {
        let (scenario, reference, expected) =
            (scenario.clone(), reference.clone(), expected.clone());
        let (name, slow) = (format!("{}::{reference}", scenario.name), !scenario.quick);
        let run = async move {
            let runner = match runner().await {
                Err(why @ Error::Machine(_)) => return not_run(&why),
                other => other?,
            };
            let revision = runner.repository.resolve(&reference).await?;
            let options = Options { stock: is_set("RESPRAY_STOCK"), ..Options::default() };
            let record = runner
                .run(&Trial { scenario, revision, expected, options }, &Progress::silent())
                .await?;
            if record.matched {
                Ok(Completion::Completed)
            } else {
                Err(terminal::describe(&record).into())
            }
        };
        Test::ignorable_test(name, move || RUNTIME.block_on(run)).with_ignored_flag(slow)
    };
    scenario.expect.iter().map(test).collect()
}
