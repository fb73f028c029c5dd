//! A trial's folder: written as it runs, and read by reports.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::time::Instant;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::{Details, Findings, Provenance, Record, Trial};
use crate::ansible::TaskResult;
use crate::cache::{self, Cache};
use crate::error::{Context, Error, Result};
use crate::scenario::Scenario;
use crate::written::Written;

const FORMAT: u32 = 1;
pub(super) const RECORD: &str = "result.json";
pub(super) const WRITTEN: &str = "written.json";
const DETAILS: &str = "details.json";
const EVENTS: &str = "events.jsonl";
const LOG: &str = "ansible.log";
const SCENARIO: &str = "scenario.yml";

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
    pub details: Details,
    pub real: Option<Provenance>,
    pub findings: Findings,
}

pub(super) fn write_json(folder: &Path, name: &str, value: &impl Serialize) -> Result<()> {
    cache::write_whole(
        &folder.join(name),
        &serde_json::to_vec_pretty(value).machine(format_args!("write {name}"))?,
    )
}

impl Evidence {
    pub fn create(run: &Path, trial: &Trial) -> Result<Self> {
        let name = format!("{}@{}", trial.scenario.name, trial.revision.reference);
        let name: String = name
            .chars()
            .map(|c| if c.is_alphanumeric() || "@._".contains(c) { c } else { '-' })
            .take(100)
            .collect();
        let create = || {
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
            crate::scenario::write::files(&folder.join("scenario"), &trial.scenario.files)
                .map_err(std::io::Error::other)?;
            std::fs::write(folder.join(SCENARIO), &trial.scenario.text)?;
            let details = Details {
                format: FORMAT,
                respray: env!("CARGO_PKG_VERSION").into(),
                ansible_args: trial.options.ansible_args.clone(),
                ..Details::default()
            };
            let (log, events) =
                (File::create(folder.join(LOG))?, File::create(folder.join(EVENTS))?);
            std::io::Result::Ok(Self {
                folder,
                log,
                events,
                started: Instant::now(),
                details,
                real: None,
                findings: Findings::default(),
            })
        };
        create().machine(format_args!("keep evidence in {}", run.display()))
    }

    pub fn folder(&self) -> &Path {
        &self.folder
    }

    pub fn log(&mut self, output: &[u8]) -> Result<()> {
        self.log.write_all(output).machine("write ansible.log")
    }

    pub fn result(&mut self, step: Option<usize>, result: TaskResult) -> Result<()> {
        let at = (self.started.elapsed().as_secs_f64() * 100.0).round() / 100.0;
        let line = serde_json::to_string(&Logged { step, result, at })
            .expect("a result is plain data")
            + "\n";
        self.events.write_all(line.as_bytes()).machine("write events.jsonl")
    }

    pub fn spent(&mut self, on: &str, since: Instant) {
        *self.details.seconds.entry(on.to_owned()).or_default() += since.elapsed().as_secs_f64();
    }

    pub fn finish(self) -> Result<()> {
        write_json(&self.folder, DETAILS, &self.details)
    }
}

/// A finished trial, read back from its folder.
pub struct Saved {
    pub folder: PathBuf,
    pub record: Record,
    pub details: Details,
}

fn read_json<T: DeserializeOwned>(path: &Path) -> Result<T> {
    let doing = format!("read {}", path.display());
    serde_json::from_slice(&std::fs::read(path).usage(&doing)?).usage(&doing)
}

fn folders_in(folder: &Path) -> Vec<PathBuf> {
    let mut paths: Vec<_> =
        folder.read_dir().into_iter().flatten().flatten().map(|entry| entry.path()).collect();
    paths.sort();
    paths
}

impl Saved {
    pub fn open(folder: &Path) -> Result<Self> {
        let details: Details = read_json(&folder.join(DETAILS))?;
        if details.format > FORMAT {
            return Err(Error::Usage(format!(
                "{} was written by respray {}; upgrade to read it",
                folder.display(),
                details.respray
            )));
        }
        Ok(Self { folder: folder.to_owned(), record: read_json(&folder.join(RECORD))?, details })
    }

    /// The trial in `folder`, or all those directly below it.
    pub fn all_in(folder: &Path) -> Result<Vec<Self>> {
        let trials = std::iter::once(folder.to_owned())
            .chain(folders_in(folder))
            .filter(|path| path.join(RECORD).is_file());
        trials.map(|path| Self::open(&path)).collect()
    }

    /// The newest run that finished a trial.
    pub fn latest_run(cache: &Cache) -> Option<PathBuf> {
        let has_trial =
            |run: &PathBuf| folders_in(run).iter().any(|trial| trial.join(RECORD).is_file());
        folders_in(&cache.root().join("runs")).into_iter().rev().find(has_trial)
    }

    pub fn scenario(&self) -> Result<Scenario> {
        let text = crate::text::read(&self.folder.join(SCENARIO), u64::MAX - 1)?;
        Scenario::parse(&self.record.scenario, &text, Some(&self.folder.join("scenario")))
            .map(|scenario| scenario.in_tier(Some(self.record.kubernetes)))
    }

    pub fn events(&self) -> Result<Vec<Logged>> {
        let path = self.folder.join(EVENTS);
        let doing = format!("read {}", path.display());
        std::fs::read_to_string(&path)
            .usage(&doing)?
            .lines()
            .map(|line| serde_json::from_str(line).usage(&doing))
            .collect()
    }

    /// The files that were written on each node, which only a `--fresh` trial keeps.
    pub(crate) fn written(&self) -> Result<Option<BTreeMap<String, Written>>> {
        let path = self.folder.join(WRITTEN);
        path.exists().then(|| read_json(&path)).transpose()
    }

    /// Ansible's own output.
    pub fn log(&self) -> Result<String> {
        Ok(String::from_utf8_lossy(
            &std::fs::read(self.folder.join(LOG)).usage("read ansible.log")?,
        )
        .into_owned())
    }
}
