//! What a step changed on each node and in the cluster, and how two clusters differ. Pure.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};

use crate::messages::NodeSnapshot;
use crate::written::fold;

/// Each running node at one moment. A node that cannot tell is left out.
pub(crate) type Snapshot = BTreeMap<String, NodeSnapshot>;

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Kind {
    Service,
    StaticPod,
    Package,
    File,
    Object,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Change {
    /// `None` for an object, which is the whole cluster's.
    pub host: Option<String>,
    pub kind: Kind,
    pub name: String,
    pub before: Option<String>,
    pub after: Option<String>,
}

/// One step's changes, with keys and times as they were.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub(crate) struct StepChanges {
    /// From 1.
    pub step: usize,
    pub changes: Vec<Change>,
    /// What could not be read both before and after the step: hosts, or the cluster's objects.
    pub unrecorded: Vec<String>,
}

type Items<'a> = BTreeMap<(Option<&'a str>, Kind, &'a str), &'a str>;

fn objects(snapshot: &Snapshot) -> Option<&BTreeMap<String, String>> {
    snapshot.values().find_map(|node| node.objects.as_ref())
}

/// There is a cluster, and no API server has listed its objects.
pub(crate) fn lacks_objects(snapshot: &Snapshot) -> bool {
    let is_control_plane =
        |node: &NodeSnapshot| node.files.contains_key("/etc/kubernetes/admin.conf");
    objects(snapshot).is_none() && snapshot.values().any(is_control_plane)
}

fn items<'a>(
    snapshot: &'a Snapshot,
    has_host: impl Fn(&str) -> bool,
    with_objects: bool,
) -> Items<'a> {
    let nodes = snapshot.iter().filter(|(host, _)| has_host(host));
    let of_nodes = nodes.flat_map(|(host, node)| {
        let NodeSnapshot { files, untouched, services, pods, packages, objects: _ } = node;
        let kinds = [Kind::File, Kind::File, Kind::Service, Kind::StaticPod, Kind::Package];
        let all = kinds.into_iter().zip([untouched, files, services, pods, packages]);
        all.map(|(kind, own)| (Some(host.as_str()), kind, own))
    });
    let of_cluster =
        objects(snapshot).filter(|_| with_objects).map(|all| (None, Kind::Object, all));
    let mut items = Items::new();
    for (host, kind, all) in of_nodes.chain(of_cluster) {
        items.extend(all.iter().map(|(name, text)| ((host, kind, name.as_str()), text.as_str())));
    }
    items
}

impl StepChanges {
    pub fn between(step: usize, before: &Snapshot, after: &Snapshot) -> Self {
        let in_both = |host: &str| before.contains_key(host) && after.contains_key(host);
        let hosts = before.keys().chain(after.keys());
        let mut unrecorded = Vec::from_iter(hosts.filter(|host| !in_both(host)).cloned());
        let with_objects = !lacks_objects(before) && !lacks_objects(after);
        unrecorded.extend((!with_objects).then(|| "the cluster's objects".to_owned()));
        let [before, after] = [before, after].map(|one| items(one, in_both, with_objects));
        let keys: BTreeSet<_> = before.keys().chain(after.keys()).collect();
        let changed = keys.into_iter().filter(|key| before.get(key) != after.get(key));
        let change = |key @ &(host, kind, name): &(Option<&str>, Kind, &str)| Change {
            host: host.map(str::to_owned),
            kind,
            name: name.to_owned(),
            before: before.get(key).map(|&text| text.to_owned()),
            after: after.get(key).map(|&text| text.to_owned()),
        };
        Self { step, changes: changed.map(change).collect(), unrecorded }
    }
}

/// How the cluster of one trial differs from another's, in what two runs of one commit share.
pub(crate) fn differences(one: &Snapshot, other: &Snapshot) -> StepChanges {
    let mut found = StepChanges::between(0, one, other);
    // A backup or a token has a name of its own in each run, so those that fold alike are pooled.
    let mut pooled: BTreeMap<_, [Vec<String>; 2]> = BTreeMap::new();
    for change in found.changes.drain(..).map(Change::folded) {
        let change = change.in_one_order();
        let sides = pooled.entry((change.host, change.kind, change.name)).or_default();
        sides[0].extend(change.before);
        sides[1].extend(change.after);
    }
    for ((host, kind, name), sides) in pooled {
        let [before, after] = sides.map(|mut all| {
            all.sort();
            all.dedup();
            all.into_iter().reduce(|one, other| one + &other)
        });
        found.changes.extend((before != after).then_some(Change {
            host,
            kind,
            name,
            before,
            after,
        }));
    }
    found
}

impl Change {
    /// kubespray lists hosts in the order in which they answered its `group_by`.
    fn in_one_order(mut self) -> Self {
        if regex::regex!("^/etc/hosts(<time>~)?$").is_match(&self.name) {
            for text in self.before.iter_mut().chain(&mut self.after) {
                let mut lines = Vec::from_iter(text.split_inclusive('\n'));
                let is_address = |line: &str| line.starts_with(|c: char| c.is_ascii_digit());
                let runs = lines.chunk_by_mut(|one, next| is_address(one) && is_address(next));
                runs.for_each(<[_]>::sort);
                *text = lines.concat();
            }
        }
        self
    }

    /// With keys, tokens and times folded away, and an object as YAML.
    pub fn folded(self) -> Self {
        let show = |text: String| match self.kind {
            Kind::Service | Kind::StaticPod => "running".to_owned(),
            Kind::Package => text,
            Kind::File => fold(&text),
            Kind::Object => {
                let value = serde_json::from_str::<serde_json::Value>(&text).unwrap_or_default();
                fold(&serde_yaml::to_string(&value).unwrap_or(text))
            }
        };
        let (before, after) = (self.before.map(show), self.after.map(show));
        Self { host: self.host, kind: self.kind, name: fold(&self.name), before, after }
    }
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::*;

    fn snapshot(nodes: Value) -> Snapshot {
        let node = |(host, own): (&String, &Value)| {
            let mut whole = json!(NodeSnapshot::default());
            whole.as_object_mut().unwrap().extend(own.as_object().unwrap().clone());
            (host.clone(), serde_json::from_value(whole).unwrap())
        };
        nodes.as_object().unwrap().iter().map(node).collect()
    }

    fn names(found: &StepChanges) -> Vec<&str> {
        found.changes.iter().map(|change| change.name.as_str()).collect()
    }

    #[test]
    fn a_file_of_the_image_has_its_old_text_and_a_restart_counts() {
        let before =
            json!({"a": {"untouched": {"/etc/x": "1", "/etc/y": "1"}, "services": {"s": "1"}}});
        let after = json!({"a": {"files": {"/etc/x": "2", "/etc/y": "1"}, "services": {"s": "2"}}});
        let found = StepChanges::between(1, &snapshot(before), &snapshot(after));
        assert_eq!(names(&found), ["s", "/etc/x"]);
        assert_eq!(found.changes[1].before.as_deref(), Some("1"));
    }

    #[test]
    fn what_cannot_be_read_is_named_and_is_not_taken_for_gone() {
        let plane = json!({"/etc/kubernetes/admin.conf": ""});
        let before = json!({"a": {"files": plane, "objects": {"Node a": "{}"}}, "b": {"packages": {"p": "1"}}});
        let found =
            StepChanges::between(1, &snapshot(before), &snapshot(json!({"a": {"files": plane}})));
        assert_eq!(names(&found), [""; 0]);
        assert_eq!(found.unrecorded, ["b", "the cluster's objects"]);
    }

    #[test]
    fn the_order_of_lines_counts_but_for_the_addresses_in_the_hosts_file() {
        let run = |text| snapshot(json!({"a": {"files": {"/etc/hosts": text, "/etc/x": text}}}));
        let one = run("# all\n10.0.0.1 a\n10.0.0.2 b\n");
        assert_eq!(names(&differences(&one, &run("# all\n10.0.0.2 b\n10.0.0.1 a\n"))), ["/etc/x"]);
        assert_eq!(names(&differences(&one, &run("# all\n10.0.0.2 a\n10.0.0.1 b\n"))).len(), 2);
    }

    #[test]
    fn two_runs_differ_only_in_what_is_not_made_anew() {
        let run = |n: usize, port: usize| {
            let files = json!({
                format!("/etc/a.{n}.2026-01-01@10:00:0{n}~"): "old",
                "/etc/token": format!("abcde{n}.0123456789abcdef"),
                "/etc/port": port.to_string(),
            });
            let objects = json!({format!("Secret bootstrap-token-abcde{n}"): "{}"});
            snapshot(
                json!({"a": {"files": files, "objects": objects, "services": {"s": n.to_string()}}}),
            )
        };
        assert_eq!(names(&differences(&run(1, 80), &run(2, 80))), [""; 0]);
        assert_eq!(names(&differences(&run(1, 80), &run(2, 81))), ["/etc/port"]);
    }
}
