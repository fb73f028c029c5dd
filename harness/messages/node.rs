//! What the programs of respray_lab/node are given, and what they answer.

use std::collections::{BTreeMap, BTreeSet};
use std::net::IpAddr;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::topology::Node;

/// What boot.py reads.
#[derive(Serialize, JsonSchema)]
pub(crate) struct NodeConfig<'a> {
    pub node: &'a Node,
    pub ca: &'a str,
    pub public_key: &'a str,
    pub real: bool,
    pub pods_subnet: Option<&'a str>,
}

/// What state.py answers. Every age is in seconds before that answer.
#[derive(Debug, Default, Deserialize, JsonSchema)]
pub(crate) struct NodeState {
    /// A real program by its name and the version asked for, and a stand-in by its name alone.
    pub ran: BTreeMap<String, f64>,
    pub down: Vec<Down>,
}

#[derive(Debug, Deserialize, JsonSchema)]
pub(crate) struct Down {
    pub unit: String,
    pub pod: bool,
    pub age: f64,
    pub lines: Vec<String>,
}

/// What snapshot.py answers.
#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
pub(crate) struct NodeSnapshot {
    /// Those that differ from the image's. Each is a line with its mode and owner, and its content.
    pub files: BTreeMap<String, String>,
    /// The files in /etc that are as the image has them.
    pub untouched: BTreeMap<String, String>,
    /// These and `pods` are the ones that run, each with a text that every start changes.
    pub services: BTreeMap<String, String>,
    pub pods: BTreeMap<String, String>,
    /// Each with its version.
    pub packages: BTreeMap<String, String>,
    /// Each as JSON, by its kind and name. `None` if the node was not asked, or has no API server.
    #[serde(deserialize_with = "Option::deserialize")]
    pub objects: Option<BTreeMap<String, String>>,
}

/// What real/verify.py reads.
#[derive(Serialize, JsonSchema)]
pub(crate) struct Inspection<'a> {
    pub kubectl: &'a [String],
    pub image: &'a str,
    pub hosts: BTreeMap<IpAddr, &'a str>,
    pub stopped: &'a BTreeSet<String>,
    pub versions: BTreeMap<&'a str, &'a str>,
    pub pods_on: Vec<&'a str>,
    /// Seconds for each check to come true.
    pub patience: u32,
}

/// For each check up to the first that fails, what is wrong on each host, which may be empty.
#[derive(Deserialize, JsonSchema)]
pub(crate) struct InspectionAnswer(pub Vec<BTreeMap<String, String>>);
