//! What respray asks of Ansible on the controller, and what it hears back.

mod events;
pub(crate) mod request;

pub use events::{Event, Recap, Status, TaskResult, Versions};
