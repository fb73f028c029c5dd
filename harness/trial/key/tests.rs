use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::*;
use crate::scenario::{Files, Scenario};

/// Each `<name>` is something that `setup` can read. `<later>` and `<absent>` are not.
const SCENARIO: &str = "
title: <later>
inventory: {path: inventory}
sample_vars: <sample>
install: <install>
setup:
  - {host: controller, shell: echo <script>}
  - {run: a.yml -e x=<argument> -e @extra.yml, until: t<until>, without: [b]}
steps:
  - run: <later>.yml
";
const FILES: [(&str, &str); 6] = [
    (
        "inventory/hosts.ini",
        "# <comment>\na x=<host>\nb x=<absent>\n[all:vars]\nx=<shadowed>\n[empty]\n[empty:vars]\n\
         x=<unfilled>\nansible_group_priority=<priority>\n[g<group>]\n[p<parent>:children]\nempty\n",
    ),
    ("inventory/more.yml", "other: {vars: {x: <yaml>}}"),
    ("inventory/group_vars/empty.yml", "x: <group_vars>"),
    ("inventory/host_vars/added.yml", "x: <host_vars>"),
    ("inventory/files/<file_name>.txt", "<file>"),
    ("extra.yml", "x: <extra>"),
];
const READABLE: &str = "script argument until comment host shadowed unfilled priority group parent \
    yaml group_vars host_vars file_name file extra tree toolchain digest overrides image address \
    user password port proxy sample install stock release folder subnet gate";

fn key(rest: u8, changed: &str, to: u8) -> String {
    milestone(rest, changed, to).key
}

/// The first when `changed` has the value `to`, and all else is `rest`.
fn milestone(rest: u8, changed: &str, to: u8) -> Milestone {
    let value = |name: &str| if name == changed { to } else { rest };
    let fill = |text: &str| {
        let filled = |found: &regex::Captures| match (&found[1], value(&found[1])) {
            ("sample", value) => (value % 2 == 0).to_string(),
            ("install", value) => ["checkout", "collection"][usize::from(value % 2)].to_owned(),
            (_, value) => value.to_string(),
        };
        static SLOT: std::sync::LazyLock<regex::Regex> =
            std::sync::LazyLock::new(|| crate::text::regex(r"<(\w+)>"));
        SLOT.replace_all(text, filled).into_owned()
    };
    let files: Files = FILES.iter().map(|(name, text)| (fill(name), fill(text).into())).collect();
    let scenario = Scenario::parse_with("s", &fill(SCENARIO), &files).unwrap();
    let run = scenario.setup[1].as_run().unwrap();
    let mut request = Request::new(&scenario, run, &fill("<folder>"), value("stock") % 2 == 0);
    request.overrides = fill("<overrides>");
    let toolchain =
        Toolchain::parse(&fill("ansible-core==2.16.<toolchain>"), "2026-01-01".into()).unwrap();
    let host = json!({
        "name": "a", "ip": fill("10.0.<address>.1"), "user": fill("u<user>"),
        "password": fill("<password>"), "port": fill("1<port>"), "http_proxy": fill("p<proxy>:80"),
    });
    let survey: Survey = serde_json::from_value(json!({
        "hosts": [host], "everyone": [], "groups": [], "digest": fill("<digest>"),
        "overrides": "", "variables": {}, "limit": null, "objection": null, "needs": null,
        "wants": {
            "programs": [], "subnets": [fill("<subnet>")], "limits": [],
            "feature_gates": [fill("<gate>")],
            "sources": {"files": [], "charts": [], "docker": [], "mirrors": []},
        },
    }))
    .unwrap();
    let later =
        serde_json::from_value(json!({"name": "b", "ip": fill("10.1.<absent>.1")})).unwrap();
    let topology = Topology::plan(survey.hosts.iter().chain([&later])).unwrap();
    let program =
        json!({"name": "kubeadm", "version": fill("<release>"), "asked": "", "source": ""});
    let programs = vec![serde_json::from_value(program).unwrap()];
    let tree = &fill("<tree>");
    let run = Run { tree, request: &request, toolchain: &toolchain, survey: &survey, programs };
    milestones(&fill("<image>"), &topology, &scenario.setup, [run].into_iter()).remove(0)
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 4, rng_seed: RngSeed::Fixed(1), ..Default::default() })]

    #[test]
    fn any_change_to_what_setup_can_read_changes_the_key(rest: u8, step in 0..128_u8) {
        // An odd step also flips the settings that have only two values.
        let to = rest.wrapping_add(2 * step + 1);
        let mut keys = BTreeSet::from([key(rest, "", to)]);
        for name in READABLE.split_whitespace() {
            prop_assert!(keys.insert(key(rest, name, to)), "the key misses {name}");
        }
    }

    #[test]
    fn only_another_tree_leaves_a_checkpoint_kin(rest: u8, step in 0..128_u8) {
        let to = rest.wrapping_add(2 * step + 1);
        let kin = milestone(rest, "", to).kin;
        for name in READABLE.split_whitespace() {
            prop_assert_eq!(key(rest, name, to).starts_with(&kin), name == "tree", "{}", name);
        }
    }

    #[test]
    fn later_steps_and_absent_hosts_do_not(rest: u8, to: u8) {
        for name in ["later", "absent"] {
            prop_assert_eq!(key(rest, name, to), key(rest, "", to), "{}", name);
        }
    }
}
