//! `respray compare`, `compare-tiers` and `bench`: one trial, run in several ways.

use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::{Context, UPSTREAM, args, exit};
use crate::error::{Error, Result};
use crate::report::agreement::Agreement;
use crate::report::{comparison, terminal};
use crate::scenario::{Scenario, Tier};
use crate::text;
use crate::trial::{Conditions, Options, Record, Runner, Saved, Trial};
use crate::verdict::Outcome;
use crate::written::Written;

/// The share of results, in percent, on which the tiers must agree.
const AGREEMENT: f64 = 98.0;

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

    /// A cold trial of the same scenario and commit that has already run, and is of this `kind`.
    fn earlier(&self, folder: &Path, kind: &str, is_kind: fn(&Record) -> bool) -> Result<Saved> {
        let saved = Saved::open(folder)?;
        let record = &saved.record;
        let fits = is_kind(record)
            && record.commit == self.trial.revision.commit
            && saved.scenario()?.text == self.trial.scenario.text
            && saved.details.ansible_args.is_empty()
            && !record.checkpoint
            && record.outcome != Outcome::Inconclusive;
        fits.then_some(saved).ok_or_else(|| {
            Error::Usage(format!(
                "{} holds no cold, conclusive {kind} trial of this scenario at this commit",
                folder.display()
            ))
        })
    }

    async fn run_in(&mut self, tier: Tier, conditions: Conditions) -> Result<Saved> {
        self.trial.scenario = Arc::new(Scenario::clone(&self.trial.scenario).in_tier(Some(tier)));
        self.runner.conditions = conditions;
        self.run(&tier.to_string(), cold(false)).await
    }

    /// Returns whether they agree.
    fn compare(&self, fast: &Saved, stock: &Saved) -> Result<bool> {
        let found = comparison::compare(fast, stock)?;
        for difference in &found.differences {
            self.context.meter.out(&text::printable(&format!("differs: {difference}")));
        }
        if found.differences.is_empty() {
            let (results, verdict) = (found.results, fast.record.verdict());
            self.context
                .meter
                .out(&format!("the same {results} results, failure text and recap: {verdict}"));
            self.context.meter.out(&match (fast.written()?, stock.written()?) {
                (Some(hosts), Some(_)) => {
                    let files: usize = hosts.values().map(Written::len).sum();
                    format!("the same {files} files on the nodes, but for keys and times")
                }
                _ => "the nodes' files were not compared: a trial did not keep them".to_owned(),
            });
        }
        Ok(found.differences.is_empty())
    }
}

fn cold(stock: bool) -> Options {
    Options { stock, fresh: true, ..Options::default() }
}

pub(super) async fn compare(
    context: &Context,
    args: args::Subject,
    stock: Option<PathBuf>,
) -> Result<u8> {
    let subject = Subject::new(context, &args).await?;
    let stock = match stock {
        Some(folder) => subject.earlier(&folder, "stock", |record| record.stock)?,
        None => subject.run("stock", cold(true)).await?,
    };
    let fast = subject.run("fast", cold(false)).await?;
    Ok(if subject.compare(&fast, &stock)? { exit::OK } else { exit::MISMATCH })
}

pub(super) async fn compare_tiers(
    context: &Context,
    args: args::Subject,
    conditions: Conditions,
    real: Option<PathBuf>,
) -> Result<u8> {
    let mut subject = Subject::new(context, &args).await?;
    let real = match real {
        Some(folder) => subject.earlier(&folder, "real", |record| record.real.is_some())?,
        None => subject.run_in(Tier::Real, conditions).await?,
    };
    let (kube_versions, source) =
        (real.details.kube_versions.clone(), real.record.real.as_ref().map(|real| real.source));
    let simulated = subject
        .run_in(Tier::Simulated, Conditions { kube_versions, source, ..Conditions::default() })
        .await?;

    let found = Agreement::between([&simulated.events()?, &real.events()?], ["simulated", "real"]);
    let say = |line: &str| context.meter.out(&text::printable(line));
    for saved in [&real, &simulated] {
        context.meter.err(&terminal::describe(&saved.record));
    }
    found.differences.iter().for_each(|difference| say(&format!("differs: {difference}")));
    let verdicts = [&simulated, &real].map(|saved| saved.record.verdict());
    say(&format!("simulated: {}; real: {}", verdicts[0], verdicts[1]));
    let (same, total, percent) = (found.same, found.total(), found.percent());
    say(&format!("{same} of {total} results have the same status: {percent:.2}%"));
    Ok(if verdicts[0] == verdicts[1] && percent >= AGREEMENT { exit::OK } else { exit::MISMATCH })
}

/// Whichever trial comes first builds the images and the toolchain for all.
fn seconds(saved: &Saved) -> f64 {
    saved.record.seconds - saved.details.seconds["build"]
}

/// Of an even number of trials, this is the slower of the two in the middle.
fn median(trials: &[Saved]) -> &Saved {
    let mut sorted = Vec::from_iter(trials);
    sorted.sort_by(|one, other| seconds(one).total_cmp(&seconds(other)));
    sorted[sorted.len() / 2]
}

fn row(title: &str, trials: &[Saved], stock: &[Saved]) -> String {
    let middle = median(trials);
    let parts = middle.details.seconds.iter().filter(|(on, _)| *on != "build");
    let parts = Vec::from_iter(parts.map(|(on, seconds)| format!("{on} {seconds:.0}")));
    let all = Vec::from_iter(trials.iter().map(|saved| format!("{:.0}", seconds(saved))));
    let all = if all.len() > 1 { format!(" ({})", all.join(", ")) } else { String::new() };
    let (own, ratio) = (seconds(middle), seconds(median(stock)) / seconds(middle));
    format!("| {title} | {own:.0}{all} | {ratio:.1}× | {} |", parts.join(", "))
}

pub(super) async fn bench(
    context: &Context,
    args: args::Subject,
    rounds: NonZeroUsize,
    each: bool,
    mitogen: bool,
) -> Result<u8> {
    let subject = Subject::new(context, &args).await?;
    let (mut fast, mut repeated, mut stock, mut same) = (vec![], vec![], vec![], true);
    // The kinds take turns, so that a change in the machine's load meets each of them.
    for round in 0..rounds.get() {
        fast.push(subject.run("cold", cold(false)).await?);
        repeated.push(subject.run("repeated", Options::default()).await?);
        stock.push(subject.run("stock", cold(true)).await?);
        same &= subject.compare(&fast[round], &stock[round])?;
    }

    let show = |title: &str, trials: &[Saved]| context.meter.out(&row(title, trials, &stock));
    context.meter.out("| trial | seconds | against stock | of which |\n| --- | --- | --- | --- |");
    show("--stock --fresh", &stock);
    show("--fresh", &fast);
    show("repeated", &repeated);
    let versions = repeated[0].details.steps.iter().rev().find_map(|step| step.versions.clone());
    for name in versions.unwrap_or_default().speedups.into_iter().filter(|_| each) {
        let title = format!("repeated, without {name}");
        let options = Options { speedups_off: vec![name], ..Options::default() };
        show(&title, &[subject.run(&title, options).await?]);
    }
    if mitogen {
        let saved = subject.run("Mitogen", Options { mitogen, ..cold(true) }).await?;
        show(&format!("stock with Mitogen ({})", saved.record.verdict()), &[saved]);
    }
    Ok(if same { exit::OK } else { exit::MISMATCH })
}
