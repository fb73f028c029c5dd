//! Arguments and exit statuses.

mod args;
mod bisect;
mod cases;
mod changes;
mod doctor;
mod drafting;
pub mod exit;
mod filing;
mod hunt;
mod measure;
mod review;
mod run;
mod shrink;
mod signals;
mod triage;
mod upkeep;

use std::process::ExitCode;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use std::time::Duration;

use clap::{CommandFactory, Parser};
use tokio_util::sync::CancellationToken;

use crate::cache::Cache;
use crate::error::{Context as _, Error, Result};
use crate::kubespray::{Repository, UPSTREAM};
use crate::progress::Progress;
use crate::report::meter::Meter;
use crate::trial::Runner;
use args::{Cli, Command};

/// What every command has at hand.
struct Context {
    kubespray: Option<String>,
    meter: Meter,
    interrupt: CancellationToken,
    /// Set once the command may have labs, which take time to remove.
    has_labs: Arc<AtomicBool>,
}

impl Context {
    /// `default` is the repository unless the user names one.
    async fn runner(&self, default: &str) -> Result<Runner> {
        self.has_labs.store(true, Ordering::Relaxed);
        let cache = Cache::from_env()?;
        let repository = self.repository(default, &cache).await?;
        Ok(Runner::new(cache, repository, self.interrupt.clone()))
    }

    /// For a worktree, the checkout in this folder stands in for a named repository that has none.
    async fn runner_for(&self, worktree: bool) -> Result<Runner> {
        let mut runner = self.runner(if worktree { "." } else { UPSTREAM }).await?;
        if worktree && !runner.repository.is_checkout().await? {
            let here = Repository::open(".", &runner.cache, &Progress::silent()).await;
            runner.repository = here.unwrap_or(runner.repository);
        }
        Ok(runner)
    }

    /// Ends the command's trials after that time. The task has finished if it did.
    fn stop_after(&self, limit: Duration) -> tokio::task::JoinHandle<()> {
        let interrupt = self.interrupt.clone();
        tokio::spawn(async move {
            tokio::time::sleep(limit).await;
            interrupt.cancel();
        })
    }

    async fn repository(&self, default: &str, cache: &Cache) -> Result<Repository> {
        let location = self.kubespray.as_deref().unwrap_or(default);
        let progress = self.meter.line("kubespray");
        self.unless_interrupted(Repository::open(location, cache, &progress)).await
    }

    async fn unless_interrupted<T>(&self, work: impl Future<Output = Result<T>>) -> Result<T> {
        self.interrupt.run_until_cancelled(work).await.unwrap_or(Err(Error::Interrupted))
    }
}

/// As `main`, and it follows Docker's contexts.
///
/// # Safety
///
/// No other thread may run yet, since this changes the environment.
pub unsafe fn main_alone() -> ExitCode {
    // SAFETY: The caller has no other thread.
    let _engine = unsafe { crate::lab::endpoint::adopt() };
    main()
}

pub fn main() -> ExitCode {
    // git reads a panic's 101 and a usage error's 2 as "bad", so `probe` must end with neither.
    let probing = std::env::args_os().skip(1).any(|word| word == "probe");
    let cli = match Cli::try_parse() {
        Ok(cli) => cli,
        Err(error) => {
            let _ = error.print();
            return ExitCode::from(match error.use_stderr() {
                false => exit::OK,
                true if probing => exit::PROBE_ABORT,
                true => exit::USAGE,
            });
        }
    };
    let probing = matches!(cli.command, Command::Probe(_));
    let status = std::panic::catch_unwind(|| execute(cli))
        .unwrap_or_else(|_| Err(Error::Machine("this is a bug in respray".into())));
    ExitCode::from(status.unwrap_or_else(|error| {
        Meter::default().err(&format!("error: {error}"));
        if probing { exit::PROBE_ABORT } else { exit::of_error(&error) }
    }))
}

fn execute(cli: Cli) -> Result<u8> {
    let runtime = tokio::runtime::Runtime::new().machine("start threads")?;
    let status = runtime.block_on(async {
        let signalled = crate::interrupt::on_signal();
        let context = Context {
            kubespray: cli.kubespray,
            meter: Meter::default(),
            // A command also cancels this itself, to end its other trials after an error.
            interrupt: signalled.child_token(),
            has_labs: Arc::default(),
        };
        let probing = matches!(cli.command, Command::Probe(_));
        let status = if probing { exit::PROBE_ABORT } else { exit::INTERRUPTED };
        tokio::spawn(signals::enforce(signalled, context.has_labs.clone(), status));
        match cli.command {
            Command::Run(args) => run::run(&context, args).await,
            Command::Bisect(args) => bisect::bisect(&context, args).await,
            Command::Probe(args) => bisect::probe(&context, args).await,
            Command::Shrink(args) => shrink::shrink(&context, args).await,
            Command::Compare { subject, against } => {
                measure::compare(&context, subject, against).await
            }
            Command::CompareTiers { subject, versions, against } => {
                measure::compare_tiers(&context, subject, versions.conditions(), against).await
            }
            Command::Bench { subject, rounds, each, mitogen } => {
                measure::bench(&context, subject, rounds, each, mitogen).await
            }
            Command::Doctor { nodes } => doctor::doctor(&context, nodes.into()).await,
            Command::New(args) => drafting::new(&context, args).await,
            Command::Triage(args) => triage::triage(&context, args).await,
            Command::Report(args) => filing::report(&context, args),
            Command::Review(args) => review::review(&context, args).await,
            Command::Hunt(args) => hunt::hunt(&context, args).await,
            Command::Changes(args) => changes::changes(&context, args),
            Command::Check { scenarios } => upkeep::check(&context, &scenarios),
            Command::List { cases: true, reference, .. } => {
                cases::list(&context, reference.as_deref()).await
            }
            Command::List { labs: true, .. } => upkeep::list_labs(&context).await,
            Command::List { markdown, .. } => upkeep::list(&context, markdown),
            Command::Shell { lab, host, command } => {
                context.unless_interrupted(upkeep::shell(lab.as_deref(), &host, &command)).await
            }
            Command::Clean { lab: Some(lab), .. } => upkeep::clean_lab(&context, &lab).await,
            Command::Clean { all, .. } => upkeep::clean(&context, all).await,
            Command::Coverage { runs } => review::coverage(&context, &runs).await,
            Command::Schema => {
                context.meter.out(crate::scenario::schema().trim_end());
                Ok(exit::OK)
            }
            Command::Completions { shell } => {
                let mut script = Vec::new();
                clap_complete::generate(shell, &mut Cli::command(), "respray", &mut script);
                context.meter.out(&String::from_utf8_lossy(&script));
                Ok(exit::OK)
            }
        }
    });
    // An interrupted download cannot be cancelled, and nothing needs it any more.
    runtime.shutdown_background();
    status
}
