//! kubespray's playbooks as text: where each task is, what leads to it, and what must be set for it
//! to run. This only guesses, and a trial shows what is so. Pure.

mod conditions;
mod outline;
mod routes;
mod templates;
mod terms;
#[cfg(test)]
mod tests;

pub(crate) use conditions::{Demands, Solver};
pub(crate) use outline::{Entry, Kind, Outline, role_of};
pub(crate) use routes::Route;
pub(crate) use templates::guards_of_lines;
pub(crate) use terms::terms_of;

/// Without this setting, kubespray hides why some tasks fail, such as a download.
pub(crate) const SHOWS_CAUSES: &str = "unsafe_show_logs";
