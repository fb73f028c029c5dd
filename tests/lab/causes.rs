//! What the nodes and the gateway add to a failure.

use crate::support::{Bench, ONE};
use crate::{Test, tests};

pub fn all() -> Vec<Test> {
    tests![
        a_wait_shows_the_last_words_of_what_died_and_a_known_error_can_name_them,
        a_connection_that_the_gateway_refuses_is_no_verdict,
        a_node_that_does_not_boot_says_why,
        a_connection_that_a_node_refuses_is_one,
    ]
}

fn scenario(script: &str, rest: &str) -> Bench {
    let step = format!("  - name: Wait\n    host: a\n    shell: {script}\n");
    Bench::new(&format!("{ONE}steps:\n  - run: mark.yml\n{step}{rest}"))
}

fn a_wait_shows_the_last_words_of_what_died_and_a_known_error_can_name_them() {
    let script = "systemd-run -q --unit=doomed sh -c 'echo no such flag; exit 1'; sleep 1; false";
    let errors = "errors:\n  doomed:\n    task: Wait\n    message: no such flag\n";
    let bench = scenario(script, errors);
    let ran = bench.run("--expect doomed");
    let words = &ran.gives(0, "known-error", "")["last_words"];
    assert_eq!(
        *words,
        serde_json::json!([{"host": "a", "unit": "doomed.service", "lines": ["no such flag"]}])
    );
    bench.respray("run s.yml --ref v1").ends(1, "doomed.service on a: no such flag");
}

fn a_connection_that_the_gateway_refuses_is_no_verdict() {
    for (url, place) in [("mirror.example.com:8081", ":8081"), ("10.9.9.9", "10.9.9.9:80")] {
        let ran = scenario(&format!("curl -s http://{url}/file"), "").run("");
        ran.gives(3, "inconclusive", "the lab refused a connection to");
        ran.ends(3, place);
    }
}

fn a_connection_that_a_node_refuses_is_one() {
    scenario("curl -s http://10.0.0.1:8081/file", "").run("").gives(1, "unknown-failure", "");
}

fn a_node_that_does_not_boot_says_why() {
    let setup =
        "setup: [{host: a, shell: 'echo Nonsense >>/etc/ssh/sshd_config'}, run: mark.yml]\n";
    let ran = Bench::new(&format!("{ONE}{setup}steps: [run: mark.yml]\n")).run("");
    ran.gives(3, "inconclusive", "bad configuration options");
    ran.ends(3, "sshd does not run");
}
