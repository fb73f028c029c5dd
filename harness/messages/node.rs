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
