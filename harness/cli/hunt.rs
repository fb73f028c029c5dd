//! `respray hunt`.

use super::{Context, UPSTREAM, args, exit};
use crate::error::Result;
use crate::hunt::{self, Finding, Request, Sort, State, Status, Watcher};
use crate::report::hunting;
use crate::scenario::Scenario;
use crate::trial::Saved;

impl Watcher for Context {
    fn sorted(&self, case: &str, sort: Sort, state: &State) {
        self.meter.err(&format!("{case}: {} ({})", hunting::sort(sort), hunting::progress(state)));
    }

    fn report(&self, finding: &Finding, saved: &Saved, twin: Option<&Saved>) -> Result<String> {
        hunting::report(finding, saved, twin)
    }
}

pub(super) async fn hunt(context: &Context, args: args::Hunt) -> Result<u8> {
    let args::Hunt { seed, partition, rediscover, limit: time, output: folder, .. } = args;
    let from = args.from.as_deref().map(Scenario::find).transpose()?;
    let mut runner = context.runner(UPSTREAM).await?;
    runner.conditions = args.versions.conditions();
    let revision = context.unless_interrupted(runner.repository.resolve(&args.reference)).await?;
    let request = Request {
        revision,
        seed,
        partition,
        from,
        rediscover,
        jobs: args.jobs.get(),
        time,
        folder,
    };
    let timer = context.stop_after(time);
    let state = hunt::hunt(&runner, &request, context).await?;
    context.meter.out(&hunting::describe(&state, &request.folder));
    let has_verdict = state.counts().keys().any(|&sort| sort != Sort::Inconclusive);
    Ok(match state.findings.iter().any(|finding| finding.status != Status::FalseAlarm) {
        _ if context.interrupt.is_cancelled() && !timer.is_finished() => exit::INTERRUPTED,
        true => exit::MISMATCH,
        false if has_verdict => exit::OK,
        false => exit::INCONCLUSIVE,
    })
}
