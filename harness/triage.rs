//! From a drafted scenario to an answer: reproduce it, shrink it, try master, and bisect.

use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::sync::Arc;

use futures_util::future::try_join_all;

use crate::bisect::{self, Answer};
use crate::error::{Error, Result};
use crate::kubespray::{PREVIOUS, Revision};
use crate::scenario::{Definition, Expected, Scenario};
use crate::shrink::{self, End, Output, Refusal, Shrunk};
use crate::trial::{Options, Record, Runner, Trial};
use crate::verdict::Outcome;

pub(crate) const MASTER: &str = "master";
/// How many releases are tried for a passing one, in each direction.
const RELEASES: usize = 4;

pub(crate) struct Request {
    pub draft: Scenario,
    /// The ref that the report says is broken.
    pub reference: String,
    pub jobs: usize,
    /// Where the smallest scenario goes.
    pub path: PathBuf,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Default)]
pub(crate) enum Stage {
    /// A first trial that meets the error is a part of this.
    #[default]
    Shrink,
    Master,
    Bisect,
}

/// Why the last stage that was begun gave no answer.
pub(crate) enum Halt {
    /// The draft's trial, which did not meet the error.
    NotReproduced(Box<Record>),
    /// None of these releases passes.
    NoPassingRelease(Vec<Record>),
    Refused(bisect::Refusal),
    Failed(Error),
}

/// All that the stages have found so far.
#[derive(Default)]
pub(crate) struct Triaged {
    pub stage: Stage,
    pub shrunk: Option<Shrunk>,
    /// The smallest scenario, with an `expect` entry for each ref at which it was seen.
    pub scenario: Option<Definition>,
    pub master: Option<Record>,
    pub answer: Option<Answer>,
    pub halt: Option<Halt>,
}

pub(crate) struct Triage<'a> {
    pub runner: &'a Runner,
    pub request: &'a Request,
    pub shrinking: &'a dyn shrink::Watcher,
    pub searching: &'a dyn bisect::Watcher,
}

impl Triage<'_> {
    /// An error ends the stage that meets it, and what the earlier ones found is kept.
    pub async fn run(&self) -> Triaged {
        let mut found = Triaged::default();
        found.halt =
            self.stages(&mut found).await.unwrap_or_else(|error| Some(Halt::Failed(error)));
        found
    }

    async fn stages(&self, found: &mut Triaged) -> Result<Option<Halt>> {
        let Request { draft, reference, jobs, path } = self.request;
        let repository = &self.runner.repository;
        let broken = repository.resolve(reference).await?;
        let request = shrink::Request {
            scenario: draft.clone(),
            revision: broken.clone(),
            error: draft.errors.keys().next().cloned(),
            keeps_setup: false,
            jobs: *jobs,
            output: Output::new(path)?,
        };
        let shrunk = match shrink::shrink(self.runner, &request, self.shrinking).await? {
            Ok(shrunk) => found.shrunk.insert(shrunk),
            Err(Refusal::DoesNotFail(record) | Refusal::DoesNotPass(record)) => {
                return Ok(Some(Halt::NotReproduced(record)));
            }
        };
        let error = shrunk.error.clone().ok_or(Error::Interrupted)?;
        let scenario = found.scenario.insert(shrunk.best.clone());
        match (shrunk.end, &shrunk.confirmation) {
            (End::Confirmed, _) => {}
            (_, Some(record)) => {
                found.scenario = None;
                return Ok(Some(Halt::NotReproduced(record.clone().into())));
            }
            (_, None) => return Err(Error::Interrupted),
        }
        let save = |scenario: &Definition| request.output.write(scenario, shrink::CONFIRMED);

        found.stage = Stage::Master;
        let master = repository.resolve(MASTER).await?;
        let mut as_run = scenario.clone();
        let at_master = found.master.insert(self.try_at(&mut as_run, &master, &error).await?);
        let has_until = as_run.steps == scenario.steps;
        if has_until {
            *scenario = as_run;
            save(scenario)?;
        }

        found.stage = Stage::Bisect;
        let good =
            self.passing_end(scenario, [&broken, &master], at_master, has_until, &error).await?;
        save(scenario)?;
        let good = match good {
            Ok(good) => good,
            Err(tried) => return Ok(Some(Halt::NoPassingRelease(tried))),
        };
        let search = bisect::Request {
            scenario: Arc::new(scenario.check()?),
            good: good.reference,
            bad: reference.clone(),
            error,
            jobs: *jobs,
            options: Options::default(),
        };
        match bisect::find_commit(self.runner, &search, NonZeroUsize::MIN, self.searching).await? {
            Ok(answer) => {
                let answer = found.answer.insert(answer);
                answer.proof.iter().filter(|_| !answer.flaky).for_each(|seen| note(scenario, seen));
                save(scenario).map(|()| None)
            }
            Err(refusal) => Ok(Some(Halt::Refused(refusal))),
        }
    }

    /// The other end of the search, or else the trials of the releases that did not pass.
    async fn passing_end(
        &self,
        scenario: &mut Definition,
        [broken, master]: [&Revision; 2],
        at_master: &Record,
        has_until: bool,
        error: &str,
    ) -> Result<Result<Revision, Vec<Record>>> {
        let passes = at_master.outcome == Outcome::Success;
        // master may hide a fix by refusing old settings. And without `until`, a search is slow.
        let mut releases = Vec::new();
        if at_master.outcome != Outcome::KnownError && !(passes && has_until) {
            releases = self.releases_after(broken, master).await?;
        }
        if !passes {
            releases.extend(self.releases_before(broken).await?);
        }
        let release = self.first_passing(scenario, releases, error).await?;
        if release.is_ok() || !passes {
            return Ok(release);
        }
        if !has_until {
            *scenario = shrink::to_the_end(scenario);
            note(scenario, at_master);
        }
        Ok(Ok(master.clone()))
    }

    /// Tries the scenario and notes the outcome in it. It loses an `until` that the commit lacks.
    async fn try_at(
        &self,
        scenario: &mut Definition,
        at: &Revision,
        error: &str,
    ) -> Result<Record> {
        let run = async |scenario: &Definition| {
            let trial = Trial {
                scenario: Arc::new(scenario.check()?),
                revision: at.clone(),
                expected: Expected::Error(error.to_owned()),
                options: Options::default(),
            };
            let record = self.runner.run(&trial, &self.searching.progress(&at.reference)).await?;
            self.searching.note(&format!("at {}: {}", at.reference, record.verdict()));
            Ok::<_, Error>(record)
        };
        let mut record = run(scenario).await?;
        if shrink::lacks_until(&record) {
            *scenario = shrink::to_the_end(scenario);
            record = run(scenario).await?;
        }
        note(scenario, &record);
        Ok(record)
    }

    async fn releases_after(&self, broken: &Revision, master: &Revision) -> Result<Vec<Revision>> {
        let repository = &self.runner.repository;
        let tags = repository.releases_between(&broken.commit, &master.commit).await?;
        try_join_all(tags.iter().take(RELEASES).map(|tag| repository.resolve(tag))).await
    }

    /// The nearest first.
    async fn releases_before(&self, broken: &Revision) -> Result<Vec<Revision>> {
        let mut releases = Vec::new();
        while releases.len() < RELEASES {
            let later = releases.last().unwrap_or(broken);
            match self.runner.repository.resolve_step(Some(PREVIOUS), later).await {
                Err(Error::Commit(_)) => break,
                earlier => releases.push(earlier?),
            }
        }
        Ok(releases)
    }

    /// The first of the releases that passes, or else the trials of all.
    async fn first_passing(
        &self,
        scenario: &mut Definition,
        releases: Vec<Revision>,
        error: &str,
    ) -> Result<Result<Revision, Vec<Record>>> {
        let mut tried = Vec::new();
        for release in releases {
            match self.try_at(scenario, &release, error).await? {
                record if record.outcome == Outcome::Success => return Ok(Ok(release)),
                record => tried.push(record),
            }
        }
        Ok(Err(tried))
    }
}

/// Adds an `expect` entry for what was seen. master moves on, so its entry has the commit.
fn note(scenario: &mut Definition, record: &Record) {
    let seen = match (record.outcome, &record.error) {
        (Outcome::Success, _) => Expected::Success,
        (Outcome::KnownError, Some(name)) => Expected::Error(name.clone()),
        _ => return,
    };
    let reference =
        if record.reference == MASTER { &record.commit[..9] } else { &record.reference };
    scenario.expect.insert(reference.to_owned(), seen);
}
