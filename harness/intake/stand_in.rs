//! The hosts that a report speaks of and does not list.

use indexmap::IndexSet;
use regex::regex;

use super::inventory::Pasted;
use super::prose::Shape;
use crate::scenario::Hosts;

/// Whether a word of a limit or a log can be a host's name.
pub(super) fn is_host(name: &str) -> bool {
    regex!(r"^[A-Za-z0-9][\w.-]*$").is_match(name)
        && !regex!(
            "^(kube[_-](control.plane|master|node)|etcd|k8s.cluster|calico.rr|all|localhost)$"
        )
        .is_match(name)
}

pub(super) fn is_made_up(name: &str) -> bool {
    regex!(r"^(cp|worker|etcd)\d$").is_match(name)
}

fn is_plane(name: &str) -> bool {
    regex!(r"master|mst|control|ctr?l|cp|\bm\d").is_match(name)
}

impl Shape {
    /// Adds what the names of the reporter's hosts give away.
    pub fn with_hosts<'a>(self, hosts: impl Iterator<Item = &'a str>) -> Self {
        let (planes, others): (IndexSet<_>, IndexSet<_>) = hosts.partition(|name| is_plane(name));
        Self {
            has_many_planes: self.has_many_planes || planes.len() > 1,
            has_etcd_apart: self.has_etcd_apart || others.iter().any(|name| name.contains("etcd")),
            ..self
        }
    }
}

/// A small inventory with these hosts in it, and at least `workers` workers.
pub(super) fn inventory(named: &IndexSet<&str>, workers: usize, shape: Shape) -> String {
    let (mut planes, own): (IndexSet<&str>, IndexSet<&str>) =
        named.iter().partition(|name| is_plane(name));
    let (mut etcd, own): (Vec<&str>, Vec<&str>) =
        own.iter().partition(|name| name.contains("etcd"));
    for name in ["cp1", "cp2"] {
        planes.extend((planes.len() <= usize::from(shape.has_many_planes)).then_some(name));
    }
    let planes = Vec::from_iter(planes);
    etcd.extend((etcd.is_empty() && shape.has_etcd_apart).then_some("etcd1"));
    let lacking = ["worker1", "worker2"].into_iter().filter(|name| !own.contains(name));
    let all = lacking.take(workers.saturating_sub(own.len())).chain(own.iter().copied());
    let workers = Vec::from_iter(all);
    let hosts = planes.iter().chain(&etcd).chain(&workers).zip(11..);
    let hosts: String = hosts
        .map(|(name, at)| format!("{name} ansible_host=10.0.0.{at} ip=10.0.0.{at}\n"))
        .collect();
    format!(
        "[all]\n{hosts}[kube_control_plane]\n{}\n[etcd]\n{}\n[kube_node]\n{}\n\
         [k8s_cluster:children]\nkube_control_plane\nkube_node",
        planes.join("\n"),
        etcd.first().unwrap_or(&planes[0]),
        workers.join("\n")
    )
}

impl Pasted {
    /// Adds a worker with no variables. `None` if the inventory's text cannot be edited.
    pub fn add_worker(&mut self, host: &str) -> Option<()> {
        let group = if self.groups.contains_key("kube-node") { "kube-node" } else { "kube_node" };
        let mut hosts = Hosts::parse("hosts", &self.text).ok()?;
        hosts.add(host, group).ok()?;
        self.text = hosts.to_string();
        self.add_host(group, host.to_owned());
        Some(())
    }
}

#[cfg(test)]
mod tests {
    use rstest::rstest;

    use crate::intake::{log, prose};

    #[rstest]
    #[case("ok: [master1]\nchanged: [master1 -> localhost]\nok: [w1]", (false, false))]
    #[case("ok: [master1]\nskipping: [master2] => (item=etcd)", (true, false))]
    #[case("fatal: [w1 -> site-etcd1(10.0.0.1)]: FAILED!", (false, true))]
    #[case("PLAY RECAP\ncp-a    : ok=1\ncp-b : ok=3\netcd.site : ok=2", (true, true))]
    fn a_logs_hosts_give_the_clusters_shape(#[case] text: &str, #[case] expected: (bool, bool)) {
        let shape = prose::shape("").with_hosts(log::hosts(text));
        assert_eq!((shape.has_many_planes, shape.has_etcd_apart), expected);
    }
}
