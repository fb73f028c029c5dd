//! The default tier's real programs: getting them, and what the nodes then say of them.

use std::collections::BTreeSet;
use std::sync::Mutex;
use std::time::{Duration, Instant};

use super::real::sources;
use super::steps::Performance;
use crate::ansible::{Status, TaskResult};
use crate::error::Result;
use crate::lab::Lab;
use crate::progress::Progress;
use crate::text;
use crate::verdict::causes::{CHECK, FailedTask, LabState};
use crate::verdict::{Ending, Failure, LastWords, Program};

/// A task that takes this long is announced, and again after each further such time.
const LONG: Duration = Duration::from_secs(30);

/// The task under way, or the first that has failed.
#[derive(Clone)]
pub(super) struct Task {
    name: String,
    began: Instant,
    ended: Option<Instant>,
    /// Those that have a result, or once it has failed, those that it failed on.
    hosts: BTreeSet<String>,
}

impl Task {
    pub fn begin(name: &str) -> Self {
        Self { name: name.into(), began: Instant::now(), ended: None, hosts: BTreeSet::new() }
    }

    /// Notes a result, and in `failed` if it is a failure.
    pub fn see(&mut self, result: &TaskResult, failed: &mut Option<Self>) {
        self.hosts.insert(result.host.clone());
        if matches!(result.status, Status::Failed | Status::Unreachable) && !result.ignored {
            let failed = failed.get_or_insert(Self { hosts: BTreeSet::new(), ..self.clone() });
            failed.hosts.extend(result.targets.iter().chain([&result.host]).cloned());
            failed.ended = Some(Instant::now());
        }
    }

    fn as_failed(&self) -> FailedTask {
        let ended = self.ended.map_or(0.0, |ended| ended.elapsed().as_secs_f64());
        FailedTask { hosts: self.hosts.clone(), ages: ended..self.began.elapsed().as_secs_f64() }
    }
}

/// Says what a long task may be waiting for. It never returns.
pub(super) async fn announce_waits(lab: &Lab<'_>, current: &Mutex<Task>, progress: &Progress) -> ! {
    let look = || current.lock().expect("nothing panics with this lock").clone();
    let mut announced = Instant::now();
    loop {
        tokio::time::sleep(Duration::from_secs(2)).await;
        let task = look();
        if task.began.max(announced).elapsed() < LONG {
            continue;
        }
        announced = Instant::now();
        let state = lab.state().await.unwrap_or_default();
        let hosts =
            state.nodes.keys().filter(|host| !task.hosts.contains(*host)).cloned().collect();
        let mut line = format!(
            "`{}` has taken {}",
            task.name,
            text::duration(task.began.elapsed().as_secs_f64())
        );
        if let Some(words) = state.last_words(&FailedTask { hosts, ..task.as_failed() }).first() {
            line += &format!("; down is {}", text::shorten(&text::fold(&words.to_string()), 300));
        }
        progress.stage(&line);
    }
}

impl Performance<'_> {
    /// Has the depot hold what the surveys ask for.
    pub async fn supply_programs(&mut self) -> Result<()> {
        let started = Instant::now();
        let wants = || self.surveys.iter().filter_map(|survey| survey.wants.as_ref());
        let order: BTreeSet<_> = wants().flat_map(|wants| &wants.programs).collect();
        self.settings.cluster_subnets = wants().flat_map(|wants| wants.subnets.clone()).collect();
        if !order.is_empty() {
            let sources = self.conditions.source.map_or_else(sources, |source| Ok(vec![source]))?;
            self.settings.supply = self.lab().supply(&sources, &order, self.progress).await?;
        }
        self.evidence.spent("build", started);
        Ok(())
    }

    /// Those that the playbook asks for, or that any does.
    pub fn programs(&self, playbook: Option<usize>) -> Vec<Program> {
        let is_wanted = |program: &&Program| {
            let wants = playbook.and_then(|at| self.surveys[at].wants.as_ref());
            wants.is_none_or(|wants| {
                wants
                    .programs
                    .iter()
                    .any(|(name, asked, _)| (name, asked) == (&program.name, &program.asked))
            })
        };
        self.settings
            .supply
            .programs
            .iter()
            .map(|one| &one.program)
            .filter(is_wanted)
            .cloned()
            .collect()
    }

    fn vouch(&mut self, state: &LabState) {
        self.evidence.findings.programs = state.programs(&self.programs(None));
        self.evidence.findings.stand_ins = state.stand_ins();
    }

    /// Finds the cause of a step's failure on the nodes. It may turn out to be the lab's.
    pub async fn explain(&mut self, ending: Ending) -> Result<Ending> {
        let (Ending::Failed(failures), Some(task)) = (&ending, self.failed.take()) else {
            return Ok(ending);
        };
        let state = self.lab().state().await?;
        let task = task.as_failed();
        self.vouch(&state);
        self.explained = true;
        self.evidence.findings.last_words = state.last_words(&task);
        if let Some(obstacle) = state.obstacle(&task, failures) {
            let name = failures[0].task.as_deref().unwrap_or_default();
            return Ok(Ending::Inconclusive(format!("`{name}` failed, and {obstacle}")));
        }
        self.evidence.findings.other_minor = state.other_minors(&task, &self.programs(None));
        Ok(ending)
    }

    /// What is down before a playbook runs, which a scenario may have broken on purpose.
    pub async fn down_before(&self, playbook: usize) -> Result<Vec<LastWords>> {
        if self.playbooks[playbook].index == 0 || self.programs(Some(playbook)).is_empty() {
            return Ok(Vec::new());
        }
        Ok(self.lab().state().await?.all_down())
    }

    /// kubespray does not wait for all that it restarts, so a playbook can pass and leave it dead.
    pub async fn require_running(
        &mut self,
        playbook: usize,
        before: &[LastWords],
        removed: &BTreeSet<String>,
    ) -> Result<Ending> {
        if self.programs(Some(playbook)).is_empty() {
            return Ok(Ending::Passed { partial: false });
        }
        let (mut task, number) = (Task::begin(CHECK), self.number(self.playbooks[playbook].index));
        let mut down = self.lab().lasting_state().await?.all_down();
        down.retain(|one| {
            !before.iter().any(|old| (&old.host, &old.unit) == (&one.host, &one.unit))
        });
        down.retain(|one| !removed.contains(&one.host));
        let mut failures = Vec::new();
        for LastWords { host, unit, lines } in down {
            let message = format!("{unit} is down: {}", lines.join("\n"));
            let (name, status) = (CHECK.to_owned(), Status::Failed);
            let result = TaskResult { task: name, host, status, message, ..TaskResult::default() };
            task.see(&result, &mut self.failed);
            failures.push(Failure::of(number, &result));
            self.evidence.result(number, result)?;
        }
        Ok(if failures.is_empty() {
            Ending::Passed { partial: false }
        } else {
            Ending::Failed(failures)
        })
    }

    /// For a trial with no failure to explain: what has run, and what is down all the same.
    pub async fn take_stock(&mut self, lab: &Lab<'_>) {
        if self.explained || self.settings.supply.programs.is_empty() {
            return;
        }
        if let Ok(Ok(state)) = tokio::time::timeout(Duration::from_secs(20), lab.state()).await {
            self.vouch(&state);
            self.evidence.findings.last_words = state.all_down();
        }
    }
}
