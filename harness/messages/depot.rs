//! What respray orders from respray_lab/depot, and what it gets.

use std::collections::{BTreeMap, BTreeSet};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::Needs;
use crate::scenario::Source;

#[derive(Serialize, JsonSchema)]
#[serde(tag = "tier", rename_all = "lowercase")]
pub(crate) enum Order<'a> {
    /// The answer is a `RealPrograms`, which the depot also keeps under `name`.
    Simulated {
        name: &'a str,
        sources: &'a [Source],
        programs: &'a BTreeSet<&'a (String, String, String)>,
    },
    /// The answer is a `DepotContents`.
    Real { source: Source, needs: &'a [&'a Needs] },
}

#[derive(Deserialize, JsonSchema)]
#[schemars(rename = "{T}Delivery")]
pub(crate) enum Delivery<T> {
    Filled(T),
    /// The source answers, and cannot give something.
    Lacking(String),
    OutOfReach(String),
}

/// The real tier's files and images.
#[derive(Deserialize, JsonSchema)]
pub(crate) struct DepotContents {
    pub index: DepotIndex,
    pub parts: Vec<String>,
    pub stand_ins: Vec<String>,
}

/// For the gateway: where in the volume each URL and image is.
#[derive(Serialize, Deserialize, JsonSchema)]
pub(crate) struct DepotIndex {
    files: BTreeMap<String, String>,
    images: BTreeMap<String, String>,
}

/// The default tier's real programs.
#[derive(Default, Serialize, Deserialize, JsonSchema)]
pub(crate) struct RealPrograms {
    pub programs: Vec<RealProgram>,
    python_path: Vec<String>,
}

impl RealPrograms {
    pub fn all(&self) -> Vec<Program> {
        self.programs.iter().map(|one| one.program.clone()).collect()
    }
}

#[derive(Serialize, Deserialize, JsonSchema)]
pub(crate) struct RealProgram {
    #[serde(flatten)]
    program: Program,
    command: Vec<String>,
    pod_args: Vec<String>,
}

/// A real program that has run in a trial.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Program {
    pub name: String,
    /// The release that ran.
    pub version: String,
    /// The release that kubespray asked for.
    pub asked: String,
    /// `upstream`, or where the package is from.
    pub source: String,
}
