//! Feeding the search with trials, from a first guess to a confirmed result.

use std::mem::discriminant;

use futures_util::future::join_all;

use super::guesses::Guesses;
use super::parts::{self, Part};
use super::search::{Parts, Search};
use super::trials::Trials;
use super::{End, Refusal, Remaining, Request, Shrunk, Size, Watcher, Without, aim, lacks_until};
use crate::error::{Error, Result};
use crate::kubespray::Revision;
use crate::scenario::tree::Tree;
use crate::scenario::{Definition, Expected, Scenario};
use crate::trial::{Options, Record, Runner, Saved};
use crate::verdict::Outcome;

const UNFINISHED: &str =
    "The smallest that `respray shrink` had found so far. It is not confirmed.";
pub(crate) const CONFIRMED: &str = "Made by `respray shrink`, and confirmed with --stock --fresh.";

struct Driver<'a> {
    request: &'a Request,
    watcher: &'a dyn Watcher,
    trials: Trials<'a>,
    /// What parts are taken out of.
    base: Definition,
    parts: Vec<Part>,
    removed: Parts,
    /// What the output holds.
    best: Definition,
    error: Option<String>,
    has_met_error: bool,
    passing: Option<Revision>,
    /// Each smaller scenario is tried at the passing ref too, and not only the last.
    checks_each: bool,
    has_passed: bool,
    confirmation: Option<Record>,
}

pub(crate) async fn shrink(
    runner: &Runner,
    request: &Request,
    watcher: &dyn Watcher,
) -> Result<Result<Shrunk, Refusal>> {
    let base = request.output.adopt(request.scenario.definition()?)?;
    let passing = match aim::passing_ref(&base, &request.revision.reference) {
        Some(reference) => Some(runner.repository.resolve(&reference).await?),
        None => None,
    };
    let archive = runner.repository.archive(&request.revision).await?;
    let (tree, before) = (Tree::read(&archive)?, Size::of(&base));
    request.output.write(&base, UNFINISHED)?;
    let mut driver = Driver {
        request,
        watcher,
        trials: Trials::new(runner, watcher),
        best: base.clone(),
        base,
        parts: Vec::new(),
        removed: Parts::new(),
        error: request.error.clone(),
        has_met_error: false,
        passing: passing.filter(|passing| passing.commit != request.revision.commit),
        checks_each: false,
        has_passed: false,
        confirmation: None,
    };
    let end = match driver.run(&tree).await {
        Ok(Ok(end)) => end,
        Err(Error::Interrupted) => End::Stopped,
        Ok(Err(refusal)) => {
            request.output.remove();
            return Ok(Err(refusal));
        }
        Err(error) => {
            if !driver.has_met_error {
                request.output.remove();
            }
            return Err(error);
        }
    };
    Ok(Ok(driver.conclude(end, before)))
}

impl Driver<'_> {
    async fn run(&mut self, tree: &Tree) -> Result<Result<End, Refusal>> {
        let (revision, given) = (&self.request.revision, self.base.clone());
        let options = &Options::default();
        if self.error.is_none() {
            let record =
                self.trials.run_valid(&given, revision, options, &Expected::Success).await?;
            self.error = aim::name_failure(&mut self.base, &record);
            if self.error.is_none() {
                return Ok(Err(Refusal::DoesNotFail(record.into())));
            }
        }
        aim::at_error(
            &mut self.base,
            self.error.as_deref().unwrap_or_default(),
            &revision.reference,
        );
        let aimed = self.base.clone();
        loop {
            self.base = aimed.clone();
            let record = match self.open(tree).await? {
                Ok(record) => record,
                Err(refusal) => return Ok(Err(refusal)),
            };
            self.search(tree, &record).await?;
            match self.try_passing(&self.best).await? {
                Some((passed, record)) if record.matched => {
                    (self.best, self.has_passed) = (passed, true);
                    self.best.expect.insert(record.reference, Expected::Success);
                    self.request.output.write(&self.best, UNFINISHED)?;
                    break;
                }
                // Somewhere on the way it became another bug. The trials so far are kept.
                Some(_) if !self.checks_each => self.checks_each = true,
                Some((_, record)) => return Ok(Err(Refusal::DoesNotPass(record.into()))),
                None => break,
            }
        }
        let stock = Options { stock: true, fresh: true, ..Options::default() };
        let record = self.trials.run_valid(&self.best, revision, &stock, &self.expected()).await?;
        if !self.confirmation.insert(record).matched {
            return Ok(Ok(End::NotConfirmed));
        }
        self.request.output.write(&self.best, CONFIRMED)?;
        Ok(Ok(End::Confirmed))
    }

    fn expected(&self) -> Expected {
        Expected::Error(self.error.clone().unwrap_or_default())
    }

    fn removable(&self, scenario: &Scenario) -> Vec<Part> {
        let kept = if self.request.keeps_setup { self.base.setup.len() } else { 0 };
        let mut parts = parts::of(&self.base, scenario);
        parts.retain(|part| !matches!(part, Part::Step { index, .. } if *index < kept));
        parts
    }

    fn without(&self, removed: &Parts) -> Option<Definition> {
        parts::without(&self.base, &Vec::from_iter(removed.iter().map(|&at| &self.parts[at])))
    }

    /// Finds a first scenario that meets the error. The original is the last one to be tried.
    async fn open(&mut self, tree: &Tree) -> Result<Result<Record, Refusal>> {
        let (scenario, revision) = (self.base.check()?, &self.request.revision);
        self.parts = self.removable(&scenario);
        let guesses = Guesses { original: &self.base, parts: &self.parts, tree };
        for removed in guesses.openings(&scenario) {
            let Some(record) = self.still_fails(&removed).await? else { continue };
            let gone: Vec<_> = removed.iter().map(|&at| self.parts[at].clone()).collect();
            let failure = record.failure.clone().unwrap_or_default();
            aim::at_step(&mut self.base, &failure);
            self.parts = self.removable(&self.base.check()?);
            let removed = (0..self.parts.len()).filter(|&at| gone.contains(&self.parts[at]));
            self.improve(removed.collect())?;
            let short = aim::at_task(&self.base, &failure);
            let whole = std::mem::replace(&mut self.base, short);
            match self.still_fails(&self.removed).await {
                Ok(Some(_)) => self.improve(self.removed.clone())?,
                other => {
                    self.base = whole;
                    other?;
                }
            }
            return Ok(Ok(record));
        }
        let (options, expected) = (&Options::default(), &self.expected());
        let record = self.trials.run_valid(&self.base, revision, options, expected).await?;
        Ok(Err(match self.try_passing(&self.base).await {
            _ if !record.matched => Refusal::DoesNotFail(record.into()),
            passing => Refusal::DoesNotPass(passing?.map_or(record, |(_, record)| record).into()),
        }))
    }

    /// `first` is the trial that `open` found.
    async fn search(&mut self, tree: &Tree, first: &Record) -> Result<()> {
        let guesses = Guesses { original: &self.base, parts: &self.parts, tree };
        let mut chunks = vec![guesses.unread(&Saved::open(&first.dir)?)?];
        let numbers = Vec::from_iter(0..self.parts.len());
        let kinds =
            numbers.chunk_by(|&a, &b| discriminant(&self.parts[a]) == discriminant(&self.parts[b]));
        // Later hosts go first, since kubespray gives the first of a group a part of its own.
        chunks.extend(kinds.map(|kind| kind.iter().rev().copied().collect()));
        let mut search = Search::new(self.parts.len(), self.removed.clone(), chunks);
        loop {
            let sets = search.next(self.request.jobs);
            if sets.is_empty() {
                return Ok(());
            }
            // Every trial ends, and so removes its lab, before an error is passed on.
            let tried = join_all(sets.iter().map(|set| self.still_fails(set))).await;
            search.learn(&Vec::from_iter(tried.iter().map(|one| matches!(one, Ok(Some(_))))));
            self.improve(search.removed().clone())?;
            tried.into_iter().try_for_each(|one| one.map(drop))?;
        }
    }

    fn improve(&mut self, removed: Parts) -> Result<()> {
        let smaller = self.without(&removed).expect("it has been tried");
        if !self.has_met_error || smaller != self.best {
            self.request.output.write(&smaller, UNFINISHED)?;
            self.watcher.improved(Size::of(&smaller));
        }
        (self.best, self.removed, self.has_met_error) = (smaller, removed, true);
        Ok(())
    }

    /// The trial in which the scenario met the error without these parts, if it did.
    async fn still_fails(&self, removed: &Parts) -> Result<Option<Record>> {
        let Some(smaller) = self.without(removed) else { return Ok(None) };
        let (revision, options) = (&self.request.revision, &Options::default());
        let record = self.trials.run(&smaller, revision, options, &self.expected()).await?;
        let record = record.filter(|record| record.matched);
        if record.is_some() && self.checks_each {
            let passing = self.try_passing(&smaller).await?;
            return Ok(record.filter(|_| passing.is_some_and(|(_, record)| record.matched)));
        }
        Ok(record)
    }

    /// The trial at the passing ref if there is one, and the scenario as it ran there.
    async fn try_passing(&self, definition: &Definition) -> Result<Option<(Definition, Record)>> {
        let Some(passing) = &self.passing else { return Ok(None) };
        let run = async |definition: Definition| {
            let (options, expected) = (&Options::default(), &Expected::Success);
            let record = self.trials.run_valid(&definition, passing, options, expected).await?;
            Ok(Some((definition, record)))
        };
        match run(definition.clone()).await? {
            Some((_, record)) if lacks_until(&record) => run(aim::to_the_end(definition)).await,
            tried => Ok(tried),
        }
    }

    /// What the trials so far say of the best scenario without one more part.
    fn effect(&self, part: usize) -> Option<Without> {
        let Some(smaller) = self.without(&(&self.removed | &Parts::from([part]))) else {
            return Some(Without::Invalid);
        };
        if Some(&smaller) == self.without(&self.removed).as_ref() {
            // It went with another part, as a file's variables do.
            return None;
        }
        Some(match self.trials.known(&smaller, &self.request.revision, &Options::default()) {
            None => Without::Untried,
            Some(None) => Without::Invalid,
            Some(Some(record)) if record.matched && self.checks_each => Without::PassingRefFails,
            Some(Some(record)) if record.matched => Without::Untried,
            Some(Some(record)) if record.outcome != Outcome::Inconclusive => Without::ErrorGone,
            Some(Some(record)) if lacks_until(&record) => Without::ErrorGone,
            Some(Some(_)) => Without::Inconclusive,
        })
    }

    fn conclude(self, end: End, before: Size) -> Shrunk {
        let left =
            (0..self.parts.len()).filter(|at| self.has_met_error && !self.removed.contains(at));
        let remaining = left.filter_map(|at| {
            Some(Remaining { part: self.parts[at].to_string(), without: self.effect(at)? })
        });
        Shrunk {
            end,
            before,
            after: Size::of(&self.best),
            best: self.best.clone(),
            remaining: remaining.collect(),
            error: self.error.filter(|_| self.has_met_error),
            passes_at: self.passing.filter(|_| self.has_passed).map(|passing| passing.reference),
            trials: self.trials.count.get(),
            confirmation: self.confirmation,
        }
    }
}
