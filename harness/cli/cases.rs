//! `respray list --cases` and `respray new --case`.

use std::path::Path;

use super::filing::write_new;
use super::{Context, UPSTREAM, exit};
use crate::cache::Cache;
use crate::error::Result;
use crate::scenario::tree::Tree;
use crate::scenario::{Expected, Files};
use crate::text;

/// The ref is the repository's default branch unless the user names one.
async fn tree(context: &Context, reference: Option<&str>) -> Result<(Tree, String)> {
    let repository = context.repository(UPSTREAM, &Cache::from_env()?).await?;
    let read = async {
        let revision = repository.resolve(reference.unwrap_or("HEAD")).await?;
        let name = reference.map_or_else(|| format!("{:.9}", revision.commit), str::to_owned);
        Ok((repository.tree(&revision).await?, name))
    };
    context.unless_interrupted(read).await
}

pub(super) async fn list(context: &Context, reference: Option<&str>) -> Result<u8> {
    let cases = tree(context, reference).await?.0.cases()?;
    let width = cases.iter().map(|case| case.name.len()).max().unwrap_or_default();
    for case in cases {
        let playbooks = case.playbooks();
        let playbooks = Vec::from_iter(playbooks.iter().map(|(args, _)| args[0].as_str()));
        let (name, hosts) = (case.name, text::count(case.layout.len(), "host"));
        let line = format!("{name:width$}  {hosts:7}  {}", playbooks.join(", "));
        context.meter.out(&text::printable(&line));
    }
    Ok(exit::OK)
}

pub(super) async fn new(
    context: &Context,
    name: &str,
    reference: Option<&str>,
    output: Option<&Path>,
) -> Result<u8> {
    let (tree, reference) = tree(context, reference).await?;
    let mut definition = tree.case(name)?.definition();
    definition.expect.insert(reference, Expected::Success);
    definition.check()?;
    match output {
        Some(path) => write_new(context, path, definition.to_yaml().into_bytes(), Files::new())?,
        None => context.meter.out(definition.to_yaml().trim_end()),
    }
    Ok(exit::OK)
}
