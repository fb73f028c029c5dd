//! A trial's folder, written from its events.

use std::fs::File;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::time::Instant;

use serde::{Deserialize, Serialize};

use super::{Conditions, Details, Event, Findings, Provenance, Record, StepDetails, Trial};
use crate::ansible::TaskResult;
use crate::cache;
use crate::error::{Context, Error, Result};

pub(super) const FORMAT: u32 = 1;
pub(super) const RECORD: &str = "result.json";
pub(super) const WRITTEN: &str = "written.json";
pub(super) const CHANGES: &str = "changes.json";
pub(super) const CLUSTER: &str = "cluster.json";
pub(super) const DETAILS: &str = "details.json";
pub(super) const EVENTS: &str = "events.jsonl";
pub(super) const LOG: &str = "ansible.log";
pub(super) const SCENARIO: &str = "scenario.yml";

/// One line of `events.jsonl`.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Logged {
    /// From 1; `None` in `setup`.
    pub step: Option<usize>,
    #[serde(flatten)]
    pub result: TaskResult,
    /// Seconds since the trial began.
    pub at: f64,
}

pub(super) struct Evidence {
    folder: PathBuf,
    log: File,
    events: File,
    started: Instant,
    details: Details,
    /// The index of the step under way.
    step: usize,
    real: Option<Provenance>,
    findings: Findings,
    warnings: Vec<String>,
    /// The first write that failed.
    trouble: Option<Error>,
}

pub(super) fn write_json(folder: &Path, name: &str, value: &impl Serialize) -> Result<()> {
    cache::write_whole(
        &folder.join(name),
        &serde_json::to_vec_pretty(value).machine(format_args!("write {name}"))?,
    )
}

fn create_folder(run: &Path, trial: &Trial) -> std::io::Result<PathBuf> {
    let name: String = format!("{}@{}", trial.scenario.name, trial.revision.reference)
        .chars()
        .map(|c| if c.is_alphanumeric() || "@._".contains(c) { c } else { '-' })
        .take(100)
        .collect();
    std::fs::create_dir_all(run)?;
    let mut folder = run.join(&name);
    for repeat in 2.. {
        match std::fs::create_dir(&folder) {
            Err(error) if error.kind() == std::io::ErrorKind::AlreadyExists => {
                folder = run.join(format!("{name}-{repeat}"))
            }
            Err(error) => return Err(error),
            Ok(()) => break,
        }
    }
    Ok(folder)
}

impl Evidence {
    pub fn create(run: &Path, trial: &Trial, conditions: &Conditions) -> Result<Self> {
        let create = || {
            let folder = create_folder(run, trial)?;
            crate::scenario::write::files(&folder.join("scenario"), &trial.scenario.files)
                .map_err(std::io::Error::other)?;
            std::fs::write(folder.join(SCENARIO), &trial.scenario.text)?;
            let untried = |position: super::Position| StepDetails {
                step: (!position.in_setup).then_some(position.number),
                title: position.title.to_owned(),
                ..StepDetails::default()
            };
            let titles = trial.scenario.all_steps().map(ToString::to_string).enumerate();
            let details = Details {
                format: FORMAT,
                respray: env!("CARGO_PKG_VERSION").into(),
                number: run.read_dir()?.count() - 1,
                worktree: trial.revision.is_edited(),
                is_base: conditions.is_base,
                ansible_args: trial.options.ansible_args.clone(),
                kube_versions: conditions.kube_versions.clone(),
                steps: titles.map(|(at, title)| untried(trial.position(at, &title))).collect(),
                ..Details::default()
            };
            std::io::Result::Ok(Self {
                log: File::create(folder.join(LOG))?,
                events: File::create(folder.join(EVENTS))?,
                folder,
                started: Instant::now(),
                details,
                step: 0,
                real: None,
                findings: Findings::default(),
                warnings: Vec::new(),
                trouble: None,
            })
        };
        create().machine(format_args!("keep evidence in {}", run.display()))
    }

    pub fn read(&mut self, event: Event) {
        let details = &mut self.details;
        match event {
            Event::Supplied(provenance) => self.real = Some(provenance.clone()),
            Event::Planned { index, step } => details.steps[index] = step.clone(),
            Event::VariableSet { name, value } => {
                self.log(format!("respray sets {name}: {value}\n").as_bytes())
            }
            Event::Warning(text) => self.warnings.push(text.to_owned()),
            Event::CheckpointUsed => details.checkpoint = true,
            Event::StepStarted(position) => {
                (self.step, details.last_begun) = (position.index, Some(position.index));
                self.log(format!("\n==== {position}\n").as_bytes())
            }
            Event::AnsibleStarted(versions) => {
                details.steps[self.step].versions = Some(versions.clone())
            }
            Event::TaskEnded { step, result } => self.result(step, result.clone()),
            Event::Output(output) => self.log(output),
            Event::Recap(recap) => details.steps[self.step].recap = Some(recap.clone()),
            Event::FailingTask(text) => details.task_source = Some(text.to_owned()),
            Event::Examined(findings) => self.findings = findings.clone(),
            Event::Attachment { name, content } => {
                // No verdict rests on these, and `compare` says so if its file is missing.
                cache::write_whole(&self.folder.join(name), content).ok();
            }
            Event::FilesRead(files) => details.files_read = files.to_vec(),
            Event::Spent { on, time } => {
                *details.seconds.entry(on.to_owned()).or_default() += time.as_secs_f64()
            }
            _ => {}
        }
    }

    fn log(&mut self, output: &[u8]) {
        let written = self.log.write_all(output).machine("write ansible.log");
        self.trouble = self.trouble.take().or(written.err());
    }

    fn result(&mut self, step: Option<usize>, result: TaskResult) {
        let at = (self.started.elapsed().as_secs_f64() * 100.0).round() / 100.0;
        let line =
            serde_json::to_string(&Logged { step, result, at }).expect("a result is plain data");
        let written = self.events.write_all((line + "\n").as_bytes()).machine("write events.jsonl");
        self.trouble = self.trouble.take().or(written.err());
    }

    /// Fails once a part of the evidence is lost. The trial then has no verdict.
    pub fn require_complete(&self) -> Result<()> {
        self.trouble.clone().map_or(Ok(()), Err)
    }

    /// Writes the details, and gives the record what the events have told.
    pub fn finish(&self, record: &mut Record) -> Result<()> {
        record.dir.clone_from(&self.folder);
        record.checkpoint = self.details.checkpoint;
        record.real.clone_from(&self.real);
        record.findings.clone_from(&self.findings);
        record.warnings.clone_from(&self.warnings);
        let steps = self.details.steps.iter();
        let unused =
            steps.clone().flat_map(|step| &step.versions).flat_map(|one| &one.unused_speedups);
        record.speedups_off =
            indexmap::IndexSet::<_>::from_iter(unused.cloned()).into_iter().collect();
        record.variables = steps.flat_map(|step| step.variables.clone()).collect();
        write_json(&self.folder, DETAILS, &self.details).and(self.require_complete())
    }
}
