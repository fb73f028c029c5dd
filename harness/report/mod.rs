//! Readers of trials: the terminal, JUnit, Markdown, HTML and bundles.

pub(crate) mod agreement;
pub mod bundle;
pub(crate) mod changes;
pub mod comparison;
pub mod html;
pub(crate) mod hunting;
pub mod junit;
pub mod markdown;
pub mod meter;
mod public;
pub(crate) mod reply;
pub(crate) mod review;
pub(crate) mod shrinking;
pub mod terminal;
mod vouching;
