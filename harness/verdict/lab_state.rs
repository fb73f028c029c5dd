//! What the nodes and the gateway know of a failure that Ansible does not: which program died,
//! which programs had a say, and whether the lab itself was in the way.

use std::collections::BTreeSet;
use std::net::SocketAddr;
use std::ops::Range;

use serde::{Deserialize, Serialize};

use super::{Cause, Failure};
use crate::messages::{Down, LabState, Program};
use crate::scenario::Tier;

/// A task that has taken this many seconds was waiting, perhaps for what had died before it began.
const WAITED: f64 = 10.0;
/// What the API server says of an API or a webhook that a pod should serve, with no address.
const UNSERVED: [&str; 2] =
    ["the server is currently unable to handle the request", "failed calling webhook"];

/// What Kubernetes and Ansible say of an object, a kind or a file that is not there.
const ABSENT: [&str; 5] =
    ["not found", "NotFound", "no matches for kind", "does not exist", "No such file"];

/// The name under which a unit that a playbook has left down appears among a trial's results.
pub(crate) const CHECK: &str = "respray | The node's services and static pods run";

impl Program {
    pub fn is_another_minor(&self) -> bool {
        !self.version.split('.').take(2).eq(self.asked.split('.').take(2))
    }

    /// Such as `1.34.3`, or `1.34.3 for 1.35.4`.
    pub fn release(&self) -> String {
        if self.version == self.asked {
            return self.version.clone();
        }
        format!("{} for {}", self.version, self.asked)
    }

    /// The name of its note in `NodeState::ran`.
    fn note(&self) -> String {
        format!("{} {}", self.name, self.asked)
    }
}

/// What a unit or a static pod that is down said last.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct LastWords {
    pub host: String,
    /// A systemd unit, or a static pod's name.
    pub unit: String,
    pub lines: Vec<String>,
}

impl std::fmt::Display for LastWords {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(f, "{} on {}: {}", self.unit, self.host, self.lines.join("\n"))
    }
}

/// The task that failed.
pub(crate) struct FailedTask {
    /// Those that it failed on, and their delegates.
    pub hosts: BTreeSet<String>,
    /// From how many seconds before the `LabState` it ended, to how many before that it began.
    pub ages: Range<f64>,
}

impl LabState {
    /// Of the programs that the lab has, those that have run.
    pub fn programs(&self, supplied: &[Program]) -> Vec<Program> {
        let has_run = |program: &&Program| {
            self.nodes.values().any(|node| node.ran.contains_key(&program.note()))
        };
        supplied.iter().filter(has_run).cloned().collect()
    }

    pub fn stand_ins(&self) -> Vec<String> {
        let notes = self.nodes.values().flat_map(|node| node.ran.keys());
        let names = notes.filter(|note| !note.contains(|c: char| c.is_ascii_digit()));
        names.chain(&self.gateway.stand_ins).cloned().collect::<BTreeSet<_>>().into_iter().collect()
    }

    fn down(&self, wanted: impl Fn(&str, &Down) -> bool) -> Vec<LastWords> {
        let all =
            self.nodes.iter().flat_map(|(host, node)| node.down.iter().map(move |one| (host, one)));
        all.filter(|(host, one)| wanted(host, one))
            .map(|(host, one)| LastWords {
                host: host.clone(),
                unit: one.unit.clone(),
                lines: one.lines.clone(),
            })
            .collect()
    }

    pub fn all_down(&self) -> Vec<LastWords> {
        self.down(|_, _| true)
    }

    /// Another host's units are left out, since a kubelet is down on each until it has joined.
    pub fn last_words(&self, task: &FailedTask) -> Vec<LastWords> {
        let waited = task.ages.end - task.ages.start >= WAITED;
        let mut words = self.down(|host, one| {
            (one.pod || task.hosts.contains(host)) && (waited || one.age <= task.ages.end)
        });
        words.sort_by_key(|one| !task.hosts.contains(&one.host));
        words
    }

    /// The programs of another minor version than kubespray asked for that had a part in the task.
    pub fn other_minors(&self, task: &FailedTask, supplied: &[Program]) -> Vec<Program> {
        let ran_in_task = |program: &Program| {
            let nodes = task.hosts.iter().filter_map(|host| self.nodes.get(host));
            nodes.filter_map(|node| node.ran.get(&program.note())).any(|&age| age <= task.ages.end)
        };
        let is_client =
            |program: &&Program| ["kubectl", "kubeadm", "helm"].contains(&&*program.name);
        let asked_the_server = supplied.iter().filter(is_client).any(ran_in_task);
        let words = self.last_words(task);
        // After an upgrade a node has run two releases of a program, and the later one counts.
        let is_current = |program: &Program| {
            self.nodes.values().any(|node| {
                let same = supplied.iter().filter(|other| other.name == program.name);
                let ages = same.filter_map(|other| Some((other, node.ran.get(&other.note())?)));
                ages.min_by(|a, b| a.1.total_cmp(b.1)).is_some_and(|(last, _)| last == program)
            })
        };
        let had_a_part = |program: &&Program| {
            let died = words.iter().any(|one| one.unit.starts_with(&program.name));
            let served = asked_the_server && program.name == "kube-apiserver";
            ran_in_task(program) || ((died || served) && is_current(program))
        };
        supplied.iter().filter(|one| one.is_another_minor()).filter(had_a_part).cloned().collect()
    }

    /// A real program gets its libraries from the depot, so one that lacks any is the lab's fault.
    pub fn unloadable(&self) -> Option<Cause> {
        let lacks = regex::regex!("/depot/.*: error while loading shared libraries");
        let lines = self.all_down().into_iter().flat_map(|one| one.lines);
        let calls = Vec::from_iter(lines.filter(|line| lacks.is_match(line)).take(1));
        (!calls.is_empty()).then_some(Cause::Unmodelled { calls, tier: Tier::Simulated })
    }

    /// Why the failures are the lab's doing, if they may be.
    pub fn obstacle(&self, failed: &FailedTask, failures: &[Failure]) -> Option<Cause> {
        let mentions = |text: &str| failures.iter().any(|failure| failure.message.contains(text));
        let task = || failures[0].task.clone().unwrap_or_default();
        let files = &self.gateway.placeholders;
        if !files.is_empty() && ABSENT.into_iter().any(mentions) {
            return Some(Cause::NeedsRealFile { task: task(), files: files.clone() });
        }
        self.gateway.refusals.iter().find_map(|refusal| {
            let task = task();
            let address = SocketAddr::new(refusal.address, refusal.port);
            if refusal.workload {
                (mentions(&address.to_string()) || UNSERVED.into_iter().any(mentions))
                    .then_some(Cause::NeedsWorkload { task, address })
            } else {
                (refusal.age <= failed.ages.end)
                    .then_some(Cause::RefusedConnection { task, address })
            }
        })
    }
}

/// The failures with their causes in their messages, so that a known error can name those.
pub(crate) fn with_last_words(failures: &[Failure], words: &[LastWords]) -> Vec<Failure> {
    let said: String = words.iter().map(|one| format!("\n{one}")).collect();
    let extend =
        |failure: &Failure| Failure { message: failure.message.clone() + &said, ..failure.clone() };
    failures.iter().map(extend).collect()
}

#[cfg(test)]
mod tests;
