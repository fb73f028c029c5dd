//! Telling a mistake in the scenario from one in the commit, when an inventory cannot be used.

use std::time::Duration;

use futures_util::future::try_join_all;

use super::plan;
use super::steps::Performance;
use crate::ansible::request::Request;
use crate::error::Error;
use crate::topology::Topology;

impl Performance<'_> {
    /// Reads the inventories again with none of the commit's files. If that works, it is at fault.
    pub async fn blame(&self, complaint: String) -> Error {
        let scenario = &self.trial.scenario;
        let surveys = self.playbooks.iter().map(async |playbook| {
            let request = Request {
                tree: String::new(),
                sample_vars: false,
                source: None,
                kube_versions: Vec::new(),
                ..playbook.request.clone()
            };
            self.lab().survey(&playbook.toolchain, &request).await
        });
        let alone = async {
            let surveys = try_join_all(surveys).await?;
            plan::check_names(scenario, &surveys)?;
            Topology::plan(surveys.iter().flat_map(|survey| &survey.hosts))
        };
        match tokio::time::timeout(scenario.timeout.max(Duration::from_secs(60)), alone).await {
            Ok(Ok(_)) => Error::Commit(format!(
                "the commit's sample variables, defaults or ansible.cfg are broken: {complaint}"
            )),
            Ok(Err(trouble @ Error::Machine(_))) => trouble,
            _ => Error::Usage(complaint),
        }
    }
}
