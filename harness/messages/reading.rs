//! What a playbook has seen of its tree, to and from reads/reading.py.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub(crate) enum ReadingAnswer {
    Known(Reading),
    /// Why it may have seen anything.
    Unknown(String),
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub(crate) struct Reading {
    pub sights: Vec<Sight>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub(crate) struct Sight {
    /// As the playbook gave it. It need not exist.
    pub path: String,
    pub way: Way,
    /// Of all that such a look can tell.
    pub digest: String,
    /// The action of each task that was never evaluated, by its route from the file's root.
    pub idle: BTreeMap<String, String>,
    /// A digest of the parsed file, less those tasks' arguments.
    #[serde(deserialize_with = "Option::deserialize")]
    pub outline: Option<String>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Way {
    /// Whether it exists, and as what.
    Kind,
    /// A folder's listing.
    Names,
    Content,
    /// Ansible has parsed it as tasks or variables.
    Yaml,
}
