//! `respray report`.

use std::path::{Path, PathBuf};

use super::args::{self, Format};
use super::{Context, exit};
use crate::bisect::Answer;
use crate::cache::Cache;
use crate::error::{Error, Result};
use crate::report::{bundle, html, markdown};
use crate::scenario::{Files, write};
use crate::trial::Saved;

pub(super) fn list(context: &Context, heading: &str, items: &[String]) {
    if !items.is_empty() {
        context.meter.err(&format!("{heading}:\n  {}", items.join("\n  ")));
    }
}

/// Writes a file and those that go `beside` it, or none if any is there already.
pub(super) fn write_new(
    context: &Context,
    path: &Path,
    content: Vec<u8>,
    beside: Files,
) -> Result<()> {
    // The process is about to end, and would leave some of the files.
    if context.interrupt.is_cancelled() {
        return Err(Error::Interrupted);
    }
    write::beside(path, content, beside)
}

/// The run's folder, which is the last one's unless it is given, and its trials in their order.
pub(super) fn trials_of(run: Option<PathBuf>) -> Result<(PathBuf, Vec<Saved>)> {
    let folder = match run {
        Some(folder) => folder,
        None => Saved::latest_run(&Cache::from_env()?).ok_or_else(|| {
            Error::Usage("there is no run to report on; run a scenario first".into())
        })?,
    };
    let mut all = Saved::all_in(&folder)?;
    // Differences lead from the first trial of a scenario, and a review's base may have begun later.
    all.sort_by_key(|saved| (!saved.details.is_base, saved.details.number));
    Ok((folder, all))
}

pub(super) fn report(context: &Context, args: args::Report) -> Result<u8> {
    let (folder, mut all) = trials_of(args.run)?;
    let bisect: Option<Answer> = std::fs::read(folder.join(crate::bisect::FILE))
        .ok()
        .and_then(|json| serde_json::from_slice(&json).ok());
    if let Some(answer) = bisect.as_ref().filter(|answer| {
        !answer.proof.is_empty() && answer.proof.iter().all(|record| record.dir.is_dir())
    }) {
        all = answer.proof.iter().map(|record| Saved::open(&record.dir)).collect::<Result<_>>()?;
    }
    // The folder may have been moved, and a summary finds a record's secrets through it.
    all.iter_mut().for_each(|saved| saved.record.dir.clone_from(&saved.folder));
    let Some(subject) = all.iter().find(|saved| saved.record.failure.is_some()).or(all.first())
    else {
        return Err(Error::Usage(format!(
            "{} holds no finished trial; name the folder that a run gave as its evidence",
            folder.display()
        )));
    };
    let replaced = match &args.bundle {
        Some(path) => {
            let (archive, replaced) = bundle::pack(subject)?;
            write_new(context, path, archive, Files::new())?;
            context.meter.err(&format!("bundled {} in {}", subject.record.name(), path.display()));
            replaced
        }
        None => Vec::new(),
    };
    let (text, replaced) = match args.format {
        Some(Format::Html) => html::render(&all, bisect.as_ref())?,
        Some(Format::Summary) => (
            markdown::summary(&all.iter().map(|saved| saved.record.clone()).collect::<Vec<_>>()),
            replaced,
        ),
        None if args.bundle.is_some() => (String::new(), replaced),
        None | Some(Format::Markdown) => markdown::render(subject, bisect.as_ref())?,
    };
    if !text.is_empty() {
        context.meter.out(text.trim_end());
    }
    list(context, "replaced", &replaced);
    Ok(exit::OK)
}
