//! `bisect` and `probe` on a small history.

use std::collections::HashMap;
use std::process::Command;
use std::time::Duration;

use crate::support::{Bench, ONE, Ran, finish};
use crate::{Test, tests};

pub fn all() -> Vec<Test> {
    tests![
        it_goes_down_into_a_merged_branch_and_resumes,
        misleading_hints_do_not_decide,
        ends_that_do_not_differ_stop_it,
        probe_speaks_to_git,
        a_flaky_bug_names_no_commit_until_it_is_repeated,
        a_bad_end_that_passes_once_is_flaky,
        a_dropped_session_is_retried_and_never_kept,
        probe_stops_git_when_a_process_is_killed,
        a_broken_sample_is_skipped,
        a_shortened_trial_saves_what_it_ran,
    ]
}

const SAMPLE: &str = "repo/inventory/sample/group_vars/all/all.yml";

fn bench() -> Bench {
    Bench::new(&format!(
        "{ONE}steps: [run: mark.yml]\nerrors: {{fire: {{task: Break, message: on fire}}}}"
    ))
}

fn it_goes_down_into_a_merged_branch_and_resumes() {
    let bench = bench();
    bench.git(&["switch", "--quiet", "--create", "topic"]);
    bench.commit("prepare");
    bench.write(SAMPLE, "complaint: on fire");
    let culprit = bench.commit("culprit");
    bench.git(&["switch", "--quiet", "master"]);
    for number in 0..20 {
        bench.write("repo/README", &number.to_string());
        bench.commit(&format!("docs{number}"));
    }
    bench.git(&[
        "merge",
        "--quiet",
        "--no-gpg-sign",
        "topic",
        "--message",
        "Merge pull request #7 from topic",
    ]);
    bench.write("repo/README", "more");
    bench.commit("v2");

    let search = || {
        bench
            .respray("bisect s.yml --good v1 --bad v2 --json --jobs 2")
            .ends(0, "pull request #7")
            .json
            .last()
            .cloned()
            .unwrap()
    };
    let (first, resumed) = (search(), search());
    assert_eq!(
        (&first["commit"], &resumed["commit"], &resumed["trials"]),
        (&culprit.as_str().into(), &culprit.as_str().into(), &0.into())
    );
    // Six of them repeat the answer and its parent.
    assert!(first["trials"].as_u64().unwrap() <= 11, "{first}");
    let summary = bench.respray("report --format summary");
    summary.ends(0, "| ok | `success` | `success` |").ends(0, "| ok | `known-error fire` |");
    assert!(!summary.said.contains("MISMATCH"), "{}", summary.said);
}

/// The fix is a deleted file that Ansible never opened, since a test for its presence was enough.
fn misleading_hints_do_not_decide() {
    let bench = bench();
    let playbook = std::fs::read_to_string(bench.path("repo/mark.yml"))
        .unwrap()
        .replace("complaint is defined", "('switch' is exists)");
    bench.write("repo/mark.yml", &playbook);
    bench.write(SAMPLE, "complaint: on fire");
    bench.write("repo/switch", "");
    bench.commit("broken");
    bench.git(&["rm", "--quiet", "switch"]);
    let fix = bench.commit("fix");
    bench.commit("unrelated");
    bench.write("repo/mark.yml", &format!("{playbook}# a comment\n"));
    bench.commit("decoy");
    bench
        .respray("bisect s.yml --good decoy --bad broken")
        .ends(0, "disagree with the hints")
        .ends(0, &format!("{fix} fixed fire"));
}

fn ends_that_do_not_differ_stop_it() {
    let bench = bench();
    bench.commit("v2");
    bench.respray("bisect s.yml --good v1 --bad v2 --jobs 2").ends(1, "v2 gave s::v2: success");
}

fn probe_speaks_to_git() {
    let bench = bench();
    for (complaint, status) in [("", 0), ("complaint: on fire", 1), ("complaint: flooded", 125)] {
        bench.write(SAMPLE, complaint);
        let mut probe = bench.command("probe ../s.yml");
        finish(
            probe.env_remove("RESPRAY_KUBESPRAY").current_dir(bench.path("repo")).spawn().unwrap(),
        )
        .ends(status, "");
    }
    bench.write("repo/requirements.txt", "ansible==3.4.0");
    bench.respray("probe s.yml").ends(125, "from v2.19.0 on");
    bench.git(&["restore", "."]);
    let absent = format!("unix://{}/absent.sock", std::env::temp_dir().display());
    finish(bench.command("probe s.yml").env("DOCKER_HOST", absent).spawn().unwrap())
        .ends(128, "cannot reach Docker");
}

/// Commits `c1` to `c3`, each of which runs ask.yml with its own number.
fn numbered() -> (Bench, Vec<String>) {
    let bench = Bench::new(&format!("{ONE}steps: [run: ask.yml]\nerrors: {{fire: {{task: Ask}}}}"));
    let commits = (1..=3).map(|number| {
        bench.write(SAMPLE, &format!("number: {number}"));
        bench.commit(&format!("c{number}"))
    });
    let commits = commits.collect();
    (bench, commits)
}

/// Runs respray, and gives each trial of ask.yml the script for its commit's number and its turn.
fn answering(bench: &Bench, line: &str, script: impl Fn(u8, usize) -> &'static str) -> Ran {
    let child = bench.command(line).spawn().unwrap();
    let exec = |id: &str, script: &str| {
        Command::new("docker").args(["exec", id, "sh", "-c", script]).output().unwrap().stdout
    };
    std::thread::scope(|scope| {
        let (ran, mut turns) = (scope.spawn(|| finish(child)), HashMap::new());
        while !ran.is_finished() {
            for id in bench.containers(Some("a")) {
                let asked = exec(&id, "test ! -e /tmp/answer && cat /tmp/question");
                if let Ok(number) = String::from_utf8_lossy(&asked).trim().parse() {
                    let turn = turns.entry(number).and_modify(|turn| *turn += 1).or_insert(1);
                    let script = script(number, *turn);
                    exec(&id, &format!("echo '{script}' >/tmp/draft; mv /tmp/draft /tmp/answer"));
                }
            }
            std::thread::sleep(Duration::from_millis(300));
        }
        ran.join().unwrap()
    })
}

/// `c2` brings the bug, which hides in its first two trials, so the search first blames `c3`.
fn a_flaky_bug_names_no_commit_until_it_is_repeated() {
    let (bench, commits) = numbered();
    let search = |options: &str| {
        let line = format!("bisect s.yml --good c1 --bad c3 --json {options}");
        answering(&bench, &line, |number, turn| match (number, turn) {
            (1, _) | (2, 1..=2) => "true",
            _ => "false",
        })
    };
    let plain = search("");
    let answer = plain.ends(3, "The failure is flaky").json.last().unwrap();
    assert!(answer["commit"].is_null() && answer["flaky"] == true, "{answer}");
    assert_eq!(answer["candidates"], serde_json::json!(commits[1..]));
    search("--repeat 2 --fresh").ends(0, &format!("{} introduced fire", commits[1]));
}

fn a_bad_end_that_passes_once_is_flaky() {
    let script = |number, turn| if (number, turn) == (3, 2) { "false" } else { "true" };
    let bench = numbered().0;
    answering(&bench, "bisect s.yml --good c1 --bad c3", script).ends(3, "The failure is flaky");
    answering(&bench, "probe s.yml --repeat 2", script).ends(1, "known-error fire");
}

fn a_dropped_session_is_retried_and_never_kept() {
    const LINE: &str = "bisect s.yml --good c1 --bad c3 --json";
    let (bench, commits) = numbered();
    let dropping = |times: usize| {
        move |number, turn| match number {
            2 if turn <= times => "pkill -KILL -f sshd:.ansible; sleep 5",
            3 => "false",
            _ => "true",
        }
    };
    let stopped = answering(&bench, LINE, dropping(2));
    assert!(
        !stopped.ends(3, " again: a was unreachable").said.contains("skip"),
        "{}",
        stopped.said
    );
    answering(&bench, LINE, dropping(1)).ends(0, &format!("{} introduced fire", commits[2]));
}

/// Each kill happens inside the lab.
fn probe_stops_git_when_a_process_is_killed() {
    let bench = bench();
    let look_up =
        |script: &str| format!("debug: {{msg: \"{{{{ lookup('pipe', '{script}') }}}}\"}}");
    let (worker, module) = (look_up("kill -KILL $PPID"), "shell: kill -KILL $PPID".to_owned());
    for (task, options) in
        [(&worker, ""), (&worker, "--stock"), (&module, ""), (&module, "--stock")]
    {
        let play = format!("- hosts: all\n  gather_facts: false\n  tasks:\n  - ping:\n  - {task}");
        bench.write("repo/mark.yml", &play);
        bench.respray(&format!("probe s.yml {options}")).ends(128, "inconclusive");
    }
}

fn a_broken_sample_is_skipped() {
    let bench = bench();
    let scenario = std::fs::read_to_string(bench.path("s.yml")).unwrap();
    bench.write("s.yml", &format!("{scenario}\nvars: {{all: {{mark: mine}}}}"));
    for (file, broken) in [
        (SAMPLE, "complaint: [unclosed"),
        (SAMPLE, "mark: [unclosed"),
        (SAMPLE, "- a list"),
        (SAMPLE, "ip: nonsense"),
        ("repo/ansible.cfg", "no section"),
    ] {
        bench.write(file, broken);
        bench.respray("probe s.yml").ends(125, "are broken");
        bench.git(&["restore", "."]);
    }
    bench.write(SAMPLE, "complaint: [unclosed");
    let broken = bench.commit("broken");
    bench.write(SAMPLE, "complaint: on fire");
    let bad = bench.commit("bad");
    let ran = bench.respray("bisect s.yml --good v1 --bad bad --json");
    let answer = ran.ends(3, &format!("skip {broken:.9}")).json.last().unwrap();
    assert_eq!(answer["candidates"], serde_json::json!([broken, bad]));

    bench.write("s.yml", &format!("{scenario}\nvars: {{all: {{ip: nonsense}}}}"));
    bench.respray("probe s.yml").ends(128, "not an IP address");
}

fn a_shortened_trial_saves_what_it_ran() {
    let bench = Bench::new(&format!(
        "{ONE}setup: [run: facts.yml]\nsteps: [run: mark.yml, run: cached.yml]\nerrors: {{fire: {{task: Break}}}}"
    ));
    let first = bench.git(&["rev-parse", "v1"]);
    bench.write(SAMPLE, "other: 1");
    bench.commit("harmless");
    bench.write(SAMPLE, "other: 1\ncomplaint: on fire");
    let culprit = bench.commit("culprit");
    let ran = bench.respray("bisect s.yml --good v1 --bad culprit --json");
    ran.ends(0, "(shortened trial)").ends(0, &format!("{culprit} introduced fire"));
    let short = ran.json.iter().find(|record| record["outcome"] == "inconclusive").unwrap();
    let saved = respray::trial::Saved::open(short["dir"].as_str().unwrap().as_ref()).unwrap();
    let scenario = saved.scenario().unwrap();
    let runs: Vec<_> = scenario.all_steps().filter_map(|step| step.as_run()).collect();
    assert_eq!(
        (runs.len(), runs[0].reference.as_ref(), runs[1].until.as_deref()),
        (saved.details.steps.len(), Some(&first), Some("Break"))
    );
}
