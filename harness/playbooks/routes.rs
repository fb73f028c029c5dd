//! The ways from a playbook to a task.

use std::cell::RefCell;
use std::collections::BTreeMap;

use indexmap::IndexSet;
use regex::regex;

use super::outline::{Entry, Outline, files_of_role, role_of};

/// A role that many others include has more ways to it than are worth trying.
const MOST_FOR_A_PLAYBOOK: usize = 16;

#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub(crate) struct Route {
    /// As a user would name it, such as `upgrade-cluster.yml`.
    pub playbook: String,
    /// All that must hold on the way, the outermost first.
    pub conditions: Vec<String>,
}

impl Route {
    pub fn with<'c>(mut self, conditions: impl IntoIterator<Item = &'c String>) -> Self {
        self.conditions.extend(conditions.into_iter().cloned());
        self
    }
}

/// Each file's routes. One that is under way has none, which ends a cycle.
type Known = RefCell<BTreeMap<String, Vec<Route>>>;

impl Outline<'_> {
    pub fn routes_to(&self, entry: &Entry) -> Vec<Route> {
        self.to_entry(entry, &Known::default())
    }

    pub fn routes_to_role(&self, role: &str) -> Vec<Route> {
        self.to_role(role, &Known::default())
    }

    fn to_role(&self, role: &str, known: &Known) -> Vec<Route> {
        let own = files_of_role("main").into_iter().map(|file| format!("roles/{role}/{file}"));
        let routes: IndexSet<_> = own.flat_map(|path| self.to_file(&path, known)).collect();
        routes.into_iter().collect()
    }

    fn to_entry(&self, entry: &Entry, known: &Known) -> Vec<Route> {
        let notifies = |other: &&Entry| {
            let topics = other.text.split_once("notify:").map_or("", |(_, rest)| rest);
            role_of(other.path) == role_of(entry.path)
                && !other.path.contains("/handlers/")
                && entry.listens_to.iter().any(|topic| topics.contains(topic.as_str()))
        };
        let mut routes = self.to_file(entry.path, known);
        if let Some(role) = role_of(entry.path).filter(|_| entry.path.contains("/handlers/")) {
            let notifiers = self.entries.iter().filter(notifies);
            routes.extend(notifiers.flat_map(|notifier| self.to_entry(notifier, known)));
            if routes.is_empty() {
                routes = self.to_role(role, known);
            }
        }
        let mut conditions = entry.conditions.clone();
        for switch in &entry.conditions {
            let Some(files) = self.turned_on_in.get(switch) else { continue };
            let names = Vec::from_iter(files.iter().filter_map(|path| self.as_playbook(path, &[])));
            let turns_on = |route: &Route| names.contains(&route.playbook);
            if routes.iter().any(turns_on) {
                routes.retain(turns_on);
                conditions.retain(|one| one != switch);
            }
        }
        routes.into_iter().map(|route| route.with(&conditions)).collect()
    }

    fn to_file(&self, path: &str, known: &Known) -> Vec<Route> {
        if let Some(routes) = known.borrow().get(path) {
            return routes.clone();
        }
        known.borrow_mut().insert(path.to_owned(), Vec::new());
        let includers = self.includers.get(path).map_or(&[][..], Vec::as_slice);
        let mut routes = Vec::new();
        if let Some(playbook) = self.as_playbook(path, includers) {
            routes.push(Route { playbook, conditions: Vec::new() });
        } else {
            for (at, choice) in includers {
                let above = self.to_entry(&self.entries[*at], known);
                routes.extend(above.into_iter().map(|route| route.with(choice)));
            }
        }
        routes.sort_by_key(|route| route.conditions.len());
        let mut counts: BTreeMap<String, usize> = BTreeMap::new();
        let mut has_room = |route: &Route| {
            let count = counts.entry(route.playbook.clone()).or_default();
            *count += 1;
            *count <= MOST_FOR_A_PLAYBOOK
        };
        let routes = IndexSet::<Route>::from_iter(routes).into_iter().filter(|one| has_room(one));
        let routes: Vec<_> = routes.collect();
        known.borrow_mut().insert(path.to_owned(), routes.clone());
        routes
    }

    /// The name of a playbook that users run: one at the root, or that only such a one brings in.
    fn as_playbook(&self, path: &str, includers: &[(usize, Option<String>)]) -> Option<String> {
        let found = regex!(r"^(\w*playbooks/)?([^/]+)$").captures(path)?;
        let name = found[2].replace('_', "-");
        let is_used = found.get(1).is_none() || self.tree.texts.contains_key(&name);
        if is_used { Some(name) } else { includers.is_empty().then(|| path.to_owned()) }
    }
}
