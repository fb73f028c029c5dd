//! respray turns a kubespray bug report into a test.
//!
//! It starts one SSH-enabled container for each host of a [`Scenario`], runs the real kubespray at
//! any commit against them, and says whether that succeeded or failed with exactly the known error.
//!
//! Load a scenario, [`run`] it at a ref, and read the [`Record`]:
//!
//! ```no_run
//! let scenario = respray::Scenario::find("proxy-before-facts")?;
//! let record = respray::run(&scenario, "v2.24.0")?;
//! assert_eq!(record.outcome, respray::Outcome::KnownError, "{record}");
//! # Ok::<(), respray::Error>(())
//! ```
//!
//! A scenario can come from text too, and a mistake is named with its line:
//!
//! ```
//! let text = "inventory: node1 ip=10.0.0.1\nsteps:\n  - run: cluster.yml\n";
//! assert_eq!(respray::Scenario::parse("mine", text, None)?.steps.len(), 1);
//!
//! let mistake = respray::Scenario::parse("mine", &text.replace("steps", "stepz"), None);
//! assert!(mistake.unwrap_err().to_string().starts_with("mine:2:"));
//! # Ok::<(), respray::Error>(())
//! ```
//!
//! [`run_with`] takes [`Settings`] and gives each [`Event`]. [`Saved`] opens a finished trial's
//! folder. [`suite::main`] makes a `cargo test` test of each `expect` entry in a folder.

// respray uses its own modules, which are deprecated only for other crates.
#![allow(deprecated)]

pub mod ansible;
mod api;
mod archive;
mod changes;
mod error;
mod http;
mod hunt;
mod interrupt;
mod messages;
mod playbooks;
mod privacy;
mod released;
mod review;
pub mod scenario;
mod shrink;
pub mod suite;
mod text;
mod triage;
pub mod trial;
pub mod verdict;
mod written;

pub use api::{Settings, run, run_with};
pub use error::{Error, Result};
pub use scenario::Scenario;
pub use trial::{Event, Record, Saved};
pub use verdict::{Cause, Outcome};

// Version 0.1.0 made these public. They keep working, and are no part of the API.
#[doc(hidden)]
#[deprecated = "run `respray bisect --json`"]
pub mod bisect;
#[doc(hidden)]
#[deprecated = "use `respray::run`"]
pub mod cache;
#[doc(hidden)]
#[deprecated = "run the `respray` program"]
pub mod cli;
#[doc(hidden)]
#[deprecated = "run `respray new`"]
pub mod intake;
#[doc(hidden)]
#[deprecated = "use `respray::run`"]
pub mod kubespray;
#[doc(hidden)]
#[deprecated = "use `respray::run`"]
pub mod lab;
#[doc(hidden)]
#[deprecated = "read `respray::Event`s through `respray::run_with`"]
pub mod progress;
#[doc(hidden)]
#[deprecated = "print the `respray::Record`, or run `respray report`"]
pub mod report;
#[doc(hidden)]
#[deprecated = "use `respray::run`"]
pub mod topology;
