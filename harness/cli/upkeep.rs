//! The commands that run no trial: `check`, `list`, `shell` and `clean`.

use std::time::{Duration, UNIX_EPOCH};

use super::{Context, exit};
use crate::cache::Cache;
use crate::error::{Context as _, Error, Result};
use crate::lab::Engine;
use crate::scenario::Scenario;
use crate::text;

/// All that respray creates in the cache, which may be a folder with other things in it.
const CACHE_FOLDERS: [&str; 4] = ["bisect", "checkpoints", "repositories", "runs"];

pub(super) fn check(context: &Context, names: &[String]) -> Result<u8> {
    let mut status = exit::OK;
    for name in names {
        match Scenario::find(name) {
            Ok(scenario) => {
                for warning in scenario.warnings() {
                    context.meter.err(&format!("warning: {name}: {warning}"));
                }
                context.meter.out(&text::printable(&format!("ok {name}")));
            }
            Err(error) => {
                context.meter.err(&format!("error: {error}"));
                status = exit::USAGE;
            }
        }
    }
    Ok(status)
}

pub(super) fn list(context: &Context, markdown: bool) -> Result<u8> {
    let names = Scenario::built_in_names();
    let width = names.iter().map(|name| name.len()).max().unwrap_or_default();
    if markdown {
        context.meter.out("| scenario | report | ref | outcome |\n| --- | --- | --- | --- |");
    }
    for name in names {
        let scenario = Scenario::find(name)?;
        if !markdown {
            context.meter.out(&format!("{name:width$}  {}", scenario.title.unwrap_or_default()));
            continue;
        }
        let report = scenario.issue.map(|url| format!("[report]({url})")).unwrap_or_default();
        let mut first_columns = format!("[{name}](../scenarios/{name}.yml) | {report}");
        for (reference, expected) in &scenario.expect {
            context.meter.out(&format!("| {first_columns} | `{reference}` | {expected} |"));
            first_columns = "|".into();
        }
    }
    Ok(exit::OK)
}

pub(super) async fn list_labs(context: &Context) -> Result<u8> {
    for lab in Engine::connect(&Cache::from_env()?).await?.kept_labs().await? {
        let created = UNIX_EPOCH + Duration::from_secs(lab.created.unsigned_abs());
        let created = humantime::format_rfc3339_seconds(created);
        let hosts = Vec::from_iter(lab.hosts.into_keys()).join(", ");
        let line = format!("{:.8}  {created}  {}  {hosts}", lab.id, lab.trial);
        context.meter.out(&text::printable(&line));
    }
    Ok(exit::OK)
}

pub(super) async fn shell(lab: Option<&str>, host: &str, command: &[String]) -> Result<u8> {
    Engine::connect(&Cache::from_env()?).await?.kept_lab(lab).await?.enter(host, command).await
}

pub(super) async fn clean_lab(context: &Context, name: &str) -> Result<u8> {
    let engine = Engine::connect(&Cache::from_env()?).await?;
    let lab = engine.kept_lab(Some(name)).await?;
    engine.remove_lab(&lab.id).await?;
    context.meter.out(&text::printable(&format!("removed {:.8} {}", lab.id, lab.trial)));
    Ok(exit::OK)
}

pub(super) async fn clean(context: &Context, all: bool) -> Result<u8> {
    let cache = Cache::from_env()?;
    let engine = Engine::connect(&cache).await?;
    engine.sweep(true).await?;
    context.meter.out("removed the labs that no running respray owns");
    if !all {
        return Ok(exit::OK);
    }
    if engine.has_company()? {
        return Err(Error::Machine(
            "another respray is using the images and the cache; let it end first".into(),
        ));
    }
    context.meter.out(&format!("removed {} images", engine.remove_images().await?));
    if engine.remove_toolchains().await {
        context.meter.out("removed the toolchains");
    }
    if engine.remove_depot().await {
        context.meter.out("removed the real programs, images and packages");
    }
    for name in CACHE_FOLDERS {
        let path = cache.folder(name)?;
        std::fs::remove_dir_all(&path).machine(format_args!("remove {}", path.display()))?;
    }
    context.meter.out(&format!("emptied {}", cache.root().display()));
    Ok(exit::OK)
}
