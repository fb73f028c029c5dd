//! Bringing a lab to the state that `setup` leaves, through checkpoints.
//!
//! Each `run` in `setup` ends in a checkpoint, and the trial always goes on from its restore, so a
//! first and a repeated trial take the same path.

use std::time::Instant;

use super::key::{self, Milestone};
use super::steps::Performance;
use crate::error::{Error, Result};
use crate::lab::checkpoint::{Checkpoint, Store};
use crate::lab::payload;
use crate::scenario::Step;
use crate::text;
use crate::verdict::Ending;

impl Performance<'_> {
    fn milestones(&self) -> Vec<Milestone> {
        let (scenario, blueprint) = (&self.trial.scenario, &self.blueprint);
        // A copy of a real etcd's files, taken while it runs, need not start again. A simulated
        // trial that is to be compared with a real one must take the same path.
        if blueprint.real || self.conditions.source.is_some() {
            return Vec::new();
        }
        let lab = (&blueprint.node_image, &blueprint.controller_image, payload::version());
        let runs = self.playbooks.iter().enumerate().map(|(at, playbook)| key::Run {
            request: &playbook.request,
            toolchain: &playbook.toolchain,
            survey: &self.surveys[at],
            programs: self.programs(Some(at)),
        });
        key::milestones(&lab, &self.topology, &scenario.setup, runs)
    }

    pub async fn set_up(&mut self) -> Result<()> {
        let (store, milestones, fresh) =
            (Store::open(&self.runner.cache)?, self.milestones(), self.trial.options.fresh);
        let (mut done, mut checkpoint) = (0, None);
        if !fresh && !milestones.is_empty() {
            self.progress
                .stage("looking for a checkpoint, or waiting for the trial that builds it");
            for milestone in milestones.iter().rev() {
                if let Some(found) = store.claim(&milestone.key).await?.open() {
                    (done, checkpoint, self.evidence.details.checkpoint) =
                        (milestone.steps, Some(found), true);
                    break;
                }
            }
        }
        let first_missing = milestones.partition_point(|milestone| milestone.steps <= done);
        for milestone in &milestones[first_missing..] {
            let claim = store.claim(&milestone.key).await?;
            let found = if fresh { None } else { claim.open() };
            self.evidence.details.checkpoint |= found.is_some();
            checkpoint = Some(match found {
                Some(found) => found,
                None => {
                    self.resume(checkpoint.as_ref(), done, milestone.steps).await?;
                    self.progress.stage("saving a checkpoint");
                    let (started, draft) = (Instant::now(), claim.draft()?);
                    let names = self.lab().save(&draft, &milestone.nodes).await?;
                    self.evidence.spent("save", started);
                    claim.publish(draft, &names)?
                }
            });
            done = milestone.steps;
        }
        let setup = &self.trial.scenario.setup;
        self.resume(checkpoint.as_ref(), done, setup.len()).await?;
        if setup.iter().filter_map(Step::as_run).any(|run| run.until.is_some()) {
            return Ok(());
        }
        require_passed(self.inspect(None).await?, "the cluster that setup built")
    }

    /// Boots from the state after `done` steps, and performs `setup` up to `end`.
    async fn resume(
        &mut self,
        checkpoint: Option<&Checkpoint>,
        done: usize,
        end: usize,
    ) -> Result<()> {
        let (setup, started) = (&self.trial.scenario.setup, Instant::now());
        let verb = if checkpoint.is_some() { "restoring" } else { "booting" };
        self.progress.stage(&format!("{verb} {} nodes", self.topology.nodes.len()));
        if self.booted {
            self.open().await?;
        }
        self.booted = true;
        let lab = self.lab.as_mut().expect("the lab is open");
        lab.boot(&self.topology, &self.settings, checkpoint).await?;
        for step in &setup[..done] {
            if let Step::Stop(host) = step {
                self.stop(host).await?;
            }
        }
        self.evidence.spent(if checkpoint.is_some() { "restore" } else { "boot" }, started);
        for (index, step) in setup.iter().enumerate().take(end).skip(done) {
            let ending = self.step(index, step).await?;
            require_passed(ending, &format!("setup step {} ({step})", index + 1))?;
        }
        Ok(())
    }
}

fn require_passed(ending: Ending, what: &str) -> Result<()> {
    let why = match ending {
        Ending::Passed { .. } => return Ok(()),
        Ending::Inconclusive(reason) => reason,
        Ending::Failed(failures) => {
            let failure = &failures[0];
            let place = failure.task.iter().zip(&failure.host);
            let place: String = place.map(|(task, host)| format!("`{task}` on {host}: ")).collect();
            format!("it failed: {place}{}", text::abridge(&text::fold(&failure.message), 1000))
        }
    };
    Err(Error::Commit(format!("{what}: {why}")))
}
