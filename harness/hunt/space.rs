//! The cases that a commit's docs allow, from dimensions.yml. Pure.

use indexmap::IndexMap;
use regex::RegexSet;
use serde::Deserialize;

use crate::scenario::tree::Tree;
use crate::text;

/// The index of a value for each dimension.
pub(super) type Case = Vec<usize>;
pub(super) type Groups = IndexMap<String, Vec<String>>;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(super) enum Part {
    Inventory,
    Settings,
    Operation,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(super) enum Compare {
    /// A full run after the limited one, against a full run alone.
    FullRun,
    /// The scaled cluster, against one that had all its hosts from the start.
    BuiltWhole,
}

/// The file says what each field means.
#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(super) struct Choice {
    doc: String,
    says: String,
    needs: Groups,
    pub hosts: Groups,
    pub address: Option<String>,
    pub name: Option<String>,
    pub vars: IndexMap<String, serde_json::Value>,
    pub collection: bool,
    pub adds: Groups,
    pub on: Option<String>,
    pub run: Option<String>,
    pub limit: Option<String>,
    pub limited: bool,
    pub percent: Option<usize>,
    pub args: Option<String>,
    pub before: Vec<String>,
    pub compare: Option<Compare>,
}

impl Choice {
    /// It leaves all to kubespray's defaults.
    pub fn is_plain(&self) -> bool {
        self.vars.is_empty() && self.address.is_none() && !self.collection
    }
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Dimension {
    pub part: Part,
    pub values: IndexMap<String, Choice>,
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Space {
    pub dimensions: IndexMap<String, Dimension>,
    exempt: Vec<String>,
}

impl Space {
    pub fn whole() -> Self {
        serde_yaml::from_str(include_str!("dimensions.yml")).expect("a test reads this file")
    }

    /// Keeps the values that `keeps` and the tree's docs allow, and the dimensions that have one.
    pub fn narrowed(mut self, tree: &Tree, keeps: impl Fn(Part, &Choice) -> bool) -> Self {
        for Dimension { part, values } in self.dimensions.values_mut() {
            values.retain(|_, choice| {
                let says = text::regex(&choice.says);
                let mut docs = tree.texts.iter().filter(|(path, _)| path.ends_with(&choice.doc));
                keeps(*part, choice) && docs.any(|(_, text)| says.is_match(text))
            });
        }
        self.dimensions.retain(|_, dimension| !dimension.values.is_empty());
        self
    }

    pub fn exempt(&self) -> RegexSet {
        RegexSet::new(&self.exempt).expect("a test reads these patterns")
    }

    pub fn choices<'a>(&'a self, case: &'a Case) -> impl Iterator<Item = &'a Choice> + Clone {
        self.dimensions.values().zip(case).map(|(dimension, &at)| &dimension.values[at])
    }

    fn value_of(&self, case: &Case, dimension: &str) -> Option<&String> {
        let (at, _, dimension) = self.dimensions.get_full(dimension)?;
        dimension.values.get_index(case[at]).map(|(name, _)| name)
    }

    /// A need on a dimension that the space lacks is met.
    pub fn allows(&self, case: &Case) -> bool {
        let mut needs = self.choices(case).flat_map(|choice| &choice.needs);
        needs.all(|(other, wanted)| {
            self.value_of(case, other).is_none_or(|own| wanted.contains(own))
        })
    }

    /// Such as `etcd=apart operation=scale`, without the values that come first in their dimension.
    pub fn describe(&self, case: &Case) -> String {
        let is_shown = |(name, at): &(&String, &usize)| **at > 0 || *name == "operation";
        let shown = self.dimensions.keys().zip(case).filter(is_shown);
        let word = |(name, _): (&String, _)| Some(format!("{name}={}", self.value_of(case, name)?));
        Vec::from_iter(shown.filter_map(word)).join(" ")
    }
}
