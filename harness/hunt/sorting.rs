//! Which failures are findings, and which findings have one cause. Pure.

use indexmap::IndexMap;
use regex::regex;
use serde::{Deserialize, Serialize};

use crate::playbooks::{Kind, Outline};
use crate::scenario::definition::Signature as Written;
use crate::scenario::{Scenario, Signature};
use crate::trial::Record;
use crate::verdict::{self, Cause, Failure, Outcome};

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Sort {
    Passed,
    /// kubespray refused it on purpose.
    Refused,
    /// The catalogue has the error.
    Known,
    /// This is also a failure in which another minor's program had a part.
    Inconclusive,
    Finding,
}

pub(super) type Errors = IndexMap<String, Vec<Signature>>;

/// The catalogue's errors, on whichever host and in whichever step.
pub(super) fn catalogue() -> Errors {
    let scenarios =
        Scenario::built_in_names().into_iter().filter_map(|name| Scenario::find(name).ok());
    let anywhere = |one: Signature| Signature { host: None, step: None, ..one };
    let errors = |Scenario { name, errors, .. }| {
        errors.into_iter().map(move |(error, all)| {
            (format!("{name}: {error}"), all.into_iter().map(anywhere).collect())
        })
    };
    scenarios.flat_map(errors).collect()
}

/// In `setup` too.
pub(super) fn failure_of(record: &Record) -> Option<&Failure> {
    match &record.cause {
        Some(Cause::SetupFailed { failure }) => Some(failure),
        _ => record.failure.as_ref(),
    }
}

pub(super) fn sort(record: &Record, outline: &Outline, known: &Errors) -> Sort {
    let Some(failure) = failure_of(record) else {
        return if record.outcome == Outcome::Success { Sort::Passed } else { Sort::Inconclusive };
    };
    let task = failure.source.as_deref().and_then(|source| outline.at(source));
    // A check that cannot be worked out is as much a bug as any other task that cannot.
    let is_broken = regex!("conditional check|undefined|has no attribute|[Tt]emplat")
        .is_match(&failure.message);
    if task.is_some_and(|task| task.kind == Kind::Task { refuses: true }) && !is_broken {
        Sort::Refused
    } else if verdict::classify(std::slice::from_ref(failure), known, None).is_ok() {
        Sort::Known
    } else if !record.findings.other_minor.is_empty() {
        Sort::Inconclusive
    } else {
        Sort::Finding
    }
}

/// What failures of one cause share. A variable that is missing is one cause wherever it is read.
pub(super) fn cause(failure: &Failure, hosts: &[String]) -> String {
    let mut hosts = hosts.to_vec();
    hosts.sort_by_key(|host| std::cmp::Reverse(host.len()));
    let message =
        hosts.iter().fold(failure.message.clone(), |text, host| text.replace(host, "HOST"));
    let stable = Written::of_failure(None, None, &message).message.unwrap_or_default();
    match &failure.task {
        Some(task) if !regex!("has no attribute|is undefined").is_match(&stable) => {
            format!("{task}: {stable}")
        }
        _ => stable,
    }
}

/// A file's name, from the first words of a text.
pub(super) fn slug(text: &str) -> String {
    let text = text.rsplit_once(" : ").map_or(text, |(_, task)| task).to_lowercase();
    let words = text.split(|c: char| !c.is_ascii_alphanumeric()).filter(|word| !word.is_empty());
    Some(Vec::from_iter(words.take(6)).join("-"))
        .filter(|slug| !slug.is_empty())
        .unwrap_or("failure".into())
}
