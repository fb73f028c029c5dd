//! Replacing what is private in a text. Only values change: no variable is dropped or added.

mod names;
mod secrets;

pub(crate) use names::Names;
pub(crate) use secrets::Secrets;
