//! `respray shrink`.

use super::{Context, UPSTREAM, args, exit};
use crate::error::Result;
use crate::progress::Progress;
use crate::report::shrinking;
use crate::scenario::{Expected, Scenario};
use crate::shrink::{self, End, Output, Refusal, Request, Size, Watcher};
use crate::trial::Record;
use crate::verdict::Outcome;
use crate::{bisect, text};

impl Watcher for Context {
    fn progress(&self, trial: usize) -> Progress {
        self.meter.line(&format!("trial {trial}"))
    }

    fn tried(&self, trial: usize, size: Size, record: &Record) {
        let (reference, verdict) = (&record.reference, record.verdict());
        self.meter.err(&format!("trial {trial}, {size}, at {reference}: {verdict}"));
    }

    fn improved(&self, size: Size) {
        self.meter.err(&format!("saved the smallest so far: {size}"));
    }
}

pub(super) async fn shrink(context: &Context, args: args::Shrink) -> Result<u8> {
    let scenario = Scenario::find(&args.scenario)?;
    let error = match (args.error.as_deref(), scenario.expect.get(&args.reference)) {
        (None, Some(Expected::Error(name))) => Some(name.clone()),
        (None, _) if scenario.errors.is_empty() => None,
        (asked, _) => Some(bisect::choose_error(&scenario, asked)?),
    };
    let output = Output::new(&args.output)?;
    let mut runner = context.runner(UPSTREAM).await?;
    runner.conditions = args.versions.conditions();
    let revision = context.unless_interrupted(runner.repository.resolve(&args.reference)).await?;
    let request =
        Request { scenario, revision, error, keeps_setup: false, jobs: args.jobs.get(), output };
    let timer = args.limit.map(|limit| context.stop_after(limit));
    let shrunk = match shrink::shrink(&runner, &request, context).await? {
        Ok(shrunk) => shrunk,
        Err(refusal) => {
            context.meter.err(&shrinking::describe_refusal(&refusal));
            let (Refusal::DoesNotFail(record) | Refusal::DoesNotPass(record)) = refusal;
            return Ok(status_of(&record));
        }
    };
    let summary = text::printable(&shrinking::describe(&shrunk, &args.output));
    if args.json {
        context.meter.err(&summary);
        context.meter.out(&serde_json::json!(shrunk).to_string());
    } else {
        context.meter.out(&summary);
    }
    Ok(match shrunk.end {
        End::Confirmed => exit::OK,
        End::NotConfirmed => shrunk.confirmation.as_ref().map_or(exit::MISMATCH, status_of),
        End::Stopped if timer.is_some_and(|timer| timer.is_finished()) => exit::INCONCLUSIVE,
        End::Stopped => exit::INTERRUPTED,
    })
}

/// For a trial that did not give what was needed of it.
fn status_of(record: &Record) -> u8 {
    if record.outcome == Outcome::Inconclusive { exit::INCONCLUSIVE } else { exit::MISMATCH }
}
