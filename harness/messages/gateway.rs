//! What the programs of respray_lab/gateway are given, and what they answer.

use std::net::IpAddr;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::RealPrograms;
use super::depot::DepotIndex;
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
pub(crate) struct Credentials {
    pub ca: String,
    pub private_key: String,
    pub public_key: String,
}

/// A connection that the gateway did not take. refusals.py answers with a list of these.
#[derive(Debug, Deserialize, JsonSchema)]
pub(crate) struct Refusal {
    pub address: IpAddr,
    pub port: u16,
    /// The address is a pod's or a service's, which the control plane tries all the time.
    pub workload: bool,
    /// Seconds before the answer.
    pub age: f64,
}
