//! What a task needs in order to run, from the `when` lines on the way to it.

use indexmap::IndexMap;
use regex::regex;

use crate::playbooks::{Demands, Entry, Kind, Outline, Route, SHOWS_CAUSES, Solver, role_of};
use crate::scenario::tree::Tree;

#[derive(Default)]
pub(super) struct Needs {
    /// Each variable that differs from its default, with its value as YAML.
    pub settings: IndexMap<String, String>,
    pub limit: bool,
    pub several_control_planes: bool,
    /// Its message shows only with [`SHOWS_CAUSES`].
    pub hides_cause: bool,
}

/// The task that the first of these sentences spells out, as `role : task`.
pub(super) fn task_named(sentences: &[String], tree: &Tree) -> Option<String> {
    let outline = Outline::new(tree);
    // A shorter name also comes about by chance.
    let is_telling = |entry: &&Entry| {
        matches!(entry.kind, Kind::Task { .. }) && entry.name.split(' ').count() > 3
    };
    sentences.iter().map(|sentence| sentence.to_lowercase()).find_map(|sentence| {
        let telling = outline.entries.iter().filter(is_telling);
        let named = telling.filter(|entry| sentence.contains(&entry.name.to_lowercase()));
        let entry = named.max_by_key(|entry| entry.name.len())?;
        Some(format!("{} : {}", role_of(entry.path)?, entry.name))
    })
}

/// Those of the likeliest way from the playbook to `task`, which is named as `role : task`.
pub(super) fn needs_of(task: &str, playbook: &str, tree: &Tree) -> Needs {
    let Some((role, name)) = task.split_once(" : ") else { return Needs::default() };
    let outline = Outline::new(tree);
    let solver = Solver::new(&outline);
    let is_it = |entry: &&Entry| role_of(entry.path) == Some(role) && entry.name == name;
    let mut routes = Vec::from_iter(
        outline.entries.iter().filter(is_it).flat_map(|entry| outline.routes_to(entry)),
    );
    if routes.is_empty() {
        // A task that the role takes from another has the role's conditions at least.
        routes = outline.routes_to_role(role);
    }
    // The reporter may have had another system or other groups, so what cannot be met is passed over.
    let along = |route: &Route| {
        let meet = |(unmet, so_far), one| match solver.meet(one, &so_far) {
            Ok(met) => (unmet, met),
            Err(_) => (unmet + 1, so_far),
        };
        route.conditions.chunks(1).fold((0, Demands::default()), meet)
    };
    let ways = routes.iter().map(|route| (route, along(route)));
    let best = ways.min_by_key(|(route, (unmet, demands))| {
        // A new node has nothing for an earlier task to find, such as another runtime to remove.
        let reads_result = regex!(r"^[^\s(]*[\w\]]\.[a-z]");
        let finds = route.conditions.iter().filter(|one| reads_result.is_match(one)).count();
        (route.playbook != playbook, unmet + finds, demands.set.len())
    });
    let Some((route, (_, demands))) = best else { return Needs::default() };
    let scalars = demands
        .set
        .into_iter()
        .filter(|(_, value)| value.as_str().is_some_and(|text| !text.contains("{{")));
    let asks_for_limit = regex!(r"^ansible_limit is defined\b");
    Needs {
        settings: scalars.map(|(name, value)| (name, value.to_string().trim().into())).collect(),
        limit: route.conditions.iter().any(|one| asks_for_limit.is_match(one)),
        several_control_planes: demands.several_control_planes,
        hides_cause: (outline.entries.iter())
            .any(|entry| entry.name == name && entry.text.contains(SHOWS_CAUSES)),
    }
}

#[cfg(test)]
mod tests {
    use rstest::rstest;

    use super::*;

    #[rstest]
    #[case("net/a : Plain", "")]
    #[case("net/b : Plain", "plugin: b")]
    #[case("extra : Deep", "extra_enabled: true, mode: dual, safe: false")]
    #[case("extra : Of another role", "extra_enabled: true")]
    #[case("extra : Either", "extra_enabled: true")]
    #[case("extra : Proxy", "extra_enabled: true, http_proxy: \"http://proxy.example.com:3128\"")]
    #[case("twice : Plain", "")]
    #[case("engine : Plain", "engine: new")]
    #[case("No role", "")]
    fn the_way_to_a_task_gives_its_settings(#[case] task: &str, #[case] expected: &str) {
        let settings = needs_of(task, "cluster.yml", &tree()).settings.into_iter();
        let settings: Vec<_> = settings.map(|(name, value)| format!("{name}: {value}")).collect();
        assert_eq!(settings.join(", "), expected);
    }

    #[rstest]
    #[case("extra : Limited", (true, false))]
    #[case("extra : Joins", (false, true))]
    #[case("extra : Either", (false, false))]
    fn a_task_may_need_a_limit_or_more_hosts(#[case] task: &str, #[case] expected: (bool, bool)) {
        let needs = needs_of(task, "cluster.yml", &tree());
        assert_eq!((needs.limit, needs.several_control_planes), expected);
    }

    #[rstest]
    #[case(
        "It fails in the task `copy the\nfile to a node`.",
        Some("net/b : Copy the file to a node")
    )]
    #[case("The step Copy the file to hangs", Some("net/b : Copy the file to"))]
    #[case("The task Copy the file to a node is fine. The next task fails.", None)]
    #[case("It fails when I copy the file to a node.", None)]
    #[case("The task Plain fails.", None)]
    fn a_sentence_may_name_the_failing_task(#[case] text: &str, #[case] task: Option<&str>) {
        let sentences = crate::intake::prose::on_failing_tasks(text);
        assert_eq!(task_named(&sentences, &tree()).as_deref(), task);
    }

    #[rstest]
    #[case("extra : Fetch", true)]
    #[case("extra : Either", false)]
    fn a_task_may_hide_its_message(#[case] task: &str, #[case] expected: bool) {
        assert_eq!(needs_of(task, "cluster.yml", &tree()).hides_cause, expected);
    }

    fn tree() -> Tree {
        Tree::of(&[
            (
                "roles/kubespray_defaults/defaults/main.yml",
                "{plugin: a, extra_enabled: false, mode: one, safe: true, other: false, engine: old}",
            ),
            (
                "playbooks/cluster.yml",
                "- roles: [{role: extra, when: extra_enabled | bool}, {role: twice, when: other}, {role: twice, when: a < b}]\n  \
                   tasks:\n  - include_role: {name: 'net/{{ plugin }}'}\n  \
                   - {include_role: {name: engine}, when: [engine != 'new', found.matched > 0]}\n  \
                   - {include_role: {name: engine}, when: engine == 'new'}",
            ),
            (
                "roles/extra/tasks/main.yml",
                "- {block: [import_tasks: deep.yml], when: [\"mode in ['dual', 'x']\", a_fact]}\n\
                 - {name: Either, when: other or safe}\n\
                 - {name: Limited, when: ansible_limit is defined}\n\
                 - {name: Joins, when: inventory_hostname != first_kube_control_plane}\n\
                 - {name: Proxy, when: http_proxy is defined or https_proxy is defined}",
            ),
            (
                "roles/net/b/tasks/main.yml",
                "- {name: Plain}\n- {name: Copy the file to a node}\n- {name: Copy the file to}",
            ),
            ("roles/extra/tasks/deep.yml", "- {name: Deep, when: not safe and x.rc == 0}"),
            ("roles/engine/tasks/main.yml", "- {name: Plain}"),
            ("roles/get/tasks/main.yml", "- name: Fetch\n  no_log: '{{ not unsafe_show_logs }}'\n"),
        ])
    }
}
