//! Running the cases, each batch on one built cluster, and sorting what comes of them.

use std::cell::{Cell, RefCell};
use std::collections::{BTreeSet, VecDeque};
use std::sync::Arc;
use std::time::Instant;

use futures_util::future::join_all;

use super::order::{self, Batch, Random};
use super::scenarios::{self, Site};
use super::sorting::{self, Errors, Sort};
use super::space::{Case, Part, Space};
use super::state::{State, Tried};
use super::{Request, Watcher};
use crate::ansible::Status;
use crate::cache;
use crate::changes::{self, Change};
use crate::error::{Error, Result};
use crate::playbooks::{Kind, Outline};
use crate::scenario::{Definition, Expected, Scenario};
use crate::trial::{Conditions, Options, Runner, Saved, Trial};
use crate::verdict::{Cause, Fault, Outcome};

/// So many draws in a row with no new case mean that there is none.
const EXHAUSTED: usize = 200;

pub(super) struct Hunt<'a> {
    pub runner: &'a Runner,
    pub request: &'a Request,
    pub watcher: &'a dyn Watcher,
    pub state: RefCell<State>,
    space: Space,
    site: Option<Site>,
    outline: &'a Outline<'a>,
    known: Errors,
    batches: RefCell<VecDeque<Batch>>,
    /// The state has a case only once it has ended, and no other worker may take it until then.
    begun: RefCell<BTreeSet<Case>>,
    /// The findings that a worker is shrinking or confirming.
    settling: RefCell<BTreeSet<usize>>,
    random: RefCell<Random>,
    trials: Cell<usize>,
}

/// Returns what it has when it is interrupted too.
pub(crate) async fn hunt(
    runner: &Runner,
    request: &Request,
    watcher: &dyn Watcher,
) -> Result<State> {
    let Request { revision, seed, partition: (part, parts), rediscover, .. } = request;
    let tree = runner.repository.tree(revision).await?;
    let outline = &Outline::new(&tree);
    let from = request.from.as_ref().map(Scenario::definition).transpose()?;
    let site = from.clone().map(Site::new).transpose()?;
    let space = Space::whole()
        .narrowed(&tree, |part, choice| site.as_ref().is_none_or(|site| site.allows(part, choice)));
    if !space.dimensions.contains_key("operation") {
        return Err(Error::Commit(format!(
            "the docs of {} allow no operation; is it kubespray?",
            revision.reference
        )));
    }
    let values =
        Vec::from_iter(space.dimensions.values().map(|one| Vec::from_iter(one.values.keys())));
    let new = State {
        key: cache::key(&(&revision.tree, seed, part, parts, rediscover, &from, values)),
        commit: revision.commit.clone(),
        all_tasks: outline
            .entries
            .iter()
            .filter(|entry| matches!(entry.kind, Kind::Task { .. }))
            .count(),
        ..State::default()
    };
    let hunt = Hunt {
        runner,
        request,
        watcher,
        state: State::open(&request.folder, new)?.into(),
        batches: RefCell::new(
            order::pairwise(&space, *seed).skip(part - 1).step_by(*parts).collect(),
        ),
        begun: RefCell::default(),
        settling: RefCell::default(),
        random: Random(seed.wrapping_add(*part as u64)).into(),
        known: if *rediscover { Errors::new() } else { sorting::catalogue() },
        space,
        site,
        outline,
        trials: Cell::new(0),
    };
    match hunt.run().await {
        Ok(()) | Err(Error::Interrupted) => Ok(hunt.state.into_inner()),
        Err(error) => Err(error),
    }
}

impl Hunt<'_> {
    async fn run(&self) -> Result<()> {
        let (started, earlier) = (Instant::now(), self.state.borrow().findings.len());
        let worker = async |_| {
            self.work(started, earlier).await.inspect_err(|_| self.runner.interrupt.cancel())
        };
        let mut workers = join_all((0..self.request.jobs).map(worker)).await;
        // One worker's error has interrupted the others, and it is the one to tell.
        workers.sort_by_key(|one| matches!(one, Err(Error::Interrupted)));
        workers.into_iter().collect()
    }

    /// Tries cases and settles findings until there are none. `earlier` findings are a former hunt's.
    async fn work(&self, started: Instant, earlier: usize) -> Result<()> {
        let mut cases = Batch::new().into_iter();
        loop {
            if cases.len() == 0 {
                cases = self.next_batch().unwrap_or_default().into_iter();
            }
            let is_late = cases.len() == 0 || started.elapsed() >= self.request.time / 3 * 2;
            let due = self.state.borrow().due(
                &self.settling.borrow(),
                if is_late { usize::MAX } else { earlier },
                self.request.jobs,
            );
            if let Some(at) = due {
                let rest = Vec::from_iter(cases.by_ref());
                if !rest.is_empty() {
                    self.batches.borrow_mut().push_front(rest);
                }
                self.settling.borrow_mut().insert(at);
                self.settle(at).await?;
                self.settling.borrow_mut().remove(&at);
                continue;
            }
            let Some(case) = cases.next() else { return Ok(()) };
            if self.is_new(&case) {
                self.begun.borrow_mut().insert(case.clone());
                self.try_case(&case).await?;
            }
        }
    }

    fn next_batch(&self) -> Option<Batch> {
        self.batches.borrow_mut().pop_front().or_else(|| {
            let state = self.state.borrow();
            let tried =
                Vec::from_iter(state.tried.iter().map(|one| (one.case.clone(), one.new_tasks)));
            let draw =
                |_| order::near_the_fruitful(&self.space, &mut self.random.borrow_mut(), &tried);
            (0..EXHAUSTED).map(draw).find(|batch| batch.iter().any(|case| self.is_new(case)))
        })
    }

    fn is_new(&self, case: &Case) -> bool {
        let same_cluster = |other: &Case| {
            let mut pairs = self.space.dimensions.values().zip(case.iter().zip(other));
            pairs.all(|(dimension, (own, other))| dimension.part == Part::Operation || own == other)
        };
        let settles = |one: &Tried| one.case == *case || one.in_setup && same_cluster(&one.case);
        !self.begun.borrow().contains(case) && !self.state.borrow().tried.iter().any(settles)
    }

    /// A machine that fails twice in a row ends the hunt, since no later trial would say anything.
    pub async fn trial(
        &self,
        definition: &Definition,
        options: Options,
        compares: bool,
    ) -> Result<Saved> {
        let (scenario, revision) = (Arc::new(definition.check()?), self.request.revision.clone());
        let trial = Trial { scenario, revision, expected: Expected::Success, options };
        let conditions = Conditions { records_changes: compares, ..self.runner.conditions.clone() };
        let attempt = async || {
            self.trials.set(self.trials.get() + 1);
            self.runner
                .run_under(&trial, &conditions, &self.watcher.progress(self.trials.get()))
                .await
        };
        let mut record = attempt().await?;
        if record.fault == Some(Fault::Machine) {
            record = attempt().await?;
        }
        match &record.cause {
            Some(
                cause @ (Cause::Machine { .. }
                | Cause::Toolchain { .. }
                | Cause::UnsupportedCommit { .. }),
            ) => Err(cause.to_error()),
            _ => Saved::open(&record.dir),
        }
    }

    /// What is not exempt of how two clusters differ.
    pub fn differences(&self, twin: &Saved, main: &Saved) -> Result<Vec<Change>> {
        let Some((one, other)) = twin.cluster()?.zip(main.cluster()?) else {
            return Ok(Vec::new());
        };
        let (mut found, exempt) = (changes::differences(&one, &other).changes, self.space.exempt());
        found.retain(|change| !exempt.is_match(&change.name));
        Ok(found)
    }

    async fn try_case(&self, case: &Case) -> Result<()> {
        let made = scenarios::of_case(&self.space, case, self.site.as_ref(), "case");
        let mut tried =
            (&made.main, self.trial(&made.main, Options::default(), made.twin.is_some()).await?);
        let mut sources = self.tasks_of(&tried.1)?;
        let mut silent = None;
        if let Some(twin) =
            made.twin.as_ref().filter(|_| tried.1.record.outcome == Outcome::Success)
        {
            let saved = self.trial(twin, Options::default(), true).await?;
            sources.extend(self.tasks_of(&saved)?);
            match saved.record.outcome {
                Outcome::Success => {
                    silent = self
                        .differences(&saved, &tried.1)?
                        .into_iter()
                        .next()
                        .map(|first| (twin, saved, first))
                }
                _ => tried = (twin, saved),
            }
        }
        let (definition, saved) = tried;
        let mut sort = sorting::sort(&saved.record, self.outline, &self.known);
        if let Some((twin, of_twin, first)) = silent {
            sort = Sort::Finding;
            self.keep_silent([definition, twin], [&saved, &of_twin], &first)?;
        } else if sort == Sort::Finding {
            self.keep_failure(definition, &saved)?;
        }
        let mut state = self.state.borrow_mut();
        let new_tasks =
            sources.into_iter().filter(|source| state.tasks.insert(source.clone())).count();
        let in_setup = saved.details.last_begun.is_some_and(|last| last < definition.setup.len())
            && sort != Sort::Passed;
        state.tried.push(Tried { case: case.clone(), sort, new_tasks, in_setup });
        self.watcher.sorted(&self.space.describe(case), sort, &state);
        state.save(&self.request.folder)
    }

    fn tasks_of(&self, saved: &Saved) -> Result<Vec<String>> {
        let ran = saved.events()?.into_iter().filter(|one| one.result.status != Status::Skipped);
        let is_task = |source: &String| {
            self.outline.at(source).is_some_and(|one| matches!(one.kind, Kind::Task { .. }))
        };
        Ok(ran.map(|one| one.result.source).filter(is_task).collect())
    }
}
