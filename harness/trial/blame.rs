//! Telling a mistake in the scenario from one in the commit, when an inventory cannot be used.

use super::plan::Playbook;
use super::stop::Stop;
use super::survey;
use crate::lab::Lab;
use crate::messages::Request;
use crate::scenario::Scenario;
use crate::verdict::Cause;

/// Reads the inventories again with none of the commit's files. If that works, it is at fault.
pub(super) async fn blame(
    scenario: &Scenario,
    lab: &Lab<'_>,
    playbooks: &[Playbook],
    complaint: String,
) -> Stop {
    let surveys = playbooks.iter().map(async |playbook| {
        let request = Request {
            tree: String::new(),
            sample_vars: false,
            source: None,
            kube_versions: Vec::new(),
            ..playbook.request.clone()
        };
        lab.survey(&playbook.toolchain, &request).await
    });
    match survey::read(scenario, surveys).await {
        Ok(_) => Cause::BrokenDefaults { detail: complaint }.into(),
        Err(Stop::Inconclusive { cause, .. }) if matches!(*cause, Cause::Machine { .. }) => {
            (*cause).into()
        }
        Err(_) => Stop::Usage(complaint),
    }
}
