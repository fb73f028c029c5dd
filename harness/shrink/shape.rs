//! Keeping an inventory one that kubespray accepts while hosts are taken out of it.

use indexmap::IndexSet;

use crate::scenario::definition::Step;
use crate::scenario::{Definition, Hosts};

/// Each with its older name.
const CONTROL_PLANE: [&str; 2] = ["kube_control_plane", "kube-master"];
const WORKERS: [&str; 2] = ["kube_node", "kube-node"];
const ETCD: [&str; 2] = ["etcd", "etcd"];

/// kubespray's own groups, which say what a host is.
pub(super) fn is_role(group: &str) -> bool {
    [CONTROL_PLANE, WORKERS, ETCD, ["k8s_cluster", "k8s-cluster"]].concat().contains(&group)
}

/// All of a definition's lists of hosts, as one inventory.
pub(super) struct Shape {
    lists: Vec<Hosts>,
    /// The hosts that each `run` step leaves out.
    absences: Vec<Vec<String>>,
}

impl Shape {
    /// An inventory that respray cannot edit, such as an encrypted one, has no hosts here.
    pub fn of(definition: &Definition) -> Self {
        let steps = definition.setup.iter().chain(&definition.steps);
        let absences = steps.filter_map(|step| match step {
            Step::Run(run) => Some(run.without.clone()),
            _ => None,
        });
        Self { lists: definition.hosts().unwrap_or_default(), absences: absences.collect() }
    }

    pub fn all(&self, names: impl Fn(&Hosts) -> Vec<String>) -> IndexSet<String> {
        self.lists.iter().flat_map(names).collect()
    }

    /// With those of the groups' children.
    pub fn members(&self, groups: &[&str]) -> IndexSet<String> {
        let mut groups: IndexSet<_> = groups.iter().map(|group| (*group).to_owned()).collect();
        let mut at = 0;
        while let Some(group) = groups.get_index(at).cloned() {
            groups.extend(self.all(|list| list.children(&group)));
            at += 1;
        }
        groups.iter().flat_map(|group| self.all(|list| list.members(group))).collect()
    }

    pub fn control_planes(&self) -> IndexSet<String> {
        self.members(&CONTROL_PLANE)
    }

    /// How many hosts of the groups each step sees.
    fn sizes(&self, groups: &[&str]) -> Vec<usize> {
        let members = self.members(groups);
        let seen = |absent: &Vec<String>| members.iter().filter(|h| !absent.contains(h)).count();
        self.absences.iter().map(seen).collect()
    }

    /// Whether every step has a control plane, a worker, an etcd, and an odd etcd.
    fn rules(&self) -> [bool; 4] {
        let has = |groups: &[&str]| self.sizes(groups).iter().all(|&size| size > 0);
        let is_odd = self.sizes(&ETCD).iter().all(|size| size % 2 == 1);
        [has(&CONTROL_PLANE), has(&WORKERS), has(&ETCD), is_odd]
    }

    fn is_always_there(&self, host: &String) -> bool {
        !self.absences.iter().flatten().any(|absent| absent == host)
    }
}

/// Has the first control plane take the roles that lost their last host, and makes etcd odd again.
///
/// Returns `None` if a rule that `original` keeps is still broken. One that it breaks may be the bug.
pub(super) fn mend(mut definition: Definition, original: &Shape) -> Option<Definition> {
    let broken = |shape: &Shape, rule: usize| original.rules()[rule] && !shape.rules()[rule];
    for (rule, names) in [(1, WORKERS), (2, ETCD), (3, ETCD)] {
        let shape = Shape::of(&definition);
        if !broken(&shape, rule) {
            continue;
        }
        let group = names.into_iter().find(|name| !original.members(&[name]).is_empty())?;
        let edit = |list: &mut Hosts| {
            if rule == 3 {
                let others = shape.members(&[CONTROL_PLANE, WORKERS].concat());
                let mut members = list.members(group).into_iter().rev();
                let spare = members.find(|one| others.contains(one) && shape.is_always_there(one));
                spare.inspect(|host| list.remove_from(host, group));
                return Ok(());
            }
            let first = shape.control_planes().into_iter().find(|one| shape.is_always_there(one));
            match first.filter(|host| list.names().contains(host)) {
                Some(host) => list.add(&host, group),
                None => Ok(()),
            }
        };
        definition.edit_hosts(edit).ok()?;
    }
    let shape = Shape::of(&definition);
    (0..4).all(|rule| !broken(&shape, rule)).then_some(definition)
}
