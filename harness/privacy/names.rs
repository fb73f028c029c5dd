//! Host names, domains and public addresses, replaced the same way everywhere.

use std::collections::BTreeSet;
use std::net::{Ipv4Addr, Ipv6Addr};

use indexmap::IndexSet;
use regex::{Captures, regex};

use crate::scenario::definition::{Inventory, Step};
use crate::scenario::{Data, Definition, Value};

/// These domains stay, since kubespray itself names them.
const PUBLIC: &str = "cluster.local k8s.io x-k8s.io kubernetes.io docker.io docker.com quay.io gcr.io ghcr.io github.com \
    githubusercontent.com googleapis.com helm.sh projectcalico.org cilium.io debian.org ubuntu.com ntp.org example.com example.org example.net";
const ENDINGS: &str = "com net org io dev cloud info biz gov edu mil app tech xyz local internal corp lan home intra intranet \
    localdomain private lab site online company";
/// Two letters that end a file's or a variable's name more often than a domain's.
const NO_COUNTRIES: &str = "sh py md gz xz go rs db so ip id rc ok tf ko j2";
/// These labels stay, since they tell nothing about their owner.
const PLAIN_LABELS: &str = "proxy registry mirror api lb www k8s svc";
const RESOLVERS: [&str; 5] = ["8.8.8.8", "8.8.4.4", "1.1.1.1", "1.0.0.1", "9.9.9.9"];

fn is_in(list: &str, word: &str) -> bool {
    list.split_whitespace().any(|entry| entry == word)
}

#[derive(Clone, Default)]
pub(crate) struct Names {
    /// Each as `old -> new`.
    pub replaced: BTreeSet<String>,
    /// The first label of each host's name.
    hosts: IndexSet<String>,
    whole_hosts: BTreeSet<String>,
    labels: IndexSet<String>,
    domains: IndexSet<String>,
    networks: IndexSet<Vec<u8>>,
    /// Words with a dot that stay, wherever they stand.
    kept: BTreeSet<String>,
}

impl Names {
    /// A host that has a group's name keeps it, since the two cannot be told apart in a text.
    pub fn new<'a>(hosts: impl IntoIterator<Item = &'a str>, groups: &BTreeSet<&str>) -> Self {
        let private = |host: &&str| {
            host.parse::<std::net::IpAddr>().is_err()
                && !groups.contains(host)
                && !is_in("bastion localhost", host)
        };
        let hosts: Vec<_> = hosts.into_iter().filter(private).map(str::to_lowercase).collect();
        let labels =
            hosts.iter().filter_map(|host| host.split('.').next()).map(str::to_owned).collect();
        Self { hosts: labels, whole_hosts: hosts.into_iter().collect(), ..Self::default() }
    }

    /// Keeps each word with a dot that this public text has, such as the package `containerd.io`.
    pub fn keep_those_in(&mut self, text: &str) {
        let words = text.split(|c: char| !c.is_alphanumeric() && !"._-".contains(c));
        let dotted =
            words.map(|word| word.trim_matches(['.', '-'])).filter(|word| word.contains('.'));
        self.kept
            .extend(dotted.map(str::to_lowercase).filter(|word| !self.whole_hosts.contains(word)));
    }

    /// Replaces the names in a scenario's values and files. A task keeps its name, which is kubespray's.
    ///
    /// The prefix of a label or a taint, as in `nvidia.com/gpu`, names an API and no machine. It
    /// stays unless its domain is replaced in some other place, which shows it to be the site's own.
    pub fn replace_in(&mut self, definition: &mut Definition) {
        let prefixes = label_prefixes(definition);
        let mut elsewhere = self.clone();
        elsewhere.kept.extend(prefixes.iter().map(|prefix| format!("{prefix}/")));
        elsewhere.replace_all(&mut definition.clone());
        let is_own = |prefix: &String| {
            elsewhere.domains.iter().any(|own| format!(".{prefix}").ends_with(&format!(".{own}")))
        };
        self.kept.extend(prefixes.iter().filter(|one| !is_own(one)).map(|one| format!("{one}/")));
        self.replace_all(definition);
    }

    fn replace_all(&mut self, definition: &mut Definition) {
        self.replace_each(&mut definition.title);
        self.replace_in_inventory(&mut definition.inventory);
        for (group, mut variables) in std::mem::take(&mut definition.vars) {
            let group = self.replace(&group);
            for (name, mut value) in std::mem::take(&mut variables) {
                let name = self.replace(&name);
                value.replace_texts(&mut |text| self.replace(text));
                variables.insert(name, value);
            }
            definition.vars.insert(group, variables);
        }
        for step in definition.setup.iter_mut().chain(&mut definition.steps) {
            match step {
                Step::Run(run) => {
                    self.replace_each([&mut run.command].into_iter().chain(&mut run.without));
                    run.inventory.iter_mut().for_each(|own| self.replace_in_inventory(own));
                }
                Step::Shell(shell) => self.replace_each([&mut shell.script, &mut shell.host]),
                Step::Stop(host) => self.replace_each([host]),
                Step::ForgetFacts => {}
            }
        }
        for known in definition.errors.values_mut().flatten() {
            self.replace_each(
                [&mut known.host, &mut known.message, &mut known.regex].into_iter().flatten(),
            );
        }
        for (name, content) in std::mem::take(&mut definition.files) {
            let name = match name.split_once("/host_vars/") {
                Some((folder, host)) => format!("{folder}/host_vars/{}", self.replace(host)),
                None => name,
            };
            let text = self.replace(&String::from_utf8_lossy(&content));
            definition.files.insert(name, text.into_bytes());
        }
    }

    fn replace_in_inventory(&mut self, inventory: &mut Inventory) {
        if let Inventory::Text(text) = inventory {
            self.replace_each([text]);
        }
    }

    fn replace_each<'a>(&mut self, texts: impl IntoIterator<Item = &'a mut String>) {
        texts.into_iter().for_each(|text| *text = self.replace(text));
    }

    pub fn replace(&mut self, text: &str) -> String {
        let token = regex!(r"(?i)\b[23][0-9a-f]{3}:[0-9a-f:]*:[0-9a-f]*|\w[\w-]*(\.\w[\w-]*)*");
        let replace = |found: &Captures| {
            let old = &found[0];
            let (lower, rest) = (old.to_lowercase(), &text[found.get_match().end()..]);
            let is_prefix = rest.starts_with('/')
                && !text[..found.get_match().start()].ends_with(['/', '@'])
                && self.kept.contains(&format!("{lower}/"));
            if is_prefix || self.kept.contains(&lower) && old.parse::<Ipv4Addr>().is_err() {
                return old.to_owned();
            }
            let new = self.address(old).unwrap_or_else(|| self.name(old));
            if new != old {
                self.replaced.insert(format!("{old} -> {new}"));
            }
            new
        };
        token.replace_all(text, replace).into_owned()
    }

    /// Hosts of one network stay in one network.
    fn address(&mut self, text: &str) -> Option<String> {
        if let Ok(address) = text.parse::<Ipv6Addr>() {
            let network = self.networks.insert_full(address.octets()[..8].to_vec()).0 as u16;
            let [.., second_last, last] = address.segments();
            return Some(
                Ipv6Addr::new(0x2001, 0xdb8, 0, network, 0, 0, second_last, last).to_string(),
            );
        }
        let address = text.parse::<Ipv4Addr>().ok()?;
        let [first, second, third, last] = address.octets();
        let reserved =
            matches!((first, second), (0 | 127 | 224.., _) | (100, 64..128) | (198, 18..20));
        if reserved
            || address.is_private()
            || address.is_link_local()
            || address.is_documentation()
            || RESOLVERS.contains(&text)
        {
            return Some(text.to_owned());
        }
        Some(format!(
            "198.18.{}.{last}",
            self.networks.insert_full(vec![first, second, third]).0 % 256
        ))
    }

    fn name(&mut self, text: &str) -> String {
        let lower = text.to_lowercase();
        let labels: Vec<_> = lower.split('.').collect();
        let ending = labels[labels.len() - 1];
        let is_country = ending.len() == 2
            && ending.chars().all(|c| c.is_ascii_alphabetic())
            && !is_in(NO_COUNTRIES, ending);
        if labels.len() == 1
            || !(is_country || is_in(ENDINGS, ending) || self.whole_hosts.contains(&lower))
        {
            return text.split('.').map(|part| self.host_in(part)).collect::<Vec<_>>().join(".");
        }
        let mut owner = labels.len() - 2;
        if owner > 0 && is_country && is_in("co com org ac gov net", labels[owner]) {
            owner -= 1;
        }
        owner += usize::from(self.hosts.contains(labels[owner]));
        let mut domain = labels[owner..].join(".");
        let is_public = is_in(PUBLIC, &domain);
        if !is_public {
            domain = format!("site{}.test", self.domains.insert_full(domain).0 + 1);
        }
        let label = |label: &&str| match self.hosts.get_index_of(*label) {
            Some(number) => format!("node{}", number + 1),
            None if is_public || is_in(PLAIN_LABELS, label) => (*label).to_owned(),
            None => format!("name{}", self.labels.insert_full((*label).to_owned()).0 + 1),
        };
        labels[..owner].iter().map(label).chain([domain]).collect::<Vec<_>>().join(".")
    }

    /// A host's name as a whole word, or as a part between dashes, as in `member-web1`.
    fn host_in(&self, word: &str) -> String {
        let lower = word.to_ascii_lowercase();
        if let Some(number) = self.hosts.get_index_of(&lower) {
            return format!("node{}", number + 1);
        }
        // A name of letters alone, such as `master`, is also a part of `kube-master`.
        let parts = self
            .hosts
            .iter()
            .enumerate()
            .filter(|(_, host)| !host.chars().all(char::is_alphabetic));
        let found = parts.filter_map(|(number, host)| {
            Some((format!("-{lower}-").find(&format!("-{host}-"))?, host.len(), number))
        });
        match found.max_by_key(|&(_, length, _)| length) {
            Some((at, length, number)) => {
                format!("{}node{}{}", &word[..at], number + 1, &word[at + length..])
            }
            None => word.to_owned(),
        }
    }
}

/// The domains before a `/` in the variables that hold labels, taints and the like.
fn label_prefixes(definition: &Definition) -> BTreeSet<String> {
    fn collect(value: &Value, found: &mut String) {
        let holds_labels = regex!("(?i)label|taint|annotation|selector|toleration|reserved|evict");
        match &value.data {
            Data::List(items) => items.iter().for_each(|item| collect(item, found)),
            Data::Map(_) => {
                value.entries().for_each(|(key, inner)| match holds_labels.is_match(key) {
                    true => *found += &inner.to_string(),
                    false => collect(inner, found),
                })
            }
            Data::Text(_) | Data::Typed(_) => {}
        }
    }
    let mut found = String::new();
    definition.vars.values().for_each(|own| collect(&Value::map(own.clone()), &mut found));
    let mut texts: Vec<_> =
        definition.files.values().map(|all| String::from_utf8_lossy(all)).collect();
    if let Inventory::Text(text) = &definition.inventory {
        texts.push(text.into());
    }
    let in_ini = regex!(
        r#"(?i)(?:label|taint|annotation)s? *= *('[^'\n]*'|"(?:[^"\\\n]|\\.)*"|[\[{].*|\S*)"#
    );
    for text in texts {
        text.parse().iter().for_each(|value| collect(value, &mut found));
        found.extend(in_ini.captures_iter(&text).map(|setting| format!("{}\n", &setting[1])));
    }
    let prefix = regex!(r"(?:^|[^\w./@-])((?:[a-z0-9-]+\.)+[a-z]+)/\w");
    prefix.captures_iter(&found).map(|key| key[1].to_owned()).collect()
}

#[cfg(test)]
mod tests {
    use rstest::rstest;

    use super::*;

    #[rstest]
    #[case("db-1 DB-1 db-10 member-db-1.pem", "node1 node1 db-10 member-node1.pem")]
    #[case("node1 master [kube-master] etcd", "node2 node3 [kube-master] etcd")]
    #[case(
        "web.corp.acme.co.uk web .corp.acme.co.uk",
        "node4.name1.site1.test node4 .name1.site1.test"
    )]
    #[case(
        "http://proxy.acme.com:3128 registry.k8s.io/pause",
        "http://proxy.site1.test:3128 registry.k8s.io/pause"
    )]
    #[case(
        "52.1.2.3 52.1.2.9 10.0.0.1 8.8.8.8 2a01:4f8:1:2::5",
        "198.18.0.3 198.18.0.9 10.0.0.1 8.8.8.8 2001:db8:0:1::5"
    )]
    #[case(
        "multus_manifest_2.results scale.yml item.ip v1.30.4",
        "multus_manifest_2.results scale.yml item.ip v1.30.4"
    )]
    fn names_are_replaced_the_same_way_everywhere(#[case] text: &str, #[case] expected: &str) {
        let mut names = Names::new(
            ["db-1", "node1", "master", "web.corp.acme.co.uk", "etcd"],
            &["etcd"].into(),
        );
        assert_eq!(names.replace(text), expected);
    }

    #[rstest]
    #[case("node_taints: ['nvidia.com/gpu=1:NoSchedule']", "nvidia.com/gpu")]
    #[case("a: {tolerations: [key: gpu.amd.com/x], repo: r.acme.com/k8s}", "gpu.amd.com/x")]
    #[case("a: {tolerations: [key: gpu.amd.com/x], repo: r.acme.com/k8s}", "site1.test/k8s")]
    #[case("node_labels: {team.acme.com/a: b}, url: 'http://acme.com/'", "site1.test/a")]
    #[case("package: containerd.io", "containerd.io")]
    fn a_name_that_is_no_machines_stays(#[case] variables: &str, #[case] expected: &str) {
        let text = format!("inventory: a\nvars: {{all: {{{variables}}}}}\nsteps: [run: a.yml]");
        let mut definition = Definition::parse("s", &text, Default::default()).unwrap();
        let mut names = Names::default();
        names.keep_those_in("- name: containerd.io");
        names.replace_in(&mut definition);
        let text = definition.to_yaml();
        assert!(text.contains(expected) && !text.contains("acme"), "{text}");
    }
}
