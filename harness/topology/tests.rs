use rstest::rstest;

use super::*;

fn plan(hosts: &str) -> Result<Topology> {
    Topology::plan(&serde_yaml::from_str::<Vec<Host>>(hosts).unwrap())
}

#[rstest]
#[case::address("{name: a, ansible_host: 10.0.0.1}", "a a 10.0.0.1")]
#[case::dns_only("{name: Web_1.example.org}", "web-1 web_1.example.org 10.250.0.10")]
#[case::named_by_address("{name: 192.168.1.5}", "ip-192-168-1-5  192.168.1.5")]
#[case::every_address(
    "{name: a, ansible_host: h.example, ip6: 'fd00::1', ip: 10.1.0.1, access_ip: 8.8.4.4}",
    "a h.example,a 10.1.0.1,8.8.4.4,fd00::1"
)]
#[case::only_ipv6("{name: a, ansible_host: 'fd00::1'}", "a a 10.250.0.10,fd00::1")]
fn a_node_answers_as_its_host_says(#[case] host: &str, #[case] expected: &str) {
    let node = &plan(&format!("[{host}]")).unwrap().nodes[0];
    let addresses: Vec<_> = node.addresses.iter().map(IpAddr::to_string).collect();
    assert_eq!(
        format!("{} {} {}", node.hostname, node.names.join(","), addresses.join(",")),
        expected
    );
}

#[rstest]
#[case(
    "[{name: a, ip: 10.0.0.1}, {name: b, ansible_host: 10.0.0.1}]",
    "a and b are both at 10.0.0.1"
)]
#[case("[{name: a, ip: 10.x.x.1}]", "ip `10.x.x.1` is not an IP address")]
#[case("[{name: a, ansible_host: 127.0.0.1}]", "which a node cannot have")]
#[case("[{name: a, ansible_host: 10.0.0.256}]", "neither a node's address nor a DNS name")]
#[case("[{name: a, connection: local}]", "remove ansible_connection=local")]
#[case("[{name: a, port: '70000'}]", "`70000` is not a port")]
#[case("[{name: a, user: 'x ALL'}]", "is not a user's name")]
#[case("[{name: localhost, connection: local}]", "no hosts")]
fn an_impossible_lab_is_refused(#[case] hosts: &str, #[case] expected: &str) {
    let error = plan(hosts).unwrap_err().to_string();
    assert!(error.contains(expected), "{error}");
}

#[test]
fn a_made_up_address_avoids_the_inventorys_own() {
    let topology = plan("[{name: a}, {name: b, ip: 10.250.0.10}]").unwrap();
    assert_eq!(topology.nodes[0].addresses, [IpAddr::from([10, 250, 0, 11])]);
}

#[test]
fn the_gateway_is_each_proxy() {
    let hosts = "[{name: a, http_proxy: 'http://u:p@Proxy:3128/', https_proxy: '10.9.9.9:8080'}]";
    let topology = plan(hosts).unwrap();
    assert_eq!(topology.service_names, ["proxy".to_owned()].into());
    assert_eq!(topology.services, [IpAddr::from([10, 9, 9, 9])].into());
    assert_eq!(topology.proxy_ports, [3128, 8080].into());
}
