//! Saying, before a node boots, which of a scenario's settings ask for what the lab cannot do.

use indexmap::IndexSet;

use super::Event;
use super::job::Job;
use super::plan::Plan;
use super::stop::Result;
use crate::messages::Limit;
use crate::scenario::Expected;
use crate::verdict::{Cause, Failure};

fn describe(Limit { variable, reason, way_out, .. }: &Limit) -> String {
    format!("{variable}: {reason}; {way_out}")
}

/// Ends a trial that must pass a step which cannot. Another goes on with a warning, since it may
/// meet its error before it comes to the task.
pub(super) fn announce(job: Job, plan: &Plan) -> Result<()> {
    let (mut all, mut cannot_pass) = (IndexSet::new(), false);
    for (playbook, survey) in plan.playbooks.iter().zip(&plan.surveys) {
        let must_pass =
            job.trial.number(playbook.index).is_none() || job.trial.expected == Expected::Success;
        cannot_pass |= must_pass && survey.wants.limits.iter().any(|limit| limit.is_certain);
        all.extend(survey.wants.limits.iter().map(describe));
    }
    if cannot_pass {
        let detail =
            format!("the lab cannot run these settings:\n{}", Vec::from_iter(all).join("\n"));
        return Err(Cause::UnsupportedSetting { detail }.into());
    }
    all.iter().for_each(|line| job.events.send(Event::Warning(line)));
    Ok(())
}

/// Refuses to judge a failure that one of the limits accounts for.
pub(super) fn excuse(limits: &[Limit], failures: &[Failure]) -> Result<()> {
    let is_for = |limit: &Limit, task: &str| {
        !limit.task.is_empty() && task.to_lowercase().contains(&limit.task.to_lowercase())
    };
    for task in failures.iter().filter_map(|failure| failure.task.as_deref()) {
        if let Some(limit) = limits.iter().find(|limit| is_for(limit, task)) {
            let detail = format!("`{task}` failed for {}", describe(limit));
            return Err(Cause::UnsupportedSetting { detail }.into());
        }
    }
    Ok(())
}
