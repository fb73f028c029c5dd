use serde_json::{Value, json};

use super::*;

#[derive(Debug, PartialEq, Serialize, Deserialize)]
struct Holder {
    #[serde(flatten, serialize_with = "Cause::serialize_or_null")]
    cause: Option<Cause>,
}

/// serde lists every variant when it meets an unknown one.
fn codes() -> Vec<String> {
    let complaint = Cause::deserialize(json!({"cause": "?"})).unwrap_err().to_string();
    complaint.split('`').skip(3).step_by(2).map(str::to_owned).collect()
}

#[test]
fn the_manual_has_every_code_and_no_other() {
    let page = include_str!("../../../docs/commands.md");
    let table = page.lines().skip_while(|line| !line.starts_with("| `cause` | fault")).skip(2);
    let first_cells = table.map_while(|line| line.split('|').nth(1));
    let mut listed: Vec<_> =
        first_cells.flat_map(|cell| cell.split('`').skip(1).step_by(2)).collect();
    let mut codes = codes();
    listed.sort();
    codes.sort();
    assert_eq!(listed, codes);
}

#[test]
fn a_cause_is_a_code_with_data_and_none_is_null() {
    let time_out = json!({"cause": "time-out", "cause_data": {"seconds": 5}});
    let bare = json!({"cause": "no-control-plane", "cause_data": null});
    let none = json!({"cause": null, "cause_data": null});
    let causes = [Some(Cause::TimeOut { seconds: 5 }), Some(Cause::NoControlPlane), None];
    for (cause, written) in causes.into_iter().zip([time_out, bare, none]) {
        let holder = Holder { cause };
        assert_eq!(json!(holder), written);
        assert_eq!(Holder::deserialize(written).unwrap(), holder);
    }
}

#[test]
fn a_record_of_an_older_or_a_newer_respray_has_no_cause() {
    let written: [Value; 2] = [json!({}), json!({"cause": "yet-to-come", "cause_data": {"x": 1}})];
    for written in written {
        assert_eq!(Holder::deserialize(written).unwrap().cause, None);
    }
}
