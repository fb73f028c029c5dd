//! A place in kubespray that can be seen to run, and the ways to it. Pure.

use regex::regex;

use crate::playbooks::{Entry, Kind, Outline, Route, role_of};

#[derive(Clone)]
pub(super) enum Site<'a> {
    /// The task has a result, and was not skipped.
    Task(&'a Entry<'a>),
    /// One of the tasks in or behind a block or an include has, in a scenario that leads to that.
    Within(&'a Entry<'a>, Vec<&'a Entry<'a>>),
    /// The file was read, in a scenario where its `guards` hold.
    File { path: String, guards: Vec<String> },
    /// Any playbook depends on it.
    Everywhere,
    /// Only a collection does.
    Collection,
    /// It is this CI case's own file.
    Case(String),
}

pub(super) fn stem(path: &str) -> &str {
    path.rsplit('/').next().and_then(|name| name.split('.').next()).unwrap_or(path)
}

impl Site<'_> {
    pub fn path(&self) -> &str {
        match self {
            Self::Task(entry) | Self::Within(entry, _) => entry.path,
            Self::File { path, .. } => path,
            _ => "",
        }
    }

    pub fn routes(&self, outline: &Outline) -> Vec<Route> {
        let plain = || vec![Route { playbook: "cluster.yml".into(), conditions: Vec::new() }];
        let (path, guards) = match self {
            Self::Task(entry) | Self::Within(entry, _) => return outline.routes_to(entry),
            Self::Everywhere | Self::Collection => return plain(),
            Self::Case(_) => return Vec::new(),
            Self::File { path, guards } => (path, guards),
        };
        let name = path.rsplit('/').next().unwrap_or(path).trim_end_matches(".j2");
        let users = |name: &str| {
            let is_user = |entry: &&Entry| {
                entry.kind != Kind::Group
                    && role_of(entry.path) == role_of(path)
                    && entry.text.contains(name)
            };
            let users = outline.entries.iter().filter(is_user);
            Some(Vec::from_iter(users.flat_map(|user| outline.routes_to(user))))
                .filter(|all| !all.is_empty())
        };
        // A setting may choose the file, as in `src: config.{{ api_version }}.j2`.
        let choosers = || {
            let pattern = regex!(r"src: \W?([\w.-]+)\{\{ *(\w+) *\}\}([\w.-]+)");
            let chooses = |entry: &Entry| {
                let found = pattern.captures(entry.text)?;
                let rest = name.strip_prefix(&found[1])?;
                let value = rest.strip_suffix(found[3].trim_end_matches(".j2"))?;
                let choice = format!("{} == '{value}'", &found[2]);
                let routes = outline.routes_to(entry).into_iter();
                Some(Vec::from_iter(routes.map(|route| route.with([&choice]))))
            };
            let is_near =
                |entry: &&Entry| entry.kind != Kind::Group && role_of(entry.path) == role_of(path);
            outline.entries.iter().filter(is_near).find_map(chooses)
        };
        let routes = match (outline.in_file(path).next(), role_of(path)) {
            (Some(first), _) => outline.routes_to(first),
            (None, Some(role)) => users(name)
                .or_else(choosers)
                .or_else(|| users(stem(path)))
                .unwrap_or_else(|| outline.routes_to_role(role)),
            (None, None) => plain(),
        };
        routes.into_iter().map(|route| route.with(guards)).collect()
    }
}
