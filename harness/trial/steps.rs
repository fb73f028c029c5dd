//! Performing a scenario's steps in a lab.

use std::collections::BTreeSet;
use std::sync::Mutex;
use std::time::{Duration, Instant};

use super::evidence::{self, Evidence};
use super::plan::{Playbook, Prepared};
use super::programs::{Task, announce_waits};
use super::{Conditions, Runner, Trial};
use crate::ansible::request::Survey;
use crate::ansible::{Event, Status, TaskResult};
use crate::error::{Error, Result};
use crate::lab::{Blueprint, Lab, LabSettings, Stream};
use crate::progress::Progress;
use crate::scenario::{CONTROLLER, Install, Shell, Step};
use crate::text;
use crate::topology::{Node, Topology};
use crate::verdict::cluster::{self, Cluster};
use crate::verdict::{Ending, Failure, Observer};

/// The state of a trial under way.
pub(super) struct Performance<'a> {
    pub runner: &'a Runner,
    pub trial: &'a Trial,
    pub conditions: &'a Conditions,
    pub evidence: &'a mut Evidence,
    pub progress: &'a Progress,
    pub blueprint: Blueprint,
    pub playbooks: Vec<Playbook>,
    /// One for each of `playbooks`.
    pub surveys: Vec<Survey>,
    pub topology: Topology,
    pub settings: LabSettings,
    pub cluster: Cluster,
    pub lab: Option<Lab<'a>>,
    pub booted: bool,
    /// The first task of this step that failed.
    pub failed: Option<Task>,
    /// The nodes have been asked about a failure.
    pub explained: bool,
    /// The trees that the controller has.
    unpacked: BTreeSet<String>,
}

impl<'a> Performance<'a> {
    pub fn new(
        runner: &'a Runner,
        trial: &'a Trial,
        conditions: &'a Conditions,
        prepared: Prepared,
        evidence: &'a mut Evidence,
        progress: &'a Progress,
    ) -> Self {
        let Prepared { playbooks, blueprint } = prepared;
        let (surveys, topology, settings, cluster, unpacked) = Default::default();
        Self {
            runner,
            trial,
            conditions,
            evidence,
            progress,
            blueprint,
            playbooks,
            surveys,
            topology,
            settings,
            cluster,
            lab: None,
            booted: false,
            failed: None,
            explained: false,
            unpacked,
        }
    }

    pub fn lab(&self) -> &Lab<'a> {
        self.lab.as_ref().expect("the survey has opened a lab")
    }

    /// Replaces the lab, if there is one, with an idle gateway and controller.
    pub async fn open(&mut self) -> Result<()> {
        let engine = self.runner.engine().await?;
        if let Some(old) = self.lab.take() {
            old.release();
            engine.remove_lab(&self.blueprint.id).await?;
        }
        (self.booted, self.unpacked) = Default::default();
        self.lab = Some(Lab::open(engine, self.blueprint.clone()).await?);
        Ok(())
    }

    pub async fn unpack(&mut self, playbook: usize) -> Result<()> {
        let Playbook { revision, toolchain, .. } = &self.playbooks[playbook];
        if self.unpacked.insert(revision.tree.clone()) {
            let collection =
                (self.trial.scenario.install == Install::Collection).then_some(toolchain);
            self.lab()
                .unpack(
                    &revision.tree,
                    &self.runner.repository.archive(revision).await?,
                    collection,
                )
                .await?;
        }
        Ok(())
    }

    /// A step's number under `steps`, from its index among all.
    pub fn number(&self, index: usize) -> Option<usize> {
        index.checked_sub(self.trial.scenario.setup.len()).map(|at| at + 1)
    }

    pub async fn perform(&mut self) -> Result<Ending> {
        self.set_up().await?;
        let scenario = &self.trial.scenario;
        let mut partial = false;
        for (index, step) in scenario.all_steps().enumerate().skip(scenario.setup.len()) {
            match self.step(index, step).await? {
                Ending::Passed { partial: ended_early } => partial |= ended_early,
                other => return Ok(other),
            }
        }
        // A playbook that was cut short has promised no cluster.
        if partial {
            return Ok(Ending::Passed { partial });
        }
        self.inspect(Some(scenario.steps.len())).await
    }

    pub async fn step(&mut self, index: usize, step: &Step) -> Result<Ending> {
        let (scenario, number, started) =
            (&self.trial.scenario, self.number(index), Instant::now());
        let title = match number {
            Some(number) => format!("step {number}/{}: {step}", scenario.steps.len()),
            None => format!("setup {}/{}: {step}", index + 1, scenario.setup.len()),
        };
        self.progress.stage(&title);
        self.evidence.log(format!("\n==== {title}\n").as_bytes())?;
        let passed = |()| Ending::Passed { partial: false };
        let ending = match step {
            Step::Run(_) => self.play(index).await,
            Step::Shell(shell) => self.shell(index, shell).await,
            Step::ForgetFacts => self.lab().forget_facts().await.map(passed),
            Step::Stop(host) => self.stop(host).await.map(passed),
        };
        self.evidence.spent(if number.is_some() { "steps" } else { "setup" }, started);
        let ending = self.if_whole(ending).await?;
        self.explain(ending).await
    }

    /// Whatever a step seemed to do, it counts only if the lab is whole.
    pub async fn if_whole(&self, ending: Result<Ending>) -> Result<Ending> {
        let mut calls = self.lab().unmodelled().await?;
        calls.dedup();
        if !calls.is_empty() {
            calls.truncate(5);
            let who = if self.blueprint.real { "the lab" } else { "the simulation" };
            return Ok(Ending::Inconclusive(format!("{who} does not model {}", calls.join("; "))));
        }
        ending
    }

    pub async fn stop(&mut self, host: &str) -> Result<()> {
        let node = self
            .topology
            .node(host)
            .ok_or_else(|| Error::Usage(format!("{host} is no node, so it cannot be stopped")))?;
        self.lab.as_mut().expect("the lab is open").stop(node).await
    }

    async fn shell(&mut self, index: usize, shell: &Shell) -> Result<Ending> {
        if index < self.playbooks[0].index {
            self.unpack(0).await?;
            self.lab().lay_out(&self.playbooks[0].toolchain, &self.playbooks[0].request).await?;
        }
        // A restored controller gets the trees of earlier steps only when something may look at them.
        let earlier = self.playbooks.partition_point(|playbook| playbook.index < index);
        for at in (0..earlier).filter(|_| shell.host == CONTROLLER) {
            self.unpack(at).await?;
        }
        let current = Mutex::new(Task::begin(&shell.name));
        let output = tokio::select! {
            output = self.lab().shell(&shell.host, &shell.script) => output?,
            lost = self.lab().lost_container() => return Err(lost),
            never = announce_waits(self.lab(), &current, self.progress) => never,
        };
        self.evidence.log(output.stdout.as_bytes())?;
        let (step, task, host) = (self.number(index), shell.name.clone(), shell.host.clone());
        let (status, message) = match (output.status, output.stdout.trim()) {
            (0, _) => (Status::Ok, String::new()),
            (status, "") => (
                Status::Failed,
                format!("the script ended with status {status} and printed nothing"),
            ),
            (_, printed) => (Status::Failed, printed.to_owned()),
        };
        let result = TaskResult { task, host, status, message, ..TaskResult::default() };
        current.into_inner().expect("nothing panics with it").see(&result, &mut self.failed);
        let ending = match status {
            Status::Ok => Ending::Passed { partial: false },
            _ => Ending::Failed(vec![Failure::of(step, &result)]),
        };
        self.evidence.result(step, result).map(|()| ending)
    }

    async fn play(&mut self, index: usize) -> Result<Ending> {
        let at = self
            .playbooks
            .iter()
            .position(|playbook| playbook.index == index)
            .expect("each run step has a playbook");
        self.unpack(at).await?;
        let down_before = self.down_before(at).await?;
        let (number, lab, playbook) =
            (self.number(index), self.lab.as_ref().expect("the lab is open"), &self.playbooks[at]);
        let nodes = || self.topology.nodes.iter();
        let stopped = nodes().filter(|node| lab.stopped().contains(&node.name));
        let stopped = stopped.flat_map(Node::aliases).collect();
        let mut observer = Observer::new(number, playbook.request.until.clone(), stopped)
            .among(nodes().flat_map(Node::aliases).collect());
        let (evidence, progress) = (&mut *self.evidence, self.progress);
        let (cluster, needs) = (&mut self.cluster, &self.surveys[at].needs);
        let (current, failed) = (Mutex::new(Task::begin("")), &mut self.failed);
        let task = || current.lock().expect("nothing panics with this lock");
        let (mut pending, mut removed) = (Vec::new(), BTreeSet::new());
        let hear = |stream, bytes: &[u8]| {
            if stream == Stream::Out {
                return evidence.log(bytes);
            }
            pending.extend_from_slice(bytes);
            let whole = bytes
                .iter()
                .rposition(|&byte| byte == b'\n')
                .map_or(0, |end| pending.len() - bytes.len() + end + 1);
            for line in String::from_utf8_lossy(pending.drain(..whole).as_slice()).lines() {
                let Ok(event) = serde_json::from_str::<Event>(line) else {
                    return Err(Error::Machine(format!(
                        "the controller sent what is no event: {}",
                        text::shorten(line, 300)
                    )));
                };
                observer.see(&event);
                match event {
                    Event::Start(versions) => {
                        if !versions.unused_speedups.is_empty() {
                            progress.stage(&format!(
                                "off, as not checked on ansible-core {}: {}",
                                versions.ansible,
                                versions.unused_speedups.join(", ")
                            ));
                        }
                        evidence.details.steps[index].versions = Some(versions);
                    }
                    Event::Task { name } => {
                        progress.detail(&name);
                        *task() = Task::begin(&name);
                    }
                    Event::Result(result) => {
                        task().see(&result, failed);
                        removed.extend(cluster::removes(&result).then(|| result.host.clone()));
                        needs.iter().for_each(|needs| cluster.see(&result, &needs.kube_version));
                        evidence.result(number, result)?
                    }
                    Event::Recap { hosts } => evidence.details.steps[index].recap = Some(hosts),
                    _ => {}
                }
            }
            observer.check()
        };
        let status = tokio::select! {
            status = lab.play(&playbook.toolchain, &playbook.request, hear) => status?,
            lost = lab.lost_container() => return Err(lost),
            never = announce_waits(lab, &current, progress) => never,
        };
        let ending = observer.finish(status)?;
        if ending == (Ending::Passed { partial: false }) {
            return self.require_running(at, &down_before, &removed).await;
        }
        if let Ending::Failed(failures) = &ending
            && let Some(source) = &failures[0].source
        {
            self.evidence.details.task_source =
                self.runner.repository.task_at(&playbook.revision, source).await?;
        }
        Ok(ending)
    }

    /// Collects what only the lab knows, and lets go of it.
    pub async fn conclude(mut self, collect: bool, failed: bool) {
        let Some(lab) = self.lab.take() else { return };
        if collect && self.booted {
            self.progress.stage("collecting evidence");
            self.take_stock(&lab).await;
            for (name, text) in lab.logs(failed).await {
                let _ = std::fs::write(self.evidence.folder().join(name), text);
            }
            // Only `compare` reads these, and it says so if they are missing.
            if self.trial.options.fresh
                && !self.blueprint.real
                && let Ok(written) = lab.written().await
            {
                let _ = evidence::write_json(self.evidence.folder(), evidence::WRITTEN, &written);
            }
            let read = tokio::time::timeout(
                Duration::from_secs(20),
                lab.files_read(&self.trial.revision.tree),
            )
            .await;
            self.evidence.details.files_read = read.into_iter().flatten().flatten().collect();
        }
        lab.release();
    }
}
