//! Parts that are likely not to matter. Every guess is tried before it is believed.

use std::collections::{BTreeSet, HashMap};

use regex::regex;

use super::parts::{self, Part, Place};
use super::search::Parts;
use super::shape::Shape;
use crate::error::Result;
use crate::scenario::tree::Tree;
use crate::scenario::{Definition, Hosts, Scenario, Step, Value};
use crate::trial::Saved;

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
    fn equal_to_defaults(&self, scenario: &Scenario) -> Parts {
        let mut places = HashMap::<&str, usize>::new();
        for part in self.parts {
            if let Part::Variable { name, .. } = part {
                *places.entry(name).or_default() += 1;
            }
        }
        let with_sample = scenario.all_steps().filter_map(Step::as_run).any(|run| run.sample_vars);
        let settings = self.tree.settings.iter().filter(|one| with_sample || one.group().is_none());
        let defaults: HashMap<_, _> = settings.map(|one| (one.name.as_str(), &one.value)).collect();
        let is_default = |name, value: &Value| defaults.get(name) == Some(&value);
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
        let own = variables.iter().map(|(_, name, value)| (*name, value));
        let mut definitions = HashMap::<_, String>::new();
        for (name, value) in
            self.tree.settings.iter().map(|one| (one.name.as_str(), &one.value)).chain(own)
        {
            *definitions.entry(name).or_default() += &value.to_string();
        }
        let mut texts: Vec<_> = files.iter().filter_map(|path| self.tree.texts.get(path)).collect();
        let mut read = BTreeSet::new();
        while let Some(text) = texts.pop() {
            for name in regex!(r"[A-Za-z_]\w*").find_iter(text).map(|word| word.as_str()) {
                if read.insert(name) {
                    texts.extend(definitions.get(name));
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
        let defaults = self.equal_to_defaults(scenario);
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
        let text = "inventory: |\n  [kube_control_plane]\n  c[1:3]\n  [kube_node]\n  w[1:6]\n\
            vars: {all: {same: 1, sampled: 2, other: 2, twice: 2}, kube_node: {twice: 1}}\n\
            steps: [run: a.yml -l w5:w6]";
        let scenario = Scenario::parse("s", text, None).unwrap();
        let original = &scenario.definition().unwrap();
        let (parts, tree) = (&parts::of(original, &scenario), &Tree::of(&tree));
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
