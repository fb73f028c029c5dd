//! From the hosts as Ansible reads them to the lab that answers as they describe. Pure.

use std::collections::{BTreeMap, BTreeSet};
use std::net::IpAddr;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::error::{Error, Result};

/// The user that runs Ansible, and so the one that SSH falls back on.
pub(crate) const CONTROLLER_USER: &str = "ansible";
const GATEWAY: &str = include_str!("../../respray_lab/common/gateway-address").trim_ascii();

/// One host in one step, with its variables rendered.
#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
pub struct Host {
    pub name: String,
    #[serde(default)]
    pub groups: Vec<String>,
    pub ansible_host: Option<String>,
    pub ip: Option<String>,
    pub access_ip: Option<String>,
    pub ip6: Option<String>,
    pub access_ip6: Option<String>,
    pub user: Option<String>,
    pub port: Option<String>,
    #[serde(skip_serializing)]
    pub password: Option<String>,
    pub connection: Option<String>,
    #[serde(skip_serializing)]
    pub http_proxy: Option<String>,
    #[serde(skip_serializing)]
    pub https_proxy: Option<String>,
    pub kube_apiserver_port: Option<String>,
    pub apiserver_loadbalancer_domain_name: Option<String>,
    pub balancer_address: Option<String>,
    pub balancer_port: Option<String>,
    /// Only where kube-vip is enabled.
    pub kube_vip_address: Option<String>,
}

#[derive(Debug, Clone, Default, Serialize, JsonSchema)]
pub struct Node {
    pub index: usize,
    /// In the inventory.
    pub name: String,
    pub hostname: String,
    pub mac: String,
    /// In DNS.
    pub names: Vec<String>,
    /// The first is IPv4, and holds the default route.
    pub addresses: Vec<IpAddr>,
    /// Each with its password, if the inventory has one.
    pub users: BTreeMap<String, Option<String>>,
    pub ports: BTreeSet<u16>,
    /// Where a load balancer finds the API server, on a control plane.
    pub api_ports: BTreeSet<u16>,
}

impl Node {
    /// Every name and address by which a playbook can mean this node.
    pub(crate) fn aliases(&self) -> impl Iterator<Item = String> {
        let addresses = self.addresses.iter().map(ToString::to_string);
        addresses.chain(self.names.clone()).chain([self.name.clone()])
    }
}

/// The nodes, and what the gateway answers as: the proxies, mirrors and load balancers.
#[derive(Debug, Clone, Default, Serialize, JsonSchema)]
pub struct Topology {
    pub nodes: Vec<Node>,
    pub services: BTreeSet<IpAddr>,
    pub service_names: BTreeSet<String>,
    pub proxy_ports: BTreeSet<u16>,
    pub balancer_ports: BTreeSet<u16>,
    /// Addresses that kube-vip moves between nodes, each with its names in DNS.
    pub floating: BTreeMap<IpAddr, BTreeSet<String>>,
}

impl Topology {
    /// `hosts` are those of every step in turn, so a host may come several times.
    pub fn plan<'a>(hosts: impl IntoIterator<Item = &'a Host>) -> Result<Self> {
        Self::plan_with_servers(hosts, [])
    }

    /// The gateway also answers at the host and the port of each of `urls`, unless that is a node.
    pub(crate) fn plan_with_servers<'a>(
        hosts: impl IntoIterator<Item = &'a Host>,
        urls: impl IntoIterator<Item = &'a str>,
    ) -> Result<Self> {
        let mut topology = Self::default();
        for (name, port) in urls.into_iter().filter_map(endpoint) {
            topology.add_service(&name);
            topology.proxy_ports.insert(port);
        }
        for host in hosts {
            topology.add(host)?;
        }
        if topology.nodes.is_empty() {
            return Err(Error::Usage("the inventory has no hosts".into()));
        }
        topology.refuse_clashes()?;
        topology.fill_addresses();
        let nodes = &topology.nodes;
        topology
            .services
            .retain(|address| !nodes.iter().any(|node| node.addresses.contains(address)));
        Ok(topology)
    }

    pub fn node(&self, name: &str) -> Option<&Node> {
        self.nodes.iter().find(|node| node.name == name)
    }

    fn add(&mut self, host: &Host) -> Result<()> {
        let refuse = |why: String| Error::Usage(format!("host {}: {why}", host.name));
        match host.connection.as_deref().map(|name| name.trim_start_matches("ansible.builtin.")) {
            None | Some("ssh" | "smart") => {}
            Some("local") if host.name == "localhost" => return Ok(()),
            Some(other) => {
                return Err(refuse(format!(
                    "nodes are reached by SSH; remove ansible_connection={other}"
                )));
            }
        }
        if host.name == crate::scenario::CONTROLLER {
            return Err(refuse(
                "shell steps use this name for the controller; rename the host".into(),
            ));
        }
        let port = |value: &Option<String>, default: u16| match value {
            None => Ok(default),
            Some(text) => text
                .parse()
                .ok()
                .filter(|&port| port != 0)
                .ok_or_else(|| refuse(format!("`{text}` is not a port"))),
        };
        for proxy in [&host.http_proxy, &host.https_proxy].into_iter().flatten() {
            let (name, port) =
                endpoint(proxy).ok_or_else(|| refuse("its proxy is not a URL".into()))?;
            self.add_service(&name);
            self.proxy_ports.insert(port);
        }
        let balancer_name =
            host.apiserver_loadbalancer_domain_name.as_ref().map(|name| name.to_lowercase());
        if let Some(address) = host.kube_vip_address.as_ref().and_then(|text| text.parse().ok()) {
            let is_balancer = host.balancer_address == host.kube_vip_address;
            self.floating
                .entry(address)
                .or_default()
                .extend(balancer_name.clone().filter(|_| is_balancer));
        }
        if let Some(address) = &host.balancer_address
            && host.balancer_address != host.kube_vip_address
        {
            self.add_service(address);
            self.service_names.extend(balancer_name);
            self.balancer_ports.insert(port(&host.balancer_port, 6443)?);
        }

        let index =
            self.nodes.iter().position(|node| node.name == host.name).unwrap_or(self.nodes.len());
        if index == self.nodes.len() {
            let (name, mac) =
                (host.name.clone(), format!("02:00:00:00:{:02x}:{:02x}", index >> 8, index & 255));
            self.nodes.push(Node {
                index,
                hostname: hostname(&name),
                name,
                mac,
                ..Node::default()
            });
        }
        let node = &mut self.nodes[index];
        let name = Some(host.name.clone());
        for (variable, value) in [
            ("ansible_host", &host.ansible_host),
            ("name", &name),
            ("ip", &host.ip),
            ("access_ip", &host.access_ip),
            ("ip6", &host.ip6),
            ("access_ip6", &host.access_ip6),
        ] {
            let Some(value) = value else { continue };
            match value.parse::<IpAddr>() {
                Ok(address)
                    if address.is_loopback()
                        || address.is_unspecified()
                        || address.is_multicast()
                        || address.to_string() == GATEWAY =>
                {
                    return Err(refuse(format!("{variable} is {value}, which a node cannot have")));
                }
                Ok(address) => push_new(&mut node.addresses, address),
                Err(_) if variable.contains("ip") => {
                    return Err(refuse(format!("{variable} `{value}` is not an IP address")));
                }
                Err(_) if is_dns_name(value) => {
                    push_new(&mut node.names, value.trim_end_matches('.').to_lowercase())
                }
                Err(_) if variable == "name" && host.ansible_host.is_some() => {}
                Err(_) => {
                    return Err(refuse(format!(
                        "`{value}` is neither a node's address nor a DNS name"
                    )));
                }
            }
        }
        let user = host.user.as_deref().unwrap_or(CONTROLLER_USER);
        if user.starts_with('-')
            || !user.chars().all(|c| c.is_ascii_alphanumeric() || "_-.@".contains(c))
        {
            return Err(refuse(format!("`{user}` is not a user's name")));
        }
        node.users.insert(user.to_owned(), host.password.clone());
        node.ports.insert(port(&host.port, 22)?);
        if host.groups.iter().any(|group| group == "kube_control_plane" || group == "kube-master") {
            node.api_ports.insert(port(&host.kube_apiserver_port, 6443)?);
        }
        Ok(())
    }

    fn add_service(&mut self, name: &str) {
        match name.parse::<IpAddr>() {
            Ok(address) if address.is_loopback() => false,
            Ok(address) => self.services.insert(address),
            Err(_) => self.service_names.insert(name.to_lowercase()),
        };
    }

    fn refuse_clashes(&self) -> Result<()> {
        let mut owners = BTreeMap::new();
        for node in &self.nodes {
            for place in
                node.addresses.iter().map(IpAddr::to_string).chain(node.names.iter().cloned())
            {
                if let Some(other) = owners.insert(place.clone(), &node.name) {
                    let name = &node.name;
                    return Err(Error::Usage(format!(
                        "hosts {other} and {name} are both at {place}; each node needs its own address"
                    )));
                }
            }
        }
        Ok(())
    }

    /// In the order of first mention, so that a later step's hosts move no earlier one.
    fn fill_addresses(&mut self) {
        let taken: BTreeSet<_> = self
            .nodes
            .iter()
            .flat_map(|node| &node.addresses)
            .chain(&self.services)
            .chain(self.floating.keys())
            .copied()
            .collect();
        let mut free = (0..=255)
            .flat_map(|net| (10..250).map(move |host| IpAddr::from([10, 250, net, host])))
            .filter(|address| !taken.contains(address));
        for node in &mut self.nodes {
            if !node.addresses.iter().any(IpAddr::is_ipv4) {
                node.addresses.extend(free.next());
            }
            node.addresses.sort_by_key(IpAddr::is_ipv6);
        }
    }
}

fn push_new<T: PartialEq>(list: &mut Vec<T>, item: T) {
    if !list.contains(&item) {
        list.push(item);
    }
}

fn is_dns_name(text: &str) -> bool {
    text != "localhost"
        && text.contains(|c: char| c.is_ascii_alphabetic())
        && !text.starts_with(['-', '.'])
        && text.chars().all(|c| c.is_ascii_alphanumeric() || "_-.".contains(c))
}

/// What an installer would have called the machine.
fn hostname(name: &str) -> String {
    let short = match name.parse::<IpAddr>() {
        Ok(_) => format!("ip-{name}"),
        Err(_) => name.split('.').next().unwrap_or(name).to_lowercase(),
    };
    let clean: String =
        short.chars().map(|c| if c.is_ascii_alphanumeric() { c } else { '-' }).take(63).collect();
    Some(clean.trim_matches('-')).filter(|clean| !clean.is_empty()).unwrap_or("node").to_owned()
}

fn endpoint(url: &str) -> Option<(String, u16)> {
    // People leave out the scheme, and do not escape a `#` or a `/` in the password.
    let (scheme, rest) = url.split_once("://").unwrap_or(("http", url));
    let url = url::Url::parse(&format!("{scheme}://{}", rest.rsplit('@').next()?)).ok()?;
    let name = url.host_str()?.trim_matches(['[', ']']);
    Some((name.to_owned(), url.port_or_known_default().unwrap_or(80)))
}

#[cfg(test)]
mod tests;
