//! How far a simulated trial agrees with a real one, result by result.

use std::collections::BTreeSet;

use similar::{Algorithm, DiffTag, capture_diff_slices};

use super::comparison::by_host;
use crate::trial::Logged;
use crate::verdict::cluster::CHECKS;

#[derive(Debug, Default, PartialEq)]
pub(crate) struct Agreement {
    pub same: usize,
    /// One line for each result with another status, or that only one tier has.
    pub differences: Vec<String>,
}

impl Agreement {
    /// Pairs each host's results by their tasks, so that one more handler shifts nothing after it.
    pub fn between(simulated: &[Logged], real: &[Logged]) -> Self {
        let sides = [by_host(simulated), by_host(real)];
        let mut found = Self::default();
        for host in sides.iter().flat_map(|side| side.keys()).collect::<BTreeSet<_>>() {
            let [simulated, real] = sides.each_ref().map(|side| {
                let own = side.get(host).into_iter().flatten().copied();
                own.filter(|event| !CHECKS.contains(&&*event.result.task)).collect::<Vec<_>>()
            });
            let [old, new] = [&simulated, &real].map(|events| {
                events.iter().map(|event| (event.step, &event.result.task)).collect::<Vec<_>>()
            });
            for run in capture_diff_slices(Algorithm::Myers, &old, &new) {
                let (simulated, real) = (&simulated[run.old_range()], &real[run.new_range()]);
                if run.tag() == DiffTag::Equal {
                    simulated.iter().zip(real).for_each(|(&a, &b)| found.add(Some(a), Some(b)));
                } else {
                    simulated.iter().for_each(|&event| found.add(Some(event), None));
                    real.iter().for_each(|&event| found.add(None, Some(event)));
                }
            }
        }
        found
    }

    fn add(&mut self, simulated: Option<&Logged>, real: Option<&Logged>) {
        let [one, other] = [simulated, real]
            .map(|event| event.map_or("not run".into(), |event| event.result.status.to_string()));
        let Some(Logged { step, result, .. }) = simulated.or(real).filter(|_| one != other) else {
            self.same += 1;
            return;
        };
        let step = step.map_or("setup".into(), |number| format!("step {number}"));
        let (host, task) = (&result.host, &result.task);
        self.differences.push(format!("{step}, {host}, `{task}`: simulated {one}, real {other}"));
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
    fn a_handler_in_one_tier_is_one_difference_and_shifts_nothing() {
        let mut real = events("b t ok, a t changed, a handler changed, a u ok, a check ok");
        real[4].result.task = CHECKS[0].into();
        let found = Agreement::between(&events("a t ok, a u ok, b t ok"), &real);
        assert_eq!(
            found.differences,
            [
                "step 1, a, `t`: simulated ok, real changed",
                "step 1, a, `handler`: simulated not run, real changed"
            ]
        );
        assert_eq!((found.same, found.percent()), (2, 50.0));
    }
}
