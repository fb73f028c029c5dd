//! Matching failures against a scenario's known errors.

use indexmap::IndexMap;
use regex::Regex;
use serde::{Deserialize, Serialize};

use super::{Failure, wording};
use crate::ansible;
use crate::scenario::Signature;
use crate::text::fold;

/// A field in which a failure is not the known error.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Difference {
    pub field: String,
    pub expected: String,
    pub found: String,
}

/// The known error that an unknown failure comes closest to.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Nearest {
    pub error: String,
    /// Which of the failures differs.
    pub failure: usize,
    pub differences: Vec<Difference>,
}

/// Whether `wanted` names the task, with or without its role and collection.
pub fn task_matches(wanted: &str, task: &str) -> bool {
    Regex::new(&ansible::task_pattern(wanted)).is_ok_and(|pattern| pattern.is_match(task))
}

fn differences(signature: &Signature, failure: &Failure) -> Vec<Difference> {
    let mut found = Vec::new();
    let mut compare = |field: &str,
                       expected: Option<&str>,
                       actual: Option<&str>,
                       same: &dyn Fn(&str, &str) -> bool| {
        if let Some(expected) =
            expected.filter(|expected| !actual.is_some_and(|actual| same(expected, actual)))
        {
            found.push(Difference {
                field: field.into(),
                expected: expected.into(),
                found: actual.unwrap_or("none").into(),
            });
        }
    };
    let message = fold(&failure.message);
    let reworded = wording::other(&message);
    compare("task", signature.task.as_deref(), failure.task.as_deref(), &task_matches);
    compare("host", signature.host.as_deref(), failure.host.as_deref(), &|a, b| a == b);
    compare("message", signature.message.as_deref(), Some(&message), &|part, whole| {
        let part = fold(part);
        let has = |part: &str| whole.contains(part) || reworded.contains(part);
        has(&part) || wording::unframed(&part).is_some_and(has)
    });
    if let Some(regex) = &signature.regex {
        compare("regex", Some(regex.as_str()), Some(&message), &|_, whole| {
            regex.is_match(whole) || regex.is_match(&reworded)
        });
    }
    let (expected, actual) =
        (signature.step.map(|step| step.to_string()), failure.step.map(|step| step.to_string()));
    compare("step", expected.as_deref(), actual.as_deref(), &|a, b| a == b);
    found
}

/// The error that every failure matches, or else the nearest one, if there are any errors.
///
/// Where several match, `preferred` wins, and otherwise the first.
pub fn classify(
    failures: &[Failure],
    errors: &IndexMap<String, Vec<Signature>>,
    preferred: Option<&str>,
) -> Result<String, Option<Nearest>> {
    let ranked = errors.iter().map(|(name, signatures)| {
        let closest = |failure| {
            signatures
                .iter()
                .map(|one| differences(one, failure))
                .min_by_key(Vec::len)
                .unwrap_or_default()
        };
        let all: Vec<_> = failures.iter().map(closest).collect();
        ((all.iter().map(Vec::len).sum::<usize>(), preferred != Some(name)), name, all)
    });
    let (_, name, all) = ranked.min_by_key(|(rank, ..)| *rank).ok_or(None)?;
    match all.into_iter().enumerate().find(|(_, differences)| !differences.is_empty()) {
        None => Ok(name.clone()),
        Some((failure, differences)) => {
            Err(Some(Nearest { error: name.clone(), failure, differences }))
        }
    }
}
