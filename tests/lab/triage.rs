//! `respray triage`, on a history that breaks a playbook and may mend it.

use crate::support::Bench;
use crate::{Test, tests};

pub fn all() -> Vec<Test> {
    tests![
        it_names_the_fix,
        slow_it_names_a_fix_that_master_hides,
        slow_a_release_stands_in_where_master_lacks_the_task,
        slow_it_names_the_guilty_commit,
        it_says_what_did_not_reproduce
    ]
}

fn commit(bench: &Bench, tag: &str, fails_when: &str) -> String {
    let task = format!("{{name: Trip, fail: {{msg: it has tripped}}, when: {fails_when}}}");
    commit_task(bench, tag, &task)
}

fn commit_task(bench: &Bench, tag: &str, task: &str) -> String {
    bench.write(
        "repo/cluster.yml",
        &format!("- {{hosts: all, gather_facts: no, tasks: [raw: id, {task}]}}"),
    );
    bench.commit(tag)
}

/// Also returns the commit that broke it, just before v2.2.0.
fn bench(sentence: &str) -> (Bench, String) {
    let bench = Bench::new("");
    commit(&bench, "v2.1.0", "false");
    let guilty = commit(&bench, "guilty", "odd_switch is defined");
    bench.commit("v2.2.0");
    let report = format!(
        "### What happened?\n\n{sentence}\n\n### Version of Kubespray (commit)\n\nv2.2.0\n\n\
         ### Output of ansible run\n\n```\nTASK [Trip] ***\n\
         fatal: [cp1]: FAILED! => {{\"msg\": \"it has tripped\"}}\n```\n"
    );
    bench.write("report.md", &report);
    (bench, guilty)
}

fn read(bench: &Bench, name: &str) -> String {
    std::fs::read_to_string(bench.path("out").join(name)).unwrap()
}

fn it_names_the_fix() {
    let (bench, _) = bench("We have `odd_switch: 1` and `idle_switch: 1`.");
    let fix = commit(&bench, "fix", "false");
    bench.respray("triage --issue report.md -o out").ends(0, &format!("fixed by {fix:.9}"));
    let (reply, scenario) = (read(&bench, "reply.md"), read(&bench, "scenario.yml"));
    assert!(reply.starts_with("**This reproduces at `v2.2.0`. It was fixed by"), "{reply}");
    assert!(scenario.contains("odd_switch") && !scenario.contains("idle_switch"), "{scenario}");
    assert!(scenario.contains(&format!("{fix:.9}")) && reply.contains("odd_switch"), "{scenario}");
    bench.respray("triage --issue report.md -o out").ends(2, "no empty folder");
}

fn slow_it_names_a_fix_that_master_hides() {
    let (bench, _) = bench("We have `odd_switch: 1`.");
    let fix = commit_task(&bench, "v2.3.0", "{name: Trip, raw: id}");
    commit_task(&bench, "refusal", "{name: Refuse, fail: {msg: too old}}");
    let ran = bench.respray("triage --issue report.md -o out");
    ran.ends(0, &format!("fixed by {fix:.9}")).ends(0, "fails in another way");
}

fn slow_a_release_stands_in_where_master_lacks_the_task() {
    let (bench, _) = bench("We have `odd_switch: 1`.");
    let fix = commit_task(&bench, "v2.3.0", "{name: Trip, raw: id}");
    commit_task(&bench, "removal", "{name: Another, raw: id}");
    bench.respray("triage --issue report.md -o out").ends(0, &format!("fixed by {fix:.9}"));
    assert!(read(&bench, "scenario.yml").contains("until:"));
    bench.respray("run out/scenario.yml --jobs 2").ends(0, "as expected");
}

fn slow_it_names_the_guilty_commit() {
    let (bench, guilty) = bench("We have `odd_switch: 1`.");
    let ran = bench.respray("triage --issue report.md -o out");
    ran.ends(0, &format!("introduced by {guilty:.9}")).ends(0, "still has it");
    bench.respray("run out/scenario.yml --jobs 2").ends(0, "as expected");
}

fn it_says_what_did_not_reproduce() {
    let (bench, _) = bench("It stops.");
    bench.respray("triage --issue report.md -o out").ends(1, "did not reproduce at `v2.2.0`");
    assert!(read(&bench, "reply.md").contains("the report has no inventory"));
    assert!(bench.path("out/draft.yml").exists() && !bench.path("out/scenario.yml").exists());
}
