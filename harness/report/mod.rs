//! Readers of trials: the terminal, JUnit, Markdown, HTML and bundles.

pub(crate) mod agreement;
pub mod bundle;
pub mod comparison;
pub mod html;
pub mod junit;
pub mod markdown;
pub mod meter;
mod public;
pub(crate) mod reply;
pub(crate) mod shrinking;
pub mod terminal;
mod vouching;
