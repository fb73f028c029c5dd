//! Why respray could not do something, sorted by whose fault it is.

use std::fmt::Display;

/// The variant decides the exit status, and whether a bisect skips a commit or stops.
#[derive(Debug, Clone, thiserror::Error)]
pub enum Error {
    /// The command line or the scenario is wrong.
    #[error("{0}")]
    Usage(String),
    /// This commit cannot be judged: its toolchain, its setup, a call that is not modelled.
    #[error("{0}")]
    Commit(String),
    /// Docker, git, the disk or the network let respray down.
    #[error("{0}")]
    Machine(String),
    #[error("interrupted")]
    Interrupted,
}

pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Turns a library's error into one that says what respray was doing.
pub(crate) trait Context<T> {
    /// `doing` completes "cannot ...".
    fn machine(self, doing: impl Display) -> Result<T>;
    fn usage(self, doing: impl Display) -> Result<T>;
}

impl<T, E: std::error::Error> Context<T> for Result<T, E> {
    fn machine(self, doing: impl Display) -> Result<T> {
        self.map_err(|cause| Error::Machine(explain(doing, &cause)))
    }

    fn usage(self, doing: impl Display) -> Result<T> {
        self.map_err(|cause| Error::Usage(explain(doing, &cause)))
    }
}

fn explain(doing: impl Display, cause: &dyn std::error::Error) -> String {
    let mut text = format!("cannot {doing}");
    for cause in std::iter::successors(Some(cause), |cause| cause.source()) {
        let cause = cause.to_string();
        if !text.contains(&cause) {
            text = format!("{text}: {cause}");
        }
    }
    text
}
