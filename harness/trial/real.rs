//! What the real tier adds to a trial: its programs, and the inspection of the cluster.

use std::time::Instant;

use super::Provenance;
use super::steps::Performance;
use crate::ansible::Status;
use crate::ansible::request::Needs;
use crate::error::{Context, Error, Result};
use crate::lab::Delivery;
use crate::scenario::{Os, Source, Tier};
use crate::verdict::cluster::Findings;
use crate::verdict::{Ending, Failure};

/// The sources to try, in order.
pub(super) fn sources() -> Result<Vec<Source>> {
    match std::env::var("RESPRAY_REAL_SOURCE").ok().filter(|name| !name.is_empty()) {
        Some(name) => {
            Ok(vec![serde_json::from_value(name.into()).usage("read RESPRAY_REAL_SOURCE")?])
        }
        None => Ok(vec![Source::Upstream, Source::Packages]),
    }
}

impl Performance<'_> {
    fn needs(&self) -> impl Iterator<Item = &Needs> {
        self.surveys.iter().filter_map(|survey| survey.needs.as_ref())
    }

    /// Reads the inventories, with the variables of the first source that can be reached.
    pub async fn provide(&mut self) -> Result<()> {
        if self.trial.scenario.kubernetes == Tier::Simulated {
            self.read_inventories(self.conditions.source).await?;
            return self.supply_programs().await;
        }
        let mut trouble = Vec::new();
        for source in self.conditions.source.map_or_else(sources, |source| Ok(vec![source]))? {
            if source == Source::Packages && self.trial.scenario.os == Os::Debian11 {
                trouble
                    .push("the packages' programs need a newer C library than debian-11's".into());
                return Err(Error::Commit(trouble.join("; ")));
            }
            self.read_inventories(Some(source)).await?;
            let (started, needs) = (Instant::now(), self.needs().collect::<Vec<_>>());
            let delivery =
                self.runner.engine().await?.fill_depot(source, &needs, self.progress).await?;
            self.evidence.spent("build", started);
            match delivery {
                Delivery::Filled(stock) => {
                    let mut stand_ins = stock.stand_ins;
                    stand_ins
                        .extend(self.settings.pods_subnet.as_ref().map(|_| "pod network".into()));
                    self.evidence.real = Some(Provenance { source, parts: stock.parts, stand_ins });
                    self.settings.depot = Some(stock.index);
                    return self.supply_programs().await;
                }
                Delivery::Lacking(why) => return Err(Error::Commit(why)),
                Delivery::OutOfReach(why) => {
                    trouble.push(format!("cannot reach {source}: {why}"));
                    self.progress.stage(&trouble[trouble.len() - 1]);
                }
            }
        }
        Err(Error::Machine(trouble.join("; ")))
    }

    /// Checks the real cluster, if there is one, as the step `number` or else `setup` has left it.
    pub async fn inspect(&mut self, number: Option<usize>) -> Result<Ending> {
        let passed = Ok(Ending::Passed { partial: false });
        // A later step's pause image must not reach a node before that step pulls it.
        let done = self.trial.scenario.setup.len() + number.unwrap_or(0);
        let played = self.playbooks.iter().filter(|playbook| playbook.index < done).count();
        let Some(needs) = self.needs().take(played).last().filter(|_| self.blueprint.real) else {
            return passed;
        };
        let (lab, started) = (self.lab(), Instant::now());
        let Some(inspection) = self.cluster.inspection(needs, &self.topology, lab.stopped()) else {
            return self.require_no_kubelet().await;
        };
        let hosts = self.surveys.iter().rev().flat_map(|survey| &survey.hosts);
        let Some(plane) = inspection.control_plane(hosts) else {
            return Ok(Ending::Inconclusive(
                "no control plane is running, so the nodes cannot be inspected".into(),
            ));
        };
        self.progress.stage("waiting until the nodes are Ready and run a pod");
        let question = serde_json::to_vec(&inspection).expect("an inspection is plain data");
        let answer = tokio::select! {
            answer = lab.inspect(plane, &question) => answer?,
            lost = lab.lost_container() => return Err(lost),
        };
        let findings: Findings = serde_json::from_str(&answer).machine("read the inspection")?;
        self.evidence.spent("inspect", started);
        self.cluster.inspected();
        let mut failures = Vec::new();
        for result in findings.results() {
            failures
                .extend((result.status == Status::Failed).then(|| Failure::of(number, &result)));
            self.evidence.result(number, result)?;
        }
        self.if_whole(if failures.is_empty() { passed } else { Ok(Ending::Failed(failures)) }).await
    }

    /// A commit that installs the kubelet from another file must not pass with no inspection.
    async fn require_no_kubelet(&self) -> Result<Ending> {
        let names = self.topology.nodes.iter().map(|node| &node.name);
        for name in names.filter(|name| !self.lab().stopped().contains(*name)) {
            if self.lab().shell(name, "test -e /etc/kubernetes/kubelet.conf").await?.status == 0 {
                return Ok(Ending::Inconclusive(format!(
                    "{name} has a kubelet that no known task installed, so its version cannot be checked"
                )));
            }
        }
        Ok(Ending::Passed { partial: false })
    }
}
