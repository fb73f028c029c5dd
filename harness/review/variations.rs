//! Further settings to try a change under, once its lines have run. Pure.
//!
//! Where a condition comes or goes, the two commits differ only on one side of it, and that need not
//! be the side on which the changed line runs.

use std::collections::BTreeMap;

use indexmap::IndexMap;
use regex::regex;

use super::sites::Site;
use super::targets::is_template;
use crate::kubespray::Diff;
use crate::playbooks::{Demands, Entry, Outline, Route, Solver, guards_of_lines, terms_of};
use crate::scenario::definition::Variables;
use crate::scenario::{Data, Value};
use crate::text;

pub(super) struct Variation {
    pub condition: String,
    pub routes: Vec<Route>,
    /// The key that the condition wants left out of the settings. With none, the routes end with it.
    pub without: Option<String>,
}

/// Removes a key at any depth of the settings, and returns whether one had it.
pub(super) fn leave_out(settings: &mut Variables, key: &str) -> bool {
    fn remove(value: &mut Value, key: &str) -> usize {
        let own = usize::from(value.get(key).is_some());
        value.remove(key);
        own + match &mut value.data {
            Data::List(items) => items.iter_mut().map(|one| remove(one, key)).sum(),
            Data::Map(pairs) => pairs.iter_mut().map(|(_, one)| remove(one, key)).sum(),
            _ => 0,
        }
    }
    settings.values_mut().map(|value| remove(value, key)).sum::<usize>() > 0
}

/// The keys that the old side let a setting lack, where the new side has no such words.
fn optional_keys(new: &Outline, old: &Outline, diff: &Diff, solver: &Solver) -> Vec<Variation> {
    let allows = regex!(r#"['"](\w+)['"] in \w+|\w\.(\w+)(?: is defined| ?\| ?d(?:efault)?\()"#);
    let mut all = Vec::new();
    for path in diff.keys() {
        let texts = old.tree.texts.get(path).zip(new.tree.texts.get(path));
        let Some((before, after)) = texts else { continue };
        for found in allows.captures_iter(before).filter(|found| !after.contains(&found[0])) {
            let key = found.get(1).or(found.get(2)).map_or("", |key| key.as_str());
            let has_key = |route: &Route| {
                let way = solver.meet(&route.conditions, &Demands::default());
                way.is_ok_and(|mut way| leave_out(&mut way.set, key))
            };
            let line = 1 + before[..found.get_match().start()].matches('\n').count();
            let routes = Vec::from_iter(routes_to(old, path, line).into_iter().filter(has_key));
            let (condition, without) = (format!("{key} is undefined"), Some(key.to_owned()));
            all.extend((!routes.is_empty()).then_some(Variation { condition, routes, without }));
        }
    }
    all
}

/// A condition as one side of the change has it.
struct Place<'a> {
    path: &'a str,
    line: usize,
    condition: String,
    /// It is no task's `when`, so where it stands matters too.
    is_jinja: bool,
}

fn places<'a>(outline: &Outline, diff: &'a Diff) -> Vec<Place<'a>> {
    let in_jinja = regex!(
        r"(?sx)\{%[-+]?\s*(?:el)?if\s(.*?)[-+]?%\}
        |\{\{[^{}]*?\sif\s([^{}]*?)(?:\selse\s|-?\}\})
        |\{\{([^{}]*?)\|\s*ternary\(
        |\{\{([^{}]*?\s(?:[!=]=|in)\s[^{}]*?)\}\}"
    );
    let mut all = Vec::new();
    for path in diff.keys() {
        let Some(text) = outline.tree.texts.get(path) else { continue };
        for found in in_jinja.captures_iter(text) {
            let line = 1 + text[..found.get_match().start()].matches('\n').count();
            let condition =
                found.iter().skip(1).flatten().next().map(|one| text::fold(one.as_str()));
            all.extend(condition.map(|condition| Place { path, line, condition, is_jinja: true }));
        }
        for entry in outline.in_file(path) {
            let (line, words) = (*entry.lines.start(), text::fold(entry.text));
            let own = entry.conditions.iter().filter(|one| words.contains(one.as_str()));
            all.extend(own.map(|one| Place {
                path,
                line,
                condition: one.clone(),
                is_jinja: false,
            }));
        }
    }
    all
}

/// How often each file has each term.
fn counts<'a>(
    places: &'a [Place],
    file: impl Fn(&'a str) -> &'a str,
) -> BTreeMap<(&'a str, &'a str), usize> {
    let mut counts = BTreeMap::new();
    for place in places {
        for term in terms_of(&place.condition) {
            *counts.entry((file(place.path), term)).or_default() += 1;
        }
    }
    counts
}

fn guards(outline: &Outline, path: &str, line: usize) -> Vec<String> {
    let text = outline.tree.texts.get(path).map_or("", String::as_str);
    guards_of_lines(text).into_iter().nth(line).unwrap_or_default()
}

fn routes_to(outline: &Outline, path: &str, line: usize) -> Vec<Route> {
    let site = match outline.at(&format!("{path}:{line}")) {
        Some(entry) => Site::Task(entry),
        None if is_template(path) || path.contains("/defaults/") || path.contains("/vars/") => {
            Site::File { path: path.to_owned(), guards: Vec::new() }
        }
        None => return Vec::new(),
    };
    let guards = guards(outline, path, line);
    site.routes(outline).into_iter().map(|route| route.with(&guards)).collect()
}

/// The entries of a file that another has moved past, or that have moved.
fn reordered<'a>(new: &'a Outline, old: &Outline, path: &str) -> Vec<&'a Entry<'a>> {
    let mut before = Vec::from_iter(old.in_file(path).map(|entry| Some(entry.text)));
    let with_old_place = |entry: &'a Entry<'a>| {
        let place = before.iter().position(|text| *text == Some(entry.text))?;
        before[place].take().map(|_| (place, entry))
    };
    let kept = Vec::from_iter(new.in_file(path).filter_map(with_old_place));
    let is_swapped = |at: usize| {
        kept.iter().enumerate().any(|(other, (place, _))| (other < at) != (*place < kept[at].0))
    };
    (0..kept.len()).filter(|&at| is_swapped(at)).map(|at| kept[at].1).collect()
}

pub(super) fn find(new: &Outline, old: &Outline, diff: &Diff, solver: &Solver) -> Vec<Variation> {
    let mut all: IndexMap<String, Vec<Route>> = IndexMap::new();
    let mut add = |condition: String, routes: &[Route]| {
        let is_settable = |route: &Route| {
            let Ok(way) = solver.meet(&route.conditions, &Demands::default()) else { return false };
            let opposite = [format!("not ({condition})")];
            // The solver takes what it cannot judge to hold, both ways.
            solver.meet(&opposite, &Demands::given(way.set.clone())).is_err()
                && way.set.keys().all(|name| new.tree.code().any(|text| text.contains(name)))
        };
        let routes = routes.iter().map(|route| route.clone().with([&condition]));
        let routes = Vec::from_iter(routes.filter(is_settable));
        all.entry(condition).or_default().extend(routes);
    };

    let (before, after) = (places(old, diff), places(new, diff));
    // The files that come or go count as one, since they may only have new names.
    let stays = |path: &str| [old, new].iter().all(|side| side.tree.texts.contains_key(path));
    let file = |path| if stays(path) { path } else { "" };
    // An expression means the same in another place, and a statement does not.
    let is_edited = |path: &str, line: usize| {
        let words = new.tree.texts[path].lines().nth(line - 1).unwrap_or_default();
        let was_there = old.tree.texts.get(path).is_some_and(|text| text.contains(words));
        diff[path].contains(&line) && (!was_there || words.contains("{%"))
    };
    for (outline, own, other) in [(old, &before, &after), (new, &after, &before)] {
        let (own_counts, other_counts) = (counts(own, file), counts(other, file));
        for Place { path, line, condition, is_jinja } in own {
            let is_edited = *is_jinja && std::ptr::eq(outline, new) && is_edited(path, *line);
            let terms = terms_of(condition);
            let is_own = |&term: &&str| {
                is_edited
                    || own_counts.get(&(file(path), term)) > other_counts.get(&(file(path), term))
            };
            let changed = Vec::from_iter(terms.iter().copied().filter(is_own));
            if changed.is_empty() {
                continue;
            }
            let mut routes = routes_to(outline, path, *line);
            routes.iter_mut().for_each(|route| route.conditions.retain(|one| one != condition));
            for part in if changed == terms { vec![condition.as_str()] } else { changed } {
                add(part.to_owned(), &routes);
                add(format!("not ({part})"), &routes);
            }
        }
    }

    // The order of two tasks matters only where both run.
    for entry in diff.keys().flat_map(|path| reordered(new, old, path)) {
        entry.conditions.iter().for_each(|one| add(one.clone(), &new.routes_to(entry)));
    }

    // A line that prints an empty setting, or that a task's own Jinja leaves out, has shown little.
    for (path, lines) in diff.iter().filter(|(path, _)| !path.contains("/defaults/")) {
        let text = new.tree.texts.get(path).map_or("", String::as_str);
        let in_task = guards_of_lines(if Outline::has_entries(path) { text } else { "" });
        for (words, line) in text.lines().zip(1..).filter(|(_, line)| lines.contains(line)) {
            let names = regex!(r"\w+").find_iter(words).map(|name| name.as_str());
            let empty = names.filter(|name| words.contains('{') && solver.can_fill(name));
            let guard = in_task.get(line).and_then(|guards| guards.last()).cloned();
            for condition in empty.map(|name| format!("{name} | length > 0")).chain(guard) {
                add(condition, &routes_to(new, path, line));
            }
        }
    }
    all.retain(|_, routes| !routes.is_empty());
    let all =
        all.into_iter().map(|(condition, routes)| Variation { condition, routes, without: None });
    all.chain(optional_keys(new, old, diff, solver)).collect()
}
