//! A `run` step as the controller's programs take it.

use std::collections::BTreeMap;

use base64::Engine;
use serde::{Deserialize, Serialize};

use crate::scenario::{Install, Run, Scenario, Source, Tier};
use crate::topology::Host;

/// `Step` in respray_lab/controller/workspace.py.
#[derive(Debug, Clone, Serialize)]
pub(crate) struct Request {
    pub args: Vec<String>,
    pub files: BTreeMap<String, String>,
    pub sources: Vec<String>,
    pub scenario: String,
    pub sample_vars: bool,
    pub without: Vec<String>,
    pub until: Option<String>,
    pub tree: String,
    pub collection: bool,
    pub stock: bool,
    pub mitogen: bool,
    pub speedups_off: Vec<String>,
    /// Set the variables that the real tier needs with this source.
    pub source: Option<Source>,
    pub real: bool,
    pub kube_versions: Vec<String>,
    /// From the step's `Survey`.
    pub overrides: String,
}

impl Request {
    pub fn new(scenario: &Scenario, run: &Run, tree: &str, stock: bool) -> Self {
        let encode = |content| base64::engine::general_purpose::STANDARD.encode(content);
        Self {
            args: run.args.clone(),
            files: run
                .inventory
                .without(&run.without)
                .iter()
                .map(|(name, content)| (name.clone(), encode(content)))
                .collect(),
            sources: run.inventory.sources.clone(),
            scenario: scenario.text.clone(),
            sample_vars: run.sample_vars,
            without: run.without.clone(),
            until: run.until.clone(),
            tree: tree.to_owned(),
            collection: scenario.install == Install::Collection,
            stock,
            mitogen: false,
            speedups_off: Vec::new(),
            source: None,
            real: scenario.kubernetes == Tier::Real,
            kube_versions: Vec::new(),
            overrides: String::new(),
        }
    }
}

/// A step's inventory as Ansible reads it: the answer of respray_lab/controller/survey.py.
#[derive(Debug, Clone, Deserialize)]
pub(crate) struct Survey {
    pub hosts: Vec<Host>,
    /// The names of `hosts`, and of those that `without` took out though the files list them.
    pub everyone: Vec<String>,
    pub groups: Vec<String>,
    pub limit: Option<String>,
    /// Of the hosts in their order, with their groups and variables, and of the scenario's `vars`.
    pub digest: String,
    /// `variables` and the blanked download checksums, as YAML.
    pub overrides: String,
    /// Those that respray sets.
    pub variables: serde_json::Map<String, serde_json::Value>,
    /// Why it cannot set them.
    pub objection: Option<String>,
    pub needs: Option<Needs>,
    pub wants: Option<Wants>,
}

/// What a step needs but for the real tier's files: the answer of
/// respray_lab/controller/program_versions.py.
#[derive(Debug, Clone, Deserialize)]
pub(crate) struct Wants {
    /// Each real program's name, its version, and its image's tag if it has one.
    pub programs: Vec<(String, String, String)>,
    /// The addresses of pods, then those of services.
    pub subnets: Vec<String>,
}

/// What a step needs on real nodes: the answer of respray_lab/controller/real_downloads.py.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct Needs {
    /// With no `v`.
    pub kube_version: String,
    pub known_versions: Vec<String>,
    /// URL to checksum.
    pub files: BTreeMap<String, String>,
    pub images: Vec<String>,
    pub pause: String,
    pub pods_subnet: Option<String>,
    /// The command, on a control plane.
    pub kubectl: Vec<String>,
}
