use rstest::rstest;

use super::*;

const INI: &str = "\
# Three hosts.
[planes]
cp ip=10.0.0.1 note='a # b' # The first.

[workers]
w[1:2]:2222
cp
[workers:vars]
cp = 1
[cluster:children]
planes
workers
";

const YAML: &str = "\
cluster:
  children:
    planes:
      hosts:
        cp: {ip: 10.0.0.1, note: 'a # b'}
    workers:
      hosts:
        w[1:2]:2222:
        cp:
      vars:
        cp: 1
";

/// The inventory after the edit, as it reads from its own text.
fn edited(text: &str, edit: impl FnOnce(&mut Hosts)) -> Hosts {
    let mut hosts = Hosts::parse("hosts", text).unwrap();
    edit(&mut hosts);
    Hosts::parse("hosts", &hosts.to_string()).unwrap()
}

#[rstest]
fn both_formats_say_the_same(#[values(INI, YAML)] text: &str) {
    let hosts = edited(text, |_| {});
    assert_eq!(hosts.is_ini(), text == INI);
    assert_eq!(hosts.names(), ["cp", "w1", "w2"]);
    assert_eq!(hosts.members("workers"), ["w1", "w2", "cp"]);
    assert_eq!(hosts.children("cluster"), ["planes", "workers"]);
    assert_eq!(hosts.variables("cp"), ["ip", "note"]);
}

#[rstest]
fn hosts_and_groups_are_added_and_removed(#[values(INI, YAML)] text: &str) {
    let hosts = edited(text, |hosts| {
        hosts.remove("w1");
        hosts.add("w3", "workers").unwrap();
        hosts.add("w2", "workers").unwrap();
        hosts.add_child("spare", "cluster").unwrap();
        hosts.remove_group("planes");
    });
    assert_eq!(hosts.members("workers"), ["w2", "cp", "w3"]);
    assert_eq!(hosts.children("cluster"), ["workers", "spare"]);
    assert!(!hosts.groups().contains(&"planes".into()));
    assert_eq!(hosts.variables("cp"), ["ip", "note"]);
}

#[rstest]
fn children_outlive_their_parent(#[values(INI, YAML)] text: &str) {
    let hosts = edited(text, |hosts| hosts.remove_group("cluster"));
    assert_eq!(hosts.groups(), ["planes", "workers"]);
    assert_eq!(hosts.names(), ["cp", "w1", "w2"]);
}

#[rstest]
fn a_host_that_changes_its_groups_keeps_its_port(#[values(INI, YAML)] text: &str) {
    let hosts = edited(text, |hosts| hosts.remove_from("w2", "workers"));
    assert_eq!((hosts.members("all"), hosts.members("workers").len()), (vec!["w2".into()], 2));
    assert!(hosts.to_string().contains("w2:2222"), "{hosts}");
    let hosts = edited(text, |hosts| hosts.add("w2", "planes").unwrap());
    assert_eq!(hosts.to_string().matches("w2:2222").count(), 2, "{hosts}");
}

#[test]
fn ini_keeps_the_lines_that_an_edit_does_not_touch() {
    let hosts = edited(INI, |hosts| {
        hosts.remove_variable("cp", "note");
        hosts.set_variable("cp", "ip", "10.0.0.9").unwrap();
        hosts.set_variable("w1", "mode", "0644".parse::<Value>().unwrap()).unwrap();
        hosts.set_variable("w2", "version", "1e3").unwrap();
        hosts.add("cp2", "planes").unwrap();
    });
    let expected = INI
        .replace("cp ip=10.0.0.1 note='a # b' # The first.", "cp # The first.\ncp2")
        .replace("w[1:2]:2222\ncp", "w1:2222 mode=420\nw2:2222 version='\"1e3\"'\ncp ip=10.0.0.9");
    assert_eq!(hosts.to_string(), expected);
}

#[rstest]
#[case("w[08:10]", "w08 w09 w10")]
#[case("r[1:5:2]-[a:b].x", "r1-a.x r1-b.x r3-a.x r3-b.x r5-a.x r5-b.x")]
#[case("[fd00::1]:22", "fd00::1")]
fn a_range_is_spelled_out(#[case] line: &str, #[case] expected: &str) {
    assert_eq!(Hosts::parse("hosts.ini", line).unwrap().names().join(" "), expected);
}

#[test]
fn what_an_inventory_cannot_hold_is_refused() {
    let mut hosts = Hosts::parse("hosts", INI).unwrap();
    for (outcome, expected) in [
        (hosts.add("a b=1", "g"), "cannot be a name"),
        (hosts.set_variable("absent", "a", 1), "has no host `absent`"),
        (
            hosts.set_variable("cp", "ip", Value::from("x").tagged("!vault")),
            "put it in `host_vars`",
        ),
        (Hosts::parse("hosts", "w[1:99999999999999999999999]").map(drop), "more than 10000"),
        (Hosts::parse("hosts.yml", "plugin: aws_ec2").map(drop), "no mapping of groups"),
        (Hosts::parse("hosts", "$ANSIBLE_VAULT;1.1;AES256\n31").map(drop), "is encrypted"),
    ] {
        assert!(outcome.unwrap_err().to_string().contains(expected), "{expected}");
    }
    assert_eq!(hosts, Hosts::parse("hosts", INI).unwrap());
}
