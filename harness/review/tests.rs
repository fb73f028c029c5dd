use rstest::rstest;

use super::choice::{Candidate, Chooser};
use super::coverage::{Coverage, Subject};
use super::sites::Site;
use super::targets::Finder;
use crate::kubespray::Diff;
use crate::playbooks::Outline;
use crate::scenario::Value;
use crate::scenario::definition::Step;
use crate::scenario::tree::Tree;

const TASKS: &str = "roles/app/tasks/main.yml";
const TEMPLATE: &str = "roles/app/templates/app.conf.j2";
const DEFAULTS: &str = "roles/app/defaults/main.yml";
const ARGUMENTS: &str = "roles/app/meta/argument_specs.yml";
const BASE: [(&str, &str); 9] = [
    ("cluster.yml", "- {hosts: all, roles: [{role: app, when: app_enabled}]}\n"),
    ("reset.yml", "- {hosts: all, tasks: [{name: Wipe, command: wipe}]}\n"),
    (
        DEFAULTS,
        "app_enabled: false\nmode: one\nport: 80\nurl: 'x:{{ port }}'\nunused: 1\nsafe: true\nlist: []\n# list: [a]\n# peers: [{ip: a, as: b}]\n",
    ),
    (
        TASKS,
        "- {name: Write, template: {src: app.conf.j2}}\n\
         - {name: One, command: a, when: mode == 'one'}\n\
         - {name: Two, command: b, when: mode == 'two'}\n\
         - {name: Other, command: c, register: o, when: ansible_os_family == 'Suse'}\n",
    ),
    (
        TEMPLATE,
        "plain\n{% if mode == 'three' %}\n{{ url }}\n{% endif %}\n{% for peer in peers %}\n{{ peer.as | default(1) }}\n{% endfor %}\n{{ 'yes' if mode == 'two' else 'no' }}\n",
    ),
    ("roles/lost/tasks/main.yml", "- {name: Lost, command: d}\n"),
    ("roles/app/molecule/converge.yml", "- hosts: a\n"),
    ("docs/app.md", "words\n"),
    (ARGUMENTS, "argument_specs: {main: {options: {port: {type: int}}}}\n"),
];

/// Each planned trial as its variables and playbooks, and then each gap and each inert file.
fn plan(edits: &[(&str, &str, &str)]) -> Vec<String> {
    let mut files = BASE.map(|(path, text)| (path, text.to_owned()));
    let mut diff = Diff::new();
    for (path, old, new) in edits {
        let (_, text) = files.iter_mut().find(|(own, _)| own == path).unwrap();
        let line = text[..text.find(old).unwrap()].matches('\n').count() + 1;
        diff.entry(path.to_string()).or_default().insert(line);
        *text = text.replacen(old, new, 1);
    }
    let tree = Tree::of(&Vec::from_iter(files.iter().map(|(path, text)| (*path, text.as_str()))));
    let (base, outline, coverage) = (Tree::of(&BASE), Outline::new(&tree), Coverage::default());
    let (targets, inert) = Finder { outline: &outline, base: &base }.find(&diff);
    let chooser = Chooser::new(&outline, &coverage, targets);
    let mut chooser = chooser.with_variations(&Outline::new(&base), &diff);
    let mut lines = Vec::new();
    while let Some(candidate) = chooser.next() {
        chooser.assume(&candidate);
        let made = candidate.definition;
        made.check().unwrap();
        let variables = made.vars.values().map(|own| Value::map(own.clone()).to_string());
        let steps = made.steps.iter().map(|step| match step {
            Step::Run(run) => {
                run.command.replace(" --become", "").replace(" -e reset_confirmation=yes", "")
            }
            _ => "forget".into(),
        });
        lines.push(crate::text::fold(&Vec::from_iter(variables.chain(steps)).join(" ")));
    }
    lines.extend((0..chooser.targets.len()).filter_map(|at| chooser.gap(at)));
    lines.extend(inert.iter().map(|one| one.reason.to_owned()));
    lines
}

#[rstest]
#[case(&[(TASKS, "command: a", "command: z")], &["app_enabled: true cluster.yml"])]
#[case(&[(TEMPLATE, "{{ url }}", "{{ url }}/")], &["app_enabled: true mode: three cluster.yml"])]
#[case(&[(DEFAULTS, "port: 80", "port: 81")], &["app_enabled: true mode: three cluster.yml"])]
#[case(
    &[(TASKS, "command: b", "command: z"), ("reset.yml", "wipe}", "wipe all}"), (TEMPLATE, "plain", "new")],
    &["app_enabled: true mode: two cluster.yml reset.yml"]
)]
#[case(
    &[(TASKS, "command: a", "command: y"), (TASKS, "command: b", "command: z")],
    &["app_enabled: true cluster.yml", "app_enabled: true mode: two cluster.yml"]
)]
#[case(
    &[(TASKS, "command: a", "command: '{{ hostvars.x }}'")],
    &["app_enabled: true cluster.yml forget facts.yml cluster.yml --limit=worker1 forget cluster.yml --limit=worker1"]
)]
#[case(
    &[(TASKS, ", when: mode == 'two'", "")],
    &["app_enabled: true cluster.yml", "app_enabled: true mode: two cluster.yml"]
)]
#[case(
    &[(TASKS, "mode == 'one'", "mode == 'one' or not safe")],
    &["app_enabled: true cluster.yml", "app_enabled: true safe: false cluster.yml"]
)]
#[case(
    &[(TEMPLATE, "plain", "{{ 1 if safe else 2 }} {{ list }}")],
    &["app_enabled: true cluster.yml", "app_enabled: true safe: false list: [a] cluster.yml"]
)]
#[case(
    &[(TEMPLATE, "plain", "{{ mode != 'two' }} {{ safe | ternary(1, 2) }}")],
    &["app_enabled: true cluster.yml", "app_enabled: true mode: two safe: false cluster.yml"]
)]
#[case(
    &[(TASKS, "- {name: Write, template: {src: app.conf.j2}}\n", ""), (TASKS, "- {name: Other", "- {name: Write, template: {src: app.conf.j2}}\n- {name: Other")],
    &["app_enabled: true cluster.yml", "app_enabled: true mode: two cluster.yml"]
)]
#[case(&[(TEMPLATE, "plain", "{{ 1 if result.rc else 2 }}")], &["app_enabled: true cluster.yml"])]
#[case(
    &[(TEMPLATE, "as | default(1)", "as")],
    &["app_enabled: true peers: [{ip: a, as: b}] cluster.yml", "app_enabled: true peers: [{ip: a}] cluster.yml"]
)]
#[case(
    &[(TEMPLATE, "'yes'", "yes")],
    &["app_enabled: true cluster.yml", "app_enabled: true mode: two cluster.yml"]
)]
#[case(&[(TASKS, "command: a", "command: a, register: r")], &["app_enabled: true cluster.yml cluster.yml"])]
#[case(
    &[(TASKS, "command: a", "command: z"), (TASKS, " register: o,", "")],
    &["app_enabled: true cluster.yml cluster.yml", "it needs `ansible_os_family == 'Suse'`"]
)]
#[case(&[(ARGUMENTS, "int", "str")], &["app_enabled: true cluster.yml"])]
#[case(&[(TASKS, "command: c", "command: z")], &["it needs `ansible_os_family == 'Suse'`"])]
#[case(&[("roles/lost/tasks/main.yml", "command: d", "command: z")], &["no playbook leads to it"])]
#[case(&[(TASKS, "command: a", "command:  \"a\"")], &["only its comments or its layout change"])]
#[case(&[(DEFAULTS, "unused: 1", "unused: 2")], &["no task or template reads what changes in it"])]
#[case(&[("docs/app.md", "words", "more")], &["no playbook reads it"])]
#[case(&[("roles/app/molecule/converge.yml", ": a", ": b")], &["no playbook reads it"])]
fn a_change_gets_the_fewest_trials_that_reach_it(
    #[case] edits: &[(&str, &str, &str)],
    #[case] expected: &[&str],
) {
    assert_eq!(plan(edits), expected);
}

#[test]
fn a_role_s_own_check_is_foreseen_and_any_other_is_learnt_from_its_refusal() {
    let checks = "- {fail: msg=strict, when: [\"proxy == 'ipvs' and not strict\", not removed]}\n\
                  - {fail: , when: [result.rc, not lenient]}\n\
                  - {set_fact: {found: a}}\n\
                  - {assert: {that: found | length > 0}, when: not lenient}\n\
                  - {assert: {that: dns is match('a')}, when: not lenient}\n";
    let tasks = format!("{checks}{}", BASE[3].1);
    let defaults =
        "app_enabled: false\nproxy: ipvs\nstrict: false\nremoved: false\nlenient: false\ndns: a\n";
    let check =
        ("roles/check/tasks/main.yml", "- {assert: {that: dns == 'b'}, when: app_enabled}\n");
    let tree = Tree::of(&[BASE[0], (DEFAULTS, defaults), (TASKS, &tasks), check]);
    let (base, outline, coverage) = (Tree::of(&[]), Outline::new(&tree), Coverage::default());
    let diff = Diff::from([(TASKS.into(), [6].into())]);
    let (targets, _) = Finder { outline: &outline, base: &base }.find(&diff);
    let mut chooser = Chooser::new(&outline, &coverage, targets);
    let variables = |one: &Candidate| Value::map(one.definition.vars["all"].clone()).to_string();
    let first = chooser.next().unwrap();
    assert_eq!(crate::text::fold(&variables(&first)), "app_enabled: true strict: true");
    chooser.note_refusal(&first.aims, &format!("{}:1", check.0));
    let second = crate::text::fold(&variables(&chooser.next().unwrap()));
    assert_eq!(second, "app_enabled: true strict: true dns: b");
}

#[test]
fn a_condition_that_has_moved_is_varied_in_the_case_that_reaches_it() {
    let case = (
        "tests/files/debian12-app.yml",
        "cloud_image: debian-12\nmode: one\nkinds: [app]\nsafe: true\n",
    );
    let tasks = (TASKS, "- {template: {src: '{{ item }}.conf.j2'}, loop: '{{ kinds }}'}\n");
    let defaults = (DEFAULTS, "app_enabled: true\nsafe: false\nkinds: []\n");
    let layouts =
        ("tests/cloud_playbooks/roles/packet-ci/vars/main.yml", "scenarios: {one: [[kube_node]]}");
    let with = |text| Tree::of(&[BASE[0], layouts, case, tasks, defaults, (TEMPLATE, text)]);
    let (base, tree) =
        (with("a\n{% if safe %}\nb\n{% endif %}"), with("{% if safe %}\na\nb\n{% endif %}"));
    let (outline, diff) = (Outline::new(&tree), Diff::from([(TEMPLATE.into(), [1, 2].into())]));
    let mut coverage = Coverage::default();
    let subject = Subject { name: "debian12-app".into(), hosts: 2, steps: 1 };
    coverage.record(subject, vec![(TEMPLATE.into(), String::new())]);
    let (targets, _) = Finder { outline: &outline, base: &base }.find(&diff);
    let mut chooser =
        Chooser::new(&outline, &coverage, targets).with_variations(&Outline::new(&base), &diff);
    let first = chooser.next().unwrap();
    assert_eq!(first.definition.name, "debian12-app");
    chooser.assume(&first);
    let varied = &chooser.next().unwrap().definition.vars["all"];
    assert_eq!([&varied["kinds"], &varied["safe"]], [&"[app]".parse().unwrap(), &false.into()]);
}

#[test]
fn the_recorded_coverage_can_be_read() {
    assert!(Coverage::built_in().subjects.iter().any(|one| one.name == "debian13-calico"));
}

#[test]
fn a_new_record_of_a_subject_replaces_its_old_one_and_no_other() {
    let mut coverage = Coverage::default();
    for (name, path) in "aX bY cX dX eX fY aY eY".split(' ').map(|pair| pair.split_at(1)) {
        let subject = Subject { name: name.into(), hosts: 1, steps: 1 };
        coverage.record(subject, vec![(path.into(), String::new())]);
    }
    let who_read = |path: &str| -> String {
        let site = Site::File { path: path.into(), guards: Vec::new() };
        let subjects = coverage.subjects.iter().enumerate();
        subjects.filter(|(at, _)| coverage.has(*at, &site)).map(|(_, one)| &*one.name).collect()
    };
    assert_eq!([who_read("X"), who_read("Y")], ["cd", "abef"]);
}

#[test]
fn a_task_that_has_moved_must_run_and_one_beside_its_old_place_need_not() {
    let [a, b, c] = ["a", "b", "c"].map(|name| format!("- name: {name}\n  command: {name}\n"));
    let (old, new) = (format!("{a}{b}{c}"), format!("{b}{c}{a}"));
    let (base, tree) = (Tree::of(&[(TASKS, &old)]), Tree::of(&[(TASKS, &new)]));
    let diff = Diff::from([(TASKS.into(), [1, 5, 6].into())]);
    let outline = Outline::new(&tree);
    let (targets, _) = Finder { outline: &outline, base: &base }.find(&diff);
    assert_eq!(Vec::from_iter(targets.iter().map(|one| &one.part)), ["line 5"]);
}

#[test]
fn a_template_that_a_setting_chooses_gets_what_that_setting_is_made_from() {
    let old = "roles/app/templates/conf.one.yml.j2";
    let tasks = (TASKS, "- {template: {src: 'conf.{{ api }}.yml.j2'}}\n");
    let defaults = "app_enabled: true\nis_new: true\napi: \"{{ 'two' if is_new else 'one' }}\"\n";
    let tree = Tree::of(&[BASE[0], tasks, (DEFAULTS, defaults), (old, "text\n")]);
    let (base, outline, coverage) = (Tree::of(&[]), Outline::new(&tree), Coverage::default());
    let diff = Diff::from([(old.into(), [1].into())]);
    let (targets, _) = Finder { outline: &outline, base: &base }.find(&diff);
    let made = Chooser::new(&outline, &coverage, targets).next().unwrap().definition;
    assert_eq!(
        made.vars["all"],
        crate::scenario::definition::Variables::from([("is_new".into(), false.into())])
    );
}

/// The settings of the first trial for a change to the last line of `defaults`.
fn settings_to_try(defaults: &str, tasks: &str) -> String {
    let tree = Tree::of(&[BASE[0], (DEFAULTS, defaults), (TASKS, tasks)]);
    let old = format!("{}old\n", &defaults[..defaults.rfind(' ').unwrap() + 1]);
    let (base, outline) = (Tree::of(&[(DEFAULTS, &old)]), Outline::new(&tree));
    let diff = Diff::from([(DEFAULTS.into(), [defaults.lines().count()].into())]);
    let (targets, _) = Finder { outline: &outline, base: &base }.find(&diff);
    let made = Chooser::new(&outline, &Coverage::default(), targets).next().unwrap().definition;
    let settings = made.vars.into_values().map(|own| Value::map(own).to_string());
    crate::text::fold(&String::from_iter(settings))
}

#[rstest]
#[case("'x-{{ tag }}'", "")]
#[case("'{{ tag if rare else 1 }}'", "rare: true")]
#[case("{a: '{{ tag }}'}", "rare: true")]
fn a_variable_has_run_with_one_that_is_always_made_from_it(
    #[case] made: &str,
    #[case] expected: &str,
) {
    let defaults = format!("app_enabled: true\nrare: false\nmade: {made}\ntag: new\n");
    let tasks = "- {command: '{{ tag }}', when: rare}\n- {command: '{{ made }}'}\n";
    assert_eq!(settings_to_try(&defaults, tasks), expected);
}

#[test]
fn a_way_that_settings_open_wins_over_one_that_rests_on_a_result() {
    let tasks = "- {stat: path=a, register: found}\n\
                 - {command: '{{ tag }}', when: found.stat.exists}\n\
                 - {command: '{{ tag }}', when: rare}\n";
    assert_eq!(settings_to_try("app_enabled: true\nrare: false\ntag: new\n", tasks), "rare: true");
}

#[test]
fn a_made_scenario_has_kubespray_show_what_it_would_hide() {
    let defaults = "app_enabled: true\nunsafe_show_logs: false\ntag: new\n";
    assert_eq!(settings_to_try(defaults, "- {command: '{{ tag }}'}\n"), "unsafe_show_logs: true");
}
