//! Asking the nodes what Ansible does not know: which of their units are down, and why.

use std::collections::BTreeSet;

use super::Findings;
use super::steps::Steps;
use super::stop::Result;
use super::task::Tasks;
use crate::ansible::{Status, TaskResult};
use crate::verdict::lab_state::CHECK;
use crate::verdict::{Failure, LastWords, StepEnd};

impl Steps<'_, '_> {
    /// Finds the cause of a step's failure on the nodes. It may turn out to be the lab's.
    pub async fn explain(&mut self, failures: &[Failure], tasks: &Tasks) -> Result<()> {
        // Ansible's own `ERROR!` is no task's failure.
        if !tasks.has_failure() {
            return Ok(());
        }
        let state = self.lab.state().await?;
        let task = tasks.failed().expect("a task has failed");
        let obstacle = state.unloadable().or_else(|| state.obstacle(&task, failures));
        let mut findings = Findings { last_words: state.last_words(&task), ..Findings::default() };
        if obstacle.is_none() {
            findings.other_minor = state.other_minors(&task, &self.plan.settings.supply.all());
        }
        self.lab.report(&state, findings);
        obstacle.map_or(Ok(()), |cause| Err(cause.into()))
    }

    pub async fn down(&self) -> Result<Vec<LastWords>> {
        Ok(self.lab.state().await?.all_down())
    }

    /// kubespray does not wait for all that it restarts, so a playbook can pass and leave it dead.
    ///
    /// What was down `before` it does not count, since a scenario may have broken that on purpose.
    pub async fn require_running(
        &self,
        step: Option<usize>,
        before: &[LastWords],
        removed: &BTreeSet<String>,
        tasks: &Tasks,
    ) -> Result<StepEnd> {
        tasks.begin(CHECK);
        let is_new = |one: &LastWords| {
            !before.iter().any(|old| (&old.host, &old.unit) == (&one.host, &one.unit))
        };
        let state = self.lab.lasting_state().await?;
        state.unloadable().map_or(Ok(()), Err)?;
        let down =
            state.all_down().into_iter().filter(|one| is_new(one) && !removed.contains(&one.host));
        let results = down.map(|LastWords { host, unit, lines }| TaskResult {
            task: CHECK.to_owned(),
            host,
            status: Status::Failed,
            message: format!("{unit} is down: {}", lines.join("\n")),
            ..TaskResult::default()
        });
        Ok(self.judge(step, results, tasks))
    }
}
