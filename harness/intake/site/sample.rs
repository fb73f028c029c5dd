//! Leaving out what the commit's sample says already, without a change to any host's variables.

use std::collections::HashMap;

use indexmap::{IndexMap, IndexSet};

use crate::scenario::definition::Variables;
use crate::scenario::tree::{Place, Setting, Tree};

#[derive(Debug, Default, PartialEq, Eq)]
pub(super) struct Comparison {
    /// The scenario can start from the sample, since it would add nothing that has an effect.
    pub starts_from_sample: bool,
    /// The variables that can go.
    pub same: IndexSet<String>,
}

/// `in_sources` names the group variables in the lists of hosts, which lose to the sample's.
pub(super) fn compare(
    groups: &IndexMap<String, Variables>,
    in_sources: &IndexSet<String>,
    tree: &Tree,
) -> Comparison {
    let mut by_name = HashMap::<&str, Vec<&Setting>>::new();
    tree.settings.iter().for_each(|one| by_name.entry(&one.name).or_default().push(one));
    let namesakes = |of: &Setting| by_name[of.name.as_str()].iter();
    let is_default = |sampled: &Setting| {
        let mut of_roles = namesakes(sampled).filter(|one| one.group().is_none()).peekable();
        of_roles.peek().is_some()
            && of_roles.all(|one| one.value == sampled.value)
            && !in_sources.contains(&sampled.name)
    };
    let own = |group: &str, name: &str| groups.get(group)?.get(name);
    let sample = || tree.settings.iter().filter_map(|one| Some((one.group()?, one)));

    let starts_from_sample = sample().all(|(group, sampled)| {
        own(group, &sampled.name).or(own("all", &sampled.name)).is_some() || is_default(sampled)
    });
    let can_go = |(group, sampled): &(&str, &Setting)| {
        let stands_once = groups.values().filter(|own| own.contains_key(&sampled.name)).count()
            == 1
            && namesakes(sampled).filter(|one| one.group().is_some()).count() == 1;
        let has_default_in_every_play =
            is_default(sampled) && namesakes(sampled).any(|one| one.place == Place::Defaults);
        own(group, &sampled.name) == Some(&sampled.value)
            && stands_once
            && (starts_from_sample || has_default_in_every_play)
    };
    let same = sample().filter(can_go).map(|(_, sampled)| sampled.name.clone()).collect();
    Comparison { starts_from_sample, same }
}

#[cfg(test)]
mod tests {
    use rstest::rstest;

    use super::*;
    use crate::scenario::Value;

    #[rstest]
    #[case::a_copy(
        "{all: {shared: 1, local: 1}, k8s_cluster: {only: 1}}",
        "",
        "on shared local only"
    )]
    #[case::edited("{all: {shared: 2, mine: 1}, k8s_cluster: {only: 1}}", "", "on only")]
    #[case::for_all("{all: {only: 1}}", "", "on")]
    #[case::twice("{k8s_cluster: {only: 1}, etcd: {only: 2}}", "", "on")]
    #[case::lacks_one("{all: {shared: 1, local: 1}}", "", "off shared")]
    #[case::would_beat_the_list_of_hosts("{k8s_cluster: {only: 1}}", "shared", "off")]
    #[case::beats_the_list_of_hosts("{all: {shared: 1}}", "shared", "off")]
    fn only_what_has_no_effect_goes(#[case] groups: &str, #[case] inline: &str, #[case] end: &str) {
        let tree = Tree::of(&[
            ("roles/kubespray_defaults/defaults/main/main.yml", "shared: 1"),
            ("roles/a/defaults/main.yml", "local: 1"),
            ("inventory/sample/group_vars/all/all.yml", "shared: 1\nlocal: 1"),
            ("inventory/sample/group_vars/k8s_cluster.yml", "only: 1"),
        ]);
        let variables = |own: &Value| own.entries().map(|(k, v)| (k.into(), v.clone())).collect();
        let groups: Value = groups.parse().unwrap();
        let groups = groups.entries().map(|(group, own)| (group.into(), variables(own))).collect();
        let Comparison { starts_from_sample, same } =
            compare(&groups, &[inline.into()].into(), &tree);
        let start = if starts_from_sample { "on" } else { "off" };
        assert_eq!(same.iter().fold(start.to_owned(), |all, name| format!("{all} {name}")), end);
    }
}
