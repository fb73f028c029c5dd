//! What a scenario's outcomes at the base and with the change say of the change. Pure.

use serde::Serialize;

use crate::ansible::Status;
use crate::scenario::definition::Signature;
use crate::trial::{Logged, Record};
use crate::verdict::{Cause, Failure, Fault, Outcome};

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Verdict {
    BothPass,
    /// The change fails where the base does not.
    Regression,
    /// The base fails where the change does not.
    Fixed,
    BothFail,
    /// One of the two trials has no verdict, or the failure may not be the change's fault.
    Unknown,
}

pub(super) struct Side<'a> {
    pub record: &'a Record,
    pub events: &'a [Logged],
}

/// How a trial failed through kubespray's doing, in `setup` too.
pub(crate) fn failure_of(record: &Record) -> Option<Failure> {
    match &record.cause {
        Some(Cause::SetupFailed { failure }) => Some(failure.clone()),
        Some(
            Cause::BrokenDefaults { detail }
            | Cause::Collection { detail }
            | Cause::Toolchain { detail },
        ) => Some(Failure { message: detail.clone(), ..Failure::default() }),
        _ => record.failure.clone(),
    }
}

impl Side<'_> {
    /// Whether this trial came past the place where the other one failed.
    fn passed(&self, failure: &Failure, other: &Side) -> bool {
        let same_task = |one: &&Logged| {
            one.step == failure.step && Some(&one.result.task) == failure.task.as_ref()
        };
        let count = |events: &[Logged]| events.iter().filter(same_task).count();
        let own = failure_of(self.record).and_then(|own| own.step);
        let went_on = self
            .events
            .iter()
            .rfind(|one| one.result.status != Status::Skipped)
            .is_some_and(|last| !same_task(&last));
        match count(self.events) {
            _ if self.record.outcome == Outcome::Success || own > failure.step => true,
            // The other commit has no such task, so only how far each came can tell.
            0 => {
                own == failure.step
                    && self.events.len() > other.events.len() + other.events.len() / 10
            }
            seen => went_on && seen >= count(other.events),
        }
    }
}

pub(super) fn judge(base: &Side, change: &Side) -> Verdict {
    let essence =
        |one: &Failure| (one.step, Signature::of_failure(one.task.as_deref(), None, &one.message));
    let is_unjudged = |side: &Side| side.record.outcome == Outcome::Inconclusive;
    match (failure_of(base.record), failure_of(change.record)) {
        _ if [base, change].iter().any(|side| side.record.fault == Some(Fault::Machine)) => {
            Verdict::Unknown
        }
        (Some(old), Some(new)) if essence(&old) == essence(&new) => Verdict::BothFail,
        (_, Some(new)) if base.passed(&new, change) => Verdict::Regression,
        (Some(old), _) if change.passed(&old, base) => Verdict::Fixed,
        (Some(_), Some(_)) => Verdict::BothFail,
        _ if is_unjudged(base) || is_unjudged(change) => Verdict::Unknown,
        _ => Verdict::BothPass,
    }
}

#[cfg(test)]
mod tests {
    use rstest::rstest;
    use serde_json::json;

    use super::*;

    /// Each letter is a task that passes. A last `!` fails it, and a last `?` leaves no verdict.
    fn trial(tasks: &str) -> (Record, Vec<Logged>) {
        let names = tasks.trim_end_matches(['!', '?']);
        let event = |task| json!({"step": 1, "at": 0, "host": "a", "task": task, "status": "ok"});
        let failure =
            json!({"step": 1, "task": names.chars().last(), "host": "a", "message": "no"});
        let (outcome, failure) = match tasks.chars().last() {
            Some('!') => ("unknown-failure", failure),
            Some('?') => ("inconclusive", json!(null)),
            _ => ("success", json!(null)),
        };
        let record = json!({
            "scenario": "s", "ref": "r", "commit": "c", "outcome": outcome, "expected": "success",
            "matched": false, "partial": false, "kubernetes": "simulated", "seconds": 0, "dir": "",
            "stock": false, "checkpoint": false, "failures": [], "failure": failure,
        });
        serde_json::from_value(json!([record, Vec::from_iter(names.chars().map(event))])).unwrap()
    }

    #[rstest]
    #[case("abc", "abc", Verdict::BothPass)]
    #[case("abc", "ab!", Verdict::Regression)]
    #[case("abc!", "ab!", Verdict::Regression)]
    #[case("abc?", "ab!", Verdict::Regression)]
    #[case("abcd!", "ax!", Verdict::Regression)]
    #[case("ab!", "ab!", Verdict::BothFail)]
    #[case("ab!", "ax!", Verdict::BothFail)]
    #[case("ab!", "abc", Verdict::Fixed)]
    #[case("ab!", "abc!", Verdict::Fixed)]
    #[case("a?", "ab!", Verdict::Unknown)]
    #[case("abc", "ab?", Verdict::Unknown)]
    fn a_regression_is_a_failure_that_the_base_came_past(
        #[case] base: &str,
        #[case] change: &str,
        #[case] expected: Verdict,
    ) {
        let (base, change) = (trial(base), trial(change));
        let [base, change] = [&base, &change].map(|(record, events)| Side { record, events });
        assert_eq!(judge(&base, &change), expected);
    }
}
