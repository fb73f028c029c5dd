//! `respray shrink`, on a playbook that fails for a known few of its inputs.

use crate::support::{Bench, ONE};
use crate::{Test, tests};

pub fn all() -> Vec<Test> {
    tests![
        it_keeps_what_the_error_and_the_passing_ref_need,
        a_scenario_that_does_not_fail_leaves_no_file,
        when_the_time_is_up_the_file_is_whole_and_unconfirmed,
    ]
}

/// At v2 it fails if `trigger` is set. At both commits it fails in the same words unless `guard` is.
fn bench(scenario: &str) -> Bench {
    let bench = Bench::new(scenario);
    for (tag, condition) in [("good", "false"), ("bad", "trigger is defined")] {
        let tasks = format!(
            "- hosts: all\n  gather_facts: false\n  tasks:\n    - raw: 'true'\n    \
             - {{name: Trip, assert: {{that: 'guard is defined and not ({condition})', msg: tripped}}}}\n"
        );
        bench.write("repo/trip.yml", &tasks);
        bench.commit(tag);
    }
    bench
}

fn it_keeps_what_the_error_and_the_passing_ref_need() {
    let bench = bench(
        "inventory: {path: site}\nvars: {all: {guard: 1, idle: 1}}\nsteps: [run: trip.yml, run: mark.yml]\n\
         errors: {tripped: {message: tripped}}\nexpect: {good: success, bad: tripped}",
    );
    let (hosts, variables) = (
        "[kube_control_plane]\na\n[kube_node]\nw[1:20]\n[k8s_cluster]\na\n",
        "trigger: 1\nspare: 1\n",
    );
    bench.write("site/hosts.ini", hosts);
    bench.write("site/group_vars/all.yml", variables);
    let ran = bench.respray("shrink s.yml --ref bad -o small.yml --json");
    ran.ends(0, "with 1 host, 2 variables and 1 step, down from 21 hosts, 4 variables and 2 steps");
    let without = |part: &str| {
        let mut remaining = ran.json[0]["remaining"].as_array().unwrap().iter();
        remaining.find(|one| one["part"].as_str().unwrap().starts_with(part)).unwrap()["without"]
            .clone()
    };
    assert_eq!(
        ["trigger", "guard", "the host a"].map(without),
        ["error-gone", "passing-ref-fails", "invalid"]
    );
    assert!(ran.json[0]["confirmation"]["stock"] == true && ran.json[0]["passes_at"] == "good");

    let read = |name| std::fs::read_to_string(bench.path(name)).unwrap();
    assert_eq!([read("site/hosts.ini"), read("site/group_vars/all.yml")], [hosts, variables]);
    assert!(read("small.yml").contains("until: Trip"), "{}", read("small.yml"));
    bench.respray("run small.yml --jobs 2").ends(0, "2 of 2 trials as expected");
    bench.respray("shrink s.yml --ref bad -o small.yml").ends(2, "small.yml exists");
}

fn a_scenario_that_does_not_fail_leaves_no_file() {
    let bench = bench(&format!("{ONE}vars: {{all: {{guard: 1}}}}\nsteps: [run: trip.yml]"));
    bench.respray("shrink s.yml --ref bad -o small.yml").ends(1, "nothing to shrink");
    assert!(!bench.path("small.yml").exists());
}

fn when_the_time_is_up_the_file_is_whole_and_unconfirmed() {
    let bench = bench(&format!("{ONE}steps: [{{host: a, shell: sleep 600}}, run: trip.yml]"));
    bench
        .respray("shrink s.yml --ref bad --for 5s -o small.yml")
        .ends(3, "holds the whole scenario");
    bench.respray("check small.yml").ends(0, "ok");
    assert!(std::fs::read_to_string(bench.path("small.yml")).unwrap().contains("not confirmed"));
    assert_eq!(bench.containers(None), [""; 0]);
}
