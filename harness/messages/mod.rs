//! Every message between respray and the programs that it runs in a lab.
//!
//! These are the only definitions. respray_lab/common/messages.py is generated from them, and mypy
//! checks the programs against that. A message that lacks a field is an error, so an `Option` that
//! respray reads has `deserialize_with`: without it, serde takes a missing one for `None`.

mod controller;
mod depot;
mod gateway;
mod node;
#[cfg(test)]
mod python;
mod reading;
mod sources;

use std::collections::BTreeMap;

pub(crate) use controller::{Limit, Message, Needs, Request, Survey, SurveyAnswer, Wants};
pub use depot::Program;
pub(crate) use depot::{Delivery, DepotContents, Order, RealPrograms};
pub(crate) use gateway::{GatewayConfig, GatewayReady, GatewayState, LabSettings};
pub(crate) use node::{Down, Inspection, InspectionAnswer, NodeConfig, NodeSnapshot, NodeState};
pub(crate) use reading::{Reading, ReadingAnswer};
pub(crate) use sources::Sources;

/// What the nodes and the gateway answered at one moment.
#[derive(Debug, Default)]
pub(crate) struct LabState {
    pub nodes: BTreeMap<String, NodeState>,
    pub gateway: GatewayState,
}
