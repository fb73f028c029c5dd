//! What the programs of respray_lab/gateway are given, and what they answer.

use std::net::IpAddr;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::depot::DepotIndex;
use super::{RealPrograms, Sources};
use crate::topology::Topology;

/// What a lab has beyond its topology. The gateway and each node keep it in a file.
#[derive(Default, Serialize, JsonSchema)]
pub(crate) struct LabSettings {
    /// Only the real tier has one.
    pub depot: Option<DepotIndex>,
    /// The lab gives pods a network with these addresses.
    pub pods_subnet: Option<String>,
    /// The addresses of pods, then those of services.
    pub cluster_subnets: Vec<String>,
    /// The kubelet's feature gates that the commits set by themselves.
    pub feature_gates: Vec<String>,
    /// One for each `run` step.
    pub sources: Vec<Sources>,
    /// Files and charts may come from upstream.
    pub asks_upstream: bool,
    #[serde(flatten)]
    pub supply: RealPrograms,
}

/// What main.py reads.
#[derive(Serialize, JsonSchema)]
pub(crate) struct GatewayConfig<'a> {
    #[serde(flatten)]
    pub topology: &'a Topology,
    #[serde(flatten)]
    pub settings: &'a LabSettings,
}

/// What main.py answers, once it listens.
#[derive(Deserialize, JsonSchema)]
pub(crate) struct GatewayReady {
    pub ca: String,
    pub private_key: String,
    pub public_key: String,
    /// For the courier: what the steps will download and the depot does not hold yet.
    pub errands: Vec<String>,
}

/// What state.py answers.
#[derive(Debug, Default, Deserialize, JsonSchema)]
pub(crate) struct GatewayState {
    pub refusals: Vec<Refusal>,
    /// Each real file or chart that it has served, with where that is from.
    pub real: Vec<String>,
    pub stand_ins: Vec<String>,
    /// Those of `stand_ins` that hold nothing of what the real ones do.
    pub placeholders: Vec<String>,
}

/// A connection that the gateway did not take.
#[derive(Debug, Deserialize, JsonSchema)]
pub(crate) struct Refusal {
    pub address: IpAddr,
    pub port: u16,
    /// The address is a pod's or a service's, which the control plane tries all the time.
    pub workload: bool,
    /// Seconds before the answer.
    pub age: f64,
}
