//! Writes the messages as Python types, and fails while the committed file is stale.

use std::fmt::Write;

use rstest::rstest;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use super::*;
use crate::scenario::arguments::{AT_FILE, PASSWORD_FILE};

const FILE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/respray_lab/common/messages.py");
const HEADER: &str = r#""""The messages between respray and this package.

.ci/generate writes this file from harness/messages, which says what each field means.
"""

from __future__ import annotations

from typing import Any, Literal, NamedTuple, TypedDict, Union
"#;

fn definitions() -> serde_json::Map<String, Value> {
    let mut generator = schemars::SchemaGenerator::default();
    macro_rules! define {
        ($($message:ty),*) => { $(generator.subschema_for::<$message>();)* };
    }
    define!(Request, SurveyAnswer, Message, ReadingAnswer);
    define!(Order, Delivery<RealPrograms>, Delivery<DepotContents>);
    define!(GatewayConfig, LabSettings, GatewayReady, GatewayState);
    define!(NodeConfig, NodeState, NodeSnapshot, Inspection, InspectionAnswer);
    generator.take_definitions(true)
}

fn list(schemas: &Value) -> impl Iterator<Item = &Value> {
    schemas.as_array().into_iter().flatten()
}

fn referred(schema: &Value) -> Option<&str> {
    schema["$ref"].as_str()?.rsplit('/').next()
}

fn python_type(schema: &Value) -> String {
    let all = |schemas, separator| Vec::from_iter(list(schemas).map(python_type)).join(separator);
    if let Some(name) = referred(schema) {
        return name.to_owned();
    }
    if let Some(value) = schema.get("const") {
        return format!("Literal[{value}]");
    }
    if let Some(choices) = schema.get("anyOf") {
        return all(choices, " | ");
    }
    let named = |name: &Value| match name.as_str() {
        Some("string") => "str".to_owned(),
        Some("integer") => "int".to_owned(),
        Some("number") => "float".to_owned(),
        Some("boolean") => "bool".to_owned(),
        Some("null") => "None".to_owned(),
        Some("array") => match schema.get("prefixItems") {
            Some(items) => format!("tuple[{}]", all(items, ", ")),
            None => format!("list[{}]", python_type(&schema["items"])),
        },
        Some("object") => format!("dict[str, {}]", python_type(&schema["additionalProperties"])),
        _ => "Any".to_owned(),
    };
    match &schema["type"] {
        Value::Array(names) => Vec::from_iter(names.iter().map(named)).join(" | "),
        name => named(name),
    }
}

fn class(name: &str, schema: &Value) -> String {
    // Its readers use it all over, and a named tuple refuses a missing field as it is made.
    let base = if name == "Request" { "NamedTuple" } else { "TypedDict" };
    let mut text = format!("\n\nclass {name}({}):\n", referred(schema).unwrap_or(base));
    for (field, schema) in schema["properties"].as_object().into_iter().flatten() {
        let _ = writeln!(text, "    {field}: {}", python_type(schema));
    }
    text
}

/// A variant is known by its tag's value, or else by its only key.
fn variant_name(variant: &Value) -> String {
    let fields = variant["properties"].as_object().expect("a variant with data is an object");
    let tag = fields.values().find_map(|field| field["const"].as_str());
    let words = tag.unwrap_or_else(|| fields.keys().next().expect("it has a key")).split('-');
    words.map(|word| word[..1].to_uppercase() + &word[1..]).collect()
}

fn generate() -> String {
    let (mut classes, mut variants, mut aliases) = (String::new(), String::new(), String::new());
    for (name, schema) in definitions() {
        let choices = || std::iter::once(&schema).chain(list(&schema["oneOf"]));
        let words = choices().flat_map(|one| list(&one["enum"]).chain(one.get("const")));
        let words = Vec::from_iter(words.map(Value::to_string));
        let alias = if schema.get("properties").is_some() {
            classes += &class(&name, &schema);
            continue;
        } else if !words.is_empty() {
            // ruff leaves a list alone that ends in a comma, however long it is.
            format!("Literal[\n    {},\n]", words.join(",\n    "))
        } else if schema.get("oneOf").is_some() {
            let mut union = "Union[\n".to_owned();
            for variant in list(&schema["oneOf"]) {
                let name = format!("{name}{}", variant_name(variant));
                variants += &class(&name, variant);
                let _ = writeln!(union, "    {name},");
            }
            union + "]"
        } else {
            python_type(&schema)
        };
        let _ = writeln!(aliases, "{name} = {alias}");
    }
    let patterns = format!("\nAT_FILE = r\"{AT_FILE}\"\nPASSWORD_FILE = r\"{PASSWORD_FILE}\"\n");
    format!("{HEADER}{patterns}{classes}{variants}\n\n{aliases}")
}

#[test]
fn the_python_types_are_current() {
    if std::env::var_os("RESPRAY_GENERATE").is_some() {
        std::fs::write(FILE, generate()).unwrap();
    }
    assert!(std::fs::read_to_string(FILE).unwrap() == generate(), "run .ci/generate");
}

fn reads<T: DeserializeOwned>(message: &Value) -> bool {
    T::deserialize(message).is_ok()
}

#[rstest]
#[case(reads::<Message>, json!({
    "event": "result", "task": "t", "host": "a", "status": "failed", "message": "", "source": "",
    "targets": [], "on_node": false, "ignored": false,
}))]
#[case(reads::<Message>, json!({
    "event": "start", "ansible": "", "python": "", "speedups": [], "unused_speedups": [],
}))]
#[case(reads::<Survey>, json!({
    "hosts": [], "everyone": [], "groups": [], "limit": null, "digest": "", "overrides": "",
    "variables": {}, "objection": null, "needs": null,
    "wants": {
        "programs": [], "subnets": [], "limits": [], "feature_gates": [],
        "sources": {"files": [], "charts": [], "docker": [], "mirrors": []},
    },
}))]
#[case(reads::<Needs>, json!({
    "kube_version": "", "known_versions": [], "files": {}, "images": [], "pause": "",
    "pods_subnet": null, "kubectl": [],
}))]
#[case(reads::<NodeState>, json!({"ran": {}, "down": []}))]
#[case(reads::<RealPrograms>, json!({"programs": [], "python_path": []}))]
fn a_message_that_lacks_any_field_is_refused(
    #[case] reads: fn(&Value) -> bool,
    #[case] whole: Value,
) {
    assert!(reads(&whole));
    for field in whole.as_object().unwrap().keys() {
        let mut part = whole.clone();
        part.as_object_mut().unwrap().remove(field);
        assert!(!reads(&part), "{field}");
    }
}
