//! A plan's hosts.

use indexmap::IndexSet;

use super::{Key, Plan};
use crate::intake::command::Command;
use crate::intake::form::Part;
use crate::intake::inventory::Pasted;
use crate::intake::{limits, log, prose, stand_in};

impl Plan<'_> {
    /// All hosts whose names come from the report.
    pub fn reporters_hosts(&self) -> Vec<String> {
        let is_own = |host: &&String| !(self.has_made_up_hosts && stand_in::is_made_up(host));
        self.inventory.hosts.iter().filter(is_own).cloned().chain(self.unlisted_hosts()).collect()
    }

    /// The hosts that the commands name and the inventory lacks.
    fn unlisted_hosts(&self) -> IndexSet<String> {
        let Pasted { hosts, groups, .. } = &self.inventory;
        let named = self.commands.iter().flat_map(Command::subjects);
        let unlisted = named.filter(|name| !hosts.contains(*name) && !groups.contains_key(*name));
        unlisted.filter(|name| stand_in::is_host(name)).map(str::to_owned).collect()
    }

    pub(super) fn fill_inventory(&mut self) {
        let unlisted = self.unlisted_hosts();
        if self.has_made_up_hosts {
            let failing = self.failure.iter().filter_map(|failure| failure.host.as_deref());
            // Any other delegate is the first control plane, which there is anyway.
            let etcd = self.failure.iter().filter_map(|failure| failure.delegate.as_deref());
            let named = failing.chain(etcd.filter(|name| name.contains("etcd")));
            let named = named.filter(|name| stand_in::is_host(name));
            let named = named.chain(unlisted.iter().map(String::as_str)).collect();
            let changes_hosts = ["scale.yml", "remove-node.yml"].contains(&self.tested().playbook);
            let logged = self.report.form.places(Part::Output).flat_map(log::hosts);
            let mut shape = prose::shape(&self.report.sentences()).with_hosts(logged);
            shape.has_many_planes |= self.needs.several_control_planes;
            let workers = if changes_hosts { 2 } else { usize::from(!shape.has_no_workers) };
            self.inventory.add(&stand_in::inventory(&named, workers, shape));
            self.add_gap(Key::Inventory, "the report has no inventory; a small one stands in");
        } else {
            for host in unlisted {
                let is_added =
                    self.report.site.is_none() && self.inventory.add_worker(&host).is_some();
                let cure = if is_added { "; it is added as a worker" } else { "" };
                let gap = format!("the command names a host that the inventory lacks{cure}");
                self.add_gap(Key::Inventory, gap);
            }
        }
        if self.inventory.hosts.len() > limits::LAB_HOSTS {
            let most = limits::LAB_HOSTS;
            self.add_gap(Key::Inventory, format!("a lab has at most {most} hosts; take some out"));
        }
        self.gaps.extend(self.inventory.gaps.drain(..).map(|gap| (Key::Inventory, gap)));
    }
}
