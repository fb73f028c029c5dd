use rstest::rstest;
use serde_json::{Value, json};

use super::*;

fn lab(nodes: Value, refusals: Value) -> LabState {
    let (nodes, refusals) = serde_json::from_value(json!([nodes, refusals])).unwrap();
    LabState { nodes, gateway: crate::messages::GatewayState { refusals, ..Default::default() } }
}

/// It failed on `a` a second ago, after so many seconds.
fn task(seconds: f64) -> FailedTask {
    FailedTask { hosts: ["a".into()].into(), ages: 1.0..1.0 + seconds }
}

fn program(name: &str, version: &str, asked: &str) -> Program {
    let (name, version, asked) = (name.into(), version.into(), asked.into());
    Program { name, version, asked, source: "packages".into() }
}

fn down(unit: &str, pod: bool, age: f64) -> Value {
    json!({"unit": unit, "pod": pod, "age": age, "lines": ["no"]})
}

#[rstest]
#[case::a_quick_task_gets_only_what_died_meanwhile(2.0, &["etcd.service"])]
#[case::a_wait_gets_what_was_down_before(60.0, &["etcd.service", "kubelet.service", "api-0"])]
fn last_words(#[case] seconds: f64, #[case] units: &[&str]) {
    let own = [down("etcd.service", false, 2.0), down("kubelet.service", false, 100.0)];
    let other = [down("kubelet.service", false, 2.0), down("api-0", true, 100.0)];
    let nodes = json!({"0": {"ran": {}, "down": other}, "a": {"ran": {}, "down": own}});
    let words = lab(nodes, json!([])).last_words(&task(seconds));
    assert_eq!(words.iter().map(|one| &one.unit).collect::<Vec<_>>(), units);
}

#[rstest]
#[case::no_program_ran(50.0, &[])]
#[case::a_client_and_so_the_server(2.0, &["kubeadm 1.35.4", "kube-apiserver 1.35.4"])]
fn another_minor_is_marked_where_it_had_a_part(#[case] age: f64, #[case] marked: &[&str]) {
    let supplied = [
        program("kubeadm", "1.34.3", "1.35.4"),
        program("kube-apiserver", "1.29.4", "1.28.0"),
        program("kube-apiserver", "1.34.3", "1.35.4"),
        program("kubectl", "1.35.1", "1.35.4"),
        program("etcd", "3.5.30", "3.6.10"),
    ];
    let ran = json!({
        "kubeadm 1.35.4": age, "kubectl 1.35.4": age, "etcd 3.6.10": 90, "crictl": 1,
        "kube-apiserver 1.28.0": 200, "kube-apiserver 1.35.4": 80,
    });
    let lab = lab(json!({"a": {"ran": ran, "down": []}}), json!([]));
    let found = lab.other_minors(&task(3.0), &supplied);
    assert_eq!(found.iter().map(Program::note).collect::<Vec<_>>(), marked);
    assert_eq!((lab.programs(&supplied).len(), lab.stand_ins()), (5, vec!["crictl".to_owned()]));
}

#[rstest]
#[case::during_the_task(false, 2.0, "censored", true)]
#[case::before_it(false, 9.0, "censored", false)]
#[case::the_control_plane_tries_a_service(true, 2.0, "undefined variable", false)]
#[case::a_service(true, 2.0, "dial tcp 10.9.0.1:443: connect", true)]
#[case::a_webhook(true, 2.0, "failed calling webhook: unknown authority", true)]
fn a_refused_connection_is_the_labs_trouble(
    #[case] workload: bool,
    #[case] age: f64,
    #[case] message: &str,
    #[case] counts: bool,
) {
    let refusal = json!({"address": "10.9.0.1", "port": 443, "workload": workload, "age": age});
    let failures = [Failure { message: message.into(), ..Failure::default() }];
    let obstacle = lab(json!({}), json!([refusal])).obstacle(&task(3.0), &failures);
    let obstacle = obstacle.map(|cause| cause.to_string());
    assert_eq!(obstacle.is_some_and(|why| why.contains("10.9.0.1:443")), counts);
}

#[rstest]
#[case("/depot/trees/1/usr/sbin/haproxy", true)]
#[case("/usr/local/bin/own", false)]
fn a_real_program_that_lacks_a_library_is_the_labs_trouble(#[case] path: &str, #[case] is: bool) {
    let mut unit = down("haproxy-a", true, 1.0);
    unit["lines"] = json!([format!("{path}: error while loading shared libraries: liblua.so")]);
    let lab = lab(json!({"a": {"ran": {}, "down": [unit]}}), json!([]));
    assert_eq!(lab.unloadable().is_some(), is);
}
