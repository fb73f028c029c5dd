//! `respray compare` and `respray bench`: the speed-ups against stock Ansible.

use std::sync::Arc;

use super::{Context, UPSTREAM, args, exit};
use crate::error::{Error, Result};
use crate::report::{comparison, terminal};
use crate::scenario::Scenario;
use crate::trial::{Options, Runner, Saved, Trial};
use crate::verdict::Outcome;

struct Subject<'a> {
    context: &'a Context,
    runner: Runner,
    trial: Trial,
}

impl<'a> Subject<'a> {
    async fn new(context: &'a Context, args: &args::Subject) -> Result<Self> {
        let scenario = Arc::new(Scenario::find(&args.scenario)?);
        let runner = context.runner(UPSTREAM).await?;
        let revision = runner.repository.resolve(&args.reference).await?;
        let expected = runner.repository.expectation(&scenario.expect, &revision).await?;
        Ok(Self {
            context,
            runner,
            trial: Trial { scenario, revision, expected, options: Options::default() },
        })
    }

    async fn run(&self, name: &str, options: Options) -> Result<Saved> {
        let trial = Trial { options, ..self.trial.clone() };
        let record = self.runner.run(&trial, &self.context.meter.line(name)).await?;
        if record.outcome == Outcome::Inconclusive {
            return Err(Error::Commit(terminal::describe(&record)));
        }
        Saved::open(&record.dir)
    }

    /// Returns whether they agree.
    fn compare(&self, fast: &Saved, stock: &Saved) -> Result<bool> {
        let found = comparison::compare(fast, stock)?;
        for difference in &found.differences {
            self.context.meter.out(&crate::text::printable(&format!("differs: {difference}")));
        }
        if found.differences.is_empty() {
            let (results, verdict) = (found.results, fast.record.verdict());
            self.context
                .meter
                .out(&format!("the same {results} results, failure text and recap: {verdict}"));
        }
        Ok(found.differences.is_empty())
    }
}

fn cold(stock: bool) -> Options {
    Options { stock, fresh: true, ..Options::default() }
}

pub(super) async fn compare(context: &Context, args: args::Subject) -> Result<u8> {
    let subject = Subject::new(context, &args).await?;
    let (fast, stock) =
        (subject.run("fast", cold(false)).await?, subject.run("stock", cold(true)).await?);
    Ok(if subject.compare(&fast, &stock)? { exit::OK } else { exit::MISMATCH })
}

pub(super) async fn bench(
    context: &Context,
    args: args::Subject,
    each: bool,
    mitogen: bool,
) -> Result<u8> {
    let subject = Subject::new(context, &args).await?;
    let fast = subject.run("cold", cold(false)).await?;
    let repeated = subject.run("repeated", Options::default()).await?;
    let used = repeated
        .details
        .steps
        .iter()
        .rev()
        .find_map(|step| step.versions.clone())
        .unwrap_or_default()
        .speedups;
    let mut rows = Vec::new();
    for name in used.into_iter().filter(|_| each) {
        let title = format!("repeated, without {name}");
        rows.push((
            title.clone(),
            subject.run(&title, Options { speedups_off: vec![name], ..Options::default() }).await?,
        ));
    }
    if mitogen {
        let saved = subject.run("Mitogen", Options { mitogen, ..cold(true) }).await?;
        rows.push((format!("stock with Mitogen ({})", saved.record.verdict()), saved));
    }
    let stock = subject.run("stock", cold(true)).await?;
    let same = subject.compare(&fast, &stock)?;

    let baseline = stock.record.seconds;
    context.meter.out("| trial | seconds | against stock | of which |\n| --- | --- | --- | --- |");
    for (title, saved) in
        [("--stock --fresh".into(), stock), ("--fresh".into(), fast), ("repeated".into(), repeated)]
            .into_iter()
            .chain(rows)
    {
        let parts: Vec<_> = saved
            .details
            .seconds
            .iter()
            .map(|(on, seconds)| format!("{on} {seconds:.0}"))
            .collect();
        let seconds = saved.record.seconds;
        context.meter.out(&format!(
            "| {title} | {seconds:.0} | {:.1}× | {} |",
            baseline / seconds,
            parts.join(", ")
        ));
    }
    Ok(if same { exit::OK } else { exit::MISMATCH })
}
