//! Running a scenario's steps in a lab.

use std::time::Instant;

use super::Event;
use super::job::Job;
use super::open_lab::OpenLab;
use super::plan::Plan;
use super::recording::Recording;
use super::stop::{Result, Stop};
use super::task::Tasks;
use crate::ansible::{Status, TaskResult};
use crate::scenario::{CONTROLLER, Shell, Step};
use crate::verdict::cluster::Cluster;
use crate::verdict::{Failure, StepEnd};

pub(super) struct Steps<'a, 'lab> {
    pub job: Job<'a>,
    pub plan: &'a Plan,
    pub lab: &'a mut OpenLab<'lab>,
    /// What the steps so far should have made of a real cluster.
    pub cluster: Cluster,
    pub recording: Recording,
}

impl<'a, 'lab> Steps<'a, 'lab> {
    pub fn new(job: Job<'a>, plan: &'a Plan, lab: &'a mut OpenLab<'lab>) -> Self {
        Self { job, plan, lab, cluster: Cluster::default(), recording: Recording::default() }
    }

    pub async fn run(mut self) -> Result<StepEnd> {
        self.set_up().await?;
        let scenario = &self.job.trial.scenario;
        let mut partial = false;
        self.record_changes(None).await;
        for (index, step) in scenario.all_steps().enumerate().skip(scenario.setup.len()) {
            let end = self.step(index, step).await?;
            if matches!(step, Step::Run(_) | Step::Shell(_)) {
                self.record_changes(self.job.trial.number(index)).await;
            }
            match end {
                StepEnd::Passed { partial: ended_early } => partial |= ended_early,
                failed => return Ok(failed),
            }
        }
        // A playbook that was cut short has promised no cluster.
        if partial {
            return Ok(StepEnd::Passed { partial });
        }
        self.inspect(Some(scenario.steps.len())).await
    }

    pub async fn step(&mut self, index: usize, step: &Step) -> Result<StepEnd> {
        let Job { trial, events, .. } = self.job;
        let (title, started, tasks) = (step.to_string(), Instant::now(), &Tasks::new());
        let position = trial.position(index, &title);
        events.send(Event::StepStarted(position));
        let end = match step {
            Step::Run(run) => self.play(index, run, tasks).await,
            Step::Shell(shell) => self.shell(index, shell, tasks).await,
            Step::ForgetFacts => {
                self.lab.forget_facts().await.map(|()| StepEnd::PASSED).map_err(Stop::from)
            }
            Step::Stop(host) => self.stop(host).await.map(|()| StepEnd::PASSED),
        };
        events.spent(if position.in_setup { "setup" } else { "steps" }, started);
        // Whatever the step seemed to do, it counts only if the lab and the evidence are sound.
        self.lab.require_sound(tasks).await?;
        events.evidence().require_complete()?;
        if let Ok(StepEnd::Failed(failures)) = &end {
            self.explain(failures, tasks).await?;
        }
        end
    }

    pub async fn stop(&mut self, host: &str) -> Result<()> {
        let no_node = || Stop::Usage(format!("{host} is no node, so it cannot be stopped"));
        self.lab.stop(self.plan.topology.node(host).ok_or_else(no_node)?).await
    }

    /// Waits for work in the lab, and meanwhile for a container to die or a task to take long.
    pub async fn watch<T>(
        &self,
        tasks: &Tasks,
        work: impl Future<Output = crate::Result<T>>,
    ) -> Result<T> {
        tokio::select! {
            done = work => Ok(done?),
            lost = self.lab.lost_container() => Err(Stop::container_lost(lost)),
            lost = self.lab.run_errands() => Err(Stop::container_lost(lost)),
            never = tasks.announce_waits(self.lab, self.job.events) => never,
        }
    }

    /// Reports results that are respray's own and not Ansible's, and judges by them.
    pub fn judge(
        &self,
        step: Option<usize>,
        results: impl IntoIterator<Item = TaskResult>,
        tasks: &Tasks,
    ) -> StepEnd {
        let mut failures = Vec::new();
        for result in results {
            tasks.see(&result);
            self.job.events.send(Event::TaskEnded { step, result: &result });
            failures.extend((result.status == Status::Failed).then(|| Failure::of(step, &result)));
        }
        StepEnd::of(failures)
    }

    async fn shell(&mut self, index: usize, shell: &Shell, tasks: &Tasks) -> Result<StepEnd> {
        let earlier = self.plan.before(index);
        if earlier.is_empty() {
            let first = &self.plan.playbooks[0];
            self.lab.require_tree(first).await?;
            self.lab.lay_out(&first.toolchain, &first.request).await?;
        }
        // A restored controller gets the trees of earlier steps only when something may look at them.
        for playbook in earlier.iter().filter(|_| shell.host == CONTROLLER) {
            self.lab.require_tree(playbook).await?;
        }
        tasks.begin(&shell.name);
        let output = self.watch(tasks, self.lab.shell(&shell.host, &shell.script)).await?;
        self.job.events.send(Event::Output(output.stdout.as_bytes()));
        let (status, message) = match (output.status, output.stdout.trim()) {
            (0, _) => (Status::Ok, String::new()),
            (status, "") => (
                Status::Failed,
                format!("the script ended with status {status} and printed nothing"),
            ),
            (_, printed) => (Status::Failed, printed.to_owned()),
        };
        let (task, host) = (shell.name.clone(), shell.host.clone());
        let result = TaskResult { task, host, status, message, ..TaskResult::default() };
        Ok(self.judge(self.job.trial.number(index), [result], tasks))
    }
}
