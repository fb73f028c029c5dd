//! How one `run` step ended, from its messages and its exit status. The two must agree.

use std::collections::BTreeSet;

use super::{Cause, Contradiction, Failure};
use crate::ansible::{Recap, Status, TaskResult};
use crate::messages::Message;

/// ansible-playbook's status for a fault in Ansible itself.
const CRASHED: i64 = 250;
/// Its status after SIGINT.
const INTERRUPTED: i64 = 99;
/// The status of a process that a signal has ended.
const SIGNALLED: std::ops::RangeInclusive<i64> = 129..=192;

/// A step that has a verdict.
#[derive(Debug, PartialEq, Eq)]
pub(crate) enum StepEnd {
    /// With `partial`, it ended at its `until`.
    Passed { partial: bool },
    /// The list is never empty.
    Failed(Vec<Failure>),
}

impl StepEnd {
    pub const PASSED: Self = Self::Passed { partial: false };

    pub fn of(failures: Vec<Failure>) -> Self {
        if failures.is_empty() { Self::PASSED } else { Self::Failed(failures) }
    }
}

#[derive(Default)]
pub(crate) struct StepJudge {
    step: Option<usize>,
    until: Option<String>,
    stopped: BTreeSet<String>,
    /// `None` if any host may be a node.
    nodes: Option<BTreeSet<String>>,
    loaded: bool,
    reached: bool,
    ran_on_node: bool,
    cause: Option<Cause>,
    failures: Vec<Failure>,
    /// Hosts that were unreachable in a task with `ignore_unreachable`.
    excused: BTreeSet<String>,
    error: Option<String>,
    recap: Option<Recap>,
}

impl StepJudge {
    /// `stopped` are the nodes that the scenario has powered off, by every name and address.
    pub fn new(step: Option<usize>, until: Option<String>, stopped: BTreeSet<String>) -> Self {
        Self { step, until, stopped, ..Self::default() }
    }

    /// With every node's names and addresses, a lost node is told from a host that never was one.
    pub fn among(self, nodes: BTreeSet<String>) -> Self {
        Self { nodes: Some(nodes), ..self }
    }

    pub fn see(&mut self, message: &Message) {
        match message.clone() {
            Message::Start(_) | Message::Task { .. } => {}
            Message::Loaded => self.loaded = true,
            Message::Result(result) => self.see_result(result),
            Message::Error { message } => self.error = Some(message),
            Message::TaskPrompts { task } => self.give_up(Cause::TaskPrompts { task }),
            Message::PlayPrompts { variable } => self.give_up(Cause::PlayPrompts { variable }),
            Message::TaskCrashed { task, detail } => {
                self.give_up(Cause::TaskCrashed { task, detail })
            }
            Message::Until => self.reached = true,
            Message::Recap { hosts } => self.recap = Some(hosts),
        }
    }

    /// Why no later message can bring a verdict, once that is so.
    pub fn cause(&self) -> Option<&Cause> {
        self.cause.as_ref()
    }

    /// The first cause stands, since later ones tend to follow from it.
    pub fn give_up(&mut self, cause: Cause) {
        self.cause.get_or_insert(cause);
    }

    fn see_result(&mut self, result: TaskResult) {
        let TaskResult { task, host, status, message, source, targets, on_node, ignored } = result;
        self.ran_on_node |= on_node;
        if status == Status::Unreachable && !targets.iter().any(|one| self.stopped.contains(one)) {
            let is_node = |host| self.nodes.as_ref().is_none_or(|nodes| nodes.contains(host));
            self.give_up(match targets.iter().all(is_node) {
                true => Cause::NodeUnreachable { hosts: targets, detail: message },
                false => Cause::NoSuchNode { hosts: targets, detail: message },
            });
        } else if status == Status::Failed || (status == Status::Unreachable && !ignored) {
            self.failures.push(Failure {
                step: self.step,
                task: Some(task),
                host: Some(host),
                message,
                source: Some(source).filter(|source| !source.is_empty()),
            });
        } else if status == Status::Unreachable {
            self.excused.insert(host);
        }
    }

    pub fn end(mut self, status: i64) -> Result<StepEnd, Cause> {
        let error = self.error.take();
        if let Some(cause) = self.cause {
            return Err(cause);
        }
        if status == INTERRUPTED || SIGNALLED.contains(&status) {
            return Err(Cause::AnsibleKilled { status, detail: error });
        }
        if !self.loaded || status == CRASHED {
            return Err(Cause::PlaybookNotRun { status, detail: error });
        }
        let contradiction = match (&self.recap, error) {
            _ if self.reached => (status != 0).then_some(Contradiction::ReachedUntil),
            (Some(recap), _) => self.compare(recap, status),
            // 1 is any error, and 4 one in a playbook's syntax.
            (None, Some(message)) if status == 1 || status == 4 => {
                self.failures.push(Failure { step: self.step, message, ..Failure::default() });
                None
            }
            (None, _) => Some(Contradiction::NoRecap),
        };
        if let Some(found) = contradiction {
            return Err(Cause::Contradiction { status, found });
        }
        match self.until {
            _ if !self.failures.is_empty() => Ok(StepEnd::Failed(self.failures)),
            Some(task) if !self.reached => Err(Cause::UntilNotReached { task }),
            until if !self.ran_on_node => Err(Cause::NothingOnNodes { until }),
            _ => Ok(StepEnd::Passed { partial: self.reached }),
        }
    }

    fn compare(&self, recap: &Recap, status: i64) -> Option<Contradiction> {
        let in_events: BTreeSet<_> =
            self.failures.iter().filter_map(|failure| failure.host.as_ref()).collect();
        let has_failed = |name: &&String| {
            let has = |key: &str| recap[*name].get(key) > Some(&0);
            // ansible-core 2.12 counts a host as unreachable even where that is ignored.
            let is_excused = self.excused.contains(*name) && !in_events.contains(name);
            has("failures") || (has("unreachable") && !is_excused)
        };
        if recap.keys().filter(has_failed).collect::<BTreeSet<_>>() != in_events {
            return Some(Contradiction::RecapDiffers);
        }
        let agrees = (status == 0) == in_events.is_empty() && (0..=8).contains(&status);
        (!agrees).then_some(Contradiction::FailedHosts(in_events.len()))
    }
}
