//! An inventory from the JSON that Ansible prints for `hostvars` or `groups`.

use regex::regex;
use serde_json::{Map, Value, json};

const ADDRESSES: [&str; 4] = ["ansible_host", "ansible_ssh_host", "ip", "access_ip"];

#[derive(Default)]
struct Dump {
    hosts: Map<String, Value>,
    groups: Map<String, Value>,
}

impl Dump {
    fn search(&mut self, value: &Value) {
        let Some(object) = value.as_object() else { return };
        let lists_groups = object.contains_key("all") && object.values().all(Value::is_array);
        match object.get("inventory_hostname").and_then(Value::as_str) {
            Some(host) => {
                self.hosts.insert(host.to_owned(), value.clone());
                self.search(&value["groups"]);
            }
            None if lists_groups => self.groups = object.clone(),
            None => object.values().for_each(|inner| self.search(inner)),
        }
    }
}

/// A YAML inventory, if the text has such a dump.
pub(super) fn as_yaml(text: &str, gaps: &mut Vec<String>) -> Option<String> {
    let mut dump = Dump::default();
    // A dump may be cut off, so the search also starts at each host's result and at `groups`.
    for start in regex!(r#"(?m)(?:^\s*|=> *|"groups": *)\{"#).find_iter(text) {
        if let Some(Ok(value)) =
            serde_json::Deserializer::from_str(&text[start.end() - 1..]).into_iter::<Value>().next()
        {
            dump.search(&value);
        }
    }
    // Ansible sets these itself, and most of those that start with `ansible_` too.
    let magic = regex!(
        "^(groups|group_names|inventory_.*|playbook_dir|omit|environment|module_setup|gather_subset|discovered_.*|_.*|ansible_.*)$"
    );
    let connection = regex!("^ansible_(ssh_)?(host|user|port|pass|password|become.*)$");
    let own = |variables: &Value| -> Map<String, Value> {
        let all = variables.as_object().into_iter().flatten();
        all.filter(|(name, _)| !magic.is_match(name) || connection.is_match(name))
            .map(|(name, value)| (name.clone(), value.clone()))
            .collect()
    };
    let dumped: Vec<_> = dump.hosts.values().map(own).collect();
    let mut shared = dumped.first().cloned().unwrap_or_default();
    shared.retain(|name, value| {
        !ADDRESSES.contains(&name.as_str())
            && name != "etcd_member_name"
            && dumped.iter().all(|host| host.get(name) == Some(value))
    });

    let mut hosts = Map::new();
    for (number, name) in
        dump.groups.get("all")?.as_array()?.iter().filter_map(Value::as_str).enumerate()
    {
        let mut variables = dump.hosts.get(name).map(own).unwrap_or_default();
        variables.retain(|name, _| !shared.contains_key(name));
        if !dump.hosts.contains_key(name) {
            let like_the_first = ADDRESSES
                .iter()
                .filter(|name| dumped.first().is_some_and(|host| host.contains_key(**name)));
            variables.extend(
                like_the_first
                    .map(|name| ((*name).to_owned(), format!("10.98.0.{}", number + 11).into())),
            );
            gaps.push("the dump lacks some hosts' variables; they are like the first host's, if there is one".into());
        }
        hosts.insert(
            name.to_owned(),
            if variables.is_empty() { Value::Null } else { variables.into() },
        );
    }
    let members = |list: &Value| {
        list.as_array()
            .into_iter()
            .flatten()
            .filter_map(Value::as_str)
            .map(|host| (host.to_owned(), Value::Null))
            .collect::<Map<_, _>>()
    };
    let groups =
        dump.groups.iter().filter(|(name, _)| !["all", "ungrouped"].contains(&name.as_str()));
    let children: Map<_, _> =
        groups.map(|(name, list)| (name.clone(), json!({"hosts": members(list)}))).collect();
    let inventory = serde_yaml::to_string(&json!({"all": {"hosts": hosts, "children": children}}))
        .ok()?
        .replace(": null\n", ":\n");
    // JSON keeps a text such as "no" a text, in any version of YAML.
    Some(
        inventory
            + &shared.iter().map(|(name, value)| format!("{name}: {value}\n")).collect::<String>(),
    )
}
