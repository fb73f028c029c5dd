//! The lines that respray_lab/controller/events.py sends.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(tag = "event", rename_all = "lowercase")]
pub enum Event {
    Start(Versions),
    /// Ansible has accepted its arguments and the inventory, and turns to the playbooks.
    Loaded,
    Task {
        name: String,
    },
    Result(TaskResult),
    /// What Ansible prints after `ERROR!`.
    Error {
        message: String,
    },
    /// The lab cannot do what the playbook needs.
    Broken {
        reason: String,
    },
    /// The step's `until` task has run, and Ansible ends here.
    Until,
    Recap {
        hosts: Recap,
    },
}

/// Host to Ansible's counters, such as `ok` and `failures`.
pub type Recap = BTreeMap<String, BTreeMap<String, u64>>;

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Versions {
    pub ansible: String,
    pub python: String,
    pub speedups: Vec<String>,
    /// Those that were not checked on this Ansible, and so turned themselves off.
    pub unused_speedups: Vec<String>,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct TaskResult {
    pub task: String,
    pub host: String,
    pub status: Status,
    #[serde(skip_serializing_if = "String::is_empty")]
    pub message: String,
    /// The task's file and line in kubespray.
    pub source: String,
    /// The hosts that the task connected to: its delegates, or `host`.
    pub targets: Vec<String>,
    /// It passed, and did so on a node, not on the controller alone.
    pub on_node: bool,
    /// The task has `ignore_unreachable`.
    pub ignored: bool,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Status {
    #[default]
    Ok,
    Changed,
    Skipped,
    Failed,
    Ignored,
    Rescued,
    Unreachable,
}

impl std::fmt::Display for Status {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        self.serialize(f)
    }
}
