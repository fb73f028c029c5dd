//! Feeding the search with trials, from the check of its ends to a confirmed answer.

use std::collections::{BTreeSet, HashMap};
use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::time::Instant;

use futures_util::{StreamExt, stream};

use super::search::{Next, Probe, Search, Side};
use super::trials::{CONFIRMATIONS, Trials, Tried};
use super::{Answer, Judgement, Refusal, Request, hints, shorten};
use crate::error::{Error, Result};
use crate::kubespray::Revision;
use crate::text;
use crate::trial::Saved;

pub(super) struct Driver<'a> {
    pub trials: Trials<'a>,
    pub request: &'a Request,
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

    pub async fn answer(&self) -> Result<Result<Answer, Refusal>> {
        let (Request { good, bad, error, .. }, trials) = (self.request, &self.trials);
        let repository = &trials.runner.repository;
        let revisions = [repository.resolve(good).await?, repository.resolve(bad).await?];
        if revisions[0].commit == revisions[1].commit {
            return Err(Error::Usage("--good and --bad are the same commit".into()));
        }
        let mut ends = self.all(revisions.iter().map(|end| trials.try_commit(end, None))).await?;
        // Without this, a flaky bug that hid once would be kept as a success of the bad end.
        if ends.iter().all(|end| end.judgement == Judgement::Good)
            && let Some(again) = trials.confirm(&ends[1]).await?
        {
            if trials.repeat == 1 || again.judgement == Judgement::Skip {
                return self.flaky(&ends[0], &ends[1], [&ends[1], &again]).await.map(Ok);
            }
            ends[1] = again;
        }
        let claims = [Judgement::Good, Judgement::Bad];
        if ends.iter().zip(claims).any(|(end, claim)| end.judgement != claim) {
            for (end, claim) in ends.iter_mut().zip(claims) {
                end.record.set_expected(claim.expected(error))?;
            }
            let ends = ends.into_iter().map(|end| end.record).collect();
            return Ok(Err(Refusal::WrongEnds { error: error.clone(), ends }));
        }
        trials.is_scenario_sound.store(true, Ordering::Relaxed);
        let (older, newer) = self.order(&ends[0], &ends[1]).await?;
        self.search(&older, &newer).await
    }

    /// An answer that names no commit yet.
    fn blank(&self, fix: bool) -> Answer {
        Answer {
            commit: None,
            candidates: Vec::new(),
            trials: 0,
            seconds: 0.0,
            fix,
            error: self.request.error.clone(),
            summaries: Vec::new(),
            proof: Vec::new(),
            flaky: false,
        }
    }

    /// Any success on the way may have been luck, so nothing that the search narrowed down stands.
    async fn flaky(&self, good: &Tried, bad: &Tried, pair: [&Tried; 2]) -> Result<Answer> {
        let repository = &self.trials.runner.repository;
        let (good, bad) = (&good.revision.commit, &bad.revision.commit);
        let (to_bad, to_good) =
            (repository.between(good, bad).await?, repository.between(bad, good).await?);
        let fix = to_bad.is_empty();
        Ok(Answer {
            candidates: to_bad.into_iter().chain(to_good).map(|(commit, _)| commit).collect(),
            proof: pair.map(|tried| tried.record.clone()).into(),
            flaky: true,
            ..self.blank(fix)
        })
    }

    async fn revision(&self, commit: &str) -> Result<Revision> {
        let revision = self.trials.runner.repository.resolve(commit).await?;
        Ok(Revision::named(revision, &commit[..9]))
    }

    /// The end to search from, and the end to search towards.
    async fn order(&self, good: &Tried, bad: &Tried) -> Result<(Tried, Tried)> {
        let bases = self
            .trials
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
                self.trials.watcher.note(&format!(
                    "neither end descends from the other, so trying their merge base {base:.9}"
                ));
                self.trials.try_commit(&self.revision(base).await?, None).await?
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
        bad: &Tried,
        good: &Tried,
        range: &[(String, Vec<String>)],
    ) -> Result<Vec<f64>> {
        let repository = &self.trials.runner.repository;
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

    async fn search(&self, older: &Tried, newer: &Tried) -> Result<Result<Answer, Refusal>> {
        let (repository, watcher, scenario) =
            (&self.trials.runner.repository, self.trials.watcher, &self.request.scenario);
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
            .and_then(|failure| shorten::shortened(scenario, &older.revision.commit, failure))
            .map(Arc::new);
        let mut search = Search::new(parents.clone(), boundary.len(), Some(weights));
        let mut in_full = HashMap::from([(commits.len() - 1, newer.clone())]);
        if let Some(&commit) = number.get(&older.revision.commit) {
            search.learn(Probe { commit, full: true }, Side::Old);
            in_full.insert(commit, older.clone());
        }
        let side = |judgement| match judgement {
            Judgement::Skip => Side::Skip,
            _ if judgement == newer.judgement => Side::New,
            _ => Side::Old,
        };

        let mut pace = (good.record.seconds + bad.record.seconds) / 2.0;
        let (candidates, found) = loop {
            let hinted = search.has_hints();
            let next = search.next(self.request.jobs);
            if hinted && !search.has_hints() {
                watcher.note("the trials disagree with the hints, so going on without them");
            }
            let (candidates, found) = match next {
                Next::Try(probes) => {
                    let (left, suspects) = search.remaining();
                    let rounds = (suspects as f64).log(self.request.jobs as f64 + 1.0).ceil() + 1.0;
                    watcher.note(&format!(
                        "{left} commits left, {suspects} of them suspects; about {} to go",
                        text::duration((rounds + CONFIRMATIONS as f64) * pace)
                    ));
                    let round = Instant::now();
                    let try_one = async |probe: Probe| {
                        let full = probe.full || short.is_none();
                        let revision = self.revision(&commits[probe.commit]).await?;
                        let tried =
                            self.trials.try_commit(&revision, short.as_ref().filter(|_| !full));
                        Ok((Probe { full, ..probe }, tried.await?))
                    };
                    for (probe, tried) in self.all(probes.into_iter().map(try_one)).await? {
                        search.learn(probe, side(tried.judgement));
                        in_full.extend(probe.full.then_some((probe.commit, tried)));
                    }
                    pace = (pace + round.elapsed().as_secs_f64()) / 2.0;
                    continue;
                }
                Next::Found(commit) => (vec![commit], Some(commit)),
                Next::Hidden(candidates) => (candidates, None),
                Next::Outside(commit) => {
                    return Ok(Err(Refusal::ChangeIsOlder {
                        commit: commits[commit].clone(),
                        older: older.revision.reference.clone(),
                        newer: newer.revision.reference.clone(),
                    }));
                }
            };
            let Some((commit, again)) = self.dissent(&candidates, &parents, &in_full).await? else {
                break (candidates, found);
            };
            let is_end = again.revision.commit == good.revision.commit;
            if self.trials.repeat == 1 || is_end || again.judgement == Judgement::Skip {
                return self.flaky(good, bad, [&in_full[&commit], &again]).await.map(Ok);
            }
            // The bug had hidden at this commit, and one sight of it is enough.
            search.learn(Probe { commit, full: true }, side(again.judgement));
            in_full.insert(commit, again);
        };

        let mut summaries = Vec::new();
        for &commit in &candidates {
            summaries.push(repository.summary(&commits[commit]).await?);
        }
        let proof = found
            .iter()
            .flat_map(|commit| parents[*commit].iter().chain([commit]))
            .map(|commit| in_full[commit].record.clone());
        Ok(Ok(Answer {
            commit: found.map(|commit| commits[commit].clone()),
            candidates: candidates.iter().map(|&commit| commits[commit].clone()).collect(),
            summaries,
            proof: proof.collect(),
            ..self.blank(fix)
        }))
    }

    /// Repeats the trials that the candidates rest on, and returns the first that disagrees.
    async fn dissent(
        &self,
        candidates: &[usize],
        parents: &[Vec<usize>],
        in_full: &HashMap<usize, Tried>,
    ) -> Result<Option<(usize, Tried)>> {
        self.trials.watcher.note("repeating the trials on both sides, in case the bug is flaky");
        let around: BTreeSet<_> =
            candidates.iter().flat_map(|commit| parents[*commit].iter().chain([commit])).collect();
        let judged = around
            .into_iter()
            .filter_map(|commit| Some((*commit, in_full.get(commit)?)))
            .filter(|(_, tried)| tried.judgement != Judgement::Skip);
        let repeats = judged.map(async |(commit, tried)| {
            Ok(self.trials.confirm(tried).await?.map(|again| (commit, again)))
        });
        Ok(self.all(repeats).await?.into_iter().flatten().next())
    }
}
