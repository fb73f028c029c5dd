//! A trial's lab, which is replaced by a new one each time that a checkpoint is restored.

use std::collections::BTreeMap;
use std::time::Duration;

use tokio::time::timeout;

use super::job::Job;
use super::plan::{Plan, Playbook};
use super::stop::{Result, Stop};
use super::task::Tasks;
use super::{Event, Findings, Phase, evidence};
use crate::lab::checkpoint::Checkpoint;
use crate::lab::{Blueprint, Lab, Unmodelled};
use crate::messages::{LabState, Program};
use crate::scenario::Install;
use crate::topology::Node;
use crate::verdict::Cause;

/// The time that a lab, which may be broken, gets for each piece of evidence.
const PATIENCE: Duration = Duration::from_secs(20);

pub(super) struct OpenLab<'a> {
    job: Job<'a>,
    blueprint: Blueprint,
    lab: Option<Lab<'a>>,
    /// The real programs that the nodes have, once they have begun to boot.
    programs: Option<Vec<Program>>,
    /// The trees that the controller has, and the folder of each.
    unpacked: BTreeMap<String, String>,
    /// The steps' variables name something to download.
    has_sources: bool,
    is_examined: bool,
}

impl<'a> std::ops::Deref for OpenLab<'a> {
    type Target = Lab<'a>;

    fn deref(&self) -> &Lab<'a> {
        self.lab.as_ref().expect("the survey has opened a lab")
    }
}

impl<'a> OpenLab<'a> {
    pub fn new(job: Job<'a>, blueprint: Blueprint) -> Self {
        let (lab, programs, unpacked, has_sources, is_examined) = Default::default();
        Self { job, blueprint, lab, programs, unpacked, has_sources, is_examined }
    }

    pub fn blueprint(&self) -> &Blueprint {
        &self.blueprint
    }

    fn lab_mut(&mut self) -> &mut Lab<'a> {
        self.lab.as_mut().expect("the survey has opened a lab")
    }

    /// Replaces the lab, if there is one, with an idle gateway and controller.
    pub async fn open(&mut self) -> Result<()> {
        let engine = self.job.runner.engine().await?;
        (self.programs, self.unpacked) = Default::default();
        self.lab = Some(match self.lab.take() {
            Some(old) => old.replace().await?,
            None => Lab::open(engine, self.blueprint.clone()).await?,
        });
        Ok(())
    }

    pub async fn boot(&mut self, plan: &Plan, checkpoint: Option<&Checkpoint>) -> Result<()> {
        if self.programs.is_some() {
            self.open().await?;
        }
        self.has_sources = plan.settings.sources.iter().any(|one| one.urls().next().is_some());
        self.programs = Some(plan.settings.supply.all());
        Ok(self.lab_mut().boot(&plan.topology, &plan.settings, checkpoint).await?)
    }

    pub async fn stop(&mut self, node: &Node) -> Result<()> {
        Ok(self.lab_mut().stop(node).await?)
    }

    /// Gives the controller the playbook's tree, unless it has that.
    pub async fn require_tree(&mut self, playbook: &Playbook) -> Result<()> {
        let Playbook { revision, toolchain, request, .. } = playbook;
        if self.unpacked.insert(revision.tree.clone(), request.tree.clone()).is_none() {
            let is_collection = self.job.trial.scenario.install == Install::Collection;
            let archive = self.job.runner.repository.archive(revision).await?;
            self.unpack(&request.tree, &archive, is_collection.then_some(toolchain))
                .await
                .map_err(Stop::as_cause(|detail| Cause::Collection { detail }))?;
        }
        Ok(())
    }

    /// Fails if a part of the lab has died or a stand-in has met a call that it does not model.
    pub async fn require_sound(&self, tasks: &Tasks) -> Result<()> {
        let mut calls = self.unmodelled().await.map_err(Stop::container_lost)?;
        calls.dedup_by(|later, first| later.call == first.call);
        let describe = |Unmodelled { call, at }| match at.and_then(|at| tasks.name_at(at)) {
            Some(task) => format!("{call}, in `{task}`"),
            None => call,
        };
        let calls = Vec::from_iter(calls.into_iter().take(5).map(describe));
        match calls.is_empty() {
            true => Ok(()),
            false => {
                Err(Cause::Unmodelled { calls, tier: self.job.trial.scenario.kubernetes }.into())
            }
        }
    }

    /// Reports what has run on the nodes, with the `findings` that bear on a failure.
    pub fn report(&mut self, state: &LabState, findings: Findings) {
        self.is_examined = true;
        self.job.events.send(Event::Examined(&Findings {
            programs: state.programs(self.programs.as_deref().unwrap_or_default()),
            stand_ins: state.stand_ins(),
            downloads: state.gateway.real.clone(),
            ..findings
        }));
    }

    /// Collects what only the lab knows, from whatever still answers.
    pub async fn collect_evidence(&mut self, with_journals: bool) {
        let Job { trial, events, .. } = self.job;
        let Some(programs) = &self.programs else { return };
        events.send(Event::Phase(Phase::CollectingEvidence));
        if !self.is_examined
            && (!programs.is_empty() || self.has_sources)
            && let Ok(Ok(state)) = timeout(PATIENCE, self.state()).await
        {
            self.report(&state, Findings { last_words: state.all_down(), ..Findings::default() });
        }
        for (name, text) in self.logs(with_journals).await {
            events.send(Event::Attachment { name: &name, content: text.as_bytes() });
        }
        if trial.options.fresh
            && !self.blueprint.real
            && let Ok(written) = self.written().await
        {
            let content = &serde_json::to_vec_pretty(&written).expect("they are plain data");
            events.send(Event::Attachment { name: evidence::WRITTEN, content });
        }
        if let Some(folder) = self.unpacked.get(&trial.revision.tree)
            && let Ok(Ok(read)) = timeout(PATIENCE, self.files_read(folder)).await
        {
            events.send(Event::FilesRead(&Vec::from_iter(read)));
        }
    }

    pub fn release(self) {
        self.lab.into_iter().for_each(Lab::release);
    }
}
