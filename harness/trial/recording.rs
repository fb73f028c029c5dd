//! Recording what each step changes, by asking the nodes before and after it.

use std::time::Instant;

use super::steps::Steps;
use super::{Event, evidence};
use crate::changes::{Snapshot, StepChanges};

#[derive(Default)]
pub(super) struct Recording {
    last: Snapshot,
    steps: Vec<StepChanges>,
}

impl Steps<'_, '_> {
    /// `step` is the one that has just ended, or `None` before the first.
    ///
    /// No verdict rests on this. If the nodes cannot be read, the record says that it lacks them.
    pub async fn record_changes(&mut self, step: Option<usize>) {
        let (events, started) = (self.job.events, Instant::now());
        if !self.job.conditions.records_changes {
            return;
        }
        let planes = self.plan.topology.nodes.iter().filter(|node| !node.api_ports.is_empty());
        let planes = Vec::from_iter(planes.map(|node| node.name.as_str()));
        let now = self.lab.snapshot(&planes).await.unwrap_or_default();
        let Recording { last, steps } = &mut self.recording;
        let before = std::mem::replace(last, now);
        if let Some(step) = step {
            let mut found = StepChanges::between(step, &before, last);
            let hosts = self.plan.topology.nodes.iter().map(|node| &node.name);
            let is_silent =
                |host: &&String| !before.contains_key(*host) && !last.contains_key(*host);
            found.unrecorded.extend(hosts.filter(is_silent).cloned());
            steps.push(found);
            let attach = |name, content: serde_json::Result<Vec<u8>>| {
                events
                    .send(Event::Attachment { name, content: &content.expect("it is plain data") })
            };
            attach(evidence::CHANGES, serde_json::to_vec(steps));
            attach(evidence::CLUSTER, serde_json::to_vec(last));
        }
        events.spent("changes", started);
    }
}
