//! `respray bisect` and `respray probe`.

use std::sync::Arc;

use super::{Context, UPSTREAM, args, exit, run};
use crate::bisect::{self, Judgement, Request, Watcher};
use crate::error::Result;
use crate::progress::Progress;
use crate::report::terminal;
use crate::scenario::{Expected, Scenario};
use crate::text;
use crate::trial::{Record, Trial};

pub(super) struct Console<'a> {
    pub context: &'a Context,
    pub json: bool,
}

impl Watcher for Console<'_> {
    fn progress(&self, reference: &str) -> Progress {
        self.context.meter.line(reference)
    }

    fn judged(&self, record: &Record, judgement: Judgement, full: bool) {
        let word = format!("{judgement:?}").to_lowercase();
        let why =
            record.reason.as_ref().or(record.failure.as_ref().map(|failure| &failure.message));
        let why = why
            .filter(|_| judgement == Judgement::Skip)
            .map(|why| format!(": {}", text::shorten(&text::fold(why), 200)));
        let kind = if full { "" } else { " (shortened trial)" };
        self.note(&format!(
            "{word:<4} {}{kind}: {}{}",
            record.reference,
            record.verdict(),
            why.unwrap_or_default()
        ));
        if self.json {
            self.context.meter.out(&serde_json::json!(record).to_string());
        }
    }

    fn note(&self, text: &str) {
        self.context.meter.err(text);
    }
}

pub(super) async fn bisect(context: &Context, args: args::Bisect) -> Result<u8> {
    let scenario = Arc::new(args.manner.apply(Scenario::find(&args.scenario)?)?);
    let error = bisect::choose_error(&scenario, args.error.as_deref())?;
    let request = Request {
        scenario,
        good: args.good,
        bad: args.bad,
        error,
        jobs: args.jobs.get(),
        options: args.manner.options(),
    };
    let mut runner = context.runner(UPSTREAM).await?;
    runner.conditions = args.manner.versions.conditions();
    let console = Console { context, json: args.json };
    let answer = match bisect::find_commit(&runner, &request, args.repeat, &console).await? {
        Ok(answer) => answer,
        Err(refusal) => {
            context.meter.err(&terminal::describe_refusal(&refusal));
            return Ok(exit::MISMATCH);
        }
    };
    if args.json {
        context.meter.err(&terminal::describe_bisect(&answer));
        context.meter.out(&serde_json::json!(answer).to_string());
    } else {
        context.meter.out(&terminal::describe_bisect(&answer));
    }
    Ok(if answer.commit.is_some() { exit::OK } else { exit::INCONCLUSIVE })
}

pub(super) async fn probe(context: &Context, args: args::Probe) -> Result<u8> {
    let scenario = Arc::new(args.manner.apply(Scenario::find(&args.scenario)?)?);
    let error = bisect::choose_error(&scenario, args.error.as_deref())?;
    let mut runner = context.runner(".").await?;
    runner.conditions = args.manner.versions.conditions();
    let revision = runner.repository.worktree().await?;
    let mut trial = Trial {
        scenario,
        revision,
        expected: Expected::Error(error.clone()),
        options: args.manner.options(),
    };
    for _ in 0..args.repeat.get() {
        let mut record = runner.run(&trial, &context.meter.line(&trial.scenario.name)).await?;
        let judgement = bisect::judge(&record, &error);
        if let Ok(judgement) = judgement {
            record.set_expected(judgement.expected(&error))?;
        }
        run::show(context, &record, false);
        match judgement? {
            // Chance may lie in `setup`, so the next round runs that again too.
            Judgement::Good => trial.options.fresh = true,
            Judgement::Bad => return Ok(exit::MISMATCH),
            Judgement::Skip => return Ok(exit::PROBE_SKIP),
        }
    }
    Ok(exit::OK)
}
