//! Which nodes a real cluster should have, from what kubespray has done to each host.

use std::collections::{BTreeMap, BTreeSet};

use crate::ansible::{Status, TaskResult};
use crate::messages::{Inspection, InspectionAnswer, Needs};
use crate::topology::{Host, Topology};

/// The names under which the checks appear among a trial's results.
pub(crate) const CHECKS: [&str; 3] = [
    "respray | The node is Ready at its version",
    "respray | The node's system pods are ready",
    "respray | A pod runs on the node",
];
/// Where kubespray installs a kubelet, and where it takes a node away.
const JOINS: &str = "roles/kubernetes/node/tasks/install.yml";
const LEAVES: [&str; 3] =
    ["roles/reset/", "roles/remove-node/post-remove/", "roles/remove_node/post_remove/"];
/// Seconds for each check to come true.
const PATIENCE: u32 = 240;

/// Whether the result is part of taking its host out of Kubernetes or etcd, whatever its status.
pub(crate) fn removes(result: &TaskResult) -> bool {
    ["roles/reset/", "roles/remove-node/", "roles/remove_node/"]
        .iter()
        .any(|role| result.source.starts_with(role))
}

#[derive(Default)]
pub(crate) struct Cluster {
    /// Host to Kubernetes version.
    versions: BTreeMap<String, String>,
    /// The hosts that got a kubelet since the last inspection.
    touched: BTreeSet<String>,
}

impl Cluster {
    /// `version` is the step's `kube_version`.
    pub fn see(&mut self, result: &TaskResult, version: &str) {
        if !matches!(result.status, Status::Ok | Status::Changed) {
            return;
        }
        if result.source.starts_with(JOINS) {
            self.versions.insert(result.host.clone(), version.to_owned());
            self.touched.insert(result.host.clone());
        } else if LEAVES.iter().any(|role| result.source.starts_with(role)) {
            self.versions.remove(&result.host);
        }
    }

    /// `None` if no running host should be a node.
    pub fn inspection<'a>(
        &'a self,
        needs: &'a Needs,
        topology: &'a Topology,
        stopped: &'a BTreeSet<String>,
    ) -> Option<Inspection<'a>> {
        let running = self.versions.iter().filter(|(host, _)| !stopped.contains(*host));
        let versions: BTreeMap<_, _> =
            running.map(|(host, version)| (host.as_str(), version.as_str())).collect();
        let hosts = topology
            .nodes
            .iter()
            .flat_map(|node| node.addresses.iter().map(|&address| (address, node.name.as_str())));
        (!versions.is_empty()).then(|| Inspection {
            kubectl: &needs.kubectl,
            image: &needs.pause,
            hosts: hosts.collect(),
            stopped,
            pods_on: versions.keys().copied().filter(|host| self.touched.contains(*host)).collect(),
            versions,
            patience: PATIENCE,
        })
    }

    pub fn inspected(&mut self) {
        self.touched.clear();
    }
}

impl Inspection<'_> {
    /// The first of `hosts` that can answer.
    pub fn control_plane<'h>(&self, mut hosts: impl Iterator<Item = &'h Host>) -> Option<&'h str> {
        let is_plane = |group: &String| group == "kube_control_plane" || group == "kube-master";
        hosts
            .find(|host| {
                self.versions.contains_key(&*host.name) && host.groups.iter().any(is_plane)
            })
            .map(|host| host.name.as_str())
    }
}

pub(crate) fn results(answer: InspectionAnswer) -> impl Iterator<Item = TaskResult> {
    CHECKS.into_iter().zip(answer.0).flat_map(|(task, hosts)| {
        hosts.into_iter().map(move |(host, message)| TaskResult {
            task: task.into(),
            host,
            status: if message.is_empty() { Status::Ok } else { Status::Failed },
            message,
            ..TaskResult::default()
        })
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn see(cluster: &mut Cluster, host: &str, source: &str, status: Status, version: &str) {
        let (host, source) = (host.into(), format!("{source}:2"));
        cluster.see(&TaskResult { host, source, status, ..TaskResult::default() }, version);
    }

    /// The expected versions, and the hosts that must run a pod.
    fn asked(cluster: &Cluster, stopped: &[&str]) -> Option<String> {
        let needs = serde_json::json!({
            "kube_version": "", "known_versions": [], "files": {}, "images": [], "pause": "", "kubectl": [],
            "pods_subnet": null,
        });
        let (needs, topology) = (serde_json::from_value(needs).unwrap(), Topology::default());
        let stopped = stopped.iter().map(|name| name.to_string()).collect();
        let inspection = cluster.inspection(&needs, &topology, &stopped)?;
        Some(format!("{:?} {:?}", inspection.versions, inspection.pods_on).replace('"', ""))
    }

    #[test]
    fn a_limited_upgrade_expects_the_new_version_and_a_pod_only_where_it_ran() {
        let mut cluster = Cluster::default();
        see(&mut cluster, "a", JOINS, Status::Changed, "1");
        see(&mut cluster, "b", JOINS, Status::Changed, "1");
        cluster.inspected();
        see(&mut cluster, "a", JOINS, Status::Changed, "2");
        see(&mut cluster, "b", JOINS, Status::Skipped, "2");
        see(&mut cluster, "etcd", "roles/etcd/tasks/main.yml", Status::Changed, "2");
        assert_eq!(asked(&cluster, &[]).unwrap(), "{a: 2, b: 1} [a]");
        assert_eq!(asked(&cluster, &["a"]).unwrap(), "{b: 1} []");
    }

    #[test]
    fn after_a_reset_there_is_no_cluster_to_inspect() {
        let mut cluster = Cluster::default();
        see(&mut cluster, "a", JOINS, Status::Changed, "1");
        see(&mut cluster, "a", "roles/reset/tasks/main.yml", Status::Changed, "1");
        assert_eq!(asked(&cluster, &[]), None);
    }
}
