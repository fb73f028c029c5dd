//! A host's own variables, written into the inventory's text, where they win in the same way.

use serde_json::Value;

use super::inventory::Pasted;

/// An INI inventory's values are Python's literals.
fn literal(value: &Value) -> String {
    let joined = |items: Vec<String>| items.join(", ");
    match value {
        Value::Null => "None".into(),
        Value::Bool(true) => "True".into(),
        Value::Bool(false) => "False".into(),
        Value::Array(items) => format!("[{}]", joined(items.iter().map(literal).collect())),
        Value::Object(fields) => {
            let pair = |(key, value): (&String, _)| {
                format!("{}: {}", Value::from(key.as_str()), literal(value))
            };
            format!("{{{}}}", joined(fields.iter().map(pair).collect()))
        }
        other => other.to_string(),
    }
}

fn ini_setting(name: &str, yaml: &str) -> String {
    let document: Value = serde_yaml::from_str(yaml).unwrap_or_default();
    let typed = yaml.split_once(':').map_or("", |(_, rest)| rest.trim());
    // Ansible reads YAML 1.1, where these are switches.
    let value = match (typed.to_lowercase().as_str(), &document[name]) {
        ("yes" | "on", _) => "True".into(),
        ("no" | "off", _) => "False".into(),
        (_, Value::String(text)) if text == typed && !text.contains(' ') => text.clone(),
        (_, value) => literal(value),
    };
    format!(" {name}={}", shlex::try_quote(&value).unwrap_or_default())
}

impl Pasted {
    /// `text` is a file of `host_vars`.
    pub fn add_host_vars(&mut self, host: &str, text: &str) {
        let mut own = Self::default();
        own.add(text);
        let variables = own.vars.values().flatten();
        if !self.hosts.contains(host) || own.vars.is_empty() {
            return;
        }
        if self.text.lines().any(|line| line.starts_with('[')) {
            let settings: String = variables.map(|(name, yaml)| ini_setting(name, yaml)).collect();
            self.text += &format!("[all]\n{host}{settings}\n");
            return;
        }
        if !self.groups.contains_key("ungrouped") {
            self.groups.insert("ungrouped".into(), Vec::new());
            self.text += "ungrouped:\n  hosts:\n";
        }
        self.text += &format!("    {host}:\n");
        self.text.extend(
            variables.flat_map(|(_, yaml)| yaml.lines()).map(|line| format!("      {line}\n")),
        );
    }
}

#[cfg(test)]
mod tests {
    use rstest::rstest;

    use super::*;

    #[rstest]
    #[case("[g]\na", r#"[all]|a ip=10.0.0.1 flag=True port='"22"' list='[1, "x y"]'"#)]
    #[case(
        "all:\n  hosts:\n    a:",
        "ungrouped:|  hosts:|    a:|      ip: 10.0.0.1|      flag: yes|      port: '22'|      list: [1, x y]"
    )]
    fn each_value_keeps_its_type(#[case] inventory: &str, #[case] added: &str) {
        let mut pasted = Pasted::default();
        pasted.add(inventory);
        pasted.add_host_vars("a", "ip: 10.0.0.1\nflag: yes\nport: '22'\nlist: [1, x y]");
        assert_eq!(pasted.text, format!("{inventory}\n{}\n", added.replace('|', "\n")));
    }
}
