//! A host's own variables, written into the inventory's text, where they win in the same way.

use super::inventory::Pasted;
use crate::error::Result;
use crate::scenario::Hosts;

impl Pasted {
    /// `text` is a file of `host_vars`.
    pub fn add_host_vars(&mut self, host: &str, text: &str) {
        let mut own = Self::default();
        own.add(text);
        if self.hosts.contains(host)
            && !own.vars.is_empty()
            && self.set_on_host(host, &own).is_err()
        {
            self.gaps.push(
                "some of `host_vars` cannot be put into the inventory, and are left out".into(),
            );
        }
    }

    fn set_on_host(&mut self, host: &str, own: &Self) -> Result<()> {
        let mut hosts = Hosts::parse("hosts", &self.text)?;
        // Neither of these groups changes what the host is a member of.
        hosts.add(host, if hosts.is_ini() { "all" } else { "ungrouped" })?;
        let mut outcome = Ok(());
        for (name, value) in own.variables()?.into_values().flatten() {
            outcome = outcome.and(hosts.set_variable(host, &name, value));
        }
        self.groups.entry("ungrouped".into()).or_default();
        self.text = hosts.to_string();
        outcome
    }
}

#[cfg(test)]
mod tests {
    use rstest::rstest;

    use super::*;

    #[rstest]
    #[case("[g]\na", r#"[all]|a ip=10.0.0.1 flag=True port='"22"' list='[1, "x y"]'"#)]
    #[case(
        "all:\n  hosts:\n    a:",
        "ungrouped:|  hosts:|    a:|      ip: 10.0.0.1|      flag: yes|      port: '22'|      list: [1, x y]"
    )]
    fn each_value_keeps_its_type(#[case] inventory: &str, #[case] added: &str) {
        let mut pasted = Pasted::default();
        pasted.add(inventory);
        pasted.add_host_vars("a", "ip: 10.0.0.1\nflag: yes\nport: '22'\nlist: [1, x y]");
        assert_eq!(pasted.text, format!("{inventory}\n{}\n", added.replace('|', "\n")));
    }
}
