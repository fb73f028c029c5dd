//! What a reporter's sentences say, where the form's fields are empty.

use indexmap::IndexMap;
use regex::regex;

use crate::scenario::Value;
use crate::text;

/// The playbook that alone has this task, which is named as `role : task`.
pub(super) fn playbook_of_task(task: &str) -> Option<&'static str> {
    const SIGNS: [(&str, &str); 4] = [
        (r"^upgrade/|(?i:\bupgrade (first|other) )", "upgrade-cluster.yml"),
        (r"^remove[-_]node/", "remove-node.yml"),
        (r"^recover[-_]control[-_]plane/", "recover-control-plane.yml"),
        (r"^reset : ", "reset.yml"),
    ];
    SIGNS.iter().find(|(sign, _)| text::regex(sign).is_match(task)).map(|(_, playbook)| *playbook)
}

/// The playbook that the text names. Any other than `cluster.yml` needs that one first, and so wins.
pub(super) fn playbook_named(text: &str) -> Option<&str> {
    let later = regex!(r"\b(scale|upgrade.cluster|remove.node|recover.control.plane|reset)\.ya?ml");
    let first = regex!(r"(?:^|[^\w-])(cluster\.ya?ml)");
    let named = |pattern: &regex::Regex| pattern.captures(text)?.get(1);
    later.find(text).or_else(|| named(first)).map(|found| found.as_str())
}

/// The playbook for the first deed that the text tells of.
pub(super) fn playbook_described(text: &str) -> Option<&'static str> {
    const SIGNS: [(&str, &str); 6] = [
        (
            r"(fresh|new|clean) (install|deploy|cluster)|from scratch|cluster (install|deploy|creat|setup)\w* (\w+ )?fail",
            "cluster.yml",
        ),
        (r"upgrad(e|ed|es|ing)\b|(mov|updat)\w+ .{0,40}from v?\d[\d.]+ to ", "upgrade-cluster.yml"),
        (
            r"(remov|delet|decommission)\w* (\S+ ){0,3}(node|worker|host|member)s?\b|node removal|t(ak\w+|ook) (\S+ ){0,3}(node|worker)s? out",
            "remove-node.yml",
        ),
        (
            r"add(s|ed|ing)? (\S+ ){0,3}(node|worker)s?\b|scal(e|ing) (up|out|playbook|the)",
            "scale.yml",
        ),
        (r"recover\w* (\S+ ){0,3}(control.plane|etcd)", "recover-control-plane.yml"),
        (r"reset(ting)? (\S+ ){0,2}(cluster|playbook)|cluster reset", "reset.yml"),
    ];
    let found = SIGNS.iter().filter_map(|(sign, playbook)| {
        Some((text::regex(&format!(r"(?i)\b(?:{sign})")).find(text)?.start(), *playbook))
    });
    found.min().map(|(_, playbook)| playbook)
}

/// Whether `cluster.yml` ran on a cluster that it had built before.
pub(super) fn tells_of_second_run(text: &str) -> bool {
    regex!(
        r"(?i)idempoten|\b(second|2nd|subsequent) (time|run)|\bre-?(run|ran|launch|appl)|\b(existing|working|running) (\w+ )?cluster"
    )
    .is_match(text)
}

/// Whether the hosts had never had a cluster. One that is called new in passing may have joined it.
pub(super) fn tells_of_bare_hosts(text: &str) -> bool {
    regex!(
        r"(?i)\b(on|against) (\w+ ){0,2}(fresh|clean|new|bare|pristine|blank)(ly \w+)? (node|host|machine|server|vm)s?\b|\b(before|prior to) (the |any )?(first )?(install|deploy)|\bnever (been )?(install|deploy)"
    )
    .is_match(text)
}

/// Whether the run was kept to some of the hosts.
pub(super) fn tells_of_limit(text: &str) -> bool {
    let signs = regex!(
        r"(?i)(without\W+(?:\w+\W+)?)?(?:--limit\b|\blimit(?:ed|ing)? (?:\w+ ){0,2}to (?:\S+ ){0,3}(?:node|worker|host)s?\b)"
    );
    signs.captures_iter(text).any(|found| found.get(1).is_none())
}

/// What the sentences say of a cluster whose inventory is missing.
#[derive(Clone, Copy)]
pub(super) struct Shape {
    pub has_many_planes: bool,
    pub has_etcd_apart: bool,
    pub has_no_workers: bool,
}

pub(super) fn shape(text: &str) -> Shape {
    let many = regex!(
        r"\bHA\b|(?i:\b([2-9]|two|three|five|multiple|several|second|other) (master|control)|masters\b|control.planes\b|(master|control.plane) nodes)"
    );
    let apart = regex!(
        r"(?i)\b(separate|dedicated|external|standalone) etcd|etcd (\w+ ){0,2}(separate|dedicated)"
    );
    let none = regex!(
        r"(?i)\b(kube.node|worker)s?\W+(group )?is empty|\bempty \W?kube.node|\b(with no|without( any)?) (worker|kube.node)|control.plane.only"
    );
    Shape {
        has_many_planes: many.is_match(text),
        has_etcd_apart: apart.is_match(text),
        has_no_workers: none.is_match(text),
    }
}

fn sentences(text: &str) -> impl Iterator<Item = &str> {
    regex!(r"[.!?]\s|\n\s*\n|\n\s*(?:[-*]|\d+[.)]) ").split(text)
}

/// The sentences that may name a task that has failed, with their white space folded.
pub(super) fn on_failing_tasks(text: &str) -> Vec<String> {
    let task = regex!(r"(?i)\b(task|step|handler)\b|\w \| \w");
    let failing = regex!(r"(?i)\b(fail|error|stuck|hang|stop|crash|break|broke|abort|die[sd])");
    sentences(text)
        .filter(|one| task.is_match(one) && failing.is_match(one))
        .map(text::fold)
        .collect()
}

/// The variables that the sentences set, each with its YAML. A cure is not what met the bug.
pub(super) fn variables(text: &str) -> IndexMap<String, String> {
    let is_no_setting = regex!(
        r"(?i)work.?around|\b(works|worked|fix|fixes|fixed|solve[sd]?|resolve[sd]?|helps|helped|should|to (make|get) \w+ (to )?(run|work|pass)\w*|get (past|around))\b|fatal: |=> |TASK \[|\bmsg\b"
    );
    const NAME: &str = r"[a-z][a-z0-9]*(?:_[a-z0-9]+)+";
    const WORD: &str = r#""[^"\n]*"|'[^'\n]*'|[\w/][\w./:-]*\w|\w"#;
    let setting = text::regex(&format!(
        r"`(?:-e +)?({NAME}) *(?:: +|= *)([^`\n]+)`|(?:^|[\s(]|\.ya?ml:)({NAME})(?: = |=|: +)({WORD})|(?:^|[\s(`])({NAME})`? (?:(?:is )?set to|to|is) (?:`([^`\n]+)`|(true|false)\b)"
    ));
    let mut all = IndexMap::new();
    for sentence in sentences(text) {
        for found in setting.captures_iter(sentence).filter(|_| !is_no_setting.is_match(sentence)) {
            let parts: Vec<_> = found.iter().skip(1).flatten().map(|part| part.as_str()).collect();
            let yaml = format!("{}: {}", parts[0], parts[1].trim());
            if !parts[0].starts_with("ansible_") && yaml.parse::<Value>().is_ok() {
                all.entry(parts[0].to_owned()).or_insert(yaml);
            }
        }
    }
    all
}

#[cfg(test)]
mod tests {
    use rstest::rstest;

    use super::*;

    #[rstest]
    #[case("Upgrading breaks when we add a node", Some("upgrade-cluster.yml"))]
    #[case("We moved the site from v2.26.0 to v2.27.0.", Some("upgrade-cluster.yml"))]
    #[case("I tried to remove a dead worker node.", Some("remove-node.yml"))]
    #[case("Adding two new workers fails", Some("scale.yml"))]
    #[case("A fresh install fails since we upgraded kubespray", Some("cluster.yml"))]
    #[case("Cluster creation has failed, so we cannot test upgrades", Some("cluster.yml"))]
    #[case("Resetting the cluster hangs", Some("reset.yml"))]
    #[case("It is slow.", None)]
    fn a_deed_gives_its_playbook(#[case] text: &str, #[case] playbook: Option<&str>) {
        assert_eq!(playbook_described(text), playbook);
    }

    #[rstest]
    #[case("It fails on three freshly installed servers", true)]
    #[case("We run it before the first install", true)]
    #[case("We added a new node last week, and now reset.yml hangs", false)]
    fn hosts_may_never_have_had_a_cluster(#[case] text: &str, #[case] expected: bool) {
        assert_eq!(tells_of_bare_hosts(text), expected);
    }

    #[rstest]
    #[case("Our `kube_node` group is empty at first", true)]
    #[case("We deploy without any workers", true)]
    #[case("No worker joins", false)]
    fn a_cluster_may_have_no_workers(#[case] text: &str, #[case] expected: bool) {
        assert_eq!(shape(text).has_no_workers, expected);
    }

    #[rstest]
    #[case("Run cluster.yml, then upgrade-cluster.yml", Some("upgrade-cluster.yml"))]
    #[case("Run `cluster.yml`", Some("cluster.yml"))]
    #[case("It is set in k8s-cluster.yml", None)]
    fn a_file_of_variables_is_no_playbook(#[case] text: &str, #[case] playbook: Option<&str>) {
        assert_eq!(playbook_named(text), playbook);
    }

    #[rstest]
    #[case("We keep `kube_owner: root` and `a_b=[1, 2]`.", "kube_owner: root|a_b: [1, 2]")]
    #[case("Set kube_version: v1.30.4. Then run it", "kube_version: v1.30.4")]
    #[case(
        "1. Set `a_b` to `cilium`\n2. Set c_d to true\n3. Give e_f to them",
        "a_b: cilium|c_d: true"
    )]
    #[case("With a_b=true it fails. With `c_d: false` it works.", "a_b: true")]
    #[case("To get it running, we set a_b: 1. To make it fail, set c_d: 2", "c_d: 2")]
    #[case("1) Have a_b = 2\n2) It should fail", "a_b: 2")]
    #[case("site/group_vars/all.yml:a_b: x", "a_b: x")]
    #[case("We log in with `ansible_user: me`, and `a_b: [` is odd.", "")]
    fn sentences_give_variables(#[case] text: &str, #[case] expected: &str) {
        assert_eq!(Vec::from_iter(variables(text).into_values()).join("|"), expected);
    }
}
