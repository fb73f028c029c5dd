//! The real tier's lab, with an upstream that these tests serve and a playbook in kubespray's place.

use std::io::{BufRead, BufReader, Write};
use std::net::TcpListener;
use std::process::Command;

use sha2::{Digest, Sha256};

use crate::support::{Bench, ONE, Ran, finish, output};
use crate::{Test, tests};

const PROGRAM: &str = "#!/bin/sh\necho from upstream\n";

pub fn all() -> Vec<Test> {
    tests![
        a_download_comes_from_upstream_and_keeps_its_checksum,
        a_download_that_misses_its_checksum_is_inconclusive,
        a_variable_that_the_scenario_sets_otherwise_is_named,
        what_the_tier_cannot_run_is_named,
        each_step_gets_the_newest_version_that_its_commit_knows,
        a_kubelet_from_an_unknown_task_is_no_success,
        slow_a_cluster_that_lacks_its_node_is_no_success,
    ]
}

/// `rest` ends the scenario.
fn bench(rest: &str) -> Bench {
    let bench = Bench::new(&format!("{ONE}  [kube_control_plane]\n  a\n{rest}"));
    output(Command::new("cp").args(["-r", "tests/fixtures/real/."]).arg(bench.path("repo")));
    let checksum = hex::encode(Sha256::digest(PROGRAM));
    let table = format!("{{v1.33.4: '{checksum}', v1.32.3: '{checksum}'}}");
    bench.write(
        "repo/roles/download/vars/main.yml",
        &format!("kubelet_checksums: {{amd64: {table}, arm64: {table}}}\n"),
    );
    bench.commit("real");
    bench
}

/// With an upstream that answers `content` to everything.
fn respray(bench: &Bench, line: &str, content: &'static str) -> Ran {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let mirror = format!("http://{}", listener.local_addr().unwrap());
    std::thread::spawn(move || {
        for mut client in listener.incoming().flatten() {
            BufReader::new(&client).lines().map_while(Result::ok).find(String::is_empty);
            write!(client, "HTTP/1.0 200 OK\r\n\r\n{content}").unwrap();
        }
    });
    let mut command = bench.command(line);
    command.env("RESPRAY_UPSTREAM_MIRROR", mirror).env("RESPRAY_REAL_SOURCE", "upstream");
    finish(command.env("no_proxy", "127.0.0.1").spawn().unwrap())
}

const RUN: &str = "run s.yml --ref real --kubernetes real --json";

fn a_download_comes_from_upstream_and_keeps_its_checksum() {
    let bench = bench(
        "steps:\n- run: fetch.yml\n\
         - {host: a, shell: '/tmp/program | grep \"from upstream\"; grep \"^iptables [0-9a-f]\" /tmp/seen'}\n\
         - {host: a, shell: 'grep -x CONFIG_NET_NS=y /boot/config-$(uname -r)'}\n\
         - {host: a, shell: /opt/respray/node/real/fitness.sh}",
    );
    let ran = respray(&bench, RUN, PROGRAM);
    let record = ran.gives(0, "success", "respray sets kube_proxy_mode");
    assert_eq!([&record["kubernetes"], &record["real"]["source"]], ["real", "upstream"]);
    assert_eq!(record["variables"]["kube_proxy_mode"], "iptables");

    let report = bench.respray("report --bundle b.tgz --format markdown");
    report.ends(0, "--kubernetes real").ends(0, "Kubernetes came from upstream");
    let replay = respray(&bench, "run b.tgz --json", PROGRAM);
    assert_eq!(replay.succeeds()["kubernetes"], "real");
}

fn a_download_that_misses_its_checksum_is_inconclusive() {
    let bench = bench("vars: {all: {folder: elsewhere}}\nsteps: [run: fetch.yml]");
    respray(&bench, RUN, "another program").gives(3, "inconclusive", "program has the checksum");
}

fn a_variable_that_the_scenario_sets_otherwise_is_named() {
    for rest in [
        "vars: {all: {kube_proxy_mode: ipvs}}\nsteps: [run: fetch.yml]",
        "steps: [run: fetch.yml -e kube_proxy_mode=ipvs]",
    ] {
        let told = r#"the scenario sets kube_proxy_mode to "ipvs" for a, and the real tier"#;
        respray(&bench(rest), RUN, PROGRAM).gives(3, "inconclusive", told);
    }
}

fn what_the_tier_cannot_run_is_named() {
    for (variables, told) in [
        ("kube_version=latest", "needs one like 1.33.4"),
        ("kube_version=v1.31.0", "cannot be had, since this commit has no checksum for it"),
        ("kube_version=v1.33.4 -e container_manager=crio", "container_manager is crio"),
    ] {
        let bench = bench(&format!("steps: [run: fetch.yml -e {variables}]"));
        respray(&bench, RUN, PROGRAM).gives(3, "inconclusive", told);
    }
}

fn each_step_gets_the_newest_version_that_its_commit_knows() {
    let bench = bench("steps: [run: mark.yml]");
    let run =
        |versions| bench.respray(&format!("run s.yml --ref real --json --kube-version {versions}"));
    let ran = run("1.32.3,v1.33.4,1.34.3");
    assert_eq!(ran.succeeds()["variables"], serde_json::json!({"kube_version": "v1.33.4"}));
    run("1.34.3").gives(3, "inconclusive", "it has 1.33.4, 1.32.3");
    run("latest").ends(2, "write it as 1.33.4");
}

fn a_kubelet_from_an_unknown_task_is_no_success() {
    let join = "{host: a, shell: 'mkdir /etc/kubernetes; touch /etc/kubernetes/kubelet.conf'}";
    let ran = respray(&bench(&format!("steps: [run: mark.yml, {join}]")), RUN, PROGRAM);
    ran.gives(3, "inconclusive", "a has a kubelet that no known task installed");
}

fn slow_a_cluster_that_lacks_its_node_is_no_success() {
    let ran = respray(&bench("steps: [run: join.yml]"), RUN, PROGRAM);
    let failure = &ran.gives(1, "unknown-failure", "the cluster has no such node")["failure"];
    assert_eq!(failure["task"], "respray | The node is Ready at its version");
}
