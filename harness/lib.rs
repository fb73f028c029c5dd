//! respray turns a kubespray bug report into a test.
//!
//! It starts one SSH-enabled container for each host of a [`scenario::Scenario`], runs the real
//! kubespray at any commit against them, and says whether that succeeded or failed with exactly
//! the known error. A crate with its own scenarios needs only [`suite::main`].

pub mod ansible;
pub mod bisect;
pub mod cache;
pub mod cli;
mod error;
mod http;
pub mod intake;
pub mod kubespray;
pub mod lab;
mod privacy;
pub mod progress;
pub mod report;
pub mod scenario;
pub mod suite;
mod text;
pub mod topology;
pub mod trial;
pub mod verdict;
mod written;

pub use error::{Error, Result};
