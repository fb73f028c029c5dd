//! How many of two trials' results have the same step, host, task and status.

use indexmap::IndexMap;

use crate::ansible::Status;
use crate::trial::Logged;
use crate::verdict::cluster::CHECKS;

#[derive(Debug, Default)]
pub(crate) struct Agreement {
    pub same: usize,
    /// One line for each result with another status, or that only one trial has.
    pub differences: Vec<String>,
}

impl Agreement {
    /// Order does not count: Ansible runs included files in the order in which its hosts have
    /// answered, so two stock runs differ in that too. `names` are the trials', for the lines.
    pub fn between(trials: [&[Logged]; 2], names: [&str; 2]) -> Self {
        let mut tasks: IndexMap<_, [Vec<Status>; 2]> = IndexMap::new();
        for (side, events) in trials.into_iter().enumerate() {
            for Logged { step, result, .. } in events {
                if !CHECKS.contains(&result.task.as_str()) {
                    let key = (step, &result.host, &result.task);
                    tasks.entry(key).or_default()[side].push(result.status);
                }
            }
        }
        let mut found = Self::default();
        for ((step, host, task), [mut one, mut other]) in tasks {
            one.retain(|status| {
                let twin = other.iter().position(|theirs| theirs == status);
                found.same += usize::from(twin.is_some());
                twin.map(|at| other.remove(at)).is_none()
            });
            let step = step.map_or("setup".into(), |number| format!("step {number}"));
            for at in 0..one.len().max(other.len()) {
                let [first, second] = [(names[0], &one), (names[1], &other)].map(|(name, left)| {
                    format!("{name} {}", left.get(at).map_or("not run".into(), Status::to_string))
                });
                found.differences.push(format!("{step}, {host}, `{task}`: {first}, {second}"));
            }
        }
        found
    }

    pub fn total(&self) -> usize {
        self.same + self.differences.len()
    }

    /// Rounded down, so that only full agreement is 100.
    pub fn percent(&self) -> f64 {
        (self.same * 10_000 / self.total().max(1)) as f64 / 100.0
    }
}

#[cfg(test)]
mod tests {
    use super::super::comparison::tests::events;
    use super::*;

    #[test]
    fn another_status_and_a_missing_result_differ() {
        let mut other = events("b t ok, a t changed, a handler changed, a u ok, a check ok");
        other[4].result.task = CHECKS[0].into();
        let found = Agreement::between([&events("a t ok, a u ok, b t ok"), &other], ["x", "y"]);
        assert_eq!(
            found.differences,
            ["step 1, a, `t`: x ok, y changed", "step 1, a, `handler`: x not run, y changed"]
        );
        assert_eq!((found.same, found.percent()), (2, 50.0));
    }

    #[test]
    fn the_order_of_included_files_does_not_differ_but_their_number_does() {
        let one = events("a file ok, a image ok, a file changed");
        let differences =
            |other| Agreement::between([&one, &events(other)], ["x", "y"]).differences;
        assert!(differences("a file changed, a file ok, a image ok").is_empty());
        assert_eq!(
            differences("a file changed, a image ok"),
            ["step 1, a, `file`: x ok, y not run"]
        );
    }
}
