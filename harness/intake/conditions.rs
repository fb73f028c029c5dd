//! The settings without which a task does not run, from the `when` lines on the way to it.

use indexmap::IndexMap;
use regex::regex;

use crate::scenario::Value;
use crate::scenario::tree::Tree;
use crate::scenario::yaml::Data;

/// A variable's name, and its value as YAML.
type Settings = IndexMap<String, String>;

/// Includes nest no deeper than this, so a longer way is a cycle.
const DEPTH: usize = 8;
/// The gateway answers for any proxy.
const PROXY: &str = "http://proxy.example.com:3128";

/// A task, a role's entry or an include, with the conditions of the blocks around it too.
struct Entry<'a> {
    path: &'a str,
    value: Value,
    conditions: Vec<String>,
}

struct Ways<'a> {
    tree: &'a Tree,
    entries: Vec<Entry<'a>>,
}

/// What differs from the defaults. `task` is named as `role : task`.
pub(super) fn needed_by(task: &str, tree: &Tree) -> Settings {
    let Some((role, name)) = task.split_once(" : ") else { return Settings::new() };
    let mut ways = Ways { tree, entries: Vec::new() };
    let has_tasks = regex!(r"^(playbooks/[^/]+|[^/]+|roles/.*/(tasks|meta)/.*)\.ya?ml$");
    for (path, text) in tree.texts.iter().filter(|(path, _)| has_tasks.is_match(path)) {
        text.parse::<Value>().iter().for_each(|file| ways.read(path, file, &[]));
    }
    let is_it = |entry: &&Entry| {
        role_of(entry.path) == Some(role)
            && entry.value.get("name").and_then(Value::as_str) == Some(name)
    };
    let each = ways.entries.iter().filter(is_it).map(|entry| ways.to_entry(entry, DEPTH));
    // A task that the role takes from another has the role's conditions at least.
    common(each).unwrap_or_else(|| ways.to_role(role, DEPTH))
}

impl<'a> Ways<'a> {
    fn read(&mut self, path: &'a str, value: &Value, around: &[String]) {
        if let Data::List(items) = &value.data {
            return items.iter().for_each(|item| self.read(path, item, around));
        }
        let own = match value.get("when").map(|when| (&when.data, when)) {
            Some((Data::List(all), _)) => all.iter().filter_map(Value::as_str).collect(),
            Some((_, one)) => Vec::from_iter(one.as_str()),
            None => Vec::new(),
        };
        let own = own.into_iter().map(crate::text::fold);
        let conditions: Vec<_> = around.iter().cloned().chain(own).collect();
        for key in ["block", "always", "rescue", "pre_tasks", "tasks", "roles", "dependencies"] {
            value.get(key).into_iter().for_each(|inner| self.read(path, inner, &conditions));
        }
        self.entries.push(Entry { path, value: value.clone(), conditions });
    }

    fn to_entry(&self, entry: &Entry, depth: usize) -> Settings {
        let mut settings = match role_of(entry.path).filter(|_| depth > 0) {
            Some(role) if regex!(r"/(tasks|meta)/main\.ya?ml$").is_match(entry.path) => {
                self.to_role(role, depth - 1)
            }
            Some(role) => self.to_file(role, entry.path, depth - 1),
            None => Settings::new(),
        };
        let terms =
            entry.conditions.iter().flat_map(|condition| match condition.contains(" or ") {
                true => vec![condition.as_str()],
                false => condition.split(" and ").collect(),
            });
        settings.extend(terms.filter_map(|term| self.solve(term)));
        settings
    }

    fn to_file(&self, role: &str, path: &str, depth: usize) -> Settings {
        let includes = |entry: &&Entry| {
            let file = action(&entry.value, "_tasks");
            let file = file.and_then(|file| file.get("file").unwrap_or(file).as_str());
            role_of(entry.path) == Some(role)
                && file.is_some_and(|file| path.ends_with(&format!("/{file}")))
        };
        let each = self.entries.iter().filter(includes).map(|entry| self.to_entry(entry, depth));
        common(each).unwrap_or_else(|| self.to_role(role, depth))
    }

    fn to_role(&self, role: &str, depth: usize) -> Settings {
        let way = |entry: &Entry| {
            let included = action(&entry.value, "_role").and_then(|role| role.get("name"));
            let name = included.or(entry.value.get("role")).unwrap_or(&entry.value).as_str()?;
            let chosen = match regex!(r"^(.+/)\{\{ *(\w+) *\}\}$").captures(name) {
                Some(found) => {
                    self.solve(&format!("{} == '{}'", &found[2], role.strip_prefix(&found[1])?))
                }
                None if name == role => None,
                None => return None,
            };
            Some(self.to_entry(entry, depth).into_iter().chain(chosen).collect())
        };
        common(self.entries.iter().filter_map(way)).unwrap_or_default()
    }

    /// The setting that makes a condition true, if it is a simple one and false by default.
    fn solve(&self, condition: &str) -> Option<(String, String)> {
        let choices: Option<Vec<_>> = condition.split(" or ").map(|one| self.meet(one)).collect();
        choices?.into_iter().next()
    }

    fn meet(&self, term: &str) -> Option<(String, String)> {
        let term = term.trim_matches([' ', '(', ')']);
        if let Some(found) = regex!(r"^(https?_proxy) is defined$").captures(term) {
            return Some((found[1].to_owned(), PROXY.to_owned()));
        }
        let form = regex!(
            r#"^(not )?(\w+)(?: *\| *default\(\w+\)?)?(?: *\| *bool)?(?: == ['"]([\w.-]+)['"]| in \[(.*)\])?$"#
        );
        let found = form.captures(term)?;
        let default =
            self.tree.settings.iter().rfind(|one| one.name == found[2])?.value.to_string();
        let default = default.trim().trim_matches(['"', '\'']).to_lowercase();
        let values = match (found.get(1), found.get(3).or(found.get(4))) {
            (None, Some(list)) if !default.contains("{{") => {
                regex!(r"[\w.-]+").find_iter(list.as_str()).map(|value| value.as_str()).collect()
            }
            (None, None) if ["false", "no"].contains(&default.as_str()) => vec!["true"],
            (Some(_), None) if ["true", "yes"].contains(&default.as_str()) => vec!["false"],
            _ => return None,
        };
        let value = values.first().filter(|_| !values.contains(&default.as_str()))?;
        Some((found[2].to_owned(), (*value).to_owned()))
    }
}

fn role_of(path: &str) -> Option<&str> {
    Some(regex!("^roles/(.*?)/(?:tasks|meta)/").captures(path)?.get(1)?.as_str())
}

/// The argument of a task's `include` or `import` with this ending.
fn action<'a>(task: &'a Value, ending: &str) -> Option<&'a Value> {
    let is_it = |key: &str| {
        key.strip_suffix(ending).is_some_and(|verb| regex!("(include|import)$").is_match(verb))
    };
    task.entries().find(|(key, _)| is_it(key)).map(|(_, argument)| argument)
}

/// What every way needs. `None` if there is no way.
fn common(ways: impl Iterator<Item = Settings>) -> Option<Settings> {
    ways.reduce(|mut all, other| {
        all.retain(|name, value| other.get(name) == Some(value));
        all
    })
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
    #[case("extra : Proxy", "extra_enabled: true, http_proxy: http://proxy.example.com:3128")]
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
            ("roles/extra/tasks/deep.yml", "- {name: Deep, when: not safe and x.rc == 0}"),
        ]);
        let settings = needed_by(task, &tree).into_iter();
        let settings: Vec<_> = settings.map(|(name, value)| format!("{name}: {value}")).collect();
        assert_eq!(settings.join(", "), expected);
    }
}
