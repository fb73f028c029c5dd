//! That the verdict can fail, and in the right way.

use std::process::Command;

use crate::support::{Bench, ONE, TWO, finish, output};
use crate::{Test, tests};

const BREAKS: &str = "steps:\n  - run: mark.yml -e 'complaint=\"the disk is on fire\"'\n";
const KNOWN: &str = "errors:\n  fire: {task: Break, message: on fire}\nexpect:\n  v1: fire\n";

/// A scenario of one node; then the exit status, the outcome and a part of the output.
const CASES: &[(&str, &str, i32, &str, &str)] = &[
    (
        "wrong_task",
        "BREAKS errors: {fire: {task: Brake, message: on fire}}\nexpect: {v1: fire}",
        1,
        "unknown-failure",
        "in task: expected `Brake`, found `Break`",
    ),
    (
        "wrong_host",
        "BREAKS errors: {fire: {task: Break, host: localhost}}\nexpect: {v1: fire}",
        1,
        "unknown-failure",
        "in host: expected `localhost`, found `a`",
    ),
    (
        "wrong_message",
        "BREAKS errors: {fire: {task: Break, message: flood}}\nexpect: {v1: fire}",
        1,
        "unknown-failure",
        "in message: expected `flood`",
    ),
    (
        "unknown_failure_gives_a_block_to_paste",
        "BREAKS ",
        1,
        "unknown-failure",
        "    task: Break\n    host: a\n    message: the disk is on fire",
    ),
    (
        "rescued_and_ignored_are_no_reproduction",
        "steps: [run: softened.yml]\nKNOWN",
        1,
        "success",
        "but expected fire",
    ),
    (
        "failing_setup",
        "setup: [run: mark.yml -e 'complaint=\"on fire\"']\nBREAKS KNOWN",
        3,
        "inconclusive",
        "setup step 1",
    ),
    (
        "limit_matches_no_host",
        "steps: [run: mark.yml --limit=nobody]\nerrors: {e: {message: no hosts}}",
        3,
        "inconclusive",
        "no hosts to target",
    ),
    (
        "limit_matches_no_play",
        "steps: [{run: mark.yml --limit=b, inventory: \"b\\n[k8s_cluster]\\na\"}]",
        3,
        "inconclusive",
        "no task ran on a node",
    ),
    (
        "time_out",
        "timeout: 15s\nsteps: [run: mark.yml -e 'seconds=600 complaint=\"on fire\"']\nKNOWN",
        3,
        "inconclusive",
        "time-out of 15s",
    ),
    ("prompt", "steps: [run: prompt.yml]", 3, "inconclusive", "nobody can answer"),
    ("missing_playbook", "steps: [run: absent.yml]", 3, "inconclusive", "could not be found"),
    (
        "playbook_error_has_no_task",
        "steps: [run: missing-role.yml]\nerrors: {e: {message: \"role 'absent' was not found\"}}\nexpect: {v1: e}",
        0,
        "known-error",
        r#""task":null"#,
    ),
    (
        "until_ends_the_step",
        "steps: [{run: mark.yml -e complaint=x, until: Leave a mark}]",
        0,
        "success",
        r#""partial":true"#,
    ),
    (
        "until_never_runs",
        "steps: [{run: mark.yml, until: Break}]",
        3,
        "inconclusive",
        "without running `Break`",
    ),
    (
        "shell_failure_is_a_known_error",
        "steps: [run: mark.yml, {name: Look, host: a, shell: 'cat /tmp/mark; false'}]\nerrors: {e: {task: Look, message: marked, step: 2}}\nexpect: {v1: e}",
        0,
        "known-error",
        "",
    ),
    (
        "unmodelled_download",
        "steps: [run: mark.yml, {host: a, shell: 'curl -s https://example.com/x'}]",
        3,
        "inconclusive",
        "download of https://example.com/x",
    ),
    (
        "unmodelled_call",
        "steps: [run: mark.yml, {host: a, shell: 'curl -so k https://dl.k8s.io/release/v1.30.0/bin/linux/amd64/kubectl; chmod +x k; ./k top pod || true'}]",
        3,
        "inconclusive",
        "`kubectl top pod` (on a)",
    ),
    (
        "stopped_host_is_a_failure",
        "steps: [stop: a, run: mark.yml]\nerrors: {e: {task: Leave a mark, message: port 22}}\nexpect: {v1: e}",
        0,
        "known-error",
        "",
    ),
];

pub fn all() -> Vec<Test> {
    let mut all = tests![
        the_expectation_must_hold_on_both_sides,
        another_failure_beside_the_known_one,
        a_node_killed_in_mid_run,
        a_container_paused_before_the_first_step,
        the_worktree_runs_as_it_stands,
        a_kept_lab_can_be_entered_and_cleaned,
        doctor_boots_a_lab,
        until_waits_for_every_host,
        slow_until_waits_on_other_versions,
        tasks_on_the_controller_are_no_success,
        kubespray_fails_for_a_version_with_no_checksum,
    ];
    for &(name, scenario, status, outcome, saying) in CASES {
        let scenario =
            format!("{ONE}{}", scenario.replace("BREAKS ", BREAKS).replace("KNOWN", KNOWN));
        all.push((
            name.into(),
            Box::new(move || _ = Bench::new(&scenario).run("").gives(status, outcome, saying)),
        ));
    }
    all
}

fn the_expectation_must_hold_on_both_sides() {
    let bench = Bench::new(&format!("{ONE}{BREAKS}{KNOWN}  v3: success\n"));
    bench.commit("v2");
    bench.write("repo/mark.yml", "- {hosts: all, gather_facts: false, tasks: [ping: ]}");
    bench.commit("v3");

    let inherited = bench.respray("run s.yml --json --ref v2 --junit report.xml");
    let record = inherited.gives(0, "known-error", "");
    assert_eq!(
        (&record["expected"], &record["failure"]["host"], &record["kubernetes"]),
        (&"fire".into(), &"a".into(), &"simulated".into())
    );
    assert!(
        inherited
            .evidence("events.jsonl")
            .contains(r#"{"step":1,"task":"Break","host":"a","status":"failed""#)
    );
    assert!(
        inherited.evidence("ansible.log").contains("PLAY RECAP")
            && inherited.evidence("journal-a.log").contains("sshd")
    );
    assert!(
        std::fs::read_to_string(bench.path("report.xml"))
            .unwrap()
            .contains(r#"<testcase name="s::v2""#)
    );

    bench.run("--expect success").gives(1, "known-error", "but expected success");
    bench.respray("run s.yml --json --ref v3 --expect fire").gives(
        1,
        "success",
        "but expected fire",
    );
}

fn another_failure_beside_the_known_one() {
    let inventory =
        "inventory: |\n  [k8s_cluster]\n  a complaint='on fire'\n  b complaint=flooded\n";
    let ran = Bench::new(&format!("{inventory}steps: [run: mark.yml]\n{KNOWN}")).run("");
    assert_eq!(ran.gives(1, "unknown-failure", "found `flooded`")["failure"]["host"], "b");
}

fn a_node_killed_in_mid_run() {
    let bench = Bench::new(&format!(
        "{TWO}steps: [run: mark.yml -e 'seconds=5 complaint=\"on fire\"']\n{KNOWN}"
    ));
    let child = bench.start_until_marked("a");
    output(Command::new("docker").arg("kill").args(bench.containers(Some("a"))));
    finish(child).gives(3, "inconclusive", "a died");
}

fn a_container_paused_before_the_first_step() {
    let slow = "{{ lookup('pipe', 'touch /tmp/mark; sleep 600') }}";
    let bench = Bench::new(&format!(
        "{ONE}vars: {{all: {{ip: \"{slow}\"}}}}\nsteps: [run: mark.yml]\ntimeout: 1m"
    ));
    let child = bench.start_until_marked("controller");
    output(Command::new("docker").arg("pause").args(bench.containers(Some("controller"))));
    finish(child).gives(3, "inconclusive", "controller was paused");
    assert!(bench.containers(None).is_empty());
}

fn the_worktree_runs_as_it_stands() {
    let bench = Bench::new(&format!("{ONE}steps: [run: new.yml]\n"));
    bench.write("repo/new.yml", "- {hosts: all, gather_facts: false, tasks: [ping: ]}");
    let state =
        || output(Command::new("find").arg(bench.path("repo")).args(["-printf", "%p %T@\n"]));
    let before = state();
    bench.respray("run s.yml --json --worktree").succeeds();
    assert!(state() == before, "a file of the repository was written or touched");
}

fn a_kept_lab_can_be_entered_and_cleaned() {
    let bench = Bench::new(&format!("{ONE}steps: [run: mark.yml]\n"));
    bench.run("--keep").succeeds();
    let (entered, again) = (
        bench.respray("shell a -- cat /tmp/mark"),
        bench.respray("shell -- /opt/respray/controller/again.sh"),
    );
    bench.respray("clean").ends(0, "");
    entered.ends(0, "marked");
    again.ends(0, "PLAY RECAP");
    assert!(bench.containers(None).is_empty());
}

/// Each play of until/ has `Join`, which `b` comes to later than `a`, and then a task that fails on `b`.
fn until_waits(bench: &Bench, options: &str) {
    for name in ["serial", "free", "includes", "plays", "handler"] {
        let step = format!("{{run: until/{name}.yml -e refuses=REFUSES, until: Join}}");
        bench.write("s.yml", &format!("{TWO}steps: [{}]", step.replace("REFUSES", "b")));
        let ran = bench.respray(&format!("run s.yml --json --worktree {options}"));
        let failure = &ran.gives(1, "unknown-failure", "")["failure"];
        assert!(failure["task"] == "Join" && failure["host"] == "b", "{name}: {failure}");
        bench.write("s.yml", &format!("{TWO}steps: [{}]", step.replace("REFUSES", "none")));
        let ran = bench.respray(&format!("run s.yml --json --worktree {options}"));
        assert_eq!(ran.succeeds()["partial"], true, "{name}");
    }
}

fn until_waits_for_every_host() {
    until_waits(&Bench::new(""), "");
}

fn slow_until_waits_on_other_versions() {
    for version in ["2.12.10", "2.18.6"] {
        let bench = Bench::new("");
        bench.write("repo/requirements.txt", &format!("ansible-core=={version}\n"));
        bench.commit("v2");
        until_waits(&bench, "--stock");
    }
}

fn tasks_on_the_controller_are_no_success() {
    let bench = Bench::new(&format!("{ONE}steps: [run: local.yml -u deploy]"));
    for options in ["", "--stock"] {
        bench.run(options).gives(3, "inconclusive", "no task ran on a node");
    }
    bench.write("s.yml", &format!("{ONE}steps: [{{run: local.yml, until: Last}}]"));
    bench.run("").gives(3, "inconclusive", "no task ran on a node");
    bench.write("s.yml", &format!("{ONE}steps: [{{run: local.yml -e last=a, until: First}}]"));
    assert_eq!(bench.run("").succeeds()["partial"], true);
    bench.write("s.yml", &format!("{ONE}steps: [run: local.yml -e last=a]"));
    for options in ["", "--stock"] {
        bench.run(options).succeeds();
    }
}

fn doctor_boots_a_lab() {
    Bench::new("").respray("doctor --nodes 1").ends(0, "1 nodes ready in");
}

fn kubespray_fails_for_a_version_with_no_checksum() {
    let bench = Bench::new(
        "inventory: |\n  [kube_control_plane]\n  a\n  [etcd]\n  a\n  [kube_node]\n  a\n  [k8s_cluster]\n  a\n\
         vars: {all: {kube_version: v1.30.99}}\nsteps: [run: cluster.yml --become]\n\
         errors: {e: {message: \"has no attribute 'v1.30.99'\"}}\n",
    );
    let mut command = bench.command("run s.yml --json --ref v2.26.0 --expect e");
    for name in ["RESPRAY_KUBESPRAY", "RESPRAY_CACHE"] {
        command.env_remove(name).envs(std::env::var(name).map(|value| (name, value)));
    }
    finish(command.spawn().unwrap()).gives(0, "known-error", "");
}
