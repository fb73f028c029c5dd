//! When to stop waiting for the base: it is stuck, and has passed the task at which the change failed.

use std::collections::BTreeSet;
use std::time::Duration;

use crate::trial::Event;
use crate::verdict::Failure;

/// A task that waits for a control plane in vain takes longer than a whole review has.
const LONGEST_WAIT: Duration = Duration::from_secs(90);

/// A step's number and a task's name.
type Place = (Option<usize>, String);

#[derive(Default)]
pub(super) struct Patience {
    ended: BTreeSet<Place>,
    failed: Option<Place>,
}

impl Patience {
    pub fn change_failed(&mut self, failure: Failure) {
        self.failed = failure.task.map(|task| (failure.step, task));
    }

    /// Takes each of the base's events.
    pub fn runs_out_at(&mut self, event: Event) -> bool {
        match event {
            Event::TaskEnded { step, result } => {
                self.ended.insert((step, result.task.clone()));
                false
            }
            Event::Waiting { task, so_far, .. } => {
                let is_behind = |failed: &Place| failed.1 != task && self.ended.contains(failed);
                so_far >= LONGEST_WAIT && self.failed.as_ref().is_some_and(is_behind)
            }
            _ => false,
        }
    }
}

#[cfg(test)]
mod tests {
    use rstest::rstest;

    use super::*;
    use crate::ansible::TaskResult;

    /// The base has ended task `a` in step 1.
    #[rstest]
    #[case(Some((1, "a")), ("b", 90), true)]
    #[case(Some((1, "a")), ("b", 60), false)]
    #[case(Some((1, "a")), ("a", 90), false)]
    #[case(Some((2, "a")), ("b", 90), false)]
    #[case(Some((1, "c")), ("b", 90), false)]
    #[case(None, ("b", 900), false)]
    fn only_a_base_that_is_stuck_past_the_failure_is_ended(
        #[case] failed: Option<(usize, &str)>,
        #[case] (task, seconds): (&str, u64),
        #[case] expected: bool,
    ) {
        let mut patience = Patience::default();
        let result = &TaskResult { task: "a".into(), ..TaskResult::default() };
        assert!(!patience.runs_out_at(Event::TaskEnded { step: Some(1), result }));
        if let Some((step, task)) = failed {
            let (step, task) = (Some(step), Some(task.into()));
            patience.change_failed(Failure { step, task, ..Failure::default() });
        }
        let waiting = Event::Waiting { task, so_far: Duration::from_secs(seconds), down: None };
        assert_eq!(patience.runs_out_at(waiting), expected);
    }
}
