//! What has run in a trial, and the record of that for the catalogue and kubespray's CI cases.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};

use super::sites::Site;
use crate::ansible::Status;
use crate::error::Result;
use crate::playbooks::Outline;
use crate::trial::Saved;

/// A task by its file and its name, which outlast most edits. A file that was read has no name.
type Place = (String, String);

/// What one trial has run of the tree under test.
#[derive(Default)]
pub(super) struct Ran {
    /// Each task's file and first line.
    tasks: BTreeSet<(String, usize)>,
    files: BTreeSet<String>,
}

impl Ran {
    pub fn of(saved: &Saved, outline: &Outline) -> Result<Self> {
        let is_tested = |number| {
            let step = saved.details.steps.iter().find(|step| step.step == Some(number));
            step.is_some_and(|step| step.commit.as_ref() == Some(&saved.record.commit))
        };
        let events = saved.events()?;
        let ran = events
            .iter()
            .filter(|one| one.step.is_some_and(is_tested) && one.result.status != Status::Skipped);
        let sources: BTreeSet<_> = ran.map(|one| &one.result.source).collect();
        let tasks = sources.into_iter().filter_map(|source| outline.at(source));
        Ok(Self {
            tasks: tasks.map(|task| (task.path.to_owned(), *task.lines.start())).collect(),
            files: saved.details.files_read.iter().cloned().collect(),
        })
    }

    /// A file's guards are left to the caller.
    pub fn has(&self, site: &Site) -> bool {
        match site {
            Site::Task(task) => self.tasks.contains(&(task.path.to_owned(), *task.lines.start())),
            Site::Within(_, tasks) => tasks.iter().any(|task| self.has(&Site::Task(task))),
            Site::File { path, .. } => self.files.contains(path),
            _ => !self.tasks.is_empty(),
        }
    }

    fn places(&self, outline: &Outline) -> Vec<Place> {
        let tasks =
            self.tasks.iter().filter_map(|(path, line)| outline.at(&format!("{path}:{line}")));
        let tasks = tasks.filter(|task| !task.name.is_empty());
        let files = self
            .files
            .iter()
            .filter(|path| path.contains("/templates/") || path.contains("/files/"));
        let files = files.map(|path| (path.clone(), String::new()));
        tasks.map(|task| (task.path.to_owned(), task.name.clone())).chain(files).collect()
    }
}

/// A scenario of the catalogue or a CI case, by its name.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub(super) struct Subject {
    pub name: String,
    pub hosts: usize,
    /// How many playbooks of it ran. A CI case may have been recorded without its later ones.
    pub steps: usize,
}

#[derive(Default, Serialize, Deserialize)]
pub(crate) struct Coverage {
    pub(super) subjects: Vec<Subject>,
    /// By file and task: a hexadecimal digit for every four subjects, with a bit for each that ran it.
    ran: BTreeMap<String, BTreeMap<String, String>>,
}

impl Coverage {
    pub fn built_in() -> Self {
        serde_json::from_str(include_str!("coverage.json")).expect("`respray coverage` wrote it")
    }

    pub fn add(&mut self, saved: &Saved, outline: &Outline) -> Result<()> {
        let steps = saved.details.steps.iter().filter(|step| step.step.is_some());
        let subject = Subject {
            name: saved.record.scenario.clone(),
            hosts: steps.clone().map(|step| step.hosts.len()).max().unwrap_or_default(),
            steps: steps.count(),
        };
        self.record(subject, Ran::of(saved, outline)?.places(outline));
        Ok(())
    }

    /// Replaces what is known of a subject with that name.
    pub(super) fn record(&mut self, subject: Subject, places: Vec<Place>) {
        let at = self.subjects.iter().take_while(|one| one.name != subject.name).count();
        self.subjects.splice(at..self.subjects.len().min(at + 1), [subject]);
        let set = |digits: &mut String, has_run: bool| {
            *digits = format!("{digits:0<width$}", width = at / 4 + 1);
            let old = u32::from_str_radix(&digits[at / 4..=at / 4], 16).unwrap_or_default();
            let new = old & !(1 << (at % 4)) | u32::from(has_run) << (at % 4);
            digits.replace_range(at / 4..=at / 4, &format!("{new:x}"));
            digits.truncate(digits.trim_end_matches('0').len());
        };
        self.ran.values_mut().flat_map(BTreeMap::values_mut).for_each(|digits| set(digits, false));
        for (path, name) in places {
            set(self.ran.entry(path).or_default().entry(name).or_default(), true);
        }
    }

    /// Whether the subject at this index has run what is now at the site.
    pub(super) fn has(&self, subject: usize, site: &Site) -> bool {
        let (path, name) = match site {
            Site::Task(task) => (task.path, task.name.as_str()),
            Site::Within(_, tasks) => {
                return tasks.iter().any(|task| self.has(subject, &Site::Task(task)));
            }
            Site::File { path, .. } => (path.as_str(), ""),
            _ => return true,
        };
        let digits = self.ran.get(path).and_then(|tasks| tasks.get(name));
        let digit = digits.and_then(|digits| digits.chars().nth(subject / 4)?.to_digit(16));
        digit.is_some_and(|digit| digit >> (subject % 4) & 1 == 1)
    }
}
