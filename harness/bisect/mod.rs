//! From a scenario to the commit that broke it, or that fixed it.

mod hints;
mod judge;
pub mod search;

use std::collections::{BTreeSet, HashMap};
use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::time::Instant;

use futures_util::{StreamExt, stream};
use serde::{Deserialize, Serialize};

use crate::cache;
use crate::error::{Error, Result};
use crate::kubespray::{Revision, Summary};
use crate::progress::Progress;
use crate::scenario::Scenario;
use crate::text;
use crate::trial::{Options, Record, Runner, Saved};
use judge::Court;
use search::{Next, Probe, Search, Side};

pub use judge::{Judgement, choose_error, judge};

/// In the folder of each trial that proves the answer.
pub(crate) const FILE: &str = "bisect.json";

pub struct Request {
    pub scenario: Arc<Scenario>,
    pub good: String,
    pub bad: String,
    pub error: String,
    pub jobs: usize,
    /// With `fresh`, no kept result is used either.
    pub options: Options,
}

/// Whoever shows the search as it goes.
pub trait Watcher {
    fn progress(&self, reference: &str) -> Progress;
    fn judged(&self, record: &Record, judgement: Judgement, full: bool);
    fn note(&self, text: &str);
}

#[derive(Debug, Clone, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Answer {
    /// `None` if skips leave several candidates.
    pub commit: Option<String>,
    pub candidates: Vec<String>,
    pub trials: usize,
    pub seconds: f64,
    /// The commit ended the error. Otherwise it brought it.
    pub fix: bool,
    pub error: String,
    /// One for each candidate.
    pub summaries: Vec<Summary>,
    /// The full trials of the commit's parents, then that of the commit.
    pub proof: Vec<Record>,
}

/// A commit that has had its full trial.
#[derive(Clone)]
struct End {
    revision: Revision,
    judgement: Judgement,
    record: Record,
}

struct Driver<'a> {
    court: Court<'a>,
    request: &'a Request,
}

/// The inner error says how the ends differ from what was claimed.
pub async fn bisect(
    runner: &Runner,
    request: &Request,
    watcher: &dyn Watcher,
) -> Result<Result<Answer, String>> {
    let started = Instant::now();
    let court = Court {
        runner,
        options: request.options.clone(),
        error: request.error.clone(),
        watcher,
        trials: 0.into(),
    };
    let driver = Driver { court, request };
    let claims = [(&request.good, Judgement::Good), (&request.bad, Judgement::Bad)];
    let mut revisions = Vec::new();
    for (reference, _) in claims {
        revisions.push(runner.repository.resolve(reference).await?);
    }
    if revisions[0].commit == revisions[1].commit {
        return Err(Error::Usage("--good and --bad are the same commit".into()));
    }
    let ends = driver.all(revisions.into_iter().map(|revision| driver.end(revision))).await?;
    if ends.iter().zip(claims).any(|(end, (_, claim))| end.judgement != claim) {
        let saw = |end: &End| {
            format!(
                "{} gave {}",
                end.revision.reference,
                crate::report::terminal::describe(&end.record)
            )
        };
        let (good, bad, error) = (saw(&ends[0]), saw(&ends[1]), &request.error);
        return Ok(Err(format!("--good must give success and --bad {error}, but:\n{good}\n{bad}")));
    }
    let (older, newer) = driver.order(&ends[0], &ends[1]).await?;
    let mut answer = match driver.search(&older, &newer).await? {
        Ok(answer) => answer,
        refusal => return Ok(refusal),
    };
    answer.seconds = (started.elapsed().as_secs_f64() * 10.0).round() / 10.0;
    let json = serde_json::json!(answer).to_string();
    std::fs::create_dir_all(&runner.folder).ok();
    for folder in answer.proof.iter().map(|record| &record.dir).chain([&runner.folder]) {
        cache::write_whole(&folder.join(FILE), json.as_bytes())?;
    }
    Ok(Ok(answer))
}

impl Driver<'_> {
    /// Lets every trial end, and so remove its lab, before any error is passed on.
    async fn all<T>(
        &self,
        trials: impl Iterator<Item = impl Future<Output = Result<T>>>,
    ) -> Result<Vec<T>> {
        stream::iter(trials)
            .buffered(self.request.jobs)
            .collect::<Vec<_>>()
            .await
            .into_iter()
            .collect()
    }

    async fn end(&self, revision: Revision) -> Result<End> {
        let (judgement, record) =
            self.court.try_commit(&self.request.scenario, revision.clone(), true).await?;
        Ok(End { revision, judgement, record })
    }

    async fn revision(&self, commit: &str) -> Result<Revision> {
        let revision = self.court.runner.repository.resolve(commit).await?;
        Ok(Revision::named(revision, &commit[..9]))
    }

    /// The end to search from, and the end to search towards.
    async fn order(&self, good: &End, bad: &End) -> Result<(End, End)> {
        let bases = self
            .court
            .runner
            .repository
            .merge_bases(&good.revision.commit, &bad.revision.commit)
            .await?;
        let Some(base) = bases.first() else {
            return Err(Error::Usage(
                "--good and --bad share no history; is the clone shallow?".into(),
            ));
        };
        let base = match [good, bad].into_iter().find(|end| end.revision.commit == *base) {
            Some(end) => end.clone(),
            None => {
                self.court.watcher.note(&format!(
                    "neither end descends from the other, so trying their merge base {base:.9}"
                ));
                self.end(self.revision(base).await?).await?
            }
        };
        Ok(match base.judgement {
            Judgement::Good => (base, bad.clone()),
            Judgement::Bad => (base, good.clone()),
            Judgement::Skip => (good.clone(), bad.clone()),
        })
    }

    async fn weigh(
        &self,
        bad: &End,
        good: &End,
        range: &[(String, Vec<String>)],
    ) -> Result<Vec<f64>> {
        let repository = &self.court.runner.repository;
        let (failed, passed) =
            (Saved::open(&bad.record.dir)?.details, Saved::open(&good.record.dir)?.details);
        let read: BTreeSet<_> = failed.files_read.into_iter().chain(passed.files_read).collect();
        let failure = bad.record.failure.clone().unwrap_or_default();
        let task = failed.task_source.unwrap_or_default();
        let mut files: BTreeSet<_> =
            hints::named_files(&task, &read).into_iter().cloned().collect();
        let mut text = format!("{task}\n{}", failure.message);
        for path in &files {
            text += &repository.file(&bad.revision, path).await?.unwrap_or_default();
        }
        files.extend(failure.source.and_then(|source| Some(source.rsplit_once(':')?.0.to_owned())));
        let changes = repository.changes(range).await?;
        Ok(hints::weigh(&hints::Clues { read, files, text }, &changes))
    }

    async fn search(&self, older: &End, newer: &End) -> Result<Result<Answer, String>> {
        let (repository, watcher, scenario) =
            (&self.court.runner.repository, self.court.watcher, &self.request.scenario);
        let fix = newer.judgement == Judgement::Good;
        let (bad, good) = if fix { (older, newer) } else { (newer, older) };

        let range = repository.between(&older.revision.commit, &newer.revision.commit).await?;
        let inside: BTreeSet<_> = range.iter().map(|(commit, _)| commit).collect();
        let boundary: BTreeSet<_> = range
            .iter()
            .flat_map(|(_, parents)| parents)
            .filter(|parent| !inside.contains(parent))
            .collect();
        let commits: Vec<String> = boundary
            .iter()
            .copied()
            .chain(range.iter().map(|(commit, _)| commit))
            .cloned()
            .collect();
        let number: HashMap<_, _> = commits.iter().zip(0..).collect();
        let mut parents = vec![Vec::new(); boundary.len()];
        parents
            .extend(range.iter().map(|(_, own)| own.iter().map(|parent| number[parent]).collect()));

        let mut weights = vec![0.0; boundary.len()];
        weights.extend(self.weigh(bad, good, &range).await?);
        let short = bad
            .record
            .failure
            .as_ref()
            .and_then(|failure| judge::shortened(scenario, &older.revision.commit, failure))
            .map(Arc::new);
        let mut search = Search::new(parents.clone(), boundary.len(), Some(weights));
        let mut records = HashMap::from([(commits.len() - 1, newer.record.clone())]);
        if let Some(&commit) = number.get(&older.revision.commit) {
            search.learn(Probe { commit, full: true }, Side::Old);
            records.insert(commit, older.record.clone());
        }

        let mut pace = (good.record.seconds + bad.record.seconds) / 2.0;
        let (candidates, found) = loop {
            let hinted = search.has_hints();
            let next = search.next(self.request.jobs);
            if hinted && !search.has_hints() {
                watcher.note("the trials disagree with the hints, so going on without them");
            }
            let probes = match next {
                Next::Try(probes) => probes,
                Next::Found(commit) => break (vec![commit], Some(commit)),
                Next::Hidden(candidates) => break (candidates, None),
                Next::Outside(commit) => {
                    let (commit, older, newer) =
                        (&commits[commit], &older.revision.reference, &newer.revision.reference);
                    return Ok(Err(format!(
                        "{commit:.9} is an ancestor of {older} and acts like {newer}; choose an older end"
                    )));
                }
            };
            let (left, suspects) = search.remaining();
            let rounds = (suspects as f64).log(self.request.jobs as f64 + 1.0).ceil() + 1.0;
            watcher.note(&format!(
                "{left} commits left, {suspects} of them suspects; about {} to go",
                text::duration(rounds * pace)
            ));
            let round = Instant::now();
            let try_one = async |probe: Probe| {
                let full = probe.full || short.is_none();
                let scenario = short.as_ref().filter(|_| !full).unwrap_or(scenario);
                let (judgement, record) = self
                    .court
                    .try_commit(scenario, self.revision(&commits[probe.commit]).await?, full)
                    .await?;
                Ok((Probe { full, ..probe }, judgement, record))
            };
            for (probe, judgement, record) in self.all(probes.into_iter().map(try_one)).await? {
                let side = match judgement {
                    Judgement::Skip => Side::Skip,
                    _ if judgement == newer.judgement => Side::New,
                    _ => Side::Old,
                };
                search.learn(probe, side);
                records.extend(probe.full.then_some((probe.commit, record)));
            }
            pace = (pace + round.elapsed().as_secs_f64()) / 2.0;
        };

        let mut summaries = Vec::new();
        for &commit in &candidates {
            summaries.push(repository.summary(&commits[commit]).await?);
        }
        let proof = found
            .iter()
            .flat_map(|commit| parents[*commit].iter().chain([commit]))
            .map(|commit| records[commit].clone());
        Ok(Ok(Answer {
            commit: found.map(|commit| commits[commit].clone()),
            candidates: candidates.iter().map(|&commit| commits[commit].clone()).collect(),
            trials: self.court.trials.load(Ordering::Relaxed),
            seconds: 0.0,
            fix,
            error: self.request.error.clone(),
            summaries,
            proof: proof.collect(),
        }))
    }
}
