use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use rstest::rstest;

use super::*;
use crate::scenario::Files;

const TEXT: &str = "
inventory: {path: inv}
vars: {all: {one: 0644}, gpu: {two: yes}}
setup:
  - {run: cluster.yml -b, without: [w2, w3]}
  - {host: w1, shell: 'true'}
steps:
  - forget: facts
  - run: scale.yml -b -u ops --limit=w2,w3 -vv
errors: {e: {task: t, step: 2}}
";
const HOSTS: &str = "c[1:3] ansible_port=22\n[kube_control_plane]\nc[1:3]\n[etcd:children]\n\
    kube_control_plane\n[kube_node]\nw[1:3]\n[gpu]\nw1\n[all:vars]\nthree=3\n";

fn original(hosts: &str) -> (Definition, Vec<Part>) {
    let files = [("inv/hosts.ini", hosts), ("inv/group_vars/all.yml", "four: 4\nfive: 5\n")];
    let files: Files = files.into_iter().map(|(name, text)| (name.into(), text.into())).collect();
    let definition = Definition::parse("s", TEXT, files).unwrap();
    let parts = of(&definition, &definition.check().unwrap());
    (definition, parts)
}

fn smaller(hosts: &str, removed: &str) -> Option<Definition> {
    let (definition, parts) = original(hosts);
    let find = |name: &str| parts.iter().find(|part| part.to_string().contains(name)).unwrap();
    without(&definition, &removed.split(", ").map(find).collect::<Vec<_>>())
}

#[test]
fn every_kind_of_part_is_found() {
    let names: Vec<_> = original(HOSTS).1.iter().map(Part::to_string).collect();
    let expected = "the step `cluster.yml -b`, the step `shell (shell on w1)`, the step `forget facts`, \
        the host c1, the host c2, the host c3, the host w1, the host w2, the host w3, \
        the file inv/group_vars/all.yml, the file inv/hosts.ini, one of all, two of gpu, \
        four in inv/group_vars/all.yml, five in inv/group_vars/all.yml, three of all, \
        ansible_port of the hosts, the group gpu, \
        the argument -u, the argument --limit, the argument -v";
    assert_eq!(names.join(", "), expected);
}

#[rstest]
#[case::no_control_plane("host c1, host c2, host c3")]
#[case::an_even_etcd_that_cannot_be_mended("host c3")]
#[case::a_limit_that_matches_nothing("host w2, host w3")]
#[case::the_host_of_a_shell_step("host w1")]
fn some_removals_are_not_valid(#[case] removed: &str) {
    assert_eq!(smaller(HOSTS, removed), None);
}

#[test]
fn what_refers_to_a_removed_part_follows_it() {
    let removed =
        "shell on, forget, host c2, host c3, host w1, host w3, -u, group gpu, three, five";
    let mut left = smaller(HOSTS, removed).unwrap();
    assert_eq!(Vec::from_iter(Shape::of(&left).members(&["kube_node"])), ["w2", "c1"]);
    let runs: Vec<_> =
        left.runs_mut().map(|run| (run.command.clone(), run.without.len())).collect();
    assert_eq!(runs, [("cluster.yml -b".into(), 1), ("scale.yml -b --limit=w2 -vv".into(), 0)]);
    assert_eq!((left.errors["e"][0].step, left.vars.len()), (Some(1), 1));
    assert_eq!(left.files["inv/group_vars/all.yml"], b"four: 4\n");
    assert!(left.hosts().unwrap()[0].group_variables("all").is_empty());
}

#[test]
fn an_even_etcd_loses_a_member_that_has_another_role() {
    let hosts = HOSTS.replace("[etcd:children]\nkube_control_plane", "[etcd]\nc[1:3]");
    let shape = Shape::of(&smaller(&hosts, "host c3").unwrap());
    assert_eq!((shape.members(&["etcd"]).len(), shape.control_planes().len()), (1, 2));
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 100, rng_seed: RngSeed::Fixed(1), ..Default::default() })]

    #[test]
    fn what_is_left_is_a_cluster(mask in prop::collection::vec(prop::bool::weighted(0.3), 23)) {
        let (definition, parts) = original(&HOSTS.replace(":children]\nkube_control_plane", "]\nc[1:3]"));
        let is_chosen = |(part, chosen): &(&Part, bool)| *chosen && !part.to_string().ends_with("hosts.ini");
        let removed: Vec<_> = parts.iter().zip(mask).filter(is_chosen).map(|(part, _)| part).collect();
        if let Some(left) = without(&definition, &removed) {
            left.check().unwrap();
            let shape = Shape::of(&left);
            prop_assert!(!shape.control_planes().is_empty() && shape.members(&["etcd"]).len() % 2 == 1);
        }
    }
}
