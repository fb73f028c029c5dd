//! The real tier's check of the cluster that the steps have left.

use std::time::Instant;

use super::steps::Steps;
use super::stop::{Result, Stop};
use super::task::Tasks;
use super::{Event, Phase};
use crate::verdict::{Cause, StepEnd, cluster};

impl Steps<'_, '_> {
    /// Checks the real cluster, if there is one, as the step `number` or else `setup` has left it.
    pub async fn inspect(&mut self, number: Option<usize>) -> Result<StepEnd> {
        let (plan, events, started) = (self.plan, self.job.events, Instant::now());
        // A later step's pause image must not reach a node before that step pulls it.
        let played = plan.before(self.job.trial.scenario.setup.len() + number.unwrap_or(0)).len();
        let needs = plan.surveys[..played].iter().rev().find_map(|survey| survey.needs.as_ref());
        let Some(needs) = needs.filter(|_| self.lab.blueprint().real) else {
            return Ok(StepEnd::PASSED);
        };
        let inspection = self.cluster.inspection(needs, &plan.topology, self.lab.stopped());
        let Some(inspection) = inspection else { return self.require_no_kubelet().await };
        let hosts = plan.surveys.iter().rev().flat_map(|survey| &survey.hosts);
        let plane = inspection.control_plane(hosts).ok_or(Cause::NoControlPlane)?;
        events.send(Event::Phase(Phase::Inspecting));
        let answer = tokio::select! {
            answer = self.lab.inspect(plane, &inspection) => answer?,
            lost = self.lab.lost_container() => return Err(Stop::container_lost(lost)),
        };
        events.spent("inspect", started);
        self.cluster.inspected();
        let tasks = &Tasks::new();
        let end = self.judge(number, cluster::results(answer), tasks);
        self.lab.require_sound(tasks).await.map(|()| end)
    }

    /// A commit that installs the kubelet from another file must not pass with no inspection.
    async fn require_no_kubelet(&self) -> Result<StepEnd> {
        let names = self.plan.topology.nodes.iter().map(|node| &node.name);
        for host in names.filter(|name| !self.lab.stopped().contains(*name)) {
            if self.lab.shell(host, "test -e /etc/kubernetes/kubelet.conf").await?.status == 0 {
                return Err(Cause::UnknownKubelet { host: host.clone() }.into());
            }
        }
        Ok(StepEnd::PASSED)
    }
}
