//! The speed-ups against stock Ansible, on each ansible-core that kubespray has pinned.

use crate::Test;
use crate::support::Bench;

/// Their toolchains serve the other lab tests too.
const QUICK: [&str; 2] = ["2.16.14", "2.18.6"];

pub fn all() -> Vec<Test> {
    let test = |version: &'static str| -> Test {
        (
            format!(
                "{}ansible_core_{version}",
                if QUICK.contains(&version) { "" } else { "slow_" }
            ),
            Box::new(move || compare(version)),
        )
    };
    ["2.12.5", "2.14.18", "2.15.13", "2.16.14", "2.17.14", "2.18.6"].map(test).into()
}

fn compare(version: &str) {
    let bench = Bench::new(include_str!("../fixtures/exactness.yml"));
    bench.write("repo/requirements.txt", &format!("ansible-core=={version}\n"));
    bench.commit("pinned");
    let ran = bench.respray("compare s.yml --ref pinned");
    assert!(
        !ran.ends(0, "failure text and recap: known-error told")
            .said
            .contains("off, as not checked")
    );
}
