//! Readers of trials: the terminal, JUnit, Markdown, HTML and bundles.

pub mod comparison;
pub mod junit;
pub mod meter;
pub mod terminal;
