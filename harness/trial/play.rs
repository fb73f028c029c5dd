//! Running one playbook, and turning what the controller sends into events and a verdict.

use std::collections::BTreeSet;

use super::steps::Steps;
use super::stop::Result;
use super::task::Tasks;
use super::{Event, limits};
use crate::error::Error;
use crate::lab::Stream;
use crate::messages::Message;
use crate::scenario::Run;
use crate::text;
use crate::topology::Node;
use crate::verdict::{StepEnd, StepJudge, cluster};

/// Docker cuts a stream anywhere, and a message is one whole line.
#[derive(Default)]
struct Lines(Vec<u8>);

impl Lines {
    fn push(&mut self, bytes: &[u8]) -> crate::Result<Vec<Message>> {
        let end = bytes.iter().rposition(|&byte| byte == b'\n').map(|at| self.0.len() + at + 1);
        self.0.extend_from_slice(bytes);
        let whole: Vec<_> = self.0.drain(..end.unwrap_or(0)).collect();
        let parse = |line: &str| {
            serde_json::from_str(line).map_err(|why| {
                let line = text::shorten(line, 300);
                Error::Machine(format!("the controller sent what is no event ({why}): {line}"))
            })
        };
        String::from_utf8_lossy(&whole).lines().map(parse).collect()
    }
}

impl Steps<'_, '_> {
    pub async fn play(&mut self, index: usize, run: &Run, tasks: &Tasks) -> Result<StepEnd> {
        let (plan, events, step) = (self.plan, self.job.events, self.job.trial.number(index));
        let at = plan.before(index).len();
        let (playbook, needs) = (&plan.playbooks[at], &plan.surveys[at].needs);
        self.lab.require_tree(playbook).await?;
        let has_programs = !plan.programs(at).is_empty();
        let down_before = if has_programs && index > 0 { self.down().await? } else { Vec::new() };
        let nodes = || plan.topology.nodes.iter();
        let stopped = nodes().filter(|node| self.lab.stopped().contains(&node.name));
        let mut judge =
            StepJudge::new(step, run.until.clone(), stopped.flat_map(Node::aliases).collect())
                .among(nodes().flat_map(Node::aliases).collect());
        let (mut lines, mut removed) = (Lines::default(), BTreeSet::new());
        let mut cluster = std::mem::take(&mut self.cluster);
        let hear = |stream, bytes: &[u8]| {
            if stream == Stream::Out {
                events.send(Event::Output(bytes));
                return events.evidence().require_complete();
            }
            for message in lines.push(bytes)? {
                judge.see(&message);
                match &message {
                    Message::Start(versions) => events.send(Event::AnsibleStarted(versions)),
                    Message::Task { name } => {
                        tasks.begin(name);
                        events.send(Event::TaskStarted(name));
                    }
                    Message::Result(result) => {
                        tasks.see(result);
                        removed.extend(cluster::removes(result).then(|| result.host.clone()));
                        needs.iter().for_each(|needs| cluster.see(result, &needs.kube_version));
                        events.send(Event::TaskEnded { step, result });
                    }
                    Message::Recap { hosts } => events.send(Event::Recap(hosts)),
                    _ => {}
                }
            }
            // An error ends the playbook at once.
            judge.cause().map_or(Ok(()), |cause| Err(cause.to_error()))
        };
        let play = self.lab.play(&playbook.toolchain, &playbook.request, hear);
        let status = self.watch(tasks, play).await;
        self.cluster = cluster;
        if let Some(cause) = judge.cause() {
            return Err(cause.clone().into());
        }
        let end = judge.end(status?)?;
        if let StepEnd::Failed(failures) = &end {
            limits::excuse(&plan.surveys[at].wants.limits, failures)?;
        }
        if has_programs && end == StepEnd::PASSED {
            return self.require_running(step, &down_before, &removed, tasks).await;
        }
        if let StepEnd::Failed(failures) = &end
            && let Some(source) = &failures[0].source
            && let Some(text) =
                self.job.runner.repository.task_at(&playbook.revision, source).await?
        {
            events.send(Event::FailingTask(&text));
        }
        Ok(end)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_message_may_come_in_pieces_that_end_within_a_character() {
        let sent = "{\"event\":\"task\",\"name\":\"é\"}\n{\"event\":\"loaded\"}\n".as_bytes();
        for size in 1..=sent.len() {
            let mut lines = Lines::default();
            let heard: Vec<_> =
                sent.chunks(size).flat_map(|one| lines.push(one).unwrap()).collect();
            assert!(matches!(&heard[..], [Message::Task { name }, Message::Loaded] if name == "é"));
        }
    }
}
