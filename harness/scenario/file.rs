//! The shape of a scenario file. The doc comments here become the JSON Schema's descriptions.

use std::fmt;
use std::marker::PhantomData;

use indexmap::IndexMap;
use schemars::JsonSchema;
use serde::de::value::{MapAccessDeserializer, SeqAccessDeserializer};
use serde::de::{self, IgnoredAny, MapAccess, SeqAccess, Visitor};
use serde::{Deserialize, Deserializer};

use super::{Install, Os, Tier};

/// The JSON Schema of a scenario, for editors.
pub fn schema() -> String {
    format!("{:#}\n", schemars::schema_for!(File).as_value())
}

/// A kubespray bug as a test: an inventory, the commands, and what each commit does with them.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, expecting = "a scenario, with `inventory` and `steps`")]
#[schemars(title = "respray scenario")]
pub(super) struct File {
    /// What goes wrong.
    pub title: Option<String>,
    /// Where it was reported.
    pub issue: Option<String>,
    pub inventory: Source,
    /// Group name to variables. They win over the sample's.
    #[serde(default)]
    #[schemars(with = "IndexMap<String, IndexMap<String, serde_json::Value>>")]
    pub vars: IndexMap<String, IndexMap<String, IgnoredAny>>,
    /// Start from the commit's sample group_vars. On unless the inventory has group_vars.
    pub sample_vars: Option<bool>,
    /// The URL of each mirror or registry that the lab must answer as, beyond those in the variables.
    #[serde(default)]
    pub mirrors: IndexMap<String, Option<Mirror>>,
    /// Run kubespray from its tree, or built and installed as a collection.
    #[serde(default)]
    pub install: Install,
    /// The nodes' system.
    #[serde(default)]
    pub os: Os,
    /// The system to take, with a warning, where `os` cannot be had.
    pub os_fallback: Option<Os>,
    #[serde(default)]
    pub kubernetes: Tier,
    /// Steps that build the starting state. They must succeed.
    #[serde(default)]
    pub setup: Vec<Step>,
    /// The steps under test. The trial ends at the first that fails.
    pub steps: Vec<Step>,
    /// Known errors by name. A list is one bug whose wording changed between commits.
    #[serde(default)]
    pub errors: IndexMap<String, OneOrMany<Signature>>,
    /// Ref to `success` or an error's name. Each entry is one test.
    #[serde(default)]
    pub expect: IndexMap<String, String>,
    /// Run in a plain `cargo test`.
    #[serde(default)]
    pub quick: bool,
    /// The longest that a trial may take, such as `45m`.
    pub timeout: Option<String>,
}

/// One of `run`, `shell`, `forget` and `stop`.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, expecting = "a step such as `run: cluster.yml`")]
pub(super) struct Step {
    /// The arguments of ansible-playbook.
    pub run: Option<String>,
    /// Run at another commit. `previous` is the last release before the one under test.
    #[serde(rename = "ref")]
    pub reference: Option<String>,
    /// Hosts that are not in the inventory for this step.
    pub without: Option<Vec<String>>,
    pub inventory: Option<Source>,
    /// End the step once the task of this name has run without failing.
    pub until: Option<String>,
    /// A script for `bash -e`. A non-zero exit fails the step.
    pub shell: Option<String>,
    /// Where the script runs: a node, or `controller`.
    pub host: Option<String>,
    /// The script's name, which a known error matches as its `task`.
    pub name: Option<String>,
    pub forget: Option<Forget>,
    /// Power this node off.
    pub stop: Option<String>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, expecting = "a mirror such as `{lacks: [runc.amd64]}`")]
pub(super) struct Mirror {
    /// The files and images that it does not have, each by the end of its path. `*` matches any text.
    #[serde(default)]
    pub lacks: Vec<String>,
}

/// Empty the fact cache.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub(super) enum Forget {
    Facts,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct Signature {
    /// The task's name, with or without its `role : ` prefix.
    pub task: Option<String>,
    /// A literal part of the failure's text.
    pub message: Option<String>,
    /// A pattern, in place of `message`.
    pub regex: Option<String>,
    /// The inventory host, not the delegate.
    pub host: Option<String>,
    /// Counts `steps` from 1.
    pub step: Option<usize>,
}

/// An INI or YAML inventory as text, or a file or folder at or below the scenario's.
#[derive(JsonSchema)]
#[schemars(untagged)]
pub(super) enum Source {
    Text(String),
    Path(Location),
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct Location {
    pub path: String,
}

#[derive(JsonSchema)]
#[schemars(untagged)]
pub(super) enum OneOrMany<T> {
    One(T),
    Many(Vec<T>),
}

// serde's untagged enums lose the line and the cause of a mistake inside them.
impl<'de> Deserialize<'de> for Source {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        struct Either;
        impl<'de> Visitor<'de> for Either {
            type Value = Source;
            fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
                f.write_str("a text block (`inventory: |`) or `{path: FILE}`")
            }
            fn visit_str<E: de::Error>(self, text: &str) -> Result<Source, E> {
                Ok(Source::Text(text.to_owned()))
            }
            fn visit_map<A: MapAccess<'de>>(self, map: A) -> Result<Source, A::Error> {
                Location::deserialize(MapAccessDeserializer::new(map)).map(Source::Path)
            }
        }
        deserializer.deserialize_any(Either)
    }
}

impl<'de, T: Deserialize<'de>> Deserialize<'de> for OneOrMany<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        struct Either<T>(PhantomData<T>);
        impl<'de, T: Deserialize<'de>> Visitor<'de> for Either<T> {
            type Value = OneOrMany<T>;
            fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
                f.write_str("a mapping with `task` or `message`, or a list of them")
            }
            fn visit_map<A: MapAccess<'de>>(self, map: A) -> Result<Self::Value, A::Error> {
                T::deserialize(MapAccessDeserializer::new(map)).map(OneOrMany::One)
            }
            fn visit_seq<A: SeqAccess<'de>>(self, list: A) -> Result<Self::Value, A::Error> {
                Vec::deserialize(SeqAccessDeserializer::new(list)).map(OneOrMany::Many)
            }
        }
        deserializer.deserialize_any(Either(PhantomData))
    }
}
