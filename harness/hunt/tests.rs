use std::collections::BTreeSet;

use rstest::rstest;

use super::order::{self, Random};
use super::scenarios::{self, Site};
use super::sorting;
use super::space::{Case, Space};
use super::state::{Finding, State, Status};
use crate::scenario::tree::Tree;
use crate::scenario::{Definition, Files};
use crate::verdict::Failure;

fn case(space: &Space, words: &str) -> Case {
    let value =
        |name: &String| words.split(' ').find_map(|word| word.strip_prefix(&format!("{name}=")));
    let at = |(name, one): (_, &super::space::Dimension)| {
        value(name).map_or(0, |value| one.values.get_index_of(value).unwrap())
    };
    space.dimensions.iter().map(at).collect()
}

#[test]
fn a_seed_gives_the_same_valid_cases_and_they_cover_the_pairs() {
    let space = Space::whole();
    let batches = Vec::from_iter(order::pairwise(&space, 1));
    assert!(order::pairwise(&space, 1).take(12).eq(batches[..12].to_vec()));
    let covered: BTreeSet<_> = batches.iter().flatten().flat_map(order::pairs).collect();
    let others = Vec::from_iter(order::pairwise(&space, 2));
    assert_ne!(batches, others);
    let missed =
        others.iter().flatten().flat_map(order::pairs).filter(|pair| !covered.contains(pair));
    assert!(BTreeSet::from_iter(missed).len() * 100 < covered.len());
    assert!(batches.iter().flatten().count() > 2 * batches.len(), "clusters are shared");
    assert!(batches[..6].iter().chain(&others[..6]).flatten().count() >= 24, "from the first on");
    let words = Vec::from_iter(batches[..6].iter().flatten().map(|case| space.describe(case)));
    for operation in ["scale", "upgrade", "rerun", "remove", "reset"] {
        let has = |case: &String| case.contains(&format!("operation={operation}"));
        assert!(words.iter().any(has), "{operation} comes early: {words:#?}");
    }
    let early = batches[..10].iter().flatten().map(|case| space.describe(case));
    assert!(early.filter(|case| case.contains("compare=")).count() >= 2);
    let is_plain = |batch: &order::Batch| space.choices(&batch[0]).all(|one| one.is_plain());
    assert!(is_plain(&batches[0]) && is_plain(&others[0]) && !is_plain(&batches[1]));
    for seed in 1..10 {
        let first = space.describe(&order::pairwise(&space, seed).next().unwrap()[0]);
        assert!(first.contains("control-planes=") && first.contains("workers=one"), "{first}");
    }
    for batch in &batches[..12] {
        let made = batch.iter().map(|case| scenarios::of_case(&space, case, None, "case"));
        let setups = made.map(|made| {
            made.twin.iter().for_each(|twin| drop(twin.check().unwrap()));
            let scenario = made.main.check().unwrap();
            let run = scenario.setup[0].as_run().unwrap();
            (run.inventory.without(&run.without), run.args.clone(), format!("{:?}", made.main.vars))
        });
        assert_eq!(BTreeSet::from_iter(setups).len(), 1, "a batch shares one cluster");
    }
}

#[rstest]
#[case("", "cp1")]
#[case("ssh=apart ip=given", "cp1 ansible_host=10.0.1.11 ip=10.0.0.11")]
#[case("ssh=address ipv6=stack", "cp1 ansible_host=10.0.0.11 ip6=fd00::11")]
fn a_host_has_the_addresses_of_each_dimension(#[case] words: &str, #[case] line: &str) {
    let space = Space::whole();
    let made = scenarios::of_case(&space, &case(&space, words), None, "case").main.to_yaml();
    assert!(made.contains(&format!("inventory: |\n  {line}\n")), "{made}");
}

#[rstest]
#[case("operation=remove workers=one", "node=worker1 ")]
#[case("operation=remove-control-plane control-planes=three names=numbered", "node=12-k8s-cp2 ")]
#[case("operation=scale limit=some names=dotted", "--limit=worker2.site.test")]
fn an_operation_names_its_host(#[case] words: &str, #[case] argument: &str) {
    let space = Space::whole();
    let made = scenarios::of_case(&space, &case(&space, words), None, "case").main.check().unwrap();
    let last = made.all_steps().last().unwrap().to_string();
    assert!(last.contains(argument), "{last}");
}

#[test]
fn a_host_that_is_removed_offline_is_down_and_its_facts_are_gone() {
    let space = Space::whole();
    let case = case(&space, "operation=remove-offline workers=reflector");
    let made = scenarios::of_case(&space, &case, None, "case").main;
    assert!(made.to_yaml().contains("  kube_node\n  calico_rr\n"), "{}", made.to_yaml());
    let steps = Vec::from_iter(made.check().unwrap().all_steps().map(ToString::to_string));
    assert_eq!(steps[1..3], ["stop worker1", "forget facts"]);
}

#[test]
fn a_value_that_the_docs_lack_is_not_drawn() {
    let docs = [
        ("docs/nodes.md", "Run scale.yml"),
        ("docs/proxy.md", "Set nothing"),
        ("README.md", "cluster"),
    ];
    let space = Space::whole().narrowed(&Tree::of(&docs), |_, _| true);
    let values = |name: &str| Vec::from_iter(space.dimensions[name].values.keys().cloned());
    assert_eq!([values("operation"), values("proxy")], [["scale"], ["none"]]);
    assert!(
        space.exempt().is_match("/tmp/releases/kubeadm") && !space.exempt().is_match("/etc/hosts")
    );
}

#[test]
fn the_neighbours_are_those_of_the_case_that_ran_new_tasks() {
    let space = Space::whole();
    let fruitful = case(
        &space,
        "network=cilium runtime=crio proxy=http install=collection ip=given names=dotted",
    );
    let tried = [(case(&space, ""), 0), (fruitful.clone(), 10_000)];
    for seed in 0..20 {
        let batch = order::near_the_fruitful(&space, &mut Random(seed), &tried);
        assert!(batch[0].iter().zip(&fruitful).filter(|(one, other)| one != other).count() <= 2);
    }
}

#[test]
fn a_users_only_control_plane_is_never_removed() {
    let text =
        "inventory: \"[kube_control_plane]\\nm\\n[kube_node]\\nm\\n\"\nsteps: [run: cluster.yml]\n";
    let site = Site::new(Definition::parse("s", text, Files::new()).unwrap()).unwrap();
    let operations = &Space::whole().dimensions["operation"];
    let allows = |name: &str| site.allows(operations.part, &operations.values[name]);
    assert_eq!(["rerun", "remove", "replace"].map(allows), [true, false, false]);
}

#[test]
fn a_users_scenario_keeps_its_inventory_its_settings_and_its_flags() {
    let text = "inventory: \"[kube_control_plane]\\nm\\n[kube_node]\\nw\\nm\\n\"\nvars: {all: {container_manager: crio}}\n\
                steps: [run: cluster.yml -b -u me --limit w]\n";
    let site = Site::new(Definition::parse("s", text, Files::new()).unwrap()).unwrap();
    let mut space = Space::whole();
    for dimension in space.dimensions.values_mut() {
        dimension.values.retain(|_, choice| site.allows(dimension.part, choice));
    }
    space.dimensions.retain(|_, dimension| !dimension.values.is_empty());
    assert_eq!(space.dimensions["runtime"].values.len(), 1);
    let case = case(&space, "operation=scale limit=some facts=cold");
    let scenario = scenarios::of_case(&space, &case, Some(&site), "case").main.check().unwrap();
    let steps = Vec::from_iter(scenario.all_steps().map(ToString::to_string));
    assert_eq!(steps, ["cluster.yml -b -u me", "forget facts", "scale.yml -b -u me --limit=w"]);
    assert_eq!(scenario.setup[0].as_run().unwrap().without, ["w"]);
}

#[rstest]
#[case(("A", "'dict object' has no attribute 'cp1'"), ("B", "'dict object' has no attribute 'cp1.test'"), true)]
#[case(("A", "has no attribute 'x'"), ("A", "has no attribute 'y'"), false)]
#[case(("A", "it broke on cp1"), ("B", "it broke on cp1"), false)]
fn findings_are_grouped_by_cause(
    #[case] one: (&str, &str),
    #[case] other: (&str, &str),
    #[case] same: bool,
) {
    let cause = |(task, message): (&str, &str)| {
        let failure =
            Failure { task: Some(task.into()), message: message.into(), ..Failure::default() };
        sorting::cause(&failure, &["cp1".into(), "cp1.test".into()])
    };
    assert_eq!(cause(one) == cause(other), same);
}

#[rstest]
#[case(&[], 0, 2, Some(2))]
#[case(&[], 0, 1, None)]
#[case(&[2], 0, 2, None)]
#[case(&[2], 0, 4, Some(1))]
#[case(&[2], 2, 2, Some(1))]
#[case(&[1, 2], 3, 4, None)]
fn half_of_the_jobs_hunt_on_unless_a_finding_is_urgent(
    #[case] taken: &[usize],
    #[case] urgent: usize,
    #[case] jobs: usize,
    #[case] expected: Option<usize>,
) {
    let all = [(Status::Confirmed, false), (Status::Pending, true), (Status::Pending, false)];
    let findings = all.map(|(status, is_silent)| Finding {
        name: String::new(),
        cause: String::new(),
        cases: 1,
        status,
        is_silent,
    });
    let state = State { findings: findings.into(), ..State::default() };
    assert_eq!(state.due(&taken.iter().copied().collect(), urgent, jobs), expected);
}
