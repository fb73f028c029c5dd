//! Seeded playbooks of operations that leave state behind, each run with and without the speed-ups.

use proptest::prelude::*;
use proptest::strategy::ValueTree;
use proptest::test_runner::{Config, RngSeed, TestRunner};

use crate::support::{Bench, ONE, output};
use crate::{Test, tests};

const OPERATIONS: &str = include_str!("../fixtures/differential/operations.yml");
const START: &str = "\
- hosts: all
  remote_user: deploy
  become: true
  gather_facts: false
  vars: {seen: [], options: {list: []}, shape: [], shown: 'is {{ shape }}'}
  tasks:
";

pub fn all() -> Vec<Test> {
    let seeded = |seed: u64| -> Test {
        let name = format!("{}seed_{seed}", if seed <= 2 { "" } else { "slow_" });
        (name, Box::new(move || agree(&drawn(seed))))
    };
    let fixed = tests![every_operation_in_turn, a_login_that_sshd_now_refuses_fails];
    fixed.into_iter().chain((1..=300).map(seeded)).collect()
}

fn operations() -> Vec<&'static str> {
    OPERATIONS.lines().filter(|line| line.starts_with('-')).collect()
}

fn drawn(seed: u64) -> Vec<(&'static str, u8)> {
    let mut runner =
        TestRunner::new(Config { rng_seed: RngSeed::Fixed(seed), ..Config::default() });
    let steps = prop::collection::vec((prop::sample::select(operations()), 1..=9_u8), 6);
    steps.new_tree(&mut runner).unwrap().current()
}

fn bench(tasks: &str, rest: &str) -> Bench {
    let bench = Bench::new(&format!("{ONE}steps:\n  - run: drawn.yml -u deploy\n{rest}"));
    let mut copy = std::process::Command::new("cp");
    output(copy.args(["-r", "tests/fixtures/differential/."]).arg(bench.path("repo")));
    bench.write("repo/drawn.yml", &format!("{START}{tasks}"));
    bench.commit("drawn");
    bench
}

/// The playbook looks around after each step, and ends by failing with all that it has seen.
fn agree(steps: &[(&str, u8)]) {
    let look = "    - import_tasks: look.yml\n";
    let step = |(task, number): &(&str, u8)| {
        format!("    {}\n{look}", task.replace("NUMBER", &number.to_string()))
    };
    let end = "    - {name: Tell all, fail: {msg: 'seen: {{ seen | to_json }}'}}\n";
    let tasks = format!("{look}{}{end}", steps.iter().map(step).collect::<String>());
    let bench = bench(&tasks, "errors: {told: {task: Tell all, message: 'seen:'}}\n");
    let ran = bench.respray("compare s.yml --ref drawn");
    assert!(ran.status == 0 && ran.said.contains("known-error told"), "{tasks}\n{}", ran.said);
}

fn every_operation_in_turn() {
    // With noise from the shell's start-up every task goes Ansible's own way, so that comes last.
    let (noisy, quiet): (Vec<_>, Vec<_>) =
        operations().into_iter().partition(|task| task.contains("noise"));
    agree(&quiet.into_iter().chain(noisy).map(|task| (task, 3)).collect::<Vec<_>>());
}

fn a_login_that_sshd_now_refuses_fails() {
    let tasks = "    - lineinfile: {path: /etc/ssh/sshd_config, line: AllowUsers nobody, insertbefore: BOF}\n    \
                 - service: {name: ssh, state: restarted}\n    \
                 - {name: Log in, wait_for_connection: {timeout: 3}}\n";
    let ran = bench(tasks, "").respray("run s.yml --ref drawn --json");
    assert_eq!(ran.gives(1, "unknown-failure", "")["failure"]["task"], "Log in");
}
