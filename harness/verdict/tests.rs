use rstest::rstest;
use serde_json::json;

use super::*;
use crate::ansible::Event;
use crate::scenario::Scenario;

/// `script` is events in short: `ok a`, `failed a`, `recap a` (the hosts that it counts as failed),
/// `dark a` (a recap that counts it as unreachable).
fn observe(script: &str, until: Option<&str>) -> Observer {
    let mut observer = Observer::new(Some(1), until.map(str::to_owned), ["off".to_owned()].into());
    observer.judge = observer.judge.among(["a", "b", "off"].map(str::to_owned).into());
    for line in script.split(", ") {
        let (word, rest) = line.split_once(' ').unwrap_or((line, ""));
        let result = |status: &str| json!({"event": "result", "task": "t", "host": rest, "targets": [rest], "status": status, "on_node": word == "ok", "ignored": word == "excused"});
        let event = match word {
            "loaded" | "until" => json!({"event": word}),
            "error" => json!({"event": word, "message": rest}),
            "broken" => json!({"event": word, "reason": rest}),
            "recap" => {
                json!({"event": word, "hosts": serde_json::Map::from_iter(rest.split_whitespace().map(|host| (host.into(), json!({"failures": 1}))))})
            }
            "dark" => json!({"event": "recap", "hosts": {rest: {"unreachable": 1}}}),
            "local" => result("ok"),
            "excused" => result("unreachable"),
            status => result(status),
        };
        observer.see(&serde_json::from_value::<Event>(event).unwrap());
    }
    observer
}

fn ending(script: &str, status: i64, until: Option<&str>) -> String {
    match observe(script, until).end(status) {
        Ending::Passed { partial } => format!("passed, partial: {partial}"),
        Ending::Failed(failures) => format!(
            "failed on {:?}",
            failures.iter().map(|one| one.host.as_deref()).collect::<Vec<_>>()
        ),
        Ending::Inconclusive(reason) => format!("inconclusive: {reason}"),
    }
}

#[rstest]
#[case("loaded, ok a, recap", 0, "passed, partial: false")]
#[case("loaded, ok a, ignored a, rescued a, recap", 0, "passed")]
#[case("loaded, ok a, failed b, recap b", 2, r#"failed on [Some("b")]"#)]
#[case("loaded, ok a, unreachable off, recap off", 4, r#"failed on [Some("off")]"#)]
#[case("loaded, ok a, excused off, recap", 0, "passed")]
#[case("loaded, ok a, excused off, dark off", 0, "passed")]
#[case("loaded, ok a, excused off, unreachable off, dark off", 4, r#"failed on [Some("off")]"#)]
#[case("loaded, ok a, dark off", 0, "inconclusive: Ansible ended with status 0, but its recap")]
#[case("loaded, error no such role", 1, "failed on [None]")]
#[case("loaded, local a, skipped a, recap", 0, "inconclusive: no task ran on a node")]
#[case("loaded, ok a, excused b, recap", 0, "inconclusive: b was unreachable")]
#[case("loaded, failed a, unreachable b, recap a b", 4, "inconclusive: b was unreachable")]
#[case("loaded, ok a, broken a prompt, recap", 0, "inconclusive: a prompt")]
#[case("error no such playbook", 1, "inconclusive: Ansible could not run the playbook: no such")]
#[case("loaded, error unexpected", 250, "inconclusive: Ansible could not run")]
#[case("loaded, ok a", 0, "inconclusive: Ansible ended with status 0, but its events stop")]
#[case("loaded, failed a", 137, "inconclusive: Ansible ended with status 137")]
#[case("loaded, failed a, recap a", 137, "inconclusive: Ansible ended with status 137")]
#[case("loaded, ok a, recap", 2, "inconclusive: Ansible ended with status 2, but 0 hosts")]
#[case("loaded, failed a, recap a", 0, "inconclusive: Ansible ended with status 0, but 1 hosts")]
#[case("loaded, rescued a, recap a", 2, "inconclusive: Ansible ended with status 2, but its recap")]
fn a_step_ends(#[case] script: &str, #[case] status: i64, #[case] expected: &str) {
    let found = ending(script, status, None);
    assert!(found.starts_with(expected), "{found}");
}

#[rstest]
#[case("loaded, ok a, until", "passed, partial: true")]
#[case("loaded, failed b, ok a, until", r#"failed on [Some("b")]"#)]
#[case("loaded, ok a, recap", "inconclusive: the playbook ended without running `t`")]
#[case(
    "loaded, local a, until",
    "inconclusive: no task ran on a node up to `t`; choose a later one for `until`"
)]
fn a_step_with_until_ends(#[case] script: &str, #[case] expected: &str) {
    assert_eq!(ending(script, 0, Some("t")), expected);
}

#[rstest]
#[case::killed("loaded, ok a", 137, true)]
#[case::killed_while_loading("error none", 143, true)]
#[case::killed_after_a_failure("loaded, failed a, recap a", 137, true)]
#[case::interrupted("loaded, ok a, error User interrupted execution", 99, true)]
#[case::session_dropped("loaded, ok a, unreachable a, recap a", 4, true)]
#[case::session_dropped_and_ignored("loaded, ok a, excused b, recap", 0, true)]
#[case::delegate_is_no_node("loaded, ok a, unreachable nowhere, recap nowhere", 4, false)]
#[case::stopped_by_the_scenario("loaded, ok a, unreachable off, recap off", 4, false)]
#[case::prompt("loaded, ok a, broken a prompt", 137, false)]
#[case::no_playbook("error no such playbook", 1, false)]
#[case::crash("loaded, error unexpected", 250, false)]
fn the_machine_is_blamed(#[case] script: &str, #[case] status: i64, #[case] expected: bool) {
    let ending = observe(script, None).judge.end(status).map_err(|cause| cause.to_error());
    assert_eq!(matches!(ending, Err(crate::Error::Machine(_))), expected, "{ending:?}");
}

#[rstest]
#[case("{task: Write, host: a, message: 'no   cp2', step: 1}", "e")]
#[case("{task: 'node : Write'}", "e")]
#[case("{task: 'kubernetes_sigs.kubespray.node : Write'}", "e")]
#[case("{regex: 'no cp\\d$'}", "e")]
#[case("[{task: Old}, {task: Write}]", "e")]
#[case("{task: Writ}", "differs in task")]
#[case("{task: 'other : Write'}", "differs in task")]
#[case("{task: Write, host: b}", "differs in host")]
#[case("{task: Write, message: cp3, step: 2}", "differs in message step")]
#[case("{message: 'no cp.'}", "differs in message")]
fn a_failure_is_classified(#[case] signature: &str, #[case] expected: &str) {
    let text = format!(
        "inventory: a\nsteps: [run: a.yml, run: b.yml]\nerrors:\n  far: {{task: x, host: x, message: x}}\n  e: {signature}"
    );
    let failure = Failure {
        step: Some(1),
        task: Some("node : Write".into()),
        host: Some("a".into()),
        message: "has no\n cp2".into(),
        source: None,
    };
    let found = match classify(&[failure], &Scenario::parse("s", &text, None).unwrap().errors, None)
    {
        Ok(name) => name,
        Err(nearest) => format!(
            "differs in {}",
            nearest
                .unwrap()
                .differences
                .iter()
                .map(|one| one.field.as_str())
                .collect::<Vec<_>>()
                .join(" ")
        ),
    };
    assert_eq!(found, expected);
}
