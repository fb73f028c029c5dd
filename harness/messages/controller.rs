//! What the programs of respray_lab/controller are given, and what they answer.

use std::collections::BTreeMap;

use base64::Engine;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::Sources;
use crate::ansible::{self, Recap, Status, TaskResult, Versions};
use crate::scenario::{Install, Os, Run, Scenario, Source, Tier};
use crate::topology::Host;

/// A `run` step, for survey.py, workspace.py and launch.py.
#[derive(Debug, Clone, Serialize, JsonSchema)]
pub(crate) struct Request {
    pub args: Vec<String>,
    pub files: BTreeMap<String, String>,
    pub sources: Vec<String>,
    pub scenario: String,
    pub sample_vars: bool,
    pub without: Vec<String>,
    /// A regular expression for the names of the task.
    pub until: Option<String>,
    /// The folder of its tree, below /kubespray.
    pub tree: String,
    /// Note what the playbook sees of the tree, for a `Reading`.
    pub notes_reads: bool,
    pub collection: bool,
    pub os: Os,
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
            until: run.until.as_deref().map(ansible::task_pattern),
            tree: tree.to_owned(),
            notes_reads: false,
            collection: scenario.install == Install::Collection,
            os: scenario.os,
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

/// What survey.py answers.
#[derive(Deserialize, JsonSchema)]
pub(crate) enum SurveyAnswer {
    Read(Box<Survey>),
    /// Ansible's complaint about the command line or the inventory.
    Refused(String),
}

/// A step's inventory as Ansible reads it.
#[derive(Debug, Clone, Deserialize, JsonSchema)]
pub(crate) struct Survey {
    pub hosts: Vec<Host>,
    /// The names of `hosts`, and of those that `without` took out though the files list them.
    pub everyone: Vec<String>,
    pub groups: Vec<String>,
    #[serde(deserialize_with = "Option::deserialize")]
    pub limit: Option<String>,
    /// Of the hosts in their order, with their groups and variables, and of the scenario's `vars`.
    pub digest: String,
    /// `variables` and the blanked download checksums, as YAML.
    pub overrides: String,
    /// Those that respray sets.
    pub variables: serde_json::Map<String, serde_json::Value>,
    /// Why it cannot set them.
    #[serde(deserialize_with = "Option::deserialize")]
    pub objection: Option<String>,
    #[serde(deserialize_with = "Option::deserialize")]
    pub needs: Option<Needs>,
    pub wants: Wants,
}

/// What a step needs in either tier.
#[derive(Debug, Clone, Deserialize, JsonSchema)]
pub(crate) struct Wants {
    /// Each real program's name, its version, and its image's tag if it has one.
    pub programs: Vec<(String, String, String)>,
    /// The addresses of pods, then those of services.
    pub subnets: Vec<String>,
    /// The kubelet's feature gates that the commit sets by itself.
    pub feature_gates: Vec<String>,
    pub sources: Sources,
    pub limits: Vec<Limit>,
}

/// A setting that asks for what the lab cannot do.
#[derive(Debug, Clone, PartialEq, Eq, Deserialize, JsonSchema)]
pub(crate) struct Limit {
    pub variable: String,
    pub reason: String,
    pub way_out: String,
    /// A part of the name of each task that fails for it. Empty if the gateway tells.
    pub task: String,
    /// The step cannot pass, since it always comes to that task.
    pub is_certain: bool,
}

/// What a step needs on real nodes.
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub(crate) struct Needs {
    /// With no `v`.
    pub kube_version: String,
    pub known_versions: Vec<String>,
    /// URL to checksum.
    pub files: BTreeMap<String, String>,
    pub images: Vec<String>,
    pub pause: String,
    #[serde(deserialize_with = "Option::deserialize")]
    pub pods_subnet: Option<String>,
    /// The command, on a control plane.
    pub kubectl: Vec<String>,
}

/// One line of what launch.py sends while a playbook runs.
#[derive(Debug, Clone, Deserialize, JsonSchema)]
#[serde(tag = "event", rename_all = "kebab-case")]
pub(crate) enum Message {
    Start(Versions),
    /// Ansible has accepted its arguments and the inventory, and turns to the playbooks.
    Loaded,
    Task {
        name: String,
    },
    Result(#[serde(with = "SentResult")] TaskResult),
    /// What Ansible prints after `ERROR!`.
    Error {
        message: String,
    },
    /// This and the next two are the causes of the same names.
    TaskPrompts {
        task: String,
    },
    PlayPrompts {
        variable: String,
    },
    TaskCrashed {
        task: String,
        detail: String,
    },
    /// The step's `until` task has run, and Ansible ends here.
    Until,
    Recap {
        hosts: Recap,
    },
}

/// A stored result may leave out what is empty, and one that is sent may not. The compiler holds
/// these fields to those of `TaskResult`.
#[derive(Deserialize, JsonSchema)]
#[serde(remote = "TaskResult")]
struct SentResult {
    task: String,
    host: String,
    status: Status,
    message: String,
    source: String,
    targets: Vec<String>,
    on_node: bool,
    ignored: bool,
}
