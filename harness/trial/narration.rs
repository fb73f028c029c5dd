//! A trial's events as lines of progress.

use super::{Event, Phase};
use crate::progress::{Progress, WARNING};
use crate::text;

pub(crate) fn tell(event: Event, progress: &Progress) {
    let stage = match event {
        Event::TaskStarted(line) | Event::BuildOutput(line) => return progress.detail(line),
        Event::Phase(phase) => describe(phase),
        Event::Building(what) => what.to_owned(),
        Event::ReleaseWithdrawn => {
            "a pinned release has been withdrawn, so a patch release stands in".to_owned()
        }
        Event::SourceOutOfReach { source, detail } => format!("cannot reach {source}: {detail}"),
        Event::VariableSet { name, value } => format!("respray sets {name}: {value}"),
        Event::Warning(text) => format!("{WARNING}{text}"),
        Event::CheckpointRefused(why) => format!("another tree's checkpoint does not fit: {why}"),
        Event::StepStarted(position) => position.to_string(),
        Event::AnsibleStarted(versions) if !versions.unused_speedups.is_empty() => format!(
            "off, as not checked on ansible-core {}: {}",
            versions.ansible,
            versions.unused_speedups.join(", ")
        ),
        Event::Waiting { task, so_far, down } => {
            let down = down.map(|words| {
                format!("; down is {}", text::shorten(&text::fold(&words.to_string()), 300))
            });
            let so_far = text::duration(so_far.as_secs_f64());
            let task = if task.is_empty() { "Ansible".into() } else { format!("`{task}`") };
            format!("{task} has taken {so_far}{}", down.unwrap_or_default())
        }
        _ => return,
    };
    progress.stage(&stage);
}

fn describe(phase: Phase) -> String {
    match phase {
        Phase::ReadingInventory => "reading the inventory".into(),
        Phase::FindingCheckpoint => {
            "looking for a checkpoint, or waiting for the trial that builds it".into()
        }
        Phase::Booting { nodes } => format!("booting {nodes} nodes"),
        Phase::Restoring { nodes } => format!("restoring {nodes} nodes"),
        Phase::SavingCheckpoint => "saving a checkpoint".into(),
        Phase::Inspecting => "waiting until the nodes are Ready and run a pod".into(),
        Phase::CollectingEvidence => "collecting evidence".into(),
    }
}
