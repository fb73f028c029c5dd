use rstest::rstest;

use super::*;
use crate::scenario::Value;
use crate::scenario::tree::Tree;

const DEFAULTS: &str = "
plugin: a
extra: false
safe: true
either: '{{ extra or plugin == \"b\" }}'
pools: []
modes: [x]
kube_version: '{{ newest }}'
kubelet_checksums: {amd64: {1.9.1: a, 1.10.0: b, 1.9.0: c}}
# pools:
#   - one
# mirror: http://mirror
";

fn tree(more: &[(&str, &str)]) -> Tree {
    Tree::of(&[&[("roles/kubespray_defaults/defaults/main.yml", DEFAULTS)], more].concat())
}

#[rstest]
#[case(&["extra | bool", "not safe"], Ok("extra: true safe: false"))]
#[case(&["extra or safe"], Ok(""))]
#[case(&["not (safe and plugin == 'a')"], Ok("safe: false"))]
#[case(&["plugin in ['b', 'c'] and (result.rc == 0 or extra)"], Ok("plugin: b"))]
#[case(&["plugin != 'none'", "plugin == 'b'"], Ok("plugin: b"))]
#[case(&["either"], Ok("extra: true"))]
#[case(&["unheard_of | default(false)"], Ok("unheard_of: true"))]
#[case(&["pools | length > 0", "mirror is defined"], Ok("pools: - one mirror: http://mirror"))]
#[case(&["ansible_facts['os_family'] not in ['RedHat', 'a or b']"], Ok(""))]
#[case(&["'z' in modes", "'x' not in modes"], Ok("modes: - z"))]
#[case(&["kube_version is version('v1.10.0', '>=')"], Ok(""))]
#[case(&["kube_version | regex_replace('v') is version('1.10', '<')"], Ok("kube_version: \"1.9.1\""))]
#[case(&["kube_version is version('1.9.0', '<')"], Err("kube_version is version('1.9.0', '<')"))]
#[case(&["plugin == 'a'", "plugin == 'b'"], Err("plugin == 'b'"))]
#[case(&["ansible_os_family == \"RedHat\""], Err("ansible_os_family == \"RedHat\""))]
#[case(&["options is defined"], Ok("options: a: b"))]
#[case(&["options.items() | length > 0", "extra is sameas true"], Ok("options: a: b extra: true"))]
#[case(&["pools | length != 0"], Ok("pools: - one"))]
#[case(&["pools | length == 0", "pools"], Err("pools"))]
#[case(&["no_example is defined"], Err("no_example is defined"))]
#[case(&["'bastion' in group_names"], Err("'bastion' in group_names"))]
fn conditions_give_their_settings(#[case] all: &[&str], #[case] expected: Result<&str, &str>) {
    let doc = "```sh\n$ run: [\n```\nThen:\n  ```yml\n  options:\n    a: b\n  mirror: c\n  ```\n";
    let tree = tree(&[("docs/vars.md", doc)]);
    let outline = Outline::new(&tree);
    let all = Vec::from_iter(all.iter().map(|&one| one.to_owned()));
    let found = Solver::new(&outline).meet(&all, &Demands::default());
    let show = |set| crate::text::fold(&Value::map(set).to_string()).replace("{}", "");
    assert_eq!(found.map(|found| show(found.set)).as_deref(), expected.as_deref());
}

#[test]
fn a_given_scenario_keeps_its_settings() {
    let tree = tree(&[]);
    let outline = Outline::new(&tree);
    let given = Demands::given([("extra".to_owned(), true.into())].into());
    let holds = |condition: &str| Solver::new(&outline).meet(&[condition.into()], &given).is_ok();
    assert!(holds("either") && !holds("not safe"));
}

#[test]
fn a_route_goes_through_playbooks_roles_includes_and_notifications() {
    let tree = tree(&[
        ("remove-node.yml", "- import_playbook: playbooks/remove_node.yml"),
        ("playbooks/remove_node.yml", "- {hosts: etcd, roles: [{role: net, when: one}]}"),
        ("roles/net/tasks/main.yml", "- include_role: {name: 'net/{{ plugin }}'}\n  when: two"),
        ("roles/net/b/tasks/main.yml", "- import_tasks: ../../tasks/shared.yml"),
        (
            "roles/net/tasks/shared.yml",
            "# A\n- when: [three]\n  block:\n    - name: T\n\n      notify: R\n\n- {name: U}",
        ),
        ("roles/net/handlers/main.yml", "- {name: H, listen: R, when: four}"),
    ]);
    let outline = Outline::new(&tree);
    let task = outline.at("roles/net/tasks/shared.yml:4").unwrap();
    assert_eq!((task.name.as_str(), task.lines.clone()), ("T", 4..=6));
    let routes = outline.routes_to(outline.at("roles/net/handlers/main.yml:1").unwrap());
    assert_eq!(routes[0].playbook, "remove-node.yml");
    let conditions = "'etcd' in group_names, one, two, plugin == 'b', three, four";
    assert_eq!(routes[0].conditions.join(", "), conditions);
}

#[test]
fn each_line_of_a_template_has_the_conditions_around_it() {
    let template = "a\n{% if x %}\nb\n{%- elif y -%}\n{% for i in l %}\nc\n{% endfor %}{% else %}\nd\n{% endif %}\ne";
    let guards = guards_of_lines(template);
    let at = |line: usize| guards[line].join(", ");
    let expected = ["", "", "x", "not (x), y, l | length > 0", "not (x), not (y)", ""];
    assert_eq!([1, 2, 3, 6, 8, 10].map(at), expected);
}

#[test]
fn a_templates_own_switch_stands_for_its_condition() {
    let guards =
        guards_of_lines("{% set own = a == 'b' and c %}\n{% if not own %}\nx\n{% endif %}");
    assert_eq!(guards[3], ["not (a == 'b' and c)"]);
}

#[test]
fn a_switch_that_one_play_turns_on_leads_only_from_its_playbook() {
    let tree = tree(&[
        ("cluster.yml", "- {hosts: all, roles: [app]}"),
        ("upgrade.yml", "- {hosts: all, roles: [{role: app, is_upgrade: true}]}"),
        ("roles/app/tasks/main.yaml", "- {name: T}\n- {name: U, when: is_upgrade}"),
    ]);
    let outline = Outline::new(&tree);
    let playbooks = |line: usize| {
        let task = outline.at(&format!("roles/app/tasks/main.yaml:{line}")).unwrap();
        Vec::from_iter(outline.routes_to(task).into_iter().map(|route| route.playbook)).join(" ")
    };
    assert_eq!([1, 2].map(playbooks), ["cluster.yml upgrade.yml", "upgrade.yml"]);
}

#[test]
fn a_fail_in_a_rescue_is_no_refusal() {
    let tasks = "- block:\n  - fail:\n  rescue:\n  - block:\n    - fail:\n  always:\n  - assert: {that: x}\n";
    let tree = tree(&[("roles/a/tasks/main.yml", tasks)]);
    let outline = Outline::new(&tree);
    let kind = |line| &outline.at(&format!("roles/a/tasks/main.yml:{line}")).unwrap().kind;
    assert_eq!(
        [2, 5, 7].map(kind),
        [true, false, true].map(|refuses| Kind::Task { refuses }).each_ref()
    );
}
