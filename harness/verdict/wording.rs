//! ansible-core words a missing variable in one way before 2.19, and in another from then on.

use regex::{Captures, regex};

const HOSTVARS: &str = "ansible.vars.hostvars.";

/// The message with each missing variable, attribute or element in the other version's words.
pub(super) fn other(message: &str) -> String {
    let newer = newer(message);
    if newer != message {
        return newer;
    }
    let attribute = regex!(r"object of type '(\w+)' has no attribute ('[^']*'|\d+)");
    let older = |found: &Captures| match (&found[1], &found[2]) {
        (kind, name) if !name.starts_with('\'') => format!("{kind} object has no element {name}"),
        ("NoneType", name) => format!("'None' has no attribute {name}"),
        (kind @ ("HostVars" | "HostVarsVars"), name) => {
            format!("'{HOSTVARS}{kind} object' has no attribute {name}")
        }
        (kind, name) => format!("'{kind} object' has no attribute {name}"),
    };
    let message = attribute.replace_all(message, older);
    regex!(r": (hostvars\['[^']*'\])$").replace(&message, r#": "$1" is undefined"#).into()
}

fn newer(message: &str) -> String {
    let attribute = regex!(
        r"(?:'(?:[\w.]+\.)?(\w+) object'|'None') has no attribute|(\w+) object has no element"
    );
    let newer = |found: &Captures| {
        let kind = match found.get(1).or(found.get(2)).map_or("NoneType", |kind| kind.as_str()) {
            "AnsibleUnicode" | "AnsibleUnsafeText" | "NativeJinjaText" => "str",
            "AnsibleMapping" => "dict",
            "AnsibleSequence" => "list",
            kind => kind,
        };
        format!("object of type '{kind}' has no attribute")
    };
    attribute.replace_all(message, newer).into()
}

/// What a known error's text says is missing, less the words that Ansible puts before it.
///
/// Any other text there is the author's own demand, and then there is none.
pub(super) fn unframed(part: &str) -> Option<&str> {
    let framed = regex!(
        r#"(?x) ^ (?:
            (?: The\ task\ includes\ an\ option\ with\ an\ undefined\ variable\.+
              | The\ conditional\ check\ '.*'\ failed\.
              | The\ error\ was: | error\ while\ evaluating\ conditional\ \(.*\):
              | AnsibleUndefinedVariable: | Task\ failed: | Error\ while\ evaluating\ conditional:
              | Finalization\ of\ task\ args\ for\ '\S+'\ failed:
              | Error\ while\ resolving\ value\ for\ '\S+':
            )\ )+
          ( \S+\ is\ undefined | [^:]+\ has\ no\ (?:attribute|element)\ \S*[^\s.] ) \.? $"#
    );
    Some(framed.captures(part)?.get(1)?.as_str())
}

#[cfg(test)]
mod tests {
    use indexmap::IndexMap;
    use rstest::rstest;

    use crate::scenario::Signature;
    use crate::verdict::{Failure, classify};

    const OLD: &str = "The task includes an option with an undefined variable..";
    const NEW: &str = "Task failed: Finalization of task args for 'ansible.builtin.debug' failed: \
                       Error while resolving value for 'msg':";

    fn matches(part: &str, message: &str) -> bool {
        let failure = Failure { message: message.into(), ..Failure::default() };
        let signature = Signature { message: Some(part.into()), ..Signature::default() };
        classify(&[failure], &IndexMap::from([("e".into(), vec![signature])]), None).is_ok()
    }

    /// As ansible-core 2.18.6 and 2.19.5 word the same task.
    #[rstest]
    #[case("'x' is undefined", "'x' is undefined")]
    #[case("'dict object' has no attribute 'x'", "object of type 'dict' has no attribute 'x'")]
    #[case("list object has no element 3", "object of type 'list' has no attribute 3")]
    #[case("'None' has no attribute 'x'", "object of type 'NoneType' has no attribute 'x'")]
    #[case(
        "'ansible.vars.hostvars.HostVarsVars object' has no attribute 'x'",
        "object of type 'HostVarsVars' has no attribute 'x'"
    )]
    fn either_wording_matches_the_other(#[case] old: &str, #[case] new: &str) {
        let (framed_old, framed_new) = (format!("{OLD} {old}"), format!("{NEW} {new}"));
        assert!(matches(old, &framed_new) && matches(&framed_old, &framed_new));
        assert!(matches(new, &framed_old) && matches(&framed_new, &framed_old));
    }

    #[test]
    fn a_condition_and_a_missing_host_match_in_the_newer_wording() {
        let old = "The conditional check 'd.x == 1' failed. The error was: error while evaluating \
                   conditional (d.x == 1): 'dict object' has no attribute 'x'";
        let new = "Task failed: Error while evaluating conditional: object of type 'dict' has no \
                   attribute 'x'";
        assert!(matches(old, new) && matches(new, old));
        assert!(matches(r#""hostvars['z']" is undefined"#, &format!("{NEW} hostvars['z']")));
    }

    #[rstest]
    #[case("'list object' has no attribute 'x'")]
    #[case("'dict object' has no attribute 'y'")]
    #[case("The task includes an option with an undefined variable.. 'x' is undefined")]
    #[case("The task includes an option with an undefined variable.")]
    #[case("in my template: 'dict object' has no attribute 'x'")]
    fn another_error_is_not_matched(#[case] part: &str) {
        assert!(!matches(part, &format!("{NEW} object of type 'dict' has no attribute 'x'")));
    }
}
