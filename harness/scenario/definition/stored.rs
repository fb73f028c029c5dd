//! A definition as serde sees it.

use std::collections::BTreeMap;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use serde::{Deserialize, Serialize};

use super::Definition;
use crate::error::{Context, Error, Result};

/// The scenario stays YAML, since serde's data model has no place for `0644` or for a tag.
#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Stored {
    name: String,
    yaml: String,
    /// In base64, since a file need not be text.
    files: BTreeMap<String, String>,
}

impl From<Definition> for Stored {
    fn from(definition: Definition) -> Self {
        let yaml = definition.to_yaml();
        let files =
            definition.files.into_iter().map(|(name, bytes)| (name, STANDARD.encode(bytes)));
        Self { name: definition.name, yaml, files: files.collect() }
    }
}

impl TryFrom<Stored> for Definition {
    type Error = Error;

    fn try_from(stored: Stored) -> Result<Self> {
        let decode = |(name, text): (String, String)| {
            let bytes = STANDARD.decode(text).usage(format_args!("decode {name}"))?;
            Ok((name, bytes))
        };
        let files = stored.files.into_iter().map(decode).collect::<Result<_>>()?;
        Self::parse(&stored.name, &stored.yaml, files)
    }
}
