//! A cheaper scenario for the middle of a search: set up at one commit, and ended at the failing task.

use crate::scenario::{Scenario, Step, Tier, definition};
use crate::verdict::Failure;

/// `None` if that would save no time, or if the whole file would have to be laid out anew.
///
/// The result's text is saved as the trial's evidence, where its author should recognise it.
pub(super) fn shortened(
    scenario: &Scenario,
    setup_commit: &str,
    failure: &Failure,
) -> Option<Scenario> {
    // The real tier has no checkpoints to share.
    scenario.setup.iter().find_map(Step::as_run).filter(|_| scenario.kubernetes != Tier::Real)?;
    let mut short = scenario.definition().ok().filter(|short| short.keeps_layout())?;
    for run in short.setup.iter_mut().filter_map(definition::Step::as_run_mut) {
        run.reference.get_or_insert_with(|| setup_commit.to_owned());
    }
    short.steps.truncate(failure.step?);
    if let (Some(definition::Step::Run(run)), Some(task)) = (short.steps.last_mut(), &failure.task)
    {
        run.until = Some(task.clone());
    }
    short.expect.clear();
    short.check().ok()
}

#[cfg(test)]
mod tests {
    use rstest::rstest;

    use super::*;

    fn shorten(text: &str) -> Option<Scenario> {
        let failure =
            Failure { step: Some(1), task: Some("r : Break".into()), ..Failure::default() };
        shortened(&Scenario::parse("s", text, None).unwrap(), "1234567", &failure)
    }

    #[rstest]
    #[case("setup: [run: a.yml, {run: b.yml, ref: v1}]\nsteps: [run: c.yml, run: d.yml]\n")]
    #[case(
        "steps:\n- run: c.yml\n# later\n- run: d.yml\n'setup':\n- run: a.yml\n- run: b.yml\n  ref: v1\n"
    )]
    fn the_text_is_what_runs(#[case] lists: &str) {
        const VARS: &str = "vars:\n  all: {mode: 0644, flag: yes, key: !unsafe x}\n";
        let short =
            shorten(&format!("inventory: a\n{lists}expect: {{v1: success}}\n{VARS}")).unwrap();
        let saved = Scenario::parse("s", &short.text, None).unwrap();
        let runs = saved.all_steps().filter_map(Step::as_run);
        let runs: Vec<_> = runs
            .map(|run| (run.command.as_str(), run.reference.as_deref(), run.until.as_deref()))
            .collect();
        assert_eq!(
            runs,
            [
                ("a.yml", Some("1234567"), None),
                ("b.yml", Some("v1"), None),
                ("c.yml", None, Some("r : Break"))
            ]
        );
        assert!(short.text.contains(VARS) && saved.expect.is_empty(), "{}", short.text);
    }

    #[rstest]
    #[case::no_setup("inventory: a\nsteps: [run: c.yml]")]
    #[case::one_line("{inventory: a, setup: [run: a.yml], steps: [run: c.yml]}")]
    fn some_are_run_in_full(#[case] text: &str) {
        assert!(shorten(text).is_none());
    }
}
