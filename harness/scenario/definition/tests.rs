use proptest::collection::vec;
use proptest::option;
use proptest::prelude::*;
use rstest::rstest;

use super::*;
use crate::scenario::yaml::tests::{any_text, any_value, seeded};

fn any_inventory() -> impl Strategy<Value = Inventory> {
    prop_oneof![any_text().prop_map(Inventory::Text), any_text().prop_map(Inventory::Path)]
}

fn any_step() -> impl Strategy<Value = Step> {
    let maybe = || option::of(any_text());
    let run = (any_text(), maybe(), vec(any_text(), 0..3), option::of(any_inventory()), maybe());
    prop_oneof![
        run.prop_map(|(command, reference, without, inventory, until)| {
            Step::Run(Run { command, reference, without, inventory, until })
        }),
        (any_text(), any_text(), any_text()).prop_map(|(name, host, script)| Step::Shell(Shell {
            name,
            host,
            script
        })),
        Just(Step::ForgetFacts),
        any_text().prop_map(Step::Stop),
    ]
}

fn any_signature() -> impl Strategy<Value = Signature> {
    let maybe = || option::of(any_text());
    (maybe(), maybe(), maybe(), maybe(), option::of(0..9_usize)).prop_map(
        |(task, host, message, regex, step)| Signature { task, host, message, regex, step },
    )
}

fn named<T: std::fmt::Debug>(
    values: impl Strategy<Value = T>,
) -> impl Strategy<Value = IndexMap<String, T>> {
    vec((any_text(), values), 0..3).prop_map(IndexMap::from_iter)
}

prop_compose! {
    fn any_definition()(
        (title, issue) in (option::of(any_text()), option::of(any_text())),
        os in option::of(prop::sample::select(&[Os::Debian12, Os::Ubuntu2204])),
        (collection, real, sample_vars, quick) in any::<(bool, bool, Option<bool>, bool)>(),
        timeout in option::of((0..100_000_000_u64).prop_map(Duration::from_millis)),
        inventory in any_inventory(),
        vars in named(named(any_value())),
        (setup, steps) in (vec(any_step(), 0..3), vec(any_step(), 0..3)),
        errors in named(vec(any_signature(), 0..3)),
        expect in named(any_text().prop_map(Expected::from)),
        files in prop::collection::btree_map("[a-c]", vec(any::<u8>(), 0..4), 0..2),
    ) -> Definition {
        Definition {
            mirrors: IndexMap::new(),
            os_fallback: None,
            name: "s".into(),
            install: if collection { Install::Collection } else { Install::Checkout },
            kubernetes: if real { Tier::Real } else { Tier::Simulated },
            layout: Layout::default(),
            title, issue, os, sample_vars, quick, timeout, inventory, vars, setup, steps, errors,
            expect, files,
        }
    }
}

/// `sections` has the order of each mapping too, which `==` on a definition leaves out.
#[track_caller]
fn assert_reads_back(definition: &Definition) -> Definition {
    let yaml = definition.to_yaml();
    let read = Definition::parse(&definition.name, &yaml, definition.files.clone());
    let read = read.unwrap_or_else(|error| panic!("{error}\n{yaml}"));
    assert!(read == *definition && read.sections() == definition.sections(), "{yaml}");
    read
}

proptest! {
    #![proptest_config(seeded(200))]

    #[test]
    fn any_definition_reads_back_from_yaml_and_json(definition in any_definition()) {
        assert_reads_back(&definition);
        let json = serde_json::to_string(&definition).unwrap();
        prop_assert_eq!(serde_json::from_str::<Definition>(&json).unwrap(), definition);
    }

    #[test]
    fn any_edit_of_a_file_reads_back(
        old in any_definition(),
        new in any_definition(),
        edited in any::<[bool; 6]>(),
        comment in any_text(),
        end in prop::sample::select(&["", "\n", "\n\n# end\n", "\n...\n  # end\n"]),
    ) {
        let yaml = format!("# start\n---\n{}{end}", old.to_yaml().trim_end_matches('\n'));
        let mut definition = Definition::parse("s", &yaml, Files::new()).unwrap();
        prop_assert_eq!(definition.to_yaml(), yaml);
        if edited[0] { definition.title = new.title }
        if edited[1] { definition.inventory = new.inventory }
        if edited[2] { definition.vars = new.vars }
        if edited[3] { definition.steps = new.steps }
        if edited[4] { definition.expect = new.expect }
        if edited[5] { definition.comment("errors", &comment) }
        assert_reads_back(&definition);
    }

    #[test]
    fn any_arguments_read_back(args in vec(any_text(), 0..4)) {
        let mut run = Run::default();
        run.set_args(&args);
        prop_assert_eq!(run.args().unwrap(), args);
    }
}

#[test]
fn each_built_in_scenario_survives_being_written_anew() {
    for name in Scenario::built_in_names() {
        let scenario = Scenario::find(name).unwrap();
        let mut definition = scenario.definition().unwrap();
        assert!(definition.keeps_layout() && definition.to_yaml() == scenario.text, "{name}");
        definition.reset_layout();
        let again = Scenario { text: scenario.text.clone(), ..definition.check().unwrap() };
        assert_eq!(format!("{again:?}"), format!("{scenario:?}"));
    }
}

#[test]
fn an_edit_changes_only_the_text_of_its_key() {
    let before = "# Why.\nsteps: [run: a.yml] # Here.\n\n# Hosts.\ninventory: 'a'\nvars:\n  all: {mode: 0644, b: 1} # Gone.\n\n# End.\n";
    let mut definition = Definition::parse("s", before, Files::new()).unwrap();
    definition.vars["all"].shift_remove("b");
    definition.set_variable("all", "c", "no");
    let after = before.replace(" {mode: 0644, b: 1} # Gone.", "\n    mode: 0644\n    c: \"no\"");
    assert_eq!(definition.to_yaml(), after);
}

#[rstest]
#[case::alias_to_another_key("title: &t x\ninventory: a\nvars: {g: {b: *t}}\nsteps: []\n")]
#[case::merge("inventory: a\nvars: {g: &g {b: 1}, h: {<<: *g}, i: *g}\nsteps: []\ntitle: x\n")]
#[case::no_last_line_end("title: x\nsteps: []\ninventory: |\n  a")]
#[case::kept_blank_lines("inventory: |+\n  a\n\ntitle: x\n\nsteps: []\n")]
#[case::windows("title: x\r\ninventory: |\r\n  a\r\n\r\n# b\r\nsteps: []\r\n")]
#[case::indented("  title: x\n  inventory: a\n  steps: []\n")]
#[case::brackets("{\ntitle: x,\ninventory: a,\nsteps: []}\n")]
fn an_unusual_file_can_be_edited(#[case] yaml: &str) {
    let mut definition = Definition::parse("s", yaml, Files::new()).unwrap();
    definition.title = None;
    definition.expect.insert("v1".into(), Expected::Success);
    assert_reads_back(&definition);
}

#[test]
fn a_groups_unsafe_tag_goes_to_its_variables() {
    let yaml = "inventory: a\nvars: {g: !unsafe {a: '{{ b }}', c: 1}}\nsteps: []\n";
    let mut definition = Definition::parse("s", yaml, Files::new()).unwrap();
    definition.reset_layout();
    assert!(definition.to_yaml().contains("a: !unsafe '{{ b }}'\n    c: 1\n"));
}

#[test]
fn a_mistake_in_an_edit_is_shown_with_its_line() {
    let mut definition = Definition::new("s", Inventory::Text("a\n".into()));
    definition.steps.push(Step::run("a.yml -i hosts"));
    let error = definition.check().unwrap_err().to_string();
    assert!(error.starts_with("s:5:5: leave out `-i`"), "{error}");
}

#[test]
fn an_inventorys_folder_is_edited_and_saved() {
    let mut definition = Definition::load(Path::new("tests/fixtures/vaulted/s.yml")).unwrap();
    let before = definition.clone();
    definition.edit_hosts(|hosts| hosts.add("b", "etcd")).unwrap();
    definition.files.insert("site/host_vars/b.yml".into(), b"ip: 10.0.0.2\n".into());
    let open = "site/group_vars/all/open.yml";
    definition.edit_file(open, |vars| *vars.entry("added") = 1.into()).unwrap();
    let locked = definition.edit_file("site/group_vars/all/locked.yml", |_| {});
    assert!(locked.unwrap_err().to_string().contains("is encrypted"));

    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("s.yml");
    definition.save(&path).unwrap();
    assert!(definition.save(&path).unwrap_err().to_string().contains("overwrites nothing"));
    let mut saved = Definition::load(&path).unwrap();
    assert_eq!(saved, definition);
    assert_eq!(saved.hosts().unwrap()[0].members("etcd"), ["b"]);

    saved.remove_host("b").unwrap();
    let changed = saved.files.iter().filter(|(name, new)| before.files.get(*name) != Some(new));
    assert_eq!(changed.map(|(name, _)| name).collect::<Vec<_>>(), [open, "site/hosts.ini"]);
    let read = |from: &Definition| -> Value {
        str::from_utf8(&from.files[open]).unwrap().parse().unwrap()
    };
    assert_eq!(read(&saved).get("inline_word").unwrap().tag.as_deref(), Some("!vault"));
    assert_eq!(read(&saved).get("inline_word"), read(&before).get("inline_word"));
}

#[test]
fn a_host_leaves_the_inventory_of_each_step() {
    let yaml = "inventory: |\n  a\n  b\nsteps:\n  - {run: a.yml, without: [b], inventory: 'all: {hosts: {b: , c: }}'}\n";
    let mut definition = Definition::parse("s", yaml, Files::new()).unwrap();
    definition.remove_host("b").unwrap();
    let names: Vec<_> = definition.hosts().unwrap().iter().map(|hosts| hosts.names()).collect();
    assert_eq!(names, [["a"], ["c"]]);
    assert!(definition.runs_mut().all(|run| run.without.is_empty()));
}
