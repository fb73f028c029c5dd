//! `group_vars` and `host_vars`, found and combined as Ansible's `host_group_vars` plugin does.

use std::path::Path;

use indexmap::{IndexMap, IndexSet};
use regex::regex;

use crate::error::{Error, Result};
use crate::scenario::definition::Variables;
use crate::scenario::{Data, Files, Value};

pub(super) fn is_vars_file(name: &str) -> bool {
    name.starts_with("group_vars/") || name.starts_with("host_vars/")
}

/// Most of the sample's files have only comments.
pub(super) fn is_empty_file(name: &str, content: &[u8]) -> bool {
    is_vars_file(name) && read(name, content).is_ok_and(|variables| variables.is_empty())
}

/// Each group's variables. `inventory` is the start of the paths in `files`.
pub(super) fn of_groups(files: &Files, inventory: &str) -> Result<IndexMap<String, Variables>> {
    let folder = format!("{inventory}group_vars/");
    let owner = regex!(r"^(\w[\w.-]*?)(?:\.ya?ml|\.json)?(?:/|$)");
    let below = files.keys().filter_map(|name| name.strip_prefix(&folder));
    let groups: IndexSet<_> =
        below.filter_map(|name| Some(owner.captures(name)?[1].to_owned())).collect();
    // Such a name is a backup's, as in `all.yml.orig`.
    let groups = groups.into_iter().filter(|group| !regex!(r"\.(ya?ml|json)\.").is_match(group));
    groups.map(|group| Ok((group.clone(), of_owner(files, &format!("{folder}{group}"))?))).collect()
}

/// The variables at a path such as `host_vars/node1`.
pub(super) fn of_owner(files: &Files, path: &str) -> Result<Variables> {
    let mut variables = Variables::new();
    for name in files_of(files, path) {
        variables.extend(read(name, &files[name])?);
    }
    Ok(variables)
}

/// Ansible reads only the first of `x`, `x.yml`, `x.yaml` and `x.json`, and each may be a folder.
fn files_of<'a>(files: &'a Files, path: &str) -> Vec<&'a String> {
    let is_read = regex!(r"^$|^(/[^./]+)*/([^./]*[^./~]|[^./][^/]*\.(ya?ml|json))$");
    for ending in ["", ".yml", ".yaml", ".json"] {
        let start = format!("{path}{ending}");
        let own = files.keys().filter(|name| Path::new(name).starts_with(&start));
        let mut own: Vec<_> = own.collect();
        if !own.is_empty() {
            own.retain(|name| is_read.is_match(&name[start.len()..]));
            own.sort_by_key(|name| Path::new(*name));
            return own;
        }
    }
    Vec::new()
}

pub(super) fn read(name: &str, content: &[u8]) -> Result<Variables> {
    let file = String::from_utf8_lossy(content).parse::<Value>();
    match file.map_err(|error| Error::Usage(format!("{name}: {error}")))? {
        file @ Value { data: Data::Map(_), .. } => Ok(entries(&file)),
        file if file == Value::null() => Ok(Variables::new()),
        _ => Err(Error::Usage(format!("{name} is no mapping of variables"))),
    }
}

/// A mapping's entries, with those behind a merge key.
fn entries(mapping: &Value) -> Variables {
    let mut all = match mapping.get("<<") {
        Some(Value { data: Data::List(items), .. }) => {
            items.iter().rev().flat_map(entries).collect()
        }
        Some(merged) => entries(merged),
        None => Variables::new(),
    };
    let own = mapping.entries().filter(|(name, _)| *name != "<<");
    all.extend(own.map(|(name, value)| (name.to_owned(), value.clone())));
    all
}
