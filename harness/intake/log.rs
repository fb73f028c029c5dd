//! The last failure that counted, from Ansible's output as people paste it.

use indexmap::IndexMap;
use regex::regex;
use serde_json::Value;

#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub(super) struct Logged {
    pub task: Option<String>,
    pub host: Option<String>,
    /// The host that the task was delegated to.
    pub delegate: Option<String>,
    pub message: String,
    /// The same task failed on another host too.
    pub with_others: bool,
    /// Ansible's `ERROR!`, which belongs to no task.
    pub is_ansibles_own: bool,
}

pub(super) fn last_failure(log: &str) -> Option<Logged> {
    // `log_path`, a CI system or a quoting reply puts this before each line.
    let prefix = regex!(
        r"^(?:> |`{1,2}\b|\[?\d{4}-\d\d-\d\d[T ]\d\d:\d\d:\d\d[\d.,]*Z?\]?(?: p=\d+ u=\S+(?: n=\S+)?(?: [A-Z]+)? ?\|)? ?|\[?\d\d:\d\d:\d\d[\d.]*\]? )+"
    );
    let header = regex!(r"^\s*(?:TASK|RUNNING HANDLER) \[(.*)\][\s*]*$");
    let failure = regex!(
        r"^\s*`?(?:fatal|failed): \[([^\] ]+)(?: -> ([\w.-]+)?.*?)?\](?::? \w+!| ?\((?:item|\w+)=.*?\))?\s*=>(.*)$"
    );
    let boundary = regex!(
        r"^\s*(?:(?:TASK|PLAY|RUNNING HANDLER|NO MORE HOSTS)\b|(?:ok|changed|skipping|fatal|failed|included): |\.\.\.ignoring|```|\w+day \d+ )"
    );
    // Markdown joins lines, and people write on right after a fence.
    let log = regex!(r"(```|\*\*\*) *(TASK \[|(?:fatal|failed): \[)").replace_all(log, "$1\n$2");
    let lines: Vec<_> = log.lines().map(|line| prefix.replace(line, "")).collect();
    let body = |from: usize| {
        lines[from..]
            .iter()
            .take_while(|line| !boundary.is_match(line))
            .map(AsRef::as_ref)
            .collect::<Vec<_>>()
            .join("\n")
    };

    // Each host's last failure in the current task, with the number of its line.
    let mut own = IndexMap::<Option<String>, (usize, Logged)>::new();
    let (mut task, mut earlier, mut last_host) = (None, None, None);
    for (at, line) in lines.iter().enumerate() {
        if let Some(found) = header.captures(line) {
            task = Some(found[1].trim_start_matches("kubernetes_sigs.kubespray.").to_owned());
            earlier = last_of(std::mem::take(&mut own)).or(earlier);
        } else if let Some(found) = failure.captures(line) {
            let message = message_of(&format!("{}\n{}", &found[3], body(at + 1)));
            last_host = Some(found[1].to_owned());
            // A loop's last line says only that an item failed.
            if !(message.starts_with("One or more items failed") && own.contains_key(&last_host)) {
                let (task, host) = (task.clone().or_else(|| task_in(&message)), last_host.clone());
                let delegate = found.get(2).map(|name| name.as_str().to_owned());
                let logged = Logged { task, host, delegate, message, ..Logged::default() };
                own.insert(last_host.clone(), (at, logged));
            }
        } else if line.trim() == "...ignoring" {
            // The items of several hosts come first, and then one such line for each host.
            match last_host.take() {
                Some(host) => own.swap_remove(&Some(host)),
                None => own.pop().map(|(_, failure)| failure),
            };
        } else if let Some(error) = line.trim_start().strip_prefix("ERROR! ") {
            own.insert(
                None,
                (
                    at,
                    Logged {
                        message: error.to_owned(),
                        is_ansibles_own: true,
                        ..Logged::default()
                    },
                ),
            );
        }
    }
    last_of(own).or(earlier)
}

/// A failure that is pasted without Ansible's lines around it: a result's JSON, or a program's error.
pub(super) fn bare_failure(text: &str) -> Option<Logged> {
    // Ansible's own lines have been read, and showed no failure that counted.
    if regex!(r"(?m)^(\.\.\.ignoring|ok: \[|changed: \[)").is_match(text) {
        return None;
    }
    let has_failed = |result: &Value| match (&result["failed"], result["rc"].as_i64()) {
        (Value::Bool(failed), _) => *failed,
        (_, Some(status)) => status != 0,
        _ => result.get("msg").is_some(),
    };
    let result = |start: regex::Match| {
        let body = &text[start.end() - 1..];
        let json = serde_json::Deserializer::from_str(body).into_iter::<Value>().next()?.ok()?;
        has_failed(&json).then(|| message_of(body))
    };
    let starts: Vec<_> = regex!(r"(?m)(?:^`?|FAILED! => *)\{").find_iter(text).collect();
    let error = || regex!(r"(?mi)^(?:error|fatal)\b.{10,}").find_iter(text).last();
    let has_whole_result = !starts.is_empty();
    let message = starts.into_iter().rev().find_map(result);
    let field = || regex!(r#"(?m)^[ `]*"msg": +".*"#).find_iter(text).last();
    // A result that can be read whole has been judged above.
    let field = || field().filter(|_| !has_whole_result).map(|line| message_of(line.as_str()));
    let message = message.or_else(field).or_else(|| Some(error()?.as_str().to_owned()))?;
    let task = regex!(r"TASK \[(.*)\]").captures_iter(text).last().map(|found| found[1].to_owned());
    Some(Logged { task: task.or_else(|| task_in(&message)), message, ..Logged::default() })
}

/// Each host that has a result or a line in the recap, and each delegate.
pub(super) fn hosts(log: &str) -> impl Iterator<Item = &str> {
    let line = regex!(
        r"\b(?:ok|changed|skipping|fatal|failed): \[([\w.-]+)(?: -> ([\w.-]+))?|([\w.-]+) +: ok=\d"
    );
    line.captures_iter(log)
        .flat_map(|found| [1, 2, 3].map(|at| found.get(at)))
        .flatten()
        .map(|name| name.as_str())
}

/// The task that one of Ansible's own messages points at.
fn task_in(message: &str) -> Option<String> {
    let place = regex!(r"appears to be in '.*?roles/(.*?)/tasks/(?s:.*)- name: (.+)\n *\^ here");
    let found = place.captures(message)?;
    let name = found[2].trim().trim_matches(['"', '\'']);
    (!name.contains("{{")).then(|| format!("{} : {name}", &found[1]))
}

fn last_of(failures: IndexMap<Option<String>, (usize, Logged)>) -> Option<Logged> {
    let with_others = failures.len() > 1;
    let (_, last) = failures.values().max_by_key(|(at, _)| *at)?;
    // A paste often ends within the last host's copy of the message.
    let messages = failures.values().map(|(_, one)| &one.message);
    let message =
        messages.filter(|one| one.starts_with(&last.message)).max_by_key(|one| one.len())?;
    Some(Logged { with_others, message: message.clone(), ..last.clone() })
}

fn message_of(body: &str) -> String {
    let json =
        serde_json::Deserializer::from_str(body).into_iter::<Value>().next().and_then(Result::ok);
    let yaml = || {
        // The YAML callback starts with `changed=false` or a dash, and indents the rest.
        let indented =
            body.lines().skip(1).take_while(|line| line.is_empty() || line.starts_with(' '));
        super::limits::parse_yaml::<Value>(&indented.collect::<Vec<_>>().join("\n"))
    };
    if let Some(result) = json.filter(Value::is_object).or_else(yaml).filter(Value::is_object) {
        let texts = ["msg", "reason", "stderr", "module_stderr", "censored"]
            .iter()
            .filter_map(|key| result.get(key));
        return texts
            .map(|text| text.as_str().map_or_else(|| text.to_string(), str::to_owned))
            .collect::<Vec<_>>()
            .join("\n")
            .trim()
            .trim_end_matches('`')
            .to_owned();
    }
    // Cut off, or wrapped by a terminal.
    let field = regex!(r#"\b(?:msg|stderr)"?: +[|>]?-?\s*"?((?:[^"\\]|\\.)*)"#);
    let fields: Vec<_> = field.captures_iter(body).map(|found| found[1].to_owned()).collect();
    let is_text = !body.trim_start().starts_with('{') || body.contains("The error appears to be");
    let rest = if fields.is_empty() && is_text { body.to_owned() } else { fields.join("\n") };
    let rest = rest.replace("\\n", "\n").replace("\\t", "\t").replace("\\\"", "\"");
    rest.trim().trim_end_matches('`').to_owned()
}

#[cfg(test)]
mod tests {
    use rstest::rstest;

    use super::*;

    const TASK: &str = "TASK [node : Write [x]] ****\n";

    #[rstest]
    #[case::json(r#"fatal: [a]: FAILED! => {"changed": false, "msg": "it's \"off\""}"#)]
    #[case::timing(
        "Monday 01 July 2024  10:00:00 +0000 (0:00:00.1)  0:01:02.3 ****\nfatal: [a]: FAILED! => {\"msg\": \"it's \\\"off\\\"\"}"
    )]
    #[case::lines(
        "fatal: [a -> b(10.0.0.1)]: FAILED! => {\n    \"msg\": \"it's \\\"off\\\"\"\n}\n\nPLAY RECAP"
    )]
    #[case::templated_delegate(
        r#"fatal: [a -> {{ groups.etcd[0] }}]: FAILED! => {"msg": "it's \"off\""}"#
    )]
    #[case::yaml(
        "fatal: [a]: FAILED! => changed=false\n  msg: |-\n    it's \"off\"\n\nPLAY RECAP ***"
    )]
    #[case::yaml_dash("fatal: [a]: FAILED! =>-\n  msg: >-\n    it's\n    \"off\"\nskipping: [b]")]
    #[case::item(r#"failed: [a] (item={'k': '(v)'}) => {"msg": "it's \"off\""}"#)]
    #[case::cut_off(r#"fatal: [a]: FAILED! => {"msg": "it's \"off\""#)]
    #[case::log_path(r#"2024-07-01 10:00:00,123 p=7 u=me n=ansible | fatal: [a]: FAILED! => {"msg": "it's \"off\""}"#)]
    #[case::ci_clock(
        "2024-07-01T10:00:00.1234567Z fatal: [a]: FAILED! => {\n2024-07-01T10:00:00.2Z   \"msg\": \"it's \\\"off\\\"\"}"
    )]
    #[case::then_ignored(
        "fatal: [a]: FAILED! => {\"msg\": \"it's \\\"off\\\"\"}\nTASK [b]\nfailed: [b] (item=1) => {}\nfailed: [c] (item=1) => {}\n...ignoring\n...ignoring"
    )]
    fn each_form_gives_the_same_failure(#[case] log: &str) {
        let expected = Logged {
            task: Some("node : Write [x]".into()),
            host: Some("a".into()),
            delegate: log.contains("-> b").then(|| "b".into()),
            message: "it's \"off\"".into(),
            ..Logged::default()
        };
        assert_eq!(last_failure(&format!("{TASK}{log}")), Some(expected));
    }

    #[rstest]
    #[case("{\"rc\": 1, \"stderr\": \"no way\"}", Some("no way"))]
    #[case("It ends in FAILED! => {\n  \"msg\": \"no way\"\n} each time", Some("no way"))]
    #[case("All I kept:\n\n  \"msg\": \"no way\",\n\nAny idea?", Some("no way"))]
    #[case("{\n\"rc\": 0,\n\"msg\": \"fine\"\n}", None)]
    #[case("[init] Using a version\nerror: there is no way", Some("error: there is no way"))]
    #[case("{\"rc\": 0, \"msg\": \"\"}\n{\"kind\": \"Pod\"}", None)]
    #[case("fatal: [a]: FAILED! => {\"msg\": \"no way\"}\n...ignoring", None)]
    fn a_failure_needs_none_of_ansibles_lines(#[case] text: &str, #[case] message: Option<&str>) {
        assert_eq!(bare_failure(text).map(|failure| failure.message).as_deref(), message);
    }

    #[rstest]
    #[case("```TASK [t] *** fatal: [a]: FAILED! => {\"msg\": \"no\"}", "no")]
    #[case("`TASK [t]\n`12:00:00 fatal: [a]: FAILED! =>-\n  msg: |-\n    no`", "no")]
    #[case("TASK [t]\nfatal: [a]: FAILED! => {\"msg\": \"no\", \"stderr\": \"wa", "no\nwa")]
    #[case("TASK [t]\nfatal: [a]: FAILED! => {\"cmd\": [\"cut", "")]
    #[case("TASK [t]\nfatal: [a]: FAILED! => {\"msg\": \"no:\\n\\twa", "no:\n\twa")]
    #[case(
        "TASK [t]\nfatal: [a]: FAILED! => {\"msg\": \"no way\"}\nfatal: [b]: FAILED! => {\"msg\": \"no w",
        "no way"
    )]
    fn a_careless_paste_is_read(#[case] log: &str, #[case] message: &str) {
        let failure = last_failure(log).unwrap();
        assert_eq!((failure.task.as_deref(), failure.message.as_str()), (Some("t"), message));
    }

    #[test]
    fn the_offending_line_gives_the_task() {
        let log = r#"fatal: [a]: FAILED! => {"msg": "no\n\nThe error appears to be in '/k/roles/a/b/tasks/c.yml': line 2\n\n- name: Go on\n  ^ here\n"}"#;
        assert_eq!(last_failure(log).unwrap().task.as_deref(), Some("a/b : Go on"));
    }

    #[test]
    fn nothing_is_invented() {
        assert_eq!(last_failure(r#"fatal: [a]: FAILED! => {"msg": "m"}"#).unwrap().task, None);
        assert_eq!(
            last_failure(&format!("{TASK}fatal: [a]: FAILED! => {{}}\n...ignoring\nok: [b]")),
            None
        );
    }
}
