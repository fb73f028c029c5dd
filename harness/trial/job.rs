//! A trial's life: it gets a lab, runs its steps there, and always lets go of the lab.

use std::time::{Duration, Instant};

use super::event::Events;
use super::open_lab::OpenLab;
use super::steps::Steps;
use super::stop::{Result, Stop};
use super::{Conditions, Runner, Trial, plan, survey};
use crate::lab;
use crate::verdict::{Cause, StepEnd};

/// What every part of a running trial has at hand.
#[derive(Clone, Copy)]
pub(super) struct Job<'a> {
    pub runner: &'a Runner,
    pub trial: &'a Trial,
    pub conditions: &'a Conditions,
    pub events: &'a Events,
}

impl Job<'_> {
    pub async fn run(self) -> Result<StepEnd> {
        let id = lab::unique();
        // The lab outlives the work, which an interrupt or the time-out may drop at any point.
        let mut open = None;
        let work = async {
            let started = Instant::now();
            let (playbooks, blueprint) = plan::resolve(self, id.clone()).await?;
            self.events.spent("build", started);
            let lab = open.insert(OpenLab::new(self, blueprint));
            // Toolchains and programs are fetched once for all trials, so not on this one's clock.
            let plan = survey::plan(self, lab, playbooks).await?;
            let limit = self.trial.scenario.timeout;
            let steps = tokio::time::timeout(limit, Box::pin(Steps::new(self, &plan, lab).run()));
            let end = self.conditions.enough.run_until_cancelled(steps).await;
            let end = end.ok_or(Cause::NotAwaited)?;
            end.map_err(|_| Cause::TimeOut { seconds: limit.as_secs() })?
        };
        let end = self.runner.interrupt.run_until_cancelled(Box::pin(work)).await;
        let end = end.unwrap_or(Err(Stop::Interrupted));
        let is_discarded = matches!(end, Err(Stop::Interrupted | Stop::Usage(_)));
        if let Some(mut lab) = open {
            if !is_discarded {
                lab.collect_evidence(!matches!(end, Ok(StepEnd::Passed { .. }))).await;
            }
            lab.release();
        }
        let is_kept = self.trial.options.keep && !is_discarded;
        if let Some(engine) = self.runner.engine.get().filter(|_| !is_kept) {
            if is_discarded {
                // Docker finishes creating a container even when nobody waits for it any more.
                engine.remove_lab(&id).await.ok();
                tokio::time::sleep(Duration::from_millis(500)).await;
            }
            // What cannot be removed now is swept when respray next starts.
            engine.remove_lab(&id).await.ok();
        }
        end
    }
}
