//! How one `run` step ended, from its events and its exit status. The two must agree.

use std::collections::BTreeSet;

use super::Failure;
use crate::ansible::{Event, Recap, Status, TaskResult};
use crate::error::{Error, Result};
use crate::text;

/// ansible-playbook's status for a fault in Ansible itself.
const CRASHED: i64 = 250;
/// Its status after SIGINT.
const INTERRUPTED: i64 = 99;
/// The status of a process that a signal has ended.
const SIGNALLED: std::ops::RangeInclusive<i64> = 129..=192;

#[derive(Debug, PartialEq, Eq)]
pub enum Ending {
    Passed {
        partial: bool,
    },
    /// Never empty.
    Failed(Vec<Failure>),
    Inconclusive(String),
}

/// Why a step has no verdict.
enum Doubt {
    /// The same commit would end the same way again.
    Commit(String),
    /// A process was killed or a connection lost, which says nothing about the commit.
    Machine(String),
}

#[derive(Default)]
pub struct Observer {
    step: Option<usize>,
    until: Option<String>,
    stopped: BTreeSet<String>,
    /// `None` if any host may be a node.
    nodes: Option<BTreeSet<String>>,
    loaded: bool,
    reached: bool,
    ran_on_node: bool,
    doubt: Option<Doubt>,
    failures: Vec<Failure>,
    /// Hosts that were unreachable in a task with `ignore_unreachable`.
    excused: BTreeSet<String>,
    error: Option<String>,
    recap: Option<Recap>,
}

impl Observer {
    /// `stopped` are the nodes that the scenario has powered off, by every name and address.
    pub fn new(step: Option<usize>, until: Option<String>, stopped: BTreeSet<String>) -> Self {
        Self { step, until, stopped, ..Self::default() }
    }

    /// With every node's names and addresses, a lost node is told from a host that never was one.
    pub(crate) fn among(self, nodes: BTreeSet<String>) -> Self {
        Self { nodes: Some(nodes), ..self }
    }

    pub fn see(&mut self, event: &Event) {
        match event {
            Event::Start(_) | Event::Task { .. } => {}
            Event::Loaded => self.loaded = true,
            Event::Result(result) => self.see_result(result),
            Event::Error { message } => self.error = Some(message.clone()),
            Event::Broken { reason } => self.doubt(Doubt::Commit(reason.clone())),
            Event::Until => self.reached = true,
            Event::Recap { hosts } => self.recap = Some(hosts.clone()),
        }
    }

    /// Why no later event can bring a verdict, once that is so.
    pub fn hopeless(&self) -> Option<&str> {
        self.doubt.as_ref().map(|(Doubt::Commit(reason) | Doubt::Machine(reason))| reason.as_str())
    }

    /// As `hopeless`, with an error that says whose fault it is.
    pub(crate) fn check(&self) -> Result<()> {
        match &self.doubt {
            Some(Doubt::Commit(reason)) => Err(Error::Commit(reason.clone())),
            Some(Doubt::Machine(reason)) => Err(Error::Machine(reason.clone())),
            None => Ok(()),
        }
    }

    /// The first doubt stands, since later ones tend to follow from it.
    fn doubt(&mut self, doubt: Doubt) {
        self.doubt.get_or_insert(doubt);
    }

    fn see_result(&mut self, result: &TaskResult) {
        self.ran_on_node |= result.on_node;
        if result.status == Status::Unreachable
            && !result.targets.iter().any(|target| self.stopped.contains(target))
        {
            let (hosts, cause) =
                (result.targets.join(", "), text::shorten(&text::fold(&result.message), 300));
            let reason =
                format!("{hosts} was unreachable, and the scenario did not stop it: {cause}");
            let is_node = |host| self.nodes.as_ref().is_none_or(|nodes| nodes.contains(host));
            let is_lost = result.targets.iter().all(is_node);
            self.doubt(if is_lost { Doubt::Machine(reason) } else { Doubt::Commit(reason) });
        } else if result.status == Status::Failed
            || (result.status == Status::Unreachable && !result.ignored)
        {
            self.failures.push(Failure {
                step: self.step,
                task: Some(result.task.clone()),
                host: Some(result.host.clone()),
                message: result.message.clone(),
                source: Some(result.source.clone()).filter(|source| !source.is_empty()),
            });
        } else if result.status == Status::Unreachable {
            self.excused.insert(result.host.clone());
        }
    }

    pub fn end(self, status: i64) -> Ending {
        self.finish(status).unwrap_or_else(|trouble| Ending::Inconclusive(trouble.to_string()))
    }

    /// As `end`, but trouble that is the machine's fault is an error.
    pub(crate) fn finish(mut self, status: i64) -> Result<Ending> {
        if status == INTERRUPTED || SIGNALLED.contains(&status) {
            let cause = self.error.take().unwrap_or_else(|| "it was killed".into());
            let cause = text::fold(&cause);
            self.doubt(Doubt::Machine(format!("Ansible ended with status {status}: {cause}")));
        }
        match self.doubt.take() {
            Some(Doubt::Machine(reason)) => Err(Error::Machine(reason)),
            Some(Doubt::Commit(reason)) => Ok(Ending::Inconclusive(reason)),
            None => Ok(self.judge(status).unwrap_or_else(Ending::Inconclusive)),
        }
    }

    fn judge(mut self, status: i64) -> Result<Ending, String> {
        let error = self.error.take();
        if !self.loaded || status == CRASHED {
            let cause = error.unwrap_or_else(|| format!("it ended with status {status}"));
            return Err(format!("Ansible could not run the playbook: {}", text::fold(&cause)));
        }
        let disagree = |what: &str| Err(format!("Ansible ended with status {status}, but {what}"));
        match (&self.recap, error) {
            _ if self.reached && status != 0 => return disagree("it had reached `until`"),
            _ if self.reached => {}
            (Some(recap), _) => {
                let in_events: BTreeSet<_> =
                    self.failures.iter().filter_map(|failure| failure.host.as_ref()).collect();
                let counted = |name: &&String| {
                    let has = |key: &str| recap[*name].get(key) > Some(&0);
                    // ansible-core 2.12 counts a host as unreachable even where that is ignored.
                    let is_excused = self.excused.contains(*name) && !in_events.contains(name);
                    has("failures") || (has("unreachable") && !is_excused)
                };
                let in_recap: BTreeSet<_> = recap.keys().filter(counted).collect();
                if in_recap != in_events {
                    return disagree("its recap and its events name different failed hosts");
                }
                if (status == 0) != in_events.is_empty() || !(0..=8).contains(&status) {
                    return disagree(&format!("{} hosts failed", in_events.len()));
                }
            }
            // 1 is any error, and 4 one in a playbook's syntax.
            (None, Some(message)) if status == 1 || status == 4 => {
                self.failures.push(Failure { step: self.step, message, ..Failure::default() });
            }
            (None, _) => return disagree("its events stop before the recap"),
        }
        if !self.failures.is_empty() {
            return Ok(Ending::Failed(self.failures));
        }
        match self.until {
            Some(task) if !self.reached => {
                Err(format!("the playbook ended without running `{task}`"))
            }
            Some(task) if !self.ran_on_node => {
                Err(format!("no task ran on a node up to `{task}`; choose a later one for `until`"))
            }
            None if !self.ran_on_node => {
                Err("no task ran on a node; does the limit or a tag match no play?".into())
            }
            _ => Ok(Ending::Passed { partial: self.reached }),
        }
    }
}
