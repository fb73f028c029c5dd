//! The settings without which a task does not run, from the `when` lines on the way to it.

use indexmap::IndexMap;

use crate::playbooks::{Demands, Entry, Outline, Route, Solver, role_of};
use crate::scenario::tree::Tree;

/// A variable's name, and its value as YAML.
type Settings = IndexMap<String, String>;

/// What differs from the defaults on every way there. `task` is named as `role : task`.
pub(super) fn needed_by(task: &str, tree: &Tree) -> Settings {
    let Some((role, name)) = task.split_once(" : ") else { return Settings::new() };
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
    let needs = |route: &Route| {
        let meet = |so_far, one| solver.meet(one, &so_far).unwrap_or(so_far);
        route.conditions.chunks(1).fold(Demands::default(), meet).set
    };
    let common = routes.iter().map(needs).reduce(|mut all, other| {
        all.retain(|name, value| other.get(name) == Some(value));
        all
    });
    let scalars = common
        .into_iter()
        .flatten()
        .filter(|(_, value)| value.as_str().is_some_and(|text| !text.contains("{{")));
    scalars.map(|(name, value)| (name, value.to_string().trim().to_owned())).collect()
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
    #[case("No role", "")]
    fn the_way_to_a_task_gives_its_settings(#[case] task: &str, #[case] expected: &str) {
        let tree = Tree::of(&[
            (
                "roles/kubespray_defaults/defaults/main.yml",
                "{plugin: a, extra_enabled: false, mode: one, safe: true, other: false}",
            ),
            (
                "playbooks/cluster.yml",
                "- roles: [{role: extra, when: extra_enabled | bool}, {role: twice, when: other}, twice]\n  \
                   tasks: [include_role: {name: 'net/{{ plugin }}'}]",
            ),
            (
                "roles/extra/tasks/main.yml",
                "- {block: [import_tasks: deep.yml], when: [\"mode in ['dual', 'x']\", a_fact]}\n\
                 - {name: Either, when: other or safe}\n\
                 - {name: Proxy, when: http_proxy is defined or https_proxy is defined}",
            ),
            ("roles/net/b/tasks/main.yml", "- {name: Plain}"),
            ("roles/extra/tasks/deep.yml", "- {name: Deep, when: not safe and x.rc == 0}"),
        ]);
        let settings = needed_by(task, &tree).into_iter();
        let settings: Vec<_> = settings.map(|(name, value)| format!("{name}: {value}")).collect();
        assert_eq!(settings.join(", "), expected);
    }
}
