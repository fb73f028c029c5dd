//! Finding the variables under `vars` that an inventory's own files win over.
//!
//! `vars` are group variables. So those of `all` lose to any other group's, and all lose to a host's.

use indexmap::IndexSet;
use regex::regex;

use super::{Hosts, Inventory, Scenario, Step, Value};
use crate::text;

/// A variable as a file of the inventory sets it.
struct Rival<'a> {
    file: &'a str,
    /// `None` for a host's own.
    group: Option<String>,
    name: String,
    /// `None` if it is not known.
    value: Option<Value>,
}

impl Scenario {
    /// What the scenario may do otherwise than its author means, each in a sentence.
    pub fn warnings(&self) -> Vec<String> {
        let Ok(definition) = self.definition() else { return Vec::new() };
        let runs =
            self.all_steps().filter_map(Step::as_run).filter(|_| !self.var_groups.is_empty());
        let mut warnings = IndexSet::new();
        for rival in runs.flat_map(|run| rivals(&run.inventory)) {
            let set_for = |group: &str| definition.vars.get(group)?.get(&rival.name);
            let (loser, advice) = match &rival.group {
                // Within one group, the scenario's own come last and win.
                Some(group) if group == "all" || set_for(group).is_some() => continue,
                Some(group) => ("all", format!("set it under `vars.{group}`")),
                None => {
                    let mut groups = definition.vars.keys();
                    let Some(group) = groups.find(|group| set_for(group).is_some()) else {
                        continue;
                    };
                    (group.as_str(), "change it there, or pass it with `-e`".to_owned())
                }
            };
            if set_for(loser).is_some_and(|own| Some(own) != rival.value.as_ref()) {
                let Rival { file, name, .. } = rival;
                warnings.insert(format!("`vars.{loser}.{name}` loses to {file}; {advice}"));
            }
        }
        warnings.into_iter().collect()
    }
}

fn rivals(inventory: &Inventory) -> Vec<Rival<'_>> {
    let mut found = Vec::new();
    let (mut hosts, mut groups) = (IndexSet::new(), IndexSet::from(["k8s_cluster".to_owned()]));
    let read = |file: &str| text::decode(&inventory.files[file], file).unwrap_or_default();
    for file in &inventory.sources {
        let Ok(listed) = Hosts::parse(file, &read(file)) else { continue };
        let file = if file == super::inventory::TEXT_NAME { "the inventory" } else { file };
        let rival = |name| Rival { file, group: None, name, value: None };
        // A group's variables in the list of hosts are weaker than any `group_vars`.
        for host in listed.names() {
            found.extend(listed.variables(&host).into_iter().map(rival));
            hosts.insert(host);
        }
        groups.extend(listed.groups());
    }
    for file in inventory.files.keys() {
        let place = regex!(r"^(group|host)_vars/([^/]+?)(/.*|\.ya?ml|\.json)?$").captures(file);
        let Some(place) = place else { continue };
        let (is_group, owner) = (&place[1] == "group", &place[2]);
        if !if is_group { &groups } else { &hosts }.contains(owner) {
            continue;
        }
        for (name, value) in read(file).parse::<Value>().iter().flat_map(Value::entries) {
            let group = is_group.then(|| owner.to_owned());
            found.push(Rival { file, group, name: name.to_owned(), value: Some(value.clone()) });
        }
    }
    found
}

#[cfg(test)]
mod tests {
    use rstest::rstest;

    use super::*;

    #[rstest]
    #[case("all: {mode: a}", "group_vars/k8s_cluster/k8s.yml", "under `vars.k8s_cluster`")]
    #[case("all: {mode: a}", "group_vars/gpu", "under `vars.gpu`")]
    #[case("gpu: {mode: a}", "host_vars/n1.yml", "with `-e`")]
    #[case("all: {mode: b}", "group_vars/k8s_cluster/k8s.yml", "")]
    #[case("all: {mode: a}", "group_vars/all/all.yml", "")]
    #[case("all: {mode: a}", "group_vars/nobody.yml", "")]
    #[case("all: {mode: a}, gpu: {mode: a}", "group_vars/gpu.yml", "")]
    fn a_file_that_wins_is_named(#[case] vars: &str, #[case] file: &str, #[case] advice: &str) {
        let text = format!("inventory: {{path: site}}\nvars: {{{vars}}}\nsteps: [run: a.yml]\n");
        let files = [("hosts.ini", "[gpu]\nn1\n"), (file, "mode: b\n")];
        let files = files.map(|(name, text)| (format!("site/{name}"), text.into()));
        let warnings = Scenario::parse_with("s", &text, &files.into()).unwrap().warnings();
        assert_eq!(warnings.len(), usize::from(!advice.is_empty()), "{warnings:?}");
        for warning in warnings {
            assert!(warning.contains(&format!("loses to {file};")), "{warning}");
            assert!(warning.ends_with(advice), "{warning}");
        }
    }
}
