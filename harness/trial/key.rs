//! The keys of checkpoints. Pure.
//!
//! A key is made of the very bytes that `setup` is given, not of what Ansible makes of them before
//! the first task. A playbook can fill a group, add a host or read the inventory's file.
//!
//! A key's last part stands for kubespray's trees. Checkpoints that agree in all before it are kin,
//! and one serves for another where its `setup` saw nothing in which the trees differ.

use std::collections::BTreeSet;

use serde::Serialize;
use serde_json::{Value, json};

use crate::cache;
use crate::kubespray::Toolchain;
use crate::messages::{Program, Request, Survey, Wants};
use crate::scenario::Step;
use crate::topology::Topology;

/// The state after the first `steps` steps of `setup`.
pub(super) struct Milestone {
    pub steps: usize,
    pub key: String,
    /// The start of the key, which its kin share.
    pub kin: String,
    /// The nodes that those steps can have changed.
    pub nodes: BTreeSet<String>,
}

/// All that a `run` step is given.
pub(super) struct Run<'a> {
    /// Git's name for the tree's content.
    pub tree: &'a str,
    pub request: &'a Request,
    pub toolchain: &'a Toolchain,
    pub survey: &'a Survey,
    pub programs: Vec<Program>,
}

impl Run<'_> {
    /// Every field of the request counts unless it is named here, so a new one cannot be missed.
    fn content(&self) -> Value {
        let request = Request {
            // The step reads only `vars` from the scenario, and the digest covers those.
            scenario: String::new(),
            // The digest covers the hosts that are left.
            without: Vec::new(),
            // `bench --each` times the later steps from one checkpoint.
            speedups_off: Vec::new(),
            ..self.request.clone()
        };
        // The lab is set up with these, which the survey has read from the tree.
        let Wants { subnets, feature_gates, sources, .. } = &self.survey.wants;
        let wants = (subnets, feature_gates, sources);
        json!([request, self.toolchain, self.survey.digest, self.programs, wants])
    }
}

/// One for each `run` in `setup`. `lab` stands for the images and respray's own programs.
pub(super) fn milestones<'a>(
    lab: &impl Serialize,
    topology: &Topology,
    setup: &[Step],
    mut runs: impl Iterator<Item = Run<'a>>,
) -> Vec<Milestone> {
    let mut key = cache::key(lab);
    let (mut milestones, mut nodes, mut trees) = (Vec::new(), BTreeSet::new(), Vec::new());
    for (index, step) in setup.iter().enumerate() {
        let content = match step {
            Step::Run(_) => {
                let run = runs.next().expect("each run step has a playbook");
                nodes.extend(run.survey.hosts.iter().map(|host| host.name.clone()));
                trees.push(run.tree);
                run.content()
            }
            Step::Shell(shell) => {
                nodes.insert(shell.host.clone());
                json!(shell)
            }
            other => json!(other.to_string()),
        };
        // Nodes boot with the users, ports and names that later steps need too.
        let mut seen = topology.clone();
        seen.nodes.retain(|node| nodes.contains(&node.name));
        key = cache::key(&(key, content, seen));
        if step.as_run().is_some() {
            let kin = format!("{key}-");
            let key = format!("{kin}{}", cache::key(&trees));
            milestones.push(Milestone { steps: index + 1, key, kin, nodes: nodes.clone() });
        }
    }
    milestones
}

#[cfg(test)]
mod tests;
