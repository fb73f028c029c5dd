//! Running each chosen scenario at both commits, until all has run or something has broken.

use std::sync::{Arc, Mutex};

use super::choice::{Candidate, Chooser};
use super::coverage::{Coverage, Ran};
use super::judge::{self, Side, Verdict};
use super::patience::Patience;
use super::recipe::CLUSTER;
use super::targets::{Finder, Inert};
use super::{Pair, Request, Review, Watcher};
use crate::error::{Error, Result};
use crate::kubespray::{PREVIOUS, Revision};
use crate::playbooks::{Kind, Outline};
use crate::scenario::definition::{Signature, Step};
use crate::scenario::tree::Tree;
use crate::scenario::{Definition, Expected};
use crate::trial::{self, Conditions, Event, Options, Record, Runner, Saved, Trial};
use crate::verdict::{Failure, Fault, Outcome};

const ERROR: &str = "regression";
const UNSETTLED: &str = "another minor's program had a part, and the review was stopped before it had ruled that out; give it more time with --for";

struct Driver<'a> {
    runner: &'a Runner,
    request: &'a Request,
    watcher: &'a dyn Watcher,
    base: &'a Tree,
}

/// Reads the change, and hands it to `work`.
async fn with_change<T>(
    runner: &Runner,
    request: &Request,
    work: impl AsyncFnOnce(Chooser<'_>, Vec<Inert>, &Tree) -> Result<T>,
) -> Result<T> {
    let (repository, Request { base, revision, .. }) = (&runner.repository, request);
    let diff = repository.diff(base, revision).await?;
    let (base, tree) = (repository.tree(base).await?, repository.tree(revision).await?);
    let (outline, coverage) = (Outline::new(&tree), Coverage::built_in());
    let (targets, inert) = Finder { outline: &outline, base: &base }.find(&diff);
    let chooser = Chooser::new(&outline, &coverage, targets);
    work(chooser.with_variations(&Outline::new(&base), &diff), inert, &base).await
}

/// The scenarios that a review would run if each reached what it should, and what it would leave.
pub(crate) async fn plan(runner: &Runner, request: &Request) -> Result<(Vec<Definition>, Review)> {
    with_change(runner, request, async |mut chooser, inert, _| {
        let mut chosen = Vec::new();
        while let Some(candidate) = chooser.next() {
            chooser.assume(&candidate);
            chosen.push(candidate.definition);
        }
        Ok((chosen, conclude(request, &chooser, inert, Vec::new())))
    })
    .await
}

pub(crate) async fn review(
    runner: &Runner,
    request: &Request,
    watcher: &dyn Watcher,
) -> Result<Review> {
    with_change(runner, request, async |mut chooser, inert, base| {
        let driver = Driver { runner, request, watcher, base };
        let mut pairs = Vec::new();
        let stopped = match driver.run(&mut chooser, &mut pairs).await {
            Err(Error::Interrupted) => !chooser.is_varying(),
            other => other.map(|()| false)?,
        };
        Ok(Review { stopped, ..conclude(request, &chooser, inert, pairs) })
    })
    .await
}

fn conclude(request: &Request, chooser: &Chooser, inert: Vec<Inert>, pairs: Vec<Pair>) -> Review {
    let mut review = Review {
        base: request.base.commit.clone(),
        commit: request.revision.commit.clone(),
        dirty: request.revision.is_edited(),
        inert: inert.into_iter().map(|Inert { path, reason }| (path, reason)).collect(),
        ..Review::default()
    };
    for pair in pairs {
        match pair.verdict {
            Verdict::Regression => review.regressions.push(pair),
            Verdict::Fixed => review.fixed.push(pair),
            _ => review.others.push(pair),
        }
    }
    let numbered = Vec::from_iter(chooser.targets.iter().enumerate());
    for parts in numbered.chunk_by(|(_, one), (_, other)| one.path == other.path) {
        let path = &parts[0].1.path;
        let has_run = parts.iter().any(|&(at, _)| chooser.has_run(at));
        if has_run { &mut review.covered } else { &mut review.uncovered }.push(path.clone());
        for (at, target) in parts {
            let gap = chooser.gap(*at).map(|why| format!("{}: {why}", target.part));
            gap.into_iter().for_each(|gap| review.gaps.entry(path.clone()).or_default().push(gap));
        }
    }
    if chooser.targets.iter().any(|target| target.part.contains("checksum")) {
        review
            .notes
            .push("The lab blanks download checksums, so their values were not checked.".into());
    }
    if review.regressions.is_empty() {
        let untried = chooser.variations.iter().map(|one| &one.condition);
        review.notes.extend(untried.map(|one| format!("No trial passed with `{one}`.")));
    }
    review
}

/// Moves to `steps` what `setup` runs at the tested commit, so that it is judged and recorded too.
///
/// A build that the change spares goes in `setup`, where commits may share its checkpoint. The
/// checkpoint's key decides whether they do.
fn all_under_test(candidate: &Candidate, spares_the_build: bool) -> Definition {
    let mut definition = candidate.definition.clone();
    // A restore is a reboot, which an author who wrote no `setup` has not asked for.
    let may_reboot = candidate.recipe.is_some() || !definition.setup.is_empty();
    let is_foreign = |step: &Step| matches!(step, Step::Run(run) if run.reference.is_some());
    let kept = definition.setup.iter().rposition(is_foreign).map_or(0, |last| last + 1);
    let moved = definition.setup.split_off(kept);
    definition.steps.splice(..0, moved);
    let is_build = matches!(&definition.steps[..], [Step::Run(first), _, ..]
        if kept == 0 && first.command.split_whitespace().next() == Some(CLUSTER));
    if spares_the_build && may_reboot && is_build {
        definition.setup.push(definition.steps.remove(0));
    }
    // The two commits are compared with each other, and not with what the scenario knows.
    (definition.errors, definition.expect) = Default::default();
    definition
}

impl Driver<'_> {
    async fn run(&self, chooser: &mut Chooser<'_>, pairs: &mut Vec<Pair>) -> Result<()> {
        let mut named = self.request.scenarios.iter();
        // Later trials would mostly meet the same regression again.
        while pairs.last().is_none_or(|pair| pair.verdict != Verdict::Regression) || named.len() > 0
        {
            let candidate = match named.next() {
                Some(scenario) => {
                    Candidate { definition: scenario.definition()?, recipe: None, aims: [].into() }
                }
                None if !self.request.scenarios.is_empty() => break,
                None => match chooser.next() {
                    Some(candidate) => candidate,
                    None => break,
                },
            };
            let definition = all_under_test(&candidate, chooser.spares_the_build());
            let definition = self.pin_previous(definition).await?;
            let mut pair = self.compare(&definition).await?;
            pair.is_variation = chooser.is_varying();
            if pair.verdict == Verdict::Regression {
                let made = candidate.recipe.iter().flat_map(|recipe| recipe.demands.set.keys());
                pair.doubt = self.half_configured(&pair, &Vec::from_iter(made), chooser.outline());
                if pair.doubt.is_none() {
                    pair.doubt = match self.by_another_minor(&definition, &mut pair).await {
                        Err(Error::Interrupted) => {
                            let (verdict, doubt) = (Verdict::Unknown, Some(UNSETTLED.into()));
                            pairs.push(Pair { verdict, doubt, is_variation: false, ..pair });
                            return Err(Error::Interrupted);
                        }
                        doubt => doubt?,
                    };
                }
                match pair.doubt {
                    Some(_) => pair.verdict = Verdict::Unknown,
                    None => pair.file = Some(self.save(&definition, &pair)?),
                }
            }
            let source = pair.failure.as_ref().and_then(|failure| failure.source.as_deref());
            if let (Verdict::BothFail, Some(source)) = (pair.verdict, source) {
                chooser.note_refusal(&candidate.aims, source);
            }
            if pair.with_change.outcome != Outcome::Inconclusive && pair.doubt.is_none() {
                let saved = Saved::open(&pair.with_change.dir)?;
                chooser.learn(&definition, &Ran::of(&saved, chooser.outline())?);
            }
            if pair.with_change.outcome == Outcome::Success || pair.verdict == Verdict::Regression {
                chooser.note_settings(&definition);
            }
            pairs.push(pair);
        }
        Ok(())
    }

    /// Both commits start from one release, even if one was tagged between them.
    async fn pin_previous(&self, mut definition: Definition) -> Result<Definition> {
        for run in definition.runs_mut().filter(|run| run.reference.as_deref() == Some(PREVIOUS)) {
            let previous = self.runner.repository.resolve_step(Some(PREVIOUS), &self.request.base);
            run.reference = Some(previous.await?.reference);
        }
        Ok(definition)
    }

    /// The machine's trouble gets one more try. `is_enough` may end the trial at an event.
    async fn trial(
        &self,
        definition: &Definition,
        revision: &Revision,
        versions: &[String],
        is_enough: impl Fn(Event) -> bool + Clone + Send + Sync + 'static,
    ) -> Result<Record> {
        let trial = Trial {
            scenario: Arc::new(definition.check()?),
            revision: revision.clone(),
            expected: Expected::Success,
            options: Options::default(),
        };
        let conditions = Conditions {
            kube_versions: versions.to_vec(),
            records_changes: true,
            is_base: revision.tree == self.request.base.tree,
            ..Conditions::default()
        };
        let attempt = async || {
            let progress =
                self.watcher.progress(&format!("{}::{}", definition.name, revision.reference));
            let (enough, is_enough) = (conditions.enough.clone(), is_enough.clone());
            let reader = Arc::new(move |event: Event| {
                trial::tell(event, &progress);
                if is_enough(event) {
                    enough.cancel();
                }
            });
            let record = self.runner.watch(&trial, &conditions, reader).await?;
            self.watcher.tried(&record);
            Ok(record)
        };
        match attempt().await? {
            record if record.fault == Some(Fault::Machine) => attempt().await,
            record => Ok(record),
        }
    }

    async fn compare(&self, definition: &Definition) -> Result<Pair> {
        let Request { base, revision, jobs, .. } = self.request;
        let patience = Arc::new(Mutex::new(Patience::default()));
        let with_change = async {
            let record = self.trial(definition, revision, &[], |_| false).await?;
            if let Some(failure) = judge::failure_of(&record) {
                patience.lock().expect("no holder panics").change_failed(failure);
            }
            Ok::<_, Error>(record)
        };
        let patience = patience.clone();
        let at_base = self.trial(definition, base, &[], move |event| {
            patience.lock().expect("no holder panics").runs_out_at(event)
        });
        // Both end, and so remove their labs, before an error is passed on.
        let (with_change, at_base) = match *jobs > 1 {
            true => tokio::join!(with_change, at_base),
            false => (with_change.await, at_base.await),
        };
        let (at_base, with_change) = (at_base?, with_change?);
        let events = |record: &Record| {
            Saved::open(&record.dir).and_then(|saved| saved.events()).unwrap_or_default()
        };
        let verdict = judge::judge(
            &Side { record: &at_base, events: &events(&at_base) },
            &Side { record: &with_change, events: &events(&with_change) },
        );
        let failure =
            judge::failure_of(if verdict == Verdict::Fixed { &at_base } else { &with_change });
        let scenario = definition.name.clone();
        let (doubt, file, is_variation) = Default::default();
        Ok(Pair { scenario, verdict, failure, doubt, file, at_base, with_change, is_variation })
    }

    /// A new feature that respray has only turned on may rightly ask for more settings.
    fn half_configured(&self, pair: &Pair, made: &[&String], outline: &Outline) -> Option<String> {
        let failure = pair.failure.as_ref()?;
        let task = failure.source.as_deref().and_then(|source| outline.at(source));
        let is_refusal = task.is_some_and(|task| task.kind == Kind::Task { refuses: true });
        let is_new = |name: &&&String| !self.base.code().any(|text| text.contains(name.as_str()));
        let is_named = |name: &&&String| {
            task.is_some_and(|task| {
                task.conditions.concat().contains(name.as_str())
                    || task.text.contains(name.as_str())
            })
        };
        let lacks_setting = is_refusal || failure.message.contains("is undefined");
        let name = made
            .iter()
            .find(|name| is_new(name) && lacks_setting || is_refusal && is_named(name))?;
        Some(format!(
            "respray set {name} to reach the change, and kubespray may rightly ask for more with it"
        ))
    }

    /// Tries the change at the Kubernetes release that did run, where another minor's refused it.
    async fn by_another_minor(
        &self,
        definition: &Definition,
        pair: &mut Pair,
    ) -> Result<Option<String>> {
        let others = &pair.with_change.findings.other_minor;
        let Some(program) = others.iter().find(|one| one.name.starts_with("kube")).cloned() else {
            return Ok(None);
        };
        let versions = std::slice::from_ref(&program.version);
        let record = self.trial(definition, &self.request.revision, versions, |_| false).await?;
        let task = |failure: Option<&Failure>| failure.map(|failure| failure.task.clone());
        if task(judge::failure_of(&record).as_ref()) == task(pair.failure.as_ref()) {
            // It has failed there too, so only what still stood in leaves a doubt.
            pair.with_change.findings.other_minor = record.findings.other_minor;
        }
        Ok((record.outcome == Outcome::Success).then(|| {
            let (name, asked, version) = (&program.name, &program.asked, &program.version);
            format!("{name} {version} refused what was written for {asked}, and with kube_version {version} it passes")
        }))
    }

    fn save(&self, definition: &Definition, pair: &Pair) -> Result<std::path::PathBuf> {
        let Request { base, revision, .. } = self.request;
        let mut saved = definition.clone();
        let signature =
            |one: &Failure| Signature::of_failure(one.task.as_deref(), None, &one.message);
        let mut signatures = Vec::from_iter(pair.with_change.failures.iter().map(signature));
        signatures.dedup();
        if pair.at_base.matched {
            saved.expect.insert(base.commit.clone(), Expected::Success);
        }
        if !signatures.is_empty() {
            saved.errors.insert(ERROR.into(), signatures);
            // No ref names a worktree's edits.
            let name = [&revision.reference, &revision.commit]
                [usize::from(!revision.reference.starts_with("pull/"))];
            saved.expect.extend(
                (!revision.is_edited()).then(|| (name.clone(), Expected::Error(ERROR.into()))),
            );
        }
        let path = pair.with_change.dir.join(ERROR).join(format!("{}.yml", definition.name));
        saved.save(&path).map(|()| path)
    }
}
