//! An inventory's files as a step with `without` finds them.
//!
//! An INI file loses the lines of those hosts, so that it equals one that never had them and the
//! two can share a checkpoint. Any other mention stays, and Ansible removes the host after reading.

use super::inventory::is_ini;
use super::{Files, Inventory};
use crate::text;

impl Inventory {
    pub(crate) fn without(&self, hosts: &[String]) -> Files {
        let mut files = self.files.clone();
        for (name, content) in &mut files {
            if !hosts.is_empty()
                && self.sources.contains(name)
                && let Ok(source) = std::str::from_utf8(content)
                && is_ini(name, source)
            {
                *content = drop_lines(source, hosts).into_bytes();
            }
        }
        files
    }

    /// Whether `without` takes a line out for this host.
    pub(crate) fn has_line_for(&self, host: &str) -> bool {
        self.without(&[host.to_owned()]) != self.files
    }
}

fn drop_lines(source: &str, hosts: &[String]) -> String {
    let heading = text::regex(r"^\[[^:\]\s]+(?::(\w+))?\]\s*(?:#.*)?$");
    let mut lists_hosts = true;
    let stays = |line: &&str| {
        if let Some(found) = heading.captures(line.trim()) {
            lists_hosts = found.get(1).is_none_or(|kind| kind.as_str() == "hosts");
        }
        let first = line.split_whitespace().next();
        !(lists_hosts && hosts.iter().any(|host| Some(host.as_str()) == first))
    };
    source.split_inclusive('\n').filter(stays).collect()
}

#[cfg(test)]
mod tests {
    use rstest::rstest;

    use super::*;

    #[rstest]
    #[case("a\nb ip=10.0.0.2\nbb\n[g]\n  b\na\n", "a\nbb\n[g]\na\n")]
    #[case("[g:vars]\nb = 1\n[g:children]\nb\n[b]\nb\n", "[g:vars]\nb = 1\n[g:children]\nb\n[b]\n")]
    #[case("[a:c]x\n", "[a:c]x\n")]
    #[case("all:\n  vars:\n    text: |\n      b\n", "all:\n  vars:\n    text: |\n      b\n")]
    fn only_the_lines_that_list_the_host_go(#[case] source: &str, #[case] expected: &str) {
        let inventory = Inventory::from_text(source);
        assert_eq!(inventory.without(&["b".into()])["hosts"], expected.as_bytes());
        assert_eq!(inventory.has_line_for("b"), source != expected);
    }
}
