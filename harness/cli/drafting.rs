//! `respray new`.

use std::path::Path;

use url::Url;

use super::filing::{list, write_new};
use super::{Context, UPSTREAM, args, cases, exit};
use crate::cache::Cache;
use crate::error::{Error, Result};
use crate::intake::{self, Report, github};
use crate::scenario::tree::Tree;
use crate::scenario::{Definition, Scenario};
use crate::text;

/// `source` is a file or an address.
pub(super) fn read_issue(source: &str) -> Result<Report> {
    let mut report = if Url::parse(source).is_ok_and(|url| url.has_authority()) {
        let issue = github::fetch(source)?;
        let mut report = Report::from_text(&issue.body, &issue.comments);
        (report.title, report.url) = (issue.title, Some(source.to_owned()));
        report
    } else {
        Report::from_text(&text::read(Path::new(source), intake::MAX_BYTES)?, &[])
    };
    report.follow_gists();
    Ok(report)
}

/// `None` if it is of no use, or if kubespray is out of reach: a draft can do without it.
pub(super) async fn tree_for(context: &Context, report: &Report) -> Result<Option<Tree>> {
    if !report.needs_tree() {
        return Ok(None);
    }
    let reference = report.broken_ref()?;
    let read = async {
        let repository = context.repository(UPSTREAM, &Cache::from_env()?).await?;
        repository.tree(&repository.resolve(&reference).await?).await
    };
    match context.unless_interrupted(read).await {
        Err(Error::Interrupted) => Err(Error::Interrupted),
        Err(error) => {
            context.meter.err(&format!("warning: {error}"));
            Ok(None)
        }
        Ok(tree) => Ok(Some(tree)),
    }
}

pub(super) async fn new(context: &Context, args: args::New) -> Result<u8> {
    if let Some(case) = &args.case {
        return cases::new(context, case, args.reference.as_deref(), args.output.as_deref()).await;
    }
    let mut report = match (&args.issue, &args.inventory) {
        (Some(source), _) => read_issue(source)?,
        (None, inventory) => {
            let log = args.log.as_deref().map(|path| text::read(path, intake::MAX_BYTES));
            Report::from_parts(
                inventory.as_deref().unwrap_or(Path::new("")),
                &args.command.unwrap_or_default(),
                &log.transpose()?.unwrap_or_default(),
            )?
        }
    };
    report.reference = args.reference;
    let output = args.output.as_deref();
    let (draft, checked);
    if args.in_place {
        let folder = Path::new(".").join(output.and_then(Path::parent).unwrap_or(Path::new("")));
        draft = report.draft_in_place(&folder)?;
        checked = Scenario::parse(intake::NAME, &draft.text, Some(&folder));
    } else {
        let stem = output.and_then(Path::file_stem);
        report.folder = stem.map(|stem| format!("{}.files", stem.to_string_lossy()));
        report.tree = tree_for(context, &report).await?;
        draft = report.try_draft(args.keep_names)?;
        checked = Definition::parse(intake::NAME, &draft.text, draft.files.clone())
            .and_then(|definition| definition.check());
    }
    match output {
        Some(path) => write_new(context, path, draft.text.into_bytes(), draft.files)?,
        None if draft.files.is_empty() => context.meter.out(draft.text.trim_end()),
        None => {
            return Err(Error::Usage(
                "this scenario comes with files; say where they go with -o FILE".into(),
            ));
        }
    }
    list(context, "check what the report lacks", &draft.gaps);
    list(context, "replaced", &draft.replaced);
    // It is written all the same, since mending a line is less work than starting anew.
    checked.map(|_| exit::OK)
}
