//! Folding an inventory's files into the scenario's own, as far as that changes no variable.

use indexmap::IndexSet;
use regex::regex;

use super::{Site, sample, variables};
use crate::error::Result;
use crate::privacy::MARK;
use crate::scenario::arguments::at_file;
use crate::scenario::definition::Inventory;
use crate::scenario::inventory::is_vault;
use crate::scenario::tree::Tree;
use crate::scenario::{Definition, Hosts, Value};

impl Site {
    /// `definition` is that of `attach_to` without its secrets. Returns what the user should check.
    pub fn fold(
        &self,
        definition: &mut Definition,
        folder: &str,
        tree: Option<&Tree>,
    ) -> Result<Vec<String>> {
        let inventory = format!("{folder}/inventory/");
        definition.vars = variables::of_groups(&definition.files, &inventory)?;
        let mut gaps = self.vault_gaps(definition, tree);
        let comparison = match tree {
            Some(tree) => sample::compare(&self.group_variables()?, &self.set_in_sources()?, tree),
            None => sample::Comparison::default(),
        };
        definition.sample_vars = (!comparison.starts_from_sample).then_some(false);
        for own in definition.vars.values_mut() {
            own.retain(|name, _| !comparison.same.contains(name));
        }
        definition.vars.retain(|_, own| !own.is_empty());
        if tree.is_none() && !definition.vars.is_empty() {
            gaps.push("the commit's sample was not at hand, so no variable is left out".into());
        }
        self.fold_hosts(definition, &inventory)?;
        fold_arguments(definition)?;
        Ok(gaps)
    }

    /// Gives a value to each variable that is used, and that only a closed vault can have set.
    fn vault_gaps(&self, definition: &mut Definition, tree: Option<&Tree>) -> Vec<String> {
        let is_opened = |(name, content): &(&String, &Vec<u8>)| {
            self.plain.contains_key(*name) && is_vault(&String::from_utf8_lossy(content))
        };
        let opened = self.files.iter().filter(is_opened);
        let mut gaps: Vec<_> = opened
            .map(|(name, _)| format!("{name} is encrypted, so its values are made up"))
            .collect();
        if self.closed.is_empty() {
            return gaps;
        }
        let text: String = self.plain.values().map(|all| String::from_utf8_lossy(all)).collect();
        let text = regex!(r"(?m)^\s*#.*").replace_all(&text, "");
        let is_set_elsewhere = |name: &str| {
            let is_own = crate::text::regex(&format!(r"\b{name}\s*[:=]")).is_match(&text);
            is_own
                || match tree {
                    Some(tree) => tree.code().any(|code| code.contains(name)),
                    None => !name.contains("vault"),
                }
        };
        let used = regex!(r"\{\{-?\s*([A-Za-z_]\w*)\s*[|.\[}~+-]").captures_iter(&text);
        let used: IndexSet<_> = used.filter_map(|found| Some(found.get(1)?.as_str())).collect();
        let mut missing = Vec::new();
        for name in used.into_iter().filter(|name| !is_set_elsewhere(name)) {
            definition.set_variable("all", name, MARK);
            missing.push(name);
        }
        let stand_in = match missing.is_empty() {
            true => String::new(),
            false => format!(", and {MARK} stands in for {}", missing.join(", ")),
        };
        gaps.extend(self.closed.iter().map(|name| {
            format!("{name} is encrypted and no --vault-password-file opens it, so it is left out{stand_in}")
        }));
        gaps
    }

    /// Each host's variables go into the list of hosts, and a list that stands alone into the scenario.
    fn fold_hosts(&self, definition: &mut Definition, inventory: &str) -> Result<()> {
        let mut files = std::mem::take(&mut definition.files);
        let mut lists = Vec::new();
        for name in self.sources.iter().map(|name| format!("{inventory}{name}")) {
            let text = files.remove(&name).unwrap_or_default();
            lists.push((
                Hosts::parse(&name, &String::from_utf8_lossy(&text))?.without_comments(),
                name,
            ));
        }
        let hosts = lists.iter().flat_map(|(list, _)| list.names()).chain(["localhost".into()]);
        for host in hosts.collect::<IndexSet<_>>() {
            let path = format!("{inventory}host_vars/{host}");
            let mut own = variables::of_owner(&files, &path)?;
            if let [(list, _)] = &mut lists[..] {
                own.retain(|name, value| list.set_variable(&host, name, value.clone()).is_err());
            }
            if !own.is_empty() {
                definition.files.insert(path, Value::map(own).to_string().into_bytes());
            }
        }
        // The sample comes with patches for kubeadm that nothing uses.
        let scenario = definition.to_yaml();
        let uses_patches = scenario.contains("patches");
        let is_needed = |name: &String| match name.strip_prefix(inventory) {
            Some(own) => {
                !variables::is_vars_file(own) && (uses_patches || !own.starts_with("patches/"))
            }
            None => true,
        };
        definition.files.extend(files.into_iter().filter(|(name, _)| is_needed(name)));
        match &lists[..] {
            [(list, _)] if !definition.files.keys().any(|name| name.starts_with(inventory)) => {
                definition.inventory = Inventory::Text(format!("{}\n", list.to_string().trim()));
            }
            _ => {
                let lists =
                    lists.into_iter().map(|(list, name)| (name, list.to_string().into_bytes()));
                definition.files.extend(lists);
            }
        }
        Ok(())
    }
}

/// `-e @file` becomes `-e JSON`, and a file that no command names any more goes.
fn fold_arguments(definition: &mut Definition) -> Result<()> {
    let mut files = std::mem::take(&mut definition.files);
    let mut folded = Vec::new();
    for run in definition.runs_mut() {
        let mut args = run.args()?;
        for word in &mut args {
            let Some((name, content)) = at_file(word).and_then(|name| files.get_key_value(name))
            else {
                continue;
            };
            if let Some(json) = Value::map(variables::read(name, content)?).to_json() {
                *word = word.replace(&format!("@{name}"), &json.to_string());
                folded.push(name.clone());
            }
        }
        if args != run.args()? {
            run.set_args(&args);
        }
    }
    files.retain(|name, _| !folded.contains(name));
    definition.files = files;
    Ok(())
}
