//! `review` and `changes`, on a repository with one role.

use serde_json::json;

use crate::support::{Bench, TWO};
use crate::{Test, tests};

const TASKS: &str = "repo/roles/app/tasks/main.yml";
const TEMPLATE: &str = "repo/roles/app/templates/app.conf.j2";
const WRITE: &str =
    "- {name: Write, template: {src: app.conf.j2, dest: /etc/app.conf}, when: app_enabled}\n";

pub fn all() -> Vec<Test> {
    tests![
        a_guarded_change_is_turned_on_and_its_regression_is_saved_as_a_scenario,
        what_did_not_run_is_named_and_the_clusters_are_compared,
        the_commits_share_a_cluster_whose_build_the_change_spares,
        a_change_to_docs_alone_starts_no_lab,
        a_host_outside_the_limit_comes_first_and_no_secret_is_shown,
    ]
}

/// It is on a branch from master.
fn bench() -> Bench {
    let bench = Bench::new("");
    bench.write("repo/cluster.yml", "- {hosts: kube_node, gather_facts: false, roles: [app]}\n");
    bench.write("repo/roles/app/defaults/main.yml", "app_enabled: false\n");
    bench.write(TASKS, &format!("- {{name: Greet, ping: }}\n{WRITE}"));
    bench.write(TEMPLATE, "port 80\n");
    bench.commit("base");
    bench.git(&["checkout", "--quiet", "-b", "change"]);
    bench
}

fn a_guarded_change_is_turned_on_and_its_regression_is_saved_as_a_scenario() {
    let bench = bench();
    bench.write(TEMPLATE, "port {{ 80 + 'x' }}\n");
    let commit = bench.commit("broken");
    let ran = bench.respray("review --ref change --json --markdown out.md");
    let review = ran.ends(1, "REGRESSION").json.last().unwrap();
    assert_eq!([&review["base"], &review["commit"]], [&bench.git(&["rev-parse", "base"]), &commit]);
    assert_eq!(review["regressions"][0]["failure"]["task"], "app : Write");
    assert!(std::fs::read_to_string(bench.path("out.md")).unwrap().contains("app_enabled: true"));
    let file = review["regressions"][0]["file"].as_str().unwrap();
    bench.respray(&format!("run '{file}' --ref change")).ends(0, "known-error regression");
}

fn what_did_not_run_is_named_and_the_clusters_are_compared() {
    let bench = bench();
    bench.write(TEMPLATE, "port 81\n");
    bench.write("repo/roles/unused/tasks/main.yml", "- {name: Nothing, ping: }\n");
    let ran = bench.respray("review --worktree --json --jobs 1");
    let review = ran.ends(3, "/etc/app.conf: changed").json.last().unwrap();
    assert_eq!(review["covered"], json!(["roles/app/templates/app.conf.j2"]));
    assert_eq!(review["uncovered"], json!(["roles/unused/tasks/main.yml"]));
    assert_eq!([&review["regressions"], &review["fixed"]], [&json!([]); 2]);
    ran.ends(3, "with uncommitted edits");
    let said = &bench.respray("changes").ends(0, "-port 80\n      +port 81\n").said.clone();
    assert_eq!(said.matches(": changed").count(), 2, "one file on each host:\n{said}");
}

fn the_commits_share_a_cluster_whose_build_the_change_spares() {
    const RESET: &str = "repo/roles/reset/tasks/main.yml";
    let bench = bench();
    bench.write("repo/reset.yml", "- {hosts: kube_node, gather_facts: false, roles: [reset]}\n");
    bench.write(RESET, "- {name: Wipe, command: 'true'}\n");
    bench.commit("reset");
    bench.write(RESET, "- {name: Wipe, command: 'false'}\n");
    let regression = || {
        let ran = bench.respray("review --worktree --base reset --json --jobs 1");
        ran.ends(1, "REGRESSION").json.last().unwrap()["regressions"][0].clone()
    };
    let found = regression();
    assert_eq!(found["failure"]["task"], "reset : Wipe");
    assert_eq!(
        [&found["with_change"]["checkpoint"], &found["at_base"]["checkpoint"]],
        [false, true]
    );
    let file = found["file"].as_str().unwrap();
    bench.respray(&format!("run '{file}' --worktree --expect regression")).ends(0, "known-error");

    bench.write(TASKS, "- {name: Greet, command: 'false'}\n");
    let found = regression();
    assert_eq!(found["failure"]["task"], "app : Greet");
    assert_eq!(found["at_base"]["checkpoint"], false);
}

fn a_change_to_docs_alone_starts_no_lab() {
    let bench = bench();
    bench.write("repo/docs/app.md", "Words.\n");
    bench.commit("docs");
    bench.respray("review --ref change").ends(0, "nothing to run");
    assert!(!bench.path("cache/runs").exists());
}

fn a_host_outside_the_limit_comes_first_and_no_secret_is_shown() {
    let vars = "vars: {all: {app_password: correct-horse-7}}\n";
    let bench = Bench::new(&format!("{TWO}{vars}steps: [run: far.yml --become --limit=a]\n"));
    let tasks = "\
        \n    - lineinfile: {path: /etc/hosts, line: '10.9.9.9 near'}\
        \n    - {copy: {dest: /etc/far, content: 'use {{ app_password }}'}, delegate_to: b}\
        \n    - {service: {name: ssh, state: restarted}, delegate_to: b}\n";
    bench.write("repo/far.yml", &format!("- hosts: all\n  gather_facts: false\n  tasks:{tasks}"));
    bench.commit("far");
    bench.respray("run s.yml --ref far").ends(0, "");
    let ran = bench.respray("changes");
    let at = |text: &str| ran.said.find(text).unwrap_or_else(|| panic!("{text}:\n{}", ran.said));
    let order = [
        "b, OUTSIDE THE LIMIT",
        "service ssh.service: restarted",
        "/etc/far: added",
        "\n  a\n",
        "+10.9.9.9 near",
    ];
    assert!(order.map(at).is_sorted(), "{}", ran.said);
    let page = bench.respray("report --format html").said;
    assert!(page.contains("/etc/far") && !(page + &ran.said).contains("correct-horse"));
}
