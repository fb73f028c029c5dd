//! The files of a commit of kubespray, and the variables that its sample and its roles set.

use std::collections::BTreeMap;
use std::io::Read;

use regex::regex;

use super::Value;
use crate::error::{Context, Result};

pub(crate) struct Tree {
    /// Each file's text, by its path.
    pub texts: BTreeMap<String, String>,
    /// Those of the roles come first.
    pub settings: Vec<Setting>,
}

pub(crate) struct Setting {
    pub place: Place,
    pub name: String,
    pub value: Value,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) enum Place {
    /// The role of defaults, which every play has.
    Defaults,
    Role,
    /// The sample inventory's `group_vars` for this group.
    Sample(String),
}

impl Tree {
    /// `archive` is a tar.
    pub fn read(archive: &[u8]) -> Result<Self> {
        let mut texts = BTreeMap::new();
        let mut read = || {
            for entry in tar::Archive::new(archive).entries()? {
                let (mut entry, mut bytes) = (entry?, Vec::new());
                entry.read_to_end(&mut bytes)?;
                let path = entry.path()?.to_string_lossy().into_owned();
                texts.insert(path, String::from_utf8_lossy(&bytes).into_owned());
            }
            std::io::Result::Ok(())
        };
        read().machine("read kubespray's tree")?;
        let mut settings = Vec::new();
        for (path, text) in &texts {
            let Some(place) = place_of(path) else { continue };
            for (name, value) in text.parse::<Value>().iter().flat_map(Value::entries) {
                settings.push(Setting {
                    place: place.clone(),
                    name: name.to_owned(),
                    value: value.clone(),
                });
            }
        }
        settings.sort_by_key(|setting| setting.group().is_some());
        Ok(Self { texts, settings })
    }

    #[cfg(test)]
    pub fn of(files: &[(&str, &str)]) -> Self {
        let files = files.iter().map(|&(name, text)| (name.into(), text.into()));
        Self::read(&crate::archive::tar(&files.collect())).unwrap()
    }

    /// The texts that a run can read, without the docs and the tests.
    pub fn code(&self) -> impl Iterator<Item = &str> {
        let is_code = regex!("^(roles|playbooks|inventory/sample)/");
        self.texts.iter().filter(|(path, _)| is_code.is_match(path)).map(|(_, text)| text.as_str())
    }
}

impl Setting {
    /// The group that the sample sets it for.
    pub fn group(&self) -> Option<&str> {
        if let Place::Sample(group) = &self.place { Some(group) } else { None }
    }
}

fn place_of(path: &str) -> Option<Place> {
    if let Some(found) =
        regex!(r"^inventory/sample/group_vars/([^/]+?)(/.*)?\.ya?ml$").captures(path)
    {
        return Some(Place::Sample(found[1].to_owned()));
    }
    let role = regex!(r"^roles/(.*)/(defaults|vars)/.*\.ya?ml$").captures(path)?;
    let is_shared = regex!("^kubespray[-_]defaults$").is_match(&role[1]);
    Some(if is_shared { Place::Defaults } else { Place::Role })
}
