//! Parts that are likely not to matter. Every guess is tried before it is believed.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::io::Read;

use regex::regex;

use super::parts::{self, Part, Place};
use super::search::Parts;
use super::shape::Shape;
use crate::error::{Context, Result};
use crate::scenario::{Definition, Hosts, Scenario, Value};
use crate::trial::Saved;

/// What a commit's tree says of its variables.
pub(super) struct Tree {
    texts: BTreeMap<String, String>,
    /// Each variable's value in the sample inventory, or else in the roles' defaults.
    defaults: HashMap<String, Value>,
    /// Each variable's name, and the text of all that the tree sets it to.
    definitions: HashMap<String, String>,
}

impl Tree {
    pub fn read(archive: &[u8], with_sample: bool) -> Result<Self> {
        let mut texts = BTreeMap::new();
        let mut read = || {
            for entry in tar::Archive::new(archive).entries()? {
                let (mut entry, mut bytes) = (entry?, Vec::new());
                entry.read_to_end(&mut bytes)?;
                let path = entry.path()?.to_string_lossy().into_owned();
                texts.insert(path, String::from_utf8_lossy(&bytes).into_owned());
            }
            std::io::Result::Ok(())
        };
        read().machine("read kubespray's tree")?;
        let (mut defaults, mut definitions) = (HashMap::new(), HashMap::<_, String>::new());
        let of_roles = regex!(r"^roles/.*/(defaults|vars)/.*\.ya?ml$");
        let of_sample = regex!(r"^inventory/sample/group_vars/.*\.ya?ml$");
        for pattern in [of_roles, of_sample].into_iter().take(1 + usize::from(with_sample)) {
            let files = texts.iter().filter(|(path, _)| pattern.is_match(path));
            for file in files.filter_map(|(_, text)| text.parse::<Value>().ok()) {
                for (name, value) in file.entries() {
                    *definitions.entry(name.to_owned()).or_default() += &value.to_string();
                    defaults.insert(name.to_owned(), value.clone());
                }
            }
        }
        Ok(Self { texts, defaults, definitions })
    }
}

pub(super) struct Guesses<'a> {
    pub original: &'a Definition,
    pub parts: &'a [Part],
    pub tree: &'a Tree,
}

impl Guesses<'_> {
    /// Each variable under `vars` or in a file, with its part's number and its value.
    fn variables(&self) -> Vec<(usize, &str, Value)> {
        let files = self.original.files.keys();
        let files: HashMap<_, _> = files
            .filter_map(|name| Some((name, parts::variables_in(self.original, name)?)))
            .collect();
        let valued = self.parts.iter().enumerate().filter_map(|(at, part)| {
            let Part::Variable { place, name } = part else { return None };
            let value = match place {
                Place::Vars(group) => &self.original.vars[group][name],
                Place::File(file) => files[file].get(name)?,
                Place::Group(_) | Place::Hosts => return None,
            };
            Some((at, name.as_str(), value.clone()))
        });
        valued.collect()
    }

    /// A default's value matters if it overrides another of the scenario's, so those are left alone.
    fn equal_to_defaults(&self) -> Parts {
        let mut places = HashMap::<&str, usize>::new();
        for part in self.parts {
            if let Part::Variable { name, .. } = part {
                *places.entry(name).or_default() += 1;
            }
        }
        let is_default = |name, value: &Value| self.tree.defaults.get(name) == Some(value);
        let variables = self.variables().into_iter();
        let same =
            variables.filter(|(_, name, value)| places[name] == 1 && is_default(*name, value));
        same.map(|(at, ..)| at).collect()
    }

    /// The variables that no task of this trial names, directly or through another variable.
    pub fn unread(&self, trial: &Saved) -> Result<Vec<usize>> {
        let sources = trial.events()?.into_iter().map(|line| line.result.source);
        let ran = sources.filter_map(|source| Some(source.rsplit_once(':')?.0.to_owned()));
        let templates = trial.details.files_read.iter().filter(|path| path.ends_with(".j2"));
        let files: BTreeSet<_> = ran.chain(templates.cloned()).collect();
        let variables = self.variables();
        let own: Vec<_> =
            variables.iter().map(|(_, name, value)| (*name, value.to_string())).collect();
        let mut texts: Vec<_> = files.iter().filter_map(|path| self.tree.texts.get(path)).collect();
        let mut read = BTreeSet::new();
        while let Some(text) = texts.pop() {
            for name in regex!(r"[A-Za-z_]\w*").find_iter(text).map(|word| word.as_str()) {
                if read.insert(name) {
                    texts.extend(self.tree.definitions.get(name));
                    texts.extend(own.iter().filter(|(own, _)| *own == name).map(|(_, text)| text));
                }
            }
        }
        let is_unread = |name: &str| !read.contains(name) && !name.starts_with("ansible_");
        Ok(variables.iter().filter(|(_, name, _)| is_unread(name)).map(|(at, ..)| *at).collect())
    }

    /// The hosts beyond the first `count` of each kind. With 0, all but those that must stay.
    fn spare_hosts(&self, scenario: &Scenario, count: usize) -> Parts {
        let shape = Shape::of(self.original);
        let (hosts, groups) = (shape.all(Hosts::names), shape.all(Hosts::groups));
        let members: Vec<_> = groups.iter().map(|group| shape.members(&[group])).collect();
        let lists = parts::listed_names(scenario);
        let mut staying = BTreeSet::from_iter(parts::named_hosts(self.original));
        staying.extend(shape.control_planes().first().cloned());
        for list in &lists {
            if !list.iter().any(|name| staying.contains(*name)) {
                let first = list.iter().find(|name| hosts.contains(**name));
                staying.extend(first.map(|name| (*name).to_owned()));
            }
        }
        let mut seen = HashMap::new();
        let mut is_spare = |host: &String| {
            let runs = scenario.all_steps().filter_map(|step| step.as_run());
            let traits = members.iter().map(|group| group.contains(host));
            let traits = traits.chain(runs.map(|run| run.without.contains(host)));
            let traits = traits.chain(lists.iter().map(|list| list.contains(&host.as_str())));
            let variables = BTreeSet::from_iter(shape.all(|list| list.variables(host)));
            let alike: &mut usize = seen.entry((Vec::from_iter(traits), variables)).or_default();
            *alike += 1;
            *alike > count && !staying.contains(host)
        };
        let parts = self.parts.iter().enumerate();
        parts
            .filter(|(_, p)| matches!(p, Part::Host(host) if is_spare(host)))
            .map(|(at, _)| at)
            .collect()
    }

    /// What to take out for a first trial, boldest first. The last is nothing.
    pub fn openings(&self, scenario: &Scenario) -> Vec<Parts> {
        let defaults = self.equal_to_defaults();
        let hosts = [0, 1, 2, 3].map(|count| self.spare_hosts(scenario, count));
        let mut openings: Vec<_> = hosts.iter().map(|hosts| hosts | &defaults).collect();
        openings.extend([hosts[3].clone(), Parts::new()]);
        openings
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_openings_keep_ever_more_hosts_of_each_kind_and_no_default() {
        let tree = [
            ("roles/a/defaults/main.yml", "same: 1\nsampled: 1\nother: 1\ntwice: 1"),
            ("inventory/sample/group_vars/all/all.yml", "sampled: 2"),
        ];
        let tree = crate::archive::tar(&tree.map(|(name, text)| (name.into(), text.into())).into());
        let text = "inventory: |\n  [kube_control_plane]\n  c[1:3]\n  [kube_node]\n  w[1:6]\n\
            vars: {all: {same: 1, sampled: 2, other: 2, twice: 2}, kube_node: {twice: 1}}\n\
            steps: [run: a.yml -l w5:w6]";
        let scenario = Scenario::parse("s", text, None).unwrap();
        let original = &scenario.definition().unwrap();
        let (parts, tree) = (&parts::of(original, &scenario), &Tree::read(&tree, true).unwrap());
        let name = |at: usize| match &parts[at] {
            Part::Host(name) | Part::Variable { name, .. } => name.as_str(),
            other => panic!("{other}"),
        };
        let openings = Guesses { original, parts, tree }.openings(&scenario);
        let openings =
            openings.into_iter().map(|set| Vec::from_iter(set.into_iter().map(name)).join(" "));
        assert_eq!(
            Vec::from_iter(openings),
            [
                "c2 c3 w1 w2 w3 w4 w6 same sampled",
                "c2 c3 w2 w3 w4 w6 same sampled",
                "c3 w3 w4 same sampled",
                "w4 same sampled",
                "w4",
                ""
            ]
        );
    }
}
