use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use rstest::rstest;
use serde_json::{Value as Json, json};

use super::{Data, Style, Value, parse};

/// Words whose type depends on the version of YAML, or on whether they have quotes.
const WORDS: [&str; 28] = [
    "yes",
    "No",
    "on",
    "OFF",
    "y",
    "true",
    "~",
    "null",
    "",
    "0644",
    "0o644",
    "089",
    "0x1F",
    "0b11",
    "1:30",
    "1:30.5",
    "1e3",
    "1.0e+3",
    "1_000",
    "-1",
    "1.10",
    ".inf",
    "2024-01-31",
    "2024-1-3",
    "2024-01-31 10:00:00 +1",
    "<<",
    "=",
    "---",
];

pub(in crate::scenario) fn seeded(cases: u32) -> ProptestConfig {
    let rng_seed = RngSeed::Fixed(1);
    ProptestConfig { cases, rng_seed, failure_persistence: None, ..ProptestConfig::default() }
}

pub(in crate::scenario) fn any_text() -> impl Strategy<Value = String> {
    let piece =
        "[a-c1 \n]|[ -~]|[\t\r\u{0}\u{7f}\u{85}\u{a0}\u{2028}\u{feff}é𝄞]|: | #|\\{\\{ a \\}\\}";
    prop_oneof![
        prop::sample::select(&WORDS[..]).prop_map(str::to_owned),
        prop::collection::vec(piece, 0..6).prop_map(|pieces| pieces.concat()),
        "[a-c \n\t]{0,8}",
    ]
}

pub(in crate::scenario) fn any_value() -> impl Strategy<Value = Value> {
    use Style::*;
    let dressed = |data: BoxedStrategy<Data>| {
        let styles =
            &[Any, Plain, SingleQuoted, DoubleQuoted, Literal, LiteralKeep, Folded, Flow, Flow];
        let tags = &["!vault", "!unsafe", "tag:yaml.org,2002:str", "!a,é"];
        let tag = prop::option::weighted(0.2, prop::sample::select(tags).prop_map(str::to_owned));
        (data, prop::sample::select(styles), tag, prop::option::weighted(0.2, "[ab]"))
            .prop_map(|(data, style, tag, anchor)| Value { tag, data, anchor, style })
    };
    let typed: Vec<_> = WORDS.into_iter().filter(|word| super::types::is_typed(word)).collect();
    let scalar = prop_oneof![
        2 => any_text().prop_map(Data::Text),
        1 => prop::sample::select(typed).prop_map(|word| Data::Typed(word.into())),
    ];
    dressed(scalar.boxed()).prop_recursive(3, 12, 3, move |inner| {
        let map = prop::collection::vec((any_text(), inner.clone()), 0..4).prop_map(|pairs| {
            Value::map(pairs.into_iter().collect::<indexmap::IndexMap<_, _>>()).data
        });
        dressed(prop_oneof![prop::collection::vec(inner, 0..4).prop_map(Data::List), map].boxed())
    })
}

/// The expected values are those of PyYAML's safe loader.
#[rstest]
#[case("[yes, No, on, OFF, y, n]", json!([true, false, true, false, "y", "n"]))]
#[case("[0644, 0o644, 089, 0x1F, 0b11, 1_000, -0]", json!([420, "0o644", "089", 31, 3, 1000, 0]))]
#[case("[1:30, -1:30.5, 1:60, 1e3, 1.0e+3, 1.10]", json!([90, -90.5, "1:60", "1e3", 1000.0, 1.1]))]
#[case("['yes', \"0644\", '1:30', '2024-01-31', ~, '']", json!(["yes", "0644", "1:30", "2024-01-31", null, ""]))]
#[case("{a: &x [1], b: *x}", json!({"a": [1], "b": [1]}))]
fn a_word_has_its_type_in_yaml_1_1(#[case] yaml: &str, #[case] expected: Json) {
    let value: Value = yaml.parse().unwrap();
    assert_eq!(value.to_json(), Some(expected));
    assert_eq!(value.to_string(), format!("{yaml}\n"));
}

#[rstest]
#[case("a: 2024-01-31\n")]
#[case("a: !vault |\n  $ANSIBLE_VAULT;1.1;AES256\n  3132\nb: !unsafe '{{ c }}'\n")]
#[case("a: &x\n  b: 1\nc:\n  <<: *x\n")]
#[case("? [a, b]\n: 1\n1: .inf\n")]
fn what_json_cannot_hold_is_written_as_it_was_read(#[case] yaml: &str) {
    let value: Value = yaml.parse().unwrap();
    assert_eq!((value.to_string().as_str(), value.to_json()), (yaml, None));
}

#[test]
fn an_alias_outlives_its_anchor() {
    let mut value: Value = "a: &x [1]\nb: *x\nc: *x\nd: *x\n".parse().unwrap();
    value.remove("a");
    value.entry("c").data = Data::List(vec![2.into()]);
    assert_eq!(value.to_string(), "b: &x [1]\nc: [2]\nd: *x\n");
}

#[test]
fn a_key_of_any_length_reads_back() {
    let value = Value::map([("'".repeat(2000), true.into())]).styled(Style::Flow);
    assert_eq!(value.to_string().parse::<Value>().unwrap(), value);
}

fn chain_of_aliases(count: usize, link: fn(&str) -> String) -> String {
    let line = |level: usize| format!("- &a{level} {}\n", link(&format!("*a{}", level - 1)));
    format!("- &a0 {}\n{}", "x".repeat(10_000), (1..count).map(line).collect::<String>())
}

#[rstest]
#[case::open_bracket("a: [!tag,".into(), "line 1, column 10")]
#[case::open_quote("a: \"\\".into(), "line 1, column 5")]
#[case::control_character("a: 1\nb: \u{1}".into(), "line 2, column 4")]
#[case::own_anchor("&a [*a]".into(), "no anchor `&a`")]
#[case::anchor_twice("[&a 1, &a 2]".into(), "`&a` only once")]
#[case::two_documents("a\n---\nb".into(), "a second document")]
#[case::brackets("[".repeat(100_000), "nested more than 128")]
#[case::deep_aliases(chain_of_aliases(200, |last| format!("[{last}]")), "nested more than 128")]
#[case::large_aliases(chain_of_aliases(14, |last| format!("[{last}, {last}]")), "16 MiB")]
fn bad_yaml_is_explained(#[case] yaml: String, #[case] expected: &str) {
    let error = yaml.parse::<Value>().unwrap_err().to_string();
    assert!(error.contains(expected), "{error}");
}

proptest! {
    #![proptest_config(seeded(1000))]

    #[test]
    fn any_value_reads_back(value in any_value()) {
        let yaml = value.to_string();
        prop_assert_eq!(yaml.parse::<Value>().map_err(|error| error.to_string()), Ok(value), "{}", yaml);
    }

    #[test]
    fn any_text_reads_back(value in "[ -~\n\té]*|yes|1e3|null") {
        let read: serde_yaml::Value =
            serde_yaml::from_str(&Value::from(value.as_str()).to_string()).unwrap();
        assert_eq!(read.as_str(), Some(value.as_str()));
    }

    #[test]
    fn any_input_is_refused_or_survives_writing(
        pieces in prop::collection::vec(
            r#"[a1é\[\]{},#'"|>+\\%?!\t\n -]|: |- |\n  |a: |!t|&a |\*a|---|\.\.\."#,
            0..10,
        ),
    ) {
        let yaml = pieces.concat();
        match yaml.parse::<Value>() {
            Ok(value) => prop_assert_eq!(value.to_string().parse::<Value>().ok(), Some(value)),
            Err(_) => prop_assert!(parse(&yaml).err().is_none_or(|problem| problem.offset <= yaml.len())),
        }
    }
}
