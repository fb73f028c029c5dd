//! Narrowing a scenario to one known error, and to the steps and tasks that lead up to it.

use crate::scenario::definition::{Signature, Step};
use crate::scenario::{Definition, Expected};
use crate::trial::Record;
use crate::verdict::{Cause, Failure};

/// The name that a failure gets if the scenario has none for it.
const NEW_ERROR: &str = "failure";

/// The passing entry that follows the ref's own, which is likely the fix, or else the last one.
pub(super) fn passing_ref(definition: &Definition, reference: &str) -> Option<String> {
    let own = definition.expect.get_index_of(reference).unwrap_or(usize::MAX);
    let entries = definition.expect.iter().enumerate();
    let passing: Vec<_> =
        entries.filter(|(at, (_, one))| **one == Expected::Success && *at != own).collect();
    let (_, (chosen, _)) = passing.iter().find(|(at, _)| *at > own).or(passing.last())?;
    Some((*chosen).clone())
}

/// Gives the failure of this trial a name among the scenario's errors, if it has none.
pub(super) fn name_failure(definition: &mut Definition, record: &Record) -> Option<String> {
    if let Some(known) = &record.error {
        return Some(known.clone());
    }
    let signature = |one: &Failure| Signature::of_failure(one.task.as_deref(), None, &one.message);
    let mut signatures: Vec<_> = record.failures.iter().map(signature).collect();
    signatures.dedup();
    definition.errors.insert(NEW_ERROR.to_owned(), signatures);
    record.failure.as_ref().map(|_| NEW_ERROR.to_owned())
}

/// Leaves one known error and one entry.
pub(super) fn at_error(definition: &mut Definition, error: &str, reference: &str) {
    definition.errors.retain(|name, _| name == error);
    definition.expect = [(reference.to_owned(), Expected::Error(error.to_owned()))].into();
}

/// Cuts off the steps that a run which fails so never comes to.
pub(super) fn at_step(definition: &mut Definition, failure: &Failure) {
    definition.steps.truncate(failure.step.unwrap_or(usize::MAX));
}

/// Ends the last step at the failing task. That is too soon if a task of its name passes before.
pub(super) fn at_task(definition: &Definition, failure: &Failure) -> Definition {
    let mut short = definition.clone();
    // A failure with no source is respray's own check, or Ansible's own error.
    if let (Some(Step::Run(run)), Some(_)) = (short.steps.last_mut(), &failure.source) {
        run.until.clone_from(&failure.task);
    }
    short
}

/// The step had no failure, and could not end where its `until` says.
pub(crate) fn lacks_until(record: &Record) -> bool {
    matches!(
        record.cause,
        Some(Cause::UntilNotReached { .. } | Cause::NothingOnNodes { until: Some(_) })
    )
}

/// For a commit that lacks the task, or runs none on a node.
pub(crate) fn to_the_end(definition: &Definition) -> Definition {
    let mut whole = definition.clone();
    if let Some(Step::Run(run)) = whole.steps.last_mut() {
        run.until = None;
    }
    whole
}
