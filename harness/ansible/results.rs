//! What Ansible says of its tasks and of itself.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// Host to Ansible's counters, such as `ok` and `failures`.
pub type Recap = BTreeMap<String, BTreeMap<String, u64>>;

#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
pub struct Versions {
    pub ansible: String,
    pub python: String,
    pub speedups: Vec<String>,
    /// Those that were not checked on this Ansible, and so turned themselves off.
    pub unused_speedups: Vec<String>,
}

/// One task's result on one host.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct TaskResult {
    pub task: String,
    pub host: String,
    pub status: Status,
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub message: String,
    /// The task's file and line in kubespray.
    #[serde(default)]
    pub source: String,
    /// The hosts that the task connected to: its delegates, or `host`.
    #[serde(default)]
    pub targets: Vec<String>,
    /// It passed, and did so on a node, not on the controller alone.
    #[serde(default)]
    pub on_node: bool,
    /// The task has `ignore_unreachable`.
    #[serde(default)]
    pub ignored: bool,
}

#[derive(
    Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema,
)]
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
