//! `hunt`, on a repository whose docs allow two dimensions.

use crate::support::Bench;
use crate::{Test, tests};

pub fn all() -> Vec<Test> {
    tests![a_bug_is_found_shrunk_and_confirmed_and_the_hunt_goes_on_from_its_folder]
}

fn a_bug_is_found_shrunk_and_confirmed_and_the_hunt_goes_on_from_its_folder() {
    let bench = Bench::new("");
    let play =
        |tasks: &str| format!("- {{hosts: all, gather_facts: false, tasks: [ping: , {tasks}]}}\n");
    bench.write(
        "repo/docs/nodes.md",
        "kube_control_plane members act both as nodes. Run scale.yml or reset.yml.\n",
    );
    bench.write("repo/README.md", "It builds a cluster.\n");
    bench.write("repo/cluster.yml", &play("ping: "));
    bench.write("repo/scale.yml", &play("{name: Join, command: 'echo {{ token }}'}"));
    bench.write("repo/reset.yml", &play("{name: Check, assert: {that: false}}"));
    bench.commit("docs");
    let hunt = || bench.respray("hunt --ref docs --for 20m -o found");
    hunt()
        .ends(1, "2 refused by kubespray on purpose")
        .ends(1, "'token' is undefined\n  2 cases, confirmed");
    let scenario = std::fs::read_to_string(bench.path("found/join.yml")).unwrap();
    assert!(scenario.contains("setup:") && scenario.contains("Join fails"), "{scenario}");
    assert!(std::fs::read_to_string(bench.path("found/join.md")).unwrap().starts_with("### "));
    bench.respray("run found/join.yml").ends(0, "known-error");
    assert!(!hunt().ends(1, "confirmed").said.contains("booting"));
    bench.respray("hunt --ref docs --for 1m --seed 9 -o found").ends(2, "options differ");
}
