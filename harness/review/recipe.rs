//! A small scenario that is made to reach some tasks. Pure.

use std::collections::BTreeSet;

use crate::playbooks::Demands;
use crate::scenario::definition::{Inventory, Run, Step};
use crate::scenario::{Definition, Install};

pub(super) const CLUSTER: &str = "cluster.yml";
const SCALE: &str = "scale.yml";
const UPGRADE: &str = "upgrade-cluster.yml";
const RECOVER: &str = "recover-control-plane.yml";
const REMOVE: &str = "remove-node.yml";
const RESET: &str = "reset.yml";
const WORKER: &str = "worker1";

#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub(super) struct Recipe {
    pub demands: Demands,
    pub playbooks: BTreeSet<String>,
    pub is_collection: bool,
    /// It also runs under `--limit`, with a cold fact cache.
    pub is_limited: bool,
}

impl Recipe {
    /// A cluster that the release before has built goes through no other playbook of the change's.
    pub fn can_take(&self, playbook: &str) -> bool {
        let is_alone = |name: &str| [UPGRADE, RECOVER].contains(&name);
        // The cold cache may end the trial, so nothing comes after that.
        let comes_late = |name: &str| self.is_limited && [REMOVE, RESET].contains(&name);
        let fits = |own: &String| own == playbook || !is_alone(own) && !is_alone(playbook);
        self.playbooks.iter().all(fits) && !comes_late(playbook)
    }

    /// Roughly, in runs of cluster.yml on two hosts.
    pub fn cost(&self) -> usize {
        let playbooks = self.playbooks.iter().map(|name| match name.as_str() {
            CLUSTER => 0,
            SCALE | REMOVE | RESET => 1,
            UPGRADE => 2,
            _ => 4,
        });
        2 + playbooks.sum::<usize>() + usize::from(self.demands.several_control_planes)
    }

    /// The least is the best way to a task.
    pub fn rank(&self) -> impl Ord + use<> {
        (self.cost(), self.demands.guesses, self.demands.set.len())
    }

    fn inventory(&self) -> String {
        let is_recovery = self.playbooks.contains(RECOVER);
        let (second, planes, etcd) = match self.demands.several_control_planes || is_recovery {
            true => ("cp2 ansible_host=10.0.0.12\n", "cp1\ncp2", format!("cp1\n{WORKER}\ncp2")),
            false => ("", "cp1", "cp1".to_owned()),
        };
        let broken = "[broken_etcd]\ncp2\n[broken_kube_control_plane]\ncp2\n";
        format!(
            "cp1 ansible_host=10.0.0.11\n{second}{WORKER} ansible_host=10.0.0.21\n\
             [kube_control_plane]\n{planes}\n[etcd]\n{etcd}\n[kube_node]\ncp1\n{WORKER}\n\
             [k8s_cluster:children]\nkube_control_plane\nkube_node\n{}",
            if is_recovery { broken } else { "" }
        )
    }

    pub fn definition(&self, name: &str) -> Definition {
        let mut made = Definition::new(name, Inventory::Text(self.inventory()));
        made.install = if self.is_collection { Install::Collection } else { Install::Checkout };
        made.vars.extend(
            (!self.demands.set.is_empty()).then(|| ("all".into(), self.demands.set.clone())),
        );
        let has = |playbook: &str| self.playbooks.contains(playbook);
        let run =
            |playbook: &str, rest: &str| Step::run(format!("{playbook} --become {rest}").trim());
        let limit = &format!("--limit={WORKER}");
        let mut first = Run::new(&format!("{CLUSTER} --become"));
        // A worker that is one of three etcd members must be there from the start.
        if has(SCALE) && !self.demands.several_control_planes {
            first.without.push(WORKER.into());
        }
        // The release before may not know a version that is set.
        let is_from_before =
            has(UPGRADE) && !self.demands.set.keys().any(|name| name.ends_with("_version"));
        if is_from_before {
            first.reference = Some("previous".into());
        }
        if is_from_before { &mut made.setup } else { &mut made.steps }.push(Step::Run(first));
        let steps = &mut made.steps;
        let known = [CLUSTER, SCALE, UPGRADE, RECOVER, REMOVE, RESET];
        let others = self.playbooks.iter().filter(|name| !known.contains(&name.as_str()));
        steps.extend(others.map(|playbook| run(playbook, "")));
        steps.extend([SCALE, UPGRADE].into_iter().filter(|one| has(one)).map(|one| run(one, "")));
        if has(RECOVER) {
            steps.push(run(RESET, "--limit=cp2 -e reset_confirmation=yes"));
            steps.push(run(RECOVER, "--limit=etcd,kube_control_plane -e etcd_retries=10"));
        }
        if self.is_limited {
            let playbook = [UPGRADE, SCALE].into_iter().find(|one| has(one)).unwrap_or(CLUSTER);
            // Newer commits refuse a cold cache at once, so the way that their docs give comes first.
            steps.extend([Step::ForgetFacts, run("facts.yml", ""), run(playbook, limit)]);
            steps.extend([Step::ForgetFacts, run(playbook, limit)]);
        }
        let remove = format!("-e node={WORKER} -e skip_confirmation=yes");
        steps.extend(has(REMOVE).then(|| run(REMOVE, &remove)));
        steps.extend(has(RESET).then(|| run(RESET, "-e reset_confirmation=yes")));
        made
    }
}
