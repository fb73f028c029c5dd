//! All that a trial tells of itself. Its evidence, its record and its progress are made from this.

use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use serde_json::Value;

use super::evidence::Evidence;
use super::{Findings, Provenance, Record, StepDetails};
use crate::ansible::{Recap, TaskResult, Versions};
use crate::progress::{Activity, Progress};
use crate::scenario::Source;
use crate::verdict::LastWords;

/// One thing that happened in a trial. A trial that gets a record ends with `Finished`.
#[derive(Debug, Clone, Copy)]
#[non_exhaustive]
pub enum Event<'a> {
    /// The trial turns to another part of its work.
    Phase(Phase),
    /// An image, a toolchain or a download is being made, which later trials reuse.
    Building(&'a str),
    /// A line of that work's output.
    BuildOutput(&'a str),
    /// A release that the commit pins has been withdrawn, and a patch release stands in.
    ReleaseWithdrawn,
    /// The real tier goes on to its next source.
    SourceOutOfReach {
        source: Source,
        detail: &'a str,
    },
    /// What the real tier's nodes will get.
    Supplied(&'a Provenance),
    /// Ansible has read the inventory of a `run` step. `index` counts all steps, `setup` first.
    Planned {
        index: usize,
        step: &'a StepDetails,
    },
    /// A variable that respray sets, once for each value.
    VariableSet {
        name: &'a str,
        value: &'a Value,
    },
    /// Something in the scenario may not do what its author means. The trial goes on.
    Warning(&'a str),
    /// An earlier trial's checkpoint stands in for some of `setup`.
    CheckpointUsed,
    /// Why a checkpoint that was built from another tree cannot.
    CheckpointRefused(&'a str),
    StepStarted(Position<'a>),
    /// The current step's Ansible has started.
    AnsibleStarted(&'a Versions),
    TaskStarted(&'a str),
    /// One task's result on one host. `step` is from 1, and `None` in `setup`.
    TaskEnded {
        step: Option<usize>,
        result: &'a TaskResult,
    },
    /// A task is taking long, and `down` may be what it waits for.
    Waiting {
        task: &'a str,
        so_far: Duration,
        down: Option<&'a LastWords>,
    },
    /// What Ansible or a shell step printed. It may end within a line or a character.
    Output(&'a [u8]),
    /// The current step's recap.
    Recap(&'a Recap),
    /// The text of the task that failed.
    FailingTask(&'a str),
    /// What the nodes said when they were asked, which is after a failure or at the end.
    Examined(&'a Findings),
    /// A file from the lab for the trial's folder, such as a journal.
    Attachment {
        name: &'a str,
        content: &'a [u8],
    },
    /// The files of the tested tree that `steps` read.
    FilesRead(&'a [String]),
    /// Time that went on one of the keys of `Details::seconds`.
    Spent {
        on: &'a str,
        time: Duration,
    },
    Finished(&'a Record),
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum Phase {
    ReadingInventory,
    /// This includes waiting for another trial that is building the same checkpoint.
    FindingCheckpoint,
    Booting {
        nodes: usize,
    },
    Restoring {
        nodes: usize,
    },
    SavingCheckpoint,
    /// The real tier checks the cluster.
    Inspecting,
    CollectingEvidence,
}

/// A step's place in its scenario.
#[derive(Debug, Clone, Copy)]
#[non_exhaustive]
pub struct Position<'a> {
    pub in_setup: bool,
    /// From 1, within `setup` or within `steps`.
    pub number: usize,
    /// The length of that list.
    pub of: usize,
    /// From 0, among all steps, `setup` first.
    pub index: usize,
    pub title: &'a str,
}

impl std::fmt::Display for Position<'_> {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        let list = if self.in_setup { "setup" } else { "step" };
        write!(f, "{list} {}/{}: {}", self.number, self.of, self.title)
    }
}

pub(crate) type Reader = Arc<dyn Fn(Event) + Send + Sync>;

/// Hands each event to the evidence, and then to the caller's reader.
#[derive(Clone)]
pub(super) struct Events {
    evidence: Arc<Mutex<Evidence>>,
    reader: Reader,
}

impl Events {
    pub fn new(evidence: Evidence, reader: Reader) -> Self {
        Self { evidence: Arc::new(Mutex::new(evidence)), reader }
    }

    pub fn send(&self, event: Event) {
        self.evidence().read(event);
        (self.reader)(event);
    }

    pub fn evidence(&self) -> std::sync::MutexGuard<'_, Evidence> {
        self.evidence.lock().expect("writing evidence does not panic")
    }

    pub fn spent(&self, on: &str, since: Instant) {
        self.send(Event::Spent { on, time: since.elapsed() });
    }

    /// For the builds of `lab`, which lies before trials and so does not know their events.
    pub fn for_builds(&self) -> Progress {
        let events = self.clone();
        Progress::new(move |activity| {
            events.send(match activity {
                Activity::Stage(what) => Event::Building(what),
                Activity::Detail(line) => Event::BuildOutput(line),
            })
        })
    }
}
