//! A cheaper scenario for the middle of a search: set up at one commit, and ended at the failing task.

use serde::{Deserialize, Serialize};
use serde_yaml::Mapping;

use crate::scenario::{Scenario, Step, Tier};
use crate::text;
use crate::verdict::Failure;

#[derive(Serialize, Deserialize)]
struct Lists {
    setup: Vec<Mapping>,
    steps: Vec<Mapping>,
}

/// `None` if that would save no time, or if the file is laid out so that it cannot be rewritten.
///
/// The result is parsed from its own text, which is what a trial saves as its evidence.
pub(super) fn shortened(
    scenario: &Scenario,
    setup_commit: &str,
    failure: &Failure,
) -> Option<Scenario> {
    // The real tier has no checkpoints to share.
    scenario.setup.iter().find_map(Step::as_run).filter(|_| scenario.kubernetes != Tier::Real)?;
    let mut lists: Lists = serde_yaml::from_str(&scenario.text).ok()?;
    let (mut setup, mut steps) = (scenario.setup.clone(), scenario.steps.clone());
    for (step, written) in setup.iter_mut().zip(&mut lists.setup) {
        if let Step::Run(run) = step {
            let reference = run.reference.get_or_insert_with(|| setup_commit.to_owned());
            written.insert("ref".into(), reference.as_str().into());
        }
    }
    steps.truncate(failure.step?);
    lists.steps.truncate(steps.len());
    if let (Some(Step::Run(run)), Some(task)) = (steps.last_mut(), &failure.task) {
        run.until = Some(task.clone());
        lists.steps.last_mut()?.insert("until".into(), task.as_str().into());
    }
    let text = other_sections(&scenario.text) + &serde_yaml::to_string(&lists).ok()?;
    let short = Scenario::parse_with(&scenario.name, &text, &scenario.files).ok()?;
    let is_as_meant =
        format!("{:?}", (&short.setup, &short.steps)) == format!("{:?}", (setup, steps));
    is_as_meant.then(|| short.in_tier(Some(scenario.kubernetes)))
}

/// The text is cut and not parsed, since Ansible must read `vars` as they were typed.
fn other_sections(source: &str) -> String {
    let key = text::regex(r#"^["']?(\w+)["']?\s*:"#);
    let mut stays = true;
    let kept = source.lines().filter(|line| {
        if let Some(found) = key.captures(line) {
            stays = !["setup", "steps", "expect"].contains(&&found[1]);
        }
        stays
    });
    kept.flat_map(|line| [line, "\n"]).collect()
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
