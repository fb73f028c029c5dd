//! What respray is doing now, for whoever shows it.

use std::sync::Arc;

/// A stage that begins with this stays in sight.
pub(crate) const WARNING: &str = "warning: ";

#[derive(Debug, Clone, Copy)]
pub enum Activity<'a> {
    /// A new part of the work, such as a step or an image.
    Stage(&'a str),
    /// What that part is at, such as a task.
    Detail(&'a str),
}

#[derive(Clone)]
pub struct Progress(Arc<dyn Fn(Activity) + Send + Sync>);

impl Progress {
    pub fn new(show: impl Fn(Activity) + Send + Sync + 'static) -> Self {
        Self(Arc::new(show))
    }

    pub fn silent() -> Self {
        Self::new(|_| {})
    }

    pub(crate) fn stage(&self, text: &str) {
        (self.0)(Activity::Stage(text));
    }

    pub(crate) fn detail(&self, text: &str) {
        (self.0)(Activity::Detail(text));
    }
}
