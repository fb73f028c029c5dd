use super::*;

const LAYOUTS: &str = "
scenarios:
  default: [{node_groups: [kube_control_plane, etcd]}, {node_groups: [kube_node]}]
  one: [[kube_control_plane, etcd, kube_node]]
";

fn tree(more: &[(&str, &str)]) -> Tree {
    let (layouts, defaults) =
        (format!("{MACHINES}/vars/main.yml"), format!("{MACHINES}/defaults/main.yml"));
    let common = [
        (layouts.as_str(), LAYOUTS),
        (defaults.as_str(), "mode: default\nvm_memory: 1\ncluster_layout: '{{ x }}'"),
        (COMMON, "shared: 1\nown: 1"),
        (".gitlab-ci.yml", "variables: {RECOVER_CONTROL_PLANE_TEST_GROUPS: 'etcd[2:]'}"),
    ];
    Tree::of(&[&common, more].concat())
}

fn commands(steps: &[crate::scenario::Step]) -> Vec<String> {
    steps.iter().filter_map(|step| Some(step.as_run()?.args.join(" "))).collect()
}

#[test]
fn a_case_has_its_layout_and_its_variables_but_not_those_of_its_machines() {
    let files = [("tests/files/a.yml", "cloud_image: rocky\nmode: one\nvm_memory: 2\nown: 2")];
    let definition = tree(&files).case("a").unwrap().definition();
    assert_eq!(Value::map(definition.vars["all"].clone()).to_string(), "shared: 1\nown: 2\n");
    assert_eq!(definition.hosts().unwrap()[0].members("kube_node"), ["instance-1"]);
    assert!(definition.to_yaml().contains("runs this on rocky.\nos: debian-12\n"));
    assert_eq!(commands(&definition.check().unwrap().steps), ["cluster.yml --become"]);
}

#[test]
fn the_settings_beside_a_case_and_in_its_job_choose_its_playbooks() {
    let files = [
        ("tests/files/a.yml", "cloud_image: debian-11"),
        ("tests/files/a", "REMOVE_NODE_CHECK=true\nREMOVE_NODE_NAME=\"etcd[0]\"\n"),
        (".gitlab-ci/vm.yml", "a: {variables: {UPGRADE_TEST: graceful}}"),
    ];
    let scenario = tree(&files).case("a").unwrap().definition().check().unwrap();
    assert_eq!(scenario.os, Os::Debian11);
    assert_eq!(scenario.setup[0].as_run().unwrap().reference.as_deref(), Some("previous"));
    let remove = "remove-node.yml --become -e skip_confirmation=yes -e node=etcd[0]";
    assert_eq!(commands(&scenario.steps), ["upgrade-cluster.yml --become", remove]);
}

#[test]
fn a_file_with_no_machines_is_no_case_and_a_wrong_name_gets_a_hint() {
    let tree = tree(&[("tests/files/alpha.yml", "cloud_image: x"), ("tests/files/tf.yml", "a: 1")]);
    assert_eq!(tree.cases().unwrap().len(), 1);
    assert!(tree.case("alpah").err().unwrap().to_string().ends_with("did you mean `alpha`?"));
    assert!(Tree::of(&[]).cases().err().unwrap().to_string().contains("from v2.27.0"));
}
