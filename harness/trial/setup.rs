//! Bringing a lab to the state that `setup` leaves, through checkpoints.
//!
//! Each `run` in `setup` ends in a checkpoint, and the trial always goes on from its restore, so a
//! first and a repeated trial take the same path.

use std::time::Instant;

use super::job::Job;
use super::key::{self, Milestone};
use super::steps::Steps;
use super::stop::{Result, Stop};
use super::{Event, Phase};
use crate::lab::checkpoint::{Checkpoint, Store};
use crate::lab::payload;
use crate::scenario::Step;
use crate::verdict::{Cause, StepEnd};

impl Steps<'_, '_> {
    fn milestones(&self) -> Vec<Milestone> {
        let (plan, blueprint) = (self.plan, self.lab.blueprint());
        // A copy of a real etcd's files, taken while it runs, need not start again. A simulated
        // trial that is to be compared with a real one must take the same path.
        if blueprint.real || self.job.conditions.source.is_some() {
            return Vec::new();
        }
        let lab = (&blueprint.node_image, &blueprint.controller_image, payload::version());
        let runs = plan.playbooks.iter().enumerate().map(|(at, playbook)| key::Run {
            tree: &playbook.revision.tree,
            request: &playbook.request,
            toolchain: &playbook.toolchain,
            survey: &plan.surveys[at],
            programs: plan.programs(at),
        });
        key::milestones(&lab, &plan.topology, &self.job.trial.scenario.setup, runs)
    }

    pub async fn set_up(&mut self) -> Result<()> {
        let Job { runner, trial, events, .. } = self.job;
        let (store, milestones) = (Store::open(&runner.cache)?, self.milestones());
        let (mut done, mut checkpoint) = (0, None);
        if !trial.options.fresh && !milestones.is_empty() {
            events.send(Event::Phase(Phase::FindingCheckpoint));
            for milestone in milestones.iter().rev() {
                let own = store.claim(&milestone.key).await?.open();
                let found =
                    if own.is_some() { own } else { self.borrow(&store, milestone).await? };
                if let Some(found) = found {
                    (done, checkpoint) = (milestone.steps, Some(found));
                    events.send(Event::CheckpointUsed);
                    break;
                }
            }
        }
        let first_missing = milestones.partition_point(|milestone| milestone.steps <= done);
        for milestone in &milestones[first_missing..] {
            let claim = store.claim(&milestone.key).await?;
            // Another trial may have built it while this one waited for the claim.
            let found = if trial.options.fresh { None } else { claim.open() };
            checkpoint = Some(match found {
                Some(found) => {
                    events.send(Event::CheckpointUsed);
                    found
                }
                None => {
                    self.resume(checkpoint.as_ref(), done, milestone.steps).await?;
                    events.send(Event::Phase(Phase::SavingCheckpoint));
                    let (started, draft) = (Instant::now(), claim.draft()?);
                    let mut readings = checkpoint.map(|one| one.readings).unwrap_or_default();
                    readings.push(self.reading(done..milestone.steps).await?);
                    let names = self.lab.save(&draft, &milestone.nodes).await?;
                    events.spent("save", started);
                    claim.publish(draft, &names, &readings)?
                }
            });
            done = milestone.steps;
        }
        let setup = &trial.scenario.setup;
        self.resume(checkpoint.as_ref(), done, setup.len()).await?;
        if setup.iter().filter_map(Step::as_run).any(|run| run.until.is_some()) {
            return Ok(());
        }
        require_passed(self.inspect(None).await, "the cluster that setup built".into())
    }

    /// Boots from the state after `done` steps, and runs `setup` up to `end`.
    async fn resume(
        &mut self,
        checkpoint: Option<&Checkpoint>,
        done: usize,
        end: usize,
    ) -> Result<()> {
        let (setup, started) = (&self.job.trial.scenario.setup, Instant::now());
        let nodes = self.plan.topology.nodes.len();
        let (phase, key) = match checkpoint {
            Some(_) => (Phase::Restoring { nodes }, "restore"),
            None => (Phase::Booting { nodes }, "boot"),
        };
        self.job.events.send(Event::Phase(phase));
        self.lab.boot(self.plan, checkpoint).await?;
        for step in &setup[..done] {
            if let Step::Stop(host) = step {
                self.stop(host).await?;
            }
        }
        self.job.events.spent(key, started);
        for (index, step) in setup.iter().enumerate().take(end).skip(done) {
            let end = self.step(index, step).await;
            require_passed(end, format!("setup step {} ({step})", index + 1))?;
        }
        Ok(())
    }
}

fn require_passed(end: Result<StepEnd>, place: String) -> Result<()> {
    let stop = match end {
        Ok(StepEnd::Passed { .. }) => return Ok(()),
        Ok(StepEnd::Failed(mut failures)) => {
            Stop::from(Cause::SetupFailed { failure: failures.swap_remove(0) })
        }
        Err(stop) => stop,
    };
    Err(stop.at(place))
}
