//! `bisect` and `probe` on a small history.

use crate::support::{Bench, ONE, finish};
use crate::{Test, tests};

pub fn all() -> Vec<Test> {
    tests![
        it_goes_down_into_a_merged_branch_and_resumes,
        misleading_hints_do_not_decide,
        ends_that_do_not_differ_stop_it,
        probe_speaks_to_git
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
    assert!(first["trials"].as_u64().unwrap() <= 5, "{first}");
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
