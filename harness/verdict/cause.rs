//! Why a trial has no verdict. All the words for that are made here.

use std::fmt::{self, Display, Formatter};
use std::net::SocketAddr;

use serde::{Deserialize, Serialize, Serializer};

use super::Failure;
use crate::error::Error;
use crate::scenario::Tier;
use crate::text;

/// Why a trial is inconclusive.
///
/// In JSON, `cause` is the variant's name in kebab case and `cause_data` holds its fields. A
/// `detail` is what another program said, for a person to read.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(tag = "cause", content = "cause_data", rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Cause {
    /// respray cannot run the commit: it is too old or too new, or lacks a file or a tag.
    UnsupportedCommit { detail: String },
    /// The commit's `requirements.txt` cannot be installed.
    Toolchain { detail: String },
    /// The commit cannot be built as a collection.
    Collection { detail: String },
    /// The inventory can be read alone, but not with the commit's own variables.
    BrokenDefaults { detail: String },
    /// In a bisect, this commit refuses a scenario that both ends have run.
    ScenarioRefused { detail: String },
    /// The scenario's variables ask for what the lab cannot do, or do not go with `--kube-version`.
    UnsupportedSetting { detail: String },
    /// No source has a program or an image that the commit asks for.
    MissingProgram { detail: String },
    /// Only in stored records: a task asked for a package that the node's image lacked.
    MissingPackage { detail: String },
    /// A step of `setup` failed, so the steps under test did not run.
    SetupFailed { failure: Failure },
    /// A stand-in met calls that it does not model. These are the first five.
    Unmodelled { calls: Vec<String>, tier: Tier },
    /// The gateway refused a connection while the task failed.
    RefusedConnection { task: String, address: SocketAddr },
    /// The task failed for want of a pod, and the default tier runs none.
    NeedsWorkload { task: String, address: SocketAddr },
    /// The task missed something, which these files may hold where they are the real ones.
    NeedsRealFile { task: String, files: Vec<String> },
    /// A `pause` task waits for an answer.
    TaskPrompts { task: String },
    /// A play has `vars_prompt`.
    PlayPrompts { variable: String },
    /// Ansible crashed within a task while speed-ups were on.
    TaskCrashed { task: String, detail: String },
    /// Ansible ended before the playbook began, or crashed.
    PlaybookNotRun { status: i64, detail: Option<String> },
    /// Ansible's exit status, its events and its recap do not agree.
    Contradiction { status: i64, found: Contradiction },
    /// The playbook ended, with no failure, and never came to the step's `until` task.
    UntilNotReached { task: String },
    /// The playbook passed, to its end or to `until`, and did nothing on any node.
    NothingOnNodes { until: Option<String> },
    /// A task was sent to hosts that are no nodes.
    NoSuchNode { hosts: Vec<String>, detail: String },
    /// In the real tier, no control plane is left to ask about the nodes.
    NoControlPlane,
    /// In the real tier, a node has a kubelet whose expected version is not known.
    UnknownKubelet { host: String },
    /// Nodes that should run could not be reached by SSH.
    NodeUnreachable { hosts: Vec<String>, detail: String },
    /// A signal ended Ansible or a part of it.
    AnsibleKilled { status: i64, detail: Option<String> },
    /// A container of the lab died, was paused or no longer answers.
    ContainerLost { detail: String },
    /// The steps took longer than the scenario's `timeout`.
    TimeOut { seconds: u64 },
    /// Ansible took that long to read the inventory.
    InventoryTimeOut,
    /// Any other trouble with Docker, git, the disk or the network.
    Machine { detail: String },
    /// In a review, the base was stuck after it had passed the task at which the change failed.
    NotAwaited,
}

/// What does not go with Ansible's exit status.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Contradiction {
    ReachedUntil,
    RecapDiffers,
    FailedHosts(usize),
    NoRecap,
}

/// Whose fault an inconclusive trial is.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Fault {
    /// Trying again would end the same way.
    Commit,
    Machine,
}

impl Cause {
    pub fn fault(&self) -> Fault {
        match self {
            Self::NodeUnreachable { .. }
            | Self::AnsibleKilled { .. }
            | Self::ContainerLost { .. }
            | Self::TimeOut { .. }
            | Self::InventoryTimeOut
            | Self::Machine { .. } => Fault::Machine,
            _ => Fault::Commit,
        }
    }

    pub(crate) fn to_error(&self) -> Error {
        match self.fault() {
            Fault::Commit => Error::Commit(self.to_string()),
            Fault::Machine => Error::Machine(self.to_string()),
        }
    }

    /// For a flattened field, whose two keys are null if there is no cause.
    pub(crate) fn serialize_or_null<S: Serializer>(
        cause: &Option<Self>,
        serializer: S,
    ) -> Result<S::Ok, S::Error> {
        let both = serde_json::json!(cause);
        serializer.collect_map(["cause", "cause_data"].map(|key| (key, &both[key])))
    }
}

impl Display for Cause {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        match self {
            Self::UnsupportedCommit { detail }
            | Self::Toolchain { detail }
            | Self::Collection { detail }
            | Self::ScenarioRefused { detail }
            | Self::UnsupportedSetting { detail }
            | Self::MissingProgram { detail }
            | Self::ContainerLost { detail }
            | Self::Machine { detail } => f.write_str(detail),
            Self::BrokenDefaults { detail } => write!(
                f,
                "the commit's sample variables, defaults or ansible.cfg are broken: {detail}"
            ),
            Self::MissingPackage { detail } => {
                write!(f, "a sealed node cannot fetch packages: {detail}")
            }
            Self::SetupFailed { failure } => {
                f.write_str("it failed: ")?;
                if let (Some(task), Some(host)) = (&failure.task, &failure.host) {
                    write!(f, "`{task}` on {host}: ")?;
                }
                f.write_str(&text::abridge(&text::fold(&failure.message), 1000))
            }
            Self::Unmodelled { calls, tier } => {
                let who = if *tier == Tier::Real { "the lab" } else { "the simulation" };
                write!(f, "{who} does not model {}", calls.join("; "))
            }
            Self::RefusedConnection { task, address } => write!(
                f,
                "`{task}` failed, and the lab refused a connection to {address}, where it has no \
                 server; if that is a mirror, list it under `mirrors`"
            ),
            Self::NeedsWorkload { task, address } => write!(
                f,
                "`{task}` failed, and the task needs the pod behind {address}, and no workload runs"
            ),
            Self::NeedsRealFile { task, files } => write!(
                f,
                "`{task}` failed, perhaps since an empty stand-in was served for {}; \
                 run it where upstream answers",
                files.join(" and ")
            ),
            Self::TaskPrompts { task } => {
                write!(f, "the task '{task}' prompts, and nobody can answer")
            }
            Self::PlayPrompts { variable } => {
                write!(f, "the playbook prompts for {variable}, and nobody can answer")
            }
            Self::TaskCrashed { task, detail } => {
                write!(f, "Ansible crashed in '{task}'; try --stock: {detail}")
            }
            Self::PlaybookNotRun { detail: Some(detail), .. } => {
                write!(f, "Ansible could not run the playbook: {}", text::fold(detail))
            }
            Self::PlaybookNotRun { status, detail: None } => {
                write!(f, "Ansible could not run the playbook: it ended with status {status}")
            }
            Self::Contradiction { status, found } => {
                write!(f, "Ansible ended with status {status}, but {found}")
            }
            Self::UntilNotReached { task } => {
                write!(f, "the playbook ended without running `{task}`")
            }
            Self::NothingOnNodes { until: Some(task) } => {
                write!(f, "no task ran on a node up to `{task}`; choose a later one for `until`")
            }
            Self::NothingOnNodes { until: None } => {
                f.write_str("no task ran on a node; does the limit or a tag match no play?")
            }
            Self::NoSuchNode { hosts, detail } | Self::NodeUnreachable { hosts, detail } => write!(
                f,
                "{} was unreachable, and the scenario did not stop it: {}",
                hosts.join(", "),
                text::shorten(&text::fold(detail), 300)
            ),
            Self::NoControlPlane => {
                f.write_str("no control plane is running, so the nodes cannot be inspected")
            }
            Self::UnknownKubelet { host } => write!(
                f,
                "{host} has a kubelet that no known task installed, so its version cannot be checked"
            ),
            Self::AnsibleKilled { status, detail } => {
                let detail = text::fold(detail.as_deref().unwrap_or("it was killed"));
                write!(f, "Ansible ended with status {status}: {detail}")
            }
            Self::TimeOut { seconds } => {
                let limit = text::duration(*seconds as f64);
                write!(f, "cannot finish within the time-out of {limit}")
            }
            Self::InventoryTimeOut => f.write_str("cannot read the inventory within the time-out"),
            Self::NotAwaited => f.write_str(
                "it was ended in a long wait, after it had passed the task at which the change fails",
            ),
        }
    }
}

impl Display for Contradiction {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        match self {
            Self::ReachedUntil => f.write_str("it had reached `until`"),
            Self::RecapDiffers => {
                f.write_str("its recap and its events name different failed hosts")
            }
            Self::FailedHosts(count) => write!(f, "{count} hosts failed"),
            Self::NoRecap => f.write_str("its events stop before the recap"),
        }
    }
}

#[cfg(test)]
mod tests;
